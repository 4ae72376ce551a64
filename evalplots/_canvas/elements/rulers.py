"""Named horizontal scales, one under another, whose ticks are chosen to fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.text import Annotation

from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import LEFT, RIGHT

# In ems.
_TICK = 0.4
_LABEL = 1.7  # the height of a tick with its label
_FOLD = 0.55  # between two lines that have no labels between them
_BETWEEN_NUMBERS = 0.7
_BETWEEN_STEPS = 1.0
_BEFORE_HEADING = 0.5
_BETWEEN_LEVELS = 0.5
_BESIDE = 0.8  # between the scales' labels and the columns on either side
_LEAST_GAP, _TIGHT_GAP, _BEST_GAP, _MOST_GAP = 0.1, 0.3, 0.8, 1.6  # from one ruler to the next
_LEAST_WIDTH, _TIGHT_WIDTH = 9, 17

_NAMES_SHARE = 0.3  # of the room's width, at most
ABOVE, BELOW = -1, 1

Point = tuple[float, float]


class Tick(NamedTuple):
    """A labelled place on a ruler. Like every x here, it runs from 0 to 100."""

    x: float
    label: str


class Ladder(NamedTuple):
    """Evenly spaced ticks, which are shown all together or not at all."""

    ticks: Sequence[Tick]
    minor: Sequence[float] = ()


@dataclass(frozen=True)
class Stretch:
    """One straight line of a ruler. The next one folds back from its `end`."""

    start: float
    end: float
    ladders: Sequence[Ladder] = ()  # the finest first; the first that fits is shown
    optional: Sequence[Tick] = ()  # the most wanted first; each is shown if it still fits
    levels: Sequence[Tick] = ()  # all shown, on both sides of the line and moved aside if need be


@dataclass(eq=False)
class Ruler:
    """One scale with its name, and the artists that draw it."""

    name: str
    stretches: Sequence[Stretch]
    line: Line2D
    is_heading: bool = False  # with a bold name, and its labels above
    dot: Line2D | None = None
    mark: tuple[int, float] = (0, 0)  # the dot's stretch and x
    reading: str = ""  # written to the right of the scale


class _Label(NamedTuple):
    """A tick's label as it is placed. Lengths are in points."""

    tick: Tick
    centre: float
    width: float
    side: int
    depth: float  # of its line, under the ruler's first


@dataclass
class _Fitted:
    """A ruler at one size. Lengths are in points, across from the left and down from the top."""

    ruler: Ruler
    name: str
    labels: list[_Label] = field(default_factory=list)
    minor: Sequence[float] = ()
    depths: list[float] = field(default_factory=list)  # of each stretch, under the first
    above: float = 0  # the height that it takes over its first line
    below: float = 0
    y: float = 0  # of its first line


