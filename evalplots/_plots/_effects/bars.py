"""A 2×2 table's odds, or risks, as two bars under their ratio."""

import math

from evalplots._canvas.artists import Look, add_line, line_width, set_axis
from evalplots._canvas.axes import Content
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.elements.category_labels import name_axis
from evalplots._canvas.state import Stage
from evalplots._canvas.text import plain
from evalplots._plots._shared import numbers
from evalplots._plots._shared.translations import Words
from evalplots.metrics import OddsRatio

BARS = Content("odds", aspect=1)


def draw_bars(stage: Stage, result: OddsRatio, looks: list[Look], style: Look) -> None:
    ax, say, of_odds = stage.ax, Words(stage.lang), result.measure == "odds ratio"
    values = (result.odds if of_odds else result.risks)[::-1]  # the exposed group first
    heights = [value if math.isfinite(value) else 0 for value in values]
    tallest = max(heights) or 1
    colors = {} if {"color", "facecolor"} & set(style) else {"color": [k["color"] for k in looks]}
    look: Look = {"width": 0.56, "zorder": 2} | colors | style
    ax.bar([0, 1], heights, **look)

    if result.groups is None:
        names = [f"{say('Actually positive')}\nTP/FN", f"{say('Actually negative')}\nFP/TN"]
        label = say("Odds of a positive prediction")
    else:
        names = [plain(name) for name in result.groups[::-1]]
        label = say("Odds of {}" if of_odds else "Risk of {}", plain(result.event))
    name_axis(stage, ax.xaxis, [0, 1], names)
    ax.set_xlim(-0.6, 1.6)
    set_axis(stage, "y", label, (0, 1.45 * tallest))
    ax.spines[["top", "right"]].set_visible(False)

    y = [1.16 * tallest, 1.2 * tallest]
    bracket = {"color": stage.style.ink, "linewidth": 0.55 * line_width(stage), "linestyle": "-"}
    add_line(stage, [0, 0, 1, 1], [*y, *y[::-1]], **bracket, gid="evalplots:bracket")
    measure = say.measure(result.measure)
    ratio = f"{measure} {say.estimate(result.ratio, numbers.ratio, level=True)}"
    if math.isnan(result.ratio.value):
        ratio = f"{measure} {numbers.DASH} ({say('not estimable')})"
    texts = [(ratio, 0.5, y[1]), *zip(map(numbers.ratio, values), (0, 1), heights, strict=True)]
    stage.part(Callouts).items += [
        Callout(text, (x, top), (0.5, 0), gap=0.25, leader=False, scale=1) for text, x, top in texts
    ]
