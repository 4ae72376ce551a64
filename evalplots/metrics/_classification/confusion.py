"""Confusion matrices and the metrics that follow from them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NoReturn

import numpy as np

from evalplots._inputs.classes import BACKGROUND, Classes
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.samples import Sample, Weights
from evalplots._inputs.scored import YES_NO
from evalplots._inputs.tables import check_class_count
from evalplots._stats.arithmetic import as_counts, divide
from evalplots._stats.label_metrics import BY_CLASS, OVERALL, Margins, SparseConfusion, merge_cells
from evalplots._typing import Array
from evalplots._validation import check_choice, listing
from evalplots.metrics._classification.thresholds import OperatingPoint, point_of
from evalplots.metrics._estimates.labels import class_estimates, label_estimate
from evalplots.metrics._estimates.multilabel import AVERAGES, RATES, LabelCounts, LabelledCases
from evalplots.metrics._per_class import SYNONYMS, MetricsByClass
from evalplots.metrics._result import Estimate, Result, ScoredResult, cached_array


class _Metric:
    """A property that gives the metric of its own name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, matrix: "Confusion | None", owner: type) -> Estimate:
        if matrix is None:  # looked up on the class
            return self  # type: ignore[return-value]
        return matrix._metric(SYNONYMS.get(self.name, self.name))


