"""The ROC curve."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.artists import (
    UNIT,
    UNIT_SQUARE,
    Look,
    add_band,
    add_guide,
    add_line,
    add_swatch,
    first_time,
    set_axis,
)
from evalplots._canvas.axes import Content, open_stage
from evalplots._canvas.elements.footnote import Caption
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import Stage
from evalplots._canvas.text import plain
from evalplots._config import Font
from evalplots._docs import shared_docs
from evalplots._inputs.options import read_fraction
from evalplots._plots._classification.class_curves import (
    ClassLooks,
    Path,
    are_by_class,
    draw_by_class,
    paths_of,
)
from evalplots._plots._shared import numbers
from evalplots._plots._shared.arguments import results_by_name
from evalplots._plots._shared.curves import (
    Looks,
    Mark,
    add_entries,
    area_entry,
    draw_marks,
    has_band,
    marked,
    shade,
    with_terms,
)
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.translations import AREA_DECIMALS, Words
from evalplots._validation import check_choice
from evalplots.metrics import ClassCurves, OperatingPoint, Roc, roc
from evalplots.metrics._classification.thresholds import Rule

ROC = Content("roc", overlays=True, view=UNIT_SQUARE)
WORDINGS = ("rates", "sensitivity")


@shared_docs
def plot_roc(
    y_true: Any,
    y_score: Any = None,
    *,
    label: str | None = None,
    threshold: Rule | Mapping[str, Rule] | None = None,
    band: bool = False,
    wording: str = "rates",
    zoom: bool | float = False,
    log: bool = False,
    max_fpr: float | None = None,
    folds: Any = None,
    pos_label: Any = None,
    classes: Any = None,
    average: str | Sequence[str] = "macro",
    X: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
    ci: float | None = 0.95,
    ci_method: str | None = None,
    n_boot: int = 2000,
    random_state: Any = 0,
    palette: Any = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: str | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw a ROC curve, with its AUC and that AUC's interval.

    A score column for each of more than two classes, or of several labels, gives each one's
    curve against the rest and their average. Past seven classes, only the worst three are named.

    Parameters
    ----------
    {curve_data}
    {threshold}
    {band}
    {wording}
    zoom : bool or float, default False
        Show only the top left corner, this wide. True picks a width that suits the curves.
    log : bool, default False
        Use a log axis for the false positive rate.
    {roc}
    {pos_label}
    {classes}
    {average}
    {rows}
    {ci}
    {auc_method}
    {bootstrap}
    {palette}
    {figure}
    {line_style}

    {returns_ax}

    Examples
    --------
    >>> y = [0, 0, 0, 1, 0, 1, 1, 1]
    >>> ax = ep.plot_roc(y, [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9], threshold=0.5)
    """
    curves: dict[str, Any] = results_by_name(roc, Roc | ClassCurves, locals())
    check_choice("wording", wording, WORDINGS)
    by_class = are_by_class(curves, "auc", threshold=threshold, band=band)
    paths = (
        [p for c in curves.values() for p in (paths_of(c).values() if by_class else [c.outline()])]
        if zoom is True or log
        else []
    )
    corner, least = _corner(zoom, paths), _least_rate(paths) if log else None
    curves = curves if by_class else marked(curves, threshold)
    bands = {name: curve.band() for name, curve in curves.items() if has_band(band, curve)}
    looks = (ClassLooks if by_class else Looks)(curves, palette, style)

    stage = open_stage(with_terms(ROC, curves.values()), ax, title, lang, font)
    draw_roc_axes(stage, wording, corner, least)
    if by_class:
        draw_by_class(stage, curves, looks, Words(stage.lang)("AUC"), (1, 0))
        return close(stage, curves)
    entries, marks = [], []
    for (name, curve), look in zip(curves.items(), looks.on(stage), strict=True):
        if name in bands:
            shade(stage, bands[name], look["color"])
        entries += _draw_curve(stage, name, curve, look)
        if curve.point is not None:
            marks.append(roc_mark(Words(stage.lang), curve.point, look["color"], wording))
    draw_marks(stage, marks, (0, 1))
    add_entries(stage, entries, (1, 0))
    return close(stage, curves)


