"""What the Methods say of confidence intervals, and of what their variances allow for."""

from collections.abc import Iterator, Sequence

from evalplots._plots._manuscript.measures import metrics_shown
from evalplots._plots._manuscript.sources import Source
from evalplots._plots._manuscript.uses import (
    MethodFor,
    Use,
    by_method,
    english_series,
    is_over_splits,
    method_list,
    metrics_of,
    names_of,
    scope_of,
    split_scope,
    uses_in,
)
from evalplots._plots._shared.citations import adapted, cited
from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.method_names import (
    CENSORING,
    CLUSTERED,
    EXACT_JACKKNIVES,
    FIXED_CENSORING,
    HALF_SAMPLES,
    SIMULTANEOUS,
    WEIGHTED,
    in_words,
)
from evalplots._plots._shared.names import names_in_prose
from evalplots._plots._shared.prose import Prose, clauses, continued, either, listed, without_stop
from evalplots._plots._shared.translations import Translator
from evalplots._stats.area_variance import MOST_RECOMPUTED
from evalplots._stats.intervals import THIN_AUC

_OF_THIN_AREAS = {"Newcombe's", "Boyd's"}  # the methods to which one area's limits are widened
_ONE_NEAR_ONE = "Because {} was close to 1, its CI was widened to include the limits from {}."
_SEVERAL_NEAR_ONE = (
    "Because values of {} were close to 1, their CIs were widened to include the limits from {}."
)


def with_intervals(
    tr: Translator, statements: dict[Statement, list[Source]], uses: Sequence[Use]
) -> list[Statement]:
    """Return the statements with each interval's method added.

    `statements` has the layers that each holds for. A sentence whose metrics share one method ends
    with it. The other methods get a sentence for each topic.
    """
    unsaid = intervals_among(uses)
    has_other_intervals = not all(map(is_over_splits, unsaid))
    completed = []
    for statement, holds_for in statements.items():
        intervals = [
            use
            for use in unsaid
            if use.topic == statement.topic and use.name in statement.introduces
        ]
        has_every_metric = {use.name for use in intervals} == set(statement.introduces)
        methods = {(use.method.base, use.resamples, use.level) for use in intervals}
        # A detector's method is long, and comes best after its metric has been defined.
        can_end_it = len(methods) == 1 and has_every_metric and statement.topic != Topic.DETECTION
        if can_end_it and _are_all_from(tr, intervals, holds_for):
            completed.append(_ended_with_method(tr, statement, intervals[0]))
            unsaid = [use for use in unsaid if use not in intervals]
        else:
            completed.append(statement)
    return [*completed, *_of_intervals(tr, unsaid, has_other_intervals)]


def intervals_among(uses: Sequence[Use]) -> list[Use]:
    """Return the uses that are intervals of single estimates, and not tests."""
    return [use for use in uses if use.level and not use.is_test]


def _are_all_from(tr: Translator, intervals: list[Use], sources: Sequence[Source]) -> bool:
    """Whether the sources have each of these intervals, however its metric is worded."""
    theirs = {use._replace(metric="") for use in intervals_among(uses_in(tr, sources))}
    return all(use._replace(metric="") in theirs for use in intervals)


def _ended_with_method(tr: Translator, statement: Statement, interval: Use) -> Statement:
    """Return a statement that goes on to name its intervals' level and method."""
    text = tr(
        "{}, with {} CIs based on {}.",
        without_stop(tr, statement.text),
        tr.percentage(interval.level or 0),
        interval.method_in_words(tr),
    )
    return statement._replace(text=text)


def _of_intervals(
    tr: Translator, intervals: Sequence[Use], has_other_intervals: bool
) -> Iterator[Statement]:
    """Yield a sentence on the intervals' methods, for each topic and confidence level.

    `has_other_intervals` says that not all are of means over splits.
    """
    for topic, level in dict.fromkeys((use.topic, use.level) for use in intervals):
        alike = [use for use in intervals if (use.topic, use.level) == (topic, level)]
        methods = by_method(tr, alike)
        percent = tr.percentage(level or 0)
        text = _intervals_sentence(tr, percent, methods)
        others = [use for use in intervals if use.topic == topic and use.level != level]
        if others:
            text = tr("{}, {}", scope_of(tr, names_of(alike), names_of(others)), continued(text))
        elif topic == Topic.AVERAGES and has_other_intervals:
            text = tr("{}, {}", split_scope(tr, alike), continued(text))
        yield Statement(topic, text)


