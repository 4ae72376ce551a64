"""What the plots of several models' scores say of them, and the cells that they share."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, ClassVar

import numpy as np

from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.censoring import Horizon
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.case_layer import (
    CaseLayer,
    calibration_statements,
    highest_score_statement,
    net_benefit_statements,
)
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.estimates import Printed, PValue, Worded, shared_level
from evalplots._plots._shared.layer import (
    ONE_OF,
    Layer,
    ModelCases,
    Series,
    Statement,
    Tests,
    Topic,
    can_be_seen,
    estimate_key,
    tabulates,
)
from evalplots._plots._shared.prose import (
    continued,
    is_in_heading,
    listed,
    metric_in_prose,
    models_in_prose,
    opening,
    times_in_words,
)
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.regression_definitions import regression_statements
from evalplots._plots._shared.thresholds import amounts_in_words
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Comparison, CvScores, Estimate, OperatingPoint
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._comparison.kinds.of_decisions import NetBenefit
from evalplots.metrics._comparison.paired import PairedScores
from evalplots.metrics._comparison.subgroups import UNNAMED

_MOST_LISTED = 6  # of the metrics that a legend names


@tabulates(Comparison)
@dataclass
class ComparisonLayer(CaseLayer[Comparison]):
    """Each model's metrics, in rows. The other kinds of comparison build on it."""

    has_differences: bool = field(default=False, kw_only=True)  # as columns of a table

    subject = "Performance metrics"
    is_table = True
    names_horizon = True

    def title(self, tr: Translator, is_several: bool) -> str:
        return scores_in_words(tr, self.results[0])

    def cases(self) -> list[ModelCases]:
        (result,) = self.results
        return [
            ModelCases(name, model.sample, result.dropped)
            for part in parts_of(result)
            for name, model in part._evaluations.items()
        ]

    @property
    def is_clinical(self) -> bool:
        return "specificity" in self.results[0]._metric_names.values()

    def models_by_estimate(self) -> Mapping[tuple[bool, float], str]:
        return models_by_estimate(self.results[0])

    def tests(self, tr: Translator) -> Tests:
        return tests_of(self.results[0])

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        yield from split_mark_sentences(tr, self.results[0], state)
        yield from dot_sentences(tr, self, state)

    def methods(self, tr: Translator, series: Series[Comparison]) -> Iterator[Statement]:
        if self.is_table:  # curves need no predicted classes
            yield from highest_score_statements(tr, series.result)
        yield from comparison_statements(tr, series.result)

    def points_of(self, result: Comparison) -> dict[str, OperatingPoint]:
        return {name_in(result, model): point for model, point in result.points.items()}

    def footnotes(self, tr: Translator, series: Series[Comparison]) -> dict[str, str]:
        return with_models_named(tr, super().footnotes(tr, series), series.result)

    def sentences_by_model(self, tr: Translator, state: AxesState) -> list[tuple[str, list[str]]]:
        (series,) = self.series
        notes = list(self.table_notes(tr, series))
        if self.is_table:
            notes = without_marked_splits(tr, notes, series.result, state)
        shared = [*notes, *macro_sentences(tr, series.result)]
        return [
            (model, [*shared, *self.band_sentences(tr, model, series.result, state)])
            for model in series.result.scores
        ]

    def with_columns(self, keys: Collection[str]) -> Layer[Any]:
        (series,) = self.series
        series = replace(series, result=series.result._with_metrics(keys))
        return replace(self, series=[series], has_differences="difference" in keys)

    @property
    def shows_difference_intervals(self) -> bool:
        return self.has_differences

    def records(self, table: TableWriter, series: Series[Comparison]) -> Iterator[Record]:
        result = series.result
        over_all_time = []  # among several horizons, these metrics have rows of their own
        if len(result.by_horizon) > 1:
            over_all_time = [
                key for key in result.metrics if not result._as_named(key).is_at_horizon
            ]
        for part, model in product(parts_of(result), result.scores):
            keys = [key for key in result.metrics if result._part(key)[0] is part]
            keys = [key for key in keys if key not in over_all_time]
            cells = table.threshold_cells(part.points.get(model))
            cells |= _metric_cells(table, result, model, keys)
            if cells:
                sample = part._evaluations[model].sample
                yield Record(joined_names(series.name, model), sample, cells)
        if not over_all_time:
            return
        sample = result._data.whole_follow_up
        for model in result.scores:
            cells = _metric_cells(table, result, model, over_all_time)
            yield Record(joined_names(series.name, model), sample, cells, is_over_all_time=True)

    def table_notes(self, tr: Translator, series: Series[Comparison]) -> Iterator[str]:
        return comparison_sentences(tr, series.result)


