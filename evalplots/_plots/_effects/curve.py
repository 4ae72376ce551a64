"""A ratio along a variable."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evalplots._canvas.artists import (
    ArtistProps,
    add_dots,
    add_guide,
    add_line,
    first_time,
    set_axis,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState, states_in
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._plots._effects.designs import (
    covariate_sentences,
    covariate_statements,
    design_sentences,
    is_of_rates,
    kind_statements,
    name_and_unit,
    named_outcome,
    ratio_metric,
    structure_in_words,
    transform_sentence,
    wald_statement,
    with_outcome,
)
from evalplots._plots._effects.forest import measure_label
from evalplots._plots._effects.forest_table import column_decimals, ratio_text
from evalplots._plots._effects.splines import Spline, read_spline, value_text
from evalplots._plots._shared.case_layer import band_sentence
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    draw_strip,
    label_line,
    number_row,
    shade,
    with_one_value,
    with_settings,
)
from evalplots._plots._shared.estimates import Worded
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import (
    ALL_OF,
    Layer,
    ModelCases,
    Series,
    Statement,
    Topic,
    begin,
    can_be_seen,
    tabulates,
)
from evalplots._plots._shared.prose import are_distinct, continued, opening, plural, with_letters
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Array, Font, Label, Lang, LegendPlace, Palette, Styles
from evalplots._validation import check_choice
from evalplots.metrics import EffectCurve, Estimate, effect_curve
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._estimates.bands import Band
from evalplots.metrics._ready import computed_or_ready

_ROLES = ["curve", "band", "guide", "dots", "histogram", "callout", "leader", "legend", "note"]


@explains_mistakes
def plot_effect_curve(
    fit: Any,
    variable: str | None = None,
    *,
    reference: float | None = None,
    at: Mapping[str, Any] | None = None,
    names: Mapping[str, str] | None = None,
    data: Any = None,
    measure: Literal["odds", "risk", "rate", "hazard"] | None = None,
    pos_label: Label = None,
    ci: float | None = 0.95,
    label: str | None = None,
    palette: Palette | None = None,
    legend: LegendPlace = True,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw a model's odds, rate or hazard ratio along a variable, against a reference value.

    The curve runs from the variable's 1st to its 99th percentile, under its histogram. The legend
    has the P values of an effect overall and of its being nonlinear.

    Parameters
    ----------
    fit : fitted model or EffectCurve
        A statsmodels fit made from a formula, a lifelines ``CoxPHFitter``, or a ready result.
    variable : str
        A numeric column, however the formula transforms it: "age" for ``bs(age, df=4)``.
    reference : float, optional
        The value at which the ratio is 1. The default is the median.
    at : mapping, optional
        The value of each variable that this one interacts with, as in ``{"sex": "F"}``.
    names : mapping, optional
        New names for the model's variables and outcome, for the axis and the figure's legend.
    data : data frame, optional
        The frame that a lifelines model was fitted on, since it keeps no covariates.
    measure : {"odds", "risk", "rate", "hazard"}, optional
        The model's link decides, but a Poisson model of a yes/no outcome may be called "risk".
    pos_label : optional
        The event.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
    label : str, optional
        The model's name in the legend.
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
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "curve", "band", "guide", "dots", "histogram", "callout", "leader", "legend" and
        "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_odds_ratio : The ratios of a table or a model.
    evalplots.metrics.effect_curve : The numbers, with no figure.

    References
    ----------
    Wald (1943). Transactions of the American Mathematical Society 54, 426–482.

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> votes = sm.datasets.anes96.load_pandas().data
    >>> fit = sm.Logit.from_formula("vote ~ bs(age, df=4) + income", votes).fit(disp=False)
    >>> ax = ep.plot_effect_curve(fit, "age", reference=50)
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    result = computed_or_ready(
        effect_curve,
        EffectCurve,
        fit,
        variable,
        reference=reference,
        at=at,
        data=data,
        measure=measure,
        pos_label=pos_label,
        ci=ci,
    )
    if names is not None:
        result = _renamed(result, names)
    name = at_text(result) if label is None else str(label)
    series_props = SeriesProps([name], palette, style)

    spec = AxesSpec("effect", aspect=1.15, overlays=True)
    spec = with_one_value(spec, "ci", [result._confidence.level])
    spec = with_settings(spec, variable=result.variable, measure=result.measure, event=result.event)

    layer = EffectCurveLayer([Series(name, result)])
    state = begin(layer, spec, options)
    layer.ax = state.ax
    (props,) = series_props.on(state)
    line = _draw_curve(state, result, name, props)
    _mark_reference(state, result.reference)
    _add_legend_entry(state, result, name, line)
    return close(state)


def _renamed(result: EffectCurve, names: Mapping[str, str]) -> EffectCurve:
    """Return the curve with the user's names for its variables."""
    if not isinstance(names, Mapping):
        raise TypeError(f"names must map variables to new names; got {type(names).__name__}.")
    design = result._design
    known = [name for name in (*design.variables, *design.strata, *design.outcome_keys) if name]
    for name in names:
        check_choice("Each key of names", name, known)

    def renamed(old_names: Iterable[str]) -> tuple[str, ...]:
        return tuple(str(names.get(name, name)) for name in old_names)

    (variable,) = renamed([result.variable])
    return replace(
        result,
        variable=variable,
        at=dict(zip(renamed(result.at), result.at.values(), strict=True)),
        _terms=renamed(result._terms),
        _design=design.renamed(names),
    )


