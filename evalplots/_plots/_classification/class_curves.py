"""The curves of many classes: a few named, the rest faint, and their average."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from evalplots._canvas.artists import DASHES, ArtistProps, add_line, line_width, next_props
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.theme import read_palette
from evalplots._plots._shared import numbers
from evalplots._plots._shared.curves import SeriesProps, add_entries, area_entry
from evalplots._plots._shared.footnotes import note_withheld
from evalplots._plots._shared.translations import AREA_DECIMALS, Translator
from evalplots._typing import Array
from evalplots.metrics import ClassCurves, Detection, Estimate
from evalplots.metrics._vision.detection import steps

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
            self.colors = read_palette(palette, named_classes(*curves.values()))


def named_classes(result: ByClass) -> list[str]:
    areas = {name: float(area) for name, area in result.per_class.items()}
    defined = [name for name, area in areas.items() if not math.isnan(area)]
    return defined if len(areas) <= _MOST_NAMED else sorted(defined, key=areas.__getitem__)[:_WORST]


def paths_of(result: ByClass) -> dict[str, Path]:
    if isinstance(result, ClassCurves):
        return {name: curve.path() for name, curve in result.curves.items()}
    return {name: steps(precision) for name, precision in result.defined_precision.items()}


def draw_by_class(
    state: AxesState,
    curves: Mapping[str, ByClass],
    series_props: SeriesProps,
    what: str,
    corner: tuple[int, int],
) -> None:
    tr, entries = Translator(state.lang), []
    if len(curves) == 1:
        ((model, result),) = curves.items()
        entries = _draw_classes(state, result, list(series_props.on(state)))
        bold = {"linewidth": 1.5 * line_width(state), "zorder": 2.5}
        own = [series_props.style | {"color": state.style.text_color, "linestyle": "-"} | bold]
        if state.results:  # a further model's average must differ from the first's
            own = [own[0] | {"color": next_props(state)["color"]}]
    else:
        own = list(series_props.on(state))
    averages, level = [], None
    for (model, result), props in zip(curves.items(), own, strict=True):
        for i, (name, path, area) in enumerate(_averages(tr, result)):
            line = add_line(state, *path, **props | ({"linestyle": DASHES[i]} if i else {}))
            averages.append(
                area_entry(tr, line, ", ".join(filter(None, [model, name])), None, area)
            )
            level = area.level or level
            note_withheld(state, [area])
    key = add_entries(state, averages + entries, corner)
    if isinstance(result, ClassCurves) and len(curves) == 1:
        level = result.confidence.level  # the classes have their intervals in any case
    if isinstance(result, Detection):
        what = tr("AP at {} {}", tr("IoU"), f"{result.iou_threshold:g}")
    key.title = key.title or tr.header(what, level)


def _averages(tr: Translator, result: ByClass) -> list[tuple[str, Path, Estimate]]:
    if isinstance(result, Detection):
        return [(tr("Mean"), steps(result.mean_precision), Estimate(result.mean_ap))]
    names = {"macro": "Macro average", "weighted": "Weighted average", "micro": "Micro average"}
    return [(tr(names[kind]), result.outline(kind), area) for kind, area in result.averages.items()]


def _draw_classes(
    state: AxesState, result: ByClass, series_props: Sequence[ArtistProps]
) -> list[Entry]:
    tr, paths, named = Translator(state.lang), paths_of(result), named_classes(result)
    areas = {n: a if isinstance(a, Estimate) else Estimate(a) for n, a in result.per_class.items()}
    entries = [
        area_entry(tr, add_line(state, *paths[name], **props), tr.of_class(name), None, areas[name])
        for name, props in zip(named, series_props, strict=True)
    ]
    faint = {"color": state.style.blend(0.3), "linewidth": 0.45 * line_width(state)}
    if rest := [name for name in paths if name not in named]:
        lines = [np.column_stack(paths[name]) for name in rest]
        others = LineCollection(lines, zorder=1.9, gid="evalplots:classes", **faint)
        state.ax.add_collection(others, autolim=False)
        values = [areas[name].value for name in rest]
        span = tr.span(*(numbers.proportion(end(values), AREA_DECIMALS) for end in (min, max)))
        handle = add_line(state, [], [], linestyle="-", **faint)
        entries.append(Entry(handle, tr("{} other classes", len(rest)), span))
    if absent := [name for name in areas if name not in paths]:
        name = (
            escape_mathtext(", ".join(map(tr.of_class, absent)))
            if len(absent) <= 2
            else tr("{} classes", len(absent))
        )
        entries.append(Entry(add_line(state, [], [], linestyle="none"), name, numbers.DASH))
    return entries
