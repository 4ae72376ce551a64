"""The check that the truth and the predictions describe the same things.

A slip in the files and a weak detector both give few hits. What tells them apart is that, after a
slip, another reading fits far better: another order of fields, pairing of images or numbering of
classes. Each is tried on the confident boxes, unless the user has settled it with an option.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evalplots.metrics._detection.reading.numbering import (
    WAYS,
    NoClass,
    Numbering,
    TrueClasses,
    possible_numberings,
)
from evalplots.metrics._detection.reading.pairing import shifted
from evalplots.metrics._detection.reading.readings import Reading, gained_and_lost, is_beyond_chance
from evalplots.metrics._detection.reading.sources import Layout
from evalplots.metrics._vision.box_formats import BOX_FORMATS


class Settled(NamedTuple):
    """What the user's options say, and so is not doubted."""

    box_formats: bool
    score_first: bool
    pairing: bool
    numbering: bool


class Slip(NamedTuple):
    """A reading that fits far better."""

    supposing: str  # what it takes to be so, as a clause
    option: str  # that reads the files in this way
    confirmation: str  # that keeps the first reading


def check_agreement(
    reading: Reading, known: TrueClasses, numbering: Numbering, settled: Settled
) -> None:
    """Refuse two sides that another reading fits far better."""
    best, slips = _better_places(reading, settled)
    best_numbering = numbering
    if not settled.numbering and (better := _better_numbering(best, known, numbering)):
        best_numbering, slip = better
        slips.append(slip)
    if not slips:
        return
    before = np.count_nonzero(reading.found_with_class(numbering, known))
    after = np.count_nonzero(best.found_with_class(best_numbering, known))
    message = (
        f"true and pred do not agree. As they are read, the confident boxes find {before:,} "
        f"objects, but they find {after:,} if {', and if '.join(s.supposing for s in slips)}. "
        f"Pass {', '.join(slip.option for slip in slips)}."
    )
    if reading.is_possible and all(slip.confirmation for slip in slips):
        confirmations = ", ".join(slip.confirmation for slip in slips)
        message += f" If the first reading is right after all, pass {confirmations}."
    raise ValueError(message)


def _better_places(reading: Reading, settled: Settled) -> tuple[Reading, list[Slip]]:
    """The reading that puts the boxes in the right places, whatever their classes."""
    pairings = [] if settled.pairing else list(_other_pairings(reading))
    # Other fields move every box, so they cannot gain much where most boxes are hits.
    is_poor = np.count_nonzero(reading.found) <= len(reading.confident) / 2
    candidates = list(pairings)
    if is_poor:
        named = [each for each in pairings if each[0].pairing.way != "mapping"]
        for paired, slips in [(reading, []), *named]:
            candidates += [(other, slips + more) for other, more in _other_fields(paired, settled)]
    better = [
        (other, slips)
        for other, slips in candidates
        if other.is_possible and reading.is_far_better(other.found, reading.found)
    ]
    if not better:
        return reading, []
    # Boxes that are misread alike on both sides overlap too, and often more, since they come out
    # larger. So among readings that fit about as well, the first and likeliest is taken.
    most = max(np.count_nonzero(other.found) for other, _ in better)
    return next(each for each in better if np.count_nonzero(each[0].found) >= 0.75 * most)


def _other_pairings(reading: Reading) -> Iterator[tuple[Reading, list[Slip]]]:
    confirmation = f"pair_by={reading.pairing.way!r}"
    for way, pairing in reading.possible_pairings.items():
        if not np.array_equal(pairing.partners, reading.pairing.partners):
            slip = Slip(f"the images pair by {way}", f"pair_by={way!r}", confirmation)
            yield replace(reading, pairing=pairing), [slip]
    for step, neighbour in ((1, "next"), (-1, "previous")):
        supposing = f"each image of pred is out of place, and is true's {neighbour} one"
        slip = Slip(supposing, "a mapping of pred's images to true's as pair_by=", confirmation)
        yield replace(reading, pairing=shifted(reading.true, reading.pairing, step)), [slip]


def _other_fields(reading: Reading, settled: Settled) -> Iterator[tuple[Reading, list[Slip]]]:
    """Each order of fields that differs on one side, the likeliest first."""
    true_format, pred_format = reading.true_layout.box_format, reading.pred_layout.box_format
    formats = [(true_format, pred_format)]
    if not settled.box_formats:
        # Few boxes are possible as corners unless they are corners, so "xyxy" comes first.
        for box_format in BOX_FORMATS:
            if pred_format not in (box_format, "polygon"):
                formats.append((true_format, box_format))
            if true_format != box_format and reading.true.kind != "YOLO":
                formats.append((box_format, pred_format))
    orders = [reading.pred_layout.score_first]
    if reading.pred.kind == "YOLO" and pred_format != "polygon" and not settled.score_first:
        orders.append(True)
    for score_first in orders:
        for of_true, of_pred in formats:
            layouts = Layout(of_true), Layout(of_pred, score_first)
            other = replace(reading, true_layout=layouts[0], pred_layout=layouts[1])
            if slips := _slips_of_fields(reading, other):
                yield other, slips
    if reading.sizes.given is not None and not settled.box_formats:
        slip = Slip(
            "image_sizes= has the height first",
            "image_sizes= as (width, height)",
            f"box_format={formats[0]}",
        )
        yield replace(reading, sizes=replace(reading.sizes, is_swapped=True)), [slip]


