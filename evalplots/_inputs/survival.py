"""Censored outcomes, and the risks that survival models give for them."""

import numbers
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import (
    Column,
    is_pandas,
    read_numbers,
    reusable,
)
from evalplots._inputs.censoring import Followup
from evalplots._inputs.classes import check_distinct, read_names
from evalplots._inputs.frames import NamesColumns
from evalplots._inputs.labels import Labels, as_labels, read_labels
from evalplots._inputs.options import read_positive
from evalplots._inputs.predictions import Scores, is_estimator, read_scores
from evalplots._inputs.samples import Weights, check_rows_pair
from evalplots._typing import Array, Data
from evalplots._validation import listing

_BATCH = 2000  # rows, for each of which scikit-survival makes a whole curve


@dataclass(frozen=True, eq=False)
class Censored(NamesColumns):
    """A time-to-event outcome, which stands for `y_true`.

    An event by the horizon is positive, and follow-up to the horizon with none is negative.
    Scores are risks: higher means an earlier event. Competing risks are not handled.

    Parameters
    ----------
    time : array-like or str
        The time of each case's event, or else the end of its follow-up; or a column of ``data=``.
    event : array-like or str
        1 or True for an event, and 0 or False for a censoring.
    horizon : float or list of float, optional
        The time at which predictions are judged. A plot of curves takes several. Harrell's C of
        scores and :func:`~evalplots.plot_time_auc` need none.
    unit : str, optional
        That of the times, such as "years", for the figure and its caption.

    Examples
    --------
    >>> outcome = ep.Censored([1, 2, 3, 6, 7, 8], [1, 0, 1, 0, 1, 0], horizon=5, unit="years")
    >>> ep.metrics.roc(outcome, [0.9, 0.5, 0.8, 0.3, 0.4, 0.1]).auc.value
    1.0
    """

    time: Data | str
    event: Data | str
    _: KW_ONLY
    horizon: float | Data | None = None
    unit: str | None = None
    _columns = ("time", "event")

    def __post_init__(self) -> None:
        for name in ("time", "event", "horizon"):
            object.__setattr__(self, name, reusable(getattr(self, name)))
        check_distinct(self.horizons, "horizon")
        if not isinstance(self.unit, str | None):
            raise TypeError(f'unit must be a word, such as "years"; got {self.unit!r}.')

    @property
    def horizons(self) -> list[float]:
        """The horizons, as a list."""
        given = self.horizon
        each = (
            [] if given is None else [given] if np.isscalar(given) else read_names(given, "horizon")
        )
        return [read_positive(horizon, "horizon") for horizon in each]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        """Whatever reads it as plain labels would count the censored as negatives."""
        raise TypeError(REFUSAL)


REFUSAL = (
    "This cannot take a Censored outcome. Those that can are plot_roc, plot_time_auc, "
    "plot_calibration, plot_decision_curve, compare_models (metrics and ROC), plot_subgroups, "
    "report, and their functions in ep.metrics."
)


def read_outcome(outcome: Censored) -> Column:
    """A time and an event for each row."""
    time, event = read_numbers(outcome.time, "time"), read_labels(outcome.event, "event")
    check_rows_pair([time, event])
    if time.data.ndim != 1:
        raise ValueError(f"time must have one number for each row; got {time.data.shape}.")
    if (bad := (time.data < 0) | np.isinf(time.data)).any():
        raise ValueError(
            f"time must be finite and not negative, but has {time.data[bad][0]:g} at position "
            f"{bad.argmax()}."
        )
    _check_codes(set((event if event.missing is None else event.take(~event.missing)).keys))
    gaps = [column.missing for column in (time, event) if column.missing is not None]
    both = np.column_stack([time.data, np.array([key == 1 for key in event.keys])[event.data]])
    index = event.index if time.index is None else time.index
    return Column("y_true", both, np.logical_or.reduce(gaps) if gaps else None, index)


def _check_codes(codes: set[Any]) -> None:
    if codes <= {0, 1}:
        return
    found = f"event must be 0 or 1, or boolean, but has {listing(sorted(codes, key=str))}."
    if codes == {1, 2}:
        raise ValueError(f"{found} If 1 is censored and 2 an event, as in R, pass event == 2.")
    if 2 < len(codes) < 10 and all(isinstance(code, int) for code in codes):
        raise ValueError(
            f"{found} If these are competing risks, they are not handled: counting the other "
            "events as censored would overstate the risk. For any event, pass event > 0."
        )
    if len(codes) > 2 and all(isinstance(code, numbers.Real) for code in codes):
        raise ValueError(f"{found} Are time and event swapped?")
    raise ValueError(f"{found} Pass event == code, with the code that means the event.")


