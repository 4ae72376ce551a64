"""One legend for an Axes: in a free corner, or else in a strip below."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from evalplots._canvas.frame import Frame, Part
from evalplots._canvas.ruler import LINE, MIN_SIZE, Ruler, sizes_from
from evalplots._canvas.space import DATA, GUIDE, TEXT, Space

# In ems. Fixed, so that a legend's size is known before it is built.
_SPACING = {
    "borderpad": 0.3,
    "labelspacing": 0.3,
    "handlelength": 1.7,
    "handletextpad": 0.5,
    "columnspacing": 1.2,
    "borderaxespad": 0.5,
}
_HANDLE = _SPACING["handlelength"] + _SPACING["handletextpad"]
_CORNERS = [(1, 0), (0, 0), (1, 1), (0, 1), (0.5, 0), (1, 0.5), (0, 0.5), (0.5, 1), (0.5, 0.5)]


@dataclass(frozen=True)
class Entry:
    """A name, which may be shortened, and its numbers, which may not."""

    handle: Any
    name: str
    detail: str = ""
    brief: str = ""  # fewer numbers, for when the name would otherwise be lost
    last: bool = False  # stays after the entries of later calls

    @property
    def label(self) -> str:
        return ": ".join(part for part in (self.name, self.detail) if part)

    def fitted(self, ruler: Ruler, size: float, width: float) -> str | None:
        if ruler.width(self.label, size) <= width:
            return self.label
        parts = [
            ruler.fit(part, size, width, part.count("\n") + 2)
            for part in (self.name, self.detail)
            if part
        ]
        return None if None in parts else "\n".join(map(str, parts))

    def is_crowded(self, ruler: Ruler, size: float, width: float) -> bool:
        """Whether the full numbers would leave too little of the name."""
        name = min(ruler.width(self.name, size) + size, 7 * size) if self.name else 0
        return ruler.width(self.detail, size) + name > width

    def squeezed(self, ruler: Ruler, size: float, width: float, briefly: bool) -> str:
        detail = self.brief if briefly and self.brief else self.detail
        tail = ": " * bool(self.name and detail) + detail
        if not self.name or ruler.width(tail, size) > width - 2 * size:
            parts = [ruler.squeeze(self.name, size, width), ruler.wrap(detail, size, width)]
            return "\n".join(filter(None, parts))
        return ruler.squeeze(self.name, size, width - ruler.width(tail, size)) + tail


@dataclass(frozen=True)
class _Shape:
    size: float
    labels: tuple[str, ...]
    title: str
    columns: int = 1

    def extent(self, ruler: Ruler) -> tuple[float, float]:
        """Width and height in points."""
        sizes = np.array([ruler.extent(label, self.size) for label in self.labels])
        columns = np.array_split(sizes, self.columns)
        width = sum(column[:, 0].max() for column in columns)
        width += self.size * (
            self.columns * _HANDLE + (self.columns - 1) * _SPACING["columnspacing"]
        )
        leading = self.size * (_SPACING["labelspacing"] - (LINE - 1.05))
        height = max((column[:, 1] + leading).sum() for column in columns)
        if self.title:
            title_width, title_height = ruler.extent(self.title, self.size)
            width, height = max(width, title_width), height + title_height + leading
        border = 2 * _SPACING["borderpad"] * self.size
        return width + border, height + border - _SPACING["labelspacing"] * self.size


class Key(Part):
    """Keeps the legend fitted for as long as the user leaves its size and place alone."""

    order = 10

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.title = ""
        self.inside = True  # whether the legend may cover the Axes at all
        self.corner: tuple[float, float] = _CORNERS[0]
        self._legend: Legend | None = None
        self._shape: _Shape | None = None
        self._place: tuple[float, float] | None = None  # in axes fractions
        self._users: dict[str, Any] = {}
        self._is_below = False

    def add(self, ax: Axes, entries: list[Entry]) -> None:
        """Add entries, keeping those of the user's own legend, its title and its place."""
        for entry in entries:
            if isinstance(entry.handle, Artist):
                entry.handle.set_label(entry.label)
        new = [entry.handle for entry in entries]
        self.entries = [e for e in self.entries if e.handle.axes is ax or e.handle.figure is None]
        legend = ax.get_legend()
        if legend is not None and legend is not self._legend:
            self._adopt(ax, legend)
        elif legend is not None and self._touched():
            self._users = _look_of(legend)
        known = {*new, *(entry.handle for entry in self.entries)}
        labels = {entry.label for entry in self.entries}
        own = zip(*ax.get_legend_handles_labels(), strict=True)
        self.entries += [
            Entry(h, label) for h, label in own if h not in known and label not in labels
        ]
        self.entries = sorted([*self.entries, *entries], key=lambda entry: entry.last)
        if legend is not None:
            self._read_title(legend)
            legend.remove()
        self._legend = self._shape = self._place = None

    def _adopt(self, ax: Axes, legend: Legend) -> None:
        by_label = {entry.label: entry for entry in self.entries}
        shown = zip(legend.legend_handles, legend.get_texts(), strict=True)
        adopted = [
            by_label.get(text.get_text()) or Entry(handle, text.get_text())
            for handle, text in shown
        ]
        # Labels given in order, as in ax.legend(["a", "b"]), rename our entries.
        self.entries, self._users, self._shape = adopted, _look_of(legend), None

    def _read_title(self, legend: Legend) -> None:
        title = legend.get_title().get_text()
        if self._shape is None or title != self._shape.title:
            self.title = title

    def _touched(self) -> bool:
        legend, shape = self._legend, self._shape
        if legend is None or shape is None:
            return False
        texts = [(text.get_text(), text.get_fontsize()) for text in legend.get_texts()]
        if texts != [(label, shape.size) for label in shape.labels]:
            return True
        if self._place is None:
            return False
        assert legend.axes is not None
        expected = legend.axes.transAxes.transform(self._place)
        return not np.allclose(legend.get_window_extent().p0, expected, atol=0.01)

    def _is_ours(self, ax: Axes) -> bool:
        if self._legend is None:
            return bool(self.entries) and ax.get_legend() is None
        return (
            ax.get_legend() is self._legend and self._legend.get_visible() and not self._touched()
        )

    def arrange(self, frame: Frame) -> None:
        self._is_below = False
        if not self._is_ours(frame.ax):
            return
        if self._legend is not None:
            self._read_title(self._legend)
        if self._users:
            if self._legend is None:
                labels = tuple(entry.label for entry in self.entries)
                self._build(frame, _Shape(self._users["size"], labels, self.title))
            return
        if not (self.inside and self._arrange_inside(frame)):
            self._is_below = True
            self._build(frame, self._strip(frame))
            self._move(frame, frame.ax.bbox.x0, frame.ax.bbox.y0 - 4 * self._extent(frame)[1])

    def _extent(self, frame: Frame) -> tuple[float, float]:
        assert self._shape is not None
        return self._shape.extent(frame.ruler())

    def _arrange_inside(self, frame: Frame) -> bool:
        ruler, space = frame.ruler(), Space(frame.ax)
        for text in frame.ax.texts:
            if text.get_visible() and text.get_gid() is None and frame.renderer is not None:
                space.fill(text.get_window_extent(frame.renderer), TEXT)
        largest = frame.size(frame.style.legend_size)
        nearly = list(sizes_from(largest, max(MIN_SIZE, 0.8 * largest)))
        # Whole lines clear of even the reference lines are best, if the type stays nearly as large.
        trials: list[Any] = [(size, None, limit) for limit in (GUIDE, DATA) for size in nearly]
        trials += product(sizes_from(largest, max(MIN_SIZE, 0.7 * largest)), (0.98, 0.7), [DATA])
        for size, share, limit in trials:
            width = (share or 9) * frame.width - size * (_HANDLE + 1.6)
            labels = [entry.fitted(ruler, size, width) for entry in self.entries]
            title = ruler.fit(self.title, size, width + size * _HANDLE, 2)
            if None not in labels and title is not None:
                shape = _Shape(size, tuple(map(str, labels)), title)
                if self._take_corner(frame, space, shape, limit):
                    return True
        return False

    def _take_corner(self, frame: Frame, space: Space, shape: _Shape, limit: float) -> bool:
        """Take the first corner where the legend would cover less than `limit`."""
        margin = _SPACING["borderaxespad"] * shape.size * frame.pt
        corners = [self.corner, *(_CORNERS if limit == DATA else [])]
        size = np.array(shape.extent(frame.ruler())) * frame.pt
        # Building a legend is slow, so the estimate must pass before the real size is tried.
        if (place := space.corner(size + 1.5 * margin, corners, limit)) is None:
            return False
        self._build(frame, shape)
        if frame.renderer is not None and self._legend is not None:
            size = self._legend.get_window_extent(frame.renderer).size
            if (place := space.corner(size + 1.5 * margin, corners, limit)) is None:
                return False
        self._move(frame, *(place + 0.75 * margin))
        return True

    def _strip(self, frame: Frame) -> _Shape:
        ruler, count = frame.ruler(), len(self.entries)
        width = frame.stretch().width / frame.pt * 0.98
        for size in sizes_from(frame.size(frame.style.legend_size)):
            depth = (
                frame.room_height * frame.reach * float(np.interp(size, [MIN_SIZE, 8], [0.42, 0.3]))
            )
            inner = width - size * (_HANDLE + 2 * _SPACING["borderpad"])
            title = ruler.squeeze(self.title, size, inner + size * _HANDLE, 2)
            labels = [entry.fitted(ruler, size, inner) for entry in self.entries]
            if None not in labels:
                shape = _widest(_Shape(size, tuple(map(str, labels)), title), ruler, width)
                if shape.extent(ruler)[1] <= depth:
                    return shape
        # One line each; in columns if names stay recognisable; and last, fewer entries.
        rows = max(int(depth / (1.35 * size)) - bool(title), 1)
        numbers = max(ruler.width(entry.brief or entry.detail, size) for entry in self.entries)
        columns = max(min(math.ceil(count / rows), int(width / (numbers + 10 * size))), 1)
        each = (inner - (columns - 1) * size * (_HANDLE + _SPACING["columnspacing"])) / columns
        briefly = any(entry.is_crowded(ruler, size, each) for entry in self.entries)
        squeezed = [entry.squeezed(ruler, size, each, briefly) for entry in self.entries]
        if count > rows * columns + 3:
            kept = rows * columns + 2
            squeezed = [*squeezed[:kept], f"… +{count - kept}"]
        return _Shape(size, tuple(squeezed), title, columns)

    def _build(self, frame: Frame, shape: _Shape) -> None:
        if shape == self._shape:
            return
        handles = [entry.handle for entry in self.entries][: len(shape.labels)]
        if len(handles) < len(self.entries):
            handles[-1] = Line2D([], [], linestyle="none")
        font = frame.style.font.copy()
        font.set_size(shape.size)
        options = frame.style.legend_frame | _SPACING | {"ncols": shape.columns}
        if self._legend is not None:
            options["frameon"] = self._legend.get_frame_on()
        options |= {key: value for key, value in self._users.items() if key != "size"}
        self._legend = frame.ax.legend(
            handles,
            shape.labels,
            prop=font,
            title=shape.title,
            title_fontproperties=font,
            alignment="left",
            **options,
        )
        self._legend.get_title().set_color(frame.style.ink)
        self._legend.set_in_layout(bool(self._users))
        self._shape, self._place = shape, None
        frame.apply_fonts(self._legend)

    def _move(self, frame: Frame, left: float, bottom: float) -> None:
        assert self._legend is not None
        x, y = frame.ax.transAxes.inverted().transform((left, bottom))
        self._place = (float(x), float(y))
        self._legend.set_loc(self._place)
        self._legend.set_in_layout(self._is_below)

    def stack(self, frame: Frame) -> None:
        if self._is_below and self._legend is not None:
            width, height = self._legend.get_window_extent(frame.renderer).size
            frame.floor -= height + 2 * frame.pt
            self._move(frame, frame.centred(width), frame.floor)

    def state(self) -> Any:
        return len(self.entries), self._touched()


