"""A figure's legend."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.state import AxesState, texts_of
from evalplots._config import LANGUAGES
from evalplots._plots._manuscript.abbreviations import spelt_out
from evalplots._plots._manuscript.cases import (
    Subjects,
    design_sentences,
    named_cohort,
    read_subjects,
    size_sentences,
)
from evalplots._plots._manuscript.counts import BARE_LABELS
from evalplots._plots._manuscript.inference import names_of_tests, widening_sentences
from evalplots._plots._manuscript.leads import KnownNames, details, lead, model_names
from evalplots._plots._manuscript.panels import (
    as_typed,
    cases_in,
    label_of,
    letters_of,
    named_layers,
    names_by_checksum,
    panels_of,
    title_of,
)
from evalplots._plots._manuscript.thresholds import (
    choice_sentences,
    origins_of,
    points_in,
    threshold_sentences,
)
from evalplots._plots._shared.citations import without_citations
from evalplots._plots._shared.layer import Topic
from evalplots._plots._shared.names import is_noun_phrase, name_in_prose
from evalplots._plots._shared.prose import (
    Prose,
    cohort_in_prose,
    continued,
    each_model_in_prose,
    joined,
    listed,
    models_in_prose,
    without_stop,
)
from evalplots._plots._shared.translations import Translator, speaks_of_cut_offs
from evalplots._typing import Lang
from evalplots._validation import check_choice
from evalplots.metrics import Estimate
from evalplots.metrics._comparison.kinds.base import Metric

Panels = tuple[AxesState, ...]
_ROC = re.compile(r"ROC\s*(curve|曲线|曲線|곡선)")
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
        The legend's first sentence.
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
    names = read_subjects(subjects)
    states = panels_of(fig)
    language = lang or states[0].lang
    letters = letters_of(fig, states)
    known_names = names_by_checksum(states)
    models = [name for state in states for name in model_names(state, known_names)]
    is_clinical = speaks_of_cut_offs(states)
    tr = Prose(states[0].number_format, language, is_clinical, names, tuple(models))

    sizes = list(size_sentences(tr, states, letters))
    sentences = _sentences_by_panels(tr, states, letters, known_names)
    if len(states) == 1:
        parts = [
            *_of_one_panel(tr, states[0], known_names, sizes, title),
            *sentences.get(tuple(states), []),
        ]
    else:
        parts = _of_several_panels(tr, states, letters, known_names, sizes, sentences, title)
    body = without_citations(joined(tr, [*parts, *_synonym_sentences(tr, states)]))
    legend = as_typed(joined(tr, [body, _abbreviations(tr, states, body)]))
    if not title:
        return legend
    return joined(tr, [title if title.endswith(_FULL_STOPS) else tr("{}.", title), legend])


def _of_one_panel(
    tr: Prose, state: AxesState, known_names: KnownNames, sizes: list[str], title: str | None
) -> list[str]:
    """Return what a lone panel shows, and in whom; in English, as one sentence if they fit."""
    layers = named_layers(state)
    is_plain = layers[0].by is None and layers[0].is_said_by_subject
    bare = tr(layers[0].subject) if is_plain else lead(tr, state, known_names, names_models=False)
    if title and _is_said_by(tr, title, bare):
        return sizes
    names_models = not _has_names(title, model_names(state, known_names))
    opening = lead(tr, state, known_names, names_models=names_models)
    cohort = named_cohort(tr, [state])
    if tr.lang != "en":
        return [tr("The figure shows {}", opening) if title else opening, *sizes]
    if not cohort or len({layer.by for layer in layers}) > 1:
        return [opening, *sizes]
    subject = without_stop(tr, opening)
    if subject.endswith((" plot", " matrix", " chart")):
        return [f"{subject} for {cohort}."]
    is_crowded = " in " in subject or ", for " in subject
    return [f"{subject}, based on {cohort}." if is_crowded else f"{subject} in {cohort}."]


def _has_names(title: str | None, names: list[str]) -> bool:
    """Whether the user's title holds all of these names."""
    # Only Latin letters mark off a word, as Chinese has no spaces.
    words = [rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])" for name in names]
    return title is not None and all(re.search(word, title, re.IGNORECASE) for word in words)


