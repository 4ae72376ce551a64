"""What a nomogram calls its scales, and its legend, Methods and table."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._effects.designs import (
    name_and_unit,
    named_outcome,
    tie_statements,
    transform_sentence,
    with_outcome,
)
from evalplots._plots._effects.nomogram_scales import number_stretches, number_text
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.layer import (
    Layer,
    ModelCases,
    Series,
    Statement,
    Topic,
    can_be_seen,
    tabulates,
)
from evalplots._plots._shared.names import endpoint_of, is_survivable, variable_in_prose
from evalplots._plots._shared.prose import (
    at_times,
    continued,
    in_turn,
    listed,
    opening,
    times_with_unit,
)
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.translations import Translator
from evalplots._validation import listing, noted
from evalplots.metrics import Nomogram
from evalplots.metrics._effects.adapters.predictors import as_frame
from evalplots.metrics._effects.fit import outcome_hint
from evalplots.metrics._effects.scales import LevelScale, NumberScale, multiples, round_steps

_PERIODS = {
    "years": "{}-year",
    "months": "{}-month",
    "weeks": "{}-week",
    "days": "{}-day",
    "hours": "{}-hour",
}
_NEARLY_CERTAIN = 0.99


class Patient(NamedTuple):
    """The patient who is marked: each variable's value, and its points."""

    values: dict[str, Any]
    points: dict[str, float]

    @property
    def total(self) -> float:
        """The total points."""
        return sum(self.points.values())


def read_patient(result: Nomogram, patient: Any) -> Patient:
    """Read `patient=`, which must have a place on every scale."""
    with noted("This happened for patient=."):
        row = as_frame(patient).rename(columns=str)
        if len(row) != 1:
            raise ValueError(f"patient must be one row, as in data.iloc[0]; got {len(row)}.")
        points = {}
        for scale, (worth,) in zip(result._scales, result._points_by_variable(row), strict=True):
            if math.isnan(worth):
                raise ValueError(f"The patient's {scale.variable!r} is missing.")
            if isinstance(scale, NumberScale):
                scale.check_spans(row[scale.variable].to_numpy(float))
            points[scale.variable] = float(worth)
    return Patient({name: row[name].iloc[0] for name in points}, points)


def read_names(result: Nomogram, names: Any) -> dict[str, str]:
    """Read `names=`. A coefficient's own name, such as "sex[T.M]", becomes "sex = M"."""
    if not isinstance(names, Mapping | None):
        raise TypeError(f"names must map variables to new names; got {type(names).__name__}.")
    known = {term.variable for term in result._terms}
    known |= {*result.variables, *result._design.outcome_keys}
    for scale in result._scales:
        if isinstance(scale, LevelScale):
            known |= {*scale.levels, *(f"{scale.variable} = {level}" for level in scale.levels)}
    of_terms = {term.raw: f"{term.variable} = {term.level}" for term in result._terms if term.level}
    new_names = {of_terms.get(str(old), str(old)): str(new) for old, new in (names or {}).items()}
    if unknown := [old for old in new_names if old not in known]:
        raise ValueError(
            f"names has {listing(unknown)}, which is no variable or level. The variables are "
            f"{listing(result.variables, 20)}. {outcome_hint([result._design])}".rstrip()
        )
    return new_names


