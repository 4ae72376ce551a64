"""What a caption and a table say of `plot_odds_ratio`'s bars and forests."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evalplots._canvas.state import AxesState
from evalplots._inputs.samples import Sample
from evalplots._plots._effects.columns import column_texts
from evalplots._plots._effects.designs import (
    adjustment_sentences,
    adjustment_statements,
    design_sentences,
    designs_of,
    has_arms_in_title,
    is_of_rates,
    kind_statements,
    named_outcome,
    ratio_title,
    risk_factor_title,
    row_fit_sentences,
    variables_in_words,
    wald_statement,
    zero_cell_sentence,
)
from evalplots._plots._effects.forest import Columns, estimates_in, heterogeneity
from evalplots._plots._effects.forest_table import forest_table, usual_last_column
from evalplots._plots._shared.case_layer import CaseLayer
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.layer import (
    Layer,
    ModelCases,
    Series,
    Statement,
    Topic,
    can_be_seen,
    tabulates,
)
from evalplots._plots._shared.names import variable_in_prose, variables_in_prose
from evalplots._plots._shared.prose import (
    by_model,
    continued,
    is_cohort,
    is_in_heading,
    listed,
    models_in_prose,
    opening,
    plural,
)
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.rows import Row
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Effects, Estimate, OddsRatio
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._effects.fit import libraries_of
from evalplots.metrics._effects.rows import Effect, confidence_level_of
from evalplots.metrics._effects.sources import of_table

_COCHRAN = "Cochran, 1954"
_ABSENT_AND_PRESENT = {
    *(("0", "1"), ("0.0", "1.0"), ("false", "true"), ("no", "yes"), ("n", "y")),
    *(("否", "是"), ("无", "有"), ("無", "有")),
}
_KINDS_OF_MODEL = {  # each with the other names that users give it
    "crude": ("粗",),
    "unadjusted": ("未校正", "未调整", "未調整", "校正前", "调整前"),
    "adjusted": ("校正", "调整", "調整", "校正后", "调整后"),
    "univariable": ("univariate", "单因素", "單因素", "单变量", "單變量"),
    "multivariable": ("multivariate", "多因素", "多变量", "多變量"),
}


@tabulates(OddsRatio)
@dataclass
class TwoByTwoLayer(CaseLayer[OddsRatio]):
    """One table's ratio, over two bars."""

    columns: Columns = field(default_factory=dict)  # the user's, for a forest
    show: Any = None

    topic = Topic.RATIOS
    is_table = True
    is_of_performance = False
    has_headers_on_ticks = True

    def title(self, tr: Translator, is_several: bool) -> str:
        (result,) = self.results
        if result.groups is None and result.measure == "odds ratio":
            return tr("Diagnostic odds ratio")
        return ratio_title(tr, result, is_several)

    def cases(self) -> list[ModelCases]:
        (result,) = self.results
        sample = result._sample
        if result.groups is None:  # then what it counts as an event may be a prediction
            sample = sample._replace(events=None, truth=None)
        return [ModelCases("", sample, result.dropped)]

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        (result,) = self.results
        if not can_be_seen(state, "bars"):
            return
        if result.groups is None:
            yield tr("Bars show the odds of a positive prediction in each true class.")
        elif result.measure == "risk ratio":
            yield tr("Bars show the risk in each group.")
        else:
            yield tr("Bars show the odds in each group.")
        if result.groups is not None and can_be_seen(state, "bracket"):
            unexposed, exposed = result.groups
            measure = continued(tr(result.measure.capitalize()))
            sentence = tr("The bracket gives the {} for {} against {}", measure, exposed, unexposed)
            if result.ratio.has_interval and result.ratio.level:
                sentence = tr("{}, with its {} CI", sentence, tr.percentage(result.ratio.level))
            yield tr("{}.", sentence)

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        if series.result.corrected:
            yield zero_cell_sentence(tr)

    def methods(self, tr: Translator, series: Series[OddsRatio]) -> Iterator[Statement]:
        return _forest_statements(tr, of_table(series.result), show=())

    def methods_of_table(self, tr: Translator, series: Series[OddsRatio]) -> Iterator[Statement]:
        return _forest_statements(tr, of_table(series.result), self.show)

    def unlisted_estimates(self, series: Series[OddsRatio]) -> list[tuple[Metric, Estimate]]:
        return list(estimates_in(of_table(series.result)))

    def records(self, table: TableWriter, series: Series[OddsRatio]) -> Iterator[Record]:
        for record in _forest_records(table, of_table(series.result), self.columns, self.show):
            record.sample = self.cases()[0].sample
            yield record


