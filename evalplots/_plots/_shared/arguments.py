"""From a plot's arguments to its results, which are computed unless they came ready."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial, wraps
from typing import Any, TypeVar

from evalplots._canvas.elements.headings import GridLabels
from evalplots._canvas.state import state_of
from evalplots._config import LANGUAGES, settings
from evalplots._inputs.arrays import reusable
from evalplots._inputs.frames import Function, takes_data
from evalplots._inputs.levels import read_variables
from evalplots._inputs.options import Confidence, for_each_model
from evalplots._inputs.predictions import (
    check_out_of_fold,
    is_estimator,
    named_models,
    read_on_shared_rows,
)
from evalplots._inputs.scored import ScoredCases, ScoredClasses, read_scored_classes
from evalplots._inputs.survival import Censored, by_horizon, with_risks
from evalplots._number_format import NumberFormat
from evalplots._plots._shared.translations import Translator
from evalplots._stats.ranking import rank
from evalplots._typing import LabelledRows
from evalplots._validation import check_choice, noted
from evalplots.metrics import Calibration, DecisionCurve, TimeAuc
from evalplots.metrics._classification.rules import has_row_costs, priced, without_unpriced
from evalplots.metrics._classification.thresholds import operating_point
from evalplots.metrics._result import Result

Some = TypeVar("Some")
_READING = ("pos_label", "classes", "X", "direction", "folds", *LabelledRows.__annotations__)


def plots_data(plot: Function) -> Function:
    """`takes_data`, for a plot that may be mapped onto one of seaborn's grids."""
    with_columns = takes_data(plot)

    @wraps(plot)
    def on_grid(*args: Any, **keywords: Any) -> Any:
        ax = with_columns(*args, **keywords)
        if "color" in keywords and (state := state_of(ax)):  # a grid always passes one
            names = [arg if isinstance(arg, str) else getattr(arg, "name", None) for arg in args]
            state.add(GridLabels(ax, names))
        return ax

    return on_grid  # type: ignore[return-value]


def result_of(kinds: Any, compute: "partial[Some]", *data: Any) -> Some:
    """Call `compute` on the data, unless the first of them is a result of one of `kinds`."""
    signature = inspect.signature(compute.func)
    given = signature.bind(*data, **compute.keywords).arguments
    defaults = {name: signature.parameters[name].default for name in given}
    if not isinstance(data[0], Result):
        for name, value in given.items():
            if value is None and defaults[name] is signature.empty:
                raise TypeError(f"{name} is missing.")
        return compute(*data)
    name = type(data[0]).__name__
    if not isinstance(data[0], kinds):
        raise TypeError(
            f"This plot cannot draw a {name}. Pass data, or what "
            f"ep.metrics.{compute.func.__name__} returns."
        )
    for option, value in list(given.items())[1:]:
        default = None if defaults[option] is signature.empty else defaults[option]
        if type(value) is not type(default) or value != default:
            raise ValueError(
                f"{option}= has no effect on a {name} that is already computed. Pass it to the "
                "function that computed it."
            )
    return data[0]  # type: ignore[no-any-return]


def refuse_options(where: str, **options: object) -> None:
    for option, value in options.items():
        if value is not None and value is not False:
            raise ValueError(f"{option}= applies only {where}.")


class NamedResults(dict[str, Some]):
    """A plot's results, by the names in its legend."""

    def __init__(self) -> None:
        super().__init__()
        self.rules: dict[str, Any] = {}  # for each result's threshold
        self.by: str | None = None  # if the results are of subgroups: their variable's name
        self.models: dict[str, str] = {}  # the model of each subgroup's result
        self.left_out: list[str] = []  # the subgroups that have only one class


def results_by_name(
    kinds: Any, compute: "partial[Some]", y_true: Any, y_score: Any, label: str | None, **more: Any
) -> NamedResults[Some]:
    """One for each horizon, model and subgroup. `y_score` or a ready `y_true` may be a mapping."""
    if not isinstance(y_true, Censored) or y_score is None:
        return _by_model(kinds, compute, y_true, y_score, label, **more)
    options = {name: reusable(value) for name, value in compute.keywords.items()}
    more = {name: reusable(value) for name, value in more.items()}
    label = _name_of(y_score) * (len(y_true.horizons) < 2) or None if label is None else label
    y_score, options["X"] = with_risks(y_true, reusable(y_score), options["X"])
    compute = partial(compute.func, **options)
    if kinds is TimeAuc or len(y_true.horizons) < 2:
        return _by_model(kinds, compute, y_true, y_score, label, **more)
    if more.get("by") is not None:
        raise ValueError("by= takes one horizon. Draw each horizon on an Axes of its own.")
    results, tr = NamedResults[Some](), Translator(settings()["number_format"], "en")
    are_risks = kinds in (Calibration, DecisionCurve)
    for outcome, scores in by_horizon(y_true, y_score, are_risks=are_risks):
        own = _by_model(kinds, compute, outcome, scores, label, **more)
        for model, result in own.items():
            time = tr.time(outcome.horizons[0], outcome.unit)
            name = tr("{} ({})", model, time) if model else time
            results[name], results.rules[name] = result, own.rules[model]
    return results


