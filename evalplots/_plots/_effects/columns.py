"""The user's own columns of a forest plot."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Array

_MOST_EXACT_DECIMALS = 3
_FIRST_YEAR, _END_OF_YEARS = 1800, 2200  # whole numbers in this range have no thousands mark


def column_texts(tr: Translator, columns: Mapping[str, Sequence[Any]]) -> dict[str, list[str]]:
    """Write the headers and cells of the user's columns as text."""
    return {escape_mathtext(header): _texts(tr, cells) for header, cells in columns.items()}


def _texts(tr: Translator, cells: Sequence[Any]) -> list[str]:
    """Write one column's cells, with the same number of decimals for all its numbers."""
    numbers = np.array([cell for cell in cells if _is_number(cell)], float)
    decimals = _shared_decimals(numbers)
    are_years = decimals == 0 and ((numbers >= _FIRST_YEAR) & (numbers < _END_OF_YEARS)).all()

    texts = []
    for cell in cells:
        if not _is_number(cell):
            texts.append(escape_mathtext(cell))
        elif are_years:
            texts.append(f"{cell:.0f}")
        elif 0 < abs(cell) < 10.0**-decimals:  # too small for those decimals
            texts.append(tr.significant(cell, 1))
        else:
            texts.append(tr.count(cell, decimals))
    return texts


def _is_number(cell: Any) -> bool:
    """Tell whether a cell is a real number, and no bool."""
    return isinstance(cell, Real) and not isinstance(cell, bool)


def _shared_decimals(numbers: Array) -> int:
    """Return the decimals as typed, up to three, or else enough for three digits of the median."""
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    for decimals in range(_MOST_EXACT_DECIMALS + 1):
        if np.allclose(sizes.round(decimals), sizes, rtol=1e-7, atol=0):
            return decimals
    return max(2 - math.floor(math.log10(np.median(sizes))), 0)
