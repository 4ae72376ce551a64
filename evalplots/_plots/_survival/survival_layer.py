"""What a legend, a table and the Methods say of survival curves."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

from matplotlib.axes import Axes

from evalplots._canvas.state import AxesState, state_of, states_in, title_of
from evalplots._inputs.censoring import Horizon
from evalplots._plots._shared.case_layer import (
    band_sentence,
    missing_name,
    risk_estimator,
)
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.estimates import Printed, Worded
from evalplots._plots._shared.layer import (
    ALL_OF,
    Layer,
    ModelCases,
    Series,
    Statement,
    Topic,
    can_be_seen,
    tabulates,
)
from evalplots._plots._shared.names import (
    endpoint_of,
    in_lower_case,
    is_any_death,
    is_composite,
    is_condition,
    is_endpoint,
    is_noun_phrase,
    is_survivable,
    variable_in_prose,
    variables_in_prose,
)
from evalplots._plots._shared.prose import (
    according_to,
    are_distinct,
    cohort_in_prose,
    cohorts_in_prose,
    continued,
    grouping_in_prose,
    in_turn,
    is_in_heading,
    listed,
    models_in_prose,
    opening,
    times_with_unit,
    with_letters,
    without_stop,
)
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.thresholds import aligned
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Array
from evalplots.metrics import Estimate, Survival, SurvivalCurve
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._survival.survival import ALL

_SURVIVAL = Metric("survival", "Survival", printed_as="proportion")
_EVENT_FREE = replace(_SURVIVAL, label="Event-free probability")
_INCIDENCE = Metric("incidence", "Cumulative incidence", better="lower", printed_as="proportion")
_MEDIAN = Metric("median", "Median time to event", bounds=(0, math.inf))
_TESTS = {"log-rank": ("the log-rank test", "Mantel, 1966"), "Gray": ("Gray's test", "Gray, 1988")}
_YEARS_OR_MONTHS = (2, 365)  # the usual range of the longest follow-up, in those units
_MIDDLING_RISKS = (0.1, 0.99)  # for which three decimals are enough
_SCORE_NOUNS = (" score", " index", " signature", "评分", "評分", "指数", "指數")
_QUANTILES = {2: "the median", 3: "the tertiles", 4: "the quartiles", 5: "the quintiles"}


class _Origin(NamedTuple):
    """The curves whose quantiles other curves use as cut-offs."""

    layer: "SurvivalLayer"
    cohort: str  # in words
    others: str  # the cohorts to which they are applied, in words


@tabulates(Survival)
@dataclass
class SurvivalLayer(Layer[Survival]):
    """One call's curves. Its one series is the whole result, with all its groups."""

    is_turned: bool = False  # whether 1 − S is drawn in place of S
    ax: Axes | None = None  # on which it is drawn, beside the panel that may have set its cut-offs

    marks: ClassVar[Mapping[str, str]] = {
        "censored": "Tick marks show censoring times.",
        "table": "Numbers at risk are given below the plot.",
    }
    topic = Topic.SURVIVAL
    is_of_performance = False
    is_in_reports_table = False
    names_horizon = True

    @property
    def result(self) -> Survival:
        """The curves."""
        return self.results[0]

    @property
    def rises(self) -> bool:
        """Whether it shows the probability of the event, and not that of survival."""
        return self.is_turned or self.result._is_incidence

    @property
    def is_event_free(self) -> bool:
        """Whether it shows freedom from an event that is not death, and so not plain survival."""
        return not self.rises and is_survivable(self._follow_up.event_name or "")

    @property
    def unit(self) -> str | None:
        """The unit of the times, if the user gave one."""
        return self._follow_up.unit

    @property
    def has_median(self) -> bool:
        """Whether any group reaches its median. Among competing risks, it would mislead."""
        is_reached = any(map(math.isfinite, self.result.median.values()))
        return is_reached and not self._follow_up.has_competing

    @property
    def _follow_up(self) -> Horizon:
        horizon = self.result._sample.horizon
        assert horizon is not None
        return horizon

    def axis_label(self, tr: Translator) -> str:
        """Return what the y axis shows. Among competing risks, it names the cause."""
        event = self._follow_up.event_name
        if self._follow_up.has_competing and event:
            return tr("Cumulative incidence of {}", variable_in_prose(tr, event))
        if self.rises:
            return tr("Cumulative incidence")
        if endpoint := endpoint_of(tr, event or ""):
            return opening(endpoint)
        if self._is_of_death:
            return opening(tr("overall survival"))
        return tr("Event-free probability" if self.is_event_free else "Survival probability")

    def level_names(self, tr: Translator) -> dict[Any, str]:
        """Return each level's name. A lone curve of all cases needs none."""
        result = self.result
        names = {}
        for level, name in result._names.items():
            numbered = re.fullmatch(r"Risk group (\d+)", name)
            if result._by is not None:
                name = name or missing_name(tr, result._names.values())
            elif name in ("Low risk", "Medium risk", "High risk"):
                name = tr(name)
            elif numbered:
                name = tr("Risk group {}", numbered[1])
            elif name == ALL:
                name = ""
            names[level] = name
        return names

    def path_of(self, curve: SurvivalCurve) -> tuple[Array, Array, Array]:
        """Return what is drawn of a curve: its values, and their lower and upper limits."""
        return curve._risks if self.rises else (curve.value, curve.low, curve.high)

    def horizon_cells(
        self, tr: Translator, curve: SurvivalCurve, *, names_metric: bool = False
    ) -> dict[str, Any]:
        """Return a curve's value at each horizon, by a header that may name the metric too."""
        name = tr.metric(self._metric)
        if self.is_event_free or (self._is_of_death and not self.rises):
            name = self.axis_label(tr)
        cells = {}
        for horizon in self.result._horizons:
            value = curve.at(horizon)
            if self.rises and not curve._is_incidence:
                value = replace(value, value=1 - value, low=1 - value.high, high=1 - value.low)
            time = tr.time(horizon, self.unit)
            when = tr("{} at {}", name, time) if names_metric else tr("At {0}", time)
            cells[tr.header(when, self.result._confidence.level)] = Printed(tr, self._metric, value)
        return cells

    def median_cell(
        self, tr: Translator, curve: SurvivalCurve, *, names_unit: bool = False
    ) -> dict[str, Any]:
        """Return a curve's median by its header, with "NR" for what is not reached."""
        decimals = self._median_decimals

        def written(time: float) -> str:
            return tr.count(time, decimals) if math.isfinite(time) else "NR"

        median = curve.median
        text = "NR" if median.low == math.inf else tr.estimate(median, written)
        name = tr("Median" if tr.lang == "en" else "Median time")  # lest it seem the score's
        if names_unit and self.unit:
            name = tr("{}, {}", name, tr.time_unit(self.unit))
        header = tr.header(name, self.result._confidence.level)
        return {header: Worded(text, self._median_metric, median)}

    @property
    def _median_decimals(self) -> int:
        """The decimals of the medians, of which the shortest keeps two significant digits."""
        longest = max(curve.time[-1] for curve in self.result.curves.values())
        decimals = 2 - math.floor(math.log10(longest or 1))
        low, high = _YEARS_OR_MONTHS
        if low <= longest < high:
            decimals = 1  # as papers give those, and alike for the cohorts of one table
        shortest = min(self.result.median.values())
        if 0 < shortest < 1:
            decimals = max(decimals, 1 - math.floor(math.log10(shortest)))
        return max(decimals, 0)

    @property
    def _median_metric(self) -> Metric:
        event = self._follow_up.event_name or ""
        if self._is_of_death or is_composite(event):
            return replace(_MEDIAN, label="Median survival time")
        if is_condition(event):
            return replace(_MEDIAN, label="Median time to {}", label_fields=(in_lower_case(event),))
        return _MEDIAN

    @property
    def _is_of_death(self) -> bool:
        """Whether the event is death, from any cause."""
        return is_any_death(self._follow_up.event_name or "")

    @property
    def _metric(self) -> Metric:
        if self.rises:
            return _INCIDENCE
        return _EVENT_FREE if self.is_event_free else _SURVIVAL

    def footnotes(self, tr: Translator, series: Series[Survival]) -> dict[str, str]:
        dropped = self.result.dropped
        note = tr("Rows dropped for missing values: {}", tr.count(dropped)) if dropped else ""
        return {"dropped": note}

    def title(self, tr: Translator, is_several: bool) -> str:
        return self._with_groups(tr, self._subject(tr, is_several))

    def joint_title(self, tr: Translator, panels: Sequence[tuple[str, Layer[Any]]]) -> str:
        layers = {letter: layer for letter, layer in panels if isinstance(layer, SurvivalLayer)}
        kinds = {layer._curves_of(tr, "") for layer in layers.values()}
        are_plain = not any(layer.result.cut_offs or layer.names[0] for layer in layers.values())
        if len(layers) < len(panels) or len(kinds) > 1 or not are_plain:
            return ""
        topics = {letter: layer._topic_in_title(tr) for letter, layer in layers.items()}
        groupings = {letter: layer.result._by for letter, layer in layers.items()}
        if len(set(groupings.values())) == 1 and are_distinct(topics.values()):
            return self._with_groups(tr, self._curves_of(tr, with_letters(tr, topics)))
        if len(set(topics.values())) == 1 and are_distinct(groupings.values()):
            variables = {
                letter: grouping_in_prose(tr, layer.grouping()) for letter, layer in layers.items()
            }
            return tr("{} according to {}", self._subject(tr), with_letters(tr, variables))
        return ""

    def _subject(self, tr: Translator, is_several: bool = False) -> str:
        """Return what the curves are, and of what, unless the legend has just said that."""
        topic = self._topic_in_title(tr)
        is_needless = is_in_heading(tr, topic) and not self._follow_up.has_competing
        return self._curves_of(tr, "" if is_needless else topic, is_several)

    def _topic_in_title(self, tr: Translator) -> str:
        """Return the event or the endpoint that the curves are of, or "" if it has no name."""
        event = self._follow_up.event_name or ""
        if self.rises:
            fits = tr.lang != "en" or self._follow_up.has_competing or is_noun_phrase(event)
            return variable_in_prose(tr, event) if event and fits else ""
        endpoint = self._endpoint(tr) if self._is_of_death else endpoint_of(tr, event)
        # A Chinese curve is of survival, and not of its rate.
        return endpoint.replace("生存率", "生存")

    def _curves_of(self, tr: Translator, topic: str, is_several: bool = False) -> str:
        """Return words such as "Kaplan–Meier curves of overall survival". `topic` may be empty."""
        if self._follow_up.has_competing:
            return tr("Cumulative incidence of {}", topic) if topic else tr("Cumulative incidence")
        if self.rises and topic:
            return tr("Kaplan–Meier estimates of the cumulative incidence of {}", topic)
        if self.rises:
            return tr("Kaplan–Meier estimates of cumulative incidence")
        if topic.endswith("率"):  # a Chinese rate cannot qualify the curves, as survival can
            return tr("{0} for {1}", tr("Kaplan–Meier curves"), topic)
        if is_several or len(self.result.curves) > 1:
            return tr("Kaplan–Meier curves of {}", topic) if topic else tr("Kaplan–Meier curves")
        return tr("Kaplan–Meier curve of {}", topic) if topic else tr("Kaplan–Meier curve")

    def _with_groups(self, tr: Translator, subject: str) -> str:
        """Add to a subject what its curves are split by, if they are."""
        result = self.result
        if result.cut_offs:
            # Numbered braces pick the Chinese phrase that adds no second 的.
            return tr("{0} by risk group" if "的" in subject else "{} by risk group", subject)
        if result._by:
            return according_to(tr, subject, result._by)
        if result._by is not None:
            return tr("{} by group", subject)
        return subject

    def cases(self) -> list[ModelCases]:
        return [ModelCases(self.names[0], self.result._sample, self.result.dropped)]

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        level = self.result._confidence.level
        if level and self.shaded and can_be_seen(state, "band"):
            yield band_sentence(tr, level)

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        yield from self._group_sentences(tr, self._origin_of_cut_offs(tr, state))
        if self.shows_intervals(state) and self.result._horizons:
            times = times_with_unit(tr, self.result._horizons, self.unit)
            sentence = "The key gives the number of events during follow-up, and {} at {}."
            yield tr(sentence, self._quantity_in_key(tr, state), times)
        elif self.shows_intervals(state) and self.has_median:
            median = continued(tr.metric(self._median_metric))
            yield tr("The key gives the number of events and the {}.", median)
        if self.shows_intervals(state):
            if self.result.test == "log-rank":
                yield tr("The P value is from the log-rank test.")
            elif self.result.test == "Gray":
                yield tr("The P value is from Gray's test.")
            yield from self._number_sentences(tr, [estimate for _, estimate in self.estimates])

    def _quantity_in_key(self, tr: Translator, state: AxesState) -> str:
        """Return words for the key's numbers. Panels of several endpoints can then share them."""
        layers = [layer for panel in states_in(state.ax.figure) for layer in panel.layers]
        curves = [layer for layer in layers if isinstance(layer, SurvivalLayer)]
        quantities = {layer._quantity_in_words(tr) for layer in curves}
        return quantities.pop() if len(quantities) == 1 else tr("the estimates")

    def _quantity_in_words(self, tr: Translator) -> str:
        """Return what the curves show, which is not plain survival if the event is not death."""
        event = self._follow_up.event_name or ""
        if self.is_event_free and (tr.lang != "en" or is_noun_phrase(event)):
            name = variable_in_prose(tr, event)
            return endpoint_of(tr, event) or tr("the probability of remaining free of {}", name)
        return continued(tr.metric(self._metric))

    def _origin_of_cut_offs(self, tr: Translator, state: AxesState) -> _Origin | None:
        """Return the panel whose quantiles are its cut-offs, if the figure applies them again."""
        sharing = [
            (panel, layer)
            for panel in states_in(state.ax.figure)
            for layer in panel.layers
            if isinstance(layer, SurvivalLayer) and layer.result.cut_offs == self.result.cut_offs
        ]
        deriving = [(panel, layer) for panel, layer in sharing if layer.result._are_quantiles]
        if len(deriving) != 1 or len(sharing) < 2:
            return None
        ((panel, layer),) = deriving
        risk_times = {max(each.result._horizons) for _, each in sharing if each.result._is_of_model}
        if len(risk_times) > 1:  # the same numbers cut another quantity
            return None
        events = {each._follow_up.event_name for _, each in sharing}
        if len(events) > 1 or is_endpoint(title_of(panel)):  # the panels are not of cohorts
            return None
        cohort = cohort_in_prose(tr, title_of(panel)) or tr("the derivation cohort")
        titles = [title_of(other) for other, _ in sharing if other is not panel]
        others = cohorts_in_prose(tr, titles) if titles and all(titles) else tr("the other data")
        return _Origin(layer, cohort, others)

    def _origin_in_figure(self, tr: Translator) -> _Origin | None:
        """Return `_origin_of_cut_offs` for a table, which may be of a result that is not drawn."""
        state = None if self.ax is None or self.ax.figure is None else state_of(self.ax)
        return None if state is None else self._origin_of_cut_offs(tr, state)

    def _group_sentences(self, tr: Translator, origin: _Origin | None = None) -> Iterator[str]:
        """Say where the risk groups were cut."""
        result = self.result
        if not result.cut_offs:
            return
        numbers = [f"{cut:.15g}" for cut in result._printed_cut_offs]
        are_risks = (origin.layer.result if origin else result)._is_of_model
        if are_risks and (origin or result._are_quantiles):
            numbers = _rounded_risks(numbers)
        cuts = in_turn(tr, map(tr.plain, aligned(numbers)))
        if origin or result._are_quantiles:
            sentence = "Groups are defined by {}, with cut-offs of {}."
            if len(result.cut_offs) == 1:
                sentence = "Groups are defined by {}, with a cut-off of {}."
            if set(result._names.values()) == {"Low risk", "High risk"}:  # which Chinese names
                sentence = "Groups are defined by {0}, with a cut-off of {1}."
            yield tr(sentence, self._quantiles_in_words(tr, origin), cuts)
        else:
            yield tr("Groups are defined by cutting {} at {}.", self._score_in_words(tr), cuts)
        if result._is_low_risky:
            yield tr("Lower scores mean a higher risk.")

    def _score_in_words(self, tr: Translator) -> str:
        """Return what was cut into risk groups."""
        if self.result._is_of_model:
            time = tr.time(max(self.result._horizons), self.unit)
            if self.names[0]:
                return tr("the risk at {} predicted by {}", time, models_in_prose(tr, self.names))
            return tr("predicted risk at {}", time)
        if self.names[0].endswith(_SCORE_NOUNS):  # and not a model's name
            return models_in_prose(tr, self.names)
        return tr("the risk score")

    def _quantiles_in_words(self, tr: Translator, origin: _Origin | None) -> str:
        """Return words such as "the tertiles of the risk score in the training cohort"."""
        layer = origin.layer if origin else self
        quantiles = tr(_QUANTILES.get(len(layer.result.curves), "equally spaced quantiles"))
        score = layer._score_in_words(tr)
        if origin:
            return tr("{0} of {1} in {2}", quantiles, score, origin.cohort)
        return tr("{0} of {1}", quantiles, score)

    def _number_sentences(self, tr: Translator, shown: list[Estimate]) -> Iterator[str]:
        """Say whom the test leaves out, and why some of the estimates `shown` are missing."""
        result = self.result
        if result.test and None in result.curves:
            yield tr("Those whose group is missing were left out of the test.")
        if any(map(math.isnan, shown)):
            yield tr("A dash means that nobody in the group was followed up for that long.")

    def methods(self, tr: Translator, series: Series[Survival]) -> Iterator[Statement]:
        if self._follow_up.has_competing:
            yield self._incidence_statement(tr)
            return
        text = tr(
            "{} was used to estimate {}.", opening(risk_estimator(tr, self._follow_up)), ALL_OF
        )
        yield Statement(Topic.SURVIVAL, text, (self._metric.name,), item=self._endpoint(tr))

    def _endpoint(self, tr: Translator) -> str:
        """Return what the curves show, as a paper names it."""
        if self._is_of_death and not self.rises:
            return tr("overall survival")
        return self._quantity_in_words(tr)

    def theme(self, tr: Translator) -> str:
        if self.rises:
            return variable_in_prose(tr, self._follow_up.event_name or "")
        return self._endpoint(tr)

    def arms(self) -> set[str]:
        return set(self.result._names.values())

    def grouping(self) -> str:
        return self.result._by or ""

    def _incidence_statement(self, tr: Translator) -> Statement:
        """Say how the incidence among competing risks was estimated."""
        estimator = risk_estimator(tr, self._follow_up)
        event = variable_in_prose(tr, self._follow_up.event_name or "")
        competing = variables_in_prose(tr, self._follow_up.competing_names)
        name = event or tr("the event of interest")

        of_one = tr("The cumulative incidence of {} was estimated by {}", name, estimator)
        of_each = tr("The cumulative incidences of {} were estimated by {}", ALL_OF, estimator)
        return Statement(
            Topic.SURVIVAL,
            tr("{}, in each case treating the other events as competing risks.", of_each),
            introduces=(self._metric.name,),
            item=name,
            short_text=_with_competing(tr, of_one, competing),
        )

    def banded_estimates(self, state: AxesState) -> list[tuple[Metric, Estimate]]:
        if not (self.shaded and can_be_seen(state, "band")):
            return []
        points = []
        for curve in self.result.curves.values():
            with_limits = curve.time[(curve.value > 0) & (curve.value < 1)]
            points += [curve.at(time) for time in with_limits[:1]]  # all share one method
        return [(self._metric, point) for point in points]

    def methods_of_marks(
        self, tr: Translator, series: Series[Survival], state: AxesState
    ) -> Iterator[Statement]:
        yield from self._group_statements(tr, self._origin_of_cut_offs(tr, state))
        if self.shows_intervals(state):
            yield from self._test_statements(tr)

    def methods_of_table(self, tr: Translator, series: Series[Survival]) -> Iterator[Statement]:
        yield from self._group_statements(tr, self._origin_in_figure(tr))
        yield from self._test_statements(tr)

    def _group_statements(
        self, tr: Translator, origin: _Origin | None = None
    ) -> Iterator[Statement]:
        """Say how the risk groups were formed, if their cut-offs were derived in the figure."""
        if not (origin or self.result._are_quantiles):
            return
        layer = origin.layer if origin else self
        text = tr("Risk groups were defined by {}.", layer._quantiles_in_words(tr, None))
        if origin:
            sentence = "{}, with cut-offs derived in {} and applied unchanged to {}."
            if len(self.result.cut_offs) == 1:
                sentence = "{}, with the cut-off derived in {} and applied unchanged to {}."
            text = tr(sentence, without_stop(tr, text), origin.cohort, origin.others)
        yield Statement(Topic.SURVIVAL, text)

    def _test_statements(self, tr: Translator) -> Iterator[Statement]:
        """Say which test compared the groups, if any did."""
        if self.result.test:
            words, source = _TESTS[self.result.test]
            curves = "Kaplan–Meier curves"
            if self._follow_up.has_competing:
                curves = "Cumulative incidence curves"
            sentence = "{} were compared by {}."
            yield Statement(Topic.SURVIVAL, tr(sentence, tr(curves), cited(tr(words), source)))

    def records(self, table: TableWriter, series: Series[Survival]) -> Iterator[Record]:
        tr = table.tr
        result = self.result
        for number, (level, name) in enumerate(self.level_names(tr).items()):
            curve = result.curves[level]
            cells = Cells()
            if curve._sample.horizon and curve._sample.horizon.has_competing:
                cells[tr("Competing events")] = tr.count(curve.competing.sum())
            cells |= self.horizon_cells(tr, curve, names_metric=True)
            if self.has_median:
                cells |= self.median_cell(tr, curve)
            if result.test is not None:
                cells[tr("P")] = "" if number else tr.p_value(result.p_value)
            row_name = joined_names(series.name, name) or tr("Overall")
            yield Record(row_name, curve._sample, cells, "Group", may_join=False)

    def table_notes(self, tr: Translator, series: Series[Survival]) -> Iterator[str]:
        result = self.result
        if self.has_median and self.unit:
            yield tr("Median times are in {}.", self.unit)
        yield from self._group_sentences(tr, self._origin_in_figure(tr))
        values = [value for horizon in result._horizons for value in result.at(horizon).values()]
        if result.test:  # whose P value stands in the first group's row
            test = tr(_TESTS[result.test][0])
            yield tr("P is from {}, across all groups.", test)
        yield from self._number_sentences(tr, values)


def _rounded_risks(numbers: list[str]) -> list[str]:
    """Return quantiles of a risk to three decimals, unless that would blur them.

    The quantiles define the groups, so their values need not repeat them exactly.
    """
    rounded = [min(number, f"{float(number):.3f}", key=len) for number in numbers]
    low, high = _MIDDLING_RISKS
    are_middling = all(low <= float(number) <= high for number in numbers)
    return rounded if are_middling and len(set(rounded)) == len(numbers) else numbers


def _with_competing(tr: Translator, clause: str, causes: list[str]) -> str:
    """End a clause on the estimator with the competing events, which may have no names."""
    if len(causes) == 1:
        return tr("{}, treating {} as a competing risk.", clause, *causes)
    names = listed(tr, causes or [tr("other events")])
    return tr("{}, treating {} as competing risks.", clause, names)
