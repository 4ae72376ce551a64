"""What forests and effect curves say of their ratios, and of the models behind them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from evalplots._plots._effects.splines import read_spline
from evalplots._plots._shared.layer import ALL_OF, ONE_OF, Statement, Topic
from evalplots._plots._shared.names import (
    BARE_LABELS,
    BARE_OUTCOMES,
    is_condition,
    is_known_event,
    is_noun_phrase,
    variable_in_prose,
    variables_in_prose,
)
from evalplots._plots._shared.prose import (
    cohort_in_prose,
    continued,
    is_cohort,
    listed,
    models_in_prose,
    opening,
    plural,
    without_stop,
)
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Effects
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._effects.fit import Design, shared_kind

_WITH_UNIT = re.compile(
    r"(?P<name>.+?)(?: \(|\s*（)(?P<in_brackets>.+)[)）]|"
    r"(?P<before>.+)[,，] ?(?P<after_comma>\S+|\S*/.+|[×x] ?10.+)"
)
_TRANSFORMED = re.compile(  # in the place of a unit, as in "Nodes (log)"
    r"(?i)[(（,，].*(?:(?<![a-z])(?:log|ln|sqrt)(?![a-z])|logarithm|square[d ]|对数|對數|平方)"
)
_TRANSFORMS = {
    "log": "natural logarithm",
    "log2": "base-2 logarithm",
    "log10": "base-10 logarithm",
    "sqrt": "square root",
}
_MOST_LISTED = 15  # of a model's variables


def ratio_metric(measure: str) -> Metric:
    """The metric of a measure such as "odds ratio"."""
    return Metric(measure, measure.capitalize(), better=None, printed_as="ratio")


def is_of_rates(measure: str) -> bool:
    """Whether a ratio is of hazards, rates or means, and not of the cases that have an event."""
    return measure not in ("odds ratio", "risk ratio")


def ratio_title(
    tr: Translator, result: Any, is_several: bool, designs: Iterable[Design] = ()
) -> str:
    """Write an opening such as "Odds ratios for death, estimated by logistic regression"."""
    measure = result.measure.capitalize()
    subject = plural(tr, measure) if is_several else tr(measure)
    subject = with_outcome(tr, subject, named_outcome(result.event, designs))
    if getattr(result, "interactions", None):
        subject = tr("Subgroup {}", continued(subject))
    if has_arms_in_title(tr, result):
        unexposed, exposed = result._arms
        subject = tr("{} ({} versus {})", subject, exposed, unexposed)
    if kind := shared_kind(designs):
        return tr("{}, estimated by {}", subject, tr(kind))
    return subject


def has_arms_in_title(tr: Translator, result: Any) -> bool:
    """Whether a forest's opening names its two arms, which in English have a sentence."""
    return tr.lang != "en" and isinstance(result, Effects) and _are_arms_named(result)


def _are_arms_named(forest: Effects) -> bool:
    """Whether a forest compares two arms that have words for names, unlike "smoker = 1"."""
    return bool(forest._arms) and all(arm and " = " not in arm for arm in forest._arms or ())


def risk_factor_title(tr: Translator, forest: Effects) -> str:
    """Return the title that Chinese papers give to a model's forest; "" for any other forest."""
    designs = list(forest._designs.values())
    outcome = named_outcome(forest.event, designs)
    if not (outcome and shared_kind(designs)):
        return ""
    if len(designs) == 1 and _is_adjusted(designs[0]):
        regression = tr("multivariable {}", tr(shared_kind(designs)))
    elif len(designs) == 2 and _has_crude_and_adjusted(designs):
        regression = tr("univariable and multivariable {}", tr(shared_kind(designs)))
    else:
        return ""
    return tr("Forest plot of {} for {}", regression, outcome)


def with_outcome(tr: Translator, subject: str, outcome: str, form: str = "{0} for {1}") -> str:
    """Return words such as "Odds ratios for death". A name that may be no noun goes in brackets."""
    if not outcome:
        return subject
    if tr.lang == "en" and not is_noun_phrase(outcome):
        return tr("{} (outcome: {})", subject, outcome)
    return tr(form, subject, variable_in_prose(tr, outcome))


def named_outcome(event: str | None, designs: Iterable[Design]) -> str:
    """Return the user's name for the models' outcome, their `event`, or a telling column's name."""
    designs = list(designs)
    given = {design.event_name for design in designs}
    if len(given) == 1 and all(given):
        return _renamed(event, designs[0])
    if event:
        return event
    columns = {_outcome_of(design) for design in designs}
    name = columns.pop() if len(columns) == 1 else ""
    return name if name.isalpha() and name.casefold() not in BARE_OUTCOMES else ""


