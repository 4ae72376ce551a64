"""Computing ROC and precision–recall curves from what users pass."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

from evalplots._inputs.frames import takes_data
from evalplots._inputs.levels import fold_rows
from evalplots._inputs.options import Confidence, IntervalOptions, read_fraction
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.scored import ScoredCases, ScoredClasses, one_class_fold
from evalplots._inputs.survival import Censored
from evalplots._stats.areas import AUC, AVERAGE_PRECISION, Area
from evalplots._stats.counts import for_groups
from evalplots._stats.ranking import rank
from evalplots._typing import (
    AreaMethod,
    Average,
    ClassNames,
    Data,
    Direction,
    Label,
    NanPolicy,
    Predictions,
    Seed,
)
from evalplots.metrics._classification.class_curves import (
    ClassCurves,
    class_curves,
    read_averages,
)
from evalplots.metrics._classification.curve_request import CurveRequest
from evalplots.metrics._classification.curves import PrecisionRecall, Roc, curve_of, roc_of
from evalplots.metrics._classification.thresholds import positive_code
from evalplots.metrics._estimates.areas import AP_METHODS, AUC_METHODS


@takes_data
def roc(
    y_true: Data | Censored,
    y_score: Predictions,
    *,
    direction: Direction = "high",
    pos_label: Label = None,
    classes: ClassNames | None = None,
    average: Average | Sequence[Average] = "macro",
    max_fpr: float | None = None,
    folds: Data | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    ci_method: AreaMethod | Literal["delong"] | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
) -> Roc | ClassCurves:
    """Compute a ROC curve and the area under it.

    Parameters
    ----------
    y_true : array-like or Censored
        The true labels.
    y_score : array-like or estimator
        A score for each case, higher for the positive class; one column for each
        class; or a fitted estimator, with `X`.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    average : {"macro", "weighted", "micro"} or list of these, default "macro"
        How the curves of several classes, each against the rest, are averaged.
    max_fpr : float, optional
        Also give the partial AUC up to this false positive rate.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    Roc or ClassCurves
        The latter for a score column for each of more than two classes, or of several labels.

    Other Parameters
    ----------------
    direction : {"high", "low"}, default "high"
        Which scores mean a positive case. With "low", it is positive when ``score <= threshold``.
    folds : array-like, optional
        Each row's cross-validation fold, for the folds' curves, their mean and their spread.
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
    ci_method : {"score", "delong", "logit", "bootstrap"}, optional
        The AUC's interval. The default is DeLong's variance on the logit scale ("logit"),
        widened to Newcombe's limits ("score") for thin data. "delong" reproduces R's pROC.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    See Also
    --------
    evalplots.plot_roc : The figure of these numbers.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Biometrics 44, 837–845.

    Newcombe (2006). Statistics in Medicine 25, 559–573.

    Examples
    --------
    >>> ep.metrics.roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).auc.value
    0.75
    """
    rows = RowOptions(
        pos_label=pos_label,
        classes=classes,
        direction=direction,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
        folds=folds,
    )
    intervals = IntervalOptions(
        ci=ci, ci_method=ci_method, n_boot=n_boot, random_state=random_state
    )
    return RocRequest(rows, intervals, average, max_fpr).compute(y_true, y_score)


@takes_data
def precision_recall(
    y_true: Data,
    y_score: Predictions,
    *,
    direction: Direction = "high",
    pos_label: Label = None,
    classes: ClassNames | None = None,
    average: Average | Sequence[Average] = "macro",
    folds: Data | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    ci_method: AreaMethod | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
) -> PrecisionRecall | ClassCurves:
    """Compute precision and recall at every threshold, and the average precision.

    Parameters
    ----------
    y_true : array-like
        The true labels.
    y_score : array-like or estimator
        A score for each case, higher for the positive class; one column for each
        class; or a fitted estimator, with `X`.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    average : {"macro", "weighted", "micro"} or list of these, default "macro"
        How the curves of several classes, each against the rest, are averaged.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    PrecisionRecall or ClassCurves
        The latter for a score column for each of more than two classes, or of several labels.

    Other Parameters
    ----------------
    direction : {"high", "low"}, default "high"
        Which scores mean a positive case. With "low", it is positive when ``score <= threshold``.
    folds : array-like, optional
        Each row's cross-validation fold, for the folds' curves, their mean and their spread.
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
    ci_method : {"score", "logit", "bootstrap"}, optional
        The average precision's interval. The default is the jackknife's variance on the logit
        scale ("logit"), widened to Boyd's limits for thin data. "score" is Wilson's.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    See Also
    --------
    evalplots.plot_pr_curve : The figure of these numbers.

    References
    ----------
    Boyd, Eng and Page (2013). ECML PKDD, 451–466.

    Efron and Tibshirani (1993). An Introduction to the Bootstrap, chapter 11.

    Examples
    --------
    >>> ep.metrics.precision_recall([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9]).recall.tolist()
    [1.0, 1.0, 0.5, 0.5]
    """
    rows = RowOptions(
        pos_label=pos_label,
        classes=classes,
        direction=direction,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
        folds=folds,
    )
    intervals = IntervalOptions(
        ci=ci, ci_method=ci_method, n_boot=n_boot, random_state=random_state
    )
    return PrRequest(rows, intervals, average).compute(y_true, y_score)


@dataclass(frozen=True)
class RocRequest(CurveRequest[Roc | ClassCurves]):
    """The options of `roc`."""

    average: Any = "macro"
    max_fpr: float | None = None

    function_name = "roc"
    result_types: ClassVar[Any] = Roc | ClassCurves
    allows_censoring = True
    finds_readers = True

    def of_cases(self, cases: ScoredCases | ScoredClasses) -> Roc | ClassCurves:
        confidence = for_groups(self.intervals.read(AUC_METHODS), cases.weights)
        averages = read_averages(self.average)
        max_fpr = None if self.max_fpr is None else read_fraction(self.max_fpr, "max_fpr", one=True)
        if isinstance(cases, ScoredClasses):
            if max_fpr is not None or self.rows.folds is not None:
                raise ValueError(
                    "max_fpr= and folds= need one curve. Choose a class with pos_label=."
                )
            return class_curves(AUC, cases, averages, confidence)
        _check_no_average(averages)
        curve = roc_of(rank(cases), confidence, max_fpr)
        return replace(curve, folds=_fold_curves(AUC, cases), _positive=positive_code(cases))


@dataclass(frozen=True)
class PrRequest(CurveRequest[PrecisionRecall | ClassCurves]):
    """The options of `precision_recall`."""

    average: Any = "macro"

    function_name = "precision_recall"
    result_types = PrecisionRecall | ClassCurves

    def of_cases(self, cases: ScoredCases | ScoredClasses) -> PrecisionRecall | ClassCurves:
        confidence = for_groups(self.intervals.read(AP_METHODS), cases.weights)
        averages = read_averages(self.average)
        if isinstance(cases, ScoredClasses):
            if self.rows.folds is not None:
                raise ValueError("folds= needs one curve. Choose a class with pos_label=.")
            return class_curves(AVERAGE_PRECISION, cases, averages, confidence)
        _check_no_average(averages)
        folds = _fold_curves(AVERAGE_PRECISION, cases)
        return PrecisionRecall(
            _ranking=rank(cases),
            _confidence=confidence,
            folds=folds,
            _positive=positive_code(cases),
        )


class PrOrReaderRequest(PrRequest):
    """The same request, for a plot that shows a model which gives only labels as a point."""

    finds_readers = True


def _check_no_average(kinds: tuple[str, ...]) -> None:
    """Refuse an `average=` other than the default, for a result that is a single curve."""
    if kinds != ("macro",):
        raise ValueError("average= is for the curves of several classes, and this is one curve.")


def _fold_curves(area: Area, cases: ScoredCases) -> dict[str, Any] | None:
    """Return each fold's curve, with no intervals, by the fold's name; None without folds."""
    if cases.folds is None:
        return None
    curves = {}
    for name, rows in fold_rows(cases.folds).items():
        fold = cases.take(rows)
        if not fold.has_both_classes:
            raise one_class_fold(name, cases.weights)
        curves[name] = curve_of(area, rank(fold), Confidence(None))
    return curves
