"""
A detector on a whole data set
==============================

Two COCO files become a report in two lines. Paths do as well as the loaded JSON, which is made up
here: 300 images, and a detector that errs in every way.
"""

import matplotlib.pyplot as plt
import numpy as np

import evalplots as ep

rng = np.random.default_rng(0)
names = ["car", "person", "cyclist", "lorry", "bus"]
truth = {
    "images": [{"id": number} for number in range(300)],
    "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
    "annotations": [],
}
results = []
for image in rng.integers(300, size=1500):
    label = rng.choice(5, p=[0.45, 0.25, 0.12, 0.1, 0.08])
    box = np.append(rng.uniform(0, 500, 2), rng.lognormal(4, 0.6) * rng.uniform(0.7, 1.3, 2))
    truth["annotations"].append({"image_id": image, "category_id": label, "bbox": box})
    for _ in range(rng.choice(3, p=[0.06, 0.8, 0.14])):
        error = rng.normal(size=4) * rng.lognormal(label % 3 / 4 - 3.1, 0.7) * (60 / box[2]) ** 0.5
        is_stray, is_confused = rng.random(2) < 0.07
        odds = np.exp(rng.normal(2.2 - 12 * abs(error).mean() - 2 * is_stray - is_confused))
        found = abs(box + error * np.tile(box[2:], 2) + [200 * is_stray, 0, 0, 0])
        said = rng.integers(5) if is_confused else label
        results.append(
            {"image_id": image, "category_id": said, "bbox": found, "score": odds / (1 + odds)}
        )

plt.style.use("evalplots.paper")
found = ep.metrics.detection(truth, results, iou_threshold="coco", ci=0.95)
ep.report(found)
