"""Confusion matrices as coloured tiles on one scale."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap, LogNorm, Normalize, PowerNorm
from matplotlib.image import AxesImage

from evalplots._canvas.artists import ArtistProps, add_line, line_width, read_style
from evalplots._canvas.elements.category_labels import name_axis
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.matrix.cell_labels import CellLabels, Grid, Lanes
from evalplots._canvas.elements.matrix.cells import add_cells
from evalplots._canvas.elements.matrix.margins import MatrixMargins
from evalplots._canvas.elements.matrix.tiles import add_tiles
from evalplots._canvas.elements.roles import RoleStyles
from evalplots._canvas.elements.side_axes import add_colorbar
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState, is_alone, state_of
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
# For a caption.
_BASES = {
    "true": "Proportions are of each row.",
    "pred": "Proportions are of each column.",
    "all": "Proportions are of all cases.",
}


@dataclass(frozen=True)
class MatrixProps:
    wording: Wording
    cmap: Colormap
    log: bool
    colorbar: bool | None
    fontsize: float | None
    style: ArtistProps

    def image_options(self, norm: Normalize) -> ArtistProps:
        own = {key: value for key, value in self.style.items() if key not in ("vmin", "vmax")}
        return {"norm": norm, "cmap": self.cmap} | own

    def has_colorbar(self, state: AxesState, matrices: Mapping[str, Confusion]) -> bool:
        """By default, not where every cell has its number and other things need the room."""
        if self.colorbar is not None:
            return self.colorbar
        first, *others = matrices.values()
        is_numbered = self.wording.values is not None and len(first.counts) <= MOST_NUMBERED
        return not is_numbered or (is_alone(state.ax) and not (self.wording.totals or others))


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
    if isinstance(normalize, bool | np.bool_):
        normalize = "true" if normalize else None
    check_choice("normalize", normalize, (None, "true", "pred", "all"))
    if isinstance(values, bool):
        values = ("share" if normalize else "count") if values else None
    check_choice("values", values, (None, "count", "share", "percent", "both"))
    fontsize = None if fontsize is None else read_positive(fontsize, "fontsize")
    if "color" in style:  # as seaborn's grids pass
        ramp = LinearSegmentedColormap.from_list("", ["white", style["color"]])
        cmap, style = (
            ramp if cmap == "Blues" else cmap,
            {k: v for k, v in style.items() if k != "color"},
        )
    scale = {key: style[key] for key in ("vmin", "vmax") if key in style}
    image = read_style({k: v for k, v in style.items() if k not in scale}, AxesImage(None))  # type: ignore[arg-type]
    if cmap == "Blues" and mpl.rcParams["image.cmap"] == "Greys":  # as in evalplots.greyscale
        cmap = "Greys"
    wording = Wording(normalize, values, margins, totals or margins, tags)
    return MatrixProps(wording, read_cmap(cmap), log, colorbar, fontsize, image | scale)


def base_sentences(tr: Translator, wording: Wording | None) -> Iterator[str]:
    """Say what the proportions are of, if the cells show any."""
    if wording is not None and (wording.normalize or wording.values not in (None, "count")):
        yield tr(_BASES[wording.normalize or "true"])


def matrix_spec(matrices: Mapping[str, Confusion], props: MatrixProps) -> AxesSpec:
    """Room for each cell's number, where a figure of a sensible size has it."""
    first = next(iter(matrices.values()))
    digits = len(f"{max(m.counts.max() for m in matrices.values()):,.0f}")
    count, wording = len(first.counts), props.wording
    cell = 0.56 * max(digits if wording.values == "count" else 4, 2.5) + 0.4
    side = max(cell * min(count, MOST_NUMBERED) * bool(wording.values), 1.15 * min(count, 100))
    names = min(0.5 * max(map(len, first.classes)), 10) + 8 * wording.margins
    along = (first.classes, len(matrices), wording.margins)
    spec = AxesSpec("matrix", places=(along, along), backdrop=False)
    if len(matrices) == 1:
        return replace(spec, width=side + names + 4 + 5 * (count > 12), height=side + 6)
    columns = len(matrices) if len(matrices) <= 3 else int(np.ceil(np.sqrt(1.5 * len(matrices))))
    side, rows = max(side, 11 if columns <= 3 else 8), -(-len(matrices) // columns)
    width, height = (1.1 + wording.margins) * side * columns + names + 9, (side + 2.5) * rows + 6
    return replace(spec, width=width, height=height, aspect=width / height)


def draw_matrices(
    state: AxesState,
    matrices: Mapping[str, Confusion],
    props: MatrixProps,
    ticks: Sequence[Sequence[str] | None] = (None, None),
    colors: Sequence[Any] = (),
    cut: str = "",
    unit: str | None = None,
) -> None:
    """`ticks` replaces the names along x and y, and `colors` underlines each tile's name.

    `cut` says how the predictions were made, where the matrices do not know.
    `unit` is what the cells count, if not cases.
    """
    ax, tr, wording = state.ax, translator(state), props.wording
    first = next(iter(matrices.values()))
    size, colorbar = len(first.counts), props.has_colorbar(state, matrices)
    x_label, y_label = wording.axis_labels(tr, colorbar)
    x_label, names = with_cuts(tr, x_label, {name: m.point for name, m in matrices.items()})
    tiles = add_tiles(state, names, size, wording.totals)
    shades = [_shades(matrix, wording.normalize) for matrix in matrices.values()]
    style = props.image_options(_scale(shades, props, colorbar))
    texts = wording.cell_texts(list(matrices.values()), tr)

    grids = []
    for (x, y), shade, text in zip(tiles.origins, shades, texts, strict=True):
        lanes = Lanes.of(x - 0.5, [1] * size), Lanes.of(y - 0.5, [1] * size)
        grids.append(Grid(add_cells(ax, shade, (x, y), **style), *lanes, text))
        if wording.totals:
            clearance = size * tiles.between if len(matrices) > 1 else np.inf
            state.add(MatrixMargins((x, y), *text.margins(), clearance))
    if wording.values or wording.tags:
        state.add(
            CellLabels(
                grids,
                props.fontsize,
                owed=size <= MOST_NUMBERED,
                grows=True,
                batched="cell" not in state.element(RoleStyles).styles,
            )
        )
    if size <= MOST_NUMBERED:
        rule_cells(state, tiles.origins, size, size)
    for (x, y), color in zip(tiles.origins, colors, strict=False):
        bar = {"color": color, "linewidth": 1.6 * line_width(), "solid_capstyle": "butt"}
        add_line(
            state,
            [x - 0.5, x + size - 0.5],
            [y - 0.5] * 2,
            **bar,
            linestyle="-",
            zorder=3,
            gid="evalplots:underline",
        )

    classes = [escape_mathtext(name) for name in first._names(tr("Other"), tr("Background"))]
    # Names stand only along tiles that they adjoin.
    lefts = tiles.lefts if wording.totals else [x for x, y in tiles.origins if y == tiles.tops[-1]]
    for axis, starts, own in ((ax.xaxis, lefts, ticks[0]), (ax.yaxis, tiles.tops, ticks[1])):
        places = np.add.outer(starts, np.arange(size)).ravel()
        name_axis(state, axis, places, [*(own or classes)] * len(starts), size)
    if wording.totals:
        names_on_top(state)
    ax.set_xlim(-0.5, tiles.lefts[-1] + size - 0.5)
    ax.set_ylim(tiles.tops[-1] + size - 0.5, -0.5 - tiles.headroom)
    ax.set_aspect("equal")
    ax.set_xlabel(ax.get_xlabel() or ", ".join(filter(None, [x_label, cut])))
    ax.set_ylabel(ax.get_ylabel() or y_label)
    ax.spines[:].set_visible(False)
    ax.xaxis.labelpad = ax.yaxis.labelpad = 1.6 * ax.yaxis.labelpad
    ax.format_coord = _Readout(state, tiles.origins, classes, texts)  # type: ignore[method-assign]

    if colorbar:
        whole = not wording.normalize and first.counts.dtype.kind == "i"
        cases = tr("{}, weighted", tr("Cases")) if first._sample.weighted else tr("Cases")
        label = wording.base(tr) if wording.normalize else (unit or cases)
        rows = (-0.5, tiles.tops[-1] + size - 0.5)
        tick_unit: Unit = "proportion" if wording.normalize else None
        ticks_style = PlainFormatter(not props.log, state.number_format, tick_unit)
        state.add(add_colorbar(grids[0].image, rows, label, ticks_style, integer=whole))
    if first.has_other and wording.values:
        state.element(Footnote).add(tr("✓ right, ✗ wrong"), topic="other")


def names_on_top(state: AxesState, **look: Any) -> None:
    state.ax.xaxis.set_label_position("top")
    for tick in state.ax.xaxis.majorTicks:  # tick_params would outlast ax.clear()
        tick.label1.set_visible(False)
        tick.label2.set(visible=True, **look)


def _shades(matrix: Confusion, normalize: str | None) -> Array:
    shades = matrix.normalized(normalize) if normalize else matrix.counts
    # No colour is true of a cell that is right and wrong at once, or that cannot be counted.
    blank = [-1] * matrix.has_other + [i for i in [matrix._background] if i is not None]
    if blank:
        mask = np.zeros(shades.shape, bool)
        mask[blank, blank] = True
        return np.ma.masked_array(shades, mask)
    return shades


def _scale(shades: list[Array], props: MatrixProps, colorbar: bool) -> Normalize:
    filled = np.concatenate([np.ma.compressed(shade[shade > 0]) for shade in shades])
    top = 1 if props.wording.normalize in ("true", "pred") or not filled.size else filled.max()
    least = min(filled.min(initial=top), top / 10) if props.log else 0
    limits = props.style.get("vmin", least), props.style.get("vmax", top)
    if props.log:
        return LogNorm(*limits)
    # Where no one reads counts from the colours, a root scale keeps a few errors visible.
    is_read = colorbar or props.wording.normalize or not props.wording.values
    return Normalize(*limits) if is_read else PowerNorm(0.55, *limits)


def rule_cells(state: AxesState, origins: Any, columns: int, rows: int) -> None:
    """Gaps between the cells."""
    upright = [[(x, 0), (x, rows)] for x in range(1, columns)]
    level = [[(0, y), (columns, y)] for y in range(1, rows)]
    lines = np.reshape(upright + level, (-1, 2, 2)) - 0.5
    width = float(np.interp(rows, [2, 10, 30], [1.1, 0.6, 0.3])) * line_width()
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
