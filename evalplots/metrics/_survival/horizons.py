"""The horizons of a time-dependent AUC, where the user names none."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import Column
from evalplots._inputs.predictions import is_estimator, read_scores
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.survival import Censored, read_outcome
from evalplots._inputs.survival_models import end_of_follow_up, is_survival_model, predict_risks
from evalplots._typing import Array
from evalplots._validation import warn

_MOST_HORIZONS = 50


def with_horizons(outcome: Any, horizons: Any, scores: Any, rows: RowOptions) -> Censored:
    """The outcome with the given horizons, or its own several, or else round times.

    Those run from the tenth event to the time at which a tenth of the cases are still followed.
    """
    if not isinstance(outcome, Censored):
        raise TypeError(f"y_true must be ep.Censored(time, event); got {type(outcome).__name__}.")
    if horizons is not None:
        return replace(outcome, horizon=horizons)
    if len(outcome.horizons) > 1:
        return outcome

    models = dict(_named_scores(scores, "y_score"))
    time, is_event, counts = _judged_cases(outcome, models, rows)
    first = _tenth_event(time, counts * (is_event & (time > 0)))
    # Whoever lasts longest must be a control, so the last horizon comes before them if need be.
    last = min(
        _time_of_case(time, counts, math.floor(0.9 * (counts.sum() - 1))),
        time[~is_event | (time < time.max())].max(initial=0),
    )
    for name, model in models.items():
        end, stratum = end_of_follow_up(model, rows.X)
        if stratum is not None and end < last / 2:
            warn(
                f"The horizons stop at {end:g}, where the follow-up of {name} ends in the stratum "
                f"{stratum!r}. For later ones, leave out the rows of that stratum."
            )
        last = min(last, end)
    if first >= last:
        raise ValueError("There are too few events to choose horizons by. Pass horizons=.")
    named = [horizon for horizon in outcome.horizons if first <= horizon <= last]
    return replace(outcome, horizon=np.union1d(round_times(first, last, _MOST_HORIZONS), named))


def round_times(first: float, last: float, most: int) -> Array:
    """The multiples of 1, 2 or 5 times a power of ten that lie between two times."""
    least_step = (last - first) / most
    power = math.floor(math.log10(least_step))
    step = next(m * 10.0**power for m in (1, 2, 5, 10) if m * 10.0**power >= least_step)
    multiples = np.arange(math.ceil(first / step), math.floor(last / step) + 1)
    return np.round(multiples * step, -power)


def _named_scores(scores: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Each model or column of scores, with the name that a message would give it."""
    if isinstance(scores, Mapping):
        for key, value in scores.items():
            yield from _named_scores(value, f"{name}[{key!r}]")
    else:
        yield name, scores


def _judged_cases(
    outcome: Censored, models: dict[str, Any], rows: RowOptions
) -> tuple[Array, Array, Array]:
    """The time, the event and the count of each row that has a part in the AUC, by time."""
    columns = [read_outcome(outcome)]
    if rows.nan_policy == "omit":
        columns += [_any_scores(model, rows.X, name) for name, model in models.items()]
    (kept, *_), _, weights = rows.pair(columns)
    time, event = kept.data.T
    counts = np.ones(len(time)) if weights.counts is None else weights.counts
    order = np.argsort(time)
    if weights.weight is not None:
        order = order[weights.weight[order] > 0]
    return time[order], event[order] == 1, counts[order]


def _any_scores(model: Any, X: Any, name: str) -> Column:
    """Scores that show which rows have none. Those are the same at every horizon."""
    if not is_survival_model(model):
        return read_scores(model, name, X if is_estimator(model) else None)
    end, _ = end_of_follow_up(model, X)
    return predict_risks(model, X, [end if math.isfinite(end) else 1.0], name)


def _tenth_event(time: Array, events: Array) -> float:
    """Its time; with under 100 events, that by which a tenth of them have come."""
    if not events.any():
        return math.inf
    return _time_of_case(time, events, min(9, events.sum() // 10))


def _time_of_case(time: Array, counts: Array, position: float) -> float:
    """The time at a position, from 0, if each of the ascending times were repeated its count."""
    return float(time[np.searchsorted(counts.cumsum(), position, side="right")])
