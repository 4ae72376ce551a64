"""Confusion matrices as coloured tiles on one scale."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import (
    Colormap,
    LinearSegmentedColormap,
    ListedColormap,
    LogNorm,
    Normalize,
    PowerNorm,
)
from matplotlib.image import AxesImage
from matplotlib.patheffects import withStroke

from evalplots._canvas.artists import ArtistProps, add_line, line_width, read_style
from evalplots._canvas.elements.category_labels import name_axis
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.matrix.cell_labels import CellLabels, Grid, Lanes
from evalplots._canvas.elements.matrix.cells import add_cells
from evalplots._canvas.elements.matrix.margins import MatrixMargins
from evalplots._canvas.elements.matrix.tiles import Tiles, add_tiles
from evalplots._canvas.elements.roles import RoleStyles
from evalplots._canvas.elements.side_axes import add_colorbar
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState, is_alone, state_of, states_in
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.theme import read_cmap
from evalplots._canvas.tickers import PlainFormatter, Unit
from evalplots._inputs.options import read_positive
from evalplots._plots._shared.cell_text import CellText, Wording
from evalplots._plots._shared.thresholds import with_cuts
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Array
from evalplots._validation import check_choice
from evalplots.metrics import Confusion

MOST_NUMBERED = 30  # classes, past which cells need no number, and lines would hide their colours
_DEFAULT_CMAP = "Blues"
_FEW_CLASSES = 3
_NARROW_PAGE = 0.75  # the width over the height to which a page is cut for so few classes
_SCALE_KEYS = ("vmin", "vmax")
_DEFAULT_DEPTH = 0.88  # of the default colour map, whose darkest end is nearly black
TickNames = Sequence[Sequence[str] | None]  # along x and along y; None for the classes' own names
# What the proportions are of, in a caption's words, for each value of `normalize`.
_BASES = {
    "true": "{} are calculated within each true class (row).",
    "pred": "{} are calculated within each predicted class (column).",
    "all": "{} are of the total.",
}


@dataclass(frozen=True)
class MatrixProps:
    """The checked options that say how confusion matrices look."""

    wording: Wording
    cmap: Colormap
    log: bool
    colorbar: bool | None
    fontsize: float | None
    style: ArtistProps

    def image_options(self, norm: Normalize) -> ArtistProps:
        """Return the keywords of a tile's image. `norm` already holds any vmin and vmax."""
        style = {key: value for key, value in self.style.items() if key not in _SCALE_KEYS}
        return {"norm": norm, "cmap": self.cmap} | style

    def has_colorbar(self, state: AxesState, matrices: Mapping[str, Confusion]) -> bool:
        """Return whether to draw a colour bar.

        By default there is one only where the colours say something that the cells do not.
        """
        if self.colorbar is not None:
            return self.colorbar
        wording = self.wording
        first = next(iter(matrices.values()))
        is_numbered = wording.values is not None and len(first.counts) <= MOST_NUMBERED
        if not is_numbered:
            return True
        has_counts_on_proportions = bool(wording.normalize) and wording.values == "count"
        has_room = is_alone(state.ax) and len(matrices) == 1 and not wording.totals
        return has_counts_on_proportions and has_room


def read_matrix_props(
    *,
    normalize: Any = None,
    values: Any = True,
    margins: bool = False,
    totals: bool = False,
    tags: bool = False,
    cmap: Any = "Blues",
    log: bool = False,
    colorbar: bool | None = None,
    fontsize: float | None = None,
    style: ArtistProps,
) -> MatrixProps:
    """Check a plot's options for its matrices, and resolve their defaults.

    They mean what they do in `plot_confusion_matrix`. `totals` adds the rows' totals alone.
    """
    if isinstance(normalize, bool | np.bool_):
        normalize = "true" if normalize else None
    check_choice("normalize", normalize, (None, "true", "pred", "all"))
    if values is True:
        values = "share" if normalize else "count"
    elif values is False:
        values = None
    check_choice("values", values, (None, "count", "share", "percent", "both"))
    if fontsize is not None:
        fontsize = read_positive(fontsize, "fontsize")

    style = dict(style)
    if "color" in style:  # as seaborn's grids pass
        ramp = LinearSegmentedColormap.from_list("", ["white", style.pop("color")])
        if cmap == _DEFAULT_CMAP:
            cmap = ramp
    scale = {key: style.pop(key) for key in _SCALE_KEYS if key in style}
    image_style = read_style(style, AxesImage(None))  # type: ignore[arg-type]
    if cmap == _DEFAULT_CMAP:
        is_greyscale = mpl.rcParams["image.cmap"] == "Greys"  # as in evalplots.greyscale
        cmap = start_of(read_cmap("Greys" if is_greyscale else cmap), _DEFAULT_DEPTH)
    wording = Wording(normalize, values, margins, totals or margins, tags)
    return MatrixProps(wording, read_cmap(cmap), log, colorbar, fontsize, image_style | scale)


