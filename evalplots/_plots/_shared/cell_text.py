"""What the cells of a confusion matrix say."""

import re
from dataclasses import dataclass

import numpy as np

from evalplots._canvas.elements.matrix.cell_type import CellWords
from evalplots._plots._shared.numbers import DASH, decimals_for
from evalplots._plots._shared.translations import Translator
from evalplots._stats.arithmetic import divide
from evalplots._typing import Array
from evalplots.metrics import Confusion

# How important a cell's text is, where not all can be shown.
_EMPTY, _ERRORS, _DIAGONAL = range(3)


@dataclass(frozen=True)
class Wording:
    """The options of `plot_confusion_matrix` that say what the cells and the margins print."""

    normalize: str | None
    values: str | None
    margins: bool
    totals: bool  # of the rows alone
    tags: bool

    def base(self, tr: Translator) -> str:
        """Return what the counts are divided by, in words."""
        if self.normalize == "all":
            return tr("Proportion of all cases")
        by_column = self.normalize == "pred"
        return tr("Proportion of predicted class") if by_column else tr("Proportion of true class")

    def axis_labels(self, tr: Translator, colorbar: bool) -> tuple[str, str]:
        """Return the x and y labels. With no colour bar to say so, one names the cells' divisor."""
        x, y = tr("Predicted label"), tr("True label")
        if (self.normalize and colorbar) or self.values in (None, "count"):
            return x, y
        unit = tr("proportion") if self.values == "share" and not tr.style.percent else "%"
        if self.normalize == "pred":
            return tr("{} ({} of column)", x, unit), y
        if self.normalize == "all":
            return x, tr("{} ({} of all)", y, unit)
        return x, tr("{} ({} of row)", y, unit)

    def cell_texts(self, matrices: list[Confusion], tr: Translator) -> list["CellText"]:
        """Return the text of each matrix, all to the same decimals."""
        totals = [matrix._totals(self.normalize or "true") for matrix in matrices]
        proportions = []
        for matrix, total in zip(matrices, totals, strict=True):
            if self.margins:
                proportions.append(_margin_shares(matrix).ravel())
            if self.values not in (None, "count"):
                proportions.append(divide(matrix.counts, total).ravel())
        decimals = decimals_for(np.concatenate([[], *proportions]), most=3)
        count_decimals = _count_decimals(matrices)
        return [
            CellText(self, matrix, total, decimals, count_decimals, tr)
            for matrix, total in zip(matrices, totals, strict=True)
        ]


def _count_decimals(matrices: list[Confusion]) -> int:
    """Return 0 for whole counts, and otherwise the decimals that give the largest three digits."""
    if all(matrix.counts.dtype.kind == "i" for matrix in matrices):
        return 0
    largest = max(matrix.counts.max() for matrix in matrices)
    return int(np.clip(2 - np.floor(np.log10(largest)), 1, 6))


def _margin_shares(matrix: Confusion) -> Array:
    """Return an array of two rows: each class's recall, and its precision."""
    right = np.diag(matrix.counts).astype(float)
    if matrix.has_other:
        right[-1] = matrix.other_right
    if matrix._background is not None:
        right[matrix._background] = np.nan
    return divide(right, [matrix.counts.sum(axis=1), matrix.counts.sum(axis=0)])


class CellText:
    """The text of one matrix's cells and margins. `totals` is what the counts are divided by."""

    def __init__(
        self,
        wording: Wording,
        matrix: Confusion,
        totals: Array,
        decimals: int,
        count_decimals: int,
        tr: Translator,
    ) -> None:
        self.wording = wording
        self.matrix = matrix
        self.counts = matrix.counts
        self.totals = np.broadcast_to(totals, self.counts.shape)
        self.decimals = decimals
        self.count_decimals = count_decimals
        self.tr = tr
        # By whether the case is positive, and whether its prediction is.
        self.tags = {
            (False, False): tr("TN"),
            (False, True): tr("FP"),
            (True, False): tr("FN"),
            (True, True): tr("TP"),
        }

    def count(self, count: float) -> str:
        """Return a count as text. A weight that would round to 0 is given as "<0.1" or the like."""
        decimals = self.count_decimals
        if count and not round(count, decimals):
            return "<" + self.tr.count(10**-decimals, decimals)
        return self.tr.count(count, decimals)

    def proportion(self, proportion: float) -> str:
        """Return a proportion as text: a percentage, unless the cells show shares."""
        return self.tr.proportion(proportion, self.decimals, percent=self.wording.values != "share")

    def __call__(self, row: int, column: int) -> tuple[list[CellWords], int]:
        """Return a cell's wordings, the fullest first, and its importance."""
        last = len(self.counts) - 1
        count = self.counts[row, column]
        total = self.totals[row, column]
        if row == column == self.matrix._background:
            return [CellWords(DASH)], _EMPTY
        if row == column == last and self.matrix.has_other and self.wording.values:
            # Among the gathered classes, a case can be right or confused with another of them.
            right = self.matrix.other_right
            right_text = self._words(right, total).number
            wrong_text = self._words(max(count - right, 0), total).number
            return [CellWords(f"✓{right_text}\n✗{wrong_text}")], _DIAGONAL

        words = self._words(count, total)
        without_leading_zero = re.sub(r"^([<>]?)0(?=[.,·])", r"\1", words.number)
        wordings = [words, CellWords(words.number), CellWords(without_leading_zero)]
        if self.wording.tags:
            positive = self.matrix._positive
            tag = self.tags[row == positive, column == positive]
            wordings.insert(0, words._replace(above=tag) if words.number else CellWords(tag))
        if row == column:
            return wordings, _DIAGONAL
        return wordings, _ERRORS if count else _EMPTY

    def _words(self, count: float, total: float) -> CellWords:
        """Return what a cell says: its count, its proportion of `total`, both or neither."""
        values = self.wording.values
        if values is None:
            return CellWords("")
        if values == "count":
            return CellWords(self.count(count))
        proportion = self.proportion(count / total if total else np.nan)
        if values == "both":
            return CellWords(self.count(count), below=proportion)
        return CellWords(proportion)

    def margins(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """Return the columns to the right and the rows below, each by its header."""
        tr = self.tr
        counts = self.counts
        right = {tr("Total"): [self.count(total) for total in counts.sum(axis=1)]}
        if not self.wording.margins:
            return right, {}
        recalls, precisions = _margin_shares(self.matrix)
        right[tr("Recall")] = [self.proportion(recall) for recall in recalls]
        below = {
            tr("Total"): [self.count(total) for total in (*counts.sum(axis=0), counts.sum())],
            tr("Precision"): [self.proportion(precision) for precision in precisions],
        }
        return right, below
