"""The decorator that ends each public function's errors with a call that works."""

import difflib
import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from evalplots._inputs.mistakes.keywords import EXAMPLES, keyword_advice
from evalplots._inputs.mistakes.orders import Advice, order_advice, usual_arguments
from evalplots._validation import is_path

Function = TypeVar("Function", bound=Callable[..., Any])
# An option that a message names, with the value that it suggests, if any.
_OPTION = re.compile(r"""\b(\w+)=("[^"]*"|'[^']*'|-?\d+(?:\.\d+)?|True|False|None|\[[^]…]*\])?""")

# The functions for classes that also take a continuous outcome.
_TAKE_CONTINUOUS = ("compare", "compare_models", "subgroups", "plot_subgroups", "report")

# Whether a public function is running. Those that it calls leave the explaining to it.
_is_within_call = ContextVar("is_within_call", default=False)


def explains_mistakes(function: Function) -> Function:
    """Decorate a public function, so that a failed call is looked over for the usual mistakes.

    A call that succeeds is never looked at, so this costs it nothing and refuses nothing.
    """
    is_metric = function.__module__.startswith("evalplots.metrics")
    path = f"ep.metrics.{function.__name__}" if is_metric else f"ep.{function.__name__}"

    @wraps(function)
    def explained(*args: Any, **keywords: Any) -> Any:
        if _is_within_call.get():
            return function(*args, **keywords)
        token = _is_within_call.set(True)
        try:
            return function(*args, **keywords)
        except (TypeError, ValueError) as error:
            advice = _advice(function, str(error), args, keywords)
            note = f"A call that works: {advice.function or path}({advice.arguments})"
            if not advice.cause and isinstance(error, ValueError) and _reads_files(args):
                raise  # its message is about those files, of which a usual call knows nothing
            if not advice.cause:
                error.add_note(note)
                raise
            clearer = (TypeError if isinstance(error, TypeError) else ValueError)(advice.cause)
            clearer.add_note(note)
            raise clearer from None
        finally:
            _is_within_call.reset(token)

    return explained  # type: ignore[return-value]


def _reads_files(args: Sequence[Any]) -> bool:
    """Whether a call's first argument is a file or a folder."""
    return bool(args) and is_path(args[0]) and Path(args[0]).exists()


def _advice(
    function: Callable[..., Any], message: str, args: Sequence[Any], keywords: Mapping[str, Any]
) -> Advice:
    """Return the advice on a failed call. It has no cause if the error's own `message` stands."""
    parameters = inspect.signature(function).parameters
    usual = usual_arguments(function.__name__, parameters, args)
    if of_order := order_advice(function.__name__, parameters, args, keywords):
        # The call never got as far as its keywords, so any that is unknown is still to be met.
        unknown = " ".join(f"{keyword}=" for keyword in keywords)
        of_keywords = keyword_advice(unknown, of_order.arguments, parameters, keywords)
        if of_keywords is None or of_order.function:
            return of_order
        return Advice(f"{of_order.cause} {of_keywords.cause}", of_keywords.arguments)
    if of_keywords := keyword_advice(message, usual, parameters, keywords):
        return of_keywords
    if "ep.Continuous(y_true)" in message and function.__name__ in _TAKE_CONTINUOUS:
        return Advice("", usual.replace("y_true", "ep.Continuous(y_true)"))
    option = _mended_option(message, keywords) or _lacking_option(message, parameters, keywords)
    if option and option.partition("=")[0] + "=" not in usual:
        return Advice("", f"{usual}, {option}")
    return Advice("", usual)


def _mended_option(message: str, keywords: Mapping[str, Any]) -> str:
    """Return the option whose value a message refuses, with a value that is right; or ""."""
    option, _, demand = message.partition(" must ")
    if option not in keywords:
        return ""
    choices = re.findall(r"'[^']*'", demand.partition("; got")[0])
    if demand.startswith("be one of") and choices:
        nearest = difflib.get_close_matches(repr(keywords[option]), choices, n=1, cutoff=0.5)
        return f"{option}={(nearest or choices)[0]}"
    return f"{option}={EXAMPLES[option]}" if option in EXAMPLES else ""


def _lacking_option(message: str, parameters: Collection[str], keywords: Mapping[str, Any]) -> str:
    """Return the first option that a message asks for and the call lacks, with a value; or ""."""
    values: dict[str, str] = {}
    for option, value in _OPTION.findall(message):
        if option in parameters and option not in keywords:
            is_refused_value = f"read as {option}={value}" in message
            values[option] = values.get(option) or ("" if is_refused_value else value)
    for option, value in values.items():
        if value or option in EXAMPLES:
            return f"{option}={value or EXAMPLES[option]}"
    return ""
