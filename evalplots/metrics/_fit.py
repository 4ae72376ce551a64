"""A regression's coefficients, whichever library fitted it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._common import Array, listing
from evalplots._inputs.columns import spells
from evalplots._inputs.labels import key_of
from evalplots._inputs.options import Confidence
from evalplots._inputs.terms import Term
from evalplots.metrics._result import divide

# A standard error, for a typical change of the variable, that no finite estimate has: the
# limits would lie 10**25 times apart.
_RUNAWAY = 15.0


@dataclass(frozen=True)
class Fit:
    """`numbers` holds, for each outcome and term, the log ratio, its two limits and P."""

    measure: str
    terms: list[Term]
    numbers: Array
    event: str | None = None
    outcomes: tuple[str, ...] = ()  # of a multinomial model, the baseline first
    penalized: bool = False
    method: str = "Wald"


def wald_numbers(values: Array, errors: Any, confidence: Confidence) -> Array:
    from scipy.special import ndtr

    half = confidence.critical() * errors
    p_values = 2 * ndtr(-np.abs(divide(values, errors)))
    return np.stack([values, values - half, values + half, p_values], axis=-1)


def reversed_outcome(numbers: Array) -> Array:
    return np.asarray(numbers[..., [0, 2, 1, 3]] * [-1, -1, -1, 1])


def is_estimable(design: Array, errors: Array) -> Array:
    """False for a column that others duplicate, or whose coefficient runs off under separation.

    `errors` must come from the likelihood's curvature, since robust ones stay small then.
    """
    products = design.T @ design
    norms = np.sqrt(np.diag(products))
    strengths, directions = np.linalg.eigh(np.nan_to_num(divide(products, np.outer(norms, norms))))
    aliased = (np.abs(directions[:, strengths < 1e-12]) > 1e-4).any(axis=1)
    two_valued = ((design == design.min(axis=0)) | (design == design.max(axis=0))).all(axis=0)
    change = np.where(two_valued, np.ptp(design, axis=0), design.std(axis=0))
    with np.errstate(invalid="ignore"):
        return np.asarray(~aliased & (errors * change < _RUNAWAY))


def level_number(levels: list[Any], pos_label: Any) -> int:
    """Where `pos_label` stands among an outcome's levels, which a formula has turned to text."""
    for number, level in enumerate(levels):
        forms = [level, *spells(level)] if isinstance(level, str) else [level]
        if key_of(pos_label) in map(key_of, forms):
            return number
    raise ValueError(f"pos_label={pos_label!r} is not one of the outcomes {listing(levels)}.")


def refuse_pos_label(pos_label: Any) -> None:
    if pos_label is not None:
        raise ValueError(
            "pos_label= can turn round only a logistic model of two outcomes. To change this "
            "model's event, recode the outcome and fit it again."
        )
