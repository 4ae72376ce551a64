"""The levels of `by=` with their rows, and finding the one that a user names."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from evalplots._inputs.arrays import is_missing
from evalplots._inputs.labels import key_of
from evalplots._inputs.levels import Variable
from evalplots._typing import Array
from evalplots._validation import listing


class NamedLevel(Protocol):
    """Anything that stands for a level of a variable."""

    @property
    def variable(self) -> str:
        """The name of its variable."""

    @property
    def name(self) -> str:
        """Its name as a figure prints it; empty for the missing level."""


class LevelRows(NamedTuple):
    """A level of a variable, and the numbers of its rows."""

    variable: str
    name: str  # empty for the missing one
    rows: Array


def levels_of(variables: Sequence[Variable]) -> dict[Any, LevelRows]:
    """Return each level by its value or, with several variables, by ``(variable, value)``."""
    levels = {}
    for variable in variables:
        for value, name, rows in variable.rows():
            key = value if len(variables) == 1 else (variable.name, value)
            levels[key] = LevelRows(variable.name, name, rows)
    return levels


def find_level(query: Any, levels: Mapping[Any, NamedLevel]) -> Any:
    """Return the key of the one level that `query` means.

    The query is a level's value, or its name as a figure prints it, or a tuple of a variable and
    either of those.
    """
    *variable, value = query if isinstance(query, tuple) else (query,)
    variable_names = [str(name) for name in variable]  # empty if the query names none
    wanted = None if is_missing(value) else key_of(value)
    matches = []
    for key, level in levels.items():
        if variable_names and variable_names != [level.variable]:
            continue
        level_value = key[1] if isinstance(key, tuple) else key
        if wanted in (level_value, level.name):
            matches.append(key)

    if not matches and str(value).casefold() == "missing":
        return find_level((*variable, None), levels)
    if len(matches) != 1:
        cause = "is a level of several variables, so name one too" if matches else "is not a level"
        raise ValueError(f"{query!r} {cause}. The levels are {listing(levels, 12)}.")
    return matches[0]
