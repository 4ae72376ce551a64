"""One type scale for all panels, and a box for each, so that their edges line up."""

from collections.abc import Callable, Mapping
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext
from evalplots._canvas.layout.slots import (
    BOTTOM,
    LEFT,
    OUTWARD,
    TOP,
    Slot,
    size_of,
    text_scale,
    to_fractions,
    usual_margins,
)
from evalplots._canvas.state import AxesState, shared_decimals
from evalplots._canvas.text import MIN_SIZE
from evalplots._typing import Array

_FREE_PASSES = 3  # after these the margins only grow, so that the search must end
_PASSES = 7
_LONG = 1.5  # a slot this many times as long as wide is filled, even by a unit square
_ALIKE = 0.75  # a panel shrinks this far at most, to match one in another row
_STEP = 0.93  # from one type scale to the next

Layout = list[LayoutContext]


class Solver:
    """Text is measured from the fonts' own advances, so an attempt needs no renderer."""

    def __init__(
        self, places: Mapping[AxesState, Slot], letters: Mapping[Axes, str], is_draft: bool = False
    ) -> None:
        self.states, self.slots = list(places), list(places.values())
        decimals = shared_decimals(self.states)
        self.panels = [
            state.panel(slot.room, decimals, letters.get(state.ax, ""), is_draft)
            for state, slot in places.items()
        ]
        self.usual = np.array([usual_margins(p.ax, p.style, bool(p.letter)) for p in self.panels])
        self.rows = self._groups(lambda a, b: self._in_line(a, b, DOWN))
        self.levels = self._groups(lambda a, b: self._in_line(a, b, DOWN) and self._level(a, b))
        self.widths = self._groups(lambda a, b: self._shares(a, b, ACROSS))
        self.lefts = self._groups(lambda a, b: self._shares(a, b, ACROSS) or self._flush(a, b))
        self.matched = self._groups(self._alike)
        self._agree()

    def _groups(self, related: Callable[[int, int], bool]) -> list[Array]:
        group = np.arange(len(self.states))
        for a, b in combinations(range(len(group)), 2):
            if group[a] != group[b] and related(a, b):
                group[group == group[b]] = group[a]
        return [np.flatnonzero(group == name) for name in np.unique(group)]

    def _in_line(self, a: int, b: int, way: int, ends: int = 2) -> bool:
        """Whether two panels are in one column (ACROSS) or one row (DOWN), in any sub-figures."""
        one, other = self.slots[a], self.slots[b]
        positions = np.abs(one.position - other.position)[way::2][:ends]
        cells = np.abs(one.cell - other.cell)[way::2][:ends]
        return bool(positions.max() < 0.5 or cells.max() < 0.04 * size_of(one.cell)[way])

    def _shares(self, a: int, b: int, way: int) -> bool:
        one, other = self.states[a].ax, self.states[b].ax
        shared = one.get_shared_y_axes() if way == DOWN else one.get_shared_x_axes()
        return shared.joined(one, other) and self._in_line(a, b, way)

    def _framed(self, *indices: int) -> bool:
        return all(self.states[i].is_framed for i in indices)

    def _akin(self, a: int, b: int) -> bool:
        """Whether both are pictures, or as many matrices."""
        one, other = self.states[a], self.states[b]
        are_single = one.spec.kind == other.spec.kind == "matrix" and len(one.ax.images) == len(
            other.ax.images
        )
        return are_single or (one.spec.picture and other.spec.picture)

    def _level(self, a: int, b: int) -> bool:
        return self._framed(a, b) or self._akin(a, b) or self._shares(a, b, DOWN)

    def _flush(self, a: int, b: int) -> bool:
        return self._framed(a, b) and self._in_line(a, b, ACROSS, ends=1)

    def _alike(self, a: int, b: int) -> bool:
        """Whether they have equal cells and should have one size, as beside a unit square."""
        one, other = self.states[a], self.states[b]
        equal = np.allclose(size_of(self.slots[a].cell), size_of(self.slots[b].cell), rtol=0.03)
        are_free = one.ax.get_aspect() == other.ax.get_aspect() == "auto"
        are_squares = self._framed(a, b) and are_free and (one.is_square or other.is_square)
        return equal and (are_squares or (self._akin(a, b) and not self._framed(a)))

    def _agree(self) -> None:
        corners = [(round(slot.room[TOP] / 20), slot.room[LEFT]) for slot in self.slots]
        ordered = [self.states[i] for i in sorted(range(len(corners)), key=corners.__getitem__)]
        elements = [element for state in ordered for element in state.elements]
        for kind in dict.fromkeys(map(type, elements)):
            peers = [element for element in elements if type(element) is kind]
            for element in peers:
                element.agree(peers)

    def scales(self) -> list[float]:
        """The type scales to try, largest first. In the last, all type has the least size."""
        pairs = zip(self.states, self.slots, strict=True)
        affordable = [text_scale(size_of(slot.cell), s.style) for s, slot in pairs if s.spec.aspect]
        scales = [min(affordable, default=1.0)]
        while scales[-1] * max(state.style.legend_size for state in self.states) > MIN_SIZE:
            scales.append(scales[-1] * _STEP)
        return [*scales, 0.0]

    def best(self) -> Layout:
        """The largest type at which no panel is crowded. Axes move before type shrinks."""
        scales = self.scales()
        trials = [(scale, True) for scale in scales]
        if any((slot.position != slot.room).any() for slot in self.slots):
            trials.insert(0, (scales[0], False))
        low, high, tried = 0, len(trials) - 1, 0
        while True:
            layout = self.attempt(*trials[tried])
            if tried < high and any(ctx.crowded for ctx in layout):
                low = tried + 1
            elif tried == low:
                return layout
            else:
                high = tried
            tried = (low + high) // 2

    def attempt(self, scale: float, roomy: bool = True) -> Layout:
        """Fit the text to the boxes and the boxes to the text, until neither changes."""
        margins, tallest = self.usual, np.full(len(self.states), np.inf)
        boxes, below = self._boxes(margins, tallest, roomy), np.zeros(len(tallest), bool)
        for turn in range(_PASSES):
            layout = self._arrange(boxes, scale, below)
            needed = np.array([ctx.margins for ctx in layout])
            margins = needed if turn < _FREE_PASSES else np.maximum(needed, margins)
            settled = self._boxes(margins, np.array([ctx.tallest for ctx in layout]), roomy)
            if np.allclose(settled, boxes, atol=0.3):
                break
            boxes = settled
        for state, ctx, free in zip(self.states, layout, self._free(margins, roomy), strict=True):
            _check_share(state, ctx, size_of(free))
        return layout

    def _arrange(self, boxes: Array, scale: float, below: Array) -> Layout:
        layout = [LayoutContext(*pair, scale) for pair in zip(self.panels, boxes, strict=True)]
        for state, ctx, is_below in zip(self.states, layout, below, strict=True):
            state.ax.apply_aspect(to_fractions(state.ax.figure, ctx.box))
            ctx.legend_below = is_below
            for element in state.elements:
                element.arrange(ctx)
        for row in self.rows:
            below[row] = any(layout[i].legend_below for i in row)
            overhang = max(layout[i].legend_overhang for i in row)
            for i in row:
                layout[i].legend_overhang = overhang
        for level in self.levels:
            self._stack(sorted(level, key=lambda i: -boxes[i, LEFT]), layout, below)
        return layout

    def _stack(self, level: list[int], layout: Layout, below: Array) -> None:
        """From right to left, so that a picture's legend can run on under those with none."""
        floor, end = max(layout[i].margins[BOTTOM] for i in level), -np.inf
        for i in level:
            state, ctx = self.states[i], layout[i]
            ctx.legend_below, ctx.margins[BOTTOM] = below[i], floor
            if state.spec.picture:
                ctx.room_width = max(ctx.room_width, end - ctx.panel.room[LEFT])
            for element in state.elements:
                element.stack(ctx)
            end = ctx.panel.room[LEFT] + ctx.room_width if ctx.margins[BOTTOM] == floor else -np.inf

    def _free(self, margins: Array, roomy: bool = True) -> Array:
        """The largest box that each panel's own text leaves it."""
        rooms = np.array([slot.room for slot in self.slots])
        total = margins[:, :2] + margins[:, 2:]
        margins = margins * np.tile(np.minimum(0.88 * size_of(rooms) / (total + 1e-9), 1), 2)
        for i, (state, slot) in enumerate(zip(self.states, self.slots, strict=True)):
            if not roomy or state.ax.get_subplotspec() is None:
                inside = np.maximum(margins[i], OUTWARD * (slot.room - slot.position))
                if (inside[:2] + inside[2:] < 0.9 * size_of(slot.room)).all():
                    margins[i] = inside
        return np.asarray(rooms - OUTWARD * margins)

    def aspect(self, i: int, free: Array) -> float | None:
        """The box's height over its width, if that is fixed."""
        state, ax = self.states[i], self.states[i].ax
        if ax.get_box_aspect() is not None:
            return ax.get_box_aspect()
        if ax.get_aspect() != "auto" and ax.get_adjustable() == "box":
            return float(ax.get_aspect()) * ax.get_data_ratio()
        is_long = all(
            size.max() > _LONG * size.min() for size in (size_of(self.slots[i].cell), free)
        )
        return 1.0 if state.is_square and not is_long else None

    def aligned(self, margins: Array, roomy: bool = True) -> Array:
        """The largest boxes whose edges line up."""
        inward = -OUTWARD * self._free(margins, roomy)
        for groups, sides in ((self.levels, [1, 3]), (self.lefts, [0]), (self.widths, [2])):
            for group in groups:
                inward[group[:, None], sides] = inward[group[:, None], sides].max(axis=0)
        return np.asarray(-OUTWARD * inward)

    def _boxes(self, margins: Array, tallest: Array, roomy: bool) -> Array:
        free = self.aligned(margins, roomy)
        aspects = np.array([self.aspect(i, size_of(box)) for i, box in enumerate(free)], float)
        most = np.maximum(size_of(free), 2)
        width, height = most[:, 0].copy(), np.minimum(most[:, 1], tallest)
        matched = [group for group in self.matched if np.isfinite(aspects[group]).any()]
        for _ in range(3):
            width, height = np.fmin(width, height / aspects), np.fmin(height, width * aspects)
            for group in matched:
                alike = group[height[group] * _ALIKE <= height[group].min()]
                for lengths in (height, width)[: 1 + self._framed(*group)]:
                    lengths[alike] = lengths[alike].min()
            for groups, lengths in ((self.levels, height), (self.widths, width)):
                for group in groups:
                    lengths[group] = lengths[group].min()
        spare = most - np.column_stack([width, height])
        for group in self.lefts:
            spare[group, 0] = spare[group, 0].min()
        # Among others a panel hangs from the top of its slot, where its letter is.
        left = free[:, LEFT] + spare[:, 0] / 2
        top = free[:, TOP] - spare[:, 1] / 2 * [panel.is_alone for panel in self.panels]
        return np.column_stack([left, top - height, left + width, top])

    def finish(self, layout: Layout) -> None:
        cell_size = min(ctx.cell_size for ctx in layout)
        for state, ctx in zip(self.states, layout, strict=True):
            ctx.cell_size, state.margins = cell_size, ctx.margins
            for element in state.elements:
                element.finish(ctx)


def _check_share(state: AxesState, ctx: LayoutContext, free: Array) -> None:
    """Text that leaves the data too little of the room crowds it."""
    room = size_of(ctx.panel.room)
    if state.spec.aspect is None:
        return  # a table knows what its rows and columns need
    least = 0.52 if state.is_framed else 0.42
    # A long room has length to spare.
    short = free < least * room.min()
    if short.any():
        ctx.crowd(*np.flatnonzero(short).tolist())
