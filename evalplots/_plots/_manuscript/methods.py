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
    """One for each method."""
    tests = [each for each in shown if isinstance(each.estimate, Difference)]
    plain = [each for each in shown if not isinstance(each.estimate, Difference)]
    for level in dict.fromkeys(each.estimate.level for each in plain if each.estimate.level):
        own = [each for each in plain if each.estimate.level == level]
        first, *others = _by_method(tr, own)
        yield tr("{} confidence intervals for {} use {}.", tr.percentage(level), *first)
        yield from (tr("Those for {} use {}.", *pair) for pair in others)
    unpaired = [t for t in tests if str(t.estimate.method).startswith(("unpaired", "Miettinen"))]
    for pair in _by_method(tr, [t for t in tests if t not in unpaired]):
        yield tr("P values for {} are paired and two-sided, from {}.", *pair)
    for pair in _by_method(tr, unpaired):
        yield tr("P values for {} are unpaired and two-sided, from {}.", *pair)
    for level in dict.fromkeys(
        t.estimate.level for t in tests if t.has_interval and t.estimate.level
    ):
        yield tr(
            "Each difference has the {} confidence interval that goes with its test.",
            tr.percentage(level),
        )


def _by_method(tr: Translator, shown: Sequence[Shown]) -> Iterator[tuple[str, str]]:
    """What each method was used for, and the method in words."""
    pairs = [(each.name, str(each.estimate.method)) for each in shown]
    # A method that is widened only for some of a metric's values is still one method.
    wider = {
        (name, _WIDENED.sub("", method)): method
        for name, method in pairs
        if _WIDENED.search(method)
    }
    uses: dict[str, dict[str, list[Shown]]] = {}
    for each, pair in zip(shown, pairs, strict=True):
        uses.setdefault(wider.get(pair, pair[1]), {}).setdefault(each.name, []).append(each)
    for method, metrics in uses.items():
        names = [
            _told_apart(tr, own, [e for m in uses if m != method for e in uses[m].get(name, ())])
            for name, own in metrics.items()
        ]
        yield listed(tr, names), in_words(tr, method)


def _told_apart(tr: Translator, own: Sequence[Shown], others: Sequence[Shown]) -> str:
    """A metric's name, narrowed if `others` of its values have another method."""
    name, panels = own[0].name, [each.panel for each in own]
    models = [model for each in own for model in each.models]
    if not others:
        return name
    if all(panels) and not {each.panel for each in others} & set(panels):
        return tr("{} in {}", name, listed(tr, panels))
    if models and all(models) and not {m for each in others for m in each.models} & set(models):
        return tr("the {} of {}", name, listed(tr, models))
    return tr("some values of {}", name)


def shown_in(
    tr: Translator,
    estimates: Iterable[tuple[Metric, Estimate]],
    layer: Layer[Any],
    models: Iterable[str],
    panel: str = "",
) -> Iterator[Shown]:
    """Those of a layer's estimates that have a method."""
    for metric, estimate in estimates:
        if not estimate.method:
            continue
        if metric.printed_as == "coefficient":  # of calibration, whose sandwich is of this form
            estimate = replace(estimate, method=estimate.method.replace("robust", "HC3"))
        name = metric_in_prose(tr, metric)
        yield Shown(name, estimate, panel, tuple(models), layer.shows_difference_intervals)
