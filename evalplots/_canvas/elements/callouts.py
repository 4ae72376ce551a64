"""Labels for points, lines and boxes, placed clear of the data and of each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.text import Annotation

from evalplots._canvas.elements.tag_place import Outlines, hiding_cost, tag_places
from evalplots._canvas.layout.context import LayoutContext, LayoutElement, Overrides
from evalplots._canvas.layout.occupancy import BAND, CELLS, LEADER_GID, LINE, TEXT, OccupancyGrid
from evalplots._canvas.theme import over, readable_on
from evalplots._typing import Array

_PAD = 0.2  # ems around the text
_MOST_MISSES = 20  # labels in a row that find no place, after which the Axes counts as full
_MOST_COVERED = 0.1  # of a picture
_NEAR = 1.2  # the most ems from its anchor to a label with no leader line
_FAR = 7.0  # and to a label with one
_FIRST_TRIED = 20
_MOST_TRIED = 600  # places, cheapest first, for one from which the way to the anchor is clear
_SHORTENING_COST = 1.5  # of each step to a shorter wording, in ems of distance
_WRAPPING_COST = 0.3  # of each step to a tag's next wording, beside the costs of its place
_OMISSION_COST = 4.0  # of a tag's wording that leaves words out
_CLEARANCE = 0.4  # ems by which a line's name is nearer to it than to any other line
_THINNEST_OUTLINE = 0.5  # points that a tag leaves for a box's edge, at least
_LINE_SAMPLES = 200  # points along a line, at which its distance from a label is measured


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
    line: Line2D | None = None  # that it names, and must be nearer to than to any other
    boxes: Any = ()  # in data: the two opposite corners of each box that a filled label may touch
    text: Annotation | None = None

    @property
    def is_optional_tag(self) -> bool:
        """Whether it is a filled label over a picture, which may be left out with no note."""
        return self.filled and not self.note


class _Spot(NamedTuple):
    """The best place for a label of some size."""

    cost: float
    lower_left: Array  # in points from the Axes' corner
    is_on_band: bool


class _Rivals(NamedTuple):
    """What a label must not seem to belong to, in points from the Axes' corner."""

    marks: Sequence[Array]  # the anchors of each other dot
    lines: Array  # points along other lines


class _Label(NamedTuple):
    """A callout's chosen wording, and its box in points from the Axes' corner."""

    string: str
    lower_left: Array
    upper_right: Array
    is_on_band: bool


