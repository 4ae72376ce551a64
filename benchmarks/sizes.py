"""Time every plot at a usual size, and at ten times that along each dimension. Worst first.

    python benchmarks/sizes.py [WORD ...]          the usual sizes
    python benchmarks/sizes.py larger [WORD ...]   ten times each dimension in turn

With words, only the calls whose name has one of them are timed. A call is timed from the data to a
saved PNG, which includes its function in `ep.metrics`; its table, legend and Methods are timed
after it. Times are CPU seconds, also as a ratio to scikit-learn's 2×3 grid in the same run. Each
call has a process of its own, whose growth in memory is printed. BLAS gets one thread, as its idle
threads spin, and would count as CPU time.
"""

import contextlib
import inspect
import io
import multiprocessing
import resource
import sys
import tempfile
import time
import warnings
from functools import partial
from typing import NamedTuple

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scenes import detectors
from scipy import ndimage, special
from sklearn import metrics as sk
from threadpoolctl import threadpool_limits

import evalplots as ep

USUAL = {"rows": 100_000, "classes": 100, "models": 10, "levels": 100, "images": 500}
PATIENCE = 120  # seconds, after which a call is stopped
CALLS = {}


class Timing(NamedTuple):
    name: str
    figure: float  # in CPU seconds
    texts: float  # the table, the legend and the Methods
    megabytes: float
    remark: str = ""


def timed(prepare):
    """Register a function that takes its dimensions by name, and returns the call to time.

    One that takes `design` is timed with no design, and with weights and groups.
    """
    CALLS[prepare.__name__] = prepare
    return prepare


def rng():
    return np.random.default_rng(0)


