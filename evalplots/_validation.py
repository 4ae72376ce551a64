"""The package's warning, and the check of a named option."""

import inspect
import os
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeGuard

_LIBRARIES = ("evalplots", "matplotlib")  # a figure warns while matplotlib draws it


class EvalplotsWarning(UserWarning):
    """The input can be used, but is probably not what was meant.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("error", ep.EvalplotsWarning)
    """


def is_path(value: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether this names a file or a folder."""
    return isinstance(value, str | os.PathLike)


def warn(message: str) -> None:
    """Warn at the line of the user's code that called us."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame = frame.f_back
        level += 1
    warnings.warn(message, EvalplotsWarning, stacklevel=level)


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    """Raise a ValueError unless `value`, passed for the option `name`, is one of `choices`."""
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} must be one of {listing(choices, most=20)}; got {value!r}.")


@contextmanager
def noted(note: str) -> Iterator[None]:
    """Add `note` to a ValueError or TypeError from the block, to say which input it is about."""
    try:
        yield
    except (ValueError, TypeError) as error:
        if note:
            error.add_note(note)
        raise


def listing(items: Iterable[object], most: int = 6) -> str:
    """The reprs of the first `most` items, joined for a message, with "…" if there are more."""
    shown = [repr(item) for item in islice(items, most + 1)]
    if len(shown) > most:
        shown[most] = "…"
    return ", ".join(shown)