class Callouts(LayoutElement):
    """Places an Axes' callouts in turn, each clear of the data, the legend and those before it."""

    order = 30

    def __init__(self) -> None:
        self.items: list[Callout] = []
        self.outlines: list[PolyCollection] = []  # of boxes, whose edges no tag should hide
        self.hidden = False  # by the user's styles, so that none becomes a note either
        self._leaders: LineCollection | None = None

    def fingerprint(self) -> Any:
        return len(self.items)

    def withdraw(self, callout: Callout, overrides: Overrides) -> None:
        """Take a callout off the Axes, unless the user has edited its label."""
        text = callout.text
        if text is not None and overrides.is_edited(text):
            return
        self.items.remove(callout)
        if text is not None and text.axes is not None:
            text.remove()

    def keep_clear(self, ctx: LayoutContext, space: OccupancyGrid) -> None:
        """Mark in `space` where the names of lines would like to be, to keep a legend away."""
        axes_size = _axes_size(ctx)
        for callout in self.items:
            if not callout.note or callout.filled or callout.is_dot:
                continue
            extent = _extent(ctx, callout, callout.wordings[0]) + 0.5 * ctx.text_size
            anchors = _anchors(ctx, callout)
            if len(anchors):
                lower_left = anchors[0] - np.multiply(callout.align, extent)
                space.fill(lower_left / axes_size, (lower_left + extent) / axes_size, LINE)

    def finish(self, ctx: LayoutContext) -> None:
        if not self.items:
            self._draw_leaders(ctx, [], [])
            return
        space = _occupancy(ctx)
        marks = {item: _anchors(ctx, item) for item in self.items if item.is_dot}
        outlines = _outlines(ctx, self.outlines)
        leaders = []
        leader_colors = []
        misses = 0
        for callout, wordings in self._with_wordings(ctx):
            if ctx.is_hidden(callout.text):
                continue
            wordings = _take_users_wording(ctx, callout, wordings)
            if callout.text is not None and ctx.overrides.is_users(callout.text, "position", None):
                space.fill_pixels(callout.text.get_window_extent(), TEXT)
                continue

            anchors = _anchors(ctx, callout)
            label = None
            if len(anchors) and misses < _MOST_MISSES and callout.note not in ctx.panel.spilled:
                if callout.filled:
                    label = _place_tag(ctx, space, callout, wordings, outlines)
                else:
                    rivals = _Rivals(_rival_marks(callout, marks), self._rival_lines(ctx, callout))
                    label = _place(ctx, space, callout, wordings, anchors, rivals)
                if label is None and callout.note and not self.hidden:
                    ctx.panel.spilled.append(callout.note)

            if label is None:
                misses += 1
            else:
                misses = 0
                _write(ctx, space, callout, label)
                leader = _claim_leader(ctx, space, anchors[0], label) if callout.is_dot else None
                if leader is not None:
                    leaders.append(leader)
                    leader_colors.append(callout.color)
            if callout.text is not None:
                ctx.show(callout.text, label is not None)
        self._draw_leaders(ctx, leaders, leader_colors)

    def _rival_lines(self, ctx: LayoutContext, callout: Callout) -> Array:
        """Points along the lines that a line's name is not true of; none for other callouts."""
        points = [np.empty((0, 2))]
        if callout.line is not None:
            namesakes = [item.line for item in self.items if item.wordings == callout.wordings]
            for line in ctx.ax.lines:
                if line.get_visible() and line.get_linestyle() != "None" and line not in namesakes:
                    points.append(_points_along(ctx, line))
        return np.concatenate(points)

    def _draw_leaders(self, ctx: LayoutContext, segments: list[Array], colors: list[Any]) -> None:
        """Draw the lines from dots to their labels. `segments` are in axes fractions."""
        if self._leaders is None and segments:
            self._leaders = LineCollection([], linewidths=0.5, zorder=2.9, gid=LEADER_GID)
            ctx.ax.add_collection(self._leaders, autolim=False)
            self._leaders.set_transform(ctx.ax.transAxes)
        if self._leaders is not None:
            self._leaders.set_segments(segments)
            ctx.overrides.offer(self._leaders, "color", colors)

    def _with_wordings(self, ctx: LayoutContext) -> Iterator[tuple[Callout, Sequence[str]]]:
        """Yield each callout with the wordings that it may use, fullest first.

        Over a picture, tags shorten and then the last ones get no wording, to leave it visible.
        """
        budget = _MOST_COVERED * ctx.width * ctx.height
        tags = [callout for callout in self.items if callout.is_optional_tag]
        rank = _fullest_rank_within(ctx, tags, budget)
        for callout in self.items:
            if callout.is_optional_tag:
                budget -= _area(ctx, callout, rank)
                wordings = _wordings_from(callout, rank) if budget >= 0 else []
            elif ctx.panel.is_alone and callout.alone:
                wordings = [callout.alone, *callout.wordings]
            else:
                wordings = callout.wordings
            yield callout, wordings


def _wordings_from(callout: Callout, rank: int) -> Sequence[str]:
    """A callout's wordings from the index `rank` on; its shortest if it has fewer."""
    start = min(rank, len(callout.wordings) - 1)
    return callout.wordings[start:]


