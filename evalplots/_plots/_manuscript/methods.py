"""The sentences that name each interval's and test's method, with its citation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from evalplots._plots._shared.layer import Layer
from evalplots._plots._shared.method_names import in_words
from evalplots._plots._shared.prose import listed, metric_in_prose
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Difference, Estimate
from evalplots.metrics._comparison.kinds.base import Metric

_WIDENED = re.compile(", widened to [^,]*")


class Shown(NamedTuple):
    """An estimate, what it is of, and where it stands."""

    name: str
    estimate: Estimate
    panel: str = ""
    models: tuple[str, ...] = ()
    has_interval: bool = True  # a test may give only its P value


def method_sentences(tr: Translator, shown: Sequence[Shown]) -> Iterator[str]:
    """Yield a sentence for each method: those of the intervals, and then those of the tests."""
    estimates = [item for item in shown if not isinstance(item.estimate, Difference)]
    tests = [item for item in shown if isinstance(item.estimate, Difference)]
    yield from _interval_sentences(tr, estimates)
    yield from _test_sentences(tr, tests)


def _levels(shown: Iterable[Shown]) -> list[float]:
    """Return the distinct confidence levels, in the order in which they first occur."""
    return list(dict.fromkeys(item.estimate.level for item in shown if item.estimate.level))


def _interval_sentences(tr: Translator, estimates: Sequence[Shown]) -> Iterator[str]:
    """Yield a sentence for each method of an interval, at each confidence level."""
    for level in _levels(estimates):
        at_level = [item for item in estimates if item.estimate.level == level]
        first, *others = _by_method(tr, at_level)
        yield tr("{} confidence intervals for {} use {}.", tr.percentage(level), *first)
        for metrics, method in others:
            yield tr("Those for {} use {}.", metrics, method)


def _test_sentences(tr: Translator, tests: Sequence[Shown]) -> Iterator[str]:
    """Yield a sentence for each method of a test, and one on the differences' intervals."""
    paired = []
    unpaired = []
    for test in tests:
        if str(test.estimate.method).startswith(("unpaired", "Miettinen")):
            unpaired.append(test)
        else:
            paired.append(test)
    for metrics, method in _by_method(tr, paired):
        yield tr("P values for {} are paired and two-sided, from {}.", metrics, method)
    for metrics, method in _by_method(tr, unpaired):
        yield tr("P values for {} are unpaired and two-sided, from {}.", metrics, method)
    for level in _levels(test for test in tests if test.has_interval):
        yield tr(
            "Each difference has the {} confidence interval that goes with its test.",
            tr.percentage(level),
        )


def _by_method(tr: Translator, shown: Sequence[Shown]) -> Iterator[tuple[str, str]]:
    """Yield, for each method, the metrics that it was used for and the method, both in words."""
    pairs = [(item.name, str(item.estimate.method)) for item in shown]
    # A method that is widened only for some of a metric's values is still one method.
    wider = {
        (name, _WIDENED.sub("", method)): method
        for name, method in pairs
        if _WIDENED.search(method)
    }
    uses: dict[str, dict[str, list[Shown]]] = {}  # by method, and then by metric
    for item, (name, method) in zip(shown, pairs, strict=True):
        full_method = wider.get((name, method), method)
        uses.setdefault(full_method, {}).setdefault(name, []).append(item)

    for method, by_metric in uses.items():
        other_uses = [uses[other] for other in uses if other != method]
        names = []
        for name, values in by_metric.items():
            others = [item for use in other_uses for item in use.get(name, ())]
            names.append(_told_apart(tr, values, others))
        yield listed(tr, names), in_words(tr, method)


def _told_apart(tr: Translator, values: Sequence[Shown], others: Sequence[Shown]) -> str:
    """Return the name of the metric of `values`, with the panels or models that they are of.

    The name stands alone unless `others` of the same metric have another method.
    """
    name = values[0].name
    if not others:
        return name

    panels = [item.panel for item in values]
    other_panels = {item.panel for item in others}
    if all(panels) and other_panels.isdisjoint(panels):
        return tr("{} in {}", name, listed(tr, panels))

    models = [model for item in values for model in item.models]
    other_models = {model for item in others for model in item.models}
    if models and all(models) and other_models.isdisjoint(models):
        return tr("the {} of {}", name, listed(tr, models))
    return tr("some values of {}", name)


def shown_in(
    tr: Translator,
    estimates: Iterable[tuple[Metric, Estimate]],
    layer: Layer[Any],
    models: Iterable[str],
    panel: str = "",
) -> Iterator[Shown]:
    """Yield those of a layer's estimates that have a method, with their models and panel."""
    for metric, estimate in estimates:
        if not estimate.method:
            continue
        if metric.printed_as == "coefficient":  # of calibration, whose sandwich is of this form
            estimate = replace(estimate, method=estimate.method.replace("robust", "HC3"))
        name = metric_in_prose(tr, metric)
        yield Shown(name, estimate, panel, tuple(models), layer.shows_difference_intervals)
