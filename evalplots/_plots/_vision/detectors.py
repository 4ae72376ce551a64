"""Detectors on a whole data set: AP by class, and errors by reason."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.artists import UNIT
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.state import AxesState
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._inputs.options import read_count
from evalplots._inputs.scored_models import under_label
from evalplots._plots._shared.arguments import refuse_options
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.detectors import (
    ap_label,
    class_ap_records,
    counted_boxes_sentence,
    images_of,
    low_scores_note,
    matching_sentences,
    matching_statements,
    mean_ap_statement,
    scope_of_boxes,
    scope_sentences,
    with_iou_type,
)
from evalplots._plots._shared.footnotes import close, note_absent
from evalplots._plots._shared.layer import (
    Layer,
    ModelCases,
    Series,
    Statement,
    Topic,
    can_be_seen,
    layer_of,
    tabulates,
)
from evalplots._plots._shared.prose import each_model_in_prose, listed, without_stop
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.translations import Translator, translator
from evalplots._plots._vision.score_rows import (
    ScoreRows,
    ScoreRowsLayer,
    draw_bars,
    draw_score_rows,
    read_results,
    series_of,
    with_tests,
)
from evalplots._typing import Font, Lang, Palette, Styles
from evalplots._validation import check_choice
from evalplots.metrics import Detection, DetectionErrors, Difference, Estimate
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._vision.matching import NEAR

_COUNTED_AT_BEST_F1 = (
    "Errors are counted at a confidence threshold of {}, which maximised F1 in these data."
)
_ROLES = ["dots", "intervals", "arrows", "bars", "table", "rule", "note"]
_REASON_NAMES = {"both": "class and localisation", "missed": "Missed"}
_TESTED = ("AP", "AP50", "AP75")


@explains_mistakes
def plot_class_ap(
    result: Detection | Mapping[str, Detection],
    *,
    label: str | None = None,
    order: Literal["ap", "support"] | None = None,
    top: int | None = None,
    summary: bool = False,
    reference: str | None = None,
    palette: Palette | None = None,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw each class's average precision and their mean, for one or several detectors.

    Parameters
    ----------
    result : Detection or mapping
        What :func:`~evalplots.metrics.detection` returns, or that for each detector by name.
    label : str, optional
        The name of a lone model, for the figure's legend text and its table.
    order : {"ap", "support"}, optional
        Put the first detector's worst classes first, or those with the most true boxes.
    top : int, optional
        Show only so many classes, the first in `order`, which is then "support" by default.
        The mean, and the adjustment of P values, are still over all.
    summary : bool, default False
        Draw COCO's twelve numbers in place of the classes.
    reference : str, optional
        The model that the others are compared with, for paired differences and P values.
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
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "dots", "intervals", "arrows", "bars", "table", "rule" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the dots, such as ``color`` or ``marker``.

    See Also
    --------
    evalplots.plot_detection_errors : A detector's errors by reason.
    evalplots.plot_pr_curve : Precision against recall.
    evalplots.metrics.detection : The numbers, with no figure.

    References
    ----------
    Lin, Maire, Belongie and others (2014). ECCV, 740–755.

    Examples
    --------
    >>> true = [{"boxes": [[0, 0, 9, 9], [20, 0, 29, 9]], "labels": ["cat", "dog"]}]
    >>> pred = [{"boxes": [[0, 0, 9, 8]], "labels": ["cat"], "scores": [0.8]}]
    >>> ax = ep.plot_class_ap(ep.metrics.detection(true, pred))
    """
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    results = _read_detectors(under_label(result, label), reference)
    first = next(iter(results.values()))
    check_choice("order", order, (None, "ap", "support"))
    support = {name: count for name, count in first.support.items() if count}
    if not support:
        raise ValueError("There is no true box, so no class has an AP to draw.")
    if summary:
        refuse_options("to classes, and not to summary=True", order=order, top=top)
        rows = _summary_rows(results, reference)
    else:
        rows = _chosen_class_rows(results, support, order, top, reference)

    series_props = SeriesProps(results, palette, style)
    layer_class = CocoSummaryLayer if summary else ClassApLayer
    layer = layer_class(series_of(results), rows=rows)
    state, props, _ = draw_score_rows(layer, _ap_limits(rows), series_props, options)
    if len(results) == 1:
        draw_bars(state, next(iter(rows.scores.values())), props[0]["color"])
    if not summary:
        _note_hidden_classes(state, rows, first, support)
    _note_withheld_intervals(state, rows, first)
    return close(state)