def _slips_of_fields(reading: Reading, other: Reading) -> list[Slip]:
    slips = []
    if other.pred_layout.score_first != reading.pred_layout.score_first:
        supposing = "each line has its confidence before its box"
        slips.append(Slip(supposing, "score_first=True", "score_first=False"))
    ours, theirs = (
        (each.true_layout.box_format, each.pred_layout.box_format) for each in (reading, other)
    )
    if theirs != ours:
        supposing = f"true's boxes are {theirs[0]} and pred's are {theirs[1]}"
        slips.append(Slip(supposing, f"box_format={theirs}", f"box_format={ours}"))
    elif slips and reading.pred.numbers.max(initial=0) > 2:
        # Lines in pixels are read only if their format is given.
        slips[0] = slips[0]._replace(option=f"score_first=True, box_format={ours}")
    return slips


def _better_numbering(
    reading: Reading, known: TrueClasses, numbering: Numbering
) -> tuple[Numbering, Slip] | None:
    if any(isinstance(label, str) and not label.isdecimal() for label in reading.pred.label_values):
        return None  # names say what they mean
    ours = reading.found_with_class(numbering, known)
    possible = possible_numberings(known, reading.pred)
    confirmation = _confirmation(reading, possible, numbering)

    best_way, best = "", ours
    for way in [way for way in possible if way in WAYS]:
        theirs = reading.found_with_class(possible[way], known)
        is_readable = NoClass.UNKNOWN not in possible[way]
        if is_readable and reading.is_far_better(theirs, ours) and theirs.sum() > best.sum():
            best_way, best = way, theirs

    free = _numbering_by_votes(reading, known, possible[best_way] if best_way else numbering)
    if free is not None:
        option = f"pred_classes={_as_mapping(reading, free)}"
        option += " (check it against the model's own list of classes)"
        return free, Slip(
            "the predictions number the classes in another order", option, confirmation
        )
    if best_way:
        option = f"pred_classes={best_way!r}"
        return possible[best_way], Slip(WAYS[best_way], option, confirmation)
    return None


def _confirmation(reading: Reading, possible: dict[str, Numbering], numbering: Numbering) -> str:
    if NoClass.UNKNOWN in numbering:
        return ""
    ways = [way for way in WAYS if possible.get(way) == numbering]
    return (
        f"pred_classes={ways[0]!r}" if ways else f"pred_classes={_as_mapping(reading, numbering)}"
    )


def _as_mapping(reading: Reading, numbering: Numbering) -> dict[Any, Any]:
    meanings = [None if isinstance(meaning, NoClass) else meaning for meaning in numbering]
    return dict(zip(reading.pred.label_values, meanings, strict=True))


def _numbering_by_votes(
    reading: Reading, known: TrueClasses, numbering: Numbering
) -> Numbering | None:
    """The one-to-one numbering that the found objects vote for, if it is far better.

    A weak detector confuses two classes in one direction, or at random. Only a slip sends each of
    several labels to a class of its own.
    """
    labels = reading.confident.labels[reading.finders[reading.found]]
    votes = Counter(zip(labels.tolist(), reading.true.labels[reading.found].tolist(), strict=True))
    elected: dict[int, Any] = {}
    taken = set()
    for (label, true_label), _ in votes.most_common():
        if label not in elected and true_label not in taken:
            elected[label] = known.find(known.labels[true_label])
            taken.add(true_label)
    free = _completed(elected, numbering, known)

    ours, theirs = (reading.found_with_class(each, known) for each in (numbering, free))
    gained, lost = gained_and_lost(theirs, ours)
    moved = len(np.unique(reading.confident.labels[reading.finders[theirs & ~ours]]))
    # Each label that moves is sure to gain one box, so that box is no evidence.
    evidence = gained - moved
    is_nearly_all = evidence >= 3 and gained >= 0.75 * np.count_nonzero(reading.found)
    if moved >= 2 and gained >= 4 * lost and (is_nearly_all or is_beyond_chance(evidence, lost)):
        return free
    return None


def _completed(elected: dict[int, Any], numbering: Numbering, known: TrueClasses) -> Numbering:
    """Labels with no vote keep their class if it is free, or take the only one that is left."""
    taken = set(elected.values())
    free = [
        elected.get(label, NoClass.UNKNOWN if meaning in taken else meaning)
        for label, meaning in enumerate(numbering)
    ]
    left = [one for one in known.ids if one not in free]
    if len(left) == free.count(NoClass.UNKNOWN) == 1:
        free[free.index(NoClass.UNKNOWN)] = left[0]
    return free
