"""The sentences that open each topic of the Methods, by naming its metrics."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from evalplots._plots._manuscript.abbreviations import ABBREVIATIONS
from evalplots._plots._manuscript.sources import Source
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.layer import Layer, Statement, Topic
from evalplots._plots._shared.prose import either, listed, metric_in_prose
from evalplots._plots._shared.translations import Translator, as_metric
from evalplots.metrics._comparison.declarations import MULTILABEL_METRICS, declared
from evalplots.metrics._comparison.kinds.base import Metric, ModelMetric
from evalplots.metrics._comparison.kinds.of_numbers import RegressionMetric

_OPENINGS = {
    Topic.DETECTION: "Detection performance was assessed by {}.",
    Topic.SEGMENTATION: "Segmentation accuracy was assessed by {}.",
    Topic.DISCRIMINATION: "Discrimination was assessed by {}.",
    Topic.CLASSIFICATION: "Classification performance was summarised by {}.",
    Topic.PREDICTION_ERROR: "Predictive accuracy was measured by {}.",
    Topic.CALIBRATION: "Calibration was quantified by {}.",
    Topic.OVERALL_PERFORMANCE: "Overall performance was measured by {}.",
    Topic.AGREEMENT: "Agreement was assessed by {}.",
    Topic.OTHER_METRICS: "Performance was measured by {}.",
}
_METRICS_BY_TOPIC = {  # those of labels need no entry
    Topic.DISCRIMINATION: (
        "auc",
        "partial_auc",
        "average_precision",
        "c_index",
        "uno_c",
        "eer",
        "ks",
    ),
    Topic.PREDICTION_ERROR: ("rmse", "mae", "r2"),
    Topic.CALIBRATION: ("slope", "intercept", "cox_slope", "observed_expected", "ece", "ici"),
    Topic.OVERALL_PERFORMANCE: ("brier", "scaled_brier", "integrated_brier", "log_loss"),
    Topic.USEFULNESS: ("net_benefit",),
    Topic.AGREEMENT: ("bias", "lower_limit", "upper_limit", "ccc"),
}
_TOPICS = {name: topic for topic, names in _METRICS_BY_TOPIC.items() for name in names}
_WITH_OWN_ESTIMATOR = (
    "observed_expected",
    "net_benefit",
    "flagged",
    "ece",
    "uno_c",
)  # under censoring
_LIMITS = ("lower_limit", "upper_limit")
_WITH_ARTICLE = (
    *("AUC", "ASSD", "CCC", "ECE", "EER", "HD95", "IBS", "ICI", "KS", "MAE", "MCC", "RMSE"),
    *("95", "area ", "average symmetric", "Brier", "calibration ", "coefficient ", "Cox slope"),
    *("cumulative/", "Dice", "equal error", "expected ", "false positive", "integrated "),
    *("Kolmogorov", "limits of", "Matthews", "mean ", "observed/", "partial AUC", "root mean "),
    *("scaled Brier", "surface Dice"),
)
_CLINICAL_NAMES = ("Sensitivity", "Specificity", "PPV", "NPV")  # in their usual order


def metric_key(metric: Metric) -> str:
    """Return what is the same for all the names of one metric, such as recall and sensitivity."""
    if metric.known_name in _LIMITS:
        return "limits of agreement"
    if _is_regression_slope(metric):
        return "regression slope"
    has_synonyms = metric.known_name in ("recall", "precision") and "averages" not in metric.label
    return metric.name if has_synonyms else metric.label.casefold()


def _is_regression_slope(metric: Metric) -> bool:
    """Whether a slope is that of predicted numbers, and not that of probabilities."""
    return metric.name == "slope" and isinstance(metric, RegressionMetric)


def topic_of(metric: Metric, layer: Layer[Any]) -> Topic:
    """Return the part of the Methods in which a layer's metric belongs."""
    if layer.topic in (Topic.DETECTION, Topic.SEGMENTATION):
        return layer.topic
    if metric.name == "pooled":
        return Topic.POOLING
    if metric.known_name in _TOPICS:
        return _TOPICS[metric.known_name]
    definition = declared(metric.known_name) or MULTILABEL_METRICS.get(metric.known_name)
    if isinstance(definition, ModelMetric):
        return Topic.CLASSIFICATION
    return Topic.OTHER_METRICS if metric.is_users else layer.topic


def short_names(tr: Translator, metrics: Iterable[Metric]) -> dict[str, str]:
    """Return the one name by which the Methods refer back to each metric, by its key."""
    names: dict[str, str] = {}
    for metric in _clinical_first(metrics):
        names.setdefault(metric_key(metric), _short_name(tr, metric))
    return names


def _clinical_first(metrics: Iterable[Metric]) -> list[Metric]:
    """Put names such as sensitivity before their synonyms, such as recall."""
    return sorted(metrics, key=lambda metric: metric.label not in _CLINICAL_NAMES)


def _short_name(tr: Translator, metric: Metric) -> str:
    """Return what the Methods call a metric once it has been introduced."""
    if metric.known_name in _LIMITS:
        return _with_article(tr, tr("limits of agreement"))
    if _is_regression_slope(metric):
        return tr("the regression slope")
    name = metric_in_prose(tr, metric)
    return name if metric.is_users else _with_article(tr, name)