def _is_said_by(tr: Translator, title: str, opening: str) -> bool:
    """Whether the user's title already holds a panel's opening, also as "ROC curve"."""
    in_full = _ROC.sub(tr("Receiver operating characteristic curve"), title)
    return opening.rstrip("s.。").casefold() in in_full.casefold()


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
    models = _main_models(states, known_names)
    is_any_other = any(model_names(state, known_names) != models for state in states)
    parts: list[str] = []
    if not title:
        parts += _heading(tr, states, models)
    elif models and is_any_other and not _has_names(title, models):
        parts.append(tr("Results are for {}.", models_in_prose(tr, models)))
    openings = _openings(tr, states, letters, known_names, models)

    # What holds for the cases of all panels follows their numbers.
    shared = sentences.get(tuple(states), [])
    of_cases = [text for text in design_sentences(tr, states[0], states) if text in shared]
    if of_cases:
        sentences = sentences | {tuple(states): [text for text in shared if text not in of_cases]}
    first, *others = _arranged(tr, openings, sentences, letters)
    if len(set(openings.values())) == 1:  # which then says what the whole figure shows
        return [*parts, first, *sizes, *of_cases, *others]
    return [*parts, *sizes, *of_cases, first, *others]


def _openings(
    tr: Translator,
    states: list[AxesState],
    letters: Mapping[AxesState, str],
    known_names: KnownNames,
    main_models: list[str],
) -> dict[AxesState, str]:
    """Return each panel's opening with its title. Panels that differ only in title share one."""
    panels_by_lead: dict[str, list[AxesState]] = {}
    for state in states:
        names_models = model_names(state, known_names) != main_models
        panels_by_lead.setdefault(
            lead(tr, state, known_names, names_models=names_models), []
        ).append(state)

    openings: dict[AxesState, str] = {}
    for text, panels in panels_by_lead.items():
        titles = [_title_to_say(panel, letters[panel], text) for panel in panels]
        if len(set(titles)) == len(panels) > 1 and all(titles):
            openings |= dict.fromkeys(panels, _with_titles(tr, text, panels, letters))
            continue
        for panel, title in zip(panels, titles, strict=True):
            openings[panel] = tr("{}: {}", title, continued(text)) if title else text
    return {state: openings[state] for state in states}


def _title_to_say(state: AxesState, letter: str, opening: str) -> str:
    """Return a panel's title, unless its label or its opening has those words already."""
    title = title_of(state)
    is_said = title == letter or _has_names(opening, [title])
    return title if named_layers(state)[0].is_title_in_legend and not is_said else ""


def _with_titles(
    tr: Translator, opening: str, panels: list[AxesState], letters: Mapping[AxesState, str]
) -> str:
    """Return an opening such as "ROC curves for the training set (a) and the test set (b)."."""
    if tr.lang != "en":
        keys = [tr("{0}, {1}", letters[panel], title_of(panel)) for panel in panels]
        return tr("{}.", tr("{}: {}", without_stop(tr, opening), tr("{}, {}", "", "").join(keys)))
    titles = [cohort_in_prose(tr, title_of(panel)) for panel in panels]
    names = each_model_in_prose(tr, titles)
    places = [
        tr("{} ({})", name, letters[panel]) for name, panel in zip(names, panels, strict=True)
    ]
    return tr("{}.", tr("{0}, for {1}", without_stop(tr, opening), listed(tr, places)))


def _main_models(states: list[AxesState], known_names: KnownNames) -> list[str]:
    """Return the models that most panels show, if no panel has any other; otherwise none."""
    by_panel = [model_names(state, known_names) for state in states]
    models = max(by_panel, key=len)
    has_all = all(names and set(names) <= set(models) for names in by_panel)
    return models if has_all and by_panel.count(models) > len(states) / 2 else []


def _heading(tr: Translator, states: list[AxesState], models: list[str]) -> Iterator[str]:
    """Yield a first sentence for a figure of several panels to which the user gave none."""
    if models:
        yield tr("Results for {}.", models_in_prose(tr, models))
    elif outcome := _outcome_of(tr, states):
        yield tr("Predictive performance for {}.", outcome)
    elif any(named_layers(state)[0].is_of_performance for state in states):
        yield tr("Model performance.")
    elif all(named_layers(state)[0].topic == Topic.RATIOS for state in states):
        yield tr("Associations with the outcome.")


