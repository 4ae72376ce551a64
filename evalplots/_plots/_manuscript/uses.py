"""Which method stands behind each interval and test that is shown, and for which metric."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from evalplots._inputs.samples import Sample
from evalplots._plots._manuscript.inference import is_test
from evalplots._plots._manuscript.measures import metric_key, metric_list, short_names, topic_of
from evalplots._plots._manuscript.sources import Source
from evalplots._plots._shared.layer import Layer, Topic, estimate_key
from evalplots._plots._shared.method_names import (
    CENSORING,
    CLUSTERED,
    WEIGHTED,
    MethodParts,
    in_words,
    parts_of_method,
)
from evalplots._plots._shared.prose import clauses, listed, models_in_prose
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Comparison, CvScores, Difference
from evalplots.metrics._comparison.declarations import declared
from evalplots.metrics._comparison.kinds.base import Metric, ModelMetric

_RESAMPLED = re.compile(r"bootstrap(?! \(large-sample)|half-samples of images")
_T_TESTS = (
    "paired t",
    "paired t of censored losses",
    "paired jackknife",
    "paired bootstrap",
    "paired jackknife, log scale",
    "paired infinitesimal t",
)
_NEAR_ONE = 0.9
LESS_FREQUENT = "{} with the less frequent outcome"
# What sets some estimates of a metric apart from its others, where no name does.
_DESIGNS = {
    CENSORING: "{} with censoring",
    CLUSTERED: "{} in clustered data",
    WEIGHTED: "{} in weighted data",
}


class Use(NamedTuple):
    """One method, used for one metric in one layer."""

    metric: str  # in words
    name: str  # of the metric in our code
    topic: Topic
    method: MethodParts
    level: float | None
    is_test: bool
    has_interval: bool  # a test may be shown by its P value alone
    is_at_threshold: bool  # whether its metric is of labels
    is_area: bool  # under a ROC or a precision–recall curve
    is_of_subgroups: bool  # whether its layer has a row for each subgroup
    is_over_time: bool  # whether its layer has the metric at each of many horizons
    names: tuple[str, ...]  # of the layer's models or cohorts
    model: str  # or the class, whose estimate or test it is; "" if that is not known
    clusters: int  # the most that any of its models has; 0 with none
    is_high: bool  # whether its interval is widened, and its estimate is near 1
    df_rule: str  # what limits a t test's degrees of freedom; "" if they are the usual ones
    df: float | None  # of a t test
    rarer_outcome: str  # the positive class's name, if it is the smaller class; or else ""
    may_fix_proportions: bool  # whether its folds may fix class proportions that its metric needs
    folds: int | None  # of each repeat, if its splits are known to be folds
    resamples: int  # 0 for a method that draws none

    def method_in_words(self, tr: Translator) -> str:
        """Return its method with any number of resamples, and marks of its citations."""
        return in_words(tr, self.method.base, self.resamples)


class MethodFor(NamedTuple):
    """A method and the metrics that it was used for, both in words."""

    method: str
    metrics: str


def uses_in(tr: Translator, sources: Sequence[Source]) -> list[Use]:
    """Return the distinct uses in these layers, with each metric under one of its names."""
    names = short_names(tr, [metric for source in sources for metric, _ in source.with_inference])
    return list(dict.fromkeys(use for source in sources for use in _uses_of(source, names)))


def _uses_of(source: Source, names: Mapping[str, str]) -> Iterator[Use]:
    """Yield the method of each estimate that a layer shows with an interval or a P value."""
    estimates = source.with_inference
    is_censored = any(CENSORING in str(estimate.method) for _, estimate in estimates)
    samples = source.layer.samples()
    clusters = max((sample.groups or 0 for sample in samples), default=0)
    rarer_outcome = _rarer_outcome(samples)
    models = source.layer.models_by_estimate()
    for metric, estimate in estimates:
        is_difference = isinstance(estimate, Difference)
        if not (is_test(estimate) if is_difference else estimate.has_interval):
            continue
        definition = declared(metric.name)
        method = str(estimate.method)
        # Before anybody is censored, the influence function is DeLong's variance.
        if is_censored and "DeLong" in method and CENSORING not in method:
            method += f", {CENSORING}"
        parts = parts_of_method(method, metric, is_test=is_difference)
        # With intervals, the Methods have already described and counted the half-samples.
        if parts.base == "paired half-samples of images" and estimate.has_interval:
            parts = parts._replace(base="paired half-samples of the intervals")
        is_resampled = _RESAMPLED.search(parts.base)
        yield Use(
            names[metric_key(metric)],
            metric.name,
            _topic_of_inference(metric, source),
            parts,
            estimate.level,
            is_test=is_difference,
            has_interval=estimate.has_interval and source.layer.shows_difference_intervals,
            is_at_threshold=isinstance(definition, ModelMetric) and definition.needs == "labels",
            is_area=metric.known_name in ("auc", "average_precision"),
            is_of_subgroups=source.layer.has_subgroups and source.layer.by is None,
            is_over_time=source.layer.is_over_time,
            names=source.names,
            model=models.get(estimate_key(estimate), ""),
            clusters=clusters,
            is_high=bool(parts.widened_to) and estimate.value >= _NEAR_ONE,
            df_rule=_df_rule(source.layer) if parts.base in _T_TESTS else "",
            df=estimate._df if isinstance(estimate, Difference) else None,
            rarer_outcome=rarer_outcome,
            may_fix_proportions=_may_fix_proportions(metric, source.layer),
            folds=source.layer.results[0]._fold_count if source.has_splits else None,
            resamples=source.layer.results[0]._confidence.n_boot if is_resampled else 0,
        )


def _topic_of_inference(metric: Metric, source: Source) -> Topic:
    """Return where an interval belongs: beside its metric, unless it is of a summary of many."""
    if source.has_splits:
        return Topic.AVERAGES
    topic = topic_of(metric, source.layer)
    return Topic.SUMMARIES if topic == Topic.SEGMENTATION else topic


def _may_fix_proportions(metric: Metric, layer: Layer[Any]) -> bool:
    """Whether a layer's splits may hold fixed the class proportions on which a metric depends."""
    result = layer.results[0]
    return isinstance(result, CvScores) and result._fixes_proportions_of(metric.name)


