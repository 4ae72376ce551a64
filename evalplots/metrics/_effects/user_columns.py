"""Reading `columns=`: the user's own cells for the rows of a forest."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalplots._inputs.arrays import headers_of, is_missing, is_pandas
from evalplots._inputs.classes import read_names
from evalplots._validation import check_choice, listing
from evalplots.metrics._effects.result import Effects
from evalplots.metrics._effects.rows import Effect

# A row's first two aliases, its term and its name, should each pick out one row. The others are
# of a whole variable.
_ALIASES_OF_ONE_ROW = 2


def read_columns(columns: Any, result: Effects, source: Any) -> dict[str, list[Any]]:
    """The user's columns, each with a cell for every row that was given."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        headers = read_names([columns] if isinstance(columns, str) else columns, "columns")
        for header in headers:
            check_choice("Each of columns", header, list(map(str, headers_of(source) or ())))
        columns = {header: source[header] for header in headers}
    cells_by_header = {}
    rows = (*result.rows, *result._headings)
    for header, values in columns.items():
        name = f"columns[{header!r}]"
        if _is_keyed(values, source):
            cells = _by_key(dict(values), rows, name, is_multinomial=result.baseline is not None)
        else:
            cells = dict(enumerate(read_names(values, name, result._given_rows)))
        cells_by_header[str(header)] = [
            "" if is_missing(cells.get(i)) else cells[i] for i in range(result._given_rows)
        ]
    return cells_by_header


def _is_keyed(values: Any, source: Any) -> bool:
    """Tell whether a column's values are matched to rows by name, and not by position.

    A mapping is. So is a Series, unless its index is of integers or is that of the frame `source`.
    """
    if not is_pandas(values):
        return isinstance(values, Mapping)
    has_frames_index = is_pandas(source) and values.index.equals(source.index)
    return not has_frames_index and values.index.dtype.kind not in "iu"


def _by_key(
    values: dict[Any, Any], rows: Sequence[Effect], option: str, *, is_multinomial: bool
) -> dict[int, Any]:
    """Map the rows' positions to their cells, given cells by name or by heading and name.

    Where several keys fit a row, the most exact wins. `option` names the column in errors.
    """
    cells = {}
    best_ranks: dict[int, int] = {}
    for key, value in values.items():
        matches, rank = _rows_named(key, rows, option, is_multinomial)
        for row in matches:
            if rank <= best_ranks.get(row._position, rank):
                best_ranks[row._position] = rank
                cells[row._position] = value
    return cells


def _rows_named(
    key: Any, rows: Sequence[Effect], option: str, is_multinomial: bool
) -> tuple[list[Effect], int]:
    """Return the rows that a key fits most exactly, and its rank among their aliases."""
    *headings, name = map(str, key if isinstance(key, tuple) else [key])
    matches = [
        row for row in rows if name in row._aliases and set(headings) <= {row.group, row.section}
    ]
    if not matches:
        terms = listing(dict.fromkeys(row.term for row in rows), 12)
        raise ValueError(f"{option} has {key!r}, which is none of the terms {terms}.")
    rank = min(row._aliases.index(name) for row in matches)
    matches = [row for row in matches if row._aliases.index(name) == rank]

    # A term rightly has a row in each model, and under each outcome of a multinomial one.
    places = {(row.model, row.section if is_multinomial else None) for row in matches}
    if rank < _ALIASES_OF_ONE_ROW and len(places) < len(matches):
        example = (matches[0].group or matches[0].section or "heading", name)
        raise ValueError(
            f"{option} has {key!r}, which names several rows. Add the heading, as in "
            f"{example!r}, or pass a list with a value for each row."
        )
    return matches, rank
