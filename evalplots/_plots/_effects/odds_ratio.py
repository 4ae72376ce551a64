"""Odds ratios and their kin, from tables and from fitted models."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from evalplots._canvas.artists import ArtistProps, line_width, read_style
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.state import AxesState, states_in
from evalplots._inputs.classes import read_names
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._plots._effects.bars import BARS, draw_bars
from evalplots._plots._effects.forest import draw_forest, forest_spec
from evalplots._plots._effects.layers import ForestLayer, TwoByTwoForestLayer, TwoByTwoLayer
from evalplots._plots._shared.arguments import refuse_options
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import Layer, Series, begin
from evalplots._plots._shared.rows import marker_props
from evalplots._plots._shared.translations import translator
from evalplots._typing import (
    Data,
    Font,
    Label,
    Lang,
    LegendPlace,
    NanPolicy,
    Palette,
    Predictions,
    Seed,
    Styles,
)
from evalplots._validation import check_choice
from evalplots.metrics import Effects, OddsRatio, effects, odds_ratio
from evalplots.metrics._effects.estimate_tables import holds_effects
from evalplots.metrics._effects.sources import of_table
from evalplots.metrics._effects.user_columns import read_columns
from evalplots.metrics._ready import computed_or_ready

_LARGEST_SIGNIFICANCE_LEVEL = 0.1  # that statsmodels' users may pass as alpha=
_ROLES = [
    "dots",
    "intervals",
    "arrows",
    "guide",
    "table",
    "rule",
    "stripes",
    "squares",
    "diamond",
    "side",
    "legend",
    "bars",
    "bracket",
    "callout",
    "note",
]


@explains_mistakes
def plot_odds_ratio(
    y_true: Any = None,
    y_pred: Predictions | None = None,
    *,
    kind: Literal["bars", "forest"] | None = None,
    tp: int | None = None,
    fn: int | None = None,
    fp: int | None = None,
    tn: int | None = None,
    measure: Literal["odds", "risk", "rate", "hazard"] | None = None,
    exposed: Label | Mapping[str, Label] = None,
    pos_label: Label = None,
    terms: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    sections: Mapping[str, Sequence[str]] | None = None,
    sort: bool = False,
    per: Mapping[str, Any] | None = None,
    pool: Literal["common", "random"] | None = None,
    columns: Mapping[str, Data] | Iterable[str] | None = None,
    show: Iterable[Any] | Mapping[Any, str | None] | None = None,
    shade: bool = False,
    favours: Sequence[str] | None = None,
    data: Any = None,
    X: Any = None,
    y: Data | None = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    ci_method: Literal["woolf", "exact"] | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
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
    """Draw the odds ratio of a 2×2 table, or a forest plot of a model's ratios.

    Parameters
    ----------
    y_true : array-like, model, mapping or result, optional
        A 2×2 table or, with `y_pred`, each case's outcome, as for
        :func:`~evalplots.metrics.odds_ratio`. Or a fitted model, a frame of estimates, or a
        mapping of names to models or tables, as for :func:`~evalplots.metrics.effects`.
    y_pred : array-like or estimator, optional
        Each case's predicted label or, with `exposed`, its group.
    kind : {"bars", "forest"}, optional
        One table is drawn as bars by default; all else is a forest plot.
    tp, fn, fp, tn : int, optional
        The four cells, in place of data.
    measure : {"odds", "risk", "rate", "hazard"}, optional
        For tables, "odds" (the default) or "risk", which needs both `exposed` and
        `pos_label`. For a frame of estimates, what they are ratios of. A model's link
        decides for it, but a Poisson model of a yes/no outcome may be called "risk".
    exposed : optional
        A table's exposed group, or ``{variable: label}`` where both sides have that label.
    pos_label : optional
        The event.
    terms : list of str, optional
        The variables or terms to show, in this order.
    names : mapping, optional
        New names for variables, levels and terms; and for the outcome's column, for the legend.
    sections : mapping, optional
        Each heading, and the terms under it.
    sort : bool, default False
        Put the largest ratios first. A variable's levels stay together.
    per : mapping, optional
        The step for a term's ratio: ``{"age": 10}``, or ``{"age": (10, "years")}``.
    pool : {"common", "random"}, optional
        Pool the rows as studies: by Mantel and Haenszel's method for tables and by inverse variance
        for estimates, or with random effects (REML with the modified Hartung–Knapp interval, or
        for tables with few events a one-stage model).
    columns : mapping or list, optional
        More columns for a forest plot, such as the year: a mapping of each header to a value for
        each row, or to a mapping by row name or by ``(heading, name)``; or names of columns of
        the frame of estimates.
    show : list or mapping, optional
        A forest's columns, in order: any of "events", "beta", "se", "wald", "ratio", "p",
        "p_overall" (a factor's), "p_interaction", "weight", the headers of `columns`, or
        ``(model, column)`` for one model's. Those before "ratio" stand left of the plot. A mapping
        gives them new headers.
    shade : bool, default False
        Shade every other row.
    favours : pair of str, optional
        What ratios under 1 and over 1 mean, such as ``("Favours drug", "Favours placebo")``.
    y : array-like, optional
        With `X`, the rows that a scikit-learn model was fitted on.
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
    data : data frame, optional
        A pandas, polars or Arrow frame, whose columns the other arguments may name. For a
        lifelines model, the frame that it was fitted on, which gives each level's events.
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
    ci_method : {"woolf", "exact"}, optional
        A table's interval. Woolf's, the default, adds 0.5 to all cells if one is zero.
        "exact" gives the conditional estimate and limits. A risk ratio uses Katz's.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "dots", "intervals", "arrows", "guide", "table", "rule", "stripes", "squares",
        "diamond", "side", "legend", "bars", "bracket", "callout" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the bars, or of the forest plot's dots.

    See Also
    --------
    evalplots.plot_effect_curve : A ratio along a continuous variable.
    evalplots.metrics.effects : The ratios of a fitted model.
    evalplots.metrics.odds_ratio : The numbers, with no figure.

    References
    ----------
    Woolf (1955). Annals of Human Genetics 19, 251–253.

    Mantel and Haenszel (1959). Journal of the National Cancer Institute 22, 719–748.

    Knapp and Hartung (2003). Statistics in Medicine 22, 2693–2710.

    Examples
    --------
    >>> ax = ep.plot_odds_ratio(tp=15, fn=5, fp=10, tn=70)
    >>> ax = ep.plot_odds_ratio({"Women": [[70, 10], [5, 15]], "Men": [[50, 20], [12, 18]]})
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    check_choice("kind", kind, (None, "bars", "forest"))
    if 0 < (style.get("alpha") or 1) <= _LARGEST_SIGNIFICANCE_LEVEL:
        raise ValueError(
            f"alpha= is the marks' opacity, and {style['alpha']:g} would hide them. For the level "
            f"of the intervals, pass ci={1 - style['alpha']:g}."
        )
    result: Effects | OddsRatio
    if isinstance(y_true, Effects) or (y_pred is None and holds_effects(y_true)):
        where = "to the cases of one 2×2 table"
        refuse_options(where, y_pred=y_pred, tp=tp, fn=fn, fp=fp, tn=tn)
        refuse_options(where, sample_weight=sample_weight, counts=counts, groups=groups)
        refuse_options(where, ignore_index=ignore_index)
        if nan_policy != "raise":
            raise ValueError(f"nan_policy= applies only {where}.")
        if kind == "bars":
            raise ValueError('kind="bars" draws one 2×2 table. Use kind="forest".')
        result = computed_or_ready(
            effects,
            Effects,
            y_true,
            X=X,
            y=y,
            data=data,
            pool=pool,
            measure=measure,
            exposed=exposed,
            pos_label=pos_label,
            terms=terms,
            names=names,
            sections=sections,
            sort=sort,
            per=per,
            ci=ci,
            ci_method=ci_method,
        )
    else:
        where = "to fitted models and frames of estimates"
        refuse_options(
            where, y=y, terms=terms, names=names, sections=sections, sort=sort, per=per, pool=pool
        )
        result = computed_or_ready(
            odds_ratio,
            OddsRatio,
            y_true,
            y_pred,
            tp=tp,
            fn=fn,
            fp=fp,
            tn=tn,
            measure=measure,
            exposed=exposed,
            pos_label=pos_label,
            data=data,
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

    if isinstance(result, OddsRatio) and kind != "forest":
        refuse_options('to kind="forest"', columns=columns, show=show, shade=shade, favours=favours)
        return _plot_bars(result, palette, style, options)

    forest = result if isinstance(result, Effects) else of_table(result)
    users_columns = read_columns(columns, forest, y_true)
    favours = None if favours is None else read_names(favours, "favours", 2)
    series_props = SeriesProps([str(model) for model in forest.models], palette, style)
    show = _copied(show)
    layer: Layer[Any]
    if isinstance(result, Effects):
        layer = ForestLayer([Series("", result)], users_columns, show)
    else:
        layer = TwoByTwoForestLayer([Series("", result)], users_columns, show)

    state = begin(layer, forest_spec(forest, users_columns, show), options)
    dots = _dot_props(state, series_props, has_palette=palette is not None)
    draw_forest(state, forest, dots, users_columns, show, shade, favours, legend)
    return close(state)


def _plot_bars(result: OddsRatio, palette: Any, style: ArtistProps, options: Options) -> Axes:
    """Draw one 2×2 table as two bars, with a footnote if a zero cell was corrected."""
    series_props = SeriesProps(["", ""], palette, {})
    style = read_style(style, Rectangle((0, 0), 1, 1))
    state = begin(TwoByTwoLayer([Series("", result)]), BARS, options)
    draw_bars(state, result, list(series_props.on(state)), style)
    if result.corrected:
        tr = translator(state)
        state.element(Footnote).add(tr("{} added to each cell", tr.plain(0.5)))
    return close(state)


def _copied(show: Any) -> Any:
    """Copy `show` for the layer to keep, which a generator or the user's own list won't do."""
    if isinstance(show, str | None):
        return show
    return dict(show) if isinstance(show, Mapping) else list(show)


def _dot_props(state: AxesState, series_props: SeriesProps, has_palette: bool) -> list[ArtistProps]:
    """Choose the properties of each model's dots.

    One or two models are in black, with the crude one hollow, as journals print them. They have
    colours if there is a palette, or if another panel has given them one.
    """
    coloured = {name for other in states_in(state.ax.figure) for name, _ in other.series}
    count = len(series_props.names)
    if count > 2 or has_palette or not coloured.isdisjoint(series_props.names):
        return marker_props(list(series_props.on(state)), series_props.style)
    solid: ArtistProps = {"color": state.style.text_color, "marker": "s"}
    hollow = solid | {
        "color": state.style.quiet,
        "markerfacecolor": state.style.facecolor,
        "markeredgecolor": state.style.quiet,
        "markeredgewidth": 0.5 * line_width(),
    }
    looks = [hollow, solid] if count == 2 else [solid]
    return [look | series_props.style for look in looks]
