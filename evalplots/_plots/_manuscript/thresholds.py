"""What a legend, a table's note and the Methods say of thresholds, and of how they were chosen."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from evalplots._plots._manuscript.choices import NamedPoint, aim_of, data_in_words, earlier_analysis
from evalplots._plots._shared.detectors import counted_boxes_sentence
from evalplots._plots._shared.layer import Layer, Topic
from evalplots._plots._shared.names import split_unit
from evalplots._plots._shared.prose import (
    Prose,
    cohort_in_prose,
    cohorts_in_prose,
    continued,
    each_model_in_prose,
    is_cohort,
    listed,
    models_in_prose,
    without_stop,
    without_units,
)
from evalplots._plots._shared.thresholds import cut_column, cut_text
from evalplots._plots._shared.translations import Translator

_CUTS = {  # by direction
    "high": "{} of at least {} were classified as positive.",
    "low": "{} of at most {} were classified as positive.",
}

_MODEL_NAME = re.compile(
    "^[联聯]合|(?:模型|列[线線][图圖]|森林|[回迴][归歸]|向量[机機]|网络|網路|[树樹]|分[类類]器)$"
    "|Boost|GBM|SVM|Net(?![a-z])"
)


def are_cuts_of_probabilities(layers: Sequence[Layer[Any]]) -> bool:
    """Whether all scores that these layers cut are also judged as probabilities by one of them."""
    judging = [layer for layer in layers if _judges_probabilities(layer)]
    probabilities = {sample.checksum for layer in judging for sample in layer.samples()} - {None}
    cut = {sample.checksum for layer in layers if layer.points() for sample in layer.samples()}
    return cut <= probabilities


def _judges_probabilities(layer: Layer[Any]) -> bool:
    """Whether a layer's plot, or any of its metrics, needs probabilities."""
    has_loss = any(metric.known_name in ("brier", "log_loss") for metric, _ in layer.estimates)
    return has_loss or layer.topic in (Topic.CALIBRATION, Topic.USEFULNESS)


def threshold_sentences(
    tr: Translator, points: Sequence[NamedPoint], models: set[str]
) -> list[str]:
    """Return the sentences on the thresholds and their choice."""
    cuts = list(dict.fromkeys(cut_sentences(tr, points, models)))
    return _with_choices(tr, cuts, points)


def _with_choices(tr: Translator, cuts: list[str], points: Sequence[NamedPoint]) -> list[str]:
    """Add to the sentences on `cuts` how they were chosen; as a clause, if all were alike."""
    choices = list(choice_sentences(tr, points))
    reasons = {(_where_chosen(tr, named), aim_of(tr, named.point)) for named in points}
    if not (len(cuts) == len(choices) == len(reasons) == 1):
        return [*cuts, *choices]
    sentence = "{}. This threshold was chosen in {} to {}."
    if len({named.point.threshold for named in points}) > 1:
        sentence = "{}, each chosen in {} to {}."
    return [tr(sentence, without_stop(tr, cuts[0]), *reasons.pop())]


def circles_in_words(tr: Translator, points: Sequence[NamedPoint], circles: int) -> str:
    """Return the clause that says what this number of circles stands for."""
    if circles > 1 and any(named.is_of_detections for named in points):
        return tr("Circles mark the values at the selected threshold")
    if len(points) > 1 and not _is_one_cut(points):
        return tr("Circles mark the thresholds")
    return tr("Circles mark the threshold" if circles > 1 else "The circle marks the threshold")


