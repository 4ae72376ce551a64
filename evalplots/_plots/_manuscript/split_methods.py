"""What the Methods say of how intervals and tests over splits depart from the plain ones."""

from collections.abc import Iterator, Sequence

from evalplots._plots._manuscript.uses import Use, is_over_splits, which_metrics
from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.method_names import ONE_REPEAT
from evalplots._plots._shared.prose import listed
from evalplots._plots._shared.translations import Translator

_OF_ONE_REPEAT = (
    "Because counting every repeat can make a test too liberal, the variance correction and "
    "degrees of freedom of {} were used to compare {}"
)


def split_statements(tr: Translator, uses: Sequence[Use]) -> Iterator[Statement]:
    """Yield the sentences on limits from another scale, and on counting only one repeat."""
    over_splits = [use for use in uses if is_over_splits(use)]
    means = [use for use in over_splits if use.level and not use.is_test]
    tests = [use for use in over_splits if use.is_test]
    for text in _of_skewed_means(tr, means):
        yield Statement(Topic.AVERAGES, text)
    for text in _of_one_repeat(tr, tests):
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


def _of_one_repeat(tr: Translator, tests: Sequence[Use]) -> Iterator[str]:
    """Say which tests count only one repeat of a cross-validation, and why, if any do."""
    of_one = [use for use in tests if ONE_REPEAT in use.method.allowances]
    if not of_one:
        return
    by_reason: dict[str, list[Use]] = {}
    for use in of_one:
        reason = "where errors were few"
        if use.may_fix_proportions:
            reason = "which can depend on the class proportions"
        by_reason.setdefault(reason, []).append(use)
    which = [
        tr("{} ({})", which_metrics(tr, uses, tests), tr(reason))
        for reason, uses in by_reason.items()
    ]
    text = tr(_OF_ONE_REPEAT, _one_repeat_in_words(tr, of_one), listed(tr, which))
    has_others = len(of_one) < len(tests)
    yield tr("{}; the other comparisons counted all repeats." if has_others else "{}.", text)


def _one_repeat_in_words(tr: Translator, uses: Sequence[Use]) -> str:
    """Return how many splits these uses count."""
    match list({use.folds for use in uses}):
        case [int() as folds]:
            return tr("a single {}-fold cross-validation", folds)
        case [None]:  # as with random splits
            return tr("a single pass through the data")
    return tr("a single repeat")
