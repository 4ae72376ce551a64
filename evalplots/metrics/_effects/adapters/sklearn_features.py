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
    "Binarizer",
    "FunctionTransformer",
    "KBinsDiscretizer",
    "Normalizer",
    "OrdinalEncoder",
    "PowerTransformer",
    "QuantileTransformer",
    "TargetEncoder",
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
    return [replace(term, reference=_reference(term, coded)) for term in terms]


def _reference(term: Term, coded: set[tuple[str, str | None]]) -> str | None:
    """Name the levels of the term's variable that have no column, so are not in `coded`."""
    if term.per:  # a scaled indicator no longer compares two levels
        return None
    uncoded = [level for level in term.levels if (term.variable, level) not in coded]
    return " or ".join(uncoded) or None


def _unknown(step: Any) -> ValueError:
    """Make the error for a step after which the coefficients cannot be interpreted."""
    return ValueError(
        f"It is not known what a coefficient means after the pipeline's {type(step).__name__}. "
        "Fit the last step alone, on a frame of the transformed columns with their names."
    )


def _transformed(step: Any, terms: list[Term]) -> list[Term]:
    """The terms that come out of one fitted step. Each kind was checked against its source."""
    kind = type(step).__name__ if type(step).__module__.startswith("sklearn.") else None
    if kind == "ColumnTransformer" and not step.transformer_weights:
        return _through_branches(step, terms)
    if kind == "FunctionTransformer" and step.func is None:
        return terms
    if hasattr(step, "get_support"):
        return list(compress(terms, step.get_support()))
    if kind in _SCALERS:
        return [_scaled(term, step) for term in terms]
    if kind == "PolynomialFeatures":
        return [_product(terms, powers) for powers in step.powers_]
    is_binned = kind == "KBinsDiscretizer" and step.encode != "ordinal"
    if is_binned or kind in ("OneHotEncoder", "SplineTransformer"):
        return _expanded(step, terms)
    if kind in (*_IMPUTERS, *_COMPONENTS, *_ONE_TO_ONE) and hasattr(step, "get_feature_names_out"):
        return _by_output_names(step, terms, changes_units=kind in _ONE_TO_ONE)
    raise _unknown(step)


def _expanded(step: Any, terms: list[Term]) -> list[Term]:
    """Return the terms of a step that turns each column into levels, bins or a spline basis."""
    kind = type(step).__name__
    expanded = []
    for i, term in enumerate(terms):
        if kind == "OneHotEncoder":
            expanded += _one_hot(step, i, term)
        elif kind == "KBinsDiscretizer":
            expanded += _bins(term, step.bin_edges_[i])
        else:
            basis_size = step.n_features_out_ // len(terms)
            expanded += [term] * basis_size
    return expanded


def _input_names(step: Any, terms: list[Term]) -> list[str]:
    """Return the names by which a step knows the columns that it is given."""
    return list(getattr(step, "feature_names_in_", [term.raw for term in terms]))


def _by_output_names(step: Any, terms: list[Term], changes_units: bool) -> list[Term]:
    """Follow the terms through a step by name. A column with a new name is a new variable."""
    input_names = _input_names(step, terms)
    output_names = step.get_feature_names_out(input_names)
    term_by_name = dict(zip(input_names, terms, strict=True))
    outputs = []
    for name in output_names:
        if name not in term_by_name:
            outputs.append(plain_term(name))
        elif changes_units:
            outputs.append(replace(term_by_name[name], per=TRANSFORMED))
        else:
            outputs.append(term_by_name[name])
    return outputs


def _through_branches(step: Any, terms: list[Term]) -> list[Term]:
    """Return the terms that come out of a ColumnTransformer, branch after branch."""
    input_names = _input_names(step, terms)
    outputs = []
    for name, transformer, columns in step.transformers_:
        output_slice = step.output_indices_[name]
        if output_slice.stop <= output_slice.start:  # dropped, or given no columns
            continue
        branch = [terms[i] for i in _positions(columns, input_names)]
        for inner_step in steps_of(transformer):
            branch = _transformed(inner_step, branch)
        outputs += branch
    return outputs


