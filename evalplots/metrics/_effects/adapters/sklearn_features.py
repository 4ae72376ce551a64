"""What each column is that a scikit-learn pipeline hands to its last step."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, pairwise
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of
from evalplots._inputs.labels import name_of
from evalplots.metrics._effects.terms import Term, plain_term

TRANSFORMED = "transformed unit"
_SCALERS = ("StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler")
_IMPUTERS = ("SimpleImputer", "KNNImputer", "IterativeImputer")
_COMPONENTS = ("PCA", "TruncatedSVD")
_ONE_TO_ONE = (
    *("Binarizer", "FunctionTransformer", "KBinsDiscretizer", "Normalizer", "OrdinalEncoder"),
    *("PowerTransformer", "QuantileTransformer", "TargetEncoder"),
)


def steps_of(estimator: Any) -> Iterator[Any]:
    """The steps that do something, out of any nesting of pipelines and searches."""
    if hasattr(estimator, "best_estimator_"):
        yield from steps_of(estimator.best_estimator_)
    elif hasattr(estimator, "steps"):
        for _, step in estimator.steps:
            yield from steps_of(step)
    elif not (
        estimator is None or estimator == "passthrough" or hasattr(estimator, "fit_resample")
    ):
        yield estimator


def design_terms(steps: list[Any], X: Any) -> list[Term]:
    """The terms of the last step. A level's reference is whichever levels have no column."""
    first = steps[0]
    if not hasattr(first, "n_features_in_"):
        raise _unknown(first)
    names = getattr(first, "feature_names_in_", None)
    if names is None:
        names = [header for header in headers_of(X) or () if isinstance(header, str)]
    if len(names) != first.n_features_in_:
        names = [f"x{i}" for i in range(first.n_features_in_)]
    terms = [plain_term(name) for name in names]
    for step in steps[:-1]:
        terms = _transformed(step, terms)
    coded = {term.parts[0] for term in terms if len(term.parts) == 1}

    def reference(term: Term) -> str | None:
        rest = [level for level in term.levels if (term.parts[0][0], level) not in coded]
        return None if term.per else " or ".join(rest) or None

    return [replace(term, reference=reference(term)) for term in terms]


def _unknown(step: Any) -> ValueError:
    return ValueError(
        f"It is not known what a coefficient means after the pipeline's {type(step).__name__}. "
        "Fit the last step alone, on a frame of the transformed columns with their names."
    )


def _transformed(step: Any, terms: list[Term]) -> list[Term]:
    """The terms that come out of one fitted step. Each kind was checked against its source."""
    kind = type(step).__name__ if type(step).__module__.startswith("sklearn.") else None
    if kind == "ColumnTransformer" and not step.transformer_weights:
        return [term for branch in _branches(step, terms) for term in branch]
    if kind == "FunctionTransformer" and step.func is None:
        return terms
    if hasattr(step, "get_support"):
        return list(compress(terms, step.get_support()))
    if kind in _SCALERS:
        return [_scaled(term, step) for term in terms]
    if kind == "OneHotEncoder":
        return [level for i, term in enumerate(terms) for level in _one_hot(step, i, term)]
    if kind == "KBinsDiscretizer" and step.encode != "ordinal":
        return [
            b
            for term, edges in zip(terms, step.bin_edges_, strict=True)
            for b in _bins(term, edges)
        ]
    if kind == "PolynomialFeatures":
        return [_product(terms, powers) for powers in step.powers_]
    if kind == "SplineTransformer":
        return [term for term in terms for _ in range(step.n_features_out_ // len(terms))]
    if kind in (*_IMPUTERS, *_COMPONENTS, *_ONE_TO_ONE) and hasattr(step, "get_feature_names_out"):
        given = list(getattr(step, "feature_names_in_", [term.raw for term in terms]))
        names, known = step.get_feature_names_out(given), dict(zip(given, terms, strict=True))
        if kind not in _ONE_TO_ONE:
            return [known.get(name) or plain_term(name) for name in names]
        return [replace(known[n], per=TRANSFORMED) if n in known else plain_term(n) for n in names]
    raise _unknown(step)


def _branches(step: Any, terms: list[Term]) -> Iterator[list[Term]]:
    known = list(getattr(step, "feature_names_in_", [term.raw for term in terms]))
    for name, inner, columns in step.transformers_:
        if step.output_indices_[name].stop > step.output_indices_[name].start:
            branch = [terms[i] for i in _positions(columns, known)]
            for one in steps_of(inner):
                branch = _transformed(one, branch)
            yield branch


def _positions(columns: Any, names: list[str]) -> list[int]:
    if isinstance(columns, slice):
        start, stop = columns.start, columns.stop
        start = names.index(start) if isinstance(start, str) else start
        stop = names.index(stop) + 1 if isinstance(stop, str) else stop  # as pandas' .loc
        return list(range(len(names))[start : stop : columns.step])
    if isinstance((columns := np.ravel(columns))[0], str):
        return [names.index(name) for name in columns]
    return list(np.arange(len(names))[columns])


def _scaled(term: Term, scaler: Any) -> Term:
    kind = type(scaler).__name__
    if term.per == TRANSFORMED or not getattr(
        scaler, "with_std", getattr(scaler, "with_scaling", True)
    ):
        return term
    if kind == "RobustScaler" and tuple(scaler.quantile_range) == (25, 75):
        return replace(term, per="scaled unit" if scaler.unit_variance else "IQR")
    return replace(term, per="SD" if kind == "StandardScaler" else "scaled unit")


def _levels(term: Term, levels: list[str], dropped: int | None = None) -> list[Term]:
    return [
        Term(f"{term.raw}_{level}", ((term.raw, level),), levels=tuple(levels))
        for i, level in enumerate(levels)
        if i != dropped
    ]


def _one_hot(encoder: Any, index: int, term: Term) -> list[Term]:
    """Rare levels share a last column."""
    categories = list(map(name_of, encoder.categories_[index]))
    rare = getattr(encoder, "infrequent_categories_", {index: None})[index]
    rare = [] if rare is None else list(map(name_of, rare))
    levels = [level for level in categories if level not in rare] + [" or ".join(rare)] * bool(rare)
    drop = None if encoder.drop_idx_ is None else encoder.drop_idx_[index]
    if drop is not None:
        drop = len(levels) - 1 if categories[drop] in rare else levels.index(categories[drop])
    return _levels(term, levels, drop)


def _bins(term: Term, edges: Any) -> list[Term]:
    if term.per is not None:  # the edges are not in the variable's own units
        return _levels(term, [f"bin {i + 1}" for i in range(len(edges) - 1)])
    texts = next(
        t for n in range(3, 18) if len({*(t := [f"{e:.{n}g}" for e in edges])}) == len(edges)
    )
    levels = [f"[{low}, {high})" for low, high in pairwise(texts)]
    return _levels(term, [*levels[:-1], levels[-1][:-1] + "]"])


def _product(terms: list[Term], powers: Any) -> Term:
    factors = list(compress(terms, powers))
    if powers.sum() == 1:
        return factors[0]
    return Term(
        " ".join(
            t.raw + f"^{n}" * int(n > 1) for t, n in zip(factors, powers[powers > 0], strict=True)
        ),
        tuple(part for term in factors for part in term.parts),
        per=next((term.per for term in factors if term.per), None),
        inputs=tuple(name for term in factors for name in term.inputs),
    )