_KEYS_WITH_NO_INTERVAL = {
    *("n", "events", "weight", "beta", "se", "wald"),
    *("p", "p_overall", "p_interaction"),
}
_FOREST_MARKS = {"arrows": "An arrow marks an interval that runs past the axis."}


class TwoByTwoForestLayer(TwoByTwoLayer):
    """One table's ratio, as a forest of one row."""

    marks = _FOREST_MARKS

    def methods(self, tr: Translator, series: Series[OddsRatio]) -> Iterator[Statement]:
        return self.methods_of_table(tr, series)

    def closing_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        forest = of_table(self.results[0])
        yield from _arms_sentences(tr, forest)
        yield from _forest_sentences(tr, forest, self.show, has_stars=False)

    def ratio_abbreviations(self, tr: Translator) -> set[str]:
        return {tr.measure(self.results[0].measure, short=True)}


@tabulates(Effects)
@dataclass
class ForestLayer(Layer[Effects]):
    """The ratios of models, frames or several tables, as a forest."""

    columns: Columns = field(default_factory=dict)  # the user's
    show: Any = None
    table_keys: Collection[str] = ()  # of a table's `columns=`, in place of those of `show`

    marks = _FOREST_MARKS
    names_scale = True
    topic = Topic.RATIOS
    is_table = True
    is_of_performance = False

    def title(self, tr: Translator, is_several: bool) -> str:
        (result,) = self.results
        kinds = self._kinds_of_model
        has_no_names = not self.model_names({}) or len(result.models) == 1
        if tr.lang.startswith("zh") and has_no_names and (title := risk_factor_title(tr, result)):
            return title
        ratios = ratio_title(
            tr, result, bool(kinds) or len(result.rows) > 1, result._designs.values()
        )
        if result._pooling is not None and not is_in_heading(tr, tr("meta-analysis")):
            return tr("Meta-analysis of {}", continued(ratios))
        if not kinds:
            return ratios
        title = tr("{} {}", listed(tr, map(tr, kinds)), continued(ratios))
        return title[0].upper() + title[1:]

    @property
    def _kinds_of_model(self) -> list[str]:
        """The models' names, if each is a word such as "crude" that can stand before "ratios"."""
        kinds = [_kind_of_model(str(model)) for model in self.results[0].models]
        return kinds if all(kinds) else []

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        (result,) = self.results
        if not has_arms_in_title(tr, result):
            yield from _arms_sentences(tr, result)
        level = confidence_level_of(result.rows)
        has_bars = can_be_seen(state, "intervals")
        if can_be_seen(state, "squares"):
            yield tr(
                "Squares are the study estimates, with areas proportional to their weights; the "
                "diamond and the dotted line mark the pooled estimate."
            )
            if level and has_bars:
                sentence = "Error bars and the width of the diamond show {} CIs."
                yield tr(sentence, tr.percentage(level))
        elif level and has_bars:
            yield tr(
                "Markers are point estimates, and error bars are {} CIs.", tr.percentage(level)
            )
        is_logarithmic = state.ax.get_xscale() == "log"
        if can_be_seen(state, "guide") and is_logarithmic:
            yield tr(
                "The axis is logarithmic, and the vertical line at 1 indicates no association."
            )
        elif can_be_seen(state, "guide"):
            yield tr("The vertical line at 1 indicates no association.")
        elif is_logarithmic:
            yield tr("The horizontal axis is logarithmic.")

    def methods(self, tr: Translator, series: Series[Effects]) -> Iterator[Statement]:
        return _forest_statements(tr, series.result, self.table_keys or self.show)

    def libraries(self) -> Sequence[str]:
        return libraries_of(self.results[0]._designs.values())

    def cases(self) -> list[ModelCases]:
        (result,) = self.results
        event = named_outcome(result.event, result._designs.values())
        cases = ModelCases("", None, 0, event_name=event, has_rates=is_of_rates(result.measure))
        if total := _total_sample(result):
            return [cases._replace(sample=total)]
        if _lacks_a_sample(result):  # so that one model's cases do not pass for those of all
            return [cases]
        return [
            cases._replace(model=model or "", sample=design.sample, dropped=design.dropped)
            for model, design in result._designs.items()
        ]

    def arms(self) -> set[str]:
        return {arm.rpartition(" = ")[2] for arm in self.results[0]._arms or ()}

    @property
    def has_subgroups(self) -> bool:
        return bool(self.results[0].interactions)

    def model_names(self, known: Mapping[int | None, str]) -> list[str]:
        return [] if self._kinds_of_model else [model for model in self.results[0].models if model]

    def closing_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        return _forest_sentences(tr, self.results[0], self.show, has_stars=True)

    def ratio_abbreviations(self, tr: Translator) -> set[str]:
        return {tr.measure(self.results[0].measure, short=True)}

    def unlisted_estimates(self, series: Series[Effects]) -> list[tuple[Metric, Estimate]]:
        has_ratios = not self.table_keys or set(self.table_keys) - _KEYS_WITH_NO_INTERVAL
        return list(estimates_in(series.result)) if has_ratios else []

    def users_names(self) -> Iterator[str]:
        yield from super().users_names()
        (result,) = self.results
        for row in result.rows:
            yield from (row.name, row.group or "", row.reference or "")
        for design in result._designs.values():
            yield from design.variables

    def with_columns(self, keys: Collection[str]) -> Layer[Any]:
        return replace(self, table_keys=keys)

    def records(self, table: TableWriter, series: Series[Effects]) -> Iterator[Record]:
        return _forest_records(table, series.result, self.columns, self.show)

    def _outcome_sentences(self, tr: Translator) -> Iterator[str]:
        """Name the outcome, if the models share one that has a name."""
        (result,) = self.results
        if outcome := named_outcome(result.event, result._designs.values()):
            yield tr("The outcome is {}.", variable_in_prose(tr, outcome))

    def _count_sentences(self, tr: Translator) -> Iterator[str]:
        """Count the cases that all the models share, if the table's chosen columns do not."""
        if not self.table_keys or {"n", "events"}.intersection(self.table_keys):
            return
        counts = {(sample.cases, sample.events, sample.weighted) for sample in self.samples()}
        if len(counts) != 1:
            return
        ((size, events, is_weighted),) = counts
        if size and events and not is_weighted:
            yield tr(
                "{}.", tr("{}; {}", f"n = {tr.count(size)}", tr("events: {}", tr.count(events)))
            )

    def table_notes(self, tr: Translator, series: Series[Effects]) -> Iterator[str]:
        yield from self._outcome_sentences(tr)
        yield from self._count_sentences(tr)
        yield from _arms_sentences(tr, series.result)
        yield from _forest_sentences(
            tr, series.result, self.table_keys or self.show, has_stars=True
        )


