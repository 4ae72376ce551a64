"""What the plots of curves share: a line for each model, its legend entry and its threshold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import blended_transform_factory

from evalplots._canvas import artists
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import BLANK_GID, AutoLegend, Entry
from evalplots._canvas.elements.side_axes import TopStrip
from evalplots._canvas.elements.weights import LineWeights
from evalplots._canvas.layout.context import Words
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.theme import read_palette
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.arguments import NamedResults
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import cut_text, no_curve, threshold_text
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Array
from evalplots._validation import noted
from evalplots.metrics import Detection, Estimate, OperatingPoint
from evalplots.metrics._classification.curves import Curve
from evalplots.metrics._estimates.bands import Band


class SeriesProps:
    """The palette and the style keywords, checked before any Axes is touched."""

    def __init__(self, names: Any, palette: Any, style: artists.ArtistProps) -> None:
        self.style = artists.read_line_style(style)
        self.names = list(names)
        self.colors = read_palette(palette, self.names)

    def on(self, state: AxesState) -> Iterator[artists.ArtistProps]:
        state.element(LineWeights).given |= self.style.keys()
        for name, color in zip(self.names, self.colors, strict=True):
            yield artists.next_props(state, name, self.style.get("color", color)) | self.style


def mark(curves: NamedResults[Any]) -> None:
    """Give each curve the operating point of its rule."""
    if not all(isinstance(curve, Curve | Detection) for curve in curves.values()):
        raise ValueError("This plot needs one positive class. Choose it with pos_label=.")
    for name, curve in curves.items():
        with noted(f"This happened for the model {name!r}." * (len(curves) > 1)):
            curves[name] = curve.marked(curves.rules[name])


def with_terms(spec: AxesSpec, results: Iterable[Any]) -> AxesSpec:
    """With the settings that a legend names once, which all that shares the Axes must share."""
    terms: dict[str, Any] = {}
    for result in (results := list(results)):
        own = {"iou_threshold": result.iou_threshold} if isinstance(result, Detection) else {}
        for name, value in (own | {"ci": result.confidence.level}).items():
            if value is not None and terms.setdefault(name, value) != value:
                raise ValueError(
                    f"These results differ in {name}=, and one legend cannot name both."
                )
    return with_horizon(replace(spec, terms=terms), results)


def with_horizon(spec: AxesSpec, results: Iterable[Any]) -> AxesSpec:
    """An axis label names the one horizon of censored outcomes; several are in the legend."""
    samples = [result.sample for result in results if hasattr(result, "dropped")]
    horizons = {sample.horizon and sample.horizon[:2] for sample in samples}
    if not any(horizon and horizon[0] for horizon in horizons):
        return spec
    return replace(
        spec, terms={**spec.terms, "horizon": horizons.pop() if len(horizons) == 1 else "several"}
    )


def at_horizon(state: AxesState, label: str) -> str:
    horizon, tr = state.terms.get("horizon"), translator(state)
    return tr("{} at {}", label, tr.time(*horizon)) if isinstance(horizon, tuple) else label


def has_band(band: bool, result: Any) -> bool:
    """With too few groups, a note stands in for the band."""
    return band and not result.confidence.few_groups


def check_no_band_of_folds(band: bool, curves: Iterable[Any]) -> None:
    if band and any(curve.folds for curve in curves):
        raise ValueError("With folds=, the shading is the folds' spread. Leave out band=.")


def area_entry(
    state: AxesState, line: Artist, name: str, header: str, metric: str, area: Estimate
) -> Entry:
    return Entry(line, escape_mathtext(name), {header: printed(state, metric, area)})


def number_row(state: AxesState, name: str, header: str, words: Words) -> Entry:
    """A row of a legend that stands for no artist."""
    handle = artists.add_line(state, [], [], linestyle="none", marker="none", gid=BLANK_GID)
    return Entry(handle, name, {header: words})


def add_entries(
    state: AxesState,
    entries: Sequence[Entry],
    corner: tuple[float, float] | None,
    results: Any = None,
) -> None:
    """With no `corner` to try first, the legend goes below. `results` may be of subgroups."""
    if (by := getattr(results, "by", None)) is not None:
        entries = _with_sizes(state, list(entries), results)
    key, state.tr = state.element(AutoLegend), translator(state)
    key.corner = corner
    key.add(entries)
    if by and (legend := state.ax.get_legend()) and not legend.get_title().get_text():
        legend.set_title(escape_mathtext(by))


def _with_sizes(state: AxesState, entries: list[Entry], results: NamedResults[Any]) -> list[Entry]:
    """Each subgroup's first row gets its events and cases."""
    tr, start = translator(state), 0
    for name, result in results.items():
        own = escape_mathtext(name) + ", "
        start = next(
            i for i in range(start, len(entries)) if f"{entries[i].name}, ".startswith(own)
        )
        entry = entries[start]
        entries[start] = replace(
            entry, cells=size_cell(tr, result.sample) | {**entry.cells}, alone=()
        )
        start += 1
    state.terms |= {"by": results.by, "models": results.models, "left out": results.left_out}
    if results.left_out:
        note = no_curve(tr, next(iter(results.values())), ", ".join(results.left_out))
        state.element(Footnote).add(escape_mathtext(note))
    return entries


