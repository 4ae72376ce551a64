"""Odds ratios and their kin, from tables and from fitted models."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from evalplots import _typing as hints
from evalplots._canvas.artists import read_style
from evalplots._canvas.axes import Options, prepare_axes
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.arrays import headers_of, is_missing, is_pandas
from evalplots._inputs.classes import read_names
from evalplots._plots._effects.bars import BARS, draw_bars
from evalplots._plots._effects.forest import draw_forest, forest_spec
from evalplots._plots._shared.arguments import plots_data, refuse_options, result_of
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.rows import marker_props
from evalplots._plots._shared.translations import translator
from evalplots._typing import Font, Intervals, Rows
from evalplots._validation import check_choice, listing
from evalplots.metrics import Effect, Effects, OddsRatio, effects, odds_ratio
from evalplots.metrics._effects.effects import of_table
from evalplots.metrics._effects.estimate_tables import holds_effects

_ROLES = [
    "dots",
    "intervals",
    "arrows",
    "guide",
    "table",
    "rule",
    "stripes",
    "side",
    "legend",
    "bars",
    "bracket",
    "callout",
    "note",
]


@plots_data
def plot_odds_ratio(
    y_true: Any = None,
    y_pred: hints.Predictions | None = None,
    *,
    kind: Literal["bars", "forest"] | None = None,
    tp: int | None = None,
    fn: int | None = None,
    fp: int | None = None,
    tn: int | None = None,
    measure: Literal["odds", "risk", "rate", "hazard"] | None = None,
    exposed: hints.Label | Mapping[str, hints.Label] = None,
    pos_label: hints.Label = None,
    terms: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    sections: Mapping[str, Sequence[str]] | None = None,
    sort: bool = False,
    per: Mapping[str, Any] | None = None,
    columns: Mapping[str, hints.Data] | Iterable[str] | None = None,
    shade: bool = False,
    favours: Sequence[str] | None = None,
    data: Any = None,
    X: Any = None,
    y: hints.Data | None = None,
    sample_weight: hints.Data | None = None,
    counts: hints.Data | None = None,
    groups: hints.Data | None = None,
    nan_policy: hints.NanPolicy = "raise",
    ci: float | None = 0.95,
    ci_method: Literal["woolf", "exact"] | None = None,
    n_boot: int = 2000,
    random_state: hints.Seed = 0,
    palette: hints.Palette | None = None,
    legend: hints.LegendPlace = True,
    decimals: int | None = None,
    styles: hints.Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: hints.Lang | None = None,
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
        New names for variables, levels and terms.
    sections : mapping, optional
        Each heading, and the terms under it.
    sort : bool, default False
        Put the largest ratios first. A variable's levels stay together.
    per : mapping, optional
        The step for a term's ratio: ``{"age": 10}``, or ``{"age": (10, "years")}``.
    columns : mapping or list, optional
        More columns for a forest plot, such as events/N: a mapping of each header to a value for
        each row, or to a mapping by row name or by ``(heading, name)``; or
        names of columns of the frame of estimates.
    shade : bool, default False
        Shade every other row.
    favours : pair of str, optional
        What ratios under 1 and over 1 mean, such as ``("Favours drug", "Favours placebo")``.
    y : array-like, optional
        With `X`, the rows that a scikit-learn model was fitted on.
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
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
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
        roles are "dots", "intervals", "arrows", "guide", "table", "rule", "stripes", "side",
        "legend", "bars", "bracket", "callout" and "note".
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
        Properties of the bars, or of the forest plot's dots.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Examples
    --------
    >>> ax = ep.plot_odds_ratio(tp=15, fn=5, fp=10, tn=70)
    >>> ax = ep.plot_odds_ratio({"Women": [[70, 10], [5, 15]], "Men": [[50, 20], [12, 18]]})
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    check_choice("kind", kind, (None, "bars", "forest"))
    result: Effects | OddsRatio
    if isinstance(y_true, Effects) or (y_pred is None and holds_effects(y_true)):
        where = "to the cases of one 2×2 table"
        refuse_options(where, y_pred=y_pred, tp=tp, fn=fn, fp=fp, tn=tn)
        refuse_options(where, sample_weight=sample_weight, counts=counts, groups=groups)
        if nan_policy != "raise":
            raise ValueError(f"nan_policy= applies only {where}.")
        if kind == "bars":
            raise ValueError('kind="bars" draws one 2×2 table. Use kind="forest".')
        read = partial(effects, X=X, y=y, measure=measure, exposed=exposed, pos_label=pos_label)
        read = partial(read, terms=terms, names=names, sections=sections, sort=sort, per=per)
        result = forest = result_of(Effects, partial(read, ci=ci, ci_method=ci_method), y_true)
    else:
        where = "to fitted models and frames of estimates"
        refuse_options(where, y=y, terms=terms, names=names, sections=sections, sort=sort, per=per)
        rows = Rows(
            sample_weight=sample_weight, counts=counts, groups=groups, nan_policy=nan_policy
        )
        intervals = Intervals(ci=ci, n_boot=n_boot, random_state=random_state)
        compute = partial(odds_ratio, tp=tp, fn=fn, fp=fp, tn=tn, X=X, **rows, **intervals)
        compute = partial(
            compute, measure=measure, exposed=exposed, pos_label=pos_label, ci_method=ci_method
        )
        result = result_of(OddsRatio, compute, y_true, y_pred)
        forest = of_table(result)

    if isinstance(result, OddsRatio) and kind != "forest":
        refuse_options('to kind="forest"', columns=columns, shade=shade, favours=favours)
        series_props = SeriesProps(["", ""], palette, {})
        style = read_style(style, Rectangle((0, 0), 1, 1))
        state = prepare_axes(BARS, options)
        draw_bars(state, result, list(series_props.on(state)), style)
        if result.corrected:
            tr = translator(state)
            state.element(Footnote).add(tr("{} added to each cell", tr.plain(0.5)))
        return close(state, {"": result})

    extra = _read_columns(columns, forest, y_true)
    favours = None if favours is None else read_names(favours, "favours", 2)
    series_props = SeriesProps([str(model) for model in forest.models], palette, style)
    state = prepare_axes(forest_spec(forest), options)
    if len(forest.models) == 1 and palette is None:  # no colour has anything to tell apart
        dots = [{"color": state.style.text_color, "marker": "s"} | series_props.style]
    else:
        dots = marker_props(list(series_props.on(state)), series_props.style)
    draw_forest(state, forest, dots, extra, shade, favours)
    return close(state, {"": result})


def _read_columns(columns: Any, result: Effects, source: Any) -> dict[str, list[Any]]:
    """The user's columns, each with a cell for every row that was given."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        headers = read_names([columns] if isinstance(columns, str) else columns, "columns")
        for header in headers:
            check_choice("Each of columns", header, list(map(str, headers_of(source) or ())))
        columns = {header: source[header] for header in headers}
    texts, rows = {}, (*result.rows, *result.headings)
    for header, values in columns.items():
        name = f"columns[{header!r}]"
        if _is_keyed(values, source):
            cells = _by_key(dict(values), rows, name, is_multinomial=result.baseline is not None)
        else:
            cells = dict(enumerate(read_names(values, name, result.given_rows)))
        texts[escape_mathtext(header)] = [
            "" if is_missing(cells.get(i)) else cells[i] for i in range(result.given_rows)
        ]
    return texts


