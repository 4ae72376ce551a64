"""The curves of many classes: a few named, the rest faint, and their average."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection

from evalplots._canvas.artists import ArtistProps, add_line, add_swatch, line_width, next_props
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.state import AxesState
from evalplots._plots._shared.curves import SeriesProps, add_entries, area_entry, area_label
from evalplots._plots._shared.estimates import shared_level
from evalplots._plots._shared.footnotes import note_absent, note_withheld
from evalplots._plots._shared.layer import (
    Layer,
    Series,
    can_be_seen,
    current_layer,
    estimate_key,
    is_first_layer,
)
from evalplots._plots._shared.prose import continued
from evalplots._plots._shared.records import Record, TableWriter, joined_names
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Array
from evalplots.metrics import ClassCurves, Estimate

_MOST_NAMED = 7
_WORST = 3  # the classes that are named, where there are too many to name all
_BROKEN = ((0, (2.5, 1.5)), (0, (1, 1)))  # the dashes of a second average, and of a third
_AVERAGES = {"macro": "Macro average", "weighted": "Weighted average", "micro": "Micro average"}

XY = tuple[Array, Array]


class AverageCurve(NamedTuple):
    """A curve averaged over the classes, and its area."""

    name: str  # in English
    path: XY
    area: Estimate


class CurvesByClass(NamedTuple):
    """One model's curves, be it a classifier or a detector."""

    model: str
    paths: dict[str, XY]  # of the classes that have a curve
    areas: dict[str, Estimate]  # of every class
    averages: list[AverageCurve]

    @property
    def named_classes(self) -> list[str]:
        """The classes that the legend names: all that have a curve if few, and else the worst."""
        defined = [name for name, area in self.areas.items() if not math.isnan(area.value)]
        if len(defined) <= _MOST_NAMED:
            return defined
        worst = sorted(defined, key=lambda name: self.areas[name].value)[:_WORST]
        return [name for name in defined if name in worst]  # so that all panels have one order


def curves_by_class(layer: Layer[ClassCurves]) -> list[CurvesByClass]:
    """Return each model's curves. Of several models, only the averages are kept."""
    models = []
    for series in layer.series:
        result = series.result
        paths = result._class_paths()
        averages = [
            AverageCurve(_AVERAGES[kind], result._average_path(kind, paths), area)
            for kind, area in result.averages.items()
        ]
        if len(layer.series) > 1:
            models.append(CurvesByClass(series.name, {}, {}, averages))
        else:
            curves = CurvesByClass(series.name, paths, result._areas(), averages)
            models.append(curves._replace(areas=result._areas(with_intervals=curves.named_classes)))
    return models


def classes_by_estimate(layer: Layer[Any]) -> dict[tuple[bool, float], str]:
    """Return the class of each area of a lone model. A value that several have is left out."""
    if len(layer.series) > 1 or not isinstance(layer.results[0], ClassCurves):
        return {}
    result = layer.results[0]
    keys = {name: estimate_key(area) for name, area in result._areas().items()}
    uses = Counter([*keys.values(), *map(estimate_key, result.averages.values())])
    return {key: name for name, key in keys.items() if uses[key] == 1}


def are_by_class(results: Sequence[Any], area: str, *, band: bool) -> bool:
    """Return whether the results have a curve for each class.

    Raise if only some do, if their area is not the metric `area`, or if a `band` is asked of them.
    """
    by_class = [result for result in results if isinstance(result, ClassCurves)]
    if 0 < len(by_class) < len(results):
        raise ValueError("Some models have one curve and some one for each class. Pass pos_label=.")
    if any(result._area.name != area for result in by_class):
        raise TypeError("These curves are of the other kind. Swap plot_roc and plot_pr_curve.")
    if by_class and band:
        raise ValueError("band= needs one curve. Choose a class with pos_label=.")
    return bool(by_class)


def class_props(models: Sequence[CurvesByClass], palette: Any, style: ArtistProps) -> SeriesProps:
    """Return a colour for each of a lone model's named classes, or for each of several models."""
    if len(models) == 1:
        return SeriesProps(models[0].named_classes, palette, style)
    return SeriesProps([curves.model for curves in models], palette, style)


def draw_classifiers(
    state: AxesState,
    models: Sequence[CurvesByClass],
    series_props: SeriesProps,
    metric: str,
    corner: tuple[int, int],
) -> None:
    """Draw the curves by class of the current layer, whose results are `ClassCurves`.

    `metric` is the name of their area, and `corner` is where the legend tries to go first.
    """
    tr = translator(state)
    averages = [average.area for curves in models for average in curves.averages]
    level = current_layer(state).results[0]._confidence.level
    # A lone model's classes have intervals even where their average has none.
    if len(models) > 1 and shared_level(averages) is None:
        level = None
    header = tr.header(area_label(tr, metric), level)
    draw_by_class(state, models, series_props, header, metric, corner)
    note_withheld(state, averages)