def start_of(cmap: Colormap, share: float) -> Colormap:
    """Return a colour map of this first `share` of another's colours, under the same name."""
    return ListedColormap(cmap(np.linspace(0, share, 256)), cmap.name)


def layout_sentences(tr: Translator, state: AxesState) -> Iterator[str]:
    """Say what a lone matrix's rows and columns are. Among panels, the axes' labels must do."""
    if len(states_in(state.ax.figure)) == 1:
        yield tr("Rows are the true classes, and columns the predicted ones.")


def base_sentences(tr: Translator, wording: Wording | None) -> Iterator[str]:
    """Say what the proportions are of, if the cells or the margins show any."""
    if wording is not None and (wording.normalize or wording.values not in (None, "count")):
        is_proportion = wording.values in (None, "count", "share") and not tr.style.percent
        shares = tr("Proportions" if is_proportion else "Percentages")
        if wording.margins:
            shares = tr("{} in the cells", shares)
        yield tr(_BASES[wording.normalize or "true"], shares)
    if wording is not None and wording.margins:
        yield tr("The margins give the totals, and each class's recall and precision.")


def matrix_spec(matrices: Mapping[str, Confusion], props: MatrixProps) -> AxesSpec:
    """Return the spec of an Axes that has room, in ems, for the matrices and their numbers."""
    first = next(iter(matrices.values()))
    has_margins = props.wording.margins
    side = _tile_side(matrices, props.wording)
    text_width = min(0.5 * max(map(len, first.classes)), 10)  # of the classes' names
    if has_margins:
        text_width += 8
    places = (first.classes, len(matrices), has_margins)
    spec = AxesSpec("matrix", places=(places, places), backdrop=False)

    if len(matrices) == 1:
        width = side + text_width + 4
        if len(first.counts) > 12:
            width += 5
        # On all of matplotlib's default page, a few cells would dwarf their names. A size that
        # the user or a style has chosen is kept.
        is_default_page = mpl.rcParams["figure.figsize"] == mpl.rcParamsDefault["figure.figsize"]
        if is_default_page and len(first.counts) <= _FEW_CLASSES and not has_margins:
            spec = replace(spec, aspect=_NARROW_PAGE)
        return replace(spec, width=width, height=side + 6)

    columns = len(matrices) if len(matrices) <= 3 else math.ceil(math.sqrt(1.5 * len(matrices)))
    rows = math.ceil(len(matrices) / columns)
    side = max(side, 11 if columns <= 3 else 8)
    sides_per_column = 2.1 if has_margins else 1.1
    width = sides_per_column * side * columns + text_width + 9
    height = (side + 2.5) * rows + 6
    return replace(spec, width=width, height=height, aspect=width / height)


def _tile_side(matrices: Mapping[str, Confusion], wording: Wording) -> float:
    """Return the side of one matrix in ems: enough for its classes' names and its numbers."""
    size = len(next(iter(matrices.values())).counts)
    side_for_names = 1.15 * min(size, 100)
    if not wording.values:
        return side_for_names
    characters = 4  # as in "0.75" or "100%"
    if wording.values == "count":
        largest = max(matrix.counts.max() for matrix in matrices.values())
        characters = len(f"{largest:,.0f}")
    cell_width = 0.56 * max(characters, 2.5) + 0.4
    return max(cell_width * min(size, MOST_NUMBERED), side_for_names)


