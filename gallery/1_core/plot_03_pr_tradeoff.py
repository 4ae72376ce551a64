"""
Precision, recall and the threshold
===================================

The highest threshold at which recall is at least 0.9, with 95% confidence, on both plots.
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

rule = ep.AtLeast(recall=0.9, confidence=0.95)
plt.style.use("evalplots.paper")
_, (left, right) = plt.subplots(1, 2, figsize=ep.figsize(mm=150, aspect=0.56), layout="constrained")
ep.plot_pr_curve(y, risk, threshold=rule, ax=left)
ep.plot_pr_tradeoff(y, risk, threshold=rule, band=True, ax=right)
