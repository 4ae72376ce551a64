"""The package's warning, and the check of a named option."""

import inspect
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

_LIBRARIES = ("evalplots", "matplotlib")  # a figure warns while matplotlib draws it


class EvalplotsWarning(UserWarning):
    """The input can be used, but is probably not what was meant.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("error", ep.EvalplotsWarning)
    """


def warn(message: str) -> None:
    """Warn at the line of the user's code that called us."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, EvalplotsWarning, stacklevel=level)


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {listing(choices, 20)}; got {value!r}.")


@contextmanager
def noted(note: str) -> Iterator[None]:
    """Tell which of several things an error is about."""
    try:
        yield
    except (ValueError, TypeError) as error:
        if note:
            error.add_note(note)
        raise


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, for a message."""
    shown = [repr(item) for item in islice(items, most + 1)]
    return ", ".join([*shown[:most], "…"] if len(shown) > most else shown)
