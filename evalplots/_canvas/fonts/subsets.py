"""Small TrueType fonts that hold just the characters in use.

CJK fonts mostly have CFF outlines, which come out blank in type-42 PDF and fail in EPS, and
matplotlib 3.10 reads only the first face of a collection. A subset has neither problem.
"""

import hashlib
from dataclasses import dataclass, field
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evalplots._canvas.fonts.files import PREFIX, FontFile, lock, new_file

_GROW_UP_TO = 600  # characters; a font takes in its forerunner's, so a program needs few fonts
# Few CJK faces come with a bold, so a glyph is thickened by copies of itself, this many ems away.
# Each copy darkens a raster's edges again, so more of them would clog a glyph on a screen.
_EMBOLDEN = [(0, 0), (0.024, 0.012)]


BOLD_WEIGHT = 600  # the least that counts as bold


class _Glyph(NamedTuple):
    """A glyph as a TrueType font holds it."""

    outline: Any  # in quadratic curves
    advance: int  # in the font's units


@dataclass(eq=False)
class Face:
    """One face of a font file, from which subsets are made.

    fontTools is not thread-safe, so the font is read under a lock.
    """

    path: str
    index: int  # within a collection
    bold: bool  # whether its subsets are for bold text
    latest: FontFile | None = None  # the last subset made
    _glyphs: dict[str, _Glyph] = field(default_factory=dict)

    @cached_property
    def font(self) -> Any:
        """The face as a TTFont of fontTools."""
        return _read(self.path, self.index)

    @cached_property
    def _glyph_names(self) -> dict[int, str]:
        """The name of the glyph for each code point that the face covers."""
        with lock:
            return dict(self.font.getBestCmap() or {})

    @cached_property
    def family(self) -> str:
        """The family name that the face gives itself."""
        with lock:
            return str(self.font["name"].getBestFamilyName())

    def covers(self, character: str) -> bool:
        """Whether the face has a glyph for this character."""
        return ord(character) in self._glyph_names

    def subset(self, characters: set[str]) -> FontFile:
        """A font file that has at least these characters."""
        with lock:
            held: frozenset[str] = frozenset()
            if self.latest is not None and self.latest.is_own:
                held = self.latest.characters
            if self.latest is not None and characters <= held:
                return self.latest

            if len(characters | held) > _GROW_UP_TO:
                held = frozenset()
                self._glyphs = {}
            held |= characters
            postscript_name = self.font["name"].getDebugName(6)
            identity = f"{postscript_name}{self.bold}{sorted(held)}".encode()
            self.latest = new_file(PREFIX + hashlib.sha256(identity).hexdigest()[:12], held)
            if not self.latest.content:
                self.latest.content = self._build(sorted(held), self.latest.path.stem)
                self.latest.save()
            return self.latest

    def _build(self, characters: list[str], identifier: str) -> bytes:
        """The bytes of a TrueType font with just these characters, named `identifier`."""
        from fontTools.fontBuilder import FontBuilder

        name_of = {code: _standard_glyph_name(code) for code in map(ord, characters)}
        glyphs = {".notdef": self._glyph(self.font.getGlyphName(0))}
        for code, name in name_of.items():
            glyphs[name] = self._glyph(self._glyph_names[code])
        em = self.font["head"].unitsPerEm

        builder = FontBuilder(em, isTTF=True)
        builder.setupGlyphOrder(list(glyphs))
        builder.setupCharacterMap(name_of)
        builder.setupGlyf({name: glyph.outline for name, glyph in glyphs.items()})
        metrics = {}
        for name, glyph in glyphs.items():
            left_bearing = getattr(glyph.outline, "xMin", 0)
            metrics[name] = (glyph.advance, left_bearing)
        builder.setupHorizontalMetrics(metrics)
        ascent, descent = round(0.88 * em), round(0.12 * em)  # the ideographic em box
        builder.setupHorizontalHeader(ascent=ascent, descent=-descent)
        names = dict.fromkeys(("fullName", "psName", "uniqueFontIdentifier"), identifier)
        names["familyName"] = self.family  # by which an SVG names the font of a formula
        builder.setupNameTable(names | {"styleName": "Regular", "version": "Version 1.0"})
        builder.setupOS2(
            sTypoAscender=ascent,
            sTypoDescender=-descent,
            sTypoLineGap=em // 5,
            usWinAscent=ascent,
            usWinDescent=descent,
            fsType=self.font["OS/2"].fsType if "OS/2" in self.font else 0,
        )
        builder.setupPost()
        builder.font["prep"] = _idle_hinting_program()
        file = BytesIO()
        builder.save(file)
        return file.getvalue()

    @cached_property
    def _outlines(self) -> Any:
        """The face's drawable glyphs, by name."""
        return self.font.getGlyphSet()

    def _glyph(self, name: str) -> _Glyph:
        """The glyph of this name in TrueType form, thickened if bold is wanted of a light face."""
        from fontTools.pens.cu2quPen import Cu2QuPen
        from fontTools.pens.recordingPen import DecomposingRecordingPen
        from fontTools.pens.transformPen import TransformPen
        from fontTools.pens.ttGlyphPen import TTGlyphPen

        if name in self._glyphs:
            return self._glyphs[name]
        recording = DecomposingRecordingPen(self._outlines)
        self._outlines[name].draw(recording)

        glyph_pen = TTGlyphPen(None)
        is_cff = "glyf" not in self.font  # whose contours run the other way round
        quadratic_pen = Cu2QuPen(glyph_pen, max_err=1, reverse_direction=is_cff)
        is_light = "OS/2" not in self.font or self.font["OS/2"].usWeightClass < BOLD_WEIGHT
        shifts = _EMBOLDEN if self.bold and is_light else _EMBOLDEN[:1]
        for x, y in np.multiply(shifts, self.font["head"].unitsPerEm):
            recording.replay(TransformPen(quadratic_pen, (1, 0, 0, 1, x, y)))
        self._glyphs[name] = _Glyph(glyph_pen.glyph(), self._outlines[name].width)
        return self._glyphs[name]


def _standard_glyph_name(code: int) -> str:
    """The glyph name that spells a code point, so that text copied from a PDF or EPS is right."""
    return f"uni{code:04X}" if code < 0x10000 else f"u{code:X}"


def _idle_hinting_program() -> Any:
    """A "prep" table whose program does nothing, so that a glyph looks the same in every subset.

    FreeType hints a font that has no program by rules that it infers from the font's other glyphs.
    """
    from fontTools.ttLib import newTable
    from fontTools.ttLib.tables.ttProgram import Program

    table = newTable("prep")
    table.program = Program()
    table.program.fromAssembly(["SVTCA[0]"] * 8)
    return table


@cache
def _read(path: str, index: int) -> Any:
    """Load face number `index` of a font file as a TTFont of fontTools."""
    from fontTools.ttLib import TTFont

    # No open file, whose position forked workers would share.
    return TTFont(BytesIO(Path(path).read_bytes()), fontNumber=index, lazy=True)


@cache
def face(path: str, index: int, bold: bool) -> Face:
    """The one `Face` for these arguments, so that all figures share its subsets."""
    return Face(path, index, bold)
