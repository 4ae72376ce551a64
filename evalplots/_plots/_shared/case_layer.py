"""The layer of results that rest on rows of cases, as all of a classifier's do."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._config import LANGUAGES, settings
from evalplots._inputs.censoring import Horizon
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.layer import (
    ALL_OF,
    Layer,
    ModelCases,
    Series,
    SomeResult,
    Statement,
    Topic,
    can_be_seen,
)
from evalplots._plots._shared.method_names import in_words
from evalplots._plots._shared.names import (
    BARE_LABELS,
    can_be_predicted,
    name_in_prose,
    variable_in_prose,
)
from evalplots._plots._shared.prose import (
    are_cohorts,
    at_times,
    cohort_in_prose,
    continued,
    listed,
    models_in_prose,
    without_stop,
)
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Array
from evalplots._validation import check_choice
from evalplots.metrics import ClassCurves, ClassMatrices, Confusion, OperatingPoint
from evalplots.metrics._classification.curve_request import CurveSet
from evalplots.metrics._classification.curves import Curve

# The methods of bands, by their names in `method_names`.
BAYESIAN_BOOTSTRAP = "Bayesian bootstrap"
_GROUP_BOOTSTRAP = "bootstrap of groups"
SPLINE_POSTERIOR = "spline posterior"


@dataclass
class CaseLayer(Layer[SomeResult]):
    """A layer whose results each have a sample of cases, a confidence level and dropped rows.

    `band_source` is the method of its confidence bands, if it can have any.
    """

    band_source: ClassVar[str | None] = None

    @classmethod
    def of_curves(cls, curves: CurveSet[Any], lang: str | None, **fields: Any) -> Self:
        """Make the layer, with each curve named by its model, its horizon and its subgroup."""
        check_choice("lang", lang, (None, *LANGUAGES))
        tr = Translator(settings()["number_format"], lang or settings()["lang"])
        series = []
        left_out = []
        for curve, part in zip(curves.curves, _parts_of(tr, curves), strict=True):
            name = _qualified(tr, curve.model, part)
            if curve.result is None:
                left_out.append(name)
            else:
                series.append(Series(name, curve.result, curve.model, curve.is_reader, part))
        by = None if curves.by is None else curves.by.name
        return cls(series, by=by, left_out=left_out, **fields)

    def with_readers_marked(self) -> Self:
        """Return the layer with an operating point for each model that gave only labels.

        Those labels stand as scores of 0 and 1, so the point is at a threshold between them.
        """
        if self.by is not None and any(series.is_reader for series in self.series):
            raise ValueError("by= draws curves, and labels have none. Use plot_subgroups for them.")
        all_series: list[Series[Any]] = self.series
        marked = [
            replace(series, result=series.result._marked(0.5)) if series.is_reader else series
            for series in all_series
        ]
        return replace(self, series=marked)

    def cases(self) -> list[ModelCases]:
        results: list[Any] = self.results
        pairs = zip(self.names, results, strict=True)
        return [
            ModelCases(
                name, result._sample, result.dropped, classes=tuple(_class_sizes(result).items())
            )
            for name, result in pairs
        ]

    def points_of(self, result: Any) -> dict[str, OperatingPoint]:
        """Return a result's thresholds, by their own names if it has several."""
        point = getattr(result, "point", None)
        return {} if point is None else {"": point}

    def points(self) -> list[tuple[str, OperatingPoint]]:
        points = []
        for series in self.series:
            if not series.is_reader:  # whose labels were cut by nobody here
                model = series.name if self.by is None else series.model
                named = self.points_of(series.result).items()
                points += [(name or model, point) for name, point in named]
        return points

    def footnotes(self, tr: Translator, series: Series[Any]) -> dict[str, str]:
        result = series.result
        notes = dict.fromkeys(["dropped", "weights", "groups", "softmax"], "")
        if result.dropped:
            notes["dropped"] = tr("Rows dropped for missing values: {}", tr.count(result.dropped))
        if result._sample.weighted:
            notes["weights"] = tr("Cases are weighted")
        if result._confidence.few_groups:
            notes["groups"] = tr("No intervals: only {} groups", result._confidence.few_groups)
        if getattr(result, "softmax", False):
            notes["softmax"] = tr("Softmax applied to the scores")
        if points := self.points_of(result).values():
            notes["chosen"] = _choice_note(tr, points)
        return notes

    @property
    def reader_names(self) -> list[str]:
        return [series.name for series in self.series if series.is_reader]

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        yield from direction_sentences(tr, series.result)
        yield from self.band_sentences(tr, series.name, series.result, state)

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        if self.by is not None:
            text = tr("Performance was evaluated separately in {}.", ALL_OF)
            yield Statement(Topic.DATA, text, item=self._level_in_words(tr, series))
        yield from direction_statements(tr, self.model_of(series.name), series.result)
        if folds := getattr(series.result, "folds", None):
            sentence = (
                "Areas were computed in each of {} cross-validation folds, and are reported as "
                "mean ± standard deviation."
            )
            yield Statement(Topic.AVERAGES, tr(sentence, len(folds)), is_of_splits=True)
        if isinstance(series.result, Confusion) and series.result._is_of_highest_scores:
            yield highest_score_statement(tr, is_matrix=self.subject == "Confusion matrix")
        if isinstance(series.result, ClassCurves | ClassMatrices):
            sentence = (
                "Each class was evaluated against all other classes combined (one versus rest)."
            )
            yield Statement(Topic.CLASSES, tr(sentence))
        if isinstance(series.result, ClassCurves) and "macro" in series.result.averages:
            sentence = "Macro averages were unweighted means over the classes."
            yield Statement(Topic.CLASSES, tr(sentence))

    def methods_of_marks(
        self, tr: Translator, series: Series[Any], state: AxesState
    ) -> Iterator[Statement]:
        if getattr(series.result, "folds", None):
            yield Statement(Topic.AVERAGES, tr("Mean curves were obtained by vertical averaging."))
        source = self.band_source
        if source is None or not any(
            self.has_band(name, series.result, state) for name in self.shaded
        ):
            return
        sample = series.result._sample
        is_censored = sample.horizon is not None and sample.horizon.censored > 0
        takes_weights_as_known = is_censored and source in (BAYESIAN_BOOTSTRAP, SPLINE_POSTERIOR)
        if source == BAYESIAN_BOOTSTRAP and sample.groups:
            source = _GROUP_BOOTSTRAP
        is_resampled = source in (BAYESIAN_BOOTSTRAP, _GROUP_BOOTSTRAP)
        method = in_words(tr, source, series.result._confidence.n_boot if is_resampled else 0)
        curves = continued(self.banded(tr))
        sentence = tr("Pointwise confidence bands for {} were based on {}.", curves, method)
        if takes_weights_as_known:
            sentence = tr("{}, taking any censoring weights as known.", without_stop(tr, sentence))
        yield Statement(self.topic, sentence)

    def _level_in_words(self, tr: Translator, series: Series[Any]) -> str:
        """Return a series' cohort, or else the subgroups that `by=` makes, for a sentence."""
        levels = [each.part for each in self.series]
        if are_cohorts(self.by or "", levels):
            are_codes = any(level.isdecimal() for level in levels)
            return tr("each cohort") if are_codes else cohort_in_prose(tr, series.part)
        if self.by:
            return tr("subgroups defined by {}", variable_in_prose(tr, self.by))
        return tr("each subgroup")

    def banded(self, tr: Translator) -> str:
        """Return what its bands are around, in words."""
        return self.title(tr, is_several=True)

    def has_band(self, name: str, result: Any, state: AxesState) -> bool:
        """Whether a band of confidence can be seen for the series of this name."""
        return name in self.shaded and can_be_seen(state, "band") and bool(result._confidence.level)

    def band_sentences(
        self, tr: Translator, name: str, result: Any, state: AxesState
    ) -> Iterator[str]:
        """Yield the sentence on a series' confidence band, if one can be seen."""
        if self.band_source is not None and self.has_band(name, result, state):
            yield band_sentence(tr, result._confidence.level)

    def case_sentences(self, tr: Translator) -> Iterator[str]:
        results: list[Any] = self.results
        sizes = _class_sizes(results[0])
        if sizes and sum(sizes.values()) != results[0]._sample.cases:
            yield tr("Observations can belong to several classes, or to none.")
        if any(isinstance(result, Confusion) and result._sample.weighted for result in results):
            yield tr("Counts in the figure are weighted.")
        if not self.left_out:
            return
        first: Any = self.results[0]
        if first._sample.horizon:
            sentence = "There is no curve for {}, with no event or no follow-up to the horizon."
        else:
            sentence = "There is no curve for {}, in which only one outcome occurred."
        yield tr(sentence, listed(tr, self.left_out))

    def no_curve_note(self, tr: Translator, levels: str) -> str:
        """Return the note that says why the subgroups `levels` have no curve."""
        first: Any = self.results[0]
        if first._sample.horizon:
            return tr("No curve, for want of an event or of follow-up to the horizon: {}", levels)
        return tr("No curve, as there is only one class: {}", levels)


