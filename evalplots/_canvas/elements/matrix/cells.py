"""Artists for a grid of cells: its colours as vectors, and its many texts at once."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import QuadMesh
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage

from evalplots._canvas.text import LINE
from evalplots._typing import Array

_MOST_VECTORS = 100 * 100  # cells that are drawn as shapes; more are drawn as pixels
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
    string: str
    color: Any


class TextBatch(Artist):
    """Draws many centred texts of one font. A Text for each would spend its time on layout."""

    zorder = 3

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[CellText] = []
        self.font = FontProperties()
        self.set(gid="evalplots:cell", in_layout=False)

    def set_texts(self, texts: list[CellText], font: FontProperties, size: float) -> None:
        """Replace all the texts, and set them in this font at this size."""
        self.texts = texts
        self.font = font.copy()
        self.font.set_size(size)

    def draw(self, renderer: RendererBase) -> None:
        if not (self.get_visible() and self.texts):
            return
        em: Any = renderer.points_to_pixels(self.font.get_size())
        _, canvas_height = renderer.get_canvas_width_height()
        centres = self.get_transform().transform([text.xy for text in self.texts])
        widths: dict[str, float] = {}  # many cells say the same, and measuring is slow
        gc = renderer.new_gc()
        renderer.open_group("text", self.get_gid())
        for (x, y), text in zip(centres.tolist(), self.texts, strict=True):
            gc.set_foreground(text.color)
            lines = text.string.split("\n")
            for i, line in enumerate(lines):
                if line not in widths:
                    widths[line] = renderer.get_text_width_height_descent(line, self.font, False)[0]
                lines_above_centre = (len(lines) - 1) / 2 - i
                baseline = y + lines_above_centre * LINE * em - _DIGIT_MIDDLE * em
                if renderer.flipy():
                    baseline = canvas_height - baseline
                renderer.draw_text(gc, x - widths[line] / 2, baseline, line, self.font, 0)
        renderer.close_group("text")
        gc.restore()
