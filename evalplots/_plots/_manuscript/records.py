"""The rows that each kind of result gives to a table."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import singledispatch
from typing import Any

import numpy as np

from evalplots._canvas.layout.context import Words
from evalplots._inputs.samples import Sample
from evalplots._plots._classification import decision
from evalplots._plots._classification.calibration import USUAL_MEASURES, measure_name
from evalplots._plots._classification.class_curves import averages_of
from evalplots._plots._classification.class_report import report_cell
from evalplots._plots._classification.confusion import DIAGNOSTIC
from evalplots._plots._classification.gain import TOP
from evalplots._plots._comparison.rows import definition, metric_name, name_key, p_header, p_text
from evalplots._plots._comparison.subgroups import difference_headers, level_names
from evalplots._plots._effects.columns import column_texts
from evalplots._plots._effects.curve import p_cells, value_text
from evalplots._plots._effects.forest import estimates_in
from evalplots._plots._effects.forest_table import forest_table, ratio_text
from evalplots._plots._manuscript.panels import samples_of
from evalplots._plots._shared.curves import folds_cell
from evalplots._plots._shared.estimates import Printed, canonical
from evalplots._plots._shared.footnotes import cut_text, name_in
from evalplots._plots._shared.rows import side_by_side
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import (
    Calibration,
    ClassCurves,
    ClassMatrices,
    Comparison,
    Confusion,
    CvScores,
    DecisionCurve,
    EffectCurve,
    Effects,
    Estimate,
    Gain,
    OddsRatio,
    OperatingPoint,
    PrecisionRecall,
    Roc,
    ScoreDistribution,
    Subgroups,
    TimeAuc,
)
from evalplots.metrics._comparison.paired import PairedScores
from evalplots.metrics._effects.sources import of_table

Cells = dict[str, Words]
_OF_ROC, _OF_PR = ("sensitivity", "specificity"), ("precision", "recall", "f1")


@dataclass
class Record:
    """A row. `subject` heads the names."""

    name: str
    sample: Sample | None
    cells: Cells
    subject: str = "Model"
    origin: Hashable = None  # the same for rows of one result that has no checksum


@dataclass(frozen=True)
class View:
    """A result's name, and what the plot that drew it, if any, chose to show."""

    tr: Translator
    name: str = ""
    kind: str = ""
    terms: Mapping[str, Any] = field(default_factory=dict)
    shown: Iterable[str] = ()  # the metrics that it printed
    points: Mapping[str, OperatingPoint] = field(default_factory=dict)
    estimates: list[tuple[str, Estimate]] = field(default_factory=list)  # for the table's note

    def cell(self, metric: str, estimate: Estimate | float, label: str = "") -> Cells:
        estimate = estimate if isinstance(estimate, Estimate) else Estimate(estimate)
        self.estimates.append((metric, estimate))
        header = self.tr.header(label or self.tr.metric(metric), estimate.level)
        percent = metric == "accuracy" and self.terms.get("percent", False)
        return {header: Printed(self.tr, metric, estimate, percent)}

    def cells(self, source: Any, metrics: Iterable[str]) -> Cells:
        found = (self.cell(metric, getattr(source, canonical(metric))) for metric in metrics)
        return {header: words for cell in found for header, words in cell.items()}

    def cut(self, point: OperatingPoint | None, metrics: Iterable[str] = ()) -> Cells:
        if point is None:
            return {}
        return {self.tr("Threshold"): cut_text(self.tr, point), **self.cells(point, metrics)}

    def amount(self, count: float) -> str:
        return self.tr.significant(count) if count % 1 else self.tr.count(count)

    def within(self, name: str) -> str:
        """A class's name, after its model's."""
        return ", ".join(filter(None, [self.name, name]))


@singledispatch
def records(result: Any, view: View) -> Iterator[Record]:
    raise TypeError(
        "source must be a figure, an Axes, a result of ep.metrics, or a list or mapping of them; "
        f"got {type(result).__name__}."
    )


