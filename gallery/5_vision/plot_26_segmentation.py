"""
Segmentation, case by case
==========================

Two models on 30 made-up scans of three structures, with paired differences. A structure that is
missed scores a Dice of 0 and an infinite distance, so distances are summed up by medians.
The intervals of mean Dice allow for misses that so few scans may not show.
"""

import matplotlib.pyplot as plt
import numpy as np

import evalplots as ep

rng = np.random.default_rng(0)
spacing, names = np.array([2.5, 0.8, 0.8]), {1: "Liver", 2: "Spleen", 3: "Tumour"}
z, y, x = np.ogrid[:60:2.5, :58:0.8, :115:0.8]
sizes = rng.normal([22, 14, 6], [2, 1.5, 1], (30, 3))


def scans(error):
    """A ball for each structure, out of place by about `error` mm. Small ones get lost."""
    for radii in sizes:
        scan = np.zeros((z.size, y.size, x.size), np.uint8)
        for value, radius, centre in zip(names, radii, (28, 72, 102), strict=True):
            a, b, c, grown = rng.normal(0, error * rng.lognormal(0, 0.3), 4)
            squares = (z - 29 - a) ** 2 + (y - 29 - b) ** 2 + (x - centre - c) ** 2
            scan[squares < (radius + grown) ** 2] = value * (radius > 3.9 * error)
        yield scan


models = {
    name: ep.metrics.segmentation(scans(0), scans(error), spacing=spacing, classes=names)
    for name, error in (("U-Net", 1.3), ("Ours", 0.8))
}

plt.style.use("evalplots.paper")
figure, axes = plt.subplots(
    2, figsize=ep.figsize(mm=183, aspect=0.62), height_ratios=[5, 4], layout="constrained"
)
ep.plot_case_scores(models, reference="U-Net", ax=axes[0])
ep.plot_case_scores(models, reference="U-Net", metric="hd95", unit="mm", ax=axes[1])
ep.label_panels(figure)
