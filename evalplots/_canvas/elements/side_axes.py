"""Child Axes along one side: a colour bar, a second y axis, or a strip on top."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import LogNorm, to_hex
from matplotlib.gridspec import SubplotSpec
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from evalplots._canvas.elements.headings import fit_axis, margins_of
from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import LEFT, OUTWARD, RIGHT, TOP
from evalplots._canvas.tickers import PlainFormatter, number_axis

_STRIP_GAP = 0.15  # between a strip and its parent, as a share of the height of its rows
_HEADING_HEIGHT = 1.25  # ems, of the line that says what a strip shows
_SHARED_ROW = 0.8  # the height of each of a strip's several rows, as a share of a lone one's
_DOCK_CLEARANCE = 3  # points between a docked Axes and the text beside its parent


class SideAxis(LayoutElement):
    """Fits the text of a child Axes that stands to the right."""

    order = 3

    def __init__(self, child: Axes) -> None:
        self.child = child
        child.set_in_layout(False)

    def arrange(self, ctx: LayoutContext) -> None:
        child = self.child
        if child not in ctx.ax.child_axes or not child.get_visible():
            return
        locator: Any = child.get_axes_locator()
        if isinstance(locator, _Beside):
            locator.offset = ctx.margins[RIGHT]
        child.apply_aspect(locator(child, None))
        fit_axis(ctx, child.yaxis)

        beyond_parent = (child.bbox.x1 - ctx.ax.bbox.x1) * 72 / ctx.ax.figure.dpi
        margins = margins_of(ctx, child.yaxis)
        margins[RIGHT] += beyond_parent
        ctx.margins = np.maximum(ctx.margins, margins)


class CurvesAxis(SideAxis):
    """A second y axis for one curve, whose colour it keeps."""

    def __init__(self, child: Axes, curve: Line2D) -> None:
        super().__init__(child)
        self.curve = curve
        self._color: str | None = None  # of the curve, as last seen

    def fingerprint(self) -> str:
        return to_hex(self.curve.get_color())

    def finish(self, ctx: LayoutContext) -> None:
        if self._color != self.fingerprint():
            self._color = self.fingerprint()
            self.child.set_color(ctx.style.readable(self._color, 4.5))  # type: ignore[attr-defined]


@dataclass
class _Beside:
    """Locates a colour bar: a slim strip, `offset` points to the right of the Axes."""

    parent: Axes
    rows: tuple[float, float]  # the range of the parent's y that has colours
    offset: float = 0

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        """The bar's box, in fractions of the figure."""
        box = self.parent.bbox
        pixels_per_point = self.parent.figure.dpi / 72
        width = min(max(0.035 * box.height, 3 * pixels_per_point), 12 * pixels_per_point)
        ends = self.parent.transData.transform([(0, y) for y in self.rows])[:, 1]
        bottom, top = np.clip(np.sort(ends), box.y0, box.y1)
        if top - bottom < 0.3 * box.height:  # zoomed away from the colours
            bottom, top = box.y0, box.y1
        left = box.x1 + self.offset * pixels_per_point + width
        bar = Bbox.from_bounds(left, bottom, width, top - bottom)
        return bar.transformed(self.parent.figure.transSubfigure.inverted())


