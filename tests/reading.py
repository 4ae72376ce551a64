"""What a reader sees in a figure, and what would keep them from reading it."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.legend import Legend
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

DPI = 150


class _Proof(RendererAgg):
    """Notes where each string would go, and leaves the page behind it bare."""

    def __init__(self, figure):
        super().__init__(*np.ceil(figure.bbox.size).astype(int), figure.dpi)
        self.lines = []

    def draw_text(self, gc, x, y, s, prop, angle, ismath=False, mtext=None):
        width, height, depth = self.get_text_width_height_descent(s, prop, ismath)
        ink = Affine2D().scale(width - 2, height - 2).translate(1, 1 - depth).rotate_deg(angle)
        outline = Path.unit_rectangle().transformed(ink.translate(x, self.height - y))
        if s.strip():
            self.lines.append((s, outline, prop.get_size_in_points(), gc.get_rgb()))


def _proof(figure):
    figure = figure.figure.figure
    figure.set_dpi(DPI)
    proof = _Proof(figure)
    figure.draw(proof)
    return proof


def strings(figure):
    """Each line of text that is drawn, in an Axes' whole figure."""
    return [line[0] for line in _proof(figure).lines]


def sizes(figure):
    return {string: size for string, _, size, _ in _proof(figure).lines}


def text(figure):
    return " ".join(strings(figure))


def legend(ax):
    return [entry.get_text().replace("\n", " ") for entry in ax.get_legend().get_texts()]


def cells(ax):
    """A matrix's texts, in reading order."""
    texts = [text for text in ax.texts if text.get_gid() == "evalplots:cell"]
    return [text.get_text() for text in sorted(texts, key=lambda t: t.get_position()[::-1])]


def tick_names(axis):
    axis.figure.figure.draw_without_rendering()
    return [label.get_text() for label in axis.get_ticklabels()]


def artists(ax, role):
    return [child for child in ax.get_children() if child.get_gid() == f"evalplots:{role}"]


def _brightness(rgb):
    rgb = np.asarray(rgb)
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    return linear @ [0.2126, 0.7152, 0.0722] + 0.05


def faults(figure):
    """Text that is tiny, cut off, faint or on other text, and legends that hide a curve."""
    proof = _proof(figure)
    page, found = np.asarray(proof.buffer_rgba())[::-1, :, :3] / 255, []
    boxes = [outline.get_extents() for _, outline, _, _ in proof.lines]
    for (string, outline, size, color), box in zip(proof.lines, boxes, strict=True):
        if size < 5:
            found.append(f"tiny: {string}")
        if box.min.min() < -1 or (box.max > figure.figure.figure.bbox.size + 1).any():
            found.append(f"cut off: {string}")
            continue
        inward = (outline.vertices[:4] + outline.vertices[:4].mean(axis=0)) / 2
        x, y = np.minimum(inward.astype(int), np.array(page.shape[1::-1]) - 1).T
        contrast = _brightness(page[y, x]) / _brightness(color[:3])
        if np.median(np.maximum(contrast, 1 / contrast)) < 4.4:
            found.append(f"faint: {string}")
    corners = np.reshape([box.extents for box in boxes], (-1, 4))
    before = (corners[:, None, :2] < corners[None, :, 2:]).all(axis=2)
    for i, j in np.argwhere(np.triu(before & before.T, 1)):
        if proof.lines[i][1].intersects_path(proof.lines[j][1]):
            found.append(f"overlap: {proof.lines[i][0]} / {proof.lines[j][0]}")
    for key in figure.figure.figure.findobj(Legend):
        box = key.get_window_extent(proof).padded(-1)
        curves = artists(key.axes, "curve") if key.axes and box.overlaps(key.axes.bbox) else []
        paths = [curve.get_path().transformed(curve.get_transform()) for curve in curves]
        if any(len(path) and path.intersects_bbox(box, filled=False) for path in paths):
            found.append("the legend hides a curve")
    return found


def pixels(figure):
    figure.canvas.draw()
    return np.array(figure.canvas.buffer_rgba())


def all_differ(items):
    return all(a != b for a, b in combinations(items, 2))
