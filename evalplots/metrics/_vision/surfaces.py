"""Distances between the surfaces of structures, as MedPy defines them."""

from collections.abc import Iterable, Iterator

import numpy as np

from evalplots._typing import Array


def surface_distances(
    true: Array, pred: Array, values: Iterable[int], spacing: Array
) -> Iterator[tuple[float, float]]:
    """HD95 and ASSD of each structure, which must be in both maps.

    Both are taken over the distances of the two directions together.
    """
    from scipy.spatial import KDTree

    sides = [_surfaces(labels) for labels in (true, pred)]
    for value in values:
        a, b = (cells[slice(*labels.searchsorted([value, value + 1]))] for cells, labels in sides)
        distances = []
        for start, end in ((a, b), (b, a)):
            apart = start[~np.isin(start, end, assume_unique=True, kind="sort")]
            here, there = (
                np.column_stack(np.unravel_index(cells, true.shape)) * spacing
                for cells in (apart, end)
            )
            tree = KDTree(there, balanced_tree=False, compact_nodes=False)
            distances += [tree.query(here)[0], np.zeros(len(start) - len(apart))]
        both = np.concatenate(distances)
        yield float(np.percentile(both, 95)), float(both.mean())


def _surfaces(labels: Array) -> tuple[Array, Array]:
    """The cells that have a face on another label or on the map's edge, in order of label."""
    is_surface = np.zeros(labels.shape, bool)
    for axis in range(labels.ndim):
        own, marks = np.moveaxis(labels, axis, 0), np.moveaxis(is_surface, axis, 0)
        changes = own[1:] != own[:-1]
        marks[1:] |= changes
        marks[:-1] |= changes
        marks[[0, -1]] = True
    cells, values = np.flatnonzero(is_surface), labels[is_surface]
    order = np.argsort(values, kind="stable")
    return cells[order], values[order].astype(np.int64)
