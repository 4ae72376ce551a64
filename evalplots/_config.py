"""The default language, font and number format."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import EllipsisType
from typing import Any, get_args

from evalplots._canvas.fonts.fallback import read_font
from evalplots._number_format import NumberFormat
from evalplots._typing import Font, Lang
from evalplots._validation import check_choice

LANGUAGES = get_args(Lang)

_everywhere: dict[str, Any] = {"lang": "en", "font": None, "number_format": NumberFormat()}
_in_context: ContextVar[dict[str, Any]] = ContextVar("evalplots")


def settings() -> dict[str, Any]:
    """The current "lang", "font" and "number_format": a config_context's, or the global ones."""
    return _in_context.get(_everywhere)


def _changes(
    lang: str | None, font: Font | EllipsisType, number_format: NumberFormat | None
) -> dict[str, Any]:
    """Check the arguments of `set_config`, and return those that were passed, by name."""
    changes: dict[str, Any] = {}
    if lang is not None:
        check_choice("lang", lang, LANGUAGES)
        changes["lang"] = lang
    if font is not ...:
        changes["font"] = read_font(font)
    if number_format is not None:
        if not isinstance(number_format, NumberFormat):
            raise TypeError(f"number_format must be an ep.NumberFormat; got {number_format!r}.")
        changes["number_format"] = number_format
    return changes


def set_config(
    *,
    lang: Lang | None = None,
    font: Font | EllipsisType = ...,
    number_format: NumberFormat | None = None,
) -> None:
    """Set the language, font and number format of later plots. What is left out stays as it is.

    Parameters
    ----------
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the library's own words, and the region of CJK glyph forms.
    font : str, path or None, optional
        A family name, or a .ttf, .otf or .ttc file. None goes back to the style's font.
    number_format : NumberFormat, optional
        How numbers are printed. ``ep.NumberFormat()`` goes back to the default.

    Examples
    --------
    >>> ep.set_config(lang="zh")
    >>> ep.plot_confusion_matrix([[70, 10], [5, 15]]).get_title()
    '混淆矩阵'
    >>> ep.set_config(lang="en")
    """
    settings().update(_changes(lang, font, number_format))


@contextmanager
def config_context(
    *,
    lang: Lang | None = None,
    font: Font | EllipsisType = ...,
    number_format: NumberFormat | None = None,
) -> Iterator[None]:
    """Set the language, font and number format within a ``with`` block, for this thread only.

    Parameters
    ----------
    lang, font, number_format : optional
        As for `set_config`.

    Examples
    --------
    >>> with ep.config_context(lang="ja"):
    ...     ax = ep.plot_confusion_matrix([[70, 10], [5, 15]])
    >>> ax.get_title()
    '混同行列'
    """
    token = _in_context.set(settings() | _changes(lang, font, number_format))
    try:
        yield
    finally:
        _in_context.reset(token)
