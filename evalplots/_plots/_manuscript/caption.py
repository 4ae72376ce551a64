"""A figure's legend."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.layout.slots import titles_of
from evalplots._canvas.state import AxesState, texts_of, title_of
from evalplots._config import LANGUAGES
from evalplots._plots._manuscript.abbreviations import abbreviations_in, spelt_out
from evalplots._plots._manuscript.cases import (
    Subjects,
    design_sentences,
    read_subjects,
    size_sentences,
)
from evalplots._plots._manuscript.heading import heading_sentences
from evalplots._plots._manuscript.leads import (
    KnownNames,
    details,
    model_names,
)
from evalplots._plots._manuscript.openings import (
    has_names,
    joint_opening,
    main_models_of,
    of_one_panel,
    own_title,
    panel_openings,
    shared_titles,
    title_sentences,
)
from evalplots._plots._manuscript.panel_thresholds import thresholds_by_panel
from evalplots._plots._manuscript.panels import (
    as_typed,
    estimates_shown,
    label_in_prose,
    label_of,
    letters_of,
    named_layers,
    panels_of,
)
from evalplots._plots._manuscript.plurals import in_plural
from evalplots._plots._manuscript.surroundings import Surroundings, named_outcomes, names_in_paper
from evalplots._plots._manuscript.thresholds import are_cuts_of_probabilities
from evalplots._plots._shared.citations import without_citations
from evalplots._plots._shared.prose import (
    Prose,
    continued,
    joined,
    models_in_prose,
    without_stop,
)
from evalplots._plots._shared.translations import Translator, speaks_of_cut_offs
from evalplots._typing import Lang
from evalplots._validation import check_choice

Panels = tuple[AxesState, ...]
_SYNONYMS = (("Recall", "Sensitivity"), ("Precision", "PPV"))
_LINKS = {"en": "; ", "zh": "，", "zh-TW": "，"}  # of a panel's opening with its first sentence
_MOST_WORDS_JOINED = 28
_FULL_STOPS = (".", "。", "?", "？", "!", "！")


def caption(
    fig: FigureBase | Axes,
    *,
    title: str | None = None,
    subjects: Subjects = None,
    lang: Lang | None = None,
) -> str:
    """Write a figure's legend from the results that were drawn.

    It says who was studied and how many, what each panel and each mark is, the thresholds, and the
    abbreviations. What several panels share is said once. It cites nothing: `methods` says how the
    numbers came about. Add the sentences for any Axes of your own.

    Parameters
    ----------
    fig : Figure or Axes
        Panels go by the letters of `label_panels`; with none, by their titles or in reading order.
    title : str, optional
        The legend's first sentence. The default for one panel is its own title.
    subjects : str or pair of str, optional
        The people or things that are counted, in the legend's language, such as "patients". A pair
        also names the clusters of `groups=`, as in ``("eyes", "patients")``. Where the figure does
        not know their number, as with scores of cross-validation, give it too: "569 tumours".
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the text. The default is the plot's own.

    Returns
    -------
    str

    See Also
    --------
    evalplots.methods : The paragraph of methods, with citations.
    evalplots.export : Figures, legends, tables and methods in one file.

    Examples
    --------
    >>> ax = ep.plot_confusion_matrix([[70, 10], [5, 15]], classes=["Well", "Ill"], pos_label="Ill")
    >>> ep.caption(ax, subjects="patients")[:53]
    'Confusion matrix for 100 patients; 20 (20%) were ill.'
    """
    check_choice("lang", lang, (None, *LANGUAGES))
    if not isinstance(fig, FigureBase | Axes):
        raise TypeError(f"fig must be a matplotlib Figure or Axes; got {type(fig).__name__}.")
    if not isinstance(title, str | None):
        raise TypeError(f"title must be text; got {type(title).__name__}.")
    return legend_of(fig, title, subjects, lang, Surroundings())


def legend_of(
    fig: FigureBase | Axes,
    title: str | None,
    subjects: Subjects,
    lang: Lang | None,
    around: Surroundings,
) -> str:
    """Write a figure's legend, with what the figures `around` it add to its own."""
    states = panels_of(fig)
    layers = [layer for state in states for layer in state.layers]
    names = read_subjects(subjects, layers)
    language = lang or states[0].lang
    letters = letters_of(fig, states)
    known_names = names_in_paper(states, around)
    models = [name for state in states for name in model_names(state, known_names)]
    is_clinical = speaks_of_cut_offs(states)
    tr = Prose(states[0].number_format, language, is_clinical, names, tuple(models))
    tr = replace(tr, cuts_probabilities=are_cuts_of_probabilities(layers))
    tr = replace(tr, outcomes=(*named_outcomes(states), *around.outcomes))

    sizes = list(size_sentences(tr, states, letters))
    thresholds = thresholds_by_panel(tr, letters, known_names, around.choices)
    sentences = _sentences_by_panels(tr, states, thresholds)
    if len(states) == 1:
        title = title or own_title(tr, states[0], known_names)
        parts = [
            *of_one_panel(replace(tr, heading=title or ""), states[0], known_names, sizes, title),
            *sentences.get(tuple(states), []),
        ]
    else:
        parts = _of_several_panels(tr, states, letters, known_names, sizes, sentences, title)
    body = without_citations(joined(tr, [*parts, *_synonym_sentences(tr, states)]))
    legend = as_typed(joined(tr, [body, _abbreviations(tr, states, body)]))
    if not title:
        return legend
    return joined(tr, [title if title.endswith(_FULL_STOPS) else tr("{}.", title), legend])


