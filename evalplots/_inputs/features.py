"""What each column is that a scikit-learn pipeline hands to its last step."""

from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._inputs.columns import headers_of
from evalplots._inputs.labels import name_of
from evalplots._inputs.terms import Term, plain_term


def input_terms(estimator: Any, X: Any) -> list[Term]:
    names = getattr(estimator, "feature_names_in_", None)
    numbered = [f"x{i}" for i in range(estimator.n_features_in_)]
    if names is None:
        headers = [header for header in headers_of(X) or () if isinstance(header, str)]
        names = headers if len(headers) == len(numbered) else numbered
    return [plain_term(name) for name in names]


def transformed(step: Any, terms: list[Term]) -> list[Term]:
    """The terms that come out of one fitted step."""
    kind = type(step).__name__
    if step is None or step == "passthrough" or hasattr(step, "fit_resample"):
        return terms
    if hasattr(step, "steps"):
        for _, inner in step.steps:
            terms = transformed(inner, terms)
        return terms
    if kind == "ColumnTransformer":
        return [
            term
            for name, inner, columns in step.transformers_
            if step.output_indices_[name].stop > step.output_indices_[name].start
            for term in transformed(inner, _selected(terms, columns))
        ]
    if kind == "OneHotEncoder" and step.min_frequency is None and step.max_categories is None:
        return _one_hot(step, terms)
    if (unit := _unit(step)) is not None:
        return [replace(term, per=unit, reference=None) for term in terms]
    if not hasattr(step, "get_feature_names_out"):
        raise ValueError(
            f"The pipeline's {kind} does not name its output, so the rows cannot be named. Give "
            'it feature names, as with FunctionTransformer(feature_names_out="one-to-one").'
        )
    given = getattr(step, "feature_names_in_", [term.raw for term in terms])
    known = dict(zip(given, terms, strict=True))
    return [known.get(name) or plain_term(name) for name in step.get_feature_names_out(given)]


def _selected(terms: list[Term], columns: Any) -> list[Term]:
    if isinstance(columns, slice) and not all(
        isinstance(end, int | None) for end in _ends(columns)
    ):
        names = [term.raw for term in terms]
        start, stop = (None if end is None else names.index(end) for end in _ends(columns))
        return terms[start : None if stop is None else stop + 1]
    if not isinstance(columns, slice) and isinstance((columns := np.ravel(columns))[0], str):
        by_name = {term.raw: term for term in terms}
        return [by_name.get(name) or plain_term(name) for name in columns]
    return [terms[i] for i in np.arange(len(terms))[columns]]


def _ends(columns: slice) -> tuple[Any, Any]:
    return columns.start, columns.stop


def _one_hot(encoder: Any, terms: list[Term]) -> list[Term]:
    dropped = [None] * len(terms) if encoder.drop_idx_ is None else encoder.drop_idx_
    return [
        Term(
            f"{term.raw}_{level}",
            ((term.raw, name_of(level)),),
            None if drop is None else name_of(levels[drop]),
        )
        for term, levels, drop in zip(terms, encoder.categories_, dropped, strict=True)
        for i, level in enumerate(levels)
        if i != drop
    ]


def _unit(step: Any) -> str | None:
    """What one unit of a scaler's output is."""
    kind = type(step).__name__
    if (kind == "StandardScaler" and step.with_std) or getattr(step, "standardize", False):
        return "SD"
    if kind == "RobustScaler" and step.with_scaling:
        usual = tuple(step.quantile_range) == (25, 75) and not step.unit_variance
        return "IQR" if usual else "scaled unit"
    rescaling = ("MinMaxScaler", "MaxAbsScaler", "QuantileTransformer", "PowerTransformer")
    return "scaled unit" if kind in rescaling else None
