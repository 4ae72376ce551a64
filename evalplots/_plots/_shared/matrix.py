"""Confusion matrices as coloured tiles on one scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, LogNorm, Normalize
from matplotlib.image import AxesImage

from evalplots._canvas.artists import ArtistProps, add_line, line_width, read_style
from evalplots._canvas.axes import AxesSpec
from evalplots._canvas.elements.category_labels import name_axis
from evalplots._canvas.elements.cell_labels import CellLabels, Grid, Lanes
from evalplots._canvas.elements.colorbar import add_colorbar
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.tiles import add_tiles
from evalplots._canvas.state import AxesState, state_of
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.theme import read_cmap
from evalplots._inputs.options import read_positive
from evalplots._plots._shared.cell_text import CellText, Wording
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Array
from evalplots._validation import check_choice
from evalplots.metrics import Confusion

_MOST_RULED = 30  # classes, past which lines between the cells would hide the colours


@dataclass(frozen=True)
class MatrixProps:
    wording: Wording
    cmap: Colormap
    log: bool
    colorbar: bool
    fontsize: float | None
    style: ArtistProps

    def image_options(self, norm: Normalize) -> ArtistProps:
        own = {key: value for key, value in self.style.items() if key not in ("vmin", "vmax")}
        fixed = {"interpolation": "nearest", "origin": "upper"}
        return {"norm": norm, "cmap": self.cmap} | fixed | own


def read_matrix_props(
    *,
    normalize: Any = None,
    values: Any = True,
    margins: bool = False,
    tags: bool = False,
    cmap: Any = "Blues",
    log: bool = False,
    colorbar: bool = True,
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
    scale = {key: style[key] for key in ("vmin", "vmax") if key in style}
    image = read_style({k: v for k, v in style.items() if k not in scale}, AxesImage(None))  # type: ignore[arg-type]
    wording = Wording(normalize, values, margins, tags)
    return MatrixProps(wording, read_cmap(cmap), log, colorbar, fontsize, image | scale)


def matrix_spec(matrices: Mapping[str, Confusion], props: MatrixProps) -> AxesSpec:
    """Room for each cell's number, where a figure of a sensible size has it."""
    first = next(iter(matrices.values()))
    digits = len(f"{max(m.counts.max() for m in matrices.values()):,.0f}")
    cell = 0.45 * max(digits if props.wording.values == "count" else 5, 3) + 0.3
    side: float = len(first.counts) + 2 * props.wording.margins
    side = cell * side if props.wording.values and side <= 50 else 0
    names = min(0.5 * max(map(len, first.classes)), 10)
    along = (first.classes, len(matrices), props.wording.margins)
    spec = AxesSpec("matrix", places=(along, along), backdrop=False)
    if len(matrices) == 1:
        return replace(spec, width=side + names + 9, height=side + names + 6, aspect=1.2)
    columns = len(matrices) if len(matrices) <= 3 else int(np.ceil(np.sqrt(1.5 * len(matrices))))
    side, rows = max(side, 15 if columns <= 3 else 9), -(-len(matrices) // columns)
    width, height = 1.1 * side * columns + names + 9, (side + 2.5) * rows + 8
    return replace(spec, width=width, height=height, aspect=None)


def draw_matrices(
    state: AxesState,
    matrices: Mapping[str, Confusion],
    props: MatrixProps,
    ticks: Sequence[Sequence[str] | None] = (None, None),
    colors: Sequence[Any] = (),
) -> None:
    """`ticks` replaces the names along x and y. `colors` underlines each tile's name."""
    ax, tr, wording = state.ax, Translator(state.lang), props.wording
    first = next(iter(matrices.values()))
    size = len(first.counts)
    lanes = [*[1.0] * size, *[min(0.2 + 0.16 * size, 1.6)] * 2 * wording.margins]
    tiles = add_tiles(state, [escape_mathtext(name) for name in matrices], sum(lanes))
    shades = [_shades(matrix, wording.normalize) for matrix in matrices.values()]
    style = props.image_options(_scale(shades, props))
    texts = wording.cell_texts(list(matrices.values()), tr)

    grids, loner = [], (size - 1, size - 1) if first.has_other else None
    for (x, y), shade, text in zip(tiles.origins, shades, texts, strict=True):
        extent = (x - 0.5, x + size - 0.5, y + size - 0.5, y - 0.5)
        image = ax.imshow(shade, extent=extent, aspect="equal", **style)
        image.set_mouseover(False)
        grids.append(Grid(image, Lanes.of(x - 0.5, lanes), Lanes.of(y - 0.5, lanes), text, loner))
    if wording.values or wording.margins or wording.tags:
        state.add(CellLabels(grids, props.fontsize))
    _rule(state, tiles.origins, size)
    for (x, y), color in zip(tiles.origins, colors, strict=False):
        bar = {"color": color, "linewidth": 1.6 * line_width(state), "solid_capstyle": "butt"}
        add_line(state, [x - 0.5, x + size - 0.5], [y - 0.5] * 2, **bar, linestyle="-", zorder=3)

    classes = [escape_mathtext(name) for name in first.names(tr("Other"), tr("Background"))]
    for axis, starts, names, margin in (
        (ax.xaxis, tiles.lefts, ticks[0], tr("Recall")),
        (ax.yaxis, tiles.tops, ticks[1], tr("Precision")),
    ):
        names = [*(names or classes), *([tr("Total"), margin] if wording.margins else [])]
        places = np.add.outer(starts, Lanes.of(-0.5, lanes).centres).ravel()
        name_axis(state, axis, places, names * len(starts), len(lanes))
    ax.set_xlim(-0.5, tiles.lefts[-1] + tiles.side - 0.5)
    ax.set_ylim(tiles.tops[-1] + tiles.side - 0.5, -0.5 - tiles.headroom)
    ax.set_xlabel(ax.get_xlabel() or tr("Predicted label"))
    ax.set_ylabel(ax.get_ylabel() or tr("True label"))
    ax.spines[:].set_visible(False)
    ax.format_coord = _Readout(state, tiles.origins, classes, texts)  # type: ignore[method-assign]

    if props.colorbar:
        whole = not wording.normalize and first.counts.dtype.kind == "i"
        label = wording.base(tr) if wording.normalize else tr("Cases")
        rows = (-0.5, tiles.tops[-1] + size - 0.5)
        state.add(add_colorbar(grids[0].image, rows, label, integer=whole, scale=state.scale))
    if notes := wording.notes(first, tr, props.colorbar):
        state.element(Footnote).add(*notes)


def _shades(matrix: Confusion, normalize: str | None) -> Array:
    shades = matrix.normalized(normalize) if normalize else matrix.counts
    # No colour is true of a cell that is right and wrong at once, or that cannot be counted.
    blank = [-1] * matrix.has_other + [i for i in [matrix.background] if i is not None]
    if blank:
        mask = np.zeros(shades.shape, bool)
        mask[blank, blank] = True
        return np.ma.masked_array(shades, mask)
    return shades


def _scale(shades: list[Array], props: MatrixProps) -> Normalize:
    filled = np.concatenate([np.ma.compressed(shade[shade > 0]) for shade in shades])
    top = 1 if props.wording.normalize in ("true", "pred") or not filled.size else filled.max()
    least = min(filled.min(initial=top), top / 10) if props.log else 0
    limits = props.style.get("vmin", least), props.style.get("vmax", top)
    return LogNorm(*limits) if props.log else Normalize(*limits)


def _rule(state: AxesState, origins: list[tuple[float, float]], size: int) -> None:
    """Gaps between the cells, and a frame so that pale cells keep their shape."""
    inner = np.arange(1, size) - 0.5 if size <= _MOST_RULED else np.array([])
    edges = np.array([-0.5, size - 0.5])
    for places, color, width in (
        (inner, state.style.facecolor, float(np.interp(size, [4, 30], [0.9, 0.3]))),
        (edges, state.style.blend(0.25), 0.4),
    ):
        upright = np.reshape([[(place, edge) for edge in edges] for place in places], (-1, 2, 2))
        both = np.concatenate([upright, upright[..., ::-1]])
        segments = np.concatenate([both + origin for origin in origins])
        rules = LineCollection(list(segments), colors=[color], linewidths=width * line_width(state))
        rules.set(gid="evalplots:rules", in_layout=False, capstyle="butt")
        state.ax.add_collection(rules, autolim=False)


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
                return Translator(self.state.lang)(
                    "True {}, predicted {}: {}", true, predicted, count
                )
        return ""
