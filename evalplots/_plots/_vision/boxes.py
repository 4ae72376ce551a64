"""True and predicted boxes, and what became of each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import is_color_like
from numpy.typing import ArrayLike

from evalplots._canvas.artists import ArtistProps, line_width, read_style, set_axis
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.roles import RoleStyles, artists_of
from evalplots._canvas.elements.weights import LineWeights
from evalplots._canvas.state import AxesState, is_alone, state_of
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.images import read_image
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._plots._shared.detectors import hit_sentence, low_scores_note
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import (
    Layer,
    Series,
    Statement,
    Topic,
    begin,
    is_first_layer,
    tabulates,
)
from evalplots._plots._shared.numbers import decimals_for
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.translations import Translator, translator
from evalplots._plots._vision.picture import (
    FALSE_ALARM,
    GREY,
    HIT,
    MISS,
    TRUE_DASHES,
    add_key,
    add_score,
    draw_picture,
    picture_spec,
)
from evalplots._typing import (
    Array,
    BoxFormat,
    ClassNames,
    Data,
    File,
    Font,
    Lang,
    LegendPlace,
    Overlap,
    Styles,
)
from evalplots._validation import is_path, warn
from evalplots.metrics import BoxMatch, match_boxes
from evalplots.metrics._detection.reading.one_image import read_label_files, stated_size
from evalplots.metrics._ready import computed_or_ready
from evalplots.metrics._result import Result


class _Kind(NamedTuple):
    """How one kind of box is drawn."""

    name: str  # in the legend; empty for no entry
    color: tuple[float, float, float]
    is_true: bool  # true boxes are dashed


_KINDS = {
    "true": _Kind("Ground truth", HIT, is_true=True),
    "pred": _Kind("Prediction", FALSE_ALARM, is_true=False),
    "found": _Kind("", HIT, is_true=True),
    "hit": _Kind("Hit", HIT, is_true=False),
    "false alarm": _Kind("False alarm", FALSE_ALARM, is_true=False),
    "missed": _Kind("Missed", MISS, is_true=True),
    "crowd": _Kind("Crowd, ignored", GREY, is_true=True),
}
# A box that is only poorly placed is labelled with its overlap.
_REASONS = {
    "duplicate": "duplicate",
    "wrong class": "wrong class",
    "both": "class and localisation",
    "background": "background",
}
_SHARED: ArtistProps = {"facecolor": GREY, "alpha": 0.45}
_SHARED_ON_DARK: ArtistProps = {"facecolor": "0.92", "alpha": 0.5}
# From the bottom up. Dashes let a solid line show through them, and nothing may hide a hit.
_STACKING = ("crowd", "pred", "true", "false alarm", "missed", "found", "hit")
_DECIMAL = re.compile(r"[.,·]\d")
_MOST_LABELS = 200
_ROLES = (
    "true",
    "pred",
    "shared",
    "found",
    "hit",
    "false alarm",
    "missed",
    "crowd",
    "edge",
    "picture",
    "callout",
    "legend",
    "note",
)


@explains_mistakes
def draw_iou(
    true: Data | File | Result,
    pred: Data | File | None = None,
    *,
    image: ArrayLike | File | None = None,
    box_format: BoxFormat = "xyxy",
    normalized: bool = False,
    scores: Data | None = None,
    true_labels: Data | None = None,
    pred_labels: Data | None = None,
    classes: ClassNames | None = None,
    crowd: Data | None = None,
    iou_threshold: float = 0.5,
    threshold: float | None = None,
    paired: bool = False,
    measure: Overlap = "iou",
    values: bool = True,
    legend: LegendPlace = True,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw true and predicted boxes: their overlap, the misses, and each false alarm's reason.

    Parameters
    ----------
    true, pred : array-like, dict or path
        Four numbers, or rows of four; or a dict of ``boxes``, ``labels`` and ``scores`` (or
        ``iscrowd`` and ``ignore``), as torchvision uses. Two bare boxes are always a pair.
        A path is one image's label file: YOLO's text, which needs `image`, or VOC's XML.
    box_format : {"xyxy", "xywh", "cxcywh", "yxyx"}, default "xyxy"
        Two corners; the top left corner and the size; the centre and the size; or two corners
        with y first.
    scores : array-like, optional
        The confidence of each predicted box.
    true_labels, pred_labels : array-like, optional
        The class of each box. Only boxes of one class match.
    classes : list or mapping, optional
        Names for the codes 0, 1, …, or a mapping of value to name.
    crowd : array-like of bool, optional
        Which true boxes are crowd regions. Predictions on them count neither way.
    iou_threshold : float, default 0.5
        The least IoU of a hit.
    threshold : float, optional
        Leave out predictions whose score is below this.
    paired : bool, default False
        Compare row i with row i, with no matching.
    measure : {"iou", "giou", "diou", "ciou"}, default "iou"
        The overlap that is reported. Matching always uses plain IoU.
    image : array-like, PIL image, tensor or path, optional
        The picture to draw on: grey, RGB or RGBA, with channels last or first. A file is turned
        upright, as its EXIF data says.
    normalized : bool, default False
        Whether coordinates are proportions of the image's width and height, and not pixels.
    values : bool, default True
        Label the boxes. A label hides no box's edge if there is a free place by its own box. Labels
        cover at most a tenth of the picture: they shorten, and then those of the most confident
        errors stay.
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
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "true", "pred", "shared", "found", "hit", "false alarm", "missed", "crowd",
        "edge", "picture", "callout", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the boxes' outlines, such as ``linewidth``.

    See Also
    --------
    evalplots.draw_mask_iou : The overlap of two masks.
    evalplots.plot_class_ap : A detector's average precision for each class.
    evalplots.metrics.box_iou : The overlap of each pair of boxes.
    evalplots.metrics.match_boxes : The numbers, with no figure.

    References
    ----------
    Lin, Maire, Belongie and others (2014). ECCV, 740–755.

    Examples
    --------
    >>> ax = ep.draw_iou([50, 50, 200, 200], [100, 100, 250, 250])
    >>> round(ep.results(ax)[0].mean_iou, 3)
    0.286
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    pixels = None if image is None else read_image(image, stated_size(true))
    if is_path(true) or is_path(pred):
        _check_options_for_files(true, pred, box_format, normalized)
        size = None if pixels is None else (pixels.shape[1], pixels.shape[0])
        true, pred, classes = read_label_files(true, pred, size, classes)
        box_format, normalized = "xyxy", False
    result = computed_or_ready(
        match_boxes,
        BoxMatch,
        true,
        pred,
        box_format=box_format,
        scores=scores,
        true_labels=true_labels,
        pred_labels=pred_labels,
        classes=classes,
        crowd=crowd,
        iou_threshold=iou_threshold,
        threshold=threshold,
        paired=paired,
        measure=measure,
    )
    normalized = normalized or (result._annotations.normalized and pixels is not None)
    result = _in_pixels(result, pixels, normalized)
    style = _read_box_style(style)
    left, top, right, bottom = _view(result, pixels, normalized)

    spec = picture_spec("boxes", right - left, bottom - top, pixels)
    if pixels is not None and isinstance(ax, Axes) and state_of(ax):
        _check_same_picture(ax, pixels)
    elif pixels is not None:
        spec = replace(spec, overlays=False)
    state = begin(BoxesLayer([Series("", result)]), spec, options)
    state.ax.grid(False)
    state.element(LineWeights).given |= style.keys()
    if not is_first_layer(state):  # more boxes for the same picture
        old_left, old_right = state.ax.get_xlim()
        old_bottom, old_top = state.ax.get_ylim()
        left, right = min(left, old_left), max(right, old_right)
        top, bottom = min(top, old_top), max(bottom, old_bottom)
    elif pixels is None and state.ax.images:  # the user's own imshow
        left, right = state.ax.get_xlim()
        bottom, top = state.ax.get_ylim()
    elif pixels is None:
        set_axis(state, "x", "", (left, right))
        set_axis(state, "y", "", (top, bottom))
    if pixels is not None:
        draw_picture(state, pixels)
    state.ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")

    _draw_boxes(state, result, style)
    if values:
        state.element(Callouts).items += islice(_labels(state, result), _MOST_LABELS)
    _add_notes(state, result, values)
    return close(state)


@tabulates(BoxMatch)
@dataclass
class BoxesLayer(Layer[BoxMatch]):
    """The matched boxes of one picture, as captions and tables describe them."""

    subject = "True and predicted boxes in one image"

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        (result,) = self.results
        if result.threshold is not None:
            yield tr("{}.", low_scores_note(tr, result.threshold, result._is_of_masks))

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        yield tr("Solid boxes are predicted, and dashed boxes true.")
        if series.result._is_of_masks:
            yield tr("{}.", tr("Masks are scored; their boxes are drawn"))
        if series.result.paired:
            return
        callouts: list[Any] = list(artists_of(state.ax, "callout"))
        labels = [label.get_text() for label in callouts if label.get_visible()]
        if series.result._annotations.scores is not None and any(map(_DECIMAL.search, labels)):
            yield tr("Numbers in labels are the detector's confidence, unless marked otherwise.")
        yield hit_sentence(tr, series.result.iou_threshold)

    def methods(self, tr: Translator, series: Series[BoxMatch]) -> Iterator[Statement]:
        if series.result.paired:
            sentence = (
                "Each predicted box was compared with the true box that it was paired with, by {}."
            )
        elif series.result._is_of_masks:
            sentence = (
                "In single images, each predicted mask was matched with at most one true mask,"
                " by {}."
            )
        else:
            sentence = (
                "In single images, each predicted box was matched with at most one true box, by {}."
            )
        yield Statement(Topic.DATA, tr(sentence, tr.overlap(series.result.measure)))

    def records(self, table: TableWriter, series: Series[BoxMatch]) -> Iterator[Record]:
        tr, result = table.tr, series.result
        cells = Cells()
        if not result.paired:
            counts = {tr("Hit"): result.tp, tr("False alarm"): result.fp, tr("Missed"): result.fn}
            cells = {header: tr.count(count) for header, count in counts.items()}
        decimals = decimals_for([*result.ious, result.mean_iou])
        mean_header = tr("Mean {} {}", tr.overlap(result.measure), "").strip()
        cells[mean_header] = tr.score(result.mean_iou, decimals)
        # Two pictures may well have the same counts.
        yield Record(series.name, None, cells, may_join=False)

    def table_notes(self, tr: Translator, series: Series[BoxMatch]) -> Iterator[str]:
        if series.result._is_of_masks:
            yield tr("{}.", tr("Masks are scored, and not boxes"))


def _check_options_for_files(true: Any, pred: Any, box_format: str, normalized: bool) -> None:
    """Refuse a format that is not the label files' own, or not that of the boxes beside one."""
    are_yolo = all(is_path(side) and str(side).endswith(".txt") for side in (true, pred))
    if are_yolo and box_format in ("xyxy", "cxcywh"):
        return
    if box_format != "xyxy" or normalized:
        raise ValueError(
            "A label file has its own format, and boxes beside one must be corners in pixels. "
            "Leave out box_format= and normalized=."
        )


