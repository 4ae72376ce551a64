"""A colour bar as tall as its matrix."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import LogNorm
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox

from evalplots._canvas.elements.headings import fit_heading, size_ticks
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.tickers import number_axis


class SideAxis(LayoutElement):
    """Fits the text of a child Axes that stands to the right, such as a second y axis."""

    def __init__(self, child: Axes) -> None:
        self.child = child

    def arrange(self, ctx: LayoutContext) -> None:
        if self.child in ctx.ax.child_axes:
            size_ticks(ctx, self.child.yaxis, ctx.size(ctx.style.tick_size))
            fit_heading(ctx, self.child.yaxis.label, ctx.style.label_size, along=1)
            self.child.apply_aspect(self.child.get_axes_locator()(self.child, ctx.renderer))  # type: ignore[arg-type]

    def beside(self) -> list[Artist]:
        return [self.child] if self.child.figure is not None else []


class _Beside:
    """Locates the bar: a slim strip, to the right of the Axes."""

    def __init__(self, parent: Axes, rows: tuple[float, float]) -> None:
        self.parent, self.rows = parent, rows

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        box, pt = self.parent.bbox, self.parent.figure.dpi / 72
        width = min(max(0.04 * box.height, 3 * pt), 14 * pt)
        ends = self.parent.transData.transform([(0, y) for y in self.rows])[:, 1]
        bottom, top = np.clip(np.sort(ends), box.y0, box.y1)
        if top - bottom < 0.3 * box.height:  # zoomed away from the colours
            bottom, top = box.y0, box.y1
        bar = Bbox.from_bounds(box.x1 + 0.8 * width, bottom, width, top - bottom)
        return bar.transformed(self.parent.figure.transSubfigure.inverted())


def add_colorbar(
    image: AxesImage, rows: tuple[float, float], label: str, *, integer: bool, scale: float
) -> SideAxis:
    """`rows` is the range of y that has colours."""
    # An inset, since an ordinary colour bar makes tight_layout() raise on a constrained figure.
    ax = image.axes
    bar = ax.inset_axes((1.03, 0, 0.04, 1))
    bar.set_axes_locator(_Beside(ax, rows))
    colorbar = ax.figure.colorbar(image, cax=bar, label=label)
    colorbar.outline.set_visible(False)
    colorbar.solids.set(rasterized=False, edgecolor="face", linewidth=0.2)  # type: ignore[union-attr]
    number_axis(bar.yaxis, log=isinstance(image.norm, LogNorm), integer=integer)
    bar.tick_params(length=2.5 * scale, width=0.6, pad=2 * scale)
    bar.yaxis.labelpad *= scale
    return SideAxis(bar)