def draw_matrices(
    state: AxesState,
    matrices: Mapping[str, Confusion],
    props: MatrixProps,
    ticks: TickNames = (None, None),
    colors: Sequence[Any] = (),
    cut: str = "",
    unit: str | None = None,
) -> None:
    """Draw confusion matrices of the same classes as tiles on one colour scale.

    `ticks` replaces the names along x and y, and `colors` underlines each tile's name.
    `cut` says how the predictions were made, where the matrices do not know.
    `unit` is what the cells count, if not cases.
    """
    ax = state.ax
    tr = translator(state)
    wording = props.wording
    first = next(iter(matrices.values()))
    size = len(first.counts)
    has_colorbar = props.has_colorbar(state, matrices)
    x_label, y_label = wording.axis_labels(tr, has_colorbar)
    points = {name: matrix.point for name, matrix in matrices.items()}
    x_label, tile_names = with_cuts(tr, x_label, points)
    if cut:
        x_label = f"{x_label}, {cut}"

    tiles = add_tiles(state, tile_names, size, wording.totals)
    texts = wording.cell_texts(list(matrices.values()), tr)
    grids = _draw_cells(state, tiles, texts, props)
    if size <= MOST_NUMBERED:
        rule_cells(state, tiles.origins, size, size)
    _underline_tile_names(state, tiles, size, colors)

    classes = [escape_mathtext(name) for name in first._names(tr("Other"), tr("Background"))]
    _name_classes(state, tiles, classes, ticks, has_totals=wording.totals)
    _frame_tiles(state, tiles, size, x_label, y_label)
    ax.format_coord = _Readout(state, tiles.origins, classes, texts)  # type: ignore[method-assign]

    if has_colorbar:
        y_span = (-0.5, tiles.tops[-1] + size - 0.5)
        _draw_colorbar(state, grids[0], y_span, first, props, unit)
    if first.has_other and wording.values:
        state.element(Footnote).add(tr("✓ right, ✗ wrong"), topic="other")


def _draw_cells(
    state: AxesState, tiles: Tiles, texts: list[CellText], props: MatrixProps
) -> list[Grid]:
    """Draw each tile's colours, margins and numbers, and return its grid of cells."""
    wording = props.wording
    size = len(texts[0].counts)
    all_shades = [_shades(text.matrix, wording.normalize) for text in texts]
    image_options = props.image_options(_scale(all_shades, props))

    grids: list[Grid] = []
    for (x, y), shades, text in zip(tiles.origins, all_shades, texts, strict=True):
        image = add_cells(state.ax, shades, (x, y), **image_options)
        if grids:  # so that a new colour map on one tile reaches them all
            image.colorizer = grids[0].image.colorizer
        columns = Lanes.of(x - 0.5, [1] * size)
        rows = Lanes.of(y - 0.5, [1] * size)
        grids.append(Grid(image, columns, rows, text))
        if wording.totals:
            clearance = size * tiles.between if len(texts) > 1 else np.inf
            state.add(MatrixMargins((x, y), *text.margins(), clearance))

    if wording.values or wording.tags:
        is_styled = "cell" in state.element(RoleStyles).styles
        labels = CellLabels(
            grids, props.fontsize, owed=size <= MOST_NUMBERED, grows=True, batched=not is_styled
        )
        state.add(labels)
    return grids


def _underline_tile_names(state: AxesState, tiles: Tiles, size: int, colors: Sequence[Any]) -> None:
    """Draw a bar in its model's colour along the top of each tile of `size` classes."""
    # Without a gap, a blue bar would merge with the blue cells.
    gap = withStroke(linewidth=3.4 * line_width(), foreground=state.style.facecolor)
    for (x, y), color in zip(tiles.origins, colors, strict=False):
        add_line(
            state,
            [x - 0.5, x + size - 0.5],
            [y - 0.5, y - 0.5],
            color=color,
            linewidth=1.6 * line_width(),
            solid_capstyle="butt",
            linestyle="-",
            path_effects=[gap],
            zorder=3,
            gid="evalplots:underline",
        )


def _name_classes(
    state: AxesState, tiles: Tiles, classes: list[str], ticks: TickNames, *, has_totals: bool
) -> None:
    """Put the names of the classes, or else those in `ticks`, along both axes."""
    size = len(classes)
    # Names stand only along tiles that they adjoin: the top row if totals take the bottom edge.
    bottom_lefts = [x for x, y in tiles.origins if y == tiles.tops[-1]]
    lefts = tiles.lefts if has_totals else bottom_lefts
    x_names, y_names = ticks
    for axis, starts, names in (
        (state.ax.xaxis, lefts, x_names or classes),
        (state.ax.yaxis, tiles.tops, y_names or classes),
    ):
        places = np.add.outer(starts, np.arange(size)).ravel()
        name_axis(state, axis, places, list(names) * len(starts), size)
    if has_totals:
        names_on_top(state)


def _frame_tiles(state: AxesState, tiles: Tiles, size: int, x_label: str, y_label: str) -> None:
    """Fit the Axes to the tiles, hide its spines, and label the axes that have no label yet."""
    ax = state.ax
    ax.set_xlim(-0.5, tiles.lefts[-1] + size - 0.5)
    ax.set_ylim(tiles.tops[-1] + size - 0.5, -0.5 - tiles.headroom)
    ax.set_aspect("equal")
    ax.set_xlabel(ax.get_xlabel() or x_label)
    ax.set_ylabel(ax.get_ylabel() or y_label)
    ax.spines[:].set_visible(False)
    ax.xaxis.labelpad = ax.yaxis.labelpad = 1.6 * ax.yaxis.labelpad


