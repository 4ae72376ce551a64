"""The scores of a cross-validation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from matplotlib.axes import Axes

from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._plots._comparison.layers import (
    ComparisonLayer,
    DifferenceLayer,
    column_name,
    constant_score_sentences,
    difference_records,
    differences_in_words,
    dot_sentences,
    models_by_estimate,
    name_in,
    score_cells,
    scores_in_words,
    split_mark_sentences,
    split_sentences,
    split_statements,
    tests_of,
    without_marked_splits,
)
from evalplots._plots._comparison.rows import draw_scores
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import (
    Layer,
    Series,
    Statement,
    Tests,
    Topic,
    tabulates,
)
from evalplots._plots._shared.prose import listed
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Font, Lang, Palette, Styles
from evalplots._validation import check_choice
from evalplots.metrics import CvScores, cv_scores
from evalplots.metrics._ready import computed_or_ready

_ROLES = ["dots", "intervals", "arrows", "fold", "guide", "table", "rule", "stripes", "note"]


@explains_mistakes
def plot_cv_scores(
    results: Any,
    *,
    kind: Literal["metrics", "difference"] = "metrics",
    cv: Any = None,
    metrics: str | Iterable[str] | None = None,
    top: int | None = None,
    reference: str | None = None,
    adjust: Literal["holm"] | None = "holm",
    ci: float | None = 0.95,
    palette: Palette | None = None,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw each model's score on each split of a cross-validation, with the mean and its interval.

    The splits share training rows, so intervals and tests use Nadeau and Bengio's corrected
    variance. Models must have been scored on the same splits. Where those are stratified, the
    intervals hold the class proportions fixed; `compare_models` with ``folds=`` lets them vary.

    Parameters
    ----------
    results : dict, fitted search or mapping
        What scikit-learn's ``cross_validate`` or ``cross_val_score`` returns; a fitted search,
        whose candidates are the models, best first; or a mapping of models' names to these, in
        which a search stands for its best candidate. A model's plain scores are a list, or a
        mapping of metrics' names to lists.
    kind : {"metrics", "difference"}, default "metrics"
        The scores, or their paired differences with P values.
    cv : int, splitter, list of (train, test) or "seeds", optional
        What made the splits, for the ratio of test to training rows. A search knows its own,
        and so do results with ``return_indices=True``. "seeds" is for independent runs, which get
        a t interval and Welch's test. With ``ci=None``, plain scores need no `cv`.
    metrics : list of str, optional
        Those to keep, named without ``test_``. The default is all.
    top : int, optional
        Keep only this many of a search's best candidates.
    reference : str, optional
        The model that the others are tested against. Without one, all pairs are tested.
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
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "dots", "intervals", "arrows", "fold", "guide", "table", "rule", "stripes" and
        "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the dots, such as ``color`` or ``marker``.

    See Also
    --------
    evalplots.compare_models : Several models, with paired tests.
    evalplots.metrics.cv_scores : The numbers, with no figure.

    References
    ----------
    Nadeau and Bengio (2003). Machine Learning 52, 239–281.

    Welch (1947). Biometrika 34, 28–35.

    Examples
    --------
    >>> old, new = [0.80, 0.82, 0.78, 0.84, 0.81], [0.85, 0.84, 0.83, 0.88, 0.84]
    >>> ax = ep.plot_cv_scores({"Old": old, "New": new}, cv=5, reference="Old")
    """
    check_choice("kind", kind, ("metrics", "difference"))
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    result = computed_or_ready(
        cv_scores,
        CvScores,
        results,
        cv=cv,
        metrics=metrics,
        top=top,
        reference=reference,
        adjust=adjust,
        ci=ci,
    )
    if result._is_search and palette is None:  # candidates are one model, and too many for colours
        style = {"color": "C0", "marker": "o"} | style
    series_props = SeriesProps(result.scores, palette, style)
    layer_class = CvDifferenceLayer if kind == "difference" else CvLayer
    layer = layer_class([Series("", result)])

    state = draw_scores(layer, result._as_shown(), kind, series_props, options)
    for note in split_notes(translator(state), result, is_tested=kind == "difference"):
        state.element(Footnote).add(note)
    return close(state)


