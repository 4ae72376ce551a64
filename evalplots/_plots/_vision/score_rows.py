"""A score for each class in rows, with several models side by side and their differences."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from evalplots._canvas.artists import ArtistProps, set_axis
from evalplots._canvas.axes import Options
from evalplots._canvas.layout.context import Words
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.predictions import named_models
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.layer import Layer, Series, SomeResult, begin
from evalplots._plots._shared.prose import cited
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.rows import Row, draw_rows, marker_props, rows_spec, side_by_side
from evalplots._plots._shared.translations import Translator, translator
from evalplots._validation import check_choice
from evalplots.metrics import Difference, Estimate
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
    header: str = "AP"  # over a lone model's numbers, where the axis says the rest
    axis: Callable[[Translator], str] | None = None  # in place of `label`, for a lone model

    def name(self, tr: Translator, row: int) -> str:
        name = self.names[row]
        if name is not None and self.subject == "Reason":
            return tr(name).capitalize()
        if name is not None and self.subject == "Metric" and "_" in name:
            metric, size = name.split("_")
            return tr("{} ({})", metric, tr(size))
        return tr("Mean") if name is None else name

    def only(self, rows: Sequence[int]) -> "ScoreRows":
        def each(lists: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
            return {key: [own[row] for row in rows] for key, own in lists.items()}

        counts = {header: each(own) for header, own in self.counts.items()}
        names = [self.names[row] for row in rows]
        return replace(
            self, names=names, scores=each(self.scores), counts=counts, tests=each(self.tests)
        )

    def test_cells(
        self, tr: Translator, model: str, row: int, show: Callable[[Estimate], Words]
    ) -> dict[str, Words]:
        if model not in self.tests:
            return {}
        level = next((test.level for test in self.tests[model] if test.level), None)
        test, p = self.tests[model][row], tr("P (Holm)") if self.is_adjusted else tr("P")
        return {tr.header(tr("Difference"), level): show(test), p: tr.p_value(test.p_adjusted)}


def read_results(given: Any, kind: type, reference: str | None = None) -> dict[str, Any]:
    results = named_models(given, "results") if isinstance(given, Mapping) else {"": given}
    for result in results.values():
        if not isinstance(result, kind):
            raise TypeError(
                f"This plot draws what ep.metrics.{kind.__name__.lower()} returns, or a mapping "
                f"of names to that; got {type(result).__name__}."
            )
    check_choice("reference", reference, [None, *(results if len(results) > 1 else ())])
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
    return replace(rows, tests=by_model, reference=reference, is_adjusted=len(tests) > 1)


@dataclass(kw_only=True)
class ScoreRowsLayer(Layer[SomeResult]):
    """Models whose scores stand side by side, with a row for each class or the like."""

    rows: ScoreRows

    is_table = True

    @property
    def shows_difference_intervals(self) -> bool:
        return True

    def test_sentences(self, tr: Translator) -> Iterator[str]:
        if self.rows.reference is not None:
            yield tr("Differences and P values are against {}.", self.rows.reference)
        if self.rows.is_adjusted:
            holm = cited(tr, tr("Holm's method"), "Holm, 1979")
            yield tr("P values are adjusted by {} over all classes or metrics.", holm)

    def records(self, table: TableWriter, series: Series[Any]) -> Iterator[Record]:
        return row_records(table, self.rows, series.name)

    def table_notes(self, tr: Translator, series: Series[Any]) -> Iterator[str]:
        if self.rows.reference is not None:
            yield tr("Differences and P values are against {}.", self.rows.reference)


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
        yield Record(joined_names(model, rows.name(tr, row)), None, cells, rows.subject, "rows")


def series_of(results: Mapping[str, SomeResult]) -> list[Series[SomeResult]]:
    return [Series(name, result) for name, result in results.items()]


def draw_score_rows(
    layer: ScoreRowsLayer[Any],
    limits: tuple[float, float],
    series_props: SeriesProps,
    options: Options,
    height: float = 1,
) -> tuple[AxesState, list[ArtistProps], Any]:
    """The Axes, each model's properties, and the y of each row's dot for each model."""
    rows = layer.rows
    models, count = list(rows.scores), len(rows.names)
    lines = count * height * max(1, 0.3 + 0.55 * len(models))
    spec = rows_spec(layer.subject, lines, len(models) + 1.5 * len(rows.tests) + 0.5 * (height > 1))  # type: ignore[arg-type]
    state = begin(layer, spec, options)
    tr, show = translator(state), partial(printed, state, rows.metric)
    props = marker_props(list(series_props.on(state)), series_props.style)
    level = next((e.level for own in rows.scores.values() for e in own if e.level), None)
    keys = [escape_mathtext(model) for model in models] if len(models) > 1 else []
    headers = keys or [tr.header(tr(rows.header), level)]
    drawn, tested = [], dict[str, None]()
    for row in range(count):
        for series, (model, header) in enumerate(zip(models, headers, strict=True)):
            score = rows.scores[model][row]
            texts: dict[str, Words] = {header: show(score)}
            for name, by_model in rows.counts.items():
                each = [tr.count(own[row]) for own in by_model.values()]
                texts[tr(name)] = each[0] if len(set(each)) == 1 else " / ".join(each)
            for name, words in rows.test_cells(tr, model, row, show).items():
                name = tr("{}, {}", name, header) if len(rows.tests) > 1 else name
                texts[name], tested[name] = words, None
            name = escape_mathtext(rows.name(tr, row))
            drawn.append(Row(name, score, texts, series, continues=series > 0))
        drawn[-len(models)] = replace(drawn[-len(models)], is_total=rows.names[row] is None)
    label = tr.header(rows.label(tr), level) if keys else (rows.axis or rows.label)(tr)
    set_axis(state, "x", label, limits, unit="score" if limits[1] < 1.1 else None)
    left = [tr(name) for name in rows.counts]
    draw_rows(
        state,
        drawn,
        [*headers, *tested],
        props,
        left=left,
        keys=keys,
        dots=1 if height == 1 else 2 + (not keys),
    )
    return state, props, np.reshape(side_by_side(drawn, len(models))[1], (count, len(models)))


def draw_bars(state: AxesState, rows: ScoreRows, props: ArtistProps) -> None:
    """Behind a lone model's dots, so that the eye finds each one's row."""
    (scores,) = rows.scores.values()
    widths = np.nan_to_num([score.value for score in scores])
    color = state.style.blend(0.22, props["color"])
    bars: Any = {"color": color, "linewidth": 0, "zorder": 1, "gid": "evalplots:bars"}
    state.ax.barh(np.arange(len(widths)), widths, 0.62, **bars)