def _total_sample(result: Effects) -> Sample | None:
    """Return the cases of all pooled studies, or those that each variable's subgroups add up to."""
    if result._weighted:
        return None
    totals = set()
    for rows in _partitions(result):
        counts: list[Any] = [(row.n, row.events) for row in rows]
        if any(None in pair for pair in counts):
            return None
        totals.add(tuple(np.sum(counts, axis=0, dtype=int).tolist()))
    return Sample(*totals.pop()) if len(totals) == 1 else None


def _lacks_a_sample(forest: Effects) -> bool:
    """Whether some model's cases are unknown, or differ among the fits of its list."""
    return any(design.sample is None for design in forest._designs.values())


def _size_sentences(tr: Translator, forest: Effects) -> Iterator[str]:
    """Give the number of cases behind each set of estimates, where they have no one number."""
    for model, design in forest._designs.items():
        sizes: tuple[int, ...] = design.case_range or ()
        if design.sample is not None and design.sample.cases:
            sizes = (design.sample.cases,)
        counts = [tr.count(size) for size in dict.fromkeys(sizes)]
        if counts:
            count = tr.span(*counts) if len(counts) > 1 else counts[0]
            estimates = _estimates_of(tr, model if len(forest._designs) > 1 else None)
            yield tr("{} are based on {} observations.", estimates, count)


