"""A formula's spline term, such as ``bs(age, df=4)``, in the words of a paper.

The arguments mean what they do in patsy and in formulaic, which agree on them.
"""

import ast
from typing import Any, NamedTuple

import numpy as np

from evalplots._plots._shared.prose import in_turn
from evalplots._plots._shared.translations import Translator

_ARGUMENTS = {  # after the variable, in their order
    "bs": ("df", "knots", "degree", "include_intercept", "lower_bound", "upper_bound"),
    "cr": ("df", "knots", "lower_bound", "upper_bound", "constraints"),
}
_B_SPLINES = {1: "a linear B-spline", 2: "a quadratic B-spline", 3: "a cubic B-spline"}
_NATURAL = "a natural cubic spline"
_AT_QUANTILES = {  # by the number of knots
    1: "one interior knot at the median",
    2: "interior knots at the tertiles",
    3: "interior knots at the quartiles",
    4: "interior knots at the quintiles",
}


class Spline(NamedTuple):
    """What a formula says of a spline. It says only the kind, if its arguments are variables."""

    kind: str  # in English
    df: int | None = None
    knot_count: int = 0  # of the interior knots
    knots: tuple[float, ...] = ()  # those, if the user placed them
    lower_bound: float | None = None
    upper_bound: float | None = None

    def in_words(self, tr: Translator) -> str:
        """Return words such as "a cubic B-spline with 4 degrees of freedom"."""
        if self.df is None:
            return tr(self.kind)
        return tr("{} with {} degrees of freedom", tr(self.kind), self.df)

    def knots_in_words(self, tr: Translator) -> str:
        """Return where its knots lie; "" if it has no interior ones, or those are not known."""
        if self.knot_count < 1:
            return ""
        is_bounded = (self.lower_bound, self.upper_bound) != (None, None)
        bounds = self._bounds_in_words(tr) if is_bounded else tr("the extremes")
        if self.knots:
            places = in_turn(tr, (value_text(tr, knot) for knot in self.knots))
            words = "interior knots at {}" if len(self.knots) > 1 else "an interior knot at {}"
            return tr("{}, and boundary knots at {}", tr(words, places), bounds)

        places = tr("{} interior knots at equally spaced quantiles", self.knot_count)
        if self.knot_count in _AT_QUANTILES:
            places = tr(_AT_QUANTILES[self.knot_count])
        values = tr("the distinct values" if self.kind == _NATURAL else "the observed values")
        if is_bounded:  # values beyond the bounds have no part in the quantiles
            return tr("{} of {} between boundary knots at {}", places, values, bounds)
        return tr("{} of {} and boundary knots at {}", places, values, bounds)

    def _bounds_in_words(self, tr: Translator) -> str:
        """Return its two boundary knots, of which the user placed at least one."""
        lower = tr("the minimum") if self.lower_bound is None else value_text(tr, self.lower_bound)
        upper = tr("the maximum") if self.upper_bound is None else value_text(tr, self.upper_bound)
        return tr("{} and {}", lower, upper)


def value_text(tr: Translator, value: float) -> str:
    """Write a value of a curve's variable, such as a knot, with at most six significant digits."""
    return tr.plain(f"{value:.6g}")


def read_spline(term: str) -> Spline | None:
    """Return the spline that a term is, or None if it is no spline of one variable."""
    try:
        call = ast.parse(term, mode="eval").body
    except SyntaxError:  # as with a column's name in backticks
        return None
    match call:
        case ast.Call(ast.Name("bs" | "cr" as function), [variable, *values], keywords):
            nodes = dict(zip(_ARGUMENTS[function], values, strict=False))
            nodes |= {str(keyword.arg): keyword.value for keyword in keywords}
        case _:
            return None
    is_rescaled = _is_rescaled(variable) and "knots" not in nodes
    if not (isinstance(variable, ast.Name) or is_rescaled):
        return None  # as in bs(log(x)), whose transformation must be named
    try:
        arguments = {name: ast.literal_eval(node) for name, node in nodes.items()}
    except ValueError:
        return Spline(_NATURAL if function == "cr" else "a B-spline")
    spline = _spline_of(function, arguments)
    return Spline(spline.kind, spline.df) if is_rescaled else spline


def _is_rescaled(expression: ast.expr) -> bool:
    """Whether an expression, such as ``age / 10``, only changes a variable's unit or origin."""
    match expression:
        case ast.BinOp(inner, ast.Add() | ast.Sub() | ast.Mult() | ast.Div(), ast.Constant()):
            return isinstance(inner, ast.Name) or _is_rescaled(inner)
        case ast.BinOp(ast.Constant(), ast.Add() | ast.Sub() | ast.Mult(), inner):
            return isinstance(inner, ast.Name) or _is_rescaled(inner)
    return False


def _spline_of(function: str, arguments: dict[str, Any]) -> Spline:
    """Return the spline of a call whose arguments are all written out."""
    if function == "cr":
        kind = _NATURAL
        df_without_knots = 1 if arguments.get("constraints") == "center" else 2
    else:
        degree = arguments.get("degree", 3)
        kind = _B_SPLINES.get(degree, "a B-spline")
        df_without_knots = degree + bool(arguments.get("include_intercept"))
    given = arguments.get("knots")
    knots = () if given is None else tuple(np.sort(np.atleast_1d(given)).tolist())
    if function == "cr":  # which counts a repeated knot once
        knots = tuple(dict.fromkeys(knots))
    df = arguments.get("df") or df_without_knots + len(knots)
    bounds = arguments.get("lower_bound"), arguments.get("upper_bound")
    return Spline(kind, df, df - df_without_knots, knots, *bounds)
