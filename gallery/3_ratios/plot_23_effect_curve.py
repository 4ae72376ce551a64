"""
An effect curve
===============

The hazard of recurrence by age, from a restricted cubic spline in a Cox model of the German Breast
Cancer Study Group's trial. Needs lifelines.
"""

import matplotlib.pyplot as plt
from lifelines import CoxPHFitter
from lifelines.datasets import load_gbsg2

import evalplots as ep

trial = load_gbsg2()
formula = "cr(age, df=4, constraints='center') + horTh + tgrade + np.log(pnodes)"
fit = CoxPHFitter().fit(trial, "time", "cens", formula=formula)

plt.style.use("evalplots.paper")
names = {"age": "Age, years", "horTh": "hormone therapy", "tgrade": "grade", "pnodes": "nodes"}
ax = ep.plot_effect_curve(fit, "age", reference=50, names=names, data=trial)
print(ep.caption(ax), ep.table(ax).to_string(), sep="\n\n")
