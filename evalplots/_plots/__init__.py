"""Results turned into artists, one module a plot."""

from evalplots._canvas.config import config_context, set_config
from evalplots._canvas.opening import figsize, results
from evalplots._plots.boxes import draw_iou
from evalplots._plots.calibration import plot_calibration
from evalplots._plots.class_report import plot_classification_report
from evalplots._plots.compare import compare_models
from evalplots._plots.confusion import plot_confusion_matrix
from evalplots._plots.decision import plot_decision_curve
from evalplots._plots.det import plot_det
from evalplots._plots.distribution import plot_score_distribution
from evalplots._plots.gain import plot_gain
from evalplots._plots.masks import draw_mask_iou, plot_class_iou
from evalplots._plots.odds import plot_odds_ratio
from evalplots._plots.pr_curve import plot_pr_curve
from evalplots._plots.report import report
from evalplots._plots.roc import plot_roc
from evalplots._plots.tradeoff import plot_pr_tradeoff

__all__ = [
    "compare_models",
    "config_context",
    "draw_iou",
    "draw_mask_iou",
    "figsize",
    "plot_calibration",
    "plot_class_iou",
    "plot_classification_report",
    "plot_confusion_matrix",
    "plot_decision_curve",
    "plot_det",
    "plot_gain",
    "plot_odds_ratio",
    "plot_pr_curve",
    "plot_pr_tradeoff",
    "plot_roc",
    "plot_score_distribution",
    "report",
    "results",
    "set_config",
]
