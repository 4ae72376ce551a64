"""
Where does the model fail?
==========================

A model of recurrence within two years, in the subgroups of the German Breast Cancer Study Group's
trial. One threshold serves them all, and it finds fewer of the recurrences in some. Needs
lifelines.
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
trial["Age"] = pd.cut(trial.age, [0, 49, 59, 99], labels=["<50", "50–59", "≥60"])
trial["recurred"] = trial.time < 730
X = np.log1p(trial[["pnodes", "progrec", "tsize"]])
trial["risk"] = cross_val_predict(LogisticRegression(), X, trial.recurred, method="predict_proba")[
    :, 1
]

plt.style.use("evalplots.paper")
by = ["Age", "Hormone therapy", "Tumour grade"]
ep.plot_subgroups("recurred", "risk", by=by, threshold=0.25, data=trial)
