"""The text around one Axes of rows: its columns, its heading, and the key to its marks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.ticker import FixedFormatter, FuncFormatter
from matplotlib.transforms import ScaledTranslation

from evalplots._canvas.elements.table_columns import (
    GAP,
    INDENT,
    Cell,
    FittedColumn,
    TableColumn,
    total_width,
)
from evalplots._canvas.layout.context import ACROSS, LayoutContext
from evalplots._canvas.layout.slots import LEFT, RIGHT
from evalplots._canvas.text import LINE

END_MARGIN = 0.6  # rows before the first row's middle, and after the last's
HEADER_Y = -END_MARGIN

# In ems.
_LIFT = 0.2  # of a header, above its rule
_KEY_WIDTH = 1.1  # of the mark before a name in the key
_KEY_GAP = 1.2  # between two names in the key

_BARE_NUMBER = re.compile(r"[−<]?[\d.,·]+%?")

# A text's key is its column and its row. A header's row is one past the last.
_TextKey = tuple[int, int]
_FOOTER_KEY = (-1, -1)  # of the line that counts the rows left out
_ABOVE_PLOT = -2  # the column of the heading and of the names in the key


class KeyEntry(NamedTuple):
    """A series' name, and the marks of which one stands before it."""

    dots: Line2D
    name: str


class _Label(NamedTuple):
    """The heading or a name of the key, as it will stand above the plot."""

    string: str
    x: float  # in points from the Axes' left edge
    line: int  # counted from the top
    dots: Line2D | None = None