def _is_drawn(result: EffectCurve) -> Array:
    """Mark the points of a curve that lie within the bulk of its variable."""
    start, end = result._bulk
    return (result.x >= start) & (result.x <= end)


def _draw_curve(state: AxesState, result: EffectCurve, name: str, props: ArtistProps) -> Line2D:
    """Set up the axes, and draw the curve over its band and the variable's histogram."""
    tr = translator(state)
    is_drawn = _is_drawn(result)
    x = result.x[is_drawn]
    ratio = result.ratio[is_drawn]
    low = result.low[is_drawn]
    high = result.high[is_drawn]

    has_band = bool(np.isfinite(low).any())
    y_label = tr.header(measure_label(tr, result), result._confidence.level if has_band else None)
    edges = x if result._histogram is None else result._histogram.edges
    set_axis(state, "x", escape_mathtext(result.variable), (edges[0], edges[-1]))
    set_axis(state, "y", y_label, _range(ratio, low, high), log=True)
    if first_time(state, "no effect"):
        add_guide(state, [0, 1], [1, 1], transform=state.ax.get_yaxis_transform())
        if result._histogram is not None:
            grey = state.style.blend(0.3)
            draw_strip(state, edges, [result._histogram.counts], [grey], tr("Distribution"))
    if has_band:
        shade(state, name, Band(x, low, high, result._confidence.level or 0), props["color"])
    elif result._confidence.level:
        state.element(Footnote).add(
            tr("No band: the fit is penalised, or lacks its robust covariance")
        )
    return add_line(state, x, ratio, **props)


def _mark_reference(state: AxesState, reference: float) -> None:
    """Put a labelled dot at the reference value, unless an earlier curve has done so."""
    if first_time(state, "reference", reference):
        tr = translator(state)
        add_dots(state, [reference], [1], state.style.text_color)
        text = tr("{}: {}", tr("Reference"), value_text(tr, reference))
        label_line(state, text, (reference, 1), (0, 1), gap=0.5, is_dot=True)


def _add_legend_entry(state: AxesState, result: EffectCurve, name: str, line: Line2D) -> None:
    """Add the curve's name and P values to the legend, with a row for each if it is alone."""
    tr = translator(state)
    label = escape_mathtext(name)
    cells = p_cells(tr, result)
    rows_if_alone = [Entry(line, label)] if name else []
    for test, p_value in zip((tr("Overall"), tr("Nonlinear")), cells.values(), strict=False):
        rows_if_alone.append(number_row(state, test, tr("P"), p_value))
    if rows_if_alone:
        add_entries(state, [Entry(line, label, cells, rows_if_alone)], (0, 1))


