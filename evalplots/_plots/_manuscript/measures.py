"""The sentences that open each topic of the Methods, by naming its metrics."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from evalplots._plots._manuscript.abbreviations import ABBREVIATIONS
from evalplots._plots._manuscript.sources import Source
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.layer import Layer, Statement, Topic
from evalplots._plots._shared.prose import (
    at_times,
    continued,
    coordinated,
    either,
    joined,
    listed,
    metric_in_prose,
    times_in_words,
    without_stop,
)
from evalplots._plots._shared.translations import Translator, as_metric
from evalplots.metrics._comparison.declarations import MULTILABEL_METRICS, declared
from evalplots.metrics._comparison.kinds.base import Metric, ModelMetric
from evalplots.metrics._comparison.kinds.of_numbers import RegressionMetric

_ASSESSED = "{} was assessed by {}."
_MEASURED = "{} was measured by {}."
_OPENINGS = {  # the aspect of performance that a topic is about, and the sentence that it opens
    Topic.DETECTION: ("Detection performance", _ASSESSED),
    Topic.SEGMENTATION: ("Segmentation accuracy", _ASSESSED),
    Topic.DISCRIMINATION: ("Discrimination", _ASSESSED),
    Topic.CLASSIFICATION: ("Classification performance", "{} was summarised by {}."),
    Topic.PREDICTION_ERROR: ("Predictive accuracy", _MEASURED),
    Topic.CALIBRATION: ("Calibration", _ASSESSED),
    Topic.OVERALL_PERFORMANCE: ("Overall performance", _MEASURED),
    Topic.AGREEMENT: ("Agreement", _ASSESSED),
    Topic.OTHER_METRICS: ("Performance", _MEASURED),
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
_LIMITS = ("lower_limit", "upper_limit")
_WITH_ARTICLE = (
    *("AUC", "ASSD", "CCC", "ECE", "EER", "HD95", "IBS", "ICI", "KS", "MAE", "MCC", "RMSE"),
    *("95", "area ", "average symmetric", "Brier", "calibration ", "coefficient ", "Cox slope"),
    *("cumulative/", "Dice", "equal error", "expected ", "false positive", "integrated "),
    *("Kolmogorov", "limits of", "Matthews", "mean ", "observed/", "partial AUC", "root mean "),
    *("F1 score", "scaled Brier", "surface Dice"),
)
_CLINICAL_NAMES = ("Sensitivity", "Specificity", "PPV", "NPV")  # in their usual order


class _Opening(NamedTuple):
    """What the first sentence of a topic says."""

    topic: Topic
    aspect: str  # of performance, in words and with any horizons
    metrics: str  # in words
    introduces: tuple[str, ...]  # their names in our code
    is_single: bool  # whether it has one metric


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


def opening_statements(
    tr: Translator, sources: Sequence[Source], topics_with_intervals: Collection[Topic]
) -> Iterator[Statement]:
    """Yield the sentences that list each topic's metrics, with their abbreviations.

    Topics with one metric and no intervals have little to say, and share a sentence.
    """
    openings = list(_openings(tr, sources))
    short = [
        each for each in openings if each.is_single and each.topic not in topics_with_intervals
    ]
    for each in openings:
        if each not in short[1:]:
            text = _in_one_sentence(tr, short if each in short else [each])
            yield Statement(each.topic, text, each.introduces)


def _openings(tr: Translator, sources: Sequence[Source]) -> Iterator[_Opening]:
    """Yield the opening of each topic that its layers do not introduce themselves, in order."""
    by_topic: dict[Topic, dict[str, list[Metric]]] = {}  # and then by key, which joins synonyms
    for source in sources:
        for metric in metrics_shown(source):
            by_key = by_topic.setdefault(topic_of(metric, source.layer), {})
            by_key.setdefault(metric_key(metric), []).append(metric)

    for topic in sorted(by_topic.keys() & _OPENINGS.keys()):
        metrics = _in_order(by_topic[topic].values())
        names = [_full_name(tr, synonyms, sources) for synonyms in metrics]
        times = [_times_of(tr, synonyms[0], sources) for synonyms in metrics]
        aspect = tr(_OPENINGS[topic][0])
        if len(set(times)) == 1:
            aspect = at_times(tr, aspect, times[0])
        else:
            names = [at_times(tr, *pair) for pair in zip(names, times, strict=True)]
        if topic == Topic.DETECTION and [each[0].name for each in metrics] == ["average_precision"]:
            continue  # which its definition introduces
        introduced = tuple(sorted({metric.name for synonyms in metrics for metric in synonyms}))
        yield _Opening(topic, aspect, metric_list(tr, names), introduced, len(metrics) == 1)


def _times_of(tr: Translator, metric: Metric, sources: Sequence[Source]) -> str:
    """Return the horizons at which a metric is given; "" if any of its outcomes is not censored."""
    key = metric_key(metric)
    layers = [each.layer for each in sources if key in map(metric_key, metrics_shown(each))]
    is_censored = all(sample.horizon for layer in layers for sample in layer.samples())
    horizons = [horizon for layer in layers for horizon in layer.horizons()]
    has_one_unit = len({horizon.unit for horizon in horizons}) == 1
    if not (has_one_unit and is_censored and metric.is_at_horizon):
        return ""
    return times_in_words(tr, sorted(horizons, key=lambda horizon: horizon.time or 0))


def shared_horizon(tr: Translator, sources: Sequence[Source]) -> str:
    """Return the horizons of all the metrics, if so many topics have them that once is better."""
    shown = [(metric, source.layer) for source in sources for metric in metrics_shown(source)]
    times = {_times_of(tr, metric, sources) for metric, _ in shown}
    topics = {topic_of(metric, layer) for metric, layer in shown}
    for source in sources:  # a decision curve has a horizon, and no metric of its own
        if source.layer.is_of_performance and not source.layer.is_over_time:
            horizons = source.layer.horizons()
            times.add(times_in_words(tr, horizons) if horizons else "")
    return times.pop() if len(times) == 1 and len(topics) > 2 else ""


def _in_one_sentence(tr: Translator, openings: Sequence[_Opening]) -> str:
    """Return words such as "Discrimination was assessed by this, and calibration by that."."""
    others = openings[1:]
    sentences = [tr(_OPENINGS[each.topic][1], each.aspect, each.metrics) for each in openings]
    if not others or tr.lang in ("ja", "ko"):  # whose verbs would change their form
        return joined(tr, sentences)
    if tr.lang != "en":
        return tr("{}.", coordinated(tr, (without_stop(tr, text) for text in sentences)))
    *middle, last = (f"{continued(each.aspect)} by {each.metrics}" for each in others)
    return ", ".join([without_stop(tr, sentences[0]), *middle, f"and {last}."])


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
    if slope in names and intercept in names and len(names) <= 3:  # a longer list needs its commas
        names[names.index(slope)] = tr("the calibration slope and intercept")
        names.remove(intercept)
    return listed(tr, names)


def metrics_shown(source: Source) -> Iterator[Metric]:
    """Yield the metrics of performance that a layer shows, without averages and gains."""
    for metric, _ in source.estimates:
        is_derived = metric.name in ("score", "gain") or "averages" in metric.label
        if metric.is_users or (source.layer.is_of_performance and not is_derived):
            yield metric
    yield from source.layer.other_metrics()


def is_always_censored(name: str, sources: Sequence[Source]) -> bool:
    """Whether the metric of this name is of a censored outcome wherever it is shown."""
    samples = [
        cases.sample
        for source in sources
        if any(metric.known_name == name for metric in metrics_shown(source))
        for cases in source.layer.cases()
    ]
    return bool(samples) and all(sample and sample.horizon for sample in samples)


def _full_name(tr: Translator, synonyms: list[Metric], sources: Sequence[Source]) -> str:
    """Return what introduces a metric: its name in full, with its abbreviation and its synonyms."""
    metric = synonyms[0]
    name = metric_in_prose(tr, metric)
    if metric.is_users:
        return name
    if _is_regression_slope(metric):
        return tr("the slope of the linear regression of observed on predicted values")
    if metric.name == "c_index":
        return cited(tr("{} over all follow-up", name), "Harrell et al., 1982")
    if metric.name in _LIMITS:
        return cited(_with_article(tr, tr("95% limits of agreement")), "Bland & Altman, 1986")
    is_censored = is_always_censored(metric.known_name, sources)
    if metric.known_name == "brier" and is_censored:
        return tr("the censoring-weighted Brier score")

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
    meaning = tr(ABBREVIATIONS[abbreviation])
    if abbreviation == "AUC" and is_censored:
        return tr("cumulative/dynamic time-dependent {}", meaning)
    return meaning


def _with_article(tr: Translator, name: str) -> str:
    """Return a metric's name with "the", if English gives it one."""
    return f"the {name}" if tr.lang == "en" and name.startswith(_WITH_ARTICLE) else name
