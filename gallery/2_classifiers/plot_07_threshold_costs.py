"""
A threshold under costs, for a rare event
=========================================

In the RAND Health Insurance Experiment, 1.5% rate their health as poor. Suppose that to miss one of
them costs as much as twenty false alarms. The threshold is chosen on one part of the data, and
checked on another. Needs statsmodels.
"""

import matplotlib.pyplot as plt
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression

import evalplots as ep

people = sm.datasets.randhie.load_pandas().data
X, y = people[["mdvis", "physlm", "disea", "lncoins"]], people.hlthp
risk = LogisticRegression().fit(X[::3], y[::3]).predict_proba(X)[:, 1]
tune, test = (y[1::3], risk[1::3]), (y[2::3], risk[2::3])
point = ep.metrics.choose_threshold(*tune, ep.Cost(fp=1, fn=20))

plt.style.use("evalplots.paper")
size = ep.figsize(mm=160, aspect=0.52)
_, (left, right) = plt.subplots(1, 2, figsize=size, width_ratios=[4, 3], layout="constrained")
ep.plot_pr_tradeoff(*tune, threshold=point, log=True, title="Chosen here", ax=left)
shown = {"classes": ["Other", "Poor health"], "normalize": True, "values": "both", "summary": True}
ep.plot_confusion_matrix(*test, threshold=point, title="Checked on other rows", ax=right, **shown)
