"""From a plot's arguments to its results, which are computed unless they came ready."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from evalplots._inputs.arrays import reusable
from evalplots._inputs.predictions import is_estimator, named_models, read_on_shared_rows
from evalplots.metrics._result import Result

Some = TypeVar("Some")


def result_of(compute: Callable[..., Some], kinds: Any, arguments: Mapping[str, Any]) -> Some:
    """Call `compute` with those of the plot's `arguments` (its `locals()`) that it takes.

    A first argument that is one of `kinds` is the result already.
    """
    parameters = inspect.signature(compute).parameters
    given = {name: arguments[name] for name in parameters if name in arguments}
    first, *rest = given
    if not isinstance(given[first], Result):
        for name, value in given.items():
            if value is None and parameters[name].default is inspect.Parameter.empty:
                raise TypeError(f"{name} is missing.")
        return compute(**given)
    name = type(given[first]).__name__
    if not isinstance(given[first], kinds):
        raise TypeError(
            f"This plot cannot draw a {name}. Pass data, or what ep.metrics.{compute.__name__} "
            "returns."
        )
    for option in rest:
        value, default = given[option], parameters[option].default
        if value is not None if default is inspect.Parameter.empty else _differs(value, default):
            raise ValueError(
                f"{option}= has no effect on a {name} that is already computed. Pass it to the "
                "function that computed it."
            )
    return given[first]  # type: ignore[no-any-return]


def refuse_options(arguments: Mapping[str, Any], options: Iterable[str], where: str) -> None:
    for option in options:
        if arguments[option] is not None and arguments[option] is not False:
            raise ValueError(f"{option}= applies only {where}.")


def _differs(value: Any, default: Any) -> bool:
    return type(value) is not type(default) or bool(value != default)


def results_by_name(
    compute: Callable[..., Some], kinds: Any, arguments: Mapping[str, Any]
) -> dict[str, Some]:
    """One result for each model, where `y_score` or (ready) `y_true` may map names to them."""
    y_score, label = arguments["y_score"], arguments["label"]
    varying = "y_true" if y_score is None else "y_score"
    if not isinstance(arguments[varying], Mapping):
        name = _name_of(y_score) if label is None else str(label)
        return {name: result_of(compute, kinds, arguments)}
    if label is not None:
        raise ValueError("label= names one model; a mapping's keys already name each.")
    results, models = {}, named_models(arguments[varying], varying)
    arguments = {name: reusable(value) for name, value in arguments.items()}
    if varying == "y_score":
        models = read_on_shared_rows(models, arguments["X"], arguments["nan_policy"])
        arguments["X"] = None
    for name, value in models.items():
        try:
            results[name] = result_of(compute, kinds, {**arguments, varying: value})
        except (ValueError, TypeError) as error:
            error.add_note(f"This happened for the model {name!r}.")
            raise
    return results


def _name_of(model: Any) -> str:
    if not is_estimator(model):
        return ""
    return _name_of(model.steps[-1][1]) if hasattr(model, "steps") else type(model).__name__
