"""What the plots of several models' scores say of them, and the cells that they share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from evalplots._canvas.layout.context import Words
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.case_layer import CaseLayer, censoring_sentence, flagged_risk_sentence
from evalplots._plots._shared.estimates import Printed
from evalplots._plots._shared.layer import ModelCases, Series, tabulates
from evalplots._plots._shared.prose import cited, listed, metric_in_prose
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.thresholds import amounts_in_words
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Comparison, CvScores, Estimate, OperatingPoint
from evalplots.metrics._comparison.kinds.of_decisions import NetBenefit
from evalplots.metrics._comparison.paired import PairedScores
from evalplots.metrics._comparison.subgroups import UNNAMED

# What the rows' small dots stand for.
SPLIT_MARKS = {
    "fold": "Small dots are the splits of the cross-validation, and large ones their means."
}


@tabulates(Comparison)
@dataclass
class ComparisonLayer(CaseLayer[Comparison]):
    """Each model's metrics, in rows. The other kinds of comparison build on it."""

    subject = "Performance metrics"
    marks: ClassVar[Mapping[str, str]] = SPLIT_MARKS
    is_table = True

    def cases(self) -> list[ModelCases]:
        (result,) = self.results
        evaluations = result._evaluations.items()
        return [ModelCases(name, model.sample, result.dropped) for name, model in evaluations]

    def points_of(self, result: Comparison) -> dict[str, OperatingPoint]:
        return {name_in(result, model): point for model, point in result.points.items()}

    def footnotes(self, tr: Translator, series: Series[Comparison]) -> dict[str, str]:
        return with_models_named(tr, super().footnotes(tr, series), series.result)

    def sentences_by_model(self, tr: Translator, state: AxesState) -> list[tuple[str, list[str]]]:
        (series,) = self.series
        shared = [*censoring_sentences(tr, series.result), *self.table_notes(tr, series)]
        return [
            (model, [*shared, *self.band_sentences(tr, model, series.result, state)])
            for model in series.result.scores
        ]

    def records(self, table: TableWriter, series: Series[Comparison]) -> Iterator[Record]:
        result = series.result
        for model, evaluation in result._evaluations.items():
            cells = table.threshold_cells(result.points.get(model))
            for metric in result.metrics:
                label = metric_name(table.tr, result, metric)
                cells |= score_cells(
                    table, result, model, metric, result.scores[model][metric], label
                )
            yield Record(joined_names(series.name, model), evaluation.sample, cells)

    def table_notes(self, tr: Translator, series: Series[Comparison]) -> Iterator[str]:
        return comparison_sentences(tr, series.result, is_tested=self.shows_difference_intervals)


class DifferenceLayer(ComparisonLayer):
    """The layer of the paired differences between models' metrics."""

    subject = "Paired differences in performance"
    marks: ClassVar[Mapping[str, str]] = {}

    @property
    def shows_difference_intervals(self) -> bool:
        return True

    def records(self, table: TableWriter, series: Series[Comparison]) -> Iterator[Record]:
        return difference_records(table, series.result, series.result._sample)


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


def censoring_sentences(tr: Translator, result: Comparison) -> Iterator[str]:
    """Say how each of the metrics allows for censoring, if there is any."""
    if not result._sample.horizon:
        return
    metrics = {metric.name for metric in result._definitions.values()}
    if "c_index" in metrics:
        yield tr("{} uses all follow-up.", cited(tr, tr("Harrell's C"), "Harrell et al., 1982"))
    if "net_benefit" in metrics:
        yield flagged_risk_sentence(tr)
    if metrics - {"c_index", "net_benefit", "flagged"}:
        yield censoring_sentence(tr)


def comparison_sentences(tr: Translator, result: Comparison, *, is_tested: bool) -> Iterator[str]:
    """Yield the sentences on a comparison's splits, costs, macro averages and P values.

    `is_tested` says that differences are shown. With a reference, P values always are.
    """
    yield from split_sentences(tr, result)
    if result._cost is not None:
        yield tr("{}.", tr("Errors cost {}", amounts_in_words(tr, result._cost)))
    if result._label_thresholds:
        yield tr("{}.", _label_threshold_note(tr, result))
    if note := _left_out_note(tr, result):
        yield tr("{}.", note)
    if result.macro:
        names = listed(tr, (metric_in_prose(tr, result._as_named(key)) for key in result.macro))
        yield tr("Values of {} are macro averages over the classes.", names)
    yield from p_value_sentences(tr, result, is_tested=is_tested)


