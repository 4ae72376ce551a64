"""One or several plots of rows in a panel, each with its own axis: side by side, or stacked.

The first is the panel's own Axes. The others are its children, which stand in its margin.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.transforms import Bbox

from evalplots._canvas.elements.headings import fit_axis, margins_of, shift_titles
from evalplots._canvas.elements.table import END_MARGIN, HEADER_Y, TextTable
from evalplots._canvas.elements.table_columns import (
    BESIDE,
    PLOT_SHARE,
    TableColumn,
    fit_columns,
    natural_width,
    widened,
)
from evalplots._canvas.elements.weights import LineWeights
from evalplots._canvas.layout.context import DOWN, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM, LEFT, RIGHT
from evalplots._canvas.state import AxesState, ticks_state
from evalplots._canvas.text import LINE, MIN_SIZE

# In ems.
_LEAST_PITCH = 1.05  # from one row to the next
_COMFORTABLE_PITCH = 1.35
_BELOW = 0.7  # between one plot's tick labels and the next plot's heading
_HEADER_AND_AXIS = 4.3  # what a stacked plot takes beyond its rows, roughly
_LETTER_AND_NOTE = 2.5  # what a panel takes beyond its plots, roughly


@dataclass
class _Place:
    """Locates a child Axes, in points from the top left corner of its parent."""

    parent: Axes
    right: float = 0
    down: float = 0
    width: float = 1
    height: float = 1

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        """The child's box, in fractions of the figure."""
        figure = self.parent.figure
        right, down, width, height = np.multiply(
            [self.right, self.down, self.width, self.height], figure.dpi / 72
        )
        corner = self.parent.bbox
        box = Bbox.from_bounds(corner.x0 + right, corner.y1 - down - height, width, height)
        return box.transformed(figure.transSubfigure.inverted())


def add_pane(state: AxesState) -> Axes:
    """Add a child Axes for one more plot of rows, with no backdrop or grid."""
    child = state.ax.inset_axes((1, 0, 1, 1), in_layout=False)
    child.set_axes_locator(_Place(state.ax))
    child.patch.set_visible(False)
    child.grid(False)
    weights = state.add(LineWeights(child))
    weights.given = state.element(LineWeights).given
    return child


