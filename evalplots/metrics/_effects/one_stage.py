"""Random effects from the tables' exact likelihood, for studies with few events.

Given a study's total of events, the number in its exposed arm is noncentral hypergeometric in the
odds ratio and, if the events are Poisson, binomial in the risk ratio. The studies' true log ratios
are normal (Stijnen, Hamza and Özdemir, 2010).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalplots._typing import Array
from evalplots.metrics._effects.studies import Counts

# Each study's likelihood is computed once, at these log ratios. Beyond them it is flat or nil.
_LOG_RATIOS = np.linspace(-15, 15, 601)
_NORMAL_REACH = 8  # in standard deviations
_NEGLIGIBLE_LOG = -100  # of a term that adds nothing to a sum of at least 1


class OneStageFit(NamedTuple):
    """The estimates of a one-stage random-effects model."""

    mean: float  # of the true log ratios
    variance: float  # of that estimate
    tau2: float
    weights: Array  # the inverse of τ² plus each study's own variance at the mean


def fit_one_stage(tables: Sequence[Counts], measure: str) -> OneStageFit:
    """Fit the mean log ratio and τ² by maximum likelihood.

    The estimates are finite if any table has no zero cell.
    """
    from scipy.optimize import minimize

    likelihood = _MarginalLikelihood(tables, measure)
    # The likelihood can have one peak with no heterogeneity and another with some.
    fits = [
        minimize(likelihood.loss, [0, tau], jac=True, method="BFGS", options={"gtol": 1e-6})
        for tau in (0, 1)
    ]
    mean, tau = min(fits, key=lambda fit: round(fit.fun, 9)).x
    information = likelihood.information(mean, tau)
    variance = 1 / information[0, 0] if tau == 0 else np.linalg.inv(information)[0, 0]
    study_information = -likelihood.of_studies(mean, nu=2)
    weights = study_information / (1 + tau**2 * study_information)
    return OneStageFit(float(mean), float(variance), float(tau**2), weights)


class _MarginalLikelihood:
    """The likelihood of the mean and the standard deviation τ of the true log ratios."""

    def __init__(self, tables: Sequence[Counts], measure: str) -> None:
        from scipy.interpolate import CubicSpline

        curves = np.column_stack([_log_likelihood(table, measure) for table in tables])
        self.of_studies = CubicSpline(_LOG_RATIOS, curves)
        # No study's likelihood has a narrower peak than this.
        self.narrowest = 1 / math.sqrt(max(-self.of_studies(_LOG_RATIOS, nu=2).min(), 1))

    def loss(self, parameters: Array) -> tuple[float, Array]:
        """Minus the log likelihood at (mean, τ), and its gradient."""
        mean, tau = parameters
        scores = self._normal_scores(tau)
        log_ratios = np.clip(mean + tau * scores, _LOG_RATIOS[0], _LOG_RATIOS[-1])
        log_joint = self.of_studies(log_ratios) - scores[:, None] ** 2 / 2
        peaks = log_joint.max(axis=0)
        joint = np.exp(log_joint - peaks)
        totals = joint.sum(axis=0)
        log_marginals = peaks + np.log(totals / np.exp(-(scores**2) / 2).sum())

        slopes = (joint / totals * self.of_studies(log_ratios, nu=1)).sum(axis=1)
        by_tau = slopes @ scores if tau else 0.0  # exactly, so that a fit from τ = 0 stays there
        return -log_marginals.sum(), -np.array([slopes.sum(), by_tau])

    def information(self, mean: float, tau: float) -> Array:
        """The observed information, by central differences of the gradient."""
        centre = np.array([mean, tau])
        step = 1e-3 * self.narrowest
        changes = []
        for shift in step * np.eye(2):
            _, gradient_above = self.loss(centre + shift)
            _, gradient_below = self.loss(centre - shift)
            changes.append(gradient_above - gradient_below)
        return np.asarray(np.array(changes) / (2 * step))

    def _normal_scores(self, tau: float) -> Array:
        """Return the standard normal values over which a study's true log ratio is integrated.

        They are evenly spaced, and finer than the peak of any study's likelihood.
        """
        steps_per_unit = max(2, min(abs(tau), 30) / (0.7 * self.narrowest))
        half = math.ceil(_NORMAL_REACH * steps_per_unit)
        return np.linspace(-_NORMAL_REACH, _NORMAL_REACH, 2 * half + 1)


def _log_likelihood(table: Counts, measure: str) -> Array:
    """One study's conditional log likelihood at each of `_LOG_RATIOS`, but for a constant."""
    from scipy.special import gammaln

    events, exposed, unexposed = table.events, table.exposed, table.unexposed
    if measure == "risk ratio":
        log_odds = _LOG_RATIOS + math.log(exposed / unexposed)
        return np.asarray(table.exposed_events * log_odds - events * np.logaddexp(0, log_odds))

    possible = np.arange(max(0, events - unexposed), min(events, exposed) + 1)
    cells = [possible, exposed - possible, events - possible, unexposed - events + possible]
    log_ways = -gammaln(np.add(cells, 1)).sum(axis=0)
    curve = []
    batch_count = min(1 + len(possible) // 1000, 100)  # to bound the memory for a large study
    for log_ratios in np.array_split(_LOG_RATIOS, batch_count):
        terms = log_ways + np.outer(log_ratios, possible - table.exposed_events)
        peaks = terms.max(axis=1)
        terms -= peaks[:, None]
        np.maximum(terms, _NEGLIGIBLE_LOG, out=terms)  # exp is slow where it underflows
        curve.append(-peaks - np.log(np.exp(terms, out=terms).sum(axis=1)))
    return np.concatenate(curve)