def _intervals_sentence(tr: Translator, percent: str, methods: Sequence[MethodFor]) -> str:
    """Return words such as "The 95% CIs for A were based on this, and those for B on that."."""
    sentence = "The {} CIs for {} were based on {}."
    first, *others = (
        without_stop(tr, tr(sentence, percent, metrics, method)) for method, metrics in methods
    )
    if tr.lang == "en" and others:
        shortened = [f"those for {metrics} on {method}" for method, metrics in methods[1:]]
        return english_series([first, *shortened]) + "."
    if others and not tr.lang.startswith("zh"):  # which repeats the subject
        return tr("The {} CIs were based on {}.", percent, method_list(tr, methods))
    return tr("{}.", clauses(tr, [first, *others]))


def amendment_statements(
    tr: Prose, sources: Sequence[Source], uses: Sequence[Use]
) -> Iterator[Statement]:
    """Yield the sentences on how intervals and tests depart from their plain methods."""
    for topic in dict.fromkeys(use.topic for use in uses):
        intervals = [use for use in intervals_among(uses) if use.topic == topic]
        widened = [use for use in intervals if use.method.widened_to]
        if widened and topic != Topic.AVERAGES:
            yield Statement(topic, _widening_sentence(tr, intervals, sources))
    yield from _of_half_samples(tr, uses)
    for text in _of_choice(tr, sources, uses):
        has_tests = any(use.is_test and use.is_at_threshold for use in uses)
        yield Statement(Topic.AMENDMENTS if has_tests else Topic.CLASSIFICATION, text)


def _of_half_samples(tr: Translator, uses: Sequence[Use]) -> Iterator[Statement]:
    """Say where the effective sample size of a detector's intervals comes from."""
    counts = dict.fromkeys(use.resamples for use in uses if use.method.base == HALF_SAMPLES)
    if counts:
        sentence = (
            "The effective size was that implied by the variance of average precision over {} "
            "random half-samples of the images"
        )
        size = adapted(tr(sentence, either(tr, map(tr.count, counts))), "Politis & Romano, 1994")
        sentence = (
            "{}, and the CIs were widened to allow for the small-sample bias of average "
            "precision, estimated in the same way."
        )
        yield Statement(Topic.DETECTION, tr(sentence, size))


def _widening_sentence(tr: Translator, intervals: Sequence[Use], sources: Sequence[Source]) -> str:
    """Return the sentence on those of the intervals that also hold another method's limits."""
    widened = [use for use in intervals if use.method.widened_to]
    by_other_method: dict[str, list[Use]] = {}
    for use in widened:
        for name in use.method.widened_to:
            by_other_method.setdefault(name, []).append(use)
    methods = [
        MethodFor(in_words(tr, name), metrics_of(tr, uses))
        for name, uses in by_other_method.items()
    ]

    plain = [use for use in intervals if use.name == widened[0].name and use not in widened]
    condition = _why_widened(tr, widened, has_plain=bool(plain))
    if len(methods) > 1:
        sentence = "{}, CIs were widened to include the limits from {}."
        return tr(sentence, condition, method_list(tr, methods))
    ((method, metrics),) = methods
    are_high = all(use.is_high and use.name == widened[0].name for use in widened)
    classes = _classes_in_words(tr, widened, plain)
    if are_high and not plain:
        is_one = _is_only_value(widened, sources)
        return tr(_ONE_NEAR_ONE if is_one else _SEVERAL_NEAR_ONE, metrics, method)
    if are_high and classes:
        sentence = (
            "Because these CIs can be too narrow when {0} is high and a class is small, they were "
            "widened for {1} to include the limits from {2}."
        )
        return tr(sentence, metrics, listed(tr, classes), method)
    sentence = "{}, CIs for {} were widened to include the limits from {}."
    return tr(sentence, condition, metrics, method)


