"""Confusion matrices as coloured tiles on one scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, LogNorm, Normalize
from matplotlib.image import AxesImage

from evalplots._canvas.artists import Look, add_line, line_width, read_style
from evalplots._canvas.axes import Content
from evalplots._canvas.elements.category_labels import name_axis
from evalplots._canvas.elements.cell_labels import Cells, Grid, Lanes
from evalplots._canvas.elements.colorbar import add_colorbar
from evalplots._canvas.elements.footnote import Caption
from evalplots._canvas.elements.tiles import add_tiles
from evalplots._canvas.state import Stage, stage_of
from evalplots._canvas.text import plain
from evalplots._canvas.theme import read_cmap
from evalplots._inputs.options import read_positive
from evalplots._plots._shared.cell_text import CellText, Wording
from evalplots._plots._shared.translations import Words
from evalplots._typing import Array
from evalplots._validation import check_choice
from evalplots.metrics import Confusion

_MOST_RULED = 30  # classes, past which lines between the cells would hide the colours


@dataclass(frozen=True)
class MatrixLook:
    wording: Wording
    cmap: Colormap
    log: bool
    colorbar: bool
    fontsize: float | None
    style: Look

    def image_options(self, norm: Normalize) -> Look:
        own = {key: value for key, value in self.style.items() if key not in ("vmin", "vmax")}
        return {
            "norm": norm,
            "cmap": self.cmap,
            "interpolation": "nearest",
            "origin": "upper",
        } | own


def read_matrix_look(
    *,
    normalize: Any = None,
    values: Any = True,
    margins: bool = False,
    tags: bool = False,
    cmap: Any = "Blues",
    log: bool = False,
    colorbar: bool = True,
    fontsize: float | None = None,
    style: Look,
) -> MatrixLook:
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
    return MatrixLook(wording, read_cmap(cmap), log, colorbar, fontsize, image | scale)


def matrix_content(matrices: Mapping[str, Confusion], look: MatrixLook) -> Content:
    """Room for each cell's number, where a figure of a sensible size has it."""
    first = next(iter(matrices.values()))
    digits = len(f"{max(m.counts.max() for m in matrices.values()):,.0f}")
    cell = 0.45 * max(digits if look.wording.values == "count" else 5, 3) + 0.3
    side: float = len(first.counts) + 2 * look.wording.margins
    side = cell * side if look.wording.values and side <= 50 else 0
    names = min(0.5 * max(map(len, first.classes)), 10)
    along = (first.classes, len(matrices), look.wording.margins)
    content = Content("matrix", places=(along, along), backdrop=False)
    if len(matrices) == 1:
        return replace(content, width=side + names + 9, height=side + names + 6, aspect=1.2)
    columns = len(matrices) if len(matrices) <= 3 else int(np.ceil(np.sqrt(1.5 * len(matrices))))
    side, rows = max(side, 15 if columns <= 3 else 9), -(-len(matrices) // columns)
    width, height = 1.1 * side * columns + names + 9, (side + 2.5) * rows + 8
    return replace(content, width=width, height=height, aspect=None)


def draw_matrices(
    stage: Stage,
    matrices: Mapping[str, Confusion],
    look: MatrixLook,
    ticks: Sequence[Sequence[str] | None] = (None, None),
    colors: Sequence[Any] = (),
) -> None:
    """`ticks` replaces the names along x and y. `colors` underlines each tile's name."""
    ax, say, wording = stage.ax, Words(stage.lang), look.wording
    first = next(iter(matrices.values()))
    size = len(first.counts)
    lanes = [*[1.0] * size, *[min(0.2 + 0.16 * size, 1.6)] * 2 * wording.margins]
    tiles = add_tiles(stage, [plain(name) for name in matrices], sum(lanes))
    shades = [_shades(matrix, wording.normalize) for matrix in matrices.values()]
    style = look.image_options(_scale(shades, look))
    texts = wording.cell_texts(list(matrices.values()), say)

    grids, loner = [], (size - 1, size - 1) if first.has_other else None
    for (x, y), shade, text in zip(tiles.origins, shades, texts, strict=True):
        extent = (x - 0.5, x + size - 0.5, y + size - 0.5, y - 0.5)
        image = ax.imshow(shade, extent=extent, aspect="equal", **style)
        image.set_mouseover(False)
        grids.append(Grid(image, Lanes.of(x - 0.5, lanes), Lanes.of(y - 0.5, lanes), text, loner))
    if wording.values or wording.margins or wording.tags:
        stage.add(Cells(grids, look.fontsize))
    _rule(stage, tiles.origins, size)
    for (x, y), color in zip(tiles.origins, colors, strict=False):
        bar = {"color": color, "linewidth": 1.6 * line_width(stage), "solid_capstyle": "butt"}
        add_line(stage, [x - 0.5, x + size - 0.5], [y - 0.5] * 2, **bar, linestyle="-", zorder=3)

    classes = [plain(name) for name in first._names(say("Other"), say("Background"))]
    for axis, starts, names, margin in (
        (ax.xaxis, tiles.lefts, ticks[0], say("Recall")),
        (ax.yaxis, tiles.tops, ticks[1], say("Precision")),
    ):
        names = [*(names or classes), *([say("Total"), margin] if wording.margins else [])]
        places = np.add.outer(starts, Lanes.of(-0.5, lanes).centres).ravel()
        name_axis(stage, axis, places, names * len(starts), len(lanes))
    ax.set_xlim(-0.5, tiles.lefts[-1] + tiles.side - 0.5)
    ax.set_ylim(tiles.tops[-1] + tiles.side - 0.5, -0.5 - tiles.headroom)
    ax.set_xlabel(ax.get_xlabel() or say("Predicted label"))
    ax.set_ylabel(ax.get_ylabel() or say("True label"))
    ax.spines[:].set_visible(False)
    ax.format_coord = _Readout(stage, tiles.origins, classes, texts)  # type: ignore[method-assign]

    if look.colorbar:
        whole = not wording.normalize and first.counts.dtype.kind == "i"
        label = wording.base(say) if wording.normalize else say("Cases")
        rows = (-0.5, tiles.tops[-1] + size - 0.5)
        stage.add(add_colorbar(grids[0].image, rows, label, integer=whole, scale=stage.scale))
    if notes := wording.notes(first, say, look.colorbar):
        stage.part(Caption).add(*notes)


def _shades(matrix: Confusion, normalize: str | None) -> Array:
    shades = matrix.normalized(normalize) if normalize else matrix.counts
    # No colour is true of a cell that is right and wrong at once, or that cannot be counted.
    blank = [-1] * matrix.has_other + [i for i in [matrix._background] if i is not None]
    if blank:
        mask = np.zeros(shades.shape, bool)
        mask[blank, blank] = True
        return np.ma.masked_array(shades, mask)
    return shades


def _scale(shades: list[Array], look: MatrixLook) -> Normalize:
    filled = np.concatenate([np.ma.compressed(shade[shade > 0]) for shade in shades])
    top = 1 if look.wording.normalize in ("true", "pred") or not filled.size else filled.max()
    least = min(filled.min(initial=top), top / 10) if look.log else 0
    limits = look.style.get("vmin", least), look.style.get("vmax", top)
    return LogNorm(*limits) if look.log else Normalize(*limits)


def _rule(stage: Stage, origins: list[tuple[float, float]], size: int) -> None:
    """Gaps between the cells, and a frame so that pale cells keep their shape."""
    inner = np.arange(1, size) - 0.5 if size <= _MOST_RULED else np.array([])
    edges = np.array([-0.5, size - 0.5])
    for places, color, width in (
        (inner, stage.style.paper, float(np.interp(size, [4, 30], [0.9, 0.3]))),
        (edges, stage.style.blend(0.25), 0.4),
    ):
        upright = np.reshape([[(place, edge) for edge in edges] for place in places], (-1, 2, 2))
        both = np.concatenate([upright, upright[..., ::-1]])
        segments = np.concatenate([both + origin for origin in origins])
        rules = LineCollection(list(segments), colors=[color], linewidths=width * line_width(stage))
        rules.set(gid="evalplots:rules", in_layout=False, capstyle="butt")
        stage.ax.add_collection(rules, autolim=False)


@dataclass(frozen=True)
class _Readout:
    """What an interactive window says of the cell under the pointer."""

    stage: Stage
    origins: list[tuple[float, float]]
    classes: list[str]
    texts: list[CellText]

    def __call__(self, x: float, y: float) -> str:
        ax = self.stage.ax
        if stage_of(ax) is not self.stage:  # the Axes was cleared
            return type(ax).format_coord(ax, x, y)
        for (left, top), text in zip(self.origins, self.texts, strict=True):
            row, column = round(y - top), round(x - left)
            if 0 <= row < len(self.classes) and 0 <= column < len(self.classes):
                true, predicted = (self.classes[i].replace(r"\$", "$") for i in (row, column))
                count = text.count(text.counts[row, column])
                return Words(self.stage.lang)("True {}, predicted {}: {}", true, predicted, count)
        return ""
