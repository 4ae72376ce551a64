"""How often each default interval holds the true value, and each test raises a false alarm.

    python benchmarks/intervals.py [--runs 1000] [--only auc average_precision]

It prints the tables of docs/statistics.md.
"""

import argparse
import itertools
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri
from sklearn import metrics as sk
from tqdm import tqdm

import evalplots as ep

DESIGNS = ("plain", "ties", "weights", "groups")
POSITIVES = (10, 30, 100, 1000)
AUCS = (0.7, 0.85, 0.97)
PREVALENCE = 0.25
N_BOOT = 500
SHARES = ("accuracy", "precision", "recall", "specificity", "f1")
LABELS = (*SHARES, "balanced_accuracy", "mcc", "kappa")
TESTED = ("auc", "average_precision", "accuracy", "precision", "recall", "f1", "mcc")


class Cell(NamedTuple):
    design: str
    positives: int  # expected; under groups, these are subjects with three rows each
    auc: float

    @property
    def shift(self):
        return np.sqrt(2) * ndtri(self.auc)

    def sample(self, rng, subjects):
        """Truth, two equally good models' probabilities, and the options for the rows."""
        y = rng.random(subjects) < PREVALENCE
        noise = (rng.normal(size=(2, subjects)) + rng.normal(size=subjects)) / np.sqrt(2)
        options = {}
        if self.design == "groups":
            options["groups"] = rows = np.repeat(np.arange(subjects), 3)
            y, noise = y[rows], (noise[:, rows] + rng.normal(size=(2, len(rows)))) / np.sqrt(2)
        if self.design == "weights":
            options["sample_weight"] = rng.lognormal(0, 0.6, subjects)
        latent = noise + self.shift * y
        if self.design == "ties":
            latent = np.round(latent * 2) / 2
        return y, self.probability(latent), options

    def probability(self, latent):
        return expit(logit(PREVALENCE) + self.shift * (latent - self.shift / 2))


@cache
def population(design, auc):
    """True values, from scikit-learn on two million rows."""
    cell = Cell("ties" if design == "ties" else "plain", 0, auc)
    y, (score, _), _ = cell.sample(np.random.default_rng(1), 2_000_000)
    fpr, tpr, _ = sk.roc_curve(y, score)
    precision, recall, _ = sk.precision_recall_curve(y, score)
    truth = {
        "auc": sk.roc_auc_score(y, score),
        "average_precision": sk.average_precision_score(y, score),
        "partial AUC": sk.roc_auc_score(y, score, max_fpr=0.2),
        "ROC band": np.interp(0.1, fpr, tpr),
        "PR band": np.interp(0.7, recall[::-1], precision[::-1]),
        "Brier score": sk.brier_score_loss(y, score),
        "calibration slope": 1 / (1 + (design == "ties") * 0.25 / 12),  # rounding adds variance
    }
    return truth, np.sort(score[y]), np.sort(score[~y])


def true_label_metrics(positives, negatives, threshold):
    fn, tn = (np.searchsorted(side, threshold) for side in (positives, negatives))
    tp, fp = len(positives) - fn, len(negatives) - tn
    tp, fn, fp, tn = np.array([tp, fn, fp, tn]) / (len(positives) + len(negatives))
    agreement = tp * tn - fp * fn
    return {
        "accuracy": tp + tn,
        "precision": tp / (tp + fp),
        "recall": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "f1": 2 * tp / (2 * tp + fp + fn),
        "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        "mcc": agreement / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
        "kappa": 2 * agreement / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
        "odds ratio": tp * tn / (fp * fn),
    }


