"""A segmentation's scores, case by case."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.artists import ArtistProps, add_dots, dot_size
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.state import AxesState, states_in
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored_models import under_label
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.footnotes import close, note_absent
from evalplots._plots._shared.layer import (
    ALL_OF,
    EACH_CLAUSE,
    Layer,
    ModelCases,
    Series,
    Statement,
    Topic,
    can_be_seen,
    tabulates,
)
from evalplots._plots._shared.prose import metric_in_prose, opening
from evalplots._plots._shared.records import Record, TableWriter
from evalplots._plots._shared.translations import Translator, translator
from evalplots._plots._vision.case_definitions import (
    region_sentences,
    shared_tolerance,
    surface_dice_legend,
    surface_dice_methods,
)
from evalplots._plots._vision.score_rows import (
    ScoreRows,
    ScoreRowsLayer,
    draw_score_rows,
    read_results,
    row_records,
    series_of,
    with_tests,
)
from evalplots._typing import Array, Font, Lang, Palette, Styles
from evalplots.metrics import Difference, Segmentation
from evalplots.metrics._vision.segmentation import (
    DISTANCES,
    CaseMetric,
    Statistic,
    statistic_for,
)

_FAILURES = {"Missed": "{} missed in {}", "Invented": "{} invented in {}"}  # with their notes
_MOST_NOTED = 2  # counts that are not 0, past which they get a column
_ROLES = ["dots", "intervals", "arrows", "cases", "table", "rule", "note"]
_OTHER_LENGTHS = ("m", "cm", "um", "µm", "μm", "nm")


@explains_mistakes
def plot_case_scores(
    result: Segmentation | Mapping[str, Segmentation],
    *,
    label: str | None = None,
    metric: CaseMetric | None = None,
    statistic: Statistic | None = None,
    unit: str | None = None,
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
    """Draw each case's score as a point for each class, with the mean or median and its interval.

    Parameters
    ----------
    result : Segmentation or mapping
        What :func:`~evalplots.metrics.segmentation` returns, or that for each model by name.
    label : str, optional
        The name of a lone model, for the figure's legend text and its table.
    metric : {"dice", "iou", "hd95", "assd", "surface_dice"}, optional
        The default is Dice. The surface Dice needs a result that was given a `tolerance`.
    statistic : {"mean", "median"}, optional
        The default is the mean of an overlap. A distance has only the median, since a structure
        that is missed is infinitely far. Columns count the missed and the invented structures.
    unit : str, optional
        That of the result's `spacing`, such as "mm", for a distance or a tolerance. The default
        is the unit in the images' headers.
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
        roles are "dots", "intervals", "arrows", "cases", "table", "rule" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the dots, such as ``color`` or ``marker``.

    See Also
    --------
    evalplots.plot_class_iou : Each class's IoU over a data set.
    evalplots.draw_mask_iou : The overlap of two masks.
    evalplots.metrics.segmentation : The numbers, with no figure.

    References
    ----------
    Gaffke (2005). Mathematical Methods of Statistics 14, 451–467.

    Examples
    --------
    >>> true, pred = [[[1, 1, 2]], [[1, 2, 2]]], [[[1, 2, 2]], [[1, 2, 2]]]
    >>> ax = ep.plot_case_scores(ep.metrics.segmentation(true, pred))
    """
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    results = _read_models(under_label(result, label), reference)
    metric = metric or "dice"
    unit = _read_unit(unit, results)
    rows = case_rows(results, metric, statistic, unit, reference)
    scores = np.array(  # rows × models × cases
        [[model.values(metric, of=name) for model in results.values()] for name in rows.names]
    )

    series_props = SeriesProps(results, palette, style)
    layer = CaseScoresLayer(series_of(results), rows=rows, unit=unit)
    rare = [header for header in _FAILURES if header in rows.counts and _is_rare(rows, header)]
    layer.noted_counts = rare
    state, props, places = draw_score_rows(
        layer, _axis_limits(rows, scores), series_props, options, height=1.4
    )
    _draw_cases(state, scores, places, props)
    for header in rare:
        state.element(Footnote).add(*_failure_notes(translator(state), rows, header), topic=header)
    if _reaches_below_the_cases(rows, scores):
        note = translator(state)(
            "CIs allow for rare failures and may extend beyond the observed range"
        )
        state.element(Footnote).add(note)
    classes = map(str, next(iter(results.values())).classes)
    note_absent(state, [name for name in classes if name not in rows.names])
    return close(state)


@dataclass(kw_only=True)
class CaseScoresLayer(ScoreRowsLayer[Segmentation]):
    """Each class's segmentation score, with a small dot for each case."""

    unit: str | None = None  # of the spacing, if the user named it

    topic = Topic.SEGMENTATION
    row_noun = "structures"
    rows_and_models = "structures and models"

    def title(self, tr: Translator, is_several: bool) -> str:
        return tr("{} by structure", opening(metric_in_prose(tr, self.rows.metric)))

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        statistic = tr("means" if self.rows.header == "Mean" else "medians")
        layers = [layer for panel in states_in(state.ax.figure) for layer in panel.layers]
        is_repeated = sum(isinstance(layer, CaseScoresLayer) for layer in layers) > 1
        if can_be_seen(state, "cases") and is_repeated:  # so that the panels share the second
            yield tr("Large markers are {}.", statistic)
            yield tr("Small dots are individual cases.")
        elif can_be_seen(state, "cases"):
            yield tr("Small dots are individual cases, and large markers their {}.", statistic)
        else:
            yield tr("Markers are {} over the cases.", statistic)
        if self.rows.tests and self.rows.header == "Median":
            yield tr("Differences are medians of the paired differences.")
        if None in self.rows.names:
            yield tr(
                "The Mean row gives scores averaged over the structures within individual cases."
            )
        yield from super().panel_sentences(tr, state)

    def cases(self) -> list[ModelCases]:
        return [
            ModelCases(series.name, Sample(len(series.result.cases)), dropped=0, noun="cases")
            for series in self.series
        ]

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        counts = {key: by for key, by in self.rows.counts.items() if key not in self.noted_counts}
        if self.rows.metric == "surface_dice":
            yield from surface_dice_legend(tr, self.results[0], self.unit)
        has_failures = any(result.failures() for result in self.results)
        yield from case_sentences(
            tr, series.result, replace(self.rows, counts=counts), has_failures
        )

    def table_notes(self, tr: Translator, series: Series[Any]) -> Iterator[str]:
        if self.rows.metric == "surface_dice":
            yield from surface_dice_legend(tr, self.results[0], self.unit)
        yield from region_sentences(tr, series.result)
        yield from super().table_notes(tr, series)

    def methods(self, tr: Translator, series: Series[Segmentation]) -> Iterator[Statement]:
        name = metric_in_prose(tr, self.rows.metric)
        is_distance = self.rows.metric in DISTANCES
        definitions = list(region_sentences(tr, series.result))
        if self.rows.metric == "surface_dice":
            definitions += surface_dice_methods(tr, self.results[0], self.unit)
        yield from (Statement(Topic.SEGMENTATION, text) for text in definitions)
        if is_distance:
            sentence = "Surface distances for the {} were measured in both directions and pooled."
            yield Statement(Topic.SEGMENTATION, tr(sentence, ALL_OF), item=name)

        models_with_misses = sum(result.missed() > 0 for result in self.results)
        if models_with_misses:
            value = tr("infinity for the {}" if is_distance else "0 for the {}", name)
            text = tr("A missed structure was scored as {}.", EACH_CLAUSE)
            yield Statement(Topic.SEGMENTATION, text, item=value)
        if is_distance and self.rows.tests and models_with_misses > 1:
            sentence = "Where both models missed a structure, their difference was taken as zero."
            yield Statement(Topic.AMENDMENTS, tr(sentence))
        yield self._summary_statement(tr, name)
        tests = [test for by_row in self.rows.tests.values() for test in by_row]
        if any(test.method == "sign test" and 0 in (test.low, test.high) for test in tests):
            sentence = "Ties were excluded from the sign test, but not from the CIs."
            yield Statement(Topic.TESTS, tr(sentence))

    def _summary_statement(self, tr: Translator, name: str) -> Statement:
        """Say how the cases' values of the metric `name` were summarised."""
        is_mean = self.rows.header == "Mean"
        scope = tr("for each structure")
        if None in self.rows.names:
            scope = tr("for each structure and overall")
        statistic = tr("mean" if is_mean else "median")
        of_one = tr("The {} was summarised by its {} {}.", name, statistic, scope)
        statistics = tr("means" if is_mean else "medians")
        of_several = tr("The {} were summarised by their {} {}.", ALL_OF, statistics, scope)
        introduces = (self.rows.metric,)
        return Statement(Topic.SUMMARIES, of_several, introduces, item=name, short_text=of_one)