@records.register
def _(result: Roc, view: View) -> Iterator[Record]:
    tr, cells = view.tr, Cells()
    if view.name in view.terms.get("readers", ()):
        yield Record(view.name, result.sample, view.cells(result.point, _OF_ROC))
        return
    if view.kind == "det":
        cells[tr("EER")] = tr.proportion(result.equal_error_rate, percent=True)
    elif result.folds:
        cells |= folds_cell(tr, "auc", result)
    else:
        cells |= view.cell("auc", result.auc)
    if result.partial_auc and result.partial_auc_standardized:
        cells |= view.cell("partial_auc", result.partial_auc)
        cells |= view.cell("standardized_auc", result.partial_auc_standardized, tr("Standardised"))
    yield Record(view.name, result.sample, cells | view.cut(result.point, _OF_ROC))


@records.register
def _(result: PrecisionRecall, view: View) -> Iterator[Record]:
    if result.folds:
        cells = folds_cell(view.tr, "average_precision", result)
    else:
        cells = view.cell("average_precision", result.average_precision, view.tr("AP"))
    extra = [metric for metric in ("specificity", "flagged") if metric in view.shown]
    cells |= view.cut(result.point, [*_OF_PR, *extra])
    if result.point is not None and result.point.cost is not None:
        cells[view.tr.metric("cost")] = view.tr.significant(result.point.cost)
    yield Record(view.name, result.sample, cells)


@records.register
def _(result: TimeAuc, view: View) -> Iterator[Record]:
    tr, cells, unit = view.tr, Cells(), result.sample.horizon and result.sample.horizon.unit
    for horizon in result.tabulated:
        cells |= view.cell(
            "auc", result.auc[horizon], tr("{} at {}", tr("AUC"), tr.time(horizon, unit))
        )
    yield Record(view.name, result.sample, cells)


@records.register
def _(result: OperatingPoint, view: View) -> Iterator[Record]:
    yield Record(view.name, None, view.cut(result, [*_OF_ROC, "ppv", "f1"]))


@records.register
def _(result: ScoreDistribution, view: View) -> Iterator[Record]:
    yield Record(view.name, result.sample, view.cut(result.point, _OF_ROC))


@records.register
def _(result: ClassCurves, view: View) -> Iterator[Record]:
    tr, metric = view.tr, result.area.name
    label = tr("AUC") if metric == "auc" else tr("AP")
    for name, area in result.per_class.items():
        sample = result.curves[name].sample if name in result.curves else None
        yield Record(view.within(name), sample, view.cell(metric, area, label), "Class")
    for name, _, area in averages_of(tr, result):
        yield Record(view.within(name), result.sample, view.cell(metric, area, label), "Class")


@records.register
def _(result: Confusion, view: View) -> Iterator[Record]:
    if result.positive is None or len(result.class_set) > 2 or view.kind == "report":
        yield from _by_class(result, view)
        return
    yes, no = result.positive, 1 - result.positive
    cells = view.cut(result.point)
    for tag, place in {"TP": (yes, yes), "FP": (no, yes), "FN": (yes, no), "TN": (no, no)}.items():
        cells[view.tr(tag)] = view.amount(result.counts[place])
    yield Record(view.name, result.sample, cells | view.cells(result, [*DIAGNOSTIC, *view.shown]))


def _by_class(result: Confusion, view: View) -> Iterator[Record]:
    tr, origin = view.tr, b"".join(np.sort(part).tobytes() for part in result.margins[:3])

    def row(
        name: str, estimates: Mapping[str, Estimate], support: float, is_mean: bool = False
    ) -> Record:
        cells: Cells = {tr("Support"): view.amount(support)}
        for metric, estimate in estimates.items():
            header = tr.header(tr.metric(metric), result.confidence.level)
            cells[header] = report_cell(tr, metric, estimate)
            view.estimates.append(("averages" if is_mean else metric, estimate))
        return Record(view.within(name), None, cells, "Class", origin)

    columns, support = {m: result.per_class(m) for m in _OF_PR}, result.margins.true
    for i, name in enumerate(result.class_set.names):
        if i != result.background and support[i] + result.margins.predicted[i]:
            yield row(name, {metric: columns[metric][name] for metric in _OF_PR}, support[i])
    if result.background is None:
        for kind, name in (("macro", tr("Macro average")), ("weighted", tr("Weighted average"))):
            yield row(name, {m: result.average(m, kind) for m in _OF_PR}, support.sum(), True)
        overall = row(
            tr("All pixels") if "pixels" in view.terms else tr("All cases"), {}, support.sum()
        )
        is_printed = view.kind == "matrix" and "accuracy" in view.shown
        overall.cells |= (
            view.cell("accuracy", result.accuracy)
            if is_printed
            else row("", {"accuracy": result.accuracy}, support.sum()).cells
        )
        yield overall


