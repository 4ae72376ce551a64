"""Putting a confusion matrix's classes in a telling order, and choosing the most confused."""

from dataclasses import replace

import numpy as np

from evalplots._inputs.classes import Classes
from evalplots._inputs.options import read_count
from evalplots._stats.arithmetic import divide
from evalplots._typing import Array
from evalplots._validation import check_choice
from evalplots.metrics._classification.confusion import Confusion

_MOST_OPTIMISED = 300  # classes; the best order of a tree's leaves takes cubic time


def arranged(matrix: Confusion, order: str | None, top: int | None) -> Confusion:
    check_choice("order", order, (None, "support", "recall", "confusion"))
    # A detector's background is no class to choose or to move: it stays after the others.
    fixed = int(matrix._background is not None)
    if top is not None and read_count(top, "top") < matrix._class_set.listed - fixed:
        matrix = _showing(matrix, np.sort(_most_confused(matrix, fixed)[:top]))
    if order is None:
        return matrix
    listed = matrix._class_set.listed - fixed
    right, true, *_ = (totals[:listed] for totals in matrix._cells.margins())
    if order == "confusion":
        return _showing(matrix, _clustered(matrix.normalized("true")[:listed, :listed]))
    key = -true if order == "support" else divide(right, true)
    return _showing(matrix, np.argsort(key, kind="stable"))


def _most_confused(matrix: Confusion, fixed: int) -> Array:
    """The classes, by the largest error that each has a part in, so that pairs stay whole."""
    cells, listed = matrix._cells, matrix._class_set.listed - fixed
    errors = cells.counted.total * (cells.true != cells.predicted)
    worst = np.argsort(-errors, kind="stable")[: np.count_nonzero(errors)]
    by_support = np.argsort(-cells.margins().true, kind="stable")
    ranked = np.append(np.column_stack([cells.true, cells.predicted])[worst], by_support)
    return np.array(list(dict.fromkeys(ranked[ranked < listed].tolist())))


def _clustered(proportions: Array) -> Array:
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    if len(proportions) < 3:
        return np.arange(len(proportions))
    proportions = np.nan_to_num(proportions)
    apart = squareform(1 - np.sqrt((proportions + proportions.T) / 2), checks=False)
    tree = linkage(apart, "average", optimal_ordering=len(proportions) <= _MOST_OPTIMISED)
    return np.asarray(leaves_list(tree))


def _showing(matrix: Confusion, shown: Array) -> Confusion:
    """The matrix with these classes first, in this order, and the others gathered."""
    old, cells = matrix._class_set, matrix._cells
    if matrix._background is not None:
        shown = np.append(shown, matrix._background)
    order = np.append(shown, np.setdiff1d(np.arange(len(old)), shown))
    place = np.argsort(order)
    keys, names = (tuple(column[i] for i in order) for column in (old.keys, old.names))
    return replace(
        matrix,
        _class_set=Classes(keys, names, len(shown), old.unlisted),
        _cells=replace(cells, true=place[cells.true], predicted=place[cells.predicted]),
        _positive=None if matrix._positive is None else int(place[matrix._positive]),
    )


def without_absent(matrix: Confusion) -> Confusion:
    """The matrix less the listed classes that are neither true nor predicted of any case."""
    old, cells, margins = matrix._class_set, matrix._cells, matrix._cells.margins()
    occurs = margins.true + margins.predicted > 0
    occurs[old.listed - (matrix._background is not None) :] = True
    kept, place = np.flatnonzero(occurs), np.cumsum(occurs) - 1
    keys, names = (tuple(column[i] for i in kept) for column in (old.keys, old.names))
    cells = replace(cells, true=place[cells.true], predicted=place[cells.predicted], size=len(kept))
    classes = Classes(keys, names, int(occurs[: old.listed].sum()), old.unlisted)
    return replace(matrix, _class_set=classes, _cells=cells)
