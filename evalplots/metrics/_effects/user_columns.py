"""Reading `columns=`: the user's own cells for the rows of a forest."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalplots._inputs.arrays import headers_of, is_missing, is_pandas
from evalplots._inputs.classes import read_names
from evalplots._validation import check_choice, listing
from evalplots.metrics._effects.result import Effects
from evalplots.metrics._effects.rows import Effect


def read_columns(columns: Any, result: Effects, source: Any) -> dict[str, list[Any]]:
    """The user's columns, each with a cell for every row that was given."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        headers = read_names([columns] if isinstance(columns, str) else columns, "columns")
        for header in headers:
            check_choice("Each of columns", header, list(map(str, headers_of(source) or ())))
        columns = {header: source[header] for header in headers}
    texts, rows = {}, (*result.rows, *result._headings)
    for header, values in columns.items():
        name = f"columns[{header!r}]"
        if _is_keyed(values, source):
            cells = _by_key(dict(values), rows, name, is_multinomial=result.baseline is not None)
        else:
            cells = dict(enumerate(read_names(values, name, result._given_rows)))
        texts[str(header)] = [
            "" if is_missing(cells.get(i)) else cells[i] for i in range(result._given_rows)
        ]
    return texts


def _is_keyed(values: Any, source: Any) -> bool:
    """A Series is, by its labels, unless they are numbers or just the frame's own."""
    if not is_pandas(values):
        return isinstance(values, Mapping)
    is_own = is_pandas(source) and values.index.equals(source.index)
    return not is_own and values.index.dtype.kind not in "iu"


def _by_key(
    values: dict[Any, Any], rows: Sequence[Effect], option: str, *, is_multinomial: bool
) -> dict[int, Any]:
    """The cell of each row, by position. A key is a name, or a heading and a name."""
    cells: dict[int, tuple[int, Any]] = {}
    for key, value in values.items():
        *headings, name = map(str, key if isinstance(key, tuple) else [key])
        found = [r for r in rows if name in r._aliases and {*headings} <= {r.group, r.section}]
        if not found:
            terms = listing(dict.fromkeys(row.term for row in rows), 12)
            raise ValueError(f"{option} has {key!r}, which is none of the terms {terms}.")
        exactness = min(row._aliases.index(name) for row in found)
        found = [row for row in found if row._aliases.index(name) == exactness]
        places = [(row.model, row.section if is_multinomial else None) for row in found]
        if exactness < 2 and len(set(places)) < len(places):
            example = (found[0].group or found[0].section or "heading", name)
            raise ValueError(
                f"{option} has {key!r}, which names several rows. Add the heading, as in "
                f"{example!r}, or pass a list with a value for each row."
            )
        for row in found:
            if exactness <= cells.get(row._position, (exactness,))[0]:
                cells[row._position] = exactness, value
    return {position: value for position, (_, value) in cells.items()}
