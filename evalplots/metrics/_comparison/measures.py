"""Reading `metrics=`."""

from collections.abc import Iterable, Mapping
from typing import Any

from evalplots._inputs.classes import check_distinct
from evalplots._validation import listing
from evalplots.metrics._classification.rules import Cost
from evalplots.metrics._comparison.declarations import MODEL_METRICS, declared, main_name
from evalplots.metrics._comparison.kinds.base import ModelMetric
from evalplots.metrics._comparison.kinds.custom import CustomMetric
from evalplots.metrics._comparison.scorers import read_scorer


def read_metrics(metrics: Any) -> tuple[dict[str, ModelMetric], Cost | None]:
    """Return each metric by its name in the result, and the amounts if one of them is a Cost."""
    if isinstance(metrics, str | Cost) or callable(metrics):
        metrics = [metrics]
    given = list(metrics.values() if isinstance(metrics, Mapping) else metrics)
    if not given:
        raise ValueError("metrics is empty.")
    costs = [metric for metric in given if isinstance(metric, Cost)]
    if len(costs) > 1:
        raise ValueError("metrics has several Costs. Compare the models under one at a time.")

    names, chosen = zip(*map(_read_metric, given), strict=True)
    if isinstance(metrics, Mapping):
        names = tuple(map(str, metrics))
    check_distinct(names, "metrics")
    return dict(zip(names, chosen, strict=True)), next(iter(costs), None)


def _read_metric(given: Any) -> tuple[str, ModelMetric]:
    """Return a metric's name in the result, and the metric."""
    if isinstance(given, Cost):
        given = "cost"
    if isinstance(given, str):
        metric = declared(main_name(given.lower()))
        if isinstance(metric, ModelMetric):
            return given.lower(), metric
        _check_is_scorer_name(given)
    scorer = read_scorer(given)
    return scorer.name, CustomMetric(scorer.name, scorer.name, scorer=scorer)


def _check_is_scorer_name(name: str) -> None:
    from sklearn.metrics import get_scorer_names

    if name not in get_scorer_names():
        names = [*(metric.name for metric in MODEL_METRICS), "top_5_accuracy"]
        raise ValueError(
            f"Unknown metric {name!r}. Use one of {listing(names, len(names))}, the name of a "
            "scikit-learn scorer, or a function."
        )


def check_method_is_used(method: str | None, metrics: Iterable[ModelMetric]) -> None:
    """Refuse a `ci_method` that none of the metrics has."""
    offered = {name for metric in metrics for name in metric.ci_methods}
    if method not in (None, "bootstrap", *offered):
        raise ValueError(f"ci_method={method!r} applies to none of these metrics.")
