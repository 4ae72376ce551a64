"""A figure's caption."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.layout.letters import in_reading_order
from evalplots._canvas.layout.plan import plan_of
from evalplots._canvas.state import AxesState, texts_of
from evalplots._config import LANGUAGES
from evalplots._plots._manuscript import facts, leads, methods
from evalplots._plots._manuscript.panels import as_typed, names_by_checksum, panels_of
from evalplots._plots._manuscript.prose import Prose, clauses, continued, joined, listed
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Lang
from evalplots._validation import check_choice

ABBREVIATIONS = {
    "AP": "average precision",
    "AUC": "area under the ROC curve",
    "CI": "confidence interval",
    "ECE": "expected calibration error",
    "EER": "equal error rate",
    "FN": "false negatives",
    "FNR": "false negative rate",
    "FP": "false positives",
    "FPR": "false positive rate",
    "HR": "hazard ratio",
    "ICI": "integrated calibration index",
    "IoU": "intersection over union",
    "IQR": "interquartile range",
    "KS": "Kolmogorov–Smirnov statistic",
    "LR+": "positive likelihood ratio",
    "LR−": "negative likelihood ratio",
    "MCC": "Matthews correlation coefficient",
    "mIoU": "mean intersection over union",
    "NPV": "negative predictive value",
    "O/E": "ratio of observed to expected events",
    "OR": "odds ratio",
    "PPV": "positive predictive value",
    "RR": "risk ratio",
    "SD": "standard deviation",
    "TN": "true negatives",
    "TP": "true positives",
    "TPR": "true positive rate",
}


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
    letters, names = _letters(fig, states), names_by_checksum(states)

    is_one_model = len({name for s in states for name, _ in facts.samples_in(s)} - {""}) < 2
    openings: dict[AxesState, str] = {}
    said: dict[str, list[AxesState]] = {}
    for state in states:
        models = [name or names.get(s.checksum, "") for name, s in facts.samples_in(state)]
        openings[state] = leads.lead(tr, state, list(filter(None, models or state.names)))
        for sentence in (
            *leads.details(tr, state),
            *facts.of_cases(tr, state, states),
            *facts.of_thresholds(tr, state, "".join(models[:1]), is_one_model),
        ):
            said[sentence] = list(dict.fromkeys([*said.get(sentence, ()), state]))

    parts = []
    for opening in dict.fromkeys(openings.values()):  # panels that show the same go together
        alike = [state for state in states if openings[state] == opening]
        for group in dict.fromkeys([tuple(alike), *((state,) for state in alike)]):
            own = [opening] * (group == tuple(alike)) + [s for s in said if tuple(said[s]) == group]
            said = {sentence: where for sentence, where in said.items() if sentence not in own}
            if own:
                label = _label(tr, letters, group)
                parts.append(f"{label} {joined(tr, own)}".strip())
    for group in dict.fromkeys(map(tuple, said.values())):
        shared = continued(joined(tr, (s for s, where in said.items() if tuple(where) == group)))
        label = _label(tr, letters, group)
        parts.append(
            tr("In all panels, {}", shared)
            if len(group) == len(states)
            else tr("In {}, {}", label, shared)
        )
    parts += methods.sentences(tr, letters)
    parts += _abbreviations(tr, states)
    return as_typed(joined(tr, parts))


def _label(tr: Translator, letters: dict[AxesState, str], group: Sequence[AxesState]) -> str:
    """ "(a) and (c)", or "(a)–(d)"."""
    own = list(dict.fromkeys(letters[state] for state in group))
    is_run = (
        len(own) > 2
        and all(len(letter) == 3 for letter in own)
        and [ord(letter[1]) - ord(own[0][1]) for letter in own] == list(range(len(own)))
    )
    return f"{own[0]}–{own[-1]}" if is_run else listed(tr, own)


def _letters(fig: FigureBase | Axes, states: list[AxesState]) -> dict[AxesState, str]:
    if isinstance(fig, Axes):
        return {states[0]: ""}
    drawn, order = plan_of(fig).letters.strings(), in_reading_order(fig)
    titles = {s: s.overrides.original(s.ax.title, "text") for s in states}
    is_titled = all(titles.values()) and len(set(titles.values())) == len(states)
    letters, letter = {}, ""
    for state in states:
        if state.ax in drawn:
            letter = drawn[state.ax].strip("()[]（）.")
        elif is_titled:
            letter = titles[state]
        elif state.ax in order:  # an inset keeps its parent's
            letter = ascii_lowercase[order.index(state.ax) % 26] * (1 + order.index(state.ax) // 26)
        letters[state] = f"({letter})" if letter and len(order) > 1 else ""
    return letters


def _abbreviations(tr: Translator, states: list[AxesState]) -> Iterator[str]:
    """Those that stand in the figure, unless they are the user's own names."""
    texts = (text.get_text() for state in states for text in texts_of(state.ax, with_ticks=False))
    words = set(re.findall(r"O/E|LR[+−]|[A-Za-z]+", " ".join(texts)))
    measures = {
        tr.measure(s.results[0].measure, short=True) for s in states if s.spec.kind == "forest"
    }
    words -= {"HR", "OR", "RR"} - measures  # as for heart rate
    words -= {name for state in states for name in (*state.names, *dict(state.series))}
    found = [
        tr("{}, {}" if tr.lang == "en" else "{}: {}", short, tr(full))
        for short, full in ABBREVIATIONS.items()
        if short in words
    ]
    if found:
        yield tr("{}.", clauses(tr, found))
