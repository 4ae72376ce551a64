"""A page of the panels that suit a task, made of the public plots alone."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evalplots import _typing as hints
from evalplots._canvas.layout.plan import label_panels
from evalplots._canvas.layout.sizing import make_room
from evalplots._canvas.state import states_in
from evalplots._inputs import predictions, survival
from evalplots._inputs.arrays import read_numbers, reusable
from evalplots._inputs.frames import takes_data
from evalplots._inputs.options import for_each_model
from evalplots._inputs.scored import YES_NO, ScoredCases, ScoredClasses, read_scored_classes
from evalplots._inputs.survival import Censored
from evalplots._plots._classification.calibration import plot_calibration
from evalplots._plots._classification.class_report import plot_classification_report
from evalplots._plots._classification.confusion import plot_confusion_matrix
from evalplots._plots._classification.decision import plot_decision_curve
from evalplots._plots._classification.det import plot_det
from evalplots._plots._classification.gain import plot_gain
from evalplots._plots._classification.pr_curve import plot_pr_curve
from evalplots._plots._classification.roc import plot_roc
from evalplots._plots._classification.tradeoff import plot_pr_tradeoff
from evalplots._plots._comparison.compare import compare_models
from evalplots._plots._shared.arguments import result_of
from evalplots._plots._survival.time_auc import plot_time_auc
from evalplots._plots._vision.detectors import plot_class_ap, plot_detection_errors
from evalplots._plots._vision.score_rows import read_results
from evalplots._typing import (
    ClassNames,
    Data,
    Font,
    Intervals,
    Label,
    Lang,
    NanPolicy,
    Palette,
    Predictions,
    Rows,
    Seed,
)
from evalplots.metrics import Detection, compare
from evalplots.metrics._classification.estimator_threshold import estimator_threshold
from evalplots.metrics._classification.rules import unpriced_rows
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._result import Result

Panel = Callable[..., Axes]
_MOST_CLASSES = 11  # which with their mean are as many rows as COCO's numbers
_PANEL = 24.7  # ems across, which makes three of them 183 mm in the paper style


class ReportFigure(Figure):
    def _repr_html_(self) -> str | None:
        """A notebook is showing it as a cell's value, and must not again when the cell ends."""
        import matplotlib.pyplot as plt

        if "inline" in mpl.get_backend():
            plt.close(self)
        return super()._repr_html_()


