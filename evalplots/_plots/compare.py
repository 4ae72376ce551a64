"""Several models on the same cases."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import Colormap

from evalplots._canvas import numbers
from evalplots._canvas.caption import Caption
from evalplots._canvas.config import Font
from evalplots._canvas.legend import Entry
from evalplots._canvas.marks import MARKERS, Look, add_dots, add_line
from evalplots._canvas.opening import close_stage, open_stage
from evalplots._canvas.ruler import plain
from evalplots._canvas.stage import Stage
from evalplots._common import check_choice
from evalplots._docs import shared_docs
from evalplots._plots.arguments import result_of
from evalplots._plots.compare_rows import draw_differences, draw_metrics, p_against_reference
from evalplots._plots.compare_rows import p_header as p_name
from evalplots._plots.curves import Looks, add_entries, area_entry, shade, threshold_text
from evalplots._plots.matrix import draw_matrices, matrix_content, read_matrix_look
from evalplots._plots.pr_curve import PR, draw_pr_axes, draw_prevalence, draw_steps, mark_pr_point
from evalplots._plots.roc import ROC, WORDINGS, draw_roc_axes, mark_roc_point
from evalplots._plots.rows import rows_content, series_looks
from evalplots._plots.words import AREA_DECIMALS, Words
from evalplots.metrics import Comparison, OperatingPoint, compare
from evalplots.metrics._thresholds import Rule

_KINDS = ("metrics", "difference", "confusion", "roc", "pr")
_AREA_OF = {"roc": "auc", "pr": "average_precision"}


@shared_docs
def compare_models(
    y_true: Any,
    models: Any = None,
    *,
    kind: str = "metrics",
    metrics: Any = None,
    reference: str | None = None,
    threshold: Rule | Mapping[str, Rule] | None = None,
    band: bool = False,
    wording: str = "rates",
    normalize: bool | str | None = None,
    cmap: str | Colormap = "Blues",
    colorbar: bool = True,
    pos_label: Any = None,
    classes: Any = None,
    X: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
    ci: float | None = 0.95,
    ci_method: str | None = None,
    n_boot: int = 2000,
    random_state: Any = 0,
    palette: Any = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: str | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Compare several models on the same cases. Each keeps its place and colour in every kind.

    Parameters
    ----------
    y_true : array-like or Comparison
        The true labels, or a ready result.
    {models}
    kind : {"metrics", "difference", "confusion", "roc", "pr"}, default "metrics"
        Metrics as grouped dots; their paired differences with P values; confusion matrices on
        one colour scale; or curves, on which a model that gave only labels is a point.
    {compare}
    {band}
    {wording}
    {normalize}
    cmap : str or Colormap, default "Blues"
        The matrices' colour map.
    colorbar : bool, default True
    {pos_label}
    {classes}
    {rows}
    {ci}
    {any_method}
    {bootstrap}
    {palette}
    {figure}
    **style
        Properties of the dots or the lines, or of the matrices' image.

    {returns_ax}

    Examples
    --------
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> ax = ep.compare_models(y, {"Old": [0, 1, 1, 1, 1, 0], "New": [0, 0, 1, 1, 1, 1]})
    """
    arguments = dict(locals())
    check_choice("kind", kind, _KINDS)
    check_choice("wording", wording, WORDINGS)
    _refuse_unused(kind, arguments)
    if metrics is None and kind in ("confusion", *_AREA_OF) and not isinstance(y_true, Comparison):
        arguments["metrics"] = [_AREA_OF.get(kind, "accuracy")]  # so curves need no threshold
    result = result_of(compare, Comparison, arguments)
    looks = Looks(result.scores, palette, {} if kind == "confusion" else style)
    figure = (ax, title, lang, font)

    if kind == "confusion":
        look = read_matrix_look(normalize=normalize, cmap=cmap, colorbar=colorbar, style=style)
        matrices = {name: result.confusion(name) for name in result.scores}
        stage = open_stage(matrix_content(matrices, look), *figure)
        draw_matrices(stage, matrices, look, colors=[look["color"] for look in looks.on(stage)])
        _note_cuts(stage, {name: m.point for name, m in matrices.items() if m.point}, result)
    elif kind in _AREA_OF:
        curves = _curves(result, kind, band)
        stage = open_stage(ROC if kind == "roc" else PR, *figure)
        _draw_curves(stage, result, kind, curves, list(looks.on(stage)), wording)
    else:
        if kind == "difference" and not result.pairs:
            raise ValueError('kind="difference" needs at least two models.')
        if kind == "difference" or result.reference is not None:
            result._test_all(result.metrics)
        each = len(result.pairs) + 1 if kind == "difference" else 0.8 * len(result.scores) + 0.4
        stage = open_stage(rows_content(kind, round(each * len(result.metrics)) + 2), *figure)
        draw = draw_differences if kind == "difference" else draw_metrics
        draw(stage, result, series_looks(list(looks.on(stage)), looks.style))
        _note_cuts(stage, result.points, result)
    return close_stage(stage, [result])


