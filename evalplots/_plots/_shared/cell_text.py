"""What the cells of a confusion matrix say."""

import re
from dataclasses import dataclass

import numpy as np

from evalplots._plots._shared.numbers import DASH, decimals_for
from evalplots._plots._shared.translations import Translator
from evalplots._stats.arithmetic import divide
from evalplots._typing import Array
from evalplots.metrics import Confusion


@dataclass(frozen=True)
class Wording:
    normalize: str | None
    values: str | None
    margins: bool
    totals: bool  # of the rows alone
    tags: bool

    def base(self, tr: Translator) -> str:
        """What the counts are divided by, in words."""
        if self.normalize == "all":
            return tr("Proportion of all cases")
        by_column = self.normalize == "pred"
        return tr("Proportion of predicted class") if by_column else tr("Proportion of true class")

    def axis_labels(self, tr: Translator, colorbar: bool) -> tuple[str, str]:
        """Where no colour bar says what the cells are divided by, that axis' label does."""
        x, y = tr("Predicted label"), tr("True label")
        if (self.normalize and colorbar) or self.values in (None, "count"):
            return x, y
        unit = tr("proportion") if self.values == "share" and not tr.style.percent else "%"
        if self.normalize == "pred":
            return tr("{} ({} of column)", x, unit), y
        return x, tr("{} ({} of all)" if self.normalize == "all" else "{} ({} of row)", y, unit)

    def cell_texts(self, matrices: list[Confusion], tr: Translator) -> list["CellText"]:
        """The text of each matrix, all to the same decimals."""
        totals = [matrix._totals(self.normalize or "true") for matrix in matrices]
        shown = [_margin_shares(matrix).ravel() for matrix in matrices if self.margins]
        if self.values not in (None, "count"):
            shown += [divide(m.counts, n).ravel() for m, n in zip(matrices, totals, strict=True)]
        decimals = decimals_for(np.concatenate([[], *shown]), most=3)
        whole = all(matrix.counts.dtype.kind == "i" for matrix in matrices)
        largest = max(matrix.counts.max() for matrix in matrices)
        count_decimals = 0 if whole else int(np.clip(2 - np.floor(np.log10(largest)), 1, 6))
        return [
            CellText(self, matrix, total, decimals, count_decimals, tr)
            for matrix, total in zip(matrices, totals, strict=True)
        ]


def _margin_shares(matrix: Confusion) -> Array:
    """Each row's recall, and each column's precision."""
    right = np.diag(matrix.counts).astype(float)
    if matrix.has_other:
        right[-1] = matrix.other_right
    if matrix._background is not None:
        right[matrix._background] = np.nan
    return divide(right, [matrix.counts.sum(axis=1), matrix.counts.sum(axis=0)])


class CellText:
    """Gives a cell's wordings, fullest first, and its importance, from a zero to the diagonal."""

    def __init__(
        self,
        wording: Wording,
        matrix: Confusion,
        totals: Array,
        decimals: int,
        count_decimals: int,
        tr: Translator,
    ) -> None:
        self.wording, self.matrix, self.counts = wording, matrix, matrix.counts
        self.totals = np.broadcast_to(totals, self.counts.shape)
        self.decimals, self.count_decimals = decimals, count_decimals
        self.tr, self.tags = tr, [tr("TN"), tr("FP"), tr("FN"), tr("TP")]

    def count(self, count: float) -> str:
        return (
            self.tr.count(count, self.count_decimals)
            if round(count, self.count_decimals) or not count
            else "<" + self.tr.count(10**-self.count_decimals, self.count_decimals)
        )

    def proportion(self, proportion: float) -> str:
        return self.tr.proportion(proportion, self.decimals, percent=self.wording.values != "share")

    def __call__(self, row: int, column: int) -> tuple[list[str], int]:
        last = len(self.counts) - 1
        count, total = self.counts[row, column], self.totals[row, column]
        if row == column == self.matrix._background:
            return [DASH], 0
        if row == column == last and self.matrix.has_other and self.wording.values:
            right = self.matrix.other_right
            parts = (self._lines(part, total)[0] for part in (right, max(count - right, 0)))
            return ["✓{}\n✗{}".format(*parts)], 2
        lines = self._lines(count, total)
        first = "".join(lines[:1])
        wordings = ["\n".join(lines), first, re.sub(r"^([<>]?)0(?=[.,·])", r"\1", first)]
        if self.wording.tags:
            positive = self.matrix._positive
            tag = self.tags[2 * (row == positive) + (column == positive)]
            wordings.insert(0, "\n".join([tag, *lines]))
        return wordings, 2 if row == column else int(count != 0)

    def _lines(self, count: float, total: float) -> list[str]:
        values = self.wording.values
        lines = [self.count(count)] if values in ("count", "both") else []
        if values not in (None, "count"):
            lines.append(self.proportion(count / total if total else np.nan))
        return lines

    def margins(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """The columns to the right, and the rows below, by their headers."""
        tr, counts = self.tr, self.counts
        right = {tr("Total"): [self.count(total) for total in counts.sum(axis=1)]}
        if not self.wording.margins:
            return right, {}
        recall, precision = (
            [self.proportion(p) for p in own] for own in _margin_shares(self.matrix)
        )
        totals = [self.count(total) for total in (*counts.sum(axis=0), counts.sum())]
        return right | {tr("Recall"): recall}, {tr("Total"): totals, tr("Precision"): precision}
