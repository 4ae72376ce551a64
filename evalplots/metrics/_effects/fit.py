"""A regression's coefficients, whichever library fitted it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.arrays import parse_number
from evalplots._inputs.labels import key_of
from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots._stats.arithmetic import divide
from evalplots._stats.glm import inverse
from evalplots._typing import Array
from evalplots._validation import listing
from evalplots.metrics._effects.terms import Term

# A standard error, for a typical change of the variable, that no finite estimate has: the
# limits would lie 10**25 times apart.
_RUNAWAY = 15.0
NO_BASELINE = (
    "The model has no intercept, so its groups' coefficients are not ratios to a reference. Fit it "
    "with an intercept (in statsmodels, by add_constant), and leave out one level of each variable."
)
CONVERGED = 0.2  # standard errors from the likelihood's maximum, at most


@dataclass(frozen=True)
class Design:
    """What a caption says of a fitted model."""

    sample: Sample | None = None
    dropped: int = 0  # with a `case_range`, the most that any fit dropped, which is not printed
    case_range: tuple[int, int] | None = None  # of a list's fits, where they have no one sample
    strata: tuple[str, ...] = ()  # the variables' names, if the library keeps them
    variables: tuple[str, ...] = ()  # all of them, also those that are not drawn
    products: tuple[tuple[str, ...], ...] = ()  # the variables of each interaction
    nonlinear: tuple[str, ...] = ()  # the variables of a forest that have a spline or the like
    fits: int = 1  # of a list, in which no variable is adjusted for another fit's
    outcome: str = ""  # as the model names it
    event_column: str = ""  # if the model is named after its times, and this can be found
    event_name: str = ""  # the user's, through `names=`
    is_ordinal: bool = False
    term: tuple[str, str | None] | None = None  # where each row has a fit: its term and step
    is_stratified: bool = False  # also where the strata have no names
    indicators: tuple[str, ...] = ()  # the variables that are 0 or 1, where the rows are not kept
    covariates: tuple[str, ...] | None = None  # beside `term`; None if the rows' fits differ
    kind: str = ""  # such as "logistic regression", if it has a usual name
    ties: str = ""  # whose method a Cox model has for equal times: "Efron" or "Breslow"
    libraries: tuple[str, ...] = ()  # that fitted it, by the names of their packages

    @property
    def outcome_keys(self) -> list[str]:
        """The keys by which `names=` can name the outcome."""
        return [key for key in (self.event_column, self.outcome) if key]

    def renamed(self, names: Mapping[str, str]) -> "Design":
        """Return the design with the user's `names` for its outcome and its variables."""

        def each_renamed(variables: Iterable[str]) -> tuple[str, ...]:
            return tuple(str(names.get(variable, variable)) for variable in variables)

        return replace(
            self.with_event_named(names),
            variables=each_renamed(self.variables),
            strata=each_renamed(self.strata),
            nonlinear=each_renamed(self.nonlinear),
            products=tuple(map(each_renamed, self.products)),
        )

    def with_event_named(self, names: Mapping[str, str]) -> "Design":
        """Return the design with the new name that `names` has for its outcome, if any."""
        given = (names[key] for key in self.outcome_keys if key in names)
        return replace(self, event_name=str(next(given, self.event_name)))


def shared_kind(designs: Iterable[Design]) -> str:
    """Return the kind of regression that all these models are, or "" if they differ."""
    kinds = {design.kind for design in designs}
    return kinds.pop() if len(kinds) == 1 else ""


def shared_ties(designs: Iterable[Design]) -> str:
    """Return the method for ties that all these models have, or "" if they differ."""
    methods = {design.ties for design in designs}
    return methods.pop() if len(methods) == 1 else ""


def outcome_hint(designs: Iterable[Design]) -> str:
    """Return the advice on how `names=` names these models' outcome; "" if none is known."""
    outcomes = dict.fromkeys(design.outcome_keys[0] for design in designs if design.outcome_keys)
    if not outcomes:
        return ""
    return f"To name the outcome, use the key {listing(outcomes)}, by which the model knows it."


