"""The residuals that give the score of Cox's partial likelihood."""

import numpy as np

from evalplots._typing import Array


def martingale_residuals(
    log_hazard: Array, entry: Array, exit: Array, event: Array, weight: Array, stratum: Array
) -> Array:
    """Each row's weighted events less those expected, with Efron's method for ties.

    Their product with the design matrix is the score. A row is at risk after `entry`, up to and
    including `exit`, among the rows with the same whole number in `stratum`.
    """
    # One axis of steps, on which the strata follow one another.
    times, ranks = np.unique([entry, exit], return_inverse=True)
    steps, places = np.unique(stratum * len(times) + ranks.reshape(2, -1), return_inverse=True)
    first, last = places.reshape(2, -1)

    def by_step(step: Array, values: Array) -> Array:
        return np.bincount(step, values, minlength=len(steps))

    risk = weight * np.exp(log_hazard - log_hazard.mean())
    net_exits = by_step(last, risk) - by_step(first, risk)
    at_risk = net_exits[::-1].cumsum()[::-1]

    # The j-th of d tied events sees the risk set without j/d of the tied rows' risk.
    event_steps = np.sort(last[event])
    ties = np.bincount(event_steps)[event_steps]
    gone = (np.arange(len(event_steps)) - np.searchsorted(event_steps, event_steps)) / ties
    tied_risk = by_step(last, risk * event)[event_steps]
    mean_weight = by_step(last, weight * event)[event_steps] / ties
    hazard = mean_weight / (at_risk[event_steps] - gone * tied_risk)

    cumulative = by_step(event_steps, hazard).cumsum()
    spared = event * by_step(event_steps, hazard * gone)[last]
    return np.asarray(weight * event - risk * (cumulative[last] - cumulative[first] - spared))