def _check_same_picture(ax: Axes, pixels: Array) -> None:
    """Refuse an Axes whose last image differs from `pixels`."""
    if any(not np.array_equal(image.get_array(), pixels) for image in ax.images[-1:]):  # type: ignore[arg-type]
        raise ValueError("ax already holds another image's boxes. Pass another Axes, or clear it.")


def _in_pixels(result: BoxMatch, pixels: Array | None, normalized: bool) -> BoxMatch:
    """Scale normalised boxes to the picture, and check that `normalized` fits their range."""
    annotations = result._annotations
    reach = max(annotations.true.max(initial=0), annotations.pred.max(initial=0))
    if normalized and reach > 2:
        raise ValueError(
            f"normalized=True means proportions of the image, but a box reaches {reach:g}."
        )
    if pixels is None:
        return result
    height, width = pixels.shape[:2]
    if normalized:
        return result._scaled(width, height)
    if 0 < reach <= 1.05 and min(height, width) > 8:
        warn("Every box lies within the image's first pixel. Did you mean normalized=True?")
    return result


def _read_box_style(style: ArtistProps) -> ArtistProps:
    """Check the user's extra keywords. A `color` is the outlines', as it would fill the boxes."""
    if "color" in style:
        if not is_color_like(style["color"]):
            raise ValueError(f"color= takes one colour for all outlines; got {style['color']!r}.")
        style = {"edgecolor": style.pop("color"), **style}
    return read_style(style, PolyCollection([]))


