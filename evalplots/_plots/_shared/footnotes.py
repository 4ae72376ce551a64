"""The notes under a plot that qualify its numbers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.axes import finalize_axes
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared.translations import Translator, translator
from evalplots.metrics import (
    Calibration,
    ClassMatrices,
    Comparison,
    Confusion,
    DecisionCurve,
    Detection,
    DetectionErrors,
    Estimate,
    OperatingPoint,
    Subgroups,
)
from evalplots.metrics._comparison.subgroups import UNNAMED

_OF_ONE_MODEL = ("dropped", "softmax")


def close(state: AxesState, results: Mapping[str, Any]) -> Axes:
    """Say what changes the meaning of each named result, and hand back the Axes."""
    tr = state.tr = translator(state)
    notes = {name: caveats(tr, result) for name, result in results.items()}
    for name, own in notes.items():
        for topic, note in own.items():
            is_shared = all(others.get(topic) == note for others in notes.values())
            # A later call may add another model, so a note on one model's input names it.
            is_plain = not name or (is_shared and (len(notes) > 1 or topic not in _OF_ONE_MODEL))
            said = note if is_plain else f"{escape_mathtext(name)}: {note}"
            state.element(Footnote).add(*[said] * bool(note), topic=topic)
    for name, result in results.items():
        if name not in state.terms.get("readers", ()):
            state.points += [(model or name, p) for model, p in _points(result).items() if p]
    state.owners += [tuple(results)] * (len(state.estimates) - len(state.owners))
    return finalize_axes(state, results)


def caveats(tr: Translator, result: Any) -> dict[str, str]:
    """A note for each topic that applies to the result; empty where there is nothing to say."""
    notes: dict[str, str] = {}
    if isinstance(result, Detection | DetectionErrors):
        notes |= scope_of_boxes(tr, result)
    if isinstance(result, DetectionErrors) and result.threshold is not None:
        least = tr.plain(result.threshold)
        if result.is_cut_by_default:
            notes["cut"] = tr("Errors at score ≥ {} (best F1); gains on all boxes", least)
        else:
            notes["cut"] = tr("Boxes with a score under {} are left out", least)
    if isinstance(result, DecisionCurve):
        assumed = tr("Prevalence set to {}", tr.percentage(result.prevalence))
        notes["prevalence"] = assumed if result.fixed_prevalence else ""
    if has_gaps(result):
        notes["gaps"] = tr("No estimate where nobody is followed to the horizon")
    if hasattr(result, "dropped"):
        dropped, groups = (
            result.dropped,
            hasattr(result, "confidence") and result.confidence.few_groups,
        )
        notes["dropped"] = (
            tr("Rows dropped for missing values: {}", tr.count(dropped)) if dropped else ""
        )
        notes["weights"] = tr("Cases are weighted") * result.sample.weighted
        notes["groups"] = tr("No intervals: only {} groups", groups) if groups else ""
    if hasattr(result, "softmax"):
        notes["softmax"] = _softmax_note(tr, result)
    if points := list(filter(None, _points(result).values())):
        notes["chosen"] = tr("Threshold chosen on these data") * any(p.chosen for p in points)
    return notes


def scope_of_boxes(tr: Translator, result: Detection | DetectionErrors) -> dict[str, str]:
    """What a detector's numbers leave out, by topic."""
    notes = dict.fromkeys(["cap", "masks", "lvis"], "")
    if result.max_detections:
        most = tr.count(result.max_detections)
        notes["cap"] = tr("At most {} boxes for each class and image", most)
    if result.has_masks:
        notes["masks"] = tr("Boxes are scored, and not masks")
    if result.is_lvis:
        notes["lvis"] = tr("Only the classes verified in an image count there")
    return notes


def _softmax_note(tr: Translator, result: Any) -> str:
    """It names a comparison's models, unless it holds for all of them."""
    if not result.softmax:
        return ""
    note = tr("Softmax applied to the scores")
    comparison = result.whole if isinstance(result, Subgroups) else result
    if isinstance(comparison, Comparison) and len(comparison.softmax) < len(comparison.scores):
        return tr("{}: {}", escape_mathtext(", ".join(comparison.softmax)), note)
    return note