def _widest(shape: _Shape, ruler: Ruler, width: float) -> _Shape:
    """The shape with the fewest rows that is no wider than this."""
    count = len(shape.labels)
    for rows in range(1, count):
        wider = _Shape(shape.size, shape.labels, shape.title, math.ceil(count / rows))
        if wider.extent(ruler)[0] <= width:
            return wider
    return shape


def _look_of(legend: Legend) -> dict[str, Any]:
    """The arguments that put a new legend where this one is. It has no getter for `loc`."""
    anchor: Bbox = legend.get_bbox_to_anchor()  # type: ignore[assignment]
    own = legend.get_window_extent().get_points()
    marks = np.array([0, 0.5, 1])[:, None]
    apart = np.abs(own[0] + marks * (own[1] - own[0]) - anchor.p0 - marks * anchor.size)
    x, y = apart.argmin(axis=0)
    loc = f"{('lower', 'center', 'upper')[y]} {('left', 'center', 'right')[x]}"
    assert legend.axes is not None
    texts = legend.get_texts()
    return {
        "loc": loc.replace("center center", "center"),
        "bbox_to_anchor": anchor.transformed(legend.axes.transAxes.inverted()).bounds,
        "frameon": legend.get_frame_on(),
        "size": (texts[0] if texts else legend.prop).get_size(),  # type: ignore[union-attr]
    }
