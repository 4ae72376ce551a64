"""A statsmodels fit of a yes/no outcome, in the form of a scikit-learn classifier."""

import re
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of, parse_number
from evalplots._validation import listing


def as_estimator(value: Any, name: str) -> Any:
    """Wrap a statsmodels fit as a classifier; return any other value as it is."""
    is_fit = type(value).__module__.startswith("statsmodels")
    return StatsmodelsClassifier(value, name) if is_fit else value


class StatsmodelsClassifier:
    """A statsmodels fit with the `classes_` and `predict_proba` of scikit-learn.

    The fit's own `predict` gives probabilities, of a level that depends on how it was fitted.
    """

    def __init__(self, fit: Any, name: str) -> None:
        if not hasattr(fit, "params"):
            raise TypeError(f"{name} is not fitted. Pass what .fit() returns.")
        model = fit.model
        kind = type(getattr(model, "family", model)).__name__
        has_offset = getattr(model, "offset", None) is not None
        if kind not in ("Logit", "Probit", "Binomial") or has_offset:
            offset = " with an offset" if has_offset else ""
            raise ValueError(
                f"{name} is a {kind} model{offset}, and only Logit, Probit "
                "and binomial ones are read. Pass its predictions, as in fit.predict(X)."
            )
        levels = _outcome_levels(model)
        if len(levels) > 2:
            raise ValueError(
                f"The outcome of {name} has {len(levels)} levels. Recode it as 0 and 1."
            )
        self.fit = fit
        # Of a formula's two outcome columns, such as y[no] and y[yes], it models the first.
        self.classes_ = levels[::-1] if levels else [0, 1]

    def predict_proba(self, X: Any) -> Any:
        """Return a column of probabilities for each of `classes_`."""
        risk = np.asarray(self.fit.predict(self._design(X)), float)
        return np.column_stack([1 - risk, risk])

    def _design(self, X: Any) -> Any:
        """Return X with the columns that the model was fitted on, in their order.

        With no formula, statsmodels takes the columns by position, whatever their names.
        """
        model = self.fit.model
        if hasattr(model, "formula"):
            return X
        fitted_headers = headers_of(model.data.orig_exog)
        headers = headers_of(X)
        if fitted_headers is None or headers is None:
            if np.shape(X)[1:] != model.exog.shape[1:]:
                raise ValueError(
                    f"X has the shape {np.shape(X)}, but the model was fitted on "
                    f"{model.exog.shape[1]} columns. Did you leave out sm.add_constant?"
                )
            return np.asarray(X, float)
        absent = [header for header in fitted_headers if header not in (*headers, "const")]
        if absent:
            raise ValueError(f"X lacks {listing(absent)}, which the model was fitted on.")
        columns = [X[header] if header in headers else np.ones(len(X)) for header in fitted_headers]
        return np.column_stack(columns).astype(float)


def _outcome_levels(model: Any) -> list[Any]:
    """Return the levels, if any, in a formula's outcome columns, such as "no" in y[no]."""
    if isinstance(model.endog_names, str):
        return []
    levels = []
    for column_name in model.endog_names:
        if match := re.fullmatch(r".+?\[(.*)\]", str(column_name)):
            parsed = parse_number(match[1])
            levels.append(parsed[0] if parsed else match[1])
    return levels
