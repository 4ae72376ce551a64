"""What the Methods say of how a calibration curve is smoothed, or of its groups."""

from collections.abc import Sequence

import numpy as np

from evalplots._inputs.censoring import Horizon
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.method_names import in_words
from evalplots._plots._shared.prose import without_stop
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Calibration
from evalplots.metrics._classification.calibration import LARGEST_TAIL

GROUPINGS = {  # by strategy
    "quantile": "quantile groups of {}",
    "uniform": "equal-width intervals of {}",
}
_QUANTILES = {3: "tertiles", 4: "quartiles", 5: "quintiles", 10: "deciles"}


def smoothing_sentence(tr: Translator, horizon: Horizon | None, is_trimmed: bool) -> str:
    """Return what the Methods say of a smooth curve, which may be drawn without its ends."""
    spline = cited(tr("a penalised logistic spline"), "Eilers & Marx, 1996")
    predicted = predicted_in_words(tr, horizon)
    fitted = "Smoothed calibration curves were fitted with {} in the logit of {}."
    sentence = tr(fitted, spline, predicted)
    if horizon and horizon.censored:
        weighted = "{}, using inverse probability of censoring weights."
        sentence = tr(weighted, without_stop(tr, sentence))
    if not is_trimmed:
        return sentence
    trimmed = "{}, and drawn without the most extreme predictions (at most {} at each end)."
    return tr(trimmed, without_stop(tr, sentence), tr.percentage(LARGEST_TAIL))


def predicted_in_words(tr: Translator, horizon: Horizon | None) -> str:
    """Return what the x axis shows, as its label has it."""
    return tr("predicted risk" if horizon else "predicted probability")


def quantiles_in_words(tr: Translator, curves: Sequence[Calibration]) -> str:
    """Return a word such as "deciles", if it fits the groups of all these curves; or else ""."""
    counts = {len(curve.predicted) for curve in curves}
    # Ties merge groups, which are then no longer of one size.
    are_even = all(np.ptp(curve.cases) <= 1 + 0.3 * np.mean(curve.cases) for curve in curves)
    are_quantiles = all(curve.strategy == "quantile" for curve in curves)
    if are_quantiles and are_even and len(counts) == 1 and counts <= _QUANTILES.keys():
        return tr(_QUANTILES[counts.pop()])
    return ""


def groups_in_words(tr: Translator, curves: Sequence[Calibration]) -> str:
    """Return what the groups of these curves are, such as "deciles of predicted risk"."""
    horizon = curves[0]._sample.horizon
    predicted = predicted_in_words(tr, horizon)
    if quantiles := quantiles_in_words(tr, curves):
        return tr("{} of predicted risk" if horizon else "{} of predicted probability", quantiles)
    strategies = {curve.strategy for curve in curves}
    if len(strategies) == 1 and strategies <= GROUPINGS.keys():
        return tr(GROUPINGS[strategies.pop()], predicted)
    return tr("groups of {}", predicted)


def groups_sentence(tr: Translator, curve: Calibration, groups: str, has_bars: bool) -> str:
    """Return what the Methods say of a curve's `groups`, and of their intervals."""
    sentence = tr("Calibration curves were plotted in {}", groups)
    horizon = curve._sample.horizon
    method = in_words(tr, "Wilson")
    if horizon and horizon.censored:
        method = in_words(tr, horizon.limits_method)
        if np.isin(curve.observed, (0, 1)).any():
            method = tr("{}, or on {} where the risk was 0 or 1", method, in_words(tr, "Wilson"))
    level = curve._confidence.level
    if level and has_bars:
        return tr("{}, with {} CIs based on {}.", sentence, tr.percentage(level), method)
    return tr("{}.", sentence)