def intervals(y, score, threshold, options):
    """Each interval's name, and a function that gives its limits."""
    roc = cache(lambda: ep.metrics.roc(y, score, max_fpr=0.2, **options))
    matrix = cache(lambda: ep.metrics.confusion(y, score >= threshold, **options))
    calibration = cache(lambda: ep.metrics.calibration(y, score, **options))
    curve = ep.metrics.precision_recall(y, score, **options)
    estimates = {
        "auc": lambda: ep.metrics.roc(y, score, **options).auc,
        "average_precision": lambda: curve.average_precision,
        **{name: lambda name=name: getattr(matrix(), name) for name in LABELS},
        "odds ratio": lambda: ep.metrics.odds_ratio(y, score >= threshold, **options).ratio,
        "partial AUC": lambda: roc().partial_auc_standardized,
        "Brier score": lambda: calibration().brier,
        "calibration slope": lambda: calibration().slope,
    }

    def at(x, band):
        return [np.interp(x, band.x, limits) for limits in (band.low, band.high)]

    limits = {name: lambda f=f: ((e := f()).low, e.high) for name, f in estimates.items()}
    bands = {"ROC band": lambda: at(0.1, roc().band()), "PR band": lambda: at(0.7, curve.band())}
    return limits | bands


def simulate(cell, runs, only):
    warnings.simplefilter("ignore", ep.EvalplotsWarning)
    truth, positives, negatives = population(cell.design, cell.auc)
    rng = np.random.default_rng([DESIGNS.index(cell.design), cell.positives, int(cell.auc * 100)])
    outcomes = defaultdict(list)
    for run in range(runs):
        y, (score, rival), rows = cell.sample(rng, round(cell.positives / PREVALENCE))
        # The threshold varies, so that proportions are judged over a range of true values.
        threshold = cell.probability(cell.shift / 2 + rng.uniform(-0.5, 0.5))
        if not y.any():
            continue
        options = rows | {"n_boot": N_BOOT, "random_state": run}
        true = truth | true_label_metrics(positives, negatives, threshold)
        for name, limits in intervals(y, score, threshold, options).items():
            if (not only or name in only) and not np.isnan(found := limits()).any():
                outcomes[name].append(found[0] <= true[name] <= found[1])
        tested = [name for name in TESTED if not only or f"test:{name}" in only]
        if tested:
            both = {"a": score, "b": rival}
            result = ep.metrics.compare(
                y, both, metrics=tested, threshold=threshold, ci=None, **options
            )
            for name in tested:
                outcomes[f"test:{name}"].append(result.difference("a", "b", name).p_value < 0.05)
    return {name: 100 * np.mean(hits) for name, hits in outcomes.items()}


def is_short(name, positives, percent):
    if name.startswith("test:"):
        return percent > 7
    return percent < (90 if positives == 10 else 92)


def report(results):
    names = list(dict.fromkeys(name for result in results.values() for name in result))
    short = []
    for title, tests in (("Coverage, %", False), ("False alarms, %", True)):
        print(f"\n| {title} | " + " | ".join(f"{n:,} positives" for n in POSITIVES) + " |")
        print("|---" * (len(POSITIVES) + 1) + "|")
        for name in (name for name in names if name.startswith("test:") == tests):
            ranges = []
            for positives in POSITIVES:
                cells = {c: r[name] for c, r in results.items() if c.positives == positives}
                if name in SHARES:  # the mean over all true values
                    cells = {
                        Cell(d, positives, "any"): np.mean([cells[d, positives, a] for a in AUCS])
                        for d in DESIGNS
                    }
                ranges.append(f"{min(cells.values()):.1f}–{max(cells.values()):.1f}")
                short += [(name, c, v) for c, v in cells.items() if is_short(name, positives, v)]
            print(f"| {name.removeprefix('test:')} | " + " | ".join(ranges) + " |")
    print("\nShort of the target:")
    for name, cell, percent in short:
        print(f"- {name}, {cell.design}, {cell.positives} positives, AUC {cell.auc}: {percent:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", nargs="*", default=[])
    arguments = parser.parse_args()
    cells = [Cell(*values) for values in itertools.product(DESIGNS, POSITIVES, AUCS)]
    with ProcessPoolExecutor() as pool:
        each = pool.map(simulate, cells, *map(itertools.repeat, (arguments.runs, arguments.only)))
        report(dict(zip(cells, tqdm(each, total=len(cells), disable=None), strict=True)))