class Rulers(LayoutElement):
    """Fits rulers into an Axes whose x runs from 0 to 100, and whose y runs down from 0 to 1.

    `guides` run from the first ruler's ticks down to the next heading, and pass behind no label.
    """

    order = -8

    def __init__(self, rulers: list[Ruler], guides: Line2D) -> None:
        self.rulers = rulers
        self.guides = guides
        self._texts: dict[tuple[Any, ...], Annotation] = {}
        # From the last attempt at a layout.
        self._fitted: list[_Fitted] = []
        self._size = 0.0
        self._names_x = 0.0
        self._readings_x = 0.0

    def arrange(self, ctx: LayoutContext) -> None:
        self._size = size = ctx.size_of(self._texts.values())
        names = [ruler.name for ruler in self.rulers]
        names = ctx.shorten(names, size, _NAMES_SHARE * ctx.room_width, 2, "bold")
        self._fitted = [
            _fit(ctx, ruler, name, size) for ruler, name in zip(self.rulers, names, strict=True)
        ]
        if ctx.width < _TIGHT_WIDTH * size:
            ctx.crowd(ACROSS)
        if ctx.width < _LEAST_WIDTH * size:
            ctx.lose("ticks", ACROSS)
        self._reserve_sides(ctx)
        for fitted in self._fitted[1:]:
            if fitted.ruler.is_heading:
                fitted.above += _BEFORE_HEADING * size
        self._stack_rulers(ctx)

    def _reserve_sides(self, ctx: LayoutContext) -> None:
        """Make room for the names, the readings and the labels that overhang the scales."""
        size = self._size
        labels = [label for fitted in self._fitted for label in fitted.labels]
        left = max([size, *(label.width / 2 - label.centre for label in labels)])
        right = max([size, *(label.centre + label.width / 2 - ctx.width for label in labels)])
        names_width = max(
            ctx.measurer(_weight(fitted.ruler)).width(fitted.name, size) for fitted in self._fitted
        )
        readings_width = max(ctx.measurer().width(ruler.reading, size) for ruler in self.rulers)
        if readings_width:
            right += _BESIDE * size + readings_width
        self._names_x = -(left + _BESIDE * size + names_width)
        self._readings_x = ctx.width + right
        ctx.reserve(LEFT, -self._names_x)
        ctx.reserve(RIGHT, right)
        ctx.indent = self._names_x

    def _stack_rulers(self, ctx: LayoutContext) -> None:
        """Share out the height. Rulers for which there is none are left out, with a warning."""
        size = self._size
        solid = sum(fitted.above + fitted.below for fitted in self._fitted)
        gap_count = len(self._fitted) - 1
        gap = (ctx.height - solid) / gap_count
        ctx.preferred = solid + gap_count * _BEST_GAP * size
        if not ctx.panel.is_alone:
            ctx.tallest = solid + gap_count * _MOST_GAP * size
        if gap < _TIGHT_GAP * size:
            ctx.crowd(DOWN)
        gap = max(gap, _LEAST_GAP * size)
        top = 0.0
        for fitted in self._fitted:
            fitted.y = top + fitted.above
            top = fitted.y + fitted.below + gap
        shown = [fitted for fitted in self._fitted if fitted.y + fitted.below < ctx.height + 0.5]
        if len(shown) < len(self._fitted):
            ctx.lose("rows", DOWN)
        self._fitted = shown

    def finish(self, ctx: LayoutContext) -> None:
        written = set()
        for ruler in self.rulers:
            _set_path(ctx, ruler.line, [])
            if ruler.dot is not None:
                _set_path(ctx, ruler.dot, [])
        for row, fitted in enumerate(self._fitted):
            ruler = fitted.ruler
            _set_path(ctx, ruler.line, list(_strokes(ctx, fitted, self._size)))
            if ruler.dot is not None:
                stretch, x = ruler.mark
                _set_path(ctx, ruler.dot, [[(_across(ctx, x), fitted.y + fitted.depths[stretch])]])
            written |= set(self._write(ctx, row, fitted))
        for text in self._texts.values():
            ctx.show(text, text in written)
        _set_path(ctx, self.guides, list(self._guide_strokes(ctx)))

    def _write(self, ctx: LayoutContext, row: int, fitted: _Fitted) -> Iterator[Annotation]:
        """Write a ruler's name, reading and labels, and yield their texts."""

        def put(key: Any, string: str, x: float, y: float, **options: Any) -> Annotation:
            if (row, key) not in self._texts:
                self._texts[row, key] = ctx.annotate((0, 1), "axes fraction", **options)
            text = self._texts[row, key]
            ctx.write(text, string, self._size)
            ctx.move(text, (x, -y))
            return text

        ruler = fitted.ruler
        beside = {"role": "side", "va": "center"}
        yield put("name", fitted.name, self._names_x, fitted.y, weight=_weight(ruler), **beside)
        if ruler.reading:
            yield put("reading", ruler.reading, self._readings_x, fitted.y, ha="right", **beside)
        for label in fitted.labels:
            baseline = 1.45 if label.side == BELOW else -0.7
            y = fitted.y + label.depth + baseline * self._size
            key = (label.tick, label.depth > 0)
            yield put(key, label.tick.label, label.centre, y, role="table", ha="center")

    def _guide_strokes(self, ctx: LayoutContext) -> Iterator[list[Point]]:
        """Yield the pieces of the vertical guides, which break off around each label."""
        if len(self._fitted) < 2:
            return
        first, *rest = self._fitted
        guided = list(takewhile(lambda fitted: not fitted.ruler.is_heading, rest))
        bottom = guided[-1].y + guided[-1].depths[-1]
        size = self._size
        for x in (label.centre for label in first.labels):
            breaks = sorted(
                sorted(
                    [fitted.y + label.depth, fitted.y + label.depth + label.side * _LABEL * size]
                )
                for fitted in guided
                for label in fitted.labels
                if abs(label.centre - x) < label.width / 2 + 0.2 * size
            )
            top = first.y
            for start, end in [*breaks, [bottom, bottom]]:
                if top < min(start, bottom):
                    yield [(x, top), (x, min(start, bottom))]
                top = max(top, end)


def _weight(ruler: Ruler) -> str | None:
    """Return the font weight of a ruler's name; None for the usual one."""
    return "bold" if ruler.is_heading else None


def _across(ctx: LayoutContext, x: float) -> float:
    """Turn an x from 0 to 100 into points from the Axes' left edge."""
    return x / 100 * ctx.width


def _fit(ctx: LayoutContext, ruler: Ruler, name: str, size: float) -> _Fitted:
    """Choose a ruler's labels, and measure the height that it then takes."""
    fitted = _Fitted(ruler, name)
    depth = 0.0
    for number, stretch in enumerate(ruler.stretches):
        folds_back = number < len(ruler.stretches) - 1
        side = ABOVE if ruler.is_heading or (folds_back and number == 0) else BELOW
        if stretch.levels:
            fitted.labels += _level_labels(ctx, stretch.levels, size)
        else:
            # The line down to the next stretch passes through the labels below this one.
            obstacles = [Tick(stretch.end, "")] if folds_back and side == BELOW else []
            ladder = _chosen_ticks(ctx, stretch, obstacles, size)
            fitted.labels += [_label(ctx, tick, size, side, depth) for tick in ladder.ticks]
            fitted.minor = ladder.minor
        fitted.depths.append(depth)
        depth += size * (_FOLD if side == ABOVE else _LABEL + _TICK)

    sides = {label.side for label in fitted.labels}
    half_name = ctx.measurer().extent(name, size)[1] / 2
    fitted.above = max(half_name, _LABEL * size * (ABOVE in sides))
    fitted.below = max(half_name, fitted.depths[-1] + _LABEL * size * (BELOW in sides))
    return fitted


