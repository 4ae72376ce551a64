"""
Calibration and the scores' distribution
========================================

A smooth curve with its band, and the scores of each outcome around a threshold.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB

import evalplots as ep

cancer = load_breast_cancer(as_frame=True)
y = cancer.target == 0  # malignant
X = cancer.data[["mean texture", "mean smoothness", "mean compactness", "mean symmetry"]]
risk = cross_val_predict(GaussianNB(), X, y, method="predict_proba")

plt.style.use("evalplots.paper")
_, (left, right) = plt.subplots(1, 2, figsize=ep.figsize(mm=183, aspect=0.5), layout="constrained")
ep.plot_calibration(y, risk, ax=left)
ep.plot_score_distribution(y, risk, classes=["Benign", "Malignant"], threshold="youden", ax=right)