def _by_model(
    kinds: Any,
    compute: "partial[Some]",
    y_true: Any,
    y_score: Any,
    label: str | None,
    *,
    by: Any = None,
    direction: Any = "high",
    threshold: Any = None,
    lang: str | None = None,
) -> NamedResults[Some]:
    options = {name: reusable(value) for name, value in compute.keywords.items()}
    check_out_of_fold(options.get("folds"), options["X"])
    is_one = not isinstance(y_true if y_score is None else y_score, Mapping)
    y_true, by = reusable(y_true), reusable(by)
    if is_one:
        name = _name_of(y_score) * (by is None) if label is None else str(label)
        pairs: dict[str, Any] = {name: (y_true, y_score)}
    elif label is not None:
        raise ValueError("label= names one model; a mapping's keys already name each.")
    elif y_score is None:
        pairs = {n: (r, None) for n, r in _with_times(named_models(y_true, "y_true")).items()}
    else:
        models = named_models(y_score, "y_score")
        models = read_on_shared_rows(models, options["X"], options["nan_policy"])
        pairs, options["X"] = {name: (y_true, scores) for name, scores in models.items()}, None
    results, rules = NamedResults[Some](), for_each_model(threshold, list(pairs))
    directions = for_each_model(direction, list(pairs), "direction")
    for name, (truth, scores) in pairs.items():
        way = directions.get(name, "high")
        own = options if isinstance(way, str) and way == "high" else options | {"direction": way}
        call, rule = partial(compute.func, **own), rules.get(name)
        with noted(f"This happened for the model {name!r}." * (not is_one)):
            if scores is None and by is not None:
                raise ValueError("by= splits rows, and has no effect on a result that is computed.")
            if scores is not None and (by is not None or any(map(has_row_costs, rules.values()))):
                reading = {option: own[option] for option in _READING if option in own}
                scores = read_scored_classes(
                    truth, scores, censored=True, yes_or_no=kinds is DecisionCurve, **reading
                )
            if isinstance(scores, ScoredCases):
                scores = priced(without_unpriced(scores, rules.values()), rule)
            if by is None:
                results[name], results.rules[name] = result_of(kinds, call, truth, scores), rule
            else:
                _add_subgroups(results, partial(call, truth), name, scores, by, rule, lang)

    return results


def _with_times(results: Mapping[str, Any]) -> Mapping[str, Any]:
    """Ready results that differ in their horizon have it in their names."""
    horizons = [getattr(getattr(r, "sample", None), "horizon", None) for r in results.values()]
    if len({own and own.time for own in horizons}) < 2:
        return results
    tr = Translator(settings()["number_format"], "en")
    times = [tr.time(own.time, own.unit) if own and own.time else "" for own in horizons]
    return {
        name if time in name else tr("{} ({})", name, time): result
        for (name, result), time in zip(results.items(), times, strict=True)
    }


def _add_subgroups(
    results: NamedResults[Some],
    compute: Callable[[Any], Some],
    model: str,
    cases: ScoredCases | ScoredClasses,
    by: Any,
    rule: Any,
    lang: str | None,
) -> None:
    variable, *others = read_variables(by, cases.weights)
    if others:
        raise ValueError("by= takes one variable here. For several, use plot_subgroups.")
    if rule is not None and isinstance(cases, ScoredCases):
        rule = replace(operating_point(rank(cases), rule, Confidence(None)), is_pooled=True)
    check_choice("lang", lang, (None, *LANGUAGES))
    tr, results.by = Translator(NumberFormat(), lang or settings()["lang"]), variable.name
    for _, level, rows in variable.rows():
        name = level or missing_name(tr, variable.names)
        name = tr("{} ({})", model, name) if model else name
        if (own := cases.take(rows)).has_both_classes:
            with noted(f"This happened for the subgroup {name!r}."):
                results[name], results.rules[name], results.models[name] = compute(own), rule, model
        else:
            results.left_out.append(name)
    if not results:
        raise ValueError(
            "No level of by has both positive and negative cases, so none has a curve."
        )


def missing_name(tr: Translator, others: Iterable[str]) -> str:
    """For the subgroup that has no value; in brackets if the user has a level of that name."""
    name = tr("Missing")
    return f"({name})" if name.casefold() in {other.casefold() for other in others} else name


def _name_of(model: Any) -> str:
    if not is_estimator(model):
        return ""
    if type(model).__module__.startswith("statsmodels"):
        return type(getattr(model, "model", model)).__name__
    return _name_of(model.steps[-1][1]) if hasattr(model, "steps") else type(model).__name__