class DifferenceLayer(ComparisonLayer):
    """The layer of the paired differences between models' metrics."""

    subject = "Paired differences in performance"
    marks: ClassVar[Mapping[str, str]] = {
        "guide": "The vertical line at 0 indicates no difference."
    }
    ends_with_names = True

    def title(self, tr: Translator, is_several: bool) -> str:
        return differences_in_words(tr, self.results[0])

    def model_names(self, known: Mapping[int | None, str]) -> list[str]:
        reference = self.results[0].reference
        return [name for name in super().model_names(known) if name != reference]

    @property
    def shows_difference_intervals(self) -> bool:
        return True

    def records(self, table: TableWriter, series: Series[Comparison]) -> Iterator[Record]:
        for part in parts_of(series.result):
            keys = [key for key in series.result.metrics if series.result._part(key)[0] is part]
            yield from difference_records(table, series.result, part._sample, keys)


def metrics_in_words(tr: Translator, result: PairedScores) -> str:
    """Return a result's metrics as a list in prose, with the time that each is for."""
    names: dict[bool, list[str]] = {True: [], False: []}  # by whether they are at a horizon
    for key in result.metrics:
        name = metric_in_prose(tr, result._as_named(key))
        names[result._as_measured(key).is_at_horizon].append(name)
    every_name = dict.fromkeys(names[True] + names[False])
    horizons = (
        [part._sample.horizon for part in result.by_horizon.values()]
        if isinstance(result, Comparison)
        else []
    )
    if not horizons:
        return (
            listed(tr, every_name) if len(every_name) <= _MOST_LISTED else tr("performance metrics")
        )
    parts = []
    if names[True]:
        parts.append(tr("{0} at {1}", listed(tr, names[True]), times_in_words(tr, horizons)))
    if names[False]:
        parts.append(tr("{} over all follow-up", listed(tr, names[False])))
    if len(parts) == 1:
        return parts[0]
    return tr("{}, and {}" if len(every_name) > 2 else "{} and {}", *parts)


def scores_in_words(tr: Translator, result: PairedScores) -> str:
    """Return the opening of a legend of models' metrics."""
    metrics = metrics_in_words(tr, result)
    if _are_folds(result) and not is_in_heading(tr, tr("Cross-validated {}", "").strip()):
        return tr("Cross-validated {}", metrics)
    return opening(metrics)


def differences_in_words(tr: Translator, result: PairedScores) -> str:
    """Return the opening of a legend of the differences between models."""
    metrics = metrics_in_words(tr, result)
    if result.reference is None:
        return tr("Pairwise differences in {}", metrics)
    reference = models_in_prose(tr, [result.reference])
    return tr("Differences in {0} relative to {1}", metrics, reference)


def models_by_estimate(result: PairedScores) -> dict[tuple[bool, float], str]:
    """Return the model of each mean over splits, and of each test against the reference.

    A value that several models have is left out.
    """
    if not result.splits:
        return {}
    models: dict[tuple[bool, float], set[str]] = {}
    for model, scores in result.scores.items():
        estimates = list(scores.values())
        if result.reference is not None and model != result.reference:
            estimates += [result.difference(model, result.reference, key) for key in result.metrics]
        for estimate in estimates:
            models.setdefault(estimate_key(estimate), set()).add(model)
    return {key: name_in(result, *names) for key, names in models.items() if len(names) == 1}