def draw_by_class(
    state: AxesState,
    models: Sequence[CurvesByClass],
    series_props: SeriesProps,
    header: str,
    metric: str,
    corner: tuple[int, int],
) -> None:
    """Draw one model's classes behind their averages, or several models' averages."""
    tr = translator(state)
    class_entries = []
    model_props = list(series_props.on(state))
    if len(models) == 1:
        class_entries = _draw_classes(state, models[0], model_props, header, metric)
        color = state.style.text_color if is_first_layer(state) else next_props(state)["color"]
        bold = {"color": color, "linewidth": 1.4 * line_width(), "zorder": 2.5, "linestyle": "-"}
        model_props = [series_props.style | bold]

    average_entries = []
    for curves, props in zip(models, model_props, strict=True):
        for place, average in enumerate(curves.averages):
            line = add_line(state, *average.path, **_average_props(state, props, place))
            name = tr(average.name)
            if curves.model:
                name = joined_names(curves.model, continued(name))
            average_entries.append(area_entry(state, line, name, header, metric, average.area))
    add_entries(state, average_entries + class_entries, corner)


def _average_props(state: AxesState, props: ArtistProps, place: int) -> ArtistProps:
    """Return the looks of a model's average that has this `place` among its averages.

    Averages often coincide, so the further ones are paler and broken, and the first shows through.
    """
    if place == 0:
        return props
    return props | {
        "color": state.style.blend(0.6, props["color"]),
        "linestyle": _BROKEN[place - 1],
    }


def _draw_classes(
    state: AxesState,
    curves: CurvesByClass,
    series_props: Sequence[ArtistProps],
    header: str,
    metric: str,
) -> list[Entry]:
    """Draw the named classes in colour and the others faint, and return their legend entries."""
    tr = translator(state)
    named = curves.named_classes
    entries = []
    for name, props in zip(named, series_props, strict=True):
        line = add_line(state, *curves.paths[name], **props)
        area = curves.areas[name]
        entries.append(area_entry(state, line, tr.of_class(name), header, metric, area))

    if others := [name for name in curves.paths if name not in named]:
        faint = {"color": state.style.blend(0.3), "linewidth": 0.45 * line_width()}
        paths = [_corners(*curves.paths[name]) for name in others]
        lines = LineCollection(paths, zorder=1.9, gid="evalplots:classes", **faint)
        state.ax.add_collection(lines, autolim=False)
        values = [curves.areas[name].value for name in others]
        span = tr.span(tr.score(min(values)), tr.score(max(values)))
        handle = add_swatch(state, lines, **faint)
        entries.append(Entry(handle, tr("{} other classes, range", len(others)), {header: span}))
    note_absent(state, [name for name in curves.areas if name not in curves.paths])
    return entries


def _corners(x: Array, y: Array) -> Array:
    """Return a line's points as rows, without those inside a level or an upright stretch.

    A rare class has few corners among thousands of points, and the line looks the same.
    """
    moves = np.flatnonzero((np.diff(x) != 0) | (np.diff(y) != 0))
    across, up = (np.sign(values[moves + 1] - values[moves]) for values in (x, y))
    keeps_direction = (across[1:] == across[:-1]) & (up[1:] == up[:-1])
    goes_straight_on = keeps_direction & (across[1:] * up[1:] == 0)
    kept = np.concatenate([[0], moves[1:][~goes_straight_on], [len(x) - 1]])
    return np.column_stack([x[kept], y[kept]])


def class_curve_sentences(tr: Translator, results: list[Any], state: AxesState) -> Iterator[str]:
    """Say what the curves are of, if the results have one for each class."""
    if not isinstance(results[0], ClassCurves):
        return
    if len(results) > 1:
        yield tr("Curves are averages over the classes, each against all others.")
    else:
        yield tr("Each class is evaluated against all other classes combined.")
        yield from faint_class_sentences(tr, state)
        if "macro" in results[0].averages:
            yield tr("The macro average is the unweighted mean over the classes.")


def faint_class_sentences(tr: Translator, state: AxesState) -> Iterator[str]:
    """Say which classes have a colour, if the others are faint."""
    if can_be_seen(state, "classes"):
        yield tr(
            "The {} classes with the smallest areas under their curves are coloured, and the "
            "others grey.",
            _WORST,
        )


def class_records(table: TableWriter, series: Series[ClassCurves]) -> Iterator[Record]:
    """Yield a table row for each class's area, and one for each average."""
    tr = table.tr
    result = series.result
    metric = result._area.name
    for name, area in result.per_class.items():
        sample = result.curves[name]._sample if name in result.curves else None
        cells = table.cell(metric, area, area_label(tr, metric))
        yield Record(joined_names(series.name, name), sample, cells, "Class")
    for kind, area in result.averages.items():
        cells = table.cell(metric, area, area_label(tr, metric))
        yield Record(joined_names(series.name, tr(_AVERAGES[kind])), result._sample, cells, "Class")
