"""What the Methods say of how intervals and tests over splits depart from the plain ones."""

from collections.abc import Iterator, Sequence

from evalplots._plots._manuscript.uses import Use, is_over_splits, metrics_of, which_metrics
from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.method_names import ONE_REPEAT
from evalplots._plots._shared.prose import listed, opening
from evalplots._plots._shared.translations import Translator

_FOR_PROPORTIONS = (
    "Because stratification can understate the variance of differences in {}, these were tested "
    "with the more conservative correction for {}."
)
_FOR_IMPRECISION = (
    "Because the means were imprecise, differences in {} were tested with the more conservative "
    "correction for {}."
)


def split_statements(tr: Translator, uses: Sequence[Use]) -> Iterator[Statement]:
    """Yield the sentences on limits from another scale, and on counting only one repeat."""
    over_splits = [use for use in uses if is_over_splits(use)]
    means = [use for use in over_splits if use.level and not use.is_test]
    tests = [use for use in over_splits if use.is_test]
    for text in _of_skewed_means(tr, means):
        yield Statement(Topic.AVERAGES, text)
    for text in _of_one_repeat(tr, means, tests):
        yield Statement(Topic.TESTS, text)


def _of_skewed_means(tr: Translator, means: Sequence[Use]) -> Iterator[str]:
    """Say which means have intervals that also hold limits from another scale."""
    by_method: dict[str, list[Use]] = {}
    for use in means:
        for method in use.method.widened_to[:1]:
            by_method.setdefault(method, []).append(use)
    for method, widened in by_method.items():
        if not method.startswith(("logit ", "log ")):
            continue
        is_logit = method.startswith("logit ")
        interval = tr("a logit-scale interval" if is_logit else "a log-scale interval")
        if method.endswith(ONE_REPEAT):
            interval = tr("{} calculated as for {}", interval, _one_repeat_in_words(tr, widened))
        sentence = "To allow for skewness, CIs for {} were widened to include {}."
        yield tr(sentence, which_metrics(tr, widened, means), interval)


def _of_one_repeat(tr: Translator, means: Sequence[Use], tests: Sequence[Use]) -> Iterator[str]:
    """Say which tests count only one repeat of a cross-validation, and why, if any do."""
    of_one = [use for use in tests if ONE_REPEAT in use.method.allowances]
    if not of_one:
        return
    of_all = [use for use in tests if use not in of_one]
    repeat = _with_df(tr, _one_repeat_in_words(tr, of_one), of_one)
    if not of_all and not all(use.may_fix_proportions for use in of_one):
        yield tr("To be conservative, the tests used the variance correction for {}.", repeat)
        return

    folds = _with_df(tr, tr("the folds of all repeats"), of_all)
    is_any_metric_split = not {use.metric for use in of_one}.isdisjoint(
        use.metric for use in of_all
    )
    are_means_plain = bool(means) and not any(use.method.widened_to for use in means)
    usual = [tr("the CIs of the means")] if are_means_plain else []
    if of_all and not is_any_metric_split:
        usual.append(tr("the tests of {}", metrics_of(tr, of_all)))
    if usual:
        yield opening(tr("{} were based on {}.", listed(tr, usual), folds))
    yield from _reasons_for_one_repeat(tr, of_one, tests, repeat)
    if is_any_metric_split:
        yield opening(tr("{} were based on {}.", tr("the other tests"), folds))


def _reasons_for_one_repeat(
    tr: Translator, of_one: Sequence[Use], tests: Sequence[Use], repeat: str
) -> Iterator[str]:
    """Yield a sentence for each reason why some of the tests count only the one `repeat`."""
    if uses := [use for use in of_one if use.may_fix_proportions]:
        yield tr(_FOR_PROPORTIONS, which_metrics(tr, uses, tests), repeat)
    if uses := [use for use in of_one if not use.may_fix_proportions]:
        yield tr(_FOR_IMPRECISION, which_metrics(tr, uses, tests), repeat)


def _with_df(tr: Translator, words: str, tests: Sequence[Use]) -> str:
    """Add these tests' degrees of freedom to the words for their splits, if they share them."""
    match list({use.df for use in tests}):
        case [float() | int() as df] if df % 1 == 0:
            return tr("{} ({})", words, tr("{} degrees of freedom", tr.count(df)))
    return words


def _one_repeat_in_words(tr: Translator, uses: Sequence[Use]) -> str:
    """Return how many splits these uses count."""
    match list({use.folds for use in uses}):
        case [int() as folds]:
            return tr("a single {}-fold cross-validation", folds)
        case [None]:  # as with random splits
            return tr("a single pass through the data")
    return tr("a single repeat")
