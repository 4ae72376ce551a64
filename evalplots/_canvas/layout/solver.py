"""One type scale for all panels, and a box for each, so that their edges line up."""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import (
    BOTTOM,
    LEFT,
    OUTWARD,
    RIGHT,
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

_MOST_MARGIN = 0.88  # of a room's width or height
_MOST_FOR_ROWS = 0.97  # whose margins may hold further plots
# The least share of its room's shorter side that the data should have, in each direction.
_LEAST_FOR_CURVES = 0.52
_LEAST_FOR_OTHERS = 0.42

Layout = list[LayoutContext]  # one for each panel


class _Trial(NamedTuple):
    """The arguments of one `Solver.attempt`."""

    scale: float
    roomy: bool


class Solver:
    """Finds the type scale, and the box of each panel, at which all text fits and edges line up.

    Text is measured from the fonts' own advances, so an attempt needs no renderer. Methods refer
    to a panel by its index in `states`.
    """

    def __init__(
        self, places: Mapping[AxesState, Slot], letters: Mapping[Axes, str], is_draft: bool = False
    ) -> None:
        self.states = list(places)
        self.slots = list(places.values())
        decimals = shared_decimals(self.states)
        self.panels = [
            state.panel(slot.room, decimals, letters.get(state.ax, ""), is_draft)
            for state, slot in places.items()
        ]
        self._usual_margins = np.array(
            [usual_margins(panel.ax, panel.style, bool(panel.letter)) for panel in self.panels]
        )
        self._rows = self._groups(lambda a, b: self._in_line(a, b, DOWN))
        self._same_level = self._groups(self._need_same_level)
        self._same_width = self._groups(lambda a, b: self._share_axis(a, b, ACROSS))
        self._same_left = self._groups(self._need_same_left)
        self._same_size = self._groups(self._need_same_size)
        self._agree()

    def _groups(self, related: Callable[[int, int], bool]) -> list[Array]:
        """Split the panels' indices into groups that are `related`, directly or through others."""
        group_of = np.arange(len(self.states))
        for a, b in combinations(range(len(self.states)), 2):
            if group_of[a] != group_of[b] and related(a, b):
                group_of[group_of == group_of[b]] = group_of[a]
        return [np.flatnonzero(group_of == group) for group in np.unique(group_of)]

    def _in_line(self, a: int, b: int, direction: int, *, start_only: bool = False) -> bool:
        """Whether two panels are in one column (ACROSS) or one row (DOWN), in any sub-figures.

        With `start_only`, it is enough that their left or bottom edges agree.
        """
        sides = [LEFT, RIGHT] if direction == ACROSS else [BOTTOM, TOP]
        if start_only:
            sides = sides[:1]
        one, other = self.slots[a], self.slots[b]
        position_offset = np.abs(one.position - other.position)[sides].max()
        cell_offset = np.abs(one.cell - other.cell)[sides].max()
        return bool(position_offset < 0.5 or cell_offset < 0.04 * size_of(one.cell)[direction])

    def _share_axis(self, a: int, b: int, direction: int) -> bool:
        """Whether two panels share x in a column (ACROSS), or share y in a row (DOWN)."""
        one, other = self.states[a].ax, self.states[b].ax
        shared = one.get_shared_y_axes() if direction == DOWN else one.get_shared_x_axes()
        return shared.joined(one, other) and self._in_line(a, b, direction)

    def _are_framed(self, *indices: int) -> bool:
        """Whether all these panels have two axis lines, as curves do."""
        return all(self.states[i].is_framed for i in indices)

    def _are_like_images(self, a: int, b: int) -> bool:
        """Whether both panels are pictures, or both hold the same number of matrices."""
        one, other = self.states[a], self.states[b]
        if one.spec.picture and other.spec.picture:
            return True
        are_matrices = one.spec.kind == other.spec.kind == "matrix"
        return are_matrices and len(one.ax.images) == len(other.ax.images)

    def _need_same_level(self, a: int, b: int) -> bool:
        """Whether two panels should have their top and bottom edges in line."""
        if not self._in_line(a, b, DOWN):
            return False
        return self._are_framed(a, b) or self._are_like_images(a, b) or self._share_axis(a, b, DOWN)

    def _need_same_left(self, a: int, b: int) -> bool:
        """Whether two panels should have their left edges in line."""
        if self._share_axis(a, b, ACROSS):
            return True
        return self._are_framed(a, b) and self._in_line(a, b, ACROSS, start_only=True)

    def _need_same_size(self, a: int, b: int) -> bool:
        """Whether two panels have equal cells and should have one size, as beside a unit square."""
        if not np.allclose(size_of(self.slots[a].cell), size_of(self.slots[b].cell), rtol=0.03):
            return False
        if not self._are_framed(a):
            return self._are_like_images(a, b)
        one, other = self.states[a], self.states[b]
        have_free_aspect = one.ax.get_aspect() == other.ax.get_aspect() == "auto"
        return other.is_framed and have_free_aspect and (one.is_square or other.is_square)

    def _agree(self) -> None:
        """Let each layout element settle with the others of its class, from the bottom left on."""

        def row_and_left(i: int) -> tuple[int, float]:
            room = self.slots[i].room
            return round(room[TOP] / 20), room[LEFT]  # tops within about 20 points are one row

        by_class: dict[type, list[LayoutElement]] = {}
        for i in sorted(range(len(self.states)), key=row_and_left):
            for element in self.states[i].elements:
                by_class.setdefault(type(element), []).append(element)
        for peers in by_class.values():
            for element in peers:
                element.agree(peers)

    def scales(self) -> list[float]:
        """The type scales to try, largest first. In the last, all type has the least size."""
        affordable = [
            text_scale(size_of(slot.cell), state.style)
            for state, slot in zip(self.states, self.slots, strict=True)
            if state.spec.aspect
        ]
        largest_text = max(state.style.legend_size for state in self.states)
        scales = [min(affordable, default=1.0)]
        while scales[-1] * largest_text > MIN_SIZE:
            scales.append(scales[-1] * _STEP)
        return [*scales, 0.0]

    def best(self) -> Layout:
        """The layout with the largest type that crowds no panel, or else with the least type.

        Axes leave their positions before type shrinks.
        """
        scales = self.scales()
        trials = [_Trial(scale, roomy=True) for scale in scales]
        if any((slot.position != slot.room).any() for slot in self.slots):
            trials.insert(0, _Trial(scales[0], roomy=False))

        # Bisect, but begin with the first trial, which mostly fits. An attempt changes the
        # elements, so the one that is returned must be the last one made.
        low, high = 0, len(trials) - 1
        current = 0
        while True:
            layout = self.attempt(*trials[current])
            if current < high and any(ctx.crowded for ctx in layout):
                low = current + 1
            elif current == low:
                return layout
            else:
                high = current
            # Most that do not fit in their positions fit in their rooms, at the same scale.
            current = (low + high) // 2 if trials[current].roomy else low

    def attempt(self, scale: float, roomy: bool = True, passes: int = _PASSES) -> Layout:
        """At one type scale, fit text to the boxes and the boxes to the text, until both settle.

        If `roomy`, an Axes may grow past matplotlib's position for it, to fill its room.
        """
        n_panels = len(self.states)
        margins = self._usual_margins
        boxes = self._boxes(margins, np.full(n_panels, np.inf), roomy)
        legend_below = np.zeros(n_panels, bool)
        layout: Layout = []
        for turn in range(passes):
            layout = self._arrange(boxes, scale, legend_below, earlier=layout)
            needed = np.array([ctx.margins for ctx in layout])
            margins = needed if turn < _FREE_PASSES else np.maximum(needed, margins)
            tallest = np.array([ctx.tallest for ctx in layout])
            new_boxes = self._boxes(margins, tallest, roomy)
            if np.allclose(new_boxes, boxes, atol=0.3):
                break
            boxes = new_boxes
        for state, ctx, free in zip(self.states, layout, self._free(margins, roomy), strict=True):
            _check_share(state, ctx, size_of(free))
        return layout

    def _arrange(self, boxes: Array, scale: float, legend_below: Array, earlier: Layout) -> Layout:
        """Have all elements fit themselves to these boxes, and report the margins that they need.

        `legend_below` has a flag for each panel, and is updated for the next pass: once one legend
        of a row goes below its Axes, all do. `earlier` is the layout of the pass before, if any.
        """
        layout = [
            LayoutContext(panel, box, scale) for panel, box in zip(self.panels, boxes, strict=True)
        ]
        for ctx, before in zip(layout, earlier, strict=False):
            ctx.earlier_children_height = before.children_height
        for state, ctx, is_below in zip(self.states, layout, legend_below, strict=True):
            state.ax.apply_aspect(to_fractions(state.ax.figure, ctx.box))
            ctx.legend_below = is_below
            for element in state.elements:
                element.arrange(ctx)
        for row in self._rows:
            legend_below[row] = any(layout[i].legend_below for i in row)
            overhang = max(layout[i].legend_overhang for i in row)
            for i in row:
                layout[i].legend_overhang = overhang
        for level in self._same_level:
            right_to_left = sorted(level, key=lambda i: -boxes[i, LEFT])
            self._stack(right_to_left, layout, legend_below)
        return layout

    def _stack(self, level: list[int], layout: Layout, legend_below: Array) -> None:
        """Place what hangs below the panels of one level, all starting at the same depth.

        `level` runs from right to left, so that a picture's legend can run on under the panels to
        its right that have none.
        """
        floor = max(layout[i].margins[BOTTOM] for i in level)
        free_until = -np.inf  # the right end of the empty strip under the panels so far
        for i in level:
            state = self.states[i]
            ctx = layout[i]
            ctx.legend_below = legend_below[i]
            ctx.margins[BOTTOM] = floor
            room_left = ctx.panel.room[LEFT]
            if state.spec.picture:
                ctx.room_width = max(ctx.room_width, free_until - room_left)
            for element in state.elements:
                element.stack(ctx)
            has_nothing_below = ctx.margins[BOTTOM] == floor
            free_until = room_left + ctx.room_width if has_nothing_below else -np.inf

    def _free(self, margins: Array, roomy: bool = True) -> Array:
        """The largest box that each panel's own margins leave it. `roomy` is as for `attempt`."""
        rooms = np.array([slot.room for slot in self.slots])
        # Margins that would take nearly all of the room are scaled down.
        totals = margins[:, :2] + margins[:, 2:]
        most = [[_MOST_MARGIN if state.spec.aspect else _MOST_FOR_ROWS] for state in self.states]
        shrinkage = np.minimum(most * size_of(rooms) / (totals + 1e-9), 1)
        margins = margins * np.tile(shrinkage, 2)
        for i, (state, slot) in enumerate(zip(self.states, self.slots, strict=True)):
            keeps_position = not roomy or state.ax.get_subplotspec() is None
            if keeps_position:
                widened = np.maximum(margins[i], OUTWARD * (slot.room - slot.position))
                if (widened[:2] + widened[2:] < 0.9 * size_of(slot.room)).all():
                    margins[i] = widened
        return np.asarray(rooms - OUTWARD * margins)

    def aspect(self, i: int, free: Array) -> float | None:
        """Panel `i`'s height over its width, or None if it just fills the `free` size."""
        state = self.states[i]
        ax = state.ax
        if ax.get_box_aspect() is not None:
            return ax.get_box_aspect()
        if ax.get_aspect() != "auto" and ax.get_adjustable() == "box":
            return float(ax.get_aspect()) * ax.get_data_ratio()
        is_long = _is_long(size_of(self.slots[i].cell)) and _is_long(free)
        # A figure of ours is tall only for its legend's sake.
        is_long &= state.own_size is None or bool(free[ACROSS] > free[DOWN])
        return 1.0 if state.is_square and not is_long else None

    def aligned(self, margins: Array, roomy: bool = True) -> Array:
        """The largest boxes that the margins leave, with the edges of related panels in line."""
        # With these signs, the innermost of several edges is the maximum on every side.
        inward = -OUTWARD * self._free(margins, roomy)
        for groups, sides in (
            (self._same_level, [BOTTOM, TOP]),
            (self._same_left, [LEFT]),
            (self._same_width, [RIGHT]),
        ):
            for group in groups:
                edges = (group[:, None], sides)
                inward[edges] = inward[edges].max(axis=0)
        return np.asarray(-OUTWARD * inward)

    def _boxes(self, margins: Array, tallest: Array, roomy: bool) -> Array:
        """The box of each Axes within these margins, in its shape and no higher than `tallest`."""
        free = self.aligned(margins, roomy)
        aspects = np.array([self.aspect(i, size_of(box)) for i, box in enumerate(free)], float)
        largest = np.maximum(size_of(free), 2)
        width, height = self._sizes(largest, aspects, tallest)

        spare_width = largest[:, ACROSS] - width
        for group in self._same_left:
            spare_width[group] = spare_width[group].min()
        left = free[:, LEFT] + spare_width / 2
        # Among others a panel hangs from the top of its slot, where its letter is.
        is_alone = [panel.is_alone for panel in self.panels]
        spare_height = largest[:, DOWN] - height
        top = free[:, TOP] - np.where(is_alone, spare_height / 2, 0)
        return np.column_stack([left, top - height, left + width, top])

    def _sizes(self, largest: Array, aspects: Array, tallest: Array) -> tuple[Array, Array]:
        """The panels' widths and heights, cut from `largest` to fit their shapes and each other.

        `aspects` are heights over widths, with NaN for a panel of no fixed shape.
        """
        width = largest[:, ACROSS].copy()
        height = np.minimum(largest[:, DOWN], tallest)
        same_size = [group for group in self._same_size if np.isfinite(aspects[group]).any()]
        for _ in range(3):  # meeting one rule can break another
            width, height = np.fmin(width, height / aspects), np.fmin(height, width * aspects)
            for group in same_size:
                similar = group[height[group] * _ALIKE <= height[group].min()]
                height[similar] = height[similar].min()
                if self._are_framed(*group):
                    width[similar] = width[similar].min()
            for group in self._same_level:
                height[group] = height[group].min()
            for group in self._same_width:
                width[group] = width[group].min()
        return width, height

    def finish(self, layout: Layout) -> None:
        """Put all artists in place for this layout, with one font size for numbers in cells."""
        cell_size = min(ctx.cell_size for ctx in layout)
        for state, ctx in zip(self.states, layout, strict=True):
            ctx.cell_size = cell_size
            state.margins = ctx.margins
            for element in state.elements:
                element.finish(ctx)


def _is_long(size: Array) -> bool:
    """Whether a width and a height are too unequal for a square to fill them well."""
    return bool(size.max() > _LONG * size.min())


def _check_share(state: AxesState, ctx: LayoutContext, free: Array) -> None:
    """Mark a panel as crowded if the `free` width or height is too small a share of its room."""
    if state.spec.aspect is None:
        return  # a table knows what its rows and columns need
    least_share = _LEAST_FOR_CURVES if state.is_framed else _LEAST_FOR_OTHERS
    # Measured against the shorter side, since a long room has length to spare.
    is_short = free < least_share * size_of(ctx.panel.room).min()
    if is_short.any():
        ctx.crowd(*np.flatnonzero(is_short).tolist())
