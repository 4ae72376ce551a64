"""How often each default interval holds the true value, and each test rejects a true hypothesis.

    python benchmarks/intervals.py [--runs 200] [--parts shapes designs classes ...] [--only auc]

The worst of many settings is partly bad luck, so one that misses its target is run again, with
five times as many new samples. It prints the tables of docs/reference/statistics.md.
"""

import argparse
import itertools
import os
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context

import cases
import competing
import continuous
import declared
import differences
import multilabel
import numpy as np
import pooled
import prognostic
import splits
from outcomes import both_checks, record
from scenes import detectors
from scipy import optimize
from scipy.special import logit, softmax
from scores import SHAPES, Model, Truth, unpenalised
from sklearn import metrics as sk
from tqdm import tqdm

from evalplots import Censored, Cost, metrics

OF_LABELS = ("accuracy", "precision", "recall", "specificity", "npv", "f1", "balanced_accuracy")
OF_LABELS += ("mcc", "kappa", "lr_positive", "lr_negative")
OF_SCORES = ("auc", "average_precision", "brier", "log_loss")
CHOSEN = ("recall", "specificity", "precision", "balanced_accuracy")
N_BOOT = 400


def sample(model, positives, design, rng):
    """Truth, two equally good models' probabilities, and the options for the rows."""
    n, options = round(positives / model.prevalence), {}
    y, noise = rng.random(n) < model.prevalence, rng.normal(size=(2, n))
    if design == "weights":
        options["sample_weight"] = rng.lognormal(0, 0.6, n)
    elif design == "subjects":  # three alike rows each
        options["groups"] = rows = np.repeat(np.arange(n), 3)
        y, noise = y[rows], (noise[:, rows] + rng.normal(size=(2, 3 * n))) / np.sqrt(2)
    elif design != "plain":  # sites of unequal sizes, at which each model separates more or less
        sites = int(design.split()[0])
        sizes = np.linspace(1, 3, sites)
        options["groups"] = rows = rng.choice(sites, n, p=sizes / sizes.sum())
        noise = 0.96 * noise + 0.28 * rng.normal(size=(2, sites, 2))[:, rows, y.astype(int)]
    noise = np.array([noise[0], 0.6 * noise[0] + 0.8 * noise[1]])
    return y, model.probability(y, noise, rng.random(noise.shape)), options


def at(x, band):
    return [np.interp(x, band.x, limits) for limits in (band.low, band.high)]