def name_in(result: PairedScores, model: str) -> str:
    """Return a model's name, or "" for a lone model that the user did not name."""
    return "" if list(result.scores) == [UNNAMED] else model


def with_models_named(tr: Translator, notes: dict[str, str], result: Comparison) -> dict[str, str]:
    """Return the footnotes, with those that hold for only some models, which they name."""
    notes = notes | {"left out": escape_mathtext(_left_out_note(tr, result))}
    if result._label_thresholds:
        notes["label threshold"] = escape_mathtext(_label_threshold_note(tr, result))
    if 0 < len(result.softmax) < len(result.scores):
        models = escape_mathtext(", ".join(result.softmax))
        notes["softmax"] = tr("{}: {}", models, notes["softmax"])
    return notes


def _label_threshold_note(tr: Translator, result: Comparison) -> str:
    """Return the note that says where multilabel models' scores were cut."""
    cuts = {model: tr.plain(f"{cut:g}") for model, cut in result._label_thresholds.items()}
    is_shared = len(cuts) == len(result.scores) and len(set(cuts.values())) == 1
    each = (
        cuts.values() if is_shared else [tr("{} for {}", cut, name) for name, cut in cuts.items()]
    )
    return tr("Threshold for every label: {}", listed(tr, each))


def _left_out_note(tr: Translator, result: Comparison) -> str:
    """Return the note that counts the cases which a slope omits; "" if it omits none."""
    counts = []
    for model, evaluation in result._evaluations.items():
        count = max(metric.cases_left_out(evaluation) for metric in result._definitions.values())
        if count and name_in(result, model):
            counts.append(tr("{} for {}", tr.count(count), model))
        elif count:
            counts.append(tr.count(count))
    if not counts:
        return ""
    return tr("Scores of 0 or 1 left out of the slope: {}", listed(tr, counts))


def parts_of(result: Comparison) -> list[Comparison]:
    """Return the comparison at each horizon; with no horizon, the comparison itself."""
    return list(result.by_horizon.values()) or [result]


def dot_sentences(tr: Translator, layer: Layer[Any], state: AxesState) -> Iterator[str]:
    """Say what the error bars of a plot of rows are, if any can be seen."""
    level = shared_level(estimate for _, estimate in layer.estimates)
    if level and can_be_seen(state, "intervals"):
        yield tr("Error bars are {} CIs.", tr.percentage(level))


def comparison_statements(tr: Translator, result: Comparison) -> Iterator[Statement]:
    """Yield what the Methods say of a comparison's censoring, net benefit, averages and splits."""
    metrics = set(result._metric_names.values())
    if "c_index" in metrics and result._sample.horizon and result._sample.horizon.has_competing:
        sentence = "For Harrell's C index, those with a competing event remained at risk throughout"
        sentence = cited(tr(sentence), "Wolbers et al., 2009")
        yield Statement(Topic.DISCRIMINATION, tr("{}.", sentence))
    if "uno_c" in metrics and result._sample.horizon:
        yield from _uno_statements(tr, result._sample.horizon)
    yield from calibration_statements(tr, result._sample.horizon, metrics)
    if "scaled_brier" in metrics:
        sentence = (
            "The scaled Brier score was one minus the ratio of the Brier score to that of a null "
            "model, which predicts the observed risk for everyone"
        )
        yield Statement(
            Topic.OVERALL_PERFORMANCE, tr("{}.", cited(tr(sentence), "Kattan & Gerds, 2018"))
        )
    if result._data.is_continuous:
        yield from regression_statements(tr, metrics)
    if "net_benefit" in metrics:
        yield from net_benefit_statements(tr, result._sample)
    if result._is_multilabel and any("micro" in key for key in result.metrics):
        yield Statement(Topic.AVERAGES, tr("Micro averages pooled the counts of all labels."))
    if "subset_accuracy" in metrics:
        sentence = "Subset accuracy is the proportion of observations with every label correct."
        yield Statement(Topic.CLASSIFICATION, tr(sentence))
    if result.macro:
        sentence = "Macro averages were unweighted means over the classes, each against all others."
        yield Statement(Topic.AVERAGES, tr(sentence))
    yield from split_statements(tr, result)


