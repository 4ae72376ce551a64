"""Child Axes along one side: a colour bar, a second y axis, or a strip on top."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import LogNorm
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox

from evalplots._canvas.elements.headings import fit_axis, margins_of
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import RIGHT, TOP
from evalplots._canvas.tickers import number_axis


class SideAxis(LayoutElement):
    """Fits the text of a child Axes that stands to the right."""

    order = 3

    def __init__(self, child: Axes) -> None:
        self.child = child
        child.set_in_layout(False)

    def arrange(self, ctx: LayoutContext) -> None:
        if self.child in ctx.ax.child_axes and self.child.get_visible():
            locator: Any = self.child.get_axes_locator()
            if isinstance(locator, _Beside):
                locator.offset = ctx.margins[RIGHT]
            self.child.apply_aspect(locator(self.child, None))
            fit_axis(ctx, self.child.yaxis)
            beyond = (self.child.bbox.x1 - ctx.ax.bbox.x1) * 72 / ctx.ax.figure.dpi
            margins = margins_of(ctx, self.child.yaxis)
            margins[RIGHT] += beyond
            ctx.margins = np.maximum(ctx.margins, margins)


@dataclass
class _Beside:
    """Locates a colour bar: a slim strip, `offset` points to the right of the Axes."""

    parent: Axes
    rows: tuple[float, float]
    offset: float = 0

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        box, pt = self.parent.bbox, self.parent.figure.dpi / 72
        width = min(max(0.035 * box.height, 3 * pt), 12 * pt)
        ends = self.parent.transData.transform([(0, y) for y in self.rows])[:, 1]
        bottom, top = np.clip(np.sort(ends), box.y0, box.y1)
        if top - bottom < 0.3 * box.height:  # zoomed away from the colours
            bottom, top = box.y0, box.y1
        bar = Bbox.from_bounds(box.x1 + self.offset * pt + width, bottom, width, top - bottom)
        return bar.transformed(self.parent.figure.transSubfigure.inverted())


def add_colorbar(
    image: AxesImage, rows: tuple[float, float], label: str, *, integer: bool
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
    bar.xaxis.set_visible(False)
    bar.tick_params(length=2.5, width=0.6, pad=2)
    return SideAxis(bar)


class TopStrip(LayoutElement):
    """A bare Axes above its parent. Being a child, it lifts the parent's title."""

    order = 3

    def __init__(self, parent: Axes) -> None:
        self.parent, self._height = parent, 1.0
        self.ax = parent.inset_axes((0, 1, 1, 0.1), in_layout=False, gid="evalplots:strip")
        self.ax.set_axes_locator(self)
        self.ax.set_axis_off()
        for axis in (self.ax.xaxis, self.ax.yaxis):
            axis.set_visible(False)

    def arrange(self, ctx: LayoutContext) -> None:
        if self.ax in ctx.ax.child_axes:
            self._height = max(1.8 * ctx.tick_size, 0.07 * ctx.width)
            ctx.reserve(TOP, 1.15 * self._height)

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        box, height = self.parent.bbox, self._height * self.parent.figure.dpi / 72
        strip = Bbox.from_bounds(box.x0, box.y1 + 0.15 * height, box.width, height)
        return strip.transformed(self.parent.figure.transSubfigure.inverted())