def _class_sizes(result: Any) -> dict[str, float]:
    """Return the cases of each class, if a result of several classes has counted them."""
    if isinstance(result, ClassCurves):
        return {name: term.ranking.sample.events or 0 for name, term in result._terms.items()}
    if isinstance(result, ClassMatrices):
        return {name: matrix._sample.events or 0 for name, matrix in result.matrices.items()}
    if (
        isinstance(result, Confusion)
        and result._sample.cases == result.counts.sum()
        and not result._sample.weighted
    ):
        sizes = zip(map(str, result.classes), result.counts.sum(axis=1), strict=True)
        return {name: size for name, size in sizes if size}
    return {}


def _choice_note(tr: Translator, points: Iterable[OperatingPoint]) -> str:
    """Return the footnote on the data that chose these thresholds; "" if those are not shown."""
    for point in points:
        if point.chosen_on is not None:
            cohort = cohort_in_prose(tr, point.chosen_on)
            return tr("Threshold chosen on {}", escape_mathtext(cohort))
        if point.chosen:
            return tr("Threshold chosen on these data")
    return ""


def direction_sentences(tr: Translator, curve: Any) -> Iterator[str]:
    """Say that low values are positive, for a curve that has no threshold to show it."""
    if getattr(curve, "direction", None) == "low" and getattr(curve, "point", None) is None:
        yield tr("Lower values indicate the outcome.")


