"""The scores of a cross-validation, with intervals that allow for its splits overlapping."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from evalplots._inputs.arrays import reusable
from evalplots._inputs.classes import check_distinct
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._inputs.options import read_confidence, read_count
from evalplots._stats.intervals import wilson
from evalplots._typing import Array
from evalplots._validation import check_choice, listing
from evalplots.metrics._comparison.declarations import main_name
from evalplots.metrics._comparison.differences import Difference, zero_if_rounding
from evalplots.metrics._comparison.metric_names import (
    depends_on_prevalence,
    is_loss,
    is_negated,
    is_of_classifier,
    is_zero_if_undefined,
    metric_of_scores,
    usual_name,
)
from evalplots.metrics._comparison.paired import PairedScores, find_metric
from evalplots.metrics._comparison.run_means import mean_of_runs, welch_test
from evalplots.metrics._comparison.runs import Run, candidates, is_one_model, read_run
from evalplots.metrics._comparison.split_means import (
    SplitScores,
    difference_of_splits,
    mean_of_splits,
    sparse_scale,
)
from evalplots.metrics._comparison.splitters import Splits, of_splitter, shared_splits
from evalplots.metrics._comparison.subgroups import UNNAMED
from evalplots.metrics._estimates.losses import LOSSES
from evalplots.metrics._result import Estimate

_FEW_TEST_ROWS = 9  # in a split, with which a class is often absent


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CvScores(PairedScores):
    """Each model's mean score over the splits of a cross-validation, and the paired differences.

    Attributes
    ----------
    scores : dict
        ``scores[model][metric]`` is an `Estimate`. A metric's key drops ``test_``, and a negated
        loss stays negative. A model that was given no name is "model".
    splits : dict
        ``splits[model][metric]`` has each split's score.
    sd : dict
        ``sd[model][metric]`` is the standard deviation of those scores.
    test_ratio : float or None
        The mean ratio of test to training rows. None for independent runs, or if it is unknown.
    reference : str or None
        The model that the others are tested against.
    lower_is_better : tuple of str
        The metrics that are losses.
    adjust : {"holm", None}
        How `Difference.p_adjusted` allows for a metric's several comparisons.
    is_stratified : bool or None
        Whether the splits were stratified; None if nothing says. If they were, intervals and
        tests hold the class proportions fixed.
    """

    is_stratified: bool | None = None
    _tested_rows: int | None = None  # how many, if that is known
    _is_search: bool = False  # whether these splits ranked the models
    _tuned: tuple[str, ...] = ()  # the best candidates of searches

    @property
    def sd(self) -> dict[str, dict[str, float]]:
        """The sample standard deviation of each model's scores, by metric."""
        assert self.splits is not None
        return {
            model: {key: _sample_sd(values) for key, values in by_metric.items()}
            for model, by_metric in self.splits.items()
        }

    @cached_property
    def _sparse_scales(self) -> dict[str, str | None]:
        """The scale of each metric whose means rest on few errors; None for the other metrics."""
        assert self.splits is not None
        assert self.test_ratio is not None
        scales = {}
        for key, metric in self._definitions.items():
            models = [SplitScores(by_metric[key]) for by_metric in self.splits.values()]
            scales[key] = sparse_scale(models, self.test_ratio, metric.name)
        return scales

    def _mean(self, key: str, values: Array) -> Estimate:
        """Estimate the mean of the splits' `values` of the metric `key`.

        An accuracy's interval is at least Wilson's, where the number of tested rows is known.
        """
        if self.test_ratio is None:
            return Estimate(float(values.mean()))
        metric = self._definitions[key].name
        confidence = self._confidence
        limits = None
        if metric == "accuracy" and self._tested_rows and 0 <= values.mean() <= 1:
            limits = wilson(values.mean(), self._tested_rows, confidence.critical())
        return mean_of_splits(
            SplitScores(values),
            self.test_ratio,
            metric,
            confidence,
            scale=self._sparse_scales[key],
            wilson=limits,
            size=self._definitions[key].scale_of(values),
        )

    def _as_shown(self) -> CvScores:
        """Return the result as a figure shows it: under the metrics' names, and losses positive."""
        assert self.splits is not None
        metrics = self._metric_names
        names = {key: _shown_name(key, metric) for key, metric in metrics.items()}
        if len(set(names.values())) < len(names):  # two keys would get the same name
            names = {key: key for key in names}
        negated = [key for key, metric in metrics.items() if is_negated(metric)]

        splits: dict[str, dict[str, Array]] = {}
        for model, scores in self.splits.items():
            splits[model] = {}
            for key, values in scores.items():
                splits[model][names[key]] = -values if key in negated else values
        definitions = {
            names[key]: metric_of_scores(metric.removeprefix("neg_"))
            for key, metric in metrics.items()
        }
        losses = tuple(names[key] for key in (*negated, *self.lower_is_better))
        return _scored(
            replace(self, splits=splits, _definitions=definitions, lower_is_better=losses)
        )

    def _fixes_proportions_of(self, name: str) -> bool:
        """Return whether the splits may be stratified, and this metric may depend on that."""
        return self.is_stratified is not False and depends_on_prevalence(name)

    def _may_fix_proportions(self, *, is_tested: bool) -> bool:
        """Return whether an interval or a test may omit the sampling error of class proportions.

        Stratified splits hide that error. `is_tested` says whether any test is shown.
        """
        if self.is_stratified is False or not (is_tested or self._confidence.level):
            return False
        metrics = set(self._metric_names.values())
        if self._tested_rows is not None and not is_tested:
            metrics.discard("accuracy")  # Wilson's interval has that error
        return any(map(depends_on_prevalence, metrics))

    def _run_test(self, a: str, b: str, metric: str) -> Difference:
        assert self.splits is not None
        if self.test_ratio is None:
            raise ValueError(
                "A test needs to know where the scores come from. Pass the cv= that made the "
                'splits, such as cv=5, or cv="seeds" for independent runs.'
            )
        name = self._definitions[metric].name
        scores_a = self.splits[a][metric]
        scores_b = self.splits[b][metric]
        gaps = scores_a - scores_b
        if name == "precision" and not (scores_a.any() and scores_b.any()):
            # scikit-learn gives 0 where nothing is flagged, so this model's was never measured.
            return Difference(float(gaps.mean()))
        # Only the pair counts, so that a third model never changes its test.
        pair = [SplitScores(scores_a), SplitScores(scores_b)]
        is_sparse = sparse_scale(pair, self.test_ratio, name) is not None
        name = name.removeprefix("neg_") if is_negated(name) else name

        # With few errors or fixed proportions, a test that counts every repeat rejects too often.
        fixes_proportions = self._fixes_proportions_of(name)
        return difference_of_splits(
            gaps,
            self.test_ratio,
            self._confidence,
            counts_repeats=not (is_sparse or fixes_proportions),
            is_stratified_loss=fixes_proportions and name in LOSSES,
            size=self._size_of_scores(a, b, metric),
        )

    def _exported(self) -> list[str]:
        return [*super()._exported(), "is_stratified"]


