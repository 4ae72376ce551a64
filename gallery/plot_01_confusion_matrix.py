"""
Confusion matrix
================

Handwritten digits, with each class's recall and precision in the margins and confused classes
side by side.
"""

from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB

import evalplots as ep

X, y = load_digits(return_X_y=True)
predicted = cross_val_predict(GaussianNB(), X, y)

ep.plot_confusion_matrix(y, predicted, margins=True, order="confusion")
