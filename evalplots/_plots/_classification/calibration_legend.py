"""What a legend says of a calibration plot's points and histograms."""

from collections.abc import Sequence

from evalplots._inputs.censoring import Horizon
from evalplots._inputs.samples import Sample
from evalplots._plots._classification.calibration_methods import (
    predicted_in_words,
    quantiles_in_words,
)
from evalplots._plots._shared.names import (
    BARE_LABELS,
    can_be_predicted,
    is_any_death,
    is_endpoint,
    kind_of_label,
    name_in_prose,
)
from evalplots._plots._shared.prose import models_in_prose, with_outcome_named, without_stop
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Calibration

_WITH_AND_WITHOUT = "those with (up) and without (down) {}"


def bins_sentence(
    tr: Translator, curve: Calibration, beside: Sequence[Calibration], has_bars: bool
) -> str:
    """Return the legend's sentence on the dots of a binned curve, and on their error bars.

    It also holds for the curves `beside` it, where ties have merged some groups of quantiles.
    """
    horizon = curve._sample.horizon
    observed = "observed proportions"
    if horizon and horizon.has_competing:
        observed = "cumulative incidences"
    elif horizon:
        observed = "observed risks (Kaplan–Meier estimates)"
    groups = tr("{} groups", len(curve.predicted))
    if tr.lang == "en":
        groups = quantiles_in_words(tr, beside) or groups
    counts = {len(each.predicted) for each in beside}
    are_merged = len(counts) > 1 and {each.strategy for each in beside} == {"quantile"}
    if are_merged:
        groups = tr("up to {} quantile groups", max(counts))
    dots = tr("Points are {} in {} of {}", tr(observed), groups, predicted_in_words(tr, horizon))
    level = curve._confidence.level
    return (
        tr("{}, with {} CIs.", dots, tr.percentage(level))
        if level and has_bars
        else tr("{}.", dots)
    )


def histogram_sentence(tr: Translator, curves: Sequence[Calibration], models: Sequence[str]) -> str:
    """Return the sentence on a panel's histograms. It names the `models`, if only some have one."""
    horizons = [curve._sample.horizon for curve in curves]
    scores = tr("predicted risks" if all(horizons) else "predicted probabilities")
    if models:
        scores = tr("the predicted probabilities of {}", models_in_prose(tr, models))
    if any(curve.top_label for curve in curves):
        sentence = (
            "Histograms show {} when right (up) and wrong (down), on separate square-root scales."
        )
        return tr(sentence, scores)

    sides = {_sides(tr, with_outcome_named(tr, curve._sample)) for curve in curves}
    if len(sides) > 1:
        sides = {tr(_WITH_AND_WITHOUT, tr("the outcome"))}
    text = tr("Histograms show {} for {}, on separate square-root scales.", scores, *sides)
    if any(horizon and horizon.censored for horizon in horizons):
        return tr("{} and weighted for censoring.", without_stop(tr, text))
    return text


def _sides(tr: Translator, sample: Sample) -> str:
    """Return words for the cases that the upward and the downward bars count."""
    if sample.horizon:
        return _sides_at_horizon(tr, sample.horizon)
    positive = "" if sample.positive in BARE_LABELS else sample.positive or ""
    negative = sample.negative or ""
    by_class = "{} (up) and {} (down) observations"
    if tr.lang != "en":
        if positive and negative:
            return tr(by_class, positive, negative)
    elif kind_of_label(positive) == "noun":
        return tr(_WITH_AND_WITHOUT, name_in_prose(tr, positive))
    elif kind_of_label(positive) == kind_of_label(negative) == "adjective":
        if (positive.lower(), negative.lower()) == ("malignant", "benign"):  # which nobody is
            return "malignant (up) and benign (down) cases"
        return tr(by_class, positive.lower(), negative.lower())
    return tr(_WITH_AND_WITHOUT, tr("the outcome"))


def _sides_at_horizon(tr: Translator, horizon: Horizon) -> str:
    """Return words for those who have had the event by a horizon, and for the others."""
    event = horizon.event_name or ""
    time = tr.time(horizon.time or 0, horizon.unit)
    if is_any_death(event) and not horizon.has_competing:
        return tr("those who had died (up) or were alive (down) at {}", time)
    is_named = can_be_predicted(tr, event) and not is_endpoint(event)
    name = name_in_prose(tr, event) if is_named else tr("the outcome")
    return tr("those with (up) and without (down) {} by {}", name, time)
