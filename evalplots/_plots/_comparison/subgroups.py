"""Models' metrics in each subgroup."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, ClassVar, Literal

from matplotlib.axes import Axes

from evalplots._canvas.artists import ArtistProps, add_guide
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.error_bars import TINT
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.layout.context import Words
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.continuous import Continuous
from evalplots._inputs.scored_models import under_label
from evalplots._inputs.survival import Censored
from evalplots._plots._comparison.layers import (
    column_name,
    comparison_sentences,
    comparison_statements,
    difference_name,
    dot_sentences,
    highest_score_statements,
    macro_sentences,
    metric_name,
    metrics_in_words,
    name_in,
    with_models_named,
)
from evalplots._plots._comparison.rows import (
    model_names_and_label,
    pane_heading,
    score_axis,
)
from evalplots._plots._shared.arguments import plots_data, refuse_options
from evalplots._plots._shared.case_layer import CaseLayer, missing_name
from evalplots._plots._shared.curves import SeriesProps, size_cell
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close, note_withheld
from evalplots._plots._shared.layer import (
    ALL_OF,
    Layer,
    ModelCases,
    Series,
    Statement,
    Tests,
    Topic,
    begin,
    tabulates,
)
from evalplots._plots._shared.names import split_unit, variables_in_prose
from evalplots._plots._shared.prose import are_cohorts, by_level, listed, opening, without_stop
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.rows import Pane, Row, draw_rows, marker_props, rows_spec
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

_OVERALL = object()  # in place of a level
_ROLES = ["dots", "intervals", "arrows", "guide", "table", "rule", "stripes", "note"]
Column = tuple[str, str]  # a model and a metric


@plots_data
def plot_subgroups(
    y_true: Data | Censored | Continuous | Result,
    models: Predictions | Mapping[Any, Predictions] | None = None,
    *,
    label: str | None = None,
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

    Each metric has an axis of its own: the first is returned, and the others are its
    ``child_axes``. Levels keep a categorical's order. Otherwise they are sorted, with numbers and
    months in theirs. A threshold is chosen once, on all rows.

    Parameters
    ----------
    y_true : array-like, Censored, Continuous or Subgroups
        The true labels or values, or a ready result.
    models : array-like, estimator, mapping or data frame
        One model's labels, scores or fitted estimator; or several, by name.
    label : str, optional
        The name of a lone model, for the figure's legend text and its table.
    by : array-like, data frame or mapping
        Each row's level of one variable, or of several. A missing value is a level too.
    metrics : list or mapping, optional
        Any of those of :func:`~evalplots.metrics.compare`. The default for scores is AUC and, with
        `threshold`, sensitivity and specificity. For labels it is accuracy and those two.
        For a continuous outcome it is RMSE, MAE and R².
    reference_level : optional
        The level that the others of its variable are tested against; for several variables, a
        mapping of each one's name to its level.
    threshold : float, rule or mapping, optional
        Where scores are cut into labels: one rule, or one for each model by name. By
        default, probabilities are cut at 0.5 and estimators use ``predict``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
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
    adjust : {"holm", None}, default "holm"
        Whether P values are adjusted for each metric's several comparisons.
    direction : {"high", "low"} or mapping, default "high"
        Which scores mean a positive case, for all models or for each by name. With "low", it is
        positive when ``score <= threshold``.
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
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the dots, such as ``color`` or ``marker``.

    See Also
    --------
    evalplots.compare_models : Several models, with paired tests.
    evalplots.metrics.subgroups : The numbers, with no figure.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Biometrics 44, 837–845.

    Miettinen and Nurminen (1985). Statistics in Medicine 4, 213–226.

    Examples
    --------
    >>> y, score = [0, 0, 1, 1] * 4, [0.1, 0.6, 0.5, 0.9, 0.2, 0.3, 0.7, 0.8] * 2
    >>> ax = ep.plot_subgroups(y, score, by=["north"] * 4 + ["south"] * 12)
    """
    if "reference" in style:
        raise TypeError("Here levels are tested, not models. Pass reference_level=.")
    if isinstance(y_true, Subgroups):
        refuse_options("to predictions, and a ready result has its own names", label=label)
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    result = computed_or_ready(
        subgroups,
        Subgroups,
        y_true,
        under_label(models, label),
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
    models_and_metrics = list(product(result.overall, result._whole.metrics))
    for (level, reference), (model, metric) in product(
        result.references.items(), models_and_metrics
    ):
        result.difference(level, reference, metric, model)  # so that none fails while drawing
    model_names = [name_in(result._whole, model) for model in result.overall]
    is_by_metric = _colours_metrics(palette, model_names, result._whole.metrics)
    series_props = SeriesProps(
        result._whole.metrics if is_by_metric else model_names, palette, style
    )

    state = begin(SubgroupsLayer([Series("", result)]), _subgroups_spec(result), options)
    dot_props = marker_props(list(series_props.on(state)), series_props.style)
    _draw(state, result, dot_props, is_by_metric)
    return close(state)


@tabulates(Subgroups)
@dataclass
class SubgroupsLayer(CaseLayer[Subgroups]):
    """The layer of models' metrics in each subgroup."""

    subject = "Performance by subgroup"
    marks: ClassVar[Mapping[str, str]] = {"guide": "Vertical lines mark the overall values."}
    is_table = True
    names_horizon = True

    def title(self, tr: Translator, is_several: bool) -> str:
        return opening(metrics_in_words(tr, self.results[0]._whole))

    def with_scope(self, tr: Translator, subject: str) -> str:
        if variables := self._variables(tr):
            return tr("{} in subgroups defined by {}", subject, listed(tr, variables))
        levels = self.results[0]._levels.values()
        return by_level(tr, subject, "", [level.name for level in levels])

    def _variables(self, tr: Translator) -> list[str]:
        """Return the variables that make the subgroups, in prose; none if any has no name."""
        variables = [level.variable for level in self.results[0]._levels.values()]
        if not all(variables) or any(name.startswith("by[") for name in variables):
            return []
        return variables_in_prose(tr, (split_unit(name)[0] for name in variables))

    def _scope_statements(self, tr: Translator) -> Iterator[Statement]:
        """Say in the Methods within which subgroups the performance was estimated."""
        levels = self.results[0]._levels.values()
        variables = self._variables(tr)
        subgroups = tr("subgroups defined by {}", ALL_OF) if variables else tr("each subgroup")
        names_by_variable: dict[str, list[str]] = {}
        for level in levels:
            names_by_variable.setdefault(level.variable, []).append(level.name)
        if all(are_cohorts(variable, names) for variable, names in names_by_variable.items()):
            subgroups, variables = tr("each cohort"), []
        text = tr("Performance was estimated overall and in {}.", subgroups)
        if self.points():
            text = tr("{}, with the same threshold throughout.", without_stop(tr, text))
        for variable in variables or [""]:
            yield Statement(Topic.DATA, text, item=variable)

    def model_names(self, known: Mapping[int | None, str]) -> list[str]:
        names = super().model_names(known)
        # A lone model's name may be only that of a column, such as "prob".
        is_column = (
            len(names) == 1
            and names[0].isascii()
            and names[0].isidentifier()
            and names[0].islower()
        )
        return [] if is_column else names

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
            ModelCases(name_in(whole, name), evaluation.sample, whole.dropped)
            for name, evaluation in evaluations
        ]

    def points_of(self, result: Subgroups) -> dict[str, OperatingPoint]:
        return {name_in(result._whole, model): point for model, point in result.points.items()}

    def footnotes(self, tr: Translator, series: Series[Subgroups]) -> dict[str, str]:
        return with_models_named(tr, super().footnotes(tr, series), series.result._whole)

    @property
    def is_clinical(self) -> bool:
        return "specificity" in self.results[0]._whole._metric_names.values()

    def tests(self, tr: Translator) -> Tests:
        (result,) = self.results
        if not result.references:
            return Tests()
        names = level_names(tr, result)
        levels = set(result.references.values())
        references = (
            names[levels.pop()] if len(levels) == 1 else tr("each variable's reference level")
        )
        return Tests(references, result.adjust is not None if len(result.references) > 1 else None)

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        return dot_sentences(tr, self, state)

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        if not all(level.name for level in series.result._levels.values()):
            yield tr("Observations with no value for a variable form a separate subgroup.")
        yield from self.table_notes(tr, series)
        yield from macro_sentences(tr, series.result._whole)

    def methods(self, tr: Translator, series: Series[Subgroups]) -> Iterator[Statement]:
        yield from self._scope_statements(tr)
        yield from highest_score_statements(tr, series.result._whole)
        yield from comparison_statements(tr, series.result._whole)

    def users_names(self) -> Iterator[str]:
        yield from super().users_names()
        for level in self.results[0]._levels.values():
            yield from (level.variable, level.name)

    def with_columns(self, keys: Collection[str]) -> Layer[Any]:
        (series,) = self.series
        return replace(self, series=[replace(series, result=series.result._with_metrics(keys))])

    def records(self, table: TableWriter, series: Series[Subgroups]) -> Iterator[Record]:
        tr = table.tr
        result = series.result
        names = {_OVERALL: tr("Overall"), **level_names(tr, result, in_full=True)}
        for key, name in names.items():
            is_overall = key is _OVERALL
            sample = result._sample if is_overall else result._levels[key].sample
            evaluations: Mapping[str, Any] = (
                result._whole._evaluations if is_overall else result._levels[key].parts
            )
            scores_by_model = result.overall if is_overall else result.scores[key]
            for model, scores in scores_by_model.items():
                cells: Cells = {tr("Model"): model} if len(result.overall) > 1 else {}
                cells |= table.threshold_cells(result.points.get(model))
                for metric, score in scores.items():
                    label = column_name(tr, result._whole, metric)
                    cells |= table.cell(result._whole._as_measured(metric), score, label)
                    cells |= _test_cells(table, result, key, (model, metric), label)
                yield Record(
                    name,
                    sample,
                    cells,
                    "Subgroup",
                    may_join=False,
                    model=name_in(result._whole, model),
                    level=name,
                    evaluation=evaluations[model],
                )

    def table_notes(self, tr: Translator, series: Series[Subgroups]) -> Iterator[str]:
        result = series.result
        yield from comparison_sentences(tr, result._whole)
        by_model = [scores for level in result.scores.values() for scores in level.values()]
        if any(math.isnan(score.value) for scores in by_model for score in scores.values()):
            yield tr("A dash indicates a value that could not be estimated.")


