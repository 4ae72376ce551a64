"""
Curves for many classes
=======================

Ten digits, each against the rest. The average and the three worst are named.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import evalplots as ep

X, y = load_digits(return_X_y=True)
scores = cross_val_predict(LogisticRegression(), X / 160, y, method="predict_proba")

plt.style.use("evalplots.paper")
_, (left, right) = plt.subplots(1, 2, figsize=ep.figsize(mm=183, aspect=0.48), layout="constrained")
ep.plot_roc(y, scores, zoom=0.3, ax=left)
ep.plot_pr_curve(y, scores, ax=right)