def libraries_of(designs: Iterable[Design]) -> tuple[str, ...]:
    """Return the distinct libraries that fitted these models."""
    return tuple(dict.fromkeys(library for design in designs for library in design.libraries))


class Cases(NamedTuple):
    """A model's rows: its design matrix, and the events (for each outcome) and cases in each."""

    design: Array
    events: Array | None
    sizes: Array

    def totals(self, outcome: int, rows: Any = slice(None)) -> tuple[float | None, float]:
        """Sum the events of one outcome, if they are known, and the cases over these rows."""
        events = None if self.events is None else _whole(self.events[outcome, rows].sum())
        return events, _whole(self.sizes[rows].sum())


def _whole(total: float) -> float:
    """Return a total as an int if it is whole but for rounding error."""
    return round(total) if abs(total - round(total)) < 1e-6 else float(total)


@dataclass(frozen=True)
class Fit:
    """A regression's coefficients, in a form that does not depend on its library.

    `numbers` has the shape (outcomes, terms, 4): the log ratio, its two limits and P. Where there
    are several outcomes, the baseline has no entry.
    """

    measure: str
    terms: list[Term]
    numbers: Array
    event: str | None = None
    outcomes: tuple[str, ...] = ()  # of a multinomial model, the baseline first
    penalized: bool = False
    method: str = "Wald"
    covariance: Array | None = None  # of the terms' coefficients, for each outcome
    design: Design = field(default_factory=Design)
    df: float = np.inf  # the residual degrees of freedom, where the model uses Student's t
    cases: Cases | None = None
    coefficients: Array | None = None  # also those that alone are not estimable
    intercept: Array | None = None  # its four numbers, if it has a meaning beside the terms

    def take(self, kept: Any) -> "Fit":
        """Return the fit with only the terms at the positions `kept`."""
        covariance = None if self.covariance is None else self.covariance[:, kept][:, :, kept]
        cases = self.cases
        if cases is not None:
            cases = cases._replace(design=cases.design[:, kept])
        return replace(
            self,
            terms=[self.terms[i] for i in kept],
            numbers=self.numbers[:, kept],
            covariance=covariance,
            cases=cases,
            coefficients=None if self.coefficients is None else self.coefficients[:, kept],
        )

    def reversed(self) -> "Fit":
        """Return the fit with the other of its two outcomes as the event."""
        cases = self.cases
        sample = self.design.sample
        if cases is not None and cases.events is not None:
            cases = cases._replace(events=cases.sizes - cases.events)
        if sample and sample.cases and sample.events is not None:
            sample = sample._replace(events=sample.cases - sample.events)
        return replace(
            self,
            numbers=_negated(self.numbers),
            intercept=None if self.intercept is None else _negated(self.intercept),
            design=replace(self.design, sample=sample),
            cases=cases,
            coefficients=None if self.coefficients is None else -self.coefficients,
        )

    def joint_p(self, outcome: int, places: list[int]) -> float:
        """Return the P value of Wald's test that the coefficients at `places` are all zero."""
        values = self.numbers[outcome, places, 0]
        if self.covariance is None or np.isnan(values).any():
            return np.nan
        return wald_p(values, self.covariance[outcome][np.ix_(places, places)], self.df)


def _negated(numbers: Array) -> Array:
    """Return the numbers of the inverse ratios, in the form of `Fit.numbers`."""
    log_ratio, low, high, p_value = np.moveaxis(numbers, -1, 0)
    return np.stack([-log_ratio, -high, -low, p_value], axis=-1)


def wald_p(values: Array, covariance: Array, df: float) -> float:
    """Return the P value of Wald's test that all `values` are 0: χ², or F if `df` is finite."""
    from scipy.special import chdtrc, fdtrc

    statistic = values @ inverse(covariance) @ values
    count = len(values)
    if np.isinf(df):
        return float(chdtrc(count, statistic))
    return float(fdtrc(count, df, statistic / count))


def by_outcome(covariance: Array, outcomes: int) -> Array:
    """Split a covariance matrix, ordered outcome by outcome, into each outcome's block."""
    blocks = np.split(np.arange(len(covariance)), outcomes)
    return np.array([covariance[np.ix_(block, block)] for block in blocks])


