"""A statsmodels fit of a yes/no outcome, in the form of a scikit-learn classifier."""

import re
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of, parse_number
from evalplots._validation import listing


def as_estimator(value: Any, name: str) -> Any:
    is_fit = type(value).__module__.startswith("statsmodels")
    return StatsmodelsClassifier(value, name) if is_fit else value


class StatsmodelsClassifier:
    """Its own `predict` gives probabilities, of a level that depends on how it was fitted."""

    def __init__(self, fit: Any, name: str) -> None:
        if not hasattr(fit, "params"):
            raise TypeError(f"{name} is not fitted. Pass what .fit() returns.")
        self.fit, model = fit, fit.model
        kind = type(getattr(model, "family", model)).__name__
        has_offset = getattr(model, "offset", None) is not None
        if kind not in ("Logit", "Probit", "Binomial") or has_offset:
            raise ValueError(
                f"{name} is a {kind} model{' with an offset' * has_offset}, and only Logit, Probit "
                "and binomial ones are read. Pass its predictions, as in fit.predict(X)."
            )
        # Of a formula's two outcome columns, such as y[no] and y[yes], it models the first.
        names = [] if isinstance(model.endog_names, str) else model.endog_names
        levels = [match[1] for n in names if (match := re.fullmatch(r".+?\[(.*)\]", str(n)))]
        if len(levels) > 2:
            raise ValueError(
                f"The outcome of {name} has {len(levels)} levels. Recode it as 0 and 1."
            )
        self.classes_ = [(*parse_number(level), level)[0] for level in levels[::-1]] or [0, 1]

    def predict_proba(self, X: Any) -> Any:
        risk = np.asarray(self.fit.predict(self._design(X)), float)
        return np.column_stack([1 - risk, risk])

    def _design(self, X: Any) -> Any:
        """With no formula, statsmodels takes the columns by position, whatever their names."""
        model = self.fit.model
        if hasattr(model, "formula"):
            return X
        fitted, given = headers_of(model.data.orig_exog), headers_of(X)
        if fitted is None or given is None:
            if np.shape(X)[1:] != model.exog.shape[1:]:
                raise ValueError(
                    f"X has the shape {np.shape(X)}, but the model was fitted on "
                    f"{model.exog.shape[1]} columns. Did you leave out sm.add_constant?"
                )
            return np.asarray(X, float)
        if absent := [header for header in fitted if header not in (*given, "const")]:
            raise ValueError(f"X lacks {listing(absent)}, which the model was fitted on.")
        return np.column_stack([X[h] if h in given else np.ones(len(X)) for h in fitted]).astype(
            float
        )
