"""The scores of a cross-validation, with intervals that allow for its splits overlapping."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from evalplots._inputs.arrays import headers_of, read_numbers, reusable
from evalplots._inputs.classes import check_distinct
from evalplots._inputs.options import read_confidence, read_count
from evalplots._typing import Array
from evalplots._validation import check_choice, listing
from evalplots.metrics._comparison.measures import LOWER_IS_BETTER, SYNONYMS
from evalplots.metrics._comparison.paired import PairedScores, find_metric, mean_of_splits
from evalplots.metrics._comparison.splitters import Splits, of_indices, of_splitter
from evalplots.metrics._comparison.subgroups import UNNAMED

_SCORERS = SYNONYMS | {"brier_score": "brier", "matthews_corrcoef": "mcc"}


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
    test_ratio : float
        The mean ratio of test to training rows.
    reference : str or None
        The model that the others are tested against.
    adjust : {"holm", None}
        How `Difference.p_adjusted` allows for a metric's several comparisons.
    """

    is_search: bool = field(default=False, repr=False)  # whether these splits ranked the models

    def as_shown(self) -> "CvScores":
        """For drawing: under the metrics' own names, and with each loss positive."""
        assert self.splits is not None
        names = {key: str(own).removeprefix("neg_") for key, own in self.definitions.items()}
        names = {
            key: name if key in SYNONYMS else _SCORERS.get(name, name)
            for key, name in names.items()
        }
        names = names if len(set(names.values())) == len(names) else {key: key for key in names}
        losses = [key for key, own in self.definitions.items() if str(own).startswith("neg_")]
        splits = {
            model: {names[key]: -values if key in losses else values for key, values in own.items()}
            for model, own in self.splits.items()
        }
        definitions: dict[str, Any] = {name: name for name in names.values()}
        lower = tuple(names[key] for key in losses)
        return _scored(replace(self, splits=splits, definitions=definitions, lower_is_better=lower))


