"""What a legend and a table's note say of the P values and the intervals that they show."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from evalplots._plots._shared.citations import without_citations
from evalplots._plots._shared.layer import Layer
from evalplots._plots._shared.method_names import SIMULTANEOUS, in_words, parts_of_method
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Difference, Estimate
from evalplots.metrics._comparison.kinds.base import Metric

Estimates = Sequence[tuple[Metric, Estimate]]


def is_test(estimate: Estimate) -> bool:
    """Whether an estimate is a difference that has a P value."""
    return isinstance(estimate, Difference) and not math.isnan(estimate.p_value)


def p_value_sentences(tr: Translator, layer: Layer[Any], shown: Estimates) -> Iterator[str]:
    """Say what the P values among those `shown` compare, and whether they are adjusted.

    Their test is named if they all have the same one. The Methods name every test.
    """
    tests = [(metric, test) for metric, test in shown if is_test(test)]
    if not tests:
        return
    reference, is_adjusted = layer.tests(tr)
    methods = {parts_of_method(str(test.method), metric).base for metric, test in tests}
    method = without_citations(in_words(tr, *methods)) if len(methods) == 1 else ""
    if reference and method:
        yield tr("P values are for comparisons with {}, by {}.", reference, method)
    elif reference:
        yield tr("P values are for comparisons with {}.", reference)
    elif method:
        yield tr("P values are from {}.", method)

    if is_adjusted and layer.shows_difference_intervals:
        yield tr("P values are adjusted for multiple comparisons by Holm's method; CIs are not.")
    elif is_adjusted:
        yield tr("P values are adjusted for multiple comparisons by Holm's method.")
    elif is_adjusted is False:
        yield tr("P values are not adjusted for multiple comparisons.")


def widening_sentences(tr: Translator, shown: Estimates) -> Iterator[str]:
    """Say that intervals allow for the choice of a threshold, if any that is `shown` does."""
    with_intervals = [estimate for _, estimate in shown if estimate.has_interval]
    if any(SIMULTANEOUS in str(estimate.method) for estimate in with_intervals):
        yield tr("CIs in the data that chose the threshold are widened to allow for that choice.")