@records.register
def _(result: ClassMatrices, view: View) -> Iterator[Record]:
    for name, matrix in result.matrices.items():
        for record in records(matrix, view):
            yield Record(view.within(name), record.sample, record.cells, "Class")


@records.register
def _(result: Calibration, view: View) -> Iterator[Record]:
    cells = Cells()
    for metric in view.terms.get("metrics", USUAL_MEASURES):
        cells |= view.cell(metric, getattr(result, metric), measure_name(view.tr, metric))
    yield Record(view.name, result.sample, cells)


@records.register
def _(result: DecisionCurve, view: View) -> Iterator[Record]:
    end = decision.useful_range([result], whole=False)[1]
    at = view.terms.get("reported") or decision.reported_thresholds(result, end)
    decimals = view.terms.get("decimals") or decision.benefit_decimals(result.prevalence)
    benefits = decision.benefits(view.tr, result, at, decimals)
    cells: Cells = {view.tr("Net benefit at {}", t): text for t, text in benefits.items()}
    if result.fixed_prevalence:
        cells[view.tr("Assumed prevalence")] = view.tr.percentage(result.prevalence)
    yield Record(view.name, result.sample, cells)


@records.register
def _(result: Gain, view: View) -> Iterator[Record]:
    tr, found = view.tr, result.at(TOP)
    cells: Cells = {
        tr("Found in top {}", tr.percentage(TOP)): tr.proportion(found, percent=True),
        tr("Lift in top {}", tr.percentage(TOP)): tr.ratio(found / TOP),
    }
    yield Record(view.name, result.sample, cells | view.cell("ks", result.ks, "KS"))


@records.register
def _(result: Comparison, view: View) -> Iterator[Record]:
    tr, area = view.tr, {"roc": "auc", "pr": "average_precision"}.get(view.kind)
    if view.kind == "difference":
        yield from _differences(result, view)
        return
    metrics = [area] if area else result.metrics
    for model, own in result.evaluations.items():
        if view.kind == "matrix":
            for record in records(result.confusion(model), replace(view, name=model, shown=())):
                record.sample = record.sample and own.sample
                yield record
            continue
        cells = {} if area else view.cut(result.points.get(model))
        for metric in metrics if own.outputs.scores or not area else ():
            label = metric_name(tr, result, metric) if not area or area == "auc" else tr("AP")
            label = tr("{}, {}", label, tr("mean of the folds")) if result.splits else label
            score = result.score(model, metric)
            cells |= _score_cells(result, view, model, metric, score, label)
        rates = _OF_ROC if area == "auc" else _OF_PR
        if area and not own.outputs.scores:
            for metric in rates:
                cells |= view.cell(metric, own.estimate(canonical(metric)))
        elif area:
            cells |= view.cut(view.points.get(model), rates)
        yield Record(view.within(model), own.sample, cells)


def _score_cells(
    result: PairedScores, view: View, model: str, metric: str, score: Estimate, label: str
) -> Cells:
    tr, cells = view.tr, view.cell(definition(result, metric), score, label)
    if result.reference not in (None, model):
        test = result.difference(model, str(result.reference), metric)
        view.estimates.append((name_key(result, metric), test))
    if result.reference is not None:
        cells[f"{p_header(tr, result)}, {label}"] = p_text(tr, result, model, metric)
    return cells


