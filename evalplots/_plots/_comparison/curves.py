"""A comparison's ROC or precision–recall curves, with a journal's legend."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from matplotlib.artist import Artist

from evalplots._canvas.artists import ArtistProps, add_line
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._classification.pr_curve import (
    PR,
    PrLayer,
    draw_pr_axes,
    draw_prevalence,
    guide_sentences,
    pr_mark,
)
from evalplots._plots._classification.roc import ROC, RocLayer, draw_roc_axes, roc_mark
from evalplots._plots._comparison.layers import (
    ComparisonLayer,
    column_name,
    p_header,
    score_cells,
    split_sentences,
)
from evalplots._plots._comparison.rows import p_cell, tell_apart
from evalplots._plots._shared.case_layer import (
    BAYESIAN_BOOTSTRAP,
    direction_sentences,
    direction_statements,
)
from evalplots._plots._shared.class_curves import are_by_class
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    area_label,
    check_no_band_of_folds,
    draw_curve,
    has_band,
    with_level_and_horizon,
)
from evalplots._plots._shared.estimates import printed, shared_level
from evalplots._plots._shared.footnotes import note_withheld
from evalplots._plots._shared.layer import Layer, Series, Statement, Topic, begin, layers_of
from evalplots._plots._shared.operating_points import draw_marks, draw_reader
from evalplots._plots._shared.prose import listed
from evalplots._plots._shared.records import (
    PR_RATES,
    ROC_RATES,
    Cells,
    Record,
    TableWriter,
    joined_names,
)
from evalplots._plots._shared.translations import Translator, translator
from evalplots.metrics import ClassCurves, Comparison, Estimate, OperatingPoint
from evalplots.metrics._estimates.bands import Band


@dataclass(kw_only=True)
class ComparedCurvesLayer(ComparisonLayer):
    """The layer of a comparison's curves.

    It holds all its numbers before anything is drawn, so that drawing cannot fail.
    """

    curves: dict[str, Any]  # of the models that have scores, each with its threshold
    bands: dict[str, Band]
    readers: dict[str, dict[str, Estimate]]  # of the others: the two rates that place each
    wording: str = "rates"  # of a ROC's axes

    area: ClassVar[str]
    spec: ClassVar[AxesSpec]
    axis_rates: ClassVar[tuple[str, str]]  # along x and y
    table_rates: ClassVar[tuple[str, ...]]
    is_table = False
    names_horizon = False
    topic = Topic.DISCRIMINATION
    band_source = BAYESIAN_BOOTSTRAP

    @classmethod
    def of_comparison(cls, result: Comparison, band: bool, wording: str) -> Self:
        """Make the layer, working out each model's curve, band and test."""
        models = result._evaluations
        curve_of = result.roc if cls.area == "auc" else result.precision_recall
        curves: dict[str, Any] = {name: curve_of(name) for name in models if models[name].terms}
        if not are_by_class(list(curves.values()), cls.area, band=band):
            curves = {name: curve._marked(models[name].rule) for name, curve in curves.items()}
        check_no_band_of_folds(band, curves.values())
        if result.reference is not None:
            result._test_all([cls.area])
        bands = {name: curve.band() for name, curve in curves.items() if has_band(band, curve)}
        readers = {
            name: {rate: result._of_all_rows(name, rate) for rate in cls.axis_rates}
            for name in models
            if name not in curves
        }
        return cls(
            [Series("", result)], curves=curves, bands=bands, readers=readers, wording=wording
        )

    def title(self, tr: Translator, is_several: bool) -> str:
        return Layer.title(self, tr, is_several)

    @property
    def is_macro(self) -> bool:
        """Whether the curves are macro averages over several classes."""
        return any(isinstance(curve, ClassCurves) for curve in self.curves.values())

    @property
    def curve_points(self) -> dict[str, OperatingPoint]:
        """The threshold of each curve that has one, by its model."""
        if self.is_macro:
            return {}
        return {name: curve.point for name, curve in self.curves.items() if curve.point}

    @property
    def tested_models(self) -> list[str]:
        """The models that have a P value against the reference. A reader has none."""
        reference = self.results[0].reference
        if reference is None:
            return []
        return [name for name in self.curves if name != reference]

    @property
    def is_clinical(self) -> bool:
        return self.wording == "sensitivity"

    @property
    def reader_names(self) -> list[str]:
        return list(self.readers)

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        if self.is_macro:
            yield tr("Curves are averages over the classes, each against all others.")

    def sentences_by_model(self, tr: Translator, state: AxesState) -> list[tuple[str, list[str]]]:
        return [
            (model, [*sentences, *direction_sentences(tr, self.curves.get(model))])
            for model, sentences in super().sentences_by_model(tr, state)
        ]

    def methods(self, tr: Translator, series: Series[Comparison]) -> Iterator[Statement]:
        yield from super().methods(tr, series)
        for model, curve in self.curves.items():
            yield from direction_statements(tr, model, curve)

    def table_notes(self, tr: Translator, series: Series[Comparison]) -> Iterator[str]:
        return split_sentences(tr, series.result)

    def points(self) -> list[tuple[str, OperatingPoint]]:
        return [*self.curve_points.items(), *super().points()]

    @property
    def has_clinical_table(self) -> bool:
        return "specificity" in self.table_rates

    def records(self, table: TableWriter, series: Series[Comparison]) -> Iterator[Record]:
        tr = table.tr
        result = series.result
        label = column_name(tr, result, "auc") if self.area == "auc" else tr("AP")
        for model, evaluation in result._evaluations.items():
            cells = Cells()
            if model in self.readers:
                for rate in self.table_rates:
                    cells |= table.cell(rate, result._of_all_rows(model, rate))
            else:
                area = result._score(model, self.area)
                cells |= score_cells(table, result, model, self.area, area, label)
                cells |= table.threshold_cells(dict(self.points()).get(model), self.table_rates)
            for key in result.metrics:  # the others that the table's columns ask for
                if key in table.wanted and result._metric_names[key] != self.area:
                    score = result.scores[model][key]
                    cells |= score_cells(
                        table, result, model, key, score, column_name(tr, result, key)
                    )
            yield Record(joined_names(series.name, model), evaluation.sample, cells)


