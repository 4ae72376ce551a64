"""The size that a figure needs: to give it to one of ours, or to suggest it for the user's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.layout.context import ACROSS, DOWN
from evalplots._canvas.layout.slots import EDGE, GUTTER, OUTWARD, Slot, cell_of, page_size, size_of
from evalplots._canvas.layout.solver import Layout, Solver
from evalplots._canvas.state import AxesState, serve_fonts
from evalplots._typing import Array

LARGEST = np.array([24.0, 80.0])  # inches
_GROWTH = 1.12
_ROUNDS = 24
_NARROWER = (1, 0.88, 0.77)  # type scales


def _draft_solver(states: Sequence[AxesState]) -> Solver:
    """For the slots that a layout engine is going to give."""
    places = {}
    for state in states:
        cell = cell_of(state.ax)
        pad = EDGE + 0.6 * GUTTER * state.style.label_size * (len(states) > 1)
        room = cell - OUTWARD * min(pad, size_of(cell).min() / 9)
        places[state] = Slot(room, room, cell)
    letters = {state.ax: "a" for state in states if state.is_lettered}
    return Solver(places, letters, is_draft=True)


def draft(state: AxesState) -> None:
    """A first fit of one panel, so that its artists are there when a plot returns."""
    solver = _draft_solver([state])
    solver.finish(solver.best())
    state.ax.apply_aspect()
    state.placed = None
    serve_fonts(state)


def make_room(states: Sequence[AxesState]) -> None:
    """Give a figure of ours the width, and each of its rows the height, that its panels need."""
    figure: Any = states[0].ax.figure
    specs: list[Any] = [state.ax.get_subplotspec() for state in states]
    grid, rows = specs[0].get_gridspec(), np.array([spec.rowspan.start for spec in specs])
    for turn in range(_ROUNDS):
        solver, (width, height) = _draft_solver(states), figure.get_size_inches() * 72
        heights = height * np.array(grid.get_height_ratios()) / sum(grid.get_height_ratios())
        before = [width, *heights]
        # Small type is a journal's, whose column should keep its width if it can.
        for scale in _NARROWER if states[0].style.legend_size < 8 else _NARROWER[:1]:
            layout = solver.attempt(scale)
            if not any(ACROSS in ctx.crowded for ctx in layout):
                break
        else:
            width *= _GROWTH
        for row in np.unique(rows):
            heights[row] = _row_height(solver, layout, np.flatnonzero(rows == row), turn < 2)
        size = np.minimum([width, heights.sum()], 72 * LARGEST)
        heights *= size[DOWN] / heights.sum()
        if np.allclose([size[ACROSS], *heights], before, atol=1):
            break
        grid.set_height_ratios(heights.tolist())
        figure.set_size_inches(size / 72)
    # An engine shares out what is left between the margins.
    margins = states[0].usual_margins()[1::2].sum() + 2 * EDGE
    grid.set_height_ratios(np.maximum(heights - margins, 1).tolist())
    for state, spec in zip(states, specs, strict=True):
        state.ax.set_subplotspec(spec)


def _row_height(solver: Solver, layout: Layout, row: Array, may_shrink: bool) -> float:
    """That at which the row's panels have their shape, and more while any is crowded."""
    free, height = size_of(solver.aligned(np.array([ctx.margins for ctx in layout]))), 0.0
    has_curves = any(solver.states[i].is_framed for i in row)
    for i in row:
        state, present = solver.states[i], size_of(solver.slots[i].cell)[DOWN]
        shape = solver.aspect(i, np.ones(2))
        if shape is None and state.is_framed:
            shape = 1 / (state.spec.aspect or 1)
        if shape is not None and state.is_framed == has_curves:
            height = max(height, present + free[i, ACROSS] * min(shape, 1.6) - free[i, DOWN])
        if layout[i].preferred and not has_curves:
            height = max(height, present + layout[i].preferred - free[i, DOWN])
        # One of a fixed shape that is crowded both ways gets its height with its width.
        if DOWN in layout[i].crowded and not (shape and ACROSS in layout[i].crowded):
            height = max(height, present * _GROWTH)
    return float(height if height and may_shrink else max(height, present))


def size_to_hold(places: Mapping[AxesState, Slot], letters: Mapping[Axes, str]) -> Array | None:
    """A size of page, in points, at which the least type would leave nothing out."""
    page, factors = page_size(next(iter(places)).ax.figure), np.ones(2)
    while (page * factors < 72 * LARGEST.max()).all():
        larger = {state: slot.scaled(factors) for state, slot in places.items()}
        solver, ways = Solver(larger, letters, is_draft=True), set[int]()
        layout = solver.attempt(0)
        free = size_of(solver.aligned(np.array([ctx.margins for ctx in layout])))
        for i, ctx in enumerate(layout):
            shape = solver.aspect(i, free[i])
            for wanted in ctx.lost.values():
                # A box of a fixed shape needs only the length that holds it back.
                is_tied = shape is not None and len(wanted) == 2
                ways |= (
                    {int(free[i, DOWN] < (shape or 0) * free[i, ACROSS])} if is_tied else {*wanted}
                )
        if not ways:
            return np.asarray(page * factors * np.where(factors > 1, 1.04, 1))
        factors[list(ways)] *= _GROWTH
    return None
