"""The rows of a manuscript's table, and the cells that many kinds of row have."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from evalplots._canvas.layout.context import Words
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.estimates import Printed, PValue, as_estimate
from evalplots._plots._shared.thresholds import cut_text
from evalplots._plots._shared.translations import Translator, as_metric
from evalplots.metrics import Difference, Estimate, OperatingPoint
from evalplots.metrics._comparison.declarations import main_name
from evalplots.metrics._comparison.kinds.base import Metric

Cells = dict[str, Words]  # by header
ROC_RATES = ("sensitivity", "specificity")
PR_RATES = ("precision", "recall", "f1")


@dataclass
class Record:
    """A row of a table."""

    name: str
    sample: Sample | None
    cells: Cells
    subject: str = "Model"  # what the name is of, which heads the names
    origin: Hashable = None  # the same for rows of one result that has no checksum
    may_join: bool = True  # whether another panel's row about the same thing adds to this one
    # The parts of its name, by which a table can have a column for each model.
    model: str | None = None  # None if the name is the model's
    level: str = ""  # the subgroup
    item: str = ""  # the class or the like, if the row has one number of it for each model
    keys: Mapping[str, str] = field(default_factory=dict)  # for `columns=`, by header
    is_over_all_time: bool = False  # whether it stands beside rows of several horizons
    models: Mapping[str, str] = field(default_factory=dict)  # whose each column is, by header
    evaluation: Any = None  # of a subgroup's model, from which its counts can be had


@dataclass(frozen=True)
class Cut:
    """A table's cell that holds a threshold."""

    tr: Translator
    point: OperatingPoint

    def __call__(self, decimals: Mapping[str, int]) -> str:
        return cut_text(self.tr, self.point)


@dataclass(frozen=True)
class TableWriter:
    """Writes a table's cells, in the form that the user asked for."""

    tr: Translator
    wanted: tuple[str, ...] = ()  # the keys of `columns=`, some of which a figure may not show
    has_sd: bool = False  # whether a mean over splits or runs is written with its SD
    has_intercept: bool = False

    def words(self, metric: Metric | str, value: Estimate | float, percent: bool = False) -> Words:
        """Return an estimate's text. A string stands for a built-in metric."""
        return Printed(self.tr, as_metric(metric), as_estimate(value), percent)

    def cell(
        self, metric: Metric | str, value: Estimate | float, label: str = "", percent: bool = False
    ) -> Cells:
        """Return an estimate under `label`, or else under its metric's name."""
        header = self.tr.header(label or self.tr.metric(metric), as_estimate(value).level)
        return {header: self.words(metric, value, percent)}

    def p_value(self, metric: Metric | str, test: Difference) -> PValue:
        """Return the P value of a difference in a metric, adjusted if the result adjusts it."""
        return PValue(self.tr.p_value(test.p_adjusted), as_metric(metric), test)

    def cells(self, result: Any, metrics: Iterable[str]) -> Cells:
        """Return the estimates that are a result's attributes."""
        cells = Cells()
        for metric in metrics:
            cells |= self.cell(metric, getattr(result, main_name(metric)))
        return cells

    def threshold_cells(self, point: OperatingPoint | None, metrics: Iterable[str] = ()) -> Cells:
        """Return a threshold and these metrics at it; nothing if there is no threshold."""
        if point is None:
            return {}
        return {self.tr("Threshold"): Cut(self.tr, point), **self.cells(point, metrics)}

    def amount(self, count: float) -> str:
        """Return a number of cases as text, or a sum of weights to three digits."""
        return self.tr.significant(count) if count % 1 else self.tr.count(count)


def joined_names(*names: str | None) -> str:
    """Join the names that are not empty with commas, such as a model's and a class's."""
    return ", ".join(filter(None, names))
