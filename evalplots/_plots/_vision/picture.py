"""The picture under boxes and masks, and colours that show on any picture."""

from collections.abc import Mapping

from evalplots._canvas.artists import ArtistProps, add_swatch
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.layout.context import LayoutElement
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState, is_alone, states_in
from evalplots._plots._shared.curves import add_entries
from evalplots._plots._shared.layer import is_first_layer
from evalplots._plots._shared.translations import translator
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
    """Describe the Axes for a picture of "boxes" or "masks", with its aspect kept moderate."""
    aspect = min(max(width / height, 0.6), 2.2)
    return AxesSpec(
        kind, aspect=aspect, overlays=kind == "boxes", picture=True, annotates=pixels is None
    )


def draw_picture(state: AxesState, pixels: Array) -> None:
    """Show the picture, with its origin at the top left."""
    height, width = pixels.shape[:2]
    # Pixel (0, 0) covers 0 to 1, as box coordinates assume.
    state.ax.imshow(
        pixels,
        extent=(0, width, height, 0),
        origin="upper",
        aspect="equal",
        gid="evalplots:picture",
    )
    frame_picture(state)


def frame_picture(state: AxesState) -> None:
    """Remove the ticks, and draw a hairline that gives a pale picture its shape."""
    state.ax.set(xticks=[], yticks=[])
    state.ax.spines[:].set(visible=True, color=state.style.blend(0.3), linewidth=0.5)


class _Written(LayoutElement):
    """What the calls so far have put under a picture."""

    def __init__(self) -> None:
        self.key: dict[str, ArtistProps] = {}
        self.score = ""


def add_key(
    state: AxesState, key: Mapping[str, ArtistProps], counts: Mapping[str, str], header: str = ""
) -> None:
    """Add a legend below the picture, of lines or (for props with a facecolor) fills.

    `key` and `counts` are by entry. A lone picture has its counts in the legend, under `header`.
    In a grid, each picture has its counts under it, and one legend lists the entries of all.
    """
    is_only = is_alone(state.ax) and is_first_layer(state)
    if counts and not is_only:
        line = ", ".join(f"{name} {count}" for name, count in counts.items())
        add_score(state, translator(state)("{}: {}", header, line) if header else line)

    pictures = [other for other in states_in(state.ax.figure) if other.spec.kind == state.spec.kind]
    whole_key: dict[str, ArtistProps] = {}
    for other in pictures:
        whole_key |= other.element(_Written).key
    whole_key |= key
    for other in pictures:
        known = other.element(_Written).key
        entries = []
        for name, props in whole_key.items():
            if name not in known:
                known[name] = props
                cells = {header: counts[name]} if is_only and name in counts else {}
                entries.append(Entry(add_swatch(other, None, **props), name, cells))
        if entries:
            add_entries(other, entries, None)


def add_score(state: AxesState, text: str) -> None:
    """Write a line right under the picture: in the x label if that is free, or as a footnote."""
    label = state.ax.xaxis.label
    written = state.element(_Written)
    is_label_ours = state.overrides.original(label, "text") == written.score
    if state.ax.images and is_label_ours:
        written.score = "\n".join(filter(None, [written.score, text]))
        label.set_text(written.score)
    else:
        state.element(Footnote).add(text)