def opening_statements(tr: Translator, sources: Sequence[Source]) -> Iterator[Statement]:
    """Yield a sentence for each topic that lists its metrics, with their abbreviations."""
    by_topic: dict[Topic, dict[str, list[Metric]]] = {}  # and then by key, which joins synonyms
    for source in sources:
        for metric in _metrics_of(source):
            by_key = by_topic.setdefault(topic_of(metric, source.layer), {})
            by_key.setdefault(metric_key(metric), []).append(metric)

    is_censored = _is_auc_time_dependent(sources)
    for topic, by_key in by_topic.items():
        if topic not in _OPENINGS:  # which its layers introduce themselves
            continue
        names = [_full_name(tr, synonyms, is_censored) for synonyms in _in_order(by_key.values())]
        introduced = {metric.name for synonyms in by_key.values() for metric in synonyms}
        yield Statement(
            topic, tr(_OPENINGS[topic], metric_list(tr, names)), tuple(sorted(introduced))
        )


def censoring_statements(tr: Translator, sources: Sequence[Source]) -> Iterator[Statement]:
    """Yield the sentences on the metrics that rest on inverse probability of censoring weights."""
    weighted: list[Metric] = []
    has_competing = False
    for source in sources:
        samples = [cases.sample for cases in source.layer.cases() if cases.sample]
        horizons = [sample.horizon for sample in samples if sample.horizon]
        metrics = [
            metric
            for metric in _metrics_of(source)
            if metric.is_at_horizon and metric.known_name not in _WITH_OWN_ESTIMATOR
        ]
        if horizons and metrics:
            weighted += metrics
            has_competing |= any(horizon.has_competing for horizon in horizons)
    if not weighted:
        return
    sentence = (
        "For {}, censoring was handled by {}, with the censoring distribution estimated by the "
        "Kaplan–Meier method."
    )
    names = listed(tr, short_names(tr, weighted).values())
    weighting = cited(tr("inverse probability weighting"), "Blanche et al., 2013")
    yield Statement(Topic.CENSORING, tr(sentence, names, weighting))
    if has_competing:
        sentence = "Those with a competing event counted as free of the event, and not as censored."
        yield Statement(Topic.CENSORING, tr(sentence))


def _in_order(metrics: Iterable[list[Metric]]) -> list[list[Metric]]:
    """Return each metric's synonyms, with the clinical metrics in their usual order."""
    named = [_clinical_first(synonyms) for synonyms in metrics]
    clinical = [names for label in _CLINICAL_NAMES for names in named if names[0].label == label]
    next_clinical = iter(clinical)
    return [next(next_clinical) if names in clinical else names for names in named]


def metric_list(tr: Translator, names: Iterable[str]) -> str:
    """Return a list of metrics in prose, in which the slope and the intercept are one item."""
    names = list(dict.fromkeys(names))
    slope, intercept = (_short_name(tr, as_metric(name)) for name in ("slope", "intercept"))
    if slope in names and intercept in names:
        names[names.index(slope)] = tr("the calibration slope and intercept")
        names.remove(intercept)
    return listed(tr, names)


def _metrics_of(source: Source) -> Iterator[Metric]:
    """Yield the metrics of performance that a layer shows, without averages and gains."""
    for metric, _ in source.estimates:
        is_derived = metric.name in ("score", "gain") or "averages" in metric.label
        if metric.is_users or (source.layer.is_of_performance and not is_derived):
            yield metric
    yield from source.layer.other_metrics()


def _is_auc_time_dependent(sources: Sequence[Source]) -> bool:
    """Whether every AUC is that of a censored outcome."""
    samples = [
        cases.sample
        for source in sources
        if any(metric.known_name == "auc" for metric in _metrics_of(source))
        for cases in source.layer.cases()
    ]
    return bool(samples) and all(sample and sample.horizon for sample in samples)


def _full_name(tr: Translator, synonyms: list[Metric], is_censored: bool) -> str:
    """Return what introduces a metric: its name in full, with its abbreviation and its synonyms."""
    metric = synonyms[0]
    name = metric_in_prose(tr, metric)
    if metric.is_users:
        return name
    if _is_regression_slope(metric):
        return tr("the slope of the linear regression of observed on predicted values")
    if metric.name in _LIMITS:
        return cited(_with_article(tr, tr("95% limits of agreement")), "Bland & Altman, 1986")

    spellings = (metric_in_prose(tr, each) for each in synonyms)
    other_names = list(dict.fromkeys(each for each in spellings if each.lower() != name.lower()))
    if name in ABBREVIATIONS:
        other_names.insert(0, name)
        name = _spelt_out(tr, name, is_censored)
    words = _with_article(tr, name)
    if other_names:
        words = tr("{} ({})", words, either(tr, other_names))
    return cited(words, "Lin, 1989") if metric.name == "ccc" else words


def _spelt_out(tr: Translator, abbreviation: str, is_censored: bool) -> str:
    """Return what an abbreviation stands for, more exactly than a legend needs to."""
    if abbreviation == "CCC":
        return tr("Lin's concordance correlation coefficient")
    if abbreviation != "AUC":
        return tr(ABBREVIATIONS[abbreviation])
    area = tr("area under the receiver operating characteristic curve")
    return tr("cumulative/dynamic time-dependent {}", area) if is_censored else area


def _with_article(tr: Translator, name: str) -> str:
    """Return a metric's name with "the", if English gives it one."""
    return f"the {name}" if tr.lang == "en" and name.startswith(_WITH_ARTICLE) else name
