"""Which rows are independent studies, and what their counts are."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalplots._inputs.headers import bare
from evalplots._typing import Array
from evalplots.metrics._effects.rows import Effect

_TABLE_METHODS = ("Woolf", "Katz", "exact (conditional)")  # with no weights and no groups
# How closely a row must match the pooled others to be taken for their summary:
_RATIO_TOLERANCE = 0.2  # in standard errors
_ERROR_TOLERANCE = 0.05  # relative
# As meta-analysis programs and papers name a pooled row, without spaces or what is in brackets.
_SUMMARY_NAME = re.compile(
    r"(overall|(grand|sub)?total|pooled|summary|combined|all|metaanalysis|ivw"
    r"|(random|fixed|common|equal)(effects?)?|(re|fe|ee|ce)(?=model)|(dl|iv|mh)(?=overall))+"
    r"(effects?|estimates?|model|results?|studies|trials|patients|or|rr|hr|dl|iv|mh|reml"
    r"|odds|risk|hazard|rate|relative|ratio|for|all|i(2|²|squared).*)*"
    r"|合计|总计|总体|合并|汇总|合計|總計|總體|合併|全体|統合|전체|통합"
)


class Counts(NamedTuple):
    """A study's two arms: the events and the cases in each."""

    exposed_events: float
    exposed: float
    unexposed_events: float
    unexposed: float

    @property
    def events(self) -> float:
        """The events in both arms."""
        return self.exposed_events + self.unexposed_events

    @property
    def cases(self) -> float:
        """The cases in both arms."""
        return self.exposed + self.unexposed

    def fewest_expected(self, measure: str) -> float:
        """The smallest cell to expect with no effect. For a risk ratio, only events matter."""
        rarer = self.events
        if measure == "odds ratio":
            rarer = min(self.events, self.cases - self.events)
        return rarer * min(self.exposed, self.unexposed) / self.cases


def counts_of(row: Effect) -> Counts | None:
    """Return the counts in a row's two arms, or None if they are not all known."""
    if row.events is None or row.reference_events is None or not row.n or row.reference_n is None:
        return None
    exposed_events = row.events - row.reference_events
    exposed = row.n - row.reference_n
    return Counts(exposed_events, exposed, row.reference_events, row.reference_n)


def is_plain_table(row: Effect) -> bool:
    """Whether the row is a 2×2 table of independent cases, also after `to_frame`."""
    if row._sample is not None:
        return not (row._sample.weighted or row._sample.groups)
    return row.ratio.method in _TABLE_METHODS and counts_of(row) is not None


def has_estimate(row: Effect) -> bool:
    """Tell whether a row has a finite log ratio and a finite, positive standard error."""
    log_ratio, error = row._logs
    return math.isfinite(log_ratio) and 0 < error < math.inf


def total_of(rows: Sequence[Effect]) -> Effect | None:
    """The row whose counts are the sums of those of two or more others, if there is one."""
    counts = [(row.events, row.n, row.reference_events or 0, row.reference_n or 0) for row in rows]
    if len(rows) < 3 or any(None in row_counts for row_counts in counts):
        return None
    table = np.array(counts, float)
    is_total = (np.abs(2 * table - table.sum(axis=0)) < 1e-6).all(axis=1)
    return rows[is_total.argmax()] if is_total.any() else None


def check_no_summary(rows: Sequence[Effect], are_chosen: bool) -> None:
    """Refuse a row that already pools the others. `are_chosen` says that `terms=` listed them."""
    for row in rows:
        before_brackets = re.sub(r"[(（\[].*", "", row.name)
        if _SUMMARY_NAME.fullmatch(bare(before_brackets)):
            raise ValueError(
                f"{row.name!r} looks like a summary of other rows, whose patients pool= would "
                "count twice. Drop that row. If it is a study, add its year to its name."
            )
    total = total_of(rows)
    if total is not None:
        raise ValueError(
            f"The counts of {total.name!r} are the sums of the other rows', whose patients pool= "
            "would count twice. Drop that row."
        )
    summary = None if are_chosen else _unnamed_summary(rows)
    if summary is not None:
        raise ValueError(
            f"The ratio and limits of {summary.name!r} are those of the other rows pooled, whose "
            "patients pool= would count twice. Drop that row. If it is a study, list all the "
            "studies in terms=."
        )


def _unnamed_summary(rows: Sequence[Effect]) -> Effect | None:
    """Return a frame's first or last row if it is the others' pooled ratio, but for rounding."""
    rows = [row for row in rows if has_estimate(row)]
    if len(rows) < 3 or any(row.n is not None for row in rows):
        return None
    for candidate, others in ((rows[-1], rows[:-1]), (rows[0], rows[1:])):
        log_ratios, errors = np.array([row._logs for row in others]).T
        for tau2 in (0, _dersimonian_laird(log_ratios, errors)):
            weights = 1 / (errors**2 + tau2)
            mean = np.average(log_ratios, weights=weights)
            error = weights.sum() ** -0.5
            has_that_ratio = abs(candidate._logs.value - mean) < _RATIO_TOLERANCE * error
            has_that_error = abs(candidate._logs.error / error - 1) < _ERROR_TOLERANCE
            if has_that_ratio and has_that_error:
                return candidate
    return None


def _dersimonian_laird(log_ratios: Array, errors: Array) -> float:
    """Estimate τ² by DerSimonian and Laird's method of moments, which most reviews use."""
    weights = errors**-2
    q = weights @ (log_ratios - np.average(log_ratios, weights=weights)) ** 2
    scale = weights.sum() - weights @ weights / weights.sum()
    return float(max(q - (len(weights) - 1), 0) / scale)
