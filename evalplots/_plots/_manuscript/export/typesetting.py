"""Fitting a table to the page: its type size, its columns' widths, and where numbers wrap.

Word, browsers and TeX would all break a line after the dash of a range, so the lines of a number
are decided here. Words are left for them to wrap. Lengths are in points.
"""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from evalplots._plots._manuscript.export.document import TEXT_WIDTH, Row, Span, Table
from evalplots._plots._manuscript.export.fonts import CJK, width_in_ems

PADDING = 2.5  # on each side of a cell
_TYPE_SIZES = (9, 8, 7)
_SIZE_WHEN_SPLIT = 8
_NARROWEST_TEXT = 8  # ems; words do not wrap into a narrower column
_NARROWEST_HEADER = 4.5  # ems, which hold "(95% CI)" or four Chinese characters
_WIDEST_PART = 20  # ems; anything longer must break where it can
_SHARE_FOR_WORDS = 0.7  # of the spare width; the rest keeps the columns apart
_MOST_LINES_KEPT_TOGETHER = 35

_FIRST_DIGIT = re.compile(r"\W*[\d∞]")
_WORD = re.compile(rf"[^\W\d]{{4}}|(?=\w)[{CJK}]")  # so not "to", "CI", "NA" or a unit
_WHOLE_PART = re.compile(r"[<>≤≥]? ?[−+-]?\d*(?:[, \u2009\u202f]\d{3})*")
_BETWEEN_PARTS = re.compile(r"(?<!to) (?=[(\[±])|(?<=\S)(?=（)")
_BETWEEN_WORDS = re.compile(f" |(?<=[{CJK}])|(?=[{CJK}])")


class Cell(NamedTuple):
    """A cell as it is set."""

    lines: list[str]
    is_bold: bool
    align: Literal["left", "center"]
    indent: float = 0


class SetRow(NamedTuple):
    """A row as it is set. A heading has one cell, which spans the table."""

    cells: list[Cell]
    keeps_with_next: bool


class Block(NamedTuple):
    """The row names, and as many columns as fit beside them."""

    size: float  # of the type
    widths: list[float]  # with the padding
    header: SetRow
    rows: list[SetRow]


def is_number(text: str) -> bool:
    """Return whether text is a number or several, such as "0.88 (0.80–0.92) [63/72]"."""
    return bool(_FIRST_DIGIT.match(text)) and not _WORD.search(text)


def parts_of(text: str) -> list[str]:
    """Return the parts between which a number or a header may wrap: each bracket starts one."""
    return _BETWEEN_PARTS.split(text)


def holds_numbers(table: Table, place: int) -> bool:
    """Return whether a column has numbers, and is not one of words with a stray number in it."""
    texts = [row.cells[place].text for row in table.rows if row.cells[place].text]
    return place > 0 and 3 * sum(map(is_number, texts)) >= len(texts)


def typeset(table: Table) -> list[Block]:
    """Return a table as one block in the largest type that fits, or else as several blocks."""
    names, *others = (_Column.of(table, place) for place in range(len(table.header.cells)))
    for size in _TYPE_SIZES:
        if _fits([names, *others], size, is_stacked=True):
            return [_block(table, [names, *others], size)]

    for n_blocks in range(2, len(others) + 1):
        shares = np.array_split(range(len(others)), n_blocks)
        groups = [[names, *(others[place] for place in share)] for share in shares]
        if all(_fits(group, _SIZE_WHEN_SPLIT, is_stacked=True) for group in groups):
            break
    return [_block(table, group, _SIZE_WHEN_SPLIT) for group in groups]


@dataclass(frozen=True)
class _Column:
    """What a column needs, in ems."""

    place: int
    has_numbers: bool
    whole: float  # to wrap nothing
    unstacked: float  # to wrap only words
    stacked: float  # to put each part of a number on a line of its own too
    before_point: float  # the widest whole part of a cell's first number
    from_point: float  # the widest rest of such a cell

    @classmethod
    def of(cls, table: Table, place: int) -> "_Column":
        """Measure one of a table's columns."""
        has_numbers = holds_numbers(table, place)
        header = table.header.cells[place]
        whole = [width_in_ems(header)]
        least = [_widest(header, _BETWEEN_WORDS), min(whole[0], _NARROWEST_HEADER)]
        before_point = from_point = 0.0
        for row in table.rows:
            if row.is_heading:
                continue
            cell = row.cells[place]
            indent = row.level if place == 0 else 0
            width = width_in_ems(cell)
            whole.append(indent + width)
            if is_number(cell.text):
                least.append(indent + _widest(cell, _BETWEEN_PARTS))
                before_point = max(before_point, _before_point(cell))
                from_point = max(from_point, width - _before_point(cell))
            else:
                longest_word = _widest(cell, _BETWEEN_WORDS)
                least.append(indent + max(longest_word, min(width, _NARROWEST_TEXT)))

        stacked = min(max(least), _WIDEST_PART)
        aligned = before_point + from_point if has_numbers else 0
        unstacked = max(stacked, aligned)
        widest = max(*whole, aligned)
        return cls(place, has_numbers, widest, unstacked, stacked, before_point, from_point)

    def least_width(self, size: float, is_stacked: bool) -> float:
        """Return the width that the column needs at a type size, with its padding."""
        ems = self.stacked if is_stacked else self.unstacked
        return ems * size + 2 * PADDING


