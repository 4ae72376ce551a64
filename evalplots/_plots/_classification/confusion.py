"""The confusion matrix."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap

from evalplots import _typing as hints
from evalplots._canvas.axes import Options, prepare_axes
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.state import AxesState, is_alone
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.classes import read_names
from evalplots._inputs.scored import YES_NO
from evalplots._inputs.tables import check_not_ids
from evalplots._plots._shared.arguments import plots_data, refuse_options, result_of
from evalplots._plots._shared.curves import add_entries, number_row
from evalplots._plots._shared.estimates import canonical, printed
from evalplots._plots._shared.footnotes import caveats, close, note_absent
from evalplots._plots._shared.matrix import draw_matrices, matrix_spec, read_matrix_props
from evalplots._plots._shared.translations import translator
from evalplots._typing import Font, Intervals, LabelledRows
from evalplots._validation import check_choice
from evalplots.metrics import ClassMatrices, Confusion, Detection, Estimate, MaskIou, confusion
from evalplots.metrics._classification.class_order import arranged, without_absent
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._result import Result

_MOST_TILES = 200
DIAGNOSTIC = ("sensitivity", "specificity", "ppv", "npv", "lr_positive", "lr_negative", "accuracy")
_SUMMARIES = (*DIAGNOSTIC, "balanced_accuracy", "precision", "recall", "f1", "mcc", "kappa")
_ROLES = ["cells", "cell", "rules", "margin", "tile", "legend", "note"]


@plots_data
def plot_confusion_matrix(
    y_true: hints.Data | Result,
    y_pred: hints.Predictions | None = None,
    *,
    classes: hints.ClassNames | None = None,
    normalize: bool | Literal["true", "pred", "all"] | None = None,
    values: bool | Literal["count", "share", "percent", "both"] = True,
    margins: bool = False,
    tags: bool = False,
    summary: bool | Sequence[str] = False,
    order: Literal["support", "recall", "confusion"] | None = None,
    top: int | None = None,
    per_class: bool = False,
    xticklabels: Sequence[str] | None = None,
    yticklabels: Sequence[str] | None = None,
    cmap: str | Colormap = "Blues",
    log: bool = False,
    colorbar: bool | None = None,
    fontsize: float | None = None,
    direction: hints.Direction = "high",
    pos_label: hints.Label = None,
    threshold: Rule | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: hints.Data | None = None,
    counts: hints.Data | None = None,
    groups: hints.Data | None = None,
    nan_policy: hints.NanPolicy = "raise",
    ignore_index: hints.Label = None,
    ci: float | None = 0.95,
    ci_method: hints.ProportionMethod | None = None,
    n_boot: int = 2000,
    random_state: hints.Seed = 0,
    legend: hints.LegendPlace = True,
    decimals: int | None = None,
    styles: hints.Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: hints.Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw a confusion matrix, with true classes down the side.

    The result of :func:`~evalplots.metrics.detection` gives a matrix with a background row and
    column; `threshold` is then the least score of a box, by default that of the best F1.

    Parameters
    ----------
    y_true : array-like or result
        The true labels; or, alone, a matrix whose rows are the true classes, or a result.
    y_pred : array-like or estimator, optional
        The predicted labels, or scores if `threshold` is given.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    normalize : {"true", "pred", "all"} or bool, optional
        Turn counts into proportions of each row ("true" or True), each column, or the total.
    values : {"count", "share", "percent", "both"} or bool, default True
        What the cells say; "both" is the count and the percentage. True gives proportions under
        `normalize` and counts otherwise. ``normalize=True, values="count"`` colours by row
        proportion and prints counts.
    margins : bool, default False
        Add each class's totals, recall and precision, and the accuracy with its interval.
    tags : bool, default False
        For two classes, mark the cells TP, FP, FN and TN.
    summary : bool or list of str, default False
        For two classes, add the rows' totals, and a table of sensitivity, specificity, PPV and
        NPV with their intervals. Or list any of "sensitivity", "specificity", "ppv", "npv",
        "lr_positive", "lr_negative", "accuracy", "balanced_accuracy", "precision", "recall",
        "f1", "mcc" and "kappa".
    order : {"support", "recall", "confusion"}, optional
        Put the largest classes first, or the worst recalled, or confused classes together.
    top : int, optional
        Show only this many classes, the most confused, and gather the rest as "other".
    per_class : bool, default False
        Draw a 2×2 for each class against the rest. Multilabel input is always drawn so.
    xticklabels, yticklabels : list of str, optional
        Other names for one axis, one for each class, in the order of `classes`.
    log : bool, default False
        Use a log colour scale, so that rare classes show.
    cmap : str or Colormap, default "Blues"
        Any colour map of matplotlib or seaborn.
    colorbar : bool, optional
        By default there is one unless every cell has its number and the figure has other panels,
        margins or a summary.
    fontsize : float, optional
        The size of the cells' text. By default it is fitted to the cells.
    direction : {"high", "low"}, default "high"
        Which scores mean a positive case. With "low", it is positive when ``score <= threshold``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    threshold : float, str, AtLeast, Cost or Top, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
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
    ci_method : {"wilson", "clopper-pearson", "bootstrap"}, optional
        The interval for proportions and F1; Wilson's by default.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "cells", "cell", "rules", "margin", "tile", "legend" and "note".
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
        Passed to ``imshow``, such as ``vmax`` or ``alpha``.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Examples
    --------
    >>> ax = ep.plot_confusion_matrix([[70, 10], [5, 15]], classes=["Healthy", "Ill"], tags=True)
    """
    if ax is None and {"color", "label"} <= style.keys():  # a grid's hue=, which must not stray
        import matplotlib.pyplot as plt

        ax = plt.gca()
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    listed = _read_summary(summary)
    if classes is None and top is None and threshold is None:
        check_not_ids(y_true, y_pred)
    rows = LabelledRows(
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
    )
    intervals = Intervals(ci=ci, n_boot=n_boot, random_state=random_state)
    compute = partial(
        confusion,
        classes=classes,
        pos_label=pos_label,
        direction=direction,
        X=X,
        **rows,
        **intervals,
    )
    compute = partial(compute, threshold=threshold, ci_method=ci_method)
    if isinstance(y_true, Detection):
        result_of(Detection, partial(compute, threshold=None), y_true, y_pred)  # refuses the rest
        given: Confusion | ClassMatrices = y_true.confusion(threshold)
    elif isinstance(y_true, MaskIou):
        given = result_of(MaskIou, compute, y_true, y_pred).confusion()  # type: ignore[union-attr]
    else:
        given = result_of(Confusion | ClassMatrices, compute, y_true, y_pred)
    result: Confusion | ClassMatrices
    if per_class or isinstance(given, ClassMatrices):
        result = _tiles(given, order, top, summary=bool(listed))
        source = next(iter(result.matrices.values()))
        matrices = {
            n: m for n, m in result.matrices.items() if not _is_absent(m)
        } or result.matrices
    else:
        result, source = arranged(given, order, top), given
        matrices = {"": without_absent(result) if isinstance(y_true, Detection) else result}
    first = next(iter(matrices.values()))
    props = read_matrix_props(
        normalize=normalize,
        values=values,
        margins=margins,
        totals=bool(listed),
        tags=tags,
        cmap=cmap,
        log=log,
        colorbar=colorbar,
        fontsize=fontsize,
        style=style,
    )
    ticks = [
        _tick_names(names, option, source, first)
        for names, option in ((xticklabels, "xticklabels"), (yticklabels, "yticklabels"))
    ]
    if tags or listed:
        _check_binary(first, "tags" if tags else "summary")
    table = {metric: getattr(first, canonical(metric)) for metric in listed}

    state = prepare_axes(matrix_spec(matrices, props), options)
    tr = translator(state)
    is_titled = any(state.ax.get_title(loc) for loc in ("left", "center", "right"))
    if title is None and is_alone(state.ax) and not is_titled:
        state.ax.set_title(tr("Confusion matrix"))
    if first.class_set == YES_NO:
        ticks = [names or [tr("No"), tr("Yes")] for names in ticks]
    shown = first.classes if isinstance(result, Confusion) else matrices
    note_absent(state, [name for name in result.classes if name not in shown])
    cut = ""
    if isinstance(y_true, Detection):
        cut = _record_box_cuts(state, y_true, threshold)
        state.element(Footnote).add(*filter(None, caveats(tr, y_true).values()))
    if isinstance(y_true, MaskIou):
        state.terms["pixels"], cut = y_true.images, tr("pixels")
    named = {tr.of_class(name): matrix for name, matrix in matrices.items()}
    draw_matrices(state, named, props, ticks, cut=cut)
    if table:
        add_entries(state, _summary_rows(state, table), None)
    elif margins and isinstance(result, Confusion) and first.background is None:
        row = _accuracy_row(state, first.accuracy, props.wording.values != "share")
        add_entries(state, [row], None)
    return close(state, {"": result})


