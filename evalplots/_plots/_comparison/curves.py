"""A comparison's ROC or precision–recall curves, with a journal's legend."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from matplotlib.lines import Line2D

from evalplots._canvas.artists import ArtistProps, add_line
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._classification.class_curves import are_by_class
from evalplots._plots._classification.pr_curve import draw_pr_axes, draw_prevalence, pr_mark
from evalplots._plots._classification.roc import draw_roc_axes, roc_mark
from evalplots._plots._comparison.rows import p_cell, tell_apart
from evalplots._plots._shared.curves import (
    add_entries,
    check_no_band_of_folds,
    draw_folds,
    draw_marks,
    draw_reader,
    has_band,
    shade,
)
from evalplots._plots._shared.estimates import canonical, printed
from evalplots._plots._shared.footnotes import note_withheld
from evalplots._plots._shared.translations import translator
from evalplots.metrics import Comparison


class ModelCurves:
    """Works out all numbers when it is made, so that drawing cannot fail."""

    def __init__(self, result: Comparison, area: str, band: bool) -> None:
        self.result, self.area, self.is_roc = result, area, area == "auc"
        models, curve_of = (
            result.evaluations,
            result.roc if self.is_roc else result.precision_recall,
        )
        curves: dict[str, Any] = {n: curve_of(n) for n, m in models.items() if m.terms}
        self.macro = are_by_class(curves, area, band=band)
        check_no_band_of_folds(band, curves.values())
        self.areas = {name: result.score(name, area) for name in curves}
        self.curves = {n: c if self.macro else c.marked(models[n].rule) for n, c in curves.items()}
        self.bands = {name: curve.band() for name, curve in curves.items() if has_band(band, curve)}
        axes = ("specificity", "sensitivity") if self.is_roc else ("recall", "precision")
        self.points = {
            name: [(metric, model.estimate(canonical(metric))) for metric in axes]
            for name, model in models.items()
            if name not in curves
        }
        if result.reference is not None:
            result.test_all([area])

    def draw(self, state: AxesState, series_props: Sequence[ArtistProps], wording: str) -> None:
        tr, result = translator(state), self.result
        what = tr("AUC") if self.is_roc else tr("AP")
        what = tr("{} (macro)", what) if self.macro else what
        if self.is_roc:
            draw_roc_axes(state, wording)
        else:
            draw_pr_axes(state)
        what = tr("{}, {}", what, tr("mean of the folds")) if result.splits else what
        areas = self.areas
        header = tr.header(what, next((area.level for area in areas.values() if area.level), None))
        tell_apart(state, result, self.area, {name: area.value for name, area in areas.items()})
        mark = partial(roc_mark, wording=wording) if self.is_roc else pr_mark
        entries, marks = [], {}
        state.points += [(n, c.point) for n, c in self.curves.items() if getattr(c, "point", None)]
        for name, props in zip(result.scores, series_props, strict=True):
            if name not in self.curves:
                x, y = self.points[name]
                dot = draw_reader(state, x, y, props["color"])
                entries.append(Entry(dot, escape_mathtext(name), {header: tr("labels only")}))
                continue
            cells: dict[str, Any] = {
                header: printed(state, self.area, areas[name]),
                **p_cell(state, result, name, self.area),
            }
            entries.append(
                Entry(self._draw_curve(state, name, props), escape_mathtext(name), cells)
            )
            if point := getattr(self.curves[name], "point", None):
                marks[name] = mark(tr, point, props["color"])
        if marks:
            notes = [tr("Threshold chosen on these data")] * any(
                m.point.chosen for m in marks.values()
            )
            state.element(Footnote).add(*notes, topic="chosen")
        note_withheld(state, areas.values())
        draw_marks(state, marks, (0, 1) if self.is_roc else (1, 1))
        add_entries(state, entries, (1, 0) if self.is_roc else (0, 0))

    def _draw_curve(self, state: AxesState, name: str, props: ArtistProps) -> Line2D:
        curve = self.curves[name]
        if name in self.bands:
            shade(state, name, self.bands[name], props["color"])
        if not (self.macro or self.is_roc):
            draw_prevalence(state, curve.prevalence)
        if not self.macro and curve.folds:
            return draw_folds(state, curve, props)
        return add_line(state, *(curve.outline() if self.macro else curve.path()), **props)
