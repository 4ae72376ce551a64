"""Thresholds in words."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import OperatingPoint
from evalplots.metrics._classification.rules import Cost

_MOST_ADDED_DECIMALS = 2  # thresholds that need more to line up are on different scales


def cut_text(tr: Translator, point: OperatingPoint, *, signed: bool = False) -> str:
    """Return a threshold as text: after "≤" if low scores are positive, or "≥" if `signed`."""
    number = tr.plain(point.printed)
    if point.direction == "low":
        return f"≤ {number}"
    return f"≥ {number}" if signed else number


def aligned(numbers: list[str]) -> list[str]:
    """Return exact probabilities with one number of decimals. Markers keep their own precision."""
    decimals = _shared_decimals(numbers)
    return [f"{Decimal(number):.{decimals}f}" for number in numbers] if decimals else numbers


def _shared_decimals(numbers: list[str]) -> int | None:
    """Return the decimals with which these numbers line up, if they are probabilities."""
    if any("e" in number or not 0 <= float(number) <= 1 for number in numbers):
        return None
    decimals = [len(number.partition(".")[2]) for number in numbers]
    return max(decimals) if max(decimals) - min(decimals) <= _MOST_ADDED_DECIMALS else None


def _with_decimals(point: OperatingPoint, decimals: int) -> str:
    """Return a threshold with more of its digits, so that it still cuts the rows alike.

    Any number from the printed one to the threshold itself does that.
    """
    exact = Decimal(repr(point.threshold))
    towards_printed = ROUND_FLOOR if Decimal(point.printed) <= exact else ROUND_CEILING
    return f"{exact.quantize(Decimal(10) ** -decimals, towards_printed):f}"


def cut_column(
    tr: Translator, points: Sequence[OperatingPoint], *, signed: bool = False
) -> list[str]:
    """Return thresholds as a column's texts, with signs if `signed` or low scores are positive."""
    # Other rows may have needed more digits of the same threshold.
    by_length = sorted(points, key=lambda point: len(point.printed))
    longest = {(point.threshold, point.direction): point.printed for point in by_length}
    numbers = [longest[point.threshold, point.direction] for point in points]
    if decimals := _shared_decimals(numbers):
        numbers = [_with_decimals(point, decimals) for point in points]
    texts = list(map(tr.plain, numbers))
    if not signed and all(point.direction == "high" for point in points):
        return texts
    signs = ["≤" if point.direction == "low" else "≥" for point in points]
    return [f"{sign} {text}" for sign, text in zip(signs, texts, strict=True)]


def threshold_text(tr: Translator, point: OperatingPoint) -> str:
    """Return a threshold's label, such as "Threshold 0.5"."""
    return tr("Threshold {}", cut_text(tr, point))


def with_cuts(
    tr: Translator, label: str, points: Mapping[str, OperatingPoint | None], mixed: bool = False
) -> tuple[str, list[str]]:
    """Return an axis label and the models' names, with their thresholds added.

    A threshold that all models share goes into the label; otherwise each goes after its model's
    name. Models that came as labels have no point. `mixed` is for an axis with metrics of scores
    too.
    """
    names = [escape_mathtext(name) for name in points]
    cuts = {None if point is None else cut_text(tr, point) for point in points.values()}
    if len(cuts) > 1:
        by_place = {place: point for place, point in enumerate(points.values()) if point}
        texts = cut_column(tr, list(by_place.values()), signed=True)
        for place, text in zip(by_place, texts, strict=True):
            names[place] += f" ({text})"
        return label, names
    (cut,) = cuts
    if cut is None:
        return label, names
    return tr(
        "{}; classified at threshold {}" if mixed else "{}, at threshold {}", label, cut
    ), names


def amounts_in_words(tr: Translator, cost: Cost) -> str:
    """Return what a false positive and a false negative cost, in words."""
    fp = _amount_in_words(tr, cost.fp)
    fn = _amount_in_words(tr, cost.fn)
    return tr("{} for a false positive and {} for a false negative", fp, fn)


def _amount_in_words(tr: Translator, amount: object) -> str:
    """Return one error's cost, which is a number or has a value for each case."""
    if hasattr(amount, "__len__"):
        return tr("the case's own amount")
    return tr.plain(f"{amount:,g}")