def _label(ctx: LayoutContext, tick: Tick, size: float, side: int, depth: float = 0) -> _Label:
    """Return a label that is centred on its tick."""
    return _Label(tick, _across(ctx, tick.x), ctx.measurer().width(tick.label, size), side, depth)


def _are_apart(ctx: LayoutContext, ticks: Sequence[Tick], size: float, gap: float) -> bool:
    """Tell whether the labels of these ticks leave `gap` ems between them."""
    labels = [_label(ctx, tick, size, BELOW) for tick in sorted(ticks)]
    return all(_space_between(left, right) >= gap * size for left, right in pairwise(labels))


def _space_between(one: _Label, other: _Label) -> float:
    """Return the free width between two labels, which is negative if they overlap."""
    return abs(one.centre - other.centre) - (one.width + other.width) / 2


def _chosen_ticks(
    ctx: LayoutContext, stretch: Stretch, obstacles: list[Tick], size: float
) -> Ladder:
    """Return the finest ladder that fits, with those of the optional ticks that then do."""
    fitting = (
        each for each in stretch.ladders if _are_apart(ctx, each.ticks, size, _BETWEEN_STEPS)
    )
    ladder = next(fitting, Ladder([]))
    ticks = list(ladder.ticks)
    taken = [_label(ctx, tick, size, BELOW) for tick in ticks + obstacles]
    for tick in stretch.optional:
        label = _label(ctx, tick, size, BELOW)
        if all(_space_between(label, other) >= _BETWEEN_NUMBERS * size for other in taken):
            ticks.append(tick)
            taken.append(label)
    return Ladder(ticks, ladder.minor)


def _level_labels(ctx: LayoutContext, levels: Sequence[Tick], size: float) -> list[_Label]:
    """Label every level: below the line if there is room, and otherwise on both sides by turns."""
    levels = sorted(levels, key=lambda tick: tick.x)
    names = ctx.shorten([tick.label for tick in levels], size, max(0.4 * ctx.width, 4 * size), 1)
    levels = [Tick(tick.x, name) for tick, name in zip(levels, names, strict=True)]
    if _are_apart(ctx, levels, size, _BETWEEN_LEVELS):
        return [_label(ctx, tick, size, BELOW) for tick in levels]
    below = [_label(ctx, tick, size, BELOW) for tick in levels[::2]]
    above = [_label(ctx, tick, size, ABOVE) for tick in levels[1::2]]
    return _spread(ctx, below, size) + _spread(ctx, above, size)


def _spread(ctx: LayoutContext, labels: list[_Label], size: float) -> list[_Label]:
    """Move one side's labels as little as keeps them apart. Those with no room are left out."""
    widths = np.array([label.width for label in labels])
    packed = np.r_[0, np.cumsum((widths[1:] + widths[:-1]) / 2 + _BETWEEN_LEVELS * size)]
    if packed[-1] > ctx.width:
        ctx.lose("names", ACROSS)
        return _spread(ctx, labels[::2], size)
    # Labels are apart exactly if their shifts from the packed places never fall.
    shifts = np.array([label.centre for label in labels]) - packed
    pushed_right = np.maximum.accumulate(shifts)
    pushed_left = np.minimum.accumulate(shifts[::-1])[::-1]
    shifts = np.clip((pushed_left + pushed_right) / 2, 0, ctx.width - packed[-1])
    return [label._replace(centre=x) for label, x in zip(labels, packed + shifts, strict=True)]


def _strokes(ctx: LayoutContext, fitted: _Fitted, size: float) -> Iterator[list[Point]]:
    """Yield a ruler's line, with its folds, and then each tick. A tick leans to its label."""
    yield [
        (_across(ctx, x), fitted.y + depth)
        for stretch, depth in zip(fitted.ruler.stretches, fitted.depths, strict=True)
        for x in (stretch.start, stretch.end)
    ]
    for label in fitted.labels:
        y = fitted.y + label.depth
        yield [(_across(ctx, label.tick.x), y), (label.centre, y + label.side * _TICK * size)]
    side = ABOVE if fitted.ruler.is_heading else BELOW
    for x in fitted.minor:
        yield [(_across(ctx, x), fitted.y), (_across(ctx, x), fitted.y + side * _TICK * size / 2)]


def _set_path(ctx: LayoutContext, line: Line2D, strokes: list[list[Point]]) -> None:
    """Give a line these strokes, which are in points from the Axes' top left corner."""
    vertices = [point for stroke in strokes for point in (*stroke, (np.nan, np.nan))]
    across, down = np.reshape(vertices, (-1, 2)).T
    line.set_data(100 * across / ctx.width, down / ctx.height)
