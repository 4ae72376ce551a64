"""Estimates in rows, between a column of names and columns of numbers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from matplotlib.ticker import FixedLocator

from evalplots._canvas.artists import MARKERS, Look
from evalplots._canvas.axes import Content
from evalplots._canvas.elements.error_bars import Whiskers
from evalplots._canvas.elements.table import Cell, Column, Table
from evalplots._canvas.state import Stage
from evalplots._canvas.tickers import NameFormatter
from evalplots.metrics import Estimate


@dataclass(frozen=True)
class Row:
    """`texts` holds its entry in each column; the first is the estimate in words."""

    name: str
    estimate: Estimate | None = None
    texts: Mapping[str, str] = field(default_factory=dict)
    series: int = 0
    heading: bool = False
    indent: int = 0
    continues: bool = False  # one more model's estimate of the row above


def rows_content(kind: str, rows: float, below: float) -> Content:
    """`below` is the lines of legend and notes."""
    return Content(
        kind, 0, 1.6 * (rows + below) + 7, aspect=None, places=(None, rows), backdrop=False
    )


def series_looks(looks: Sequence[Look], style: Look) -> list[Look]:
    """Dots differ in shape as well as in colour."""
    return [
        {"color": look["color"], "marker": MARKERS[i % len(MARKERS)]} | style
        for i, look in enumerate(looks)
    ]


def draw_estimates(
    stage: Stage, rows: Sequence[Row], places: Sequence[float], looks: Sequence[Look]
) -> list[Whiskers]:
    """One set of dots and intervals for each series."""
    drawn = []
    for series, look in enumerate(looks):
        own = [
            (y, row.estimate)
            for y, row in zip(places, rows, strict=True)
            if row.series == series and row.estimate is not None
        ]
        numbers = [(e.value, e.low, e.high) for _, e in own]
        drawn.append(stage.add(Whiskers(stage, [y for y, _ in own], numbers, **look)))
    stage.ax.spines[["left", "right", "top"]].set_visible(False)
    return drawn


def text_columns(
    rows: Sequence[Row], places: Sequence[float], headers: Sequence[str], left: Sequence[str] = ()
) -> list[Column]:
    """The first header's column is the last to be given up in a narrow panel."""

    def cells(header: str) -> list[Cell]:
        texts = [row.texts.get(header, "") for row in rows]
        briefs = [re.sub(r" \(.*\)", "", text) if header == headers[0] else "" for text in texts]
        return [Cell(y, a, brief=b) for y, a, b in zip(places, texts, briefs, strict=True)]

    return [
        Column(header, cells(header), left=header in left, optional=header != headers[0])
        for header in [*left, *headers]
    ]


def draw_rows(
    stage: Stage,
    rows: Sequence[Row],
    headers: Sequence[str],
    looks: Sequence[Look],
    *,
    left: Sequence[str] = (),
    shade: bool = False,
) -> list[Whiskers]:
    """`headers` name the columns to the right of the Axes, and `left` those before it."""
    places = range(len(rows))
    names = [Cell(y, row.name, row.heading, row.indent) for y, row in enumerate(rows)]
    columns = [Column("", names, left=True, align="left", names=True)]
    starts = [y for y, row in enumerate(rows) if not (row.indent or row.continues)]
    spans = list(zip(starts, [*starts[1:], len(rows)], strict=True))
    stripes = [(start - 0.5, end - 0.5) for start, end in spans[::2]] if shade else []
    columns += text_columns(rows, places, headers, left)
    stage.add(Table(columns, len(rows) - 1, stripes=stripes))
    # Unseen ticks, through which set_yticklabels and tick_params reach the names.
    named = [y for y, row in enumerate(rows) if row.name]
    stage.ax.yaxis.set_major_locator(FixedLocator(named))
    stage.ax.yaxis.set_major_formatter(NameFormatter(named, [rows[y].name for y in named]))
    for tick in stage.ax.yaxis.get_major_ticks():  # tick_params would outlast ax.clear()
        tick.label1.set_visible(False)
        tick.tick1line.set_visible(False)
    return draw_estimates(stage, rows, places, looks)
