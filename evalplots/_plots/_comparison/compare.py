"""Several models on the same cases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from matplotlib.axes import Axes
from matplotlib.colors import Colormap

from evalplots._canvas.axes import Options
from evalplots._canvas.state import AxesState
from evalplots._inputs.continuous import Continuous
from evalplots._inputs.survival import REFUSAL, Censored
from evalplots._plots._classification.confusion import MatrixLayer
from evalplots._plots._classification.roc import WORDINGS
from evalplots._plots._comparison.curves import plot_compared_curves
from evalplots._plots._comparison.layers import ComparisonLayer, DifferenceLayer
from evalplots._plots._comparison.rows import draw_scores
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.cell_text import Wording
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.footnotes import close, note_never_predicted
from evalplots._plots._shared.layer import Layer, Series, Statement, begin
from evalplots._plots._shared.matrix import (
    MatrixProps,
    base_sentences,
    draw_matrices,
    layout_sentences,
    matrix_spec,
    read_matrix_props,
)
from evalplots._plots._shared.records import Record, TableWriter
from evalplots._plots._shared.translations import Translator
from evalplots._typing import (
    AreaMethod,
    ClassNames,
    Data,
    Direction,
    Font,
    Label,
    Lang,
    LegendPlace,
    NanPolicy,
    Palette,
    Predictions,
    ProportionMethod,
    Seed,
    Styles,
)
from evalplots._validation import check_choice
from evalplots.metrics import Comparison, Confusion, OperatingPoint, compare
from evalplots.metrics._classification.rules import Cost
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._comparison.compare import MatrixComparison
from evalplots.metrics._comparison.inputs import for_classes_only
from evalplots.metrics._comparison.matrices import NO_PAIRED_TEST
from evalplots.metrics._ready import computed_or_ready
from evalplots.metrics._result import Result

_KINDS = ("metrics", "difference", "confusion", "roc", "pr")
AREA_OF = {"roc": "auc", "pr": "average_precision"}
# The options that apply only to some kinds. An error message names the first of those.
_KINDS_OF_OPTION = {
    "band": ("roc", "pr"),
    "wording": ("roc",),
    "normalize": ("confusion",),
    "folds": ("metrics", "difference", "roc", "pr"),
    "cmap": ("confusion",),
    "colorbar": ("confusion",),
}
_ROLES = [
    "dots",
    "intervals",
    "arrows",
    "guide",
    "table",
    "rule",
    "stripes",
    "curve",
    "fold",
    "band",
    "threshold",
    "callout",
    "leader",
    "legend",
    "cells",
    "cell",
    "rules",
    "tile",
    "underline",
    "note",
]


@plots_data
def compare_models(
    y_true: Data | Censored | Continuous | Result,
    models: Mapping[Any, Predictions] | Data | None = None,
    *,
    kind: Literal["metrics", "difference", "confusion", "roc", "pr"] = "metrics",
    metrics: str | Cost | Callable[..., Any] | Iterable[Any] | None = None,
    reference: str | None = None,
    adjust: Literal["holm"] | None = "holm",
    threshold: Rule | Mapping[str, Rule] | None = None,
    band: bool = False,
    wording: Literal["rates", "sensitivity"] = "rates",
    normalize: bool | Literal["true", "pred", "all"] | None = None,
    cmap: str | Colormap = "Blues",
    colorbar: bool | None = None,
    folds: Data | None = None,
    direction: Direction | Mapping[str, Direction] = "high",
    pos_label: Label = None,
    classes: ClassNames | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    ci_method: AreaMethod | ProportionMethod | Literal["delong"] | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
    palette: Palette | None = None,
    legend: LegendPlace = True,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Compare several models on the same cases. Each keeps its place and colour in every kind.

    Metrics of different scales get an axis each: the first is returned, and the others are its
    ``child_axes``.

    Parameters
    ----------
    y_true : array-like, Censored, Continuous or Comparison
        The true labels; a column of 0 and 1 for each label, if a case may have several. Or,
        alone, a mapping of names to confusion matrices, which get no paired tests; or a
        ready result.
    models : mapping or data frame
        Each model's name, and its labels, its scores or the fitted estimator. Values that all
        belong to the truth's classes are labels.
    kind : {"metrics", "difference", "confusion", "roc", "pr"}, default "metrics"
        Metrics as grouped dots; their paired differences with P values; confusion matrices on
        one colour scale; or curves, on which a model that gave only labels is a point. With no
        `reference`, "difference" draws all pairs, of at most 15 models.
    metrics : list or mapping, optional
        Any of "accuracy", "balanced_accuracy", "precision", "recall", "specificity", "npv", "f1",
        "mcc", "kappa", "quadratic_kappa", "lr_positive", "lr_negative", "auc", "average_precision",
        "brier", "scaled_brier", "log_loss", "c_index" (Harrell's), "uno_c" (up to the horizon),
        "youden", "fpr", "flagged" (the share called positive),
        "slope" (of calibration), "observed_expected", "top_5_accuracy" (with any number),
        "net_benefit" (at `threshold`) and "cost" (a :class:`~evalplots.Cost`, here or as
        `threshold`); scikit-learn's metric functions, scorers or scorers' names; your own functions
        of ``(y_true, y_pred)``, which get labels (where a model has scores, say so with `threshold`
        or ``make_scorer``); or a mapping of your own names to these. The default is accuracy,
        precision, recall, F1 and, given scores, AUC; for a censored outcome, AUC, Harrell's C and
        the Brier score. With more than two classes, metrics of one class are macro averages.
        A continuous outcome has "rmse", "mae" and "r2", which are its default, and "bias", "slope"
        and "ccc" (Lin's concordance).
    reference : str, optional
        The model that the others are tested against. Without one, all pairs are tested.
    threshold : float, rule or mapping, optional
        Where scores are cut into labels: one rule, or one for each model by name. By
        default, probabilities are cut at 0.5 and estimators use ``predict``.
    band : bool, default False
        Shade a pointwise confidence band around each curve.
    wording : {"rates", "sensitivity"}, default "rates"
        Whether a ROC's axes say true and false positive rate, or sensitivity and
        1 − specificity.
    normalize : {"true", "pred", "all"} or bool, optional
        Turn counts into proportions of each row ("true" or True), each column, or the total.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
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
    adjust : {"holm", None}, default "holm"
        Whether P values are adjusted for each metric's several comparisons.
    cmap : str or Colormap, default "Blues"
        The matrices' colour map. A cell's shade follows the square root of its count or, under
        `normalize`, its proportion.
    colorbar : bool, optional
        By default there is one only past 30 classes. It never changes a cell's shade.
    folds : array-like, optional
        Each row's cross-validation fold. Each metric is then the folds' mean, with Nadeau and
        Bengio's corrected interval and test.
    direction : {"high", "low"} or mapping, default "high"
        Which scores mean a positive case, for all models or for each by name. With "low", it is
        positive when ``score <= threshold``.
    data : data frame, optional
        A pandas, polars or Arrow frame, whose columns the other arguments may name.
    X : array-like, optional
        The rows to predict, when an estimator stands for its predictions.
    sample_weight : array-like, optional
        Each row's weight, as in scikit-learn. Only their ratios affect intervals.
    counts : array-like, optional
        How many cases each row stands for.
    groups : array-like, optional
        Each row's subject or site. Intervals and tests then follow the spread between groups.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.
    ignore_index : optional
        The true label of rows that do not count, such as -100 for padding.
    ci_method : str, optional
        Any method of `confusion` or `roc`. It applies to the metrics that have it.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "dots", "intervals", "arrows", "guide", "table", "rule", "stripes", "curve",
        "fold", "band", "threshold", "callout", "leader", "legend", "cells", "cell", "rules",
        "tile", "underline" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the dots or the lines, or of the matrices' image.

    See Also
    --------
    evalplots.plot_cv_scores : The scores of a cross-validation or of repeated runs.
    evalplots.plot_subgroups : A model's metrics in each subgroup.
    evalplots.metrics.compare : The numbers, with no figure.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Biometrics 44, 837–845.

    Fay and Lumbard (2021). Statistics in Medicine 40, 1147–1159.

    Holm (1979). Scandinavian Journal of Statistics 6, 65–70.

    Examples
    --------
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> ax = ep.compare_models(y, {"Old": [0, 1, 1, 1, 1, 0], "New": [0, 0, 1, 1, 1, 1]})
    """
    check_choice("kind", kind, _KINDS)
    check_choice("wording", wording, WORDINGS)
    _check_options_apply(
        kind,
        band=band,
        wording=wording != "rates",
        normalize=bool(normalize),
        folds=folds is not None,
        cmap=cmap != "Blues",
        colorbar=colorbar is False,
    )
    if isinstance(y_true, Continuous) and kind in ("confusion", *AREA_OF):
        raise ValueError(for_classes_only(f"kind={kind!r}"))
    if metrics is None and kind in ("confusion", *AREA_OF) and not isinstance(y_true, Comparison):
        metrics = [AREA_OF.get(kind, "accuracy")]  # so curves need no threshold
    result = computed_or_ready(
        compare,
        Comparison,
        y_true,
        models,
        metrics=metrics,
        reference=reference,
        adjust=adjust,
        threshold=threshold,
        folds=folds,
        pos_label=pos_label,
        classes=classes,
        direction=direction,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
        ci=ci,
        ci_method=ci_method,
        n_boot=n_boot,
        random_state=random_state,
    )
    if isinstance(result, MatrixComparison) and kind == "difference":
        raise ValueError(NO_PAIRED_TEST)
    if result._sample.horizon and kind in ("confusion", "pr"):
        raise TypeError(REFUSAL)
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    if kind == "confusion":
        props = read_matrix_props(normalize=normalize, cmap=cmap, colorbar=colorbar, style=style)
        return _plot_matrices(result, props, SeriesProps(result.scores, palette, {}), options)

    series_props = SeriesProps(result.scores, palette, style)
    if kind in AREA_OF:
        return close(plot_compared_curves(result, kind, band, wording, series_props, options))
    layer_class = DifferenceLayer if kind == "difference" else ComparisonLayer
    state = draw_scores(layer_class([Series("", result)]), result, kind, series_props, options)
    if any(result._definitions[key].name == "precision" for key in result.macro):
        note_never_predicted(state, {name: result.confusion(name) for name in result.scores})
    return close(state)


