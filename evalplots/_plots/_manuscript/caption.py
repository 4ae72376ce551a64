"""A figure's caption."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.state import AxesState, texts_of
from evalplots._config import LANGUAGES
from evalplots._plots._manuscript.abbreviations import spelt_out
from evalplots._plots._manuscript.facts import of_cases, of_thresholds
from evalplots._plots._manuscript.leads import details, lead, model_names
from evalplots._plots._manuscript.methods import Shown, method_sentences, shown_in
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
from evalplots._plots._shared.prose import Prose, continued, joined
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Lang
from evalplots._validation import check_choice

Panels = tuple[AxesState, ...]


def caption(fig: FigureBase | Axes, *, lang: Lang | None = None) -> str:
    """Write a figure's caption from the results that were drawn.

    It says what each panel shows, its cases and thresholds, each method with its citation, and
    the abbreviations. What several panels share is said once. Add your own title before it, and
    the sentences for any Axes of your own.

    Parameters
    ----------
    fig : Figure or Axes
        Panels go by the letters of `label_panels`; with none, by their titles or in reading order.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the text. The default is the plot's own.

    Returns
    -------
    str

    Examples
    --------
    >>> ep.caption(ep.plot_confusion_matrix([[70, 10], [5, 15]], classes=["Well", "Ill"]))[:44]
    'Confusion matrix. Rows are the true classes,'
    """
    check_choice("lang", lang, (None, *LANGUAGES))
    if not isinstance(fig, FigureBase | Axes):
        raise TypeError(f"fig must be a matplotlib Figure or Axes; got {type(fig).__name__}.")
    states = panels_of(fig)
    tr = Prose(states[0].number_format, lang or states[0].lang)
    letters = letters_of(fig, states)
    known_names = names_by_checksum(states)

    openings = {}
    for state in states:
        opening = lead(tr, state, known_names)
        title = title_of(state)
        if len(states) > 1 and title not in ("", letters[state]):
            opening = tr("{}: {}", title, opening)
        openings[state] = opening
    sentences = _sentences_by_panels(tr, states, known_names)

    parts = _arranged(tr, openings, sentences, letters)
    parts += method_sentences(tr, list(_shown_estimates(tr, states, letters)))
    parts.append(_abbreviations(tr, states))
    return as_typed(joined(tr, parts))


def _sentences_by_panels(
    tr: Translator, states: list[AxesState], known_names: Mapping[int | None, str]
) -> dict[Panels, list[str]]:
    """Return each sentence once, under the panels that it holds for."""
    names = {cases.model for state in states for cases in cases_in(state) if cases.sample}
    is_one_model = len(names - {""}) < 2
    panels_of_sentence: dict[str, list[AxesState]] = {}
    for state in states:
        first_model = next(iter(model_names(state, known_names)), "")
        sentences = [
            *details(tr, state),
            *of_cases(tr, state, states),
            *of_thresholds(tr, state, first_model, is_one_model),
        ]
        for sentence in dict.fromkeys(sentences):
            panels_of_sentence.setdefault(sentence, []).append(state)

    by_panels: dict[Panels, list[str]] = {}
    for sentence, panels in panels_of_sentence.items():
        by_panels.setdefault(tuple(panels), []).append(sentence)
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
        add(alike, [opening, *unsaid.pop(alike, [])])
        for state in alike:
            add((state,), unsaid.pop((state,), []))

    for panels, texts in unsaid.items():
        where = label_of(letters, panels)
        if len(panels) == len(openings):
            where = tr("both panels") if len(panels) == 2 else tr("all panels")
        parts.append(tr("In {}, {}", where, continued(joined(tr, texts))))
    return parts


def _shown_estimates(
    tr: Translator, states: list[AxesState], letters: Mapping[AxesState, str]
) -> Iterator[Shown]:
    """Yield the estimates whose intervals can be seen, and whose methods must so be named."""
    for state in states:
        panel = label_of(letters, [state])
        for layer in named_layers(state):
            if layer.shows_intervals(state):
                yield from shown_in(tr, layer.estimates, layer, layer.names, panel)


def _abbreviations(tr: Translator, states: list[AxesState]) -> str:
    """Return the sentence that defines the figure's abbreviations.

    The user's own names are left out, as a variable may be called HR.
    """
    texts = []
    users_names = set()
    our_ratios = set()
    for state in states:
        layers = named_layers(state)
        shown = texts_of(state.ax, with_ticks=layers[0].has_headers_on_ticks)
        texts += [text.get_text() for text in shown]
        users_names |= {name for name, _ in state.series}
        for layer in layers:
            users_names |= set(layer.names)
            our_ratios |= layer.ratio_abbreviations(tr)
    return spelt_out(tr, texts, unless=users_names | ({"HR", "OR", "RR"} - our_ratios))
