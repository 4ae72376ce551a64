"""
From predictions to a Word file
===============================

A Cox model is developed on one half of the German Breast Cancer Study Group's trial, and validated
on the other. The cut-off is chosen in the development cohort alone. ``export`` writes the figure
with its legend, the table, the Methods and the references.
"""

import matplotlib.pyplot as plt
import numpy as np
from lifelines import CoxPHFitter
from lifelines.datasets import load_gbsg2

import evalplots as ep

trial = load_gbsg2().assign(years=lambda rows: rows.time / 365.25)
trial["cohort"] = np.random.default_rng(0).choice(["Development", "Validation"], len(trial))
formula = "horTh + tgrade + np.log(pnodes) + np.log1p(progrec)"
cox = CoxPHFitter().fit(trial[trial.cohort == "Development"], "years", "cens", formula=formula)

# From here on, it is the same for any model's predictions.
outcome = ep.Censored(trial.years, trial.cens, horizon=3, unit="years")
rows = {"X": trial, "by": trial.cohort}
with plt.style.context("evalplots.paper"):
    figure, axes = plt.subplots(1, 3, figsize=ep.figsize(mm=170, aspect=0.45))
    cut = ep.Choose("youden", on="Development")
    ep.plot_roc(outcome, cox, threshold=cut, wording="sensitivity", ax=axes[0], **rows)
    ep.plot_calibration(outcome, cox, ax=axes[1], **rows)
    ep.plot_decision_curve(outcome, cox, ax=axes[2], **rows)
    ep.label_panels(figure)
    columns = ["n", "events", "auc", "brier", "slope", "sensitivity", "specificity"]
    table = ep.table(figure, columns=columns, rows="metrics")
    items = {"Prediction of recurrence or death": figure, "Performance in each cohort": table}
    ep.export("paper.docx", items, subjects="women")

print(ep.caption(figure, title="Prediction of recurrence or death", subjects="women"), end="\n\n")
print(table.to_string(), end="\n\n")
print(ep.methods(figure, table))
