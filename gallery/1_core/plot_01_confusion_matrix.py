"""
Confusion matrix
================

Handwritten digits, with each class's recall and precision in the margins, 89 mm wide.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB

import evalplots as ep

X, y = load_digits(return_X_y=True)
predicted = cross_val_predict(GaussianNB(), X, y)

plt.style.use("evalplots.paper")
ep.plot_confusion_matrix(y, predicted, margins=True, title="")
