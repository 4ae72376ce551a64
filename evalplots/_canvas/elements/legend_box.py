"""The box that draws a matplotlib legend's entries as a table."""

from collections.abc import Hashable, Sequence
from itertools import product
from typing import Any, NamedTuple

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
from evalplots._canvas.elements.legend_table import BLOCK_GAP, HANDLE, RULE_GAP, Table
from evalplots._canvas.layout.context import LayoutContext, Overrides
from evalplots._canvas.text import LINE
from evalplots._typing import Array

Strings = tuple[str, ...]

# In ems.
_MOST_EXTRA_GAP = 0.8  # between columns of numbers, in a table that is stretched
_SWATCH_HEIGHT = 0.7
_LARGEST_MARKER = 0.8


class _Block(NamedTuple):
    """Where one of a table's side-by-side blocks of rows stands, in points from the left."""

    left: float
    right: float
    column_ends: Array  # the right end of each column of numbers


class TableBox(OffsetBox):
    """Takes the place of a legend's own columns, and keeps its handles and its texts.

    Places are in points from the top left corner. A depth is measured downward.
    """

    def __init__(self, legend: Legend, handles: Sequence[Any], previous: "TableBox | None") -> None:
        """It takes over the headers and numbers of the `previous` box, with the user's edits."""
        super().__init__()
        self.legend = legend
        self.handles = handles
        is_default = legend.handlelength == rcParamsDefault["legend.handlelength"]
        self.handle_length = HANDLE if is_default else legend.handlelength

        # The packer holds the legend's title and then its columns, which this box replaces.
        self.packer: Any = legend.get_children()[0]
        columns = self.packer.get_children()[-1]
        self.blocks = len(columns.get_children())
        self.swatches: list[DrawingArea] = columns.findobj(DrawingArea)
        self.packer.get_children()[-1] = self

        self._size = np.zeros(2)
        self._shift = Affine2D()
        self._to_pixels = Affine2D().scale(1 / 72) + legend.figure.dpi_scale_trans + self._shift
        # A header's key is (block, column), and a number's is (its row's handle, column).
        self._texts: dict[Hashable, Text] = previous._texts if previous else {}
        self._headers: Strings = previous._headers if previous else ()
        self._rule = Line2D([], [], linestyle="-", marker="none", solid_capstyle="butt")
        self.names = _name_texts(legend, len(handles))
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
        top_left = self.get_window_extent(renderer).corners()[1]
        self._shift.clear().translate(*top_left)
        for swatch, place in self._swatch_places.items():
            x, y = self._to_pixels.transform(place)
            swatch.set_offset((x, y))
        for child in self.get_children():
            child.draw(renderer)

    def copy_name_fonts(self, previous: "TableBox", overrides: Overrides) -> None:
        """Give each name its font from the `previous` box, and a new name the one all share."""
        old_names = dict(zip(previous.handles, previous.names, strict=True))
        fonts = {
            (str(name.get_color()), name.get_fontweight(), name.get_fontsize())
            for name in previous.names
        }
        are_all_alike = len(fonts) == 1 and len(old_names) > 1
        typical_name = previous.names[0] if are_all_alike else None
        for handle, name in zip(self.handles, self.names, strict=True):
            old_name = old_names.get(handle, typical_name)
            if old_name is not None:
                copy_font(old_name, name, overrides)

    def is_edited(self, ctx: LayoutContext) -> bool:
        """Whether the user has reworded a header or a number."""
        return any(ctx.overrides.edited(text, "text") for text in self._texts.values())

    def with_users_edits(
        self, ctx: LayoutContext, entries: Sequence[int], headers: Strings, cells: Sequence[Strings]
    ) -> tuple[Strings, tuple[Strings, ...]]:
        """The headers and the cells, in the user's words where there are any.

        `entries` has the index among the legend's handles for each row of `cells`.
        """
        if headers[: len(self._headers)] != self._headers:  # the columns mean something else now
            self._texts = {}
        self._headers = headers

        first_block = 0
        edited_headers = self._edited_row(ctx, first_block, headers)
        edited_cells = tuple(
            self._edited_row(ctx, self.handles[entry], row)
            for entry, row in zip(entries, cells, strict=True)
        )
        return edited_headers, edited_cells

    def _edited_row(self, ctx: LayoutContext, row_key: Hashable, strings: Strings) -> Strings:
        """One row's strings, each replaced by the user's edit of its text if there is one."""
        edited = []
        for column, string in enumerate(strings):
            edit = ctx.overrides.edited(self._texts.get((row_key, column)), "text")
            edited.append(string if edit is None else edit)
        return tuple(edited)

    def fill(self, ctx: LayoutContext, table: Table, entries: Sequence[int], width: float) -> None:
        """Set out the table's texts, swatches and rule, stretched to `width`.

        `entries` has the index among the legend's handles for each row of the table.
        """
        self._shown = []
        self._swatch_places = {}
        self._size = np.array([width, table.height])

        blocks = _stretched_blocks(table, width)
        rule_depths = [table.header_top + table.header_height - RULE_GAP * table.size]
        for index, (block, rows) in enumerate(zip(blocks, table.rows, strict=True)):
            self._put_headers(ctx, table, index, block)
            top = 0.0
            for row in rows:
                if row == max(rows.start, table.body.start):
                    top += table.header_height
                if gap := table.gap_above(row):
                    rule_depths.append(top + gap / 2)
                    top += gap
                self._put_row(ctx, table, row, entries[row], block, top)
                top += table.row_height(row)

        last_line = table.indent, table.height - table.pitch + table.baseline
        self._write(ctx, "footer", table.footer, table.size, last_line, quiet=True, ha="left")
        if table.is_ruled:
            self._put_rules(ctx, table, blocks, rule_depths)

    def _put_headers(self, ctx: LayoutContext, table: Table, index: int, block: _Block) -> None:
        """Write the headers above the block that has this `index`."""
        bottom = table.header_top + table.header_height - RULE_GAP * table.size
        depth = bottom - table.pitch + table.baseline
        if table.header_height:
            key, start = (index, "names"), (block.left, depth)
            self._write(ctx, key, table.names_header, table.size, start, quiet=True, ha="left")
        for column, header in enumerate(table.headers):
            place = block.column_ends[column], depth
            self._write(ctx, (index, column), header, table.size, place, quiet=True)

    def _put_row(
        self, ctx: LayoutContext, table: Table, row: int, entry: int, block: _Block, top: float
    ) -> None:
        """Set out a row's name, swatch and numbers, from the depth `top` down.

        `row` is its index in the table, and `entry` its index among the legend's handles.
        """
        size = table.size
        # The baseline of a single line that is centred in the row.
        baseline = top + table.baseline + (table.row_height(row) - table.pitch) / 2

        name = self.names[entry]
        indent = table.indent if table.has_handle[row] else 0
        if table.is_ruled and not table.header_height:  # it stands for a header
            ctx.overrides.offer(name, "color", ctx.style.quiet)
        self._put(name, (block.left + indent, baseline + _drop(table.names[row], size)))
        ctx.overrides.set(name, "text", table.names[row])
        ctx.resize(name, size)

        if table.has_handle[row]:
            self._update_swatch(ctx, entry, size)
            self._swatch_places[self.swatches[entry]] = (block.left, -baseline)
        for column, cell in enumerate(table.cells[row]):
            place = block.column_ends[column], baseline + _drop(cell, size)
            self._write(ctx, (self.handles[entry], column), cell, size, place)

    def _put_rules(
        self, ctx: LayoutContext, table: Table, blocks: list[_Block], depths: list[float]
    ) -> None:
        """Draw a line across each block at each of these depths."""
        vertices = []
        for block, depth in product(blocks, depths):
            # NaN breaks the line.
            vertices += [(block.left, -depth), (block.right, -depth), (np.nan, np.nan)]
        self._rule.set(
            data=np.transpose(vertices),
            color=ctx.style.blend(0.35),
            linewidth=table.size / 15,
            transform=self._to_pixels,
            figure=self.figure,
        )
        self._shown.append(self._rule)

    def _put(self, text: Text, place: tuple[float, float]) -> None:
        """Show a text at a place, which is its x and the depth of its baseline."""
        x, depth = place
        text.set_transform(self._to_pixels)
        text.set_position((x, -depth))
        self._shown.append(text)

    def _write(
        self,
        ctx: LayoutContext,
        key: Hashable,
        string: str,
        size: float,
        place: tuple[float, float],
        quiet: bool = False,
        ha: str = "right",
    ) -> None:
        """Show a string in the Text that is kept under `key`, which is made when first needed.

        A `quiet` text has the style's fainter colour.
        """
        if key not in self._texts:
            if not string:
                return
            usual_color = self._color or ctx.style.text_color
            color = ctx.style.quiet if quiet else usual_color
            text = Text(color=color, fontproperties=ctx.style.font.copy())
            text.set(ha=ha, figure=self.figure, gid="evalplots:table")
            self._texts[key] = text
        ctx.write(self._texts[key], string, size)
        if string:
            self._put(self._texts[key], place)

    def _update_swatch(self, ctx: LayoutContext, entry: int, size: float) -> None:
        """Fit an entry's swatch to this font size, and give it its artist's present looks.

        matplotlib made it for the size and the looks at the time that the legend was made.
        """
        handle = self.handles[entry]
        parts = self.swatches[entry].get_children()
        length = self.handle_length * size
        height = _SWATCH_HEIGHT * size
        for part in parts:
            if isinstance(part, Rectangle):
                part.set_bounds(0, 0, length, height)
                follow(part, handle, ctx.overrides)
            elif isinstance(part, Line2D) and len(parts) == 1:
                x = np.linspace(0, length, np.size(part.get_xdata()))
                part.set_data(x, np.full(len(x), height / 2))
                if isinstance(handle, Line2D):
                    follow(part, handle, ctx.overrides)
                    marker_size = min(handle.get_markersize(), _LARGEST_MARKER * size)
                    ctx.overrides.offer(part, "markersize", marker_size)


