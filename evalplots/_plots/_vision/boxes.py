"""True and predicted boxes, and what became of each."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from evalplots._canvas import artists
from evalplots._canvas.axes import finalize_axes, prepare_axes, results
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared import numbers
from evalplots._plots._shared.arguments import result_of
from evalplots._plots._shared.translations import Translator
from evalplots._plots._vision import picture
from evalplots._plots._vision.images import read_image
from evalplots._typing import Array, BoxFormat, ClassNames, Data, Font, Lang, Overlap
from evalplots._validation import warn
from evalplots.metrics import BoxMatch, match_boxes
from evalplots.metrics._result import Result

# Each kind of box has its name, its colour and dashes of its own.
_KINDS: dict[str, tuple[str, Any, Any]] = {
    "true": ("Ground truth", picture.BLUE, "-"),
    "pred": ("Prediction", picture.ORANGE, (0, (4, 1.5))),
    "hit": ("Hit", picture.GREEN, "-"),
    "found": ("Ground truth", picture.SKY, (0, (1, 1))),
    "missed": ("Missed", picture.YELLOW, (0, (2.5, 1.5))),
    "duplicate": ("Duplicate", picture.PURPLE, (0, (5, 1.2, 1, 1.2))),
    "wrong class": ("Wrong class", picture.VERMILION, (0, (7, 2))),
    "poor localisation": ("Poor localisation", picture.ORANGE, (0, (3, 1, 1, 1, 1, 1))),
    "background": ("Background", picture.BLUE, (0, (1.5, 2.5))),
    "crowd": ("Crowd, ignored", picture.GREY, (0, (0.6, 2))),
}
_SHARED: artists.ArtistProps = {"facecolor": picture.GREEN, "alpha": 0.35}
_MOST_LABELS = 200


def draw_iou(
    true: Data | Result,
    pred: Data | None = None,
    *,
    image: ArrayLike | None = None,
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
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw true and predicted boxes: their overlap, the misses, and each false alarm's reason.

    Parameters
    ----------
    true, pred : array-like or dict
        Four numbers, or rows of four; or a dict of ``boxes``, ``labels`` and ``scores`` (or
        ``iscrowd`` and ``ignore``), as torchvision uses. Two bare boxes are always a pair.
    box_format : {"xyxy", "xywh", "cxcywh"}, default "xyxy"
        Two corners; the top left corner and the size; or the centre and the size.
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
    image : array-like, PIL image or tensor, optional
        The picture to draw on: grey, RGB or RGBA, with channels last or first.
    normalized : bool, default False
        Whether coordinates are proportions of the image's width and height, and not pixels.
    values : bool, default True
        Label each box. Of more than 200 labels, those of errors go first.
    ax : Axes, optional
        Where to draw. The default is the current Axes if the plot can join what is there,
        and otherwise a new figure.
    title : str, optional
        The title; mathtext works.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the library's own words, and the region of CJK glyph forms.
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the boxes' outlines, such as ``linewidth``.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Examples
    --------
    >>> ax = ep.draw_iou([50, 50, 200, 200], [100, 100, 250, 250])
    >>> round(ep.results(ax)[0].mean_iou, 3)
    0.286
    """
    compute = partial(match_boxes, box_format=box_format, scores=scores, crowd=crowd, paired=paired)
    compute = partial(compute, true_labels=true_labels, pred_labels=pred_labels, classes=classes)
    compute = partial(compute, iou_threshold=iou_threshold, threshold=threshold, measure=measure)
    result = result_of(BoxMatch, compute, true, pred)
    pixels = None if image is None else read_image(image)
    result = _in_pixels(result, pixels, normalized)
    style = artists.read_style(style, PolyCollection([]))
    left, top, right, bottom = _view(result, pixels, normalized)

    spec = picture.picture_spec("boxes", right - left, bottom - top, pixels)
    if pixels is not None and isinstance(ax, Axes) and results(ax):
        _check_same_picture(ax, pixels)
    elif pixels is not None:
        spec = replace(spec, overlays=False)
    state = prepare_axes(spec, ax, title, lang, font)
    state.ax.grid(False)
    if state.results:  # more boxes for the same picture
        (x0, x1), (y1, y0) = state.ax.get_xlim(), state.ax.get_ylim()
        left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
    elif pixels is None and state.ax.images:  # the user's own imshow
        (left, right), (bottom, top) = state.ax.get_xlim(), state.ax.get_ylim()
    elif pixels is None:
        artists.set_axis(state, "x", "", (left, right))
        artists.set_axis(state, "y", "", (top, bottom))
    if pixels is not None:
        picture.draw_picture(state, pixels)
    state.ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")

    picture.add_legend_below(state, _draw_boxes(state, result, style))
    if values:
        state.element(Callouts).items += list(_labels(Translator(state.lang), result))[
            :_MOST_LABELS
        ]
    if len(result.outcomes) != 1 or not (result.paired and values):
        state.element(Footnote).add(*_summary(Translator(state.lang), result))
    return finalize_axes(state, [result])