def _renamed(event: str | None, design: Design) -> str:
    """Return the user's name for an outcome, with the level if the model is of another than 1."""
    if not event or event == design.outcome or design.is_ordinal:
        return design.event_name
    level = event.removeprefix(f"{design.outcome} = ")
    if level == event:  # another column, such as that of the failures
        return event
    if level in BARE_LABELS or level.casefold() == design.event_name.casefold():
        return design.event_name
    return f"{design.event_name} = {level}"


def _outcome_of(design: Design) -> str:
    """Return a model's outcome. A Cox model's column of flags seldom has the name of its event."""
    is_event = (
        is_known_event(design.outcome) or is_condition(design.outcome) or "死亡" in design.outcome
    )
    return design.outcome if is_event or "Cox" not in design.kind else ""


def zero_cell_sentence(tr: Translator) -> str:
    """Say that 0.5 was added to the cells of a table."""
    return tr("A cell was zero, so {} was added to each.", tr.plain(0.5))


def wald_statement(tr: Translator, measure: str) -> Statement:
    """Return what the Methods say of Wald's tests of ratios."""
    ratios = continued(plural(tr, measure.capitalize()))
    return Statement(Topic.RATIOS, tr("P values for {} were from two-sided Wald tests.", ratios))


def transform_sentence(tr: Translator, column: str, name: str, terms: Sequence[str]) -> str:
    """Say how a formula's `terms` bring in a `column`, whose name in prose is `name`."""
    code = [re.sub(r"^I\((.*)\)$", r"\1", term).replace("np.", "") for term in terms]
    for function, words in _TRANSFORMS.items():
        if code == [f"{function}({column})"]:
            return tr("{} entered the model as its {}.", opening(name), tr(words))
    written = [_formula_in_words(tr, term, column, name) for term in code]
    return tr("The association with {} was modelled as {}.", name, " + ".join(written))


def _formula_in_words(tr: Translator, term: str, column: str, name: str) -> str:
    """Return a term as a paper writes it: a spline in words, and others with the user's name."""
    if spline := read_spline(term):
        return spline.in_words(tr)
    term = re.sub(r"log1p\(([^()]*)\)", r"log(\1 + 1)", term)
    term = re.sub(r" ?\*\* ?2\b(?!\.)", "²", term)
    return re.sub(rf"(?<![\w.]){re.escape(column)}(?![A-Za-z0-9_(])", lambda _: name, term)


def name_and_unit(label: str) -> tuple[str, str]:
    """Split a label such as "Age (years)" or "Age, years". The unit is "" if there is none."""
    parts = _WITH_UNIT.fullmatch(label)
    if parts is None:
        return label, ""
    return parts["name"] or parts["before"], parts["in_brackets"] or parts["after_comma"]


def kind_statements(tr: Translator, measure: str, designs: Iterable[Design]) -> Iterator[Statement]:
    """Yield what the Methods say of the kind of regression behind these ratios."""
    designs = list(designs)
    kind = shared_kind(designs)
    if not kind:
        return
    regression = tr(kind)
    if _has_crude_and_adjusted(designs):
        regression = tr("univariable and multivariable {}", regression)
    ratios = plural(tr, measure.capitalize())
    yield Statement(Topic.RATIOS, tr("{} were estimated by {}.", ratios, regression), (measure,))
    yield from tie_statements(tr, designs, Topic.RATIOS)


def tie_statements(tr: Translator, designs: Iterable[Design], topic: Topic) -> Iterator[Statement]:
    """Yield what the Methods say of how Cox models treat equal times."""
    for design in designs:
        if design.ties:
            text = tr("Tied event times were handled by {}.", ONE_OF)
            yield Statement(topic, text, item=tr("{}'s method", design.ties))


def _is_crude(design: Design) -> bool:
    """Whether each of several variables has a fit of its own."""
    return 1 < design.fits == len(design.variables)


def _is_adjusted(design: Design) -> bool:
    """Whether one fit has several variables, and all of them may be drawn."""
    return 1 == design.fits < len(design.variables) and design.term is None


def _has_crude_and_adjusted(designs: Collection[Design]) -> bool:
    """Whether these are both univariable and multivariable models."""
    return any(map(_is_crude, designs)) and any(map(_is_adjusted, designs))


