"""A true and a predicted mask over their picture."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from evalplots._canvas.artists import ArtistProps, line_width, read_style
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.note_table import NoteTable
from evalplots._canvas.elements.roles import RoleStyles
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.arrays import reusable
from evalplots._inputs.images import read_image, read_picture_file
from evalplots._inputs.labels import key_of
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import (
    Layer,
    ModelCases,
    Series,
    Statement,
    Topic,
    begin,
    tabulates,
)
from evalplots._plots._shared.names import names_in_prose
from evalplots._plots._shared.prose import listed
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.translations import Translator, as_metric, translator
from evalplots._plots._vision.picture import (
    FALSE_ALARM,
    GREY,
    HIT,
    MISS,
    PURPLE,
    add_key,
    add_score,
    draw_picture,
    frame_picture,
    picture_spec,
)
from evalplots._typing import Array, ClassNames, Data, File, Font, Label, Lang, LegendPlace, Styles
from evalplots._validation import is_path, listing
from evalplots.metrics import MaskIou, mask_iou
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._vision.label_files import NIFTI_SUFFIXES, read_label_file
from evalplots.metrics._vision.label_maps import is_background, read_pair
from evalplots.metrics._vision.scans import Scan, is_scan, on_grid_of, read_scan

_AREAS = {
    "Overlap": HIT,
    "Missed": MISS,
    "Extra": FALSE_ALARM,
    "Wrong class": PURPLE,
    "Ignored": GREY,
}
_MOST_LISTED = 6  # classes whose IoU the table under the picture gives
_DARKEST = 0.42  # the grey that black becomes under an area, whose colour would else turn muddy
_TRUE_DASHES = (0, (4, 3))  # with gaps that show in a thin line
_MOST_NAMED = 4  # classes that a legend lists
_ROLES = ["areas", "outline", "picture", "legend", "note", "rules"]


@explains_mistakes
def draw_mask_iou(
    true: Data | File,
    pred: Data | File,
    *,
    image: ArrayLike | File | None = None,
    pos_label: Label = None,
    classes: ClassNames | None = None,
    ignore_index: int | None = None,
    legend: LegendPlace = True,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw where a predicted mask overlaps the true one, misses it, and goes beyond it.

    Parameters
    ----------
    true, pred : array-like or path
        Two masks, or two label maps, of one size. The value 0 is left uncoloured, unless
        `classes` names it as something other than the background. A file is a PNG or a NIfTI.
    image : array-like, PIL image, tensor or path, optional
        The picture to draw on: grey, RGB or RGBA, with channels last or first. A file is turned
        upright, as its EXIF data says.
    pos_label : optional
        The one class to show, by value or by name. By default, all are shown.
    classes : list or mapping, optional
        Names for the codes 0, 1, …, a mapping of value to name, or the values to score.
        Without it, maps of only 0 and 1 (or 0 and 255) are masks, and 0 is not scored.
    ax : Axes, optional
        Where to draw. The default is the current Axes if the plot can join what is there,
        and otherwise a new figure.
    title : str, optional
        The title; mathtext works.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the library's own words, and the region of CJK glyph forms.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Other Parameters
    ----------------
    ignore_index : int, optional
        The true value of pixels that do not count.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "areas", "outline", "picture", "legend", "note" and "rules".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the coloured overlay, such as ``alpha``.

    See Also
    --------
    evalplots.draw_iou : The overlap of boxes in one picture.
    evalplots.plot_class_iou : Each class's IoU over a data set.
    evalplots.plot_case_scores : Dice and distances for each case.
    evalplots.metrics.mask_iou : The numbers, with no figure.

    Examples
    --------
    >>> ax = ep.draw_mask_iou([[0, 1, 1], [0, 1, 1]], [[1, 1, 0], [1, 1, 0]])
    >>> round(ep.results(ax)[0].mean_iou, 3)
    0.333
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    classes = reusable(classes)
    true, pred, scan = _read_flat_pair(_opened(true), _opened(pred), classes)
    result = mask_iou(true, pred, classes=classes, ignore_index=ignore_index)
    result = _narrowed_to(result, pos_label)
    pixels = None if image is None else _read_picture(image, scan, true.shape)
    style = {"alpha": 0.85 if pixels is None else 0.58} | read_style(style, AxesImage(None))  # type: ignore[arg-type]

    spec = picture_spec("masks", true.shape[1], true.shape[0], pixels)
    state = begin(MaskLayer([Series("", result)]), spec, options)
    tr = translator(state)
    shown = _values_to_colour(result, is_chosen=pos_label is not None)
    labelled = np.asarray(true != ignore_index)
    true_mask = np.isin(true, shown)
    pred_mask = np.isin(pred, shown) & labelled
    # Masks may mark their foreground differently, as 1 and 255, so their values are not compared.
    has_same_class = np.ones_like(true_mask) if result.binary else true == pred
    if pixels is not None:
        pixels = _greyed(pixels, true_mask | pred_mask)
        draw_picture(state, pixels)
    areas = _areas(true_mask, pred_mask, has_same_class, labelled)
    _draw_areas(state, areas, true.shape, style)
    key = {tr(name): _swatch(name, area, pixels, style["alpha"]) for name, area in areas.items()}
    key |= _draw_outlines(state, _regions(true, true_mask, shown), _regions(pred, pred_mask, shown))
    counts = {tr(name): tr.count(area.sum()) for name, area in areas.items()}
    add_score(state, _overall_scores(tr, result))
    if len(counts) == 1:  # too little for a table, so the unit goes with the number
        add_key(state, key, {name: tr("{} px", count) for name, count in counts.items()})
    else:
        add_key(state, key, counts, header=tr("Pixels"))
    _add_class_scores(state, result)
    return close(state)


def _opened(label_map: Any) -> Any:
    """Return a label map's content if it is a file, and otherwise the map itself."""
    if is_path(label_map):
        return read_label_file(label_map)
    return label_map