class RunScores(CvScores):
    """The scores of independent runs, such as trainings with different seeds."""

    _are_runs = True

    def _mean(self, key: str, values: Array) -> Estimate:
        metric = self._definitions[key]
        return mean_of_runs(values, metric.name, self._confidence, metric.scale_of(values))

    def _run_test(self, a: str, b: str, metric: str) -> Difference:
        assert self.splits is not None
        size = self._size_of_scores(a, b, metric)
        return welch_test(self.splits[a][metric], self.splits[b][metric], self._confidence, size)


def _sample_sd(values: Array) -> float:
    """Return the standard deviation with n − 1 as its divisor; NaN for a single value."""
    if len(values) < 2:
        return math.nan
    return zero_if_rounding(float(values.std(ddof=1)), float(abs(values).max()))


def _shown_name(key: str, metric: str) -> str:
    """Return the name to show for a key: the metric's if scikit-learn chose it, else the key."""
    is_scikit_learns = key == "score" or usual_name(key) == metric
    if is_scikit_learns and key == main_name(key):
        return metric.removeprefix("neg_")
    return key


@explains_mistakes
def cv_scores(
    results: Any,
    *,
    cv: Any = None,
    metrics: str | Iterable[str] | None = None,
    top: int | None = None,
    reference: str | None = None,
    adjust: Literal["holm"] | None = "holm",
    ci: float | None = 0.95,
) -> CvScores:
    """Average each model's cross-validation scores, and test the differences between models.

    The splits share training rows, so intervals and tests use Nadeau and Bengio's corrected
    variance. Models must have been scored on the same splits. Where those are stratified, the
    intervals hold the class proportions fixed; `compare` with ``folds=`` lets them vary.

    Parameters
    ----------
    results : dict, fitted search or mapping
        What scikit-learn's ``cross_validate`` or ``cross_val_score`` returns; a fitted search,
        whose candidates are the models, best first; or a mapping of models' names to these, in
        which a search stands for its best candidate. A model's plain scores are a list, or a
        mapping of metrics' names to lists.
    cv : int, splitter, list of (train, test) or "seeds", optional
        What made the splits, for the ratio of test to training rows. A search knows its own,
        and so do results with ``return_indices=True``. "seeds" is for independent runs, which get
        a t interval and Welch's test. With ``ci=None``, plain scores need no `cv`.
    metrics : list of str, optional
        Those to keep, named without ``test_``. The default is all.
    top : int, optional
        Keep only this many of a search's best candidates.
    reference : str, optional
        The model that the others are tested against. Without one, all pairs are tested.
    adjust : {"holm", None}, default "holm"
        Whether P values are adjusted for each metric's several comparisons.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    CvScores

    See Also
    --------
    evalplots.plot_cv_scores : The figure of these numbers.

    References
    ----------
    Nadeau and Bengio (2003). Machine Learning 52, 239–281.

    Welch (1947). Biometrika 34, 28–35.

    Examples
    --------
    >>> result = ep.metrics.cv_scores({"A": {"test_f1": [0.80, 0.82, 0.78, 0.84, 0.81]}}, cv=5)
    >>> result.scores["A"]["f1"]
    Estimate(0.81, 95% CI 0.7684 to 0.8516, corrected resampled t)
    """
    confidence = read_confidence(ci)
    is_search = hasattr(results, "fit")
    check_choice("adjust", adjust, ("holm", None))
    runs = _under_shared_keys(_read_runs(results, top))
    definitions = _definitions(runs, metrics)
    are_runs = isinstance(cv, str) and cv == "seeds"
    says_nothing_of_splits = cv is None and not any(run.splits for run in runs.values())
    if are_runs:
        _check_are_runs(runs)
    if are_runs or (says_nothing_of_splits and confidence.level is None):
        splits = Splits(number=0, test_ratio=None, identity=None, is_stratified=False)
    else:
        splits = _splits(runs, reusable(cv), definitions, is_search)
    _check_splits_are_scorable(runs, definitions, splits)
    reference = None if reference is None else str(reference)
    check_choice("reference", reference, [None, *runs])
    is_stratified = splits.is_stratified
    if is_stratified is None and _is_classifier(runs, definitions) is False:
        is_stratified = False
    losses = [
        key for key, metric in definitions.items() if is_loss(metric) and not is_negated(metric)
    ]
    split_scores = {}
    for name, run in runs.items():
        split_scores[name] = {key: run.scores[key] for key in definitions}
    result_class = RunScores if are_runs else CvScores
    unscored = result_class(
        scores={},
        reference=reference,
        lower_is_better=tuple(losses),
        adjust=adjust,
        _definitions={key: metric_of_scores(name) for key, name in definitions.items()},
        _confidence=confidence,
        splits=split_scores,
        test_ratio=splits.test_ratio,
        is_stratified=is_stratified,
        _tested_rows=splits.tested_rows,
        _fold_count=splits.folds,
        _is_search=is_search,
        _tuned=tuple(name for name, run in runs.items() if run.is_tuned),
    )
    return _scored(unscored)


