"""The metrics that `metrics=` names, and a model's estimate of any of them."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._inputs.classes import check_distinct
from evalplots._inputs.options import read_fraction
from evalplots._stats.areas import AREAS
from evalplots._stats.intervals import PROPORTION_METHODS
from evalplots._stats.label_metrics import BY_CLASS, LIKELIHOOD_RATIOS, OVERALL
from evalplots._validation import listing
from evalplots.metrics._classification.confusion import check_two_classes
from evalplots.metrics._classification.rules import Cost, amounts_of
from evalplots.metrics._comparison.evaluation import DECISIONS, ModelEvaluation, PartEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.scorers import BoundMetric, Custom, bind, read_custom, resampled
from evalplots.metrics._estimates.areas import AP_METHODS, AUC_METHODS
from evalplots.metrics._estimates.bootstrap import bootstrap_estimate
from evalplots.metrics._estimates.losses import LOSSES
from evalplots.metrics._result import Estimate, estimate

OF_SCORES = (*AREAS, *LOSSES, "c_index")
BUILT_IN = (*OVERALL, *BY_CLASS, *LIKELIHOOD_RATIOS, "quadratic_kappa", *OF_SCORES, *DECISIONS)
LOWER_IS_BETTER = (*LOSSES, "lr_negative", "cost")
SYNONYMS = {"sensitivity": "recall", "ppv": "precision", "roc_auc": "auc"}


def check_method_is_used(method: str | None, metrics: list[str | Custom]) -> None:
    offered = {"auc": AUC_METHODS, "average_precision": AP_METHODS}
    offered |= dict.fromkeys(["accuracy", *BY_CLASS], PROPORTION_METHODS)
    known = {name for m in metrics if isinstance(m, str) for name in offered.get(m, ())}
    if method not in (None, "bootstrap", *known):
        raise ValueError(f"ci_method={method!r} applies to none of these metrics.")


def read_metrics(metrics: Any) -> tuple[dict[str, str | Custom], Cost | None]:
    """Each metric by its name in the result, and the amounts if one of them is a Cost."""
    if isinstance(metrics, str | Cost) or callable(metrics):
        metrics = [metrics]
    given = list(metrics.values() if isinstance(metrics, Mapping) else metrics)
    if not given:
        raise ValueError("metrics is empty.")
    if len(costs := [metric for metric in given if isinstance(metric, Cost)]) > 1:
        raise ValueError("metrics has several Costs. Compare the models under one at a time.")
    given = ["cost" if isinstance(metric, Cost) else metric for metric in given]
    read = list(map(_read_metric, given))
    names = [
        m.name if isinstance(m, Custom) else g.lower() for g, m in zip(given, read, strict=True)
    ]
    names = list(map(str, metrics)) if isinstance(metrics, Mapping) else names
    check_distinct(names, "metrics")
    return dict(zip(names, read, strict=True)), next(iter(costs), None)


def _read_metric(metric: Any) -> str | Custom:
    if isinstance(metric, str):
        name = SYNONYMS.get(metric.lower(), metric.lower())
        if name in BUILT_IN:
            return name
        from sklearn.metrics import get_scorer_names

        if metric not in get_scorer_names():
            raise ValueError(
                f"Unknown metric {metric!r}. Use one of {listing(BUILT_IN, 20)}, the name of a "
                "scikit-learn scorer, or a function."
            )
    return read_custom(metric)


def with_stakes(
    data: ComparisonData, metrics: list[str | Custom], cost: Cost | None, threshold: Any
) -> ComparisonData:
    """With what the metrics of decisions need: the errors' costs, or the threshold probability."""
    if not any(metric in DECISIONS for metric in metrics):
        return data
    check_two_classes(data.classes)
    is_positive = data.true == (
        data.classes.positive(None) if data.positive is None else data.positive
    )
    if "cost" in metrics:
        if not isinstance(cost := cost or threshold, Cost):
            raise ValueError(
                'The metric "cost" needs amounts. Pass ep.Cost(fp=..., fn=...) in its place, or as '
                "threshold= to cut each model where it costs least."
            )
        data = replace(data, cost=cost, amounts=amounts_of(cost, is_positive, data.weights))
    if "net_benefit" in metrics:
        if not isinstance(threshold, float | np.floating):
            raise ValueError(
                "net_benefit weighs errors by one threshold probability, the same for all models. "
                "Pass it, as in threshold=0.2."
            )
        data = replace(data, risk=read_fraction(threshold, "threshold"))
    return data


def measure_part(part: PartEvaluation, metric: str | Custom) -> Estimate:
    """A function that scores all rows may fail on some of them, as when they have one class."""
    if not isinstance(metric, Custom):
        return part.estimate(metric)
    try:
        with warnings.catch_warnings(action="ignore"):
            return custom_estimate(bind(metric, part), part)
    except (ValueError, ZeroDivisionError):
        return Estimate(np.nan)


def custom_estimate(metric: BoundMetric | None, model: ModelEvaluation) -> Estimate:
    if metric is None:
        return Estimate(np.nan)
    counted, statistic = resampled([metric], [model])
    value = float(statistic(counted.total)[0])
    confidence = model.label_confidence if metric.reads_labels else model.confidence
    if confidence.level is None:
        return Estimate(value)
    if counted.subjects is None and confidence.search is None:
        values = counted.bootstrap(statistic, confidence, slow=True)[:, 0]
        found = bootstrap_estimate(value, values, counted, confidence)
    else:  # percentiles would need more groups, or far more resamples
        error = counted.variance(statistic, confidence, slow=True)[0] ** 0.5
        limits = value + np.array([-1, 1]) * confidence.critical(counted.df) * error
        method = "bootstrap variance" if counted.df is None else "jackknife"
        found = estimate(
            value, limits, method + counted.plain_note + confidence.note, confidence.level
        )
    # Resampling a perfect score measures nothing.
    return found if found.high - found.low > 1e-12 * abs(value) else Estimate(value)
