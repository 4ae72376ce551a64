"""A score for each class in rows, with several models side by side and their differences."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from evalplots._canvas.artists import ArtistProps
from evalplots._canvas.axes import Options
from evalplots._canvas.layout.context import Words
from evalplots._canvas.state import AxesState, states_in
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.tickers import Unit
from evalplots._inputs.predictions import named_models
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.estimates import PValue, printed, shared_level
from evalplots._plots._shared.layer import (
    Layer,
    Series,
    SomeResult,
    Statement,
    Tests,
    Topic,
    begin,
    can_be_seen,
)
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.rows import (
    Pane,
    Row,
    RowAxis,
    draw_rows,
    marker_props,
    rows_spec,
    without_constant,
)
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Array
from evalplots._validation import check_choice
from evalplots.metrics import Difference, Estimate
from evalplots.metrics._comparison.declarations import built_in
from evalplots.metrics._comparison.differences import adjusted_by_family


@dataclass(frozen=True)
class ScoreRows:
    """What a figure and its table both print. Each list has an entry for each of `names`."""

    metric: str
    label: Callable[[Translator], str]  # of the scores
    names: Sequence[str | None]  # None is the mean over the classes
    scores: Mapping[str, Sequence[Estimate]]  # by model
    counts: Mapping[str, Mapping[str, Sequence[int]]] = field(default_factory=dict)  # by header
    tests: Mapping[str, Sequence[Difference]] = field(default_factory=dict)
    reference: str | None = None
    is_adjusted: bool = False
    subject: str = "Class"
    header: str = "AP"  # over the numbers, where the axis says the rest
    axis: Callable[[Translator], str] | None = None  # in place of `label`

    def name(self, tr: Translator, row: int) -> str:
        """Return the translated name of a row."""
        name = self.names[row]
        if name is not None and self.subject == "Reason":
            return tr(name).capitalize()
        if name is not None and self.subject == "Metric" and "_" in name:
            metric, size = name.split("_")
            return tr("{} ({})", metric, tr(size))
        return tr("Mean") if name is None else name

    def only(self, rows: Sequence[int]) -> "ScoreRows":
        """Return a copy that keeps only the rows at these positions."""

        def select(by_model: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
            return {model: [values[row] for row in rows] for model, values in by_model.items()}

        return replace(
            self,
            names=[self.names[row] for row in rows],
            scores=select(self.scores),
            counts={header: select(by_model) for header, by_model in self.counts.items()},
            tests=select(self.tests),
        )

    def test_cells(
        self, tr: Translator, model: str, row: int, show: Callable[[Estimate], Words]
    ) -> dict[str, Words]:
        """Return a model's difference and P value in one row, by header, if it was tested."""
        if model not in self.tests:
            return {}
        level = next((test.level for test in self.tests[model] if test.level), None)
        test = self.tests[model][row]
        p_header = tr("P (Holm)") if self.is_adjusted else tr("P")
        # The median of the paired differences is not the difference of the medians beside it.
        header = tr("Median difference" if self.header == "Median" else "Difference")
        return {
            tr.header(header, level): show(test),
            p_header: PValue(tr.p_value(test.p_adjusted), built_in(self.metric), test),
        }


def read_results(
    result_or_mapping: Any, kind: type, reference: str | None = None
) -> dict[str, Any]:
    """Return the results by model, checked to be of type `kind`. A lone one has an empty name."""
    results = (
        named_models(result_or_mapping, "results")
        if isinstance(result_or_mapping, Mapping)
        else {"": result_or_mapping}
    )
    for result in results.values():
        if not isinstance(result, kind):
            raise TypeError(
                f"This plot draws what ep.metrics.{kind.__name__.lower()} returns, or a mapping "
                f"of names to that; got {type(result).__name__}."
            )
    possible_references = list(results) if len(results) > 1 else []
    check_choice("reference", reference, [None, *possible_references])
    if len({result._confidence.level for result in results.values()}) > 1:
        raise ValueError("These results differ in ci=, and one header cannot name both.")
    return dict(results)


