"""The scores of each outcome."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import StepPatch
from numpy.typing import ArrayLike

from evalplots._canvas.artists import UNIT, ArtistProps, add_line, set_axis
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.predictions import named_models
from evalplots._inputs.scored_models import LABEL_FOR_MAPPING
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.case_layer import CaseLayer
from evalplots._plots._shared.curves import SeriesProps, add_entries, number_row, with_margin
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import Series, begin, can_be_seen, tabulates
from evalplots._plots._shared.names import split_unit
from evalplots._plots._shared.operating_points import draw_threshold_line
from evalplots._plots._shared.prose import models_in_prose
from evalplots._plots._shared.records import ROC_RATES, Record, TableWriter
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import (
    Array,
    ClassNames,
    Data,
    Direction,
    Font,
    Label,
    Lang,
    LegendPlace,
    NanPolicy,
    Palette,
    Predictions,
    Styles,
)
from evalplots.metrics import OperatingPoint, ScoreDistribution, score_distribution
from evalplots.metrics._classification.rules import AtLeast
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._ready import computed_or_ready
from evalplots.metrics._result import Result

_HEADROOM = 1.12
_ROLES = ["curve", "histogram", "guide", "callout", "legend", "note"]


@plots_data
def plot_score_distribution(
    y_true: Data | Result,
    y_score: Predictions | None = None,
    *,
    label: str | None = None,
    bins: int | ArrayLike | None = None,
    log: bool = False,
    threshold: Rule | None = None,
    direction: Direction = "high",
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
    """Draw a histogram of the scores for each outcome.

    Each outcome's bars add up to 1, so that a rare one shows. With a threshold, the legend gives
    the sensitivity (or the recall, if the rule is in those terms) and the specificity. Unless you
    pass a palette, the negative cases are grey, as they are above a calibration curve.

    Parameters
    ----------
    y_true : array-like or result
        The true labels; or, alone, a ready result.
    y_score : array-like or estimator
        A score for each case, higher for the positive class; one column for each
        class; or a fitted estimator, with `X`. A mapping of one name to these gives the `label`.
    label : str, optional
        The name of the model or the marker, such as "CRP (mg/L)", for the x axis.
    bins : int or array-like, optional
        About how many bins, or their edges. By default there are more for more cases.
    threshold : float, str, AtLeast, Cost, Top or Choose, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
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
    log : bool, default False
        Use bins that are even on a log axis, as suits rare events. Zeros count in the first.
    direction : {"high", "low"}, default "high"
        Which scores mean a positive case. With "low", it is positive when ``score <= threshold``.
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
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "curve", "histogram", "guide", "callout", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``linewidth``. ``color`` is that of the positive cases.

    See Also
    --------
    evalplots.plot_pr_tradeoff : Precision and recall at each threshold.
    evalplots.plot_roc : How well scores rank the cases.
    evalplots.metrics.score_distribution : The numbers, with no figure.

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_score_distribution(y, score, threshold=0.5)
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    if isinstance(y_score, Mapping):
        label, y_score = _lone_model(y_score, label)
    column_name = str(getattr(y_score, "name", ""))
    if label is None and split_unit(column_name)[1]:  # unlike "prob", that is fit for an axis
        label = column_name
    result = computed_or_ready(
        score_distribution,
        ScoreDistribution,
        y_true,
        y_score,
        bins=bins,
        log=log,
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
    )
    # By default the positive cases have the colour of the figure's unnamed model.
    names = [""] if palette is None else result.classes or ("Positives", "Negatives")
    series_props = SeriesProps(names, palette, style)
    top = _HEADROOM * max(float(np.max(counts / counts.sum())) for counts in _histograms(result))

    layer = DistributionLayer([Series("" if label is None else str(label), result)])
    state = begin(layer, AxesSpec("distribution", aspect=4 / 3), options)
    tr = translator(state)
    limits = _score_range(result)
    set_axis(state, "x", _axis_label(tr, layer.names[0], limits), limits, log=result.log)
    set_axis(state, "y", tr("Proportion of each outcome"), (0, top), unit="proportion")
    entries = _draw_histograms(state, result, _outcome_props(state, series_props))
    if result.point is not None:
        draw_threshold_line(state, result.point, top)
        entries += _rate_rows(state, result.point)
    add_entries(state, entries, (1, 1))
    return close(state)


