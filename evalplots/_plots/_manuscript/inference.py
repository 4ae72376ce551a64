"""What a legend and a table's note say of the P values and the intervals that they show."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from evalplots._plots._manuscript.choices import NamedPoint, data_in_words
from evalplots._plots._shared.layer import Layer
from evalplots._plots._shared.method_names import (
    SIMULTANEOUS,
    parts_of_method,
    short_name,
)
from evalplots._plots._shared.prose import clauses, cohort_in_prose, continued, models_in_prose
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Difference, Estimate
from evalplots.metrics._comparison.kinds.base import Metric

_MOST_NAMED = 3  # of the models that a Chinese legend compares with the reference
_LONGEST_NAME = 40  # in characters, of a test that a legend names

Estimates = Sequence[tuple[Metric, Estimate]]


def is_test(estimate: Estimate) -> bool:
    """Whether an estimate is a difference that has a P value."""
    return isinstance(estimate, Difference) and not math.isnan(estimate.p_value)


def names_of_tests(tr: Translator, shown: Iterable[tuple[Metric, Estimate]]) -> set[str]:
    """Return the short name of each test among the estimates `shown`."""
    names = set()
    for metric, estimate in shown:
        if is_test(estimate):
            parts = parts_of_method(str(estimate.method), metric, is_test=True)
            # A test that is widened reports the P value of whichever method gives the larger.
            names |= {short_name(tr, method) for method in (parts.base, *parts.widened_to)}
    return names


def p_value_sentences(
    tr: Translator, layer: Layer[Any], shown: Estimates, beside: Estimates = (), exception: str = ""
) -> Iterator[str]:
    """Say what the P values among those `shown` compare, and whether they are adjusted.

    It is worded to hold also for the estimates `beside` them, so that panels can share it. The
    Methods name every test, and this sentence only those that it can name briefly. `exception` is
    the layer's `adjustment_exception`.
    """
    count = sum(is_test(estimate) for _, estimate in shown)
    if not count:
        return
    tested = {tr.metric(metric) for metric, estimate in (*shown, *beside) if is_test(estimate)}
    reference, is_adjusted, family = layer.tests(tr)
    others = (
        [] if layer.has_subgroups else [name for name in layer.model_names({}) if name != reference]
    )
    # A key has no header over its P values, and Chinese needs an object in any case.
    names_metric = len(tested) == 1 and (tr.lang.startswith("zh") or not layer.is_table)
    sentence = _what_is_compared(tr, reference, others, min(tested) if names_metric else "", count)
    if tests := _tests_in_words(tr, shown, beside):
        sentence = tr("{} ({})", sentence, tests)

    if is_adjusted:
        sentence = _with_holm(tr, sentence, family, len(tested))
    elif is_adjusted is False:
        sentence = tr("{}, with no adjustment for multiple comparisons", sentence)
    if is_adjusted and exception:
        sentence = tr("{} ({})", sentence, exception)
    has_intervals = any(estimate.has_interval for _, estimate in shown if is_test(estimate))
    if is_adjusted and has_intervals and layer.shows_difference_intervals:
        sentence = tr("{}; CIs are not adjusted", sentence)
    yield tr("{}.", sentence)


def _with_holm(tr: Translator, sentence: str, family: str, metric_count: int) -> str:
    """Add to a sentence on P values which of them were adjusted together."""
    if family:
        return tr("{}, with Holm's adjustment across {}", sentence, tr(family))
    if metric_count > 1:
        return tr("{}, with Holm's adjustment within each metric", sentence)
    return tr("{}, with Holm's adjustment", sentence)


def _what_is_compared(
    tr: Translator, reference: str, others: list[str], metric: str, count: int
) -> str:
    """Return the clause that says what `count` P values compare, and which `metric` if any.

    `others` are the models beside the reference.
    """
    if not reference:
        return tr("P values are for pairwise comparisons")
    model = models_in_prose(tr, [reference])
    if metric and tr.lang.startswith("zh") and len(others) == 1:
        return tr("P values compare {1} with {0} in the {2}", model, *others, metric)
    if metric and tr.lang.startswith("zh") and count == len(others) <= _MOST_NAMED:
        sentence = "P values compare the {2} of {1} with that of {0}"
        return tr(sentence, model, models_in_prose(tr, others), metric)
    if metric == "AUC" and count == len(others) == 1:
        return tr("The P value compares the two AUCs")
    if metric and count == 1:
        return tr("The P value compares the {1} with that of {0}", model, continued(metric))
    if metric:
        return tr("P values compare the {1} with that of {0}", model, continued(metric))
    if count == 1:
        return tr("The P value is for the comparison with {}", model)
    return tr("P values are for comparisons with {}", model)


def _tests_in_words(tr: Translator, shown: Estimates, beside: Estimates) -> str:
    """Return the name of the one test, or of each metric's; "" if that would be long."""
    names = names_of_tests(tr, [*shown, *beside])
    if len(names) > 1:
        return _tests_by_metric(tr, beside or shown)
    (name,) = names
    # The Methods give the variance of a test with a long name.
    if len(name) > _LONGEST_NAME and name.startswith(("Wald", "t test")):
        name = name.partition(" with ")[0]
    return name if len(name) <= _LONGEST_NAME else ""


