"""A stand-in estimator for scorers. It has its own module as scikit-learn is slow to import."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from evalplots._common import Array


class Replay(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose "features" are the answers that some model already gave."""

    def __init__(self, classes_: Array) -> None:
        self.classes_ = classes_

    def predict(self, X: Array) -> Array:
        return X

    def decision_function(self, X: Array) -> Array:
        return X

    def predict_proba(self, X: Array) -> Array:
        return X if X.ndim == 2 else np.column_stack([1 - X, X])
