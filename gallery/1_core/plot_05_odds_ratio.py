"""
The odds ratio of a 2×2 table
=============================

The odds of malignancy for tumours with a coarse and a fine texture, overall and by size.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_breast_cancer

import evalplots as ep

cancer = load_breast_cancer(as_frame=True)
outcome = cancer.target.map({0: "malignancy", 1: "none"})
texture = pd.qcut(cancer.data["mean texture"], 2, labels=["Fine", "Coarse"])
size = pd.qcut(cancer.data["mean radius"], 3, labels=["Small", "Medium", "Large"])
tables = {name: pd.crosstab(texture[size == name], outcome) for name in size.cat.categories}

plt.style.use("evalplots.paper")
size = ep.figsize(mm=183, aspect=0.24)
_, (left, right) = plt.subplots(1, 2, figsize=size, width_ratios=[1, 2], layout="constrained")
ep.plot_odds_ratio(pd.crosstab(texture, outcome), exposed="Coarse", pos_label="malignancy", ax=left)
ep.plot_odds_ratio(tables, exposed="Coarse", pos_label="malignancy", ci_method="exact", ax=right)