def _view(result: BoxMatch, pixels: Array | None, normalized: bool) -> list[float]:
    """Return the left, top, right and bottom of the area to show.

    It holds the picture and all boxes. With no picture, it holds the boxes and a margin.
    """
    annotations = result._annotations
    boxes = np.concatenate([annotations.true, annotations.pred[annotations.pred_is_kept]])
    has_frame = pixels is not None or normalized or not len(boxes)
    if has_frame:
        height, width = (1, 1) if pixels is None else pixels.shape[:2]
        boxes = np.vstack([boxes, [0, 0, width, height]])
    low = boxes[:, :2].min(axis=0)
    high = boxes[:, 2:].max(axis=0)
    extent = (high - low).max()
    if has_frame:
        margin = 0
    elif extent > 1e-9:
        margin = 0.15 * extent
    else:
        margin = 1
    return [*(low - margin).tolist(), *(high + margin).tolist()]


def _by_kind(result: BoxMatch) -> dict[str, Array]:
    """Sort the boxes that are drawn into the kinds of `_KINDS`."""
    annotations = result._annotations
    outcomes = np.array(result.outcomes, dtype=object)
    if result.paired:
        return {"true": annotations.true, "pred": annotations.pred}
    is_false = np.isin(outcomes, [*_REASONS, "poor localisation"])
    on_crowds = annotations.pred[outcomes == "crowd"]
    return {
        "found": annotations.true[result.matches[outcomes == "hit"]],
        "hit": annotations.pred[outcomes == "hit"],
        "false alarm": annotations.pred[is_false],
        "missed": annotations.true[result.missed],
        "crowd": np.concatenate([annotations.true[annotations.true_is_ignored], on_crowds]),
    }