def _of_several_panels(
    tr: Prose,
    states: list[AxesState],
    letters: Mapping[AxesState, str],
    known_names: KnownNames,
    sizes: list[str],
    sentences: dict[Panels, list[str]],
    title: str | None,
) -> list[str]:
    """Return a legend's parts: the models and the cases, each panel, and then what panels share."""
    models = main_models_of(states, known_names)
    labels = shared_titles(states, letters)
    titles = list(title_sentences(tr, labels, sizes))

    def openings_after(heading: str) -> dict[AxesState, str]:
        prose = replace(tr, heading=heading)
        if joint := joint_opening(prose, states, letters):
            return dict.fromkeys(states, joint)
        return panel_openings(prose, states, letters, known_names, models, names_titles=not labels)

    # One opening for all panels says what the figure shows, and so needs no heading.
    is_one_opening = len(set(openings_after("").values())) == 1
    heading: list[str] = []
    is_any_other = any(model_names(state, known_names) != models for state in states)
    is_themed = all(named_layers(state)[0].theme(tr) for state in states)
    if not title and ((models and not is_themed) or not is_one_opening):
        heading += heading_sentences(tr, states, known_names, models)
    elif models and is_any_other and not has_names(title, models):
        heading.append(tr("Results are for {}.", models_in_prose(tr, models)))
    openings = openings_after(title or joined(tr, heading))

    # What holds for the cases of all panels follows their numbers.
    shared = sentences.get(tuple(states), [])
    of_cases = [text for text in design_sentences(tr, states[0], states) if text in shared]
    if of_cases:
        sentences = sentences | {tuple(states): [text for text in shared if text not in of_cases]}
    first, *others = _arranged(tr, openings, sentences, letters)
    if is_one_opening:
        return [*heading, first, *titles, *sizes, *of_cases, *others]
    return [*heading, *titles, *sizes, *of_cases, first, *others]


def _sentences_by_panels(
    tr: Prose, states: list[AxesState], thresholds: Mapping[AxesState, list[str]]
) -> dict[Panels, list[str]]:
    """Return each sentence once, under the panels that it holds for."""
    every_estimate = [pair for state in states for pair in estimates_shown(state)]
    panels_of_sentence: dict[str, list[AxesState]] = {}
    for state in states:
        sentences = [
            *design_sentences(tr, state, states),
            *details(tr, state, every_estimate),
            *thresholds[state],
        ]
        for sentence in dict.fromkeys(sentences):
            panels_of_sentence.setdefault(sentence, []).append(state)

    # One panel may have a single P value, and another several of the same kind.
    for sentence in list(panels_of_sentence):
        plural = in_plural(sentence)
        if plural != sentence and plural in panels_of_sentence:
            sharing = {*panels_of_sentence.pop(sentence), *panels_of_sentence[plural]}
            panels_of_sentence[plural] = [state for state in states if state in sharing]

    by_panels: dict[Panels, list[str]] = {}
    for sentence, panels in panels_of_sentence.items():
        text = in_plural(sentence) if len(panels) > 1 else sentence
        by_panels.setdefault(tuple(panels), []).append(text)
    return by_panels