def _ap_limits(rows: ScoreRows) -> tuple[float, float]:
    """Return limits from 0, for the bars, to a little past the highest score or limit."""
    ends = [(score.value, score.high) for scores in rows.scores.values() for score in scores]
    highest = np.nan_to_num(ends).max()
    return 0, UNIT[1] if highest > 0.75 else max(1.08 * highest, 0.05)


def _chosen_class_rows(
    results: Mapping[str, Detection],
    support: Mapping[str, int],
    order: str | None,
    top: int | None,
    reference: str | None,
) -> ScoreRows:
    """Return the rows of the first `top` classes in `order`, and that of the mean over all.

    `support` counts the true boxes of each class that has any.
    """
    names = list(support)
    if order == "ap":
        class_ap = next(iter(results.values())).per_class
        names.sort(key=lambda name: class_ap[name])
    elif order == "support" or top is not None:
        names.sort(key=lambda name: -support[name])
    shown = list(range(len(names)))
    if top is not None:
        shown = shown[: read_count(top, "top")]
    row_names: list[str | None] = list(names)
    if len(names) > 1:
        row_names.append(None)  # the mean
        shown.append(len(names))
    # The tests are adjusted over all classes before any row is left out.
    return _class_rows(results, row_names, reference).only(shown)


def _note_hidden_classes(
    state: AxesState, rows: ScoreRows, result: Detection, support: Mapping[str, int]
) -> None:
    """Add footnotes on the classes with no row: those not in `support`, and those past `top`."""
    tr = translator(state)
    notes = state.element(Footnote)
    note_absent(state, [name for name in result.support if name not in support])
    shown = [name for name in rows.names if name is not None]
    if len(shown) < len(support):
        notes.add(tr("The mean is over all {} classes", tr.count(len(support))))


def _note_withheld_intervals(state: AxesState, rows: ScoreRows, result: Detection) -> None:
    """Add a footnote if some class is too rare to have an interval."""
    tr = translator(state)
    notes = state.element(Footnote)
    if not any(score._withheld for scores in rows.scores.values() for score in scores):
        return
    if result._is_grouped:
        notes.add(tr("No interval for a class in fewer than 5 groups"))
    else:
        notes.add(tr("No interval for a class in fewer than 5 images"))


class ClassApLayer(ScoreRowsLayer[Detection]):
    """The average precision of each class, for one or several detectors."""

    topic = Topic.DETECTION
    subject = "Average precision by class"

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        shown = sum(name is not None for name in self.rows.names)
        classes = sum(map(bool, self.results[0].support.values()))
        if self.rows.subject == "Class" and shown < classes:
            supports = [self.results[0].support[name] for name in self.rows.names if name]
            most = sorted(self.results[0].support.values(), reverse=True)[:shown]
            which = tr(
                "the most objects" if sorted(supports, reverse=True) == most else "the lowest AP"
            )
            yield tr(
                "The {} classes with {} are shown; the mean is over all {} classes present.",
                shown,
                which,
                classes,
            )
        yield from super().panel_sentences(tr, state)
        if self.rows.subject == "Class" and None in self.rows.names and shown >= classes:
            yield tr("The Mean row gives the mAP.")

    def footnotes(self, tr: Translator, series: Series[Detection]) -> dict[str, str]:
        return scope_of_boxes(tr, series.result) | super().footnotes(tr, series)

    def cases(self) -> list[ModelCases]:
        return images_of(self.series)

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        if self.rows.subject == "Class":
            yield from matching_sentences(tr, series.result, is_of_ap=True)
            return
        yield tr(
            "AP50 and AP75 are at IoU thresholds of 0.5 and 0.75; the others are averaged over "
            "0.5–0.95."
        )
        yield from scope_sentences(tr, series.result)

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        yield from matching_statements(tr, series.result)
        if None in self.rows.names and self.rows.subject == "Class":
            yield mean_ap_statement(tr)

    def table_notes(self, tr: Translator, series: Series[Detection]) -> Iterator[str]:
        yield from super().table_notes(tr, series)
        yield from scope_sentences(tr, series.result)


