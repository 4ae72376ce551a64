"""A comparison's ROC or precision–recall curves, with a journal's legend."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from evalplots._canvas.artists import MARKERS, Look, add_dots, add_line, dot_size
from evalplots._canvas.elements.footnote import Caption
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import Stage
from evalplots._canvas.text import plain
from evalplots._plots._classification.class_curves import are_by_class
from evalplots._plots._classification.pr_curve import draw_pr_axes, draw_prevalence, pr_mark
from evalplots._plots._classification.roc import draw_roc_axes, roc_mark
from evalplots._plots._comparison.rows import p_against_reference, p_header
from evalplots._plots._shared import numbers
from evalplots._plots._shared.curves import add_entries, area_entry, draw_marks, has_band, shade
from evalplots._plots._shared.footnotes import note_withheld
from evalplots._plots._shared.translations import Words
from evalplots._stats.areas import AREAS
from evalplots.metrics import Comparison


class ModelCurves:
    """Works out all numbers when it is made, so that drawing cannot fail."""

    def __init__(self, result: Comparison, area: str, band: bool) -> None:
        self.result, self.area, self.is_roc = result, area, area == "auc"
        models = result._models
        curves: dict[str, Any] = {n: m.curve(AREAS[area]) for n, m in models.items() if m.terms}
        self.macro = are_by_class(curves, area, band=band)
        self.curves = {n: c if self.macro else c._marked(models[n].rule) for n, c in curves.items()}
        self.bands = {name: curve.band() for name, curve in curves.items() if has_band(band, curve)}
        other = "specificity" if self.is_roc else "precision"
        self.points = {
            name: (model.estimate("recall").value, model.estimate(other).value)
            for name, model in models.items()
            if name not in curves
        }
        if result.reference is not None:
            result._test_all([area])

    def draw(self, stage: Stage, looks: Sequence[Look], wording: str) -> None:
        say, result = Words(stage.lang), self.result
        what = say("AUC") if self.is_roc else say("AP")
        what = say("{} (macro)", what) if self.macro else what
        if self.is_roc:
            draw_roc_axes(stage, wording)
        else:
            draw_pr_axes(stage)
        entries = [
            self._draw_curve(stage, name, look, None if result.reference else what)
            if name in self.curves
            else self._draw_point(stage, name, look["color"], MARKERS[i % len(MARKERS)])
            for i, (name, look) in enumerate(zip(result.scores, looks, strict=True))
        ]
        mark = partial(roc_mark, wording=wording) if self.is_roc else pr_mark
        marks = [
            mark(say, point, look["color"])
            for name, look in zip(result.scores, looks, strict=True)
            if (point := getattr(self.curves.get(name), "point", None))
        ]
        if any(mark.point.chosen for mark in marks):
            stage.part(Caption).add(say("Threshold chosen on these data"), apart=True)
        note_withheld(stage, (getattr(curve, self.area) for curve in self.curves.values()))
        draw_marks(stage, marks, (0, 1) if self.is_roc else (1, 1))
        key = add_entries(stage, entries, (1, 0) if self.is_roc else (0, 0))
        if result.reference is not None:
            level = next(iter(result._models.values())).confidence.level
            key.title = key.title or f"{say.header(what, level)}, {p_header(say, result)}"

    def _draw_curve(self, stage: Stage, name: str, look: Look, what: str | None) -> Entry:
        say, curve, color = Words(stage.lang), self.curves[name], look["color"]
        if name in self.bands:
            shade(stage, self.bands[name], color)
        line = add_line(stage, *(curve.outline() if self.macro else curve._path()), **look)
        if not (self.macro or self.is_roc):
            draw_prevalence(stage, curve.prevalence)
        entry = area_entry(say, line, name, what, getattr(curve, self.area))
        if self.result.reference is None:
            return entry
        test = say("Ref.")
        if name != self.result.reference:
            test = numbers.p_value(p_against_reference(self.result, name, self.area), named=True)
        return replace(entry, detail=f"{entry.detail}, {test}", brief=f"{entry.brief}, {test}")

    def _draw_point(self, stage: Stage, name: str, color: Any, marker: str) -> Entry:
        recall, other = self.points[name]
        x, y = (1 - other, recall) if self.is_roc else (recall, other)
        dot = add_dots(stage, [x], [y], color, marker=marker, markersize=1.4 * dot_size(stage))
        return Entry(dot, plain(name), Words(stage.lang)("labels only"))
