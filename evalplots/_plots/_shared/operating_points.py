"""Thresholds and readers among curves: their marks, and where their numbers are printed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from evalplots._canvas.artists import MARKERS, add_dots, add_guide, dot_size, first_time, line_width
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import AutoLegend
from evalplots._canvas.layout.context import LayoutElement, Words
from evalplots._canvas.state import AxesState, is_alone
from evalplots._plots._shared.curves import label_line
from evalplots._plots._shared.estimates import printed, record_estimate
from evalplots._plots._shared.footnotes import named_note
from evalplots._plots._shared.layer import is_first_layer
from evalplots._plots._shared.thresholds import cut_column, cut_text, threshold_text
from evalplots._plots._shared.translations import Translator, translator
from evalplots.metrics import Estimate, OperatingPoint

_SHARED_THRESHOLD = "shared threshold"  # the topic of its footnote
_ABBREVIATIONS = {"sensitivity": "Sens.", "specificity": "Spec.", "precision": "Prec."}


class Mark(NamedTuple):
    """A threshold's place on a curve, and the values to print if it is the only one."""

    point: OperatingPoint
    xy: tuple[float, float]
    curve: Line2D
    values: Mapping[str, str]
    has_dot: bool = True


class OperatingPoints(LayoutElement):
    """The thresholds and readers of all calls on an Axes, each by its handle in the legend."""

    def __init__(self) -> None:
        self.thresholds: dict[Artist, OperatingPoint] = {}
        self.readers: dict[Artist, Mapping[str, Estimate]] = {}  # the two rates of each
        self.labels: list[Callout] = []  # of the thresholds, while nothing else gives them

    def withdraw_labels(self, state: AxesState) -> None:
        """Take the thresholds' labels off the Axes."""
        for label in self.labels:
            state.element(Callouts).withdraw(label, state.overrides)
        self.labels = []


def draw_reader(state: AxesState, rates: Mapping[str, Estimate], color: Any) -> Artist:
    """Draw a model that gave only labels: a point, with the intervals of its x and y metrics."""
    x_rate, y_rate = rates.values()
    x, x_ends = x_rate.value, [x_rate.low, x_rate.high]
    y, y_ends = y_rate.value, [y_rate.low, y_rate.high]
    if "specificity" in rates:  # whose axis is the false positive rate
        x = 1 - x
        x_ends = [1 - end for end in x_ends]
    horizontal = [(end, y) for end in x_ends]
    vertical = [(x, end) for end in y_ends]
    defined = [bar for bar in (horizontal, vertical) if np.isfinite(bar).all()]
    bars = LineCollection(defined, colors=[color])
    bars.set(linewidth=0.6 * line_width(), zorder=2.5, gid="evalplots:intervals")
    state.ax.add_collection(bars, autolim=False)
    for metric, rate in rates.items():
        record_estimate(state, metric, rate)

    earlier = sum(line.get_gid() == "evalplots:dots" for line in state.ax.lines)
    markers = MARKERS[1:]  # a circle marks a threshold
    look = {"marker": markers[earlier % len(markers)], "markersize": 1.4 * dot_size()}
    dot = add_dots(state, [x], [y], color, **look)
    state.element(OperatingPoints).readers[dot] = rates
    return dot


def draw_threshold_line(
    state: AxesState, point: OperatingPoint, top: float, color: Any = None, name: str = ""
) -> Callout | None:
    """Draw a line from a threshold on the x axis up to `top`, and return its label.

    Return None if the line is there already. `name` is the model's, for the footnote that stands
    in if the label has no room.
    """
    if not first_time(state, "threshold", point.printed):
        return None
    tint = {} if color is None else {"color": color}
    add_guide(state, [point.threshold, point.threshold], [0, top], **tint)
    anchors = [(point.threshold, top * y) for y in np.linspace(0.04, 0.96, 16)]
    text = threshold_text(translator(state), point)
    return label_line(state, text, anchors, (0, 0), note=named_note(name, text), **tint)