def _test_cells(
    table: TableWriter, result: Subgroups, level: Any, column: Column, label: str
) -> Cells:
    """Return a level's difference from its reference and the P value, as a table's cells.

    `label` is the metric's header. There are no cells if no level is tested.
    """
    if not result.references:
        return {}
    tr = table.tr
    model, metric = column
    difference_label = difference_name(tr, result._whole._as_measured(metric), label)
    p_label = tr("{}, {}", difference_headers(tr, result)[1], label)
    if level not in result.references:
        text = tr("Ref.") if level in result.references.values() else ""
        return {tr.header(difference_label, result._confidence.level): text, p_label: ""}
    test = result.difference(level, result.references[level], metric, model)
    cells = table.cell(result._whole._as_measured(metric), test, difference_label)
    return cells | {p_label: table.p_value(result._whole._as_measured(metric), test)}


def _colours_metrics(palette: Any, models: list[str], metrics: Sequence[str]) -> bool:
    """Whether a palette is for the metrics, as a lone model's is unless it names that model."""
    if palette is None or len(models) > 1 or len(metrics) == 1:
        return False
    return not (isinstance(palette, Mapping) and models[0] in map(str, palette))


def _subgroups_spec(result: Subgroups) -> AxesSpec:
    """Return the spec of a panel with a plot for each metric."""
    variables = {level.variable for level in result._levels.values()}
    # All cases are one more level.
    lines = len(result.overall) * (len(result._levels) + 1) + len(variables)
    columns = 2.3 if result.references else 1  # the estimate, its difference and the P value
    spec = rows_spec("subgroups", lines, columns, panes=len(result._whole.metrics))
    return replace(spec, places=(None, (list(result._levels), list(result.overall))))