def _scored(result: CvScores) -> CvScores:
    """Return the result with `scores` filled in: the mean over the splits of each metric."""
    assert result.splits is not None
    scores = {}
    for model, by_metric in result.splits.items():
        scores[model] = {key: result._mean(key, values) for key, values in by_metric.items()}
    return replace(result, scores=scores, _tested={})


def _read_runs(results: Any, top: int | None) -> dict[str, Run]:
    """Return each model's cross-validation by name. `top` limits a search's candidates."""
    if hasattr(results, "fit"):
        count = None if top is None else read_count(top, "top")
        return dict(list(candidates(results))[:count])
    if top is not None:
        raise ValueError("top= picks among the candidates of one fitted search.")
    if not isinstance(results, Mapping) or not results or is_one_model(results):
        return {UNNAMED: read_run(results, "results")}
    check_distinct([str(name) for name in results], "results")
    return {str(name): read_run(run, f"results[{name!r}]") for name, run in results.items()}


def _under_shared_keys(runs: dict[str, Run]) -> dict[str, Run]:
    """Rename the key "score" of a search to its metric's name, if other models use that name."""
    keys = {key for run in runs.values() for key in run.scores}
    renamed = {}
    for name, run in runs.items():
        scoring = run.scorings.get("score")
        if scoring is not None and scoring.name in keys:
            scores = {scoring.name: run.scores["score"]}
            renamed[name] = replace(run, scores=scores, scorings={scoring.name: scoring})
    return runs | renamed


def _definitions(runs: dict[str, Run], metrics: Any) -> dict[str, str]:
    """Map the key of each metric that `metrics=` keeps to the name of what it measures."""
    first = next(iter(runs.values()))
    available = {key: _metric_name(runs, key) for key in first.scores}
    if metrics is None:
        metrics = list(available)
    asked = [metrics] if isinstance(metrics, str) else metrics
    keys = [find_metric(str(metric).removeprefix("test_"), available) for metric in asked]
    if not keys:
        raise ValueError("metrics is empty.")
    for name, run in runs.items():
        lacking = [key for key in keys if key not in run.scores]
        if lacking:
            raise ValueError(
                f"{name!r} has no {listing(lacking)}. Choose shared ones with metrics=."
            )
    for key in keys:
        _check_one_scoring(runs, key)
    return {key: available[key] for key in keys}