def _record_box_cuts(state: AxesState, result: Detection, threshold: Rule | None) -> str:
    """Keep the IoU and the score that a detector's matrix rests on, and give them in words."""
    tr, least = translator(state), result.least_score(threshold)
    is_best_f1 = threshold is None and least is not None
    state.terms |= {"detection": result, "least score": least, "is best F1": is_best_f1}
    overlap = f"{tr('IoU')} ≥ " + tr.plain(f"{result.hit_iou:g}")
    if least is None:
        return overlap
    score = tr("score ≥ {}", tr.plain(least))
    return f"{overlap}, {tr('{} (best F1)', score) if is_best_f1 else score}"


def _is_absent(one_class: Confusion) -> bool:
    """Whether every case is a true negative."""
    negative = 1 - (one_class.positive or 0)
    return bool(one_class.counts.sum() == one_class.counts[negative, negative])


def _tiles(
    given: Confusion | ClassMatrices, order: str | None, top: int | None, *, summary: bool
) -> ClassMatrices:
    """A 2×2 matrix for each label, or for each class against the rest."""
    if summary:
        raise ValueError("summary=True describes one 2×2 matrix, not one for each class.")
    if isinstance(given, ClassMatrices):
        refuse_options("to one class a case", order=order, top=top)
    else:
        given = arranged(given, order, top)
    if len(given.classes) > _MOST_TILES:
        raise ValueError(
            f"At most {_MOST_TILES} matrices can be tiled; there are {len(given.classes):,}. "
            "Choose some with top=, or pass fewer columns."
        )
    return given if isinstance(given, ClassMatrices) else given.one_against_rest()


