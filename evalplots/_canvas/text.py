"""Measuring, wrapping and shortening text, in points, with no renderer.

Strings here are as matplotlib reads them: `$…$` is a formula, and `\\$` is a dollar sign.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

MIN_SIZE = 5.0  # the smallest type that journals accept
LINE = 1.22  # from baseline to baseline, in ems
MATH = r"(?<!\\)\$(?:\\.|[^$\\])+\$"

_ATOM = rf"\\\$|{MATH}|."
_WIDE = "[\u2e80-\uabff\uf900-\uffef\U00020000-\U0003ffff]"  # breaks anywhere; Hangul does not
_INTERVAL = r"\([^()]*\d(?:[–～%]| to | ~ )[^()]*\)"  # stays whole
_CLOSING = "[，。、；：？！）》」』】％ー]"
_OPENING = "[（《「『【]"
# A word ends at spaces, after _ - /, between camelCase humps and beside any ideograph.
_WORD = re.compile(
    rf"{_OPENING}*(?:{_WIDE}|(?:{MATH}|{_INTERVAL}|(?!{_WIDE})[^ ])+?"
    rf"(?:(?<=[_/-])(?=[^\W\d])|(?<=[a-z]{{2}})(?=[A-Z][a-z])|(?= |$|{_WIDE})))"
    rf"(?:{_CLOSING}|[,.;:)])* *| +"
)


def escape_mathtext(text: object) -> str:
    """The user's text, so that matplotlib draws it as typed."""
    return str(text).replace("$", r"\$").replace("\r\n", "\n").replace("\t", " ")


def sizes_from(largest: float, smallest: float = MIN_SIZE) -> Iterator[float]:
    """Font sizes to try, largest first."""
    size = largest
    while size > smallest:
        yield size
        size = min(round(size * 0.94 * 4) / 4, size - 0.25)
    yield min(smallest, largest)


@lru_cache(maxsize=1 << 15)
def _advance(path: str, character: str) -> float:
    font = get_font(path)
    if not font.get_char_index(ord(character)):
        return 0.0 if unicodedata.combining(character) else 1.0  # a CJK glyph is one em wide
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


@lru_cache(maxsize=1 << 15)
def _width(path: str, line: str, size: float, pixel: float) -> float:
    if "$" in line:
        line = re.sub(
            MATH, lambda m: re.sub(r"[${}^_]", "", re.sub(r"\\[a-zA-Z]+", "M", m[0])), line
        )
    advances = [_advance(path, character) * size for character in line.replace(r"\$", "$")]
    # A raster moves each glyph on by whole pixels.
    snapped = sum(round(advance / pixel) for advance in advances) * pixel if pixel else 0
    return max(sum(advances), snapped)


class TextMeasurer:
    """Measures in one font. `pixel` is a raster's pixel in points, or 0 for vector output."""

    def __init__(self, font: FontProperties, pixel: float = 0) -> None:
        self._path, self._pixel = findfont(font), pixel

    def width(self, text: str, size: float) -> float:
        return max(_width(self._path, line, size, self._pixel) for line in text.split("\n"))

    def extent(self, text: str, size: float) -> tuple[float, float]:
        return self.width(text, size), (text.count("\n") + 1) * LINE * size

    def wrap(self, text: str, size: float, width: float, *, split_words: bool = False) -> str:
        """Break lines between words. A word that is too long stays whole, unless `split_words`."""
        if self.width(text, size) <= width:
            return text
        lines = []
        for paragraph in text.split("\n"):
            lines.append("")
            for word in _WORD.findall(paragraph):
                too_long = split_words and self.width(word.rstrip(" "), size) > width
                for piece in re.findall(_ATOM, word) if too_long else [word]:
                    if lines[-1] and self.width((lines[-1] + piece).rstrip(" "), size) > width:
                        lines.append("")
                    lines[-1] += piece
        return "\n".join(line.strip(" ") for line in lines)

    def fit(self, text: str, size: float, width: float, lines: int) -> str | None:
        """The text within that width and that many lines, in even lines; None if it cannot be."""
        wrapped = self.wrap(text, size, width)
        needed = wrapped.count("\n") + 1
        if needed > max(lines, 1) or self.width(wrapped, size) > width:
            return None
        return wrapped if wrapped == text else self.narrowest(text, size, needed)

    def narrowest(self, text: str, size: float, lines: int) -> str:
        """The text in at most that many lines, as narrow as they can be."""
        best, low, high = text, 0.0, self.width(text, size)
        while lines > 1 and high - low > size / 4:
            wrapped = self.wrap(text, size, middle := (low + high) / 2)
            if wrapped.count("\n") < lines:
                best, high = wrapped, middle
            else:
                low = middle
        return best

    def squeeze(self, text: str, size: float, width: float, lines: int = 1) -> str:
        """The text, made to fit: by breaking words, and then by leaving out its middle."""
        if (fitted := self.fit(text, size, width, lines)) is not None:
            return fitted
        atoms = re.findall(_ATOM, text.replace("\n", " "))

        def shortened(kept: int) -> str:
            # Names that share their start mostly differ at the end, so both ends stay.
            head, tail = atoms[: kept - kept // 2], atoms[len(atoms) - kept // 2 :]
            whole = (
                "".join(atoms)
                if kept == len(atoms)
                else f"{''.join(head).rstrip()}…{''.join(tail).lstrip()}"
            )
            return self.wrap(whole, size, width, split_words=True)

        low, high = 0, len(atoms)
        while low < high:
            middle = (low + high + 1) // 2
            trial = shortened(middle)
            if trial.count("\n") < max(lines, 1) and self.width(trial, size) <= width:
                low = middle
            else:
                high = middle - 1
        return shortened(low)
