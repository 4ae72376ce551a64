"""
A thesis figure in Chinese (中文论文插图)
=========================================

手写数字识别的归一化混淆矩阵、分类报告和阈值权衡。五号字，无需设置字体；装有宋体时即用宋体。
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import evalplots as ep

X, y = load_digits(return_X_y=True)
scores = cross_val_predict(LogisticRegression(), X / 70, y, method="predict_proba")
names = list("零一二三四五六七八九")

plt.style.use("evalplots.thesis")
with ep.config_context(lang="zh"):
    fig, ax = plt.subplot_mosaic("aa;bc", figsize=(5.9, 8.55), height_ratios=[6, 5])
    ep.plot_confusion_matrix(y, scores.argmax(1), classes=names, normalize=True, ax=ax["a"])
    ep.plot_classification_report(y, scores.argmax(1), classes=names, ax=ax["b"])
    eight = {"classes": names, "pos_label": "八", "title": "识别“八”的阈值"}
    ep.plot_pr_tradeoff(y, scores, threshold="f1", ax=ax["c"], **eight)
    ep.label_panels(fig, "(a)")
    print(ep.caption(fig), ep.table(ax["b"]).to_string(), sep="\n\n")