def _draw_colorbar(
    state: AxesState,
    grid: Grid,
    y_span: tuple[float, float],
    matrix: Confusion,
    props: MatrixProps,
    unit: str | None,
) -> None:
    """Add the colour bar of a grid beside `y_span`. `unit` is what is counted, if not cases."""
    tr = translator(state)
    is_normalized = bool(props.wording.normalize)
    if is_normalized:
        label = props.wording.base(tr)
    elif unit:
        label = unit
    elif matrix._sample.weighted:
        label = tr("{}, weighted", tr("Cases"))
    else:
        label = tr("Cases")
    tick_unit: Unit = "proportion" if is_normalized else None
    formatter = PlainFormatter(not props.log, state.number_format, tick_unit)
    is_integer = not is_normalized and matrix.counts.dtype.kind == "i"
    state.add(add_colorbar(grid.image, y_span, label, formatter, integer=is_integer))


def names_on_top(state: AxesState, **look: Any) -> None:
    """Move the x axis' label and tick labels to the top. `look` has the tick labels' properties."""
    state.ax.xaxis.set_label_position("top")
    for tick in state.ax.xaxis.majorTicks:  # tick_params would outlast ax.clear()
        tick.label1.set_visible(False)
        tick.label2.set(visible=True, **look)


def _shades(matrix: Confusion, normalize: str | None) -> Array:
    """Return the values that colour a matrix's cells, masked where a cell has no colour."""
    shades = matrix.normalized(normalize) if normalize else matrix.counts
    # No colour is true of a cell that is right and wrong at once, or that cannot be counted.
    blank = []
    if matrix.has_other:
        blank.append(-1)
    if matrix._background is not None:
        blank.append(matrix._background)
    if blank:
        mask = np.zeros(shades.shape, bool)
        mask[blank, blank] = True
        return np.ma.masked_array(shades, mask)
    return shades


def _scale(shades: list[Array], props: MatrixProps) -> Normalize:
    """Return the one colour scale for all the matrices' `shades`."""
    filled = np.concatenate([np.ma.compressed(shade[shade > 0]) for shade in shades])
    top = 1 if props.wording.normalize in ("true", "pred") or not filled.size else filled.max()
    least = min(filled.min(initial=top), top / 10) if props.log else 0
    limits = props.style.get("vmin", least), props.style.get("vmax", top)
    if props.log:
        return LogNorm(*limits)
    if props.wording.normalize:
        return Normalize(*limits)
    # A square root keeps a few errors visible beside a large class.
    return PowerNorm(0.5, *limits)


def rule_cells(state: AxesState, origins: Any, columns: int, rows: int) -> None:
    """Draw lines in the background colour between the cells of the tile at each of `origins`."""
    vertical = [[(x, 0), (x, rows)] for x in range(1, columns)]
    horizontal = [[(0, y), (columns, y)] for y in range(1, rows)]
    lines = np.reshape(vertical + horizontal, (-1, 2, 2)) - 0.5
    # The more cells there are, the thinner the lines must be.
    cells_across = max(rows, columns) * math.sqrt(len(origins))
    width = float(np.interp(cells_across, [2, 3, 10, 30], [1.8, 1.1, 0.7, 0.3])) * line_width()
    rules = LineCollection([line + origin for origin in origins for line in lines])
    rules.set(color=state.style.facecolor, linewidth=width, capstyle="butt")
    state.ax.add_collection(rules, autolim=False).set(gid="evalplots:rules", in_layout=False)


@dataclass(frozen=True)
class _Readout:
    """What an interactive window says of the cell under the pointer."""

    state: AxesState
    origins: list[tuple[float, float]]
    classes: list[str]
    texts: list[CellText]

    def __call__(self, x: float, y: float) -> str:
        ax = self.state.ax
        if state_of(ax) is not self.state:  # the Axes was cleared
            return type(ax).format_coord(ax, x, y)
        for (left, top), text in zip(self.origins, self.texts, strict=True):
            row, column = round(y - top), round(x - left)
            if 0 <= row < len(self.classes) and 0 <= column < len(self.classes):
                true, predicted = (self.classes[i].replace(r"\$", "$") for i in (row, column))
                count = text.count(text.counts[row, column])
                return translator(self.state)("True {}, predicted {}: {}", true, predicted, count)
        return ""