@tabulates(Segmentation)
class SegmentationTable(Layer[Segmentation]):
    """A result that was not drawn: a row for each class, with all its metrics."""

    topic = Topic.SEGMENTATION

    def records(self, table: TableWriter, series: Series[Segmentation]) -> Iterator[Record]:
        rows: dict[str, Record] = {}
        for metric in series.result._metrics:
            scores = case_rows({series.name: series.result}, metric)
            for record in row_records(table, scores, series.name):
                if record.name not in rows:
                    counts = map(table.tr, ("Cases", "Missed", "Invented"))
                    rows[record.name] = replace(record, cells=dict.fromkeys(counts, "0"))
                rows[record.name].cells |= record.cells
        yield from rows.values()

    def table_notes(self, tr: Translator, series: Series[Segmentation]) -> Iterator[str]:
        if series.result.surface_dice is not None:
            yield from surface_dice_legend(tr, series.result, unit=None)
        yield from region_sentences(tr, series.result)


def _is_rare(rows: ScoreRows, header: str) -> bool:
    """Whether a count is 0 for all but a few of the classes and models, which a note can name."""
    counts = [
        count
        for by_row in rows.counts[header].values()
        for name, count in zip(rows.names, by_row, strict=True)
        if name is not None
    ]
    return sum(map(bool, counts)) <= _MOST_NOTED