def _read_flat_pair(
    true: Data, pred: Data, classes: ClassNames | None
) -> tuple[Array, Array, Scan | None]:
    """Return one pair of maps in two dimensions, and their medical image, if they are one."""
    # The number of classes tells channels from slices, and a label map from a photograph.
    n_classes = len(classes) if isinstance(classes, Sized) else 0
    pair = read_pair(true, pred, n_classes=n_classes)
    true_map = _flat(pair.true)
    if true_map.ndim != 2:
        raise ValueError(f"One pair of maps can be drawn at a time; got shape {true_map.shape}.")
    return true_map, _flat(pair.pred), pair.scan


def _narrowed_to(result: MaskIou, pos_label: Label) -> MaskIou:
    """Return the scores of the class `pos_label` alone; with None, those of all classes."""
    if pos_label is None:
        return result
    if not result.binary:
        return _one_class(result, pos_label)
    if key_of(pos_label) not in (1, 255):
        raise ValueError(f"pos_label={pos_label!r} is not the masks' foreground. Pass classes=.")
    return result


def _greyed(pixels: Array, covered: Array) -> Array:
    """Return a copy that is a light grey where `covered`, so that areas keep their colours."""
    pixels = pixels.copy()
    grey = pixels[covered, :3].mean(axis=1, keepdims=True)
    pixels[covered, :3] = 255 * _DARKEST + (1 - _DARKEST) * grey
    return pixels


def _regions(label_map: Array, mask: Array, shown: list[int]) -> Iterator[Array]:
    """Yield the masks to outline: `mask` as a whole, or its part for each value in `shown`.

    A part is NaN where an earlier one lay, so that the border of two is drawn only once.
    """
    if 0 not in shown:
        yield mask
        return
    # The classes fill the picture, so their common outline would be just its frame.
    is_outlined = np.zeros_like(mask)
    for value in shown:
        part = mask & (label_map == value)
        if part.any():
            yield np.where(is_outlined, np.float32(np.nan), part)
        is_outlined |= part


