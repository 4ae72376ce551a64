"""Models' metrics in each subgroup."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import Any, ClassVar, Literal

from matplotlib.axes import Axes

from evalplots._canvas.artists import add_guide, set_axis
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.layout.context import Words
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.survival import Censored
from evalplots._plots._comparison.layers import (
    adjustment_sentence,
    censoring_sentences,
    comparison_sentences,
    metric_name,
    name_in,
    with_softmax_named,
)
from evalplots._plots._comparison.rows import axis_range, axis_unit
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.case_layer import CaseLayer, missing_name
from evalplots._plots._shared.curves import SeriesProps, size_cell
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close, note_withheld
from evalplots._plots._shared.layer import ModelCases, Series, begin, tabulates
from evalplots._plots._shared.prose import listed
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.rows import Row, draw_rows, marker_props, rows_spec
from evalplots._plots._shared.thresholds import with_cuts
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import (
    AreaMethod,
    ClassNames,
    Data,
    Direction,
    Font,
    Label,
    Lang,
    NanPolicy,
    Palette,
    Predictions,
    ProportionMethod,
    Seed,
    Styles,
)
from evalplots.metrics import OperatingPoint, Subgroups, subgroups
from evalplots.metrics._classification.rules import Cost
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._ready import computed_or_ready
from evalplots.metrics._result import Result

_MOST_SIDE_BY_SIDE = 3
_OVERALL = object()  # in place of a level
_ROLES = ["dots", "intervals", "arrows", "guide", "table", "rule", "stripes", "note"]
Column = tuple[str, str]  # a model and a metric


@plots_data
def plot_subgroups(
    y_true: Data | Censored | Result,
    models: Predictions | Mapping[Any, Predictions] | None = None,
    *,
    by: Data | Mapping[str, Data] | None = None,
    metrics: str | Cost | Callable[..., Any] | Iterable[Any] | None = None,
    reference_level: Any = None,
    adjust: Literal["holm"] | None = "holm",
    threshold: Rule | Mapping[str, Rule] | None = None,
    direction: Direction | Mapping[str, Direction] = "high",
    pos_label: Label = None,
    classes: ClassNames | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    ci_method: AreaMethod | ProportionMethod | Literal["delong"] | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
    palette: Palette | None = None,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw one or several models' metrics in each subgroup, beside those of all cases.

    Levels keep a categorical's order. Otherwise they are sorted, with numbers and months in
    theirs. A threshold is chosen once, on all rows.

    Parameters
    ----------
    y_true : array-like, Censored or Subgroups
        The true labels, or a ready result.
    models : array-like, estimator, mapping or data frame
        One model's labels, scores or fitted estimator; or several, by name.
    by : array-like, data frame or mapping
        Each row's level of one variable, or of several. A missing value is a level too.
    metrics : list or mapping, optional
        Any of those of :func:`~evalplots.metrics.compare`. The default for scores is AUC and, with
        `threshold`, sensitivity and specificity. For labels it is accuracy and those two.
    reference_level : optional
        The level that the others of its variable are tested against; for several variables, a
        mapping of each one's name to its level.
    adjust : {"holm", None}, default "holm"
        Whether P values are adjusted for each metric's several comparisons.
    threshold : float, rule or mapping, optional
        Where scores are cut into labels: one rule, or one for each model by name. By
        default, probabilities are cut at 0.5 and estimators use ``predict``.
    direction : {"high", "low"} or mapping, default "high"
        Which scores mean a positive case, for all models or for each by name. With "low", it is
        positive when ``score <= threshold``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    data : data frame, optional
        A pandas, polars or Arrow frame, whose columns the other arguments may name.
    X : array-like, optional
        The rows to predict, when an estimator stands for its predictions.
    sample_weight : array-like, optional
        Each row's weight, as in scikit-learn. Only their ratios affect intervals.
    counts : array-like, optional
        How many cases each row stands for.
    groups : array-like, optional
        Each row's subject or site. Intervals and tests then follow the spread between groups.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.
    ignore_index : optional
        The true label of rows that do not count, such as -100 for padding.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
    ci_method : str, optional
        Any method of `confusion` or `roc`. It applies to the metrics that have it.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "dots", "intervals", "arrows", "guide", "table", "rule", "stripes" and "note".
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
        Properties of the dots, such as ``color`` or ``marker``.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Examples
    --------
    >>> y, score = [0, 0, 1, 1] * 4, [0.1, 0.6, 0.5, 0.9, 0.2, 0.3, 0.7, 0.8] * 2
    >>> ax = ep.plot_subgroups(y, score, by=["north"] * 4 + ["south"] * 12)
    """
    if "reference" in style:
        raise TypeError("Here levels are tested, not models. Pass reference_level=.")
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    result = computed_or_ready(
        subgroups,
        Subgroups,
        y_true,
        models,
        by=by,
        metrics=metrics,
        reference_level=reference_level,
        adjust=adjust,
        threshold=threshold,
        pos_label=pos_label,
        classes=classes,
        direction=direction,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
        ci=ci,
        ci_method=ci_method,
        n_boot=n_boot,
        random_state=random_state,
    )
    blocks = _blocks(result)
    for (level, reference), (model, metric) in product(result.references.items(), chain(*blocks)):
        result.difference(level, reference, metric, model)  # so that none fails while drawing
    by_metric = len(blocks[0]) > len(result.overall)
    names = [metric if by_metric else name_in(result._whole, model) for model, metric in blocks[0]]
    series_props = SeriesProps(names, palette, style)

    is_stacked = bool(result.references) or len(names) > _MOST_SIDE_BY_SIDE
    depth = len(names) if is_stacked else max(1, 0.5 * len(names))
    columns = 1 + 2 * bool(result.references) if is_stacked else len(names)
    spec = rows_spec("subgroups", len(blocks) * (depth * (len(result._levels) + 1) + 1), columns)
    state = begin(
        SubgroupsLayer([Series("", result)]),
        replace(spec, places=(None, (list(result._levels), blocks))),
        options,
    )
    _draw(
        state,
        result,
        blocks,
        marker_props(list(series_props.on(state)), series_props.style),
        is_stacked,
    )
    return close(state)