def split_sentences(tr: Translator, result: PairedScores) -> Iterator[str]:
    """Yield the sentence on the number and the size of the splits, if there are any."""
    if result.splits and result._are_runs and shows_sd(result):
        runs = {model: len(next(iter(scores.values()))) for model, scores in result.splits.items()}
        counts = [tr("{} for {}", count, model) for model, count in runs.items()]
        if len(set(runs.values())) == 1:
            counts = [str(count) for count in runs.values()]
        yield tr("Values are means of independent runs (n = {}).", listed(tr, counts))
    elif result.splits and result.test_ratio:
        first_model = next(iter(result.splits.values()))
        count = len(next(iter(first_model.values())))
        yield tr(
            "Values are means of {} splits, whose ratio of test to training cases is {}.",
            count,
            tr.plain(f"{result.test_ratio:.3g}"),
        )


def p_value_sentences(tr: Translator, result: PairedScores, *, is_tested: bool) -> Iterator[str]:
    """Yield the sentences on what the P values are against, and whether they are adjusted."""
    if result.reference is not None:
        yield tr("P values are against {}.", result.reference)
    if (is_tested or result.reference is not None) and len(result.pairs) > 1:
        yield adjustment_sentence(tr, result.adjust)


def adjustment_sentence(tr: Translator, adjust: str | None) -> str:
    """Return the sentence on whether P values are adjusted for multiple comparisons."""
    if adjust is None:
        return tr("P values are not adjusted for multiple comparisons.")
    holm = cited(tr, tr("Holm's method"), "Holm, 1979")
    return tr("P values are adjusted by {} over each metric's comparisons.", holm)


def metric_name(tr: Translator, result: PairedScores, key: str) -> str:
    """Return a metric's header, with its horizon, its threshold and whether lower is better."""
    name = tr.metric(result._as_named(key))
    if isinstance(result, Comparison):
        definition = result._as_measured(key)
        is_benefit = isinstance(definition, NetBenefit)
        if result._sample.horizon and definition.is_at_horizon:
            if is_benefit:
                name = tr("{}, at threshold {}", name, tr.plain(result._risk))
            name = tr.at_horizon(name, result._sample)
        elif is_benefit and key == definition.name:
            name = tr("Net benefit at {}", tr.plain(result._risk))
    if key in result.macro:
        name = tr("{} (macro)", name)
    return tr("{} (lower is better)", name) if key in result.lower_is_better else name


def p_header(tr: Translator, result: PairedScores) -> str:
    """Return the header of the P values, which names Holm's method if they are adjusted."""
    return tr("P (Holm)") if len(result.pairs) > 1 and result.adjust else tr("P")


def against_reference(
    tr: Translator, result: PairedScores, model: str, key: str, estimates: list[Any]
) -> str:
    """Return a model's P value against the reference as text, and add the test to `estimates`."""
    if model == result.reference:
        return tr("Ref.")
    test = result.difference(model, str(result.reference), key)
    estimates.append((result._as_named(key), test))
    return tr.p_value(test.p_adjusted)


def shows_sd(result: PairedScores) -> bool:
    """Whether a standard deviation stands beside each mean, as it does for plain scores."""
    if result.splits is None or result.test_ratio is not None:
        return False
    return any(len(values) > 1 for scores in result.splits.values() for values in scores.values())


def sd_text(tr: Translator, result: PairedScores, model: str, key: str) -> Words:
    """Return the standard deviation of a model's scores, in its metric's number format."""
    assert isinstance(result, CvScores)
    return Printed(tr, result._as_measured(key), Estimate(result.sd[model][key]))


def score_cells(
    table: TableWriter, result: PairedScores, model: str, key: str, score: Estimate, label: str
) -> Cells:
    """Return a model's estimate under `label`, and its P value if there is a reference."""
    tr = table.tr
    metric_label = label
    if result.splits and result.test_ratio:
        label = tr("{}, {}", label, tr("mean of the folds"))
    cells = table.cell(result._as_measured(key), score, label)
    if shows_sd(result):
        cells[tr("{}, {}", metric_label, tr("SD"))] = sd_text(tr, result, model, key)
    if result.reference is not None:
        p_value = against_reference(tr, result, model, key, table.estimates)
        cells[f"{p_header(tr, result)}, {label}"] = p_value
    return cells


def difference_records(
    table: TableWriter, result: PairedScores, sample: Sample | None
) -> Iterator[Record]:
    """Yield a table row for each pair of models, with each metric's difference and P value."""
    tr = table.tr
    for a, b in result.pairs:
        cells = Cells()
        for key in result.metrics:
            test = result.difference(a, b, key)
            label = metric_name(tr, result, key)
            cells |= table.cell(result._as_measured(key), test, label)
            cells[f"{p_header(tr, result)}, {label}"] = tr.p_value(test.p_adjusted)
        yield Record(f"{a} − {b}", sample, cells, "Difference")