@tabulates(MaskIou)
@dataclass
class MaskLayer(Layer[MaskIou]):
    """The overlap of masks, as captions and tables describe it."""

    topic = Topic.SEGMENTATION
    subject = "True and predicted masks in one image"
    # The column that its figure prints with decimals of its own, if any.
    drawn_column: ClassVar[str | None] = None

    def cases(self) -> list[ModelCases]:
        return [
            ModelCases(series.name, Sample(series.result.images), dropped=0, noun="images")
            for series in self.series
            if series.result.images > 1
        ]

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        result = series.result
        if result.images > 1:
            yield tr("Each class's pixels are pooled over all images.")
        scored = {name: iou for name, iou in result.per_class.items() if not np.isnan(iou)}
        if len(scored) < 2:
            return
        if any(is_background(name, result._pixel_values[name][0]) for name in scored):
            yield tr("Mean scores include the background.")
        elif len(scored) <= _MOST_NAMED:
            yield tr(
                "Mean scores are over the classes {}.",
                listed(tr, names_in_prose(tr, map(str, scored))),
            )
        else:
            yield tr("Mean scores are over {} classes.", tr.count(len(scored)))

    def other_metrics(self) -> list[Metric]:
        names = {"IoU": "iou", "Dice": "dice"}
        shown = [name for column, name in names.items() if self.drawn_column in (None, column)]
        return [as_metric(name) for name in shown]

    def methods(self, tr: Translator, series: Series[MaskIou]) -> Iterator[Statement]:
        if series.result.images > 1:
            sentence = (
                "Where pixels were pooled, {} was computed once, from the pixels of all images."
            )
            yield Statement(Topic.SEGMENTATION, tr(sentence, tr(self.drawn_column or "IoU")))
        if len(series.result.per_class) > 1:
            yield Statement(Topic.SEGMENTATION, tr("Means over the classes were unweighted."))

    def records(self, table: TableWriter, series: Series[MaskIou]) -> Iterator[Record]:
        tr, result = table.tr, series.result
        rows = [(str(name), iou, result.dice[name]) for name, iou in result.per_class.items()]
        if len(rows) > 1:
            rows.append((tr("Mean"), result.mean_iou, result.mean_dice))
        for name, iou, dice in rows:
            cells = Cells()
            for header, score in (("IoU", iou), ("Dice", dice)):
                is_drawn = header == self.drawn_column
                cells[tr(header)] = table.words("iou", score) if is_drawn else tr.score(score)
            yield Record(joined_names(series.name, name), None, cells, "Class")


def _flat(pixels: Array) -> Array:
    """Return a volume of a single slice as a picture, and any other array unchanged."""
    if pixels.ndim == 3 and 1 in pixels.shape:
        return pixels.squeeze(pixels.shape.index(1))
    return pixels


def _read_picture(image: Any, scan: Scan | None, shape: tuple[int, ...]) -> Array:
    """The picture under maps of this shape, which lie on the grid of `scan` if there is one."""
    if is_path(image):
        path = Path(image).expanduser()
        if not path.name.lower().endswith(NIFTI_SUFFIXES):
            return read_picture_file(path, (shape[1], shape[0]))
        image = read_label_file(path)
    if is_scan(image):
        image_scan = read_scan(image, "image")
        image = _flat(on_grid_of(scan or image_scan, image_scan, "The maps and image"))
    pixels = read_image(image)
    if pixels.shape[:2] != shape:
        raise ValueError(f"image is {pixels.shape[:2]}, but the maps are {shape}.")
    return pixels


def _values_to_colour(result: MaskIou, is_chosen: bool) -> list[int]:
    """The pixel values of every class but the background, unless the user chose that class."""
    values_to_colour = []
    for name, values in result._pixel_values.items():
        values_to_colour += [
            value for value in values if is_chosen or not is_background(name, value)
        ]
    return values_to_colour


def _one_class(result: MaskIou, pos_label: Any) -> MaskIou:
    """Narrow the result to the class whose name or value is `pos_label`."""
    for name, (value,) in result._pixel_values.items():
        if key_of(pos_label) in (key_of(name), value):
            return replace(result, _class_set={value: name} if name != value else [value])
    raise ValueError(f"pos_label={pos_label!r} is not one of {listing(result.per_class)}.")


def _areas(true: Array, pred: Array, alike: Any, labelled: Array) -> dict[str, Array]:
    """Return the pixels of each outcome that the legend lists, by its name in `_AREAS`.

    `true` and `pred` are masks of the classes shown. `alike` marks where the two maps have the same
    class, and `labelled` the pixels that are not ignored.
    """
    both = true & pred
    areas = [both & alike, true & ~pred, pred & ~true, both & ~np.asarray(alike), ~labelled]
    # The overlap, misses and extras are listed even if empty, unless the truth fills the picture.
    always_listed = 1 if (true | ~labelled).all() else 3
    return {
        name: area
        for number, (name, area) in enumerate(zip(_AREAS, areas, strict=True))
        if number < always_listed or area.any()
    }