def _tests_by_metric(tr: Translator, shown: Estimates) -> str:
    """Return words such as "HD95: sign test", if just two metrics each have their own test."""
    pairs = {
        tr.metric(metric): names_of_tests(tr, [pair for pair in shown if pair[0] == metric])
        for metric, estimate in shown
        if is_test(estimate)
    }
    if len(pairs) != 2 or any(len(tests) > 1 for tests in pairs.values()):
        return ""
    tests = {metric: min(names) for metric, names in pairs.items()}
    if any(len(test) > _LONGEST_NAME for test in tests.values()):
        return ""
    return clauses(tr, (tr("{}: {}", metric, test) for metric, test in tests.items()))


def widening_sentences(
    tr: Translator, shown: Estimates, points: Sequence[NamedPoint]
) -> Iterator[str]:
    """Say which intervals and P values allow for the choice of a threshold, among those `shown`."""
    widened = [estimate for _, estimate in shown if is_widened(estimate)]
    proportions = [estimate for metric, estimate in shown if metric.printed_as == "proportion"]
    has_plain_intervals = any(each.has_interval and not is_widened(each) for each in proportions)
    if any(estimate.has_interval for estimate in widened):
        if has_plain_intervals:
            yield _where_widened(tr, points)
        else:
            yield tr("CIs at the threshold are widened to allow for its selection.")
    if any(map(is_test, widened)):
        text = tr(
            "P values at the threshold are corrected upwards for its choice, and cannot be "
            "derived from the CIs."
        )
        if any(is_test(each) and not is_widened(each) for each in proportions):
            text = tr("{}, {}", tr("In the data from which a threshold was chosen"), text)
        yield text


def is_widened(estimate: Estimate) -> bool:
    """Whether an estimate's interval or test allows for the choice of its threshold."""
    return SIMULTANEOUS in str(estimate.method)


def _where_widened(tr: Translator, points: Sequence[NamedPoint]) -> str:
    """Return the sentence that tells the widened intervals from the plain ones."""
    models = [named.model for named in points if named.point._search is not None]
    are_named = bool(models) and all(models)
    if cohort := _choosing_level(tr, points):
        text = tr("In {}, CIs at the threshold are widened to allow for its choice.", cohort)
        is_any_never_widened = any(named.model not in models for named in points)
        if are_named and is_any_never_widened:
            return tr("{}, {}", tr("For {}", models_in_prose(tr, models)), continued(text))
        return text
    with_plain = {named.model for named in points if named.point._search is None}
    if are_named and with_plain.isdisjoint(models):
        sentence = "For {}, CIs at the threshold are widened to allow for its choice."
        return tr(sentence, models_in_prose(tr, models))
    where = _choosing_data(tr, points)
    return tr("CIs at the threshold are widened in {}, to allow for its choice.", where)


def _choosing_level(tr: Translator, points: Sequence[NamedPoint]) -> str:
    """Return words for the rows with the level of by= that chose a threshold; "" if none did."""
    for named in points:
        if named.point.chosen_on is not None:
            cohort = cohort_in_prose(tr, named.point.chosen_on)
            if any(each.is_beside_overall for each in points):
                return tr("rows that include data from {}", cohort)
            return cohort
    return ""


def _choosing_data(tr: Translator, points: Sequence[NamedPoint]) -> str:
    """Return words for the data that chose these thresholds, by name if they share one."""
    choosers = {name for named in points for name in named.origin.chosen_in}
    are_carried_over = all(named.origin.is_carried_over for named in points)
    if len(choosers) == 1 and all(choosers) and are_carried_over:
        return data_in_words(tr, *choosers)
    return tr("the data from which it was chosen")
