"""Each class's IoU or Dice, as bars."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from evalplots._canvas.artists import add_guide, next_props, read_style
from evalplots._canvas.axes import Options
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close, note_absent
from evalplots._plots._shared.layer import Series, begin
from evalplots._plots._shared.rows import Pane, Row, RowAxis, draw_rows, rows_spec
from evalplots._plots._shared.translations import translator
from evalplots._plots._vision.masks import MaskLayer
from evalplots._plots._vision.score_rows import draw_bars
from evalplots._typing import Array, ClassNames, Data, File, Font, Lang, Styles
from evalplots._validation import check_choice, is_path
from evalplots.metrics import Estimate, MaskIou, mask_iou
from evalplots.metrics._ready import computed_or_ready
from evalplots.metrics._result import Result

_ROLES = ["bars", "dots", "guide", "table", "rule", "note"]


@explains_mistakes
def plot_class_iou(
    true: Data | File | Result,
    pred: Data | File | None = None,
    *,
    metric: Literal["iou", "dice"] | None = None,
    order: Literal["iou", "support"] | None = None,
    classes: ClassNames | None = None,
    ignore_index: int | None = None,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw each class's IoU or Dice as a bar, and their mean as a line.

    Parameters
    ----------
    true, pred : array-like, iterable or path
        Label maps or their files, as for :func:`~evalplots.metrics.mask_iou`; or its result, alone.
    metric : {"iou", "dice"}, optional
        The default is IoU.
    order : {"iou", "support"}, optional
        Put the worst classes first, or the largest.
    classes : list or mapping, optional
        Names for the codes 0, 1, …, a mapping of value to name, or the values to score.
        Without it, maps of only 0 and 1 (or 0 and 255) are masks, and 0 is not scored.
    ax : Axes, optional
        Where to draw. The default is the current Axes if the plot can join what is there,
        and otherwise a new figure.
    title : str, optional
        The title; mathtext works.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the library's own words, and the region of CJK glyph forms.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Other Parameters
    ----------------
    ignore_index : int, optional
        The true value of pixels that do not count.
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "bars", "dots", "guide", "table", "rule" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the bars.

    See Also
    --------
    evalplots.draw_mask_iou : The overlap of two masks.
    evalplots.plot_case_scores : Dice and distances for each case.
    evalplots.metrics.mask_iou : The numbers, with no figure.

    Examples
    --------
    >>> ax = ep.plot_class_iou([[0, 1], [2, 2]], [[0, 1], [1, 2]], classes=["road", "car", "sky"])
    """
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    check_choice("order", order, (None, "iou", "support"))  # before a stream is used up
    check_choice("metric", metric, (None, "iou", "dice"))
    if isinstance(pred, Mapping) and not (isinstance(true, Mapping) or is_path(true)):
        raise TypeError(
            "plot_class_iou draws one model. To compare several, pass {name: "
            "ep.metrics.segmentation(true, pred)} to ep.plot_case_scores."
        )
    style = read_style(style, Rectangle((0, 0), 1, 1))
    result = computed_or_ready(
        mask_iou, MaskIou, true, pred, classes=classes, ignore_index=ignore_index
    )
    is_dice = metric == "dice"
    scores = result.dice if is_dice else result.per_class
    mean = result.mean_dice if is_dice else result.mean_iou
    if not scores:
        raise ValueError("Every pixel is ignored, so there is no class to draw.")
    names = list(scores)
    values = np.array(list(scores.values()))
    shown = _classes_in_order(result, values, order)

    layer_class = ClassDiceLayer if is_dice else ClassIouLayer
    layer = layer_class([Series("", result)])
    state = begin(layer, rows_spec(layer.subject, len(shown) + 1), options)
    tr = translator(state)
    header = tr("Dice") if is_dice else tr("IoU")

    def row(name: str, score: float, is_total: bool = False) -> Row:
        """Return a row with its dot and its number."""
        return Row(name, Estimate(score), {header: printed(state, "iou", score)}, is_total=is_total)

    rows = [row(escape_mathtext(names[i]), values[i]) for i in shown]
    rows.append(row(tr("Mean") if is_dice else tr("mIoU"), mean, is_total=True))
    color = style.get("facecolor", style.get("color"))
    if color is None:
        color = next_props(state)["color"]
    axis = RowAxis(header, (0, 1.02), unit="score")
    (pane,) = draw_rows(state, [Pane(rows, [header], axis)], [{"color": color}])
    draw_bars(state, np.append(values[shown], mean), color, style)
    add_guide(state, [mean] * 2, pane.y_span)
    note_absent(state, [str(name) for name, iou in result.per_class.items() if np.isnan(iou)])
    return close(state)


def _classes_in_order(result: MaskIou, scores: Array, order: str | None) -> Array:
    """Return the indices of the classes to draw: those with a score, or all if none has one."""
    if order == "iou":
        shown = np.argsort(scores, kind="stable")
    elif order == "support":
        _, true_pixels, _ = result._areas
        shown = np.argsort(-true_pixels, kind="stable")
    else:
        shown = np.arange(len(scores))
    if np.isfinite(scores).any():
        shown = shown[~np.isnan(scores[shown])]
    return shown


class ClassIouLayer(MaskLayer):
    """A bar of IoU for each class."""

    subject = "Intersection over union by class"
    marks: ClassVar[Mapping[str, str]] = {
        "guide": "The vertical line is the mean over the classes."
    }
    drawn_column = "IoU"


class ClassDiceLayer(ClassIouLayer):
    """A bar of the Dice coefficient for each class."""

    subject = "Dice coefficient by class"
    drawn_column = "Dice"
