"""The box that draws a matplotlib legend's entries as a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParamsDefault
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import is_color_like
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.offsetbox import DrawingArea, OffsetBox
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox

from evalplots._canvas.elements.legend_looks import copy_font, follow, from_rc
from evalplots._canvas.elements.legend_table import BLOCK_GAP, HANDLE, Table
from evalplots._canvas.layout.context import LayoutContext, Overrides
from evalplots._canvas.text import LINE

Strings = tuple[str, ...]


class TableBox(OffsetBox):
    """Takes the place of a legend's own columns, and keeps its handles and its texts.

    Places are in points, from the top left corner.
    """

    def __init__(self, legend: Legend, handles: Sequence[Any], before: "TableBox | None") -> None:
        """It takes over the headers and numbers of the box `before`, with the user's edits."""
        super().__init__()
        self.legend, self.handles = legend, handles
        is_usual = legend.handlelength == rcParamsDefault["legend.handlelength"]
        self.handle = HANDLE if is_usual else legend.handlelength
        self.packer: Any = legend.get_children()[0]
        columns = self.packer.get_children()[-1]
        self.blocks = len(columns.get_children())
        self.swatches: list[Any] = columns.findobj(DrawingArea)
        self.packer.get_children()[-1] = self
        self._size, self._shift = np.zeros(2), Affine2D()
        self._points = Affine2D().scale(1 / 72) + legend.figure.dpi_scale_trans + self._shift
        self._texts: dict[Any, Text] = before._texts if before else {}
        self._headers: tuple[str, ...] = before._headers if before else ()
        self._rule = Line2D([], [], linestyle="-", marker="none", solid_capstyle="butt")
        # Rows of numbers stand for no artist, so a legend that the user makes has no text for them.
        first, *_ = self.names = list(legend.get_texts())
        for _ in handles[len(self.names) :]:
            self.names.append(
                Text(
                    color=first.get_color(),
                    fontproperties=first.get_fontproperties(),
                    figure=legend.figure,
                )
            )
        color = from_rc("labelcolor").get("labelcolor")
        self._color = color if is_color_like(color) else None  # it may also be "linecolor"
        self._shown: list[Artist] = list(self.names)
        self._swatch_places: dict[DrawingArea, tuple[float, float]] = {}
        self.set_figure(legend.figure)

    def get_children(self) -> list[Artist]:
        return [*self._swatch_places, *self._shown]

    def get_bbox(self, renderer: RendererBase) -> Bbox:
        return Bbox([(0, 0), renderer.points_to_pixels(self._size)])

    def draw(self, renderer: RendererBase) -> None:
        self._shift.clear().translate(*self.get_window_extent(renderer).corners()[1])
        for swatch, place in self._swatch_places.items():
            swatch.set_offset(self._points.transform(place))
        for child in self.get_children():
            child.draw(renderer)

    def copy_names(self, before: "TableBox", overrides: Overrides) -> None:
        """Each name keeps its looks, and a new one takes those that all the others share."""
        old = dict(zip(before.handles, before.names, strict=True))
        looks = {(str(t.get_color()), t.get_fontweight(), t.get_fontsize()) for t in before.names}
        shared = before.names[0] if len(looks) == 1 and len(old) > 1 else None
        for handle, name in zip(self.handles, self.names, strict=True):
            if model := old.get(handle, shared):
                copy_font(model, name, overrides)

    def is_edited(self, ctx: LayoutContext) -> bool:
        return any(ctx.overrides.edited(text, "text") for text in self._texts.values())

    def reworded(
        self, ctx: LayoutContext, entries: Sequence[int], headers: Strings, cells: Sequence[Strings]
    ) -> tuple[Strings, tuple[Strings, ...]]:
        """The headers and the cells, in the user's words where there are any."""
        if headers[: len(self._headers)] != self._headers:  # the columns mean something else now
            self._texts = {}
        self._headers = headers

        def row(key: Any, strings: Strings) -> Strings:
            edits = (
                ctx.overrides.edited(self._texts.get((key, i)), "text") for i in range(len(strings))
            )
            return tuple(
                s if edit is None else edit for s, edit in zip(strings, edits, strict=True)
            )

        rows = (row(self.handles[entry], own) for entry, own in zip(entries, cells, strict=True))
        return row(0, headers), tuple(rows)

    def fill(self, ctx: LayoutContext, table: Table, entries: Sequence[int], width: float) -> None:
        """Set out the table, stretched to `width`. `entries` are the legend's, one for each row."""
        size, self._shown, self._swatch_places = table.size, [], {}
        self._size = np.array([width, table.height])
        # Columns of numbers move apart a little, and the names get the rest.
        spare = (width - table.width) / len(table.rows)
        apart = min(spare / (len(table.headers) + 1), 0.8 * size)
        left, rule, baseline = 0.0, [], 0.5 * table.pitch + 0.33 * size
        for block, (rows, widths) in enumerate(zip(table.rows, table.widths, strict=True)):
            right = left + sum(widths) + spare
            ends = right - np.cumsum([0, *np.add(widths[:1:-1], apart)])[::-1]
            y = table.header_height
            for column, header in enumerate(table.headers):
                place = ends[column], y - 0.25 * size - table.pitch + baseline
                self._write(ctx, (block, column), header, size, place, quiet=True)
            rule += [(left, 0.25 * size - y), (right, 0.25 * size - y), (np.nan, np.nan)]
            for row in rows:
                entry, depth = entries[row], table.depth(table.names[row], *table.cells[row])
                middle = y + baseline + (depth - table.pitch) / 2
                name, indent = self.names[entry], table.indent * table.handles[row]
                if table.is_ruled and not table.header_height:  # it stands for a header
                    ctx.overrides.offer(name, "color", ctx.style.quiet)
                self._put(name, (left + indent, middle + _drop(table.names[row], size)))
                ctx.overrides.set(name, "text", table.names[row])
                ctx.resize(name, size)
                if table.handles[row]:
                    self._put_swatch(ctx, entry, size, (left, -middle))
                for column, cell in enumerate(table.cells[row]):
                    place = ends[column], middle + _drop(cell, size)
                    self._write(ctx, (self.handles[entry], column), cell, size, place)
                y += depth
            left = right + BLOCK_GAP * size
        place = table.indent, table.height - table.pitch + baseline
        self._write(ctx, "more", table.more, size, place, quiet=True, ha="left")
        if table.is_ruled:
            self._rule.set(
                data=np.transpose(rule), color=ctx.style.blend(0.35), linewidth=size / 15
            )
            self._rule.set(transform=self._points, figure=self.figure)
            self._shown.append(self._rule)

    def _put(self, text: Text, place: tuple[float, float]) -> None:
        text.set_transform(self._points)
        text.set_position((place[0], -place[1]))
        self._shown.append(text)

    def _write(
        self,
        ctx: LayoutContext,
        key: Any,
        string: str,
        size: float,
        place: tuple[float, float],
        quiet: bool = False,
        ha: str = "right",
    ) -> None:
        if not string and key not in self._texts:
            return
        if key not in self._texts:
            color = ctx.style.quiet if quiet else self._color or ctx.style.text_color
            text = self._texts[key] = Text(color=color, fontproperties=ctx.style.font.copy())
            text.set(ha=ha, figure=self.figure, gid="evalplots:table")
        ctx.write(self._texts[key], string, size)
        if string:
            self._put(self._texts[key], place)

    def _put_swatch(
        self, ctx: LayoutContext, entry: int, size: float, place: tuple[float, float]
    ) -> None:
        """matplotlib made it for the legend's first size of type, and its line's first look."""
        swatch, handle = self.swatches[entry], self.handles[entry]
        for artist in swatch.get_children():
            if isinstance(artist, Rectangle):
                artist.set_bounds(0, 0, self.handle * size, 0.7 * size)
                follow(artist, handle, ctx.overrides)
            elif isinstance(artist, Line2D) and len(swatch.get_children()) == 1:
                x = np.linspace(0, self.handle * size, np.size(artist.get_xdata()))
                artist.set_data(x, np.full(len(x), 0.35 * size))
                if isinstance(handle, Line2D):
                    follow(artist, handle, ctx.overrides)
                    ctx.overrides.offer(
                        artist, "markersize", min(handle.get_markersize(), 0.8 * size)
                    )
        self._swatch_places[swatch] = place


def _drop(string: str, size: float) -> float:
    """From a row's middle to the baseline of a text's last line."""
    return string.count("\n") * LINE * size / 2