def _area(ctx: LayoutContext, callout: Callout, rank: int) -> float:
    """The area of a callout's label, in square points, in the wording at the index `rank`."""
    string = _wordings_from(callout, rank)[0]
    return float(_extent(ctx, callout, string).prod())


def _fullest_rank_within(ctx: LayoutContext, tags: Sequence[Callout], budget: float) -> int:
    """The index of the first wording in which all tags cover at most `budget`; else the last."""
    count = max((len(tag.wordings) for tag in tags), default=1)
    for rank in range(count):
        if sum(_area(ctx, tag, rank) for tag in tags) <= budget:
            return rank
    return count - 1


def _take_users_wording(
    ctx: LayoutContext, callout: Callout, wordings: Sequence[str]
) -> Sequence[str]:
    """The `wordings`, or only the user's if they edited the label. That also replaces its note."""
    edit = ctx.overrides.edited(callout.text, "text")
    if edit is None:
        return wordings
    if callout.note:
        callout.note = edit.replace("\n", " ")
    return [edit]


def _occupancy(ctx: LayoutContext) -> OccupancyGrid:
    """A new map of what labels must not cover, with the legend in it."""
    space = OccupancyGrid(ctx.ax, not ctx.panel.is_draft)
    legend = ctx.ax.get_legend()
    if legend is not None and legend.get_visible():
        space.fill_pixels(legend.get_window_extent(), TEXT)
    return space


def _axes_size(ctx: LayoutContext) -> Array:
    """The Axes' width and height, in points."""
    return np.array([ctx.width, ctx.height])


def _anchors(ctx: LayoutContext, callout: Callout) -> Array:
    """Those of a callout's anchors that are in view, in points from the Axes' corner."""
    ax = ctx.ax
    pixels = ax.transData.transform(np.reshape(callout.anchors, (-1, 2)))
    fractions = (pixels - ax.bbox.p0) / ax.bbox.size
    in_view = (np.abs(fractions - 0.5) < 0.505).all(axis=1)
    return np.asarray(fractions[in_view] * _axes_size(ctx))


def _boxes_in_points(ctx: LayoutContext, corners: Any) -> Array:
    """Each box's left, bottom, right and top, in points, from two opposite corners in data."""
    pixels = ctx.ax.transData.transform(np.reshape(corners, (-1, 2)))
    points = (pixels - ctx.ax.bbox.p0) / ctx.ax.bbox.size * _axes_size(ctx)
    return np.sort(points.reshape(-1, 2, 2), axis=1).reshape(-1, 4)


def _outlines(ctx: LayoutContext, collections: Sequence[PolyCollection]) -> Outlines:
    """The visible boxes of these collections, with the width of the widest line."""
    shown = [boxes for boxes in collections if boxes.get_visible() and boxes.axes is not None]
    corners = [np.asarray(path.vertices)[[0, 2]] for boxes in shown for path in boxes.get_paths()]
    widths = [np.max(boxes.get_linewidth()) for boxes in shown]
    # A dark edge is the same box again.
    distinct = np.unique(_boxes_in_points(ctx, corners), axis=0) if corners else np.empty((0, 4))
    return Outlines(distinct, half_width=max([_THINNEST_OUTLINE, *widths]) / 2)


def _points_along(ctx: LayoutContext, line: Line2D) -> Array:
    """Evenly spaced points along a line, in points from the Axes' corner."""
    pixels = line.get_transform().transform(line.get_path().vertices)
    fractions = (pixels[np.isfinite(pixels).all(axis=1)] - ctx.ax.bbox.p0) / ctx.ax.bbox.size
    if len(fractions) < 2:
        return np.empty((0, 2))
    # What runs far out of view would use up the samples.
    x, y = (fractions.clip(-0.5, 1.5) * _axes_size(ctx)).T
    travelled = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
    stops = np.linspace(0, travelled[-1], _LINE_SAMPLES)
    return np.column_stack([np.interp(stops, travelled, x), np.interp(stops, travelled, y)])


