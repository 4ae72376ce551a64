"""A 2×2 table's odds, or risks, as two bars under their ratio."""

import math

from evalplots._canvas.artists import ArtistProps, add_line, line_width, set_axis
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.elements.category_labels import name_axis
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._effects.designs import ratio_metric
from evalplots._plots._shared.estimates import record_estimate
from evalplots._plots._shared.numbers import DASH
from evalplots._plots._shared.translations import Translator, translator
from evalplots.metrics import OddsRatio

BARS = AxesSpec("odds", aspect=1)
# Heights, as multiples of the taller bar's:
_BRACKET_FOOT = 1.16
_BRACKET_TOP = 1.2
_AXIS_TOP = 1.45


def draw_bars(
    state: AxesState, result: OddsRatio, series_props: list[ArtistProps], style: ArtistProps
) -> None:
    """Draw each group's odds or risk as a bar, the exposed first, under their ratio."""
    ax = state.ax
    tr = translator(state)
    unexposed, exposed = result.odds if result.measure == "odds ratio" else result.risks
    values = [exposed, unexposed]
    heights = [value if math.isfinite(value) else 0 for value in values]
    tallest = max(heights) or 1
    props: ArtistProps = {"width": 0.56, "zorder": 2, "gid": "evalplots:bars"}
    if "color" not in style and "facecolor" not in style:
        props["color"] = [series["color"] for series in series_props]
    ax.bar([0, 1], heights, **(props | style))

    names = _bar_names(tr, result)
    name_axis(state, ax.xaxis, [0, 1], names)
    ax.set_xlim(-0.6, 1.6)
    set_axis(state, "y", _axis_label(tr, result), (0, _AXIS_TOP * tallest))
    ax.spines[["top", "right"]].set_visible(False)

    _draw_bracket(state, result, tallest)
    fractions = _fractions(tr, result)
    for x, name in enumerate(names):
        value = tr.ratio(values[x])
        if result.corrected:  # the observed counts then do not give the bar's height exactly
            first, second = value, f"({fractions[x]})"
        else:
            first, second = fractions[x], f"= {value}"
        text = f"{first} {second}"
        note = f"{name.splitlines()[0]}: {text}" if name else text
        callout = Callout([text, f"{first}\n{second}"], (x, heights[x]), (0.5, 0), 0.25, note=note)
        state.element(Callouts).items.append(callout)


def _fractions(tr: Translator, result: OddsRatio) -> list[str]:
    """Write each group's odds or risk in its observed counts, as in "15/5", the exposed first."""
    fractions = []
    for non_events, events in result.counts[::-1]:
        divisor = non_events if result.measure == "odds ratio" else non_events + events
        fractions.append(f"{_amount(tr, events)}/{_amount(tr, divisor)}")
    return fractions


def _amount(tr: Translator, count: float) -> str:
    """Write a number of cases in full, or a sum of weights to three digits."""
    return tr.significant(count) if count % 1 else tr.count(count)


def _bar_names(tr: Translator, result: OddsRatio) -> list[str]:
    """Name the exposed and the unexposed group or, for a classifier, the true classes."""
    if result.groups is None:
        return [f"{tr('Actually positive')}\nTP/FN", f"{tr('Actually negative')}\nFP/TN"]
    return [escape_mathtext(name) for name in reversed(result.groups)]


def _axis_label(tr: Translator, result: OddsRatio) -> str:
    """Say what the bars' heights are the odds, or the risk, of."""
    if result.groups is None:
        return tr("Odds of a positive prediction")
    if result.measure == "odds ratio":
        return tr("Odds of {} (events/non-events)", escape_mathtext(result.event))
    return tr("Risk of {}", escape_mathtext(result.event))


def _draw_bracket(state: AxesState, result: OddsRatio, tallest: float) -> None:
    """Join the bars, of which the higher is `tallest`, by a bracket with the ratio above it."""
    tr = translator(state)
    foot = _BRACKET_FOOT * tallest
    top = _BRACKET_TOP * tallest
    add_line(
        state,
        [0, 0, 1, 1],
        [foot, top, top, foot],
        color=state.style.text_color,
        linewidth=0.55 * line_width(),
        linestyle="-",
        gid="evalplots:bracket",
    )
    record_estimate(state, ratio_metric(result.measure), result.ratio)
    measure = tr.measure(result.measure)
    if math.isnan(result.ratio.value):
        text = f"{measure} {DASH} ({tr('not estimable')})"
    else:
        text = f"{measure} {tr.estimate(result.ratio, tr.ratio, level=True)}"
    on_two_lines = text.replace(" (", "\n(")
    callout = Callout([text, on_two_lines], (0.5, top), (0.5, 0), 0.25, note=text)
    state.element(Callouts).items.append(callout)
