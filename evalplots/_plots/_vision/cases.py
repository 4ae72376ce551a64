"""A segmentation's scores, case by case."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evalplots import _typing as hints
from evalplots._canvas import artists
from evalplots._canvas.axes import Options
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.footnotes import close, note_absent
from evalplots._plots._shared.translations import Translator
from evalplots._plots._vision.score_rows import ScoreRows, draw_score_rows, read_results, with_tests
from evalplots._typing import Array
from evalplots.metrics import Segmentation
from evalplots.metrics._vision.segmentation import DISTANCES, CaseMetric, Statistic, statistic_for

_ROLES = ["dots", "intervals", "arrows", "cases", "table", "rule", "note"]


def plot_case_scores(
    result: Segmentation | Mapping[str, Segmentation],
    *,
    metric: CaseMetric | None = None,
    statistic: Statistic | None = None,
    unit: str | None = None,
    reference: str | None = None,
    palette: hints.Palette | None = None,
    decimals: int | None = None,
    styles: hints.Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: hints.Lang | None = None,
    font: hints.Font = None,
    **style: Any,
) -> Axes:
    """Draw each case's score as a point for each class, with the mean or median and its interval.

    Parameters
    ----------
    result : Segmentation or mapping
        What :func:`~evalplots.metrics.segmentation` returns, or that for each model by name.
    metric : {"dice", "iou", "hd95", "assd"}, optional
        The default is Dice.
    statistic : {"mean", "median"}, optional
        The default is the mean of an overlap. A distance has only the median, since a structure
        that is missed or invented is infinitely far. A column counts those cases.
    unit : str, optional
        That of the result's `spacing`, such as "mm", for a distance's label.
    reference : str, optional
        The model that the others are compared with, for paired differences and P values.
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "dots", "intervals", "arrows", "cases", "table", "rule" and "note".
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
    >>> true, pred = [[[1, 1, 2]], [[1, 2, 2]]], [[[1, 2, 2]], [[1, 2, 2]]]
    >>> ax = ep.plot_case_scores(ep.metrics.segmentation(true, pred))
    """
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    results, chosen = read_results(result, Segmentation, reference), metric or "dice"
    first, *others = results.values()
    for other in others:
        first.paired_rows(other)
    if unit and not first.has_spacing:
        raise ValueError("Distances are in pixels. For a unit, pass spacing= to segmentation.")
    every = list(dict.fromkeys(name for own in results.values() for name in own.classes))
    results = {model: own.including(every) for model, own in results.items()}
    rows = case_rows(results, chosen, statistic, unit, reference)
    values = [[own.values(chosen, of=name) for own in results.values()] for name in rows.names]
    finite = np.extract(np.isfinite(values), values)
    low, high = finite.min(initial=1), finite.max(initial=0) if chosen in DISTANCES else 1
    low = 0 if chosen in DISTANCES else low
    air = 0.03 * (high - low or 1)

    series_props = SeriesProps(results, palette, style)
    state, props, places = draw_score_rows(
        "case scores", rows, (low - air, high + air), series_props, options, height=1.7
    )
    faint = {"markersize": 0.5 * artists.dot_size(), "markeredgewidth": 0, "zorder": 1.5}
    for series, own in enumerate(props):
        x = np.array([line[series] for line in values])
        y = places[:, [series]] + _scattered(x.shape[1]) * 0.56 / len(props)
        color, shown = state.style.blend(0.45, own["color"]), np.isfinite(x)
        artists.add_dots(state, x[shown], y[shown], color, gid="evalplots:cases", **faint)
    note_absent(state, [str(name) for name in every if str(name) not in rows.names])
    return close(state, results)


def case_rows(
    results: Mapping[str, Segmentation],
    metric: CaseMetric,
    statistic: Statistic | None = None,
    unit: str | None = None,
    reference: Any = None,
) -> ScoreRows:
    statistic, first = statistic_for(metric, statistic), next(iter(results.values()))
    names: list[Any] = [
        name
        for name in map(str, first.classes)
        if any(np.isfinite(own.values(of=name)).any() for own in results.values())
    ]
    if not names:
        raise ValueError("No case has any of these classes, so there is nothing to draw.")
    names += [None] * (len(names) > 1 and metric not in DISTANCES)

    label = partial(_label, metric, unit, first.has_spacing)

    def each(number: Any) -> dict[str, list[Any]]:
        return {model: [number(own, name) for name in names] for model, own in results.items()}

    counts = {"Cases": each(lambda own, name: int(np.isfinite(own.values(of=name)).sum()))}
    if any(own.failures() for own in results.values()):
        counts["Missed or invented"] = each(Segmentation.failures)
    scores = each(lambda own, name: own.estimate(metric, of=name, statistic=statistic))
    rows = ScoreRows(
        metric, partial(label, statistic), names, scores, counts, header=statistic.capitalize()
    )
    return with_tests(
        replace(rows, axis=partial(label, None)),
        reference,
        lambda model, i: results[model].difference(
            results[reference], metric, of=names[i], statistic=statistic
        ),
    )


def _label(metric: str, unit: str | None, has_spacing: bool, statistic: Any, tr: Translator) -> str:
    name = tr("IoU") if metric == "iou" else tr.metric(metric)
    name = tr("Mean {}" if statistic == "mean" else "Median {}", name) if statistic else name
    unit = escape_mathtext(unit) if unit else None if has_spacing else tr("pixels")
    if unit and metric in DISTANCES:
        return tr("{}, {}" if statistic else "{} ({})", name, unit)
    return name


def _scattered(count: int) -> Array:
    """Heights from −0.5 to 0.5 that never clump, the first of them 0."""
    return np.asarray((np.arange(count) * 0.618034 + 0.5) % 1 - 0.5)
