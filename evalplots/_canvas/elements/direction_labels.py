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

    def _middle(self, ctx: LayoutContext) -> float:
        box = ctx.ax.bbox
        return float(min(max(ctx.ax.transData.transform((self.x, 0))[0], box.x0), box.x1))

    def arrange(self, ctx: LayoutContext) -> None:
        if not self._texts:
            self._texts = [
                ctx.annotate("", (0, 0), "axes fraction", role="side", ha=ha, va="top")
                for ha in ("right", "left")
            ]
        span, middle, measurer = ctx.stretch(), self._middle(ctx), ctx.measurer()
        widths = [(middle - span.x0) / ctx.pt, (span.x1 - middle) / ctx.pt]
        sides = list(zip((f"← {self.left}", f"{self.right} →"), widths, strict=True))
        for size in sizes_from(ctx.size(0.9 * ctx.style.tick_size)):
            if all(measurer.fit(string, size, width - size, 2) for string, width in sides):
                break
        for text, (string, width) in zip(self._texts, sides, strict=True):
            text.set(text=measurer.squeeze(string, size, width - size, 2), in_layout=True)
            ctx.resize(text, size)

    def stack(self, ctx: LayoutContext) -> None:
        x, y = (self._middle(ctx), ctx.floor) - ctx.ax.bbox.p0
        for text, way in zip(self._texts, (-1, 1), strict=True):
            size = float(text.get_fontsize())
            text.xyann = (x / ctx.pt + way * size / 2, y / ctx.pt - 0.3 * size)
        ctx.floor = min(text.get_window_extent(ctx.renderer).y0 for text in self._texts)


@dataclass(eq=False)
class StripLabels(LayoutElement):
    """Names the upper and the lower half of a strip, where the y axis has no ticks."""

    y: float  # in the Axes' height
    upper: str
    lower: str
    _texts: list[Annotation] = field(default_factory=list)

    def arrange(self, ctx: LayoutContext) -> None:
        if not self._texts:
            self._texts = [
                ctx.annotate(string, (0, self.y), "axes fraction", role="side", ha="right", va=va)
                for string, va in ((self.upper, "bottom"), (self.lower, "top"))
            ]
        room = self.y * ctx.height
        size = max(min(ctx.size(0.7 * ctx.style.tick_size), 0.6 * room), MIN_SIZE)
        for text in self._texts:
            text.xyann = (-0.4 * size, 0)
            ctx.resize(text, size)
            ctx.show(text, room >= 1.45 * size)

    def beside(self) -> list[Artist]:
        return [text for text in self._texts if text.axes is not None]