def _rarer_outcome(samples: Sequence[Sample]) -> str:
    """Return the name of the positive class, if all these samples have fewer of it; or else ""."""
    are_rare = all(2 * (sample.events or 0) < (sample.cases or 0) for sample in samples)
    names = {sample.positive or "" for sample in samples}
    return names.pop() if are_rare and len(names) == 1 else ""


def _df_rule(layer: Layer[Any]) -> str:
    """Return what limits the degrees of freedom of a layer's t tests, if it has classes."""
    results = [getattr(result, "_whole", result) for result in layer.results]
    comparisons = [result for result in results if isinstance(result, Comparison)]
    if not comparisons or any(result._data.is_continuous for result in comparisons):
        return ""
    if any(result._is_multilabel for result in comparisons):
        return "{} in the minority for the most balanced label"
    if all(result._sample.events is not None for result in comparisons):
        return LESS_FREQUENT
    return "{} outside the largest class"


def scope_of(tr: Translator, names: Iterable[str], others: Iterable[str]) -> str:
    """Return the words that open a sentence which holds for `names`, and not for `others`."""
    names = list(names)
    if names and all(names) and set(names).isdisjoint(others):
        return tr("For {}", models_in_prose(tr, names))
    return tr("In some analyses")


def is_over_splits(use: Use) -> bool:
    """Whether a use is of a mean over folds or runs."""
    return use.topic == Topic.AVERAGES


def split_scope(tr: Translator, uses: Iterable[Use]) -> str:
    """Return the words that open a sentence which holds only for these means over splits."""
    are_folds = all(use.method.base.startswith("corrected resampled") for use in uses)
    return tr("In cross-validation" if are_folds else "Where models were fitted repeatedly")


def names_of(uses: Iterable[Use]) -> list[str]:
    """Return the models or cohorts of these uses. One that has no name is ""."""
    return [name for use in uses for name in use.names or ("",)]


def metrics_of(tr: Translator, uses: Iterable[Use]) -> str:
    """Return the metrics of these uses, as a list in prose."""
    return metric_list(tr, (use.metric for use in uses))


def which_metrics(tr: Translator, some: Sequence[Use], uses: Sequence[Use]) -> str:
    """Return the metrics of `some` of these uses, with their models where others are left out."""
    whole, in_part = [], []
    for metric in dict.fromkeys(use.metric for use in some):
        models = [use.model for use in some if use.metric == metric]
        others = [use.model for use in uses if use.metric == metric and use not in some]
        if not others:
            whole.append(metric)
        elif all(models) and set(models).isdisjoint(others):
            in_part.append(_of_models(tr, metric, models))
        else:  # that would take a model's name which is not known
            return tr("some estimates of {}", metrics_of(tr, some))
    return listed(tr, in_part + whole)  # a model at the end would seem to hold for all


def _of_models(tr: Translator, metric: str, models: Iterable[str]) -> str:
    """Return words such as "the AUC of the clinical model"."""
    names = listed(tr, (models_in_prose(tr, [model]) for model in models))  # each with its article
    return tr("the {} of {}", metric.removeprefix("the "), names)


def by_method(tr: Translator, uses: Sequence[Use]) -> list[MethodFor]:
    """Return each method of these uses, with its metrics."""
    grouped: dict[str, dict[str, list[Use]]] = {}  # by method, and then by metric
    for use in uses:
        grouped.setdefault(use.method_in_words(tr), {}).setdefault(use.metric, []).append(use)

    methods = []
    described = set()
    for method, by_metric in grouped.items():
        names = []
        for metric, here in by_metric.items():
            elsewhere = [use for use in uses if use.metric == metric and use not in here]
            names.append(_told_apart(tr, here, elsewhere, is_first=metric not in described))
            described.add(metric)
        methods.append(MethodFor(method, metric_list(tr, names)))
    return methods


def _told_apart(tr: Translator, here: list[Use], elsewhere: list[Use], *, is_first: bool) -> str:
    """Return the name of a metric that has one method `here`, and maybe another `elsewhere`."""
    metric = here[0].metric
    if not elsewhere:
        return metric
    names = names_of(here)
    if all(names) and set(names).isdisjoint(names_of(elsewhere)):
        return _of_models(tr, metric, names)
    for allowance, words in _DESIGNS.items():
        is_always_here = all(allowance in use.method.allowances for use in here)
        if is_always_here and not any(allowance in use.method.allowances for use in elsewhere):
            return tr(words, metric)
    is_plain = not any(use.method.allowances for use in here)
    if is_first or (is_plain and all(use.method.allowances for use in elsewhere)):
        return metric
    return tr("the remaining estimates of {}", metric)


def method_list(tr: Translator, methods: Sequence[MethodFor]) -> str:
    """Return words such as "one method for these metrics, and another for those"."""
    if tr.lang != "en":
        return clauses(tr, (tr("for {0}, {1}", metrics, method) for method, metrics in methods))
    return english_series([f"{method} for {metrics}" for method, metrics in methods])


def english_series(parts: Sequence[str]) -> str:
    """Return "a, and b" or "a; b; and c", for parts that may have commas of their own."""
    *others, last = parts
    separator = ", " if len(others) == 1 else "; "
    return separator.join([*others, f"and {last}"]) if others else last
