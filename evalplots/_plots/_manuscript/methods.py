"""The paragraph of methods behind figures and tables, and the works that it cites."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.state import states_in
from evalplots._config import LANGUAGES
from evalplots._plots._manuscript.cases import Subjects, read_subjects
from evalplots._plots._manuscript.censoring_methods import censoring_statements
from evalplots._plots._manuscript.choice_methods import choice_statements
from evalplots._plots._manuscript.choices import points_in
from evalplots._plots._manuscript.comparison_methods import comparison_statements
from evalplots._plots._manuscript.interval_methods import (
    amendment_statements,
    design_statements,
    intervals_among,
    with_intervals,
)
from evalplots._plots._manuscript.leads import models_of
from evalplots._plots._manuscript.measures import (
    metrics_shown,
    opening_statements,
    shared_horizon,
    topic_of,
)
from evalplots._plots._manuscript.panels import as_typed
from evalplots._plots._manuscript.sources import Note, Source, sources_in
from evalplots._plots._manuscript.split_methods import split_statements
from evalplots._plots._manuscript.thresholds import are_cuts_of_probabilities, cut_sentences
from evalplots._plots._manuscript.uses import Use, is_over_splits, scope_of, uses_in
from evalplots._plots._shared.citations import keys_cited, references_of, with_citations
from evalplots._plots._shared.layer import ALL_OF, EACH_CLAUSE, ONE_OF, ModelCases, Statement, Topic
from evalplots._plots._shared.prose import (
    Prose,
    continued,
    coordinated,
    either,
    joined,
    listed,
    opening,
    without_stop,
)
from evalplots._plots._shared.translations import SPACED, Translator
from evalplots._typing import Lang
from evalplots._validation import check_choice
from evalplots._version import __version__

_SOFTMAX = "Logits were converted to probabilities by the softmax function."
# What was done with the rows, each with the question that finds where it was.
_HANDLING: dict[str, Callable[[ModelCases], Any]] = {
    "Observations with missing values were excluded.": lambda cases: cases.dropped,
    _SOFTMAX: lambda cases: cases.sample and cases.sample.softmax,
    "Estimates were weighted.": lambda cases: cases.sample and cases.sample.weighted,
}


def methods(*sources: Any, subjects: Subjects = None, lang: Lang | None = None) -> str:
    """Write one paragraph of statistical methods for any number of figures and tables.

    It says each method once, with its citation, and names the cohort or the model where they
    differ. It knows only what was computed here, so add how the models were built.

    Parameters
    ----------
    *sources : Figure, Axes or DataFrame
        Figures, their Axes, or tables from `table`; also in a list or a mapping.
    subjects : str or pair of str, optional
        The people or things that are counted, as in `caption`. A pair also names their clusters.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the text. The default is that of the first source.

    Returns
    -------
    str

    See Also
    --------
    evalplots.references : The works that it cites.
    evalplots.caption : A figure's legend.

    Examples
    --------
    >>> ep.methods(ep.plot_odds_ratio(tp=15, fn=5, fp=10, tn=70))[:81]
    'Odds ratios were calculated from 2 × 2 tables, with 95% confidence intervals (CIs'
    """
    check_choice("lang", lang, (None, *LANGUAGES))
    layers = _read_sources(sources)
    first = layers[0].tr
    with_thresholds = [source for source in layers if source.layer.points()]
    is_clinical = bool(with_thresholds) and all(
        source.layer.is_clinical or source.tr.is_clinical for source in with_thresholds
    )
    models = tuple(name for source in layers for name in models_of(source.layer, {}))
    names = read_subjects(subjects, [source.layer for source in layers])
    tr = Prose(first.style, lang or first.lang, is_clinical, names, models)
    tr = replace(tr, cuts_probabilities=are_cuts_of_probabilities([each.layer for each in layers]))
    paragraph = with_citations(tr, _paragraph(tr, layers))
    return as_typed(_with_intervals_defined(tr, paragraph))


def references(*sources: Any) -> list[str]:
    """Return the whole reference of each work that `methods` cites for these figures and tables.

    Parameters
    ----------
    *sources : Figure, Axes or DataFrame
        Figures, their Axes, or tables from `table`; also in a list or a mapping.

    Returns
    -------
    list of str
        In the order of the authors' names.

    See Also
    --------
    evalplots.methods : The paragraph that cites them.

    Examples
    --------
    >>> (reference,) = ep.references(ep.plot_odds_ratio(tp=15, fn=5, fp=10, tn=70))
    >>> reference[:60]
    'Woolf B (1955). On estimating the relation between blood gro'
    """
    layers = _read_sources(sources)
    tr = Prose(layers[0].tr.style, "en")
    return references_of(keys_cited(_paragraph(tr, layers)))


def has_methods(source: Any) -> bool:
    """Whether a figure holds a plot of ours, or a frame is a table of ours."""
    if isinstance(source, Axes | FigureBase):
        return any(state.is_shown for state in states_in(source.figure))
    return isinstance(getattr(source, "attrs", {}).get("note"), Note)


def _read_sources(sources: Sequence[Any]) -> list[Source]:
    """Return the layers of the user's figures and tables, and refuse to go on with none."""
    layers = list(sources_in(sources))
    if not layers:
        raise ValueError("Pass at least one figure, Axes or table, as in ep.methods(fig1, fig2).")
    return layers


