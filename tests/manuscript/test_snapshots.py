"""The captions and tables of whole figures, and of calls that the catalogue lacks."""

import catalogue
import numpy as np
import pytest
import reading
import samples

import evalplots as ep

Y, MODELS = samples.models()
READER = {"Reader": (MODELS["Forest"] > 0.5) * 1}
FOLDS = np.arange(len(Y)) % 5


def censored(horizon):
    outcome, risks = samples.survival(["Cox", "Forest"])
    risks = {name: samples.sigmoid(risk - 3) for name, risk in risks.items()}
    return ep.Censored(outcome.time, outcome.event, horizon=horizon, unit="years"), risks


def detectors():
    scenes = [samples.scene(8, 3, seed=seed) for seed in range(12)]
    true, pred = zip(*scenes, strict=True)
    shifted = [boxes | {"boxes": np.add(boxes["boxes"], 3)} for boxes in pred]
    options = {"iou_threshold": "coco", "ci": 0.95, "n_boot": 50}
    return {
        "Ours": ep.metrics.detection(true, pred, **options),
        "Shifted": ep.metrics.detection(true, shifted, **options),
    }


def segmenters():
    return {
        name: ep.metrics.segmentation(*samples.organs(noise=noise))
        for name, noise in (("Ours", 1.0), ("Rough", 2.0))
    }


FIGURES = {
    "report": lambda: ep.report(*samples.binary(), threshold="youden"),
    "report of models": lambda: ep.report(Y, MODELS),
    "report of a marker": lambda: ep.report(Y, 9 - 5 * MODELS["Bayes"], direction="low"),
    "report of classes": lambda: ep.report(*samples.multiclass()),
    "report of survival": lambda: ep.report(*censored(2)),
    "report of a detector": lambda: ep.report(detectors()["Ours"]),
    "report of detectors": lambda: ep.report(detectors()),
    "horizons": lambda: ep.plot_roc(*censored([1, 2]), band=True, n_boot=50),
    "a reader": lambda: ep.plot_roc(Y, MODELS | READER, threshold=0.4),
    "a compared reader": lambda: ep.compare_models(Y, MODELS | READER, kind="roc", threshold=0.4),
    "compared bands": lambda: ep.compare_models(Y, MODELS, kind="pr", band=True, n_boot=50),
    "compared folds": lambda: ep.compare_models(Y, MODELS, kind="roc", folds=FOLDS),
    "compared costs": lambda: ep.compare_models(Y, MODELS, metrics=[ep.Cost(fp=1, fn=4), "brier"]),
    "models by site": lambda: ep.plot_decision_curve(Y, MODELS, by=samples.sites(["N", "S"])),
    "paired detectors": lambda: ep.plot_class_ap(detectors(), reference="Ours"),
    "paired segmenters": lambda: ep.plot_case_scores(segmenters(), reference="Ours"),
    "pixels": lambda: ep.plot_confusion_matrix(ep.metrics.mask_iou(*samples.label_maps())),
}
RESULTS = {
    "point": lambda: ep.metrics.choose_threshold(*samples.binary(), "f1"),
    "detection": lambda: detectors()["Ours"],
    "errors": lambda: detectors()["Ours"].errors(),
    "segmentation": segmenters,
    "comparison": lambda: ep.metrics.compare(Y, MODELS, reference="Bayes"),
    "forest": lambda: ep.results(catalogue.draw("forest_pooled")),
    "labels": lambda: ep.metrics.confusion(*samples.labels()).one_against_rest(),
}


@pytest.mark.parametrize("name", FIGURES)
def test_figure(name, snapshot):
    assert reading.manuscript(FIGURES[name]()) == snapshot


@pytest.mark.parametrize("name", RESULTS)
def test_table_of_a_result(name, snapshot):
    assert reading.table_text(RESULTS[name]()) == snapshot
