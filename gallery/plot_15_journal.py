"""
A journal figure, 89 mm wide
============================

Three models' ROC curves with DeLong's test and a cut-off, the 2×2 table, a forest plot,
calibration and a decision curve.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evalplots as ep

cancer = load_breast_cancer(as_frame=True)
y = (cancer.target == 0).rename("malignant")
X = cancer.data.rename(columns=lambda name: name.removeprefix("mean ").capitalize())
X = X[["Texture", "Smoothness", "Symmetry", "Concavity"]]
high = X.gt(X.median())
model = make_pipeline(StandardScaler(), LogisticRegression())
risks = {
    name: cross_val_predict(model, X.iloc[:, :width], y, method="predict_proba")
    for name, width in {"Full": 4, "Reduced": 2, "Texture": 1}.items()
}

with plt.style.context("evalplots.paper"):
    size = ep.figsize(mm=89, aspect=2.1)
    _, ax = plt.subplot_mosaic("aa;bc;dd;ee", figsize=size, height_ratios=[9, 7, 4, 5])
    cut = {"Full": "youden"}
    ep.compare_models(y, risks, kind="roc", reference="Texture", threshold=cut, ax=ax["a"])
    table = {"classes": ["Benign", "Malignant"], "summary": True, "colorbar": False, "title": ""}
    ep.plot_confusion_matrix(y, risks["Full"], threshold="youden", ax=ax["b"], **table)
    ep.plot_calibration(y, risks["Full"], ax=ax["c"])
    ep.plot_odds_ratio({f"High {c.lower()}": pd.crosstab(high[c], y) for c in X}, ax=ax["d"])
    ep.plot_decision_curve(y, risks, ax=ax["e"])
    for letter in ax:
        ax[letter].set_title(letter, loc="left", fontweight="bold")