def _corners(boxes: Array) -> Any:
    """Return the four vertices of each box, with shape (boxes, 4, 2)."""
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def _intersections(true: Array, pred: Array) -> Array:
    """Return the box that each pair shares. It is inverted if the pair does not overlap."""
    return np.hstack([np.maximum(true, pred)[:, :2], np.minimum(true, pred)[:, 2:]])


def _role_style(state: AxesState, kind: str) -> ArtistProps:
    """What `styles=` says of one kind of box, which its label and its legend entry follow."""
    return state.element(RoleStyles).styles.get(kind, {})


def _draw_boxes(state: AxesState, result: BoxMatch, style: ArtistProps) -> None:
    """Draw the outlines of all boxes by kind, and add their legend."""
    kinds = _by_kind(result)
    box_count = sum(len(boxes) for boxes in kinds.values())
    width = line_width() * float(np.interp(box_count, [4, 40, 400], [1, 0.75, 0.35]))
    if result.paired:
        shared = _intersections(result._annotations.true, result._annotations.pred)
        has_area = (shared[:, 2:] > shared[:, :2]).all(axis=1)
        tint = _SHARED_ON_DARK if _is_on_dark_picture(state) else _SHARED
        shared_props = tint | {"linewidth": 0, "zorder": 1.8, "gid": "evalplots:shared"}
        _add_rectangles(state.ax, shared[has_area], shared_props)

    is_on_picture = _is_on_picture(state)
    outlines = state.element(Callouts).outlines
    for kind in sorted(kinds, key=_STACKING.index):
        props = _props_on_paper(state, kind)
        if is_on_picture:
            props["edgecolor"] = _KINDS[kind].color
        if is_on_picture and _is_visible(state, kind):
            # A dark edge keeps an outline visible on every photograph. It lies under all outlines.
            edge = {"gid": "evalplots:edge", "edgecolor": "0.15", "zorder": 1.9}
            edge["linewidth"] = 1.7 * style.get("linewidth", width)
            outlines += _add_rectangles(state.ax, kinds[kind], edge)
        props = {"gid": f"evalplots:{kind}", "linewidth": width} | props
        outlines += _add_rectangles(state.ax, kinds[kind], props | style | _role_style(state, kind))
    _add_legend(state, result, kinds, style)