class Panes(LayoutElement):
    """Fits each table's text, sets the y limits to match its rows, and places the child Axes."""

    order = -8

    def __init__(self, tables: list[TextTable], have_same_rows: bool) -> None:
        """Only tables that `have_same_rows` can stand side by side, after one column of names."""
        self.tables = tables
        self.have_same_rows = have_same_rows
        # From the last attempt at a layout.
        self._size = 0.0
        self._is_side_by_side = False

    def fingerprint(self) -> Any:
        children = [table.ax for table in self.tables[1:] if table.ax.figure is not None]
        return [(ax.get_xlim(), ax.get_xscale(), ticks_state(ax.xaxis)) for ax in children]

    def arrange(self, ctx: LayoutContext) -> None:
        first, *others = self.tables
        others = [table for table in others if table.ax in ctx.ax.child_axes]  # unless removed
        self.tables = [first, *others]
        for table in self.tables:
            if self.have_same_rows:
                table.take_users_names(first.ax)
            table.take_users_names(table.ax)
            table.take_edits(ctx)
        self._size = size = self._text_size(ctx)
        crowded_before = set(ctx.crowded)
        self._is_side_by_side = self._suits_side_by_side(ctx)
        if self._is_side_by_side:
            self._arrange_across(ctx)
        else:
            self._arrange_down(ctx)
        if size != ctx.text_size and not ctx.panel.is_draft:
            ctx.crowded = crowded_before  # smaller type elsewhere would not shrink the user's
        ctx.reserve(LEFT, first.reach(LEFT, size))
        ctx.ax.yaxis.labelpad = ctx.margins[LEFT] + size / 2
        ctx.indent = -ctx.margins[LEFT]

    def _text_size(self, ctx: LayoutContext) -> float:
        """Return the size of the tables' text, which the user may have set in two ways."""
        axis = ctx.ax.yaxis
        if "labelsize" in axis.get_tick_params():
            return float(axis.get_major_ticks(1)[0].label1.get_fontsize())
        return ctx.size_of(text for table in self.tables for text in table.texts.values())

    def _columns_across(self) -> list[TableColumn]:
        """Return all columns as they stand side by side, where only the first table has names."""
        first, *others = self.tables
        return first.columns + [
            column for table in others for column in table.columns if not column.left
        ]

    def _suits_side_by_side(self, ctx: LayoutContext) -> bool:
        """Whether the room is too low to stack the plots, and is wide sooner than it is high."""
        if len(self.tables) == 1 or not self.have_same_rows:
            return False
        size = self._size
        text_width = natural_width(ctx, self._columns_across(), size)
        needed_width = text_width / (1 - PLOT_SHARE)
        ems = sum(_COMFORTABLE_PITCH * table.row_count + _HEADER_AND_AXIS for table in self.tables)
        needed_height = (ems + _LETTER_AND_NOTE) * size
        height_share = ctx.room_height / needed_height
        return bool(height_share < min(ctx.room_width / needed_width, 1))

    def _arrange_across(self, ctx: LayoutContext) -> None:
        """Fit the plots side by side, with equal widths and the same rows."""
        size = self._size
        first, *others = self.tables
        row_lines = (ctx.height - 2 * size) / first.row_count / (LINE * size)
        fitted = fit_columns(ctx, self._columns_across(), size, row_lines, len(self.tables))
        for table in self.tables:
            table.fitted = [each for each in fitted if each.column in table.columns]

        text_width = first.reach(LEFT, size) + sum(t.reach(RIGHT, size) for t in self.tables)
        all_plots = ctx.room_width - text_width - len(others) * BESIDE * size
        plot_width = max(all_plots / len(self.tables), size)
        for table in self.tables:
            table.fit_labels(ctx, size, plot_width)
        header = max(table.header_height(size) for table in self.tables)
        self._fit_rows(ctx, first, header, ctx.height)

        right = first.reach(RIGHT, size)
        for table in others:
            right += BESIDE * size
            table.last_y = first.last_y
            table.ax.set_ylim(first.ax.get_ylim())
            depth = _place(ctx, table.ax, ctx.width + right, 0, plot_width, ctx.height)
            ctx.reserve(BOTTOM, depth)
            right += plot_width + table.reach(RIGHT, size)
        ctx.reserve(RIGHT, right)
        ctx.body_width = ctx.width + right
        self._ask_for_height(ctx, header)

    def _arrange_down(self, ctx: LayoutContext) -> None:
        """Fit the plots one under another, with their columns in line and equal rows."""
        size = self._size
        first, *others = self.tables
        row_count = sum(table.row_count for table in self.tables)
        # The children's height of the last pass is the panel's too, to share out anew.
        whole_height = ctx.height + ctx.earlier_children_height
        row_lines = (whole_height - 2 * size * len(self.tables)) / row_count / (LINE * size)
        for table in self.tables:
            table.fitted = fit_columns(ctx, table.columns, size, row_lines, plots=1)
        _line_up(ctx, self.tables, size)
        for table in self.tables:
            table.fit_labels(ctx, size, ctx.width)
        ctx.reserve(RIGHT, max(table.reach(RIGHT, size) for table in self.tables))

        headers = [table.header_height(size) for table in self.tables]
        self._fit_rows(ctx, first, headers[0], ctx.height)
        self._ask_for_height(ctx, headers[0])
        if not others:
            return
        pitch = max(whole_height - sum(headers), 0.3 * whole_height) / row_count
        pitch = min(pitch, (ctx.tallest - headers[0]) / first.row_count)
        fit_axis(ctx, first.ax.xaxis)
        below = margins_of(ctx, first.ax.xaxis)[BOTTOM]
        for table, header in zip(others, headers[1:], strict=True):
            below += _BELOW * size
            height = header + table.row_count * pitch
            self._fit_rows(ctx, table, header, height)
            below += height + _place(ctx, table.ax, 0, ctx.height + below, ctx.width, height)
            ctx.children_height += height
        ctx.reserve(BOTTOM, below)
        ctx.height_share = first.row_count / row_count

    def _fit_rows(self, ctx: LayoutContext, table: TextTable, header: float, height: float) -> None:
        """Set a table's y limits to its `header` and the rows that fit in `height`, both in points.

        Limits that the user set are left as they are.
        """
        ax = table.ax
        table.last_y = table.ends[-1]
        if ax is ctx.ax and ctx.overrides.is_users(ax, "ylim", ax.get_ylim()):
            return
        size = self._size
        body_height = max(height - header, 0.3 * height)
        pitch = body_height / table.row_count
        if pitch < size * np.interp(size, [MIN_SIZE, 8], [_LEAST_PITCH, _COMFORTABLE_PITCH]):
            ctx.crowd(DOWN)
        if pitch < _LEAST_PITCH * size:
            ctx.lose("rows", DOWN)
            most_y = body_height / (_LEAST_PITCH * size) - 2 * END_MARGIN
            table.last_y = max((y for y in table.ends if y <= most_y), default=max(int(most_y), 0))
        header_in_rows = (table.last_y + 2 * END_MARGIN) * header / body_height
        ctx.overrides.set(ax, "ylim", (table.last_y + END_MARGIN, HEADER_Y - header_in_rows))

    def _ask_for_height(self, ctx: LayoutContext, header: float) -> None:
        """Report the first Axes' best height and, among other panels, the most that it can use."""
        rows = self.tables[0].row_count * self._size
        ctx.preferred = header + rows * max(table.ems_per_row() for table in self.tables)
        if not ctx.panel.is_alone:
            ctx.tallest = ctx.preferred + rows

    def finish(self, ctx: LayoutContext) -> None:
        size = self._size
        first = self.tables[0]
        left = -first.reach(LEFT, size) / ctx.width
        right = max(ctx.body_width, ctx.width + first.reach(RIGHT, size)) / ctx.width
        for table in self.tables:
            table.write(ctx, size)
            is_shaded_by_first = self._is_side_by_side and table is not first
            table.shade(ctx, None if is_shaded_by_first else (left, right))
        if len(self.tables) > 1:
            shift_titles(ctx)


def _line_up(ctx: LayoutContext, tables: list[TextTable], size: float) -> None:
    """Give each column of stacked tables the width of the widest in its place."""
    for side in (LEFT, RIGHT):
        sides = [table.on_side(side) for table in tables]
        widths: dict[TableColumn, float] = {}
        for in_one_place in zip(*sides, strict=False):
            widest = max(fitted.width for fitted in in_one_place)
            widths |= {fitted.column: widest for fitted in in_one_place}
        for table in tables:
            table.fitted = [
                widened(ctx, fitted, widths.get(fitted.column, fitted.width), size)
                for fitted in table.fitted
            ]


def _place(
    ctx: LayoutContext, child: Axes, right: float, down: float, width: float, height: float
) -> float:
    """Put a child Axes in its place, and return the depth of its tick labels. All are in points."""
    place = _Place(ctx.ax, right, down, width, height)
    child.set_axes_locator(place)
    child.apply_aspect(place(child))
    fit_axis(ctx, child.xaxis)
    return float(margins_of(ctx, child.xaxis)[BOTTOM])
