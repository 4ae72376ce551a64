"""What the Methods say of the metrics that are weighted for censoring."""

from collections.abc import Iterator, Sequence

from evalplots._inputs.samples import Sample
from evalplots._plots._manuscript.measures import (
    earliest_topic,
    metrics_shown,
    short_names,
    topic_of,
)
from evalplots._plots._manuscript.sources import Source
from evalplots._plots._manuscript.uses import Use, metrics_of
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.method_names import CENSORING, FIXED_CENSORING
from evalplots._plots._shared.prose import listed, without_stop
from evalplots._plots._shared.translations import Translator
from evalplots.metrics._comparison.kinds.base import Metric

# These allow for censoring in another way, which their layers describe.
_WITH_OWN_ESTIMATOR = ("observed_expected", "net_benefit", "flagged", "ece", "uno_c")


def censoring_statements(
    tr: Translator, sources: Sequence[Source], uses: Sequence[Use]
) -> Iterator[Statement]:
    """Yield the sentences on censoring weights, and on whether variances allow for them."""
    estimated = [use for use in uses if CENSORING in use.method.allowances]
    fixed = [use for use in uses if FIXED_CENSORING in use.method.allowances]
    weighting = list(_of_weighting(tr, sources))

    sentences = []
    if estimated and weighting and not fixed:
        sentence = "{}; standard errors allowed for the estimation of the weights."
        weighting[0] = tr(sentence, without_stop(tr, weighting[0]))
    elif estimated:
        sentence = "For {}, variances allowed for the estimation of the censoring weights."
        sentences.append(tr(sentence, metrics_of(tr, estimated)))
    if fixed:
        sentence = "For {}, the censoring weights were taken as known."
        sentences.append(tr(sentence, metrics_of(tr, fixed)))
    topic = _first_place(tr, sources) if weighting else Topic.CENSORING
    for text in (*weighting, *sentences):
        yield Statement(topic, text)


def _first_place(tr: Translator, sources: Sequence[Source]) -> Topic:
    """Return the topic that introduces the weights: that of the first metric which uses them."""
    named = [
        (name, topic_of(metric, source.layer))
        for source in sources
        for metric in _weighted_metrics(source)
        for name in short_names(tr, [metric]).values()
    ]
    return earliest_topic(named, first=min(topic for _, topic in named))


def _of_weighting(tr: Translator, sources: Sequence[Source]) -> Iterator[str]:
    """Say which metrics are weighted, if any, and then how competing events count in them."""
    weighted: list[Metric] = []
    samples: list[Sample] = []
    for source in sources:
        if metrics := _weighted_metrics(source):
            weighted += metrics
            samples += source.layer.samples()
    if not weighted:
        return
    names = listed(tr, short_names(tr, weighted).values())
    weights = cited(tr("inverse probability of censoring weights"), "Blanche et al., 2013")
    yield tr("Estimates of {} used {}, obtained by the Kaplan–Meier method.", names, weights)
    if any(sample.horizon and sample.horizon.has_competing for sample in samples):
        yield tr("Those with a competing event counted as free of the event, and not as censored.")


def _weighted_metrics(source: Source) -> list[Metric]:
    """Return the metrics of a layer that rest on censoring weights."""
    if not any(sample.horizon for sample in source.layer.samples()):
        return []
    return [
        metric
        for metric in metrics_shown(source)
        if metric.is_at_horizon and metric.known_name not in _WITH_OWN_ESTIMATOR
    ]