def _draw(
    state: AxesState, result: Subgroups, dot_props: list[ArtistProps], is_by_metric: bool
) -> None:
    """Draw a plot for each metric, its lines at the values for all cases, and the notes.

    `dot_props` styles each model or, with `is_by_metric`, each metric.
    """
    tr = translator(state)
    whole = result._whole
    models = list(result.overall)
    panes = [
        _pane(state, result, metric, first_series=index if is_by_metric else 0)
        for index, metric in enumerate(whole.metrics)
    ]
    key: list[str] = []
    if len(models) > 1:
        key, _ = model_names_and_label(tr, whole, whole.metrics, "")
    else:  # the row of all cases is a series of its own, with a diamond
        diamonds = [props | {"marker": "D"} for props in dot_props]
        panes = [_with_overall_apart(pane, offset=len(dot_props)) for pane in panes]
        dot_props = dot_props + diamonds
    has_groups = len(models) > 1 or any(row.heading for row in panes[0].rows)
    left = list(size_cell(tr, result._sample))
    drawn = draw_rows(state, panes, dot_props, left=left, shade=has_groups, key=key)

    for metric, pane in zip(whole.metrics, drawn, strict=True):
        for model, props, bars in zip(models, dot_props, pane.bars, strict=False):
            tint = {"color": state.style.blend(TINT, props["color"])} if key else {}
            value = result.overall[model][metric].value
            bars.guides.append(add_guide(state, [value, value], pane.y_span, on=pane.ax, **tint))
    note_withheld(
        state, [row.estimate for pane in panes for row in pane.rows if row.estimate is not None]
    )
    _note_few_groups(state, result)


