"""One curve for each class against the rest, and their averages."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NoReturn, get_args

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored import ScoredCases, ScoredClasses
from evalplots._stats.area_variance import AreaTerm
from evalplots._stats.areas import AREAS, Area
from evalplots._stats.ranking import Ranking, rank
from evalplots._typing import Array, Average
from evalplots._validation import check_choice
from evalplots.metrics._classification.curves import common_grid, curve_of
from evalplots.metrics._estimates.areas import mean_area_estimate, pooled_area_estimate
from evalplots.metrics._per_class import OneMetricByClass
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
    _kinds: tuple[str, ...]  # of averages
    _confidence: Confidence
    _known_curves: dict[str, Any] = field(default_factory=dict, init=False)  # those made so far

    @cached_property
    def curves(self) -> dict[str, Any]:
        """Each class's curve, where it has both positive and negative cases."""
        return {name: self._curve(name) for name in self._terms}

    def _curve(self, name: str) -> Any:
        """Return one class's curve, which is made only once."""
        if name not in self._known_curves:
            ranking = self._terms[name].ranking
            self._known_curves[name] = curve_of(self._area, ranking, self._confidence)
        return self._known_curves[name]

    @property
    def per_class(self) -> OneMetricByClass[Estimate]:
        """Each class's area."""
        return OneMetricByClass(self._areas(with_intervals=self._terms), self._area.name)

    def _areas(self, with_intervals: Collection[str] = ()) -> dict[str, Estimate]:
        """Return each class's area, with an interval only for the classes that are named."""
        areas = dict.fromkeys(self._cases, Estimate(np.nan))
        for name, term in self._terms.items():
            if name in with_intervals:
                areas[name] = getattr(self._curve(name), self._area.name)
            else:
                areas[name] = Estimate(self._area.of(term.ranking))
        return areas

    @cached_property
    def averages(self) -> dict[str, Estimate]:
        """The macro, weighted or micro averages of the areas."""
        return {kind: self._average(kind) for kind in self._kinds}

    @property
    def _sample(self) -> Sample:
        """The cases that a caption states."""
        samples = [cases.sample for cases in self._cases.values()]
        checksum = hash(tuple(sample.checksum for sample in samples))
        return samples[0]._replace(events=None, positive=None, truth=None, checksum=checksum)

    def _cells_of_highest_scores(self) -> frozenset[tuple[str, str, int]]:
        """Return the true class, the highest-scored class and the rows of each such pair."""
        names = list(self._cases)
        true = np.argmax([cases.positive for cases in self._cases.values()], axis=0)
        highest = np.argmax([cases.score for cases in self._cases.values()], axis=0)
        cells, rows = np.unique(true * len(names) + highest, return_counts=True)
        return frozenset(
            (names[cell // len(names)], names[cell % len(names)], int(count))
            for cell, count in zip(cells, rows, strict=True)
        )

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return next(iter(self._cases.values())).weights.dropped

    def __getattr__(self, name: str) -> NoReturn:
        """Raise an AttributeError that says where to look instead.

        Having this method also lets type checkers accept ``roc(y, score).fpr``.
        """
        if name in AREAS:
            raise AttributeError(f"These curves have {self._area.name}, not {name}.")
        raise AttributeError(f"ClassCurves has no {name!r}. One class's curve is in .curves.")

    def _headline(self, name: str) -> Estimate:
        """Return the first average of the area `name`, which must be these curves' area."""
        if name != self._area.name:
            self.__getattr__(name)  # raises
        return self.averages[self._kinds[0]]

    @property
    def auc(self) -> Estimate:
        """The first average of ROC curves' areas."""
        return self._headline("auc")

    @property
    def average_precision(self) -> Estimate:
        """The first average of precision–recall curves' areas."""
        return self._headline("average_precision")

    def _proportions(self, kind: str) -> Array:
        """Return each class's weight in a "macro" or a "weighted" average. They sum to 1."""
        if kind == "weighted":
            sizes = [term.ranking.positives.total for term in self._terms.values()]
        else:
            sizes = [1] * len(self._terms)
        return np.asarray(np.array(sizes) / sum(sizes))

    @cached_property
    def _pooled(self) -> Ranking:
        """The ranking of all classes' scores together, from which the micro average comes."""
        classes = list(self._cases.values())
        positive = np.concatenate([cases.positive for cases in classes])
        score = np.concatenate([cases.score for cases in classes])
        rows = np.tile(np.arange(len(classes[0].score)), len(classes))
        return rank(ScoredCases(positive, score, classes[0].weights.take(rows)))

    def _average(self, kind: str) -> Estimate:
        """Estimate the "micro", "macro" or "weighted" average of the classes' areas."""
        if kind == "micro":
            terms = [AreaTerm(cases, self._pooled) for cases in self._cases.values()]
            return pooled_area_estimate(self._area, terms, self._confidence)

        terms = list(self._terms.values())
        proportions = self._proportions(kind)
        tilts = np.zeros(len(terms))
        if kind == "weighted":
            # The classes' proportions vary from sample to sample too. A class's tilt is how far
            # one more of its cases moves the average through them.
            areas = np.array([self._area.of(term.ranking) for term in terms])
            positives = sum(term.ranking.positives.total for term in terms)
            tilts = (areas - proportions @ areas) / positives
        weighted_terms = [
            replace(term, factor=proportion, tilt=tilt)
            for term, proportion, tilt in zip(terms, proportions, tilts, strict=True)
        ]
        return mean_area_estimate(self._area, weighted_terms, self._confidence)

    def outline(self, average: str = "macro") -> tuple[Array, Array]:
        """Return x and y of an average curve, the area under which is that average."""
        check_choice("average", average, AVERAGES)
        return self._average_path(average, {} if average == "micro" else self._class_paths())

    def _class_paths(self) -> dict[str, tuple[Array, Array]]:
        """Return x and y of each class's line."""
        return {name: self._path_of(term.ranking) for name, term in self._terms.items()}

    def _average_path(
        self, kind: str, class_paths: dict[str, tuple[Array, Array]]
    ) -> tuple[Array, Array]:
        """Return x and y of an average's line. The "micro" one does not read `class_paths`."""
        if kind == "micro":
            return self._path_of(self._pooled)
        grid = common_grid(list(class_paths.values()))
        height = np.zeros(len(grid))
        for proportion, path in zip(self._proportions(kind), class_paths.values(), strict=True):
            height += proportion * np.interp(grid, *path)
        return np.maximum(grid, 0), height

    def _path_of(self, ranking: Ranking) -> tuple[Array, Array]:
        """Return x and y of the line of one ranking."""
        return curve_of(self._area, ranking, Confidence(None))._path()

    def _exported(self) -> list[str]:
        return [self._area.name, "averages", "per_class"]

    def _table(self) -> Any:
        averages = {f"{kind} average": area for kind, area in self.averages.items()}
        rows = [*self.per_class.items(), *averages.items()]
        return [{"class": name, **area.to_dict()} for name, area in rows]

    def _scalars(self) -> dict[str, float]:
        area = self._area.name
        averages = {f"{area}_{kind}": value for kind, value in self.averages.items()}
        return {**averages, **{f"{area}/{name}": value for name, value in self.per_class.items()}}

    def _summary(self) -> str:
        areas = (f"{kind} {self._area.name}={area}" for kind, area in self.averages.items())
        return ", ".join([f"{len(self._cases)} classes", *areas])


def read_averages(average: Any) -> tuple[str, ...]:
    """Check `average=`, which is one kind of average or several, and return it as a tuple."""
    is_several = isinstance(average, list | tuple) and len(average) > 0
    kinds = tuple(average) if is_several else (average,)
    for kind in kinds:
        check_choice("average", kind, AVERAGES)
    return kinds


def class_curves(
    area: Area, classes: ScoredClasses, kinds: tuple[str, ...], confidence: Confidence
) -> ClassCurves:
    """Rank each class's cases against the rest. `kinds` are the averages to report."""
    if "micro" in kinds and confidence.method == "bootstrap":
        raise ValueError('A micro average has no bootstrap. Leave out ci_method="bootstrap".')
    defined = {}
    for name, class_cases in classes.by_name.items():
        if name not in classes.rankings:  # a report's ROC and PR curves share them
            classes.rankings[name] = rank(class_cases, paired=True)
        ranking = classes.rankings[name]
        if ranking.positives.total and ranking.negatives.total:
            defined[name] = AreaTerm(class_cases, ranking)
    if not defined:
        raise ValueError("No class has both positive and negative cases, so none has a curve.")
    return ClassCurves(area, classes.by_name, defined, kinds, confidence)