def _is_on_picture(state: AxesState) -> bool:
    """Whether the boxes lie on an image that is not blank."""
    return any(np.ptp(image.get_array()) for image in state.ax.images)  # type: ignore[arg-type]


def _is_on_dark_picture(state: AxesState) -> bool:
    """Whether the boxes lie on an image so dark that only a pale tint shows on it."""
    if not state.ax.images:
        return False
    image = state.ax.images[-1]
    sample = np.asarray(image.get_array())[::8, ::8]
    return bool(image.to_rgba(sample)[..., :3].mean() < 0.65)


def _is_visible(state: AxesState, kind: str) -> bool:
    """Whether `styles=` leaves this kind of box visible."""
    return bool(_role_style(state, kind).get("visible", True))


def _props_on_paper(state: AxesState, kind: str) -> ArtistProps:
    """Return a kind's default outline on a plain background, where yellow must be darker."""
    return {
        "edgecolor": state.style.readable(_KINDS[kind].color, 2.2),
        "linestyle": TRUE_DASHES if _KINDS[kind].is_true else "-",
    }


def _add_rectangles(ax: Axes, boxes: Array, props: ArtistProps) -> list[PolyCollection]:
    """Add the boxes to the Axes, and return what was added: one collection, or none."""
    if not len(boxes):
        return []
    outlines = PolyCollection(_corners(boxes), facecolor="none", joinstyle="miter")
    outlines.set(**{"zorder": 2, "in_layout": False} | props)
    ax.add_collection(outlines, autolim=False)
    return [outlines]


def _add_legend(
    state: AxesState, result: BoxMatch, kinds: dict[str, Array], style: ArtistProps
) -> None:
    """Add an entry for each visible kind of box, with the counts of hits and errors."""
    tr = translator(state)
    key: dict[str, ArtistProps] = {}
    counts = {}
    for kind, boxes in kinds.items():
        name = _KINDS[kind].name
        if not name or not _is_visible(state, kind):
            continue
        if kind == "crowd" and not len(boxes):
            continue
        if kind == "crowd" and not result._annotations.crowd.any():
            name = "Ignored"
        props = _props_on_paper(state, kind) | style | _role_style(state, kind)
        key[tr(name)] = {
            "color": props["edgecolor"],
            "linestyle": props["linestyle"],
            "linewidth": line_width(),
        }
        if kind in ("hit", "false alarm", "missed"):
            counts[tr(name)] = tr.count(len(boxes))
    if result.paired:
        key[tr("Intersection")] = _SHARED
    add_key(state, key, counts)