def binary_checks(y, p, rival, cut, truth, options):
    """For each name, a function that gives its limits and its true value, or its P value."""
    true = truth.values | truth.at(cut)
    roc = cache(lambda: metrics.roc(y, p, max_fpr=0.2, **options))
    curve = cache(lambda: metrics.precision_recall(y, p, **options))
    calibration = cache(
        lambda: metrics.calibration(y, p, bins=[0, np.nextafter(cut, 0), 1], **options)
    )
    chosen = cache(lambda: metrics.confusion(y, p, threshold="youden", **options))
    models = {"a": p, "b": rival}

    @cache
    def compared(names, threshold=cut):
        return metrics.compare(y, models, metrics=names, threshold=threshold, **options)

    def estimate(name, get):
        return lambda: ((e := get()).low, e.high, true[name])

    def smooth():
        curve, risk = calibration().smooth, np.clip(cut, p.min(), p.max())
        limits = [np.interp(risk, curve.predicted, side) for side in (curve.low, curve.high)]
        return limits[0] - 0.002, limits[1] + 0.002, truth.observed(risk)  # a line's width

    def in_bin():
        return (
            calibration().low[-1],
            calibration().high[-1],
            true["precision"] if p.max() >= cut else np.nan,
        )

    checks = {}
    for names in (OF_SCORES, OF_LABELS):
        for name in names:
            checks[name] = estimate(name, lambda n=name, all=names: compared(all).scores["a"][n])
            checks[f"test: {name}"] = lambda n=name, all=names: (
                compared(all).difference("a", "b", n).p_value
            )
    if truth.at(cut)["fewest"] * len(y) < 1:  # no finite limit holds an all but infinite ratio
        true["odds ratio"] = np.nan
    ratio = partial(metrics.odds_ratio, y, p >= cut, **options)
    for name, get in {
        "partial AUC": lambda: roc().partial_auc_standardized,
        "flagged": lambda: curve().at(cut).flagged,
        "odds ratio": lambda: ratio().ratio,
        "risk ratio": lambda: ratio(measure="risk", exposed=True, pos_label=True).ratio,
        "calibration slope": lambda: calibration().slope,
        "calibration intercept": lambda: calibration().intercept,
        "O/E": lambda: calibration().observed_expected,
    }.items():
        checks[name] = estimate(name, get)
    for name in CHOSEN:
        checks[f"{name}, threshold chosen"] = lambda n=name: (
            (e := getattr(chosen(), n)).low, e.high, truth.at(chosen().point.threshold)[n],
        )  # fmt: skip
    decision = partial(metrics.decision_curve, y, p, thresholds=[cut], **options)
    checks |= cost_checks(y, models, cut, truth, options)
    return checks | {
        "test: net benefit": lambda: (
            compared(("net_benefit",)).difference("a", "b", "net_benefit").p_value
        ),
        "ROC band": lambda: (*at(0.1, roc().band()), true["ROC band"]),
        "PR band": lambda: (*at(0.6, curve().band()), true["PR band"]),
        "trade-off band": lambda: (*trade_off(curve().band("recall"), cut), true["recall"]),
        "net benefit": lambda: (*at(cut, decision().band()), true["net benefit"]),
        "calibration curve": smooth,
        "calibration bin": in_bin,
        "test: odds ratio": lambda: (
            metrics.odds_ratio(
                y, np.random.default_rng(len(p) + y.sum()).permutation(p >= cut), **options
            ).p_value
        ),
        "test: balanced_accuracy, thresholds chosen": lambda: (
            compared(("balanced_accuracy",), "youden")
            .difference("a", "b", "balanced_accuracy")
            .p_value
        ),
    }


def cost_checks(y, models, cut, truth, options):
    """A false alarm costs 1, and a miss costs a log-normal amount whose mean is 20."""
    rng = np.random.default_rng(len(y) + y.sum())
    cost = Cost(fp=1, fn=20 * rng.lognormal(-0.5, 1, len(y)))
    compared = cache(lambda: metrics.compare(y, models, metrics=cost, threshold=cut, **options))
    true, prevalence = truth.at(cut), truth.prevalence
    mean = 20 * prevalence * (1 - true["recall"]) + (1 - prevalence) * (1 - true["specificity"])
    return {
        "cost": lambda: ((e := compared().scores["a"]["cost"]).low, e.high, mean),
        "test: cost": lambda: compared().difference("a", "b", "cost").p_value,
    }


def trade_off(band, cut):
    step = np.searchsorted(band.x, cut)
    return (band.low[step], band.high[step]) if step < len(band.x) else (np.nan, np.nan)


def own_checks(y, a, b, true, options):
    def agreement(truth, predicted, sample_weight=None):
        return np.average(truth == predicted, weights=sample_weight)

    own = cache(lambda: metrics.compare(y, {"a": a, "b": b}, metrics=agreement, **options))
    return {
        "your own function": lambda: ((e := own().scores["a"]["agreement"]).low, e.high, true),
        "test: your own function": lambda: own().difference("a", "b", "agreement").p_value,
    }


def simulate_binary(setting, runs, only):
    *model, positives, design = setting
    model, outcomes = Model(*model), defaultdict(list)
    truth = Truth(model)
    rng = np.random.default_rng(
        [SHAPES.index(model.shape), round(1000 * model.auc), positives, runs]
    )
    for run in range(runs):
        y, (p, rival), rows = sample(model, positives, design, rng)
        # The threshold varies, so that proportions are judged over a range of true values.
        cut = float(np.quantile(truth.positives, rng.uniform(0.1, 0.6), method="lower"))
        if y.sum() > 1 and cut < 1:
            options = rows | {"n_boot": N_BOOT, "random_state": run}
            checks = binary_checks(y, p, rival, cut, truth, options)
            if only or run % 2:  # these take a call for each resample
                checks |= own_checks(y, p >= cut, rival >= cut, truth.at(cut)["accuracy"], options)
            record(outcomes, checks, only)
    return outcomes


