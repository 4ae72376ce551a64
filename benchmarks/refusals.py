"""How often `detection` refuses a weak detector's sound files, and how often it finds a slip.

    python benchmarks/refusals.py [--runs 20]

It prints the table of docs/reference/detection.md.
"""

import argparse
import itertools
import warnings

import numpy as np

from evalplots import metrics

IMAGES = (2, 5, 20, 200)
# The error of a box's sides as a share of its size, and how often its class is right.
DETECTORS = {"good": (0.04, 0.9), "weak": (0.15, 0.6), "all but useless": (0.4, 0.0)}
# Classes, objects in an image, and how far objects lie from the middle of the picture.
SCENES = [(1, 1, 40), (2, 1, 200), (3, 3, 200), (10, 7, 200)]


def data_set(images, scene, detector, rng):
    """A dict of true boxes for each image, and one of predictions with some false alarms."""
    classes, objects, spread = scene
    error, accuracy = detector

    def boxes(count):
        centres = 320 + rng.uniform(-spread, spread, (count, 2))
        return np.hstack([centres, rng.lognormal(4.4, 0.4, (count, 2))])

    true, pred = [], []
    for _ in range(images):
        truth = boxes(1 + rng.poisson(objects - 1))
        labels = rng.integers(classes, size=len(truth))
        near = truth + rng.normal(0, error, truth.shape) * np.tile(truth[:, 2:], 2)
        guesses = rng.integers(classes, size=len(truth))
        predicted = np.where(rng.random(len(truth)) < accuracy, labels, guesses)
        strays = rng.poisson(1)
        true.append({"boxes": corners(truth), "labels": labels})
        pred.append(
            {
                "boxes": corners(np.vstack([np.abs(near), boxes(strays)])),
                "labels": np.append(predicted, rng.integers(classes, size=strays)),
                "scores": np.append(rng.beta(4, 2, len(truth)), rng.beta(2, 5, strays)),
            }
        )
    return true, pred


def corners(boxes):
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def with_each(pred, key, change):
    return [image | {key: change(image[key])} for image in pred]


SLIPS = {
    "None": lambda pred: pred,
    "Classes from 1": lambda pred: with_each(pred, "labels", lambda labels: labels + 1),
    "y before x": lambda pred: with_each(pred, "boxes", lambda boxes: boxes[:, [1, 0, 3, 2]]),
    "Images off by one": lambda pred: pred[1:] + pred[:1],
    "Images in reverse": lambda pred: pred[::-1],
}


def is_refused(true, pred):
    try:
        metrics.detection(true, pred)
    except ValueError:
        return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    warnings.simplefilter("ignore")
    print("| Slip | Detector | " + " | ".join(f"{count} images" for count in IMAGES) + " |")
    print("|---|---|" + "--:|" * len(IMAGES))
    for (slip, change), (name, detector) in itertools.product(SLIPS.items(), DETECTORS.items()):
        if slip != "None" and name == "all but useless":
            continue
        rng, rates = np.random.default_rng(0), []
        for images in IMAGES:
            refused = []
            for scene in SCENES * runs:
                true, pred = data_set(images, scene, detector, rng)
                refused.append(is_refused(true, change(pred)))
            rates.append(f"{100 * np.mean(refused):.0f}")
        print(f"| {slip} | {name.capitalize()} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