def _exclusion_sentences(tr: Translator, forest: Effects) -> Iterator[str]:
    """Say that rows were dropped, where the models have no one count of them."""
    if any(design.dropped for design in forest._designs.values()):
        yield tr("Each model excluded observations with a missing value in its own variables.")


def _partitions(result: Effects) -> list[list[Effect]]:
    """Return the sets of rows that should each count every case once."""
    if result._pooling is not None:
        return [list(result._pooled_rows)]
    overall = [row for row in result.rows if row.group is None]
    if result.interactions and len(overall) == 1:
        return [overall]
    if len(result.interactions) < 2:  # one variable's levels may overlap, or include their total
        return []
    return [[row for row in result.rows if row.group == group] for group in result.interactions]


def _forest_records(
    table: TableWriter, result: Effects, columns: Columns, show: Any
) -> Iterator[Record]:
    """Yield a forest's rows for a table, after the models' cases if no column counts them."""
    tr = table.tr
    models = result.models
    if table.has_intercept:
        result = _with_intercepts(tr, result)
    forest = forest_table(tr, result, column_texts(tr, columns), show, also=table.wanted)
    if not forest.is_counted:
        for model, design in result._designs.items():
            if design.sample is not None:
                name = joined_names(tr("Overall"), model)
                yield Record(name, design.sample, {}, "Variable", may_join=False)

    rows = _on_shared_lines(forest.rows) if forest.is_side_by_side else forest.rows
    name = ""
    for row in rows:
        if not row.continues:
            name = "  " * row.indent + row.name
        cells = Cells()
        if len(models) > 1 and not forest.is_side_by_side:  # each model has a row of its own
            cells[tr("Model")] = "" if row.estimate is None else str(models[row.series])
        for header in (*forest.left, *forest.right):
            cells[header] = row.texts.get(header, "")
        if row.name == tr("Intercept") and "beta" in table.wanted:  # whose exponent is no ratio
            cells |= {header: "" for header, key in forest.column_keys.items() if key == "ratio"}
        sample = None if forest.is_counted else row.sample
        yield Record(
            name,
            sample,
            cells,
            "Variable",
            may_join=False,
            keys=forest.column_keys,
            models=forest.column_models,
        )


def _on_shared_lines(rows: list[Row]) -> list[Row]:
    """Return the rows with each that continues another merged into it."""
    lines: list[Row] = []
    for row in rows:
        if row.continues:
            lines[-1] = replace(lines[-1], texts={**row.texts, **lines[-1].texts})
        else:
            lines.append(row)
    return lines


def _with_intercepts(tr: Translator, result: Effects) -> Effects:
    """Return the result with each model's intercept as its last row."""
    if not result.intercepts:
        raise ValueError(
            "intercept=True needs a fitted model that has one intercept, as a logistic model has "
            "and a Cox model has not."
        )
    # A row's position also decides the order of the models.
    positions = {row.model: row._position for row in reversed(result.rows)}
    intercepts = [
        replace(row, name=tr("Intercept"), _position=positions[row.model])
        for row in result.intercepts.values()
    ]
    return replace(result, rows=[*result.rows, *intercepts])


def _forest_sentences(
    tr: Translator, forest: Effects, show: Any, *, has_stars: bool
) -> Iterator[str]:
    """Yield what a caption or a table's notes say of a forest's models, tests and pooling.

    `has_stars` says that a star marks the rows with a corrected zero cell.
    """
    designs = designs_of(forest)
    yield from dict.fromkeys(_model_sentences(tr, forest))
    if _lacks_a_sample(forest):
        yield from _size_sentences(tr, forest)
        yield from _exclusion_sentences(tr, forest)
    yield from by_model(
        tr, [(model or "", design_sentences(tr, design)) for model, design in designs.items()]
    )
    if _shows_interacting_main_effect(forest):
        yield tr(
            "The main effect of a variable in an interaction holds where the other's terms are "
            "zero, as at a reference level."
        )
    shown = _shown_columns(forest, show)
    if show is None or "events" in shown:
        yield from _on_whole_counts(tr, forest)
    if "p_overall" in shown:
        yield tr("An overall P value tests all levels of a variable together.")
    if forest.interactions and "p_interaction" in shown:
        yield tr(
            "P values for interaction compare the ratios across the subgroups of each variable."
        )
    if "p" in shown and any(row.nonlinear for row in forest.rows):
        yield tr("A nonlinear variable has one P value for all its terms.")
    if forest._pooling is not None:
        yield from _pooling_sentences(tr, forest)
    if has_stars and any(row.corrected for row in forest.rows):
        yield "* " + zero_cell_sentence(tr)
    if any(row.penalized for row in forest.rows):
        yield "† " + tr("{}.", tr("Penalised estimate, no interval"))