def _paragraph(tr: Prose, sources: list[Source]) -> str:
    """Return the Methods, with marks in place of citations.

    Within a topic come its metrics, their definitions, their intervals, and then what is drawn.
    """
    tr = replace(tr, horizon=shared_horizon(tr, sources))
    uses = uses_in(tr, sources)
    statements = [
        *_horizon_statements(tr, sources),
        *_handling(tr, sources),
        *_fixed_threshold(tr, sources),
        *choice_statements(tr, sources),
        *with_intervals(tr, _definitions(tr, sources, uses), uses),
        *amendment_statements(tr, sources, uses),
        *censoring_statements(tr, sources, uses),
        *design_statements(tr, uses),
        *comparison_statements(tr, sources, uses),
        *split_statements(tr, uses),
        *(each for source in sources for each in _of_marks_or_table(tr, source) if not each.item),
    ]
    in_order = sorted(statements, key=lambda statement: _place(statement.topic, sources[0]))
    sentences = _said_once(tr, [statement.text for statement in in_order])
    sentences += _of_fixed_models(tr, sources, uses)
    sentences.append(_software_sentence(tr, sources))
    return joined(tr, sentences)


def _horizon_statements(tr: Prose, sources: list[Source]) -> Iterator[Statement]:
    """Give the horizon that all the metrics share, if there is one."""
    if not tr.horizon:
        return
    text = tr("Predictions were evaluated at {}.", tr.horizon)
    if any(source.layer.is_over_time for source in sources):
        text = tr("{}, {}", tr("Unless otherwise stated"), continued(text))
    yield Statement(Topic.DATA, text)


def _place(topic: Topic, first: Source) -> Topic:
    """Return where a topic goes. Survival curves follow performance, if that is drawn first."""
    if topic == Topic.SURVIVAL and first.layer.is_of_performance:
        return Topic.RISK_GROUPS
    return topic


def _software_sentence(tr: Translator, sources: list[Source]) -> str:
    """Name this library and those that fitted the models, with their versions."""
    libraries = dict.fromkeys(name for source in sources for name in source.layer.libraries())
    software = [f"{name} {version(name)}" for name in libraries]
    return tr(
        "Analyses were performed with {}.", listed(tr, [*software, f"evalplots {__version__}"])
    )


def _filled(tr: Translator, text: str, items: list[str]) -> str:
    """Return a text with the items in place of its mark for them, if it has one."""
    for mark, join in ((ALL_OF, listed), (ONE_OF, either), (EACH_CLAUSE, coordinated)):
        if mark in text:
            before, _, after = text.partition(mark)
            words = join(tr, items)
            return tr("{0}{1}{2}", before, words if before else opening(words), after)
    return text


def _definitions(
    tr: Translator, sources: list[Source], uses: list[Use]
) -> dict[Statement, list[Source]]:
    """Return the sentences that name and define the metrics, each with the layers it holds for."""
    joining: dict[Statement, list[Statement]] = {}  # by the statement without its item
    layers: dict[Statement, list[Source]] = {}
    for source in sources:
        layer = source.layer
        statements = [each for series in layer.series for each in layer.methods(tr, series)]
        statements += [each for each in _of_marks_or_table(tr, source) if each.item]
        for statement in statements:
            frame = statement._replace(item="", short_text="", introduces=())
            joining.setdefault(frame, []).append(statement)
            layers.setdefault(frame, []).append(source)

    has_unsplit = any(each.layer.is_of_performance and not each.has_splits for each in sources)
    topics_with_intervals = {use.topic for use in intervals_among(uses)}
    definitions = dict.fromkeys(opening_statements(tr, sources, topics_with_intervals), sources)
    for frame, holds_for in layers.items():
        items = list(dict.fromkeys(statement.item for statement in joining[frame]))
        text = _filled(tr, frame.text, items)
        short_texts = {statement.short_text for statement in joining[frame]}
        if len(items) == 1 or len(short_texts) == 1:
            text = joining[frame][0].short_text or text
        if frame.is_of_splits and has_unsplit:
            text = tr("{}, {}", tr("Where indicated"), continued(text))
        introduces = sorted({name for each in joining[frame] for name in each.introduces})
        definitions[frame._replace(text=text, introduces=tuple(introduces))] = holds_for
    return definitions