class _Run(NamedTuple):
    """One model's scores by metric, and its splits where it knows them."""

    scores: dict[str, Array]
    splits: Splits | None = None
    scoring: str | None = None  # what the metric "score" is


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
    variance. Models must have been scored on the same splits.

    Parameters
    ----------
    results : dict, fitted search or mapping
        What scikit-learn's ``cross_validate`` or ``cross_val_score`` returns; a fitted search,
        whose candidates are the models, best first; or a mapping of models' names to these, in
        which a search stands for its best candidate.
    cv : int, splitter or list of (train, test), optional
        What made the splits, for the ratio of test to training rows. A search knows its own,
        and so do results with ``return_indices=True``.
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

    Examples
    --------
    >>> result = ep.metrics.cv_scores({"A": {"test_f1": [0.80, 0.82, 0.78, 0.84, 0.81]}}, cv=5)
    >>> result.scores["A"]["f1"]
    Estimate(0.81, 95% CI 0.7684 to 0.8516, corrected resampled t)
    """
    confidence, is_search = read_confidence(ci), hasattr(results, "fit")
    check_choice("adjust", adjust, ("holm", None))
    if top is not None and not is_search:
        raise ValueError("top= picks among the candidates of one fitted search.")
    if is_search:
        runs = dict(list(_candidates(results))[: top and read_count(top, "top")])
    elif isinstance(results, Mapping) and results and not _is_one_model(results):
        check_distinct([str(name) for name in results], "results")
        runs = {str(name): _read_run(own, f"results[{name!r}]") for name, own in results.items()}
    else:
        runs = {UNNAMED: _read_run(results, "results")}
    test_ratio = _shared_ratio(runs, reusable(cv), is_search)
    definitions = _definitions(runs, metrics)
    reference = None if reference is None else str(reference)
    check_choice("reference", reference, [None, *runs])
    return _scored(
        CvScores(
            scores={},
            reference=reference,
            lower_is_better=tuple(k for k, own in definitions.items() if own in LOWER_IS_BETTER),
            adjust=adjust,
            definitions=definitions,
            confidence=confidence,
            splits={n: {key: run.scores[key] for key in definitions} for n, run in runs.items()},
            test_ratio=test_ratio,
            is_search=is_search,
        )
    )


def _scored(result: CvScores) -> CvScores:
    assert result.splits is not None
    assert result.test_ratio is not None
    scores = {
        model: {
            key: mean_of_splits(
                values, result.test_ratio, result.definitions[key], result.confidence
            )
            for key, values in own.items()
        }
        for model, own in result.splits.items()
    }
    return replace(result, scores=scores, _tested={})


def _is_one_model(results: Mapping[Any, Any]) -> bool:
    are_scores = (
        str(key).startswith("test_") and np.ndim(own) == 1 for key, own in results.items()
    )
    return "params" in results or "fit_time" in results or any(are_scores)


def _read_run(given: Any, name: str) -> _Run:
    if hasattr(given, "fit"):
        return next(_candidates(given, best_only=True))[1]
    keys = list(given) if isinstance(given, Mapping) else list(headers_of(given) or ())
    if "params" in keys:
        raise TypeError(f"{name} looks like a search's cv_results_. Pass the fitted search itself.")
    columns = {str(key)[5:]: given[key] for key in keys if str(key).startswith("test_")}
    if not columns and (keys or isinstance(given, Mapping)):
        raise ValueError(
            f'{name} has no key that starts with "test_", as those of cross_validate do. For a '
            "frame with a column for each model, pass dict(frame)."
        )
    scores = {}
    for key, column in (columns or {"score": given}).items():
        scores[key] = read_numbers(column, name).data.astype(float)
        if scores[key].ndim != 1:
            raise ValueError(f"{name} must have one score for each split; got {scores[key].shape}.")
    if "indices" not in keys:
        return _Run(scores)
    return _Run(scores, of_indices(zip(*map(given["indices"].get, ("train", "test")), strict=True)))


def _candidates(search: Any, best_only: bool = False) -> Iterator[tuple[str, _Run]]:
    """Best first, each named by the parameters that differ between them."""
    from sklearn.base import is_classifier

    if not hasattr(search, "cv_results_"):
        raise TypeError(
            f"A {type(search).__name__} is not a fitted search. Pass cross_validate's results."
        )
    found, count = search.cv_results_, search.n_splits_
    if "iter" in found:
        raise ValueError(
            "A halving search scores its candidates on different rows. Run cross_validate on "
            "those that you want to compare."
        )
    keys = [key.removeprefix("mean_test_") for key in found if key.startswith("mean_test_")]
    ranks = found[f"rank_test_{search.refit if search.refit in keys else keys[0]}"]
    order = (
        [getattr(search, "best_index_", ranks.argmin())]
        if best_only
        else np.argsort(ranks, kind="stable")
    )
    names, scoring = _candidate_names(found["params"]), search.scoring
    if scoring is None and is_classifier(search):
        scoring = "accuracy"
    splits = of_splitter(5 if search.cv is None else search.cv, count)
    for i in order:
        scores = {k: np.array([found[f"split{j}_test_{k}"][i] for j in range(count)]) for k in keys}
        yield names[i], _Run(scores, splits, scoring if isinstance(scoring, str) else None)


def _candidate_names(params: list[dict[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for own in params for key in own)
    varying = [key for key in keys if len({repr(own.get(key)) for own in params}) > 1] or list(keys)
    short = {key: key.rpartition("__")[2] for key in varying}
    short = short if len(set(short.values())) == len(short) else {key: key for key in varying}

    def text(value: Any) -> str:
        return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())

    names = [", ".join(f"{short[k]}={text(own[k])}" for k in varying if k in own) for own in params]
    return [f"{n} #{i}" if names.count(n) > 1 else n or UNNAMED for i, n in enumerate(names)]


def _shared_ratio(runs: dict[str, _Run], cv: Any, is_search: bool) -> float:
    """Of the splits that all models must have had."""
    counts = {len(values): name for name, run in runs.items() for values in run.scores.values()}
    if len(counts) > 1:
        sizes = ", and ".join(f"{name!r} has {count}" for count, name in counts.items())
        raise ValueError(f"The models were scored on different splits: {sizes}.")
    if (count := next(iter(counts))) < 2:
        raise ValueError("An interval needs at least two splits.")
    known = [run.splits for run in runs.values()]
    given = None if cv is None or all(known) else of_splitter(cv, count)
    if unknown := [name for name, run in runs.items() if not (run.splits or given)]:
        raise ValueError(
            f"The interval needs the ratio of test to training rows of {listing(unknown)}. Pass "
            "the cv= that you used, or return_indices=True to cross_validate."
        )
    first, *others = splits = [own for each in known if (own := each or given)]
    if first.number != count:
        raise ValueError(f"cv makes {first.number} splits, but there are {count} scores.")
    if others and not is_search:  # a search splits once, for all its candidates
        _check_same(splits)
    return first.test_ratio


def _check_same(splits: list[Splits]) -> None:
    identities = {own.identity for own in splits}
    if None in identities:
        raise ValueError(
            "cv shuffles with no whole number as its random_state, so each model may have had "
            "other splits. Seed it and run them again; or pass return_indices=True to check them."
        )
    if len(set(map(type, identities))) > 1:
        raise ValueError(
            "Some models have their splits' indices and some only a splitter, so they may have had "
            "different splits. Pass return_indices=True for all, or cv= alone for all."
        )
    if len(identities) > 1:
        raise ValueError(
            "The models were scored on different splits, so their scores cannot be paired. Run "
            "them again with one splitter, whose random_state is a whole number."
        )


def _definitions(runs: dict[str, _Run], metrics: Any) -> dict[str, Any]:
    """Each metric's key, and the name of what it measures."""
    first = next(iter(runs.values()))
    if len(scorings := {run.scoring for run in runs.values()} - {None}) > 1:
        raise ValueError(f"The searches have different metrics: {listing(scorings)}.")
    is_named = all(run.scoring for run in runs.values())
    known = {}
    for key, values in first.scores.items():
        name = str(first.scoring) if key == "score" and is_named else key
        name = _SCORERS.get(name, name)
        # A scorer negates a loss, also under a key of the user's own.
        known[key] = "neg_" * bool(name in LOWER_IS_BETTER and (values < 0).any()) + name
    asked = [metrics] if isinstance(metrics, str) else known if metrics is None else list(metrics)
    keys = [find_metric(str(metric).removeprefix("test_"), known) for metric in asked]
    if not keys:
        raise ValueError("metrics is empty.")
    for name, run in runs.items():
        if lacking := [key for key in keys if key not in run.scores]:
            raise ValueError(
                f"{name!r} has no {listing(lacking)}. Choose shared ones with metrics=."
            )
    return {key: known[key] for key in keys}
