"""The last sentence of a caption or of a table's note."""

import re
from collections.abc import Collection, Iterable

from evalplots._plots._shared.prose import clauses
from evalplots._plots._shared.translations import Translator

ABBREVIATIONS = {
    "AP": "average precision",
    "AR": "average recall",
    "ASSD": "average symmetric surface distance",
    "AUC": "area under the receiver operating characteristic curve",
    "CCC": "concordance correlation coefficient",
    "CI": "confidence interval",
    "D²": "fraction of the loss explained",
    "ECE": "expected calibration error",
    "EER": "equal error rate",
    "FN": "false negatives",
    "FNR": "false negative rate",
    "FP": "false positives",
    "FPR": "false positive rate",
    "HD95": "95th-percentile Hausdorff distance",
    "HR": "hazard ratio",
    "IBS": "integrated Brier score",
    "ICI": "integrated calibration index",
    "IoU": "intersection over union",
    "IQR": "interquartile range",
    "KS": "Kolmogorov–Smirnov statistic",
    "LOWESS": "locally weighted scatterplot smoothing",
    "LR+": "positive likelihood ratio",
    "LR−": "negative likelihood ratio",
    "MAE": "mean absolute error",
    "MCC": "Matthews correlation coefficient",
    "mAP": "mean average precision",
    "mIoU": "mean intersection over union",
    "NPV": "negative predictive value",
    "NR": "not reached",
    "O/E": "observed/expected ratio",
    "OR": "odds ratio",
    "PPV": "positive predictive value",
    "R²": "coefficient of determination",
    "RMSE": "root mean squared error",
    "RR": "risk ratio",
    "SD": "standard deviation",
    "SE": "standard error",
    "Sens.": "sensitivity",
    "Spec.": "specificity",
    "TN": "true negatives",
    "TP": "true positives",
    "TPR": "true positive rate",
}
_WORD = re.compile(r"O/E|HD95|[DR]²|LR[+−]|Sens\.|Spec\.|[A-Za-z]+")


def abbreviations_in(texts: Iterable[str]) -> set[str]:
    """Return the known abbreviations that stand as words in these texts."""
    text = " ".join(texts).replace("CIs", "CI")
    return set(_WORD.findall(text)).intersection(ABBREVIATIONS)


def spelt_out(tr: Translator, abbreviations: Collection[str], *, names_roc: bool = False) -> str:
    """Return the sentence that defines these abbreviations, or "" if there are none.

    `names_roc` says that the text before it names the ROC curve, which an AUC is under.
    """
    meanings = dict(ABBREVIATIONS)
    if names_roc:
        meanings["AUC"] = "area under the curve"
    definitions = [
        tr("{0}, {1}", short, tr(meaning))
        for short, meaning in meanings.items()
        if short in abbreviations
    ]
    return tr("{}.", clauses(tr, definitions)) if definitions else ""