@tabulates(EffectCurve)
@dataclass
class EffectCurveLayer(Layer[EffectCurve]):
    """One model's ratio along a variable."""

    ax: Axes | None = None  # whose x label may be the user's name for the variable

    topic = Topic.RATIOS
    names_scale = True
    is_of_performance = False

    def title(self, tr: Translator, is_several: bool) -> str:
        return tr("{0} according to {1}", self._ratios_in_words(tr, is_several), self.variable)

    def joint_title(self, tr: Translator, panels: Sequence[tuple[str, Layer[Any]]]) -> str:
        layers = {letter: layer for letter, layer in panels if isinstance(layer, EffectCurveLayer)}
        ratios = {layer._ratios_in_words(tr, is_several=True) for layer in layers.values()}
        variables = {letter: layer.variable for letter, layer in layers.items()}
        has_names = any(layer.names[0] for layer in layers.values())
        if len(layers) < len(panels) or len(ratios) > 1 or has_names:
            return ""
        if not are_distinct(variables.values()):
            return ""
        return tr("{0} according to {1}", *ratios, with_letters(tr, variables))

    def _ratios_in_words(self, tr: Translator, is_several: bool) -> str:
        """Return words such as "Hazard ratio for death"."""
        (result,) = self.results
        measure = result.measure.capitalize()
        ratios = plural(tr, measure) if is_several else tr(measure)
        return with_outcome(tr, ratios, named_outcome(result.event, [result._design]))

    @property
    def _label(self) -> str:
        """The variable's name as the x axis has it, with any unit."""
        name = self.results[0].variable
        label = "" if self.ax is None else self.ax.get_xlabel()
        if label in ("", escape_mathtext(name)):
            label = name
        return label.replace("\n", " ")

    @property
    def variable(self) -> str:
        """The variable's name for the middle of a sentence."""
        return continued(name_and_unit(self._label)[0])

    def libraries(self) -> Sequence[str]:
        return self.results[0]._design.libraries

    def users_names(self) -> Iterator[str]:
        yield from super().users_names()
        yield from self.results[0]._design.variables

    def cases(self) -> list[ModelCases]:
        (series,) = self.series
        design = series.result._design
        event = named_outcome(series.result.event, [design])
        return [
            ModelCases(
                series.name,
                design.sample,
                design.dropped,
                event_name=event,
                has_rates=is_of_rates(series.result.measure),
            )
        ]

    def sentences(
        self, tr: Translator, series: Series[EffectCurve], state: AxesState
    ) -> Iterator[str]:
        result = series.result
        yield from _curve_sentences(
            tr, result, self._label, is_named=series.name == at_text(result)
        )
        if self.shaded and can_be_seen(state, "band") and result._confidence.level:
            yield band_sentence(tr, result._confidence.level)
            if _is_cut_off(result, state.ax.get_ylim()):
                yield tr("The shading is truncated at the limits of the vertical axis.")
        if can_be_seen(state, "guide") and state.ax.get_yscale() == "log":
            yield tr(
                "The vertical axis is logarithmic, and the horizontal line at 1 indicates no "
                "association."
            )
        elif can_be_seen(state, "guide"):
            yield tr("The horizontal line at 1 indicates no association.")
        elif state.ax.get_yscale() == "log":
            yield tr("The vertical axis is logarithmic.")
        if can_be_seen(state, "histogram"):
            # Several panels can share the sentence if it names no variable.
            is_alone = len(states_in(state.ax.figure)) == 1
            yield tr(
                "The histogram shows the distribution of {}, with counts on a square-root scale; "
                "the curve spans its 1st to 99th percentiles.",
                self.variable if is_alone else tr("the predictor"),
            )
        if not math.isnan(result.p_nonlinear) and can_be_seen(state, "legend"):
            yield tr("P values are from Wald tests of overall association and of nonlinearity.")

    def methods(self, tr: Translator, series: Series[EffectCurve]) -> Iterator[Statement]:
        result = series.result
        yield from kind_statements(tr, result.measure, [result._design])
        if spline := _spline_of(result):
            yield Statement(Topic.RATIOS, _spline_sentence(tr, spline), item=self.variable)
        elif result._terms:
            terms = _terms_sentence(tr, result, self.variable)  # a forest's model may be another
            yield Statement(Topic.RATIOS, tr("For the dose–response curve, {}", continued(terms)))
        yield from covariate_statements(tr, result._design, result.variable, self.variable)
        if structure := structure_in_words(tr, result._design):
            text = tr("For {}, the model was fitted with {}.", self.variable, structure)
            yield Statement(Topic.RATIOS, text)
        if not math.isnan(result.p_nonlinear):
            sentence = "Overall association and nonlinearity were assessed by Wald tests."
            yield Statement(Topic.RATIOS, tr(sentence))
        elif not math.isnan(result.p_overall):
            yield wald_statement(tr, result.measure)

    def banded_estimates(self, state: AxesState) -> list[tuple[Metric, Estimate]]:
        if not (self.shaded and can_be_seen(state, "band")):
            return []
        (result,) = self.results
        return [(ratio_metric(result.measure), ratio) for ratio in result._tabulated.values()]

    def records(self, table: TableWriter, series: Series[EffectCurve]) -> Iterator[Record]:
        """The tests on the variable's own row, and then the ratio at round values."""
        tr = table.tr
        result = series.result
        level = result._confidence.level if np.isfinite(result.low).any() else None
        header = tr.header(tr.measure(result.measure, short=True), level)
        cells: Cells = {header: "", **p_cells(tr, result)}
        name = joined_names(result.variable, series.name)
        yield Record(name, result._design.sample, cells, "Variable", may_join=False)
        decimals = column_decimals(result._tabulated.values())
        for x, ratio in result._tabulated.items():
            text = tr("Reference") if x == result.reference else ratio_text(tr, ratio, decimals)
            cell = Worded(text, ratio_metric(result.measure), ratio)
            yield Record(f"  {value_text(tr, x)}", None, {header: cell}, "Variable", may_join=False)

    def table_notes(self, tr: Translator, series: Series[EffectCurve]) -> Iterator[str]:
        return _curve_sentences(tr, series.result, series.result.variable)