def _draw_areas(
    state: AxesState, areas: dict[str, Array], shape: tuple[int, ...], style: ArtistProps
) -> None:
    """Colour the pixels by outcome."""
    height, width = shape
    overlay = np.zeros((height, width, 4), np.uint8)
    for name, area in areas.items():
        overlay[area] = np.round(np.append(_AREAS[name], 1) * 255)
    options: dict[str, Any] = {
        "origin": "upper",
        "aspect": "equal",
        "interpolation": "nearest",
    } | style
    state.ax.imshow(overlay, extent=(0, width, height, 0), gid="evalplots:areas", **options)
    frame_picture(state)


def _swatch(name: str, area: Array, pixels: Array | None, alpha: float) -> ArtistProps:
    """Return the legend's fill for an area: the colour that it has, on average, in the picture."""
    color = _AREAS[name]
    if pixels is None or not area.any():
        return {"facecolor": color, "alpha": alpha}
    beneath = pixels[area, :3].mean(axis=0) / 255
    return {"facecolor": tuple(alpha * np.array(color) + (1 - alpha) * beneath)}


def _draw_outlines(
    state: AxesState, true: Iterable[Array], pred: Iterable[Array]
) -> dict[str, ArtistProps]:
    """Outline the true and the predicted regions, and return the legend's lines by name.

    Outlines tell the areas apart where colour cannot. The longer they are, the thinner.
    """
    ax = state.ax
    tr = translator(state)
    color = state.style.text_color
    height, width = np.shape(ax.images[-1].get_array())[:2]  # type: ignore[arg-type]
    outlines = [_outline(ax, mask, color, _TRUE_DASHES) for mask in true if mask.any()]
    outlines += [_outline(ax, mask, color, "-") for mask in pred if mask.any()]
    ax.set(xlim=(0, width), ylim=(height, 0))

    # A contour has a vertex for each pixel that it passes.
    length = sum(len(path) for outline in outlines for path in outline.get_paths())
    thinning = float(np.interp(length / max(width, height), [10, 50], [1, 0.5]))
    linewidth = 0.6 * thinning * line_width()
    for outline in outlines:
        outline.set_linewidth(linewidth)

    line = {"color": color, "linewidth": linewidth}
    users = state.element(RoleStyles).styles.get("outline", {})
    line |= {name: users[name] for name in line.keys() & users.keys()}
    return {
        tr("True outline"): line | {"linestyle": _TRUE_DASHES},
        tr("Predicted outline"): line | {"linestyle": "-"},
    }


def _outline(ax: Axes, mask: Array, color: Any, dashes: Any) -> ContourSet:
    """Draw a line around a mask."""
    # A contour runs midway between pixel centres, which is along the pixels' edges.
    x, y = (np.arange(-0.5, size + 1) for size in mask.shape[::-1])
    props: dict[str, Any] = {"colors": [color], "linestyles": [dashes], "algorithm": "serial"}
    outline = ax.contour(x, y, np.pad(mask, 1), [0.5], **props)
    outline.set(in_layout=False, gid="evalplots:outline")
    return outline


def _overall_scores(tr: Translator, result: MaskIou) -> str:
    """Return the line under the picture: the scores of the one class, or the means of several."""
    iou, dice = tr.score(result.mean_iou), tr.score(result.mean_dice)
    if len(result.per_class) != 1:
        return f"{tr('mIoU {}', iou)}, {tr('mean Dice {}', dice)}"
    (name,) = result.per_class
    prefix = "" if result.binary else f"{escape_mathtext(tr.of_class(str(name)))}: "
    return f"{prefix}{tr('IoU')} {iou}, {tr('Dice')} {dice}"


def _add_class_scores(state: AxesState, result: MaskIou) -> None:
    """Add a table of each class's IoU, if there are several classes and not too many."""
    tr = translator(state)
    scores = {
        escape_mathtext(str(name)): tr.score(iou)
        for name, iou in result.per_class.items()
        if not np.isnan(iou)
    }
    if len(result.per_class) > 1 and 0 < len(scores) <= _MOST_LISTED:
        state.add(NoteTable(tr("Class"), tr("IoU"), scores))
