"""
Comparing models
================

Three classifiers on the same tumours: their metrics, their paired differences from a reference,
and their errors.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

import evalplots as ep

cancer = load_breast_cancer(as_frame=True)
y = cancer.target == 0  # malignant
X = scale(cancer.data.iloc[:, :10])
models = {
    "Logistic": LogisticRegression(),
    "Naive Bayes": GaussianNB(),
    "Tree": DecisionTreeClassifier(max_depth=2, random_state=0),
}
risks = {name: cross_val_predict(m, X, y, method="predict_proba") for name, m in models.items()}

plt.style.use("evalplots.paper")
ep.compare_models(y, risks)
_, ax = plt.subplots(figsize=ep.figsize(mm=120, aspect=0.42))
metrics = ["auc", "accuracy", "f1"]
ep.compare_models(y, risks, kind="difference", reference="Tree", metrics=metrics, ax=ax)
ep.compare_models(y, risks, kind="confusion", classes=["Benign", "Malignant"])