def _reaches_below_the_cases(rows: ScoreRows, scores: Array) -> bool:
    """Whether Gaffke's interval of some mean starts under every case, which looks like an error."""
    for model, estimates in enumerate(rows.scores.values()):
        for row, estimate in enumerate(estimates):
            if estimate.method == "Gaffke" and not (scores[row, model] <= estimate.low).any():
                return True
    return False


def _failure_notes(tr: Translator, rows: ScoreRows, header: str) -> Iterator[str]:
    """Yield a note for each class that a model missed, or invented, in any case."""
    for model, counts in rows.counts[header].items():
        for name, count in zip(rows.names, counts, strict=True):
            if count and name is not None:
                cases = tr("1 case") if count == 1 else tr("{} cases", tr.count(count))
                note = tr(_FAILURES[header], escape_mathtext(name), cases)
                yield tr("{}: {}", escape_mathtext(model), note) if model else note


def _read_models(result: Any, reference: str | None) -> dict[str, Segmentation]:
    """Each model's result, checked to pair with the others', and with every class of theirs."""
    results = read_results(result, Segmentation, reference)
    first, *others = results.values()
    for other in others:
        first._paired_rows(other)
    classes = list(dict.fromkeys(name for model in results.values() for name in model.classes))
    return {name: model._including(classes) for name, model in results.items()}


def _read_unit(unit: str | None, results: Mapping[str, Segmentation]) -> str | None:
    """Return `unit`, unless the results have no spacing or were measured in another unit."""
    first = next(iter(results.values()))
    if unit and not first._has_spacing:
        raise ValueError("Distances are in pixels. For a unit, pass spacing= to segmentation.")
    if first._unit and unit in _OTHER_LENGTHS:
        raise ValueError(
            f"The images' spacing was read in {first._unit}, and unit={unit!r} would only change "
            "the label. Leave it out; or, for another unit, pass arrays with spacing=."
        )
    return unit


def _axis_limits(rows: ScoreRows, scores: Array) -> tuple[float, float]:
    """Return limits of the x axis that show every finite score and lower confidence limit.

    Distances start at 0, and overlaps end at 1.
    """
    lower_limits = [score.low for by_row in rows.scores.values() for score in by_row]
    shown = np.append(scores, lower_limits)
    shown = shown[np.isfinite(shown)]
    if rows.metric in DISTANCES:
        low, high = 0.0, shown.max(initial=0)
    else:
        low, high = shown.min(initial=1), 1.0
    margin = 0.03 * (high - low or 1)
    return low - margin, high + margin


