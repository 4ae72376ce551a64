"""Telling a model's logits from its probabilities, and turning the one into the other."""

import numpy as np

from evalplots._typing import Array

_ROUNDING = 1e-6  # how far single precision may take a probability past 0 or 1
# Beyond these, double precision begins to round different probabilities to one number.
_NEARLY_ZERO = 1e-300
_NEARLY_ONE = 1 - 1e-10


def are_logits(columns: Array) -> bool:
    """Whether the columns of exclusive classes need a softmax.

    As in torchmetrics, they do if any value lies outside 0 to 1. Percentages and counts of votes
    are the exception: they share out a fixed total, so they are probabilities in another unit.
    """
    lowest, highest = float(columns.min()), float(columns.max())
    if lowest < -_ROUNDING:
        return True
    if highest <= 1 + _ROUNDING:
        return False
    totals = columns.sum(axis=1, dtype=float)
    are_percentages = np.abs(totals - 100).max() <= columns.shape[1] / 2  # even if rounded
    are_votes = totals.min() >= totals.max() * (1 - _ROUNDING)
    return not (are_percentages or are_votes)


def softmax(logits: Array, name: str) -> Array:
    """Each row's probabilities, in double precision. A logit of −inf is a probability of 0."""
    highest = logits.max(axis=1, keepdims=True).astype(float)
    if np.isinf(highest).any():
        raise ValueError(
            f"{name} has an infinite score at position {np.isinf(highest).argmax()}. Clip the "
            "logits to finite values."
        )
    probabilities: Array = np.exp(logits - highest)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    is_extreme = (probabilities < _NEARLY_ZERO) | (probabilities > _NEARLY_ONE)
    if is_extreme.any():
        log_odds = _log_odds(logits - highest, probabilities)
        for column in np.flatnonzero(is_extreme.any(axis=0)):
            probabilities[:, column] = _untied(probabilities[:, column], log_odds[:, column])
    return probabilities


def _log_odds(logits: Array, probabilities: Array) -> Array:
    """Return each class's log odds against the rest, from logits whose row maximum is 0.

    The top class has a formula of its own, because its ``1 - p`` may round to 0.
    """
    from scipy.special import logsumexp

    is_top = np.arange(logits.shape[1]) == logits.argmax(axis=1, keepdims=True)
    with np.errstate(divide="ignore"):
        log_rest = logsumexp(np.where(is_top, -np.inf, logits), axis=1, keepdims=True)
        of_others = logits - np.logaddexp(0, log_rest) - np.log1p(-probabilities)
    return np.asarray(np.where(is_top, -log_rest, of_others))


def _untied(probability: Array, log_odds: Array) -> Array:
    """Move apart, by the least that floats allow, probabilities whose log odds differ.

    Otherwise all of a confident model's cases would tie at 0 or 1, which would change its AUC.
    """
    _, first_rows, ranks = np.unique(log_odds, return_index=True, return_inverse=True)
    steps = np.arange(len(first_rows))
    # Neighbouring floats have neighbouring bit patterns.
    bits = probability[first_rows].view(np.int64)
    rising = np.maximum.accumulate(bits - steps) + steps
    bits_of_one = np.float64(1).view(np.int64)
    at_most_one = np.minimum(rising, bits_of_one - steps[::-1])
    return np.asarray(at_most_one.view(float)[ranks])
