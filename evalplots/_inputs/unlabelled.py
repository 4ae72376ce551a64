"""`ignore_index=`, and the values that mark a row with no label, such as PyTorch's −100."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from evalplots._inputs.arrays import Column
from evalplots._inputs.classes import Classes, read_names
from evalplots._inputs.labels import PADDING, Labels, key_of
from evalplots._inputs.predictions import Scores

Truth = TypeVar("Truth", bound=Column)
_VOID = 255  # what label maps of one byte have for a pixel with no label


def mark_ignored(truth: Truth, ignore_index: Any, classes: Any) -> Truth:
    """Note the true label whose rows `pair_rows` is to leave out, and refuse a stray −100."""
    if not isinstance(truth, Labels):
        if ignore_index is not None:
            raise ValueError(
                "ignore_index= needs one true label for each case, and y_true has several labels "
                "or is censored. Leave it out, and drop those rows first."
            )
        return truth
    if not isinstance(ignore_index, Hashable):
        raise TypeError(f"ignore_index must be one label; got {ignore_index!r}.")
    ignored = key_of(ignore_index)
    padding = find_padding(truth, classes)
    if padding is not None and padding != ignored:
        raise _asking_for_ignore_index(truth, padding, evidence="")
    if ignored is None:
        return truth
    order = truth.order
    if not truth.one_hot:  # whose order is that of its columns
        order = tuple(level for level in order if key_of(level) != ignored)
    return replace(truth, ignored=ignored, order=order)


def find_padding(labels: Labels, classes: Any) -> Any:
    """The label −100, as a number or as text, unless `classes=` lists it. Otherwise None."""
    keys = labels.counted_keys
    for key in (PADDING, str(PADDING)):
        if key in keys and not _is_listed(key, classes):
            return key
    return None


def check_all_labelled(truth: Labels, outputs: Sequence[Column], classes: Any) -> None:
    """Refuse a label that seems to mean "no label", in the rows that are left after pairing."""
    for output in outputs:
        if isinstance(output, Labels) and find_padding(output, classes) is not None:
            raise ValueError(
                f"{output.name} has {PADDING} in rows that have a true label, and ignore_index= "
                "reads only y_true. Pass the truth first; or, if it is a class, list all classes "
                "in classes=."
            )
    marker = _odd_one_out(truth.keys)
    if marker is None or _is_listed(marker, classes):
        return
    if not any(_may_predict(output, marker, truth) for output in outputs):
        raise _asking_for_ignore_index(truth, marker, " and is never predicted")


def including_ignored(classes: Classes, truth: Labels, scores: Scores) -> Classes:
    """Add the ignored label to the classes, if it has a column of scores, as 0 may."""
    if scores.data.ndim == 1 or scores.data.shape[1] != len(classes) + 1:
        return classes
    if isinstance(truth.ignored, str) or truth.ignored in range(scores.data.shape[1]):
        unlisted = classes.unlisted | {truth.ignored}  # so that averages leave it out
        return replace(classes.including([truth.ignored]), unlisted=unlisted)
    return classes


def _odd_one_out(keys: Sequence[Any]) -> int | None:
    """Return a lone negative key, or a lone 255, beside two or more class codes; or None."""
    if not all(isinstance(key, int) for key in keys) or len(set(keys)) < 3:
        return None
    codes = sorted(set(keys))
    if codes[0] < 0 <= codes[1]:
        return int(codes[0])
    if codes[-1] == _VOID and codes[-2] < _VOID // 2:
        return _VOID
    return None


def _may_predict(output: Column, label: int, truth: Labels) -> bool:
    """Whether a model's labels or scores allow that this is one of its classes."""
    if isinstance(output, Labels):
        return label in output.keys
    if isinstance(output, Scores) and output.classes is not None:
        return label in output.classes
    if output.data.ndim == 2:
        return bool(output.data.shape[1] >= len(set(truth.keys)))
    return False  # one score shows no classes


def _is_listed(key: Any, classes: Any) -> bool:
    """Return whether the user's `classes=` has this key."""
    if classes is None:
        return False
    values = classes if isinstance(classes, Mapping) else read_names(classes, "classes")
    return key in map(key_of, values)


def _asking_for_ignore_index(truth: Labels, marker: Any, evidence: str) -> ValueError:
    """Return the error for a true label, `marker`, that seems to mean "no label".

    `evidence` is a further clause for the message, and may be empty.
    """
    return ValueError(
        f"The value {marker!r} is in {truth.name}{evidence}, so it probably marks rows with no "
        f"label. Pass ignore_index={marker!r}; or, if it is a class, list all classes in classes=."
    )
