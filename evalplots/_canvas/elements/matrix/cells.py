"""Artists for a grid of cells: its colours as vectors, and its many texts at once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, IdentityTransform

from evalplots._canvas.elements.matrix.cell_type import CellSizes, CellWords, rises
from evalplots._canvas.text import LINE
from evalplots._typing import Array

_MOST_VECTORS = 100 * 100  # cells that are drawn as shapes; more are drawn as pixels
_MOST_GLYPH_CELLS = 50 * 50  # past which a picture of pixels gets outlines of their texts
_DIGIT_MIDDLE = 0.35  # ems above the baseline


class CellImage(AxesImage):
    """An image to its user, which draws its cells as shapes, so that they are sharp in a PDF."""

    def can_composite(self) -> bool:
        return False

    def draw(self, renderer: RendererBase, *args: Any, **kwargs: Any) -> None:
        values: Any = self.get_array()
        if values.size > _MOST_VECTORS or self.get_interpolation() != "nearest":
            super().draw(renderer, *args, **kwargs)
        elif self.get_visible():
            self._as_mesh(values, renderer).draw(renderer)

    def _as_mesh(self, values: Array, renderer: RendererBase) -> QuadMesh:
        """A mesh that looks like the image, with a rectangle for each of its `values`."""
        left, right, bottom, top = self.get_extent()
        rows, columns = values.shape
        x = np.linspace(left, right, columns + 1)
        y = np.linspace(top, bottom, rows + 1)
        colors = self.to_rgba(values, alpha=self.get_alpha()).reshape(-1, 4)
        mesh = QuadMesh(np.dstack(np.meshgrid(x, y)), antialiased=False, facecolors=colors)
        # Viewers show seams between shapes that only touch.
        has_seams = renderer.option_scale_image() and self.get_alpha() is None
        mesh.set(edgecolor=colors if has_seams else "none", linewidth=0.2, gid=self.get_gid())
        mesh.set(transform=self.get_transform(), figure=self.figure, clip_box=self.axes.bbox)
        return mesh


def add_cells(ax: Axes, values: Array, origin: tuple[float, float], **props: Any) -> AxesImage:
    """Add an image of unit cells coloured by `values`, the first centred on `origin`."""
    x, y = origin
    rows, columns = values.shape
    image = CellImage(ax, origin="upper", interpolation="nearest")
    image.set(gid="evalplots:cells", **props)
    image.set_data(values)
    image.set_extent((x - 0.5, x + columns - 0.5, y + rows - 0.5, y - 0.5))
    image.set_clip_path(ax.patch)
    image.set_mouseover(False)
    return ax.add_image(image)


class CellText(NamedTuple):
    """What is written in one cell."""

    xy: tuple[float, float]  # its centre, in data
    words: CellWords
    color: Any


class _Line(NamedTuple):
    """One line of a cell's text, and where it starts, in pixels from the cell's centre."""

    string: str
    font: FontProperties
    left: float
    baseline: float


_Lines = dict[CellWords, list[_Line]]


class TextBatch(Artist):
    """Draws many centred texts of one font. A Text for each would spend its time on layout."""

    zorder = 3

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[CellText] = []
        self.font = FontProperties()
        self.sizes = CellSizes(0, 0)
        self.set(gid="evalplots:cell", in_layout=False)

    def set_texts(self, texts: list[CellText], font: FontProperties, sizes: CellSizes) -> None:
        """Replace all the texts, and set them in this font at these sizes."""
        self.texts = texts
        self.font = font
        self.sizes = sizes

    def draw(self, renderer: RendererBase) -> None:
        if not (self.get_visible() and self.texts):
            return
        centres = self.get_transform().transform([text.xy for text in self.texts])
        # Many cells say the same, and measuring is slow.
        distinct_words = {text.words for text in self.texts}
        lines = {words: list(self._typeset(words, renderer)) for words in distinct_words}
        renderer.open_group("text", self.get_gid())
        if len(self.texts) > _MOST_GLYPH_CELLS and not renderer.option_scale_image():
            self._as_outlines(centres, lines, renderer).draw(renderer)
        else:
            self._write(centres, lines, renderer)
        renderer.close_group("text")

    def _write(self, centres: Array, lines: _Lines, renderer: RendererBase) -> None:
        """Write each cell's lines as text, around its centre in pixels."""
        _, canvas_height = renderer.get_canvas_width_height()
        gc = renderer.new_gc()
        for (x, y), text in zip(centres.tolist(), self.texts, strict=True):
            gc.set_foreground(text.color)
            for line in lines[text.words]:
                baseline = y + line.baseline
                if renderer.flipy():
                    baseline = canvas_height - baseline
                renderer.draw_text(gc, x + line.left, baseline, line.string, line.font, 0)
        gc.restore()

    def _as_outlines(self, centres: Array, lines: _Lines, renderer: RendererBase) -> PathCollection:
        """Return the texts as filled shapes, which become pixels ten times as fast as glyphs do."""
        to_pixels = Affine2D().scale(renderer.points_to_pixels(1))

        def outline(line: _Line) -> Path:
            place = to_pixels + Affine2D().translate(line.left, line.baseline)
            return TextPath((0, 0), line.string, prop=line.font).transformed(place)

        shapes = {
            words: Path.make_compound_path(*map(outline, typeset))
            for words, typeset in lines.items()
        }
        outlines = PathCollection(
            [shapes[text.words] for text in self.texts],
            offsets=centres,
            facecolors=[text.color for text in self.texts],
            linewidths=0,
        )
        outlines.set(transform=IdentityTransform(), figure=self.figure, snap=False)
        return outlines

    def _typeset(self, words: CellWords, renderer: RendererBase) -> Iterator[_Line]:
        """Yield the lines of a cell that says these words."""
        pixels_per_point: Any = renderer.points_to_pixels(1)
        sizes = {part: self.sizes.of(part) for part in words.parts()}
        for part, rise in rises(words, sizes).items():
            font = self.font.copy()
            font.set_size(sizes[part])
            strings = words.parts()[part].split("\n")
            for i, string in enumerate(strings):
                width, _, _ = renderer.get_text_width_height_descent(string, font, False)
                lines_above_middle = (len(strings) - 1) / 2 - i
                baseline = rise + (lines_above_middle * LINE - _DIGIT_MIDDLE) * sizes[part]
                yield _Line(string, font, -width / 2, baseline * pixels_per_point)
