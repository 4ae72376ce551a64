"""What each kind of panel shows, and what its marks stand for."""

from collections.abc import Iterator
from typing import Any

from evalplots._canvas.elements.roles import artists_of
from evalplots._canvas.state import AxesState
from evalplots._plots._manuscript.methods import in_words
from evalplots._plots._manuscript.prose import cited, listed, metric_in_prose
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import (
    Calibration,
    ClassCurves,
    ClassMatrices,
    Comparison,
    Detection,
    Effects,
)

_SUBJECTS = {
    "roc": "Receiver operating characteristic curve",
    "pr": "Precision–recall curve",
    "det": "Detection error trade-off curve",
    "gain": "Cumulative gain curve",
    "lift": "Lift curve",
    "ks": "Kolmogorov–Smirnov chart",
    "decision": "Decision curve",
    "calibration": "Calibration curve",
    "top-label calibration": "Top-label calibration curve",
    "distribution": "Distribution of the scores by outcome",
    "report": "Precision, recall and F1 by class",
    "matrix": "Confusion matrix",
    "boxes": "True and predicted boxes",
    "masks": "Overlap of the true and predicted masks",
    "class iou": "Intersection over union by class",
    "trade-off": "Performance by threshold",
    "metrics": "Performance",
    "difference": "Paired differences in performance",
}
# What a role stands for in each kind of panel, if it can be seen.
_MARKS = {
    ("roc", "guide"): "The diagonal is chance.",
    ("roc", "partial"): "Dark shading is the partial area, also given on the standardised scale.",
    (
        "roc",
        "fold",
    ): "Thin lines are the cross-validation folds, and the thick line and shading their mean ± SD.",
    ("roc", "dots"): "A model that gave only labels is a point, with its confidence intervals.",
    ("pr", "dots"): "A model that gave only labels is a point, with its confidence intervals.",
    ("roc", "threshold"): "Dots mark the thresholds.",
    ("pr", "threshold"): "Dots mark the thresholds.",
    ("det", "threshold"): "Dots mark the thresholds.",
    ("pr", "guide"): "The level line is the prevalence.",
    ("det", "guide"): "On the diagonal, both error rates are equal.",
    ("gain", "guide"): "Thin lines are a random and a perfect model.",
    ("lift", "guide"): "The level line is chance.",
    ("ks", "dots"): "The dotted line is the largest gap between the classes.",
    ("decision", "strategy"): "Thin lines are treating all and treating none.",
    ("calibration", "guide"): "The diagonal is perfect calibration.",
    (
        "calibration",
        "histogram",
    ): "The histogram has positives upward and negatives downward, on a square-root scale.",
    ("matrix", "cells"): "Rows are the true classes, and columns the predicted ones.",
    ("forest", "arrows"): "An arrow marks an interval that runs past the axis.",
    ("class iou", "guide"): "The line is the mean over the classes.",
}
_BANDS = {
    "roc": ("the Bayesian bootstrap", "Rubin, 1981"),
    "pr": ("the Bayesian bootstrap", "Rubin, 1981"),
    "det": ("the Bayesian bootstrap", "Rubin, 1981"),
    "trade-off": ("Wilson's score method", "Brown et al., 2001"),
    "decision": ("the MOVER method", "Zou & Donner, 2008"),
    "calibration": ("the spline's posterior", "Marra & Wood, 2012"),
}


def lead(tr: Translator, state: AxesState, models: list[str]) -> str:
    """`models` are the names of those that it shows."""
    result, kind = state.results[0], state.spec.kind
    if kind in ("forest", "odds"):
        subject = tr.measure(result.measure)
        if isinstance(result, Effects):
            subject, models = (
                subject + "s" * (tr.lang == "en" and len(result.rows) > 1),
                [m for m in result.models if m],
            )
        if result.event is not None:
            subject = tr("{} (outcome: {})", subject, result.event)
    else:
        subject = tr(_SUBJECTS[kind])
        is_several = len(models) > 1 or isinstance(result, ClassCurves | ClassMatrices)
        if tr.lang == "en" and (is_several or (isinstance(result, Detection) and kind == "pr")):
            subject = subject.replace("curve", "curves").replace("matrix", "matrices")
    if kind == "decision":
        subject = cited(tr, subject, "Vickers & Elkin, 2006")
    return tr("{} for {}.", subject, listed(tr, models)) if models else tr("{}.", subject)