def draw_marks(
    state: AxesState,
    marks: Mapping[str, Mark],
    align: tuple[float, float],
    *,
    is_clinical: bool = False,
) -> None:
    """Draw a dot at each series' threshold, and print the numbers of thresholds and readers.

    A lone threshold has a label, one that several curves share has a note, and different ones have
    a column. If `is_clinical`, several also have their sensitivity and specificity, for which only
    a figure of one panel has room. The legend must have its rows already.
    """
    tr = translator(state)
    on_axes = state.element(OperatingPoints)
    is_only = len(marks) == 1 and is_first_layer(state) and not on_axes.readers
    for name, mark in marks.items():
        x, y = mark.xy
        color = mark.curve.get_color() if mark.has_dot else "none"
        add_dots(state, [x], [y], color, gid="evalplots:threshold", markersize=1.2 * dot_size())
        label = _callout(tr, name, mark, align, is_only)
        state.element(Callouts).items.append(label)
        on_axes.labels.append(label)
        on_axes.thresholds[mark.curve] = mark.point

    cuts = [cut_text(tr, point) for point in on_axes.thresholds.values()]
    state.element(Footnote).topics.pop(_SHARED_THRESHOLD, None)
    if len(cuts) > 1 and len(set(cuts)) == 1:
        on_axes.withdraw_labels(state)
        note = tr("Circles mark threshold {}", cuts[0])
        state.element(Footnote).add(note, topic=_SHARED_THRESHOLD)
    tabulate_thresholds(state)
    has_room = is_alone(state.ax) and state.element(AutoLegend).choice is not False
    if on_axes.readers or (is_clinical and len(cuts) > 1 and has_room):
        _tabulate_rates(state)


def tabulate_thresholds(state: AxesState) -> None:
    """If an Axes' thresholds differ, move them from their labels to a column of the legend."""
    tr = translator(state)
    on_axes = state.element(OperatingPoints)
    legend = state.element(AutoLegend)
    points = on_axes.thresholds
    if legend.choice is False or len({cut_text(tr, point) for point in points.values()}) < 2:
        return
    on_axes.withdraw_labels(state)
    for handle, cut in zip(points, cut_column(tr, list(points.values())), strict=True):
        legend.add_cells(handle, {tr("Threshold"): cut})


def _tabulate_rates(state: AxesState) -> None:
    """Give the legend the two rates of each reader, and of each curve's threshold."""
    on_axes = state.element(OperatingPoints)
    is_roc = state.spec.kind == "roc"
    metrics = ("sensitivity", "specificity") if is_roc else ("recall", "precision")
    rates_by_handle = dict(on_axes.readers)
    for handle, point in on_axes.thresholds.items():
        rates_by_handle[handle] = {metric: getattr(point, metric) for metric in metrics}
    for handle, rates in rates_by_handle.items():
        cells = rate_cells(state, {metric: rates[metric] for metric in metrics})
        state.element(AutoLegend).add_cells(handle, cells)


def rate_cells(state: AxesState, rates: Mapping[str, Estimate]) -> dict[str, Words]:
    """Return rates by their headers, without the intervals, for which a row has no room."""
    tr = translator(state)
    cells: dict[str, Words] = {}
    for metric, rate in rates.items():
        header = tr.metric(metric)
        cells[header] = printed(state, metric, Estimate(rate.value))
        if metric in _ABBREVIATIONS:
            state.element(AutoLegend).abbreviations[header] = tr(_ABBREVIATIONS[metric])
    return cells


def _callout(
    tr: Translator, name: str, mark: Mark, align: tuple[float, float], is_only: bool
) -> Callout:
    """Return the label of a threshold's dot. The only one on its Axes has room for more words."""
    heading = threshold_text(tr, mark.point)
    brief = cut_text(tr, mark.point, signed=True)
    values = [f"{metric} {value}" for metric, value in mark.values.items()]
    return Callout(
        [heading, brief] if is_only else [brief],
        mark.xy,
        align,
        gap=0.5,
        color=mark.curve.get_color() if mark.has_dot else None,
        is_dot=True,
        note=named_note(name, heading),
        alone="\n".join([heading, *values]) if is_only else "",
    )