class CocoSummaryLayer(ClassApLayer):
    """COCO's twelve standard numbers, for one or several detectors."""

    subject = "COCO summary metrics"

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        yield from super().methods(tr, series)
        sentence = (
            "Average recall allowed 1, 10 or 100 detections per class and image; small objects "
            "covered under 32² pixels, and large ones over 96²."
        )
        yield Statement(Topic.DETECTION, tr(sentence))


@tabulates(Detection)
class DetectorTable(Layer[Detection]):
    """A result that was not drawn: one row of COCO's twelve numbers, or else each class's AP."""

    topic = Topic.DETECTION

    def records(self, table: TableWriter, series: Series[Detection]) -> Iterator[Record]:
        result = series.result
        if result.iou_threshold != "coco":
            yield from class_ap_records(table, series)
            return
        cells = Cells()
        for name, score in summary_estimates(result).items():
            cells |= table.cell("average_precision", score, with_iou_type(table.tr, name, result))
        yield Record(series.name, None, cells)

    def table_notes(self, tr: Translator, series: Series[Detection]) -> Iterator[str]:
        return scope_sentences(tr, series.result)

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        return matching_statements(tr, series.result)


def _read_detectors(result: Any, reference: str | None = None) -> dict[str, Detection]:
    """Return each detector's result by name, checked to be of the same images and rules."""
    results = read_results(result, Detection, reference)
    first, *others = results.values()
    for other in others:
        first._check_pairs_with(other)
    return results


def _class_rows(results: Mapping[str, Detection], names: list[Any], reference: Any) -> ScoreRows:
    """Return a row of AP for each of `names`, in which None stands for the mean."""
    first = next(iter(results.values()))
    support: dict[Any, int] = first.support
    support[None] = sum(support.values())
    scores = {}
    for model, result in results.items():
        scores[model] = [result.estimate(of=name) for name in names]
    objects = [support[name] for name in names]

    def test(model: str, row: int) -> Difference:
        return results[model].difference(results[reference], of=names[row])

    counts = {"Objects": dict.fromkeys(results, objects)}
    rows = ScoreRows("average_precision", partial(ap_label, result=first), names, scores, counts)
    return with_tests(rows, reference, test)


def _summary_rows(results: Mapping[str, Detection], reference: Any) -> ScoreRows:
    """Return a row for each of COCO's twelve numbers. Only AP, AP50 and AP75 are tested."""
    first = next(iter(results.values()))
    if first.iou_threshold != "coco":
        raise ValueError('summary=True needs a result of detection(..., iou_threshold="coco").')
    names = list(first.summary)
    scores = {model: list(summary_estimates(result).values()) for model, result in results.items()}

    def test(model: str, row: int) -> Difference:
        if names[row] in _TESTED:
            return results[model].difference(results[reference], names[row])
        return Difference(scores[model][row].value - scores[reference][row].value)

    rows = ScoreRows(
        "average_precision",
        _estimate_label,
        names,
        scores,
        subject="Metric",
        header="Estimate",
    )
    return with_tests(rows, reference, test)


def summary_estimates(result: Detection) -> dict[str, Estimate]:
    """Return COCO's twelve numbers, with intervals for those that can have one."""
    return {
        name: result.estimate(name) if name in _TESTED else Estimate(value)
        for name, value in result.summary.items()
    }


