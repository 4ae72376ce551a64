"""What the results of several models on the same cases, or on the same splits, share."""

from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any

from evalplots._inputs.options import Confidence
from evalplots._typing import Array
from evalplots._validation import check_choice, listing
from evalplots.metrics._classification.thresholds import OperatingPoint
from evalplots.metrics._comparison.differences import Difference, adjusted
from evalplots.metrics._comparison.measures import SYNONYMS
from evalplots.metrics._comparison.metric_names import usual_name
from evalplots.metrics._comparison.scorers import Custom
from evalplots.metrics._comparison.split_means import difference_of_splits
from evalplots.metrics._estimates.losses import LOSSES
from evalplots.metrics._result import Estimate, Result


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PairedScores(Result):
    scores: dict[str, dict[str, Estimate]]
    reference: str | None
    lower_is_better: tuple[str, ...]
    adjust: str | None
    definitions: dict[str, str | Custom] = field(repr=False)
    confidence: Confidence = field(repr=False)
    splits: dict[str, dict[str, Array]] | None = None
    test_ratio: float | None = None
    # By model and metric, for stratified folds whose rows are known: see `FoldMeans`.
    _class_terms: dict[str, dict[str, Array]] = field(default_factory=dict)
    _tested: dict[tuple[str, str, str], Difference] = field(default_factory=dict)

    @property
    def metrics(self) -> list[str]:
        """The metrics' names, in order."""
        return list(self.definitions)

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
        a, b, metric = self._name(a), self._name(b), self._metric(metric)
        if a == b:
            raise ValueError(f"A difference needs two models; got {a!r} twice.")
        family = self.pairs if self.reference in (a, b) else combinations(self.scores, 2)
        return adjusted({pair: self._test(*pair, metric) for pair in family}, a, b, self.adjust)

    def test_all(self, metrics: list[str]) -> None:
        """For drawing: run these metrics' tests now, so that none fails on a half-drawn figure."""
        for pair, metric in product(self.pairs, metrics):
            self._test(*pair, self._metric(metric))

    def _name(self, model: Any) -> str:
        check_choice("The model", str(model), self.scores)
        return str(model)

    def _metric(self, metric: str, others: tuple[str, ...] = ()) -> str:
        return find_metric(metric, self.definitions, others)

    def _test(self, a: str, b: str, metric: str) -> Difference:
        if (a, b, metric) not in self._tested:
            self._tested[a, b, metric] = self._run_test(a, b, metric)
        return self._tested[a, b, metric]

    def _run_test(self, a: str, b: str, metric: str) -> Difference:
        assert self.splits is not None
        assert self.test_ratio is not None
        gaps = self.splits[a][metric] - self.splits[b][metric]
        class_terms = None
        if metric in self._class_terms.get(a, {}):
            class_terms = self._class_terms[a][metric] - self._class_terms[b][metric]
        definition = self.definitions[metric]
        name = definition if isinstance(definition, str) else usual_name(definition.known_name)
        return difference_of_splits(
            gaps,
            self.test_ratio,
            self.confidence,
            class_terms=class_terms,
            is_stratified_loss=class_terms is not None and name in LOSSES,
        )

    def _exported(self) -> list[str]:
        of_splits = [] if self.splits is None else ["splits", "test_ratio"]
        return ["scores", "reference", "lower_is_better", "adjust", "points", *of_splits]

    def _table(self) -> Any:
        rows = []
        for model, scores in self.scores.items():
            for metric, score in scores.items():
                rows.append({"model": model, "metric": metric, **score.to_dict()})
                if self.reference not in (None, model):
                    rows[-1] |= self.difference(model, str(self.reference), metric)._columns()
        return rows

    def _summary(self) -> str:
        return f"models=[{listing(self.scores)}], metrics=[{listing(self.definitions)}]"


def find_metric(metric: str, definitions: dict[str, Any], others: tuple[str, ...] = ()) -> str:
    """Its name in a result, which may know it by a synonym; or else one of `others`."""
    usual = SYNONYMS.get(metric, metric)
    same = [name for name, own in definitions.items() if own == usual]
    name = metric if metric in definitions else next(iter(same), usual)
    check_choice("metric", name, dict.fromkeys([*definitions, *others]))
    return name
