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
    """Return the matrix with only its `top` most confused classes shown, in the given `order`."""
    check_choice("order", order, (None, "support", "recall", "confusion"))
    if top is not None and read_count(top, "top") < _movable_classes(matrix):
        matrix = _showing(matrix, np.sort(_most_confused(matrix)[:top]))
    if order is None:
        return matrix

    movable = _movable_classes(matrix)
    if order == "confusion":
        proportions = matrix.normalized("true")[:movable, :movable]
        return _showing(matrix, _clustered(proportions))
    margins = matrix._cells.margins()
    support = margins.true[:movable]
    sort_key = -support if order == "support" else divide(margins.right[:movable], support)
    return _showing(matrix, np.argsort(sort_key, kind="stable"))


def _movable_classes(matrix: Confusion) -> int:
    """Count the classes that are shown, except a detector's background, which stays last."""
    if matrix._background is None:
        return matrix._class_set.listed
    return matrix._class_set.listed - 1


def _most_confused(matrix: Confusion) -> Array:
    """Return the classes' codes, ordered by the largest error that each has a part in.

    The two classes of an error thus stay together. Classes with no errors follow, largest first.
    """
    cells = matrix._cells
    errors = np.where(cells.true != cells.predicted, cells.counted.total, 0)
    worst_cells = np.argsort(-errors, kind="stable")[: np.count_nonzero(errors)]
    confused_pairs = np.column_stack([cells.true, cells.predicted])[worst_cells]
    by_support = np.argsort(-cells.margins().true, kind="stable")
    ranked = np.append(confused_pairs, by_support)
    ranked = ranked[ranked < _movable_classes(matrix)]
    without_repeats = dict.fromkeys(ranked.tolist())
    return np.array(list(without_repeats))


def _clustered(proportions: Array) -> Array:
    """Return an order of the classes in which those that are confused are neighbours.

    `proportions` is the row-normalised matrix. The order is that of average-linkage clustering.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    if len(proportions) < 3:
        return np.arange(len(proportions))
    proportions = np.nan_to_num(proportions)
    similarity = np.sqrt((proportions + proportions.T) / 2)
    distances = squareform(1 - similarity, checks=False)
    tree = linkage(distances, "average", optimal_ordering=len(proportions) <= _MOST_OPTIMISED)
    return np.asarray(leaves_list(tree))


def _showing(matrix: Confusion, shown: Array) -> Confusion:
    """Return the matrix with the classes `shown` first, in that order, and the rest as "other"."""
    classes = matrix._class_set
    cells = matrix._cells
    if matrix._background is not None:
        shown = np.append(shown, matrix._background)
    hidden = np.setdiff1d(np.arange(len(classes)), shown)
    order = np.append(shown, hidden)
    new_code = np.argsort(order)
    return replace(
        matrix,
        _class_set=_select_classes(classes, order, listed=len(shown)),
        _cells=replace(cells, true=new_code[cells.true], predicted=new_code[cells.predicted]),
        _positive=None if matrix._positive is None else int(new_code[matrix._positive]),
    )


def _select_classes(classes: Classes, codes: Array, listed: int) -> Classes:
    """Return the classes that have these codes, of which the first `listed` are shown."""
    keys = tuple(classes.keys[code] for code in codes)
    names = tuple(classes.names[code] for code in codes)
    return Classes(keys, names, listed, classes.unlisted)


def without_absent(matrix: Confusion) -> Confusion:
    """Drop the listed classes that are neither the true nor the predicted class of any case."""
    classes = matrix._class_set
    cells = matrix._cells
    margins = cells.margins()
    is_kept = margins.true + margins.predicted > 0
    is_kept[_movable_classes(matrix) :] = True
    kept = np.flatnonzero(is_kept)
    new_code = np.cumsum(is_kept) - 1
    return replace(
        matrix,
        _class_set=_select_classes(classes, kept, listed=int(is_kept[: classes.listed].sum())),
        _cells=replace(
            cells, true=new_code[cells.true], predicted=new_code[cells.predicted], size=len(kept)
        ),
    )
