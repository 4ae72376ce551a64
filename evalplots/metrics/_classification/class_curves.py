"""One curve for each class against the rest, and their averages."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn, get_args

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.area_variance import AreaTerm
from evalplots._stats.areas import AREAS, Area
from evalplots._stats.ranking import Ranking, rank
from evalplots._typing import Array, Average
from evalplots._validation import check_choice
from evalplots.metrics._classification.curves import curve_of, mean_curve
from evalplots.metrics._estimates.areas import mean_area_estimate, pooled_area_estimate
from evalplots.metrics._result import Estimate, ScoredResult

AVERAGES = get_args(Average)


@dataclass(frozen=True, repr=False, eq=False)
class ClassCurves(ScoredResult):
    """ROC or precision–recall curves of each class against the rest.

    Attributes
    ----------
    per_class : dict of str to Estimate
        Each class's area. It is NaN, and left out of the macro and weighted averages, for a
        class that the truth lacks.
    curves : dict of str to Roc or PrecisionRecall
        The curves that are defined.
    averages : dict of str to Estimate
        Those that `average` asked for.
    auc or average_precision : Estimate
        The first of `averages`.
    """

    _area: Area
    _cases: dict[str, ScoredCases]
    _terms: dict[str, AreaTerm]  # the classes that have a curve
    _kinds: tuple[str, ...]
    _confidence: Confidence

    @cached_property
    def curves(self) -> dict[str, Any]:
        """Each class's curve, where it has both positive and negative cases."""
        return {
            n: curve_of(self._area, term.ranking, self._confidence)
            for n, term in self._terms.items()
        }

    @property
    def per_class(self) -> dict[str, Estimate]:
        """Each class's area."""
        defined = {name: getattr(curve, self._area.name) for name, curve in self.curves.items()}
        return dict.fromkeys(self._cases, Estimate(np.nan)) | defined

    @cached_property
    def averages(self) -> dict[str, Estimate]:
        """The macro, weighted or micro averages of the areas."""
        return {kind: self._average(kind) for kind in self._kinds}

    @property
    def _sample(self) -> Sample:
        """The cases that a caption states."""
        each = [cases.sample for cases in self._cases.values()]
        checksum = hash(tuple(sample.checksum for sample in each))
        return each[0]._replace(events=None, positive=None, truth=None, checksum=checksum)

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return next(iter(self._cases.values())).weights.dropped

    def __getattr__(self, name: str) -> NoReturn:
        """This also lets type checkers accept ``roc(y, score).fpr``."""
        if name in AREAS:
            raise AttributeError(f"These curves have {self._area.name}, not {name}.")
        raise AttributeError(f"ClassCurves has no {name!r}. One class's curve is in .curves.")

    def _headline(self, name: str) -> Estimate:
        return self.averages[self._kinds[0]] if name == self._area.name else self.__getattr__(name)

    @property
    def auc(self) -> Estimate:
        """The first average of ROC curves' areas."""
        return self._headline("auc")

    @property
    def average_precision(self) -> Estimate:
        """The first average of precision–recall curves' areas."""
        return self._headline("average_precision")

    def _proportions(self, kind: str) -> Array:
        sizes = [
            t.ranking.positives.total if kind == "weighted" else 1 for t in self._terms.values()
        ]
        return np.asarray(np.array(sizes) / sum(sizes))

    @cached_property
    def _pooled(self) -> Ranking:
        each = list(self._cases.values())
        rows = np.tile(np.arange(len(each[0].score)), len(each))
        positive, score = (
            np.concatenate([vars(c)[k] for c in each]) for k in ("positive", "score")
        )
        return rank(ScoredCases(positive, score, each[0].weights.take(rows)))

    def _average(self, kind: str) -> Estimate:
        if kind == "micro":
            terms = [AreaTerm(cases, self._pooled) for cases in self._cases.values()]
            return pooled_area_estimate(self._area, terms, self._confidence)
        proportions = self._proportions(kind)
        areas = np.array([self._area.of(term.ranking) for term in self._terms.values()])
        # The classes' proportions, which weigh them, vary from sample to sample too.
        positives = sum(term.ranking.positives.total for term in self._terms.values())
        tilts = (areas - proportions @ areas) / positives * (kind == "weighted")
        parts = zip(self._terms.values(), proportions, tilts, strict=True)
        terms = [replace(term, factor=proportion, tilt=tilt) for term, proportion, tilt in parts]
        return mean_area_estimate(self._area, terms, self._confidence)

    def outline(self, average: str = "macro") -> tuple[Array, Array]:
        """Return x and y of an average curve, the area under which is that average."""
        check_choice("average", average, AVERAGES)
        if average == "micro":
            return curve_of(self._area, self._pooled, Confidence(None))._path()
        x, heights = mean_curve([curve._path() for curve in self.curves.values()])
        return x, self._proportions(average) @ heights

    def _exported(self) -> list[str]:
        return [self._area.name, "averages", "per_class"]

    def _table(self) -> Any:
        averages = {f"{kind} average": area for kind, area in self.averages.items()}
        rows = [*self.per_class.items(), *averages.items()]
        return [{"class": name, **area.to_dict()} for name, area in rows]

    def _summary(self) -> str:
        areas = (f"{kind} {self._area.name}={area}" for kind, area in self.averages.items())
        return ", ".join([f"{len(self._cases)} classes", *areas])


def read_averages(average: Any) -> tuple[str, ...]:
    kinds = tuple(average) if isinstance(average, list | tuple) and average else (average,)
    for kind in kinds:
        check_choice("average", kind, AVERAGES)
    return kinds


def owned(cases: dict[str, ScoredCases]) -> dict[str, ScoredCases]:
    """The classes' rows, apart from the user's arrays. They share one copy of the weights."""
    weights = next(iter(cases.values())).weights.copy()
    return {
        name: ScoredCases(c.positive.copy(), c.score.copy(), weights, name=name, softmax=c.softmax)
        for name, c in cases.items()
    }


def class_curves(
    area: Area, cases: dict[str, ScoredCases], kinds: tuple[str, ...], confidence: Confidence
) -> ClassCurves:
    if "micro" in kinds and confidence.method == "bootstrap":
        raise ValueError('A micro average has no bootstrap. Leave out ci_method="bootstrap".')
    terms = {name: AreaTerm(one, rank(one, paired=True)) for name, one in cases.items()}
    defined = {n: term for n, term in terms.items() if all(s.total for s in term.ranking.sides)}
    if not defined:
        raise ValueError("No class has both positive and negative cases, so none has a curve.")
    return ClassCurves(area, cases, defined, kinds, confidence)