def direction_statements(tr: Translator, model: str, curve: Any) -> Iterator[Statement]:
    """Tell the Methods of a marker whose low values are positive, which an AUC depends on."""
    if not isinstance(curve, Curve) or curve.direction != "low":
        return
    positive = curve._sample.positive or ""
    # Chinese can also say that they indicate an adjective, such as 恶性.
    is_named = can_be_predicted(tr, positive) or (tr.lang != "en" and not positive.isascii())
    outcome = tr("a positive outcome" if tr.lang != "en" else "the outcome")
    if is_named and positive not in BARE_LABELS:
        outcome = name_in_prose(tr, positive)
    if not model:
        text = tr("Lower values were taken to indicate {}.", outcome)
        yield Statement(Topic.DISCRIMINATION, text)
        return
    text = tr("Lower values of {} were taken to indicate {}.", ALL_OF, outcome)
    yield Statement(Topic.DISCRIMINATION, text, item=models_in_prose(tr, [model]))


def band_sentence(tr: Translator, level: float) -> str:
    """Return the legend's sentence on a confidence band."""
    return tr("Shading shows pointwise {} CIs.", tr.percentage(level))


def highest_score_statement(tr: Translator, *, is_matrix: bool = False) -> Statement:
    """Return what the Methods say of how scores for each class became one predicted class."""
    sentence = "For {}, observations were assigned to the class with the highest predicted score."
    purpose = tr("the confusion matrix" if is_matrix else "classification metrics")
    return Statement(Topic.THRESHOLDS, tr(sentence, ALL_OF), item=purpose)


def risk_estimator(tr: Translator, horizon: Horizon) -> str:
    """Return the method of an observed risk, in words and with its source."""
    if horizon.has_competing:
        return cited(tr("the Aalen–Johansen method"), "Aalen & Johansen, 1978")
    return cited(tr("the Kaplan–Meier method"), "Kaplan & Meier, 1958")


