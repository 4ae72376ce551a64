"""
Crude and adjusted ratios
=========================

Hazard ratios of recurrence in the German Breast Cancer Study Group's trial, for each variable alone
and adjusted for the others. Needs lifelines.
"""

import matplotlib.pyplot as plt
from lifelines import CoxPHFitter
from lifelines.datasets import load_gbsg2

import evalplots as ep

trial = load_gbsg2().assign(horTh=lambda rows: rows.horTh.str.capitalize())
names = {"horTh": "Hormone therapy", "tgrade": "Tumour grade", "age": "Age", "pnodes": "Nodes"}
*crude, adjusted = (
    CoxPHFitter().fit(trial, "time", "cens", formula=formula)
    for formula in [*names, "+".join(names)]
)

plt.style.use("evalplots.paper")
fig, ax = plt.subplots(figsize=ep.figsize(mm=140, aspect=0.55))
fits, per = {"Crude": crude, "Adjusted": adjusted}, {"age": (10, "years"), "pnodes": 5}
ep.plot_odds_ratio(fits, data=trial, names=names, per=per, shade=True, ax=ax)
print(ep.caption(ax), ep.table(ax).to_string(), sep="\n\n")
