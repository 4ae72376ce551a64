"""Which rows of a censored outcome had the event."""

import numbers
import re
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of, to_array
from evalplots._inputs.labels import Labels, key_of
from evalplots._typing import Array
from evalplots._validation import listing

# "cens" is not among these: in GBSG2 and other classic data sets, it is 1 for an event.
_NO_EVENT = re.compile(
    r"(?P<negation>\b(not|non|un) ?|[未非])?"
    r"(?P<word>cnsr|censor|\b(alive|survived|event free|no event)\b"
    r"|删失|刪失|設限|打ち切り|중도절단)"
)
_MOST_CAUSES = 9  # with more codes, the column is more likely the times
_COMPETING = (
    "If these are competing risks, they are not handled: counting the other events as censored "
    "would overstate the risk."
)


def check_event_name(event: Any) -> None:
    """Refuse a column, or a column's name, that seems to mark the cases with no event."""
    name = _column_name(event)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_\d]", " ", name).lower()
    match = _NO_EVENT.search(words)
    if match is None or match["negation"]:
        return
    # CDISC's CNSR is a number, so booleans under that name come from `CNSR == 0`.
    is_boolean = not isinstance(event, str) and to_array(event, "event").dtype == bool
    if match["word"] == "cnsr" and is_boolean:
        return
    raise ValueError(
        f"event is named {name!r}, so its 1 or True may mean that a case is censored, and not that "
        "it had the event. If 1 means censored, pass censor_value=1 to Censored. If 1 means the "
        "event, as when you have turned the column yourself, pass censor_value=0."
    )


def _column_name(event: Any) -> str:
    """Return the name of a column, of a frame's only column, or else an empty string."""
    if isinstance(event, str):
        return event
    headers = headers_of(event)
    if headers is not None:
        return str(headers[0]) if len(headers) == 1 else ""
    return str(getattr(event, "name", ""))


def had_event(event: Labels, censor_value: Any) -> Array:
    """For each row, whether its code is the event's. There may be only one kind of event."""
    if event.one_hot:
        raise ValueError(f"event must be one column, but has several. {_COMPETING}")
    present = event if event.missing is None else event.take(~event.missing)
    codes = set(present.keys)
    if censor_value is None:
        censor_value = 0
        _check_zero_or_one(codes)
    else:
        censor_value = key_of(censor_value)
        _check_one_other_code(codes, censor_value)
    event_codes = codes - {censor_value}
    level_is_event = np.array([key in event_codes for key in event.keys])
    return np.asarray(level_is_event[event.data])


def _check_zero_or_one(codes: set[Any]) -> None:
    """Refuse event codes other than 0 and 1, with advice for the likely cause."""
    if codes <= {0, 1}:
        return
    problem = f"event must be 0 or 1, or boolean, but has {listing(sorted(codes, key=str))}."
    if codes == {1, 2}:
        raise ValueError(f"{problem} If 1 is censored and 2 an event, as in R, pass event == 2.")
    if len(codes) <= 2:
        raise ValueError(f"{problem} Pass the code that means censored as censor_value=.")
    are_numbers = all(isinstance(code, numbers.Real) for code in codes)
    are_whole = all(isinstance(code, int) for code in codes)
    if are_numbers and (len(codes) > _MOST_CAUSES or not are_whole):
        raise ValueError(f"{problem} Are time and event swapped?")
    any_event = "event > 0" if are_numbers else "True where a case had one"
    raise ValueError(f"{problem} {_COMPETING} For any event, pass {any_event}.")


def _check_one_other_code(codes: set[Any], censor_value: Any) -> None:
    """Refuse event codes unless they are `censor_value` and at most one other."""
    others = sorted(codes - {censor_value}, key=str)
    if censor_value not in codes and censor_value not in (0, 1):
        raise ValueError(
            f"censor_value={censor_value!r} is not in event, which has {listing(others)}."
        )
    if len(others) > 1:
        raise ValueError(
            f"Besides censor_value={censor_value!r}, event has {listing(others)}. {_COMPETING} "
            "Otherwise pass True where a case had the event, with censor_value=False."
        )
