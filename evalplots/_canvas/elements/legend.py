"""One legend for an Axes, set as a table: in a free corner, or else below."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.container import Container
from matplotlib.legend import Legend

from evalplots._canvas.elements.callouts import Callouts
from evalplots._canvas.elements.legend_box import TableBox
from evalplots._canvas.elements.legend_looks import (
    copy_looks,
    follow,
    from_rc,
    is_at_best,
    line_look,
    look_of,
    place_of,
    usual_frame,
)
from evalplots._canvas.elements.legend_table import HANDLE, Table, as_line
from evalplots._canvas.layout.context import LayoutContext, LayoutElement, Words
from evalplots._canvas.layout.occupancy import OccupancyGrid
from evalplots._canvas.layout.slots import BOTTOM, LEFT, OUTWARD, RIGHT, from_pixels
from evalplots._canvas.state import AxesState, serve_fonts
from evalplots._canvas.text import LINE
from evalplots._canvas.theme import points
from evalplots._typing import LegendPlace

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

    @property
    def artist(self) -> Any:
        """The handle; or one of its parts, if it is a container such as `errorbar` returns."""
        if isinstance(self.handle, Container):
            return next(iter(self.handle.get_children()), Artist())
        return self.handle

    @property
    def is_blank(self) -> bool:
        """Whether it is a row of numbers that stands for no artist."""
        return isinstance(self.handle, Artist) and self.handle.get_gid() == BLANK_GID


class AutoLegend(LayoutElement):
    """Sets whichever legend the Axes has, and places it for as long as the user does not."""

    order = 10

    def __init__(self, state: AxesState) -> None:
        self.state = state
        self.entries: list[Entry] = []
        self.corner: tuple[float, float] | None = _CORNERS[0]  # None if it must go below
        self.choice: LegendPlace = True  # the user's, through legend=
        self._box: TableBox | None = None
        self._rows: list[Entry] = []  # those of the legend as it is, with the user's names
        self._place: tuple[float, float] | None = None  # in axes fractions, while it is ours
        self._earlier: list[AutoLegend] = []  # those of the pictures before it in a grid
        self._table: Table | None = None
        self._shown: list[int] = []  # which of the rows the table has
        self._spot: Any = None  # the last attempt's table, lower left corner, width and padding

    def choose(self, place: LegendPlace) -> None:
        """The default, True, leaves the place that an earlier plot was given."""
        self.choice = "below" if place is True and self.choice == "below" else place

    def add(self, entries: Sequence[Entry]) -> None:
        """Add entries, keeping those of the user's own legend, its title, looks and place."""
        ax, style, options = self.state.ax, self.state.style, dict[str, Any]()
        if (old := ax.get_legend()) is not None:
            serve_fonts(self.state)  # it is about to be measured
            self._read(old)
            options = {"title": old.get_title().get_text()}
            is_free = self._is_placed_by_us() or self.choice == "below"
            options |= {} if is_free else place_of(old)
            if self._expanded() == self.entries:
                self.entries = list(self._rows)
        self.entries = [e for e in self.entries if e.artist.figure is None or e.artist.axes is ax]
        # Else ax.legend(["a", "b"]) would give the first name to a chance line or a band.
        for child in ax.get_children():
            if str(child.get_gid()).startswith("evalplots"):
                child.set_label("_nolegend_")
        known, names = {e.handle for e in entries}, {e.name for e in self.entries}
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            if label not in names and handle not in known:
                self.entries.append(Entry(handle, label))
        self.entries += entries
        for entry in [e for e in self.entries if not e.is_blank] or self.entries[:1]:
            if isinstance(entry.handle, Artist):
                entry.handle.set_label(self._label(entry))
        if self.choice is False:
            self._box = None
            if old is not None:
                old.remove()
            return
        if self.choice not in (True, "below"):
            options |= {"loc": self.choice, "bbox_to_anchor": None}
        elif old is None and self.choice is True and self.corner is not None:
            options |= from_rc("loc")
        rows, font = self._expanded(), style.font.copy()
        font.set_size(options.pop("size", style.legend_size))
        look: dict[str, Any] = {"prop": font, "title_fontproperties": font, "alignment": "left"}
        look |= {"labelcolor": style.text_color, "handlelength": HANDLE, "loc": (0, 0)}
        look |= usual_frame() | from_rc("labelcolor", "handlelength")
        legend = ax.legend([row.handle for row in rows], map(self._label, rows), **look | options)
        legend.get_title().set(
            color=style.text_color,
            fontsize=from_rc("title_fontsize").get("title_fontsize", font.get_size()),
        )
        if not from_rc("framealpha"):
            legend.get_frame().set_alpha(None)
        before = self._box if old is not None and self._box and self._box.legend is old else None
        self._adopt(legend, rows, is_free="loc" not in options)
        assert self._box is not None
        if old is not None:
            copy_looks(old, legend, self.state.overrides)
        if before is not None:
            self._box.copy_names(before, self.state.overrides)

    def _label(self, entry: Entry) -> str:
        """By which `ax.legend()` finds the handle, so it is never empty."""
        if entry.name or len(entry.cells) != 1:
            return entry.name or self.state.tr("Model")
        ((header, words),) = entry.cells.items()
        return as_line("", header, words if isinstance(words, str) else words({}))

    def _expanded(self) -> list[Entry]:
        is_only = len(self.entries) == 1 and self.entries[0].alone
        return list(self.entries[0].alone if is_only else self.entries)

    def _adopt(self, legend: Legend, rows: list[Entry], is_free: bool) -> None:
        self._box = TableBox(legend, [row.handle for row in rows], self._box)
        self._rows, self._place = rows, (0, 0) if is_free else None
        if is_free:
            legend.set_loc((0, 0))
        for text in self._box.names:
            self.state.overrides.set(text, "text", text.get_text())

    def _read(self, legend: Legend) -> None:
        """Bring the rows up to date with what the user did to the legend, or put in its place."""
        overrides = self.state.overrides
        if self._box is None or self._box.legend is not legend:
            rows = self._rows = self._match(legend)
            if any(row.artist.figure is not None and row.handle in self._handles() for row in rows):
                used = {row.handle for row in rows}
                blanks = [e for e in self._expanded() if e.is_blank and e.handle not in used]
                self._adopt(legend, rows + blanks, is_free=is_at_best(legend))
            return
        for i, text in enumerate(self._box.names):
            if overrides.is_users(text, "text", None):
                # A line that holds the numbers is rewritten whole.
                is_line = self._table is not None and not self._table.headers
                cells = {} if is_line else self._rows[i].cells
                self._rows[i] = replace(self._rows[i], name=text.get_text(), cells=cells)
                overrides.set(text, "text", text.get_text())

    def _handles(self) -> list[Any]:
        return [entry.handle for entry in (*self._expanded(), *self.entries)]

    def _match(self, legend: Legend) -> list[Entry]:
        """The entry behind each of a new legend's handles, which are copies of the artists."""
        unused = self._expanded()
        listed = {entry.handle for entry in unused}
        unused += [Entry(e.handle, self._label(e)) for e in self.entries if e.handle not in listed]
        # seaborn's move_legend passes on the names as we last fitted them.
        names = self._box.names if self._box else []
        fitted = {
            (row.handle, text.get_text()): row for row, text in zip(self._rows, names, strict=False)
        }
        rows = []
        for copy, text in zip(filter(None, legend.legend_handles), legend.get_texts(), strict=True):
            named = [e for e in unused if e.handle.get_label() == copy.get_label()]
            alike = [e for e in named if line_look(e.handle) == line_look(copy)]
            name = text.get_text()
            # The copy of a container, such as `errorbar` returns, is only one of its parts.
            containers = [Entry(c, name) for c in self.state.ax.containers if c.get_label() == name]
            row = next(iter(alike + named + containers), Entry(copy, ""))
            unused = [entry for entry in unused if entry is not row]
            renamed = row if name == self._label(row) and row.cells else replace(row, name=name)
            rows.append(fitted.get((row.handle, name), renamed))
        return rows

    def _is_set_by_us(self) -> bool:
        return self._box is not None and self._box.legend is self.state.ax.get_legend()

    def _is_placed_by_us(self) -> bool:
        if self._place is None or self._box is None or not self._is_set_by_us():
            return False
        expected = self.state.ax.transAxes.transform(self._place)
        return bool(np.allclose(self._box.legend.get_window_extent().p0, expected, atol=0.01))

    def fingerprint(self) -> Any:
        legend = self.state.ax.get_legend()
        looks = [look_of(entry.handle) for entry in self.entries]
        looks += map(look_of, self.state.sources.values())
        return legend, looks, legend and legend.get_visible(), self._is_placed_by_us()

    def agree(self, peers: Sequence[Self]) -> None:
        for swatch, source in self.state.sources.items():
            follow(swatch, source, self.state.overrides)
        if (legend := self.state.ax.get_legend()) is not None:
            self._read(legend)
        elif self._box is not None and self._box.legend.axes is not None:
            self.add([])  # seaborn's grids take an Axes' legend away without removing it
        self._place = self._place if self._is_placed_by_us() else None
        spec, before = self.state.spec, peers[: peers.index(self)]
        akin = [peer for peer in before if peer.state.spec.kind == spec.kind]
        self._earlier = [*akin] if spec.picture and self._place is not None else []

    def _whole(self, ctx: LayoutContext) -> tuple[Table | None, list[int]]:
        """The table in full, and which entries it has. A grid of pictures names each kind once."""
        assert self._box is not None
        named = {entry.name for peer in self._earlier for entry in peer.entries}
        shown = [i for i, row in enumerate(self._rows) if row.cells or row.name not in named]
        if not shown:
            return None, []
        rows = [self._rows[i] for i in shown]
        headers = tuple(dict.fromkeys(header for row in rows for header in row.cells))
        cells = tuple(tuple(ctx.say(row.cells.get(h, "")) for h in headers) for row in rows)
        headers, cells = self._box.reworded(ctx, shown, headers, cells)
        size = ctx.overrides.original(self._box.names[0], "fontsize")
        if size in (ctx.style.legend_size, points(rcParams["legend.fontsize"])):
            size = ctx.text_size
        names, handles = tuple(row.name for row in rows), tuple(not row.is_blank for row in rows)
        table = Table(ctx.measurer(), size, names, headers, cells, handles, self._box.blocks)
        return replace(table, handle=self._box.handle, is_edited=self._box.is_edited(ctx)), shown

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
                is_below = self.corner is None or self.choice == "below"
                ctx.legend_below = is_below or not self._find_corner(ctx, self._table)
            ctx.legend_overhang = _overhang(ctx, self._table) if self._table.is_ruled else 0

    def _arrange_users(self, ctx: LayoutContext, legend: Legend) -> None:
        """Where the user put it, it stays within the Axes, or else within the room."""
        is_inside = np.allclose(legend.get_bbox_to_anchor().extents, ctx.ax.bbox.extents)
        if self._table is not None and self._box is not None:
            beside = ctx.room_width - ctx.margins[LEFT]
            room = (ctx.width, ctx.height) if is_inside else (beside, 0.6 * ctx.room_height)
            width, height = np.subtract(room, 2 * self._table.size)
            table = self._table.fitted(ctx, width, height, spread=False)
            self._title_size(ctx, table.size)
            self._box.fill(ctx, table, self._shown, table.width)
            self._table = table
        if not (is_inside or ctx.panel.is_draft):
            box = from_pixels(ctx.ax.figure, legend.get_window_extent().extents)
            ctx.margins = np.maximum(ctx.margins, OUTWARD * (box - ctx.box))

    def _padding(self, is_inside: bool) -> float:
        """In ems, within the frame, which mostly cannot be seen."""
        legend: Any = self.state.ax.get_legend()
        is_framed = legend.get_frame_on() and legend.get_frame().get_edgecolor()[3] > 0
        return float(legend.borderpad) if is_framed else _PAD * is_inside

    def _find_corner(self, ctx: LayoutContext, whole: Table) -> bool:
        assert self.corner is not None
        panel, box = ctx.panel, np.array([ctx.width, ctx.height])
        if panel.occupancy is None:
            panel.occupancy = OccupancyGrid(ctx.ax, not panel.is_draft)
            self.state.element(Callouts).keep_clear(ctx, panel.occupancy)
        title, air = self._title_size(ctx, whole.size), (self._padding(True) + _MARGIN) * whole.size
        for table in whole.ways():
            size = np.array([max(table.width, title[0]), table.height + title[1]]) + 2 * air
            place = panel.occupancy.corner(size / box, [self.corner, *_CORNERS])
            if place is not None:
                self._spot = (
                    table,
                    place * box + _MARGIN * table.size,
                    table.width,
                    self._padding(True),
                )
                return True
        return False

    def stack(self, ctx: LayoutContext) -> None:
        if self._table is None or self._place is None or not ctx.legend_below:
            return
        height = (0.5 if ctx.is_least else 0.4) * ctx.room_height
        pad = self._padding(False) * self._table.size
        table = self._table.fitted(ctx, ctx.room_width - 2 * pad, height, spread=True)
        # A table is as wide as its Axes, unless that would tear it apart or it needs more.
        left = -min(max(ctx.legend_overhang, _overhang(ctx, table)), ctx.margins[LEFT])
        full = _right_end(ctx) - left - 2 * pad
        width = full if table.is_ruled and table.width < full < 3 * table.width else table.width
        left = ctx.hang(
            width + 2 * pad, left + min(full - width, 0) / 2 * (not self.state.spec.picture)
        )
        ctx.indent = left
        title = self._title_size(ctx, table.size)
        ctx.margins[BOTTOM] += _ABOVE * table.size * (1 + bool(table.is_ruled and ctx.ax.images))
        ctx.margins[BOTTOM] += table.height + title[1] + 2 * pad
        self._spot = (
            table,
            np.array([left, -ctx.margins[BOTTOM]]),
            width,
            self._padding(False),
        )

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
        if ctx.overrides.original(legend.get_frame(), "facecolor")[3] == 0:
            face = ctx.style.facecolor if corner[1] > 0 and ctx.has_grid() else "none"
            ctx.overrides.offer(legend.get_frame(), "facecolor", face)


def _right_end(ctx: LayoutContext) -> float:
    """A matrix's table runs on under its margins."""
    return ctx.width + (float(ctx.margins[RIGHT]) if ctx.ax.images else 0)


def _overhang(ctx: LayoutContext, table: Table) -> float:
    """A table too wide for its Axes hangs its handles to the left, or else takes the margin."""
    excess = table.width - _right_end(ctx)
    return 0 if excess <= 0 else table.indent if excess <= table.indent else np.inf
