"""Every built-in metric, declared once.

To add one, declare it here, and add its label to a table of phrases.
"""

import math
import re
from dataclasses import replace

from evalplots._stats.areas import AUC, AVERAGE_PRECISION
from evalplots._stats.intervals import PROPORTION_METHODS
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._comparison.kinds.derived import Rescaled, TopKAccuracy
from evalplots.metrics._comparison.kinds.multilabel import LabelAverage, SubsetAccuracy
from evalplots.metrics._comparison.kinds.of_decisions import MeanCost, NetBenefit
from evalplots.metrics._comparison.kinds.of_labels import (
    GradedAgreement,
    LabelMetric,
    LikelihoodRatio,
    Proportion,
    ProportionFlagged,
    cleared_among_negatives,
    flagged_among_all,
    flagged_among_positives,
    right_among_all,
)
from evalplots.metrics._comparison.kinds.of_numbers import RegressionMetric
from evalplots.metrics._comparison.kinds.of_scores import (
    AreaMetric,
    CalibrationMetric,
    Concordance,
    Loss,
    ScaledBrier,
    UnoConcordance,
)
from evalplots.metrics._estimates.areas import AP_METHODS, AUC_METHODS
from evalplots.metrics._estimates.recalibration import (
    calibration_slope,
    observed_expected,
    observed_expected_influence,
    slope_influence,
)

_AGREEMENT = (-1.0, 1.0)
_NOT_NEGATIVE = (0.0, math.inf)
_UNBOUNDED = (-math.inf, math.inf)

_ACCURACY = Proportion("accuracy", "Accuracy", hits=right_among_all)
_BALANCED_ACCURACY = LabelMetric(
    "balanced_accuracy",
    "Balanced accuracy",
    printed_as="proportion",
    needs_both_classes=True,
    depends_on_prevalence=False,
)
_SPECIFICITY = Proportion(
    "specificity",
    "Specificity",
    scope="each class",
    hits=cleared_among_negatives,
    depends_on_prevalence=False,
)

MODEL_METRICS = (
    _ACCURACY,
    _BALANCED_ACCURACY,
    LabelMetric("mcc", "MCC", bounds=_AGREEMENT, needs_both_classes=True),
    LabelMetric(
        "kappa", "Cohen's kappa", bounds=_AGREEMENT, needs_both_classes=True, keeps_capital=True
    ),
    Proportion("precision", "Precision", synonyms=(("ppv", "PPV"),), scope="each class"),
    Proportion(
        "recall",
        "Recall",
        synonyms=(("sensitivity", "Sensitivity"),),
        scope="each class",
        hits=flagged_among_positives,
        depends_on_prevalence=False,
    ),
    _SPECIFICITY,
    Proportion("npv", "NPV", scope="each class"),
    LabelMetric("f1", "F1", scope="each class", ci_methods=tuple(PROPORTION_METHODS)),
    Rescaled(
        "youden",
        "Youden's index",
        base=_BALANCED_ACCURACY,
        slope=2,
        intercept=-1,
        bounds=_AGREEMENT,
        needs_two_classes=True,
        depends_on_prevalence=False,
        keeps_capital=True,
    ),
    Rescaled(
        "fpr",
        "False positive rate",
        base=_SPECIFICITY,
        slope=-1,
        intercept=1,
        better="lower",
        printed_as="proportion",
        ci_methods=tuple(PROPORTION_METHODS),
        depends_on_prevalence=False,
    ),
    ProportionFlagged(
        "flagged", "Proportion flagged", scope="positive class", hits=flagged_among_all, better=None
    ),
    LikelihoodRatio("lr_positive", "LR+", is_of_positive_result=True),
    LikelihoodRatio("lr_negative", "LR−", is_of_positive_result=False, better="lower"),
    GradedAgreement(
        "quadratic_kappa", "Quadratic kappa", bounds=_AGREEMENT, needs_both_classes=True
    ),
    AreaMetric(
        "auc",
        "AUC",
        synonyms=(("roc_auc", "AUC"),),
        area=AUC,
        ci_methods=tuple(AUC_METHODS),
        depends_on_prevalence=False,
    ),
    AreaMetric(
        "average_precision",
        "Average precision",
        area=AVERAGE_PRECISION,
        ci_methods=tuple(AP_METHODS),
    ),
    Loss("brier", "Brier score", keeps_capital=True),
    ScaledBrier("scaled_brier", "Scaled Brier score"),
    Loss("log_loss", "Log loss", needs_rows_to_sum_to_one=True),
    CalibrationMetric(
        "slope",
        "Slope",
        measure=calibration_slope,
        row_influence=slope_influence,
        needs_logits=True,
        bounds=_UNBOUNDED,
        printed_as="coefficient",
    ),
    CalibrationMetric(
        "observed_expected",
        "O/E",
        measure=observed_expected,
        row_influence=observed_expected_influence,
        bounds=_NOT_NEGATIVE,
        printed_as="ratio",
    ),
    Concordance("c_index", "C index", keeps_capital=True),
    UnoConcordance("uno_c", "Uno's C", keeps_capital=True),
    MeanCost("cost", "Cost per case", better="lower", bounds=_NOT_NEGATIVE),
    NetBenefit("net_benefit", "Net benefit", is_of_risks=True, bounds=_UNBOUNDED),
)