@explains_mistakes
def plot_detection_errors(
    result: Detection | Mapping[str, Detection],
    *,
    label: str | None = None,
    threshold: Rule | None = None,
    palette: Palette | None = None,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw how many errors each reason has, and the AP that mending them would gain.

    The reasons are those of :class:`~evalplots.metrics.DetectionErrors`. Under "coco", a hit
    needs an IoU of 0.5.

    Parameters
    ----------
    result : Detection or mapping
        What :func:`~evalplots.metrics.detection` returns, or that for each detector by name.
    label : str, optional
        The name of a lone model, for the figure's legend text and its table.
    threshold : float or rule, optional
        Leave out predictions whose score is below this. By default, errors are counted from the
        score of the best F1, and the gains rest on all boxes.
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
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "dots", "intervals", "arrows", "bars", "table", "rule" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the dots, such as ``color`` or ``marker``.

    See Also
    --------
    evalplots.plot_class_ap : A detector's average precision for each class.
    evalplots.draw_iou : The overlap of boxes in one picture.
    evalplots.metrics.detection : The numbers, with no figure.

    References
    ----------
    Bolya, Foley, Hays and Hoffman (2020). ECCV, 558–573.

    Examples
    --------
    >>> true = [{"boxes": [[0, 0, 9, 9], [20, 0, 29, 9]], "labels": ["cat", "dog"]}]
    >>> pred = [{"boxes": [[0, 0, 9, 8]], "labels": ["cat"], "scores": [0.8]}]
    >>> ax = ep.plot_detection_errors(ep.metrics.detection(true, pred))
    >>> ep.results(ax)[0].gains["missed"]
    0.5
    """
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    detectors = _read_detectors(under_label(result, label))
    errors = {name: detector.errors(threshold) for name, detector in detectors.items()}
    rows = error_rows(errors)
    gains = np.nan_to_num([list(model_errors.gains.values()) for model_errors in errors.values()])
    margin = 0.04 * (np.ptp(np.append(gains, 0)) or 1)
    limits = min(gains.min(), 0) - margin, max(gains.max(), margin) + margin
    series_props = SeriesProps(errors, palette, style)
    layer = ErrorsLayer(series_of(errors), rows=rows)
    state, props, _ = draw_score_rows(layer, limits, series_props, options)
    if len(errors) == 1:
        draw_bars(state, next(iter(rows.scores.values())), props[0]["color"])
    return close(state)


class ErrorsLayer(ScoreRowsLayer[DetectionErrors]):
    """The count of each kind of error, and the AP that mending it would gain."""

    topic = Topic.DETECTION
    subject = "Detection errors by type"

    def footnotes(self, tr: Translator, series: Series[DetectionErrors]) -> dict[str, str]:
        errors = series.result
        notes = scope_of_boxes(tr, errors)
        is_of_masks = errors.iou_type == "mask"
        if errors.threshold is not None and errors._is_cut_by_default:
            least = tr.plain(errors.threshold)
            if is_of_masks:
                notes["cut"] = tr(
                    "Errors counted at score ≥ {} (best F1); the gains use all masks", least
                )
            else:
                notes["cut"] = tr(
                    "Errors counted at score ≥ {} (best F1); the gains use all boxes", least
                )
        elif errors.threshold is not None:
            notes["cut"] = low_scores_note(tr, errors.threshold, is_of_masks)
        return notes

    def cases(self) -> list[ModelCases]:
        return images_of(self.series)

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        errors = series.result
        iou = tr.plain(f"{errors.iou_threshold:g}")
        marks = tr("Bars" if can_be_seen(state, "bars") else "Markers")
        score = tr("mAP at an IoU of {}", iou)
        text = tr("{} show the gain in {} from correcting each type of error alone.", marks, score)
        if errors.threshold is not None and errors._is_cut_by_default:
            text = tr("{}, computed from all detections.", without_stop(tr, text))
        yield text
        yield from self._count_sentences(tr, errors)
        yield from matching_sentences(tr, errors, is_of_ap=False)
        if errors.iou_threshold > NEAR:
            sentence = (
                "False detections were classed as “duplicate” (object already matched), “wrong "
                "class” (matching an object of another class), “poor localisation” (IoU {0}, same "
                "class), “class and localisation” (IoU {0}, another class) or “background” (IoU ≤ "
                "{1} with every object)."
            )
            background = tr.plain(NEAR)
            yield tr(sentence, tr.span(background, iou), background)
        yield tr("Missed objects exclude those counted as wrong class or poor localisation.")

    def _count_sentences(self, tr: Translator, errors: DetectionErrors) -> Iterator[str]:
        """Say from which score one detector's errors are counted, unless each has its own."""
        if errors.threshold is None or self._has_own_cuts:
            return
        least = tr.plain(errors.threshold)
        if errors._is_cut_by_default:
            yield tr(_COUNTED_AT_BEST_F1, least)
        else:
            yield counted_boxes_sentence(tr, least, is_at_best_f1=False)

    @property
    def _has_own_cuts(self) -> bool:
        """Whether there are several detectors, each counted at its own best F1."""
        are_default = (
            errors._is_cut_by_default and errors.threshold is not None for errors in self.results
        )
        return len(self.results) > 1 and all(are_default)

    def closing_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        if self._has_own_cuts:
            names = each_model_in_prose(tr, self.names)
            cuts = [tr.plain(errors.threshold or 0) for errors in self.results]
            pairs = listed(tr, (tr("{1} for {0}", *pair) for pair in zip(names, cuts, strict=True)))
            yield tr(_COUNTED_AT_BEST_F1, pairs)

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        yield from matching_statements(tr, series.result)
        analysis = cited("TIDE", "Bolya et al., 2020")
        sentence = (
            "Errors were classified as in {0}, with IoU thresholds of {1} for a match and 0.1 for "
            "background; each type's impact was the gain in mean average precision at an IoU of "
            "{1} from correcting it alone."
        )
        iou = tr.plain(f"{series.result.iou_threshold:g}")
        yield Statement(Topic.DETECTION_ERRORS, tr(sentence, analysis, iou))
        if series.result.threshold is not None and series.result._is_cut_by_default:
            sentence = (
                "These gains were computed from all detections, whereas errors were counted at the "
                "confidence threshold that maximised the F1 score in the evaluation data."
            )
            yield Statement(Topic.DETECTION_ERRORS, tr(sentence))
        if series.result._has_absent_class:
            sentence = (
                "For these gains, any class with detections but no true objects counted with an "
                "average precision of 0."
            )
            yield Statement(Topic.DETECTION_ERRORS, tr(sentence))

    def table_notes(self, tr: Translator, series: Series[DetectionErrors]) -> Iterator[str]:
        yield from scope_sentences(tr, series.result)
        yield from self._cut_sentences(tr, series.result)

    def _cut_sentences(self, tr: Translator, errors: DetectionErrors) -> Iterator[str]:
        """Say from which score the errors are counted, and on which boxes the gains rest."""
        if errors.threshold is None:
            return
        least = tr.plain(errors.threshold)
        if errors._is_cut_by_default:
            yield counted_boxes_sentence(tr, least, is_at_best_f1=True)
            yield tr("The gains, unlike the counts, use all detections.")
        else:
            yield counted_boxes_sentence(tr, least, is_at_best_f1=False)


@layer_of.register
def _errors_layer(errors: DetectionErrors) -> Layer[Any]:
    """Return the layer that tabulates errors which were not drawn."""
    return ErrorsLayer([Series("", errors)], rows=error_rows({"": errors}))


def error_rows(errors: Mapping[str, Any]) -> ScoreRows:
    """Return a row for each reason, with each model's count of errors and gain in AP."""
    first = next(iter(errors.values()))
    gains = {}
    counts = {}
    for model, model_errors in errors.items():
        gains[model] = [Estimate(gain) for gain in model_errors.gains.values()]
        counts[model] = list(model_errors.counts.values())
    return ScoreRows(
        metric="gain",
        label=partial(_gain_label, first.iou_threshold),
        names=[_REASON_NAMES.get(reason, reason) for reason in first.counts],
        scores=gains,
        counts={"Errors": counts},
        subject="Reason",
        header="Gain in mAP",
    )


def _estimate_label(tr: Translator) -> str:
    """Return the axis label for COCO's twelve numbers."""
    return tr("Estimate")


def _gain_label(iou_threshold: float, tr: Translator) -> str:
    """Return the axis label for the gains in AP."""
    return tr("Gain in mAP at IoU {}", tr.plain(f"{iou_threshold:g}"))
