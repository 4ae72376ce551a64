"""Labels for points, lines and boxes, placed clear of the data and of each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation

from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.layout.occupancy import BAND, CELLS, LEADER_GID, LINE, TEXT, OccupancyGrid
from evalplots._canvas.theme import over, readable_on
from evalplots._typing import Array

_PAD = 0.2  # ems around the text
_MOST_MISSES = 20  # labels in a row that find no place, after which the Axes counts as full
_MOST_COVERED = 0.1  # of a picture
_NEAR, _FAR = 1.2, 7.0  # ems from its anchor to a label with no leader, and to one with
_TRIED = 600  # places, cheapest first, for one from which the way to the anchor is clear


@dataclass(eq=False)
class Callout:
    """A label that wants its corner `align` at the first anchor, and will make do with another."""

    wordings: Sequence[str]  # fullest first
    anchors: Any  # in data: a point, several along a line, or a box's corners
    align: tuple[float, float] = (0, 1)  # (0, 0) is the label's bottom left
    gap: float = 0.4  # ems between the anchor and the label
    color: Any = None  # of its text or, if `filled`, of the label itself
    filled: bool = False
    is_dot: bool = False  # it may stand off at the end of a leader, but never nearer another dot
    note: str = ""  # what goes below the Axes if it finds no place
    alone: str = ""  # a still fuller wording, where no other panel can give its numbers
    text: Annotation | None = None


class Callouts(LayoutElement):
    order = 30

    def __init__(self) -> None:
        self.items: list[Callout] = []
        self.hidden = False  # by the user's styles, so that none becomes a note either
        self._leaders: LineCollection | None = None

    def fingerprint(self) -> Any:
        return len(self.items)

    def keep_clear(self, ctx: LayoutContext, space: OccupancyGrid) -> None:
        """Keep a legend from where the names of lines would like to be."""
        box = np.array([ctx.width, ctx.height])
        for item in (item for item in self.items if item.note and not (item.filled or item.is_dot)):
            extent = _extent(ctx, item, item.wordings[0]) + 0.5 * ctx.text_size
            for low in _anchors(ctx, item)[:1] - np.multiply(item.align, extent):
                space.fill(low / box, (low + extent) / box, LINE)

    def finish(self, ctx: LayoutContext) -> None:
        if not self.items:
            return
        ax, box = ctx.ax, np.array([ctx.width, ctx.height])
        space = OccupancyGrid(ax, not ctx.panel.is_draft)
        if (legend := ax.get_legend()) and legend.get_visible():
            space.fill_pixels(legend.get_window_extent(), TEXT)
        marked = {item: _anchors(ctx, item) for item in self.items if item.is_dot or item.filled}
        segments, colors, misses = [], [], 0
        for item, wordings in self._worded(ctx):
            if ctx.is_hidden(item.text):
                continue
            if (edit := ctx.overrides.edited(item.text, "text")) is not None:
                wordings, item.note = [edit], item.note and edit.replace("\n", " ")
            anchors, found = _anchors(ctx, item), None
            if item.text is not None and ctx.overrides.is_users(item.text, "position", None):
                space.fill_pixels(item.text.get_window_extent(), TEXT)
                continue
            rivals = [
                own
                for other, own in marked.items()
                if len(own) and (item.filled or other is not item)
            ]
            if len(anchors) and misses < _MOST_MISSES and item.note not in ctx.panel.spilled:
                found = _place(ctx, space, item, wordings, anchors, rivals * (item in marked))
                if found is None and item.note and not self.hidden:
                    ctx.panel.spilled.append(item.note)
            misses = misses + 1 if found is None else 0
            if found is not None:
                string, low, high, on_band = found
                space.fill(low / box, high / box, TEXT)
                _write(ctx, item, string, (low + high) / 2, on_band)
                nearest = np.clip(anchors[0], low, high)
                if item.is_dot and np.hypot(*(nearest - anchors[0])) > _NEAR * ctx.text_size:
                    segments.append(np.array([anchors[0], nearest]) / box)
                    colors.append(item.color)
                    for step in np.linspace(anchors[0], nearest, 12)[3:] / box:
                        space.fill(step, step + 1e-4, LINE)
            if item.text is not None:
                ctx.show(item.text, found is not None)
        if self._leaders is None and segments:
            self._leaders = LineCollection([], linewidths=0.5, zorder=2.9, gid=LEADER_GID)
            ax.add_collection(self._leaders, autolim=False).set_transform(ax.transAxes)
        if self._leaders is not None:
            self._leaders.set_segments(segments)
            ctx.overrides.offer(self._leaders, "color", colors)

    def _worded(self, ctx: LayoutContext) -> Iterator[tuple[Callout, Sequence[str]]]:
        """Over a picture, labels shorten and then the last ones go, to leave it visible."""
        tags = [item for item in self.items if item.filled and not item.note]

        def area(item: Callout, rank: int) -> float:
            return float(
                _extent(ctx, item, item.wordings[min(rank, len(item.wordings) - 1)]).prod()
            )

        budget = _MOST_COVERED * ctx.width * ctx.height
        ranks = range(max((len(item.wordings) for item in tags), default=1))
        rank = next((r for r in ranks if sum(area(item, r) for item in tags) <= budget), ranks[-1])
        for item in self.items:
            if item.filled and not item.note:
                budget -= area(item, rank)
                yield (
                    item,
                    item.wordings[min(rank, len(item.wordings) - 1) :] if budget >= 0 else [],
                )
            else:
                is_only = ctx.panel.is_alone and item.alone
                yield item, [item.alone, *item.wordings] if is_only else item.wordings


def _anchors(ctx: LayoutContext, item: Callout) -> Array:
    """Those in view, in points from the Axes' corner."""
    ax = ctx.ax
    fractions = (
        ax.transData.transform(np.reshape(item.anchors, (-1, 2))) - ax.bbox.p0
    ) / ax.bbox.size
    return np.asarray(
        fractions[(np.abs(fractions - 0.5) < 0.505).all(axis=1)] * (ctx.width, ctx.height)
    )