# For a continuous outcome. The bare name "slope" means that of predicted probabilities.
REGRESSION_METRICS = {
    metric.name: metric
    for metric in (
        RegressionMetric("rmse", "RMSE", better="lower", bounds=_NOT_NEGATIVE, printed_as="amount"),
        RegressionMetric("mae", "MAE", better="lower", bounds=_NOT_NEGATIVE, printed_as="amount"),
        RegressionMetric("r2", "R²", bounds=(-math.inf, 1.0)),
        RegressionMetric("bias", "Bias", better=None, bounds=_UNBOUNDED, printed_as="amount"),
        RegressionMetric(
            "slope", "Slope", better=None, bounds=_UNBOUNDED, printed_as="coefficient"
        ),
        RegressionMetric("ccc", "CCC", bounds=_AGREEMENT),
    )
}


class _OverFollowUp(Metric):
    """A metric of a censored outcome that counts all follow-up, and not only that to a horizon."""

    is_at_horizon = False


# These come with a result of their own, and models are not compared by them.
_SHOWN_METRICS = (
    Metric("score", "Score", bounds=_UNBOUNDED),  # a cross-validation's, if it has no name
    Metric("partial_auc", "Partial AUC"),
    Metric("eer", "EER", better="lower"),
    Metric("ks", "KS"),
    Metric("intercept", "Intercept", better=None, bounds=_UNBOUNDED, printed_as="coefficient"),
    _OverFollowUp(
        "cox_slope",
        "Cox slope",
        better=None,
        bounds=_UNBOUNDED,
        printed_as="coefficient",
        keeps_capital=True,
    ),
    Metric("ece", "ECE", better="lower"),
    Metric("integrated_brier", "IBS", better="lower"),
    Metric("ici", "ICI", better="lower"),
    Metric("iou", "IoU", keeps_capital=True),
    Metric("dice", "Dice", keeps_capital=True),
    Metric("surface_dice", "Surface Dice"),
    Metric("hd95", "HD95", better="lower", bounds=_NOT_NEGATIVE, printed_as="distance"),
    Metric("assd", "ASSD", better="lower", bounds=_NOT_NEGATIVE, printed_as="distance"),
    Metric("gain", "Gain in mAP", bounds=_AGREEMENT, printed_as="gain"),
    Metric(
        "lower_limit",
        "Lower limit of agreement",
        better=None,
        bounds=_UNBOUNDED,
        printed_as="amount",
    ),
    Metric(
        "upper_limit",
        "Upper limit of agreement",
        better=None,
        bounds=_UNBOUNDED,
        printed_as="amount",
    ),
)

# For cases with several labels. They have the names of scikit-learn's scorers.
_RATE_LABELS = {"precision": "precision", "recall": "recall", "f1": "F1"}
_LABEL_AVERAGES = tuple(
    LabelAverage(
        f"{rate}_{kind}",
        f"{kind.capitalize()} {label}",
        rate=rate,
        kind=kind,
        printed_as="score" if rate == "f1" else "proportion",
    )
    for rate, label in _RATE_LABELS.items()
    for kind in ("micro", "macro", "weighted")
)
_SUBSET_ACCURACY = SubsetAccuracy(
    "subset_accuracy", "Subset accuracy", accuracy=_ACCURACY, printed_as="proportion"
)
MULTILABEL_METRICS = {metric.name: metric for metric in (*_LABEL_AVERAGES, _SUBSET_ACCURACY)}

_TOP_K = re.compile(r"top_([1-9]\d*)_accuracy")


def _by_name_and_synonym() -> dict[str, Metric]:
    """Index the metrics by name and by synonym, under which they take the synonym's label."""
    metrics: dict[str, Metric] = dict(REGRESSION_METRICS)
    for metric in (*MODEL_METRICS, *_SHOWN_METRICS):
        metrics[metric.name] = metric
        for synonym, label in metric.synonyms:
            metrics[synonym] = replace(metric, label=label)
    return metrics


_METRICS = _by_name_and_synonym()


def declared(name: str) -> Metric | None:
    """Return the built-in metric of this name or synonym, or None."""
    match = _TOP_K.fullmatch(name)
    if match is None:
        return _METRICS.get(name)
    return TopKAccuracy(
        name,
        "Top-{} accuracy",
        label_fields=(match[1],),
        k=int(match[1]),
        accuracy=_ACCURACY,
        needs="scores",
        printed_as="proportion",
        ci_methods=tuple(PROPORTION_METHODS),
    )


def built_in(name: str) -> Metric:
    """Return the metric of a name that our own code gives, and that must thus be declared."""
    metric = declared(name)
    assert metric is not None, name
    return metric


def main_name(name: str) -> str:
    """Return the name that a synonym stands for. Any other name stays as it is."""
    metric = declared(name)
    return name if metric is None else metric.name