class ComparedRocLayer(ComparedCurvesLayer):
    """The layer of a comparison's ROC curves."""

    subject = RocLayer.subject
    marks = RocLayer.marks
    area = "auc"
    spec = ROC
    axis_rates = ("specificity", "sensitivity")
    table_rates = ROC_RATES


class ComparedPrLayer(ComparedCurvesLayer):
    """The layer of a comparison's precision–recall curves."""

    subject = PrLayer.subject
    marks = PrLayer.marks
    area = "average_precision"
    spec = PR
    axis_rates = ("recall", "precision")
    table_rates = PR_RATES

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        yield from super().panel_sentences(tr, state)
        yield from guide_sentences(tr, state)


def plot_compared_curves(
    result: Comparison,
    kind: str,
    band: bool,
    wording: str,
    series_props: SeriesProps,
    options: Options,
) -> AxesState:
    """Begin a layer and draw a comparison's curves of the `kind` "roc" or "pr".

    Return the Axes' state, which the caller closes.
    """
    is_roc = kind == "roc"
    layer_class = ComparedRocLayer if is_roc else ComparedPrLayer
    layer = layer_class.of_comparison(result, band, wording)
    areas = {name: result._score(name, layer.area) for name in layer.curves}

    state = begin(layer, with_level_and_horizon(layer.spec, [result]), options)
    tr = translator(state)
    all_props = dict(zip(result.scores, series_props.on(state), strict=True))
    if is_roc:
        draw_roc_axes(state, wording)
    else:
        draw_pr_axes(state)
    tell_apart(state, result, layer.area, {name: area.value for name, area in areas.items()})
    header = tr.header(_area_name(tr, layer), shared_level(areas.values()))

    entries = {}
    for name, props in all_props.items():
        cells = Cells()
        if name in areas:
            cells[header] = printed(state, layer.area, areas[name])
            if layer.tested_models:
                cells |= p_cell(state, result, name, layer.area)
        entries[name] = Entry(_draw_model(state, layer, name, props), escape_mathtext(name), cells)

    marks = {}
    for name, point in layer.curve_points.items():
        line = entries[name].handle
        marks[name] = roc_mark(tr, point, line, wording) if is_roc else pr_mark(tr, point, line)
    if any(mark.point.chosen for mark in marks.values()):
        state.element(Footnote).add(tr("Threshold chosen on these data"), topic="chosen")
    elif marks:
        state.element(Footnote).add(topic="chosen")
    note_withheld(state, areas.values())
    add_entries(state, list(entries.values()), (1, 0) if is_roc else (0, 0))
    _note_what_is_tested(state)
    draw_marks(state, marks, (0, 1) if is_roc else (1, 1), is_clinical=layer.is_clinical)
    return state


def _note_what_is_tested(state: AxesState) -> None:
    """Where several calls have P values in one legend, say which models each call compares.

    Each call has its own reference, and Holm's adjustment counts only its own tests.
    """
    compared = [layer for layer in layers_of(state) if isinstance(layer, ComparedCurvesLayer)]
    tested = [layer for layer in compared if layer.tested_models]
    if len(tested) < 2 or state.ax.get_legend() is None:
        return
    tr = translator(state)
    for layer in tested:
        (result,) = layer.results
        pairs = tr("{} vs {}", listed(tr, layer.tested_models), result.reference)
        state.element(Footnote).add(tr("{}: {}", p_header(tr, result), escape_mathtext(pairs)))


def _area_name(tr: Translator, layer: ComparedCurvesLayer) -> str:
    """Return "AUC" or "AP", qualified if it is a mean over classes or folds."""
    name = area_label(tr, layer.area)
    if layer.is_macro:
        name = tr("{} (macro)", name)
    return tr("{}, {}", name, tr("mean of the folds")) if layer.results[0].splits else name


def _draw_model(
    state: AxesState, layer: ComparedCurvesLayer, name: str, props: ArtistProps
) -> Artist:
    """Draw a model's curve, or its point if it gave only labels. Return the legend's handle."""
    if name in layer.readers:
        return draw_reader(state, layer.readers[name], props["color"])
    curve = layer.curves[name]
    if layer.is_macro:
        return add_line(state, *curve.outline(), **props)
    if layer.area == "average_precision":
        draw_prevalence(state, curve.prevalence)
    return draw_curve(state, Series(name, curve), props, layer.bands.get(name))