def _model_sentences(tr: Translator, forest: Effects) -> Iterator[str]:
    """Say which variables the model behind each set of estimates has."""
    designs = designs_of(forest)
    are_alike = len({(design.variables, design.fits) for design in designs.values()}) == 1
    is_one_model_refitted = are_alike and all(is_cohort(str(model)) for model in designs)
    for model, design in designs.items():
        if design.term is not None:
            yield from row_fit_sentences(tr, design, forest)
        elif len(designs) == 1:
            yield from adjustment_sentences(tr, design, tr("Estimates"))
        elif is_one_model_refitted:
            yield from adjustment_sentences(tr, design, tr("Estimates for {}", tr("each cohort")))
        else:
            yield from adjustment_sentences(tr, design, _estimates_of(tr, model))


def _arms_sentences(tr: Translator, forest: Effects) -> Iterator[str]:
    """Say which two arms each ratio compares. An arm may be named as in "smoker = yes"."""
    if not (forest._arms and all(forest._arms)):
        return
    unexposed, exposed = forest._arms
    variable, _, level = exposed.rpartition(" = ")
    reference = unexposed.removeprefix(f"{variable} = ")
    name = variable_in_prose(tr, variable)
    if not variable:
        yield tr("Each ratio compares {} with {}.", *variables_in_prose(tr, [exposed, unexposed]))
    elif (reference.casefold(), level.casefold()) in _ABSENT_AND_PRESENT:
        yield tr("Each ratio is for {0} versus no {0}.", name)
    else:
        yield tr("Each ratio compares level {1} of {0} with level {2}.", name, level, reference)


def _estimates_of(tr: Translator, model: str | None) -> str:
    """Return words for a model's estimates that can open a sentence, such as "Crude estimates"."""
    if not model:
        return tr("Estimates")
    if kind := _kind_of_model(model):
        return opening(tr("{} estimates", tr(kind)))
    return tr("Estimates for {}", models_in_prose(tr, [model]))


def _kind_of_model(name: str) -> str:
    """Return a word such as "crude", if a model's name says no more than that; otherwise ""."""
    name = name.casefold().removesuffix(" analysis").removesuffix("分析")
    return next((kind for kind, others in _KINDS_OF_MODEL.items() if name in (kind, *others)), "")


def _shown_columns(forest: Effects, show: Any) -> set[str]:
    """Return the keys of the columns that `show` names, or that of the usual last column."""
    if show is None:
        return {usual_last_column(forest)}
    entries = [show] if isinstance(show, str) else show
    return {entry[-1] if isinstance(entry, tuple) else entry for entry in entries}


def _forest_statements(tr: Translator, forest: Effects, show: Any) -> Iterator[Statement]:
    """Yield what the Methods say of a forest's pooling, and of the tests that it shows."""
    yield from kind_statements(tr, forest.measure, forest._designs.values())
    methods = {str(row.ratio.method) for row in forest.rows if row.ratio.method}
    if methods and all(method.startswith(("Woolf", "Katz", "exact")) for method in methods):
        ratios = plural(tr, forest.measure.capitalize())
        text = tr("{} were calculated from 2 × 2 tables.", ratios)
        yield Statement(Topic.RATIOS, text, (forest.measure,))
    yield from adjustment_statements(tr, forest)
    if _lacks_a_sample(forest):
        yield from (Statement(Topic.RATIOS, text) for text in _exclusion_sentences(tr, forest))
    if forest._pooling is not None:
        yield from _pooling_statements(tr, forest)

    shown = _shown_columns(forest, show)
    if "p" in shown and any(method.startswith(("Wald", "Woolf", "Katz")) for method in methods):
        yield wald_statement(tr, forest.measure)
    if "p" in shown and any(method.startswith("exact") for method in methods):
        yield Statement(Topic.RATIOS, tr("P values for ratios were from Fisher's exact test."))
    if "p_overall" in shown:
        sentence = "The levels of a variable were tested together by Wald's joint test."
        yield Statement(Topic.RATIOS, tr(sentence))
    if "p_interaction" in shown:
        test = cited(tr("Cochran's Q test"), _COCHRAN)
        sentence = (
            "P values for interaction were from {} of heterogeneity across the subgroups' "
            "estimates."
        )
        yield Statement(Topic.RATIOS, tr(sentence, test))


