"""
Box errors, masks and per-class IoU
===================================

What a detector and a segmenter got wrong. All annotations and predictions here are made up: the
boxes are typed in, and the masks are cut from the photograph's colours.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_sample_image

import evalplots as ep

park, flower = load_sample_image("china.jpg"), load_sample_image("flower.jpg")
true = {
    "boxes": [[55, 35, 325, 150], [30, 175, 365, 310], [470, 290, 630, 420], [400, 185, 620, 235]],
    "labels": ["roof", "roof", "tree", "shore"],
}
pred = {
    "boxes": [[65, 45, 315, 160], [90, 65, 300, 140], [480, 300, 622, 412], [180, 215, 385, 390]],
    "labels": ["roof", "roof", "roof", "roof"],
    "scores": [0.93, 0.51, 0.62, 0.44],
}


def regions(blur, shift):
    red, green, _ = np.roll(gaussian_filter(flower, (blur, blur, 0)), shift, axis=1).T
    return np.select([(red > 110) & (green < 95), red > 110, green > 70], [3, 2, 1]).T


maps, classes = (regions(5, 0), regions(14, 14)), ["shade", "leaf", "petal", "centre"]

plt.style.use("evalplots.paper")
ep.draw_iou(true, pred, image=park)
ep.draw_mask_iou(*maps, image=flower, classes=classes, pos_label="petal")
ep.plot_class_iou(*maps, classes=classes)
