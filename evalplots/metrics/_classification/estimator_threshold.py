"""Where a two-class estimator's own `predict` cuts its scores."""

import numpy as np

from evalplots._inputs.predictions import Scores
from evalplots._inputs.scored import ScoredCases
from evalplots.metrics._classification.rules import like


def estimator_threshold(scores: Scores, cases: ScoredCases) -> float | None:
    """Find a threshold that gives exactly the estimator's labels on these rows, or None.

    The threshold that the estimator states is checked and not trusted, since it may be for the
    other class, or for another kind of score.
    """
    assert scores.predicted is not None
    labels = cases.weights.aligned(scores.predicted())
    positive = cases.classes.keys[cases.classes.names.index(cases.name)]
    is_positive_level = np.array([key == positive for key in labels.keys_or_none])
    is_flagged = is_positive_level[labels.data]
    if not set(labels.keys_or_none) <= set(cases.classes.keys):
        return None

    candidates = _round_thresholds(scores)
    if is_flagged.any():
        candidates.append(float(cases.score[is_flagged].min()))
    for threshold in candidates:
        if np.array_equal(cases.score >= like(cases.score, threshold), is_flagged):
            return threshold
    return None


def _round_thresholds(scores: Scores) -> list[float]:
    """List the thresholds that an estimator is likely to use, the likeliest first.

    They are the one that it states, that one as seen from the other class, and the default.
    """
    stated = scores.threshold
    if scores.method == "decision_function":
        return [0.0] if stated is None else [stated, 0 - stated, 0.0]
    if stated is None or not 0 <= stated <= 1:
        return [0.5]
    return [stated, round(1 - stated, 12), 0.5]