def _extent(ctx: LayoutContext, item: Callout, string: str) -> Array:
    size = ctx.size_of([item.text])
    return np.asarray(np.add(ctx.measurer().extent(string, size), (2.2 * _PAD * size, 0.1 * size)))


def _place(
    ctx: LayoutContext,
    space: OccupancyGrid,
    item: Callout,
    wordings: Sequence[str],
    anchors: Array,
    rivals: Sequence[Array],
) -> tuple[str, Array, Array, bool] | None:
    """The best wording, its lower left and upper right corners, and whether it is on a band."""
    best, cheapest = None, np.inf
    for rank, string in enumerate(wordings):
        if best is not None and item.filled:
            break
        extent = _extent(ctx, item, string)
        found = (
            _on_box(ctx, space, extent, anchors, rivals)
            if item.filled
            else _cheapest(ctx, space, item, extent, anchors, rivals)
        )
        if found is not None and string == item.alone:
            return string, found[1], found[1] + extent, found[2]
        if found is not None and found[0] + 1.5 * rank < cheapest:
            cheapest, best = found[0] + 1.5 * rank, (string, found[1], found[1] + extent, found[2])
        if cheapest <= 1.5 * (rank + 1):
            break
    return best


def _cheapest(
    ctx: LayoutContext,
    space: OccupancyGrid,
    item: Callout,
    extent: Array,
    anchors: Array,
    rivals: Sequence[Array],
) -> tuple[float, Array, bool] | None:
    """The cost of the best place in ems of distance, its corner, and whether it is on a band."""
    box, em = np.array([ctx.width, ctx.height]), ctx.text_size
    left, bottom, covered = space.places(extent / box)
    left, bottom = left * ctx.width, bottom * ctx.height
    allowed = covered < LINE / 2
    allowed[:1] = allowed[-1:] = allowed[:, :1] = allowed[:, -1:] = False  # clear of the frame

    def distance(point: Array) -> Array:
        across = np.maximum(np.maximum(left - point[0], point[0] - left - extent[0]), 0)
        up = np.maximum(np.maximum(bottom - point[1], point[1] - bottom - extent[1]), 0)
        return np.asarray(np.hypot(across, up) / em)

    distances = np.array([distance(anchor) for anchor in anchors])
    away, align = distances.min(axis=0), np.array(item.align)
    allowed &= away <= (_FAR if item.is_dot else _NEAR)
    for rival in rivals:
        allowed &= away < distance(rival[0])
    wanted = anchors[0] - align * extent + np.sign(0.5 - align) * item.gap * em
    pull = 0.25 if len(anchors) == 1 else 0.05
    cost = np.abs(away - item.gap) + pull * np.hypot(left - wanted[0], bottom - wanted[1]) / em
    cost += 2 * covered / (extent / box * CELLS).prod()  # a band is better left clear

    spots = np.argwhere(allowed)
    i, j = spots[np.argsort(cost[allowed], kind="stable")[:_TRIED]].T
    corners = np.column_stack([left[i, 0], bottom[0, j]])
    starts = anchors[distances[:, i, j].argmin(axis=0)]
    is_clear = _is_clear(
        space, box, starts, np.clip(starts, corners, corners + extent), 0.55 * em * item.is_dot
    )
    for best in np.flatnonzero(is_clear)[:1]:
        place = i[best], j[best]
        return float(cost[place]), corners[best], bool(covered[place] >= BAND / 2)
    return None


