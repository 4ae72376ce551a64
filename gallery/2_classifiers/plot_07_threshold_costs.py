"""
A threshold under costs, for a rare event
=========================================

One case in a hundred is fraud, and a miss costs fifty false alarms. The threshold is chosen on
one part of the data and checked on another. The data are synthetic.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import evalplots as ep

X, y = make_classification(90_000, weights=[0.99], flip_y=0, n_clusters_per_class=1, random_state=4)
risk = LogisticRegression().fit(X[::3], y[::3]).predict_proba(X)[:, 1]
tune, test = (y[1::3], risk[1::3]), (y[2::3], risk[2::3])

point = ep.metrics.choose_threshold(*tune, ep.Cost(fp=1, fn=50))
_, (left, right) = plt.subplots(1, 2, figsize=(10, 5.2), width_ratios=[4, 3], layout="constrained")
ep.plot_pr_tradeoff(*tune, threshold=point, log=True, title="Chosen here", ax=left)
shown = {"classes": ["Genuine", "Fraud"], "normalize": True, "values": "both", "summary": True}
ep.plot_confusion_matrix(
    *test, threshold=float(point.printed), title="Checked on held-out rows", ax=right, **shown
)
