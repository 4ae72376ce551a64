"""The size that a figure needs: to give it to one of ours, or to suggest it for the user's."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.layout.context import ACROSS, DOWN
from evalplots._canvas.layout.slots import (
    BOTTOM,
    EDGE,
    GUTTER,
    OUTWARD,
    TOP,
    Slot,
    cell_of,
    page_size,
    size_of,
    to_fractions,
)
from evalplots._canvas.layout.solver import Layout, Solver
from evalplots._canvas.spec import style_width
from evalplots._canvas.state import AxesState, serve_own_fonts
from evalplots._typing import Array

MM_PER_INCH = 25.4
LARGEST = np.array([24.0, 80.0])  # the width and height of a figure, in inches
_GROWTH = 1.12  # of a length that is too short, in each round
_ROUNDS = 24
_SHRINKING_ROUNDS = 2  # after these a row only grows, so that the search settles
_SMALLER_SCALES = (0.84, 0.72, 0.62)  # of type, to try before a figure outgrows its style's width
_TALLEST_ASPECT = 1.6  # the most height over width that a panel is given


def _draft_solver(states: Sequence[AxesState]) -> Solver:
    """A solver that needs no renderer, with slots like those that a layout engine will give."""
    slots = {}
    for state in states:
        cell = cell_of(state.ax)
        pad = EDGE
        if len(states) > 1:
            pad += 0.6 * GUTTER * state.style.label_size
        room = cell - OUTWARD * min(pad, size_of(cell).min() / 9)
        slots[state] = Slot(position=room, room=room, cell=cell)
    letters = {state.ax: "a" for state in states if state.is_lettered}
    return Solver(slots, letters, is_draft=True)


class Draft(NamedTuple):
    """A layout that was made with no renderer, and the solver that can finish it."""

    solver: Solver
    layout: Layout

    @property
    def is_best(self) -> bool:
        """Whether it has the largest type that its solver would try, and crowds no panel."""
        has_largest_type = self.layout[0].scale == self.solver.scales()[0]
        return has_largest_type and not any(ctx.crowded for ctx in self.layout)


def draft(states: Sequence[AxesState], tried: Draft | None = None) -> Layout:
    """Lay out panels provisionally, so that their artists are there when a plot returns.

    `tried` is a settled draft for the figure's present size. It is taken if none could be better.
    """
    if tried is None:
        solver = _draft_solver(states)
        # One pass makes the artists, unless the panel is so crowded that it would leave some out.
        tried = Draft(solver, solver.attempt(solver.scales()[0], passes=1))
    solver, layout = tried
    if not tried.is_best:
        layout = solver.best()
    for ctx in layout:
        ctx.ax.apply_aspect(to_fractions(ctx.ax.figure, ctx.box))
    solver.finish(layout)
    for state in states:
        state.placed = None
        serve_own_fonts(state)
    return layout


def make_room(states: Sequence[AxesState]) -> Draft | None:
    """Give a figure of ours the width, and each of its rows the height, that its panels need.

    Return the draft for that size, if the search has made one.
    """
    figure: Any = states[0].ax.figure
    specs: list[Any] = [state.ax.get_subplotspec() for state in states]
    grid = specs[0].get_gridspec()
    rows = np.array([spec.rowspan.start for spec in specs])
    settled = None
    for turn in range(_ROUNDS):
        width, height = figure.get_size_inches() * 72
        ratios = grid.get_height_ratios()
        heights = height * np.array(ratios) / sum(ratios)
        before = [width, *heights]

        solver = _draft_solver(states)
        layout = _attempt_within_width(solver)
        if _is_too_narrow(layout):
            width *= _GROWTH
        for row in np.unique(rows):
            panels = np.flatnonzero(rows == row)
            heights[row] = _row_height(solver, layout, panels, may_shrink=turn < _SHRINKING_ROUNDS)

        size = np.minimum([width, heights.sum()], 72 * LARGEST)
        heights *= size[DOWN] / heights.sum()
        if np.allclose([size[ACROSS], *heights], before, atol=1):
            settled = Draft(solver, layout)
            break
        grid.set_height_ratios(heights.tolist())
        figure.set_size_inches(size / 72)

    if len(heights) > 1:
        _share_out_height(states, heights)
    return settled


def _share_out_height(states: Sequence[AxesState], heights: Array) -> None:
    """Set the grid's ratios so that a layout engine gives the rows these heights, in points."""
    figure: Any = states[0].ax.figure
    # An engine shares out what is left between the margins.
    margins = states[0].usual_margins()[[BOTTOM, TOP]].sum() + 2 * EDGE
    # A row's margins shrink with its share, so a very low row would be left with too little.
    shares = np.maximum(heights - margins, 0.7 * margins)
    figure.set_figheight(min((shares + margins).sum() / 72, LARGEST[DOWN]))
    for state in states:
        spec: Any = state.ax.get_subplotspec()
        spec.get_gridspec().set_height_ratios(shares.tolist())
        state.ax.set_subplotspec(spec)


