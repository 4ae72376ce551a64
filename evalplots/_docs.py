"""The documentation of parameters that several functions share, written once."""

import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED = {
    "y_score": """
        y_score : array-like or estimator
            A score for each case, higher for the positive class; one column for each
            class; or a fitted estimator, with `X`.
        """,
    "pos_label": """
        pos_label : optional
            The positive class. It is inferred only for 0/1, −1/1 and booleans.
        """,
    "classes": """
        classes : list or mapping, optional
            The classes in order, names for the codes 0, 1, …, or a mapping of value to
            name. Score columns follow this order unless they are named.
        """,
    "rows": """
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
        """,
    "ci": """
        ci : float or None, default 0.95
            The level of the intervals; None for no interval.
        """,
    "auc_method": """
        ci_method : {"score", "delong", "logit", "bootstrap"}, optional
            The AUC's interval. The default is DeLong's variance on the logit scale ("logit"),
            widened to Newcombe's limits ("score") for thin data. "delong" reproduces R's pROC.
        """,
    "ap_method": """
        ci_method : {"score", "logit", "bootstrap"}, optional
            The average precision's interval. The default is the jackknife's variance on the logit
            scale ("logit"), widened to Boyd's limits for thin data. "score" is Wilson's.
        """,
    "roc": """
        max_fpr : float, optional
            Also give the partial AUC up to this false positive rate.
        folds : array-like, optional
            Each row's cross-validation fold, for the folds' curves, their mean and their spread.
        """,
    "compare": """
        metrics : list or mapping, optional
            Any of "accuracy", "balanced_accuracy", "precision", "recall", "specificity", "npv",
            "f1", "mcc", "kappa", "quadratic_kappa", "lr_positive", "lr_negative", "auc",
            "average_precision", "brier" and "log_loss"; scikit-learn's metric
            functions, scorers or scorers' names; your own functions of ``(y_true, y_pred)``, which
            get labels (where a model has scores, say so with `threshold` or ``make_scorer``); or a
            mapping of your own names to these.
            The default is accuracy, precision, recall, F1 and, given scores,
            AUC. With more than two classes, metrics of one class are macro averages.
        reference : str, optional
            The model that the others are tested against. Without one, all pairs are tested.
        adjust : {"holm", None}, default "holm"
            Whether P values are adjusted for each metric's several comparisons.
        threshold : float, rule or mapping, optional
            Where scores are cut into labels: one rule, or one for each model by name. By
            default, probabilities are cut at 0.5 and estimators use ``predict``.
        """,
    "two_by_two": """
        tp, fn, fp, tn : int, optional
            The four cells, in place of data.
        """,
    "measure": """
        measure : {"odds", "risk", "rate", "hazard"}, optional
            For tables, "odds" (the default) or "risk", which needs both `exposed` and
            `pos_label`. For a frame of estimates, what they are ratios of. A model's link
            decides for it, but a Poisson model of a yes/no outcome may be called "risk".
        """,
    "event": """
        exposed : optional
            A table's exposed group, or ``{variable: label}`` where both sides have that label.
        pos_label : optional
            The event.
        """,
    "effect_rows": """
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
        """,
    "average": """
        average : {"macro", "weighted", "micro"} or list of these, default "macro"
            How the curves of several classes, each against the rest, are averaged.
        """,
    "calibration": """
        bins : int or array-like, optional
            How many bins, or their edges; a bin holds its upper edge. The default is 10.
        strategy : {"smooth", "quantile", "uniform", "isotonic"}, optional
            What is drawn: a smooth curve, bins of equally many cases, bins of equal width, or an
            isotonic fit. The default is the smooth curve or, if you pass `bins`, the bins.
        """,
    "distribution": """
        bins : int or array-like, optional
            About how many bins, or their edges. By default there are more for more cases.
        log : bool, default False
            Use bins that are even on a log axis, as suits rare events. Zeros count in the first.
        """,
    "decision": """
        thresholds : array-like, optional
            The threshold probabilities: by default 0, 0.01, …, 0.99, and finer ones for an
            outcome rarer than 5%.
        prevalence : float, optional
            The population's, for case–control data.
        """,
    "mask_options": """
        classes : list or mapping, optional
            Names for the codes 0, 1, …, a mapping of value to name, or the values to score.
            Without it, maps of only 0 and 1 (or 0 and 255) are masks, and 0 is not scored.
        ignore_index : int, optional
            The true value of pixels that do not count.
        """,
    "matrix_data": """
        y_true : array-like or result
            The true labels; or, alone, a matrix whose rows are the true classes, or a result.
        y_pred : array-like or estimator, optional
            The predicted labels, or scores if `threshold` is given.
        """,
    "cells": """
        cmap : str or Colormap, default "Blues"
            Any colour map of matplotlib or seaborn.
        colorbar : bool, default True
        fontsize : float, optional
            The size of the cells' text. By default it is fitted to the cells.
        """,
    "image_style": """
        **style
            Passed to ``imshow``, such as ``vmax`` or ``alpha``.
        """,
    "curve_data": """
        y_true : array-like or result
            The true labels; or, alone, a ready result, or a mapping of names to results.
        y_score : array-like, estimator or mapping, optional
            A score for each case, higher for the positive class; one column for each class; a
            fitted estimator, with `X`; or a mapping of models' names to any of these.
        label : str, optional
            The model's name in the legend.
        """,
    "models": """
        models : mapping or data frame
            Each model's name, and its labels, its scores or the fitted estimator. Values that all
            belong to the truth's classes are labels.
        """,
    "band": """
        band : bool, default False
            Shade a pointwise confidence band around each curve.
        """,
    "wording": """
        wording : {"rates", "sensitivity"}, default "rates"
            Whether a ROC's axes say true and false positive rate, or sensitivity and
            1 − specificity.
        """,
    "normalize": """
        normalize : {"true", "pred", "all"} or bool, optional
            Turn counts into proportions of each row ("true" or True), each column, or the total.
        """,
    "share_method": """
        ci_method : {"wilson", "clopper-pearson", "bootstrap"}, optional
            The interval for proportions and F1; Wilson's by default.
        """,
    "any_method": """
        ci_method : str, optional
            Any method of `confusion` or `roc`. It applies to the metrics that have it.
        """,
    "image": """
        image : array-like, PIL image or tensor, optional
            The picture to draw on: grey, RGB or RGBA, with channels last or first.
        """,
    "palette": """
        palette : str, list or mapping, optional
            A seaborn palette, colours in order, or a colour for each name. The default is the
            Axes' own cycle.
        """,
    "line_style": """
        **style
            Properties of the curves, such as ``color`` or ``linewidth``.
        """,
    "ratio_method": """
        ci_method : {"woolf", "exact"}, optional
            A table's interval. Woolf's, the default, adds 0.5 to all cells if one is zero.
            "exact" gives the conditional estimate and limits. A risk ratio uses Katz's.
        """,
    "boxes": """
        true, pred : array-like or dict
            Four numbers, or rows of four; or a dict of ``boxes``, ``labels`` and ``scores`` (or
            ``iscrowd`` and ``ignore``), as torchvision uses. Two bare boxes are always a pair.
        box_format : {"xyxy", "xywh", "cxcywh"}, default "xyxy"
            Two corners; the top left corner and the size; or the centre and the size.
        scores : array-like, optional
            The confidence of each predicted box.
        true_labels, pred_labels : array-like, optional
            The class of each box. Only boxes of one class match.
        classes : list or mapping, optional
            Names for the codes 0, 1, …, or a mapping of value to name.
        crowd : array-like of bool, optional
            Which true boxes are crowd regions. Predictions on them count neither way.
        iou_threshold : float, default 0.5
            The least IoU of a hit.
        threshold : float, optional
            Leave out predictions whose score is below this.
        paired : bool, default False
            Compare row i with row i, with no matching.
        measure : {"iou", "giou", "diou", "ciou"}, default "iou"
            The overlap that is reported. Matching always uses plain IoU.
        """,
    "bootstrap": """
        n_boot : int, default 2000
            The number of resamples, where a bootstrap is used.
        random_state : int or Generator, default 0
            The seed of those resamples.
        """,
    "threshold": """
        threshold : float, str, AtLeast or Cost, optional
            A cut-off, or the rule that picks one: see
            :func:`~evalplots.metrics.choose_threshold`. A case is positive when
            ``score >= threshold``.
        """,
    "figure": """
        ax : Axes, optional
            Where to draw. The default is the current Axes if the plot can join what is there,
            and otherwise a new figure.
        title : str, optional
            The title; mathtext works.
        lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
            The language of the library's own words, and the region of CJK glyph forms.
        font : str or path, optional
            A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
        """,
    "returns_ax": """
        Returns
        -------
        Axes
            The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.
        """,
}
_SHARED["rows_without_groups"] = re.sub(r" *groups :.*\n.*\n", "", _SHARED["rows"])


def shared_docs(function: Function) -> Function:
    """Replace each line of the docstring that reads "{name}" with that shared entry."""

    def entry(line: re.Match[str]) -> str:
        return textwrap.indent(textwrap.dedent(_SHARED[line[2]]).strip(), line[1])

    function.__doc__ = re.sub(r"(?m)^( *)\{(\w+)\}$", entry, function.__doc__ or "")
    return function
