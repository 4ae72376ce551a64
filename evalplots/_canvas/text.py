"""Measuring, wrapping and shortening text, in points, with no renderer.

Strings here are as matplotlib reads them: `$…$` is a formula, and `\\$` is a dollar sign.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

MIN_SIZE = 5.0  # the smallest type that journals accept
_HINTED = 1.025  # how much wider a raster of low dpi often makes text
LINE = 1.22  # from baseline to baseline, in ems
MATH = r"(?<!\\)\$(?:\\.|[^$\\])+\$"

_ATOM = rf"\\\$|{MATH}|."  # what is never split: a dollar sign, a formula or a character
_WIDE = "[\u2e80-\uabff\uf900-\uffef\U00020000-\U0003ffff]"  # breaks anywhere; Hangul does not
_INTERVAL = r"\([^()]*\d(?:[–～%-]|[,;] | to | ~ )[^()]*\)"  # stays whole
_CLOSING = "[，。、；：？！）》」』】％ー]"
_OPENING = "[（《「『【]"
_SHORT_TERM = re.compile(f"{_WIDE}{{1,3}}|{_WIDE}{{1,4}} [A-Z]")  # such as 样本数 or 交互作用 P
_SHORT_ASIDE = "（[^（） ]{1,7}）"  # such as （事件数/例数）, which stays whole
# A word ends at spaces, after _ - /, between camelCase humps and beside any ideograph.
_WORD = re.compile(
    rf"{_SHORT_ASIDE}{_CLOSING}* *|"
    rf"{_OPENING}*(?:{_WIDE}|(?:{MATH}|{_INTERVAL}|(?!{_WIDE})[^ ])+?"
    rf"(?:(?<=[_/-])(?=[^\W\d])|(?<=[a-z]{{2}})(?=[A-Z][a-z])|(?= |$|{_WIDE})))"
    rf"(?:{_CLOSING}|[,.;:)/])* *| +"
)


# How to shorten similar names, in the order tried: the parts compared, and what replaces a run
# of those that all the names have.
_ABBREVIATIONS = ((_WORD, "…"), (_WORD, " "), (re.compile(_ATOM), "…"))
_STEM = 4  # names that share this many first characters are shortened together


def escape_mathtext(text: object) -> str:
    """The user's text, so that matplotlib draws it as typed."""
    return str(text).replace("$", r"\$").replace("\r\n", "\n").replace("\t", " ")


def without_interval(text: str) -> str:
    """The text without its final interval in parentheses. Footnote marks after that stay."""
    return re.sub(r"\s\([^()]*\)(?=[*†]*$)", "", text)


@lru_cache(maxsize=1 << 15)
def _advance(path: str, character: str) -> float:
    """The width of a character in the font file at `path`, in ems."""
    font = get_font(path)
    if not font.get_char_index(ord(character)):
        return 0.0 if unicodedata.combining(character) else 1.0  # a CJK glyph is one em wide
    font.set_size(100, 72)
    glyph = font.load_char(ord(character), LoadFlags.NO_HINTING)
    return glyph.linearHoriAdvance / 65536 / 100  # from 16.16 fixed point, at 100 points


@lru_cache(maxsize=1 << 15)
def _ems(path: str, text: str) -> float:
    """The width of a text's longest line in the font file at `path`, in ems."""
    if "$" in text:
        text = re.sub(MATH, _formula_stand_in, text)
    lines = text.replace(r"\$", "$").split("\n")
    return max(sum(_advance(path, character) for character in line) for line in lines)


def _formula_stand_in(formula: re.Match[str]) -> str:
    """Plain text about as wide as a formula: an "M" for each command, and no markup."""
    without_commands = re.sub(r"\\[a-zA-Z]+", "M", formula[0])
    return re.sub(r"[${}^_]", "", without_commands)


