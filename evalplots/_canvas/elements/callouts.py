"""Labels for points and boxes, placed clear of the data and of each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.layout.occupancy import DATA, GUIDE_GID, TEXT, OccupancyGrid
from evalplots._canvas.text import MIN_SIZE
from evalplots._canvas.theme import readable_on
from evalplots._typing import Array

_PAD = 0.2  # ems around the text
_MOST_MISSES = 20  # labels in a row that find no place, after which the Axes counts as full


@dataclass
class Callout:
    """A label that wants its corner `align` at the data point `xy`."""

    string: str
    xy: tuple[float, float]
    align: tuple[float, float] = (0, 1)  # (0, 0) is the label's bottom left
    gap: float = 0.5  # ems between the point and the label
    color: Any = None  # of the line to the point and, if `filled`, of the label itself
    filled: bool = False
    leader: bool = True
    scale: float = 0.9  # of the tick labels' size
    brief: str = ""  # what to say if the whole string finds no place
    slides: bool = False  # labels a vertical line, so any height will do
    text: Annotation | None = None


class Callouts(LayoutElement):
    order = 30

    def __init__(self) -> None:
        self.items: list[Callout] = []
        self._leaders: LineCollection | None = None

    def fingerprint(self) -> Any:
        return len(self.items)

    def finish(self, ctx: LayoutContext) -> None:
        ax = ctx.ax
        if self._leaders is None:
            self._leaders = LineCollection([], linewidths=0.6, zorder=2.9, gid=GUIDE_GID)
            ax.add_collection(self._leaders, autolim=False)
        self._leaders.set_segments([])
        space, ours = OccupancyGrid(ax), {item.text for item in self.items}
        if ctx.renderer is not None:
            for artist in (ax.get_legend(), *ax.texts):
                if artist is not None and artist.get_visible() and artist not in ours:
                    space.fill(artist.get_window_extent(ctx.renderer), TEXT)
        crowding = float(np.interp(len(self.items), [4, 30], [1, 0.75]))
        segments, colors, misses = [], [], 0
        for item in self.items:
            if item.text is not None and item.text.axes is None:
                continue  # the user removed it
            box = _place(ctx, space, item, crowding) if misses < _MOST_MISSES else None
            misses = misses + 1 if box is None else 0
            if item.text is not None:
                ctx.show(item.text, box is not None)
            if box is not None:
                space.fill(box, TEXT)
                point = ax.transData.transform(item.xy)
                nearest = np.clip(point, box.p0, box.p1)
                if (
                    item.leader
                    and not item.slides
                    and np.hypot(*(nearest - point)) > (7 * item.gap + 1.5) * ctx.pt * 1.8
                ):
                    segments.append(ax.transData.inverted().transform([point, nearest]))
                    colors.append(ctx.style.text_color if item.color is None else item.color)
        self._leaders.set(segments=segments, color=colors)


def _place(ctx: LayoutContext, space: OccupancyGrid, item: Callout, crowding: float) -> Bbox | None:
    """Put a label at the best place, and return the box that it takes."""
    point, measurer = ctx.ax.transData.transform(item.xy), ctx.measurer()
    if not space.box.padded(1).contains(*point):
        return None
    if item.text is not None and ctx.overrides.is_users(item.text, "position", (0, 0)):
        return item.text.get_window_extent(ctx.renderer)
    largest = max(ctx.size(ctx.style.tick_size * item.scale) * crowding, MIN_SIZE)
    sizes = list(dict.fromkeys([largest, max(0.8 * largest, MIN_SIZE), MIN_SIZE]))
    if item.text is not None and ctx.overrides.is_users(item.text, "fontsize", None):
        sizes = [float(item.text.get_fontsize())]
    wordings = [(size, item.string) for size in sizes]
    wordings += [(sizes[-1], measurer.squeeze(item.string, sizes[-1], 0.6 * ctx.width, 4))]
    wordings += [(sizes[-1], item.brief)] if item.brief else []

    best: tuple[float, float, str, Bbox] | None = None
    for rank, (size, string) in enumerate(dict.fromkeys(wordings)):
        extent = (
            np.array(measurer.extent(string, size)) + np.array([2, 1]) * _PAD * size + 0.5
        ) * ctx.pt
        if found := _cheapest(space, item, point, extent, size * ctx.pt):
            cost = found[0] + 2.5 * rank
            if best is None or cost < best[0]:
                best = (cost, size, string, found[1])
            if best[0] <= 2.5 * (rank + 1):
                break
    if best is None:
        return None
    _, size, string, box = best
    _write(ctx, item, string, size, (box.p0 + box.size / 2 - point) / ctx.pt)
    return box


def _cheapest(
    space: OccupancyGrid, item: Callout, point: Array, extent: Array, em: float
) -> tuple[float, Bbox] | None:
    """The best place, and its cost in ems of distance."""
    left, bottom, covered = space.places(*extent)
    if not covered.size or covered.min() >= TEXT:
        return None
    align = np.array(item.align)
    wanted = point - align * extent + np.sign(0.5 - align) * item.gap * em
    away = np.hypot(
        np.maximum(np.maximum(left - point[0], point[0] - left - extent[0]), 0),
        np.maximum(np.maximum(bottom - point[1], point[1] - bottom - extent[1]), 0)
        * (not item.slides),
    )
    cost = (
        np.abs(away - item.gap * em) + 0.25 * np.hypot(left - wanted[0], bottom - wanted[1])
    ) / em
    cost += np.where(covered >= DATA, 40 + covered / DATA * space.cell / em, 0)
    cost += np.minimum(covered % DATA * space.cell / em, 4) * (0.1 if item.filled else 0.8)
    cost[covered >= TEXT] = np.inf
    i, j = np.unravel_index(cost.argmin(), cost.shape)
    if item.filled and away[i, j] > 7 * em:
        return None  # in a crowd, a label so far from its box would only mislead
    corner = np.array([left[i, 0], bottom[0, j]])
    if covered[i, j] < DATA and np.abs(corner - wanted).max() < space.cell:
        corner = np.clip(wanted, space.box.p0, space.box.p1 - extent)  # undo the map's rounding
    return float(cost[i, j]), Bbox.from_bounds(*corner, *extent)


def _write(ctx: LayoutContext, item: Callout, string: str, size: float, offset: Array) -> None:
    if item.text is None:
        item.text = ctx.annotate(string, item.xy, "data", role="callout", ha="center", va="center")
        face, alpha = (item.color, 1.0) if item.filled else (ctx.style.facecolor, 0.85)
        item.text.set_bbox(
            {"boxstyle": f"square,pad={_PAD * 0.8}", "fc": face, "alpha": alpha, "lw": 0}
        )
        item.text.set(zorder=4, multialignment="left")
        if item.filled:
            item.text.set_color(str(readable_on(item.color[:3])))
    item.text.set_text(string)
    ctx.resize(item.text, size)
    ctx.overrides.set(item.text, "position", tuple(offset.tolist()))
