"""Models that are given as ready confusion matrices."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from evalplots._inputs.options import Confidence
from evalplots._inputs.predictions import named_models
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample, Weights
from evalplots._inputs.scored_models import about_model
from evalplots._validation import listing
from evalplots.metrics._classification.confusion import Confusion
from evalplots.metrics._classification.counting import confusion_of_matrix
from evalplots.metrics._comparison.evaluation import ModelEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData, Outputs
from evalplots.metrics._ready import check_all_at_defaults, check_has_no_effect

NO_PAIRED_TEST = (
    "A paired test needs each case's predictions, which a confusion matrix does not have. Pass "
    'them as compare_models(y_true, {"A": y_pred_a, "B": y_pred_b}).'
)


@dataclass(frozen=True, eq=False)
class MatrixEvaluation(ModelEvaluation):
    """A model of which only the confusion matrix is known. Its rows are the matrix's cells."""

    matrix: Confusion

    @cached_property
    def confusion(self) -> Confusion:
        return self.matrix

    @property
    def sample(self) -> Sample:
        return self.matrix._sample


def read_matrices(
    matrices: Any, rows: RowOptions, confidence: Confidence
) -> dict[str, ModelEvaluation]:
    """Read a mapping of names to tables of counts or `Confusion` results, of the same classes."""
    if not isinstance(matrices, Mapping):
        raise TypeError(
            "models is missing. Or pass a mapping of names to confusion matrices alone."
        )
    for option in fields(rows):
        if option.name not in ("classes", "pos_label"):
            value = getattr(rows, option.name)
            if type(value) is not type(option.default) or value != option.default:
                raise ValueError(f"{option.name}= applies to rows, and not to ready matrices.")

    read = {}
    for name, matrix in named_models(matrices, "y_true").items():
        with about_model(name, is_mapping=True):
            if isinstance(matrix, Confusion):
                check_all_at_defaults(matrix, rows)
                check_has_no_effect(matrix, "ci_method", confidence.method, default=None)
                read[name] = matrix._at_level(confidence.level)
            else:
                read[name] = confusion_of_matrix(matrix, rows, confidence)
    _check_same_classes(read)
    return {name: _evaluation(name, matrix) for name, matrix in read.items()}


def _check_same_classes(matrices: dict[str, Confusion]) -> None:
    """Refuse matrices whose classes or positive classes differ."""
    (first_name, first), *others = matrices.items()
    for name, matrix in others:
        if (matrix.classes, matrix._positive) != (first.classes, first._positive):
            raise ValueError(
                f"The matrices must have the same classes in the same order, and the same positive "
                f"one. {first_name!r} has {listing(first.classes)}, and {name!r} has "
                f"{listing(matrix.classes)}."
            )


def _evaluation(name: str, matrix: Confusion) -> MatrixEvaluation:
    """Return the evaluation of a model that is known by its matrix."""
    cells = matrix._cells
    outputs = {name: Outputs(cells.predicted, scores={}, responses={})}
    weights = Weights(counts=cells.counted.as_given)
    classes = matrix._class_set
    data = ComparisonData(cells.true, classes, matrix._positive, weights, outputs, is_graded=True)
    return MatrixEvaluation(name, data, None, matrix._confidence, matrix)