def _is_too_narrow(layout: Layout) -> bool:
    """Whether any panel needs more width."""
    return any(ACROSS in ctx.crowded for ctx in layout)


def _attempt_within_width(solver: Solver) -> Layout:
    """A layout at full type size; or at a smaller one, if that keeps the width of the style."""
    layout = solver.attempt(1)
    if style_width() is not None:
        for scale in _SMALLER_SCALES:
            if _is_too_narrow(layout):
                layout = solver.attempt(scale)
    return layout


def _free_sizes(solver: Solver, layout: Layout) -> Array:
    """The largest width and height that each Axes can have beside its text, one panel to a row."""
    margins = np.array([ctx.margins for ctx in layout])
    return size_of(solver.aligned(margins))


def _row_height(solver: Solver, layout: Layout, row: Array, may_shrink: bool) -> float:
    """The height, in points, at which a row's panels have their shape, or more if any is crowded.

    `row` holds the panels' indices. Where a row has curves, they alone decide on its shape.
    """
    free_sizes = _free_sizes(solver, layout)
    has_curves = any(solver.states[i].is_framed for i in row)
    needed = 0.0
    for i in row:
        state = solver.states[i]
        ctx = layout[i]
        present = size_of(solver.slots[i].cell)[DOWN]
        free_width, free_height = free_sizes[i]
        aspect = solver.aspect(i, np.ones(2))
        if aspect is None and state.is_framed:
            aspect = 1 / (state.spec.aspect or 1)

        if aspect is not None and state.is_framed == has_curves:
            shaped_height = free_width * min(aspect, _TALLEST_ASPECT)
            needed = max(needed, present + shaped_height - free_height)
        if ctx.preferred and not has_curves:
            needed = max(needed, present + (ctx.preferred - free_height) / ctx.height_share)
        # One of a fixed shape that is crowded both ways gets its height with its width.
        grows_with_width = aspect and ACROSS in ctx.crowded
        if DOWN in ctx.crowded and not grows_with_width:
            needed = max(needed, present * _GROWTH)
    if needed and may_shrink:
        return float(needed)
    return float(max(needed, present))


def size_to_hold(places: Mapping[AxesState, Slot], letters: Mapping[Axes, str]) -> Array | None:
    """A size of page, in points, at which the least type would leave nothing out; or None."""
    first_state = next(iter(places))
    page = page_size(first_state.ax.figure)
    factors = np.ones(2)
    while (page * factors < 72 * LARGEST.max()).all():
        larger = {state: slot.scaled(factors) for state, slot in places.items()}
        directions = _directions_to_grow(Solver(larger, letters, is_draft=True))
        if not directions:
            safety = np.where(factors > 1, 1.04, 1)
            return np.asarray(page * factors * safety)
        factors[list(directions)] *= _GROWTH
    return None


def _directions_to_grow(solver: Solver) -> set[int]:
    """The directions, ACROSS or DOWN, in which even the least type leaves something out."""
    layout = solver.attempt(0)
    free_sizes = _free_sizes(solver, layout)
    directions: set[int] = set()
    for i, ctx in enumerate(layout):
        aspect = solver.aspect(i, free_sizes[i])
        free_width, free_height = free_sizes[i]
        for wanted in ctx.lost.values():
            if aspect is not None and len(wanted) == 2:
                # A box of a fixed shape needs only the length that holds it back.
                directions.add(DOWN if free_height < aspect * free_width else ACROSS)
            else:
                directions.update(wanted)
    return directions
