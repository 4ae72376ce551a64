"""Sums of a table's cells, such as its margins, for statistics that need nothing else of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalplots._typing import Array

_FEW = 80  # sums, up to which one product is faster than counting


class SparseRows(NamedTuple):
    """Rows of weights that are mostly 0, as a list of entries. Those in one place add up."""

    row: Array
    column: Array
    weight: Array
    shape: tuple[int, int]

    @classmethod
    def of(cls, table: Array) -> "SparseRows":
        """List the entries of a two-dimensional array that are not 0."""
        places = np.flatnonzero(table != 0)
        row, column = np.divmod(places, table.shape[1])
        return cls(row, column, table.take(places), table.shape)

    def dense(self) -> Array:
        """The rows as an ordinary array."""
        height, width = self.shape
        places = self.row * width + self.column
        table = np.bincount(places, self.weight, height * width)
        return table.astype(float, copy=False).reshape(self.shape)


@dataclass(frozen=True, eq=False)
class CellSums:
    """`size` sums of cells. Each cell adds to a few of them, which a column of `places` names."""

    places: Array
    factors: Array  # what a unit of the cell's weight adds at each of its places
    size: int

    def of(self, cells: Array) -> Array:
        """The sums of weights that have the shape (..., cells), along the last axis."""
        if self.size <= _FEW:
            return np.asarray(cells @ self._matrix)
        tables = SparseRows.of(cells.reshape(-1, cells.shape[-1]))
        return self.of_rows(tables).reshape(*cells.shape[:-1], self.size)

    def of_rows(self, rows: SparseRows) -> Array:
        """The sums of each row of cells, in time that follows the entries and not the cells."""
        terms = SparseRows(
            row=np.tile(rows.row, len(self.places)),
            column=self.places.take(rows.column, axis=1).ravel(),
            weight=(self.factors.take(rows.column, axis=1) * rows.weight).ravel(),
            shape=(rows.shape[0], self.size),
        )
        return terms.dense()

    @cached_property
    def _matrix(self) -> Array:
        """What each cell (rows) adds to each sum (columns)."""
        cells = np.arange(self.places.shape[1])
        matrix = np.zeros((len(cells), self.size))
        matrix[cells, self.places] = self.factors
        return matrix


def joined_sums(first: CellSums, second: CellSums) -> CellSums:
    """Two sets of sums of the same cells as one, with the second after the first."""
    places = np.concatenate([first.places, second.places + first.size])
    factors = np.concatenate([first.factors, second.factors])
    return CellSums(places, factors, first.size + second.size)