@records.register
def _(result: CvScores, view: View) -> Iterator[Record]:
    shown = result.as_shown()
    if view.kind == "difference":
        yield from _differences(shown, view)
        return
    for model, scores in shown.scores.items():
        cells = Cells()
        for metric, score in scores.items():
            label = view.tr(
                "{}, {}", metric_name(view.tr, shown, metric), view.tr("mean of the folds")
            )
            cells |= _score_cells(shown, view, model, metric, score, label)
        yield Record(view.within(name_in(result, model)), None, cells)


@records.register
def _(result: Subgroups, view: View) -> Iterator[Record]:
    tr, whole, names = view.tr, result.whole, level_names(view.tr, result, in_full=True)
    for key, level in [(None, None), *result.levels.items()]:
        name = tr("All cases") if level is None else names[key]

        for model, scores in (result.scores[key] if level else result.overall).items():
            cells: Cells = {tr("Model"): model} if len(result.overall) > 1 else {}
            cells |= view.cut(result.points.get(model))
            for metric, score in scores.items():
                label, kind = metric_name(tr, whole, metric), definition(whole, metric)
                cells |= view.cell(kind, score, label)
                if level and key in result.references:
                    test = result.difference(key, result.references[key], metric, model)
                    cells |= view.cell(kind, test, f"{tr('Difference')}, {label}")
                    cells[f"{difference_headers(tr, result)[1]}, {label}"] = tr.p_value(
                        test.p_adjusted
                    )
                elif result.references:
                    is_reference = bool(level) and key in result.references.values()
                    header = tr.header(f"{tr('Difference')}, {label}", result.confidence.level)
                    cells[header] = tr("Ref.") * is_reference
                    cells[f"{difference_headers(tr, result)[1]}, {label}"] = ""
            yield Record(name, level.sample if level else result.sample, cells, "Subgroup")


def _differences(result: PairedScores, view: View) -> Iterator[Record]:
    for a, b in result.pairs:
        cells = Cells()
        for metric in result.metrics:
            test, label = result.difference(a, b, metric), metric_name(view.tr, result, metric)
            cells |= view.cell(definition(result, metric), test, label)
            cells[f"{p_header(view.tr, result)}, {label}"] = view.tr.p_value(test.p_adjusted)
        yield Record(f"{a} − {b}", getattr(result, "sample", None), cells, "Difference")


@records.register
def _(result: OddsRatio, view: View) -> Iterator[Record]:
    for record in records(of_table(result), view):
        record.name = view.name or record.name
        ((_, record.sample),) = samples_of(view.name, result)
        yield record


@records.register
def _(result: Effects, view: View) -> Iterator[Record]:
    tr, models, name = view.tr, result.models, ""
    view.estimates.extend(estimates_in(result))
    columns = column_texts(tr, view.terms.get("columns", {}))
    rows, left, right, keys, is_counted = forest_table(tr, result, columns, view.terms.get("show"))
    for model, design in () if is_counted else result.designs.items():
        if design.sample is not None:
            yield Record(
                ", ".join(filter(None, [tr("All cases"), model])), design.sample, {}, "Variable"
            )
    for row in side_by_side(rows, len(keys))[0] if keys else rows:
        name = name if row.continues else "  " * row.indent + row.name
        cells: Cells = {header: row.texts.get(header, "") for header in (*left, *right)}
        if len(models) > 1 and not keys:
            cells = {tr("Model"): "" if row.estimate is None else str(models[row.series])} | cells
        yield Record(name, None if is_counted else row.sample, cells, "Variable")


@records.register
def _(result: EffectCurve, view: View) -> Iterator[Record]:
    """The ratio at round values, and the tests on the variable's own line."""
    tr = view.tr
    has_band = bool(np.isfinite(result.low).any())
    header = tr.header(
        tr.measure(result.measure, short=True), result.confidence.level if has_band else None
    )
    name = ", ".join(filter(None, [result.variable, view.name]))
    yield Record(name, result.design.sample, {header: "", **p_cells(tr, result)}, "Variable")
    for x, ratio in result.tabulated.items():
        view.estimates.append((result.measure, ratio))
        text = tr("Reference") if x == result.reference else ratio_text(tr, ratio)
        yield Record(f"  {value_text(tr, x)}", None, {header: text}, "Variable")