def _is_cut_off(result: EffectCurve, limits: tuple[float, float]) -> bool:
    """Whether the drawn part of the band reaches past these limits of the y axis."""
    is_drawn = _is_drawn(result)
    is_outside = (result.low < min(limits)) | (result.high > max(limits))
    return bool((is_drawn & is_outside).any())


def _curve_sentences(
    tr: Translator, result: EffectCurve, label: str, is_named: bool = False
) -> Iterator[str]:
    """Yield what a caption says of a curve's reference, terms, model and tests.

    `is_named` says that the curve's name already gives the values of `at`.
    """
    variable, unit = name_and_unit(label)
    reference = f"{value_text(tr, result.reference)} {unit}".strip()
    if result._is_against_median:
        yield tr("Ratios are relative to the median, {}.", reference)
    else:
        yield tr("Ratios are relative to a reference value of {}.", reference)
    if result.at and not is_named:
        yield tr("The curve is for {}.", at_text(result))
    if spline := _spline_of(result):  # with no variable, so that panels can share the sentence
        yield tr("The curve is {}.", spline.in_words(tr))
    elif result._terms:
        yield _terms_sentence(tr, result, continued(variable))
    yield from covariate_sentences(tr, result._design, result.variable)
    yield from design_sentences(tr, result._design)
    if math.isnan(result.p_overall):
        yield tr("{}.", tr("No band: the fit is penalised, or lacks its robust covariance"))


def _spline_of(result: EffectCurve) -> Spline | None:
    """Return the spline by which the variable enters the model, if that is its only term."""
    return read_spline(*result._terms) if len(result._terms) == 1 else None


def _spline_sentence(tr: Translator, spline: Spline) -> str:
    """Return what the Methods say of a spline, with a mark for the variables that have it."""
    if knots := spline.knots_in_words(tr):
        return tr("{} was used for {}, with {}.", opening(tr(spline.kind)), ALL_OF, knots)
    return tr("{} was used for {}.", opening(spline.in_words(tr)), ALL_OF)


def _terms_sentence(tr: Translator, result: EffectCurve, variable: str) -> str:
    """Return the sentence on how the variable enters the model."""
    if result._terms == (result.variable,):
        return tr("The association with {} was modelled as linear.", variable)
    return transform_sentence(tr, result._column, variable, result._terms)


def at_text(result: EffectCurve) -> str:
    """Write the values that the curve holds fixed, as in "sex = F"."""
    return ", ".join(f"{name} = {value}" for name, value in result.at.items())


def p_cells(tr: Translator, result: EffectCurve) -> dict[str, str]:
    """Write the curve's P values by their headers, leaving out those that are NaN."""
    tests = {tr("Overall P"): result.p_overall, tr("Nonlinear P"): result.p_nonlinear}
    return {header: tr.p_value(p) for header, p in tests.items() if not math.isnan(p)}


def _range(ratio: Array, low: Array, high: Array) -> tuple[float, float]:
    """Choose limits that hold the curve, and its band up to a factor of five beyond it."""
    least = max(np.fmin(low, ratio).min(), ratio.min() / 5, 1e-12)
    most = min(np.fmax(high, ratio).max(), ratio.max() * 5, 1e12)
    margin = max(most / least, 1.05) ** 0.06
    return float(least / margin), float(most * margin)