@tabulates(Subgroups)
@dataclass
class SubgroupsLayer(CaseLayer[Subgroups]):
    subject = "Performance by subgroup"
    marks: ClassVar[Mapping[str, str]] = {"guide": "A vertical line marks the value for all cases."}
    is_table = True

    @property
    def has_subgroups(self) -> bool:
        return True

    @property
    def shows_difference_intervals(self) -> bool:
        return True

    def cases(self) -> list[ModelCases]:
        whole = self.results[0]._whole
        evaluations = whole._evaluations.items()
        return [
            ModelCases(name_in(whole, name), each.sample, whole.dropped)
            for name, each in evaluations
        ]

    def points_of(self, result: Subgroups) -> dict[str, OperatingPoint]:
        return {name_in(result._whole, model): point for model, point in result.points.items()}

    def footnotes(self, tr: Translator, series: Series[Subgroups]) -> dict[str, str]:
        return with_softmax_named(tr, super().footnotes(tr, series), series.result._whole)

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        yield from censoring_sentences(tr, series.result._whole)
        yield from self.table_notes(tr, series)

    def records(self, table: TableWriter, series: Series[Subgroups]) -> Iterator[Record]:
        tr, result = table.tr, series.result
        names = {_OVERALL: tr("All cases"), **level_names(tr, result, in_full=True)}
        for key, name in names.items():
            is_overall = key is _OVERALL
            sample = result._sample if is_overall else result._levels[key].sample
            for model, scores in (result.overall if is_overall else result.scores[key]).items():
                cells: Cells = {tr("Model"): model} if len(result.overall) > 1 else {}
                cells |= table.threshold_cells(result.points.get(model))
                for metric, score in scores.items():
                    label = metric_name(tr, result._whole, metric)
                    cells |= table.cell(result._whole._as_measured(metric), score, label)
                    cells |= _test_cells(table, result, key, (model, metric), label)
                yield Record(name, sample, cells, "Subgroup", may_join=False)

    def table_notes(self, tr: Translator, series: Series[Subgroups]) -> Iterator[str]:
        result = series.result
        yield from comparison_sentences(tr, result._whole, is_tested=False)
        if result.references:
            names = level_names(tr, result, in_full=True)
            references = listed(tr, (names[level] for level in result.references.values()))
            yield tr("Differences and P values are against {}.", references)
        if len(result.references) > 1:
            yield adjustment_sentence(tr, result.adjust)
        by_model = [scores for level in result.scores.values() for scores in level.values()]
        if any(math.isnan(score.value) for scores in by_model for score in scores.values()):
            yield tr("A dash marks a value that is undefined, as where a subgroup has one class.")


def _test_cells(
    table: TableWriter, result: Subgroups, level: Any, column: Column, label: str
) -> Cells:
    """A level's difference from its reference, and the P value; nothing if none is tested."""
    if not result.references:
        return {}
    tr, (model, metric) = table.tr, column
    difference_label = f"{tr('Difference')}, {label}"
    p_label = f"{difference_headers(tr, result)[1]}, {label}"
    if level not in result.references:
        text = tr("Ref.") if level in result.references.values() else ""
        return {tr.header(difference_label, result._confidence.level): text, p_label: ""}
    test = result.difference(level, result.references[level], metric, model)
    cells = table.cell(result._whole._as_measured(metric), test, difference_label)
    return cells | {p_label: tr.p_value(test.p_adjusted)}


