"""What forests and effect curves say of their ratios, and of the models behind them."""

import re
from collections.abc import Iterator
from typing import Any

from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.prose import listed, plural
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Effects
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._effects.fit import Design

_MOST_LISTED = 15  # of a model's variables


def ratio_metric(measure: str) -> Metric:
    """The metric of a measure such as "odds ratio"."""
    return Metric(measure, measure.capitalize(), better=None, printed_as="ratio")


def ratio_title(tr: Translator, result: Any, is_several: bool) -> str:
    """Write a caption's title, such as "Odds ratios (outcome: death)"."""
    measure = result.measure.capitalize()
    subject = plural(tr, measure) if is_several else tr(measure)
    return subject if result.event is None else tr("{} (outcome: {})", subject, result.event)


def zero_cell_sentence(tr: Translator) -> str:
    """Say that 0.5 was added to the cells of a table."""
    return tr("A cell was zero, so {} was added to each.", tr.plain(0.5))


def wald_statement(tr: Translator) -> Statement:
    """Return what the Methods say of Wald's tests of ratios."""
    return Statement(Topic.TESTS, tr("P values for ratios were from two-sided Wald tests."))


def term_in_words(tr: Translator, term: str) -> str:
    """Return a formula's spline in words. Any other term stays as the formula has it."""
    spline = re.fullmatch(
        r"(cr|bs)\([^,()]+, *(?:df *= *)?(\d+)((?:, *constraints *= *.center.)?)\)", term
    )
    if spline is None:
        return term
    kind, df, _ = spline.groups()
    if kind == "cr":
        return tr("a natural cubic spline with {} degrees of freedom", df)
    return tr("a cubic B-spline with {} degrees of freedom", df)


def design_sentences(
    tr: Translator, design: Design, forest: Effects | None = None
) -> Iterator[str]:
    """Yield what a caption says of a model: its variables, its strata and its kind.

    `forest` is the result that the model belongs to. If that has arms, they already name the term.
    """
    count = len(design.variables)
    if design.term is not None:
        term, step = design.term
        if step or not (forest and forest._arms):
            subject = tr("{}, per {}", term, step) if step else term
            yield tr("Ratios are for {}.", subject)
        yield tr("A separate model was fitted for each row.")
    if design.fits > 1:
        if count == design.fits:
            yield tr("Each variable was fitted separately.")
        else:
            yield tr("The variables come from {} separate fits.", design.fits)
    elif count > 1:
        names = listed(tr, design.variables) if count <= _MOST_LISTED else tr("{} variables", count)
        yield tr("Estimates are mutually adjusted for {}.", names)
    elif count:
        yield tr("The model includes only {}.", *design.variables)
    if design.strata:
        yield tr("The model is stratified by {}.", listed(tr, design.strata))
    elif design.is_stratified:
        yield tr("The model is stratified.")
    if design.is_ordinal:
        yield tr("The odds are those of a higher level, in a proportional-odds model.")