def _outcome_of(tr: Translator, states: list[AxesState]) -> str:
    """Return the name of what the panels' models predict, if it is one, and fits a sentence."""
    judging = [state for state in states if named_layers(state)[0].is_of_performance]
    samples = [cases.sample for state in judging for cases in cases_in(state) if cases.sample]
    names = {sample.horizon.event_name if sample.horizon else sample.positive for sample in samples}
    match list(names - {None, *BARE_LABELS}):
        case [str() as name] if is_noun_phrase(name) or (tr.lang != "en" and not name.isascii()):
            return name_in_prose(tr, name)
    return ""


def _sentences_by_panels(
    tr: Prose, states: list[AxesState], letters: Mapping[AxesState, str], known: KnownNames
) -> dict[Panels, list[str]]:
    """Return each sentence once, under the panels that it holds for."""
    thresholds = _threshold_sentences(tr, states, letters, known)
    # Panels with different tests can share their sentence on P values if it names none.
    names_tests = (
        len({name for state in states for name in names_of_tests(tr, _shown_in(state))}) == 1
    )
    panels_of_sentence: dict[str, list[AxesState]] = {}
    for state in states:
        sentences = [
            *design_sentences(tr, state, states),
            *details(tr, state, names_tests=names_tests),
            *thresholds[state],
        ]
        for sentence in dict.fromkeys(sentences):
            panels_of_sentence.setdefault(sentence, []).append(state)

    by_panels: dict[Panels, list[str]] = {}
    for sentence, panels in panels_of_sentence.items():
        by_panels.setdefault(tuple(panels), []).append(sentence)
    return by_panels


def _threshold_sentences(
    tr: Translator, states: list[AxesState], letters: Mapping[AxesState, str], known: KnownNames
) -> dict[AxesState, list[str]]:
    """Return each panel's sentences on its thresholds, and on how they were chosen."""
    points = {}
    places = []
    for state in states:
        first_model = next(iter(model_names(state, known)), "")
        points[state] = points_in(tr, named_layers(state), unnamed=first_model)
        panel = label_of(letters, [state])
        is_one_curve = len(points[state]) == 1
        places += [(panel if is_one_curve else named.model, [named]) for named in points[state]]
    origins = origins_of(places)
    shown = [pair for state in states for pair in _shown_in(state)]
    every_point = [named for _, (named,) in places]
    widening = list(widening_sentences(tr, shown, every_point))

    # Panels that cut the same models can share a sentence, if it names them wherever one needs to.
    cut_models = {state: {named.model for named in points[state]} for state in states}
    sentences = {}
    for state in states:
        alike = [other for other in states if cut_models[other] == cut_models[state]]
        models = {name for other in alike for name in model_names(other, known)}
        sentences[state] = threshold_sentences(tr, points[state], models, origins)
        if any(choice_sentences(tr, points[state], origins)):
            sentences[state] += widening
    return sentences


def _shown_in(state: AxesState) -> Iterator[tuple[Metric, Estimate]]:
    """Yield the estimates of a panel whose intervals can be seen."""
    for layer in named_layers(state):
        if layer.shows_intervals(state):
            yield from layer.estimates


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
        if len(alike) == len(openings):  # which needs no label
            parts += [opening, *unsaid.pop(alike, [])]
        else:
            add(alike, _with_first_mark(tr, opening, unsaid.pop(alike, [])))
        for state in alike:
            add((state,), unsaid.pop((state,), []))

    for panels in sorted(unsaid, key=len, reverse=True):
        texts = unsaid[panels]
        if not texts:
            continue
        where = label_of(letters, panels)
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


def _abbreviations(tr: Translator, states: list[AxesState], legend: str) -> str:
    """Return the sentence that defines the abbreviations of the figure, and of its `legend`.

    The user's own names are left out, as a variable may be called HR.
    """
    texts = [legend.replace("CIs", "CI")]
    users_names = set()
    our_ratios = set()
    for state in states:
        layers = named_layers(state)
        shown = texts_of(state.ax, with_ticks=layers[0].has_headers_on_ticks)
        texts += [text.get_text().replace("/\n", "/") for text in shown]
        users_names |= {name for name, _ in state.series}
        for layer in layers:
            users_names |= set(layer.names)
            if layer.shows_intervals(state):  # a draft of the layout may have left some out
                texts += [tr.metric(metric) for metric, _ in layer.estimates if not metric.is_users]
            our_ratios |= layer.ratio_abbreviations(tr)
    return spelt_out(tr, texts, unless=users_names | ({"HR", "OR", "RR"} - our_ratios))
