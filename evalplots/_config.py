"""The default language and font."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import EllipsisType
from typing import Any, get_args

from evalplots._canvas.fonts.fallback import read_font
from evalplots._typing import Font, Lang
from evalplots._validation import check_choice

LANGUAGES = get_args(Lang)

_everywhere: dict[str, Any] = {"lang": "en", "font": None}
_in_context: ContextVar[dict[str, Any]] = ContextVar("evalplots")


def settings() -> dict[str, Any]:
    return _in_context.get(_everywhere)


def _changes(lang: str | None, font: Font | EllipsisType) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if lang is not None:
        check_choice("lang", lang, LANGUAGES)
        changes["lang"] = lang
    if font is not ...:
        changes["font"] = read_font(font)
    return changes


def set_config(*, lang: Lang | None = None, font: Font | EllipsisType = ...) -> None:
    """Set the language and the font of all later plots. What is left out stays as it is.

    Parameters
    ----------
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the library's own words, and the region of CJK glyph forms.
    font : str, path or None, optional
        A family name, or a .ttf, .otf or .ttc file. None goes back to the style's font.

    Examples
    --------
    >>> ep.set_config(lang="zh")
    >>> ep.plot_confusion_matrix([[70, 10], [5, 15]]).get_title()
    '混淆矩阵'
    >>> ep.set_config(lang="en")
    """
    settings().update(_changes(lang, font))


@contextmanager
def config_context(*, lang: Lang | None = None, font: Font | EllipsisType = ...) -> Iterator[None]:
    """Set the language and the font within a ``with`` block, for this thread only.

    Parameters
    ----------
    lang, font : optional
        As for `set_config`.

    Examples
    --------
    >>> with ep.config_context(lang="ja"):
    ...     ax = ep.plot_confusion_matrix([[70, 10], [5, 15]])
    >>> ax.get_title()
    '混同行列'
    """
    token = _in_context.set(settings() | _changes(lang, font))
    try:
        yield
    finally:
        _in_context.reset(token)