def designed(rows):
    """Weights, and groups of ten rows."""
    random = np.random.default_rng(1)
    return {"sample_weight": random.uniform(0.5, 2, rows), "groups": random.permutation(rows) // 10}


def risks(rows, models):
    random = rng()
    y = (random.random(rows) < 0.3).astype(int)
    logits = 1.5 * y - 1.2 + random.normal(size=(models, rows))
    return y, {f"Model {i}": special.expit(own) for i, own in enumerate(logits)}


def risk(rows):
    y, by_model = risks(rows, 1)
    return y, by_model["Model 0"]


def probabilities(rows, classes):
    random = rng()
    y = random.integers(classes, size=rows)
    logits = random.standard_normal((rows, classes), dtype=np.float32)
    logits[np.arange(rows), y] += 3
    return y, special.softmax(logits, axis=1)


def labels(rows, classes):
    random = rng()
    y = random.integers(classes, size=rows)
    return y, np.where(random.random(rows) < 0.8, y, random.integers(classes, size=rows))


def followed(rows, models):
    random = rng()
    hazard = np.exp(random.normal(size=rows))
    event_time, end = random.exponential(5 / hazard), random.exponential(10, rows)
    outcome = ep.Censored(np.minimum(event_time, end), event_time <= end, horizon=3)
    noises = np.exp(random.normal(0, 0.5, (models, rows)))
    return outcome, {f"Model {i}": 1 - np.exp(-0.6 * hazard * n) for i, n in enumerate(noises)}


def of_several_models(name, plot, **options):
    def prepare(rows, models, design):
        return partial(plot, *risks(rows, models), **options, **design)

    prepare.__name__ = name
    timed(prepare)


def of_classes(name, plot, data, **options):
    def prepare(rows, classes, design):
        return partial(plot, *data(rows, classes), **options, **design)

    prepare.__name__ = name
    timed(prepare)


def of_survival(name, plot):
    def prepare(rows, models, design):
        return partial(plot, *followed(rows, models), **design)

    prepare.__name__ = name
    timed(prepare)


def of_detector(name, plot, **options):
    def prepare(images, classes):
        true, pred, _ = detectors(images, classes, 0.07, rng())
        return lambda: plot(ep.metrics.detection(true, pred, iou_threshold="coco", **options))

    prepare.__name__ = name
    timed(prepare)


of_several_models("roc", ep.plot_roc, threshold="youden")
of_several_models("roc with bands", ep.plot_roc, band=True)
of_several_models("pr_curve", ep.plot_pr_curve)
of_several_models("pr_tradeoff", ep.plot_pr_tradeoff, threshold="f1")
of_several_models("det", ep.plot_det)
of_several_models("calibration", ep.plot_calibration)
of_several_models("decision_curve", ep.plot_decision_curve)
of_several_models("compare_models", ep.compare_models)
of_several_models(
    "compare_models, differences", ep.compare_models, kind="difference", metrics="auc"
)
of_several_models("compare_models, ROC", ep.compare_models, kind="roc", reference="Model 0")
of_several_models("compare_models, matrices", ep.compare_models, kind="confusion")
of_several_models("report of models", ep.report)
of_classes("roc of classes", ep.plot_roc, probabilities)
of_classes("pr_curve of classes", ep.plot_pr_curve, probabilities)
of_classes("calibration of classes", ep.plot_calibration, probabilities)
of_classes("report of classes", ep.report, probabilities)
of_classes("confusion_matrix", ep.plot_confusion_matrix, labels)
of_classes("classification_report", ep.plot_classification_report, labels, ci=0.95)
of_survival("roc of survival", ep.plot_roc)
of_survival("time_auc", ep.plot_time_auc)
of_survival("compare_models of survival", ep.compare_models)
of_survival("report of survival", ep.report)
of_detector("class_ap", ep.plot_class_ap, ci=0.95)
of_detector("detection_errors", ep.plot_detection_errors)
of_detector("report of a detector", ep.report, ci=0.95)


@timed
def report(rows, design):
    return partial(ep.report, *risk(rows), threshold="youden", **design)


@timed
def score_distribution(rows, design):
    return partial(ep.plot_score_distribution, *risk(rows), threshold="youden", **design)


@timed
def gain(rows, models):
    return partial(ep.plot_gain, *risks(rows, models))


@timed
def odds_ratio(rows, design):
    y, score = risk(rows)
    return partial(ep.plot_odds_ratio, y, score > 0.5, **design)


@timed
def subgroups(rows, levels, design):
    site = rng().integers(levels, size=rows).astype(str)
    return partial(ep.plot_subgroups, *risk(rows), by=site, threshold=0.5, **design)


@timed
def cv_scores(models):
    scores = {f"Model {i}": own for i, own in enumerate(rng().normal(0.8, 0.02, (models, 10)))}
    return partial(ep.plot_cv_scores, scores, cv=10, reference="Model 0")


@timed
def pooled_forest(levels):
    events = rng().binomial(200, (0.1, 0.15), (levels, 2))
    tables = {f"Study {i}": np.column_stack([200 - own, own]) for i, own in enumerate(events)}
    return partial(ep.plot_odds_ratio, tables, pool="random")


def logistic_fit(rows, levels, formula):
    y, score = risk(rows)
    frame = pd.DataFrame({"y": y, "x": score, "site": rng().integers(levels, size=rows)})
    return smf.logit(formula, frame).fit(disp=0)


@timed
def forest(levels):
    return partial(ep.plot_odds_ratio, logistic_fit(40 * levels, levels, "y ~ x + C(site)"))


@timed
def effect_curve(rows):
    return partial(ep.plot_effect_curve, logistic_fit(rows, 5, "y ~ bs(x, df=4) + C(site)"), "x")


@timed
def boxes(levels):
    corners = rng().uniform(0, 900, (levels, 2))
    true = np.hstack([corners, corners + 60])
    return partial(ep.draw_iou, true, true + 6, scores=np.linspace(0.3, 1, levels))


def label_maps(images, classes, side):
    """Maps of smooth regions, and the same maps moved by two pixels."""
    noise = rng().standard_normal((classes, side, side), dtype=np.float32)
    scene = ndimage.gaussian_filter(noise, (0, 12, 12)).argmax(axis=0)
    true = [np.roll(scene, 7 * image, axis=0) for image in range(images)]
    return true, [np.roll(each, 2, axis=1) for each in true]


@timed
def mask(classes):
    (true,), (pred,) = label_maps(1, classes, 512)
    return partial(ep.draw_mask_iou, true, pred)


@timed
def class_iou(images, classes):
    return partial(ep.plot_class_iou, *label_maps(images, classes, 256))


@timed
def case_scores(images):
    true, pred = label_maps(images, 5, 128)
    return lambda: ep.plot_case_scores(ep.metrics.segmentation(true, pred))


@timed
def export(rows):
    figure = ep.report(*risk(rows))

    def write():
        with tempfile.TemporaryDirectory() as folder:
            ep.export(f"{folder}/paper.docx", {"Figure": figure, "Table": ep.table(figure)})

    return write


def scikit_learns_grid():
    y, models = risks(1000, 3)
    figure, grid = plt.subplots(2, 3, figsize=(12, 8), layout="constrained")
    for left, middle, right in grid:
        for name, score in models.items():
            sk.RocCurveDisplay.from_predictions(y, score, name=name, ax=left)
            sk.PrecisionRecallDisplay.from_predictions(y, score, name=name, ax=middle)
        sk.ConfusionMatrixDisplay.from_predictions(y, score > 0.5, colorbar=False, ax=right)
    return figure


def cpu_seconds(call):
    """Return what a call returns, and the CPU seconds that it took."""
    start = time.process_time()
    value = call()
    return value, time.process_time() - start


def saved(call):
    drawn = call()
    if drawn is not None:
        drawn.figure.savefig(io.BytesIO(), format="png")
    return drawn


def write_texts(drawn):
    if drawn is not None:
        ep.table(drawn), ep.caption(drawn), ep.methods(drawn)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # as Linux counts it


def call_of(name, sizes, has_design):
    prepare = CALLS[name]
    design = designed(sizes["rows"]) if has_design else {}
    arguments = sizes | {"design": design}
    return prepare(**{key: arguments[key] for key in inspect.signature(prepare).parameters})


def measure(title, *setting):
    call = call_of(*setting)
    before = peak_megabytes()
    start = time.process_time()
    try:
        drawn, figure_time = cpu_seconds(lambda: saved(call))
    except ValueError as refusal:
        return Timing(title, time.process_time() - start, 0, 0, f"Refused: {refusal}"[:70])
    _, texts_time = cpu_seconds(lambda: write_texts(drawn))
    return Timing(title, figure_time, texts_time, peak_megabytes() - before)


def settings(words, is_larger):
    """Yield the title, the name, the sizes and the design of each call to time."""
    for name, prepare in CALLS.items():
        if words and not any(word in name for word in words):
            continue
        parameters = inspect.signature(prepare).parameters
        larger = [key for key in USUAL if key in parameters] if is_larger else [None]
        for dimension in larger:
            sizes = USUAL | ({dimension: 10 * USUAL[dimension]} if dimension else {})
            title = f"{name}, {sizes[dimension]:,} {dimension}" if dimension else name
            yield title, name, sizes, False
            if "design" in parameters:
                yield f"{title}, weights and groups", name, sizes, True


def in_own_process(setting):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        with contextlib.suppress(multiprocessing.TimeoutError):
            return pool.apply_async(measure, setting).get(PATIENCE)
        return Timing(setting[0], PATIENCE, 0, 0, "Stopped")


def main(words):
    mpl.use("agg")
    threadpool_limits(1)
    warnings.simplefilter("ignore", ep.EvalplotsWarning)
    saved(partial(ep.report, *risk(100)))  # which loads the modules and the fonts
    grid_time = min(cpu_seconds(lambda: saved(scikit_learns_grid))[1] for _ in range(5))
    plt.close("all")
    is_larger = words[:1] == ["larger"]
    timings = [in_own_process(setting) for setting in settings(words[is_larger:], is_larger)]

    print(f"scikit-learn's grid takes {grid_time:.2f} s.\n")
    print(
        "| Call | Figure, s | Texts, s | The longer, in grids | MB | |\n|---|--:|--:|--:|--:|---|"
    )
    for name, figure, texts, megabytes, remark in sorted(timings, key=lambda t: -max(t[1:3])):
        grids = max(figure, texts) / grid_time
        print(
            f"| {name} | {figure:.2f} | {texts:.2f} | {grids:.1f} | {megabytes:,.0f} | {remark} |"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
