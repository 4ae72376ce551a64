"""What the results of several models on the same cases, or on the same splits, share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Any, ClassVar

from evalplots._inputs.options import Confidence
from evalplots._typing import Array
from evalplots._validation import check_choice, listing
from evalplots.metrics._classification.thresholds import OperatingPoint
from evalplots.metrics._comparison.declarations import (
    MULTILABEL_METRICS,
    built_in,
    declared,
    main_name,
)
from evalplots.metrics._comparison.differences import Difference, adjusted
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._comparison.kinds.custom import CustomMetric
from evalplots.metrics._comparison.metric_names import usual_name
from evalplots.metrics._comparison.scorer_labels import labelled_scorer
from evalplots.metrics._comparison.split_means import difference_of_splits
from evalplots.metrics._estimates.losses import LOSSES
from evalplots.metrics._result import Estimate, Result


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PairedScores(Result):
    """The base of results that hold several models' metrics, and test their paired differences."""

    scores: dict[str, dict[str, Estimate]]
    reference: str | None
    lower_is_better: tuple[str, ...]
    adjust: str | None
    _definitions: Mapping[str, Metric]
    _confidence: Confidence
    splits: dict[str, dict[str, Array]] | None = None
    test_ratio: float | None = None
    _fold_count: int | None = None  # k, if the splits are known to be of k-fold cross-validation
    # By model and metric, for stratified folds whose rows are known: see `FoldMeans`.
    _class_terms: dict[str, dict[str, Array]] = field(default_factory=dict)
    _tested: dict[tuple[str, str, str], Difference] = field(default_factory=dict)
    # Whether `splits` holds independent runs, and not the splits of a cross-validation.
    _are_runs: ClassVar[bool] = False

    @property
    def metrics(self) -> list[str]:
        """The metrics' names, in order."""
        return list(self._definitions)

    @property
    def macro(self) -> list[str]:
        """The metrics that are macro averages over the classes."""
        return []

    @property
    def points(self) -> dict[str, OperatingPoint]:
        """Where each model's scores were cut into labels, for those that were."""
        return {}

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The comparisons that are made: each model with the reference, or else all pairs."""
        if self.reference is None:
            return list(combinations(self.scores, 2))
        return [(name, self.reference) for name in self.scores if name != self.reference]

    def difference(self, a: str, b: str, metric: str) -> Difference:
        """Return model a's metric minus model b's, with its interval and P values."""
        a, b = self._name(a), self._name(b)
        metric = self._metric(metric)
        if a == b:
            raise ValueError(f"A difference needs two models; got {a!r} twice.")
        family = self.pairs if self.reference in (a, b) else combinations(self.scores, 2)
        tests = {pair: self._test(*pair, metric) for pair in family}
        return adjusted(tests, a, b, self.adjust)

    def _test_all(self, metrics: list[str]) -> None:
        """Run these metrics' tests now, so that none fails on a half-drawn figure."""
        for pair, metric in product(self.pairs, metrics):
            self._test(*pair, self._metric(metric))

    def _name(self, model: Any) -> str:
        """Return a model's name as a string, and raise if the result has no such model."""
        check_choice("The model", str(model), self.scores)
        return str(model)

    def _metric(self, metric: str) -> str:
        """Return the key of a metric in this result, which may know it by a synonym."""
        return find_metric(metric, self._metric_names)

    @property
    def _metric_names(self) -> dict[str, str]:
        """The name of what each key measures. A user's own function has none."""
        return {
            key: "" if isinstance(metric, CustomMetric) else metric.name
            for key, metric in self._definitions.items()
        }

    def _as_named(self, key: str) -> Metric:
        """Return the metric under `key`, labelled as the user named it.

        If the key is our name or scikit-learn's for that same metric, it gets a translatable label.
        """
        definition = self._definitions[key] if key in self._definitions else built_in(key)
        if definition.name in MULTILABEL_METRICS and not definition.is_users:
            is_users_key = declared(key) is None and key not in MULTILABEL_METRICS
            return replace(definition, label=key, is_users=True) if is_users_key else definition
        ours = declared(key)
        is_ours = isinstance(definition, CustomMetric) or not definition.is_users
        if ours is not None and is_ours and ours.name == definition.known_name:
            return ours
        return labelled_scorer(key, definition) or replace(definition, label=key, is_users=True)

    def _as_measured(self, key: str) -> Metric:
        """Return the built-in metric that sets a key's number format, under the user's name."""
        definition = self._definitions[key] if key in self._definitions else built_in(key)
        named = self._as_named(key)
        if definition.is_users:
            return named
        return replace(definition, label=named.label, is_users=named.is_users)

    def _test(self, a: str, b: str, metric: str) -> Difference:
        """Return the unadjusted test of model a minus model b, which is run only once."""
        if (a, b, metric) not in self._tested:
            self._tested[a, b, metric] = self._run_test(a, b, metric)
        return self._tested[a, b, metric]

    def _run_test(self, a: str, b: str, metric: str) -> Difference:
        """Test model a minus model b, by the corrected resampled t test over the splits."""
        assert self.splits is not None
        assert self.test_ratio is not None
        gaps = self.splits[a][metric] - self.splits[b][metric]
        class_terms = None
        if metric in self._class_terms.get(a, {}):
            class_terms = self._class_terms[a][metric] - self._class_terms[b][metric]
        name = usual_name(self._definitions[metric].known_name)
        return difference_of_splits(
            gaps,
            self.test_ratio,
            self._confidence,
            class_terms=class_terms,
            is_stratified_loss=class_terms is not None and name in LOSSES,
            size=self._size_of_scores(a, b, metric),
        )

    def _size_of_scores(self, a: str, b: str, metric: str) -> float:
        """Return the size by which rounding error is judged in two models' scores on the splits."""
        assert self.splits is not None
        return self._definitions[metric].scale_of(self.splits[a][metric], self.splits[b][metric])

    def _exported(self) -> list[str]:
        of_splits = [] if self.splits is None else ["splits", "test_ratio"]
        return ["scores", "reference", "lower_is_better", "adjust", "points", *of_splits]

    def _table(self) -> Any:
        rows = []
        for model, scores in self.scores.items():
            for metric, score in scores.items():
                row = {"model": model, "metric": metric, **score.to_dict()}
                if self.reference is not None and self.reference != model:
                    row |= self.difference(model, self.reference, metric)._columns()
                rows.append(row)
        return rows

    def _scalars(self) -> dict[str, float]:
        return by_model_and_metric(self.scores)

    def _summary(self) -> str:
        return f"models=[{listing(self.scores)}], metrics=[{listing(self._definitions)}]"


def by_model_and_metric(scores: Mapping[str, Mapping[str, Estimate]]) -> dict[str, float]:
    """Return each model's scores under keys such as "Forest/auc"."""
    return {
        f"{model}/{metric}": score
        for model, by_metric in scores.items()
        for metric, score in by_metric.items()
    }


def merged(
    by_model: Mapping[str, dict[str, Any]], extra: Mapping[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """Return each model's values by metric, followed by its `extra` ones."""
    return {model: values | extra[model] for model, values in by_model.items()}


def tests_without(
    tested: Mapping[Any, Difference], metrics: Collection[str]
) -> dict[Any, Difference]:
    """Return the tests that have been run, but for those whose key ends in one of the `metrics`.

    A built-in metric that is added takes the place of a user's function of the same name.
    """
    return {key: test for key, test in tested.items() if key[-1] not in metrics}


def find_metric(metric: str, names: Mapping[str, str]) -> str:
    """Return the key that `metric` means. `names` has the name of what each key measures."""
    if metric in names:
        return metric
    for key, name in names.items():
        if name == main_name(metric):
            return key
    check_choice("metric", metric, names)
    return metric
