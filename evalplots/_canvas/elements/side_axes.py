"""Child Axes along one side: a colour bar, a second y axis, or a strip on top."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import LogNorm
from matplotlib.gridspec import SubplotSpec
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox

from evalplots._canvas.elements.headings import fit_axis, margins_of
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import OUTWARD, RIGHT, TOP
from evalplots._canvas.tickers import PlainFormatter, number_axis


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
    image: AxesImage,
    rows: tuple[float, float],
    label: str,
    formatter: PlainFormatter,
    *,
    integer: bool,
) -> SideAxis:
    """`rows` is the range of y that has colours."""
    # An inset, since an ordinary colour bar makes tight_layout() raise on a constrained figure.
    ax = image.axes
    bar = ax.inset_axes((1.03, 0, 0.04, 1))
    bar.set_axes_locator(_Beside(ax, rows))
    colorbar = ax.figure.colorbar(image, cax=bar, label=label)
    colorbar.outline.set_visible(False)
    colorbar.solids.set(rasterized=False, edgecolor="face", linewidth=0.2)  # type: ignore[union-attr]
    number_axis(bar.yaxis, formatter, log=isinstance(image.norm, LogNorm), integer=integer)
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


class DockedAxes(LayoutElement):
    """One that ``make_axes_locatable`` appended. It keeps its side, its gap and its thickness."""

    order = 3

    def __init__(self, parent: Axes, ax: Axes, side: int, gap: float, share: float) -> None:
        """`gap` is in points, and `share` is of the parent's length."""
        self.docked_to, self.ax, self.side, self.gap, self.share = parent, ax, side, gap, share
        self._offset = gap
        ax.set_axes_locator(self)
        ax.set_in_layout(False)

    def get_subplotspec(self) -> SubplotSpec | None:
        """For tight_layout, which asks the locator in place of the Axes."""
        return self.docked_to.get_subplotspec()

    def arrange(self, ctx: LayoutContext) -> None:
        if self.ax in ctx.ax.figure.axes and self.ax.get_visible():
            self._offset = max(self.gap, ctx.margins[self.side] + 3 * bool(ctx.margins[self.side]))
            self.ax.apply_aspect(self(self.ax))
            margins = np.maximum(margins_of(ctx, self.ax.xaxis), margins_of(ctx, self.ax.yaxis))
            margins[self.side] += self._offset + self.share * (ctx.width, ctx.height)[self.side % 2]
            ctx.margins = np.maximum(ctx.margins, margins)

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        parent, way = self.docked_to, self.side % 2
        box = parent.bbox.get_points().copy()
        depths = self._offset * parent.figure.dpi / 72 + np.array(
            [0, self.share * parent.bbox.size[way]]
        )
        box[:, way] = np.sort(parent.bbox.extents[self.side] + OUTWARD[self.side] * depths)
        return Bbox(box).transformed(parent.figure.transSubfigure.inverted())
