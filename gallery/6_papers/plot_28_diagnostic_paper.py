"""
A diagnostic-accuracy paper in Chinese
======================================

Three features of cell nuclei are compared as markers of breast cancer. ``widen=False`` gives the
plain intervals that a referee can repeat from the counts, and the legend still says that each
cut-off was chosen on these data.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer

import evalplots as ep

data = load_breast_cancer(as_frame=True)
diagnosis = data.target.map({0: "恶性", 1: "良性"})
names = {"核半径": "mean radius", "最大核周长": "worst perimeter", "核纹理": "mean texture"}
markers = {name: data.data[column] for name, column in names.items()}

with plt.style.context("evalplots.thesis"), ep.config_context(lang="zh"):
    options = {"pos_label": "恶性", "threshold": ep.Choose("youden", widen=False)}
    ax = ep.compare_models(
        diagnosis, markers, kind="roc", wording="sensitivity", reference="核纹理", **options
    )
    columns = ["auc", "p_auc", "threshold", "sensitivity", "specificity", "youden", "ppv", "npv"]
    table = ep.table(ax, columns=columns, fractions=True)
    items = {"细胞核特征对乳腺肿块良恶性的鉴别": ax, "各指标的诊断效能": table}
    ep.export("论文.docx", items, subjects="患者")

print(ep.caption(ax, subjects="患者"), end="\n\n")
print(table.T.to_string(), end="\n\n")
print(ep.methods(ax, table))
