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
from evalplots._inputs.events import COMPETING, EVENT, check_event_name, read_status
from evalplots._inputs.frames import NamesColumns
from evalplots._inputs.labels import Labels, as_labels, read_labels
from evalplots._inputs.options import read_positive
from evalplots._inputs.predictions import Scores, is_estimator, read_scores
from evalplots._inputs.samples import Weights, check_rows_pair
from evalplots._inputs.survival_models import check_same_unit, is_survival_model, predict_risks
from evalplots._typing import Array, Data, Label
from evalplots._validation import listing

_LONGEST_FOLLOW_UP: dict[str | None, float] = {"years": 150, "年": 150, "months": 1000, "月": 1000}
_ONE_CAUSE = (
    "{name} is a model of one cause, and the outcome has competing events, so its 1 − S(t) "
    "overstates the risk. Pass each case's predicted cumulative incidence at the horizon, from a "
    "Fine–Gray model or from models of all causes together. For ROC, AUC, C and groups of risk, "
    "which use only the order, you can also pass the model's linear predictor."
)


@dataclass(frozen=True, eq=False)
class Censored(NamesColumns):
    """A time-to-event outcome, which stands for `y_true`.

    An event by the horizon is positive, and follow-up to the horizon with none is negative.
    Scores are risks: higher means an earlier event. Everyone must be followed from time 0.

    Parameters
    ----------
    time : array-like or str
        The time of each case's event, or else the end of its follow-up; or a column of ``data=``.
    event : array-like or str
        1 or True for an event, and 0 or False for a censoring. With `cause`, each kind of event
        has a code or a name of its own.
    horizon : float or list of float, optional
        The time at which predictions are judged. A plot of curves takes several. Harrell's C of
        scores and :func:`~evalplots.plot_time_auc` need none.
    cause : optional
        The code of the event of interest. The other events compete with it: those who have one
        are negative, and observed risks are Aalen and Johansen's cumulative incidences.
    unit : str, optional
        That of the times, such as "years", for the figure and its caption.
    censor_value : optional
        The value of `event` that means a censoring, such as 1 or "Alive"; the others mean
        events. It is needed where the column has a name such as "CNSR" or "censored".
    event_name : str, optional
        What the event is, such as "recurrence", for the figure's legend.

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
    cause: Label = None
    unit: str | None = None
    censor_value: Label = None
    event_name: str | None = None
    _columns = ("time", "event")

    def __post_init__(self) -> None:
        for name in ("time", "event", "horizon"):
            object.__setattr__(self, name, reusable(getattr(self, name)))
        check_distinct(self.horizons, "horizon")
        if not isinstance(self.unit, str | None):
            raise TypeError(f'unit must be a word, such as "years"; got {self.unit!r}.')
        if not isinstance(self.event_name, str | None):
            raise TypeError(f'event_name must be text, such as "death"; got {self.event_name!r}.')
        if not (self.cause is None or np.isscalar(self.cause)):
            raise TypeError(f"cause must be one code; got {self.cause!r}.")
        if self.censor_value is None:
            check_event_name(self.event)
        elif not np.isscalar(self.censor_value):
            raise TypeError(f"censor_value must be one value; got {self.censor_value!r}.")

    @property
    def horizons(self) -> list[float]:
        """The horizons, as a list."""
        if self.horizon is None:
            return []
        if np.isscalar(self.horizon):
            return [read_positive(self.horizon, "horizon")]
        return [read_positive(time, "horizon") for time in read_names(self.horizon, "horizon")]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        """Whatever reads it as plain labels would count the censored as negatives."""
        raise TypeError(REFUSAL)


REFUSAL = (
    "This cannot take a Censored outcome. Those that can are plot_survival, plot_roc, "
    "plot_time_auc, "
    "plot_calibration, plot_decision_curve, compare_models (metrics and ROC), plot_subgroups, "
    "report, and their functions in ep.metrics."
)


@dataclass(frozen=True, eq=False)
class _TimesAndStatuses(Column):
    """A censored outcome's rows, with the user's words for its competing events."""

    competing_names: tuple[str, ...] = ()


def read_outcome(outcome: Censored) -> Column:
    """Read a censored outcome as two columns: the time, and the status from `read_status`."""
    time = read_numbers(outcome.time, "time")
    event = read_labels(outcome.event, "event")
    check_rows_pair([time, event])
    check_times(time.data, outcome.unit)
    status = read_status(event, outcome.censor_value, outcome.cause)
    data = np.column_stack([time.data, status])
    gaps = [column.missing for column in (time, event) if column.missing is not None]
    missing = np.logical_or.reduce(gaps) if gaps else None
    index = event.index if time.index is None else time.index
    competing_names = _competing_names(event, status)
    return _TimesAndStatuses("y_true", data, missing, index, competing_names=competing_names)


def _competing_names(event: Labels, status: Array) -> tuple[str, ...]:
    """Return the codes of the competing events, if all are words."""
    competes = status == COMPETING
    if event.missing is not None:
        competes &= ~event.missing
    codes = [event.keys[level] for level in np.unique(event.data[competes])]
    return tuple(map(str, codes)) if all(map(_is_a_word, codes)) else ()


def _is_a_word(code: Label) -> bool:
    """Whether the code of an event can serve as its name."""
    return isinstance(code, str) and not code.isdigit()


def check_times(times: Array, unit: str | None) -> None:
    """Refuse times that are not one column, are negative or infinite, or too long for the unit."""
    if times.ndim != 1:
        raise ValueError(f"time must have one number for each row; got {times.shape}.")
    is_invalid = (times < 0) | np.isinf(times)
    if is_invalid.any():
        raise ValueError(
            f"time must be finite and not negative, but has {times[is_invalid][0]:g} at position "
            f"{is_invalid.argmax()}."
        )
    longest = np.nanmax(times, initial=0)
    if longest > _LONGEST_FOLLOW_UP.get(unit, np.inf):
        raise ValueError(
            f"time runs to {longest:g}, which can hardly be {unit}. unit= only names the "
            "unit of both time and horizon, so convert the times first, as with days / 365.25. If "
            "they are right, leave out unit=."
        )


def followed(outcome: Censored, rows: Column, weights: Weights) -> Followup:
    """Return the follow-up, with no horizon yet, of the paired `rows` from `read_outcome`."""
    times, codes = np.unique(rows.data[:, 0], return_inverse=True)
    weights = weights.copy()  # a result keeps the follow-up, and these may be the user's arrays
    status = rows.data[:, 1]
    competing = status == COMPETING
    cause_name = str(outcome.cause) if _is_a_word(outcome.cause) else None
    return Followup(
        times,
        codes,
        event=status == EVENT,
        competing=competing if competing.any() else None,
        horizon=None,
        unit=outcome.unit,
        event_name=outcome.event_name or cause_name,
        weight=weights.weight,
        counts=weights.counts,
        competing_names=rows.competing_names if isinstance(rows, _TimesAndStatuses) else (),
    )


def at_horizon(
    followup: Followup, horizon: float | None, weights: Weights
) -> tuple[Labels, Weights]:
    """The outcome as 0 and 1, and the weights that make up for those who were lost."""
    followup = replace(followup, horizon=horizon)
    if not followup.has_weight(followup.event):
        raise ValueError("event is 0 in every row, so there is no event to predict.")
    if not followup.has_weight(followup.is_case):
        is_counted_event = followup.event & (followup.sizes > 0)
        first = followup.times[followup.codes[is_counted_event].min()]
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
    """Return the scores, with each survival model replaced by its risks; and X or None.

    Risks, like a mapping of horizons to scores, become a column for each horizon. X is None once
    survival models have used it, unless another estimator still needs it.
    """
    scores = _keyed_by_time(outcome, scores, name)
    if is_by_horizon(outcome, scores):
        columns = [
            read_numbers(scores[horizon], f"{name}[{horizon:g}]") for horizon in outcome.horizons
        ]
        check_rows_pair(columns)
        stacked = read_scores(np.column_stack([column.data for column in columns]), name)
        return replace(stacked, index=columns[0].index), X
    if is_survival_model(scores):
        time, status = read_outcome(outcome).data.T
        if (status == COMPETING).any():
            raise ValueError(_ONE_CAUSE.format(name=name))
        predicted = predict_risks(scores, X, outcome.horizons, name)
        check_same_unit(scores, predicted.data, outcome.horizons, time, status == EVENT, name)
        return predicted, None
    if not isinstance(scores, Mapping):
        return scores, X
    risks = {}
    for key, model in scores.items():
        risks[key], _ = with_risks(outcome, model, X, f"{name}[{key!r}]")
    has_survival_model = any(map(is_survival_model, scores.values()))
    if has_survival_model and not any(map(is_estimator, risks.values())):
        return risks, None
    return risks, X


def _keyed_by_time(outcome: Censored, scores: Any, name: str) -> Any:
    """Turn a frame that is headed by times into a mapping from horizon to column.

    lifelines heads its columns by time, and then a column's place must not decide. Times that
    contradict the horizons are refused, and any other scores are returned as they are.
    """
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
    is_frame = scores.ndim == 2
    times = list(scores.columns) if is_frame else [scores.name]
    # A series that is named by an integer is more likely a numbered column.
    time_type = numbers.Real if is_frame else float
    if not all(isinstance(time, time_type) and float(time) > 0 for time in times):
        return scores
    _check_not_by_stratum(outcome, scores, name)
    if is_frame and set(horizons) <= set(times):
        return {horizon: scores[horizon] for horizon in horizons}
    if is_frame or (len(horizons) == 1 and times != horizons):
        raise ValueError(
            f"{name} is headed {listing(map(float, times))}, like risks at those times, but "
            f"horizon= has {listing(horizons)}. Pass the model itself with X=, or predict at the "
            "horizons. If the headers are no times, pass .to_numpy()."
        )
    return scores


def _check_not_by_stratum(outcome: Censored, risks: Any, name: str) -> None:
    """Refuse risks whose index shows them to be sorted by stratum.

    A stratified lifelines model returns its predictions in that order.
    """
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
    if not isinstance(scores, Mapping) or len(scores) == 0:
        return False
    are_numbers = all(isinstance(key, numbers.Real) for key in scores)
    return are_numbers and set(scores) == set(outcome.horizons)


def by_horizon(
    outcome: Censored, scores: Any, *, are_risks: bool
) -> Iterator[tuple[Censored, Any]]:
    """Yield the outcome at each of its horizons, with the scores for that horizon.

    `are_risks` says that one column of scores cannot serve several horizons.
    """
    horizons = outcome.horizons
    for position, horizon in enumerate(horizons):
        yield replace(outcome, horizon=horizon), _scores_at(scores, horizons, position, are_risks)


def _scores_at(value: Any, horizons: list[float], position: int, are_risks: bool) -> Any:
    """Return the scores of one model, or of each in a mapping, for `horizons[position]`.

    Unless `are_risks`, a classifier or a single column serves every horizon.
    """
    if isinstance(value, Mapping):
        return {
            name: _scores_at(model, horizons, position, are_risks) for name, model in value.items()
        }
    if len(horizons) == 1:
        return value
    if not is_estimator(value):
        value = read_scores(value, "y_score")
        if value.classes is not None and not are_risks:  # a classifier's
            last_class_score = value.data.reshape(len(value.data), -1)[:, -1]
            return replace(value, data=last_class_score, classes=None)
        if value.data.ndim == 2:
            _check_columns(value, horizons, are_risks)
            return replace(value, data=value.data[:, position], headers=None)
    if are_risks:
        raise ValueError(
            f"A risk is for one horizon, and {len(horizons)} are to be judged, from "
            f"{min(horizons):g} to {max(horizons):g}. Name the horizons and pass a column of risks "
            "for each, or pass a survival model with X=."
        )
    return value


def _check_columns(scores: Scores, horizons: list[float], are_risks: bool) -> None:
    """Refuse scores without one column for each horizon, or risks that fall over time."""
    if scores.data.shape[1] != len(horizons):
        raise ValueError(
            f"{scores.name} has {scores.data.shape[1]} columns for {len(horizons)} horizons. Pass "
            "one for each, in their order. For several models, pass a mapping."
        )
    if not are_risks:
        return
    means = np.nanmean(scores.data, axis=0)[np.argsort(horizons)]
    if (np.diff(means) < -1e-9).any():
        raise ValueError(
            f"The risks in {scores.name} fall as the horizon grows. Put the columns in the order "
            "of the horizons; and for survival probabilities, pass 1 − S(t)."
        )


def one_horizon(outcome: Censored, *, is_needed: bool = True) -> float | None:
    """Return the only horizon, and refuse several. There may be none unless `is_needed`."""
    if len(outcome.horizons) > 1:
        raise ValueError(
            "This takes one horizon. The plots of curves take several, and so do compare_models "
            "and time_auc."
        )
    if is_needed and not outcome.horizons:
        raise ValueError("This needs the time at which to judge: pass horizon= to Censored.")
    return next(iter(outcome.horizons), None)


def refuse_class_options(pos_label: Any, classes: Any) -> None:
    """Refuse `pos_label=` and `classes=`, which a censored outcome has no use for."""
    if pos_label is not None or classes is not None:
        raise ValueError("A Censored outcome has no classes for pos_label= or classes= to name.")