def marked_threshold_sentences(
    tr: Translator, points: Sequence[NamedPoint], models: set[str], marks: str
) -> list[str]:
    """Return `threshold_sentences`, joined to the clause on the thresholds' `marks`."""
    if any(named.is_of_detections for named in points):
        # A detector's default sentence is also that of its other plots.
        if _is_detectors_default(points) or not _is_one_cut(points):
            return [tr("{}.", marks), *threshold_sentences(tr, points, models)]
        sentence = "Circles mark the values for detections with a confidence of {}."
        cuts = [tr(sentence, cut_text(tr, points[0].point, signed=True))]
        return _with_choices(tr, cuts, points)
    has_own_cuts = all(named.model for named in points) and not _is_one_cut(points)
    if has_own_cuts:
        cuts = [tr("{} for a positive result ({}).", marks, _each_cut(tr, points))]
        return _with_choices(tr, cuts, points)
    first, *others = threshold_sentences(tr, points, models)
    return [tr("{}; {}", marks, continued(first)), *others]


def _is_one_cut(points: Sequence[NamedPoint]) -> bool:
    """Whether all these thresholds are printed alike."""
    return len({(named.point.printed, named.point.direction) for named in points}) == 1


def _is_for_all(points: Sequence[NamedPoint], models: set[str]) -> bool:
    """Whether there is one threshold, and it holds for all of `models`."""
    names = {named.model for named in points}
    are_of_classes = len(models) == 1 and models.isdisjoint(names)  # of one multilabel model
    return _is_one_cut(points) and (models <= names or are_of_classes)


def cut_sentences(tr: Translator, points: Sequence[NamedPoint], models: set[str]) -> Iterator[str]:
    """Yield the sentences that give the thresholds.

    A lone threshold names its models unless it holds for all of `models`.
    """
    if points and all(named.model for named in points) and not _is_for_all(points, models):
        yield _cuts_by_model(tr, points)
        return
    for named in points:
        if _is_detectors_default(points):  # in the words of its matrix and its errors
            yield counted_boxes_sentence(tr, tr.plain(named.point.printed), is_at_best_f1=True)
        elif named.is_of_detections:
            cut = cut_text(tr, named.point, signed=True)
            yield tr("Printed values are for detections with a confidence of {}.", cut)
        else:
            yield _cut_sentence(tr, named, *(models if len(models) == 1 else ()))


def _cuts_by_model(tr: Translator, points: Sequence[NamedPoint]) -> str:
    """Return the sentence that gives each named model's threshold."""
    models = list(dict.fromkeys(named.model for named in points))
    if _is_one_cut(points) and not points[0].is_of_detections:
        if len(models) == 1 and _unit_of(tr, *models):
            return _cut_sentence(tr, points[0], *models)  # which then names the marker
        scope = tr("For {}", models_in_prose(tr, models))
        return tr("{}, {}", scope, continued(_cut_sentence(tr, points[0])))
    phrases = _each_cut(tr, points)
    if points[0].is_of_detections:
        return tr("Printed values are for detections with a confidence of {}.", phrases)
    return tr("The thresholds for a positive result were {}.", phrases)


def _each_cut(tr: Translator, points: Sequence[NamedPoint]) -> str:
    """Return words such as "≥ 5 mg/L for CRP and ≥ 0.3 for the model"."""
    texts = cut_column(tr, [named.point for named in points], signed=True)
    pairs = dict.fromkeys(
        (named.model, f"{text} {_unit_of(tr, named.model)}".strip())
        for named, text in zip(points, texts, strict=True)
    )
    models = without_units([model for model, _ in pairs])
    within_one = {split_unit(named.model)[0] for named in points if named.is_within_one}
    names = each_model_in_prose(tr, (_as_cut(tr, model, model in within_one) for model in models))
    cuts = [cut for _, cut in pairs]
    return listed(tr, (tr("{1} for {0}", *pair) for pair in zip(names, cuts, strict=True)))


def _unit_of(tr: Translator, model: str) -> str:
    """Return a threshold's unit, from its model's name. A probability has none."""
    is_probability = isinstance(tr, Prose) and tr.cuts_probabilities
    return "" if is_probability else split_unit(model)[1]


