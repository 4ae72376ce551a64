"""The rows of a manuscript's table, and the cells that many kinds of row have."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from evalplots._canvas.layout.context import Words
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.estimates import Printed, as_estimate
from evalplots._plots._shared.thresholds import cut_text
from evalplots._plots._shared.translations import Translator, as_metric
from evalplots.metrics import Estimate, OperatingPoint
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


@dataclass(frozen=True)
class TableWriter:
    """Writes cells, and keeps their estimates, so that the table's note can name their methods."""

    tr: Translator
    estimates: list[tuple[Metric, Estimate]] = field(default_factory=list)

    def words(self, metric: Metric | str, value: Estimate | float, percent: bool = False) -> Words:
        """Return an estimate's text. A string stands for a built-in metric."""
        words = Printed(self.tr, as_metric(metric), as_estimate(value), percent)
        self.estimates.append((words.metric, words.estimate))
        return words

    def cell(
        self, metric: Metric | str, value: Estimate | float, label: str = "", percent: bool = False
    ) -> Cells:
        """Return an estimate under `label`, or else under its metric's name."""
        header = self.tr.header(label or self.tr.metric(metric), as_estimate(value).level)
        return {header: self.words(metric, value, percent)}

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
        return {self.tr("Threshold"): cut_text(self.tr, point), **self.cells(point, metrics)}

    def amount(self, count: float) -> str:
        """Return a number of cases as text, or a sum of weights to three digits."""
        return self.tr.significant(count) if count % 1 else self.tr.count(count)


def joined_names(*names: str | None) -> str:
    """Join the names that are not empty with commas, such as a model's and a class's."""
    return ", ".join(filter(None, names))
