"""The last sentence of a caption or of a table's note."""

import re
from collections.abc import Collection, Iterable

from evalplots._plots._shared.prose import clauses
from evalplots._plots._shared.translations import Translator

ABBREVIATIONS = {
    "AP": "average precision",
    "AR": "average recall",
    "ASSD": "average symmetric surface distance",
    "AUC": "area under the curve",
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
    "TN": "true negatives",
    "TP": "true positives",
    "TPR": "true positive rate",
}


def spelt_out(tr: Translator, texts: Iterable[str], unless: Collection[str] = ()) -> str:
    """Return a sentence that defines the abbreviations in `texts`, apart from those in `unless`."""
    words = set(re.findall(r"O/E|HD95|[DR]²|LR[+−]|[A-Za-z]+", " ".join(texts))) - set(unless)
    definitions = [
        tr("{0}, {1}", short, tr(full)) for short, full in ABBREVIATIONS.items() if short in words
    ]
    return tr("{}.", clauses(tr, definitions)) if definitions else ""
