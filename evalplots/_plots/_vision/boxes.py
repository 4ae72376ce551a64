"""True and predicted boxes, and what became of each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike

from evalplots._canvas.artists import ArtistProps, line_width, read_style, set_axis
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.roles import RoleStyles
from evalplots._canvas.elements.weights import LineWeights
from evalplots._canvas.state import AxesState, is_alone, state_of
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.images import read_image
from evalplots._plots._shared.detectors import hit_sentence, low_scores_note
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import Layer, Series, begin, is_first_layer, tabulates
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
    Font,
    Lang,
    LegendPlace,
    Overlap,
    Styles,
)
from evalplots._validation import warn
from evalplots.metrics import BoxMatch, match_boxes
from evalplots.metrics._ready import computed_or_ready
from evalplots.metrics._result import Result

# Each kind of box has its name in the legend, its colour, and whether it is a true one.
_KINDS: dict[str, tuple[str, Any, bool]] = {
    "true": ("Ground truth", HIT, True),
    "pred": ("Prediction", FALSE_ALARM, False),
    "found": ("", HIT, True),
    "hit": ("Hit", HIT, False),
    "false alarm": ("False alarm", FALSE_ALARM, False),
    "missed": ("Missed", MISS, True),
    "crowd": ("Crowd, ignored", GREY, True),
}
# A box that is only poorly placed is labelled with its overlap.
_REASONS = {
    "duplicate": "duplicate",
    "wrong class": "wrong class",
    "both": "class and localisation",
    "background": "background",
}
_SHARED: ArtistProps = {"facecolor": GREY, "alpha": 0.3}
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
    true, pred : array-like or dict
        Four numbers, or rows of four; or a dict of ``boxes``, ``labels`` and ``scores`` (or
        ``iscrowd`` and ``ignore``), as torchvision uses. Two bare boxes are always a pair.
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
    image : array-like, PIL image or tensor, optional
        The picture to draw on: grey, RGB or RGBA, with channels last or first.
    normalized : bool, default False
        Whether coordinates are proportions of the image's width and height, and not pixels.
    values : bool, default True
        Label the boxes. Labels cover at most a tenth of the picture: they shorten, and then those
        of the most confident errors stay.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "true", "pred", "shared", "found", "hit", "false alarm", "missed", "crowd",
        "edge", "picture", "callout", "legend" and "note".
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
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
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
    pixels = None if image is None else read_image(image)
    normalized = normalized or (result._annotations.normalized and pixels is not None)
    result = _in_pixels(result, pixels, normalized)
    style = read_style(style, PolyCollection([]))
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
        (x0, x1), (y1, y0) = state.ax.get_xlim(), state.ax.get_ylim()
        left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
    elif pixels is None and state.ax.images:  # the user's own imshow
        (left, right), (bottom, top) = state.ax.get_xlim(), state.ax.get_ylim()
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
    subject = "True and predicted boxes"

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        (result,) = self.results
        if result.threshold is not None:
            yield tr("{}.", low_scores_note(tr, result.threshold))

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        yield tr("Solid: predicted. Dashed: true.")
        if not series.result.paired:
            yield hit_sentence(tr, series.result.iou_threshold)

    def records(self, table: TableWriter, series: Series[BoxMatch]) -> Iterator[Record]:
        tr, result = table.tr, series.result
        cells = Cells()
        if not result.paired:
            counts = {tr("Hit"): result.tp, tr("False alarm"): result.fp, tr("Missed"): result.fn}
            cells = {header: tr.count(count) for header, count in counts.items()}
        decimals = decimals_for([*result.ious, result.mean_iou])
        cells[tr("Mean {} {}", tr.overlap(result.measure), "").strip()] = tr.score(
            result.mean_iou, decimals
        )
        yield Record(series.name, None, cells)


def _check_same_picture(ax: Axes, pixels: Array) -> None:
    if any(not np.array_equal(image.get_array(), pixels) for image in ax.images[-1:]):  # type: ignore[arg-type]
        raise ValueError("ax already holds another image's boxes. Pass another Axes, or clear it.")


def _in_pixels(result: BoxMatch, pixels: Array | None, normalized: bool) -> BoxMatch:
    reach = max(
        boxes.max(initial=0) for boxes in (result._annotations.true, result._annotations.pred)
    )
    if normalized and reach > 2:
        raise ValueError(
            f"normalized=True means proportions of the image, but a box reaches {reach:g}."
        )
    if pixels is None:
        return result
    if not normalized and 0 < reach <= 1.05 and min(pixels.shape[:2]) > 8:
        warn("Every box lies within the image's first pixel. Did you mean normalized=True?")
    return result._scaled(*pixels.shape[1::-1]) if normalized else result


def _view(result: BoxMatch, pixels: Array | None, normalized: bool) -> list[float]:
    """Left, top, right and bottom: the picture and all boxes, or the boxes and some air."""
    annotations = result._annotations
    boxes = [annotations.true, annotations.pred[annotations.kept]]
    if pixels is not None or normalized or not sum(map(len, boxes)):
        boxes.append(np.array([[0, 0, *((1, 1) if pixels is None else pixels.shape[1::-1])]]))
    every = np.concatenate(boxes)
    low, high = every[:, :2].min(axis=0), every[:, 2:].max(axis=0)
    air = 0 if len(boxes) == 3 else 0.15 * (high - low).max() if (high - low).max() > 1e-9 else 1
    return [*(low - air).tolist(), *(high + air).tolist()]


def _by_kind(result: BoxMatch) -> dict[str, Array]:
    annotations, outcomes = result._annotations, np.array(result.outcomes, dtype=object)
    if result.paired:
        return {"true": annotations.true, "pred": annotations.pred}
    is_false = np.isin(outcomes, [*_REASONS, "poor localisation"])
    on_crowds = annotations.pred[outcomes == "crowd"]
    return {
        "found": annotations.true[result.matches[outcomes == "hit"]],
        "hit": annotations.pred[outcomes == "hit"],
        "false alarm": annotations.pred[is_false],
        "missed": annotations.true[result.missed],
        "crowd": np.concatenate([annotations.true[annotations.ignored], on_crowds]),
    }


def _corners(boxes: Array) -> Any:
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def _intersections(true: Array, pred: Array) -> Array:
    return np.hstack([np.maximum(true, pred)[:, :2], np.minimum(true, pred)[:, 2:]])


def _own_style(state: AxesState, kind: str) -> ArtistProps:
    """What `styles=` says of one kind of box, which its label and its legend entry follow."""
    return state.element(RoleStyles).styles.get(kind, {})


def _draw_boxes(state: AxesState, result: BoxMatch, style: ArtistProps) -> None:
    tr, ax, annotations = translator(state), state.ax, result._annotations
    kinds = _by_kind(result)
    every = np.concatenate(list(kinds.values()))
    width = line_width() * float(np.interp(len(every), [4, 40, 400], [1, 0.75, 0.35]))
    on_picture = any(np.ptp(image.get_array()) for image in ax.images)  # type: ignore[arg-type]
    layers: list[tuple[Array, ArtistProps]] = []
    if result.paired:
        shared = _intersections(annotations.true, annotations.pred)
        shared = shared[(shared[:, 2:] > shared[:, :2]).all(axis=1)]
        layers.append((shared, _SHARED | {"linewidth": 0, "gid": "evalplots:shared"}))
    key, counts = {}, {}
    for kind, boxes in kinds.items():
        name, color, is_true = _KINDS[kind]
        name = "Ignored" if kind == "crowd" and not annotations.crowd.any() else name
        dashes = TRUE_DASHES if is_true else "-"
        on_paper = state.style.readable(color, 2.2)  # yellow needs to be darker there
        props = {"edgecolor": color if on_picture else on_paper, "linestyle": dashes} | style
        own = _own_style(state, kind)
        props |= own
        if on_picture and own.get(
            "visible", True
        ):  # a dark edge keeps an outline visible on every photograph
            edge = {
                "gid": "evalplots:edge",
                "edgecolor": "0.15",
                "linewidth": 1.7 * style.get("linewidth", width),
            }
            layers.append((boxes, edge))
        layers.append((boxes, {"gid": f"evalplots:{kind}", "linewidth": width} | props))
        if name and own.get("visible", True) and (len(boxes) or kind != "crowd"):
            sample = {
                "color": (style | own).get("edgecolor", on_paper),
                "linestyle": props["linestyle"],
            }
            key[tr(name)] = sample | {"linewidth": line_width()}
            if kind in ("hit", "false alarm", "missed"):
                counts[tr(name)] = tr.count(len(boxes))
    for boxes, props in layers:
        if len(boxes):
            outlines = PolyCollection(_corners(boxes), facecolor="none", joinstyle="miter")
            outlines.set(**{"zorder": 2, "in_layout": False} | props)
            ax.add_collection(outlines, autolim=False)
    if result.paired:
        key[tr("Intersection")] = _SHARED
    add_key(state, key, counts)


def _labels(state: AxesState, result: BoxMatch) -> Iterator[Callout]:
    """Errors first, since they are what the picture is for; and the most confident of those."""
    tr, annotations = translator(state), result._annotations
    measure, decimals = tr.overlap(result.measure), decimals_for(result.ious)
    names = [escape_mathtext(name) for name in annotations.names] or [""]

    def label(box: Array, kind: str, name: str, score: str = "", reason: str = "") -> Callout:
        scored = f"{name} {score}".strip()
        wordings = [
            ", ".join(filter(None, [scored, reason])),
            scored or reason,
            name or scored or reason,
        ]
        corners = box[[0, 1, 0, 3, 2, 1, 2, 3]]
        return Callout(
            wordings,
            corners,
            color=_own_style(state, kind).get("edgecolor", _KINDS[kind][1]),
            filled=True,
        )

    hits, scores = [], annotations.scores
    for index in (
        range(len(annotations.pred)) if scores is None else np.argsort(-scores, kind="stable")
    ):
        outcome, box = result.outcomes[index], annotations.pred[index]
        name = names[annotations.pred_labels[index]]
        value = tr.score(result.ious[index], decimals)
        score, overlap = (
            "" if scores is None else tr.score(scores[index], 2),
            f"{measure} {value}",
        )
        if result.paired:
            truth = names[annotations.true_labels[index]]
            text = f"{name if truth == name else f'{truth} → {name}'}\n{overlap}".strip()
            centre = _intersections(annotations.true[[index]], box[None]).reshape(2, 2).mean(axis=0)
            note = text.replace("\n", " ") if len(annotations.pred) == 1 else ""
            yield Callout(
                [text, value], centre, color=state.style.facecolor, filled=True, note=note
            )
        elif outcome == "hit":
            hits.append(label(box, outcome, name, score, overlap))
        elif outcome not in ("crowd", "low score"):
            reason = tr(_REASONS[outcome]) if outcome in _REASONS else overlap
            yield label(box, "false alarm", name, score, reason)
    for index in [] if result.paired else result.missed.tolist():
        yield label(
            annotations.true[index], "missed", names[annotations.true_labels[index]] or tr("Missed")
        )
    yield from hits


def _add_notes(state: AxesState, result: BoxMatch, values: bool) -> None:
    tr, notes = translator(state), state.element(Footnote)
    measure, decimals = (
        tr.overlap(result.measure),
        decimals_for([*result.ious, result.mean_iou]),
    )
    mean = tr.score(result.mean_iou, decimals)
    if result.paired:
        if len(result.outcomes) != 1 or not values:
            add_score(state, tr("Mean {} {}", measure, mean))
        return
    rule = tr("Hit at {} ≥ {}", tr.overlap("iou"), tr.plain(f"{result.iou_threshold:g}"))
    if result.threshold is not None:
        rule = tr("{}, {}", rule, tr("score ≥ {}", tr.plain(result.threshold)))
    notes.add(tr("Solid: predicted. Dashed: true."), topic="dashes")
    notes.add(rule, topic="hits")
    if "hit" in result.outcomes:
        score = tr("Mean {} of hits {}", measure, mean)
        if is_alone(state.ax):
            notes.add(score)
        else:
            add_score(state, score)
