"""What the plots of curves share: a line for each model, its legend entry and its threshold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from evalplots._canvas import numbers
from evalplots._canvas.callouts import Callout, Callouts
from evalplots._canvas.caption import Caption
from evalplots._canvas.legend import Key
from evalplots._canvas.legend_shape import Entry
from evalplots._canvas.marks import Look, add_band, add_dots, dot_size, next_look, read_line_style
from evalplots._canvas.opening import Content, close_stage
from evalplots._canvas.ruler import plain
from evalplots._canvas.stage import Stage
from evalplots._canvas.style import read_palette
from evalplots._plots.words import AREA_DECIMALS, Words
from evalplots.metrics import (
    ClassMatrices,
    Comparison,
    Confusion,
    Detection,
    Estimate,
    OperatingPoint,
)
from evalplots.metrics._bands import Band
from evalplots.metrics._compare import rules_by_model
from evalplots.metrics._curves import Curve

SomeCurve = TypeVar("SomeCurve", bound=Curve)


class Looks:
    """The palette and the style keywords, checked before any Axes is touched."""

    def __init__(self, names: Any, palette: Any, style: Look) -> None:
        self.style = read_line_style(style)
        self.colors = read_palette(palette, list(names))

    def on(self, stage: Stage) -> Iterator[Look]:
        for color in self.colors:
            yield next_look(stage, self.style.get("color", color)) | self.style


def marked(curves: Mapping[str, SomeCurve], threshold: Any) -> dict[str, SomeCurve]:
    """The curves with their operating points, from one rule or from one for each."""
    if not all(isinstance(curve, Curve) for curve in curves.values()):
        raise ValueError("This plot needs one positive class. Choose it with pos_label=.")
    rules = rules_by_model(threshold, list(curves))
    return {name: curve._marked(rules.get(name)) for name, curve in curves.items()}


def with_terms(content: Content, results: Iterable[Any]) -> Content:
    """With the settings that a legend names once, which all that shares the Axes must share."""
    terms: dict[str, Any] = {}
    for result in results:
        if isinstance(result, Detection):
            name, value = "iou_threshold", result.iou_threshold
        else:
            name, value = "ci", result._confidence.level
        if value is not None and terms.setdefault(name, value) != value:
            raise ValueError(f"These results differ in {name}=, and one legend cannot name both.")
    return replace(content, terms=terms)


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


def has_band(band: bool, result: Any) -> bool:
    """With too few groups, a note stands in for the band."""
    return band and not result._confidence.few_groups


def area_entry(say: Words, line: Artist, name: str, what: str | None, area: Estimate) -> Entry:
    """With no `what`, the legend's title says what the numbers are."""
    brief = numbers.share(area.value, AREA_DECIMALS)
    short = Entry(line, plain(name), say.estimate(area, AREA_DECIMALS), brief)
    if what is None:
        return short
    full = f"{what} {say.estimate(area, AREA_DECIMALS, level=True)}"
    return Entry(line, plain(name), full, f"{what} {brief}", (say.header(what, area.level), short))


def add_entries(stage: Stage, entries: list[Entry], corner: tuple[float, float]) -> Key:
    key = stage.part(Key)
    key.corner = corner
    key.add(stage.ax, entries)
    return key


def shade(stage: Stage, band: Band, color: Any, **look: Any) -> None:
    add_band(stage, band.x, band.low, band.high, color, **look)
    note = Words(stage.lang)("Shaded: pointwise {}", Words(stage.lang).level(band.level))
    stage.part(Caption).add(note)


class Mark(NamedTuple):
    """A threshold's place on a curve, and the values to print if it is the only one."""

    point: OperatingPoint
    xy: tuple[float, float]
    color: Any
    values: Mapping[str, float]


def draw_marks(stage: Stage, marks: Sequence[Mark], align: tuple[float, float]) -> None:
    say = Words(stage.lang)
    shared = len(marks) > 1 and len({mark.point.printed for mark in marks}) == 1
    for point, (x, y), color, values in marks:
        add_dots(
            stage, [x], [y], color, gid="evalplots:threshold", markersize=1.2 * dot_size(stage)
        )
        heading = threshold_text(say, point)
        if shared:
            stage.part(Caption).add(f"● {heading}")
            continue
        lines = [f"{name} {numbers.share(value, AREA_DECIMALS)}" for name, value in values.items()]
        text = "\n".join([heading, *lines]) if len(marks) == 1 else heading
        stage.part(Callouts).items.append(Callout(text, (x, y), align, color=color, brief=heading))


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