@dataclass(frozen=True, repr=False, eq=False)
class Confusion(ScoredResult):
    """A confusion matrix. Its metrics count every class, also those gathered as "other".

    Results of batches or shards add up with ``+``, also where their classes differ.

    Attributes
    ----------
    counts : ndarray
        Rows are true classes and columns predicted ones.
    classes : list of str
        The names of the rows and columns.
    accuracy, balanced_accuracy, mcc, kappa : Estimate
    precision, recall, specificity, npv, f1, lr_positive, lr_negative : Estimate
        Of the positive class. For other classes and averages, see `per_class` and `average`.
    sensitivity, ppv : Estimate
        Other names of recall and precision.
    per_class : mapping
        ``per_class("recall")`` has each class's recall, and ``per_class["cat"]`` has that class's
        precision, recall, specificity, npv and f1.
    point : OperatingPoint or None
        Where scores were cut, if they were.
    """

    _cells: SparseConfusion
    _class_set: Classes
    _positive: int | None
    _confidence: Confidence
    point: OperatingPoint | None = None
    _known_sample: Sample | None = None
    _is_of_highest_scores: bool = False  # whether each case's top score gave its predicted class
    # The estimates made so far. A changed copy starts with none.
    _known: dict[tuple[str, int | str], Estimate] = field(default_factory=dict, init=False)
    _known_by_class: dict[str, list[Estimate]] = field(default_factory=dict, init=False)

    @property
    def _sample(self) -> Sample:
        """The cases that a caption states."""
        if self._known_sample is not None:
            return self._known_sample
        counted = self._cells.counted
        class_sizes = self._cells.margins().true
        positive = self._positive
        name = None if positive is None else self._class_set.names[positive]
        groups = counted.df
        if groups:
            groups += 1  # the degrees of freedom are one fewer than the groups

        is_fractional = (class_sizes % 1).any()
        if counted.weighted or is_fractional or self._background is not None:
            return Sample(
                None, None, name, groups, counted.weighted
            )  # the cells do not count cases
        events = None if positive is None else int(class_sizes[positive])
        negative = self._class_set.other_than(name)
        return Sample(int(class_sizes.sum()), events, name, groups, negative=negative)

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return self._cells.counted.dropped

    @property
    def softmax(self) -> bool:
        """Whether logits got a softmax before they were cut at the threshold."""
        return self.point is not None and self.point.softmax

    @property
    def has_other(self) -> bool:
        """Whether the last row and column gather the classes that are not shown."""
        return self._class_set.listed < len(self._class_set)

    @property
    def classes(self) -> list[str]:
        """The names of the rows and columns."""
        return self._names("other", "background")

    @cached_property
    def _named_cells(self) -> frozenset[tuple[str, str, float]]:
        """The true class, the predicted class and the count of each cell with any."""
        classes = self.classes
        return frozenset(
            (classes[true], classes[predicted], self.counts[true, predicted].item())
            for true, predicted in np.argwhere(self.counts)
        )

    def _names(self, other: str, background: str) -> list[str]:
        """Return the names of the rows and columns, with these words for the two special ones."""
        names = self._class_set.shown(other)
        if self._background is not None:
            names[self._background] = self._class_set.unused(background)
        return names

    @property
    def _background(self) -> int | None:
        """The position of a detector's "no object" class."""
        return self._class_set.listed - 1 if BACKGROUND in self._class_set.keys else None

    @cached_array
    def counts(self) -> Array:
        """The matrix: rows are true classes and columns predicted ones."""
        size = len(self.classes)
        check_class_count(size)
        other = self._class_set.listed  # the position that gathers the classes that are not shown
        cell = np.minimum(self._cells.true, other) * size + np.minimum(self._cells.predicted, other)
        cases = as_counts(self._cells.counted.as_given)
        counts = np.zeros(size * size, cases.dtype)
        np.add.at(counts, cell, cases)
        return counts.reshape(size, size)

    @property
    def other_right(self) -> float:
        """How much of the other/other cell was classified right."""
        return float(self._margins.right[self._class_set.listed :].sum())

    @cached_property
    def _margins(self) -> Margins:
        """Each class's true, predicted and right cases."""
        return Margins.of(self._cells.by_class.summed(self._cells.counted.as_given))

    def normalized(self, by: str = "true") -> Array:
        """Return proportions of each row ("true"), each column ("pred") or the total ("all")."""
        check_choice("normalize", by, ("true", "pred", "all"))
        return divide(self.counts, self._totals(by))

    def _totals(self, by: str) -> Array:
        """Return the sums of each row ("true"), each column ("pred") or all cells ("all")."""
        axis = {"true": 1, "pred": 0, "all": None}[by]
        return np.asarray(self.counts.sum(axis=axis, keepdims=True))

    @property
    def per_class(self) -> MetricsByClass:
        """Each class's precision, recall, specificity, npv and f1 against the rest."""
        return MetricsByClass(self._class_set.names, BY_CLASS, self._class_estimates)

    def _class_estimates(self, metric: str) -> list[Estimate]:
        """Estimate a metric of every class, once for both a figure and its table."""
        if metric not in self._known_by_class:
            self._known_by_class[metric] = class_estimates(self._cells, metric, self._confidence)
        return self._known_by_class[metric]

    def average(self, metric: str, kind: str = "macro") -> Estimate:
        """Return the "macro" or "weighted" mean of a metric over the classes.

        A class that is never predicted counts with a precision of 0. Left out are a class where
        another metric is undefined, and one that `classes` omits and that is never true.
        """
        check_choice("metric", metric, (*BY_CLASS, *SYNONYMS))
        check_choice("kind", kind, ("macro", "weighted"))
        return self._estimate(SYNONYMS.get(metric, metric), kind)

    def one_against_rest(self) -> "ClassMatrices":
        """Return a 2×2 matrix for each class that is shown."""
        cells = self._cells
        matrices = {}
        for code, name in enumerate(self._class_set.names[: self._class_set.listed]):
            merged = merge_cells([(cells, cells.true == code, cells.predicted == code)], 2)
            matrices[name] = Confusion(merged, YES_NO, 1, self._confidence)
        return ClassMatrices(matrices)

    def __add__(self, other: object) -> "Confusion":
        """Return the matrix of both results' cases, over the union of their classes."""
        if not isinstance(other, Confusion):
            return NotImplemented
        parts = (self, other)
        _check_can_be_added(self, other)
        classes = self._class_set.union(other._class_set)
        pos_label = _shared_pos_label(parts)

        recoded = []
        for part in parts:
            new_code = classes.places(part._class_set.keys)
            cells = part._cells
            recoded.append((cells, new_code[cells.true], new_code[cells.predicted]))
        merged = merge_cells(recoded, len(classes))

        # The sum has no intervals if either part has none.
        confidence = other._confidence if other._confidence.level is None else self._confidence
        confidence = replace(confidence, search=self._confidence.search or other._confidence.search)
        total = Confusion(merged, classes, classes.find(pos_label), confidence)
        if self.point is None or total._positive is None:
            return total
        return replace(total, point=point_of(merged, total._positive, self.point, confidence))

    @property
    def _named_positive(self) -> bool:
        """Whether the positive class is another than the one that would be inferred."""
        return self._positive != self._class_set.find(None)

    def _at_level(self, ci: float | None) -> "Confusion":
        """Return the same matrix, with intervals of the level `ci`."""
        level = read_confidence(ci).level
        if self._confidence.few_groups:
            return self
        if level is not None and self._confidence.level is None:
            raise ValueError("This result was computed with no intervals, so ci= cannot apply.")
        return replace(self, _confidence=replace(self._confidence, level=level))

    def _estimate(self, metric: str, of: int | str) -> Estimate:
        """Estimate a metric `of` the class with this code, or of the average with this name."""
        if (metric, of) not in self._known:
            self._known[metric, of] = label_estimate(
                self._cells, metric, of, self._confidence, self._class_set.is_listed
            )
        return self._known[metric, of]

    @property
    def _never_predicted(self) -> int:
        """The number of classes that the average precision counts as 0."""
        return int(np.count_nonzero((self._margins.true > 0) & (self._margins.predicted == 0)))

    def _metric(self, metric: str) -> Estimate:
        """Estimate a metric of the whole matrix or, if it is per class, of the positive class."""
        if metric in OVERALL:
            return self._estimate(metric, "macro")
        if self._positive is None:
            raise ValueError(
                f"{metric} needs a positive class. Name one of {listing(self._class_set.keys)} "
                f"with pos_label=, or use .per_class({metric!r}) or .average({metric!r})."
            )
        return self._estimate(metric, self._positive)

    accuracy = _Metric()
    balanced_accuracy = _Metric()
    mcc = _Metric()
    kappa = _Metric()
    precision = _Metric()
    ppv = _Metric()
    recall = _Metric()
    sensitivity = _Metric()
    specificity = _Metric()
    npv = _Metric()
    f1 = _Metric()
    lr_positive = _Metric()
    lr_negative = _Metric()

    def _exported(self) -> list[str]:
        of_positive = () if self._positive is None else BY_CLASS
        return ["classes", "counts", *OVERALL, *of_positive, "point"]

    def _table(self) -> Any:
        from pandas import DataFrame

        frame = DataFrame(self.counts, index=self.classes, columns=self.classes)
        return frame.rename_axis(index="true", columns="predicted")

    def _scalars(self) -> dict[str, float]:
        margins = self._cells.margins()
        is_listed = self._class_set.is_listed
        numbers = {metric: margins.value(metric, "macro", is_listed) for metric in OVERALL}
        if self._positive is not None:
            numbers |= {metric: margins.value(metric, self._positive) for metric in BY_CLASS}
        for kind, metric in product(("macro", "weighted"), RATES):
            numbers[f"{metric}_{kind}"] = margins.value(metric, kind, is_listed)
        return {name: float(value) for name, value in numbers.items()}

    def _summary(self) -> str:
        return f"{len(self._class_set)} classes, accuracy={self.accuracy}"


