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
from evalplots._canvas.elements.legend_place import (
    CORNERS,
    Placement,
    fit_title,
    overhang,
    place_below,
    place_in_corner,
)
from evalplots._canvas.elements.legend_table import HANDLE, Table, as_line
from evalplots._canvas.layout.context import LayoutContext, LayoutElement, Words
from evalplots._canvas.layout.occupancy import OccupancyGrid
from evalplots._canvas.layout.slots import LEFT, OUTWARD, from_pixels
from evalplots._canvas.state import AxesState, serve_fonts
from evalplots._canvas.theme import points
from evalplots._typing import LegendPlace

BLANK_GID = "evalplots:row"  # of the handle of a row that stands for no artist
_TITLE_GAP = 0.2  # ems between the title and the table


@dataclass(frozen=True)
class Entry:
    """A row: a name, which may be shortened, and a number under each header, which may not."""

    handle: Any
    name: str
    cells: Mapping[str, Words] = field(default_factory=dict)
    alone: Sequence["Entry"] = ()  # the rows that stand for it while it is the only entry
    short_name: str = ""  # its name while the legend has only its own call's entries
    is_key: bool = False  # whether it explains a kind of mark, after the rows that it applies to
    explains: Artist | None = None  # one of a key's marks, with which the key is hidden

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

    @property
    def is_hidden_key(self) -> bool:
        """Whether it explains marks that the user has hidden."""
        return self.explains is not None and not self.explains.get_visible()


