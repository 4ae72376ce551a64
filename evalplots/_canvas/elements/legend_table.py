"""A legend's names and numbers as a table: its size, and how it makes do with less room."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext
from evalplots._canvas.text import LINE, MIN_SIZE, TextMeasurer, without_interval

# In ems.
HANDLE = 1.5  # the usual length of a handle
BLOCK_GAP = 1.9  # between two blocks of rows
RULE_GAP = 0.25  # between the rule and the first row
_HANDLE_GAP = 0.5  # between a handle and its name
_COLUMN_GAP = 1.0
_KEY_GAP = 0.5  # between the keys and the table proper
_LEAST_NAME = 7  # the width that names keep before numbers are left out
_UNBROKEN_SLASH = "\N{DIVISION SLASH}"  # stands in for a slash, after which a line may break


@dataclass(frozen=True)
class Table:
    """The strings of a legend, and the room that they take, in points.

    The rows may be split into blocks, side by side. They run down one block, then down the next.
    Keys, which are rows with no numbers, stand above the headers or under a closing rule.
    """

    measurer: TextMeasurer
    size: float  # of the font
    names: tuple[str, ...]
    headers: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...]  # for each row
    has_handle: tuple[bool, ...]  # for each row

    names_header: str = ""  # what the names are levels of
    blocks: int = 1
    handle_length: float = HANDLE  # in ems
    is_edited: bool = False  # by the user, so that its headers and numbers must stay apart
    footer: str = ""  # a last line that counts the rows left out
    abbreviations: Mapping[str, str] = field(default_factory=dict)  # of headers that have one

    @property
    def indent(self) -> float:
        """The width that the handles take before the names."""
        if not any(self.has_handle):
            return 0.0
        return (self.handle_length + _HANDLE_GAP) * self.size

    @property
    def gap(self) -> float:
        """The space before each column of numbers."""
        ems = _COLUMN_GAP if self.is_ruled else _COLUMN_GAP / 2
        return self.size * ems

    @property
    def pitch(self) -> float:
        """The height of a row of one line. The smallest type is set closer."""
        return self.size * float(np.interp(self.size, [MIN_SIZE, 6.5], [1.2, 1.36]))

    @property
    def baseline(self) -> float:
        """The distance from the top of a row of one line to its baseline."""
        return 0.5 * self.pitch + 0.33 * self.size

    def row_height(self, row: int) -> float:
        """The height of the row that has this index."""
        return self._height_of((self.names[row], *self.cells[row]))

    def _height_of(self, strings: Iterable[str]) -> float:
        """The height of a row that holds these strings, side by side."""
        line_breaks = max(string.count("\n") for string in strings)
        return self.pitch + LINE * self.size * line_breaks

    def _widest(self, strings: Iterable[str]) -> float:
        """The width of the widest of these strings."""
        return max(self.measurer.width(string, self.size) for string in strings)

    @cached_property
    def rows(self) -> list[range]:
        """The indices of the rows in each block."""
        count = len(self.names)
        per_block = math.ceil(count / self.blocks)
        return [range(start, min(start + per_block, count)) for start in range(0, count, per_block)]

    @cached_property
    def body(self) -> range:
        """The rows under the headers: all but the keys at either end. Blocks keep their keys."""
        with_numbers = [row for row, cells in enumerate(self.cells) if any(cells)]
        if self.blocks > 1 or not (with_numbers and any(self.headers)):
            return range(len(self.names))
        return range(with_numbers[0], with_numbers[-1] + 1)

    @property
    def header_top(self) -> float:
        """The depth at which the headers start, under any keys."""
        return sum(map(self.row_height, range(self.body.start)))

    def gap_above(self, row: int) -> float:
        """The room for the rule over a row, if it is the first key after the numbers."""
        return _KEY_GAP * self.size if row == self.body.stop else 0

    @cached_property
    def widths(self) -> list[list[float]]:
        """For each block, the width of its handles and names, then of each column with its gap."""
        return [self._block_widths(rows) for rows in self.rows]

    def _block_widths(self, rows: range) -> list[float]:
        """The width of these rows' handles and names, then of each column with its gap."""
        names = [self.names[row] for row in rows if row in self.body]
        names_width = self.indent + self._widest([self.footer, *names])
        widths = [max(names_width, self._widest([self.names_header]))]
        cells = [self.cells[row] for row in rows]
        for column in zip(self.headers, *cells, strict=True):
            gap = self.gap if any(column) else 0
            widths.append(self._widest(column) + gap)
        # A key has no numbers, so its name may run on over their columns.
        if keys := [self.names[row] for row in rows if row not in self.body]:
            widths[0] = max(widths[0], self.indent + self._widest(keys) - sum(widths[1:]))
        return widths

    @property
    def header_height(self) -> float:
        """The height of the headers with their rule and gaps; 0 if all headers are empty."""
        if not any(self.headers):
            return 0
        gap_under_keys = _KEY_GAP if self.body.start else 0
        return self._height_of(self.headers) + (gap_under_keys + RULE_GAP) * self.size

    @property
    def is_ruled(self) -> bool:
        """Whether a line is drawn above the rows: under headers, or over numbers with no handle."""
        has_numbers = bool(self.headers)
        return any(self.headers) or (has_numbers and not any(self.has_handle))

    @property
    def width(self) -> float:
        """The width of all blocks, with the gaps between them."""
        gaps = (len(self.rows) - 1) * BLOCK_GAP * self.size
        return sum(sum(widths) for widths in self.widths) + gaps

    @cached_property
    def height(self) -> float:
        """The height of the headers, the tallest block and the footer."""
        block_heights = [
            sum(self.gap_above(row) + self.row_height(row) for row in rows) for rows in self.rows
        ]
        footer_height = self.pitch if self.footer else 0
        return self.header_height + max(block_heights) + footer_height

    def unwrapped_forms(self) -> Iterator["Table"]:
        """Yield the forms of the table in which nothing is wrapped or left out, best first.

        One model with one number reads best as a single line, with no header, over any keys.
        """
        has_one_number = self.body == range(1) and len(self.headers) == 1
        if has_one_number and self.headers[0] and not self.is_edited:
            line = as_line(self.names[0], self.headers[0], self.cells[0][0])
            names = (line, *self.names[1:])
            yield replace(self, names=names, names_header="", headers=(), cells=((),) * len(names))
        yield self

    def fitted(self, ctx: LayoutContext, width: float, height: float, *, spread: bool) -> "Table":
        """The table, wrapped and if need be cut, to fit within this width and height.

        With `spread`, it may gain blocks. Whatever is left out is reported to `ctx`.
        """
        if self.blocks > 1 and self.width > width:
            return replace(self, blocks=self.blocks - 1).fitted(ctx, width, height, spread=spread)

        table = next((form for form in self.unwrapped_forms() if form.width <= width), None)
        if table is None:
            table = self._narrowed(ctx, width, lines=3)
        if spread and (table.height > height or not any(table.headers)):
            table = table._spread(width)
        if table.height <= height:
            return table

        ctx.crowd(DOWN)
        table = self._narrowed(ctx, width, lines=1)
        if spread:
            table = table._spread(width)
        if table.height <= height:
            return table
        return table._truncated(ctx, width, height)

    def _truncated(self, ctx: LayoutContext, width: float, height: float) -> "Table":
        """The table with only the rows that fit, and a footer that counts the others."""
        lines = max(int((height - self.header_height) / self.pitch), 2)
        kept = (lines - 1) * self.blocks  # the footer takes a line
        left_out = len(self.names) - kept
        if left_out <= 1:  # the footer would save nothing
            return self
        ctx.lose("legend entries", DOWN)
        footer = ctx.panel.tr("and {} more", left_out)
        table = replace(self, names=self.names[:kept], cells=self.cells[:kept], footer=footer)
        while table.blocks > 1 and table.width > width:
            table = replace(table, blocks=table.blocks - 1)
        return table

    def _spread(self, width: float) -> "Table":
        """The table in as many blocks, and so as few rows, as fit within this width."""
        count = len(self.names)
        block_counts = dict.fromkeys(math.ceil(count / rows) for rows in range(1, count))
        for blocks in block_counts:
            if blocks * self.size >= width:  # too many to be worth measuring
                continue
            table = replace(self, blocks=blocks)
            if table.width <= width:
                return table
        return self

    def _narrowed(self, ctx: LayoutContext, width: float, lines: int) -> "Table":
        """The table within this width, with its names wrapped or shortened to `lines` lines."""
        table = self._making_room_for_names(ctx, width)
        room = table._room_for_names(width)
        wrapped = [self.measurer.fit(name, self.size, room, lines) for name in self.names]
        names = [name for name in wrapped if name is not None]
        if len(names) < len(self.names):
            ctx.crowd(ACROSS)
            names = ctx.shorten(self.names, self.size, room, min(lines, 2))
        (names_header,) = ctx.shorten([self.names_header], self.size, room + self.indent, 1)
        return replace(table, names=tuple(map(str, names)), names_header=names_header)

    def _room_for_names(self, width: float) -> float:
        """What the first block's handles and numbers leave of this width."""
        return width - self.indent - sum(self.widths[0][1:])

    def _making_room_for_names(self, ctx: LayoutContext, width: float) -> "Table":
        """The table with its numbers narrowed until the names have their least room in `width`.

        First the headers shorten or wrap, then the intervals go, and then columns, from the right.
        """
        least = min(self.widths[0][0] - self.indent, _LEAST_NAME * self.size)
        table = self
        if table._room_for_names(width) < least:
            table = replace(self, headers=tuple(map(self._narrow_header, self.headers)))
        if table._room_for_names(width) < least:
            brief = self._without_intervals()
            if brief.cells != self.cells:
                ctx.lose("intervals", ACROSS)
                table = replace(brief, headers=tuple(map(self._narrow_header, brief.headers)))
        while table._room_for_names(width) < least and table.headers:
            last_header = self.headers[len(table.headers) - 1]  # as it was before wrapping
            ctx.lose(f"the column {last_header!r}", ACROSS)
            cells = tuple(row[:-1] for row in table.cells)
            table = replace(table, headers=table.headers[:-1], cells=cells)
        return table

    def _narrow_header(self, header: str) -> str:
        """A header's abbreviation, or else the header on two lines. One like "O/E" stays whole."""
        if header in self.abbreviations:
            return self.abbreviations[header]
        wrapped = self.measurer.narrowest(header.replace("/", _UNBROKEN_SLASH), self.size, 2)
        return wrapped.replace(_UNBROKEN_SLASH, "/")

    def _without_intervals(self) -> "Table":
        """The table with no intervals in its cells, and no mention of them in their headers."""
        cells = tuple(tuple(map(without_interval, row)) for row in self.cells)
        had_intervals = (np.array(cells) != np.array(self.cells)).any(axis=0)
        headers = tuple(
            without_interval(header) if had_interval else header
            for header, had_interval in zip(self.headers, had_intervals, strict=True)
        )
        return replace(self, headers=headers, cells=cells)


def as_line(name: str, header: str, cell: str) -> str:
    """A row with one number as a single line, such as "Forest: AUC 0.75 (95% CI 0.53–0.89)"."""
    has_interval = cell != without_interval(cell)
    match = re.fullmatch(r"(.*) \((.*)\)", header)
    if has_interval and match:
        header, interval_name = match.groups()
        cell = cell.replace("(", f"({interval_name} ", 1)

    # A header that ends in a number needs a colon, or it would run into the cell's number.
    if header[-1:].isdigit() or header.endswith("%"):
        return f"{header} ({name}): {cell}" if name else f"{header}: {cell}"
    return ": ".join(filter(None, [name, f"{header} {cell}".strip()]))