def _classes_in_words(tr: Translator, widened: Sequence[Use], plain: Sequence[Use]) -> list[str]:
    """Return the classes whose intervals are widened, if that tells them from the plain ones."""
    classes = dict.fromkeys(use.model for use in widened)
    is_one_model = len({use.names for use in (*widened, *plain)}) == 1
    are_told_apart = all(classes) and not any(use.model in classes for use in plain)
    if not (plain and is_one_model and are_told_apart):
        return []
    return names_in_prose(tr, map(tr.of_class, classes))


def _is_only_value(uses: Sequence[Use], sources: Sequence[Source]) -> bool:
    """Whether the metrics of these uses have just one value in all the sources."""
    names = {use.name for use in uses}
    estimates = [pair for source in sources for pair in source.with_inference]
    return len({estimate.value for metric, estimate in estimates if metric.name in names}) == 1


def _why_widened(tr: Translator, widened: Sequence[Use], has_plain: bool) -> str:
    """Return the clause that says where intervals were widened. `has_plain` if some are not."""
    are_of_areas = all(_OF_THIN_AREAS.issuperset(use.method.widened_to) for use in widened)
    if all(use.is_of_subgroups for use in widened) and are_of_areas and has_plain:
        if all(use.name == "auc" for use in widened):  # a reader could not guess which they are
            is_plain = not any(use.method.allowances for use in widened)
            size = tr("the size" if is_plain else "the effective size")
            rule = "In subgroups where AUC × (1 − AUC) × {} of the smaller class was below {}"
            return tr(rule, size, THIN_AUC)
        return tr("In subgroups with few events or non-events, or an estimate near 1")
    if all(use.is_high for use in widened):
        return tr("Where an estimate was close to 1 for its sample size")
    if not are_of_areas:
        return tr("Where an estimate rested on few errors")
    are_over_time = all(use.is_over_time for use in widened)
    if are_over_time and any(use.is_high for use in widened):
        return tr(
            "At those times on the curve with few events or non-events, or an estimate near 1"
        )
    if any(use.is_high for use in widened):
        return tr("Where an estimate was near 1, or events or non-events were few")
    if are_over_time:
        return tr("At horizons with few events or non-events")
    return tr("Where events or non-events were few")


def design_statements(tr: Prose, uses: Sequence[Use]) -> Iterator[Statement]:
    """Yield the sentences on how variances allow for weights and clusters."""
    of_weights = "Variances took account of the weights."
    if not any(CLUSTERED in use.method.allowances for use in uses):
        of_weights = (
            "Variances took account of the weights, and treated observations as independent."
        )
    sentences = {WEIGHTED: tr(of_weights), CLUSTERED: _cluster_sentence(tr, uses)}
    for allowance, sentence in sentences.items():
        here = [use for use in uses if allowance in use.method.allowances]
        elsewhere = [use for use in uses if use not in here]
        if here and elsewhere:
            scope = scope_of(tr, names_of(here), names_of(elsewhere))
            yield Statement(Topic.VARIANCES, tr("{}, {}", scope, continued(sentence)))
        elif here:  # it holds for every method, so it follows the first
            yield Statement(min(use.topic for use in here), sentence)


def _cluster_sentence(tr: Prose, uses: Sequence[Use]) -> str:
    """Return the sentence on how the methods allow for clusters."""
    clustered = [use for use in uses if CLUSTERED in use.method.allowances]
    errors = tr("standard errors")
    is_of_all = clustered == list(uses) and not any(use.resamples for use in uses)
    if is_of_all and len({use.topic for use in uses}) > 1:  # some of which are yet to be named
        errors = tr("standard errors of all metrics")
    clustering = tr("clustering")
    if tr.subjects and tr.names.clusters:
        clustering = tr("the clustering of {} within {}", tr.subjects, tr.names.clusters)
    method = _cluster_method(tr, clustered)
    return tr("To account for {}, {} were estimated by {}.", clustering, errors, method)


