"""The curves of many classes: a few named, the rest faint, and their average."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from evalplots._canvas.artists import DASHES, Look, add_line, line_width, next_look
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import Stage
from evalplots._canvas.text import plain
from evalplots._canvas.theme import read_palette
from evalplots._plots._shared import numbers
from evalplots._plots._shared.curves import Looks, add_entries, area_entry
from evalplots._plots._shared.footnotes import note_withheld
from evalplots._plots._shared.translations import AREA_DECIMALS, Words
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
    if any(isinstance(c, ClassCurves) and c._area.name != area for c in curves.values()):
        raise TypeError("These curves are of the other kind. Swap plot_roc and plot_pr_curve.")
    for option, value in unusable.items() if True in kinds else ():
        if value is not None and value is not False:
            raise ValueError(f"{option}= needs one curve. Choose a class with pos_label=.")
    return True in kinds


class ClassLooks(Looks):
    """A single model's classes take the palette; of several models, each takes one colour."""

    def __init__(self, curves: Mapping[str, ByClass], palette: Any, style: Look) -> None:
        super().__init__(curves, None if len(curves) == 1 else palette, style)
        if len(curves) == 1:
            self.colors = read_palette(palette, named_classes(*curves.values()))


def named_classes(result: ByClass) -> list[str]:
    areas = {name: float(area) for name, area in result.per_class.items()}
    defined = [name for name, area in areas.items() if not math.isnan(area)]
    return defined if len(areas) <= _MOST_NAMED else sorted(defined, key=areas.__getitem__)[:_WORST]


def paths_of(result: ByClass) -> dict[str, Path]:
    if isinstance(result, ClassCurves):
        return {name: curve._path() for name, curve in result.curves.items()}
    return {name: steps(precision) for name, precision in result._defined.items()}


def draw_by_class(
    stage: Stage, curves: Mapping[str, ByClass], looks: Looks, what: str, corner: tuple[int, int]
) -> None:
    say, entries = Words(stage.lang), []
    if len(curves) == 1:
        ((model, result),) = curves.items()
        entries = _draw_classes(stage, result, list(looks.on(stage)))
        bold = {"linewidth": 1.5 * line_width(stage), "zorder": 2.5}
        own = [looks.style | {"color": stage.style.ink, "linestyle": "-"} | bold]
        if stage.results:  # a further model's average must differ from the first's
            own = [own[0] | {"color": next_look(stage)["color"]}]
    else:
        own = list(looks.on(stage))
    averages, level = [], None
    for (model, result), look in zip(curves.items(), own, strict=True):
        for i, (name, path, area) in enumerate(_averages(say, result)):
            line = add_line(stage, *path, **look | ({"linestyle": DASHES[i]} if i else {}))
            averages.append(
                area_entry(say, line, ", ".join(filter(None, [model, name])), None, area)
            )
            level = area.level or level
            note_withheld(stage, [area])
    key = add_entries(stage, averages + entries, corner)
    if isinstance(result, ClassCurves) and len(curves) == 1:
        level = result._confidence.level  # the classes have their intervals in any case
    if isinstance(result, Detection):
        what = say("AP at {} {}", say("IoU"), f"{result.iou_threshold:g}")
    key.title = key.title or say.header(what, level)


def _averages(say: Words, result: ByClass) -> list[tuple[str, Path, Estimate]]:
    if isinstance(result, Detection):
        return [(say("Mean"), steps(result._mean_precision), Estimate(result.mean_ap))]
    names = {"macro": "Macro average", "weighted": "Weighted average", "micro": "Micro average"}
    return [
        (say(names[kind]), result.outline(kind), area) for kind, area in result.averages.items()
    ]


def _draw_classes(stage: Stage, result: ByClass, looks: Sequence[Look]) -> list[Entry]:
    say, paths, named = Words(stage.lang), paths_of(result), named_classes(result)
    areas = {n: a if isinstance(a, Estimate) else Estimate(a) for n, a in result.per_class.items()}
    entries = [
        area_entry(
            say, add_line(stage, *paths[name], **look), say.of_class(name), None, areas[name]
        )
        for name, look in zip(named, looks, strict=True)
    ]
    faint = {"color": stage.style.blend(0.3), "linewidth": 0.45 * line_width(stage)}
    if rest := [name for name in paths if name not in named]:
        lines = [np.column_stack(paths[name]) for name in rest]
        others = LineCollection(lines, zorder=1.9, gid="evalplots:classes", **faint)
        stage.ax.add_collection(others, autolim=False)
        values = [areas[name].value for name in rest]
        span = say.span(*(numbers.share(end(values), AREA_DECIMALS) for end in (min, max)))
        handle = add_line(stage, [], [], linestyle="-", **faint)
        entries.append(Entry(handle, say("{} other classes", len(rest)), span))
    if absent := [name for name in areas if name not in paths]:
        name = (
            plain(", ".join(map(say.of_class, absent)))
            if len(absent) <= 2
            else say("{} classes", len(absent))
        )
        entries.append(Entry(add_line(stage, [], [], linestyle="none"), name, numbers.DASH))
    return entries
