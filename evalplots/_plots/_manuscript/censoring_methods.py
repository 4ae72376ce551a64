"""What the Methods say of the metrics that are weighted for censoring."""

from collections.abc import Iterator, Sequence

from evalplots._plots._manuscript.measures import (
    is_always_censored,
    metric_list,
    metrics_shown,
    short_names,
    topic_of,
)
from evalplots._plots._manuscript.sources import Source
from evalplots._plots._manuscript.uses import Use, metrics_of
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.method_names import CENSORING, FIXED_CENSORING
from evalplots._plots._shared.prose import without_stop
from evalplots._plots._shared.translations import Translator
from evalplots.metrics._comparison.kinds.base import Metric

# These allow for censoring in another way, which their layers describe.
_WITH_OWN_ESTIMATOR = ("observed_expected", "net_benefit", "flagged", "ece", "uno_c")
_FROM_WEIGHTED_REGRESSION = ("slope", "intercept")  # as their own sentence says
_OF_COMPETING_EVENTS = (
    "Those with a competing event counted as free of the event, and not as censored."
)


def censoring_statements(
    tr: Translator, sources: Sequence[Source], uses: Sequence[Use]
) -> Iterator[Statement]:
    """Yield the sentences on censoring weights, and on whether variances allow for them.

    The weights are introduced after the first topic that uses them, and recalled after the last.
    """
    estimated = [use for use in uses if CENSORING in use.method.allowances]
    fixed = [use for use in uses if FIXED_CENSORING in use.method.allowances]
    weighted = _weighted_by_topic(sources)
    if weighted:
        first = min(weighted)
        text = _introduction(tr, weighted.pop(first))
        if estimated and not fixed:
            sentence = "{}; standard errors allowed for the estimation of the weights."
            text = tr(sentence, without_stop(tr, text))
            estimated = []
        yield Statement(first, text)
        if _has_competing_events(sources):
            yield Statement(first, tr(_OF_COMPETING_EVENTS))
        yield from _of_later_metrics(tr, weighted, sources)

    if estimated:
        sentence = "For {}, variances allowed for the estimation of the censoring weights."
        yield Statement(Topic.CENSORING, tr(sentence, metrics_of(tr, estimated)))
    if fixed:
        sentence = "For {}, the censoring weights were taken as known."
        yield Statement(Topic.CENSORING, tr(sentence, metrics_of(tr, fixed)))


def _introduction(tr: Translator, metrics: list[Metric]) -> str:
    """Return the sentence that says what the weights of these metrics are."""
    names = metric_list(tr, short_names(tr, metrics).values())
    weights = cited(tr("inverse probability of censoring weights"), "Blanche et al., 2013")
    estimator = cited(tr("the Kaplan–Meier method"), "Kaplan & Meier, 1958")
    return tr("Estimates of {} used {}, obtained by {}.", names, weights, estimator)


def _of_later_metrics(
    tr: Translator, weighted: dict[Topic, list[Metric]], sources: Sequence[Source]
) -> Iterator[Statement]:
    """Say which other metrics have those weights, once all of them have been introduced."""
    covered = set(_FROM_WEIGHTED_REGRESSION)
    if is_always_censored("brier", sources):  # so that its name says so
        covered.add("brier")
    remaining = [
        (topic, metric)
        for topic in sorted(weighted)
        for metric in weighted[topic]
        if metric.known_name not in covered
    ]
    if remaining:
        topics, metrics = zip(*remaining, strict=True)
        names = metric_list(tr, short_names(tr, metrics).values())
        yield Statement(max(topics), tr("The same censoring weights were used for {}.", names))


def _weighted_by_topic(sources: Sequence[Source]) -> dict[Topic, list[Metric]]:
    """Return the metrics that rest on censoring weights, by their topic."""
    by_topic: dict[Topic, list[Metric]] = {}
    for source in sources:
        for metric in _weighted_metrics(source):
            by_topic.setdefault(topic_of(metric, source.layer), []).append(metric)
    return by_topic


def _has_competing_events(sources: Sequence[Source]) -> bool:
    """Whether any layer with weighted metrics has competing events."""
    layers = [source.layer for source in sources if _weighted_metrics(source)]
    horizons = [sample.horizon for layer in layers for sample in layer.samples()]
    return any(horizon and horizon.has_competing for horizon in horizons)


def _weighted_metrics(source: Source) -> list[Metric]:
    """Return the metrics of a layer that rest on censoring weights."""
    if not any(sample.horizon for sample in source.layer.samples()):
        return []
    return [
        metric
        for metric in metrics_shown(source)
        if metric.is_at_horizon and metric.known_name not in _WITH_OWN_ESTIMATOR
    ]
