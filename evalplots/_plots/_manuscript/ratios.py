"""What a caption says of a forest plot or an effect curve, and of the models behind them."""

import math
from collections.abc import Iterator
from typing import Any

from evalplots._plots._effects.curve import at_text, value_text
from evalplots._plots._effects.forest import heterogeneity
from evalplots._plots._manuscript.prose import by_model, cited, listed
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import EffectCurve, Effects, OddsRatio
from evalplots.metrics._effects.fit import Design
from evalplots.metrics._effects.sources import of_table

_MOST_LISTED = 15  # of a model's variables
_COCHRAN = "Cochran, 1954"


def of_forest(tr: Translator, result: Effects | OddsRatio, show: Any) -> Iterator[str]:
    forest = result if isinstance(result, Effects) else of_table(result)
    usual = "weight" if forest.pooling else "p_interaction" if forest.interactions else "p"
    entries = [usual] if show is None else [show] if isinstance(show, str) else show
    shown = {entry[-1] if isinstance(entry, tuple) else entry for entry in entries}
    if forest.arms and all(forest.arms):
        yield tr("Each ratio compares {} with {}.", *forest.arms[::-1])
    yield from by_model(
        tr, [(n or "", _of_design(tr, own, forest)) for n, own in forest.designs.items()]
    )
    methods = {str(row.ratio.method) for row in forest.rows if "p" in shown}
    if any(method.startswith(("Wald", "Woolf", "Katz")) for method in methods):
        yield tr("P values are from two-sided Wald tests.")
    if any(method.startswith("exact") for method in methods):
        yield tr("P values are from Fisher's exact test.")
    if "p_overall" in shown:
        yield tr("An overall P is from Wald's joint test of a variable's levels.")
    if "p_interaction" in shown:
        yield tr(
            "P for interaction is from {} between a heading's subgroups.",
            cited(tr, tr("Cochran's Q"), _COCHRAN),
        )
    if "p" in shown and any(row.nonlinear for row in forest.rows):
        yield tr("A nonlinear variable has one P value for all its terms.")
    if forest.pooling is not None:
        yield from _of_pooling(tr, forest)
    if forest is result and any(row.corrected for row in forest.rows):
        yield "* " + tr("A cell was zero, so {} was added to each.", tr.plain(0.5))
    if any(row.penalized for row in forest.rows):
        yield "† " + tr("{}.", tr("Penalised estimate, no interval"))


def _of_pooling(tr: Translator, result: Effects) -> Iterator[str]:
    pooling, count = result.pooling, len(result.pooled_rows)
    assert pooling is not None
    if pooling.model == "random":
        yield tr("The pooled ratio is from a random-effects model of {} studies.", count)
    else:
        yield tr("The pooled ratio is from a common-effect model of {} studies.", count)
    if pooling.is_one_stage:
        yield tr("As events are few, it is fitted to the counts, and its weights are approximate.")
    yield tr("{}.", heterogeneity(tr, result))
    q, i2 = cited(tr, tr("Cochran's Q"), _COCHRAN), cited(tr, "I²", "Higgins & Thompson, 2002")
    if pooling.is_one_stage:
        yield tr(
            "τ² and {} are from the model's maximum likelihood, and this P value from {}.", i2, q
        )
    else:
        yield tr(
            "{} and this P value are from {}, and τ² from restricted maximum likelihood.", i2, q
        )
    uses_counts = pooling.is_one_stage or pooling.ratio.method == "Mantel–Haenszel"
    if not uses_counts and any(row.ratio.value in (0, math.inf) for row in result.pooled_rows):
        yield tr("A cell was zero, so {} was added to each.", tr.plain(0.5))
    if count < len(result.rows):
        yield tr("Studies that are not estimable, such as those with no event, are left out.")
    if uses_counts and any(row.corrected for row in result.rows):
        yield tr("Zero cells enter the pooled ratio with no correction.")


def of_curve(tr: Translator, result: EffectCurve, is_named: bool = False) -> Iterator[str]:
    yield tr("The reference value is {}.", value_text(tr, result.reference))
    if result.at and not is_named:
        yield tr("The curve is for {}.", at_text(result))
    if result.terms:
        yield tr("The variable enters as {}.", " + ".join(result.terms))
    yield from _of_design(tr, result.design)
    if math.isnan(result.p_overall):
        yield tr("{}.", tr("No band: the fit is penalised, or lacks its robust covariance"))
    elif not math.isnan(result.p_nonlinear):
        yield tr(
            "P values are from Wald tests of any effect (overall), and of any bend (nonlinear)."
        )
    else:
        yield tr("P values are from two-sided Wald tests.")


def _of_design(tr: Translator, design: Design, forest: Effects | None = None) -> Iterator[str]:
    count = len(design.variables)
    if design.term is not None:
        term, step = design.term
        if step or not (forest and forest.arms):
            yield tr("Each ratio is that of {}.", tr("{}, per {}", term, step) if step else term)
        yield tr("Each row has a fit of its own.")
    if design.fits > 1:
        is_crude = count == design.fits
        yield (
            tr("Each variable was fitted alone.")
            if is_crude
            else tr("The variables come from {} separate fits.", design.fits)
        )
    elif count > 1:
        names = listed(tr, design.variables) if count <= _MOST_LISTED else tr("{} variables", count)
        yield tr("The model includes {}, each adjusted for the others.", names)
    elif count:
        yield tr("The model's only variable is {}.", *design.variables)
    if design.strata:
        yield tr("The model is stratified by {}.", listed(tr, design.strata))
    if design.is_ordinal:
        yield tr("The odds are those of a higher level, in a proportional-odds model.")
