"""Reading `metrics=`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from evalplots._inputs.classes import check_distinct
from evalplots._validation import listing
from evalplots.metrics._classification.rules import Cost
from evalplots.metrics._comparison.declarations import (
    MODEL_METRICS,
    MULTILABEL_METRICS,
    REGRESSION_METRICS,
    declared,
    main_name,
)
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.kinds.base import ModelMetric
from evalplots.metrics._comparison.kinds.custom import CustomMetric
from evalplots.metrics._comparison.kinds.of_numbers import RegressionMetric
from evalplots.metrics._comparison.kinds.of_scores import AreaMetric
from evalplots.metrics._comparison.metric_names import bounds_of
from evalplots.metrics._comparison.scorers import read_scorer


def read_metrics(metrics: Any) -> tuple[dict[str, ModelMetric], Cost | None]:
    """Return each metric by its name in the result, and the amounts if one of them is a Cost."""
    if isinstance(metrics, str | Cost) or callable(metrics):
        metrics = [metrics]
    requested = list(metrics.values() if isinstance(metrics, Mapping) else metrics)
    if not requested:
        raise ValueError("metrics is empty.")
    costs = [metric for metric in requested if isinstance(metric, Cost)]
    if len(costs) > 1:
        raise ValueError("metrics has several Costs. Compare the models under one at a time.")

    names, chosen = zip(*map(_read_metric, requested), strict=True)
    if isinstance(metrics, Mapping):
        names = tuple(map(str, metrics))
    check_distinct(names, "metrics")
    cost = costs[0] if costs else None
    return dict(zip(names, chosen, strict=True)), cost


def _read_metric(requested: Any) -> tuple[str, ModelMetric]:
    """Read a name, a Cost, a function or a scorer. Return its key in the result, and its metric."""
    if isinstance(requested, Cost):
        requested = "cost"
    if isinstance(requested, str):
        key = requested.lower()
        metric = declared(main_name(key))
        if isinstance(metric, ModelMetric):
            return key, metric
        _check_is_scorer_name(requested)
    scorer = read_scorer(requested)
    return scorer.name, CustomMetric(scorer.name, scorer.name, scorer=scorer)


def _check_is_scorer_name(name: str) -> None:
    """Raise unless scikit-learn has a scorer of this name. The message lists our own metrics."""
    from sklearn.metrics import get_scorer_names

    if name not in get_scorer_names():
        names = [*(metric.name for metric in MODEL_METRICS), "top_5_accuracy"]
        of_numbers = listing(REGRESSION_METRICS, len(REGRESSION_METRICS))
        raise ValueError(
            f"Unknown metric {name!r}. Use one of {listing(names, len(names))}, the name of a "
            f"scikit-learn scorer, or a function. A continuous outcome has {of_numbers}."
        )


def declared_for(name: str, data: ComparisonData) -> ModelMetric | None:
    """Return the built-in metric of this name for this kind of outcome, or None."""
    if data.is_continuous:
        return REGRESSION_METRICS.get(name)
    metric = declared(name)
    if isinstance(metric, ModelMetric) and not isinstance(metric, RegressionMetric):
        return metric
    return None


def for_continuous(key: str, metric: ModelMetric) -> ModelMetric:
    """Return the metric that stands for `metric` where the outcome is continuous."""
    if isinstance(metric, CustomMetric):
        has_no_unit = bounds_of(metric.name)[1] == 1  # as R² and explained variance have none
        return metric if has_no_unit else replace(metric, printed_as="amount")
    if metric.name not in REGRESSION_METRICS:
        names = listing(REGRESSION_METRICS, len(REGRESSION_METRICS))
        raise ValueError(
            f"{key!r} is for classes, and y_true is a continuous outcome. Use any of {names}, a "
            "scikit-learn scorer for regression, or a function."
        )
    return REGRESSION_METRICS[metric.name]


def for_classes(key: str, metric: ModelMetric) -> ModelMetric:
    """Return the metric that stands for `metric` where the outcome is not continuous."""
    if not isinstance(metric, RegressionMetric):
        return metric
    if metric.name == "r2":  # also the name of a scorer, which takes numbered classes
        scorer = read_scorer("r2")
        return CustomMetric(scorer.name, scorer.name, scorer=scorer)
    raise ValueError(
        f"{key!r} is for a continuous outcome, and y_true was not read as one. If its values are "
        "quantities, pass ep.Continuous(y_true)."
    )


def for_multilabel(key: str, metric: ModelMetric) -> ModelMetric:
    """Return the metric that stands for `metric` where a case may have several labels.

    "accuracy" needs all of a case's labels to be right, and a plain rate is the macro average.
    """
    if isinstance(metric, AreaMetric):
        return metric
    name = metric.known_name
    if name == "accuracy":
        name = "subset_accuracy"
    elif name in ("precision", "recall", "f1") and not isinstance(metric, CustomMetric):
        name += "_macro"
    if name not in MULTILABEL_METRICS:
        averages = [name for name in MULTILABEL_METRICS if name != "subset_accuracy"]
        names = ["accuracy", "auc", "average_precision", *averages]
        raise ValueError(
            f"{key!r} is not available where a case may have several labels. Use any of "
            f"{listing(names, len(names))}."
        )
    return MULTILABEL_METRICS[name]


def check_method_is_used(method: str | None, metrics: Iterable[ModelMetric]) -> None:
    """Refuse a `ci_method` that none of the metrics has."""
    offered = {name for metric in metrics for name in metric.ci_methods}
    if method not in (None, "bootstrap", *offered):
        raise ValueError(f"ci_method={method!r} applies to none of these metrics.")
