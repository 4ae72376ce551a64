"""From a plot's arguments to its results, which are computed unless they came ready."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar

from evalplots._inputs.arrays import reusable
from evalplots._inputs.predictions import is_estimator, named_models, read_on_shared_rows
from evalplots.metrics._result import Result

Some = TypeVar("Some")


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


def results_by_name(
    kinds: Any, compute: "partial[Some]", y_true: Any, y_score: Any, label: str | None
) -> dict[str, Some]:
    """One result for each model, where `y_score` or (ready) `y_true` may map names to them."""
    if not isinstance(y_true if y_score is None else y_score, Mapping):
        name = _name_of(y_score) if label is None else str(label)
        return {name: result_of(kinds, compute, y_true, y_score)}
    if label is not None:
        raise ValueError("label= names one model; a mapping's keys already name each.")
    options, y_true = {k: reusable(v) for k, v in compute.keywords.items()}, reusable(y_true)
    if y_score is None:
        data: dict[str, Any] = {n: (r, None) for n, r in named_models(y_true, "y_true").items()}
    else:
        models = named_models(y_score, "y_score")
        models = read_on_shared_rows(models, options.pop("X"), options["nan_policy"])
        data = {name: (y_true, scores) for name, scores in models.items()}
    results = {}
    for name, pair in data.items():
        try:
            results[name] = result_of(kinds, partial(compute.func, **options), *pair)
        except (ValueError, TypeError) as error:
            error.add_note(f"This happened for the model {name!r}.")
            raise
    return results


def _name_of(model: Any) -> str:
    if not is_estimator(model):
        return ""
    if type(model).__module__.startswith("statsmodels"):
        return type(getattr(model, "model", model)).__name__
    return _name_of(model.steps[-1][1]) if hasattr(model, "steps") else type(model).__name__
