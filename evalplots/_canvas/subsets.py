"""Small TrueType fonts that hold just the characters in use.

CJK fonts mostly have CFF outlines, which come out blank in type-42 PDF and fail in EPS, and
matplotlib 3.10 reads only the first face of a collection. A subset has neither problem.
"""

import hashlib
import tempfile
import threading
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from matplotlib.font_manager import FontEntry, fontManager

PREFIX = "evalplots-"
_GROW_UP_TO = 600  # characters; a font takes in its forerunner's, so a session needs few fonts
_lock = threading.RLock()  # fontTools reads a file lazily, through one handle
_registered: set[tuple[str, int]] = set()


@dataclass(eq=False)
class Face:
    """One face of a font file, and the subsets made of it so far."""

    path: str
    index: int
    subsets: list[tuple[frozenset[str], Path]] = field(default_factory=list)
    _glyphs: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def font(self) -> Any:
        from fontTools.ttLib import TTFont

        return TTFont(_bytes_of(self.path), fontNumber=self.index, lazy=True)

    @cached_property
    def _names(self) -> dict[int, str]:
        with _lock:
            return dict(self.font.getBestCmap() or {})

    def covers(self, character: str) -> bool:
        return ord(character) in self._names

    def subset(self, characters: set[str]) -> Path:
        """A font file that has at least these characters."""
        with _lock:
            for held, path in reversed(self.subsets):
                if characters <= held:
                    return path
            last = self.subsets[-1][0] if self.subsets else frozenset()
            held = frozenset(
                characters | last if len(characters | last) <= _GROW_UP_TO else characters
            )
            self.subsets.append((held, self._build(sorted(held))))
            return self.subsets[-1][1]

    def _build(self, characters: list[str]) -> Path:
        from fontTools.fontBuilder import FontBuilder
        from fontTools.ttLib import newTable
        from fontTools.ttLib.tables.ttProgram import Program

        digest = hashlib.sha256(f"{self.font['name'].getDebugName(6)}{characters}".encode())
        path = Path(_folder().name, f"{PREFIX}{digest.hexdigest()[:12]}.ttf")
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
        names = dict.fromkeys(
            ("familyName", "fullName", "psName", "uniqueFontIdentifier"), path.stem
        )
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
        builder.save(path)
        return path

    @cached_property
    def _outlines(self) -> Any:
        return self.font.getGlyphSet()

    def _glyph(self, name: str) -> tuple[Any, int]:
        """A glyph in quadratic curves, and its advance."""
        from fontTools.pens.cu2quPen import Cu2QuPen
        from fontTools.pens.recordingPen import DecomposingRecordingPen
        from fontTools.pens.ttGlyphPen import TTGlyphPen

        if name not in self._glyphs:
            outline, pen = DecomposingRecordingPen(self._outlines), TTGlyphPen(None)
            self._outlines[name].draw(outline)
            outline.replay(Cu2QuPen(pen, max_err=1, reverse_direction="glyf" not in self.font))
            self._glyphs[name] = pen.glyph(), self._outlines[name].width
        return self._glyphs[name]


def _bytes_of(path: str) -> Any:
    from io import BytesIO

    return BytesIO(
        Path(path).read_bytes()
    )  # no open file, whose position forked workers would share


@cache
def face(path: str, index: int) -> Face:
    return Face(path, index)


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    # The files stay until exit: a multi-page PDF reads them only when it is closed.
    return tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)


def register(path: Path | str, family: str, weight: int) -> str:
    """Make a file answer to a family name. matplotlib logs a warning unless the weight matches."""
    with _lock:
        if (family, weight) not in _registered:
            _registered.add((family, weight))
            entry = FontEntry(fname=str(path), name=family, weight=weight, size="scalable")
            fontManager.ttflist.append(entry)
    return family
