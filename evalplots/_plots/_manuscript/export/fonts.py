"""A document's typefaces, and how wide its text is."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.ft2font import FT2Font, LoadFlags

from evalplots._plots._manuscript.export.document import Document, Span

LATIN_FONT = "Times New Roman"
CJK = "\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7ff\uf900-\ufaff\ufe30-\uffef\U00020000-\U0003ffff"
_ALLOWANCE = 1.02  # for the differences between one Times and another


class EastAsianFonts(NamedTuple):
    """A language's Song, Ming or Myeongjo face, as each system has it."""

    tag: str  # the language, as Word names it
    windows: str  # also in Word for macOS
    macos: str
    noto: str
    tex_live: str  # a file


_EAST_ASIAN = {
    "zh": EastAsianFonts(
        "zh-CN", "SimSun", "Songti SC", "Noto Serif CJK SC", "FandolSong-Regular.otf"
    ),
    "zh-TW": EastAsianFonts("zh-TW", "PMingLiU", "Songti TC", "Noto Serif CJK TC", "bsmi00lp.ttf"),
    "ja": EastAsianFonts(
        "ja-JP",
        "MS Mincho",
        "Hiragino Mincho ProN",
        "Noto Serif CJK JP",
        "HaranoAjiMincho-Regular.otf",
    ),
    "ko": EastAsianFonts("ko-KR", "Batang", "AppleMyungjo", "Noto Serif CJK KR", "UnBatang.ttf"),
}


def east_asian_fonts(document: Document) -> EastAsianFonts:
    """Return the fonts of the document's language. In English, its text decides, as in a figure."""
    if document.tr.lang in _EAST_ASIAN:
        return _EAST_ASIAN[document.tr.lang]
    if re.search("[ぁ-ヺ]", document.text):  # kana
        return _EAST_ASIAN["ja"]
    if re.search("[가-힣]", document.text):  # Hangul
        return _EAST_ASIAN["ko"]
    return _EAST_ASIAN["zh"]


def width_in_ems(span: Span) -> float:
    """Return the width of a span in Times, as a multiple of the type size."""
    return _ALLOWANCE * sum(_advance(character, span.is_bold) for character in span.text)


@cache
def _advance(character: str, is_bold: bool) -> float:
    """Return a character's width in ems. One that Times lacks is taken to be square, as CJK is."""
    # STIX comes with matplotlib, and has the widths of Times but for these signs.
    if character == "%":
        return 1.0 if is_bold else 0.833
    if character in "+−±×<=>≤≥":
        return 0.564
    name = "STIXGeneralBol.ttf" if is_bold else "STIXGeneral.ttf"
    font = FT2Font(str(Path(mpl.get_data_path(), "fonts", "ttf", name)))
    if not font.get_char_index(ord(character)):
        return 1.0
    font.set_size(100, 72)  # an em is then 100 pixels
    glyph = font.load_char(ord(character), LoadFlags.NO_HINTING)
    return glyph.linearHoriAdvance / 2**16 / 100  # FreeType gives it in 16.16 fixed point