def _as_cut(tr: Translator, name: str, is_within_one: bool) -> str:
    """Return what stands before "≥" in Chinese: a marker's name, or a model's output."""
    if not _MODEL_NAME.search(name) or tr.lang == "en":
        return name
    return tr("the predicted probability of {}" if is_within_one else "the output of {}", name)


def _cut_sentence(tr: Translator, named: NamedPoint, model: str = "") -> str:
    """Return the sentence that gives one threshold. A marker has values in its own units."""
    point = named.point
    name = split_unit(model)[0]
    unit = _unit_of(tr, model)
    noun = tr("Scores" if 0 <= point.threshold <= 1 else "Values")
    if isinstance(tr, Prose) and tr.cuts_probabilities:
        noun = tr("Predicted probabilities")
    elif name and tr.lang.startswith("zh"):  # whose word for scores would not suit a marker
        noun = name if unit else _as_cut(tr, name, named.is_within_one)
    elif unit:
        noun = tr("{} values", name)
    return tr(_CUTS[point.direction], noun, f"{tr.plain(point.printed)} {unit}".strip())


def _is_detectors_default(points: Sequence[NamedPoint]) -> bool:
    """Whether the only threshold is that of an unnamed detector's best F1 on the same images."""
    if len(points) != 1:
        return False
    (named,) = points
    is_best_f1 = named.point.chosen and named.point._first_rule == "f1"
    return named.is_of_detections and not named.model and is_best_f1


def choice_sentences(tr: Translator, points: Sequence[NamedPoint]) -> Iterator[str]:
    """Yield the sentences that say in which data, and to what end, the thresholds were chosen."""
    if _is_detectors_default(points):
        return  # the sentence that gives the threshold has said it
    by_choice: dict[tuple[str, str], list[NamedPoint]] = {}
    for named in points:
        if aim := aim_of(tr, named.point):
            by_choice.setdefault((_where_chosen(tr, named), aim), []).append(named)

    for (where, aim), chosen in by_choice.items():
        models = _told_from_others(tr, chosen, points)
        is_repeated = any(named.origin.is_one_of_cohorts for named in chosen)
        if where == tr("these data") and len(chosen) == len(points) and is_repeated:
            yield tr("Thresholds were chosen separately in each data set to {}.", aim)
        elif len(chosen) < len(points) and all(models):
            # Beside the data of other curves, "these data" would be unclear.
            source = tr("the same data") if where == tr("these data") else where
            sentence = "For {}, the threshold was chosen in {} to {}."
            yield tr(sentence, models_in_prose(tr, models), source, aim)
        elif len({named.point.threshold for named in chosen}) > 1:
            yield tr("Each threshold was chosen in {} to {}.", where, aim)
        else:
            yield tr("The threshold was chosen in {} to {}.", where, aim)


def _told_from_others(
    tr: Translator, some: Sequence[NamedPoint], points: Sequence[NamedPoint]
) -> list[str]:
    """Return what tells `some` points from the rest: their models, their places, or both."""
    others = [named for named in points if not any(named is each for each in some)]
    models = [named.model for named in some]
    places = [named.place for named in some]
    if not all(places) or {named.model for named in others}.isdisjoint(models):
        return models
    if {named.place for named in others}.isdisjoint(places):
        return places
    return [tr("{} ({})", *pair) for pair in zip(models, places, strict=True)]


def _where_chosen(tr: Translator, named: NamedPoint) -> str:
    """Return the data that chose a threshold, in words."""
    origin = named.origin
    if origin.level is not None:
        return cohort_in_prose(tr, origin.level)
    if origin.is_carried_over:
        if all(map(is_cohort, origin.chosen_in)):
            return cohorts_in_prose(tr, origin.chosen_in)
        name = origin.chosen_in[0]
        if name and not origin.has_other_cases:  # so that the name may be a model's
            return tr("the data of {}", name)
        return data_in_words(tr, name) if name else tr("one data set")
    if named.is_only_applied:
        return earlier_analysis(tr, named)
    return tr("the whole sample") if named.is_by_subgroup else tr("these data")
