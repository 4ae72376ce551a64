"""
Where does the model fail?
==========================

A model of recurrence within two years, in the subgroups of the German Breast Cancer Study Group's
trial. One threshold serves them all, and it finds fewer of the recurrences in some. Below, it is
compared with two smaller models. Each metric has an axis of its own. Needs lifelines.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from lifelines.datasets import load_gbsg2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import evalplots as ep

trial = load_gbsg2().query("time >= 730 or cens == 1")  # those whose outcome is known
trial = trial.rename(columns={"horTh": "Hormone therapy", "tgrade": "Tumour grade"})
trial["Hormone therapy"] = trial["Hormone therapy"].str.capitalize()
trial["Age, years"] = pd.cut(trial.age, [0, 49, 59, 99], labels=["<50", "50–59", "≥60"])
trial["recurred"] = trial.time < 730
variables = {
    "Nodes and size": ["pnodes", "tsize"],
    "With receptor": ["pnodes", "tsize", "progrec"],
    "Receptor alone": ["progrec"],
}
risks = {
    name: cross_val_predict(
        LogisticRegression(), np.log1p(trial[columns]), trial.recurred, method="predict_proba"
    )
    for name, columns in variables.items()
}

plt.style.use("evalplots.paper")
size = ep.figsize(mm=183, aspect=0.52)
figure, (top, bottom) = plt.subplots(2, figsize=size, height_ratios=[5, 2], layout="constrained")
by = trial[["Age, years", "Hormone therapy", "Tumour grade"]]
model = {"With receptor": risks["With receptor"]}
ep.plot_subgroups(trial.recurred, model, by=by, threshold=0.25, ax=top)
metrics = ["auc", "brier", "net_benefit"]
ep.compare_models(trial.recurred, risks, metrics=metrics, threshold=0.25, ax=bottom)
ep.label_panels(figure)