def _on_box(
    ctx: LayoutContext, space: OccupancyGrid, extent: Array, corners: Array, boxes: Sequence[Array]
) -> tuple[float, Array, bool] | None:
    """Like `_cheapest`, for a tag that touches its box: at a corner, outside or else inside."""
    box, (left, bottom), (right, top) = (
        np.array([ctx.width, ctx.height]),
        corners.min(0),
        corners.max(0),
    )
    width, height = extent
    heights = (top, bottom - height, top - height, bottom)
    places = np.array([(x, y) for x in (left, right - width) for y in heights])
    if len(corners) == 1:  # a centre
        places = corners - extent / 2 + np.outer([0, 1, -1], [0, height])
    _, _, covered = space.places(extent / box)
    if not covered.size:
        return None
    moved = np.clip(places, 0, box - extent)
    i, j = np.minimum(np.round(moved / box * CELLS).astype(int), np.subtract(covered.shape, 1)).T
    hidden = covered[i, j] / LINE / (extent / box * CELLS).prod()  # of other boxes' lines
    cost = (
        np.minimum(6 * hidden, 2)
        + 0.1 * np.arange(len(places))
        + np.abs(moved - places)[:, 1] / height
    )
    # Within a box it hides the object, or seems to label the wrong one.
    ends, centres = (
        np.array([(own.min(0), own.max(0)) for own in boxes]),
        (moved + extent / 2)[:, None],
    )
    cost += np.minimum(((centres > ends[:, 0]) & (centres < ends[:, 1])).all(axis=2).sum(axis=1), 2)
    cost[covered[i, j] >= TEXT / 2] = np.inf
    return (float(cost.min()), moved[cost.argmin()], False) if np.isfinite(cost.min()) else None


def _is_clear(space: OccupancyGrid, box: Array, starts: Array, ends: Array, radius: float) -> Array:
    """Whether each way from an anchor to its label crosses nothing, once it has left the anchor."""
    steps = np.linspace(0, 1, 48)[:, None, None] * (ends - starts)
    x, y = np.moveaxis(((starts + steps) / box * CELLS).astype(int).clip(0, CELLS - 1), -1, 0)
    has_left = np.hypot(steps[..., 0], steps[..., 1]) > radius + 1.5 * box.max() / CELLS
    return np.asarray(~((space.cost[x, y] >= LINE) & has_left).any(axis=0))


def _write(ctx: LayoutContext, item: Callout, string: str, centre: Array, on_band: bool) -> None:
    style, ax = ctx.style, ctx.ax
    if item.text is None:
        face = item.color if item.filled else style.facecolor
        frame = {"boxstyle": f"square,pad={_PAD * 0.8}", "fc": face, "lw": 0}
        look = {"ha": "center", "va": "center", "multialignment": "left"}
        xy = tuple(np.reshape(item.anchors, (-1, 2))[0])
        item.text = ctx.annotate(xy, "data", role="callout", zorder=4, bbox=frame, **look)
    color: Any = style.text_color
    if item.filled:
        color = str(readable_on(over([item.color], style.facecolor)[0]))
    elif item.color is not None:
        color = style.readable(item.color, 7.5 if on_band else 4.8)
    ctx.overrides.offer(item.text, "color", color)
    # Its own background keeps grid lines out of it, but must not cut a hole in a band.
    patch: Any = item.text.get_bbox_patch()
    ctx.overrides.offer(patch, "visible", item.filled or (ctx.has_grid() and not on_band))
    anchor = (ax.transData.transform(item.text.xy) - ax.bbox.p0) / ax.bbox.size
    offset = centre - anchor * (ctx.width, ctx.height)
    ctx.write(item.text, string, ctx.text_size)
    ctx.overrides.set(item.text, "position", tuple(offset.tolist()))
