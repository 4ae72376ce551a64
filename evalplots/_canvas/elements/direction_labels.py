"""Two labels that point away from one value: under the x axis, or beside a strip."""

from dataclasses import dataclass, field

from matplotlib.artist import Artist
from matplotlib.text import Annotation

from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.text import MIN_SIZE, sizes_from


@dataclass(eq=False)
class DirectionLabels(LayoutElement):
    order = 8

    x: float
    left: str
    right: str
    _texts: list[Annotation] = field(default_factory=list)

    def _middle(self, context: LayoutContext) -> float:
        box = context.ax.bbox
        return float(min(max(context.ax.transData.transform((self.x, 0))[0], box.x0), box.x1))

    def arrange(self, context: LayoutContext) -> None:
        if not self._texts:
            self._texts = [
                context.annotate("", (0, 0), "axes fraction", role="side", ha=ha, va="top")
                for ha in ("right", "left")
            ]
        span, middle, measurer = context.stretch(), self._middle(context), context.measurer()
        widths = [(middle - span.x0) / context.pt, (span.x1 - middle) / context.pt]
        sides = list(zip((f"← {self.left}", f"{self.right} →"), widths, strict=True))
        for size in sizes_from(context.size(0.9 * context.style.tick_size)):
            if all(measurer.fit(string, size, width - size, 2) for string, width in sides):
                break
        for text, (string, width) in zip(self._texts, sides, strict=True):
            text.set(text=measurer.squeeze(string, size, width - size, 2), in_layout=True)
            context.resize(text, size)

    def stack(self, context: LayoutContext) -> None:
        x, y = (self._middle(context), context.floor) - context.ax.bbox.p0
        for text, way in zip(self._texts, (-1, 1), strict=True):
            size = float(text.get_fontsize())
            text.xyann = (x / context.pt + way * size / 2, y / context.pt - 0.3 * size)
        context.floor = min(text.get_window_extent(context.renderer).y0 for text in self._texts)


@dataclass(eq=False)
class StripLabels(LayoutElement):
    """Names the upper and the lower half of a strip, where the y axis has no ticks."""

    y: float  # in the Axes' height
    upper: str
    lower: str
    _texts: list[Annotation] = field(default_factory=list)

    def arrange(self, context: LayoutContext) -> None:
        if not self._texts:
            self._texts = [
                context.annotate(
                    string, (0, self.y), "axes fraction", role="side", ha="right", va=va
                )
                for string, va in ((self.upper, "bottom"), (self.lower, "top"))
            ]
        room = self.y * context.height
        size = max(min(context.size(0.7 * context.style.tick_size), 0.6 * room), MIN_SIZE)
        for text in self._texts:
            text.xyann = (-0.4 * size, 0)
            context.resize(text, size)
            context.show(text, room >= 1.45 * size)

    def beside(self) -> list[Artist]:
        return [text for text in self._texts if text.axes is not None]