def _lone_model(models: Mapping[Any, Any], label: str | None) -> tuple[str, Any]:
    """Return the name and the scores of the one model in a mapping."""
    if label is not None:
        raise ValueError(LABEL_FOR_MAPPING)
    by_name = named_models(models, "y_score")
    if len(by_name) > 1:
        raise ValueError(
            f"y_score has {len(by_name)} models, and a panel shows the scores of one. Draw each "
            "on its own Axes, or compare them with ep.plot_roc."
        )
    (named_scores,) = by_name.items()
    return named_scores


def _axis_label(tr: Translator, name: str, limits: tuple[float, float]) -> str:
    """Return the x label: a marker's name, or a model's after the word for its scores."""
    is_probability = limits[0] >= UNIT[0] and limits[1] <= UNIT[1] and not split_unit(name)[1]
    if name and is_probability:
        return tr("{} ({})", tr("Score"), escape_mathtext(name))
    return escape_mathtext(name) or tr("Score")


def _histograms(result: ScoreDistribution) -> tuple[Array, Array]:
    """Return the counts in each bin of the positive cases, and of the negative ones."""
    return result.positives, result.negatives


def _score_range(result: ScoreDistribution) -> tuple[float, float]:
    """Return x limits that hold the bins and the threshold, as far as a log axis can."""
    ends = [result.edges[0], result.edges[-1]]
    if result.point is not None:
        ends.append(result.point.threshold)
    if result.log:
        ends = [end for end in ends if end > 0]
    return with_margin(min(ends), max(ends), result.log)


def _outcome_props(state: AxesState, series_props: SeriesProps) -> list[ArtistProps]:
    """Return the line properties of the positive cases, and of the negative ones."""
    props = list(series_props.on(state))
    if len(props) == 1:
        props.append(props[0] | {"color": state.style.blend(0.5), "zorder": 1.9})
    return props


def _draw_histograms(
    state: AxesState, result: ScoreDistribution, outcome_props: list[ArtistProps]
) -> list[Entry]:
    """Draw each outcome's histogram as a filled outline, and return their legend entries."""
    tr = translator(state)
    if result.classes:
        names = [escape_mathtext(name) for name in result.classes]
    else:
        names = [tr("Positives"), tr("Negatives")]
    size_label = tr("weighted n") if result._sample.weighted else "n"

    entries = []
    for name, counts, props in zip(names, _histograms(result), outcome_props, strict=True):
        total = counts.sum()
        proportions = counts / total
        fill = StepPatch(proportions, result.edges, color=props["color"], alpha=0.2, linewidth=0)
        state.ax.add_artist(fill).set_gid("evalplots:histogram")
        outline = [0, *np.repeat(proportions, 2), 0]
        line = add_line(state, np.repeat(result.edges, 2), outline, **props)
        size = tr.count(total) if counts.dtype.kind == "i" else tr.significant(total)
        entries.append(Entry(line, f"{name} ({size_label} = {size})"))
    return entries


def _rate_rows(state: AxesState, point: OperatingPoint) -> list[Entry]:
    """Return the legend rows of the sensitivity and the specificity at a threshold."""
    tr = translator(state)
    header = tr.header(tr("Estimate"), point.recall.level)
    recall = "recall" if _is_aimed_at_recall(point) else "sensitivity"
    rates = {recall: point.recall, "specificity": point.specificity}
    return [
        number_row(state, tr.metric(metric), header, printed(state, metric, rate))
        for metric, rate in rates.items()
    ]


def _is_aimed_at_recall(point: OperatingPoint) -> bool:
    """Whether the user's rule speaks of recall or precision, and not of sensitivity."""
    rule = point._first_rule
    return isinstance(rule, AtLeast) and rule.name in ("recall", "precision")


@tabulates(ScoreDistribution)
@dataclass
class DistributionLayer(CaseLayer[ScoreDistribution]):
    """The layer of the histograms of each outcome's scores."""

    subject = "Distribution of the scores by outcome"

    @property
    def is_clinical(self) -> bool:
        return not any(_is_aimed_at_recall(point) for _, point in self.points())

    def title_naming(self, tr: Translator, models: Sequence[str]) -> str:
        # A name with a unit is a marker's, whose values are no scores.
        if any(split_unit(name)[1] for name in models):
            return tr("Distribution of {} by outcome", models_in_prose(tr, models))
        return ""

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        if self.points() and can_be_seen(state, "guide"):
            yield tr("The vertical line marks the threshold.")

    def records(self, table: TableWriter, series: Series[ScoreDistribution]) -> Iterator[Record]:
        result = series.result
        rates = ROC_RATES if self.is_clinical else ("recall", "specificity")
        yield Record(series.name, result._sample, table.threshold_cells(result.point, rates))
