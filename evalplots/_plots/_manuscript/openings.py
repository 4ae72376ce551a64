"""How a legend and each of its panels open, given the user's titles."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from evalplots._canvas.state import AxesState, title_of
from evalplots._plots._manuscript.cases import (
    named_cohort,
)
from evalplots._plots._manuscript.counts import contrast_in_words
from evalplots._plots._manuscript.heading import have_one_outcome, outcome_of
from evalplots._plots._manuscript.leads import KnownNames, lead, model_names
from evalplots._plots._manuscript.panels import (
    label_of,
    named_layers,
)
from evalplots._plots._shared.layer import Topic
from evalplots._plots._shared.names import (
    is_proper,
    split_unit,
    variable_in_prose,
)
from evalplots._plots._shared.prose import (
    Prose,
    clauses,
    cohort_in_prose,
    continued,
    coordinated,
    each_model_in_prose,
    is_cohort,
    listed,
    models_in_prose,
    without_stop,
)
from evalplots._plots._shared.translations import Translator

_ROC = re.compile(r"ROC\s*(curve|曲线|曲線|곡선)")
_ONLY_AN_ENDPOINT = re.compile(r"Time to \w+|OS|[DEPR]FS")  # which an opening has in other words
_SENTENCE_CASE = re.compile("[A-Z][a-z]+ [a-z<>≤≥]")


def of_one_panel(
    tr: Prose, state: AxesState, known_names: KnownNames, sizes: list[str], title: str | None
) -> list[str]:
    """Return what a lone panel shows, and in whom; in English, as one sentence if they fit."""
    layers = named_layers(state)
    is_plain = layers[0].by is None and layers[0].is_said_by_subject
    bare = tr(layers[0].subject) if is_plain else lead(tr, state, known_names, names_models=False)
    if title and _is_said_by(tr, title, bare):
        return sizes
    names_models = not has_names(title, model_names(state, known_names))
    opening = lead(tr, state, known_names, names_models=names_models)
    if not title and (with_task := _opening_with_task(tr, state, known_names)):
        return [with_task, *sizes]
    cohort = named_cohort(tr, [state])
    if tr.lang != "en":
        needs_verb = title and not without_stop(tr, opening).endswith(("图", "圖", "図"))
        return [tr("The figure shows {}", opening) if needs_verb else opening, *sizes]
    if not cohort or len({(layer.by, layer.theme(tr)) for layer in layers}) > 1:
        return [opening, *sizes]
    subject = without_stop(tr, opening)
    if subject.endswith((" plot", " matrix", " chart")):
        return [f"{subject} for {cohort}."]
    is_crowded = any(words in subject for words in (" in ", ", for ", " plot of ", " for optimism"))
    return [opening, *sizes] if is_crowded else [f"{subject} in {cohort}."]


def _opening_with_task(tr: Prose, state: AxesState, known_names: KnownNames) -> str:
    """Return an opening that says what the curves tell apart or predict; "" if that is unknown."""
    layers = named_layers(state)
    contrast = contrast_in_words(tr, [sample for layer in layers for sample in layer.samples()])
    if not contrast and tr.lang.startswith("zh") and (outcome := outcome_of(tr, [state])):
        contrast = tr("predicting {}", outcome)  # English names the outcome with its count
    are_plain = all(layer.topic == Topic.DISCRIMINATION and layer.by is None for layer in layers)
    if not (contrast and are_plain and have_one_outcome([state])):
        return ""
    curves = without_stop(tr, lead(tr, state, known_names, names_models=False))
    if models := model_names(state, known_names):
        return tr("{}.", tr("{0} for {1} in {2}", curves, models_in_prose(tr, models), contrast))
    return tr("{}.", tr("{0} for {1}", curves, contrast))


def own_title(tr: Prose, state: AxesState, known_names: KnownNames) -> str | None:
    """Return a lone panel's title as that of its legend, unless its opening has those words."""
    opening = lead(tr, state, known_names, names_models=True)
    title = _title_to_say(state, "", opening)
    return title if title and "$" not in title else None  # a formula is no plain text


def has_names(title: str | None, names: list[str]) -> bool:
    """Whether the user's title holds all of these names."""
    # Only Latin letters mark off a word, as Chinese has no spaces.
    words = [rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])" for name in names]
    return title is not None and all(re.search(word, title, re.IGNORECASE) for word in words)


def _is_said_by(tr: Translator, title: str, opening: str) -> bool:
    """Whether the user's title already holds a panel's opening, also as "ROC curve"."""
    in_full = _ROC.sub(tr("Receiver operating characteristic curve"), title)
    return opening.rstrip("s.。").casefold() in in_full.casefold()


def shared_titles(states: list[AxesState], letters: Mapping[AxesState, str]) -> dict[str, str]:
    """Return the label of each title's panels, if each heads several, as a cohort's does."""
    panels_by_title: dict[str, list[AxesState]] = {}
    for state in states:
        panels_by_title.setdefault(_title_to_say(state, letters[state], ""), []).append(state)
    are_shared = all(len(panels) > 1 for panels in panels_by_title.values())
    if len(panels_by_title) < 2 or not (all(panels_by_title) and are_shared):
        return {}
    return {title: label_of(letters, panels) for title, panels in panels_by_title.items()}


def title_sentences(tr: Translator, titles: Mapping[str, str], sizes: list[str]) -> Iterator[str]:
    """Say which panels have each of the shared `titles`, unless the sentences on sizes do."""
    size_text = " ".join(sizes)
    if all(is_cohort(title) and label in size_text for title, label in titles.items()):
        return
    names = each_model_in_prose(tr, (cohort_in_prose(tr, title) for title in titles))
    keys = (tr("{1} in {0}", *pair) for pair in zip(titles.values(), names, strict=True))
    yield tr("The panels show {}.", coordinated(tr, keys))


