"""Rows of numbers below an Axes, with one under each tick of its x axis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.transforms import ScaledTranslation

from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM, LEFT, RIGHT

# In ems.
_ROW = 1.4
_ABOVE = 0.5  # the gap over the header
_GAP = 0.6  # the least between two numbers of a row
_AFTER_NAME = 1.1  # which may end with a digit
# Shares of the panel's room.
_MOST_FOR_NAMES = 0.3
_MOST_HEIGHT = 0.45


@dataclass(frozen=True)
class TickRow:
    """A row, in the colour of the curve that it belongs to."""

    name: str
    curve: Line2D
    text_at: Callable[[float], str]
    short_name: str = ""  # its name while the table has only its own call's rows


class TickTable(LayoutElement):
    """Keeps its numbers under the ticks, also when the user moves those or the limits."""

    order = 8

    def __init__(self) -> None:
        self.header = ""
        self.rows: list[TickRow] = []
        self.is_of_one_call = False
        self._texts: dict[Any, Annotation] = {}  # by row and column; the header is row −1
        self._rule: Line2D | None = None
        # These are from the last attempt at a layout.
        self._names: list[str] = []
        self._columns: dict[float, list[str]] = {}  # by tick
        self._left = self._top = 0.0  # in points from the Axes' lower left corner

    def fingerprint(self) -> Any:
        return [str(row.curve.get_color()) for row in self.rows]

    def arrange(self, ctx: LayoutContext) -> None:
        size = ctx.text_size
        self._columns = self._columns_that_fit(ctx)
        if (len(self.rows) + 1) * _ROW * size > _MOST_HEIGHT * ctx.room_height:
            ctx.lose("numbers at risk", DOWN)
            self._columns = {}
        if not self._columns:
            return

        names = [(self.is_of_one_call and row.short_name) or row.name for row in self.rows]
        self._names = ctx.shorten(names, size, _MOST_FOR_NAMES * ctx.room_width, lines=1)
        if self._names != names:
            ctx.crowd(ACROSS)
        starts, ends = _spans(ctx, self._columns)
        name_width = max(ctx.measurer().width(name, size) for name in self._names)
        self._left = min(starts.min() - _AFTER_NAME * size - name_width, -ctx.margins[LEFT])
        ctx.reserve(LEFT, -self._left)
        ctx.reserve(RIGHT, ends.max() - ctx.width)

    def _columns_that_fit(self, ctx: LayoutContext) -> dict[float, list[str]]:
        """Return the texts under each tick in view; or, if those would touch, under fewer ticks."""
        low, high = sorted(ctx.ax.get_xlim())
        slack = 1e-9 * (high - low)
        ticks = np.unique(ctx.ax.xaxis.get_majorticklocs())
        ticks = ticks[(ticks >= max(low, 0) - slack) & (ticks <= high + slack)]
        for stride in range(1, len(ticks) + 1):
            # Rounded, so that a tick at 0.30000000000000004 counts those who are followed to 0.3.
            times = [float(f"{tick:.12g}") for tick in ticks[::stride]]
            columns = {time: [row.text_at(time) for row in self.rows] for time in times}
            starts, ends = _spans(ctx, columns)
            if (np.sort(starts)[1:] - np.sort(ends)[:-1] >= _GAP * ctx.text_size).all():
                return columns
        return {}

    def stack(self, ctx: LayoutContext) -> None:
        if self._columns:
            self._top = -ctx.margins[BOTTOM] - _ABOVE * ctx.text_size
            ctx.margins[BOTTOM] += (_ABOVE + (len(self.rows) + 1) * _ROW) * ctx.text_size

    def finish(self, ctx: LayoutContext) -> None:
        shown = set()
        if self._columns:
            shown.add(self._write(ctx, -1, None, self.header, ctx.style.quiet))
            for number, row in enumerate(self.rows):
                color = ctx.style.readable(row.curve.get_color(), 4.5)
                shown.add(self._write(ctx, number, None, self._names[number], color))
                for tick, texts in self._columns.items():
                    shown.add(self._write(ctx, number, tick, texts[number], ctx.style.text_color))
        for text in self._texts.values():
            ctx.show(text, text in shown)
        self._draw_rule(ctx)

    def _write(
        self, ctx: LayoutContext, row: int, tick: float | None, string: str, color: Any
    ) -> Annotation:
        """Put a text in a row: under a tick, or with None at the row's start."""
        if (row, tick) not in self._texts:
            if tick is None:
                text = ctx.annotate((0, 0), "axes fraction", role="table", va="baseline")
            else:
                coords = ("data", "axes fraction")
                text = ctx.annotate((tick, 0), coords, role="table", ha="center", va="baseline")
            self._texts[row, tick] = text
        text = self._texts[row, tick]
        baseline = self._top - ((row + 2) * _ROW - 0.35) * ctx.text_size
        if row < 0:  # clear of the rule
            baseline += 0.2 * ctx.text_size
        ctx.move(text, (self._left if tick is None else 0, baseline))
        ctx.write(text, string, ctx.text_size)
        ctx.overrides.offer(text, "color", color)
        return text

    def _draw_rule(self, ctx: LayoutContext) -> None:
        """Put the thin line under the header."""
        ax = ctx.ax
        if self._rule is None:
            self._rule = Line2D([], [], color=ctx.style.blend(0.3), linewidth=0.6 * ctx.weight)
            self._rule.set(gid="evalplots:guide", clip_on=False, in_layout=False)
            ax.add_artist(self._rule)
        ctx.show(self._rule, bool(self._columns))
        if self._columns:
            _, ends = _spans(ctx, self._columns)
            right = max(ends.max(), ctx.width)
            self._rule.set_data([self._left / ctx.width, right / ctx.width], [0, 0])
            drop = ScaledTranslation(
                0, (self._top - _ROW * ctx.text_size) / 72, ax.figure.dpi_scale_trans
            )
            self._rule.set_transform(ax.transAxes + drop)


def _spans(ctx: LayoutContext, columns: dict[float, list[str]]) -> tuple[Any, Any]:
    """Return where each column starts and ends, in points from the Axes' left edge."""
    scale = ctx.ax.xaxis.get_transform()
    low, high, *places = scale.transform(np.array([*ctx.ax.get_xlim(), *columns]))
    centres = (np.array(places) - low) / (high - low) * ctx.width
    widths = np.array([_widest(ctx, texts) for texts in columns.values()])
    return centres - widths / 2, centres + widths / 2


def _widest(ctx: LayoutContext, texts: Sequence[str]) -> float:
    """Return the width of the widest of these texts."""
    return max(ctx.measurer().width(text, ctx.text_size) for text in texts)
