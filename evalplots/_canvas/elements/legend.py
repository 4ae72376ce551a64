"""One legend for an Axes, set as a table: in a free corner, or else below."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.legend import Legend

from evalplots._canvas.elements.legend_box import TableBox
from evalplots._canvas.elements.legend_table import HANDLE, Table, as_line
from evalplots._canvas.layout import slots
from evalplots._canvas.layout.context import LayoutContext, LayoutElement, Words
from evalplots._canvas.layout.occupancy import OccupancyGrid
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import LINE
from evalplots._canvas.theme import points

_CORNERS = [(1, 0), (0, 0), (1, 1), (0, 1), (0.5, 0), (1, 0.5), (0, 0.5), (0.5, 1)]
_PAD, _MARGIN, _ABOVE = 0.25, 0.3, 0.5  # ems: within the frame, around it, and over one below
BLANK_GID = "evalplots:row"  # of the handle of a row that stands for no artist


@dataclass(frozen=True)
class Entry:
    """A row: a name, which may be shortened, and a number under each header, which may not."""

    handle: Any
    name: str
    cells: Mapping[str, Words] = field(default_factory=dict)
    alone: Sequence["Entry"] = ()  # the rows that stand for it while it is the only entry
    count: int | None = None  # a number that adds up over the pictures of a figure
    unit: str = "{}"

    @property
    def label(self) -> str:
        """By which `ax.legend()` finds the handle, so it is never empty."""
        cells = [(h, cell if isinstance(cell, str) else cell({})) for h, cell in self.cells.items()]
        return self.name or (as_line("", *cells[0]) if cells else " ")


class AutoLegend(LayoutElement):
    """Sets whichever legend the Axes has, and places it for as long as the user does not."""

    order = 10

    def __init__(self, state: AxesState) -> None:
        self.state = state
        self.entries: list[Entry] = []
        self.corner: tuple[float, float] | None = _CORNERS[0]  # None if it must go below
        self._box: TableBox | None = None
        self._rows: list[Entry] = []  # one for each of the legend's entries
        self._place: tuple[float, float] | None = None  # in axes fractions, while it is ours
        self._pool: list[AutoLegend] = [self]
        self._table: Table | None = None
        self._shown: list[int] = []  # which of the rows the table has
        self._spot: Any = None  # the last attempt's table, lower left corner, width and padding

    def add(self, entries: Sequence[Entry]) -> None:
        """Add entries, keeping those of the user's own legend, its title and its place."""
        ax, style = self.state.ax, self.state.style
        old, options = self._read(), dict[str, Any]()
        if old is not None:
            options = {"title": old.get_title().get_text()}
            options |= {} if self._is_placed_by_us() else _place_of(old)
            if not any(entry.alone for entry in self.entries[:1]) or len(self.entries) > 1:
                self.entries = list(self._rows)
        self.entries = [e for e in self.entries if e.handle.figure is None or e.handle.axes is ax]
        # Else ax.legend(["a", "b"]) would give the first name to a chance line or a band.
        for child in ax.get_children():
            if str(child.get_gid()).startswith("evalplots"):
                child.set_label("_nolegend_")
        known, labels = {e.handle for e in entries}, {e.label for e in self.entries}
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            if label not in labels and handle not in known:
                self.entries.append(Entry(handle, label))
        self.entries += entries
        rows = self._expanded()
        for row in rows:
            if isinstance(row.handle, Artist):
                row.handle.set_label(row.label)
        font = style.font.copy()
        font.set_size(options.pop("size", style.legend_size))
        look: dict[str, Any] = {"prop": font, "title_fontproperties": font, "alignment": "left"}
        look |= {"labelcolor": style.text_color, "handlelength": HANDLE, "loc": (0, 0)}
        look |= {"frameon": True, "edgecolor": "none", "facecolor": "none", "framealpha": None}
        legend = ax.legend(
            [row.handle for row in rows], [row.label for row in rows], **look | options
        )
        legend.get_title().set_color(style.text_color)
        legend.get_frame().set_alpha(None)
        self._adopt(legend, rows)
        self._place = None if "loc" in options else (0, 0)

    def recount(self, more: Mapping[str, int]) -> None:
        for rows in (self.entries, self._rows):
            rows[:] = [
                e if e.count is None else replace(e, count=e.count + more.get(e.name, 0))
                for e in rows
            ]

    def _expanded(self) -> list[Entry]:
        is_only = len(self.entries) == 1 and self.entries[0].alone
        return list(self.entries[0].alone if is_only else self.entries)

    def _adopt(self, legend: Legend, rows: list[Entry]) -> None:
        self._box = TableBox(legend, [row.handle for row in rows])
        self._rows, self._place = rows, None
        for text in legend.get_texts():
            self.state.overrides.set(text, "text", text.get_text())

    def _read(self) -> Legend | None:
        """The Axes' legend, with the rows brought up to date with what the user did to it."""
        legend, overrides = self.state.ax.get_legend(), self.state.overrides
        if legend is None:
            return None
        texts, handles = legend.get_texts(), list(filter(None, legend.legend_handles))
        if self._box is None or self._box.legend is not legend:
            # seaborn's move_legend passes on the names as we last fitted them.
            fitted = {text.get_text() for text in self._box.legend.get_texts()} if self._box else ()
            unused, rows = self._expanded(), []
            for handle, text in zip(handles, texts, strict=True):
                name = text.get_text()
                row = next(
                    (e for e in unused if e.label == handle.get_label()), Entry(handle, name)
                )
                unused = [entry for entry in unused if entry is not row]
                rows.append(row if name == row.label or name in fitted else replace(row, name=name))
            self._rows = rows
            if len(unused) < len(self._expanded()):
                self._adopt(legend, rows)
        else:
            for i, text in enumerate(texts):
                if overrides.is_users(text, "text", None):
                    name, cells = text.get_text(), self._rows[i].cells
                    # A line that holds the numbers is rewritten whole.
                    is_line = self._table is not None and cells and not self._table.headers
                    self._rows[i] = replace(
                        self._rows[i], name=name, cells={} if is_line else cells
                    )
                    overrides.set(text, "text", name)
        return legend

    def _is_set_by_us(self) -> bool:
        return self._box is not None and self._box.legend is self.state.ax.get_legend()

    def _is_placed_by_us(self) -> bool:
        if self._place is None or self._box is None or not self._is_set_by_us():
            return False
        expected = self.state.ax.transAxes.transform(self._place)
        return bool(np.allclose(self._box.legend.get_window_extent().p0, expected, atol=0.01))

    def fingerprint(self) -> Any:
        legend = self.state.ax.get_legend()
        return legend, len(self.entries), legend and legend.get_visible(), self._is_placed_by_us()

    def agree(self, peers: Sequence[Self]) -> None:
        self._read()
        self._place = self._place if self._is_placed_by_us() else None
        spec = self.state.spec
        same = [peer for peer in peers if peer.state.spec.kind == spec.kind and peer.entries]
        self._pool = [*same] if spec.picture and self in same else [self]

    def _whole(self, ctx: LayoutContext) -> tuple[Table | None, list[int]]:
        """The table in full, and which entries it has. A grid of pictures names each kind once."""
        assert self._box is not None
        earlier = self._pool[: self._pool.index(self)] if self._place is not None else []
        named = {entry.name for peer in earlier for entry in peer.entries}
        shown = [i for i, row in enumerate(self._rows) if row.name not in named]
        if not shown:
            return None, []
        pool = self._pool if self._place is not None else [self]
        cells = [self._cells(ctx, self._rows[i], pool) for i in shown]
        headers = tuple(dict.fromkeys(header for row in cells for header in row))
        text, size = self._box.legend.get_texts()[0], ctx.text_size
        given = ctx.overrides.original(text, "fontsize")
        if given not in (ctx.style.legend_size, points(rcParams["legend.fontsize"])):
            size = given
        table = Table(
            ctx.measurer(),
            size,
            tuple(self._rows[i].name for i in shown),
            headers,
            tuple(tuple(row.get(header, "") for header in headers) for row in cells),
            any(getattr(self._rows[i].handle, "get_gid", str)() != BLANK_GID for i in shown),
            self._box.blocks,
        )
        return table, shown

    def _cells(self, ctx: LayoutContext, row: Entry, pool: list["AutoLegend"]) -> dict[str, str]:
        if row.count is None:
            return {header: ctx.say(words) for header, words in row.cells.items()}
        total = sum(e.count or 0 for peer in pool for e in peer.entries if e.name == row.name)
        if len(pool) > 1:
            ctx.notes.append(ctx.panel.tr("Totals of {} images", len(pool)))
        return {"": row.unit.format(f"{total:,}")}

    def _title_size(self, ctx: LayoutContext, size: float) -> Any:
        assert self._box is not None
        title = self._box.legend.get_title()
        if ctx.overrides.original(title, "fontsize") == ctx.style.legend_size:
            ctx.overrides.set(title, "fontsize", size)
        width, height = ctx.measurer().extent(title.get_text(), float(title.get_fontsize()))
        return np.array([width, height + (LINE - 1) * size]) * bool(title.get_text())

    def arrange(self, ctx: LayoutContext) -> None:
        self._table = self._spot = None
        legend = ctx.ax.get_legend()
        if legend is None or ctx.overrides.is_users(legend, "visible", True):
            return
        if self._is_set_by_us():
            self._table, self._shown = self._whole(ctx)
        if self._place is None or not self._is_set_by_us():
            self._arrange_users(ctx, legend)
        elif self._table is not None:
            if not ctx.legend_below:
                ctx.legend_below = self.corner is None or not self._find_corner(ctx, self._table)
            ctx.legend_wide = self._table.is_ruled and self._table.width > _right_end(ctx)

    def _arrange_users(self, ctx: LayoutContext, legend: Legend) -> None:
        """Where the user put it, it stays within the Axes, or else within the room."""
        is_inside = np.allclose(legend.get_bbox_to_anchor().extents, ctx.ax.bbox.extents)
        if self._table is not None and self._box is not None:
            room = (ctx.width, ctx.height) if is_inside else (ctx.room_width, ctx.room_height)
            width, height = np.subtract(room, 2 * self._table.size)
            table = self._table.fitted(ctx, width, height, spread=False)
            self._title_size(ctx, table.size)
            self._box.fill(ctx, table, self._shown, table.width)
            self._table = table
        if not (is_inside or ctx.panel.is_draft):
            box = slots.from_pixels(ctx.ax.figure, legend.get_window_extent().extents)
            ctx.margins = np.maximum(ctx.margins, slots.OUTWARD * (box - ctx.box))

    def _find_corner(self, ctx: LayoutContext, whole: Table) -> bool:
        assert self.corner is not None
        panel, box = ctx.panel, np.array([ctx.width, ctx.height])
        panel.occupancy = panel.occupancy or OccupancyGrid(ctx.ax, not panel.is_draft)
        title, air = self._title_size(ctx, whole.size), (_PAD + _MARGIN) * whole.size
        for table in whole.ways():
            size = np.array([max(table.width, title[0]), table.height + title[1]]) + 2 * air
            place = panel.occupancy.corner(size / box, [self.corner, *_CORNERS])
            if place is not None:
                self._spot = table, place * box + _MARGIN * table.size, table.width, _PAD
                return True
        return False

    def stack(self, ctx: LayoutContext) -> None:
        if self._table is None or self._place is None or not ctx.legend_below:
            return
        height = (0.5 if ctx.is_least else 0.4) * ctx.room_height
        table = self._table.fitted(ctx, ctx.room_width, height, spread=True)
        # A table is as wide as its Axes, unless that would tear it apart or it needs more.
        is_wide = ctx.legend_wide or table.width > _right_end(ctx)
        left = -ctx.margins[slots.LEFT] * is_wide
        full = _right_end(ctx) - left
        width = full if table.is_ruled and table.width < full < 3 * table.width else table.width
        left = ctx.hang(width, left + min(full - width, 0) / 2 * (len(self._pool) == 1))
        ctx.indent = left
        title = self._title_size(ctx, table.size)
        ctx.margins[slots.BOTTOM] += (
            _ABOVE * table.size * (1 + bool(table.is_ruled and ctx.ax.images))
        )
        ctx.margins[slots.BOTTOM] += table.height + title[1]
        self._spot = table, np.array([left, -ctx.margins[slots.BOTTOM]]), width, 0

    def finish(self, ctx: LayoutContext) -> None:
        if self._box is None or not self._is_set_by_us():
            return
        legend = self._box.legend
        ctx.show(legend, self._table is not None)
        if self._spot is None:
            return
        self._table, corner, width, pad = self._spot
        assert self._table is not None
        self._box.fill(ctx, self._table, self._shown, width)
        self._box.packer.pad, self._box.packer.sep = pad * self._table.size, 0.2 * self._table.size
        self._place = (float(corner[0] / ctx.width), float(corner[1] / ctx.height))
        legend.set_loc(self._place)
        hides_grid = pad and ctx.has_grid()
        face = ctx.style.facecolor if hides_grid else "none"
        ctx.overrides.offer(legend.get_frame(), "facecolor", face)


def _right_end(ctx: LayoutContext) -> float:
    """A matrix's table runs on under its margins."""
    return ctx.width + (float(ctx.margins[slots.RIGHT]) if ctx.ax.images else 0)


def _place_of(legend: Legend) -> dict[str, Any]:
    """The arguments that put a new legend where this one is. It has no getter for `loc`."""
    anchor = legend.get_bbox_to_anchor()
    own = legend.get_window_extent().get_points()
    marks = np.array([0, 0.5, 1])[:, None]
    apart = np.abs(own[0] + marks * (own[1] - own[0]) - anchor.p0 - marks * anchor.size)
    x, y = apart.argmin(axis=0)
    loc = f"{('lower', 'center', 'upper')[y]} {('left', 'center', 'right')[x]}"
    assert legend.axes is not None
    frame = legend.get_frame()
    return {
        "loc": loc.replace("center center", "center"),
        "bbox_to_anchor": anchor.transformed(legend.axes.transAxes.inverted()).bounds,
        "frameon": legend.get_frame_on(),
        "facecolor": frame.get_facecolor(),
        "edgecolor": frame.get_edgecolor(),
        "size": legend.prop.get_size(),
    }