def designs_of(forest: Effects) -> dict[str | None, Design]:
    """Return a forest's designs, each with its variables in the order in which they first come."""
    every_variable = [name for design in forest._designs.values() for name in design.variables]
    return {
        model: replace(design, variables=tuple(sorted(design.variables, key=every_variable.index)))
        for model, design in forest._designs.items()
    }


def adjustment_statements(tr: Translator, forest: Effects) -> Iterator[Statement]:
    """Yield what the Methods say of the variables in a forest's models."""
    designs = designs_of(forest)
    adjusted = {model: design for model, design in designs.items() if _is_adjusted(design)}
    for model, design in designs.items():
        name = str(model) if len(adjusted) > 1 else ""
        structure = structure_in_words(tr, design)
        if model in adjusted:
            yield _model_statement(tr, design, name, named_outcome(forest.event, [design]))
        elif structure and design.variables and design.term is None:
            text = tr("Between them, the separate models had {}.", structure)
            if design.fits == 1:
                which = variables_in_words(tr, design.variables)
                if len(designs) > 1:
                    which = models_in_prose(tr, [str(model)])
                text = tr("For {}, the model was fitted with {}.", which, structure)
            yield Statement(Topic.RATIOS, text)
    if forest.interactions and all(forest.interactions):
        yield Statement(Topic.RATIOS, _subgroups_sentence(tr, forest))
    for design in designs.values():
        if design.term is not None:
            yield Statement(Topic.RATIOS, _row_model_sentence(tr, design, forest))


def _subgroups_sentence(tr: Translator, forest: Effects) -> str:
    """Say what makes a forest's subgroups and, if that is known, what is compared in each."""
    designs = forest._designs.values()
    variables = variables_in_words(tr, list(forest.interactions))
    text = tr("Subgroups were defined by {}.", variables)
    outcome = named_outcome(forest.event, designs)
    if _are_arms_named(forest) and outcome and (tr.lang != "en" or is_noun_phrase(outcome)):
        unexposed, exposed, outcome = variables_in_prose(tr, [*(forest._arms or ()), outcome])
        sentence = "{0}, and the risk of {3} was compared between {1} and {2}."
        if forest.measure == "hazard ratio":
            sentence = "{0}, and the hazard of {3} was compared between {1} and {2}."
        return tr(sentence, without_stop(tr, text), exposed, unexposed, outcome)
    for design in designs:
        if design.term is not None:
            exposure, _ = design.term
            sentence = "The association with {} was estimated in subgroups defined by {}."
            return tr(sentence, variables_in_words(tr, [exposure]), variables)
    return text


def _model_statement(tr: Translator, design: Design, name: str, outcome: str) -> Statement:
    """Say in one sentence what a multivariable model holds. `name` tells it from others."""
    terms = variables_in_words(tr, design.variables)
    if structure := structure_in_words(tr, design):
        terms = tr("{}, with {}", terms, structure)
    if is_cohort(name):
        text = tr("In {}, the model included {}.", cohort_in_prose(tr, name), terms)
        return Statement(Topic.RATIOS, text)
    if tr.lang == "en" and name.lower() in ("adjusted", "multivariable", "multivariate"):
        name += " model"
    if name:
        text = tr("{} included {}.", opening(models_in_prose(tr, [name])), terms)
        return Statement(Topic.RATIOS, text)
    if not outcome or (tr.lang == "en" and not is_noun_phrase(outcome)):
        return Statement(Topic.RATIOS, tr("A multivariable model included {}.", terms))

    # Another figure may have another model of this outcome.
    outcome = variable_in_prose(tr, outcome)
    return Statement(
        Topic.RATIOS,
        tr("Separate multivariable models for {} included {}.", outcome, ALL_OF),
        item=tr("({})", terms),
        short_text=tr("The multivariable model for {} included {}.", outcome, terms),
    )


def structure_in_words(tr: Translator, design: Design) -> str:
    """Return a model's nonlinear terms, interactions and strata as a list in prose, or ""."""
    parts = []
    if design.nonlinear:
        parts.append(tr("nonlinear terms for {}", variables_in_words(tr, design.nonlinear)))
    if design.products:
        parts.append(_interactions(tr, design))
    if design.strata:
        parts.append(tr("stratification by {}", variables_in_words(tr, design.strata)))
    elif design.is_stratified:
        parts.append(tr("stratification"))
    return listed(tr, parts) if parts else ""