class AutoLegend(LayoutElement):
    """Draws the Axes' legend as a table, and places it for as long as the user does not."""

    order = 10

    def __init__(self, state: AxesState) -> None:
        self.state = state
        self.entries: list[Entry] = []
        self.corner: tuple[float, float] | None = CORNERS[0]  # None if it must go below
        self.choice: LegendPlace = True  # the user's, through legend=
        self.abbreviations: dict[str, str] = {}  # of headers, for where room is short
        self.names_header = ""  # what the names are levels of; the user's title replaces it
        self.shared_headers: set[str] = set()  # of columns that a figure needs only once
        self._repeated_headers: set[str] = set()  # those of them that another panel shows
        self._last_headers: list[str] = []  # of the columns that `add_cells` made
        self.short_names_header = ""  # in its place, while the entries have their short names
        self._is_of_one_call = False
        self._box: TableBox | None = None
        self._rows: list[Entry] = []  # those of the legend as it is, with the user's names
        self._loc: tuple[float, float] | None = None  # in axes fractions; None if the user's
        self._earlier: list[AutoLegend] = []  # those of the pictures before it in a grid
        self._table: Table | None = None
        self._shown: list[int] = []  # which of the rows the table has
        self._placement: Placement | None = None  # from the last attempt at a layout

    def choose(self, place: LegendPlace) -> None:
        """Record a plot's `legend=`. The default, True, does not undo an earlier "below"."""
        if place is True and self.choice == "below":
            return
        self.choice = place

    def add(self, entries: Sequence[Entry]) -> None:
        """Add entries, keeping those of the user's own legend, its title, looks and place."""
        old = self.state.ax.get_legend()
        options: dict[str, Any] = {}
        if old is not None:
            options = self._take_over(old)
        if not all(entry.is_key for entry in entries):  # a call may add its keys afterwards
            self._is_of_one_call = not self.entries
        self._merge_entries(entries)
        self._label_handles()

        if self.choice is False:
            self._box = None
            if old is not None:
                old.remove()
            return
        if self.choice not in (True, "below"):
            options |= {"loc": self.choice, "bbox_to_anchor": None}
        elif old is None and self.choice is True and self.corner is not None:
            options |= from_rc("loc")
        self._replace_legend(old, options)

    def add_cells(self, handle: Artist, cells: Mapping[str, Words]) -> None:
        """Give more numbers to the row of an artist. New columns come after all others."""
        self._last_headers += [header for header in cells if header not in self._last_headers]
        for rows in (self.entries, self._rows):
            for i, row in enumerate(rows):
                if row.handle is handle:
                    rows[i] = replace(row, cells={**row.cells, **cells})

    def _take_over(self, old: Legend) -> dict[str, Any]:
        """Take the rows of a legend to be replaced, and return the options that the next keeps.

        Those are its title and, if the user placed it, its place.
        """
        serve_fonts(self.state)  # it is about to be measured
        self._read_users_changes(old)
        options: dict[str, Any] = {"title": old.get_title().get_text()}
        if not (self._is_placed_by_us() or self.choice == "below"):
            options |= place_of(old)
        if self._expanded() == self.entries:
            self.entries = list(self._rows)
        return options

    def _merge_entries(self, new_entries: Sequence[Entry]) -> None:
        """Keep the entries that belong to this Axes; append the user's artists, then the new."""
        ax = self.state.ax
        self.entries = [
            entry
            for entry in self.entries
            if entry.artist.figure is None or entry.artist.axes is ax
        ]
        # Else ax.legend(["a", "b"]) would give the first name to a chance line or a band.
        for child in ax.get_children():
            if str(child.get_gid()).startswith("evalplots"):
                child.set_label("_nolegend_")

        new_handles = {entry.handle for entry in new_entries}
        listed_names = {entry.name for entry in self.entries}
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            if label not in listed_names and handle not in new_handles:
                self.entries.append(Entry(handle, label))
        self.entries += new_entries
        self.entries.sort(key=lambda entry: entry.is_key)

    def _label_handles(self) -> None:
        """Label the entries' artists, so that the user's own `ax.legend()` finds them."""
        to_label = [entry for entry in self.entries if not entry.is_blank]
        if not to_label:
            to_label = self.entries[:1]
        for entry in to_label:
            if isinstance(entry.handle, Artist):
                entry.handle.set_label(self._label(entry))

    def _replace_legend(self, old: Legend | None, options: dict[str, Any]) -> None:
        """Give the Axes a new legend of all entries, with the looks of the `old` one."""
        old_box = None
        if self._box is not None and self._box.legend is old:
            old_box = self._box
        rows = self._expanded()
        legend = self._make_legend(rows, options)
        self._adopt(legend, rows, is_free="loc" not in options)
        assert self._box is not None
        if old is not None:
            copy_looks(old, legend, self.state.overrides)
        if old_box is not None:
            self._box.copy_name_fonts(old_box, self.state.overrides)

    def _make_legend(self, rows: list[Entry], options: dict[str, Any]) -> Legend:
        """Call `ax.legend` in our style. `options` are its arguments, and perhaps a font "size"."""
        style = self.state.style
        options = dict(options)
        font = style.font.copy()
        font.set_size(options.pop("size", style.legend_size))
        defaults: dict[str, Any] = {
            "prop": font,
            "title_fontproperties": font,
            "alignment": "left",
            "labelcolor": style.text_color,
            "handlelength": HANDLE,
            "loc": (0, 0),
        }
        defaults |= usual_frame()
        defaults |= from_rc("labelcolor", "handlelength")
        handles = [row.handle for row in rows]
        labels = [self._label(row) for row in rows]
        legend = self.state.ax.legend(handles, labels, **(defaults | options))

        title_size = from_rc("title_fontsize").get("title_fontsize", font.get_size())
        legend.get_title().set(color=style.text_color, fontsize=title_size)
        if not from_rc("framealpha"):
            legend.get_frame().set_alpha(None)
        return legend

    def _label(self, entry: Entry) -> str:
        """The label for an entry's artist: its name, or else its one number, or else "Model".

        `ax.legend()` would pass over an artist whose label is empty.
        """
        if entry.name:
            return entry.name
        if len(entry.cells) != 1:
            return self.state.tr("Model")
        ((header, words),) = entry.cells.items()
        cell = words if isinstance(words, str) else words({})
        return as_line("", header, cell)

    @property
    def _names_header(self) -> str:
        """The header of the names that are shown."""
        if self._is_of_one_call and self.short_names_header:
            return self.short_names_header
        return self.names_header

    def _expanded(self) -> list[Entry]:
        """The rows to show: the entries, or the rows that stand for a single entry."""
        subjects = [entry for entry in self.entries if not entry.is_key]
        if len(subjects) == 1 and subjects[0].alone:
            return list(subjects[0].alone)
        if self._is_of_one_call:
            return [replace(entry, name=entry.short_name or entry.name) for entry in self.entries]
        return list(self.entries)

    def _adopt(self, legend: Legend, rows: list[Entry], is_free: bool) -> None:
        """Draw this legend as a table from now on. If `is_free`, we also choose its place."""
        self._box = TableBox(legend, [row.handle for row in rows], self._box)
        self._rows = rows
        self._loc = None
        if is_free:
            self._loc = (0, 0)
            legend.set_loc(self._loc)
        # Record the names as ours, so that a later change shows as the user's edit.
        for text in self._box.names:
            self.state.overrides.set(text, "text", text.get_text())

    def _read_users_changes(self, legend: Legend) -> None:
        """Bring the rows up to date with what the user did to the legend, or put in its place."""
        if self._box is not None and self._box.legend is legend:
            self._read_edited_names(self._box)
        else:
            self._read_users_legend(legend)

    def _read_edited_names(self, box: TableBox) -> None:
        """Rename the rows whose texts the user has changed."""
        overrides = self.state.overrides
        # A line that holds the numbers is rewritten whole.
        are_numbers_in_name = self._table is not None and not self._table.headers
        for i, text in enumerate(box.names):
            if overrides.is_users(text, "text", None):
                cells = {} if are_numbers_in_name else self._rows[i].cells
                self._rows[i] = replace(self._rows[i], name=text.get_text(), cells=cells)
                overrides.set(text, "text", text.get_text())

    def _read_users_legend(self, legend: Legend) -> None:
        """Take the rows of a legend that the user made, and adopt it if it lists our artists."""
        rows = self._match_rows(legend)
        self._rows = rows
        our_rows = self._expanded()
        our_handles = [entry.handle for entry in (*our_rows, *self.entries)]
        if any(row.artist.figure is not None and row.handle in our_handles for row in rows):
            listed = {row.handle for row in rows}
            blanks = [row for row in our_rows if row.is_blank and row.handle not in listed]
            self._adopt(legend, rows + blanks, is_free=is_at_best(legend))

    def _match_rows(self, legend: Legend) -> list[Entry]:
        """The entry behind each of a new legend's handles, under the name that it has there."""
        candidates = self._expanded()
        expanded_handles = {entry.handle for entry in candidates}
        for entry in self.entries:
            if entry.handle not in expanded_handles:
                candidates.append(Entry(entry.handle, self._label(entry)))

        # seaborn's move_legend passes on the names as we last fitted them.
        row_by_fitted_name = {}
        if self._box is not None:
            for row, text in zip(self._rows, self._box.names, strict=False):
                row_by_fitted_name[row.handle, text.get_text()] = row

        rows = []
        swatches = filter(None, legend.legend_handles)
        for swatch, text in zip(swatches, legend.get_texts(), strict=True):
            name = text.get_text()
            row = self._entry_behind(swatch, name, candidates)
            candidates = [entry for entry in candidates if entry is not row]
            if (row.handle, name) in row_by_fitted_name:
                row = row_by_fitted_name[row.handle, name]
            elif name != self._label(row) or not row.cells:
                row = replace(row, name=name)
            rows.append(row)
        return rows

    def _entry_behind(self, swatch: Artist, name: str, candidates: list[Entry]) -> Entry:
        """The entry whose artist matplotlib copied to make a legend's `swatch`, called `name`.

        It is found by its label, and then by its looks. If there is none, it is made.
        """
        same_label = [
            entry for entry in candidates if entry.handle.get_label() == swatch.get_label()
        ]
        for entry in same_label:
            if line_look(entry.handle) == line_look(swatch):
                return entry
        if same_label:
            return same_label[0]
        # The copy of a container, such as `errorbar` returns, is only one of its parts.
        for container in self.state.ax.containers:
            if container.get_label() == name:
                return Entry(container, name)
        return Entry(swatch, "")

    def _is_set_by_us(self) -> bool:
        """Whether the Axes' present legend is the one that we draw as a table."""
        return self._box is not None and self._box.legend is self.state.ax.get_legend()

    @property
    def is_free(self) -> bool:
        """Whether the layout chooses the legend's place, which the user has left to it."""
        return self._loc is not None

    def _is_placed_by_us(self) -> bool:
        """Whether the legend is still where we last put it."""
        if self._loc is None or self._box is None or not self._is_set_by_us():
            return False
        expected = self.state.ax.transAxes.transform(self._loc)
        return bool(np.allclose(self._box.legend.get_window_extent().p0, expected, atol=0.01))

    def fingerprint(self) -> Any:
        legend = self.state.ax.get_legend()
        looks: list[Any] = [look_of(entry.handle) for entry in self.entries]
        looks += [look_of(source) for source in self.state.sources.values()]
        looks += [entry.is_hidden_key for entry in self.entries]
        is_visible = legend is not None and legend.get_visible()
        return legend, looks, is_visible, self._is_placed_by_us()

    def agree(self, peers: Sequence[Self]) -> None:
        for swatch, source in self.state.sources.items():
            follow(swatch, source, self.state.overrides)

        legend = self.state.ax.get_legend()
        if legend is not None:
            self._read_users_changes(legend)
        elif self._box is not None and self._box.legend.axes is not None:
            self.add([])  # seaborn's grids take an Axes' legend away without removing it
        if not self._is_placed_by_us():
            self._loc = None

        spec = self.state.spec
        self._earlier = []
        earlier_peers = peers[: peers.index(self)]
        if spec.picture and self._loc is not None:
            self._earlier = [peer for peer in earlier_peers if peer.state.spec.kind == spec.kind]
        self._repeated_headers = {
            header
            for header in self.shared_headers
            if any(peer._column(header) == self._column(header) for peer in earlier_peers)
        }

    def _column(self, header: str) -> dict[str, Words]:
        """The cells under a header, by their rows' names; none if the table cannot be seen."""
        if self._box is None or not (self._is_set_by_us() and self._box.legend.get_visible()):
            return {}
        return {row.name: row.cells[header] for row in self._rows if header in row.cells}

    def _rows_to_show(self) -> list[int]:
        """The indices of the rows that the table has. A grid of pictures names each kind once."""
        already_named = {entry.name for peer in self._earlier for entry in peer.entries}
        return [
            i
            for i, row in enumerate(self._rows)
            if (row.cells or row.name not in already_named) and not row.is_hidden_key
        ]

    def _headers_of(self, rows: Sequence[Entry]) -> tuple[str, ...]:
        """The headers of the columns that any of these rows has, from left to right."""
        all_headers = dict.fromkeys(header for row in rows for header in row.cells)
        headers = [header for header in all_headers if header not in self._repeated_headers]
        first = [header for header in headers if header not in self._last_headers]
        last = [header for header in self._last_headers if header in headers]
        return (*first, *last)

    def _names_of(self, rows: Sequence[Entry]) -> tuple[str, ...]:
        """The rows' names. Among several, a model with none is numbered, as in the caption."""
        names = [row.name for row in rows]
        if sum(not (row.is_blank or row.is_key) for row in rows) > 1:
            for i, row in enumerate(rows):
                if row.cells and not (row.name or row.is_blank):
                    names[i] = f"{self.state.tr('Model')} {i + 1}"
        return tuple(names)

    def _full_table(self, ctx: LayoutContext) -> Table:
        """The table of the rows that are shown, before anything is wrapped or left out."""
        assert self._box is not None
        rows = [self._rows[i] for i in self._shown]
        headers = self._headers_of(rows)
        cells = [tuple(ctx.say(row.cells.get(header, "")) for header in headers) for row in rows]
        headers, edited_cells = self._box.with_users_edits(ctx, self._shown, headers, cells)

        size = ctx.overrides.original(self._box.names[0], "fontsize")
        default_sizes = (ctx.style.legend_size, points(rcParams["legend.fontsize"]))
        if size in default_sizes:
            size = ctx.text_size
        return Table(
            measurer=ctx.measurer(),
            size=size,
            names=self._names_of(rows),
            headers=headers,
            cells=edited_cells,
            has_handle=tuple(not row.is_blank for row in rows),
            names_header="" if self._box.legend.get_title().get_text() else self._names_header,
            blocks=self._box.blocks,
            handle_length=self._box.handle_length,
            is_edited=self._box.is_edited(ctx),
            abbreviations=self.abbreviations,
        )

    def arrange(self, ctx: LayoutContext) -> None:
        self._table = None
        self._placement = None
        legend = ctx.ax.get_legend()
        if legend is None or ctx.overrides.is_users(legend, "visible", True):
            return
        if self._is_set_by_us():
            self._shown = self._rows_to_show()
            if self._shown:
                self._table = self._full_table(ctx)

        if self._loc is None or not self._is_set_by_us():
            self._arrange_in_users_place(ctx, legend)
        elif self._table is not None:
            self._arrange_freely(ctx, legend, self._table)

    def _arrange_in_users_place(self, ctx: LayoutContext, legend: Legend) -> None:
        """Fit a legend that the user placed. If it is outside the Axes, reserve its margin."""
        is_inside = np.allclose(legend.get_bbox_to_anchor().extents, ctx.ax.bbox.extents)
        if self._table is not None and self._box is not None:
            if is_inside:
                room = (ctx.width, ctx.height)
            else:
                room = (ctx.room_width - ctx.margins[LEFT], 0.6 * ctx.room_height)
            width, height = np.subtract(room, 2 * self._table.size)
            table = self._table.fitted(ctx, width, height, spread=False)
            fit_title(ctx, legend, table.size)
            self._box.fill(ctx, table, self._shown, table.width)
            self._table = table
        if not (is_inside or ctx.panel.is_draft):
            legend_box = from_pixels(ctx.ax.figure, legend.get_window_extent().extents)
            ctx.margins = np.maximum(ctx.margins, OUTWARD * (legend_box - ctx.box))

    def _arrange_freely(self, ctx: LayoutContext, legend: Legend, table: Table) -> None:
        """Put the table in a free corner, or else report that it must go below the Axes."""
        if not ctx.legend_below:
            if self.corner is not None and self.choice != "below":
                occupancy = self._occupancy(ctx)
                self._placement = place_in_corner(ctx, legend, table, occupancy, self.corner)
            ctx.legend_below = self._placement is None
        ctx.legend_overhang = overhang(ctx, table) if table.is_ruled else 0

    def _occupancy(self, ctx: LayoutContext) -> OccupancyGrid:
        """The map of what the legend must not cover, which is made once for each layout."""
        panel = ctx.panel
        if panel.occupancy is None:
            panel.occupancy = OccupancyGrid(ctx.ax, not panel.is_draft)
            self.state.element(Callouts).keep_clear(ctx, panel.occupancy)
        return panel.occupancy

    def stack(self, ctx: LayoutContext) -> None:
        if self._table is None or self._loc is None or not ctx.legend_below:
            return
        assert self._box is not None
        self._placement = place_below(
            ctx, self._box.legend, self._table, centre_excess=not self.state.spec.picture
        )

    def finish(self, ctx: LayoutContext) -> None:
        if self._box is None or not self._is_set_by_us():
            return
        legend = self._box.legend
        ctx.show(legend, self._table is not None)
        if self._placement is None:
            return

        table, (left, bottom), width, padding = self._placement
        self._table = table
        self._box.fill(ctx, table, self._shown, width)
        self._box.packer.pad = padding * table.size
        self._box.packer.sep = _TITLE_GAP * table.size
        self._loc = (float(left / ctx.width), float(bottom / ctx.height))
        legend.set_loc(self._loc)

        frame = legend.get_frame()
        is_transparent = ctx.overrides.original(frame, "facecolor")[3] == 0
        if is_transparent:
            is_over_grid_lines = bottom > 0 and ctx.has_grid()
            facecolor = ctx.style.facecolor if is_over_grid_lines else "none"
            ctx.overrides.offer(frame, "facecolor", facecolor)
