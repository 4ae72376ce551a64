"""Columns that were computed from another before the fit, such as a square.

To the model each is a variable of its own, but none can move while the other is held fixed.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.polynomial import Polynomial

from evalplots._typing import Array
from evalplots.metrics._effects.terms import Term

_MOST_TURNS = 2  # those of a cubic
_FEWEST_VALUES = 8  # with fewer, an unrelated column could follow another by chance
_SCREENED_ROWS = 50  # a first look at about this many rows rules out most pairs cheaply
_HIGHEST_DEGREE = 4


def is_function_of(x: Array, column: Array) -> bool:
    """Whether `column` is a curve or a step in `x`: alike where x is, and with few turns."""
    if not _turns_seldom(x, column[:, None])[0]:
        return False
    values, counts = np.unique(column, return_counts=True)
    off_the_mode = column != values[counts.argmax()]
    return len(np.unique(x[off_the_mode])) >= _FEWEST_VALUES


def _turns_seldom(x: Array, columns: Array) -> Array:
    """For each column, whether it has one value at each x and seldom changes direction."""
    order = np.argsort(x)
    steps = np.sign(np.diff(columns[order], axis=0))
    is_consistent = ~steps[np.diff(x[order]) == 0].any(axis=0)
    # A flat stretch keeps the direction before it.
    positions = np.arange(len(steps))[:, None]
    last_move = np.maximum.accumulate(np.where(steps != 0, positions, 0), axis=0)
    directions = np.take_along_axis(steps, last_move, axis=0)
    turns = (directions[1:] * directions[:-1] < 0).sum(axis=0)
    return np.asarray(is_consistent & (turns <= _MOST_TURNS))


def polynomial_in(x: Array, column: Array) -> Polynomial | None:
    """The polynomial of degree 2 to 4 that gives `column` from `x`, but for rounding."""
    distinct = len(np.unique(x))
    if distinct < 3 or not _turns_seldom(x, column[:, None])[0]:
        return None
    if np.allclose(column, x**2, rtol=1e-6, atol=0):  # telling even with a few doses
        return Polynomial([0, 0, 1])
    bend = np.abs(column - Polynomial.fit(x, column, 1)(x)).max()
    if bend < 1e-6 * np.ptp(column) or len(np.unique(column)) < 3:
        return None
    for degree in range(2, min(_HIGHEST_DEGREE, distinct - 3) + 1):
        polynomial = Polynomial.fit(x, column, degree)
        if np.abs(column - polynomial(x)).max() < 1e-3 * bend:
            return polynomial
    return None


def derived_variables(terms: Sequence[Term], design: Array) -> dict[str, str]:
    """Each variable that was computed from another, with that other's name.

    A polynomial shows itself. Any other curve must also bear the other's name, as "log_dose"
    does, since two measurements may rise together.
    """
    screened = design[:: max(len(design) // _SCREENED_ROWS, 1)]
    places = _numeric_places(terms, screened)
    places.sort(key=lambda i: len(terms[i].inputs[0]))  # "age" is the source of "age2"
    if len(places) < 2 or not np.isfinite(screened).all():
        return {}

    origins: dict[str, str] = {}
    for number, place in enumerate(places):
        (variable,) = terms[place].inputs
        x = design[:, place]
        later = np.array(places[number + 1 :], int)
        candidates = later[_turns_seldom(screened[:, place], screened[:, later])]
        for candidate in candidates:
            (name,) = terms[candidate].inputs
            if name == variable or name in origins:
                continue
            column = design[:, candidate]
            is_named_curve = variable.casefold() in name.casefold() and _is_curve_of(x, column)
            if is_named_curve or polynomial_in(x, column) is not None:
                origins[name] = origins.get(variable, variable)
    return origins


def _numeric_places(terms: Sequence[Term], design: Array) -> list[int]:
    """List the positions of the terms of one numeric variable, leaving out 0/1 indicators."""
    places = []
    for i, term in enumerate(terms):
        is_one_number = len(term.parts) == 1 and len(term.inputs) == 1
        if is_one_number and not np.isin(design[:, i], (0, 1)).all():
            places.append(i)
    return places


def _is_curve_of(x: Array, column: Array) -> bool:
    """Tell whether `column` is a function of `x` other than a straight line.

    A straight line is a duplicate, which is reported as not estimable.
    """
    return is_function_of(x, column) and abs(np.corrcoef(x, column)[0, 1]) < 1 - 1e-12


def with_origins(terms: Sequence[Term], origins: dict[str, str]) -> list[Term]:
    """The terms, with each derived input replaced by the variable that it comes from."""
    traced = []
    for term in terms:
        inputs = dict.fromkeys(origins.get(variable, variable) for variable in term.inputs)
        traced.append(replace(term, inputs=tuple(inputs)))
    return traced