def size_cell(tr: Translator, sample: Sample) -> dict[str, Words]:
    cases = tr.count(sample.cases or 0)
    if sample.events is None:
        return {"n": cases}
    return {tr("Events/N"): f"{tr.count(sample.events)}/{cases}"}


def draw_folds(state: AxesState, curve: Curve, props: artists.ArtistProps) -> Line2D:
    """Each fold's curve, faint, behind their mean and its standard deviation."""
    faint = props | {"linewidth": 0.45 * props["linewidth"], "alpha": 0.4, "gid": "evalplots:fold"}
    for fold in (curve.folds or {}).values():
        artists.add_line(state, *fold.path(), **faint)
    x, mean, spread = curve.fold_spread()
    artists.add_band(state, x, (mean - spread).clip(0), (mean + spread).clip(max=1), props["color"])
    return artists.add_line(state, x, mean, **props)


def folds_cell(tr: Translator, area: str, curve: Any) -> dict[str, Words]:
    """`area` is "auc" or "average_precision"."""
    name = tr("AUC") if area == "auc" else tr("AP")
    header = f"{name} ({tr('mean ± SD, {} folds', len(curve.folds))})"
    return {header: " ± ".join(map(tr.score, getattr(curve, f"fold_{area}")))}


def draw_reader(
    state: AxesState, x: tuple[str, Estimate], y: tuple[str, Estimate], color: Any
) -> Artist:
    """A model that gave only labels: a point with two metrics' intervals. Specificity runs left."""
    across, up = (np.array([e.value, e.low, e.high]) for _, e in (x, y))
    across = 1 - across if x[0] == "specificity" else across
    segments = np.array(
        [[(end, up[0]) for end in across[1:]], [(across[0], end) for end in up[1:]]]
    )
    bars = LineCollection(list(segments[np.isfinite(segments).all(axis=(1, 2))]), colors=[color])
    bars.set(linewidth=0.6 * artists.line_width(), zorder=2.5, gid="evalplots:intervals")
    state.ax.add_collection(bars, autolim=False)
    state.estimates += [x, y]
    earlier = sum(line.get_gid() == "evalplots:dots" for line in state.ax.lines)
    marker = artists.MARKERS[1:][earlier % 9]  # a circle marks a threshold
    size = 1.4 * artists.dot_size()
    return artists.add_dots(state, across[:1], up[:1], color, marker=marker, markersize=size)