class TextMeasurer:
    """Measures in one font, without hinting, so that neither dpi nor format changes a fit."""

    def __init__(self, font: FontProperties) -> None:
        self.font = font

    def __getstate__(self) -> dict[str, FontProperties]:
        return {"font": self.font}

    @cached_property
    def path(self) -> str:
        """The font's file. It is not pickled, since another machine keeps it elsewhere."""
        return findfont(self.font)

    def width(self, text: str, size: float) -> float:
        """The width of the text's longest line at this font size, in points."""
        return _ems(self.path, text) * size * _HINTED

    def extent(self, text: str, size: float) -> tuple[float, float]:
        """The width and height of the text at this font size, in points."""
        return self.width(text, size), (text.count("\n") + 1) * LINE * size

    def wrap(self, text: str, size: float, width: float, *, split_words: bool = False) -> str:
        """Break lines between words. A word that is too long stays whole, unless `split_words`."""
        if self.width(text, size) <= width or (_SHORT_TERM.fullmatch(text) and not split_words):
            return text
        lines = []
        for paragraph in text.split("\n"):
            lines.append("")
            for word in _WORD.findall(paragraph):
                too_long = split_words and self.width(word.rstrip(" "), size) > width
                pieces = re.findall(_ATOM, word) if too_long else [word]
                for piece in pieces:
                    extended = (lines[-1] + piece).rstrip(" ")
                    if lines[-1] and self.width(extended, size) > width:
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
        if lines <= 1:
            return text
        best = text
        low, high = 0.0, self.width(text, size)
        while high - low > size / 4:  # bisect the width, to a quarter of an em
            middle = (low + high) / 2
            wrapped = self.wrap(text, size, middle)
            if wrapped.count("\n") < lines:
                best = wrapped
                high = middle
            else:
                low = middle
        return best

    def squeeze(self, text: str, size: float, width: float, lines: int = 1) -> str:
        """The text, made to fit: by breaking words, and then by leaving out its middle."""
        fitted = self.fit(text, size, width, lines)
        if fitted is not None:
            return fitted
        atoms = re.findall(_ATOM, text.replace("\n", " "))

        # Bisect for the most characters that can be kept.
        low, high = 0, len(atoms)
        while low < high:
            middle = (low + high + 1) // 2
            trial = self.wrap(_without_middle(atoms, middle), size, width, split_words=True)
            if trial.count("\n") < max(lines, 1) and self.width(trial, size) <= width:
                low = middle
            else:
                high = middle - 1
        return self.wrap(_without_middle(atoms, low), size, width, split_words=True)

    def shorten(
        self, names: Sequence[str], size: float, width: float, lines: int
    ) -> list[str] | None:
        """Squeeze each name into the room; None if different names cannot be kept different.

        Names that would come out the same first lose the words or letters that they share.
        """
        distinct = list(dict.fromkeys(names))
        short = {name: self.squeeze(name, size, width, lines) for name in distinct}
        stems = _ambiguous_stems(short)
        for pattern, gap in _ABBREVIATIONS:
            if not stems:
                break
            abbreviated: dict[str, str] = {}
            for stem in stems:
                similar = [name for name in distinct if name[:_STEM] == stem]
                if len(similar) == 1:
                    similar = distinct
                abbreviated.update(zip(similar, _differing(similar, pattern, gap), strict=True))
            for name, abbreviation in abbreviated.items():
                short[name] = self.squeeze(abbreviation, size, width, lines)
            stems = _ambiguous_stems(short)
        if stems:
            return None
        return [short[name] for name in names]


def _without_middle(atoms: list[str], n_kept: int) -> str:
    """Join `n_kept` of a text's characters and formulas, with "…" for those left out."""
    if n_kept == len(atoms):
        return "".join(atoms)
    # Names that share their start mostly differ at the end, so both ends stay.
    n_tail = n_kept // 2
    head = "".join(atoms[: n_kept - n_tail])
    tail = "".join(atoms[len(atoms) - n_tail :])
    return f"{head.rstrip()}…{tail.lstrip()}"


def _ambiguous_stems(short: dict[str, str]) -> set[str]:
    """The first characters of each name whose form in `short` reads the same as another's."""
    unspaced = {name: "".join(form.split()) for name, form in short.items()}
    counts = Counter(unspaced.values())
    return {name[:_STEM] for name, form in unspaced.items() if counts[form] > 1}


def _differing(names: list[str], pattern: re.Pattern[str], gap: str) -> list[str]:
    """The names, with `gap` for each run of the parts that all of them have.

    `pattern` splits a name into its parts, which are words or letters.
    """
    split_names = [pattern.findall(name) for name in names]
    part_sets = [{part.strip(" ,;") for part in parts} for parts in split_names]
    shared = set.intersection(*part_sets)
    abbreviations = []
    for parts in split_names:
        marked = "".join("\0" if part.strip(" ,;") in shared else part for part in parts)
        abbreviation = re.sub("[ ,;]*\0+", gap, marked).strip()
        abbreviations.append(abbreviation or gap)
    return abbreviations
