"""Censored outcomes, and the scores that go with each of their horizons."""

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
from evalplots._inputs.events import check_event_name, had_event
from evalplots._inputs.frames import NamesColumns
from evalplots._inputs.labels import Labels, as_labels, read_labels
from evalplots._inputs.options import read_positive
from evalplots._inputs.predictions import Scores, is_estimator, read_scores
from evalplots._inputs.samples import Weights, check_rows_pair
from evalplots._inputs.survival_models import check_same_unit, is_survival_model, predict_risks
from evalplots._typing import Array, Data, Label
from evalplots._validation import listing

_LONGEST_FOLLOW_UP: dict[str | None, float] = {"years": 150, "年": 150, "months": 1000, "月": 1000}


@dataclass(frozen=True, eq=False)
class Censored(NamesColumns):
    """A time-to-event outcome, which stands for `y_true`.

    An event by the horizon is positive, and follow-up to the horizon with none is negative.
    Scores are risks: higher means an earlier event. Everyone must be followed from time 0, and
    competing risks are not handled.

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
    censor_value : optional
        The value of `event` that means a censoring, such as 1 or "Alive"; the other means an
        event. It is needed where the column has a name such as "CNSR" or "censored".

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
    censor_value: Label = None
    _columns = ("time", "event")

    def __post_init__(self) -> None:
        for name in ("time", "event", "horizon"):
            object.__setattr__(self, name, reusable(getattr(self, name)))
        check_distinct(self.horizons, "horizon")
        if not isinstance(self.unit, str | None):
            raise TypeError(f'unit must be a word, such as "years"; got {self.unit!r}.')
        if self.censor_value is None:
            check_event_name(self.event)
        elif not np.isscalar(self.censor_value):
            raise TypeError(f"censor_value must be one value; got {self.censor_value!r}.")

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
    longest = np.nanmax(time.data, initial=0)
    if longest > _LONGEST_FOLLOW_UP.get(outcome.unit, np.inf):
        raise ValueError(
            f"time runs to {longest:g}, which can hardly be {outcome.unit}. unit= only names the "
            "unit of both time and horizon, so convert the times first, as with days / 365.25. If "
            "they are right, leave out unit=."
        )
    gaps = [column.missing for column in (time, event) if column.missing is not None]
    both = np.column_stack([time.data, had_event(event, outcome.censor_value)])
    index = event.index if time.index is None else time.index
    return Column("y_true", both, np.logical_or.reduce(gaps) if gaps else None, index)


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
    if is_by_horizon(outcome, scores):
        columns = [read_numbers(scores[h], f"{name}[{h:g}]") for h in outcome.horizons]
        check_rows_pair(columns)
        stacked = read_scores(np.column_stack([column.data for column in columns]), name)
        return replace(stacked, index=columns[0].index), X
    if is_survival_model(scores):
        predicted = predict_risks(scores, X, outcome.horizons, name)
        time, event = read_outcome(outcome).data.T
        check_same_unit(scores, predicted.data, outcome.horizons, time, event == 1, name)
        return predicted, None
    if not isinstance(scores, Mapping):
        return scores, X
    risks = {
        key: with_risks(outcome, model, X, f"{name}[{key!r}]")[0] for key, model in scores.items()
    }
    was_used = any(map(is_survival_model, scores.values()))
    if was_used and not any(map(is_estimator, risks.values())):
        return risks, None
    return risks, X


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
    _check_not_by_stratum(outcome, scores, name)
    if scores.ndim == 2 and set(horizons) <= set(times):
        return {horizon: scores[horizon] for horizon in horizons}
    if scores.ndim == 2 or (len(horizons) == 1 and times != horizons):
        raise ValueError(
            f"{name} is headed {listing(map(float, times))}, like risks at those times, but "
            f"horizon= has {listing(horizons)}. Pass the model itself with X=, or predict at the "
            "horizons. If the headers are no times, pass .to_numpy()."
        )
    return scores


def _check_not_by_stratum(outcome: Censored, risks: Any, name: str) -> None:
    """A stratified lifelines model sorts its predictions by stratum, which their index shows."""
    if is_pandas(outcome.time) or risks.index.dtype.kind not in "iu":
        return  # an outcome with an index of its own is checked against that
    falls = np.count_nonzero(np.diff(risks.index) < 0)
    if 0 < falls <= len(risks) // 10:  # a shuffled index falls at every second row
        raise ValueError(
            f"The rows of {name} seem to be sorted by stratum, as lifelines returns them. Pass the "
            "model itself with X=, or these risks with .loc[X.index]. If their order is that of "
            "the outcome, pass .to_numpy()."
        )


def is_by_horizon(outcome: Censored, scores: Any) -> bool:
    """Whether `scores` maps the horizons to one model's columns, and not names to models."""
    are_numbers = isinstance(scores, Mapping) and all(isinstance(k, numbers.Real) for k in scores)
    return are_numbers and len(scores) > 0 and set(scores) == set(outcome.horizons)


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
