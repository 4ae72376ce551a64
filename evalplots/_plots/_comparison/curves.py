"""A comparison's ROC or precision–recall curves, with a journal's legend."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from evalplots._canvas.artists import MARKERS, ArtistProps, add_dots, add_line, dot_size
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._classification.class_curves import are_by_class
from evalplots._plots._classification.pr_curve import draw_pr_axes, draw_prevalence, pr_mark
from evalplots._plots._classification.roc import draw_roc_axes, roc_mark
from evalplots._plots._comparison.rows import p_against_reference, p_header
from evalplots._plots._shared import numbers
from evalplots._plots._shared.curves import add_entries, area_entry, draw_marks, has_band, shade
from evalplots._plots._shared.footnotes import note_withheld
from evalplots._plots._shared.translations import Translator
from evalplots._stats.areas import AREAS
from evalplots.metrics import Comparison


class ModelCurves:
    """Works out all numbers when it is made, so that drawing cannot fail."""

    def __init__(self, result: Comparison, area: str, band: bool) -> None:
        self.result, self.area, self.is_roc = result, area, area == "auc"
        models = result.evaluations
        curves: dict[str, Any] = {n: m.curve(AREAS[area]) for n, m in models.items() if m.terms}
        self.macro = are_by_class(curves, area, band=band)
        self.curves = {n: c if self.macro else c.marked(models[n].rule) for n, c in curves.items()}
        self.bands = {name: curve.band() for name, curve in curves.items() if has_band(band, curve)}
        other = "specificity" if self.is_roc else "precision"
        self.points = {
            name: (model.estimate("recall").value, model.estimate(other).value)
            for name, model in models.items()
            if name not in curves
        }
        if result.reference is not None:
            result.test_all([area])

    def draw(self, state: AxesState, series_props: Sequence[ArtistProps], wording: str) -> None:
        tr, result = Translator(state.lang), self.result
        what = tr("AUC") if self.is_roc else tr("AP")
        what = tr("{} (macro)", what) if self.macro else what
        if self.is_roc:
            draw_roc_axes(state, wording)
        else:
            draw_pr_axes(state)
        entries = [
            self._draw_curve(state, name, props, None if result.reference else what)
            if name in self.curves
            else self._draw_point(state, name, props["color"], MARKERS[i % len(MARKERS)])
            for i, (name, props) in enumerate(zip(result.scores, series_props, strict=True))
        ]
        mark = partial(roc_mark, wording=wording) if self.is_roc else pr_mark
        marks = [
            mark(tr, point, props["color"])
            for name, props in zip(result.scores, series_props, strict=True)
            if (point := getattr(self.curves.get(name), "point", None))
        ]
        if any(mark.point.chosen for mark in marks):
            state.element(Footnote).add(tr("Threshold chosen on these data"), apart=True)
        note_withheld(state, (getattr(curve, self.area) for curve in self.curves.values()))
        draw_marks(state, marks, (0, 1) if self.is_roc else (1, 1))
        key = add_entries(state, entries, (1, 0) if self.is_roc else (0, 0))
        if result.reference is not None:
            level = next(iter(result.evaluations.values())).confidence.level
            key.title = key.title or f"{tr.header(what, level)}, {p_header(tr, result)}"

    def _draw_curve(
        self, state: AxesState, name: str, props: ArtistProps, what: str | None
    ) -> Entry:
        tr, curve, color = Translator(state.lang), self.curves[name], props["color"]
        if name in self.bands:
            shade(state, self.bands[name], color)
        line = add_line(state, *(curve.outline() if self.macro else curve.path()), **props)
        if not (self.macro or self.is_roc):
            draw_prevalence(state, curve.prevalence)
        entry = area_entry(tr, line, name, what, getattr(curve, self.area))
        if self.result.reference is None:
            return entry
        test = tr("Ref.")
        if name != self.result.reference:
            test = numbers.p_value(p_against_reference(self.result, name, self.area), named=True)
        return replace(entry, detail=f"{entry.detail}, {test}", brief=f"{entry.brief}, {test}")

    def _draw_point(self, state: AxesState, name: str, color: Any, marker: str) -> Entry:
        recall, other = self.points[name]
        x, y = (1 - other, recall) if self.is_roc else (recall, other)
        dot = add_dots(state, [x], [y], color, marker=marker, markersize=1.4 * dot_size(state))
        return Entry(dot, escape_mathtext(name), Translator(state.lang)("labels only"))