def has_gaps(result: Any) -> bool:
    """Whether a bin, or the cases above a threshold, are all lost before the horizon."""
    if not (isinstance(result, Calibration | DecisionCurve) and result.sample.horizon):
        return False
    values = result.observed if isinstance(result, Calibration) else result.net_benefit
    return bool(np.isnan(values).any())


def _points(result: Any) -> Mapping[str, OperatingPoint | None]:
    if isinstance(result, ClassMatrices):
        return {name: matrix.point for name, matrix in result.matrices.items()}
    if isinstance(result, Comparison | Subgroups):
        return {name_in(result, model): point for model, point in result.points.items()}
    return {"": getattr(result, "point", None)}


def name_in(result: Any, model: str) -> str:
    """A model's name, or none if it came alone and with none."""
    models = result.overall if isinstance(result, Subgroups) else result.scores
    return "" if list(models) == [UNNAMED] else model


def no_curve(tr: Translator, result: Any, names: str) -> str:
    if result.sample.horizon:
        return tr("No curve, for want of an event or of follow-up to the horizon: {}", names)
    return tr("No curve, as there is only one class: {}", names)


def note_withheld(state: AxesState, estimates: Iterable[Estimate | None]) -> None:
    if any(estimate and estimate.withheld for estimate in estimates):
        state.element(Footnote).add(
            translator(state)("Averages with no interval: classes too small")
        )


def note_never_predicted(state: AxesState, matrices: Mapping[str, Confusion]) -> None:
    for name, matrix in matrices.items():
        if count := matrix.never_predicted:
            note = translator(state)(
                "Precision counts as 0 for {} of the classes, never predicted", count
            )
            state.element(Footnote).add(f"{escape_mathtext(name)}: {note}" if name else note)


def note_absent(state: AxesState, names: Sequence[str]) -> None:
    """Classes with no case get a note, and no row."""
    tr = translator(state)
    if names:
        few = ", ".join(map(tr.of_class, names))
        which = escape_mathtext(few) if len(names) <= 3 else tr("{} classes", len(names))
        state.element(Footnote).add(tr("No cases: {}", which), topic="absent")
    else:
        state.element(Footnote).add(topic="absent")


def ap_label(tr: Translator, result: Detection) -> str:
    is_coco = result.iou_threshold == "coco"
    span = tr.span(tr.plain(0.5), tr.plain(0.95)) if is_coco else tr.plain(f"{result.hit_iou:g}")
    return of_boxes(tr, tr("AP at {} {}", tr("IoU"), span), result)


def of_boxes(tr: Translator, name: str, result: Detection) -> str:
    """A number's name, which says that it is of boxes where it could be taken to be of masks."""
    return tr("Box {}", name) if result.has_masks else name


def cut_text(tr: Translator, point: OperatingPoint, *, signed: bool = False) -> str:
    """A threshold, which always has its sign where low values are the positive ones."""
    return ("≤ " if point.direction == "low" else "≥ " * signed) + tr.plain(point.printed)


def threshold_text(tr: Translator, point: OperatingPoint) -> str:
    return tr("Threshold {}", cut_text(tr, point))


def with_cuts(
    tr: Translator, label: str, points: Mapping[str, OperatingPoint | None], mixed: bool = False
) -> tuple[str, list[str]]:
    """An axis label and the names, with each threshold in the one that it qualifies.

    Models that came as labels have no point. `mixed` is for an axis with metrics of scores too.
    """
    cuts = [point and cut_text(tr, point) for point in points.values()]
    names = [escape_mathtext(name) for name in points]
    if len(set(cuts)) == 1:
        cut = "{}; labels at threshold {}" if mixed else "{}, at threshold {}"
        return tr(cut, label, cuts[0]) if cuts[0] else label, names
    pairs = zip(names, points.values(), strict=True)
    return label, [
        f"{n} ({cut_text(tr, point, signed=True)})" if point else n for n, point in pairs
    ]
