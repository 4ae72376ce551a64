"""
ROC curve
=========

One measurement of a breast tumour as a test for malignancy, with a confidence band and the
threshold of Youden's index.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer

import evalplots as ep

cancer = load_breast_cancer(as_frame=True)
y = cancer.target == 0  # malignant

plt.style.use("evalplots.paper")
ep.plot_roc(y, cancer.data["mean texture"], band=True, threshold="youden", wording="sensitivity")