def _blocks(result: Subgroups) -> list[list[Column]]:
    """What each level shows together: one model's few metrics, or else each metric's models."""
    models, metrics = list(result.overall), result._whole.metrics
    if len(models) == 1 and len(metrics) <= _MOST_SIDE_BY_SIDE and not result.references:
        return [[(models[0], metric) for metric in metrics]]
    return [[(model, metric) for model in models] for metric in metrics]


def _draw(
    state: AxesState,
    result: Subgroups,
    blocks: list[list[Column]],
    props: Sequence[Any],
    is_stacked: bool,
) -> None:
    tr, whole = translator(state), result._whole
    metrics = [metric_name(tr, whole, metric) for metric in whole.metrics]
    what = metrics[0] if len(metrics) == 1 else tr("Estimate")
    label, models = with_cuts(
        tr, what, dict.fromkeys(whole.scores) | whole.points, len(metrics) > 1
    )
    if len(blocks[0]) > len(models):
        subjects = metrics
    else:
        subjects = (
            [tr("Estimate") if blocks[1:] else what] if is_stacked or not models[1:] else models
        )
    headers = [tr.header(subject, result._confidence.level) for subject in subjects]
    keys = headers if headers[1:] else []
    names = models if is_stacked and models[1:] else []

    rows, guides = list[Row](), []
    for block, metric in zip(blocks, metrics, strict=False):
        rows += [Row(metric, heading=True)] * (len(blocks) > 1)
        start = sum(not (keys and row.continues) for row in rows)
        rows += _rows(state, result, block, headers, names, depth=int(len(blocks) > 1))
        end = sum(not (keys and row.continues) for row in rows)
        guides += [
            (result.overall[m][k].value, start, end, p)
            for (m, k), p in zip(block, props, strict=True)
        ]
    estimates = [row.estimate for row in rows if row.estimate]
    set_axis(state, "x", label, axis_range(estimates, 1), unit=axis_unit(whole))
    left = [*size_cell(tr, result._sample), *[tr("Model")] * bool(names)]
    draw_rows(
        state,
        rows,
        headers + difference_headers(tr, result),
        props,
        left=left,
        keys=keys,
        shade=len(props) > 1 and not blocks[1:],
    )
    for value, start, end, own in guides:
        color = {"color": state.style.blend(0.45, own["color"])} if len(props) > 1 else {}
        add_guide(state, [value] * 2, [start - 0.5, end - 0.5], **color)
    note_withheld(state, estimates)
    if not result._confidence.few_groups and any(
        own.has_few_groups for own in result._levels.values()
    ):
        state.element(Footnote).add(tr("No interval where a subgroup has under 5 groups"))


def level_names(tr: Translator, result: Subgroups, *, in_full: bool = False) -> dict[Any, str]:
    """`in_full` puts each level's variable before it."""
    names, missing = {}, missing_name(tr, [level.name for level in result._levels.values()])
    for key, level in result._levels.items():
        name = level.name or missing
        names[key] = tr("{}: {}", level.variable, name) if in_full and level.variable else name
    return names


def difference_headers(tr: Translator, result: Subgroups) -> list[str]:
    p_value = tr("P (Holm)") if len(result.references) > 1 and result.adjust else tr("P")
    return [tr.header(tr("Difference"), result._confidence.level), p_value] * bool(
        result.references
    )


def _rows(
    state: AxesState,
    result: Subgroups,
    block: list[Column],
    headers: list[str],
    models: list[str],
    depth: int,
) -> Iterator[Row]:
    """`models` has their names if each has a line of its own."""
    tr, variable = translator(state), ""
    for key, name in {_OVERALL: tr("All cases"), **level_names(tr, result)}.items():
        level = result._levels.get(key)
        if level and level.variable != variable:
            variable = level.variable
            yield Row(escape_mathtext(variable), heading=True, indent=depth)
        for series, (model, metric) in enumerate(block):
            score = (result.scores[key] if level else result.overall)[model][metric]
            kind = result._whole._as_measured(metric)
            texts: dict[str, Words] = {headers[series % len(headers)]: printed(state, kind, score)}
            texts |= {tr("Model"): models[series]} if models else {}
            texts |= {} if series else size_cell(tr, level.sample if level else result._sample)
            tested: list[Words] = [tr("Ref.")] * (key in result.references.values())
            if key in result.references:
                test = result.difference(key, result.references[key], metric, model)
                tested = [printed(state, kind, test), tr.p_value(test.p_adjusted)]
            texts |= zip(difference_headers(tr, result), tested, strict=False)
            indent = depth + bool(variable)
            yield Row(
                escape_mathtext(name) * (not series),
                score,
                texts,
                series,
                indent=indent,
                continues=series > 0,
            )
