"""A legend's names and numbers as a table: its size, and how it makes do with less room."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext
from evalplots._canvas.text import LINE, MIN_SIZE, TextMeasurer, without_interval

# In ems.
HANDLE, _HANDLE_GAP = 1.5, 0.5
_GAP, BLOCK_GAP = 1.0, 1.9
_LEAST_NAME = 7


@dataclass(frozen=True)
class Table:
    """Lengths are in points. The rows run down one block, and then down the next."""

    measurer: TextMeasurer
    size: float
    names: tuple[str, ...]
    headers: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...]  # for each row
    handles: tuple[bool, ...]  # whether each row has one

    blocks: int = 1
    handle: float = HANDLE  # its length, in ems
    is_edited: bool = False  # so that its headers and numbers must stay apart
    more: str = ""  # a last line that counts the rows left out

    @property
    def indent(self) -> float:
        return any(self.handles) * (self.handle + _HANDLE_GAP) * self.size

    @property
    def gap(self) -> float:
        return self.size * (_GAP if self.is_ruled else _GAP / 2)

    @property
    def pitch(self) -> float:
        return self.size * float(np.interp(self.size, [MIN_SIZE, 6.5], [1.2, 1.36]))

    def depth(self, *strings: str) -> float:
        return self.pitch + LINE * self.size * max(string.count("\n") for string in strings)

    @cached_property
    def rows(self) -> list[range]:
        """Those of each block."""
        count, each = len(self.names), math.ceil(len(self.names) / self.blocks)
        return [range(start, min(start + each, count)) for start in range(0, count, each)]

    @cached_property
    def widths(self) -> list[list[float]]:
        """For each block, those of the names and of each column, with what stands before them."""

        def widest(*strings: str) -> float:
            return max(self.measurer.width(string, self.size) for string in strings)

        blocks = []
        for rows in self.rows:
            columns = zip(self.headers, *(self.cells[i] for i in rows), strict=True)
            numbers = [widest(*column) + self.gap * any(column) for column in columns]
            blocks.append(
                [self.indent + widest(self.more, *(self.names[i] for i in rows)), *numbers]
            )
        return blocks

    @property
    def header_height(self) -> float:
        return self.depth(*self.headers) + 0.25 * self.size if any(self.headers) else 0

    @property
    def is_ruled(self) -> bool:
        """Under its headers, or else above rows that would not look like a legend."""
        return any(self.headers) or (bool(self.headers) and not any(self.handles))

    @property
    def width(self) -> float:
        return sum(map(sum, self.widths)) + (len(self.rows) - 1) * BLOCK_GAP * self.size

    @cached_property
    def height(self) -> float:
        body = max(
            sum(self.depth(self.names[i], *self.cells[i]) for i in rows) for rows in self.rows
        )
        return self.header_height + body + self.pitch * bool(self.more)

    def ways(self) -> Iterator["Table"]:
        """Its forms that have each name on one line. One model with one number needs no header."""
        if len(self.names) == len(self.headers) == 1 and self.headers[0] and not self.is_edited:
            line = as_line(self.names[0], self.headers[0], self.cells[0][0])
            yield replace(self, names=(line,), headers=(), cells=((),))
        yield self

    def fitted(self, ctx: LayoutContext, width: float, height: float, *, spread: bool) -> "Table":
        """The table within that room. With `spread`, it may have several blocks side by side."""
        if self.blocks > 1 and self.width > width:
            return replace(self, blocks=self.blocks - 1).fitted(ctx, width, height, spread=spread)
        table = next((way for way in self.ways() if way.width <= width), None)
        table = table or self._narrowed(ctx, width, 3)
        if spread and (table.height > height or not any(table.headers)):
            table = table._spread(width)
        if table.height <= height:
            return table
        ctx.crowd(DOWN)
        table = self._narrowed(ctx, width, 1)
        table = table._spread(width) if spread else table
        rows = max(int((height - table.header_height) / table.pitch), 2) - 1
        if table.height <= height or (kept := rows * table.blocks) + 1 >= len(table.names):
            return table
        ctx.lose("legend entries", DOWN)
        more = ctx.panel.tr("and {} more", len(table.names) - kept)
        table = replace(table, names=table.names[:kept], cells=table.cells[:kept], more=more)
        while table.blocks > 1 and table.width > width:
            table = replace(table, blocks=table.blocks - 1)
        return table

    def _spread(self, width: float) -> "Table":
        """With the fewest rows at which it is no wider than this."""
        counts = dict.fromkeys(math.ceil(len(self.names) / n) for n in range(1, len(self.names)))
        wider = (replace(self, blocks=blocks) for blocks in counts if blocks * self.size < width)
        return next((table for table in wider if table.width <= width), self)

    def _narrowed(self, ctx: LayoutContext, width: float, lines: int) -> "Table":
        """Headers and names wrap; then names shorten; and last, numbers go."""
        size, measurer, table = self.size, self.measurer, self

        def left_over() -> float:
            return width - table.indent - sum(table.widths[0][1:])

        least = min(self.widths[0][0] - self.indent, _LEAST_NAME * size)
        if left_over() < least:
            table = replace(
                self, headers=tuple(measurer.narrowest(h, size, 2) for h in self.headers)
            )
        if left_over() < least and (brief := self._brief()).cells != self.cells:
            ctx.lose("intervals", ACROSS)
            table = brief
        while left_over() < least and table.headers:
            ctx.lose(f"the column {self.headers[len(table.headers) - 1]!r}", ACROSS)
            cells = tuple(row[:-1] for row in table.cells)
            table = replace(table, headers=table.headers[:-1], cells=cells)
        names = [measurer.fit(name, size, left_over(), lines) for name in self.names]
        if None in names:
            ctx.crowd(ACROSS)
            names = [*ctx.shorten(self.names, size, left_over(), min(lines, 2))]
        return replace(table, names=tuple(map(str, names)))

    def _brief(self) -> "Table":
        """With no intervals, and with headers that promise none."""
        cells = tuple(tuple(map(without_interval, row)) for row in self.cells)
        changed = (np.array(cells) != np.array(self.cells)).any(axis=0)
        pairs = zip(self.headers, changed, strict=True)
        headers = tuple(without_interval(header) if cut else header for header, cut in pairs)
        return replace(self, headers=headers, cells=cells)


def as_line(name: str, header: str, cell: str) -> str:
    """ "Forest: AUC 0.75 (95% CI 0.53–0.89)"."""
    if cell != without_interval(cell) and (match := re.fullmatch(r"(.*) \((.*)\)", header)):
        header, cell = match[1], cell.replace("(", f"({match[2]} ", 1)
    if header[-1:].isdigit() or header.endswith("%"):
        return ", ".join(filter(None, [name, f"{header}: {cell}"]))
    return ": ".join(filter(None, [name, f"{header} {cell}".strip()]))
