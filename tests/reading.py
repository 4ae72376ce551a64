"""What a reader sees in a figure, and what would keep them from reading it."""

import re
from collections import defaultdict
from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import same_color
from matplotlib.legend import Legend
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

import evalplots as ep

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


# Abbreviations and people's names, which papers in every language print in Latin letters.
LATIN_ON_FIGURES = {
    *("CCC", "MAE", "RMSE"),
    *("AP", "AR", "ASSD", "AUC", "CI", "ECE", "FN", "FP", "GIoU", "HD", "ICI", "IoU", "KS"),
    *(
        "mAP",
        "mIoU",
        "OR",
        "TN",
        "TP",
        "Brier",
        "DeLong",
        "Dice",
        "Holm",
        "McNemar",
        "IBS",
        "Uno",
        "Woolf",
    ),
}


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
    """Each row, as "name: number, number"."""
    key, rows = ax.get_legend(), []
    for part in key.findobj(Text):
        if part.get_gid() is None and part is not key.get_title():
            rows.append([part])
        elif rows and part.get_gid() and same_color(part.get_color(), "black"):
            rows[-1].append(part)
    rows = [[part.get_text().replace("\n", " ") for part in row] for row in rows]
    return [": ".join(filter(None, [name, ", ".join(numbers)])) for name, *numbers in rows]


def cells(ax):
    """A matrix's texts, in reading order."""
    lines = defaultdict(list)  # by each cell's y and x, with the height at which they are drawn
    for artist in artists(ax, "cell"):
        if isinstance(artist, Text):
            x, y = artist.get_position()
            _, height = artist.get_transform().transform((x, y))
            lines[y, x].append((height, artist.get_text()))
        else:
            for (x, y), words, _ in artist.texts:
                lines[y, x].append((0, words.joined()))
    top_down = [sorted(lines[place], reverse=True) for place in sorted(lines)]
    return ["\n".join(string for _, string in cell) for cell in top_down]


def tick_names(axis):
    axis.figure.figure.draw_without_rendering()
    return [label.get_text() for label in axis.get_ticklabels()]


def artists(ax, role):
    return [child for child in ax.get_children() if child.get_gid() == f"evalplots:{role}"]


def _brightness(rgb):
    rgb = np.asarray(rgb)
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    return linear @ [0.2126, 0.7152, 0.0722] + 0.05


def _is_struck(page, outline):
    (left, bottom), (right, top) = np.round(outline.get_extents().get_points()).astype(int).clip(0)
    y, x = np.mgrid[bottom : min(top, len(page)), left : min(right, page.shape[1])].reshape(2, -1)
    grey = page[y, x].mean(axis=1)[outline.contains_points(np.column_stack([x, y]) + 0.5)]
    return len(grey) and np.count_nonzero(np.abs(grey - np.median(grey)) > 0.25) > 4


def faults(figure):
    """Text that is tiny, cut off, faint, struck or on other text, and legends that hide a line."""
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
        # On mid-tones, white reads better than its ratio suggests.
        least_contrast = 2.95 if min(color) > 0.95 else 4.4
        if np.median(np.maximum(contrast, 1 / contrast)) < least_contrast:
            found.append(f"faint: {string}")
        elif _is_struck(page, outline):
            found.append(f"struck: {string}")
    corners = np.reshape([box.extents for box in boxes], (-1, 4))
    before = (corners[:, None, :2] < corners[None, :, 2:]).all(axis=2)
    for i, j in np.argwhere(np.triu(before & before.T, 1)):
        if proof.lines[i][1].intersects_path(proof.lines[j][1]):
            found.append(f"overlap: {proof.lines[i][0]} / {proof.lines[j][0]}")
    for key in figure.figure.figure.findobj(Legend):
        box = key.get_window_extent(proof).padded(-1)
        is_inside = key.get_visible() and key.axes and box.overlaps(key.axes.bbox)
        curves = [*artists(key.axes, "curve"), *artists(key.axes, "guide")] if is_inside else []
        paths = [curve.get_path().transformed(curve.get_transform()) for curve in curves]
        if any(len(path) and path.intersects_bbox(box, filled=False) for path in paths):
            found.append("the legend hides a curve")
    return found


def discords(figure):
    """The ways in which panels fail to match: in their sizes of type, or in their edges."""
    found, used = [], {round(size, 2) for _, _, size, _ in _proof(figure).lines}
    panels = [ax for ax in figure.axes if ep.results(ax)]
    framed = [ax for ax in panels if ax.spines["left"].get_visible() and not ax.images]
    roles = {
        "axis labels": [axis.label for ax in panels for axis in (ax.xaxis, ax.yaxis)],
        "titles": [ax.title for ax in panels],
        "ticks": [label for ax in panels for label in ax.get_xticklabels()],
        "legends": [
            t for key in figure.findobj(Legend) if key.get_visible() for t in key.findobj(Text)
        ],
    }
    for role, texts in roles.items():
        if len({t.get_fontsize() for t in texts if t.get_text() and t.get_visible()}) > 1:
            found.append(f"sizes: {role}")
    found += [f"sizes: {sorted(used)}"] * (len(used) > 5)
    for a, b in combinations(panels, 2):
        one, other, edges = a.get_subplotspec(), b.get_subplotspec(), []
        are_framed = a in framed and b in framed
        if one.rowspan == other.rowspan and (are_framed or a.get_shared_y_axes().joined(a, b)):
            edges += [1, 3]
        if one.colspan == other.colspan and one.get_gridspec() is other.get_gridspec():
            edges += [0, 2] if a.get_shared_x_axes().joined(a, b) else [0] * are_framed
        if np.abs(a.bbox.extents - b.bbox.extents)[edges].max(initial=0) > 1:
            found.append(f"edges: {one.num1} and {other.num1}")
    return found


def pixels(figure):
    figure.canvas.draw()
    return np.array(figure.canvas.buffer_rgba())


def all_differ(items):
    return all(a != b for a, b in combinations(items, 2))


def table_text(source):
    table = ep.table(source)
    return table.to_csv(sep="|", lineterminator="\n") + table.attrs["note"]


def manuscript(source):
    """A figure's legend and Methods, with a line for each sentence, and its table."""
    methods = re.sub(r"(statsmodels|lifelines|scikit-learn) \d\S*", r"\1 X", ep.methods(source))
    texts = (text.replace(". ", ".\n") for text in (ep.caption(source), methods))
    return "\n\n".join([*texts, table_text(source)])


def citations(text):
    """The first author and the year of each work that an English text cites."""
    return set(re.findall(r"([A-Z][\w'-]+)(?: et al\.| & [\w'-]+)?, (\d{4})[;)]", text))