def details(tr: Translator, state: AxesState) -> Iterator[str]:
    result, kind = state.results[0], state.spec.kind.removeprefix("top-label ")
    if isinstance(result, ClassCurves | ClassMatrices):
        yield tr("Each class is taken against the rest.")
    matched = state.terms.get("detection", result)
    if isinstance(matched, Detection) or (kind == "boxes" and not result.paired):
        yield tr("A hit needs an IoU of at least {}.", tr.plain(f"{matched.iou_threshold:g}"))
    if (least := state.terms.get("least score")) is not None:
        yield tr("Boxes with a score under {} are left out.", tr.plain(least))
    if kind == "boxes":
        yield tr("Solid: predicted. Dashed: true.")
    if isinstance(result, Calibration):
        yield from _smoothing(tr, state, result)
    for (own, role), sentence in _MARKS.items():
        has_prevalence = (own, role) != ("pr", "guide") or any(
            k[0] == "prevalence" for k in state.drawn
        )
        if own == kind and _shows(state, role) and has_prevalence:
            yield tr(sentence)
    if kind == "calibration" and state.names[1:] and state.names[0] and _shows(state, "histogram"):
        yield tr("The histogram is that of {}.", state.names[0])
    if _shows(state, "band") and not _shows(state, "fold") and result.confidence.level:
        words, source = _BANDS[kind]
        if kind in ("roc", "pr", "det") and result.sample.groups:
            words, source = "a bootstrap of the groups", "Hesterberg, 2015"
        level = tr.percentage(result.confidence.level)
        yield tr(
            "Shading is a pointwise {} confidence band, from {}.",
            level,
            cited(tr, tr(words), source),
        )
    if base := state.terms.get("base"):
        yield tr(base)
    if isinstance(result, Comparison):
        yield from _of_comparison(tr, state, result)
    if kind == "forest":
        yield from _of_forest(tr, result)
    if getattr(result, "corrected", False):
        yield tr("A cell was zero, so {} was added to each.", tr.plain(0.5))


def _shows(state: AxesState, role: str) -> bool:
    def has_data(artist: Any) -> bool:
        return not hasattr(artist, "get_xdata") or len(artist.get_xdata()) > 0

    return any(artist.get_visible() and has_data(artist) for artist in artists_of(state.ax, role))


def _smoothing(tr: Translator, state: AxesState, result: Calibration) -> Iterator[str]:
    if result.strategy == "smooth":
        yield tr(
            "Observed proportions are smoothed by {}.",
            cited(tr, tr("a penalised spline"), "Eilers & Marx, 1996"),
        )
    elif result.strategy == "isotonic":
        yield tr("Observed proportions are smoothed by {}.", tr("isotonic regression"))
    else:
        yield tr("Each dot is one of {} bins of the scores.", len(result.predicted))
        if result.confidence.level and _shows(state, "intervals"):
            level = tr.percentage(result.confidence.level)
            yield tr("Bars are {} confidence intervals, from {}.", level, in_words(tr, "Wilson"))


def _of_comparison(tr: Translator, state: AxesState, result: Comparison) -> Iterator[str]:
    kind = state.spec.kind
    if result.macro and kind != "matrix":
        names = listed(tr, (metric_in_prose(tr, metric) for metric in result.macro))
        yield tr("Values of {} are macro averages over the classes.", names)
    if kind == "matrix" or (result.reference is None and kind != "difference"):
        return
    if result.reference is not None:
        yield tr("Each model is tested against {}.", result.reference)
    if len(result.pairs) > 1 and result.adjust:
        holm = cited(tr, tr("Holm's method"), "Holm, 1979")
        yield tr(
            "P values are adjusted by {} for each metric's {} comparisons.", holm, len(result.pairs)
        )
    elif len(result.pairs) > 1:
        yield tr("P values are not adjusted for multiple comparisons.")


def _of_forest(tr: Translator, result: Any) -> Iterator[str]:
    yield tr("The axis is logarithmic.")
    rows = result.rows if isinstance(result, Effects) else []
    methods = {str(row.ratio.method) for row in rows} or {str(result.ratio.method)}
    if any(method.startswith(("Wald", "Woolf", "Katz")) for method in methods):
        yield tr("P values are from two-sided Wald tests.")
    if any(method.startswith("exact") for method in methods):
        yield tr("P values are from Fisher's exact test.")
    if any(row.nonlinear for row in rows):
        yield tr("A nonlinear variable has one P value for all its terms.")
    if any(row.corrected for row in rows):
        yield "* " + tr("A cell was zero, so {} was added to each.", tr.plain(0.5))
    if any(row.penalized for row in rows):
        yield "† " + tr("{}.", tr("Penalised estimate, no interval"))