def _corner(zoom: bool | float, paths: list[Path]) -> float | None:
    if zoom is not True:
        return None if zoom is False else read_fraction(zoom, "zoom", one=True)
    # Each curve should pass the corner well within view.
    furthest = max(np.maximum(fpr, 1 - tpr).min() for fpr, tpr in paths)
    return next((w for w in (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5) if w >= 3 * furthest), 1.0)


def _least_rate(paths: list[Path]) -> float:
    return float(min(min(fpr[fpr > 0].min() for fpr, _ in paths) / 1.5, 0.01))


def draw_roc_axes(
    stage: Stage, wording: str, corner: float | None = None, log_from: float | None = None
) -> None:
    say, width = Words(stage.lang), corner or 1
    x, y = say("False positive rate"), say("True positive rate")
    if wording == "sensitivity":
        x, y = say("1 − specificity"), say("Sensitivity")
    low, high = (width * limit for limit in UNIT)
    left = low if log_from is None else min(log_from, width / 10)
    set_axis(stage, "x", x, (left, high), log=log_from is not None, insist=corner is not None)
    set_axis(stage, "y", y, (1 - high, 1 - low), insist=corner is not None)
    if first_time(stage, "chance"):
        rates = np.concatenate([[0], np.geomspace(1e-9, 1, 200)])  # a curve, on a log axis
        add_guide(stage, rates, rates)


def _draw_curve(stage: Stage, name: str, curve: Roc, look: Look) -> list[Entry]:
    say = Words(stage.lang)
    if curve.folds:
        entry = _draw_folds(stage, name, curve, look)
    else:
        line = add_line(stage, *curve.outline(), **look)
        entry = area_entry(say, line, name, say("AUC"), curve.auc)
    return [entry] if curve.max_fpr is None else [entry, *_draw_partial(stage, curve, look)]


def _draw_folds(stage: Stage, name: str, curve: Roc, look: Look) -> Entry:
    assert curve.folds is not None
    assert curve.fold_auc is not None
    say = Words(stage.lang)
    faint = look | {"linewidth": 0.45 * look["linewidth"], "alpha": 0.4, "gid": "evalplots:fold"}
    for fold in curve.folds.values():
        add_line(stage, *fold.outline(), **faint)
    fpr, mean, spread = curve.fold_spread()
    add_band(stage, fpr, np.maximum(mean - spread, 0), np.minimum(mean + spread, 1), look["color"])
    stage.part(Caption).add(say("Mean ± SD of {} folds", len(curve.folds)))
    auc, deviation = (numbers.share(value, AREA_DECIMALS) for value in curve.fold_auc)
    line = add_line(stage, fpr, mean, **look)
    return Entry(line, plain(name), f"{say('AUC')} {auc} ± {deviation}", f"{say('AUC')} {auc}")


def _draw_partial(stage: Stage, curve: Roc, look: Look) -> list[Entry]:
    say, limit = Words(stage.lang), curve.max_fpr
    raw, standardized = curve.partial_auc, curve.partial_auc_standardized
    assert limit is not None
    assert raw is not None
    assert standardized is not None
    fpr, tpr = curve.outline()
    x = np.append(fpr[fpr <= limit], limit)
    y = np.append(tpr[fpr <= limit], np.interp(limit, fpr, tpr))
    add_band(stage, x, 0, y, look["color"], alpha=0.25, gid="evalplots:partial")
    area = add_swatch(stage, facecolor=look["color"], alpha=0.25)
    if first_time(stage, "max_fpr", limit):
        add_guide(stage, [limit, limit], [0, 1], linestyle=":")
    entry = area_entry(say, area, "", say("Partial AUC"), raw)
    second = area_entry(say, area, "", say("Standardised"), standardized)
    return [replace(entry, detail=f"{entry.detail}\n{second.detail}", headed=None)]


def roc_mark(say: Words, point: OperatingPoint, color: Any, wording: str) -> Mark:
    recall, specificity = point.recall.value, point.specificity.value
    values = {say("TPR"): recall, say("FPR"): 1 - specificity}
    if wording == "sensitivity":
        values = {say("Sensitivity"): recall, say("Specificity"): specificity}
    return Mark(point, (1 - specificity, recall), color, values)
