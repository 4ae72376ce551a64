"""
Cross-validation
================

Three classifiers on the same 30 splits. The splits share their training rows, so the intervals and
the tests use Nadeau and Bengio's corrected variance. The splits are stratified, so accuracy's
intervals hold the class proportions fixed, as the note says.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import evalplots as ep

X, y = load_breast_cancer(return_X_y=True)
cv = RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0)
models = {
    "Discriminant": LinearDiscriminantAnalysis(),
    "Naive Bayes": GaussianNB(),
    "Tree": DecisionTreeClassifier(max_depth=3, random_state=0),
}
scoring = ["roc_auc", "accuracy"]
runs = {name: cross_validate(m, X, y, cv=cv, scoring=scoring) for name, m in models.items()}

plt.style.use("evalplots.paper")
_, ax = plt.subplots(figsize=ep.figsize(mm=140, aspect=0.42), layout="constrained")
ep.plot_cv_scores(runs, cv=cv, reference="Discriminant", ax=ax)