def _pooling_sentences(tr: Translator, result: Effects) -> Iterator[str]:
    """Yield the legend's sentences on how many studies were pooled, and how far they differ."""
    pooling = result._pooling
    count = len(result._pooled_rows)
    assert pooling is not None
    if pooling.model == "random":
        yield tr("The {} studies were pooled with a random-effects model.", count)
    else:
        yield tr("The {} studies were pooled with a common-effect model.", count)
    if pooling.is_one_stage:
        yield tr("The weights are approximate.")
    yield tr("{}.", heterogeneity(tr, result))
    if count < len(result.rows):
        yield tr("Studies that are not estimable, such as those with no event, are left out.")


def _pooling_statements(tr: Translator, result: Effects) -> Iterator[Statement]:
    """Yield what the Methods say of how studies were pooled, and of their zero cells."""
    pooling = result._pooling
    assert pooling is not None
    q = cited(tr("Cochran's Q"), _COCHRAN)
    i2 = cited("I²", "Higgins & Thompson, 2002")
    if pooling.is_one_stage:
        model = tr(
            "Because events were few, a random-effects model was fitted to the studies' counts."
        )
        sentence = (
            "Heterogeneity was tested by {}, and τ² and {} were estimated by maximum likelihood."
        )
    else:
        kind = "a random-effects model" if pooling.model == "random" else "a common-effect model"
        model = tr("Studies were pooled with {}.", tr(kind))
        sentence = (
            "Heterogeneity was assessed by {} and {}, and τ² was estimated by restricted maximum "
            "likelihood."
        )
    yield Statement(Topic.POOLING, model, ("pooled",))
    sentences = [tr(sentence, q, i2)]
    uses_counts = pooling.is_one_stage or pooling.ratio.method == "Mantel–Haenszel"
    has_zero_cell = any(row.corrected or row.ratio in (0, math.inf) for row in result._pooled_rows)
    if has_zero_cell and uses_counts:
        sentences.append(tr("Zero cells entered the pooled estimate with no correction."))
    elif has_zero_cell:
        sentence = "For pooling, {} was added to each cell of a study that had a zero cell."
        sentences.append(tr(sentence, tr.plain(0.5)))
    yield from (Statement(Topic.POOLING, sentence) for sentence in sentences)


def _on_whole_counts(tr: Translator, forest: Effects) -> Iterator[str]:
    """Name the 0/1 variables, whose counts could pass for a level's beside those of real levels."""
    if forest._arms or forest.interactions or forest._pooling or forest.measure == "rate ratio":
        return
    are_counted = all(row.n is not None and row.events is not None for row in forest.rows)
    has_levels = any(row.reference is not None for row in forest.rows)
    indicators = [row.name for row in forest.rows if row.reference is None and row.reference_n]
    if are_counted and has_levels and indicators:
        names = variables_in_words(tr, list(dict.fromkeys(indicators)))
        yield tr("For {}, Events/N counts the exposed and the unexposed together.", names)


def _shows_interacting_main_effect(forest: Effects) -> bool:
    """Whether a forest has the row of an interaction, and that of one of its variables alone."""
    of_rows = [[variable for variable, _ in row._parts] for row in forest.rows]
    alone = {variables[0] for variables in of_rows if len(variables) == 1}
    return any(len(variables) > 1 and alone.intersection(variables) for variables in of_rows)
