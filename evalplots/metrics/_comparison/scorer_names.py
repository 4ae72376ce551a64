"""What a scikit-learn scorer measures. Its repr is the only public record of that."""

import functools
import re
from collections.abc import Hashable
from copy import copy
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

_SCORER = re.compile(
    r"make_scorer\((?P<function>.*?)(?P<negated>, greater_is_better=False)?"
    r", response_method=(?P<response>'\w+'|[(\[].*?[)\]]|None)(?P<options>.*)\)",
    re.DOTALL,
)
_PARTIAL = re.compile(
    r"functools\.partial\(<function (?P<name>\S+) at \w+>(?P<options>.*)\)", re.DOTALL
)
_NEXT_OPTION = re.compile(r", (?=\w+=)")
_ADDRESS = re.compile(r" at 0x\w+")
# Options that are the functions' defaults, or that do not change what is measured.
_IDLE = re.compile(r"average=binary|pos_label=(1|None)|zero_division=.*")


class Scoring(NamedTuple):
    """A scorer's meaning. Two scorers that measure the same thing have equal ones."""

    function: str  # its name
    is_negated: bool = False  # scorers turn losses negative
    reads_labels: bool = False  # and not scores
    options: frozenset[str] = frozenset()
    code: Hashable = None  # of a lambda, which has no name to tell it from another

    @property
    def name(self) -> str:
        """scikit-learn's name for the scorer, such as "f1_macro"; or else the function's."""
        if self in _named_scorers():
            return _named_scorers()[self]
        name = "score" if self.function == "<lambda>" else self.function
        return f"neg_{name}" if self.is_negated else name

    def __str__(self) -> str:
        if self in _named_scorers():
            return self.name
        details = sorted(self.options) or ["of labels" if self.reads_labels else "of scores"]
        return f"{self.name} ({', '.join(details)})"


def scoring_of(scorer: Any) -> Scoring:
    """Return what a scorer measures.

    It may be a scorer's name, what make_scorer returns, or a function of (estimator, X, y).
    """
    from sklearn.metrics import get_scorer

    scorer = get_scorer(scorer)
    parts = _SCORER.fullmatch(_repr_of(scorer))
    if parts is None:
        name = getattr(scorer, "__name__", type(scorer).__name__)
        return Scoring(name, code=_code_of_lambda(scorer))

    function, options = _unwrap_partial(parts["function"], parts["options"])
    return Scoring(
        function,
        is_negated=parts["negated"] is not None,
        reads_labels=parts["response"] in ("'predict'", "None"),
        options=_effective_options(function, options),
        code=_code_of_lambda(scorer._score_func) if function == "<lambda>" else None,
    )


def _repr_of(scorer: Any) -> str:
    """Return a scorer's repr, which before scikit-learn 1.7 fails if its function has no name."""
    try:
        return repr(scorer)
    except AttributeError:
        function = scorer._score_func
        name = repr(function) if isinstance(function, functools.partial) else "score"
        named = copy(scorer)
        named._score_func = SimpleNamespace(__name__=name)
        return repr(named)


def _unwrap_partial(function: str, options: str) -> tuple[str, str]:
    """Given the reprs of a function and its options, move a partial's keywords to the options."""
    partial = _PARTIAL.fullmatch(function)
    if partial:
        name = partial["name"].rpartition(".")[2]
        return name, partial["options"] + options
    if function.startswith("functools.partial"):  # of a callable that has no name
        return "score", function + options
    return function, options


def _effective_options(function: str, options: str) -> frozenset[str]:
    """Split the repr of a scorer's options, and keep those that change what is measured."""
    cleaned = _ADDRESS.sub("", options).replace("'", "")
    settings = _NEXT_OPTION.split(cleaned)
    if function == "log_loss":  # its labels only say which classes a split may lack
        settings = [item for item in settings if not item.startswith("labels=")]
    return frozenset(item for item in settings if item and not _IDLE.fullmatch(item))


def _code_of_lambda(function: Any) -> Hashable:
    """Return a key that is equal for lambdas with the same code; None for other callables."""
    if getattr(function, "__name__", "") != "<lambda>":
        return None
    code = function.__code__
    return code.co_code, code.co_names, code.co_consts


@cache
def _named_scorers() -> dict[Scoring, str]:
    """Return the name of each of scikit-learn's own scorers, by what it measures."""
    from sklearn.metrics import get_scorer_names

    return {scoring_of(name): name for name in get_scorer_names()}
