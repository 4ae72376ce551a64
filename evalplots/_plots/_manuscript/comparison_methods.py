"""What the Methods say of the tests that compare models or subgroups."""

from collections.abc import Iterator, Sequence

from evalplots._plots._manuscript.sources import Source
from evalplots._plots._manuscript.uses import (
    Use,
    by_method,
    is_over_splits,
    method_list,
    metrics_of,
    split_scope,
    uses_in,
)
from evalplots._plots._shared.citations import adapted, cited
from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.method_names import AGAINST_CHANCE, HALF_CASES, ONE_REPEAT, in_words
from evalplots._plots._shared.prose import continued, either, listed, without_stop
from evalplots._plots._shared.translations import Translator


def comparison_statements(tr: Translator, sources: Sequence[Source]) -> Iterator[Statement]:
    """Yield the sentences on each test's method, their adjustment and their intervals."""
    for text in _of_chance(tr, sources):
        yield Statement(Topic.DISCRIMINATION, text)
    tests = [use for use in uses_in(tr, sources) if use.is_test]
    if not tests:
        return
    tested = [source for source in sources if any(use.is_test for use in uses_in(tr, [source]))]
    is_any_adjusted = any(source.layer.tests(tr).is_adjusted for source in tested)
    sentences = list(dict.fromkeys(_of_all_tests(tr, tests)))
    has_no_family = all(source.layer.tests(tr).is_adjusted is None for source in tested)
    if has_no_family and len(sentences) == 1:
        sentences = [tr("{}, with two-sided P values.", without_stop(tr, *sentences))]
    else:
        has_several_metrics = len({use.metric for use in tests}) > 1
        sentences += _of_adjustment(tr, tested, has_several_metrics=has_several_metrics)
    yield from (Statement(Topic.TESTS, text) for text in sentences)
    for text in _of_differences(tr, tests, is_any_adjusted):
        yield Statement(Topic.AMENDMENTS, text)


def _of_chance(tr: Translator, sources: Sequence[Source]) -> Iterator[str]:
    """Yield the sentence on the tests of an AUC against 0.5."""
    methods = [str(estimate.method) for source in sources for _, estimate in source.estimates]
    tests = [
        name.removeprefix(AGAINST_CHANCE) for name in methods if name.startswith(AGAINST_CHANCE)
    ]
    if tests:
        words = listed(tr, (in_words(tr, test) for test in tests))
        yield tr("Each AUC was compared with 0.5 by {}, with two-sided P values.", words)


def _of_all_tests(tr: Translator, tests: Sequence[Use]) -> Iterator[str]:
    """Yield the sentences on the tests: apart for means over splits, if there are others too."""
    over_splits = [use for use in tests if is_over_splits(use)]
    others = [use for use in tests if not is_over_splits(use)]
    if not (over_splits and others):
        yield from _of_tests(tr, tests)
        return
    for uses, scope in ((over_splits, split_scope(tr, over_splits)), (others, tr("Elsewhere"))):
        first, *details = _of_tests(tr, uses)
        yield tr("{}, {}", scope, continued(first))
        yield from details


def _of_tests(tr: Translator, tests: Sequence[Use]) -> Iterator[str]:
    """Yield a sentence on the paired tests, one on the unpaired, and those on their details."""
    unpaired = [use for use in tests if use.method.base.startswith(("unpaired", "Miettinen"))]
    paired = [use for use in tests if use not in unpaired]
    for uses, kind in ((paired, "Paired comparisons"), (unpaired, "Unpaired comparisons")):
        methods = by_method(tr, uses)
        if len(methods) == 1:
            ((method, metrics),) = methods
            yield tr("{} of {} used {}.", tr(kind), metrics, method)
        elif methods:
            yield tr("{} used {}.", tr(kind), method_list(tr, methods))
    yield from _of_degrees_of_freedom(tr, tests)
    yield from _of_thin_data(tr, tests)


def _of_degrees_of_freedom(tr: Translator, tests: Sequence[Use]) -> Iterator[str]:
    """Yield the sentences on t tests that have fewer degrees of freedom than a reader expects."""
    for use in tests:
        if use.df_rule:
            limit = tr(use.df_rule, tr("clusters" if use.clusters else "observations"))
            yield tr("Degrees of freedom for t tests were conservatively {}, minus one.", limit)
    if of_one_repeat := [use for use in tests if ONE_REPEAT in use.method.allowances]:
        tested = tr("these comparisons")
        if of_one_repeat != list(tests):
            tested = tr("the comparisons of {}", metrics_of(tr, of_one_repeat))
        sentence = (
            "For {}, the variance correction and degrees of freedom were conservatively based on "
            "the number of splits in a single repeat."
        )
        yield tr(sentence, tested)


def _of_thin_data(tr: Translator, tests: Sequence[Use]) -> Iterator[str]:
    """Yield the sentences on how the tests change where they have little to go by."""
    if widened := [use for use in tests if use.method.widened_to]:
        others = listed(
            tr, (in_words(tr, name) for use in widened for name in use.method.widened_to)
        )
        sentence = (
            "Where events or errors were few, differences in {} were also assessed by {}, and the "
            "larger P value and the wider limits were reported."
        )
        yield tr(sentence, metrics_of(tr, widened), others)
    if padded := [use for use in tests if HALF_CASES in use.method.allowances]:
        correction = adapted(
            tr("half a case was added to each discordant cell"), "Agresti & Min, 2005"
        )
        sentence = "For {}, where fewer than five classifications of a class were discordant, {}."
        yield tr(sentence, metrics_of(tr, padded), correction)


def _of_adjustment(
    tr: Translator, tested: Sequence[Source], *, has_several_metrics: bool
) -> Iterator[str]:
    """Yield the sentences on the tests' sides, and on any adjustment for multiple comparisons."""
    tests = [source.layer.tests(tr) for source in tested]
    adjustments = {each.is_adjusted for each in tests}
    if True not in adjustments:
        if False in adjustments:
            yield tr("These tests were two-sided, with no adjustment for multiple comparisons.")
        else:
            yield tr("These tests were two-sided.")
        return

    families = {each.family for each in tests if each.is_adjusted}
    over = tr("for multiple comparisons")
    if len(families) == 1 and all(families):
        over = tr("across {}", tr(*families))
    if has_several_metrics:
        over = tr("{} within each metric", over)
    holm = cited(tr("Holm's method"), "Holm, 1979")
    sentence = "These tests were two-sided, and their P values were adjusted {} by {}."
    if False in adjustments:
        sentence = "These tests were two-sided; where indicated, P values were adjusted {} by {}."
    yield tr(sentence, over, holm)


def _of_differences(tr: Translator, tests: Sequence[Use], is_adjusted: bool) -> Iterator[str]:
    """Yield the sentences on the intervals that go with the tests."""
    with_intervals = [use for use in tests if use.has_interval]
    if not with_intervals:
        return
    levels = either(tr, (tr.percentage(use.level) for use in with_intervals if use.level))
    sentence = tr(
        "The {} CIs for the differences were based on the same methods as the tests", levels
    )
    if any(use.method.base == "exact McNemar" for use in with_intervals):
        interval = cited(
            tr("the matching exact interval for McNemar's test"), "Fay & Lumbard, 2021"
        )
        sentence = tr("{}, with {}", sentence, interval)
    yield tr("{}, and were not adjusted.", sentence) if is_adjusted else tr("{}.", sentence)
