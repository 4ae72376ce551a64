"""A report cuts an estimator's scores where its own `predict` does."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, multilabel_confusion_matrix
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import evalplots as ep

X, Y = make_classification(200, 5, weights=[0.75], flip_y=0.2, random_state=0)


def fixed(threshold, **options):
    return FixedThresholdClassifier(LogisticRegression(), threshold=threshold, **options)


def marked_threshold(model):
    """That of the report's ROC curve, once its matrix has proved to be that of `predict`."""
    figure = ep.report(Y, model, X=X, ci=None)
    curve, matrix = (ep.results(figure.axes[panel])[0] for panel in (0, 3))
    assert matrix.counts.tolist() == confusion_matrix(Y, model.predict(X)).tolist()
    return None if curve.point is None else curve.point.threshold


@pytest.mark.parametrize(
    ("model", "threshold"),
    [
        (fixed(0.2), 0.2),
        (fixed(0.7, pos_label=0), 0.3),
        (LinearSVC(), 0),
        (KNeighborsClassifier(4), 0.75),  # two votes of four are a no
    ],
)
def test_the_threshold_is_the_models_own(model, threshold):
    assert marked_threshold(model.fit(X, Y)) == threshold


def test_a_tuned_threshold_in_a_pipeline_in_a_search():
    tuned = TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=10)
    grid = {"standardscaler__with_mean": [True]}
    search = GridSearchCV(make_pipeline(StandardScaler(), tuned), grid, cv=2).fit(X, Y)
    assert marked_threshold(search) == search.best_estimator_[-1].best_threshold_


def test_a_threshold_on_decision_values_is_not_taken_for_a_probability():
    model = fixed(0.2, response_method="decision_function").fit(X, Y)
    assert marked_threshold(model) > 1 / (1 + np.exp(-0.2))


def test_labels_that_no_threshold_gives_are_still_the_matrix():
    class Overruled(LogisticRegression):
        def predict(self, X):
            return super().predict(X) | (X[:, 0] > 1)

    assert marked_threshold(Overruled().fit(X, Y)) is None


def test_each_of_several_models_keeps_its_threshold():
    low = fixed(0.2).fit(X, Y)
    probability = low.predict_proba(X)[:, 1]
    figure = ep.report(Y, {"Low": low, "Plain": probability}, X=X, ci=None)
    (comparison,) = ep.results(figure.axes[-1])
    for name, labels in {"Low": low.predict(X), "Plain": probability >= 0.5}.items():
        assert comparison.confusion(name).counts.tolist() == confusion_matrix(Y, labels).tolist()


def test_a_multilabel_estimator_keeps_its_thresholds():
    truth = np.column_stack([Y, X[:, 0] > 0])
    model = MultiOutputClassifier(fixed(0.2)).fit(X, truth)
    (matrices,) = ep.results(ep.report(truth, model, X=X, ci=None).axes[2])
    assert matrices.counts.tolist() == multilabel_confusion_matrix(truth, model.predict(X)).tolist()
    assert ep.results(ep.report(truth, model, X=X, pos_label=0, ci=None).axes[0])[0].auc.value > 0.5
