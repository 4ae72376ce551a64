"""What a caption says of the cases and the thresholds, which several panels may share."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalplots._canvas.state import AxesState
from evalplots._inputs.samples import Sample
from evalplots._plots._manuscript.panels import samples_of
from evalplots._plots._manuscript.prose import cited, listed, metric_in_prose
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Effects, MaskIou, OperatingPoint
from evalplots.metrics._classification.thresholds import AtLeast, Cost

_CODES = {"1", "True", "yes"}  # names of a positive class that say nothing


def samples_in(state: AxesState) -> list[tuple[str, Sample]]:
    found = []
    for name, result in zip(state.names, state.results, strict=True):
        if isinstance(result, Effects):
            found += [(model or "", sample) for model, sample in result.samples.items()]
        found += samples_of(name, result)
    return found


def of_cases(tr: Translator, state: AxesState, states: Sequence[AxesState]) -> Iterator[str]:
    """Another of the `states` may know the positive class of the same cases by a better name."""
    names = {
        s.checksum: s.positive
        for other in states
        for _, s in samples_in(other)
        if s.checksum and s.positive not in _CODES
    }
    samples, sizes = samples_in(state), dict[str, list[str]]()
    better = next((names[s.checksum] for _, s in samples if s.checksum in names), None)
    for name, sample in samples:
        if sample.cases is not None:
            is_alike = sample[:2] == samples[0][1][:2] and sample.positive in _CODES
            sizes.setdefault(
                _size(tr, sample, better if is_alike and better else sample.positive), []
            ).append(name)
    for size, models in sizes.items():
        yield tr("{}: {}", listed(tr, models), size) if len(sizes) > 1 and all(models) else size
    if any(sample.weighted for _, sample in samples):
        yield tr("Estimates use the cases' weights.")
    for groups in dict.fromkeys(sample.groups for _, sample in samples if sample.groups):
        yield tr("The cases come from {} groups.", tr.count(groups))
    for name, result in zip(state.names, state.results, strict=True):
        if isinstance(result, MaskIou) and result.images > 1:
            yield tr("Pixels are pooled over {} images.", tr.count(result.images))
        if dropped := getattr(result, "dropped", 0):
            sentence = tr("{}.", tr("Rows dropped for missing values: {}", tr.count(dropped)))
            is_own = name and len({getattr(r, "dropped", 0) for r in state.results}) > 1
            yield tr("{}: {}", name, sentence) if is_own else sentence


def _size(tr: Translator, sample: Sample, positive: str | None) -> str:
    cases = tr.count(sample.cases or 0)
    if sample.events is None:
        return tr("There are {} cases.", cases)
    if positive is None:
        return tr("There are {} cases and {} events.", cases, tr.count(sample.events))
    return tr(
        "There are {} cases, of which {} are positive (“{}”).",
        cases,
        tr.count(sample.events),
        positive,
    )


def of_thresholds(
    tr: Translator, state: AxesState, unnamed: str, is_one_model: bool
) -> Iterator[str]:
    """`unnamed` is what another panel calls the model that has no name in this one."""
    cuts: dict[tuple[str, str], list[str]] = {}
    for name, point in state.points:
        cuts.setdefault((tr.plain(point.printed), _choice(tr, point)), []).append(name or unnamed)
    if len(cuts) > 1 and all(map(all, cuts.values())):
        each = (tr("{} for {}", cut, listed(tr, models)) for (cut, _), models in cuts.items())
        yield tr("Scores count as positive from {}.", listed(tr, each))
    else:
        shown = {name or unnamed for name, _ in samples_in(state)}
        for (cut, _), models in cuts.items():
            if all(models) and ((len(shown) == 1 and not is_one_model) or shown != set(models)):
                yield tr(
                    "For {}, a score of {} or more counts as positive.", listed(tr, models), cut
                )
            else:
                yield tr("A score of {} or more counts as positive.", cut)
    for choice in dict.fromkeys(choice for _, choice in cuts if choice):
        own = [cut for cut, how in cuts if how == choice]
        sentence = (
            "The thresholds of {} were chosen {}."
            if own[1:]
            else "The threshold of {} was chosen {}."
        )
        yield tr(sentence, listed(tr, own), choice)


def _choice(tr: Translator, point: OperatingPoint) -> str:
    """Where and how it was chosen; nothing for a plain number."""
    rule: Any = point.first_rule
    if isinstance(rule, AtLeast):
        aim = tr(
            "reach a {} of at least {}", metric_in_prose(tr, rule.name), tr.percentage(rule.target)
        )
        if rule.confidence is not None:
            aim = tr("{} with {} confidence", aim, tr.percentage(rule.confidence))
    elif isinstance(rule, Cost):
        costs = (tr.plain(f"{cost:,g}") for cost in (rule.fp, rule.fn))
        aim = tr(
            "minimise the cost, at {} for a false positive and {} for a false negative", *costs
        )
    elif rule == "youden":
        aim = tr("maximise {}", cited(tr, tr("Youden's index"), "Youden, 1950"))
    elif isinstance(rule, str):
        aim = tr("maximise {}", tr.plain(rule.upper()))
    else:
        return ""
    where = tr("these data") if point.chosen else tr("other data")
    return tr("on {} to {}", where, aim)
