"""
With no style at all
====================

The first figure that most people draw, under matplotlib's own defaults. Every other example adds
one line for a journal's look: ``plt.style.use("evalplots.paper")``.
"""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB

import evalplots as ep

X, y = load_breast_cancer(return_X_y=True)
predicted = cross_val_predict(GaussianNB(), X, y)

ep.plot_confusion_matrix(y, predicted, classes=["Malignant", "Benign"])