def highest_score_statements(tr: Translator, result: Comparison) -> Iterator[Statement]:
    """Say how the predicted classes came about, if every model's are those of its top scores."""
    needs_labels = any(metric.needs == "labels" for metric in result._definitions.values())
    if needs_labels and all(model.predicts_highest_score for model in result._evaluations.values()):
        yield highest_score_statement(tr)


def _uno_statements(tr: Translator, horizon: Horizon) -> Iterator[Statement]:
    """Yield what the Methods say of Uno's C: its span of time, its weights and competing events."""
    index = cited(tr("Uno's C index"), "Uno et al., 2011")
    span = tr("over all follow-up" if horizon.time is None else "up to the time horizon")
    sentence = (
        "{} was computed {}, with each pair weighted by the inverse Kaplan–Meier probability that "
        "both were uncensored."
    )
    yield Statement(Topic.DISCRIMINATION, tr(sentence, index, span))
    if horizon.has_competing:
        sentence = "Each event was also compared with those who had had a competing event before it"
        yield Statement(
            Topic.DISCRIMINATION, tr("{}.", cited(tr(sentence), "Wolbers et al., 2014"))
        )


def split_statements(tr: Translator, result: PairedScores) -> Iterator[Statement]:
    """Yield what the Methods say of the splits of a cross-validation, if there are any."""
    splits = ""
    if _are_folds(result) and result._fold_count:
        text = tr("Performance was estimated by {} and averaged over the folds.", ONE_OF)
        splits = _splits_in_words(tr, result)
    elif result.splits and result.test_ratio:
        sentence = (
            "Metrics were averaged over {} cross-validation splits (test-to-training ratio {})."
        )
        text = tr(sentence, _split_count(result), tr.plain(f"{result.test_ratio:.3g}"))
    elif result._are_runs and shows_sd(result):
        text = tr(
            "Metrics were averaged over independent runs, so their intervals reflect only the "
            "variation between runs."
        )
    else:
        return
    metrics = tuple(sorted({result._as_measured(key).name for key in result.metrics}))
    yield Statement(Topic.AVERAGES, text, metrics, item=splits, is_of_splits=True)