def _with_overall_apart(pane: Pane, offset: int) -> Pane:
    """Return the pane with its first row in a series that is `offset` further on."""
    overall, *levels = pane.rows
    return pane._replace(rows=[replace(overall, series=overall.series + offset), *levels])


def _pane(state: AxesState, result: Subgroups, metric: str, first_series: int) -> Pane:
    """Return one metric's pane. Its heading names the metric; if it is alone, its axis does."""
    tr = translator(state)
    whole = result._whole
    level = result._confidence.level
    name = metric_name(tr, whole, metric)
    if len(whole.metrics) > 1:
        heading = pane_heading(tr, whole, metric)
        header = tr.header(tr("Estimate"), level)
        label = ""
    else:
        heading = ""
        header = tr.header(column_name(tr, whole, metric), level)
        _, label = model_names_and_label(tr, whole, [metric], name)
    rows = list(_rows(state, result, metric, header, first_series))
    estimates = [row.estimate for row in rows if row.estimate is not None]
    axis = score_axis(whole, [metric], estimates, label)
    return Pane(rows, [header, *difference_headers(tr, result)], axis, heading)


def _note_few_groups(state: AxesState, result: Subgroups) -> None:
    """Add a footnote if some subgroup has too few groups for an interval."""
    if result._confidence.few_groups:  # then another note says that there are no intervals at all
        return
    if any(level.has_few_groups for level in result._levels.values()):
        tr = translator(state)
        state.element(Footnote).add(tr("No interval where a subgroup has under 5 groups"))


def level_names(tr: Translator, result: Subgroups, *, in_full: bool = False) -> dict[Any, str]:
    """Return each level's name by its key. `in_full` puts its variable before it."""
    names = {}
    missing = missing_name(tr, [level.name for level in result._levels.values()])
    for key, level in result._levels.items():
        name = level.name or missing
        names[key] = tr("{}: {}", level.variable, name) if in_full and level.variable else name
    return names


def difference_headers(tr: Translator, result: Subgroups) -> list[str]:
    """Return the headers of the difference and the P value; none if no level is tested."""
    if not result.references:
        return []
    is_adjusted = len(result.references) > 1 and result.adjust
    p_header = tr("P (Holm)") if is_adjusted else tr("P")
    return [tr.header(tr("Difference"), result._confidence.level), p_header]


def _rows(
    state: AxesState, result: Subgroups, metric: str, header: str, first_series: int
) -> Iterator[Row]:
    """Yield one metric's rows: all cases, and then each variable's heading and its levels."""
    tr = translator(state)
    variable = ""
    names = {_OVERALL: tr("Overall"), **level_names(tr, result)}
    for key, name in names.items():
        level = result._levels.get(key)
        if level and level.variable != variable:
            variable = level.variable
            yield Row(escape_mathtext(variable), heading=True)
        scores = result.scores[key] if level else result.overall
        sample = level.sample if level else result._sample

        for index, model in enumerate(result.overall):
            score = scores[model][metric]
            texts: Cells = {header: printed(state, result._whole._as_measured(metric), score)}
            texts |= size_cell(tr, sample)
            test_texts = _test_texts(state, result, key, (model, metric))
            texts |= zip(difference_headers(tr, result), test_texts, strict=False)
            yield Row(
                escape_mathtext(name),
                score,
                texts,
                first_series + index,
                indent=1 if variable else 0,
                continues=index > 0,
            )


def _test_texts(state: AxesState, result: Subgroups, level: Any, column: Column) -> list[Words]:
    """Return a level's difference and P value, "Ref." for a reference, or nothing if untested."""
    tr = translator(state)
    if level in result.references:
        model, metric = column
        test = result.difference(level, result.references[level], metric, model)
        difference = printed(state, result._whole._as_measured(metric), test)
        return [difference, tr.p_value(test.p_adjusted)]
    if level in result.references.values():
        return [tr("Ref.")]
    return []