def _extent(ctx: LayoutContext, callout: Callout, string: str) -> Array:
    """The width and height, in points, of a callout's label with this string and its padding."""
    size = ctx.size_of([callout.text])
    is_tall_tag = callout.filled and not string.isascii()  # CJK fonts have taller lines
    padding = (2.2 * _PAD * size, (0.2 if is_tall_tag else 0.1) * size)
    return np.asarray(np.add(ctx.measurer().extent(string, size), padding))


def _rival_marks(callout: Callout, marks: dict[Callout, Array]) -> list[Array]:
    """The anchors of the other dots, which a dot's label must not seem to belong to."""
    if callout not in marks:
        return []
    return [anchors for other, anchors in marks.items() if len(anchors) and other is not callout]


def _place(
    ctx: LayoutContext,
    space: OccupancyGrid,
    callout: Callout,
    wordings: Sequence[str],
    anchors: Array,
    rivals: _Rivals,
) -> _Label | None:
    """Choose a callout's wording and place; None if no wording has a free place.

    A shorter wording wins only if its place is much better.
    """
    best = None
    least_cost = np.inf
    for rank, string in enumerate(wordings):
        extent = _extent(ctx, callout, string)
        spot = _spot_near_anchors(ctx, space, callout, extent, anchors, rivals)
        if spot is not None:
            label = _Label(string, spot.lower_left, spot.lower_left + extent, spot.is_on_band)
            if string == callout.alone:
                return label
            cost = spot.cost + _SHORTENING_COST * rank
            if cost < least_cost:
                best = label
                least_cost = cost
        if least_cost <= _SHORTENING_COST * (rank + 1):  # no shorter wording can win
            break
    return best


def _spot_near_anchors(
    ctx: LayoutContext,
    space: OccupancyGrid,
    callout: Callout,
    extent: Array,
    anchors: Array,
    rivals: _Rivals,
) -> _Spot | None:
    """The best free place for a label of size `extent`, near its anchors; None if there is none.

    It must be nearer to them than to any of the `rivals`. Its cost is in ems of distance.
    """
    axes_size = _axes_size(ctx)
    em = ctx.text_size
    # Every place on the grid is judged at once: `left` is a column, and `bottom` a row.
    left, bottom, covered = space.places(extent / axes_size)
    left = left * ctx.width
    bottom = bottom * ctx.height

    def squared_distance_to(point: Array) -> Array:
        """The square of the distance in points from the label's box, in each place, to a point."""
        across = np.maximum(np.maximum(left - point[0], point[0] - left - extent[0]), 0)
        up = np.maximum(np.maximum(bottom - point[1], point[1] - bottom - extent[1]), 0)
        return np.asarray(across**2 + up**2)

    squares = np.array([squared_distance_to(anchor) for anchor in anchors])
    least_square = squares.min(axis=0)
    distance = np.sqrt(least_square) / em
    allowed = covered < LINE / 2
    allowed[:1] = allowed[-1:] = allowed[:, :1] = allowed[:, -1:] = False  # clear of the frame
    allowed &= distance <= (_FAR if callout.is_dot else _NEAR)
    for rival in rivals.marks:
        allowed &= least_square < squared_distance_to(rival[0])

    align = np.array(callout.align)
    wanted = anchors[0] - align * extent + np.sign(0.5 - align) * callout.gap * em
    displacement = np.sqrt((left - wanted[0]) ** 2 + (bottom - wanted[1]) ** 2)
    pull = 0.25 if len(anchors) == 1 else 0.05  # a line's label may slide along it
    cost = np.abs(distance - callout.gap) + pull * displacement / em
    cost += 2 * covered / _cells_under(extent, axes_size)  # a band is better left clear

    cheapest_first = np.argsort(cost[allowed], kind="stable")[:_MOST_TRIED]
    i, j = np.argwhere(allowed)[cheapest_first].T
    corners = np.column_stack([left[i, 0], bottom[0, j]])
    nearest_anchors = anchors[squares[:, i, j].argmin(axis=0)]
    nearest_on_label = np.clip(nearest_anchors, corners, corners + extent)
    dot_radius = 0.55 * em if callout.is_dot else 0

    def clear_places() -> Iterator[int]:
        """Yield the places with a clear way to their anchor. Mostly an early one will do."""
        for batch in np.split(np.arange(len(corners)), [_FIRST_TRIED]):
            starts, ends = nearest_anchors[batch], nearest_on_label[batch]
            yield from batch[_is_clear(space, axes_size, starts, ends, dot_radius)]

    for place in clear_places():
        cell = i[place], j[place]
        rival_distance = _least_distance(rivals.lines, corners[place], extent) / em
        if rival_distance > distance[cell] + _CLEARANCE:
            is_on_band = bool(covered[cell] >= BAND / 2)
            return _Spot(float(cost[cell]), corners[place], is_on_band)
    return None