def with_tests(
    rows: ScoreRows, reference: str | None, test: Callable[[str, int], Difference]
) -> ScoreRows:
    """Add each model's test against the reference, which `test` gives for a model and a row."""
    if reference is None:
        return rows
    models = [model for model in rows.scores if model != reference]
    places = range(len(rows.names))
    tests = {(model, row): test(model, row) for model in models for row in places}
    # The classes are one family of tests, and the means another.
    tests = adjusted_by_family(tests, family_of=lambda key: rows.names[key[1]] is None)
    by_model = {model: [tests[model, row] for row in places] for model in models}
    of_classes = [key for key in tests if rows.names[key[1]] is not None]
    return replace(rows, tests=by_model, reference=reference, is_adjusted=len(of_classes) > 1)


@dataclass(kw_only=True)
class ScoreRowsLayer(Layer[SomeResult]):
    """Models whose scores stand side by side, with a row for each class or the like."""

    rows: ScoreRows
    noted_counts: Sequence[str] = ()  # the headers of those that the figure has in notes

    # What its rows are, in English; and those with the models, over which P values are adjusted.
    row_noun: ClassVar[str] = "classes"
    rows_and_models: ClassVar[str] = "classes and models"
    is_table = True

    @property
    def shows_difference_intervals(self) -> bool:
        return True

    def tests(self, tr: Translator) -> Tests:
        family = self.row_noun if len(self.rows.tests) == 1 else self.rows_and_models
        return Tests(self.rows.reference or "", self.rows.is_adjusted or None, family)

    def adjustment_exception(self, tr: Translator, state: AxesState) -> str:
        # Every panel gives that of the figure, so that they can share their sentence on P values.
        layers = [layer for panel in states_in(state.ax.figure) for layer in panel.layers]
        with_means = [
            each for each in layers if isinstance(each, ScoreRowsLayer) and each.mean_test_note(tr)
        ]
        if not with_means:
            return ""
        if len(with_means[0].rows.tests) == 1:
            return tr("except in the Mean row")
        return tr("in the Mean row, across models only")

    def _mean_test_statements(self, tr: Translator) -> Iterator[Statement]:
        """Say in the Methods that the mean's P value is no part of the classes' adjustment."""
        if not self.mean_test_note(tr):
            return
        sentence = "The P value for the mean over the {} was not adjusted."
        if len(self.rows.tests) > 1:
            sentence = "P values for the mean over the {} were adjusted only across models."
        elif any(estimate.has_interval for _, estimate in self.estimates):
            sentence = "CIs were not adjusted, nor was the P value for the mean over the {}."
        yield Statement(Topic.TESTS, tr(sentence, tr(self.row_noun)))

    def methods_of_marks(
        self, tr: Translator, series: Series[Any], state: AxesState
    ) -> Iterator[Statement]:
        return self._mean_test_statements(tr)

    def methods_of_table(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        return self._mean_test_statements(tr)

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        level = shared_level(estimate for _, estimate in self.estimates)
        if level and can_be_seen(state, "intervals"):
            yield tr("Error bars are {} CIs.", tr.percentage(level))

    def footnotes(self, tr: Translator, series: Series[Any]) -> dict[str, str]:
        return {"mean's test": self.mean_test_note(tr)}

    def mean_test_note(self, tr: Translator) -> str:
        """Return the note that the mean's P is no part of the classes' adjustment, or ""."""
        if not (self.rows.is_adjusted and None in self.rows.names):
            return ""
        if len(self.rows.tests) == 1:
            return tr("The P value of the mean is not adjusted")
        return tr("The P values of the means are adjusted only over the models")

    def records(self, table: TableWriter, series: Series[Any]) -> Iterator[Record]:
        return row_records(table, self.rows, series.name)

    def table_notes(self, tr: Translator, series: Series[Any]) -> Iterator[str]:
        if note := self.mean_test_note(tr):
            yield tr("{}.", note)


def row_records(table: TableWriter, rows: ScoreRows, model: str) -> Iterator[Record]:
    """One model's scores, with their counts and tests."""
    tr = table.tr
    for row, score in enumerate(rows.scores[model]):
        cells = Cells()
        for header, counts in rows.counts.items():
            cells[tr(header)] = tr.count(counts[model][row])
        cells |= table.cell(rows.metric, score, rows.label(tr))
        tested = rows.test_cells(tr, model, row, partial(table.words, rows.metric))
        for header, words in tested.items():
            cells[tr("{}: {}", rows.label(tr), header)] = words
        item = rows.name(tr, row)
        name = joined_names(model, item)
        yield Record(name, None, cells, rows.subject, origin="rows", model=model, item=item)


def series_of(results: Mapping[str, SomeResult]) -> list[Series[SomeResult]]:
    """Return a series for each named result."""
    return [Series(name, result) for name, result in results.items()]


class DrawnRows(NamedTuple):
    """What `draw_score_rows` drew, for a plot that adds marks of its own."""

    state: AxesState
    props: list[ArtistProps]  # of each model
    dot_y: Array  # rows × models


def draw_score_rows(
    layer: ScoreRowsLayer[Any],
    limits: tuple[float, float],
    series_props: SeriesProps,
    options: Options,
    height: float = 1,
) -> DrawnRows:
    """Draw a dot and an interval for each model in each row, with the numbers beside them.

    `limits` are those of the x axis, and `height` is that of a row, relative to the usual.
    """
    rows = layer.rows
    models = list(rows.scores)
    row_count = len(rows.names)
    lines = row_count * (len(models) + 0.4 * (len(models) > 1)) * height
    spec = rows_spec(layer.subject, lines, columns=2.3 if rows.tests else 1)
    state = begin(layer, spec, options)
    tr = translator(state)
    props = marker_props(list(series_props.on(state)), series_props.style)

    header = tr.header(tr(rows.header), _interval_level(rows))
    drawn, test_headers = _rows_to_draw(state, rows, header)
    unit: Unit = "score" if limits[1] < 1.1 else None
    axis = RowAxis((rows.axis or rows.label)(tr), limits, unit=unit)
    (pane,) = draw_rows(
        state,
        [Pane(drawn, [header, *test_headers], axis)],
        props,
        left=without_constant(
            state, drawn, [tr(name) for name in rows.counts if name not in layer.noted_counts]
        ),
        shade=len(models) > 1,
        key=[escape_mathtext(model) for model in models] if len(models) > 1 else [],
        dots=1 if height == 1 else 3,
    )
    return DrawnRows(state, props, np.reshape(pane.places, (row_count, len(models))))


def _interval_level(rows: ScoreRows) -> float | None:
    """Return the confidence level of the scores, or None if none has an interval."""
    for scores in rows.scores.values():
        for score in scores:
            if score.level:
                return score.level
    return None


def _rows_to_draw(state: AxesState, rows: ScoreRows, header: str) -> tuple[list[Row], list[str]]:
    """Return a `Row` for each model in each row, and the headers of the tests' columns."""
    tr = translator(state)
    show = partial(printed, state, rows.metric)
    test_headers: list[str] = []
    drawn = []
    for row, row_name in enumerate(rows.names):
        name = escape_mathtext(rows.name(tr, row))
        tests = {model: rows.test_cells(tr, model, row, show) for model in rows.tests}
        if rows.reference is not None:
            test_headers = list(next(iter(tests.values())))
            tests[rows.reference] = {test_headers[0]: tr("Ref.")}
        for series, model in enumerate(rows.scores):
            score = rows.scores[model][row]
            texts: dict[str, Words] = {header: show(score), **tests.get(model, {})}
            for count_header, by_model in rows.counts.items():
                texts[tr(count_header)] = tr.count(by_model[model][row])
            drawn.append(
                Row(name, score, texts, series, continues=series > 0, is_total=row_name is None)
            )
    return drawn, test_headers


def draw_bars(state: AxesState, scores: Any, color: Any, style: ArtistProps | None = None) -> None:
    """Draw pale bars behind a lone model's dots, so that the eye finds each one's row.

    They are a tint of the dots' `color`, unless the user's `style` has a colour.
    """
    style = style or {}
    props: dict[str, Any] = {"height": 0.62, "linewidth": 0, "zorder": 1, "gid": "evalplots:bars"}
    if "color" not in style and "facecolor" not in style:
        props["color"] = state.style.blend(0.22, color)
    widths = np.nan_to_num(np.asarray(scores, float))
    state.ax.barh(np.arange(len(widths)), widths, **(props | style))
