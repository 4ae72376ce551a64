"""The curves of many classes: a few named, the rest faint, and their average."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from evalplots._canvas.artists import ArtistProps, add_line, add_swatch, line_width, next_props
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.state import AxesState
from evalplots._canvas.theme import read_palette
from evalplots._plots._shared.curves import SeriesProps, add_entries, area_entry
from evalplots._plots._shared.footnotes import ap_label, note_absent, note_withheld
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Array
from evalplots.metrics import ClassCurves, Detection, Estimate
from evalplots.metrics._detection.average_precision import steps

_MOST_NAMED = 7
_WORST = 3
Path = tuple[Array, Array]
ByClass = ClassCurves | Detection


def are_by_class(curves: Mapping[str, Any], area: str, **unusable: Any) -> bool:
    """Whether the results have a curve for each class, which some options cannot apply to."""
    kinds = {isinstance(curve, ByClass) for curve in curves.values()}
    if len(kinds) > 1:
        raise ValueError("Some models have one curve and some one for each class. Pass pos_label=.")
    if any(isinstance(c, ClassCurves) and c.area.name != area for c in curves.values()):
        raise TypeError("These curves are of the other kind. Swap plot_roc and plot_pr_curve.")
    for option, value in unusable.items() if True in kinds else ():
        if value is not None and value is not False:
            raise ValueError(f"{option}= needs one curve. Choose a class with pos_label=.")
    return True in kinds


class ClassProps(SeriesProps):
    """A single model's classes take the palette; of several models, each takes one colour."""

    def __init__(self, curves: Mapping[str, ByClass], palette: Any, style: ArtistProps) -> None:
        super().__init__(curves, None if len(curves) == 1 else palette, style)
        if len(curves) == 1:
            self.names = named_classes(*curves.values())
            self.colors = read_palette(palette, self.names)


def named_classes(result: ByClass) -> list[str]:
    areas = {name: float(area) for name, area in result.per_class.items()}
    defined = [name for name, area in areas.items() if not math.isnan(area)]
    return (
        defined if len(defined) <= _MOST_NAMED else sorted(defined, key=areas.__getitem__)[:_WORST]
    )


def paths_of(result: ByClass) -> dict[str, Path]:
    if isinstance(result, ClassCurves):
        return {name: curve.path() for name, curve in result.curves.items()}
    return {name: steps(precision) for name, precision in result.defined_precision.items()}


def draw_by_class(
    state: AxesState,
    curves: Mapping[str, ByClass],
    series_props: SeriesProps,
    metric: str,
    corner: tuple[int, int],
) -> None:
    tr, entries = translator(state), []
    result = next(iter(curves.values()))
    if isinstance(result, Detection):
        header = tr.header(ap_label(tr, result), result.confidence.level)
    else:
        # A lone model's classes have intervals even where their average has none.
        levels = [area.level for own in curves.values() for _, _, area in averages_of(tr, own)]
        level = result.confidence.level if len(curves) == 1 or any(levels) else None
        header = tr.header(tr("AUC") if metric == "auc" else tr("AP"), level)
    entry = partial(area_entry, state, header=header, metric=metric)
    if len(curves) == 1:
        entries = _draw_classes(state, result, list(series_props.on(state)), header, metric)
        color = next_props(state)["color"] if state.results else state.style.text_color
        bold = {"linewidth": 1.4 * line_width(), "zorder": 2.5, "linestyle": "-"}
        own = [series_props.style | {"color": color} | bold]
    else:
        own = list(series_props.on(state))
    averages = []
    for (model, result), props in zip(curves.items(), own, strict=True):
        for i, (name, path, area) in enumerate(averages_of(tr, result)):
            color = state.style.blend(0.55**i, props["color"]) if i else props["color"]
            line = add_line(state, *path, **props | {"color": color})
            averages.append(entry(line, ", ".join(filter(None, [model, name])), area=area))
            note_withheld(state, [area] * isinstance(result, ClassCurves))
    add_entries(state, averages + entries, corner, curves)


def areas_of(result: ByClass) -> dict[str, Estimate]:
    if isinstance(result, Detection):
        return {name: result.estimate(of=name) for name in result.per_class}
    return result.per_class


def averages_of(tr: Translator, result: ByClass) -> list[tuple[str, Path, Estimate]]:
    if isinstance(result, Detection):
        return [(tr("Mean"), steps(result.mean_precision), result.estimate())]
    names = {"macro": "Macro average", "weighted": "Weighted average", "micro": "Micro average"}
    return [(tr(names[kind]), result.outline(kind), area) for kind, area in result.averages.items()]


def _draw_classes(
    state: AxesState, result: ByClass, series_props: Sequence[ArtistProps], header: str, metric: str
) -> list[Entry]:
    tr, paths, named = translator(state), paths_of(result), named_classes(result)
    areas = areas_of(result)
    entries = [
        area_entry(
            state,
            add_line(state, *paths[name], **props),
            tr.of_class(name),
            header,
            metric,
            areas[name],
        )
        for name, props in zip(named, series_props, strict=True)
    ]
    faint = {"color": state.style.blend(0.3), "linewidth": 0.45 * line_width()}
    if rest := [name for name in paths if name not in named]:
        lines = [np.column_stack(paths[name]) for name in rest]
        others = LineCollection(lines, zorder=1.9, gid="evalplots:classes", **faint)
        state.ax.add_collection(others, autolim=False)
        values = [areas[name].value for name in rest]
        span = tr.span(*(tr.score(end(values)) for end in (min, max)))
        handle = add_swatch(state, others, **faint)
        entries.append(Entry(handle, tr("{} other classes, range", len(rest)), {header: span}))
    note_absent(state, [name for name in areas if name not in paths])
    return entries
