"""The user's own columns of a forest plot."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared.translations import Translator


def column_texts(tr: Translator, columns: Mapping[str, Sequence[Any]]) -> dict[str, list[str]]:
    return {escape_mathtext(header): _texts(tr, cells) for header, cells in columns.items()}


def _texts(tr: Translator, cells: Sequence[Any]) -> list[str]:
    """A column's numbers share their decimals: as typed up to three, and else three digits."""
    are_numbers = [isinstance(cell, Real) and not isinstance(cell, bool) for cell in cells]
    values = np.array(
        [c for c, is_number in zip(cells, are_numbers, strict=True) if is_number], float
    )
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    decimals = next((d for d in range(4) if np.allclose(sizes.round(d), sizes, 1e-7, 0)), None)
    if decimals is None:
        decimals = max(2 - math.floor(math.log10(np.median(sizes))), 0)
    are_years = not decimals and ((values >= 1800) & (values < 2200)).all()

    def text(number: float) -> str:
        if are_years:
            return f"{number:.0f}"
        return (
            tr.significant(number, 1)
            if 0 < abs(number) < 10.0**-decimals
            else tr.count(number, decimals)
        )

    return [
        text(c) if is_number else escape_mathtext(c)
        for c, is_number in zip(cells, are_numbers, strict=True)
    ]
