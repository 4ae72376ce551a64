"""
Gain, the KS statistic and DET
==============================

The views that marketing, credit scoring and biometrics use, for two measurements of a tumour.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer

import evalplots as ep

cancer = load_breast_cancer(as_frame=True)
y = cancer.target == 0  # malignant
scores = {"Radius": cancer.data["mean radius"], "Texture": cancer.data["mean texture"]}

plt.style.use("evalplots.paper")
_, axes = plt.subplots(1, 3, figsize=ep.figsize(mm=183, aspect=0.38), layout="constrained")
ep.plot_gain(y, scores, ax=axes[0])
ep.plot_gain(y, scores["Radius"], kind="ks", label="Radius", ax=axes[1])
ep.plot_det(y, scores, ax=axes[2])