def _metric_name(runs: dict[str, Run], key: str) -> str:
    """Return the name of what the scores under `key` measure; "score" if that is unknown.

    It comes from the searches' scorer where every model has one, and else from the key.
    """
    first = next(iter(runs.values()))
    if all(key in run.scorings for run in runs.values()):
        return usual_name(first.scorings[key].name)
    name = usual_name(key)
    values = first.scores[key]
    if is_negated(name):
        return "score" if (values > 0).any() else name  # as in "neg_predictive_value"
    if is_loss(name) and (values < 0).any():
        # A scorer negates a loss, also under the user's own key. A signed error is no loss.
        return f"neg_{name}" if (values <= 0).all() else "score"
    return name


def _check_one_scoring(runs: dict[str, Run], key: str) -> None:
    """Raise if the models' scores under `key` are, or may be, of different metrics."""
    models = {run.scorings[key]: name for name, run in runs.items() if key in run.scorings}
    if len(models) > 1:
        scorings = ", and ".join(f"{name!r} has {scoring}" for scoring, name in models.items())
        raise ValueError(
            f"The searches have different metrics: {scorings}. Run them with the same scoring=."
        )
    unnamed = [name for name, run in runs.items() if key not in run.scorings]
    if key == "score" and models and unnamed:
        ((scoring, search),) = models.items()
        if scoring.name not in ("accuracy", "r2", "score"):  # an estimator's own `score`
            raise ValueError(
                f"{search!r} was scored by {scoring.name}, and the scores of {listing(unnamed)} "
                f"have no name. If they are of that metric, pass {{'test_{scoring.name}': scores}}"
                f", or scoring=[{scoring.name!r}] to cross_validate."
            )


def _check_are_runs(runs: dict[str, Run]) -> None:
    """Refuse cv="seeds" for results that show themselves to be a cross-validation's."""
    for name, run in runs.items():
        if run.is_of_splits or run.splits is not None:
            raise ValueError(
                f"The scores of {name!r} come from a cross-validation, whose splits share rows and "
                "are not independent runs. Pass the cv= that made them, such as cv=5."
            )


def _check_splits_are_scorable(
    runs: dict[str, Run], definitions: dict[str, str], splits: Splits
) -> None:
    """Refuse zeros that may stand for a split with no case of a class, or none predicted."""
    if splits.is_stratified or splits.tested_rows is None or splits.test_ratio is None:
        return
    rows_in_a_split = splits.tested_rows * splits.test_ratio / (1 + splits.test_ratio)
    if rows_in_a_split > _FEW_TEST_ROWS:
        return
    for key, metric in definitions.items():
        has_zero = any((run.scores[key] == 0).any() for run in runs.values())
        if has_zero and is_zero_if_undefined(metric):
            raise ValueError(
                f"The splits are so small that some may lack a class, and scikit-learn then gives "
                f"{key} as 0, which would lower the mean. Pass the predictions of "
                "cross_val_predict to compare_models instead."
            )


def _is_classifier(runs: dict[str, Run], definitions: dict[str, str]) -> bool | None:
    """Return whether the models are classifiers; None if no search or metric's name says."""
    answers = [run.is_classifier for run in runs.values()]
    answers += map(is_of_classifier, definitions.values())
    return next((answer for answer in answers if answer is not None), None)


def _splits(runs: dict[str, Run], cv: Any, definitions: dict[str, str], is_search: bool) -> Splits:
    """Return the splits that all models share, and raise if they may have had different ones."""
    counts = {len(values): name for name, run in runs.items() for values in run.scores.values()}
    if len(counts) > 1:
        sizes = ", and ".join(f"{name!r} has {count}" for count, name in counts.items())
        raise ValueError(f"The models were scored on different splits: {sizes}.")
    (count,) = counts
    if count < 2:
        raise ValueError(
            "An interval needs at least two splits. For the scores alone, pass ci=None."
        )
    recorded = {name: run.splits for name, run in runs.items()}
    from_cv = None
    is_needed = not all(splits and splits.test_ratio for splits in recorded.values())
    is_spent = isinstance(cv, list) and not cv  # a generator that cross_validate has read
    if cv is not None and (is_needed or not is_spent):
        from_cv = of_splitter(cv, count, _is_classifier(runs, definitions))
    return shared_splits(recorded, from_cv, count, are_same=is_search)
