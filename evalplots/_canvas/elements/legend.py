"""One legend for an Axes: in a free corner, or else in a strip below."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from evalplots._canvas.elements.legend_shape import HANDLE, SPACING, Entry, Shape, strip
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.layout.occupancy import DATA, GUIDE, TEXT, OccupancyGrid
from evalplots._canvas.text import MIN_SIZE, sizes_from

_CORNERS = [(1, 0), (0, 0), (1, 1), (0, 1), (0.5, 0), (1, 0.5), (0, 0.5), (0.5, 1), (0.5, 0.5)]


class AutoLegend(LayoutElement):
    """Keeps the legend fitted for as long as the user leaves its size and place alone."""

    order = 10

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.title = ""
        self.inside = True  # whether the legend may cover the Axes at all
        self.corner: tuple[float, float] = _CORNERS[0]
        self._legend: Legend | None = None
        self._shape: Shape | None = None
        self._place: tuple[float, float] | None = None  # in axes fractions
        self._users: dict[str, Any] = {}
        self._is_below = False

    def add(self, ax: Axes, entries: list[Entry]) -> None:
        """Add entries, keeping those of the user's own legend, its title and its place."""
        for entry in entries:
            if isinstance(entry.handle, Artist):
                entry.handle.set_label(entry.label)
        # Else ax.legend(["a", "b"]) would give the first name to a chance line or a band.
        for child in ax.get_children():
            if (
                str(child.get_gid()).startswith("evalplots")
                and str(child.get_label())[:6] == "_child"
            ):
                child.set_label("_nolegend_")
        new = [entry.handle for entry in entries]
        self.entries = [e for e in self.entries if e.handle.axes is ax or e.handle.figure is None]
        legend = ax.get_legend()
        if legend is not None and legend is not self._legend:
            self._adopt(ax, legend)
        elif legend is not None and self._touched():
            self._users = _props_of(legend)
        known = {*new, *(entry.handle for entry in self.entries)}
        labels = {entry.label for entry in self.entries}
        own = zip(*ax.get_legend_handles_labels(), strict=True)
        self.entries += [
            Entry(h, label) for h, label in own if h not in known and label not in labels
        ]
        self.entries = sorted([*self.entries, *entries], key=lambda entry: entry.last)
        if legend is not None:
            self._read_title(legend)
            legend.remove()
        self._legend = self._shape = self._place = None

    def _adopt(self, ax: Axes, legend: Legend) -> None:
        by_label = {entry.label: entry for entry in self.entries}
        shown = zip(legend.legend_handles, legend.get_texts(), strict=True)
        adopted = [
            by_label.get(text.get_text()) or Entry(handle, text.get_text())
            for handle, text in shown
        ]
        # Labels given in order, as in ax.legend(["a", "b"]), rename our entries.
        self.entries, self._users, self._shape = adopted, _props_of(legend), None

    def _read_title(self, legend: Legend) -> None:
        title = legend.get_title().get_text()
        if self._shape is None or title != self._shape.title:
            self.title = title

    def _touched(self) -> bool:
        legend, shape = self._legend, self._shape
        if legend is None or legend.axes is None or shape is None:
            return False
        texts = [(text.get_text(), text.get_fontsize()) for text in legend.get_texts()]
        if texts != [(label, shape.size) for label in shape.labels]:
            return True
        if self._place is None:
            return False
        expected = legend.axes.transAxes.transform(self._place)
        return not np.allclose(legend.get_window_extent().p0, expected, atol=0.01)

    def _is_ours(self, ax: Axes) -> bool:
        if self._legend is None:
            return bool(self.entries) and ax.get_legend() is None
        return (
            ax.get_legend() is self._legend and self._legend.get_visible() and not self._touched()
        )

    def arrange(self, ctx: LayoutContext) -> None:
        self._is_below = False
        if not self._is_ours(ctx.ax):
            self._lend_title(ctx.ax.get_legend())
            return
        if self._legend is not None:
            self._read_title(self._legend)
        if self._users:
            if self._legend is None:
                labels = tuple(entry.label for entry in self.entries)
                self._build(ctx, Shape(self._users["size"], labels, self.title))
            return
        if not (self.inside and self._arrange_inside(ctx)):
            self._is_below = True
            self._build(ctx, self._strip(ctx))
            self._move(ctx, ctx.ax.bbox.x0, ctx.ax.bbox.y0 - 4 * self._extent(ctx)[1])

    def _lend_title(self, legend: Legend | None) -> None:
        """The user's own legend of our entries still needs the title that explains them."""
        if legend is None or legend is self._legend or legend.get_title().get_text():
            return
        labels = {entry.label for entry in self.entries if entry.detail}
        if self.title and labels & {text.get_text() for text in legend.get_texts()}:
            legend.set_title(self.title, prop=legend.prop)

    def _extent(self, ctx: LayoutContext) -> tuple[float, float]:
        assert self._shape is not None
        return self._shape.extent(ctx.measurer())

    def _arrange_inside(self, ctx: LayoutContext) -> bool:
        measurer, space = ctx.measurer(), OccupancyGrid(ctx.ax)
        for text in ctx.ax.texts:
            if text.get_visible() and text.get_gid() is None and ctx.renderer is not None:
                space.fill(text.get_window_extent(ctx.renderer), TEXT)
        largest = ctx.size(ctx.style.legend_size)
        nearly = list(sizes_from(largest, max(MIN_SIZE, 0.8 * largest)))
        wordings = self._wordings()
        # Whole lines clear of even the reference lines are best, if the type stays nearly as large.
        trials: list[Any] = list(product(wordings, (GUIDE, DATA), nearly, [np.inf]))
        smaller = sizes_from(largest, max(MIN_SIZE, 0.7 * largest))
        trials += product(wordings[-1:], [DATA], smaller, (0.98, 0.7))
        for (heading, entries), limit, size, share in trials:
            width = share * ctx.width - size * (HANDLE + 1.6)
            labels = [entry.fitted(measurer, size, width) for entry in entries]
            title = measurer.fit(heading, size, width + size * HANDLE, 2)
            if None not in labels and title is not None:
                shape = Shape(size, tuple(map(str, labels)), title)
                if self._take_corner(ctx, space, shape, limit):
                    return True
        return False

    def _wordings(self) -> list[tuple[str, list[Entry]]]:
        """The title and the entries in full and, if they can be, with what repeats in the title."""
        headed = [entry.headed for entry in self.entries if entry.headed]
        if self.title or len(headed) < 2 or len({title for title, _ in headed}) > 1:
            return [(self.title, self.entries)]
        shorter = [entry.headed[1] if entry.headed else entry for entry in self.entries]
        return [(self.title, self.entries), (headed[0][0], shorter)]

    def _take_corner(
        self, ctx: LayoutContext, space: OccupancyGrid, shape: Shape, limit: float
    ) -> bool:
        """Take the first corner where the legend would cover less than `limit`."""
        margin = SPACING["borderaxespad"] * shape.size * ctx.pt
        corners = [self.corner, *(_CORNERS if limit == DATA else [])]
        size = np.array(shape.extent(ctx.measurer())) * ctx.pt
        # Building a legend is slow, so the estimate must pass before the real size is tried.
        if (place := space.corner(size + 1.5 * margin, corners, limit)) is None:
            return False
        self._build(ctx, shape)
        if ctx.renderer is not None and self._legend is not None:
            size = self._legend.get_window_extent(ctx.renderer).size
            if (place := space.corner(size + 1.5 * margin, corners, limit)) is None:
                return False
        self._move(ctx, *(place + 0.75 * margin))
        return True

    def _strip(self, ctx: LayoutContext) -> Shape:
        width = ctx.stretch().width / ctx.pt * 0.98
        largest = ctx.size(ctx.style.legend_size)
        height = ctx.room_height * ctx.reach
        return strip(*self._wordings()[-1], ctx.measurer(), largest, width, height)

    def _build(self, ctx: LayoutContext, shape: Shape) -> None:
        if shape == self._shape:
            return
        handles = [entry.handle for entry in self.entries][: len(shape.labels)]
        if len(handles) < len(self.entries):
            handles[-1] = Line2D([], [], linestyle="none")
        font = ctx.style.font.copy()
        font.set_size(shape.size)
        options: dict[str, Any] = ctx.style.legend_frame | SPACING | {"ncols": shape.columns}
        if self._legend is not None:
            options["frameon"] = self._legend.get_frame_on()
        options |= {key: value for key, value in self._users.items() if key != "size"}
        self._legend = ctx.ax.legend(
            handles,
            shape.labels,
            prop=font,
            title=shape.title,
            title_fontproperties=font,
            alignment="left",
            **options,
        )
        self._legend.get_title().set_color(ctx.style.text_color)
        self._legend.set_in_layout(bool(self._users))
        self._shape, self._place = shape, None
        ctx.apply_fonts(self._legend)

    def _move(self, ctx: LayoutContext, left: float, bottom: float) -> None:
        assert self._legend is not None
        x, y = ctx.ax.transAxes.inverted().transform((left, bottom))
        self._place = (float(x), float(y))
        self._legend.set_loc(self._place)
        self._legend.set_in_layout(self._is_below)

    def stack(self, ctx: LayoutContext) -> None:
        if self._is_below and self._legend is not None:
            width, height = self._legend.get_window_extent(ctx.renderer).size
            ctx.floor -= height + 2 * ctx.pt
            self._move(ctx, ctx.centred(width), ctx.floor)

    def fingerprint(self) -> Any:
        return len(self.entries), self._touched()


def _props_of(legend: Legend) -> dict[str, Any]:
    """The arguments that put a new legend where this one is. It has no getter for `loc`."""
    anchor = legend.get_bbox_to_anchor()
    own = legend.get_window_extent().get_points()
    marks = np.array([0, 0.5, 1])[:, None]
    apart = np.abs(own[0] + marks * (own[1] - own[0]) - anchor.p0 - marks * anchor.size)
    x, y = apart.argmin(axis=0)
    loc = f"{('lower', 'center', 'upper')[y]} {('left', 'center', 'right')[x]}"
    assert legend.axes is not None
    texts = legend.get_texts()
    return {
        "loc": loc.replace("center center", "center"),
        "bbox_to_anchor": anchor.transformed(legend.axes.transAxes.inverted()).bounds,
        "frameon": legend.get_frame_on(),
        "size": (texts[0] if texts else legend.prop).get_size(),  # type: ignore[union-attr]
    }
