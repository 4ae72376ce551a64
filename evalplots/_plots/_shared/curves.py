"""What the plots of curves share: a line for each model, its legend entry and its threshold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from matplotlib.artist import Artist

from evalplots._canvas import artists
from evalplots._canvas.axes import AxesSpec
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import AutoLegend
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.theme import read_palette
from evalplots._plots._shared import numbers
from evalplots._plots._shared.footnotes import threshold_text
from evalplots._plots._shared.translations import AREA_DECIMALS, Translator
from evalplots.metrics import Detection, Estimate, OperatingPoint
from evalplots.metrics._classification.curves import Curve
from evalplots.metrics._classification.thresholds import rules_by_model
from evalplots.metrics._estimates.bands import Band

SomeCurve = TypeVar("SomeCurve", bound=Curve)


class SeriesProps:
    """The palette and the style keywords, checked before any Axes is touched."""

    def __init__(self, names: Any, palette: Any, style: artists.ArtistProps) -> None:
        self.style = artists.read_line_style(style)
        self.colors = read_palette(palette, list(names))

    def on(self, state: AxesState) -> Iterator[artists.ArtistProps]:
        for color in self.colors:
            yield artists.next_props(state, self.style.get("color", color)) | self.style


def marked(curves: Mapping[str, SomeCurve], threshold: Any) -> dict[str, SomeCurve]:
    """The curves with their operating points, from one rule or from one for each."""
    if not all(isinstance(curve, Curve) for curve in curves.values()):
        raise ValueError("This plot needs one positive class. Choose it with pos_label=.")
    rules = rules_by_model(threshold, list(curves))
    return {name: curve.marked(rules.get(name)) for name, curve in curves.items()}


def with_terms(spec: AxesSpec, results: Iterable[Any]) -> AxesSpec:
    """With the settings that a legend names once, which all that shares the Axes must share."""
    terms: dict[str, Any] = {}
    for result in results:
        if isinstance(result, Detection):
            name, value = "iou_threshold", result.iou_threshold
        else:
            name, value = "ci", result.confidence.level
        if value is not None and terms.setdefault(name, value) != value:
            raise ValueError(f"These results differ in {name}=, and one legend cannot name both.")
    return replace(spec, terms=terms)


def has_band(band: bool, result: Any) -> bool:
    """With too few groups, a note stands in for the band."""
    return band and not result.confidence.few_groups


def area_entry(tr: Translator, line: Artist, name: str, what: str | None, area: Estimate) -> Entry:
    """With no `what`, the legend's title says what the numbers are."""
    brief = numbers.proportion(area.value, AREA_DECIMALS)
    short = Entry(line, escape_mathtext(name), tr.estimate(area, AREA_DECIMALS), brief)
    if what is None:
        return short
    full = f"{what} {tr.estimate(area, AREA_DECIMALS, level=True)}"
    return Entry(
        line, escape_mathtext(name), full, f"{what} {brief}", (tr.header(what, area.level), short)
    )


def add_entries(state: AxesState, entries: list[Entry], corner: tuple[float, float]) -> AutoLegend:
    key = state.element(AutoLegend)
    key.corner = corner
    key.add(state.ax, entries)
    return key


def shade(state: AxesState, band: Band, color: Any, **props: Any) -> None:
    artists.add_band(state, band.x, band.low, band.high, color, **props)
    note = Translator(state.lang)("Shaded: pointwise {}", Translator(state.lang).level(band.level))
    state.element(Footnote).add(note)


class Mark(NamedTuple):
    """A threshold's place on a curve, and the values to print if it is the only one."""

    point: OperatingPoint
    xy: tuple[float, float]
    color: Any
    values: Mapping[str, float]


def draw_marks(state: AxesState, marks: Sequence[Mark], align: tuple[float, float]) -> None:
    tr = Translator(state.lang)
    shared = len(marks) > 1 and len({mark.point.printed for mark in marks}) == 1
    for point, (x, y), color, values in marks:
        size = 1.2 * artists.dot_size(state)
        artists.add_dots(state, [x], [y], color, gid="evalplots:threshold", markersize=size)
        heading = threshold_text(tr, point)
        if shared:
            state.element(Footnote).add(f"● {heading}")
            continue
        lines = [
            f"{name} {numbers.proportion(value, AREA_DECIMALS)}" for name, value in values.items()
        ]
        text = "\n".join([heading, *lines]) if len(marks) == 1 else heading
        state.element(Callouts).items.append(
            Callout(text, (x, y), align, color=color, brief=heading)
        )
