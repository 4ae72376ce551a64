"""
A journal figure, 183 mm wide
=============================

Three models' discrimination, calibration and net benefit, the 2×2 table at one cut-off, and a Cox
model of the German Breast Cancer Study Group's trial. Nothing is placed by hand.
"""

import matplotlib.pyplot as plt
from lifelines import CoxPHFitter
from lifelines.datasets import load_gbsg2
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evalplots as ep

cancer = load_breast_cancer(as_frame=True)
y = cancer.target == 0  # malignant
X = cancer.data[["mean texture", "mean smoothness", "mean symmetry", "mean compactness"]]
model = make_pipeline(StandardScaler(), LogisticRegression())
risks = {
    name: cross_val_predict(model, X.iloc[:, :width], y, method="predict_proba")
    for name, width in {"Full": 4, "Reduced": 2, "Texture": 1}.items()
}

trial = load_gbsg2().assign(horTh=lambda rows: rows.horTh.str.capitalize())
names = {"horTh": "Hormone therapy", "tgrade": "Tumour grade", "age": "Age", "pnodes": "Nodes"}
*crude, cox = (
    CoxPHFitter().fit(trial, "time", "cens", formula=f) for f in [*names, "+".join(names)]
)

plt.style.use("evalplots.paper")
size = ep.figsize(mm=183, aspect=0.79)
fig, ax = plt.subplot_mosaic("abc;dee", figsize=size, height_ratios=[7, 5])
roc = {"kind": "roc", "reference": "Texture", "wording": "sensitivity"}
ep.compare_models(y, risks, threshold={"Full": 0.33}, ax=ax["a"], **roc)
ep.plot_calibration(y, risks, ax=ax["b"])
ep.plot_decision_curve(y, risks, ax=ax["c"])
cells = {"classes": ["Benign", "Malignant"], "normalize": True, "values": "both"}
ep.plot_confusion_matrix(y, risks["Full"], threshold=0.33, summary=True, ax=ax["d"], **cells)
forest = {"per": {"age": (10, "years"), "pnodes": 5}, "shade": True}
ep.plot_odds_ratio({"Crude": crude, "Adjusted": cox}, data=trial, names=names, ax=ax["e"], **forest)
ep.label_panels(fig)
print(ep.caption(fig), ep.table([ax[panel] for panel in "abcd"]).T.to_string(), sep="\n\n")
