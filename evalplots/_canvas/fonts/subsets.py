"""Small TrueType fonts that hold just the characters in use.

CJK fonts mostly have CFF outlines, which come out blank in type-42 PDF and fail in EPS, and
matplotlib 3.10 reads only the first face of a collection. A subset has neither problem.
"""

import hashlib
from dataclasses import dataclass, field
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from evalplots._canvas.fonts.files import PREFIX, FontFile, lock, new_file

_GROW_UP_TO = 600  # characters; a font takes in its forerunner's, so a program needs few fonts
# Few CJK faces come with a bold, so a glyph is thickened by copies of itself, this many ems away.
_EMBOLDEN = [(0, 0), (-0.015, -0.008), (-0.015, 0.008), (0.015, -0.008), (0.015, 0.008)]


@dataclass(eq=False)
class Face:
    """One face of a font file, and the latest subset of it. fontTools is not thread-safe."""

    path: str
    index: int
    bold: bool
    latest: FontFile | None = None
    _glyphs: dict[str, tuple[Any, int]] = field(default_factory=dict)

    @cached_property
    def font(self) -> Any:
        return _read(self.path, self.index)

    @cached_property
    def _names(self) -> dict[int, str]:
        with lock:
            return dict(self.font.getBestCmap() or {})

    @cached_property
    def family(self) -> str:
        with lock:
            return str(self.font["name"].getBestFamilyName())

    def covers(self, character: str) -> bool:
        return ord(character) in self._names

    def subset(self, characters: set[str]) -> FontFile:
        """A font file that has at least these characters."""
        with lock:
            held = self.latest.characters if self.latest and self.latest.is_own else frozenset()
            if self.latest is None or not characters <= held:
                if len(characters | held) > _GROW_UP_TO:
                    held, self._glyphs = frozenset(), {}
                held |= characters
                identity = f"{self.font['name'].getDebugName(6)}{self.bold}{sorted(held)}".encode()
                self.latest = new_file(PREFIX + hashlib.sha256(identity).hexdigest()[:12], held)
                if not self.latest.content:
                    self.latest.content = self._build(sorted(held), self.latest.path.stem)
                    self.latest.save()
            return self.latest

    def _build(self, characters: list[str], identifier: str) -> bytes:
        from fontTools.fontBuilder import FontBuilder
        from fontTools.ttLib import newTable
        from fontTools.ttLib.tables.ttProgram import Program

        # Named after their characters, so that text copied from a PDF or EPS file is right.
        name_of = {
            ord(c): f"uni{ord(c):04X}" if ord(c) < 0x10000 else f"u{ord(c):X}" for c in characters
        }
        drawn = {".notdef": self._glyph(self.font.getGlyphName(0))}
        drawn |= {name: self._glyph(self._names[code]) for code, name in name_of.items()}
        em = self.font["head"].unitsPerEm

        builder = FontBuilder(em, isTTF=True)
        builder.setupGlyphOrder(list(drawn))
        builder.setupCharacterMap(name_of)
        builder.setupGlyf({name: glyph for name, (glyph, _) in drawn.items()})
        builder.setupHorizontalMetrics(
            {n: (width, getattr(g, "xMin", 0)) for n, (g, width) in drawn.items()}
        )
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
        # FreeType hints a font that has no program by rules that it infers from the font's other
        # glyphs. With this one, which does nothing, a glyph looks the same in every subset.
        builder.font["prep"] = newTable("prep")
        builder.font["prep"].program = Program()
        builder.font["prep"].program.fromAssembly(["SVTCA[0]"] * 8)
        builder.save(file := BytesIO())
        return file.getvalue()

    @cached_property
    def _outlines(self) -> Any:
        return self.font.getGlyphSet()

    def _glyph(self, name: str) -> tuple[Any, int]:
        """A glyph in quadratic curves, and its advance."""
        from fontTools.pens.cu2quPen import Cu2QuPen
        from fontTools.pens.recordingPen import DecomposingRecordingPen
        from fontTools.pens.transformPen import TransformPen
        from fontTools.pens.ttGlyphPen import TTGlyphPen

        if name not in self._glyphs:
            outline, pen = DecomposingRecordingPen(self._outlines), TTGlyphPen(None)
            self._outlines[name].draw(outline)
            curves = Cu2QuPen(pen, max_err=1, reverse_direction="glyf" not in self.font)
            is_light = "OS/2" not in self.font or self.font["OS/2"].usWeightClass < 600
            shifts = _EMBOLDEN if self.bold and is_light else _EMBOLDEN[:1]
            for x, y in np.multiply(shifts, self.font["head"].unitsPerEm):
                outline.replay(TransformPen(curves, (1, 0, 0, 1, x, y)))
            self._glyphs[name] = pen.glyph(), self._outlines[name].width
        return self._glyphs[name]


@cache
def _read(path: str, index: int) -> Any:
    from fontTools.ttLib import TTFont

    # No open file, whose position forked workers would share.
    return TTFont(BytesIO(Path(path).read_bytes()), fontNumber=index, lazy=True)


@cache
def face(path: str, index: int, bold: bool) -> Face:
    return Face(path, index, bold)
