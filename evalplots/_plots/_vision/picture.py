"""The picture under boxes and masks, and colours that show on any picture."""

from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import AutoLegend, Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._plots._shared.curves import add_entries
from evalplots._typing import Array

# From Okabe and Ito's set, which stays distinct under every common colour blindness.
SKY = (0.337, 0.706, 0.914)
YELLOW = (0.941, 0.894, 0.259)
PURPLE = (0.8, 0.475, 0.655)
GREY = (0.6, 0.6, 0.6)


# What became of a box or a pixel.
HIT, FALSE_ALARM, MISS = SKY, (1.0, 0.553, 0.318), YELLOW
TRUE_DASHES = (0, (3, 1.8))


def picture_spec(kind: str, width: float, height: float, pixels: Array | None) -> AxesSpec:
    aspect = min(max(width / height, 0.6), 2.2)
    overlays, annotates = kind == "boxes", pixels is None
    return AxesSpec(kind, aspect=aspect, overlays=overlays, picture=True, annotates=annotates)


def draw_picture(state: AxesState, pixels: Array) -> None:
    height, width = pixels.shape[:2]
    # Pixel (0, 0) covers 0 to 1, as box coordinates assume.
    state.ax.imshow(pixels, extent=(0, width, height, 0), origin="upper", aspect="equal")
    frame_picture(state)


def frame_picture(state: AxesState) -> None:
    """No ticks, and a hairline that gives a pale picture its shape."""
    state.ax.set(xticks=[], yticks=[])
    state.ax.spines[:].set(visible=True, color=state.style.blend(0.3), linewidth=0.5)


def add_key(state: AxesState, entries: list[Entry]) -> None:
    """Below the picture. More boxes for one picture add to the counts that it has."""
    key = state.element(AutoLegend)
    known, more = {entry.name for entry in key.entries}, {e.name: e.count or 0 for e in entries}
    key.recount(more)
    add_entries(state, [entry for entry in entries if entry.name not in known], None)


def add_score(state: AxesState, text: str) -> None:
    """Right under its picture, ahead of any legend that several pictures share."""
    if state.ax.images and not state.ax.get_xlabel():
        state.ax.set_xlabel(text)
    else:
        state.element(Footnote).add(text)
