"""The picture under boxes and masks, and colours that show on any picture."""

from evalplots._canvas.axes import AxesSpec
from evalplots._canvas.elements.legend import AutoLegend
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import AxesState
from evalplots._typing import Array

# From Okabe and Ito's set, which stays distinct under every common colour blindness.
BLUE = (0.0, 0.447, 0.698)
SKY = (0.337, 0.706, 0.914)
GREEN = (0.0, 0.62, 0.451)
YELLOW = (0.941, 0.894, 0.259)
ORANGE = (0.902, 0.624, 0.0)
VERMILION = (0.835, 0.369, 0.0)
PURPLE = (0.8, 0.475, 0.655)
GREY = (0.6, 0.6, 0.6)


def picture_spec(kind: str, width: float, height: float, pixels: Array | None) -> AxesSpec:
    """The figure has the picture's shape, and a strip for the legend."""
    aspect = min(max(0.88 * width / height, 0.6), 2.2)
    overlays = kind == "boxes"
    return AxesSpec(kind, aspect=aspect, stretch=1.25, overlays=overlays, annotates=pixels is None)


def draw_picture(state: AxesState, pixels: Array) -> None:
    height, width = pixels.shape[:2]
    # Pixel (0, 0) covers 0 to 1, as box coordinates assume.
    state.ax.imshow(pixels, extent=(0, width, height, 0), origin="upper", aspect="equal")
    frame_picture(state)


def frame_picture(state: AxesState) -> None:
    """No ticks, and a hairline that gives a pale picture its shape."""
    state.ax.set(xticks=[], yticks=[])
    state.ax.spines[:].set(visible=True, color=state.style.blend(0.3), linewidth=0.5)


def add_legend_below(state: AxesState, entries: list[Entry]) -> None:
    key = state.element(AutoLegend)
    key.inside = False
    known = {entry.label for entry in key.entries}
    key.add(state.ax, [entry for entry in entries if entry.label not in known])
