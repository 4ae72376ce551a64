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
    """Boxes have no true negatives, so what needs those is NaN."""

    @property
    def chosen(self) -> bool:
        """Whether a rule chose the threshold on these same images."""
        return isinstance(self.rule, str | AtLeast | Cost)


def ranked(evaluation: Evaluation) -> Ranking:
    """The hits and the false alarms. Objects with no hit lie under every threshold."""
    _, is_hit, is_false, is_unfound = outcomes(evaluation, None)
    hits, false = (np.sort(evaluation.pred.scores[rows]) for rows in (is_hit, is_false))
    if not len(hits):
        raise ValueError("No predicted box is a hit, so there is no threshold to choose or draw.")
    running = np.count_nonzero(is_unfound) + np.arange(len(hits) + 1)
    return Ranking(ClassScores(hits, running), ClassScores(false), False, None, 1, 0, Sample(None))


def rates_at(ranking: Ranking, thresholds: Array) -> dict[str, Array]:
    (tp, fp), total = (side.at_least(thresholds) for side in ranking.sides), ranking.positives.total
    rates = divide(tp, tp + fp), tp / total, 2 * tp / (tp + fp + total)
    return dict(zip(RATES, rates, strict=True)) | {"tp": tp, "fp": fp, "fn": total - tp}


def point_at(ranking: Ranking, rule: Any) -> OperatingPoint:
    if isinstance(rule, OperatingPoint):
        threshold = rule.threshold
    elif isinstance(rule, str) or not np.isscalar(rule):
        _check_rule(rule)
        threshold = choose(ranking, rule, has_auc=False)
    else:
        threshold = read_cut_off(rule, ranking.thresholds[-1], ranking.thresholds[0])
    found = rates_at(ranking, like(ranking.positives.scores, threshold))
    numbers: dict[str, Any] = {
        name: Estimate(float(value)) if name in RATES else int(value)
        for name, (value,) in found.items()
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
    if not (
        (isinstance(rule, str) and re.fullmatch(r"f\d*\.?\d+", rule))
        or (isinstance(rule, AtLeast) and rule.metric in RATES and rule.confidence is None)
        or (isinstance(rule, Cost) and not rule.varies)
    ):
        raise ValueError(
            'Boxes have no true negatives, so threshold must be a number, "f1" (or another '
            "F-beta), ep.AtLeast(recall= or precision=) with no confidence=, or ep.Cost(fp=, fn=); "
            f"got {rule!r}."
        )
