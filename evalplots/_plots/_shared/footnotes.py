"""The notes under a plot that qualify its numbers."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from matplotlib.axes import Axes

from evalplots._canvas.axes import finalize_axes
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import (
    ClassMatrices,
    Comparison,
    Confusion,
    Detection,
    Estimate,
    OperatingPoint,
)


def close(state: AxesState, results: Mapping[str, Any]) -> Axes:
    """Say what changes the meaning of each named result, and hand back the Axes."""
    tr = Translator(state.lang)
    notes = {name: list(caveats(tr, result)) for name, result in results.items()}
    for name, own in notes.items():
        for note in own:
            is_shared = all(note in others for others in notes.values())
            # A later call may add another model, so the count of dropped rows names its own.
            is_plain = not name or (
                is_shared and (len(notes) > 1 or not any(map(str.isdigit, note)))
            )
            state.element(Footnote).add(
                note if is_plain else f"{escape_mathtext(name)}: {note}", apart=True
            )
    return finalize_axes(state, results.values())


def caveats(tr: Translator, result: Any) -> Iterator[str]:
    if isinstance(result, Detection) and result.max_detections is not None:
        yield tr("At most {} boxes for each class and image", f"{result.max_detections:,}")
    if dropped := getattr(result, "dropped", 0):
        yield tr("Rows dropped for missing values: {}", f"{dropped:,}")
    if hasattr(result, "confidence") and (groups := result.confidence.few_groups):
        yield tr("No intervals: only {} groups", groups)
    if any(point and point.chosen for point in _points(result)):
        yield tr("Threshold chosen on these data")


def _points(result: Any) -> Iterable[OperatingPoint | None]:
    if isinstance(result, ClassMatrices):
        return [matrix.point for matrix in result.matrices.values()]
    return (
        result.points.values()
        if isinstance(result, Comparison)
        else [getattr(result, "point", None)]
    )


def note_withheld(state: AxesState, estimates: Iterable[Estimate | None]) -> None:
    if any(estimate and estimate.withheld for estimate in estimates):
        state.element(Footnote).add(
            Translator(state.lang)("Averages with no interval: classes too small")
        )


def note_never_predicted(state: AxesState, matrices: Mapping[str, Confusion]) -> None:
    for name, matrix in matrices.items():
        if count := matrix.never_predicted:
            note = Translator(state.lang)(
                "Precision counts as 0 for {} of the classes, never predicted", count
            )
            state.element(Footnote).add(f"{escape_mathtext(name)}: {note}" if name else note)


def threshold_text(tr: Translator, point: OperatingPoint) -> str:
    return tr("Threshold {}", point.printed.replace("-", "−"))


def note_cuts(state: AxesState, points: Mapping[str, OperatingPoint | None]) -> None:
    """Say where scores were cut into labels. Those that came as labels have no point."""
    tr = Translator(state.lang)
    cuts = {name: point.printed.replace("-", "−") for name, point in points.items() if point}
    if len(set(cuts.values())) == 1:
        wording = "Threshold {}" if len(cuts) == len(points) else "Scores cut at {}"
        state.element(Footnote).add(tr(wording, next(iter(cuts.values()))))
    elif cuts:
        state.element(Footnote).add(
            *(f"{escape_mathtext(name)} ≥ {cut}" for name, cut in cuts.items())
        )