def _widest(cell: Span, breaks: re.Pattern[str]) -> float:
    """Return the width in ems of a cell's widest piece between these breaks."""
    return max(width_in_ems(Span(piece, cell.is_bold)) for piece in breaks.split(cell.text))


def _before_point(cell: Span) -> float:
    """Return the width in ems of what stands before the first number's decimal point."""
    whole_part = _WHOLE_PART.findall(cell.text)[0]
    return width_in_ems(Span(whole_part, cell.is_bold))


def _fits(columns: list[_Column], size: float, is_stacked: bool) -> bool:
    """Return whether these columns fit side by side on the page."""
    return sum(column.least_width(size, is_stacked) for column in columns) <= TEXT_WIDTH


def _widths(columns: list[_Column], size: float, is_stacked: bool) -> list[float]:
    """Share the page's width: first to the columns whose words would wrap, and then to all."""
    widths = np.array([column.least_width(size, is_stacked) for column in columns])
    wanted = np.array([column.whole * size + 2 * PADDING for column in columns])
    has_numbers = np.array([column.has_numbers for column in columns])
    takers = [~has_numbers] if is_stacked else [~has_numbers, has_numbers]
    for takes_now in takers:
        room = _SHARE_FOR_WORDS * (TEXT_WIDTH - widths.sum())
        lacking = (wanted - widths) * takes_now
        if lacking.sum() > 0:
            widths += lacking * min(1, room / lacking.sum())
    widths += (TEXT_WIDTH - widths.sum()) / len(columns)
    return [float(width) for width in widths]


def _block(table: Table, columns: list[_Column], size: float) -> Block:
    """Set some of a table's columns across the page."""
    is_stacked = not _fits(columns, size, is_stacked=False)
    widths = _widths(columns, size, is_stacked)
    rooms = [(width - 2 * PADDING) / size for width in widths]  # in ems

    def cells_of(row: Row) -> list[Cell]:
        if row.is_heading:
            name = row.cells[0]
            return [Cell([name.text], name.is_bold, "left", row.level * size)]
        return [
            _cell(row, column, room, size, is_stacked)
            for column, room in zip(columns, rooms, strict=True)
        ]

    body = [cells_of(row) for row in table.rows]
    n_lines = sum(max(len(cell.lines) for cell in cells) for cells in body)
    is_short = n_lines <= _MOST_LINES_KEPT_TOGETHER
    rows = [
        SetRow(cells, keeps_with_next=is_short or row.is_heading)
        for row, cells in zip(table.rows, body, strict=True)
    ]
    rows[-1] = SetRow(body[-1], keeps_with_next=bool(table.note))
    return Block(size, widths, _header(table.header, columns, rooms), rows)


def _header(row: Row, columns: list[_Column], rooms: list[float]) -> SetRow:
    """Set the header. If any cell must wrap, all put a bracket such as "(95% CI)" on a new line."""
    headers = [row.cells[column.place] for column in columns]
    wraps = any(width_in_ems(header) > room for header, room in zip(headers, rooms, strict=True))
    cells = []
    for header, column in zip(headers, columns, strict=True):
        lines = parts_of(header.text) if wraps else [header.text]
        cells.append(Cell(lines, header.is_bold, "center" if column.has_numbers else "left"))
    return SetRow(cells, keeps_with_next=True)


def _cell(row: Row, column: _Column, room: float, size: float, is_stacked: bool) -> Cell:
    """Set a row's cell in a column that has `room` ems for it."""
    cell = row.cells[column.place]
    parts = parts_of(cell.text)
    level = row.level if column.place == 0 else 0
    if not column.has_numbers:
        is_too_wide = level + width_in_ems(cell) > room
        lines = parts if is_too_wide and is_number(cell.text) else [cell.text]
        return Cell(lines, cell.is_bold, "left", level * size)
    if not is_number(cell.text):  # a word such as "Reference"
        return Cell([cell.text], cell.is_bold, "center")
    if is_stacked and column.stacked < column.unstacked:
        return Cell(parts, cell.is_bold, "center")

    # The decimal points stand in line, and the numbers as a whole in the middle of the column.
    margin = (room - column.before_point - column.from_point) / 2
    indent = margin + column.before_point - _before_point(cell)
    return Cell([cell.text], cell.is_bold, "left", indent * size)