def calibration_statements(
    tr: Translator, horizon: Horizon | None, metrics: Collection[str]
) -> Iterator[Statement]:
    """Define the measures of calibration, which at a horizon are not those of a Cox model."""
    is_at_horizon = horizon is not None and horizon.time is not None
    if is_at_horizon and "slope" in metrics:
        regression = "a logistic regression"
        if horizon and horizon.censored:
            regression = "a censoring-weighted logistic regression"
        text = tr("The slope came from {} on the logit of predicted risk.", tr(regression))
        if "intercept" in metrics:
            sentence = "{}, and the intercept from the same regression with the slope fixed at 1."
            text = tr(sentence, without_stop(tr, text))
        yield Statement(Topic.CALIBRATION, text)
    elif "intercept" in metrics:
        sentence = "The calibration intercept was estimated with the slope fixed at 1."
        yield Statement(Topic.CALIBRATION, tr(sentence))
    if horizon and is_at_horizon and "observed_expected" in metrics:
        yield observed_risk_statement(tr, horizon, purpose=tr.metric("observed_expected"))


def observed_risk_statement(tr: Translator, horizon: Horizon, purpose: str) -> Statement:
    """Say how the observed risks behind a measure or a curve of calibration were estimated."""
    text = tr("Observed risks for {} were estimated by {}.", ALL_OF, risk_estimator(tr, horizon))
    if horizon.has_competing:
        text = tr("{}, {}", tr("With competing risks"), continued(text))
    return Statement(Topic.OBSERVED_RISKS, text, item=purpose)


def net_benefit_statements(
    tr: Translator, sample: Sample, *, is_curve: bool = False
) -> Iterator[Statement]:
    """Yield what the Methods say of the net benefit, and of how it allows for censoring."""
    aspect = tr("Clinical net benefit" if is_curve else "Clinical usefulness")
    method = tr("decision curve analysis" if is_curve else "net benefit")
    method = cited(method, "Vickers & Elkin, 2006")
    horizon = sample.horizon
    if horizon is None or horizon.time is None:
        text = tr("{} was assessed by {}.", aspect, method)
        yield Statement(Topic.USEFULNESS, text, ("net_benefit",))
        return
    estimator = "Aalen–Johansen" if horizon.has_competing else "Kaplan–Meier"
    risks = cited(tr("{} estimates of risk", estimator), "Vickers et al., 2008")
    sentence = "{} was assessed by {}, using {}."
    time = tr.time(horizon.time, horizon.unit)
    yield Statement(
        Topic.USEFULNESS,
        tr(sentence, at_times(tr, aspect, ALL_OF), method, risks),
        introduces=("net_benefit",),
        item=time,
        short_text=tr(sentence, at_times(tr, aspect, time), method, risks),
    )


def gap_note(tr: Translator, sample: Sample, values: Array) -> str:
    """Return a note if censoring leaves any of `values` undefined, and otherwise ""."""
    if sample.horizon and np.isnan(values).any():
        return tr("No estimate where nobody is followed to the horizon")
    return ""


def missing_name(tr: Translator, others: Iterable[str]) -> str:
    """Return the name of the subgroup with no value, in brackets if one of `others` has it too."""
    name = tr("Missing")
    return f"({name})" if name.casefold() in {other.casefold() for other in others} else name


def _parts_of(tr: Translator, curves: CurveSet[Any]) -> list[str]:
    """Return what each curve's name adds to its model's: its subgroup, or a horizon that varies."""
    times = [_horizon_text(replace(tr, lang="en"), curve.result) for curve in curves.curves]
    parts = []
    for curve, time in zip(curves.curves, times, strict=True):
        if curves.by is not None:
            parts.append(curve.level or missing_name(tr, curves.by.names))
        elif len(set(times)) > 1 and time not in curve.model:
            parts.append(time)
        else:
            parts.append("")
    return parts


def _horizon_text(tr: Translator, result: Any) -> str:
    """Return a result's horizon in words, such as "5 years", or "" if it has none."""
    horizon = None if result is None else result._sample.horizon
    return tr.time(horizon.time, horizon.unit) if horizon and horizon.time else ""


def _qualified(tr: Translator, model: str, part: str) -> str:
    """Return "model (part)", or just one of them if the other is empty."""
    return tr("{} ({})", model, part) if model and part else model + part