def simulate_subgroups(setting, runs, only):
    """Level "a" against "b", where the model is as good, and against "c", where it is another."""
    shape, auc, positives, others, design = setting
    models = [Model(shape, auc, 0.25)] * 2 + [Model(shape, 0.8, 0.25)]
    truths, outcomes = [Truth(model) for model in models[1:]], defaultdict(list)
    rng = np.random.default_rng([SHAPES.index(shape), round(1000 * auc), others, runs])
    names = ("auc", "average_precision", "brier", "accuracy", "recall", "precision", "f1", "mcc")
    for run in range(runs):
        sizes = 4 * np.array([positives, others, others])
        level = np.repeat(np.arange(3), sizes)
        y, noise = rng.random(len(level)) < 0.25, rng.normal(size=len(level))
        options = {"n_boot": N_BOOT, "random_state": run}
        if design == "weights":
            options["sample_weight"] = rng.lognormal(0, 0.6, len(y))
        elif design == "subjects":  # each is seen in every level
            options["groups"] = rows = np.concatenate([np.arange(size) for size in sizes])
            y, noise = y[rows], 0.8 * noise[rows] + 0.6 * rng.normal(size=len(y))
        chance, p = rng.random(len(y)), np.empty(len(y))
        for i, model in enumerate(models):
            p[level == i] = model.probability(*(a[level == i] for a in (y, noise, chance)))
        cut = float(np.quantile(truths[0].positives, rng.uniform(0.1, 0.6), method="lower"))
        if cut >= 1:
            continue
        own = partial(metrics.subgroups, y, p, by=level, reference_level=0, **options)
        result = cache(partial(own, metrics=names, threshold=cut))
        same, other = (truth.values | truth.at(cut) for truth in truths)
        checks = {}
        for n in names:
            checks[n] = lambda n=n, r=result, true=same[n] - other[n]: (
                (d := r().difference(0, 2, n)).low, d.high, true
            )  # fmt: skip
            checks[f"test: {n}"] = lambda n=n, r=result: r().difference(0, 1, n).p_value
        checks["test: recall, threshold chosen"] = lambda own=own: (
            own(metrics="recall", threshold="youden").difference(0, 1, "recall").p_value
        )
        record(outcomes, checks, only)
    return outcomes


def survival_sample(strength, n, rng):
    """Exponential times, and two equally good models' risks at time 1."""
    signal = rng.normal(size=n)
    markers = 0.9 * signal + 0.44 * rng.normal(size=(2, n))
    risks = -np.expm1(-0.3 * np.exp(strength * markers))
    return rng.exponential(size=n) / (0.3 * np.exp(strength * signal)), risks