def check_converged(terms: list[Term], distances: Array, advice: str) -> None:
    """Refuse a fit with a coefficient far from the likelihood's maximum, adding `advice`.

    `distances` holds that distance for each outcome and term, in standard errors.
    """
    distances = np.nan_to_num(np.abs(distances)).max(axis=0)
    if distances.max(initial=0) > CONVERGED:
        raise ValueError(
            f"The model has not converged: the coefficient of {terms[distances.argmax()].raw!r} is "
            f"{distances.max():.1f} standard errors from the likelihood's maximum. {advice}"
        )


def wald_numbers(values: Array, errors: Any, confidence: Confidence) -> Array:
    """Stack log ratios with their Wald limits and P values, as `Fit.numbers` holds them."""
    from scipy.special import ndtr

    half = confidence.critical() * errors
    p_values = 2 * ndtr(-np.abs(divide(values, errors)))
    return np.stack([values, values - half, values + half, p_values], axis=-1)


def is_estimable(design: Array, errors: Array) -> Array:
    """False for a column that others duplicate, or whose coefficient runs off under separation.

    `errors` must come from the likelihood's curvature, since robust ones stay small then.
    """
    products = design.T @ design
    norms = np.sqrt(np.diag(products))
    cosines = np.nan_to_num(divide(products, np.outer(norms, norms)))
    eigenvalues, eigenvectors = np.linalg.eigh(cosines)
    null_space = eigenvectors[:, eigenvalues < 1e-12]
    aliased = (np.abs(null_space) > 1e-4).any(axis=1)
    two_valued = ((design == design.min(axis=0)) | (design == design.max(axis=0))).all(axis=0)
    change = np.where(two_valued, np.ptp(design, axis=0), design.std(axis=0))
    is_runaway = runs_away(errors, change)
    # A variable far from 0 also gives the intercept a huge error. So the intercept has run off
    # only if another coefficient has too, as when the reference level has no events.
    has_huge_error = runs_away(errors, np.ones(design.shape[1]))
    is_runaway |= is_intercept(design) & has_huge_error & is_runaway.any(axis=-1, keepdims=True)
    return np.asarray(~aliased & ~is_runaway)


def runs_away(errors: Array, change: Array) -> Array:
    """Mark the coefficients whose standard error, over a typical `change`, is NaN or huge."""
    with np.errstate(invalid="ignore"):
        return np.asarray(~(errors * change < _RUNAWAY))


def is_intercept(design: Array) -> Array:
    """Mark the columns of a design matrix that are constant and not 0."""
    return np.asarray((np.ptp(design, axis=0) == 0) & (design[0] != 0))


def check_has_baseline(design: Array) -> None:
    """Refuse indicators with no intercept: their coefficients are odds or rates, not ratios."""
    if is_intercept(design).any():
        return
    is_indicator = np.isin(design, (0, 1)).all(axis=0) & design.any(axis=0)
    if is_indicator.any():
        raise ValueError(NO_BASELINE)


def smallest_case(events: Array) -> float:
    """Return the weight of one event: the mean of the positive `events`, but at most 1.

    Rates and small weights inflate a likelihood's variances by the inverse of this.
    """
    return float(min(events[events > 0].mean(), 1)) if (events > 0).any() else 1.0


def level_number(levels: list[Any], pos_label: Any) -> int:
    """Where `pos_label` stands among an outcome's levels, which a formula has turned to text."""
    for number, level in enumerate(levels):
        forms = [level, *parse_number(level)] if isinstance(level, str) else [level]
        if key_of(pos_label) in map(key_of, forms):
            return number
    raise ValueError(f"pos_label={pos_label!r} is not one of the outcomes {listing(levels)}.")


def refuse_pos_label(pos_label: Any) -> None:
    """Refuse any `pos_label`, for a model whose event cannot be changed after the fit."""
    if pos_label is not None:
        raise ValueError(
            "pos_label= can turn round only a logistic model of two outcomes. To change this "
            "model's event, recode the outcome and fit it again."
        )