def _least_distance(points: Array, lower_left: Array, extent: Array) -> float:
    """The distance from a label's box to the nearest of these points; infinite if there is none."""
    offsets = points - np.clip(points, lower_left, lower_left + extent)
    return float(np.hypot(*offsets.T).min(initial=np.inf))


def _place_tag(
    ctx: LayoutContext,
    space: OccupancyGrid,
    callout: Callout,
    wordings: Sequence[str],
    outlines: Outlines,
) -> _Label | None:
    """Choose a filled label's wording and place; None if every place covers a text.

    It takes a second line to stay by its box, and loses words only to keep an edge in view.
    """
    best = None
    least_cost = np.inf
    for rank, string in enumerate(dict.fromkeys(wordings)):
        wording_cost = _WRAPPING_COST * rank
        if string.split() != wordings[0].split():
            wording_cost += _OMISSION_COST
        if wording_cost >= least_cost:
            break
        extent = _extent(ctx, callout, string)
        spot = _spot_on_box(ctx, space, callout, extent, outlines)
        if spot is not None and spot.cost + wording_cost < least_cost:
            best = _Label(string, spot.lower_left, spot.lower_left + extent, is_on_band=False)
            least_cost = spot.cost + wording_cost
    return best


def _spot_on_box(
    ctx: LayoutContext, space: OccupancyGrid, callout: Callout, extent: Array, outlines: Outlines
) -> _Spot | None:
    """The best place for a tag of size `extent`, by its box; None if all cover a text.

    A tag that is aligned by its centre goes on its anchor, unless it would hide an edge there.
    """
    axes_size = _axes_size(ctx)
    _, _, covered_by_cell = space.places(extent / axes_size)
    if not covered_by_cell.size:
        return None
    own_boxes = _boxes_in_points(ctx, callout.boxes).clip(0, np.tile(axes_size, 2))
    tags, costs = tag_places(own_boxes, extent, outlines, axes_size, ctx.text_size)
    if callout.align == (0.5, 0.5):
        lower_left = np.clip(_anchors(ctx, callout)[0] - extent / 2, 0, axes_size - extent)
        centred = np.hstack([lower_left, lower_left + extent])[None]
        tags = np.vstack([centred, tags])
        costs = np.append(hiding_cost(centred, outlines, ctx.text_size) - 1, costs)

    cells = np.round(tags[:, :2] / axes_size * CELLS).astype(int)
    i, j = np.minimum(cells, np.subtract(covered_by_cell.shape, 1)).T
    covered = covered_by_cell[i, j]
    share_on_lines = covered / LINE / _cells_under(extent, axes_size)  # the user's own too
    costs = np.where(covered < TEXT / 2, costs + 0.5 * share_on_lines, np.inf)
    if not np.isfinite(costs).any():
        return None
    return _Spot(float(costs.min()), tags[costs.argmin(), :2], is_on_band=False)