def simulate_censored(setting, runs, only):
    """`lost` of the cases are censored in all. The true values are those of uncensored times."""
    strength, lost, events, weighted = setting
    rng, outcomes = np.random.default_rng([round(10 * strength), events, runs]), defaultdict(list)
    time, (risk, _) = survival_sample(strength, 400_000, rng)
    draws, y, flagged = rng.exponential(size=len(time)), time <= 1, risk >= 0.3
    scale = optimize.brentq(lambda scale: np.mean(scale * draws < time) - lost, 1e-3, 1e3)
    end = scale * draws
    first, second = rng.integers(len(time), size=(2, 10_000_000))
    is_pair = (time[first] < end[first]) & (time[first] < np.minimum(time, end)[second])
    true = {
        "auc": sk.roc_auc_score(y, risk),
        "c_index": np.mean((risk[first] > risk[second])[is_pair]),  # which depends on the censoring
        "brier": sk.brier_score_loss(y, risk),
        "recall": sk.recall_score(y, flagged),
        "precision": sk.precision_score(y, flagged),
        "net_benefit": np.mean(flagged * (y - 0.3) / 0.7),
    }
    others = {
        "O/E": y.mean() / risk.mean(),
        "calibration slope": unpenalised()
        .fit(logit(risk.clip(max=1 - 1e-12))[:, None], y)
        .coef_.item(),
        "calibration bin": true["precision"],
    }
    n = round(events / np.mean(y & (time < end)))
    for _ in range(runs):
        time, (a, b) = survival_sample(strength, n, rng)
        end = scale * rng.exponential(size=n)
        outcome = Censored(np.minimum(time, end), time <= end, horizon=1)
        options = {"sample_weight": rng.lognormal(0, 0.6, n) if weighted else None}
        result = metrics.compare(
            outcome, {"a": a, "b": b}, metrics=list(true), threshold=0.3, **options
        )
        curve = metrics.calibration(outcome, a, bins=[0, 0.3, 1], **options)
        found = {n: (e.low, e.high, true[n]) for n, e in result.scores["a"].items()}
        found |= {f"test: {n}": result.difference("a", "b", n).p_value for n in true}
        limits = [(e.low, e.high) for e in (curve.observed_expected, curve.slope)]
        limits.append((curve.low[-1], curve.high[-1]))
        found |= {n: (*own, others[n]) for n, own in zip(others, limits, strict=True)}
        record(outcomes, {name: partial(np.array, own) for name, own in found.items()}, only)
    return outcomes


def class_sample(classes, n, rng, fixed=False):
    """Classes that differ in size and in how hard they are, and two equally good models."""
    sizes = np.linspace(1, 2, classes)
    y = rng.choice(classes, n, p=sizes / sizes.sum())
    if fixed:  # as in a stratified test set
        y = np.searchsorted(sizes.cumsum() / sizes.sum(), (np.arange(n) + 0.5) / n)
    signal = np.eye(classes)[y] * np.log(4 * classes) * np.linspace(0.4, 0.8, classes)
    noise = (rng.normal(size=(n, classes)) + rng.normal(size=(2, n, classes))) / np.sqrt(2)
    return y, softmax(signal + noise, axis=-1)


