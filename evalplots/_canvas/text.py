"""Measuring, wrapping and shortening text, in points, with no renderer.

Strings here are as matplotlib reads them: `$…$` is a formula, and `\\$` is a dollar sign.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

MIN_SIZE = 5.0  # the smallest type that journals accept
_HINTED = 1.025  # how much wider a raster of low dpi often makes text
LINE = 1.22  # from baseline to baseline, in ems
MATH = r"(?<!\\)\$(?:\\.|[^$\\])+\$"

_ATOM = rf"\\\$|{MATH}|."
_WIDE = "[\u2e80-\uabff\uf900-\uffef\U00020000-\U0003ffff]"  # breaks anywhere; Hangul does not
_INTERVAL = r"\([^()]*\d(?:[–～%-]|[,;] | to | ~ )[^()]*\)"  # stays whole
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


def without_interval(text: str) -> str:
    return re.sub(r"\s\([^()]*\)(?=[*†]*$)", "", text)


@lru_cache(maxsize=1 << 15)
def _advance(path: str, character: str) -> float:
    font = get_font(path)
    if not font.get_char_index(ord(character)):
        return 0.0 if unicodedata.combining(character) else 1.0  # a CJK glyph is one em wide
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


@lru_cache(maxsize=1 << 15)
def _ems(path: str, text: str) -> float:
    if "$" in text:
        text = re.sub(
            MATH, lambda m: re.sub(r"[${}^_]", "", re.sub(r"\\[a-zA-Z]+", "M", m[0])), text
        )
    lines = text.replace(r"\$", "$").split("\n")
    return max(sum(_advance(path, character) for character in line) for line in lines)


class TextMeasurer:
    """Measures in one font, without hinting, so that neither dpi nor format changes a fit."""

    def __init__(self, font: FontProperties) -> None:
        self.font = font

    def __getstate__(self) -> dict[str, FontProperties]:
        return {"font": self.font}

    @cached_property
    def path(self) -> str:
        return findfont(self.font)

    def width(self, text: str, size: float) -> float:
        return _ems(self.path, text) * size * _HINTED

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

    def shorten(
        self, names: Sequence[str], size: float, width: float, lines: int
    ) -> list[str] | None:
        """Each name squeezed, if they can all stay different by keeping the parts that differ."""
        distinct = list(dict.fromkeys(names))
        sources = dict(zip(distinct, distinct, strict=True))
        for pattern, gap in ((_WORD, "…"), (_WORD, " "), (re.compile(_ATOM), "…"), (None, "")):
            short = {n: self.squeeze(source, size, width, lines) for n, source in sources.items()}
            seen = Counter("".join(string.split()) for string in short.values())
            alike = {name[:4] for name in distinct if seen["".join(short[name].split())] > 1}
            if not alike:
                return [short[name] for name in names]
            for start in alike if pattern else ():
                kin = [name for name in distinct if name[:4] == start]
                kin = kin if len(kin) > 1 else distinct
                sources |= zip(kin, _differing(kin, pattern, gap), strict=True)
        return None


def _differing(names: list[str], pattern: Any, gap: str) -> list[str]:
    """The names, with `gap` for each run of the words or letters that all of them have."""
    parts = [pattern.findall(name) for name in names]
    shared = set.intersection(*({part.strip(" ,;") for part in own} for own in parts))
    kept = ("".join("\0" if part.strip(" ,;") in shared else part for part in own) for own in parts)
    return [re.sub("[ ,;]*\0+", gap, name).strip() or gap for name in kept]