def _check_same_picture(ax: Axes, pixels: Array) -> None:
    if any(not np.array_equal(image.get_array(), pixels) for image in ax.images[-1:]):  # type: ignore[arg-type]
        raise ValueError("ax already holds another image's boxes. Pass another Axes, or clear it.")


def _in_pixels(result: BoxMatch, pixels: Array | None, normalized: bool) -> BoxMatch:
    reach = max(
        boxes.max(initial=0) for boxes in (result.annotations.true, result.annotations.pred)
    )
    if normalized and reach > 2:
        raise ValueError(
            f"normalized=True means proportions of the image, but a box reaches {reach:g}."
        )
    if pixels is None:
        return result
    if not normalized and 0 < reach <= 1.05 and min(pixels.shape[:2]) > 8:
        warn("Every box lies within the image's first pixel. Did you mean normalized=True?")
    return result.scaled(*pixels.shape[1::-1]) if normalized else result


def _view(result: BoxMatch, pixels: Array | None, normalized: bool) -> list[float]:
    """Left, top, right and bottom: the picture and all boxes, or the boxes and some air."""
    annotations = result.annotations
    boxes = [annotations.true, annotations.pred[annotations.kept]]
    if pixels is not None or normalized or not sum(map(len, boxes)):
        boxes.append(np.array([[0, 0, *((1, 1) if pixels is None else pixels.shape[1::-1])]]))
    every = np.concatenate(boxes)
    low, high = every[:, :2].min(axis=0), every[:, 2:].max(axis=0)
    air = 0 if len(boxes) == 3 else 0.15 * (high - low).max() if (high - low).max() > 1e-9 else 1
    return [*(low - air).tolist(), *(high + air).tolist()]


def _by_kind(result: BoxMatch) -> dict[str, Array]:
    annotations, outcomes = result.annotations, np.array(result.outcomes, dtype=object)
    if result.paired:
        return {"true": annotations.true, "pred": annotations.pred}
    kinds = {
        kind: annotations.pred[outcomes == kind] for kind in _KINDS if kind not in ("true", "pred")
    }
    kinds["found"] = annotations.true[result.matches[outcomes == "hit"]]
    kinds["missed"] = annotations.true[result.missed]
    kinds["crowd"] = np.concatenate([annotations.true[annotations.ignored], kinds["crowd"]])
    return kinds


def _corners(boxes: Array) -> Any:
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def _intersections(true: Array, pred: Array) -> Array:
    return np.hstack([np.maximum(true, pred)[:, :2], np.minimum(true, pred)[:, 2:]])