def _of_marks_or_table(tr: Translator, source: Source) -> Iterator[Statement]:
    """Yield the sentences on what only a figure, or only a table, has."""
    for series in source.layer.series:
        if source.state is None:
            yield from source.layer.methods_of_table(tr, series)
        else:
            yield from source.layer.methods_of_marks(tr, series, source.state)


def _said_once(tr: Translator, sentences: list[str]) -> list[str]:
    """Return the distinct sentences without any that a longer one begins with.

    A clause that extends a sentence must therefore say itself where it holds.
    """
    sentences = list(dict.fromkeys(sentences))
    comma = tr("{}, {}", "", "")

    def is_extended(sentence: str) -> bool:
        openings = (sentence, without_stop(tr, sentence) + comma)
        return any(other != sentence and other.startswith(openings) for other in sentences)

    return [sentence for sentence in sentences if not is_extended(sentence)]


def _with_intervals_defined(tr: Translator, paragraph: str) -> str:
    """Spell out the first mention of confidence intervals."""
    short, in_full = tr("CIs"), tr("confidence intervals (CIs)")
    mention = re.search(rf"(?<![A-Za-z]){short}(?![A-Za-z])", paragraph)
    if mention is None:
        return paragraph
    before, after = paragraph[: mention.start()], paragraph[mention.end() :]
    if tr.lang not in SPACED:  # the spaces were there to part Latin letters from other scripts
        return tr("{} {}", before.rstrip(), in_full) + after.lstrip()
    if before.endswith(". "):
        in_full = opening(in_full)
    return before + in_full + after


def _of_fixed_models(tr: Translator, sources: list[Source], uses: list[Use]) -> Iterator[str]:
    """Say that a model's intervals cover only its test cases, if it has any such intervals."""
    topics = {use.topic for use in uses if not use.is_test}
    has_model = any(source.layer.topic.is_of_models for source in sources)
    is_models_auc = has_model and Topic.DISCRIMINATION in topics  # and not a marker's
    if not (is_models_auc or any(topic.is_of_models for topic in topics)):
        return
    text = tr("CIs for performance metrics do not include uncertainty from model fitting.")
    if any(map(is_over_splits, uses)):
        text = tr("{}, {}", tr("On fixed evaluation sets"), text)
    yield text


def _handling(tr: Translator, sources: list[Source]) -> Iterator[Statement]:
    """Yield the sentences on dropped rows, logits and weights, each with where it holds."""
    for sentence, holds in _HANDLING.items():
        where: list[str] = []
        elsewhere: list[str] = []
        for source in sources:
            every_model = source.layer.cases()
            names = source.names * len(every_model) if len(source.names) == 1 else source.names
            for name, cases in zip(names, every_model, strict=False):
                (where if holds(cases) else elsewhere).append(name)
        is_told_apart = all(where) and set(where).isdisjoint(elsewhere)
        # Logits are converted wherever there are any, so the sentence needs no scope.
        if where and elsewhere and (is_told_apart or sentence != _SOFTMAX):
            text = tr("{}, {}", scope_of(tr, where, elsewhere), continued(tr(sentence)))
            yield Statement(Topic.DATA, text)
        elif where:
            yield Statement(Topic.DATA, tr(sentence))


def _fixed_threshold(tr: Translator, sources: list[Source]) -> Iterator[Statement]:
    """Give the threshold, if there is just one, which nothing chose and every classifier has."""
    layers = [source.layer for source in sources]
    points = points_in(tr, layers)
    cuts = {(named.point.threshold, named.point.direction) for named in points}
    is_fixed = not any(named.has_rule or named.is_of_detections for named in points)
    classifying = [source.layer for source in sources if _classifies(source)]
    if len(cuts) != 1 or not is_fixed or not all(layer.points() for layer in classifying):
        return
    models = {layer.model_of(cases.model) for layer in classifying for cases in layer.cases()}
    for text in cut_sentences(tr, points, models):
        yield Statement(Topic.THRESHOLDS, text)


def _classifies(source: Source) -> bool:
    """Whether a layer has a threshold, or any metric of predicted labels."""
    topics = {topic_of(metric, source.layer) for metric in metrics_shown(source)}
    return bool(source.layer.points()) or Topic.CLASSIFICATION in topics