def followed(outcome: Censored, rows: Column, weights: Weights) -> Followup:
    times, codes = np.unique(rows.data[:, 0], return_inverse=True)
    own = weights.copy()
    return Followup(times, codes, rows.data[:, 1] == 1, None, outcome.unit, own.weight, own.counts)


def at_horizon(
    followup: Followup, horizon: float | None, weights: Weights
) -> tuple[Labels, Weights]:
    """The outcome as 0 and 1, and the weights that make up for those who were lost."""
    followup = replace(followup, horizon=horizon)
    if not followup.sizes @ followup.event:
        raise ValueError("event is 0 in every row, so there is no event to predict.")
    if not followup.sizes @ followup.is_case:
        first = followup.times[followup.codes[followup.event & (followup.sizes > 0)].min()]
        raise ValueError(
            f"There is no event by horizon={horizon:g}: the first is at {first:g}. Are both in the "
            "same unit?"
        )
    if horizon is not None and not followup.is_reached:
        raise ValueError(
            f"Nobody is followed up to horizon={horizon:g} with no event: the last time is "
            f"{followup.times[-1]:g}. Choose an earlier one, in the unit of the times."
        )
    truth = as_labels(Column("y_true", followup.is_case.view(np.uint8)), None)
    return truth, weights.under(followup)


def with_risks(outcome: Censored, scores: Any, X: Any, name: str = "y_score") -> tuple[Any, Any]:
    """Each survival model as its risks, with a column for each horizon; and X if still needed."""
    scores = _keyed_by_time(outcome, scores, name)
    if _is_by_horizon(outcome, scores):
        columns = [read_numbers(scores[h], f"{name}[{h:g}]") for h in outcome.horizons]
        check_rows_pair(columns)
        stacked = read_scores(np.column_stack([column.data for column in columns]), name)
        return replace(stacked, index=columns[0].index), X
    models = scores if isinstance(scores, Mapping) else {None: scores}
    read = {
        key: _risks(model, X, outcome.horizons, name if key is None else f"{name}[{key!r}]")
        if _is_survival_model(model)
        else with_risks(outcome, model, None, f"{name}[{key!r}]")[0]
        if isinstance(scores, Mapping)
        else model
        for key, model in models.items()
    }
    is_spent = any(map(_is_survival_model, models.values())) and not any(
        map(is_estimator, read.values())
    )
    return read if isinstance(scores, Mapping) else read[None], None if is_spent else X


def _keyed_by_time(outcome: Censored, scores: Any, name: str) -> Any:
    """lifelines heads its columns by time, and then a column's place must not decide."""
    horizons = outcome.horizons
    if isinstance(scores, Mapping):
        if horizons and set(horizons) < set(scores):
            raise ValueError(
                f"The keys of {name} ({listing(scores)}) look like horizons, but only "
                f"{listing(horizons)} is judged. Pass all as horizon=, or name models in words."
            )
        return scores
    if not (is_pandas(scores) and horizons):
        return scores
    times = list(scores.columns) if scores.ndim == 2 else [scores.name]
    kind = numbers.Real if scores.ndim == 2 else float
    if not all(isinstance(time, kind) and float(time) > 0 for time in times):
        return scores
    if scores.ndim == 2 and set(horizons) <= set(times):
        return {horizon: scores[horizon] for horizon in horizons}
    if scores.ndim == 2 or (len(horizons) == 1 and times != horizons):
        raise ValueError(
            f"{name} is headed {listing(map(float, times))}, like risks at those times, but "
            f"horizon= has {listing(horizons)}. If the headers are no times, pass .to_numpy()."
        )
    return scores


def last_time(scores: Any) -> float:
    """Past which some scikit-survival model among the scores cannot predict."""
    models = scores.values() if isinstance(scores, Mapping) else [scores]
    return float(min(getattr(_last_step(m), "unique_times_", [np.inf])[-1] for m in models))


def _is_by_horizon(outcome: Censored, scores: Any) -> bool:
    are_numbers = isinstance(scores, Mapping) and all(isinstance(k, numbers.Real) for k in scores)
    return are_numbers and len(scores) > 0 and set(scores) == set(outcome.horizons)


