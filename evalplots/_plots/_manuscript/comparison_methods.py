"""What the Methods say of the tests that compare models or subgroups."""

from collections.abc import Iterator, Sequence

from evalplots._plots._manuscript.sources import Source
from evalplots._plots._manuscript.uses import (
    LESS_FREQUENT,
    MethodFor,
    Use,
    by_method,
    is_over_splits,
    method_list,
    metrics_of,
    split_scope,
)
from evalplots._plots._shared.citations import adapted, cited
from evalplots._plots._shared.layer import Statement, Tests, Topic
from evalplots._plots._shared.method_names import (
    AGAINST_CHANCE,
    HALF_CASES,
    WEIGHTED,
    in_words,
)
from evalplots._plots._shared.names import kind_of_label, name_in_prose
from evalplots._plots._shared.prose import Prose, continued, either, listed, without_stop
from evalplots._plots._shared.translations import Translator

_TEST_OF_LOG_RATIOS = "paired jackknife, log scale"


def comparison_statements(
    tr: Prose, sources: Sequence[Source], uses: Sequence[Use]
) -> Iterator[Statement]:
    """Yield the sentences on each test's method, their adjustment and their intervals."""
    for text in _of_chance(tr, sources):
        yield Statement(Topic.DISCRIMINATION, text)
    tests = [use for use in uses if use.is_test]
    if not tests:
        return
    families = [source.layer.tests(tr) for source in sources if source.has_tests]
    p_values = _p_values_clause(tr, families, tests)
    naming = list(_naming_sentences(tr, tests))
    if len(naming) == 1 and len(by_method(tr, tests)) <= 2:  # a longer list has semicolons
        naming = [tr("{}; P values were {}.", without_stop(tr, *naming), p_values)]
    else:
        naming.append(tr("P values from these tests were {}.", p_values))

    # Tests of the AUC alone, or of a segmentation, stand beside it. Others follow all the metrics.
    topics = {use.topic for use in tests}
    is_of_auc_alone = topics == {Topic.DISCRIMINATION}
    topic = min(topics) if is_of_auc_alone or topics == {Topic.SUMMARIES} else Topic.TESTS
    for text in (*naming, *_of_degrees_of_freedom(tr, tests), *_of_thin_data(tr, tests)):
        yield Statement(topic, text)
    is_any_adjusted = any(family.is_adjusted for family in families)
    for text in _of_differences(tr, tests, is_any_adjusted):
        yield Statement(topic if is_of_auc_alone else Topic.AMENDMENTS, text)


def _of_chance(tr: Translator, sources: Sequence[Source]) -> Iterator[str]:
    """Yield the sentence on the tests of an AUC against 0.5."""
    methods = [str(estimate.method) for source in sources for _, estimate in source.estimates]
    tests = [
        name.removeprefix(AGAINST_CHANCE) for name in methods if name.startswith(AGAINST_CHANCE)
    ]
    if tests:
        words = listed(tr, (in_words(tr, test) for test in tests))
        yield tr("Each AUC was compared with 0.5 by {}, with two-sided P values.", words)


def _naming_sentences(tr: Translator, tests: Sequence[Use]) -> Iterator[str]:
    """Yield the sentences that name the tests: apart for means over splits, if there are others."""
    over_splits = [use for use in tests if is_over_splits(use)]
    others = [use for use in tests if not is_over_splits(use)]
    if not (over_splits and others):
        yield from _of_tests(tr, tests)
        return
    for uses, scope in ((over_splits, split_scope(tr, over_splits)), (others, tr("Elsewhere"))):
        first, *later = _of_tests(tr, uses)
        yield tr("{}, {}", scope, continued(first))
        yield from later


def _of_tests(tr: Translator, tests: Sequence[Use]) -> Iterator[str]:
    """Yield a sentence on the paired tests, and one on the unpaired."""
    if all(use.topic == Topic.SUMMARIES for use in tests):
        yield _of_summaries(tr, tests)
        return
    unpaired = [use for use in tests if use.method.base.startswith(("unpaired", "Miettinen"))]
    paired = [use for use in tests if use not in unpaired]
    of_unpaired = "Unpaired comparisons"
    if all(use.is_of_subgroups for use in unpaired):
        of_unpaired = "Between-subgroup comparisons"
    for uses, kind in ((paired, "Paired comparisons"), (unpaired, of_unpaired)):
        methods = by_method(tr, uses)
        if len(methods) == 1:
            ((method, metrics),) = methods
            yield tr("{} of {} used {}.", tr(kind), metrics, method)
        elif methods:
            yield tr("{} used {}.", tr(kind), method_list(tr, methods))


