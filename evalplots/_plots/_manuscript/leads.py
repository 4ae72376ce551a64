"""What each kind of panel shows, and what its marks stand for."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from evalplots._canvas.elements.roles import artists_of
from evalplots._canvas.state import AxesState
from evalplots._plots._comparison.cross_validation import split_notes
from evalplots._plots._comparison.subgroups import level_names
from evalplots._plots._effects.curve import at_text
from evalplots._plots._manuscript.facts import amounts_in_words
from evalplots._plots._manuscript.methods import in_words
from evalplots._plots._manuscript.prose import by_model, cited, listed, metric_in_prose
from evalplots._plots._manuscript.ratios import of_curve, of_forest
from evalplots._plots._manuscript.vision import of_vision
from evalplots._plots._shared.footnotes import has_gaps
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import (
    Calibration,
    ClassCurves,
    ClassMatrices,
    Comparison,
    CvScores,
    DecisionCurve,
    Detection,
    EffectCurve,
    Effects,
    OddsRatio,
    Subgroups,
)
from evalplots.metrics._comparison.paired import PairedScores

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
    "class dice": "Dice coefficient by class",
    "class ap": "Average precision by class",
    "coco": "Average precision and recall",
    "errors": "Detection errors by reason",
    "case scores": "Segmentation scores by class",
    "trade-off": "Performance by threshold",
    "metrics": "Performance metrics",
    "subgroups": "Performance by subgroup",
    "time auc": "Time-dependent AUC",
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
    (
        "pr",
        "fold",
    ): "Thin lines are the cross-validation folds, and the thick line and shading their mean ± SD.",
    (
        "metrics",
        "fold",
    ): "Small dots are the splits of the cross-validation, and large ones their means.",
    ("subgroups", "guide"): "A vertical line marks the value for all cases.",
    ("roc", "dots"): "A model that gave only labels is a single marker.",
    ("pr", "dots"): "A model that gave only labels is a single marker.",
    ("roc", "intervals"): "Its bars are confidence intervals.",
    ("pr", "intervals"): "Its bars are confidence intervals.",
    ("roc", "threshold"): "A circle marks the threshold.",
    ("pr", "threshold"): "A circle marks the threshold.",
    ("det", "threshold"): "A circle marks the threshold.",
    ("det", "guide"): "On the diagonal, both error rates are equal.",
    ("gain", "guide"): "Thin lines are a random and a perfect model.",
    ("lift", "guide"): "The horizontal line is chance.",
    ("ks", "dots"): "The dotted line is the largest gap between the classes.",
    ("decision", "strategy"): "Thin lines are treating all and treating none.",
    ("calibration", "guide"): "The diagonal is perfect calibration.",
    (
        "calibration",
        "histogram",
    ): "The histogram has positives upward and negatives downward, on a square-root scale.",
    ("matrix", "cells"): "Rows are the true classes, and columns the predicted ones.",
    ("forest", "arrows"): "An arrow marks an interval that runs past the axis.",
    (
        "forest",
        "squares",
    ): "A square's area is the study's weight, and the diamond is the pooled ratio.",
    (
        "effect",
        "histogram",
    ): "The axis spans percentiles 1 to 99; the histogram is on a square-root scale.",
    ("time auc", "guide"): "The horizontal line is chance.",
    ("case scores", "cases"): "Small dots are the cases.",
    ("class dice", "guide"): "The line is the mean over the classes.",
    ("class iou", "guide"): "The line is the mean over the classes.",
}
_OF_RATIOS = ("forest", "odds", "effect")
_PLURALS = {"curve": "curves", "matrix": "matrices", "ratio": "ratios", "chart": "charts"}
_BANDS = {
    "roc": ("the Bayesian bootstrap", "Rubin, 1981"),
    "pr": ("the Bayesian bootstrap", "Rubin, 1981"),
    "det": ("the Bayesian bootstrap", "Rubin, 1981"),
    "trade-off": ("Wilson's score method", "Brown et al., 2001"),
    "decision": ("the MOVER method", "Zou & Donner, 2008"),
    "time auc": ("DeLong's variance on the logit scale", "Blanche et al., 2013"),
    "effect": ("Wald's method", "Wald, 1943"),
    "calibration": ("the spline's posterior", "Marra & Wood, 2012"),
}


def lead(tr: Translator, state: AxesState, models: list[str]) -> str:
    """`models` are the names of those that it shows."""
    result, kind = state.results[0], state.spec.kind
    subject = tr.measure(result.measure) if kind in _OF_RATIOS else tr(_SUBJECTS[kind])
    is_several = (
        len(state.results) > 1 or len(models) > 1 or isinstance(result, ClassCurves | ClassMatrices)
    )
    if isinstance(result, Effects):
        is_several, models = len(result.rows) > 1, list(filter(None, result.models))
    if tr.lang == "en" and (is_several or isinstance(result, Detection)):
        *words, noun = subject.split()
        subject = " ".join([*words, _PLURALS.get(noun, noun)])
    if kind in _OF_RATIOS and result.event is not None:
        subject = tr("{} (outcome: {})", subject, result.event)
    if kind == "effect":
        subject = tr("{} along {}", subject, result.variable)
    if kind == "decision":
        subject = cited(tr, subject, "Vickers & Elkin, 2006")
    if "by" in state.terms:
        names = list(filter(None, state.terms["models"].values()))
        subject = tr("{} of {}", subject, listed(tr, names)) if names else subject
        return tr("{}.", tr("{}, by {}", subject, state.terms["by"] or tr("Subgroup").lower()))
    return tr("{} for {}.", subject, listed(tr, models)) if models else tr("{}.", subject)


def details(tr: Translator, state: AxesState) -> Iterator[str]:
    kind = state.spec.kind.removeprefix("top-label ")
    yield from (
        tr(text) for (own, role), text in _MARKS.items() if own == kind and _shows(state, role)
    )
    yield from _of_axes(tr, state)
    said = []
    for name, result in zip(state.names, state.results, strict=True):
        models = result.scores if isinstance(result, Comparison) else [name]
        said += [
            (model, [*_of_result(tr, state, result), *_of_band(tr, state, model, result)])
            for model in models
        ]
    yield from by_model(tr, said)
    for result in state.results if kind == "forest" else ():
        yield from of_forest(tr, result, state.terms["show"])


def _shows(state: AxesState, role: str) -> bool:
    def has_data(artist: Any) -> bool:
        if isinstance(artist, LineCollection):
            return bool(artist.get_segments())
        return not isinstance(artist, Line2D) or np.size(artist.get_xdata()) > 0

    return any(artist.get_visible() and has_data(artist) for artist in artists_of(state.ax, role))


def _of_axes(tr: Translator, state: AxesState) -> Iterator[str]:
    guides = {key[0] for key in state.drawn} if _shows(state, "guide") else set()
    if "prevalence" in guides:
        yield tr("The horizontal line is the prevalence.")
    if "iso_f1" in guides:
        yield tr("Faint curves join points of equal F1.")
    if (
        state.spec.kind != "effect"
        and state.names[1:]
        and state.names[0]
        and _shows(state, "histogram")
    ):
        yield tr("The histogram is that of {}.", state.names[0])
    if state.ax.get_xscale() == "log":
        is_square = state.ax.get_yscale() == "log"
        yield tr(
            "Both axes are logarithmic." if is_square else "The horizontal axis is logarithmic."
        )
    if base := state.terms.get("base"):
        yield tr(base)
    if (least := state.terms.get("least score")) is not None:
        yield tr("{}.", tr("Boxes with a score under {} are left out", tr.plain(least)))
    if state.terms.get("is best F1"):
        yield tr("That score gives the best F1.")


def _of_result(tr: Translator, state: AxesState, result: Any) -> Iterator[str]:
    result = state.terms.get("detection", result)
    if isinstance(result, ClassCurves | ClassMatrices):
        yield tr("Each class is taken against the rest.")
    yield from of_vision(tr, state, result)
    if hasattr(result, "dropped") and not isinstance(result, OddsRatio) and result.sample.horizon:
        yield from _of_censoring(tr, state, result)
    if isinstance(result, EffectCurve):
        yield from of_curve(tr, result, is_named=at_text(result) in state.names)
    if isinstance(result, Calibration):
        yield from _of_calibration(tr, state, result)
    if isinstance(result, DecisionCurve) and result.fixed_prevalence:
        yield tr("Net benefit is for a prevalence of {}.", tr.percentage(result.prevalence))
    if isinstance(result, Subgroups):
        yield from of_subgroups(tr, result)
    if isinstance(result, PairedScores) and state.spec.kind != "matrix":
        yield from of_comparison(tr, result, is_tested=state.spec.kind == "difference")
    if isinstance(result, OddsRatio) and result.corrected:
        yield tr("A cell was zero, so {} was added to each.", tr.plain(0.5))


def _of_censoring(tr: Translator, state: AxesState, result: Any) -> Iterator[str]:
    scores = result.whole if isinstance(result, Subgroups) else result
    metrics = set(scores.definitions.values()) if isinstance(scores, Comparison) else {""}
    is_benefit = isinstance(result, DecisionCurve) or "net_benefit" in metrics
    if "c_index" in metrics:
        yield tr("{} uses all follow-up.", cited(tr, tr("Harrell's C"), "Harrell et al., 1982"))
    if has_gaps(result):
        yield tr("{}.", tr("No estimate where nobody is followed to the horizon"))
    if is_benefit:
        yield tr(
            "The risk among those flagged is {}.",
            cited(tr, tr("Kaplan–Meier's"), "Vickers et al., 2008"),
        )
    if isinstance(result, Calibration) and result.strategy not in ("smooth", "isotonic"):
        yield tr("The observed risk in each bin is {}.", tr("Kaplan–Meier's"))
    if metrics - {"c_index", "net_benefit"} and not isinstance(result, DecisionCurve):
        weights = cited(
            tr,
            tr("the inverse Kaplan–Meier probability of being uncensored"),
            "Blanche et al., 2013",
        )
        yield tr(
            "Events by the horizon are compared with those still free of one, weighted by {}.",
            weights,
        )


def _of_band(tr: Translator, state: AxesState, model: str, result: Any) -> Iterator[str]:
    if model in state.shaded and _shows(state, "band") and result.confidence.level:
        words, source = _BANDS[state.spec.kind.removeprefix("top-label ")]
        if state.spec.kind in ("roc", "pr", "det") and result.sample.groups:
            words, source = "a bootstrap of the groups", "Hesterberg, 2015"
        level, method = tr.percentage(result.confidence.level), cited(tr, tr(words), source)
        yield tr("Shading is a pointwise {} confidence band, from {}.", level, method)
        if isinstance(result, Calibration) and result.smooth.is_widened:
            yield tr("At the scale's levels, it is widened to Wilson's limits.")


def _of_calibration(tr: Translator, state: AxesState, result: Calibration) -> Iterator[str]:
    if result.strategy == "smooth":
        spline = cited(tr, tr("a penalised spline"), "Eilers & Marx, 1996")
        yield tr("Observed proportions are smoothed by {}.", spline)
    elif result.strategy == "isotonic":
        yield tr("Observed proportions are smoothed by {}.", tr("isotonic regression"))
    else:
        yield tr("Each dot is one of {} bins of the scores.", len(result.predicted))
        if result.confidence.level and _shows(state, "intervals"):
            level = tr.percentage(result.confidence.level)
            is_censored = result.sample.horizon and result.sample.horizon.censored
            method = in_words(tr, "Greenwood" if is_censored else "Wilson")
            yield tr("Bars are {} confidence intervals, from {}.", level, method)


def of_comparison(tr: Translator, result: PairedScores, *, is_tested: bool) -> Iterator[str]:
    """With a reference it has P values in any case."""
    if result.splits and result.test_ratio:
        count = len(next(iter(next(iter(result.splits.values())).values())))
        ratio = tr.plain(f"{result.test_ratio:.3g}")
        yield tr(
            "Values are means of {} splits, whose ratio of test to training cases is {}.",
            count,
            ratio,
        )
    if isinstance(result, CvScores):
        yield from (tr("{}.", note) for note in split_notes(tr, result, is_tested=is_tested))
    if isinstance(result, Comparison) and (cost := result.cost) is not None:
        yield tr("{}.", tr("Errors cost {}", amounts_in_words(tr, cost)))
    if result.macro:
        names = listed(tr, (metric_in_prose(tr, metric) for metric in result.macro))
        yield tr("Values of {} are macro averages over the classes.", names)
    if result.reference is not None:
        yield tr("P values are against {}.", result.reference)
    if (is_tested or result.reference is not None) and len(result.pairs) > 1:
        yield _adjustment(tr, result.adjust)


def of_subgroups(tr: Translator, result: Subgroups) -> Iterator[str]:
    yield from of_comparison(tr, result.whole, is_tested=False)
    names = level_names(tr, result, in_full=True)
    if result.references:
        yield tr(
            "Differences and P values are against {}.",
            listed(tr, map(names.__getitem__, result.references.values())),
        )
    if len(result.references) > 1:
        yield _adjustment(tr, result.adjust)
    if any(
        math.isnan(e.value)
        for own in result.scores.values()
        for m in own.values()
        for e in m.values()
    ):
        yield tr("A dash marks a value that is undefined, as where a subgroup has one class.")


def _adjustment(tr: Translator, adjust: str | None) -> str:
    if adjust is None:
        return tr("P values are not adjusted for multiple comparisons.")
    holm = cited(tr, tr("Holm's method"), "Holm, 1979")
    return tr("P values are adjusted by {} over each metric's comparisons.", holm)