@cache
def class_truth(classes):
    y, (p, _) = class_sample(classes, 300_000, np.random.default_rng(0))
    said, each, true = p.argmax(axis=1), np.eye(classes, dtype=bool)[y], {}
    for name, score in (
        ("auc", sk.roc_auc_score),
        ("average_precision", sk.average_precision_score),
    ):
        areas = score(each, p, average=None)
        true |= {f"macro {name}": areas.mean(), f"weighted {name}": areas @ each.mean(axis=0)}
        true[f"micro {name}"] = score(
            each[: 6_000_000 // classes], p[: 6_000_000 // classes], average="micro"
        )
    for kind, name in itertools.product(("macro", "weighted"), ("precision", "recall", "f1")):
        true[f"{kind} {name}"] = getattr(sk, f"{name}_score")(y, said, average=kind)
    return true | {
        "mcc": sk.matthews_corrcoef(y, said),
        "kappa": sk.cohen_kappa_score(y, said),
        "quadratic_kappa": sk.cohen_kappa_score(y, said, weights="quadratic"),
        "log_loss": sk.log_loss(y, p),
        "brier": ((p - each) ** 2).sum(axis=1).mean(),
    }


def class_checks(y, p, rival, true):
    listed = {"classes": list(range(p.shape[1]))}
    matrix = cache(lambda: metrics.confusion(y, p.argmax(axis=1), **listed))
    kinds = {"average": ["macro", "weighted", "micro"], **listed}
    curves = {
        "auc": cache(lambda: metrics.roc(y, p, **kinds)),
        "average_precision": cache(lambda: metrics.precision_recall(y, p, **kinds)),
    }
    tested = ("auc", "average_precision", "precision", "recall", "f1", "mcc", "quadratic_kappa")
    models = {"a": p, "b": rival}
    alone = cache(
        lambda name: metrics.compare(y, {"a": p}, metrics=name, **listed).scores["a"][name]
    )
    both = cache(lambda: metrics.compare(y, models, metrics=tested, ci=None, **listed))

    def check(name):
        kind, _, metric = name.rpartition(" ")
        if metric in curves:
            found = curves[metric]().averages[kind]
        else:
            found = matrix().average(metric, kind) if kind else alone(name)
        return found.low, found.high, true[name]

    checks = {name: partial(check, name) for name in true}
    return checks | {
        f"test: {n}": lambda n=n: both().difference("a", "b", n).p_value for n in tested
    }


def simulate_classes(setting, runs, only):
    (classes, class_size, sizes), outcomes = setting, defaultdict(list)
    rng = np.random.default_rng([classes, class_size, runs])
    for _ in range(runs):
        y, (p, rival) = class_sample(classes, classes * class_size, rng, sizes == "fixed")
        if len(set(y)) > 1:
            record(outcomes, class_checks(y, p, rival, class_truth(classes)), only)
    return outcomes


def widths(setting, runs, only):
    """Each interval's width over that of a plain bootstrap of the rows, at 2,000 positives."""
    model, rng = Model(*setting), np.random.default_rng(0)
    y, (p, _), _ = sample(model, 2000, "plain", rng)
    cut = float(np.median(p[y]))
    levels, place = np.unique(-p, return_inverse=True)

    def statistics(rows):
        fp, tp = np.bincount(2 * place[rows] + y[rows], minlength=2 * len(levels)).reshape(-1, 2).T
        true, false, step = tp.cumsum(), fp.cumsum(), np.searchsorted(levels, -cut)
        se, fpr = true[step] / true[-1], false[step] / false[-1]
        return [
            (true - tp / 2) @ fp / true[-1] / false[-1],
            tp @ (true / np.maximum(true + false, 1)) / true[-1],
            se,
            true[step] / (true[step] + false[step]),
            2 * true[step] / (true[step] + false[step] + true[-1]),
            (se + 1 - fpr) / 2,
        ]

    draws = [statistics(rng.integers(len(y), size=len(y))) for _ in range(10 * runs)]
    names = ("auc", "average_precision", "recall", "precision", "f1", "balanced_accuracy")
    scores = metrics.compare(y, {"a": p}, metrics=names, threshold=cut).scores["a"]
    spans = np.diff(np.quantile(draws, [0.025, 0.975], axis=0), axis=0)[0]
    return {
        n: [(e.high - e.low) / span]
        for (n, e), span in zip(scores.items(), spans, strict=True)
        if span and (not only or n in only)
    }


PREVALENCES = (0.01, 0.5)


@cache
def detectors_ap(classes, spread):
    """The true values, from a data set so large that its error does not matter."""
    true, pred, _ = detectors(20_000, classes, spread, np.random.default_rng(0))
    return metrics.detection(true, pred, iou_threshold="coco")


def simulate_detection(setting, runs, only):
    images, classes, spread = setting
    truth, rng, found = (
        detectors_ap(classes, spread),
        np.random.default_rng(runs),
        defaultdict(list),
    )
    for _ in range(runs):
        true, *both = detectors(images, classes, spread, rng)
        a, b = (
            metrics.detection(true, own, iou_threshold="coco", ci=0.95, n_boot=100) for own in both
        )
        for name, which in {
            "AP": {},
            "AP50": {"metric": "AP50"},
            "AP of the rarest class": {"of": classes - 1},
        }.items():
            given = a.estimate(**which), truth.estimate(**which).value, a.difference(b, **which)
            record(found, both_checks(name, *given), only)
    return found


PARTS = {
    "competing": (competing.simulate_competing, competing.SETTINGS),
    "shapes": (
        simulate_binary,
        itertools.product(SHAPES, (0.75, 0.9, 0.99), PREVALENCES, (30, 100), ["plain"]),
    ),
    "designs": (
        simulate_binary,
        [
            (shape, auc, 0.25, positives, design)
            for shape, auc in (("binormal", 0.75), ("binormal", 0.99), ("20% like negatives", 0.9))
            for design, sizes in {
                "weights": (30, 100),
                "subjects": (30, 100),
                "5 sites": (100, 1000),
                "20 sites": (100, 1000),
            }.items()
            for positives in sizes
        ],
    ),
    "classes": (
        simulate_classes,
        [
            (*size, "random")
            for size in [(3, 30), (3, 300), (10, 10), (10, 100), (100, 1), (100, 3), (100, 10)]
        ]
        + [(*size, "fixed") for size in [(10, 10), (10, 30), (100, 3), (100, 10)]],
    ),
    "subgroups": (
        simulate_subgroups,
        [
            (shape, auc, 30, others, design)
            for shape in ("binormal", "20% like negatives", SHAPES[-1])
            for auc in (0.75, 0.9, 0.99)
            for others, design in (
                (30, "plain"),
                (300, "plain"),
                (100, "weights"),
                (30, "subjects"),
            )
        ],
    ),
    "splits": (splits.simulate_splits, splits.SETTINGS),
    "multilabel": (multilabel.simulate_multilabel, multilabel.SETTINGS),
    "differences": (differences.simulate_differences, differences.SETTINGS),
    "declared": (declared.simulate_declared, declared.SETTINGS),
    "prognostic": (prognostic.simulate_prognostic, prognostic.SETTINGS),
    "continuous": (continuous.simulate_continuous, continuous.SETTINGS),
    "heavy-tails": (continuous.simulate_continuous, continuous.HEAVY_SETTINGS),
    "pooled": (pooled.simulate_pooled, pooled.SETTINGS),
    "stratified": (splits.simulate_stratified, splits.STRATIFIED_SETTINGS),
    "censored": (
        simulate_censored,
        itertools.product((0.5, 1.0, 2.0), (0.2, 0.6), (30, 100), (False, True)),
    ),
    "detection": (simulate_detection, itertools.product((50, 300), (3, 20), (0.04, 0.1))),
    "cases": (cases.simulate_cases, cases.SETTINGS),
    "widths": (widths, itertools.product(SHAPES, (0.75, 0.9), PREVALENCES)),
}


def run(simulate, setting, runs, only):
    warnings.simplefilter("ignore")
    return simulate(setting, runs, only)


def rate(outcomes):
    """In percent; NaN if the number was given in less than half of the runs."""
    outcomes = np.array(outcomes, float)
    return 100 * np.nanmean(outcomes) if np.isfinite(outcomes).mean() >= 0.5 else np.nan


def report(part, results, again):
    """`again` starts a second run of one setting and name."""
    rows = []
    for name in sorted(
        {name for result in results.values() for name in result},
        key=lambda n: (n[:5] == "test:", n.lower()),
    ):
        rates = {
            s: rate(r[name]) for s, r in results.items() if name in r and np.isfinite(rate(r[name]))
        }
        is_upper = name.startswith(("test", "refused")) or part == "widths"
        worst = (max if is_upper else min)(rates, key=rates.get)
        has_target = part != "widths" and not name.startswith("refused")
        misses = has_target and (rates[worst] > 7 if is_upper else rates[worst] < 90)
        rows.append((name, list(rates.values()), worst, again(worst, name) if misses else None))
    print(f"\n| {part} | Settings | Mean | Least | Most | Worst, again | Worst setting |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for name, rates, worst, second in rows:
        second = "" if second is None else f"{rate(second.result()[name]):.1f}"
        numbers = f"{len(rates)} | {np.mean(rates):.1f} | {min(rates):.1f} | {max(rates):.1f}"
        print(f"| {name} | {numbers} | {second} | {', '.join(map(str, worst))} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--parts", nargs="*", default=list(PARTS), choices=PARTS)
    parser.add_argument("--only", nargs="*", default=[])
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # a process a core
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for part in arguments.parts:
            simulate, settings = partial(run, PARTS[part][0]), list(PARTS[part][1])
            each = pool.map(partial(simulate, runs=arguments.runs, only=arguments.only), settings)
            results = dict(
                zip(settings, tqdm(each, total=len(settings), disable=None), strict=True)
            )
            report(
                part,
                results,
                lambda s, name, f=simulate: pool.submit(f, s, 5 * arguments.runs, [name]),
            )


if __name__ == "__main__":
    main()