def joint_opening(tr: Translator, states: list[AxesState], letters: Mapping[AxesState, str]) -> str:
    """Return one opening that tells all panels apart, if their layers have one; otherwise ""."""
    if any(len(state.layers) > 1 for state in states):
        return ""
    panels = [(letters[state], named_layers(state)[0]) for state in states]
    opening = panels[0][1].joint_title(tr, panels)
    titles = [_title_to_say(state, "", opening) for state in states]
    has_every_title = all(_ONLY_AN_ENDPOINT.fullmatch(title) for title in titles if title)
    # A panel with no letter goes by its title, which would then stand twice.
    has_letters = all(letters[state] != title_of(state) for state in states)
    return tr("{}.", opening) if opening and has_every_title and has_letters else ""


def panel_openings(
    tr: Prose,
    states: list[AxesState],
    letters: Mapping[AxesState, str],
    known_names: KnownNames,
    main_models: list[str],
    *,
    names_titles: bool,
) -> dict[AxesState, str]:
    """Return each panel's opening with its title. Panels that differ only in title share one."""

    has_outcome = bool(outcome_of(tr, states))  # which the legend then has named already

    def lead_of(state: AxesState, is_plural: bool) -> str:
        layer = named_layers(state)[0]
        if has_outcome and layer.is_said_by_subject:
            return tr("{}.", tr(layer.subject))
        models = model_names(state, known_names)
        are_in_heading = set(models) == set(tr.models) and has_names(tr.heading, models)
        names_models = models != main_models and not are_in_heading
        return lead(tr, state, known_names, names_models=names_models, is_plural=is_plural)

    panels_by_lead: dict[str, list[AxesState]] = {}
    for state in states:
        panels_by_lead.setdefault(lead_of(state, is_plural=False), []).append(state)

    # Where one title only repeats its panel's opening, the others are such headings too.
    is_any_repeated = any(
        title_of(panels[0]) and has_names(text, [title_of(panels[0])])
        for text, panels in panels_by_lead.items()
    )
    is_one_kind = len({type(named_layers(state)[0]) for state in states}) == 1
    if is_any_repeated and is_one_kind and len(panels_by_lead) == len(states):
        names_titles = False

    openings: dict[AxesState, str] = {}
    for text, panels in panels_by_lead.items():
        titles = [_title_to_say(panel, letters[panel], text) for panel in panels]
        shared = lead_of(panels[0], is_plural=len(panels) > 1)
        if not (names_titles and any(titles)):
            openings |= dict.fromkeys(panels, shared)
        elif len(set(titles)) == len(panels) > 1 and all(titles):
            openings |= dict.fromkeys(panels, _with_titles(tr, shared, panels, letters))
        else:
            for panel, title in zip(panels, titles, strict=True):
                openings[panel] = _with_title(tr, text, title)
    return {state: openings[state] for state in states}


def _with_title(tr: Prose, opening: str, title: str) -> str:
    """Return a panel's opening with its title, if any: as a label, unless it names a model."""
    if not title:
        return opening
    if title in tr.models and not any(has_names(opening, [name]) for name in tr.models):
        model = models_in_prose(tr, [title])
        return tr("{}.", tr("{0} for {1}", without_stop(tr, opening), model))
    return tr("{}: {}", title, continued(opening))


def _title_to_say(state: AxesState, letter: str, opening: str) -> str:
    """Return a panel's title, unless its label or its opening has those words already."""
    title = title_of(state)
    is_said = title == letter or has_names(opening, [split_unit(title)[0]])
    return title if named_layers(state)[0].is_title_in_legend and not is_said else ""


def _with_titles(
    tr: Translator, opening: str, panels: list[AxesState], letters: Mapping[AxesState, str]
) -> str:
    """Return an opening such as "ROC curves for the training set (a) and the test set (b)."."""
    if tr.lang != "en":
        keys = [tr("{0}, {1}", letters[panel], title_of(panel)) for panel in panels]
        return tr("{}.", tr("{}: {}", without_stop(tr, opening), tr("{}, {}", "", "").join(keys)))
    titles = [_title_in_prose(tr, title_of(panel)) for panel in panels]
    names = each_model_in_prose(tr, titles)
    if any(map(_reads_as_heading, names)):
        keys = [f"({letters[panel]}) {title_of(panel)}" for panel in panels]
        return f"{without_stop(tr, opening)}: {clauses(tr, keys)}."
    places = [
        tr("{} ({})", name, letters[panel]) for name, panel in zip(names, panels, strict=True)
    ]
    form = "{0}, for {1}" if " for " in opening else "{0} for {1}"
    return tr("{}.", tr(form, without_stop(tr, opening), listed(tr, places)))


def _reads_as_heading(name: str) -> bool:
    """Whether a name is a phrase that kept its capital, as "More than four nodes" does."""
    return bool(_SENTENCE_CASE.match(name)) and not is_proper(name)


def _title_in_prose(tr: Translator, title: str) -> str:
    """Return a panel's title for the middle of a sentence, if it is a cohort or an endpoint."""
    is_endpoint = title.endswith((" survival", " mortality"))
    return variable_in_prose(tr, title) if is_endpoint else cohort_in_prose(tr, title)


def main_models_of(states: list[AxesState], known_names: KnownNames) -> list[str]:
    """Return the models that most panels show, if no panel has any other; otherwise none."""
    by_panel = [model_names(state, known_names) for state in states]
    models = max(by_panel, key=len)
    has_all = all(names and set(names) <= set(models) for names in by_panel)
    return models if has_all and by_panel.count(models) > len(states) / 2 else []
