"""Two labels under the x axis that point away from one value."""

from dataclasses import dataclass, field

import numpy as np
from matplotlib.text import Annotation

from evalplots._canvas.layout.context import ACROSS, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM


@dataclass(eq=False)
class DirectionLabels(LayoutElement):
    """Writes "← left" and "right →" under the x axis, on either side of the value `x`."""

    order = 8

    x: float
    left: str
    right: str
    _texts: list[Annotation] = field(default_factory=list)

    def arrange(self, ctx: LayoutContext) -> None:
        if not self._texts:
            self._texts = [
                ctx.annotate((0, 0), "axes fraction", role="side", ha=ha, va="top")
                for ha in ("right", "left")
            ]
        ax = ctx.ax
        size = ctx.size_of(self._texts)
        fraction = (ax.transData.transform((self.x, 0))[0] - ax.bbox.x0) / ax.bbox.width
        middle = float(np.clip(fraction, 0, 1)) * ctx.width
        depth = ctx.margins[BOTTOM] + 0.4 * size  # of the labels' tops, below the Axes
        left_end, right_end = ctx.span()
        left_text, right_text = self._texts
        left, right = (self.right, self.left) if ax.xaxis_inverted() else (self.left, self.right)

        room = abs(left_end - middle) - size
        width, height = _fit(ctx, left_text, f"← {left}", size, room)
        ctx.move(left_text, (middle - size / 2, -depth))
        ctx.hang(width + size, middle - (width + size))
        ctx.reserve(BOTTOM, depth + height)

        room = abs(right_end - middle) - size
        width, height = _fit(ctx, right_text, f"{right} →", size, room)
        ctx.move(right_text, (middle + size / 2, -depth))
        ctx.hang(width + size, middle)
        ctx.reserve(BOTTOM, depth + height)


def _fit(
    ctx: LayoutContext, text: Annotation, string: str, size: float, room: float
) -> tuple[float, float]:
    """Write a string, wrapped to the width `room`, and return the text's width and height."""
    measurer = ctx.measurer()
    if measurer.fit(string, size, room, 2) is None:
        ctx.crowd(ACROSS)
    ctx.write(text, measurer.squeeze(string, size, room, 3), size)
    return measurer.extent(text.get_text(), size)