def _tick_names(names: Any, option: str, given: Confusion, shown: Confusion) -> list[str] | None:
    """The user's names follow their classes to wherever `order` and `top` put them."""
    if names is None:
        return None
    name_of = dict(zip(given.classes, read_names(names, option, len(given.classes)), strict=True))
    return [escape_mathtext(name_of.get(name, name)) for name in shown.classes]


def _check_binary(result: Confusion, option: str) -> None:
    if len(result.classes) != 2 or result.has_other:
        raise ValueError(f"{option}=True needs two classes; there are {len(result.class_set)}.")
    if result.positive is None:
        result.class_set.positive(None)  # asks for pos_label


def _read_summary(summary: Any) -> list[str]:
    if isinstance(summary, bool | np.bool_):
        return list(DIAGNOSTIC[:4]) * bool(summary)
    metrics = read_names([summary] if isinstance(summary, str) else summary, "summary")
    for metric in metrics:
        check_choice("Each of summary", metric, _SUMMARIES)
    return [str(metric) for metric in metrics]


def _summary_rows(state: AxesState, table: dict[str, Estimate]) -> list[Entry]:
    tr = translator(state)
    header = tr.header(tr("Estimate"), next((e.level for e in table.values() if e.level), None))
    return [
        number_row(state, tr.metric(metric), header, printed(state, metric, estimate))
        for metric, estimate in table.items()
    ]


def _accuracy_row(state: AxesState, accuracy: Estimate, percent: bool) -> Entry:
    """In the margins' own unit."""
    tr, state.terms["percent"] = translator(state), percent
    name = tr.header(tr.metric("accuracy"), accuracy.level)
    return number_row(state, name, "", printed(state, "accuracy", accuracy, percent=percent))
