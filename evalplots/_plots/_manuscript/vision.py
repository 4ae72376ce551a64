"""The table rows and the caption sentences of boxes and masks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from evalplots._canvas.state import AxesState
from evalplots._plots._manuscript.prose import cited
from evalplots._plots._manuscript.records import Cells, Record, View, records
from evalplots._plots._shared import numbers
from evalplots._plots._shared.footnotes import ap_label, of_boxes, scope_of_boxes
from evalplots._plots._shared.translations import Translator
from evalplots._plots._vision.cases import case_rows, case_sentences
from evalplots._plots._vision.detectors import error_rows, summary_estimates
from evalplots._plots._vision.score_rows import ScoreRows
from evalplots.metrics import BoxMatch, Detection, DetectionErrors, Estimate, MaskIou, Segmentation
from evalplots.metrics._detection.cut_offs import RATES
from evalplots.metrics._vision.segmentation import METRICS


@records.register
def _(result: BoxMatch, view: View) -> Iterator[Record]:
    tr, cells = view.tr, Cells()
    if not result.paired:
        counts = {tr("Hit"): result.tp, tr("False alarm"): result.fp, tr("Missed"): result.fn}
        cells = {header: tr.count(count) for header, count in counts.items()}
    decimals = numbers.decimals_for([*result.ious, result.mean_iou])
    cells[tr("Mean {} {}", tr.overlap(result.measure), "").strip()] = tr.score(
        result.mean_iou, decimals
    )
    yield Record(view.name, None, cells)


@records.register
def _(result: MaskIou, view: View) -> Iterator[Record]:
    tr = view.tr
    rows = [(str(name), iou, result.dice[name]) for name, iou in result.per_class.items()]
    rows += [(tr("Mean"), result.mean_iou, result.mean_dice)] * (len(rows) > 1)
    for name, iou, dice in rows:
        cells: Cells = {tr("IoU"): tr.score(iou)}
        cells[tr("Dice")] = tr.score(dice)
        if view.kind == "class iou":
            cells |= view.cell("iou", iou, tr("IoU"))
        if view.kind == "class dice":
            cells |= view.cell("iou", dice, tr("Dice"))
        yield Record(view.within(name), None, cells, "Class")


def _of_rows(rows: ScoreRows, view: View) -> Iterator[Record]:
    tr, model = view.tr, view.name

    def show(test: Estimate) -> Any:
        return next(iter(view.cell(rows.metric, test).values()))

    for row, score in enumerate(rows.scores[model]):
        cells: Cells = {tr(name): tr.count(own[model][row]) for name, own in rows.counts.items()}
        cells |= view.cell(rows.metric, score, rows.label(tr))
        for header, words in rows.test_cells(tr, model, row, show).items():
            cells[tr("{}: {}", rows.label(tr), header)] = words
        yield Record(view.within(rows.name(tr, row)), None, cells, rows.subject, "rows")


@records.register
def _(result: Detection, view: View) -> Iterator[Record]:
    tr, metric = view.tr, "average_precision"
    if "rows" in view.terms:
        yield from _of_rows(view.terms["rows"], view)
    elif view.kind == "trade-off":
        yield from [Record(view.name, None, view.cut(result.point, RATES))] * bool(result.point)
    elif result.iou_threshold == "coco" and not view.kind:
        cells = Cells()
        for name, score in summary_estimates(result).items():
            cells |= view.cell(metric, score, of_boxes(tr, name, result))
        yield Record(view.name, None, cells)
    else:
        for of in [*result.per_class, None]:
            cells = view.cell(metric, result.estimate(of=of), ap_label(tr, result))
            yield Record(view.within(tr("Mean") if of is None else of), None, cells, "Class")


@records.register
def _(result: DetectionErrors, view: View) -> Iterator[Record]:
    yield from _of_rows(view.terms.get("rows") or error_rows({view.name: result}), view)


@records.register
def _(result: Segmentation, view: View) -> Iterator[Record]:
    if "rows" in view.terms:
        yield from _of_rows(view.terms["rows"], view)
        return
    lines: dict[str, Record] = {}
    for metric in METRICS:
        for record in _of_rows(case_rows({view.name: result}, metric), view):
            counts = dict.fromkeys(map(view.tr, ("Cases", "Missed", "Invented")), "0")
            line = lines.setdefault(record.name, replace(record, cells={**counts}))
            line.cells |= record.cells
    yield from lines.values()


def of_detector(tr: Translator, result: Detection | DetectionErrors) -> Iterator[str]:
    for note in filter(None, scope_of_boxes(tr, result).values()):
        yield tr("{}.", note)


def of_error_counts(tr: Translator, results: Sequence[Any]) -> Iterator[str]:
    """The scores from which the detectors' errors are counted, where nobody chose them."""
    cuts = [
        tr.plain(result.threshold)
        for result in results
        if isinstance(result, DetectionErrors)
        and result.is_cut_by_default
        and result.threshold is not None
    ]
    if cuts:
        yield tr(
            "Errors are counted among boxes with a score of at least {}, which gives the best F1.",
            " / ".join(cuts),
        )
        yield tr("The gains rest on all boxes.")


def of_vision(tr: Translator, state: AxesState, result: Any) -> Iterator[str]:
    kind, rows = state.spec.kind, state.terms.get("rows")
    if isinstance(result, BoxMatch):
        yield tr("Solid: predicted. Dashed: true.")
    if isinstance(result, Detection | DetectionErrors):
        images = result.images if isinstance(result, DetectionErrors) else len(result.images)
        yield tr(
            "Boxes are matched as in COCO ({}), in {} images.", "Lin et al., 2014", tr.count(images)
        )
    if (
        isinstance(result, Detection)
        and result.iou_threshold == "coco"
        and kind not in ("matrix", "trade-off")
    ):
        yield tr(
            "Unless one is named, values are means over ten IoU thresholds, {}.",
            tr.span(tr.plain(0.5), tr.plain(0.95)),
        )
    elif isinstance(result, Detection | DetectionErrors) or (
        isinstance(result, BoxMatch) and not result.paired
    ):
        least = result.hit_iou if isinstance(result, Detection) else result.iou_threshold
        yield tr("A hit needs an IoU of at least {}.", tr.plain(f"{least:g}"))
    if isinstance(result, Detection | DetectionErrors):
        yield from of_detector(tr, result)
    if isinstance(result, Detection) and kind == "trade-off":
        yield tr("The classes are pooled.")
    if isinstance(result, DetectionErrors):
        gain = tr("Each gain comes from mending one reason's errors alone")
        yield tr("{}.", cited(tr, gain, "Bolya et al., 2020"))
        yield from of_error_counts(tr, state.results)
    if "pixels" in state.terms:
        yield tr("The cells count pixels.")
    if isinstance(result, Segmentation) and rows:
        yield from case_sentences(tr, result, rows)
    if rows and rows.reference is not None:
        yield tr("Differences and P values are against {}.", rows.reference)
        if rows.is_adjusted:
            holm = cited(tr, tr("Holm's method"), "Holm, 1979")
            yield tr("P values are adjusted by {} over all classes or metrics.", holm)