@takes_data
def report(
    y_true: Data | Censored | Detection | Mapping[str, Detection],
    y_score: Predictions | None = None,
    *,
    threshold: Rule | None = None,
    direction: hints.Direction | Mapping[str, hints.Direction] = "high",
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
    n_boot: int = 2000,
    random_state: Seed = 0,
    palette: Palette | None = None,
    decimals: int | None = None,
    figsize: tuple[float, float] | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
) -> Figure:
    """Draw a page of lettered panels for a classifier, a survival model or a detector.

    Parameters
    ----------
    y_true : array-like, Censored or Detection
        The true labels; or, alone, a detection result, or a mapping of names to several.
    y_score : array-like, estimator or mapping, optional
        One model's scores, or a mapping of names to several models' scores.
    threshold : float, str, AtLeast, Cost or Top, optional
        The cut-off of every panel, or its rule. By default an estimator's ``predict`` decides.
        Otherwise it is 0.5 for probabilities, "youden" for other scores and "f1" for boxes; and
        of more than two classes, the highest score wins.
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
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    figsize : tuple of float, optional
        In inches. By default the figure is as large as its panels need.
    title : str, optional
    lang, font : optional
        As for any plot.

    Returns
    -------
    Figure

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> len(ep.report(y, score).axes)
    6
    """
    import matplotlib.pyplot as plt

    rows = {"sample_weight": sample_weight, "counts": counts, "groups": groups, "X": X}
    y_true, y_score = reusable(y_true), reusable(y_score)
    rows = {name: reusable(value) for name, value in rows.items()}
    rows |= {"pos_label": pos_label, "classes": classes, "nan_policy": nan_policy}
    rows["ignore_index"] = ignore_index
    intervals = Intervals(ci=ci, n_boot=n_boot, random_state=random_state)
    if y_score is None:
        unused = rows | intervals | {"direction": direction}
        panels = _detection_panels(y_true, threshold, palette, unused)
    else:
        choose = _survival_panels if isinstance(y_true, Censored) else _panels
        panels = choose(y_true, y_score, threshold, direction, rows, intervals, palette)
    is_upright = figsize is not None and figsize[1] > figsize[0]
    columns = 2 if len(panels) in (2, 4) or is_upright else 3
    down, em = -(-len(panels) // columns), mpl.rcParams["font.size"] / 72
    size = figsize or (columns * _PANEL * em, down * _PANEL * em)
    figure = plt.figure(figsize=size, layout="constrained", FigureClass=ReportFigure)
    try:
        grid = figure.add_gridspec(down, columns)
        for number, panel in enumerate(panels):
            # A last panel that is alone with a gap, which only wide plots are, takes the gap too.
            row, column = divmod(number, columns)
            across = slice(column, None) if number == len(panels) - 1 else column
            panel(ax=figure.add_subplot(grid[row, across]), decimals=decimals, lang=lang, font=font)
    except BaseException:
        plt.close(figure)
        raise
    label_panels(figure)
    for state in (states := states_in(figure)):
        state.finished = True
    if figsize is None:
        make_room(states)
    if title is not None:
        line = figure.suptitle(title).get_fontsize()
        figure.set_figheight(figure.get_figheight() + 2 * float(line) / 72 * (figsize is None))
    return figure


def _detection_panels(
    found: Any, threshold: Rule | None, palette: Palette | None, unused: Mapping[str, Any]
) -> list[Panel]:
    is_ready = isinstance(found, Result | Mapping)
    if not is_ready:
        raise TypeError("y_score is missing.")
    first, *others = read_results(found, Detection).values()
    result_of(Detection, partial(report, **unused), first)  # which refuses the other options
    cut = "f1" if threshold is None else threshold
    is_coco = first.iou_threshold == "coco"
    panels: list[Panel] = [
        partial(plot_class_ap, found, summary=True, palette=palette),
        partial(plot_class_ap, found, top=_MOST_CLASSES, palette=palette),
        partial(plot_detection_errors, found, threshold=threshold, palette=palette),
        partial(plot_pr_curve, found, palette=palette if others else None),
    ]
    panels = panels if is_coco else panels[1:]
    if not all(own.mean_ap > 0 for own in (first, *others)):  # with no hit, no threshold
        return panels
    if not others:
        most = _MOST_CLASSES // 2
        top = most if len(first.per_class) > most + 1 else None
        panels.append(partial(plot_pr_tradeoff, first, threshold=cut))
        panels.append(partial(plot_confusion_matrix, first, threshold=threshold, top=top))
    elif not is_coco or threshold is not None:
        panels.append(
            partial(plot_pr_tradeoff, found, threshold=cut, metrics=["f1"], palette=palette)
        )
    return panels


def _survival_panels(
    outcome: Censored,
    y_score: Any,
    threshold: Rule | None,
    direction: Any,
    rows: dict[str, Any],
    intervals: Intervals,
    palette: Palette | None,
) -> list[Panel]:
    """Calibration and net benefit only for risks, and the table of metrics only at one horizon."""
    options = {**rows, **intervals, "palette": palette}
    scores, options["X"] = survival.with_risks(outcome, y_score, rows["X"])
    models = scores if isinstance(scores, Mapping) else {"": scores}
    read = predictions.read_on_shared_rows(
        predictions.named_models(models, "y_score"), options["X"], rows["nan_policy"]
    ).values()
    count = len(outcome.horizons)
    are_risks = direction == "high" and all(
        0 <= np.nanmin(own.data) <= np.nanmax(own.data) <= 1 and (count < 2 or own.data.ndim == 2)
        for own in read
    )
    over_time = {name: rows[name] for name in ("X", *Rows.__annotations__)}
    panels: list[Panel] = [
        partial(plot_roc, outcome, scores, threshold=threshold, direction=direction, **options),
        partial(
            plot_time_auc,
            outcome,
            scores if rows["X"] is None else y_score,
            direction=direction,
            label=None if isinstance(scores, Mapping) else "",
            ci=intervals["ci"],
            palette=palette,
            **over_time,
        ),
    ]
    if are_risks:
        panels += [
            partial(plot, outcome, scores, **options)
            for plot in (plot_calibration, plot_decision_curve)
        ]
    if count == 1:
        panels.append(partial(compare_models, outcome, models, direction=direction, **options))
    return panels


def _panels(
    y_true: Any,
    y_score: Any,
    threshold: Rule | None,
    direction: Any,
    rows: dict[str, Any],
    intervals: Intervals,
    palette: Palette | None,
) -> list[Panel]:
    several = isinstance(y_score, Mapping)
    X, rows = rows["X"], rows | {"X": None}
    # Each estimator is asked for its scores once, here.
    if several:
        models = predictions.named_models(y_score, "y_score")
        scores = predictions.read_on_shared_rows(models, X, rows["nan_policy"])
    else:
        models = {"": y_score}
        scores = {"": predictions.read_scores(y_score, "y_score", X)}
    outputs = {
        name: scores[name] if predictions.is_estimator(model) else model
        for name, model in models.items()
    }
    directions = for_each_model(direction, list(scores), "direction")
    tasks = {
        name: read_scored_classes(y_true, column, direction=directions.get(name, "high"), **rows)
        for name, column in scores.items()
    }
    task = next(iter(tasks.values()))
    are_probabilities = all(map(_are_probabilities, tasks.values()))
    if not are_probabilities:
        rows["direction"] = direction
    if isinstance(task, ScoredCases):
        rows["sample_weight"] = _blank_where_unpriced(
            rows["sample_weight"], task, threshold, models
        )
    cut: Any = threshold
    if threshold is None:
        readers = (
            predictions.scores_of_readers(y_true, outputs, rows["ignore_index"]) if several else {}
        )
        cut = _default_cut(scores, tasks, readers, usual=0.5 if are_probabilities else "youden")
    y_score = outputs if several else outputs[""]

    def panel(plot: Panel, **options: Any) -> Panel:
        # A mapping's keys are those of the main curves: the models, or one model's classes.
        is_keyed = isinstance(palette, Mapping) and not several
        if plot in (plot_roc, plot_pr_curve) or not is_keyed:
            options["palette"] = palette
        return partial(plot, y_true, y_score, **rows, **intervals, **options)

    def matrix_panel(**options: Any) -> Panel:
        plot = partial(plot_confusion_matrix, y_true, **rows, **intervals, **options)
        estimator_labels = scores[""].predicted
        if cut is None and estimator_labels is not None:  # no threshold gives them
            return partial(plot, estimator_labels())
        return partial(plot, y_score, threshold=cut)

    if isinstance(task, ScoredClasses):
        curves = [panel(plot_roc), panel(plot_pr_curve)]
        if task.multilabel:
            return curves if several else [*curves, matrix_panel()]
        if threshold is not None:
            raise ValueError("threshold= needs two classes; of more, the highest score wins.")
        if are_probabilities:
            curves.append(panel(plot_calibration))
        if several:
            return [*curves, panel(compare_models), panel(compare_models, kind="confusion")]
        matrix = compare(y_true, outputs, metrics="accuracy", **intervals, **rows).confusion("")
        return [
            *curves,
            partial(plot_confusion_matrix, matrix, normalize=True, values="count"),
            partial(plot_classification_report, matrix),
        ]

    if are_probabilities:
        rest = [panel(plot_calibration), panel(plot_decision_curve)]
    else:
        ungrouped = {name: value for name, value in rows.items() if name != "groups"}
        rest = [
            partial(plot_gain, y_true, y_score, **ungrouped, palette=palette),
            panel(plot_det, threshold=cut),
        ]
    if several:
        first = [panel(plot_roc), panel(plot_pr_curve), panel(compare_models, threshold=cut)]
        return [*first, panel(compare_models, kind="confusion", threshold=cut), *rest]
    panels = [panel(plot, threshold=cut) for plot in (plot_roc, plot_pr_curve, plot_pr_tradeoff)]
    if len(task.classes) == 2:
        panels.append(matrix_panel(summary=True, normalize=True, values="both"))
    return [*panels, *rest]


def _are_probabilities(task: ScoredCases | ScoredClasses) -> bool:
    if isinstance(task, ScoredClasses):
        return all(map(_are_probabilities, task.by_name.values()))
    return bool(task.sign == 1 and task.score.min() >= 0 and task.score.max() <= 1)


def _default_cut(
    scores: Mapping[str, predictions.Scores],
    tasks: Mapping[str, ScoredCases | ScoredClasses],
    readers: Collection[str],
    usual: Rule,
) -> Rule | dict[str, Rule | None] | None:
    """One threshold for all models, or each one's by name. None leaves the labels to `predict`."""
    cuts: dict[str, Rule | None] = {}
    for name, task in tasks.items():
        if name in readers:
            continue
        if scores[name].predicted is None:
            cuts[name] = usual
        elif isinstance(task, ScoredClasses):
            cuts[name] = None
        elif len(task.classes) > 2 or task.classes is YES_NO:  # one class or label of several
            cuts[name] = usual
        else:
            cuts[name] = estimator_threshold(scores[name], task)
    if len(set(cuts.values())) > 1:
        return cuts
    return next(iter(cuts.values()), None)


def _blank_where_unpriced(
    sample_weight: Any, cases: ScoredCases, threshold: Any, models: Collection[str]
) -> Any:
    """Weights that are missing where a cost is, so that panels with no cost drop those rows too."""
    rules = for_each_model(threshold, list(models)).values()
    unpriced = unpriced_rows(rules, cases.positive, cases.weights)
    if not unpriced.any():
        return sample_weight
    weight = 1.0 if sample_weight is None else read_numbers(sample_weight, "sample_weight").data
    return np.where(cases.weights.among_given(unpriced), np.nan, weight)