def add_colorbar(
    image: AxesImage,
    rows: tuple[float, float],
    label: str,
    formatter: PlainFormatter,
    *,
    integer: bool,
) -> SideAxis:
    """Add a colour bar to the right of an image, and return the element that fits it.

    `rows` is the range of y that has colours. With `integer`, its ticks are whole numbers.
    """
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
    """A bare Axes above its parent, with rows. Being a child, it lifts the parent's title."""

    order = 3

    def __init__(self, parent: Axes, heading: str) -> None:
        """`heading` says what the rows show, on a line above them."""
        self.parent = parent
        self.heading = heading
        self._text: Annotation | None = None
        self._n_rows = 0
        self._row_height = 1.0  # in points
        self.ax = parent.inset_axes((0, 1, 1, 0.1), in_layout=False, gid="evalplots:strip")
        self.ax.set_axes_locator(self)
        self.ax.set_axis_off()
        for axis in (self.ax.xaxis, self.ax.yaxis):
            axis.set_visible(False)

    @property
    def is_attached(self) -> bool:
        """Whether the strip has not been removed from its parent."""
        return self.ax in self.parent.child_axes

    def add_row(self) -> float:
        """Add a row of height 1 under the others, and return the y of its bottom."""
        self._n_rows += 1
        self.ax.set_ylim(-self._n_rows, 0)
        return -self._n_rows

    def arrange(self, ctx: LayoutContext) -> None:
        if self.is_attached:
            self._row_height = max(1.8 * ctx.tick_size, 0.07 * ctx.width)
            if self._n_rows > 1:
                self._row_height *= _SHARED_ROW
            # The Axes holds the heading too, so that a title clears it.
            self.ax.set_ylim(top=self._fit_heading(ctx) / self._row_height)
            ctx.reserve(TOP, (self._height_in_rows + _STRIP_GAP) * self._row_height)

    @property
    def _height_in_rows(self) -> float:
        """The height of the rows and the heading, of which a row has 1."""
        return self._n_rows + self.ax.get_ylim()[1]

    def _fit_heading(self, ctx: LayoutContext) -> float:
        """Write the heading, unless there are no bars to be seen. Return its height in points."""
        if self._text is None:
            self._text = ctx.annotate(
                (0, 1), "axes fraction", role="note", on=self.ax, va="top", color=ctx.style.quiet
            )
        ctx.write(self._text, self.heading, ctx.text_size)
        ctx.show(self._text, any(bars.get_visible() for bars in self.ax.collections))
        if ctx.is_hidden(self._text) or not self._text.get_visible():
            return 0
        size = ctx.size_of([self._text])
        width = ctx.measurer().width(self._text.get_text(), size)
        ctx.move(self._text, (ctx.hang(width, 0), 0))
        return _HEADING_HEIGHT * size

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        """The strip's box, in fractions of the figure. This makes it its Axes' locator."""
        box = self.parent.bbox
        row_height = self._row_height * self.parent.figure.dpi / 72
        bottom = box.y1 + _STRIP_GAP * row_height
        strip = Bbox.from_bounds(box.x0, bottom, box.width, self._height_in_rows * row_height)
        return strip.transformed(self.parent.figure.transSubfigure.inverted())


class DockedAxes(LayoutElement):
    """Places an Axes that ``make_axes_locatable`` appended, keeping its side, gap and thickness."""

    order = 3

    def __init__(self, parent: Axes, ax: Axes, side: int, gap: float, share: float) -> None:
        """`gap` is in points, and `share` is its thickness over the parent's length."""
        self.docked_to = parent
        self.ax = ax
        self.side = side
        self.gap = gap
        self.share = share
        self._offset = gap
        ax.set_axes_locator(self)
        ax.set_in_layout(False)

    def get_subplotspec(self) -> SubplotSpec | None:
        """The parent's place in its grid. tight_layout asks the locator for it, not the Axes."""
        return self.docked_to.get_subplotspec()

    def arrange(self, ctx: LayoutContext) -> None:
        if self.ax not in ctx.ax.figure.axes or not self.ax.get_visible():
            return
        taken = ctx.margins[self.side]
        if taken:
            taken += _DOCK_CLEARANCE
        self._offset = max(self.gap, taken)
        self.ax.apply_aspect(self(self.ax))

        parent_length = ctx.width if self.side in (LEFT, RIGHT) else ctx.height
        margins = np.maximum(margins_of(ctx, self.ax.xaxis), margins_of(ctx, self.ax.yaxis))
        margins[self.side] += self._offset + self.share * parent_length
        ctx.margins = np.maximum(ctx.margins, margins)

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        """The docked Axes' box, in fractions of the figure. This makes it that Axes' locator."""
        parent = self.docked_to
        direction = ACROSS if self.side in (LEFT, RIGHT) else DOWN
        offset = self._offset * parent.figure.dpi / 72
        thickness = self.share * parent.bbox.size[direction]
        distances = np.array([offset, offset + thickness])  # of its near and far edges
        edges = parent.bbox.extents[self.side] + OUTWARD[self.side] * distances
        corners = parent.bbox.get_points().copy()
        corners[:, direction] = np.sort(edges)
        return Bbox(corners).transformed(parent.figure.transSubfigure.inverted())
