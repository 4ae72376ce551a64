"""What the Methods say of how intervals and tests over splits depart from the plain ones."""

from collections.abc import Iterator, Sequence

from evalplots._plots._manuscript.uses import Use, is_over_splits, which_metrics
from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.method_names import ONE_REPEAT
from evalplots._plots._shared.prose import listed
from evalplots._plots._shared.translations import Translator

_FOR_SKEWNESS = (
    "To allow for skewness, a second CI for {} was computed on {}, and the outer limits of the "
    "two were reported."
)
_FOR_FEW_ERRORS = (
    "To avoid understating the variance, {} used the variance correction and degrees of freedom "
    "of {}."
)
_OF_TESTS_ALONE = (
    "Tests of {} conservatively used the variance correction and degrees of freedom of {}"
)


def split_statements(tr: Translator, uses: Sequence[Use]) -> Iterator[Statement]:
    """Yield the sentences on limits from another scale, and on counting only one repeat."""
    over_splits = [use for use in uses if is_over_splits(use)]
    means = [use for use in over_splits if use.level and not use.is_test]
    tests = [use for use in over_splits if use.is_test]
    topic = Topic.TESTS if tests else Topic.AVERAGES
    for text in (*_of_skewed_means(tr, means), *_of_one_repeat(tr, means, tests)):
        yield Statement(topic, text)


def _of_skewed_means(tr: Translator, means: Sequence[Use]) -> Iterator[str]:
    """Say which means have intervals that also hold limits from another scale."""
    for prefix, scale in (("logit ", "the logit scale"), ("log ", "the log scale")):
        widened = [use for use in means if _skewed_method(use).startswith(prefix)]
        if widened:
            yield tr(_FOR_SKEWNESS, which_metrics(tr, widened, means), tr(scale))


def _skewed_method(mean: Use) -> str:
    """Return the method to which a mean's interval is widened, or ""."""
    return next(iter(mean.method.widened_to), "")


def _of_one_repeat(tr: Translator, means: Sequence[Use], tests: Sequence[Use]) -> Iterator[str]:
    """Say which limits and tests count only one repeat of a cross-validation, if any do."""
    skewed = [use for use in means if _skewed_method(use)]
    limits_of_one = [use for use in skewed if _skewed_method(use).endswith(ONE_REPEAT)]
    tests_of_one = [use for use in tests if ONE_REPEAT in use.method.allowances]
    if not (limits_of_one or tests_of_one):
        return
    repeat = _one_repeat_in_words(tr, [*limits_of_one, *tests_of_one])

    if not limits_of_one:
        text = tr(_OF_TESTS_ALONE, which_metrics(tr, tests_of_one, tests), repeat)
        yield tr("{}; the CIs of the means used all repeats." if means else "{}.", text)
        return

    subjects = []
    if limits_of_one == skewed:
        subjects.append(tr("this second CI"))
    else:
        subjects.append(tr("the second CI for {}", which_metrics(tr, limits_of_one, skewed)))
    if tests_of_one and tests_of_one == tests:
        subjects.append(tr("the t tests"))
    elif tests_of_one:
        subjects.append(tr("the t tests of {}", which_metrics(tr, tests_of_one, tests)))
    yield tr(_FOR_FEW_ERRORS, listed(tr, subjects), repeat)


def _one_repeat_in_words(tr: Translator, uses: Sequence[Use]) -> str:
    """Return how many splits these uses count."""
    match list({use.folds for use in uses}):
        case [int() as folds]:
            return tr("a single {}-fold cross-validation", folds)
        case [None]:  # as with random splits
            return tr("a single pass through the data")
    return tr("a single repeat")