def _refuse_unused(kind: str, arguments: dict[str, Any]) -> None:
    for option, default, kinds in (
        ("band", False, ("roc", "pr")),
        ("wording", "rates", ("roc",)),
        ("normalize", None, ("confusion",)),
    ):
        if arguments[option] not in (default, False) and kind not in kinds:
            raise ValueError(f"{option}= applies to kind={kinds[0]!r}, not to kind={kind!r}.")


def _note_cuts(stage: Stage, points: Mapping[str, OperatingPoint], result: Comparison) -> None:
    say = Words(stage.lang)
    cuts = {name: point.printed.replace("-", "−") for name, point in points.items()}
    if len(set(cuts.values())) == 1 and len(cuts) == len(result.scores):
        stage.part(Caption).add(threshold_text(say, next(iter(points.values()))))
    elif len(set(cuts.values())) == 1:
        stage.part(Caption).add(say("Scores cut at {}", next(iter(cuts.values()))))
    elif cuts:
        stage.part(Caption).add(*(f"{plain(name)} ≥ {cut}" for name, cut in cuts.items()))


def _curves(result: Comparison, kind: str, band: bool) -> dict[str, tuple[Any, Any]]:
    """Each model's curve and band; or, if it gave labels, its confusion matrix."""
    curves: dict[str, tuple[Any, Any]] = {}
    for name, model in result._models.items():
        if not model.terms:
            curves[name] = (result.confusion(name), None)
            continue
        curve = result.roc(name) if kind == "roc" else result.precision_recall(name)
        curve = curve._marked(model.rule)
        curves[name] = (curve, curve.band() if band else None)
    if result.reference is not None:
        result._test_all([_AREA_OF[kind]])
    return curves


def _draw_curves(
    stage: Stage,
    result: Comparison,
    kind: str,
    curves: dict[str, tuple[Any, Any]],
    looks: Sequence[Look],
    wording: str,
) -> None:
    say, is_roc = Words(stage.lang), kind == "roc"
    what = say("AUC") if is_roc else say("AP")
    if is_roc:
        draw_roc_axes(stage, wording)
    else:
        draw_pr_axes(stage)
    entries, level = [], None
    for i, ((name, (curve, band)), look) in enumerate(zip(curves.items(), looks, strict=True)):
        if not result._models[name].terms:
            entries.append(_draw_point(stage, name, curve, is_roc, look["color"], i))
            continue
        if band is not None:
            shade(stage, band, look["color"])
        if is_roc:
            line, area = add_line(stage, *curve.outline(), **look), curve.auc
        else:
            line, area = draw_steps(stage, curve, look), curve.average_precision
            draw_prevalence(stage, curve.prevalence)
        if curve.point is not None and is_roc:
            mark_roc_point(stage, curve.point, look["color"], None)
        elif curve.point is not None:
            mark_pr_point(stage, curve.point, look["color"], in_full=False)
        entry, level = area_entry(say, line, name, what, area), area.level or level
        if result.reference is not None:
            test = say("Ref.")
            if name != result.reference:
                test = numbers.p_value(
                    p_against_reference(result, name, _AREA_OF[kind]), named=True
                )
            detail, brief = say.estimate(area, AREA_DECIMALS), numbers.share(area.value, 3)
            entry = Entry(line, entry.name, f"{detail}, {test}", f"{brief}, {test}")
        entries.append(entry)
    key = add_entries(stage, entries, (1, 0) if is_roc else (0, 0))
    if result.reference is not None:
        key.title = key.title or f"{say.header(what, level)}, {p_name(say, result)}"


def _draw_point(stage: Stage, name: str, matrix: Any, is_roc: bool, color: Any, i: int) -> Entry:
    recall = matrix.recall.value
    x, y = (1 - matrix.specificity.value, recall) if is_roc else (recall, matrix.precision.value)
    dot = add_dots(stage, [x], [y], color, marker=MARKERS[i % len(MARKERS)])
    return Entry(dot, plain(name), Words(stage.lang)("labels only"))
