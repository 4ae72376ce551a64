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
from evalplots._plots._shared.translations import translator
from evalplots.metrics import OddsRatio

BARS = AxesSpec("odds", aspect=1)


def draw_bars(
    state: AxesState, result: OddsRatio, series_props: list[ArtistProps], style: ArtistProps
) -> None:
    ax, tr, of_odds = state.ax, translator(state), result.measure == "odds ratio"
    values = (result.odds if of_odds else result.risks)[::-1]  # the exposed group first
    heights = [value if math.isfinite(value) else 0 for value in values]
    tallest = max(heights) or 1
    colors = (
        {} if {"color", "facecolor"} & set(style) else {"color": [k["color"] for k in series_props]}
    )
    props: ArtistProps = {"width": 0.56, "zorder": 2, "gid": "evalplots:bars"} | colors | style
    ax.bar([0, 1], heights, **props)

    if result.groups is None:
        names = [f"{tr('Actually positive')}\nTP/FN", f"{tr('Actually negative')}\nFP/TN"]
        label = tr("Odds of a positive prediction")
    else:
        names = [escape_mathtext(name) for name in result.groups[::-1]]
        label = tr("Odds of {}" if of_odds else "Risk of {}", escape_mathtext(result.event))
    name_axis(state, ax.xaxis, [0, 1], names)
    ax.set_xlim(-0.6, 1.6)
    set_axis(state, "y", label, (0, 1.45 * tallest))
    ax.spines[["top", "right"]].set_visible(False)

    y = [1.16 * tallest, 1.2 * tallest]
    bracket = {
        "color": state.style.text_color,
        "linewidth": 0.55 * line_width(),
        "linestyle": "-",
    }
    add_line(state, [0, 0, 1, 1], [*y, *y[::-1]], **bracket, gid="evalplots:bracket")
    record_estimate(state, ratio_metric(result.measure), result.ratio)
    measure = tr.measure(result.measure)
    ratio = f"{measure} {tr.estimate(result.ratio, tr.ratio, level=True)}"
    if math.isnan(result.ratio.value):
        ratio = f"{measure} {DASH} ({tr('not estimable')})"
    labels = state.element(Callouts).items
    labels.append(
        Callout([ratio, ratio.replace(" (", "\n(")], (0.5, y[1]), (0.5, 0), 0.25, note=ratio)
    )
    for x, (name, value, top) in enumerate(zip(names, map(tr.ratio, values), heights, strict=True)):
        note = f"{name.splitlines()[0]}: {value}" if name else value
        labels.append(Callout([value], (x, top), (0.5, 0), 0.25, note=note))