@dataclass(eq=False)
class TextTable:
    """Columns of text on both sides of an Axes, in line with its rows. `Panes` fits them.

    Rows run downward from y = 0. Headers stand inside the y range, clear of any title.
    """

    ax: Axes
    columns: list[TableColumn]
    ends: Sequence[float]  # the y of each row that the table may end on
    stripes: Sequence[tuple[float, float]] = ()  # ranges of y to shade
    dots: int = 1  # above one another, in each row
    heading: str = ""  # above the plot
    key: Sequence[KeyEntry] = ()  # above the heading
    # From the last attempt at a layout.
    fitted: list[FittedColumn] = field(default_factory=list)
    last_y: float = 0  # of the last row that has room
    _labels: list[_Label] = field(default_factory=list)
    # Its artists, which are made once.
    texts: dict[_TextKey, Annotation] = field(default_factory=dict)
    _key_marks: dict[int, Line2D] = field(default_factory=dict)
    _shading: dict[str, PolyCollection] = field(default_factory=dict)

    @property
    def row_count(self) -> float:
        """The height of all rows with the margins at both ends, in rows."""
        return self.ends[-1] + 2 * END_MARGIN

    def on_side(self, side: int) -> list[FittedColumn]:
        """Return the fitted columns on the LEFT or the RIGHT of the Axes, from left to right."""
        is_left = side == LEFT
        return [fitted for fitted in self.fitted if fitted.column.left == is_left]

    def take_users_names(self, ax: Axes) -> None:
        """If the user set tick labels on the y axis of `ax`, put them in the first column."""
        axis = ax.yaxis
        formatter = axis.get_major_formatter()
        if isinstance(formatter, FuncFormatter | FixedFormatter):
            places = list(axis.get_majorticklocs())
            names = dict(zip(places, formatter.format_ticks(places), strict=True))
            first = self.columns[0]
            cells = [replace(cell, words=names.get(cell.y, cell.words)) for cell in first.cells]
            self.columns[0] = replace(first, cells=cells)

    def take_edits(self, ctx: LayoutContext) -> None:
        """Copy the user's edits of the texts into the columns, so that they are measured."""
        for (index, row), text in self.texts.items():
            edit = ctx.overrides.edited(text, "text")
            if edit is None or index < 0:
                continue
            column = self.columns[index]
            cells = list(column.cells)
            header = column.header
            if row < len(cells):
                cells[row] = replace(cells[row], words=edit)
            elif row == len(cells):
                header = edit
            self.columns[index] = replace(column, header=header, cells=cells)

    def fit_labels(self, ctx: LayoutContext, size: float, plot_width: float) -> None:
        """Set the key and the heading in lines above the plot, up to the first header."""
        measurer = ctx.measurer()
        room = plot_width
        for first in self.on_side(RIGHT)[:1]:
            room += first.width - measurer.width(first.header, size)

        def squeezed(text: str, width: float, lines: int) -> str:
            if measurer.fit(text, size, width, lines) is None:
                ctx.crowd(ACROSS)
            return measurer.squeeze(text, size, width, lines)

        self._labels = []
        x = 0.0
        line = 0
        key = self.key if self.ax.get_legend() is None else ()  # the user's legend takes its place
        for dots, name in key:
            name = squeezed(name, room - _KEY_WIDTH * size, lines=1)
            width = _KEY_WIDTH * size + measurer.width(name, size)
            if x and x + width > room:
                x = 0.0
                line += 1
            self._labels.append(_Label(name, x + _KEY_WIDTH * size, line, dots))
            x += width + _KEY_GAP * size
        if self.heading:  # next to the rule, in line with the headings of other plots
            heading = squeezed(self.heading, room, lines=3)
            line += bool(key) + heading.count("\n")
            self._labels.append(_Label(heading, 0, line))

    def header_height(self, size: float) -> float:
        """Return the height in points of all that stands above the rule; 0 if nothing does."""
        lines = [_count_lines(fitted.header) for fitted in self.fitted if fitted.header]
        lines += [label.line + 1 for label in self._labels]
        return (max(lines) * LINE + 0.4) * size if lines else 0

    def ems_per_row(self) -> float:
        """Return the height of a row that suits its fitted text and its dots."""
        lines = max(
            _count_lines(string) / cell.rows
            for fitted in self.fitted
            for cell, string in zip(fitted.column.cells, fitted.strings, strict=True)
        )
        return max(max(lines, 1) * LINE + 0.4, 0.75 * self.dots)

    def write(self, ctx: LayoutContext, size: float) -> None:
        """Put the texts in place, and hide those that are left out."""
        gap = GAP * size
        shown: set[_TextKey] = set()
        left_reach = 0.0
        for fitted in reversed(self.on_side(LEFT)):
            left_reach += gap + fitted.width
            shown |= self._write_column(ctx, size, fitted, start=-left_reach)
        right_reach = 0.0
        for fitted in self.on_side(RIGHT):
            right_reach += gap + fitted.width
            shown |= self._write_column(ctx, size, fitted, start=right_reach - fitted.width)
        shown |= self._write_labels(ctx, size)

        rows_left_out = {cell.y for cell in self.columns[-1].cells if cell.y > self.last_y}
        if rows_left_out and left_reach:
            self._write_footer(ctx, size, len(rows_left_out), start=-left_reach)
            shown.add(_FOOTER_KEY)
        for key, text in self.texts.items():
            ctx.show(text, key in shown)

    def reach(self, side: int, size: float) -> float:
        """Return the width in points of the text on the LEFT or the RIGHT of the Axes."""
        return total_width(self.on_side(side), size)

    def _text(self, ctx: LayoutContext, key: _TextKey, xy: Any, **look: Any) -> Annotation:
        """Return the text of this key, which is made if need be. `xy` is in fractions and rows."""
        if key not in self.texts:
            coords = ("axes fraction", "data")
            self.texts[key] = ctx.annotate(xy, coords, role="table", on=self.ax, **look)
        return self.texts[key]

    def _write_column(
        self, ctx: LayoutContext, size: float, fitted: FittedColumn, start: float
    ) -> set[_TextKey]:
        """Write a column's cells and header, and return the keys of the texts that are in view.

        `start` is its left edge, in points from the nearer side of the Axes.
        """
        column = fitted.column
        index = self.columns.index(column)
        x = start if column.names else start + fitted.width  # numbers are aligned on the right
        low, high = sorted(self.ax.get_ylim())
        cells = [*column.cells, Cell(HEADER_Y, "", quiet=True)]
        strings = [*fitted.strings, fitted.header]

        interval_width = 0.0 if column.names else _interval_width(ctx, fitted.strings, size)
        written = set()
        for row, (cell, string) in enumerate(zip(cells, strings, strict=True)):
            if not (string and low <= cell.y <= high):
                continue
            is_header = row == len(column.cells)
            look = {
                "ha": "left" if column.names else "right",
                "va": "bottom" if is_header else "center_baseline",
                "color": ctx.style.quiet if cell.quiet else ctx.style.text_color,
            }
            if cell.bold:
                look["fontweight"] = "bold"
            text = self._text(ctx, (index, row), (0 if column.left else 1, cell.y), **look)
            ctx.write(text, string, size)
            # A number with no interval stands under the other estimates, and not their limits.
            shift = (
                -interval_width
                if interval_width and _BARE_NUMBER.fullmatch(string)
                else INDENT * size * cell.indent
            )
            ctx.move(text, (x + (0 if is_header else shift), _LIFT * size if is_header else 0))
            written.add((index, row))
        return written

    def _write_labels(self, ctx: LayoutContext, size: float) -> set[_TextKey]:
        """Write the heading and the key, and return the keys of their texts."""
        is_in_view = min(self.ax.get_ylim()) <= HEADER_Y
        last_line = max((label.line for label in self._labels), default=0)
        for mark in self._key_marks.values():
            mark.set_visible(False)
        written = set()
        for index, label in enumerate(self._labels):
            y = (_LIFT + (last_line - label.line) * LINE) * size
            text = self._text(ctx, (_ABOVE_PLOT, index), (0, HEADER_Y), ha="left", va="bottom")
            ctx.write(text, label.string, size)
            ctx.move(text, (label.x, y))
            if label.dots is not None:
                offset = (label.x - 0.65 * _KEY_WIDTH * size, y + 0.55 * size)
                self._key_mark(index, label.dots, offset).set_visible(is_in_view)
            if is_in_view:
                written.add((_ABOVE_PLOT, index))
        return written

    def _key_mark(self, index: int, dots: Line2D, offset: tuple[float, float]) -> Line2D:
        """Return a mark like the `dots`, at this offset in points from the rule's left end."""
        if index not in self._key_marks:
            self._key_marks[index] = Line2D([0], [HEADER_Y])
            self.ax.add_artist(self._key_marks[index])
        mark = self._key_marks[index]
        mark.update_from(dots)
        x, y = offset
        shift = ScaledTranslation(x / 72, y / 72, self.ax.figure.dpi_scale_trans)
        transform = self.ax.get_yaxis_transform() + shift
        mark.set(transform=transform, clip_on=False, in_layout=False, label="_nolegend_")
        return mark

    def _write_footer(self, ctx: LayoutContext, size: float, count: int, start: float) -> None:
        """Write how many rows are left out, under the table and `start` points from the Axes."""
        if _FOOTER_KEY not in self.texts:
            self.texts[_FOOTER_KEY] = ctx.annotate(
                (0, 0), "axes fraction", role="table", on=self.ax, va="top", color=ctx.style.quiet
            )
        footer = self.texts[_FOOTER_KEY]
        ctx.write(footer, ctx.panel.tr("and {} more", count), size)
        ctx.move(footer, (start, 0))

    def shade(self, ctx: LayoutContext, x_span: tuple[float, float] | None) -> None:
        """Shade the stripes and rule off the headers, over `x_span` in fractions of the Axes.

        With None, another table does that for this one too.
        """
        if self.stripes:
            self._draw_spans(ctx, "stripes", self.stripes, x_span, tint=0.05, linewidth=0.0)
        if self.header_height(size=1):
            rule = [(HEADER_Y, HEADER_Y)]  # a span with no height, of which the outline shows
            self._draw_spans(ctx, "rule", rule, x_span, tint=0.35, linewidth=ctx.text_size / 15)

    def _draw_spans(
        self,
        ctx: LayoutContext,
        role: str,
        y_spans: Sequence[tuple[float, float]],
        x_span: tuple[float, float] | None,
        tint: float,
        linewidth: float,
    ) -> None:
        """Draw a rectangle for each range of y, in the collection that is kept for this role.

        `tint` is the strength of the grey, from 0 to 1.
        """
        ax = self.ax
        if role not in self._shading:
            shading = PolyCollection([], color=ctx.style.blend(tint))
            shading.set(clip_on=False, in_layout=False, zorder=0.1, gid=f"evalplots:{role}")
            ax.add_collection(shading, autolim=False)
            shading.set_transform(ax.get_yaxis_transform())
            self._shading[role] = shading
        rectangles = []
        if x_span is not None:
            left, right = x_span
            low, high = sorted(ax.get_ylim())
            for top, bottom in np.clip(y_spans, low, high):
                rectangles.append([(left, top), (right, top), (right, bottom), (left, bottom)])
        self._shading[role].set_verts(rectangles)
        ctx.overrides.offer(self._shading[role], "linewidth", linewidth)


def _count_lines(string: str) -> int:
    """The number of lines in a string."""
    return string.count("\n") + 1


def _interval_width(ctx: LayoutContext, strings: Sequence[str], size: float) -> float:
    """The width in points of the first interval in a column, with its space; 0 if it has none."""
    for string in strings:
        _, bracket, interval = string.partition(" (")
        if bracket:
            return ctx.measurer().width(bracket + interval, size)
    return 0