def _cluster_method(tr: Translator, clustered: list[Use]) -> str:
    """Return how the standard errors of these uses allow for their clusters."""
    by_jackknife = [use for use in clustered if not use.resamples]
    if not by_jackknife:
        return tr("resampling whole clusters")
    method = tr("a leave-one-cluster-out jackknife")
    approximated = [use for use in by_jackknife if _is_jackknife_approximated(use)]
    if not approximated:
        return method
    if approximated == clustered:
        return tr("the linear approximation to {}", method)

    # The sentence follows the first topic, so it can name only a metric of that.
    first_topic = min(use.topic for use in clustered)
    is_introduced = all(use.topic == first_topic for use in approximated)
    if is_introduced and len({use.metric for use in approximated}) == 1:
        return tr("{} (linearised for {})", method, metrics_of(tr, approximated))
    return tr("{} or its linear approximation", method)


def _is_jackknife_approximated(use: Use) -> bool:
    """Whether a clustered variance comes from influence values, with no cluster truly left out."""
    if use.method.allowances & {CENSORING, FIXED_CENSORING}:
        return True
    if use.method.base in EXACT_JACKKNIVES:
        return False
    is_recomputed = use.is_at_threshold or (use.is_area and use.clusters <= MOST_RECOMPUTED)
    return not is_recomputed


def _of_choice(tr: Translator, sources: Sequence[Source], uses: Sequence[Use]) -> Iterator[str]:
    """Yield the sentences on whether inference allows for a threshold chosen on the same rows."""
    simultaneous = [use for use in uses if SIMULTANEOUS in use.method.allowances]
    with_plain_inference = [
        source
        for source in sources
        if any(point.chosen and point._search is None for _, point in source.layer.points())
        and any(use.is_at_threshold for use in uses_in(tr, [source]))
    ]
    if simultaneous:
        text = _simultaneous_sentence(tr, sources, simultaneous, uses)
        yield tr("{}, {}", tr("Where indicated"), continued(text)) if with_plain_inference else text
    if with_plain_inference:
        plain = [use for use in uses_in(tr, with_plain_inference) if use.is_at_threshold]
        text = tr("Estimates and intervals were not corrected for the choice of threshold.")
        if any(use.is_test for use in plain):
            text = tr("Estimates, CIs and P values were not corrected for the choice of threshold.")
        yield tr("{}, {}", tr("Elsewhere"), continued(text)) if simultaneous else text
    elif not simultaneous and any(map(_shows_rates_of_choice, sources)):
        yield tr("Estimates at a chosen threshold were not corrected for optimism.")


def _simultaneous_sentence(
    tr: Translator, sources: Sequence[Source], simultaneous: Sequence[Use], uses: Sequence[Use]
) -> str:
    """Say which of the `uses` allow for the choice of a threshold."""
    points = [named for source in sources for named in source.points(tr)]
    scope = "In the data from which a threshold was chosen"
    if any(named.is_beside_overall and named.point.chosen_on for named in points):
        scope = "In analyses that included the data from which a threshold was chosen"
    elif all(named.point.chosen for named in points):
        scope = "To allow for the choice of threshold"

    tests = [use for use in simultaneous if use.is_test]
    what = "CIs and any P values" if tests else "CIs"
    if any(use.has_interval for use in tests):
        what = "CIs (including those of differences) and any P values"

    metrics = metrics_of(tr, simultaneous)
    if _are_all_of_labels(simultaneous, uses):
        metrics = tr("the classification metrics")
    band = cited(tr("simultaneous over thresholds"), "Nair, 1984")
    sentence = "{}, {} for {} were made {}; point estimates were not corrected for optimism."
    return tr(sentence, tr(scope), tr(what), metrics, band)


def _shows_rates_of_choice(source: Source) -> bool:
    """Whether a layer prints the specificity at a threshold that was chosen on the same rows."""
    has_rates = any(metric.name == "specificity" for metric in metrics_shown(source))
    return has_rates and any(point.chosen for _, point in source.layer.points())


def _are_all_of_labels(some: Sequence[Use], uses: Sequence[Use]) -> bool:
    """Whether `some` have the several metrics of labels that the Methods have just listed."""
    listed_last = [use for use in uses if use.topic == Topic.CLASSIFICATION]
    names = {use.name for use in some}
    has_tests = any(use.is_test and use.is_at_threshold for use in uses)  # which come between
    return len(names) > 2 and names == {use.name for use in listed_last} and not has_tests
