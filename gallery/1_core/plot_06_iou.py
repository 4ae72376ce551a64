"""
The overlap of two boxes
========================

A true and a predicted box on a photograph. Both boxes are made up.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_sample_image

import evalplots as ep

plt.style.use("evalplots.paper")
ep.draw_iou([168, 85, 448, 385], [215, 50, 490, 330], image=load_sample_image("flower.jpg"))