@tabulates(CvScores)
@dataclass
class CvLayer(Layer[CvScores]):
    """The layer of models' scores on the splits of a cross-validation."""

    subject = ComparisonLayer.subject
    is_table = True

    def title(self, tr: Translator, is_several: bool) -> str:
        return scores_in_words(tr, self.results[0]._as_shown())

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        yield from split_mark_sentences(tr, self.results[0], state)
        yield from dot_sentences(tr, self, state)
        yield from constant_score_sentences(tr, self.results[0]._as_shown())

    def models_by_estimate(self) -> Mapping[tuple[bool, float], str]:
        return models_by_estimate(self.results[0])

    def tests(self, tr: Translator) -> Tests:
        return tests_of(self.results[0])

    def methods(self, tr: Translator, series: Series[CvScores]) -> Iterator[Statement]:
        yield from split_statements(tr, series.result)
        for text in self._stratification_sentences(tr, series.result):
            yield Statement(Topic.AVERAGES, text)

    def _stratification_sentences(self, tr: Translator, result: CvScores) -> Iterator[str]:
        """Say that the class proportions count as fixed, where that may matter."""
        is_tested = self.shows_difference_intervals or result.reference is not None
        if not result._may_fix_proportions(is_tested=is_tested):
            return
        if result.is_stratified:
            yield tr(
                "Because the folds were stratified, inference is conditional on the class "
                "proportions."
            )
        else:
            yield tr(
                "If the folds were stratified, inference is conditional on the class proportions."
            )

    def model_names(self, known: Mapping[int | None, str]) -> list[str]:
        (result,) = self.results
        return [] if result._is_search else [name_in(result, model) for model in result.scores]

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        notes = self._split_sentences(tr, series.result)
        yield from without_marked_splits(tr, notes, series.result, state)

    def records(self, table: TableWriter, series: Series[CvScores]) -> Iterator[Record]:
        shown = series.result._as_shown()
        for model, scores in shown.scores.items():
            cells = Cells()
            for key, score in scores.items():
                label = column_name(table.tr, shown, key)
                cells |= score_cells(table, shown, model, key, score, label)
            yield Record(joined_names(series.name, name_in(shown, model)), None, cells)

    def table_notes(self, tr: Translator, series: Series[CvScores]) -> Iterator[str]:
        yield from self._split_sentences(tr, series.result)
        yield from self._stratification_sentences(tr, series.result)

    def _split_sentences(self, tr: Translator, result: CvScores) -> Iterator[str]:
        """Say what the splits are, and whether they also chose the settings."""
        yield from split_sentences(tr, result)
        if result._is_search and result._tuned:
            yield tr("Settings were ranked on the same splits, so the best score is optimistic.")
        elif result._tuned:
            sentence = "Scores of {} are optimistic, as the same splits were used for tuning."
            yield tr(sentence, listed(tr, result._tuned))


class CvDifferenceLayer(CvLayer):
    """The layer of the paired differences between those scores."""

    subject = DifferenceLayer.subject
    marks = DifferenceLayer.marks
    ends_with_names = True

    def title(self, tr: Translator, is_several: bool) -> str:
        return differences_in_words(tr, self.results[0]._as_shown())

    def model_names(self, known: Mapping[int | None, str]) -> list[str]:
        reference = self.results[0].reference
        return [name for name in super().model_names(known) if name != reference]

    @property
    def shows_difference_intervals(self) -> bool:
        return True

    def records(self, table: TableWriter, series: Series[CvScores]) -> Iterator[Record]:
        shown = series.result._as_shown()
        return difference_records(table, shown, sample=None, keys=shown.metrics)


def split_notes(tr: Translator, result: CvScores, *, is_tested: bool) -> Iterator[str]:
    """Yield footnotes on tuning and stratification. `is_tested` says that differences are shown."""
    if result._is_search and result._tuned:
        yield tr("Ranked on these splits, so the best score is optimistic")
    elif result._tuned:
        names = tr("{}, {}", "", "").join(map(escape_mathtext, result._tuned))
        yield tr("Tuned on these splits, so the score is optimistic: {}", names)
    if result._may_fix_proportions(is_tested=is_tested or result.reference is not None):
        if result.is_stratified:
            yield tr("Stratified splits: class proportions are held fixed")
        else:
            yield tr("If the splits are stratified, class proportions are held fixed")
