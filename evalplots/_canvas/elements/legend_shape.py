"""A legend's entries, and the size that they take, worked out before it is built."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._canvas.text import LINE, MIN_SIZE, TextMeasurer, sizes_from

# In ems. Fixed, so that a legend's size is known before it is built.
SPACING = {
    "borderpad": 0.3,
    "labelspacing": 0.3,
    "handlelength": 1.7,
    "handletextpad": 0.5,
    "columnspacing": 1.2,
    "borderaxespad": 0.5,
}
HANDLE = SPACING["handlelength"] + SPACING["handletextpad"]


@dataclass(frozen=True)
class Entry:
    """A name, which may be shortened, and its numbers, which may not."""

    handle: Any
    name: str
    detail: str = ""
    brief: str = ""  # fewer numbers, for when the name would otherwise be lost
    headed: tuple[str, "Entry"] | None = None  # a title, and the shorter entry that it allows
    last: bool = False  # stays after the entries of later calls

    @property
    def label(self) -> str:
        return ": ".join(part for part in (self.name, self.detail) if part)

    def fitted(self, measurer: TextMeasurer, size: float, width: float) -> str | None:
        if measurer.width(self.label, size) <= width:
            return self.label
        parts = [
            measurer.fit(part, size, width, part.count("\n") + 2)
            for part in (self.name, self.detail)
            if part
        ]
        return None if None in parts else "\n".join(map(str, parts))

    def is_crowded(self, measurer: TextMeasurer, size: float, width: float) -> bool:
        """Whether the full numbers would leave too little of the name."""
        name = min(measurer.width(self.name, size) + size, 7 * size) if self.name else 0
        return measurer.width(self.detail, size) + name > width

    def squeezed(self, measurer: TextMeasurer, size: float, width: float, briefly: bool) -> str:
        detail = self.brief if briefly and self.brief else self.detail
        tail = ": " * bool(self.name and detail) + detail
        if not self.name or measurer.width(tail, size) > width - 2 * size:
            parts = [measurer.squeeze(self.name, size, width), measurer.wrap(detail, size, width)]
            return "\n".join(filter(None, parts))
        return measurer.squeeze(self.name, size, width - measurer.width(tail, size)) + tail


@dataclass(frozen=True)
class Shape:
    size: float
    labels: tuple[str, ...]
    title: str
    columns: int = 1

    def extent(self, measurer: TextMeasurer) -> tuple[float, float]:
        """Width and height in points."""
        sizes = np.array([measurer.extent(label, self.size) for label in self.labels])
        columns = np.array_split(sizes, self.columns)
        width = sum(column[:, 0].max() for column in columns)
        width += self.size * (self.columns * HANDLE + (self.columns - 1) * SPACING["columnspacing"])
        leading = self.size * (SPACING["labelspacing"] - (LINE - 1.05))
        height = max((column[:, 1] + leading).sum() for column in columns)
        if self.title:
            title_width, title_height = measurer.extent(self.title, self.size)
            width, height = max(width, title_width), height + title_height + leading
        border = 2 * SPACING["borderpad"] * self.size
        return width + border, height + border - SPACING["labelspacing"] * self.size


def strip(
    heading: str,
    entries: list[Entry],
    measurer: TextMeasurer,
    largest: float,
    width: float,
    height: float,
) -> Shape:
    """A legend for below the Axes, in a room of this width and height."""
    for size in sizes_from(largest):
        depth = height * float(np.interp(size, [MIN_SIZE, 8], [0.42, 0.3]))
        inner = width - size * (HANDLE + 2 * SPACING["borderpad"])
        title = measurer.squeeze(heading, size, inner + size * HANDLE, 2)
        labels = [entry.fitted(measurer, size, inner) for entry in entries]
        if None not in labels:
            shape = _widest(Shape(size, tuple(map(str, labels)), title), measurer, width)
            if shape.extent(measurer)[1] <= depth:
                return shape
    # One line each; in columns if names stay recognisable; and last, fewer entries.
    rows = max(int(depth / (1.35 * size)) - bool(title), 1)
    numbers = max(measurer.width(entry.brief or entry.detail, size) for entry in entries)
    columns = max(min(math.ceil(len(entries) / rows), int(width / (numbers + 10 * size))), 1)
    each = (inner - (columns - 1) * size * (HANDLE + SPACING["columnspacing"])) / columns
    briefly = any(entry.is_crowded(measurer, size, each) for entry in entries)
    squeezed = [entry.squeezed(measurer, size, each, briefly) for entry in entries]
    if len(entries) > rows * columns + 3:
        kept = rows * columns + 2
        squeezed = [*squeezed[:kept], f"… +{len(entries) - kept}"]
    return Shape(size, tuple(squeezed), title, columns)


def _widest(shape: Shape, measurer: TextMeasurer, width: float) -> Shape:
    """The shape with the fewest rows that is no wider than this."""
    count = len(shape.labels)
    for rows in range(1, count):
        wider = Shape(shape.size, shape.labels, shape.title, math.ceil(count / rows))
        if wider.extent(measurer)[0] <= width:
            return wider
    return shape
