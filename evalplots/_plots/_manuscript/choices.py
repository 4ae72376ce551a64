"""The thresholds that a text is about, each with the rule and the data that chose it.

A legend, a table's note and the Methods all word what `with_origins` finds, so they agree.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.layer import Layer
from evalplots._plots._shared.prose import Prose, cohort_in_prose, is_cohort, metric_in_prose
from evalplots._plots._shared.thresholds import amounts_in_words
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import OperatingPoint
from evalplots.metrics._classification.rules import AtLeast, Cost, Top


class Origin(NamedTuple):
    """Where a rule chose a threshold, and where else it is used, among the data of one text."""

    level: str | None = None  # of by=, if one level chose it for all
    chosen_in: tuple[str, ...] = ()  # the names of the data; none if they are not shown
    applied_to: tuple[str, ...] = ()  # the names of the data that had no part in the choice
    is_one_of_cohorts: bool = False  # whether other cohorts chose their own, by the same rule
    has_other_cases: bool = False  # whether the data that show it differ in their true labels

    @property
    def is_carried_over(self) -> bool:
        """Whether the text has both the data that chose it, and others."""
        return bool(self.chosen_in and self.applied_to)


class NamedPoint(NamedTuple):
    """A threshold, with the model that it cuts and the place that shows it."""

    model: str
    point: OperatingPoint
    is_by_subgroup: bool  # whether it is applied to each of several subgroups
    is_of_detections: bool
    is_within_one: bool  # whether all its model's scores lie from 0 to 1
    place: str  # the name of its panel or its cohort; "" if it has none
    levels: tuple[str, ...]  # of its plot's by=
    origin: Origin = Origin()

    @property
    def is_beside_overall(self) -> bool:
        """Whether its subgroups are rows below one of all the cases, and not curves."""
        return self.is_by_subgroup and not self.levels

    @property
    def has_rule(self) -> bool:
        """Whether a rule gave the threshold, which the user otherwise gave as a number."""
        return isinstance(self.point._first_rule, str | AtLeast | Cost | Top)

    @property
    def is_only_applied(self) -> bool:
        """Whether the threshold comes from other rows than those that it is shown on."""
        point = self.point
        if point.chosen or point._first_point is point:
            return False
        # `Top` looks at no outcome, so it is never called chosen. A subgroup has it from all rows.
        return point._first_point.chosen or not self.is_by_subgroup

    @property
    def choice(self) -> Hashable:
        """What all the points have in common that go back to one choice of a threshold."""
        first = self.point._first_point
        counts = first.tp, first.fp, first.fn  # by which its rows are recognised
        return self.rule, first.threshold, first.direction, counts

    @property
    def counts(self) -> tuple[float, ...]:
        """Its true and false positives and negatives, by which the same rows are recognised."""
        return self.point.tp, self.point.fp, self.point.fn, self.point.tn

    @property
    def truth(self) -> int | None:
        """The checksum of its true labels, if that is known."""
        sample = self.point._sample
        return None if sample is None else sample.truth

    @property
    def rule(self) -> str:
        """Its rule as text, since a `Cost` may hold arrays, which cannot be compared."""
        return repr(self.point._first_rule)


def points_in(
    tr: Translator, layers: Sequence[Layer[Any]], unnamed: str = "", place: str = ""
) -> list[NamedPoint]:
    """Return the layers' thresholds. `unnamed` is what to call a model that has no name here."""
    whole_models = {
        name or unnamed for layer in layers if layer.by is None for name, _ in layer.points()
    }
    points = []
    for layer in layers:
        is_of_detections = any(cases.noun == "images" for cases in layer.cases())
        within_one = _models_within_one(layer)
        levels = () if layer.by is None else tuple(series.part for series in layer.series)
        for name, point in layer.points():
            model = name if layer.by is not None else name or unnamed
            # A model that is also shown without subgroups may have another threshold there.
            if layer.by is not None and (name or unnamed) in whole_models:
                model = tr("{}, by {}", name or tr("Model"), layer.by or tr("Subgroup").lower())
            named = NamedPoint(
                model,
                point,
                is_by_subgroup=layer.has_subgroups,
                is_of_detections=is_of_detections,
                is_within_one=name in within_one,
                place=place,
                levels=levels,
            )
            points.append(named)
    return points


def _models_within_one(layer: Layer[Any]) -> set[str]:
    """Return the models whose scores all lie from 0 to 1, by the names that their points have."""
    models = set()
    for cases in layer.cases():
        if cases.sample and cases.sample.are_proportions:
            models.add(cases.model if layer.by is None else layer.model_of(cases.model))
    return models


def with_origins(points: Sequence[NamedPoint], among: Sequence[NamedPoint]) -> list[NamedPoint]:
    """Return the points with their origins, which are found `among` all those of the text."""
    return [named._replace(origin=_origin_of(named, among)) for named in points]


def with_choosers(
    points: Sequence[NamedPoint], elsewhere: Sequence[NamedPoint]
) -> list[NamedPoint]:
    """Add to the points those from `elsewhere` whose choices none of these has made itself."""
    choices = {named.choice for named in points if not named.is_only_applied}
    return [*points, *(named for named in elsewhere if named.choice not in choices)]