def _positions(columns: Any, names: list[str]) -> list[int]:
    """Turn a ColumnTransformer's slice, names, numbers or mask into positions in `names`."""
    if isinstance(columns, slice):
        start, stop = columns.start, columns.stop
        start = names.index(start) if isinstance(start, str) else start
        stop = names.index(stop) + 1 if isinstance(stop, str) else stop  # as pandas' .loc
        return list(range(len(names))[start : stop : columns.step])
    columns = np.ravel(columns)
    if isinstance(columns[0], str):
        return [names.index(name) for name in columns]
    return list(np.arange(len(names))[columns])


def _scaled(term: Term, scaler: Any) -> Term:
    """Return the term with the unit that a scaler gives it, such as "SD" or "IQR"."""
    kind = type(scaler).__name__
    divides = getattr(scaler, "with_std", getattr(scaler, "with_scaling", True))
    if term.per == TRANSFORMED:
        return term
    if not divides:
        centers = scaler.with_mean if kind == "StandardScaler" else scaler.with_centering
        return replace(term, is_centered=term.is_centered or centers)
    if kind == "StandardScaler":
        return replace(term, per="SD")
    uses_quartiles = kind == "RobustScaler" and tuple(scaler.quantile_range) == (25, 75)
    if uses_quartiles and not scaler.unit_variance:
        return replace(term, per="IQR")
    return replace(term, per="scaled unit")


def _levels(term: Term, levels: list[str], dropped: int | None = None) -> list[Term]:
    """Make a term for each level of a variable, but the one at the position `dropped`."""
    return [
        Term(f"{term.raw}_{level}", ((term.raw, level),), levels=tuple(levels))
        for i, level in enumerate(levels)
        if i != dropped
    ]


def _one_hot(encoder: Any, index: int, term: Term) -> list[Term]:
    """Return the terms of a OneHotEncoder's input at `index`. Rare levels share a last one."""
    categories = list(map(name_of, encoder.categories_[index]))
    infrequent = getattr(encoder, "infrequent_categories_", None)
    rare = []
    if infrequent is not None and infrequent[index] is not None:
        rare = list(map(name_of, infrequent[index]))
    levels = [level for level in categories if level not in rare]
    if rare:
        levels.append(" or ".join(rare))

    if encoder.drop_idx_ is None or encoder.drop_idx_[index] is None:
        return _levels(term, levels)
    dropped = categories[encoder.drop_idx_[index]]
    position = len(levels) - 1 if dropped in rare else levels.index(dropped)
    return _levels(term, levels, position)


def _bins(term: Term, edges: Any) -> list[Term]:
    """Make a term for each bin of a variable, named as an interval such as "[20, 35)"."""
    if term.per is not None:  # the edges are not in the variable's own units
        return _levels(term, [f"bin {i + 1}" for i in range(len(edges) - 1)])
    levels = [f"[{low}, {high})" for low, high in pairwise(_distinct_texts(edges))]
    levels[-1] = levels[-1].removesuffix(")") + "]"
    return _levels(term, levels)


def _distinct_texts(numbers: Any) -> list[str]:
    """Write numbers with the fewest significant digits, from three, that keep them apart."""
    for digits in range(3, 18):
        texts = [f"{number:.{digits}g}" for number in numbers]
        if len(set(texts)) == len(numbers):
            break
    return texts


def _product(terms: list[Term], powers: Any) -> Term:
    """Make the term of one column of PolynomialFeatures, which has these powers of `terms`."""
    factors = list(compress(terms, powers))
    if powers.sum() == 1:
        return factors[0]
    names = []
    for factor, power in zip(factors, powers[powers > 0], strict=True):
        names.append(f"{factor.raw}^{power}" if power > 1 else factor.raw)
    return Term(
        " ".join(names),
        tuple(part for term in factors for part in term.parts),
        per=next((term.per for term in factors if term.per), None),
        inputs=tuple(name for term in factors for name in term.inputs),
        is_centered=any(term.is_centered for term in factors),
    )
