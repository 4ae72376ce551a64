"""
Forest plot of a Cox model
==========================

Recurrence-free survival in the German Breast Cancer Study Group's second trial, one journal
column wide. Needs lifelines.
"""

import matplotlib.pyplot as plt
from lifelines import CoxPHFitter
from lifelines.datasets import load_gbsg2

import evalplots as ep

women = load_gbsg2().assign(horTh=lambda rows: rows.horTh.str.capitalize())
formula = "horTh + tgrade + menostat + age + tsize + pnodes"
fit = CoxPHFitter().fit(women, "time", "cens", formula=formula)

names = {"horTh": "Hormone therapy", "tgrade": "Tumour grade", "menostat": "Menopause"}
names |= {"age": "Age", "tsize": "Size", "pnodes": "Positive nodes"}
per = {"age": (10, "years"), "tsize": (10, "mm"), "pnodes": 5}
plt.style.use("evalplots.paper")
_, ax = plt.subplots(figsize=ep.figsize(mm=120, aspect=0.55))
ep.plot_odds_ratio(fit, names=names, per=per, shade=True, ax=ax)