def _origin_of(named: NamedPoint, points: Sequence[NamedPoint]) -> Origin:
    """Find the places that show the same choice as one point, and which of them made it."""
    if not named.has_rule:
        return Origin()
    choice = named.choice
    related = [each for each in points if each.choice == choice]
    history = [point for each in related for point in each.point._history()]
    levels = [point.chosen_on for point in history if point.chosen_on is not None]
    if levels:
        return _origin_in_level(levels[0], related)
    choosers = [each for each in related if not each.is_only_applied]
    others = [each for each in related if each.is_only_applied]
    return Origin(
        chosen_in=_names_of_data(choosers, others),
        applied_to=_names_of_data(others, choosers),
        is_one_of_cohorts=_is_one_of_cohorts(choosers, points),
        has_other_cases=len({named.truth for named in related}) > 1,
    )


def _origin_in_level(level: str, related: Sequence[NamedPoint]) -> Origin:
    """Return the origin of a threshold that one level of by= chose."""
    names = [name for named in related for name in named.levels]
    # A table may have a level's rows again, under another name.
    of_levels = {named.counts for named in related if named.levels}
    further = [
        named for named in related if named.is_only_applied and named.counts not in of_levels
    ]
    names += [named.place for named in further if is_cohort(named.place)]
    others = [name for name in dict.fromkeys(names) if name not in ("", level)]
    return Origin(level, chosen_in=(level,), applied_to=tuple(others))


def _names_of_data(some: Sequence[NamedPoint], others: Sequence[NamedPoint]) -> tuple[str, ...]:
    """Return the names of the data behind `some` points, which tell them from the `others`."""
    other_places = {named.place for named in others}
    names: list[str] = []
    for named in some:
        if named.levels and all(map(is_cohort, named.levels)):
            names += named.levels
        # Where one curve's threshold is applied to another beside it, the curves are the data.
        elif is_cohort(named.model) or named.place in ("", *other_places):
            names.append(named.model)
        else:
            names.append(named.place)
    # A table of one panel may know less of its data than the figure does.
    cohorts = [name for name in names if is_cohort(name)]
    is_one_sample = len({named.counts for named in some}) == 1
    return tuple(dict.fromkeys(cohorts if cohorts and is_one_sample else names))


def _is_one_of_cohorts(choosers: Sequence[NamedPoint], points: Sequence[NamedPoint]) -> bool:
    """Whether another cohort than that of the `choosers` chose its own threshold for the model."""
    in_cohorts = [named for named in choosers if _is_chosen_in_cohort(named)]
    return any(
        (one.model, one.rule) == (other.model, other.rule)
        and one.place != other.place
        and one.choice != other.choice
        for one in in_cohorts
        for other in filter(_is_chosen_in_cohort, points)
    )


def _is_chosen_in_cohort(named: NamedPoint) -> bool:
    """Whether a threshold was chosen in the rows that show it, which are named as one cohort."""
    return is_cohort(named.place) and named.point.chosen and not named.levels


def data_in_words(tr: Translator, name: str) -> str:
    """Return words for the data of a cohort, a panel or a figure, as an `Origin` names them."""
    if is_cohort(name):
        return cohort_in_prose(tr, name)
    is_one_word = name[0].isalpha() and " " not in name  # such as "Rotterdam", and not "(a)"
    return tr("the {} data" if is_one_word else "the data of {}", name)


def earlier_analysis(tr: Translator, named: NamedPoint) -> str:
    """Return words for data that chose a threshold and are not shown, with their size if known."""
    sample = named.point._first_point._sample
    if sample is None or not sample.cases:
        return tr("a separate analysis")
    subjects = tr.subjects if isinstance(tr, Prose) else None
    noun = subjects or tr("observations")
    return tr("a separate analysis of {} {}", tr.count(sample.cases), noun)


def aim_of(tr: Translator, point: OperatingPoint, *, has_sensitivity: bool = False) -> str:
    """Return what a threshold was chosen to do, with a mark of any citation; "" for a number.

    `has_sensitivity` says that the text around it calls the recall by that name.
    """
    rule: Any = point._first_rule
    if isinstance(rule, Top):
        most = tr.count(rule.k) if rule.k else tr.percentage(rule.proportion or 0)
        return tr("classify at most {} of the observations as positive", most)
    if isinstance(rule, AtLeast):
        metric = metric_in_prose(tr, rule.name)
        if (tr.is_clinical or has_sensitivity) and rule.name == "recall":
            metric = metric_in_prose(tr, "sensitivity")
        if rule.confidence is None and rule.name == "specificity":
            target = tr.percentage(rule.target)
            return tr("maximise sensitivity at a specificity of at least {}", target)
        if rule.confidence is None and rule.metric == "recall":
            target = tr.percentage(rule.target)
            return tr("maximise specificity at a {} of at least {}", metric, target)
        if rule.confidence is None:
            return tr("reach a {} of at least {}", metric, tr.percentage(rule.target))
        targets = tr.percentage(rule.target), tr.percentage(rule.confidence)
        return tr("reach a {} of at least {} with {} confidence", metric, *targets)
    if isinstance(rule, Cost):
        return tr("minimise the total cost ({})", amounts_in_words(tr, rule))
    if rule == "youden":
        return tr("maximise {}", cited(tr("Youden's index"), "Youden, 1950"))
    if rule == "eer":
        return tr("make the two error rates equal")
    return tr("maximise {}", tr.plain(rule.upper())) if isinstance(rule, str) else ""