def _cells_under(extent: Array, axes_size: Array) -> float:
    """How many cells of the occupancy grid a label of size `extent` covers."""
    return float((extent / axes_size * CELLS).prod())


def _is_clear(
    space: OccupancyGrid, axes_size: Array, starts: Array, ends: Array, radius: float
) -> Array:
    """Whether each straight path from an anchor in `starts` to its label crosses no line or text.

    What lies within `radius` points of the anchor is the thing labelled, and does not count.
    """
    steps = np.linspace(0, 1, 48)[:, None, None] * (ends - starts)
    cells = ((starts + steps) / axes_size * CELLS).astype(int).clip(0, CELLS - 1)
    is_occupied = space.cost[cells[..., 0], cells[..., 1]] >= LINE
    travelled = np.hypot(steps[..., 0], steps[..., 1])
    has_left_anchor = travelled > radius + 1.5 * axes_size.max() / CELLS
    return np.asarray(~(is_occupied & has_left_anchor).any(axis=0))


def _claim_leader(
    ctx: LayoutContext, space: OccupancyGrid, dot: Array, label: _Label
) -> Array | None:
    """Mark a line from a dot to its label in `space`, and return its ends in axes fractions.

    Return None if the label is near enough to need no line.
    """
    nearest = np.clip(dot, label.lower_left, label.upper_right)
    if np.hypot(*(nearest - dot)) <= _NEAR * ctx.text_size:
        return None
    axes_size = _axes_size(ctx)
    points_past_dot = np.linspace(dot, nearest, 12)[3:]
    for point in points_past_dot / axes_size:
        space.fill(point, point + 1e-4, LINE)
    return np.asarray(np.array([dot, nearest]) / axes_size)


def _write(ctx: LayoutContext, space: OccupancyGrid, callout: Callout, label: _Label) -> None:
    """Write a callout's text as `label` says, and mark its box as taken in `space`."""
    ax = ctx.ax
    axes_size = _axes_size(ctx)
    space.fill(label.lower_left / axes_size, label.upper_right / axes_size, TEXT)
    if callout.text is None:
        callout.text = _make_text(ctx, callout)
    text = callout.text

    ctx.overrides.offer(text, "color", _text_color(ctx, callout, label.is_on_band))
    # Its own background keeps grid lines out of it, but must not cut a hole in a band.
    has_background = callout.filled or (ctx.has_grid() and not label.is_on_band)
    ctx.overrides.offer(text.get_bbox_patch(), "visible", has_background)

    anchor_fraction = (ax.transData.transform(text.xy) - ax.bbox.p0) / ax.bbox.size
    centre = (label.lower_left + label.upper_right) / 2
    offset = centre - anchor_fraction * axes_size
    ctx.write(text, label.string, ctx.text_size)
    ctx.overrides.set(text, "position", tuple(offset.tolist()))


def _make_text(ctx: LayoutContext, callout: Callout) -> Annotation:
    """Add an empty text with a background to the Axes, tied to the callout's first anchor."""
    facecolor = callout.color if callout.filled else ctx.style.facecolor
    first_anchor = tuple(np.reshape(callout.anchors, (-1, 2))[0])
    return ctx.annotate(
        first_anchor,
        "data",
        role="callout",
        zorder=4,
        bbox={"boxstyle": f"square,pad={_PAD * 0.8}", "fc": facecolor, "lw": 0},
        ha="center",
        va="center",
        multialignment="left",
    )


def _text_color(ctx: LayoutContext, callout: Callout, is_on_band: bool) -> Any:
    """A colour for the callout's text that can be read on its fill, on a band or on the Axes."""
    style = ctx.style
    if callout.filled:
        fill = over([callout.color], style.facecolor)[0]
        return str(readable_on(fill))
    if callout.color is None:
        return style.text_color
    least_contrast = 7.5 if is_on_band else 4.8
    return style.readable(callout.color, least_contrast)