def shade(state: AxesState, name: str, band: Band, color: Any, **props: Any) -> None:
    state.shaded.append(name)
    artists.add_band(state, band.x, band.low, band.high, color, **props)


def draw_strip(
    state: AxesState, edges: Array, counts: Sequence[Array], colors: Sequence[Any]
) -> None:
    """A histogram above the Axes; of two, the second hangs downward."""
    strip, base = state.add(TopStrip(state.ax)).ax, np.full(len(edges) - 1, 0.5 * (len(counts) - 1))
    transform = blended_transform_factory(state.ax.transData, strip.transAxes)
    gap = 0.12 * np.diff(edges)
    left, right = edges[:-1] + gap, edges[1:] - gap
    for own, way, color in zip(counts, (1, -1), colors, strict=False):
        # On a root scale, so that a spike at one end leaves the rest visible.
        tips = base + way * (1 - base) * np.sqrt(own / (own.max() or 1))
        corners = np.column_stack([left, base, left, tips, right, tips, right, base])
        bars = PolyCollection(list(corners[own > 0].reshape(-1, 4, 2)), transform=transform)
        bars.set(facecolor=color, linewidth=0, snap=False, gid="evalplots:histogram")
        strip.add_collection(bars, autolim=False)


def label_line(
    state: AxesState, text: str, anchors: Any, align: tuple[float, float], **options: Any
) -> None:
    """Name a reference line on the line, as near to the first anchor as there is room."""
    look: dict[str, Any] = {"color": state.style.quiet, "gap": 0.2, "note": text} | options
    state.element(Callouts).items.append(Callout([text], anchors, align, **look))


def label_threshold(
    state: AxesState, point: OperatingPoint, top: float, color: Any, name: str = ""
) -> None:
    """Draw a line up from a threshold on the x axis, and name it."""
    own = {} if color is None else {"color": color}
    if artists.first_time(state, "threshold", point.printed):
        artists.add_guide(state, [point.threshold] * 2, [0, top], **own)
        anchors = [(point.threshold, top * y) for y in np.linspace(0.04, 0.96, 16)]
        text = threshold_text(translator(state), point)
        note = ": ".join(filter(None, [escape_mathtext(name), text]))
        label_line(state, text, anchors, (0, 0), note=note, **own)


class Mark(NamedTuple):
    """A threshold's place on a curve, and the values to print if it is the only one."""

    point: OperatingPoint
    xy: tuple[float, float]
    color: Any
    values: Mapping[str, str]


def draw_marks(
    state: AxesState,
    marks: Mapping[str, Mark],
    align: tuple[float, float],
    models: Mapping[str, str] | None = None,
) -> None:
    """`models` has each subgroup's model, whose one threshold is said once."""
    tr, labels = translator(state), state.element(Callouts).items
    for name, (point, (x, y), color, values) in marks.items():
        size = 1.2 * artists.dot_size()
        artists.add_dots(state, [x], [y], color, gid="evalplots:threshold", markersize=size)
        heading, brief = threshold_text(tr, point), cut_text(tr, point, signed=True)
        lines = [f"{k} {v}" for k, v in values.items()]
        is_only = len(marks) == 1 and not state.results
        labels.append(
            Callout(
                [heading, brief] if is_only else [brief],
                (x, y),
                align,
                gap=0.5,
                color=None if color == "none" else color,
                is_dot=True,
                note=f"● {escape_mathtext(name)} {brief}" if name else f"● {heading}",
                alone="\n".join([heading, *lines]) if is_only else "",
            )
        )
    if len(marks) > 1 and len({mark.point.printed for mark in marks.values()}) == 1:
        del labels[-len(marks) :]
        state.element(Footnote).add(f"● {heading}")
    elif len(marks) > 1 and models:
        del labels[-len(marks) :]
        for name, own in marks.items():
            cut = cut_text(tr, own.point, signed=True)
            state.element(Footnote).add(f"● {escape_mathtext(models[name])} {cut}")