def _last_step(model: Any) -> Any:
    model = getattr(model, "best_estimator_", model)
    return model.steps[-1][1] if is_estimator(model) and hasattr(model, "steps") else model


def _is_survival_model(model: Any) -> bool:
    return type(_last_step(model)).__module__.startswith(("lifelines", "sksurv"))


def _risks(model: Any, X: Any, horizons: list[float], name: str) -> Scores:
    model = getattr(model, "best_estimator_", model)
    if X is None:
        raise ValueError(f"{name} is a model, so pass the rows to predict as X=.")
    if not hasattr(model, "predict_survival_function"):
        raise TypeError(f"{name} has no predict_survival_function. Pass its risk scores.")
    if not horizons:
        raise ValueError(f"{name} gives its risk at a horizon. Pass horizon= to Censored.")
    if type(model).__module__.startswith("lifelines"):
        if not is_pandas(X):
            raise TypeError(f"lifelines predicts from a pandas frame; X is a {type(X).__name__}.")
        # It sorts the times, and a stratified model sorts the rows.
        table = model.predict_survival_function(X.reset_index(drop=True), times=sorted(horizons))
        if table.shape[1] != len(X):
            raise ValueError(f"{name} predicts {table.shape[1]:,} of the {len(X):,} rows of X.")
        survival = table.sort_index(axis=1).to_numpy()[np.argsort(np.argsort(horizons))].T
    else:
        if max(horizons) > (last := last_time(model)):
            raise ValueError(
                f"{name} was fitted on follow-up to {last:g}, so it has no risk at "
                f"horizon={max(horizons):g}."
            )
        batches = (X[start : start + _BATCH] for start in range(0, len(X), _BATCH))
        curves = (curve for batch in batches for curve in model.predict_survival_function(batch))
        # A curve is 1 before its first time, where scikit-survival gives its first value.
        survival = np.array([np.where(np.less(horizons, c.x[0]), 1, c(horizons)) for c in curves])
    risks = read_scores(1 - survival, f"{name} (on X)")
    return replace(risks, index=X.index if is_pandas(X) else None)


def by_horizon(
    outcome: Censored, scores: Any, *, are_risks: bool
) -> Iterator[tuple[Censored, Any]]:
    """Each horizon with its own scores. `are_risks` if one column cannot serve several."""
    count = len(outcome.horizons)

    def column(value: Any, place: int) -> Any:
        if isinstance(value, Mapping):
            return {name: column(own, place) for name, own in value.items()}
        if count == 1 or (is_estimator(value) and not are_risks):
            return value
        own = None if is_estimator(value) else read_scores(value, "y_score")
        if own is not None and own.classes is not None and not are_risks:  # a classifier's
            return replace(own, data=own.data.reshape(len(own.data), -1)[:, -1], classes=None)
        if own is not None and own.data.ndim == 2:
            _check_columns(own, outcome.horizons, are_risks)
            return replace(own, data=own.data[:, place], headers=None)
        if are_risks:
            raise ValueError(
                f"A risk is for one horizon, and there are {count}. Pass a column of risks for "
                "each, or a survival model with X=."
            )
        return own

    for place, horizon in enumerate(outcome.horizons):
        yield replace(outcome, horizon=horizon), column(scores, place)


def _check_columns(scores: Scores, horizons: list[float], are_risks: bool) -> None:
    if scores.data.shape[1] != len(horizons):
        raise ValueError(
            f"{scores.name} has {scores.data.shape[1]} columns for {len(horizons)} horizons. Pass "
            "one for each, in their order. For several models, pass a mapping."
        )
    means = np.nanmean(scores.data, axis=0)[np.argsort(horizons)]
    if are_risks and (np.diff(means) < -1e-9).any():
        raise ValueError(
            f"The risks in {scores.name} fall as the horizon grows. Put the columns in the order "
            "of the horizons; and for survival probabilities, pass 1 − S(t)."
        )


def one_horizon(outcome: Censored, *, is_needed: bool = True) -> float | None:
    if len(outcome.horizons) > 1:
        raise ValueError(
            "This takes one horizon. The plots of curves take several, and so does time_auc."
        )
    if is_needed and not outcome.horizons:
        raise ValueError("This needs the time at which to judge: pass horizon= to Censored.")
    return next(iter(outcome.horizons), None)


def refuse_class_options(pos_label: Any, classes: Any) -> None:
    if pos_label is not None or classes is not None:
        raise ValueError("A Censored outcome has no classes for pos_label= or classes= to name.")