def _draw_cases(state: AxesState, scores: Array, places: Array, props: list[ArtistProps]) -> None:
    """A faint dot for each finite score, scattered about its model's place in each row."""
    faint = {"markersize": 0.5 * dot_size(), "markeredgewidth": 0, "zorder": 1.5}
    for series, model_props in enumerate(props):
        x = scores[:, series]
        y = places[:, [series]] + _scattered(x.shape[1]) * 0.56
        color = state.style.blend(0.45, model_props["color"])
        shown = np.isfinite(x)
        add_dots(state, x[shown], y[shown], color, gid="evalplots:cases", **faint)


def case_rows(
    results: Mapping[str, Segmentation],
    metric: CaseMetric,
    statistic: Statistic | None = None,
    unit: str | None = None,
    reference: Any = None,
) -> ScoreRows:
    """A row for each class that any map has and, for overlaps, one for their mean."""
    statistic = statistic_for(metric, statistic)
    first = next(iter(results.values()))
    names: list[str | None] = [
        name
        for name in map(str, first.classes)
        if _cases_counted(first, name) or any(model.invented(name) for model in results.values())
    ]
    if not names:
        raise ValueError("No case has any of these classes, so there is nothing to draw.")
    if len(names) > 1 and metric not in DISTANCES:
        names.append(None)

    def for_each_row(number: Callable[[Segmentation, Any], Any]) -> dict[str, list[Any]]:
        return {key: [number(model, name) for name in names] for key, model in results.items()}

    counts = {"Cases": for_each_row(_cases_counted)}
    for header, count in (("Missed", Segmentation.missed), ("Invented", Segmentation.invented)):
        if any(count(model) for model in results.values()):
            counts[header] = for_each_row(count)
    scores = for_each_row(lambda model, name: model.estimate(metric, of=name, statistic=statistic))
    if metric == "surface_dice":
        for model in results.values():
            first._check_same_tolerances(model)
    label = partial(_label, metric, first, unit)
    rows = ScoreRows(
        metric,
        partial(label, statistic),
        names,
        scores,
        counts,
        header=statistic.capitalize(),
        axis=partial(label, None),
    )

    def test(model: str, row: int) -> Difference:
        return results[model].difference(
            results[reference], metric, of=names[row], statistic=statistic
        )

    return with_tests(rows, reference, test)


def _cases_counted(result: Segmentation, name: str | None) -> int:
    """Return how many cases have a score for the class `name`, or for any class if it is None."""
    return int(np.isfinite(result.values(of=name)).sum())


def case_sentences(
    tr: Translator, result: Segmentation, rows: ScoreRows, has_failures: bool
) -> Iterator[str]:
    """For a caption: which cases count, and what a failure scores."""
    is_ever_absent = not result.in_truth.all()
    if is_ever_absent and result._score_absent:
        yield tr("A structure that is absent and not predicted has a perfect score.")
        yield tr("A falsely predicted structure scores as a missed one does.")
    elif is_ever_absent:
        yield tr("Each structure is scored only in the cases that truly have it.")
    if has_failures and rows.metric in DISTANCES:
        yield tr("Missed structures count as an infinite distance and are not plotted.")
    elif has_failures:
        yield tr("The {} of a missed structure is 0.", metric_in_prose(tr, rows.metric))
    if "Invented" in rows.counts:
        yield tr("“Invented” counts the cases in which an absent structure was predicted.")


def _label(
    metric: str, result: Segmentation, unit: str | None, statistic: Any, tr: Translator
) -> str:
    """Return the label of a metric, with its statistic if any, and its unit or its tolerance."""
    name = tr.metric(metric)
    if metric == "surface_dice":
        if statistic:
            name = metric_in_prose(tr, metric)
        if tolerance := shared_tolerance(tr, result, unit):
            name = tr("{} at a tolerance of {}", name, escape_mathtext(tolerance))
    unit = unit or result._unit
    if statistic:
        name = tr("Mean {}" if statistic == "mean" else "Median {}", name)
    if metric not in DISTANCES or (result._has_spacing and not unit):
        return name
    unit = escape_mathtext(unit) if unit else tr("pixels")
    return tr("{}, {}" if statistic else "{} ({})", name, unit)


def _scattered(count: int) -> Array:
    """Return heights from −0.5 to 0.5, starting at 0, spread evenly by the golden ratio."""
    return np.asarray((np.arange(count) * 0.618034 + 0.5) % 1 - 0.5)
