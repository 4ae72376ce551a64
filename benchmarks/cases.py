"""Scores of segmented cases whose true mean and median are known."""

import itertools
from collections import defaultdict

import numpy as np
from outcomes import both_checks, record
from scipy.special import ndtri

from evalplots._inputs.options import Confidence
from evalplots.metrics._vision import case_summaries as summaries


def simulate_cases(setting, runs, only):
    """Dice from a beta distribution and distances from a log-normal one, with some failures."""
    cases, mean, failing = setting
    rng, found, confidence = np.random.default_rng(runs), defaultdict(list), Confidence()
    for _ in range(runs):
        fails = rng.random((2, cases)) < failing
        dice = rng.beta(12 * mean, 12 * (1 - mean), (2, cases)) * ~fails
        far = np.where(fails, 1e9, rng.lognormal(size=(2, cases)))
        median = np.exp(ndtri(0.5 / (1 - failing)))
        given = summaries.mean(dice[0], confidence), mean * (1 - failing)
        test = summaries.paired_t(dice[0] - dice[1], confidence)
        record(found, both_checks("mean Dice", *given, test), only)
        given = summaries.median(far[0], confidence), median
        test = summaries.sign_test(far[0] - far[1], confidence)
        record(found, both_checks("median distance", *given, test), only)
    return found


SETTINGS = list(itertools.product((10, 30, 100), (0.7, 0.93), (0, 0.05)))
