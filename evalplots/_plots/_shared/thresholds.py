"""Thresholds in words."""

from collections.abc import Mapping

from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import OperatingPoint
from evalplots.metrics._classification.rules import Cost


def cut_text(tr: Translator, point: OperatingPoint, *, signed: bool = False) -> str:
    """A threshold, which always has its sign where low values are the positive ones."""
    number = tr.plain(point.printed)
    if point.direction == "low":
        return f"≤ {number}"
    return f"≥ {number}" if signed else number


def threshold_text(tr: Translator, point: OperatingPoint) -> str:
    return tr("Threshold {}", cut_text(tr, point))


def with_cuts(
    tr: Translator, label: str, points: Mapping[str, OperatingPoint | None], mixed: bool = False
) -> tuple[str, list[str]]:
    """An axis label and the names, with each threshold in the one that it qualifies.

    Models that came as labels have no point. `mixed` is for an axis with metrics of scores too.
    """
    names = [escape_mathtext(name) for name in points]
    cuts = {None if point is None else cut_text(tr, point) for point in points.values()}
    if len(cuts) > 1:
        for place, point in enumerate(points.values()):
            if point is not None:
                names[place] += f" ({cut_text(tr, point, signed=True)})"
        return label, names
    (cut,) = cuts
    if cut is None:
        return label, names
    return tr("{}; labels at threshold {}" if mixed else "{}, at threshold {}", label, cut), names


def amounts_in_words(tr: Translator, cost: Cost) -> str:
    fp, fn = (
        tr("the case's own amount") if hasattr(amount, "__len__") else tr.plain(f"{amount:,g}")
        for amount in (cost.fp, cost.fn)
    )
    return tr("{} for a false positive and {} for a false negative", fp, fn)
