"""
A treatment's effect in subgroups
=================================

Hormone therapy and recurrence in the German Breast Cancer Study Group's trial, from a Cox model for
each subgroup. Needs lifelines.
"""

import matplotlib.pyplot as plt
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.datasets import load_gbsg2

import evalplots as ep

trial = load_gbsg2()
trial["arm"] = trial.horTh.map({"no": "Control", "yes": "Tamoxifen"})
variables = {
    "Menopause": trial.menostat,
    "Positive nodes": pd.cut(trial.pnodes, [0, 3, 9, 99], labels=["1–3", "4–9", "≥10"]),
    "Progesterone receptor": pd.cut(trial.progrec, [-1, 19, 9999], labels=["<20", "≥20"]),
}


def cox(rows):
    return CoxPHFitter().fit(rows, "time", "cens", formula="arm")


fits = {"All women": cox(trial)} | {
    name: {level: cox(rows) for level, rows in trial.groupby(column, observed=True)}
    for name, column in variables.items()
}

plt.style.use("evalplots.paper")
fig, ax = plt.subplots(figsize=ep.figsize(mm=183, aspect=0.4))
favours = ("Favours tamoxifen", "Favours control")
ep.plot_odds_ratio(fits, data=trial, favours=favours, shade=True, ax=ax)
print(ep.caption(ax))
