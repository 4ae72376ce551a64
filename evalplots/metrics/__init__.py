"""The numbers behind every plot, with no figure. Nothing here imports matplotlib."""

from evalplots.metrics._calibration import Calibration, calibration
from evalplots.metrics._class_curves import ClassCurves
from evalplots.metrics._compare import Comparison, compare
from evalplots.metrics._confusion import ClassMatrices, Confusion
from evalplots.metrics._counting import confusion
from evalplots.metrics._curves import PrecisionRecall, Roc
from evalplots.metrics._decision import DecisionCurve, decision_curve
from evalplots.metrics._detection import Detection, detection
from evalplots.metrics._differences import Difference
from evalplots.metrics._distribution import ScoreDistribution, score_distribution
from evalplots.metrics._effect_rows import Effect
from evalplots.metrics._effects import Effects, effects
from evalplots.metrics._gain import Gain, gain
from evalplots.metrics._iou import box_iou
from evalplots.metrics._masks import MaskIou, mask_iou
from evalplots.metrics._matching import BoxMatch, match_boxes
from evalplots.metrics._odds import OddsRatio, odds_ratio
from evalplots.metrics._result import Estimate
from evalplots.metrics._roc_and_pr import precision_recall, roc
from evalplots.metrics._smoothing import SmoothCurve
from evalplots.metrics._thresholds import OperatingPoint, choose_threshold

__all__ = [
    "BoxMatch",
    "Calibration",
    "ClassCurves",
    "ClassMatrices",
    "Comparison",
    "Confusion",
    "DecisionCurve",
    "Detection",
    "Difference",
    "Effect",
    "Effects",
    "Estimate",
    "Gain",
    "MaskIou",
    "OddsRatio",
    "OperatingPoint",
    "PrecisionRecall",
    "Roc",
    "ScoreDistribution",
    "SmoothCurve",
    "box_iou",
    "calibration",
    "choose_threshold",
    "compare",
    "confusion",
    "decision_curve",
    "detection",
    "effects",
    "gain",
    "mask_iou",
    "match_boxes",
    "odds_ratio",
    "precision_recall",
    "roc",
    "score_distribution",
]
