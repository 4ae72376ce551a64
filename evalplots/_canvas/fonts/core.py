"""Text in the standard fonts of PDF and PostScript, which have little beyond Latin-1.

With ``pdf.use14corefonts`` or ``ps.useafm``, matplotlib tries no other font, and writes "?" for
what these lack. So such a file's renderer is given our numbers in characters that they have. The
figure's texts stay as they are, for other formats.
"""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.font_manager import FontProperties

_STAND_INS = str.maketrans(
    {
        "−": "–",  # an en dash is about as wide as a minus
        "≥": ">=",
        "≤": "<=",
        "∞": "inf",
        "β": "beta",
        "τ": "tau",
        "\N{GREEK SMALL LETTER MU}": "\N{MICRO SIGN}",
        "←": "<-",
        "→": "->",
        "↑": "^",
        "↓": "v",
        "✓": "+",
        "✗": "×",
        "\N{FIGURE SPACE}": "  ",
    }
)
_EXPONENT = re.compile("([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)")
_ON_THE_LINE = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "–0123456789")
# An exponent's size, and how far it is raised, in ems of the text around it.
_EXPONENT_SIZE = 0.7
_EXPONENT_RISE = 0.35


class _Run(NamedTuple):
    """A part of a line that has one size of type."""

    text: str
    font: FontProperties
    rise: float  # above the baseline, in points


def _runs(line: str, font: FontProperties) -> Iterator[_Run]:
    """Split a line at its exponents, which become ordinary digits that are small and raised."""
    size = font.get_size_in_points()
    small = font.copy()
    small.set_size(_EXPONENT_SIZE * size)
    for place, text in enumerate(_EXPONENT.split(line.translate(_STAND_INS))):
        is_exponent = place % 2 == 1
        if is_exponent:
            yield _Run(text.translate(_ON_THE_LINE), small, _EXPONENT_RISE * size)
        elif text:
            yield _Run(text, font, 0)


class _CoreFontText:
    """Stands in for the two methods by which a vector renderer measures and draws text."""

    def __init__(self, renderer: Any) -> None:
        self._measure = renderer.get_text_width_height_descent
        self._draw = renderer.draw_text

    def measure(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        """Return a line's width, height and descent, in points.

        An exponent adds no height, so that its line stays level with those beside it.
        """
        if ismath or s.isascii():
            return self._measure(s, prop, ismath)
        sizes = [self._measure(run.text, run.font, False) for run in _runs(s, prop)]
        widths, heights, descents = zip(*sizes, strict=True)
        return sum(widths), max(heights), max(descents)

    def draw(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        """Draw a line, one run after another."""
        if ismath or s.isascii():
            self._draw(gc, x, y, s, prop, angle, ismath, mtext)
            return
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        for text, font, rise in _runs(s, prop):
            self._draw(gc, x - rise * sin, y + rise * cos, text, font, angle)
            width, _, _ = self._measure(text, font, False)
            x += width * cos
            y += width * sin


def adapt_to_core_fonts(renderer: Any) -> None:
    """Make a renderer that is limited to the standard fonts draw our signs and exponents."""
    # matplotlib has no public way to ask which fonts a renderer uses.
    setting = getattr(renderer, "_use_afm_rc_name", None)
    if setting is None or not mpl.rcParams[setting]:
        return
    vector_renderer = renderer._vector_renderer  # what is rasterized has the usual fonts
    text = _CoreFontText(vector_renderer)
    vector_renderer.get_text_width_height_descent = text.measure
    vector_renderer.draw_text = text.draw
