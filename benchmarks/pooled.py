"""Meta-analyses whose true ratios are known."""

import itertools
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from evalplots import metrics

# The spread of the studies' log sizes, how much larger the first is, and the share that is treated.
DESIGNS = {
    "equal": (0, 1, 0.5),
    "unequal, 1:3": (0.8, 1, 0.25),
    "one 20 times as large": (0, 20, 0.5),
    "one 100 times as large": (0, 100, 0.5),
}
TYPICAL_SIZE = 200
LABELS = {"index": ["control", "treated"], "columns": ["well", "ill"]}
MOST_ATTEMPTS = 5  # for each interval that is wanted, where many are refused


def draw_studies(setting, rng):
    """What to pool, and the options that it needs."""
    source, count, tau, ratio, risk, design = setting
    spread, first, share = DESIGNS[design]
    sizes = np.maximum(TYPICAL_SIZE * rng.lognormal(0, spread, count), 24)
    sizes[0] *= first
    treated, controls = np.round([share * sizes, (1 - share) * sizes]).astype(int)
    true_logs = np.log(ratio) + tau * rng.normal(size=count)

    if source == "estimates":  # with normal errors, of the size that such trials would have
        errors = np.sqrt((1 / treated + 1 / controls) / (risk * (1 - risk)))
        logs, half = rng.normal(true_logs, errors), ndtri(0.975) * errors
        ratios = np.exp([logs, logs - half, logs + half]).T
        names = [f"Study {i}" for i in range(count)]
        return pd.DataFrame(ratios, names, ["OR", "low", "high"]), {"terms": names}

    control_logits = logit(risk) + 0.4 * rng.normal(size=count)
    if source == "odds":
        treated_risks = expit(control_logits + true_logs)
    else:
        treated_risks = np.minimum(expit(control_logits) * np.exp(true_logs), 1)
    arms = np.column_stack([controls, treated])
    ill = rng.binomial(arms, np.column_stack([expit(control_logits), treated_risks]))
    tables = {f"Study {i}": cells for i, cells in enumerate(np.stack([arms - ill, ill], axis=-1))}
    if source == "odds":
        return tables, {}
    labelled = {name: pd.DataFrame(cells, **LABELS) for name, cells in tables.items()}
    return labelled, {"measure": "risk", "exposed": "treated", "pos_label": "ill"}


def simulate_pooled(setting, runs, only):
    """Random effects name the mean of the true log ratios, and the common effect their one value.

    Refused samples are drawn again, so that coverage is that of the intervals that are given.
    """
    source, count, tau, ratio, risk, design = setting
    numbers = [round(100 * number) for number in (count, tau, ratio, risk)]
    rng = np.random.default_rng([*numbers, len(source), list(DESIGNS).index(design), runs])
    outcomes = defaultdict(list)
    for pool in ["random"] if tau else ["random", "common"]:
        name = f"{pool}, {source}"
        if only and name not in only:
            continue
        for _ in range(MOST_ATTEMPTS * runs):
            studies, options = draw_studies(setting, rng)
            try:
                pooled = metrics.effects(studies, pool=pool, **options).pooled
            except ValueError:
                outcomes[f"refused: {name}"].append(True)
                continue
            outcomes[f"refused: {name}"].append(False)
            outcomes[name].append(pooled.low <= ratio <= pooled.high)
            if len(outcomes[name]) == runs:
                break
    return outcomes


USUAL = list(DESIGNS)[:3]
# The source, the number of studies, τ, the true ratio, the controls' typical risk, and the design.
SETTINGS = [
    *itertools.product(
        ["odds"], (2, 3, 5, 10, 20), (0, 0.3, 0.6), (1, 0.33), (0.01, 0.1, 0.3), USUAL
    ),
    *itertools.product(["risk"], (2, 5, 20), (0, 0.3), (1, 0.33), (0.01, 0.3), USUAL[:2]),
    *itertools.product(["estimates"], (2, 3, 5, 20), (0, 0.3, 0.6), [0.33], [0.3], DESIGNS),
]