def _splits_in_words(tr: Translator, result: PairedScores) -> str:
    """Return words such as "stratified 5-fold cross-validation repeated 3 times"."""
    count, folds = _split_count(result), result._fold_count
    if folds is None or not _has_whole_repeats(result):
        return tr("{} cross-validation splits", count)
    words = tr("{}-fold cross-validation", folds)
    if isinstance(result, CvScores) and result.is_stratified:
        words = tr("stratified {}", words)
    if count == folds:
        return words
    if count == 2 * folds:
        return tr("{} repeated twice", words)
    return tr("{} repeated {} times", words, count // folds)


def _has_whole_repeats(result: PairedScores) -> bool:
    """Whether the splits are those of a k-fold cross-validation, which may be repeated."""
    return result._fold_count is not None and _split_count(result) % result._fold_count == 0


def _split_count(result: PairedScores) -> int:
    """Return the number of splits of a cross-validation."""
    assert result.splits is not None
    first_model = next(iter(result.splits.values()))
    return len(next(iter(first_model.values())))


def comparison_sentences(tr: Translator, result: Comparison) -> Iterator[str]:
    """Yield the sentences on a comparison's splits, costs and cuts."""
    yield from split_sentences(tr, result)
    if result._cost is not None:
        yield tr("{}.", tr("Errors cost {}", amounts_in_words(tr, result._cost)))
    if result._label_thresholds:
        yield tr("{}.", _label_threshold_note(tr, result))
    if note := _left_out_note(tr, result):
        yield tr("{}.", note)


def macro_sentences(tr: Translator, result: Comparison) -> Iterator[str]:
    """Yield the legend's sentence on macro averages. A table's headers say it themselves."""
    if result.macro:
        names = listed(tr, (metric_in_prose(tr, result._as_named(key)) for key in result.macro))
        yield tr("Values of {} are macro averages over the classes.", names)


def split_sentences(tr: Translator, result: PairedScores) -> Iterator[str]:
    """Yield the sentence on the number and the size of the splits, if there are any."""
    if result.splits and result._are_runs and shows_sd(result):
        runs = {model: len(next(iter(scores.values()))) for model, scores in result.splits.items()}
        counts = [tr("{} for {}", count, model) for model, count in runs.items()]
        if len(set(runs.values())) == 1:
            counts = [str(count) for count in runs.values()]
        yield tr("Values are means of independent runs (n = {}).", listed(tr, counts))
    elif _are_folds(result):
        yield tr("Values are means over {}.", _splits_in_words(tr, result))


def _are_folds(result: PairedScores) -> bool:
    """Whether the scores are means over the splits of a cross-validation."""
    return bool(result.splits and result.test_ratio)


def are_whole_folds(result: PairedScores) -> bool:
    """Whether the scores are means over all folds of a k-fold cross-validation."""
    return _are_folds(result) and _has_whole_repeats(result)


def split_mark_sentences(tr: Translator, result: PairedScores, state: AxesState) -> Iterator[str]:
    """Say what the rows' small dots stand for, if any can be seen."""
    if not can_be_seen(state, "fold"):
        return
    if are_whole_folds(result):
        sentence = "Small dots are the individual folds of {}, and large markers their means."
        yield tr(sentence, _splits_in_words(tr, result))
    elif result._are_runs:
        yield tr("Small dots are the runs, and large ones their means.")
    else:
        yield tr("Small dots are individual splits, and large markers their means.")


def constant_score_sentences(tr: Translator, result: PairedScores) -> Iterator[str]:
    """Say why some means over splits have no interval, where others have one."""
    if not result.splits:
        return
    has_interval = [
        result.scores[model][key].has_interval
        for model, by_key in result.splits.items()
        for key, scores in by_key.items()
        if key in result.metrics and len(scores) > 1 and np.ptp(scores) == 0
    ]
    means = [score for scores in result.scores.values() for score in scores.values()]
    if has_interval and not any(has_interval) and shared_level(means):
        yield tr("No CI is given where a score was the same in every split.")


def without_marked_splits(
    tr: Translator, notes: Iterable[str], result: PairedScores, state: AxesState
) -> list[str]:
    """Return a table's notes for a legend, whose sentence on the dots may describe the splits."""
    are_described = can_be_seen(state, "fold") and are_whole_folds(result)
    on_splits = set(split_sentences(tr, result)) if are_described else set()
    return [note for note in notes if note not in on_splits]


def tests_of(result: PairedScores) -> Tests:
    """Describe the P values of a comparison."""
    is_adjusted = result.adjust is not None if len(result.pairs) > 1 else None
    return Tests(result.reference or "", is_adjusted)


def metric_name(tr: Translator, result: PairedScores, key: str) -> str:
    """Return a metric's name in a figure, with its horizon and whether lower is better."""
    name = _measure_name(tr, result, key)
    if isinstance(result, Comparison) and result._as_measured(key).is_at_horizon:
        part, _ = result._part(key)
        name = tr.at_horizon(name, part._sample)
    name = tr("{} (macro)", name) if key in result.macro else name
    if unit := result._as_measured(key).unit:
        words = "{} ({}; lower is better)" if key in result.lower_is_better else "{} ({})"
        return tr(words, name, escape_mathtext(unit))
    return tr("{} (lower is better)", name) if key in result.lower_is_better else name


def column_name(tr: Translator, result: PairedScores, key: str) -> str:
    """Return a metric's name in a table, which has a column for the horizon."""
    name = _measure_name(tr, result, key)
    if unit := result._as_measured(key).unit:
        return tr("{} ({})", name, escape_mathtext(unit))
    return tr("{} (macro)", name) if key in result.macro else name


def _measure_name(tr: Translator, result: PairedScores, key: str) -> str:
    """Return a metric's name. That of a net benefit has its threshold."""
    metric = result._as_named(key)
    if isinstance(result, Comparison) and isinstance(result._as_measured(key), NetBenefit):
        risk = tr.plain(result._risk)
        if result._sample.horizon:
            return tr("{}, at threshold {}", tr.metric(metric), risk)
        if not metric.is_users:
            return tr("Net benefit at {}", risk)
    return tr.metric(metric)


def p_header(tr: Translator, result: PairedScores) -> str:
    """Return the header of the P values, which names Holm's method if they are adjusted."""
    return tr("P (Holm)") if len(result.pairs) > 1 and result.adjust else tr("P")


def against_reference(tr: Translator, result: PairedScores, model: str, key: str) -> str | Worded:
    """Return a model's P value against the reference, or else the word for the reference."""
    if model == result.reference:
        return tr("Ref.")
    test = result.difference(model, str(result.reference), key)
    return PValue(tr.p_value(test.p_adjusted), result._as_named(key), test)


def shows_sd(result: PairedScores) -> bool:
    """Whether a standard deviation stands beside each mean, as it does for plain scores."""
    if result.splits is None or result.test_ratio is not None:
        return False
    return any(len(values) > 1 for scores in result.splits.values() for values in scores.values())


def sd_text(tr: Translator, result: PairedScores, model: str, key: str) -> Printed:
    """Return the standard deviation of a model's scores, in its metric's number format."""
    assert isinstance(result, CvScores)
    return Printed(tr, result._as_measured(key), Estimate(result.sd[model][key]))


def _metric_cells(table: TableWriter, result: Comparison, model: str, keys: list[str]) -> Cells:
    """Return a model's cells for these metrics of a comparison."""
    cells = Cells()
    for key in keys:
        label = column_name(table.tr, result, key)
        cells |= score_cells(table, result, model, key, result.scores[model][key], label)
    return cells


def difference_name(tr: Translator, metric: Metric, label: str) -> str:
    """Return a header such as "Difference in accuracy". `label` is that of the metric's column."""
    keeps_capital = metric.is_users or metric.keeps_capital
    return tr("Difference in {}", label if keeps_capital else continued(label))


def score_cells(
    table: TableWriter, result: PairedScores, model: str, key: str, score: Estimate, label: str
) -> Cells:
    """Return a model's estimate under `label`, and its P value if there is a reference."""
    tr = table.tr
    metric = result._as_measured(key)
    if table.has_sd and result.splits:
        spread = float(np.std(result.splits[model][key], ddof=1))
        mean = Printed(tr, metric, Estimate(score.value), spread=spread)
        cells: Cells = {f"{label} ({tr('mean ± SD')})": mean}
    elif _are_folds(result):
        cells = table.cell(metric, score, tr("{}, {}", label, tr("mean of the folds")))
    else:
        cells = table.cell(metric, score, label)
        if shows_sd(result):
            cells[tr("{}, {}", label, tr("SD"))] = sd_text(tr, result, model, key)({})
    if "difference" in table.wanted and result.reference not in (None, model):
        test = result.difference(model, str(result.reference), key)
        cells |= table.cell(metric, test, difference_name(tr, metric, label))
    if result.reference is not None:
        cells[tr("{}, {}", p_header(tr, result), label)] = against_reference(tr, result, model, key)
    return cells


def difference_records(
    table: TableWriter, result: PairedScores, sample: Sample | None, keys: Collection[str]
) -> Iterator[Record]:
    """Yield a table row for each pair of models, with these metrics' differences and P values."""
    tr = table.tr
    for a, b in result.pairs:
        cells = Cells()
        for key in keys:
            test = result.difference(a, b, key)
            metric = result._as_measured(key)
            label = column_name(tr, result, key)
            cells |= table.cell(metric, test, difference_name(tr, metric, label))
            cells[tr("{}, {}", p_header(tr, result), label)] = table.p_value(metric, test)
        yield Record(f"{a} − {b}", sample, cells, "Comparison")
