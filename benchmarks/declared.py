"""Coverage of the metrics that take their intervals from another, or from their influence."""

import itertools
from collections import defaultdict
from functools import cache, partial

import numpy as np
from outcomes import record
from scipy.special import expit, logit
from scores import unpenalised

from evalplots import metrics

NAMES = ("youden", "fpr", "flagged", "slope", "observed_expected")
THRESHOLD = 0.2
SETTINGS = list(itertools.product((30, 100), (0.05, 0.3), (1.0, 2.5)))


def draw(rows, prevalence, separation, rng):
    """The truth, two equally good models that are a little too sure, and a third that is worse."""
    y = rng.random(rows) < prevalence
    noise = 0.8 * rng.normal(size=rows) + 0.6 * rng.normal(size=(3, rows))
    markers = separation * (y - 0.5) * [[1], [1], [0.7]] + noise
    risks = expit(1.2 * separation * markers + logit(prevalence))
    return y, dict(zip(("a", "twin", "worse"), risks, strict=True))


def values_of(y, risk):
    flagged = risk >= THRESHOLD
    fit = unpenalised().fit(logit(risk)[:, None], y)
    return {
        "youden": flagged[y].mean() - flagged[~y].mean(),
        "fpr": flagged[~y].mean(),
        "flagged": flagged.mean(),
        "slope": fit.coef_.item(),
        "observed_expected": y.mean() / risk.mean(),
    }


@cache
def true_values(prevalence, separation):
    y, risks = draw(1_000_000, prevalence, separation, np.random.default_rng(0))
    return values_of(y, risks["a"]), values_of(y, risks["worse"])


def simulate_declared(setting, runs, only):
    events, prevalence, separation = setting
    true, true_of_worse = true_values(prevalence, separation)
    rng, outcomes = np.random.default_rng([events, runs]), defaultdict(list)
    for _ in range(runs):
        y, risks = draw(round(events / prevalence), prevalence, separation, rng)
        result = metrics.compare(y, risks, metrics=NAMES, threshold=THRESHOLD, n_boot=400)
        checks = {}
        for name in NAMES:
            score, gap = result.scores["a"][name], result.difference("a", "worse", name)
            checks[name] = (score.low, score.high, true[name])
            checks[f"difference: {name}"] = (gap.low, gap.high, true[name] - true_of_worse[name])
            checks[f"test: {name}"] = result.difference("a", "twin", name).p_value
        record(outcomes, {name: partial(np.array, check) for name, check in checks.items()}, only)
    return outcomes
