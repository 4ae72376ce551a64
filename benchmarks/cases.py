"""Scores of segmented cases whose true mean and median are known."""

import itertools
from collections import defaultdict

import numpy as np
from outcomes import both_checks, record
from scipy.special import ndtri

from evalplots._inputs.options import Confidence
from evalplots.metrics._vision import case_summaries as summaries

# The number of cases, the mean Dice where the structure is found, and the chance of a miss.
SETTINGS = list(itertools.product((10, 20, 30, 100), (0.7, 0.92), (0, 0.02, 0.05, 0.1)))
# The t interval is an option. It is measured to show why it is not the default.
METHODS = {"": Confidence(), ', ci_method="t"': Confidence(method="t")}


def simulate_cases(setting, runs, only):
    """Dice from a beta distribution and distances from a log-normal one, with some misses."""
    cases, typical, miss_rate = setting
    rng = np.random.default_rng([cases, round(100 * typical), round(100 * miss_rate), runs])
    outcomes = defaultdict(list)
    for _ in range(runs):
        is_missed = rng.random((2, cases)) < miss_rate
        record(outcomes, dice_checks(is_missed, typical, miss_rate, rng), only)
        record(outcomes, distance_checks(is_missed, miss_rate, rng), only)
    return outcomes


def dice_checks(is_missed, typical, miss_rate, rng):
    """A model against its equal, for the test, and against a rival that never misses."""
    found = rng.beta(40 * typical, 40 * (1 - typical), (3, is_missed.shape[1]))
    model, equal = found[:2] * ~is_missed
    rival = found[2]
    checks = {}
    for suffix, confidence in METHODS.items():
        mean = summaries.mean(model, confidence)
        test = summaries.mean_difference(model - equal, confidence)
        checks |= both_checks(f"mean Dice{suffix}", mean, typical * (1 - miss_rate), test)
        gap = summaries.mean_difference(rival - model, confidence)
        checks[f"difference in mean Dice{suffix}"] = lambda gap=gap: (
            gap.low,
            gap.high,
            typical * miss_rate,
        )
    return checks


def distance_checks(is_missed, miss_rate, rng):
    model, equal = np.where(is_missed, 1e9, rng.lognormal(size=is_missed.shape))
    true_median = np.exp(ndtri(0.5 / (1 - miss_rate)))
    median = summaries.median(model, Confidence())
    test = summaries.sign_test(model - equal, Confidence())
    return both_checks("median distance", median, true_median, test)
