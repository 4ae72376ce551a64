"""A fitted formula's columns at new values of its variables, from patsy or formulaic."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.arrays import is_pandas
from evalplots._typing import Array
from evalplots.metrics._effects.adapters.lifelines import fitted_rows
from evalplots.metrics._effects.adapters.statsmodels import formula_spec

CHANGED = "The model's data frame has been changed since the fit. Fit it again, or on a copy."


class Formula(NamedTuple):
    """A fitted model's formula, and what is known of the data that it was applied to."""

    spec: Any  # patsy's DesignInfo, formulaic's ModelSpec, or a list of plain columns
    rows: Any  # the frame that was fitted, if it is known
    medians: Any = None  # a frame of one row, which lifelines keeps in its place

    def columns(self, names: Collection[str], values: Mapping[str, Any]) -> Array:
        """The design's columns of these names. `values` has only the variables in them."""
        from pandas import DataFrame

        frame = DataFrame(values, copy=True)
        fitted = self.medians if self.rows is None else self.rows
        if fitted is not None:
            for name in frame.columns:
                if str(fitted[name].dtype) == "category":
                    frame[name] = frame[name].astype(fitted[name].dtype)
        if isinstance(self.spec, list):
            return np.asarray(frame[list(names)], float)

        all_names = list(self.spec.column_names)
        slices = self.spec.term_slices.items()
        terms = [term for term, place in slices if set(all_names[place]) & set(names)]
        if hasattr(self.spec, "factor_infos"):
            import patsy

            spec = self.spec.subset([term.name() for term in terms])
            keep_missing = patsy.NAAction(NA_types=[])
            (built,) = patsy.build_design_matrices([spec], frame, keep_missing, "dataframe")
        else:
            built = self.spec.subset(terms).get_model_matrix(frame, na_action="ignore")
        return np.asarray(built[list(names)], float)

    def knots_range(self, variable: str) -> tuple[float, float] | None:
        """Return the boundary knots of a spline of the variable itself, which span its data."""
        for call, state in getattr(self.spec, "transform_state", {}).items():
            _, _, arguments = call.partition("(")
            first_argument = arguments.split(",")[0].strip("`) ")
            if first_argument == variable and "lower_bound" in state:
                return state["lower_bound"], state["upper_bound"]
        return None


def formula_of(source: Any, library: str | None, data: Any) -> Formula:
    """Return the formula of a lifelines or statsmodels fit. Only lifelines takes `data`."""
    if library == "lifelines":
        # lifelines' own plots start from this private attribute, which has a row for each stratum.
        medians = source._central_values if len(source._central_values) == 1 else None
        rows = None if data is None else fitted_rows(source, data)
        return Formula(source.regressors.mappings["beta_"], rows, medians)
    if data is not None:
        raise ValueError("data= is for lifelines' models, which keep no rows. Leave it out.")
    model = source.model
    if formula_spec(model) is None:
        raise ValueError("A curve needs a fit made from a formula, as by statsmodels.formula.api.")
    return Formula(formula_spec(model), _statsmodels_rows(model))


def _statsmodels_rows(model: Any) -> Any:
    """The rows of a formula's data that were fitted, as a pandas frame."""
    from pandas import DataFrame

    frame = model.data.frame
    if not is_pandas(frame):
        frame = frame.to_pandas() if hasattr(frame, "to_pandas") else DataFrame(frame)
    is_kept = np.ones(len(frame), bool)
    dropped = np.array(model.data.missing_row_idx, int)
    if len(frame) == len(model.exog) + len(dropped):
        is_kept[dropped] = False
    elif type(model).__name__ == "GEE":  # which keeps no list of the rows that its formula dropped
        is_kept = _has_no_gap(frame, model)
    if is_kept.sum() != len(model.exog):
        raise ValueError(CHANGED)
    return frame[is_kept]


def _has_no_gap(frame: Any, model: Any) -> Any:
    """Which rows the formula kept: by their labels or, if those repeat, by their values."""
    if frame.index.is_unique:
        return frame.index.isin(model.data.row_labels)
    used = [
        name for name in frame if re.search(rf"(?<!\w){re.escape(str(name))}(?!\w)", model.formula)
    ]
    return frame[used].notna().all(axis=1).to_numpy()