def _of_summaries(tr: Translator, tests: Sequence[Use]) -> str:
    """Return the sentence on tests of a segmentation, which follows those on its summaries."""
    methods = by_method(tr, tests)
    sentence = (
        "Paired differences between models were summarised in the same way, and assessed by {}."
    )
    if len(methods) == 1:
        return tr(sentence, methods[0].method)
    if tr.lang == "en":
        return tr(sentence, method_list(tr, methods))
    return tr("{} used {}.", tr("Paired comparisons"), method_list(tr, methods))


def _of_degrees_of_freedom(tr: Prose, tests: Sequence[Use]) -> Iterator[str]:
    """Yield the sentences on t tests that have fewer degrees of freedom than a reader expects."""
    limited = [use for use in tests if use.df_rule]
    # Under weights the numbers are effective ones, which a reader could not count.
    has_weights = any(WEIGHTED in use.method.allowances for use in limited)
    numbers = {use.df for use in tests if use.df is not None}
    clusters = tr.names.clusters or tr("clusters")
    for use in limited:
        counted = _counted_for_df(tr, use, clusters, has_weights)
        if use.df and use.df % 1 == 0 and len(numbers) == 1 and not has_weights:
            sentence = (
                "To be conservative, the t test used {} degrees of freedom (the number of {}, "
                "minus one)."
            )
            yield tr(sentence, tr.count(use.df), counted)
        else:
            size = tr("the effective number" if has_weights else "the number")
            sentence = (
                "To be conservative, degrees of freedom for t tests were {} of {}, minus one."
            )
            yield tr(sentence, size, counted)


def _counted_for_df(tr: Translator, use: Use, clusters: str, has_weights: bool) -> str:
    """Return words such as "patients with glaucoma", whose number sets the degrees of freedom."""
    counted = clusters if use.clusters else tr("observations")
    if use.df_rule != LESS_FREQUENT:
        return tr(use.df_rule, counted)
    words = tr(LESS_FREQUENT, counted)
    if tr.lang == "en" and kind_of_label(use.rarer_outcome) == "noun" and not has_weights:
        words = f"{counted} with {name_in_prose(tr, use.rarer_outcome)}"
    return tr("{} in at least one of their observations", words) if use.clusters else words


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


def _p_values_clause(tr: Translator, families: Sequence[Tests], tests: Sequence[Use]) -> str:
    """Return what the P values were: two-sided, and maybe adjusted for multiple comparisons."""
    adjustments = {family.is_adjusted for family in families}
    if True not in adjustments:
        if False in adjustments:
            return tr("two-sided and not adjusted for multiple comparisons")
        return tr("two-sided")

    scopes = {family.family for family in families if family.is_adjusted}
    over = tr("for multiple comparisons")
    if len(scopes) == 1 and all(scopes):
        over = tr("across {}", tr(*scopes))
    if len({use.metric for use in tests}) > 1:
        over = tr("{} within each metric", over)
    holm = cited(tr("Holm's method"), "Holm, 1979")
    if False in adjustments:
        return tr("two-sided and, where indicated, adjusted {} by {}", over, holm)
    return tr("two-sided and adjusted {} by {}", over, holm)


def _of_differences(tr: Translator, tests: Sequence[Use], is_adjusted: bool) -> Iterator[str]:
    """Yield the sentences on the intervals that go with the tests."""
    with_intervals = [use for use in tests if use.has_interval]
    if not with_intervals:
        return
    topics = {use.topic for use in with_intervals}
    if is_adjusted and topics <= {Topic.DETECTION, Topic.SUMMARIES}:
        yield tr("CIs were not adjusted.")  # which their layers may go on from
        return
    if topics == {Topic.SUMMARIES}:  # whose own sentences have the differences
        return
    levels = either(tr, (tr.percentage(use.level) for use in with_intervals if use.level))
    text = tr("Differences are reported with the corresponding {} CIs.", levels)
    if is_adjusted:
        text = tr("Differences are reported with the corresponding unadjusted {} CIs.", levels)

    exceptions = []  # the intervals that are not simply those of their tests
    if of_mcnemar := [use for use in with_intervals if use.method.base == "exact McNemar"]:
        method = cited(tr("the exact method that matches McNemar's test"), "Fay & Lumbard, 2021")
        exceptions.append(MethodFor(method, metrics_of(tr, of_mcnemar)))
    if of_ratios := [use for use in with_intervals if use.method.base == _TEST_OF_LOG_RATIOS]:
        exceptions.append(MethodFor(in_words(tr, "MOVER"), metrics_of(tr, of_ratios)))
    for method, metrics in exceptions:
        text = tr("{}; for {}, these came from {}.", without_stop(tr, text), metrics, method)
    yield text