def _check_can_be_added(first: Confusion, second: Confusion) -> None:
    """Refuse to add matrices that were cut at different thresholds, or that have groups."""
    if _cut_of(first) != _cut_of(second):
        raise ValueError("These matrices were cut at different thresholds, so they do not add.")
    if any(matrix._cells.counted.subjects is not None for matrix in (first, second)):
        raise ValueError("Matrices with groups= do not add up: one subject may be in both.")


def _cut_of(matrix: Confusion) -> tuple[float, str] | None:
    """Return the threshold and the direction that made a matrix; None if it came from labels."""
    if matrix.point is None:
        return None
    return matrix.point.threshold, matrix.point.direction


def _shared_pos_label(matrices: tuple[Confusion, ...]) -> Any:
    """Return the positive class that the user named for any of the matrices, or None."""
    named = set()
    for matrix in matrices:
        if matrix._named_positive:
            named.add(matrix._class_set.keys[matrix._positive])  # type: ignore[index]
    if len(named) > 1:
        raise ValueError(f"These matrices have different positive classes: {listing(named)}.")
    return next(iter(named), None)


@dataclass(frozen=True, repr=False, eq=False)
class ClassMatrices(Result):
    """A 2×2 matrix for each label, or for each class against the rest.

    Attributes
    ----------
    matrices : dict of str to Confusion
    classes : list of str
    counts : ndarray
        One ``[[TN, FP], [FN, TP]]`` for each, as scikit-learn's ``multilabel_confusion_matrix``.
    per_class : mapping
        ``per_class("recall")`` has each label's recall, and ``per_class["cat"]`` has that label's
        precision, recall, specificity, npv and f1.
    """

    matrices: dict[str, Confusion]
    _cases: LabelledCases | None = None  # which the intervals of averages need

    @property
    def per_class(self) -> MetricsByClass:
        """Each label's precision, recall, specificity, npv and f1."""

        def estimates(metric: str) -> Iterable[Estimate]:
            return (matrix._metric(metric) for matrix in self.matrices.values())

        return MetricsByClass(self.classes, BY_CLASS, estimates)

    def average(self, metric: str, kind: str = "macro") -> Estimate:
        """Return the "micro", "macro" or "weighted" average of precision, recall or f1.

        As in scikit-learn, a label's undefined value counts as 0. A sum of results with weights,
        and the classes of one matrix against the rest, give no interval.
        """
        check_choice("metric", metric, (*RATES, *SYNONYMS))
        check_choice("kind", kind, AVERAGES)
        rate = SYNONYMS.get(metric, metric)
        if self._cases is None:
            return Estimate(self._label_counts.average(rate, kind))
        # A threshold that was chosen for each label has flattered all of them together.
        is_chosen = any(matrix._confidence.search for matrix in self.matrices.values())
        return self._cases.average(rate, kind, Confidence(None) if is_chosen else self._confidence)

    @property
    def _label_counts(self) -> LabelCounts:
        """Each label's true positives, false positives and false negatives."""
        _, fp, fn, tp = self.counts.reshape(-1, 4).T
        return LabelCounts(tp, fp, fn)

    def _at_level(self, ci: float | None) -> "ClassMatrices":
        """Return the same matrices, with intervals of the level `ci`."""
        matrices = {name: matrix._at_level(ci) for name, matrix in self.matrices.items()}
        return replace(self, matrices=matrices)

    @property
    def classes(self) -> list[str]:
        """The labels' names."""
        return list(self.matrices)

    @property
    def counts(self) -> Array:
        """The matrices, stacked."""
        return np.array([matrix.counts for matrix in self.matrices.values()])

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return next(iter(self.matrices.values())).dropped

    @property
    def _sample(self) -> Sample:
        """The cases that a caption states."""
        first = next(iter(self.matrices.values()))
        return first._sample._replace(events=None, positive=None, truth=None)

    @property
    def _confidence(self) -> Confidence:
        """How the intervals are made."""
        return next(iter(self.matrices.values()))._confidence

    def __getattr__(self, name: str) -> NoReturn:
        """Raise an AttributeError that says where to look instead.

        Having this method also lets type checkers accept ``confusion(y, predicted).accuracy``.
        """
        raise AttributeError(
            f"ClassMatrices has no {name!r}. See each label's in .matrices, or use "
            '.per_class("f1") or .average("f1", "micro").'
        )

    def __add__(self, other: object) -> "ClassMatrices":
        if not isinstance(other, ClassMatrices):
            return NotImplemented
        if set(self.classes) != set(other.classes):
            raise ValueError("Only results with the same labels add up.")
        sums = {name: matrix + other.matrices[name] for name, matrix in self.matrices.items()}
        return ClassMatrices(sums, self._cases_with(other))

    def _cases_with(self, other: "ClassMatrices") -> LabelledCases | None:
        """Return the cases of both results, if each has them and every row is one plain case."""
        ours, theirs = self._cases, other._cases
        if ours is None or theirs is None:
            return None
        if ours.weights.weight_sum is not None or theirs.weights.weight_sum is not None:
            return None
        columns = [other.classes.index(name) for name in self.classes]
        true = np.concatenate([ours.true, theirs.true[:, columns]])
        predicted = np.concatenate([ours.predicted, theirs.predicted[:, columns]])
        return LabelledCases(true, predicted, Weights())

    def _scalars(self) -> dict[str, float]:
        counts = self._label_counts
        pairs = product(AVERAGES, RATES)
        return {f"{rate}_{kind}": counts.average(rate, kind) for kind, rate in pairs}

    def _exported(self) -> list[str]:
        return ["classes", "counts"]

    def _table(self) -> Any:
        tn, fp, fn, tp = self.counts.reshape(-1, 4).T
        return {"class": self.classes, "tn": tn, "fp": fp, "fn": fn, "tp": tp}

    def _summary(self) -> str:
        return listing(self.classes)


def check_two_classes(classes: Classes) -> None:
    """Raise unless there are exactly two classes, as a threshold needs."""
    if len(classes) != 2:
        raise ValueError(
            f"A threshold cuts scores into two classes, but there are {len(classes)} "
            f"({listing(classes.keys)}). Pass predicted labels, or a two-class y_true."
        )
