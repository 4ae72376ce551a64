"""`data=`: arguments that name the columns of a data frame."""

import difflib
import inspect
import numbers
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import wraps
from typing import Any, TypeVar

from evalplots._inputs.arrays import Raw, as_frame_or_series, is_pandas
from evalplots._validation import listing

Function = TypeVar("Function", bound=Callable[..., Any])
_COLUMNS = (
    "y_true",
    "y_score",
    "y_pred",
    "models",
    "X",
    "by",
    "folds",
    "sample_weight",
    "counts",
    "groups",
)
_RULES = ("threshold", "rule", "metrics")  # in which a string is no column, but a Cost's may be


class NamesColumns:
    """The base of dataclasses whose `_columns` are arguments with an entry for each row."""

    _columns: tuple[str, ...] = ()


def takes_data(function: Function) -> Function:
    """Give the function the columns in place of their names, so that it never reads `data`."""
    signature = inspect.signature(function)

    @wraps(function)
    def with_columns(*args: Any, data: Any = None, **keywords: Any) -> Any:
        if data is None:
            return function(*args, **keywords)
        call, table = signature.bind(*args, **keywords), _Frame(data)
        for name, value in call.arguments.items():
            if name in (*_COLUMNS, *_RULES):
                call.arguments[name] = table.resolve(value, name, name in _COLUMNS)
        if not table.is_used:
            raise ValueError("data= is where columns are looked up, but no argument names one.")
        return function(*call.args, **call.kwargs)

    return with_columns  # type: ignore[return-value]


class _Frame:
    def __init__(self, data: Any) -> None:
        self.frame = data if is_pandas(data) else as_frame_or_series(data)
        if not hasattr(self.frame, "columns"):
            raise TypeError(
                f"data must be a pandas, polars or Arrow frame; got {type(data).__name__}."
                + " Call .collect() first." * hasattr(data, "collect")
            )
        self.headers, self.is_used = list(self.frame.columns), False

    def resolve(self, value: Any, argument: str, is_column: bool = True) -> Any:
        if isinstance(value, Raw):
            return Raw(self.resolve(value.scores, "y_score"))
        if isinstance(value, NamesColumns):
            own: Any = value
            named = {f.name: getattr(own, f.name) for f in fields(own) if f.name in own._columns}
            return replace(
                own, **{k: self.resolve(v, k) for k, v in named.items() if isinstance(v, str)}
            )
        if isinstance(value, Mapping):
            return {k: self.resolve(v, f"{argument}[{k!r}]", is_column) for k, v in value.items()}
        if not is_column:
            is_list = isinstance(value, list | tuple)
            return [self.resolve(v, argument, False) for v in value] if is_list else value
        if isinstance(value, str | numbers.Integral):
            if argument in ("models", "by"):  # an Arrow column would not know its name
                return self._columns([value], argument)
            column = self.frame[self._checked(value, argument)]
            return column if is_pandas(column) else column.to_native()
        return self._columns(list(value), argument) if self._are_names(value) else value

    def _are_names(self, value: Any) -> bool:
        """A list as long as the frame is a column itself, unless each entry heads one."""
        if not isinstance(value, list | tuple) and type(value).__name__ != "Index":
            return False
        if len(value) == len(self.frame):
            is_text = all(isinstance(item, str) for item in value)
            return is_text and len(set(value) & set(self.headers)) == len(value)
        return len(value) > 0 and all(
            isinstance(item, str) or item in self.headers for item in value
        )

    def _columns(self, names: list[Any], argument: str) -> Any:
        columns = self.frame[[self._checked(name, argument) for name in names]]
        return columns if is_pandas(columns) else columns.to_native()

    def _checked(self, name: Any, argument: str) -> Any:
        self.is_used, times = True, self.headers.count(name)
        if times > 1:
            raise ValueError(f"{argument} names {name!r}, which heads {times} columns of data.")
        if not times:
            spellings = {str(header).casefold(): header for header in self.headers}
            near = [
                spellings[s] for s in difflib.get_close_matches(str(name).casefold(), spellings)
            ]
            hint = (
                f"The nearest: {listing(near)}" if near else f"It has {listing(self.headers, 12)}"
            )
            raise ValueError(f"{argument} names {name!r}, which is not a column of data. {hint}.")
        return name
