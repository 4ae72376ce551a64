"""
A whole report in one call
==========================

The panels that suit the task, at one threshold.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

import evalplots as ep

cancer = load_breast_cancer(as_frame=True)
y = cancer.target == 0  # malignant
X = scale(cancer.data[["mean texture", "mean smoothness", "mean compactness"]])
risk = cross_val_predict(LogisticRegression(), X, y, method="predict_proba")

plt.style.use("evalplots.paper")
ep.report(y, risk, classes=["Benign", "Malignant"])