def _labels(state: AxesState, result: BoxMatch) -> Iterator[Callout]:
    """Yield the boxes' labels, the most important first.

    Errors come before hits, since they are what the picture is for.
    """
    tr = translator(state)
    annotations = result._annotations
    measure = tr.overlap(result.measure)
    decimals = decimals_for(result.ious)
    names = [escape_mathtext(name) for name in annotations.names] or [""]
    scores = annotations.scores
    if scores is None:
        order = np.arange(len(annotations.pred))
    else:
        order = np.argsort(-scores, kind="stable")

    is_on_picture = result.paired and _is_on_picture(state)
    hits = []
    for index in order.tolist():
        outcome = result.outcomes[index]
        box = annotations.pred[index]
        name = names[annotations.pred_labels[index]]
        value = tr.score(result.ious[index], decimals)
        overlap = f"{measure} {value}"
        score = "" if scores is None else tr.score(scores[index], 2)
        if result.paired:
            true_name = names[annotations.true_labels[index]]
            if true_name != name:
                name = f"{true_name} → {name}"
            text = f"{name}\n{overlap}".strip()
            yield _pair_label(state, result, index, text, value, is_on_picture)
        elif outcome == "hit":
            found = annotations.true[result.matches[index]]
            hits.append(_box_label(state, [box, found], "hit", name, score, overlap))
        elif outcome not in ("crowd", "low score"):
            reason = tr(_REASONS[outcome]) if outcome in _REASONS else overlap
            yield _box_label(state, [box], "false alarm", name, score, reason)
    if not result.paired:
        for index in result.missed.tolist():
            name = names[annotations.true_labels[index]] or tr("Missed")
            yield _box_label(state, [annotations.true[index]], "missed", name)
    yield from hits


def _box_label(
    state: AxesState, boxes: list[Array], kind: str, name: str, score: str = "", reason: str = ""
) -> Callout:
    """Return a label for an edge of one of `boxes`, with other wordings for when room is scarce."""
    name_and_score = f"{name} {score}".strip()
    parts = list(filter(None, [name_and_score, reason]))
    shorter = name_and_score or reason
    wordings = [", ".join(parts), ",\n".join(parts), shorter, name or shorter]
    color = _role_style(state, kind).get("edgecolor", _KINDS[kind].color)
    return Callout(wordings, _corners(boxes[0][None]), color=color, filled=True, boxes=boxes)


def _pair_label(
    state: AxesState, result: BoxMatch, index: int, text: str, short: str, is_on_picture: bool
) -> Callout:
    """Return a pair's label: `text`, or `short` if need be.

    It goes in the middle of the intersection, but to an edge if it would hide a picture there.
    """
    annotations = result._annotations
    true, pred = annotations.true[[index]], annotations.pred[[index]]
    centre = _intersections(true, pred).reshape(2, 2).mean(axis=0)
    return Callout(
        [text, short],
        centre,
        align=(0, 0) if is_on_picture else (0.5, 0.5),
        color=state.style.facecolor,
        filled=True,
        note=text.replace("\n", " ") if len(annotations.pred) == 1 else "",
        boxes=[pred, true],
    )


def _add_notes(state: AxesState, result: BoxMatch, values: bool) -> None:
    """Write the mean overlap and the rule for a hit under the picture.

    `values` says whether the boxes have labels, in which case a lone pair needs no mean.
    """
    tr = translator(state)
    notes = state.element(Footnote)
    measure = tr.overlap(result.measure)
    decimals = decimals_for([*result.ious, result.mean_iou])
    mean = tr.score(result.mean_iou, decimals)
    if result.paired:
        if len(result.outcomes) != 1 or not values:
            add_score(state, tr("Mean {} {}", measure, mean))
        return
    rule = tr("Hit at {} ≥ {}", tr.overlap("iou"), tr.plain(f"{result.iou_threshold:g}"))
    if result.threshold is not None:
        rule = tr("{}, {}", rule, tr("score ≥ {}", tr.plain(result.threshold)))
    notes.add(tr("Solid: predicted; dashed: true"), topic="dashes")
    notes.add(rule, topic="hits")
    if result._is_of_masks:
        notes.add(tr("Masks are scored; their boxes are drawn"), topic="masks")
    if "hit" in result.outcomes:
        score = tr("Mean {} of hits {}", measure, mean)
        if result._is_of_masks:
            score = tr("Mean mask {} of hits {}", measure, mean)
        if is_alone(state.ax):
            notes.add(score)
        else:
            add_score(state, score)
