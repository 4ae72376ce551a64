"""A user's calls, for mypy. It also fails if an ignored mistake is no longer caught."""

from typing import assert_type

import numpy as np
from matplotlib.axes import Axes

import evalplots as ep
from evalplots.metrics import Estimate

y, score = [0, 0, 1, 1], np.array([0.1, 0.4, 0.35, 0.8])

curve = ep.metrics.roc(y, score, ci_method="delong")
area: float = curve.auc.value + float(np.trapezoid(curve.tpr, curve.fpr))
assert_type(ep.metrics.confusion(y, score > 0.5).accuracy, Estimate)
assert_type(ep.metrics.precision_recall(y, score).at("f1").recall, Estimate)
assert_type(ep.plot_roc(curve, lang="zh"), Axes)
ep.compare_models(["a", None, "b"], {"A": score}, pos_label="a", nan_policy="omit", kind="roc")
ep.plot_confusion_matrix(y, score, threshold=ep.AtLeast(recall=0.9), classes={0: "no", 1: "yes"})

ep.plot_roc(y, score, nan_policy="drop")  # type: ignore[arg-type]
ep.plot_roc(y, score, lang="fr")  # type: ignore[arg-type]
print(curve.fprs)  # type: ignore[union-attr]


assert_type(ep.results(ep.plot_roc(y, {"A": score}))["A"].auc, Estimate)
best: float = max(curve.auc, 0.5)
