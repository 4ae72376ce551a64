"""Results turned into artists, one module a plot."""

from evalplots._canvas.config import config_context, set_config
from evalplots._canvas.opening import figsize, results
from evalplots._plots.boxes import draw_iou
from evalplots._plots.compare import compare_models
from evalplots._plots.confusion import plot_confusion_matrix
from evalplots._plots.odds import plot_odds_ratio
from evalplots._plots.pr_curve import plot_pr_curve
from evalplots._plots.roc import plot_roc
from evalplots._plots.tradeoff import plot_pr_tradeoff

__all__ = [
    "compare_models",
    "config_context",
    "draw_iou",
    "figsize",
    "plot_confusion_matrix",
    "plot_odds_ratio",
    "plot_pr_curve",
    "plot_pr_tradeoff",
    "plot_roc",
    "results",
    "set_config",
]
