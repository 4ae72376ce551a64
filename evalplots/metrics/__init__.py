"""The numbers behind every plot, with no figure. Nothing here imports matplotlib."""

from evalplots.metrics._compare import Comparison, compare
from evalplots.metrics._confusion import Confusion, confusion
from evalplots.metrics._curves import PrecisionRecall, Roc, precision_recall, roc
from evalplots.metrics._differences import Difference
from evalplots.metrics._effect_rows import Effect
from evalplots.metrics._effects import Effects, effects
from evalplots.metrics._iou import box_iou
from evalplots.metrics._matching import BoxMatch, match_boxes
from evalplots.metrics._odds import OddsRatio, odds_ratio
from evalplots.metrics._result import Estimate
from evalplots.metrics._thresholds import OperatingPoint, choose_threshold

__all__ = [
    "BoxMatch",
    "Comparison",
    "Confusion",
    "Difference",
    "Effect",
    "Effects",
    "Estimate",
    "OddsRatio",
    "OperatingPoint",
    "PrecisionRecall",
    "Roc",
    "box_iou",
    "choose_threshold",
    "compare",
    "confusion",
    "effects",
    "match_boxes",
    "odds_ratio",
    "precision_recall",
    "roc",
]
