"""Precision, recall and F1 of the boxes above a score, with all classes pooled."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence, read_cut_off
from evalplots._inputs.samples import Sample
from evalplots._stats.arithmetic import divide
from evalplots._stats.ranking import ClassScores, Ranking
from evalplots._typing import Array
from evalplots.metrics._classification.rules import AtLeast, Cost, choose, like, rounded
from evalplots.metrics._classification.thresholds import OperatingPoint
from evalplots.metrics._detection.errors import outcomes
from evalplots.metrics._detection.evaluation import Evaluation
from evalplots.metrics._result import Estimate

RATES = ("precision", "recall", "f1")


@dataclass(frozen=True, repr=False)
class BoxPoint(OperatingPoint):
    """A detector's operating point. Boxes have no true negatives, so what needs those is NaN."""

    @property
    def chosen(self) -> bool:
        """Whether a rule chose the threshold on these same images."""
        return isinstance(self.rule, str | AtLeast | Cost)


def ranked(evaluation: Evaluation) -> Ranking:
    """Rank the hits and false alarms by score. Objects with no hit lie under every threshold."""
    _, is_hit, is_false, is_unfound = outcomes(evaluation, None)
    hit_scores = np.sort(evaluation.pred.scores[is_hit])
    false_scores = np.sort(evaluation.pred.scores[is_false])
    if not len(hit_scores):
        raise ValueError("No predicted box is a hit, so there is no threshold to choose or draw.")
    running = np.count_nonzero(is_unfound) + np.arange(len(hit_scores) + 1)
    return Ranking(
        ClassScores(hit_scores, running), ClassScores(false_scores), False, None, 1, 0, Sample(None)
    )


def rates_at(ranking: Ranking, thresholds: Array) -> dict[str, Array]:
    """Return precision, recall, F1 and the counts behind them, at each score threshold."""
    tp, fp = (side.at_least(thresholds) for side in ranking.sides)
    objects = ranking.positives.total
    return {
        "precision": divide(tp, tp + fp),
        "recall": tp / objects,
        "f1": 2 * tp / (tp + fp + objects),
        "tp": tp,
        "fp": fp,
        "fn": objects - tp,
    }


def point_at(ranking: Ranking, rule: Any) -> OperatingPoint:
    """Return the operating point at a score, at another point's score, or at a rule's choice."""
    if isinstance(rule, OperatingPoint):
        threshold = rule.threshold
    elif isinstance(rule, str) or not np.isscalar(rule):
        _check_rule(rule)
        threshold = choose(ranking, rule, has_auc=False)
    else:
        threshold = read_cut_off(rule, ranking.thresholds[-1], ranking.thresholds[0])
    rates = rates_at(ranking, like(ranking.positives.scores, threshold))
    numbers: dict[str, Any] = {
        name: Estimate(float(value)) if name in RATES else int(value)
        for name, (value,) in rates.items()
    }
    return BoxPoint(
        threshold,
        rounded(ranking, threshold),
        specificity=Estimate(np.nan),
        flagged=Estimate(np.nan),
        tn=np.nan,
        rule=rule,
        _search=None,
        _confidence=Confidence(None),
        **numbers,
    )


def _check_rule(rule: Any) -> None:
    """Refuse a rule for choosing a threshold that cannot be applied to boxes."""
    is_f_score = isinstance(rule, str) and re.fullmatch(r"f\d*\.?\d+", rule)
    is_floor = isinstance(rule, AtLeast) and rule.metric in RATES and rule.confidence is None
    is_fixed_cost = isinstance(rule, Cost) and not rule.varies
    if not (is_f_score or is_floor or is_fixed_cost):
        raise ValueError(
            'Boxes have no true negatives, so threshold must be a number, "f1" (or another '
            "F-beta), ep.AtLeast(recall= or precision=) with no confidence=, or ep.Cost(fp=, fn=); "
            f"got {rule!r}."
        )
