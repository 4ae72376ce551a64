"""A figure's caption."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.state import AxesState, texts_of
from evalplots._config import LANGUAGES
from evalplots._plots._manuscript import facts, leads, methods
from evalplots._plots._manuscript.abbreviations import spelt_out
from evalplots._plots._manuscript.panels import (
    as_typed,
    label_of,
    letters_of,
    names_by_checksum,
    panels_of,
    title_of,
)
from evalplots._plots._manuscript.prose import Prose, continued, joined
from evalplots._plots._shared.footnotes import name_in
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Lang
from evalplots._validation import check_choice
from evalplots.metrics import CvScores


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
    letters, names = letters_of(fig, states), names_by_checksum(states)
    is_one_model = len({name for s in states for name, _ in facts.samples_in(s)} - {""}) < 2

    openings: dict[AxesState, str] = {}
    panels: dict[str, list[AxesState]] = {}  # that each sentence holds for
    for state in states:
        models = [name or names.get(s.checksum, "") for name, s in facts.samples_in(state)]
        if isinstance(first := state.results[0], CvScores) and not first.is_search:
            models = [name_in(first, model) for model in first.scores]
        openings[state] = leads.lead(tr, state, list(filter(None, models or state.names)))
        if len(states) > 1 and title_of(state) not in ("", letters[state]):
            openings[state] = tr("{}: {}", title_of(state), openings[state])
        sentences = [*leads.details(tr, state), *facts.of_cases(tr, state, states)]
        sentences += facts.of_thresholds(tr, state, "".join(models[:1]), is_one_model)
        for sentence in dict.fromkeys(sentences):
            panels.setdefault(sentence, []).append(state)

    def take(group: Sequence[AxesState]) -> list[str]:
        found = [sentence for sentence, where in panels.items() if where == list(group)]
        for sentence in found:
            del panels[sentence]
        return found

    parts = []
    for opening in dict.fromkeys(openings.values()):  # panels that show the same go together
        alike = [state for state in states if openings[state] == opening]
        parts.append(f"{label_of(letters, alike)} {joined(tr, [opening, *take(alike)])}".strip())
        for state in alike:
            if own := take([state]):
                parts.append(f"{label_of(letters, [state])} {joined(tr, own)}".strip())
    while panels:
        group = next(iter(panels.values()))
        every = tr("both panels") if len(states) == 2 else tr("all panels")
        where = every if group == states else label_of(letters, group)
        parts.append(tr("In {}, {}", where, continued(joined(tr, take(group)))))
    shown = [each for s in states for each in methods.shown_in(tr, s, label_of(letters, [s]))]
    return as_typed(joined(tr, [*parts, *methods.sentences(tr, shown), _abbreviations(tr, states)]))


def _abbreviations(tr: Translator, states: list[AxesState]) -> str:
    texts = (
        text.get_text()
        for state in states
        for text in texts_of(state.ax, with_ticks=state.spec.kind == "report")
    )
    forests = (state.results[0] for state in states if state.spec.kind == "forest")
    # The user's own names are not ours to spell out, and a variable may well be called HR.
    names = {name for state in states for name in (*state.names, *dict(state.series))}
    names |= {"HR", "OR", "RR"} - {tr.measure(result.measure, short=True) for result in forests}
    return spelt_out(tr, texts, names)
