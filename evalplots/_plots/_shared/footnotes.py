"""The notes under a plot that qualify its numbers."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from matplotlib.axes import Axes

from evalplots._canvas.axes import close_stage
from evalplots._canvas.elements.footnote import Caption
from evalplots._canvas.state import Stage
from evalplots._canvas.text import plain
from evalplots._plots._shared.translations import Words
from evalplots.metrics import (
    ClassMatrices,
    Comparison,
    Confusion,
    Detection,
    Estimate,
    OperatingPoint,
)


def close(stage: Stage, results: Mapping[str, Any]) -> Axes:
    """Say what changes the meaning of each named result, and hand back the Axes."""
    say = Words(stage.lang)
    notes = {name: list(caveats(say, result)) for name, result in results.items()}
    for name, own in notes.items():
        for note in own:
            is_shared = all(note in others for others in notes.values())
            # A later call may add another model, so the count of dropped rows names its own.
            is_plain = not name or (
                is_shared and (len(notes) > 1 or not any(map(str.isdigit, note)))
            )
            stage.part(Caption).add(note if is_plain else f"{plain(name)}: {note}", apart=True)
    return close_stage(stage, results.values())


def caveats(say: Words, result: Any) -> Iterator[str]:
    if isinstance(result, Detection) and result.max_detections is not None:
        yield say("At most {} boxes for each class and image", f"{result.max_detections:,}")
    if dropped := getattr(result, "dropped", 0):
        yield say("Rows dropped for missing values: {}", f"{dropped:,}")
    if hasattr(result, "_confidence") and (groups := result._confidence.few_groups):
        yield say("No intervals: only {} groups", groups)
    if any(point and point.chosen for point in _points(result)):
        yield say("Threshold chosen on these data")


def _points(result: Any) -> Iterable[OperatingPoint | None]:
    if isinstance(result, ClassMatrices):
        return [matrix.point for matrix in result.matrices.values()]
    return (
        result.points.values()
        if isinstance(result, Comparison)
        else [getattr(result, "point", None)]
    )


def note_withheld(stage: Stage, estimates: Iterable[Estimate | None]) -> None:
    if any(estimate and estimate._withheld for estimate in estimates):
        stage.part(Caption).add(Words(stage.lang)("Averages with no interval: classes too small"))


def note_never_predicted(stage: Stage, matrices: Mapping[str, Confusion]) -> None:
    for name, matrix in matrices.items():
        if count := matrix._never_predicted:
            note = Words(stage.lang)(
                "Precision counts as 0 for {} of the classes, never predicted", count
            )
            stage.part(Caption).add(f"{plain(name)}: {note}" if name else note)


def threshold_text(say: Words, point: OperatingPoint) -> str:
    return say("Threshold {}", point.printed.replace("-", "−"))


def note_cuts(stage: Stage, points: Mapping[str, OperatingPoint | None]) -> None:
    """Say where scores were cut into labels. Those that came as labels have no point."""
    say = Words(stage.lang)
    cuts = {name: point.printed.replace("-", "−") for name, point in points.items() if point}
    if len(set(cuts.values())) == 1:
        wording = "Threshold {}" if len(cuts) == len(points) else "Scores cut at {}"
        stage.part(Caption).add(say(wording, next(iter(cuts.values()))))
    elif cuts:
        stage.part(Caption).add(*(f"{plain(name)} ≥ {cut}" for name, cut in cuts.items()))