@tabulates(Nomogram)
@dataclass
class NomogramLayer(Layer[Nomogram]):
    """One model's nomogram."""

    new_names: dict[str, str] = field(default_factory=dict)
    wants_risk: bool = False
    patient: Patient | None = None

    subject = "Nomogram"
    is_said_by_subject = True
    is_of_performance = False

    @property
    def result(self) -> Nomogram:
        """The layer's only result."""
        return self.results[0]

    @property
    def shows_survival(self) -> bool:
        """Whether the predictions are of survival, and not of risk."""
        return bool(self.result.horizons) and not self.wants_risk

    @property
    def most_total(self) -> float:
        """The round end of the scale of total points. It stops where the event is all but sure."""
        result = self.result
        nearly_certain = max(result._total_at(_NEARLY_CERTAIN, time) for time in result._at_zero)
        most = min(sum(result.max_points.values()), max(nearly_certain, 100))
        if self.patient is not None:
            most = max(most, self.patient.total)
        step = _total_step(most)
        return step * math.ceil(round(most / step, 9))

    def prediction(self, total: float, horizon: float | None) -> float:
        """Return the survival or the risk that is shown for a total of points."""
        risk = float(self.result.risk(total, horizon))
        return 1 - risk if self.shows_survival else risk

    def name_of(self, variable: str) -> str:
        """Return the user's name for a variable, or else the model's."""
        return self.new_names.get(variable, variable)

    def level_names(self, tr: Translator, scale: LevelScale) -> list[str]:
        """Return the name of each of a scale's levels."""
        names = []
        for value, level in zip(scale.values, scale.levels, strict=True):
            name = self.new_names.get(level, level)
            if isinstance(value, bool | np.bool_) and level not in self.new_names:
                name = tr("Yes" if value else "No")
            names.append(self.new_names.get(f"{scale.variable} = {level}", name))
        return names

    def prediction_name(self, tr: Translator, horizon: float | None) -> str:
        """Return the name of a scale of predictions, such as "5-year survival"."""
        if horizon is None:
            outcome = self._outcome
            return tr("Risk of {}", escape_mathtext(outcome)) if outcome else tr("Predicted risk")
        if self.shows_survival and (endpoint := endpoint_of(tr, self._outcome)):
            return tr("{} at {}", opening(endpoint), tr.time(horizon, self.result.unit))
        after_period, at_time = "{} risk", "Risk at {}"
        if self.shows_survival and is_survivable(self._outcome):
            after_period, at_time = "{} event-free probability", "Event-free probability at {}"
        elif self.shows_survival:
            after_period, at_time = "{} survival", "Survival at {}"
        unit = self.result.unit
        if unit in _PERIODS:
            return tr(after_period, tr(_PERIODS[unit], number_text(tr, horizon)))
        needs_no_other_form = unit is not None and tr.lang != "en"
        return tr(after_period if needs_no_other_form else at_time, tr.time(horizon, unit))

    @property
    def _outcome(self) -> str:
        """The event's name, if it tells a reader anything."""
        return named_outcome(
            self.result.event, [self.result._design.with_event_named(self.new_names)]
        )

    def _in_prose(self, variable: str) -> str:
        """Return a variable's name for the middle of a sentence, without its unit."""
        return continued(name_and_unit(self.name_of(variable))[0])

    def title(self, tr: Translator, is_several: bool) -> str:
        endpoint = endpoint_of(tr, self._outcome)
        if not is_survivable(self._outcome):
            endpoint = continued(tr("Survival"))
        if self.shows_survival and endpoint:
            return tr("{} for predicting {} at {}", tr(self.subject), endpoint, self._times(tr))
        return with_outcome(tr, tr(self.subject), self._outcome, "{} for predicting {}")

    def libraries(self) -> Sequence[str]:
        return self.result._design.libraries

    def users_names(self) -> Iterator[str]:
        yield from super().users_names()
        yield from self.result._design.variables

    def cases(self) -> list[ModelCases]:
        design = self.result._design
        return [
            ModelCases(
                "",
                design.sample,
                design.dropped,
                event_name=self._outcome,
                has_rates=bool(self.result.horizons),
            )
        ]

    def sentences(
        self, tr: Translator, series: Series[Nomogram], state: AxesState
    ) -> Iterator[str]:
        yield tr("Points are derived from a {} model.", tr(self.result._design.kind))
        yield tr(
            "Each predictor's points are read from the top scale and summed; the total gives "
            "the {}.",
            self._quantity(tr),
        )
        for scale in self.result._scales:
            if isinstance(scale, NumberScale) and len(number_stretches(tr, scale)) > 1:
                sentence = "The scale for {} is folded where its association changes direction."
                yield tr(sentence, self._in_prose(scale.variable))
        if self.patient is not None and can_be_seen(state, "dots"):
            total = self.patient.total
            text = tr("Dots mark an example patient, with a total of {} points", tr.count(total, 1))
            if not self.result.horizons:
                risk = tr.proportion(self.prediction(total, None), 2)
                text = tr("{} and a predicted risk of {}", text, risk)
            yield tr("{}.", text)
            yield tr("The right-hand column gives this patient's points and predictions.")

    def _quantity(self, tr: Translator) -> str:
        """Return what is predicted and for which times, for the middle of a sentence."""
        quantity = tr("predicted risk")
        if self.shows_survival and (endpoint := endpoint_of(tr, self._outcome)):
            quantity = tr("predicted {}", endpoint)
        elif self.shows_survival and is_survivable(self._outcome):
            event = variable_in_prose(tr, self._outcome)
            quantity = tr("predicted probability of remaining free of {}", event)
        elif self.shows_survival:
            quantity = tr("predicted survival probability")
        return at_times(tr, quantity, self._times(tr))

    def _times(self, tr: Translator) -> str:
        """Return the horizons as a list in prose, or "" if there are none."""
        unit, horizons = self.result.unit, self.result.horizons
        if not horizons:
            return ""
        if unit in _PERIODS and tr.lang != "en":  # as the scales have it
            return listed(tr, (tr(_PERIODS[unit], number_text(tr, time)) for time in horizons))
        return times_with_unit(tr, horizons, unit)

    def methods(self, tr: Translator, series: Series[Nomogram]) -> Iterator[Statement]:
        result = self.result
        kind = tr(result._design.kind)
        if result._is_penalized:
            kind = tr("penalised {}", kind)
        variables = in_turn(tr, map(self._in_prose, result.variables))
        sentence = "A {0} was constructed from a {2} model that included {1}."
        name = cited(tr("nomogram"), "Iasonos et al., 2008")
        yield Statement(Topic.MODEL, tr(sentence, name, variables, kind))
        yield from tie_statements(tr, [result._design], Topic.MODEL)
        for variable, terms in self._transforms().items():
            yield Statement(
                Topic.MODEL, transform_sentence(tr, variable, self._in_prose(variable), terms)
            )
        sentence = (
            "Points were proportional to each variable's contribution to the linear predictor, "
            "with the widest range of contributions set to 0–100."
        )
        yield Statement(Topic.MODEL, tr(sentence))
        if result.horizons:
            sentence = "Total points were converted to the {} with the model's baseline hazard."
            yield Statement(Topic.MODEL, tr(sentence, self._quantity(tr)))

    def _transforms(self) -> dict[str, list[str]]:
        """Return the terms of each variable that a formula bends."""
        transforms = {}
        for scale in self.result._scales:
            terms = [term for term in self.result._terms if term.sources == (scale.variable,)]
            written = dict.fromkeys(re.sub(r"\[[^\[]*\]$", "", term.raw) for term in terms)
            is_curved = isinstance(scale, NumberScale) and not scale.is_straight
            if is_curved and set(written) - {scale.variable}:
                transforms[scale.variable] = list(written)
        return transforms

    def records(self, table: TableWriter, series: Series[Nomogram]) -> Iterator[Record]:
        """Each variable with the points of its values, and then the prediction for each total."""
        tr = table.tr

        def record(name: str, cells: Cells) -> Record:
            return Record(name, None, cells, "Variable", may_join=False)

        for scale in self.result._scales:
            yield record(self.name_of(scale.variable), {tr("Points"): ""})
            values = scale.tabulated()
            if isinstance(scale, LevelScale):
                labels = self.level_names(tr, scale)
            else:
                labels = [number_text(tr, value) for value in values]
            for label, points in zip(labels, scale.at(values), strict=True):
                yield record(f"  {label}", {tr("Points"): tr.count(points, 1)})

        yield record(tr("Total points"), {tr("Points"): ""})
        most = self.most_total
        for total in multiples(_total_step(most), 0, most):
            cells: Cells = {
                self.prediction_name(tr, horizon): tr.proportion(self.prediction(total, horizon), 3)
                for horizon in self.result._at_zero
            }
            yield record(f"  {number_text(tr, total)}", cells)

    def table_notes(self, tr: Translator, series: Series[Nomogram]) -> Iterator[str]:
        yield tr(
            "The points of all variables are added, and their total gives the {}.",
            self._quantity(tr),
        )


def _total_step(most: float) -> float:
    """Return the round step that divides total points from 0 to `most` into at most 15."""
    return min(step for step in round_steps(most, is_whole=True) if most / step <= 15)