@dataclass(kw_only=True)
class ComparedMatricesLayer(ComparisonLayer):
    """The layer of several models' confusion matrices."""

    matrices: dict[str, Confusion]
    wording: Wording

    subject = MatrixLayer.subject
    marks: ClassVar[Mapping[str, str]] = {}
    is_table = False
    names_horizon = False

    def title(self, tr: Translator, is_several: bool) -> str:
        return Layer.title(self, tr, is_several)

    def points(self) -> list[tuple[str, OperatingPoint]]:
        return [(name, matrix.point) for name, matrix in self.matrices.items() if matrix.point]

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        yield from layout_sentences(tr, state)
        yield from base_sentences(tr, self.wording)

    def records(self, table: TableWriter, series: Series[Comparison]) -> Iterator[Record]:
        for model, matrix in self.matrices.items():
            layer = MatrixLayer([Series(model, matrix)])
            for record in layer.records(table, layer.series[0]):
                if record.sample is not None:  # the model's own has the checksum of its scores
                    record.sample = series.result._evaluations[model].sample
                yield record

    def table_notes(self, tr: Translator, series: Series[Comparison]) -> Iterator[str]:
        yield from ()  # it shows none of the comparison's metrics

    def methods(self, tr: Translator, series: Series[Comparison]) -> Iterator[Statement]:
        yield from ()


def _check_options_apply(kind: str, **is_set: bool) -> None:
    """Raise if the user has set an option that does not apply to this kind of plot."""
    for option, kinds in _KINDS_OF_OPTION.items():
        if is_set[option] and kind not in kinds:
            raise ValueError(f"{option}= applies to kind={kinds[0]!r}, not to kind={kind!r}.")


def _plot_matrices(
    result: Comparison, props: MatrixProps, series_props: SeriesProps, options: Options
) -> Axes:
    """Draw each model's confusion matrix, with its name underlined in its colour."""
    matrices = {name: result.confusion(name) for name in result.scores}
    layer = ComparedMatricesLayer([Series("", result)], matrices=matrices, wording=props.wording)
    state = begin(layer, matrix_spec(matrices, props), options)
    colors = [model_props["color"] for model_props in series_props.on(state)]
    draw_matrices(state, matrices, props, colors=colors)
    return close(state)