def _arranged(
    tr: Translator,
    openings: dict[AxesState, str],
    sentences: dict[Panels, list[str]],
    letters: Mapping[AxesState, str],
) -> list[str]:
    """Return each panel's opening with its own sentences, and then those that panels share."""
    parts = []
    unsaid = dict(sentences)

    def add(panels: Panels, texts: list[str]) -> None:
        if texts:
            parts.append(f"{label_of(letters, panels)} {joined(tr, texts)}".strip())

    for opening in dict.fromkeys(openings.values()):  # panels that show the same go together
        alike = tuple(state for state in openings if openings[state] == opening)
        if len(alike) == len(openings):  # which needs no label, and starts no list of panels
            parts += [opening, *unsaid.pop(alike, [])]
            break
        add(alike, _with_first_mark(tr, opening, unsaid.pop(alike, [])))
        for state in alike:
            add((state,), unsaid.pop((state,), []))

    for panels in sorted(unsaid, key=len, reverse=True):
        texts = unsaid[panels]
        if not texts:
            continue
        where = label_in_prose(tr, letters, panels)
        if len(panels) == len(openings):
            where = tr("both panels") if len(panels) == 2 else tr("all panels")
        parts.append(tr("In {}, {}", where, continued(joined(tr, texts))))
    return parts


def _with_first_mark(tr: Translator, opening: str, sentences: list[str]) -> list[str]:
    """Return a panel's sentences, of which the first joins its opening if both are short."""
    if tr.lang not in _LINKS or not sentences:
        return [opening, *sentences]
    first, *others = sentences
    link = _LINKS[tr.lang]
    together = without_stop(tr, opening) + link + continued(first)
    if together.count(link) > 1 or len(together.split()) > _MOST_WORDS_JOINED:
        return [opening, *sentences]
    return [together, *others]


def _synonym_sentences(tr: Translator, states: list[AxesState]) -> Iterator[str]:
    """Say that two names are of one metric, where the figure has both."""
    names: set[str] = set()
    for state in states:
        for layer in named_layers(state):
            names |= {metric.label for metric, _ in layer.estimates if not metric.is_users}
    recall, precision = (names.issuperset(pair) for pair in _SYNONYMS)
    if recall and precision:
        yield tr("Recall equals sensitivity, and precision equals PPV.")
    elif recall:
        yield tr("Recall equals sensitivity.")
    elif precision:
        yield tr("Precision equals PPV.")


def _abbreviations(tr: Prose, states: list[AxesState], legend: str) -> str:
    """Return the sentence that defines the abbreviations of the figure, and of its `legend`.

    The user's own words are left out: a variable may be called HR, and a subgroup AP.
    """
    layers = [layer for state in states for layer in named_layers(state)]
    texts = [_without(legend, [tr.subjects or "", *map(title_of, states)])]
    for state in states:
        shown = texts_of(state.ax, with_ticks=named_layers(state)[0].has_headers_on_ticks)
        titles = titles_of(state.ax)
        texts += [text.get_text().replace("/\n", "/") for text in shown if text not in titles]

    users = abbreviations_in(name for layer in layers for name in layer.users_names())
    our_ratios = {ratio for layer in layers for ratio in layer.ratio_abbreviations(tr)}
    used = abbreviations_in(texts) - users - ({"HR", "OR", "RR"} - our_ratios)
    # A draft of the layout may have left some metrics out.
    metrics = [metric for state in states for metric, _ in estimates_shown(state)]
    used |= abbreviations_in(tr.metric(metric) for metric in metrics if not metric.is_users)
    curve = tr("Receiver operating characteristic curve")
    return spelt_out(tr, used, names_roc=curve.casefold() in legend.casefold())


def _without(text: str, phrases: Iterable[str]) -> str:
    """Return a text without these phrases, whatever their case."""
    for phrase in filter(None, phrases):
        text = re.sub(rf"(?<![a-z]){re.escape(phrase)}(?![a-z])", "", text, flags=re.IGNORECASE)
    return text
