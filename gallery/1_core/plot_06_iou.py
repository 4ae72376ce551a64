"""
The overlap of two boxes
========================

A true and a predicted box on a photograph. Both boxes are made up.
"""

from sklearn.datasets import load_sample_image

import evalplots as ep

ep.draw_iou([168, 85, 448, 385], [215, 50, 490, 330], image=load_sample_image("flower.jpg"))