def _name_texts(legend: Legend, count: int) -> list[Text]:
    """The legend's texts, with empty ones like the first added to make `count`.

    Rows of numbers stand for no artist, so a legend that the user makes has no text for them.
    """
    texts = list(legend.get_texts())
    first = texts[0]
    while len(texts) < count:
        font = first.get_fontproperties()
        texts.append(Text(color=first.get_color(), fontproperties=font, figure=legend.figure))
    return texts


def _stretched_blocks(table: Table, width: float) -> list[_Block]:
    """Where the table's blocks stand when it is stretched to `width`.

    Columns of numbers move apart a little, and the names get the rest.
    """
    spare_per_block = (width - table.width) / len(table.widths)
    extra_gap = min(spare_per_block / (len(table.headers) + 1), _MOST_EXTRA_GAP * table.size)
    blocks = []
    left = 0.0
    for widths in table.widths:
        right = left + sum(widths) + spare_per_block
        # The last column of numbers ends at the right edge, and each other where the next begins.
        number_widths = np.add(widths[1:], extra_gap)
        width_after_column = number_widths.sum() - np.cumsum(number_widths)
        column_ends = right - width_after_column
        blocks.append(_Block(left, right, column_ends))
        left = right + BLOCK_GAP * table.size
    return blocks


def _drop(string: str, size: float) -> float:
    """How far the last line of a centred text lies below the baseline of a single line."""
    return string.count("\n") * LINE * size / 2
