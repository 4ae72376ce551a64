"""A DataFrame, read into a table of text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from evalplots._plots._manuscript.choices import NamedPoint
from evalplots._plots._manuscript.export.document import Row, Span, Table, plain
from evalplots._plots._manuscript.sources import Note
from evalplots._plots._shared.translations import Translator

if TYPE_CHECKING:
    from pandas import DataFrame

_SPACES_PER_LEVEL = 2


def read_table(
    tr: Translator, frame: DataFrame, number: int, title: str, choices: Sequence[NamedPoint]
) -> Table:
    """Return the table that a frame holds, with the note and the bold cells of its `attrs`.

    `choices` are the thresholds that the manuscript's figures choose, which a note may apply.
    """
    label = tr("Table {}", number)
    if frame.empty:
        raise ValueError(f"The frame for {title or label!r} is empty.")
    given = frame.attrs.get("note")
    note = _text_of(given.written_beside(choices) if isinstance(given, Note) else given).strip()
    bold_marks = _bold_marks(frame)

    headers = [_text_of(header) for header in frame.columns]
    # Column by column, so that each keeps its type.
    columns = [[_text_of(value) for value in column.array] for _, column in frame.items()]
    if _has_row_names(frame):
        headers.insert(0, _text_of(tuple(frame.index.names)))
        names = [_levels_of(key) for key in frame.index]
    else:
        names = [(name,) for name in columns.pop(0)]

    rows: list[Row] = []
    earlier_groups: list[str] = []
    for place, (*groups, name) in enumerate(names):
        rows += _group_headings(groups, earlier_groups, len(columns))
        earlier_groups = groups
        texts = [name, *(column[place] for column in columns)]
        cells = [
            Span(text.strip(), is_bold=any(mark <= {name, header, text} for mark in bold_marks))
            for header, text in zip(headers, texts, strict=True)
        ]
        rows.append(Row(cells, level=len(groups) + _indent_of(name)))

    header_row = Row([Span(header.strip(), is_bold=True) for header in headers])
    labelled_note = tr("Note: {}", note) if note else ""
    continuation = tr("{} (continued)", label)
    body = _with_bold_headings(rows)
    return Table(number, label, title, header_row, body, labelled_note, continuation)


def _bold_marks(frame: DataFrame) -> list[set[str]]:
    """Return each bold cell's text, with those of its row's and column's names that still exist.

    With these, a cell is found after the frame has been transposed or renamed.
    """
    names = {_text_of(name) for name in (*frame.index, *frame.columns)}
    marks = []
    for row, header, text in frame.attrs.get("bold", []):
        marks.append({_text_of(text)} | names & {_text_of(row), _text_of(header)})
    return marks


def _text_of(value: object) -> str:
    """Return a cell or a header as text. A missing value is empty, and no number is rounded."""
    from pandas import isna

    if isinstance(value, tuple):  # the levels of a MultiIndex
        return ", ".join(filter(None, map(_text_of, value)))
    if isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        # Fifteen digits drop the noise of 0.1 + 0.2, and str() drops that of a float32.
        return f"{float(str(value)):.15g}"
    return plain(str(value))


def _has_row_names(frame: DataFrame) -> bool:
    """Return whether the index says more than pandas' default, which only counts the rows."""
    is_named = any(name is not None for name in frame.index.names)
    return is_named or list(map(str, frame.index)) != list(map(str, range(len(frame))))


def _levels_of(key: object) -> tuple[str, ...]:
    """Return a row's groups and then its name, without the levels that are empty."""
    levels = key if isinstance(key, tuple) else (key,)
    return tuple(filter(None, map(_text_of, levels))) or ("",)


def _indent_of(name: str) -> int:
    """Return the levels of indent that a name's leading spaces stand for."""
    return (len(name) - len(name.lstrip(" "))) // _SPACES_PER_LEVEL


def _group_headings(groups: list[str], earlier: list[str], n_columns: int) -> Iterator[Row]:
    """Yield a heading for each of a row's groups that the row before it was not in."""
    for level, group in enumerate(groups):
        if groups[: level + 1] != earlier[: level + 1]:
            yield Row([Span(group.strip()), *[Span("")] * n_columns], level)


def _with_bold_headings(rows: list[Row]) -> list[Row]:
    """Make the outer headings bold if they divide the whole table, as cohorts do.

    Among other rows, as "Sex" is beside "Age", a heading is only a variable with levels.
    """
    if not all(row.is_heading for row in rows if row.level == 0):
        return rows
    styled = []
    for row in rows:
        name, *others = row.cells
        if row.level == 0:
            name = name._replace(is_bold=True)
        styled.append(replace(row, cells=[name, *others]))
    return styled