def _draw_boxes(state: AxesState, result: BoxMatch, style: artists.ArtistProps) -> list[Entry]:
    tr, ax, annotations = Translator(state.lang), state.ax, result.annotations
    kinds = _by_kind(result)
    every = np.concatenate(list(kinds.values()))
    width = artists.line_width(state) * float(np.interp(len(every), [4, 40, 400], [1.2, 0.85, 0.4]))
    on_picture = any(np.ptp(image.get_array()) for image in ax.images)  # type: ignore[arg-type]
    layers: list[tuple[Array, artists.ArtistProps]] = []
    if result.paired:
        shared = _intersections(annotations.true, annotations.pred)
        shared = shared[(shared[:, 2:] > shared[:, :2]).all(axis=1)]
        layers.append((shared, _SHARED | {"linewidth": 0, "gid": "evalplots:shared"}))
    entries = []
    for kind, boxes in kinds.items():
        name, color, dashes = _KINDS[kind]
        name = "Ignored" if kind == "crowd" and not annotations.crowd.any() else name
        props = {"edgecolor": color, "linestyle": dashes, "linewidth": width} | style
        if on_picture or color == picture.YELLOW:
            layers.append((boxes, _underlay(color, dashes, width)))
        layers.append((boxes, {"gid": f"evalplots:{kind}"} | props))
        counted = kind not in ("true", "pred", "found", "crowd")
        if len(boxes) or kind in ("hit", "missed"):
            sample = {"color": props["edgecolor"], "linestyle": props["linestyle"]}
            line = artists.add_line(state, [], [], linewidth=artists.line_width(state), **sample)
            entries.append(Entry(line, tr(name), f"{len(boxes):,}" if counted else ""))
    for boxes, props in layers:
        if len(boxes):
            outlines = PolyCollection(_corners(boxes), facecolor="none", joinstyle="miter")
            outlines.set(**{"zorder": 2, "in_layout": False} | props)
            ax.add_collection(outlines, autolim=False)
    if result.paired:
        entries.append(Entry(artists.add_swatch(state, **_SHARED), tr("Intersection")))
    return entries


def _underlay(color: Any, dashes: Any, width: float) -> artists.ArtistProps:
    """A contrasting edge, which keeps an outline visible on every photograph."""
    wider = 1.6 * width
    if dashes != "-":  # dashes are measured in line widths
        dashes = (0, tuple(length * width / wider for length in dashes[1]))
    edge = "white" if color == picture.BLUE else "0.15"
    return {"edgecolor": edge, "linewidth": wider, "linestyle": dashes}


def _labels(tr: Translator, result: BoxMatch) -> Iterator[Callout]:
    """Errors first, since they are what the picture is for."""
    annotations, measure = result.annotations, tr.overlap(result.measure)
    decimals = numbers.decimals_for(result.ious)
    names = [escape_mathtext(name) for name in annotations.names] or [""]

    def label(box: Array, kind: str, words: list[str], brief: str) -> Callout:
        text, corner = " ".join(filter(None, words)), (box[0], box[1])
        return Callout(text, corner, (0, 0), 0, _KINDS[kind][1], True, scale=0.8, brief=brief)

    for index in [] if result.paired else result.missed.tolist():
        name = names[annotations.true_labels[index]]
        yield label(annotations.true[index], "missed", [name, tr("Missed").lower()], name)
    for index in sorted(range(len(annotations.pred)), key=lambda i: result.outcomes[i] == "hit"):
        outcome, box = result.outcomes[index], annotations.pred[index]
        name = names[annotations.pred_labels[index]]
        value = numbers.proportion(result.ious[index], decimals)
        score = (
            "" if annotations.scores is None else numbers.proportion(annotations.scores[index], 2)
        )
        if result.paired:
            truth = names[annotations.true_labels[index]]
            name = name if truth == name else f"{truth} → {name}"
            left, top, right, bottom = _intersections(annotations.true[[index]], box[None])[0]
            centre, text = ((left + right) / 2, (top + bottom) / 2), f"{measure} {value}"
            yield Callout(f"{name}\n{text}".strip(), centre, (0.5, 0.5), 0, scale=1.1, brief=value)
        elif outcome == "hit":
            yield label(box, outcome, [name, f"{measure} {value}"], value)
        elif outcome not in ("crowd", "low score"):
            reason = tr(_KINDS[outcome][0]).lower()
            yield label(box, outcome, [name, score, reason], name or reason)


def _summary(tr: Translator, result: BoxMatch) -> list[str]:
    measure = tr.overlap(result.measure)
    mean = numbers.proportion(
        result.mean_iou, numbers.decimals_for([*result.ious, result.mean_iou])
    )
    if result.paired:
        return [tr("Mean {} {}", measure, mean)]
    rule = tr("Hit: {} ≥ {}", tr.overlap("iou"), f"{result.iou_threshold:g}")
    return [rule, tr("Mean {} of hits {}", measure, mean)]
