"""Two labels under the x axis that point away from one value."""

from dataclasses import dataclass, field

import numpy as np
from matplotlib.text import Annotation

from evalplots._canvas.layout.context import ACROSS, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM


@dataclass(eq=False)
class DirectionLabels(LayoutElement):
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
        ax, measurer, size = ctx.ax, ctx.measurer(), ctx.size_of(self._texts)
        fraction = (ax.transData.transform((self.x, 0))[0] - ax.bbox.x0) / ax.bbox.width
        middle, top = float(np.clip(fraction, 0, 1)) * ctx.width, ctx.margins[BOTTOM] + 0.4 * size
        strings = f"← {self.left}", f"{self.right} →"
        for text, string, end, way in zip(self._texts, strings, ctx.span(), (-1, 1), strict=True):
            width = abs(end - middle) - size
            if measurer.fit(string, size, width, 2) is None:
                ctx.crowd(ACROSS)
            ctx.write(text, measurer.squeeze(string, size, width, 3), size)
            ctx.move(text, (middle + way * size / 2, -top))
            width, height = measurer.extent(text.get_text(), size)
            ctx.hang(width + size, middle - (width + size) * (way < 0))
            ctx.reserve(BOTTOM, top + height)
