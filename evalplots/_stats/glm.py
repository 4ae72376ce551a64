"""Newton's method, and the likelihoods that it maximises."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evalplots._typing import Array

Derivatives = Callable[[Array], tuple[Array, Array]]  # from coefficients to score and information


def newton(
    derivatives: Derivatives, start: Array, steps: int, design: Any = None, decrement: float = 0
) -> tuple[Array, Array, bool]:
    """The coefficients, their information, and whether they converged.

    Steps are kept short, so that none overshoots: in the coefficients or, given the `design`, in
    the linear predictor. It also stops once a step would gain less deviance than `decrement`.
    """
    for _ in range(steps):
        score, information = derivatives(start)
        step = (inverse(information) @ score).reshape(start.shape)
        size = np.abs(step if design is None else design @ step.T).max()
        if size < 1e-8 or abs(score @ step.ravel()) < decrement:
            return start, information, True
        start = start + step / max(size / 3, 1)
    return start, derivatives(start)[1], False


def inverse(matrix: Array) -> Array:
    """Scaled first, so that columns in very different units lose no digits."""
    scale = np.outer(*[1 / np.sqrt(np.maximum(np.diag(matrix), 1e-150))] * 2)
    return np.asarray(np.linalg.pinv(matrix * scale, rcond=1e-13, hermitian=True) * scale)


def logistic(design: Array, events: Any, trials: Any, offset: Any, penalty: Array) -> Derivatives:
    """A binomial likelihood, less a quadratic penalty."""
    from scipy.special import expit

    def at(coefficients: Array) -> tuple[Array, Array]:
        mean = expit(design @ coefficients + offset)
        information = design.T * (trials * mean * (1 - mean)) @ design
        return design.T @ (events - trials * mean) - penalty @ coefficients, information + penalty

    return at


def log_linear(design: Array, outcome: Array, is_count: bool) -> Derivatives:
    """A Poisson or multinomial likelihood, with coefficients of outcomes × columns."""

    def at(coefficients: Array) -> tuple[Array, Array]:
        linear = design @ coefficients.T
        if not is_count:
            linear -= np.logaddexp(0, np.logaddexp.reduce(linear, axis=1, keepdims=True))
        mean = np.exp(np.minimum(linear, 100))

        def block(j: int, k: int) -> Array:
            weight = mean[:, j] * (1 if is_count else (j == k) - mean[:, k])
            return np.asarray(design.T @ (weight[:, None] * design))

        each = range(mean.shape[1])
        information = np.block([[block(j, k) for k in each] for j in each])
        return ((outcome - mean).T @ design).ravel(), information

    return at