def _is_keyed(values: Any, source: Any) -> bool:
    """A Series is, by its labels, unless they are numbers or just the frame's own."""
    if not is_pandas(values):
        return isinstance(values, Mapping)
    is_own = is_pandas(source) and values.index.equals(source.index)
    return not is_own and values.index.dtype.kind not in "iu"


def _by_key(
    values: dict[Any, Any], rows: Sequence[Effect], option: str, *, is_multinomial: bool
) -> dict[int, Any]:
    """The cell of each row, by position. A key is a name, or a heading and a name."""
    cells: dict[int, tuple[int, Any]] = {}
    for key, value in values.items():
        *headings, name = map(str, key if isinstance(key, tuple) else [key])
        found = [r for r in rows if name in r.aliases and {*headings} <= {r.group, r.section}]
        if not found:
            terms = listing(dict.fromkeys(row.term for row in rows), 12)
            raise ValueError(f"{option} has {key!r}, which is none of the terms {terms}.")
        exactness = min(row.aliases.index(name) for row in found)
        found = [row for row in found if row.aliases.index(name) == exactness]
        places = [(row.model, row.section if is_multinomial else None) for row in found]
        if exactness < 2 and len(set(places)) < len(places):
            example = (found[0].group or found[0].section or "heading", name)
            raise ValueError(
                f"{option} has {key!r}, which names several rows. Add the heading, as in "
                f"{example!r}, or pass a list with a value for each row."
            )
        for row in found:
            if exactness <= cells.get(row.position, (exactness,))[0]:
                cells[row.position] = exactness, value
    return {position: value for position, (_, value) in cells.items()}