def _interactions(tr: Translator, design: Design) -> str:
    """Return words such as "the interaction age × sex"."""
    products = [
        " × ".join(variables_in_words(tr, [variable]) for variable in product)
        for product in design.products
    ]
    words = "the interaction {}" if len(products) == 1 else "the interactions {}"
    return tr(words, listed(tr, products))


def adjustment_sentences(tr: Translator, design: Design, estimates: str) -> Iterator[str]:
    """Yield what a forest's legend says of a model's variables. `estimates` opens the sentence."""
    count = len(design.variables)
    if _is_crude(design):
        yield tr("{} are from a separate model for each variable.", estimates)
    elif design.fits > 1:
        yield tr("{} are from {} separate models.", estimates, design.fits)
    elif count > 1:
        yield tr(
            "{} are from one model that includes {}.",
            estimates,
            variables_in_words(tr, design.variables),
        )
    elif count:
        yield tr(
            "{} are from a model that includes only {}.",
            estimates,
            variables_in_words(tr, design.variables),
        )


def row_fit_sentences(tr: Translator, design: Design, forest: Effects) -> Iterator[str]:
    """Yield what a legend says of a forest with a fit for each subgroup or study."""
    assert design.term is not None
    term, step = design.term
    name = variable_in_prose(tr, term)
    if step:
        yield tr("Each ratio is for {}.", tr("{}, per {}", name, step))
    elif not forest._arms and term in design.indicators:
        yield tr("Each ratio is for {0} versus no {0}.", name)
    elif not forest._arms:  # which would name the term themselves
        yield tr("Each ratio is for one unit of {}.", name)
    yield _row_model_sentence(tr, design, forest)


def _row_model_sentence(tr: Translator, design: Design, forest: Effects) -> str:
    """Say that each subgroup or study has its own model, and what that adjusts for."""
    unit = tr("subgroup" if forest._pooling is None else "study")
    if design.covariates:
        covariates = variables_in_words(tr, design.covariates)
        return tr("A model was fitted in each {}, adjusted for {}.", unit, covariates)
    if design.covariates is None:
        return tr("A model was fitted in each {}.", unit)
    return tr("An unadjusted model was fitted in each {}.", unit)


def covariate_statements(
    tr: Translator, design: Design, variable: str, name: str
) -> Iterator[Statement]:
    """Yield what the Methods say of the variables for which that of a curve is adjusted.

    `name` is that variable's in prose.
    """
    if others := _others(design, variable):
        of_one = tr(
            "The association with {} was adjusted for {}.", name, variables_in_words(tr, others)
        )
        outcome = design.event_name
        if outcome and (tr.lang != "en" or is_noun_phrase(outcome)):
            sentence = "The association between {} and {} was adjusted for {}."
            of_one = tr(
                sentence, name, variable_in_prose(tr, outcome), variables_in_words(tr, others)
            )
        sentence = "The associations with {} were estimated with {} in the model."
        of_each = tr(sentence, ALL_OF, variables_in_words(tr, design.variables))
        yield Statement(Topic.RATIOS, of_each, item=name, short_text=of_one)


def covariate_sentences(tr: Translator, design: Design, variable: str) -> Iterator[str]:
    """Yield what a legend says of the variables for which that of a curve is adjusted."""
    if others := _others(design, variable):
        yield tr("Estimates are adjusted for {}.", variables_in_words(tr, others))
    elif design.variables:
        yield tr("Estimates are unadjusted.")


def _others(design: Design, variable: str) -> list[str]:
    """Return a model's variables apart from this one."""
    return [name for name in design.variables if name != variable]


def variables_in_words(tr: Translator, names: Sequence[str]) -> str:
    """Return the names as a list in prose, or their number if they are many."""
    if len(names) > _MOST_LISTED:
        return tr("{} variables", len(names))
    short_names = [name if _TRANSFORMED.search(name) else name_and_unit(name)[0] for name in names]
    are_distinct = len(set(short_names)) == len(names)
    return listed(tr, variables_in_prose(tr, short_names if are_distinct else names))


def design_sentences(tr: Translator, design: Design) -> Iterator[str]:
    """Yield what a legend says of a model's interactions and strata, and of an ordered outcome."""
    if design.products and design.term is None:
        sentence = "The model includes {}." if design.fits == 1 else "The models' terms include {}."
        yield tr(sentence, _interactions(tr, design))
    if design.strata:
        yield tr("The model is stratified by {}.", variables_in_words(tr, design.strata))
    elif design.is_stratified:
        yield tr("The model is stratified.")
    if design.is_ordinal:
        yield tr("The odds are those of a higher level, in a proportional-odds model.")
