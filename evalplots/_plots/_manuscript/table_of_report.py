"""The one table of a whole report, whose panels have rows of several kinds."""

from evalplots._plots._manuscript.table_layouts import Content, scores_first, usual_headers
from evalplots._plots._manuscript.table_rows import Cell, Row
from evalplots._plots._shared.translations import Translator

_OF_CLASSES = ("auc", "average_precision", "precision", "recall", "f1")


def table_of_report(tr: Translator, rows: list[Row]) -> Content:
    """Choose a report's main rows: a detector's scores, a lone model's classes, or the models."""
    if of_detectors := [row for row in rows if row.record.item]:
        headers = [header for header in usual_headers(tr, of_detectors) if header != tr("Objects")]
        return Content(of_detectors, headers, has_row_for_each_metric=True)

    of_models = [row for row in rows if row.record.subject == "Model"]
    of_classes = [row for row in rows if row.record.subject == "Class"]
    has_class_scores = any(tr("Support") in row.cells for row in of_classes)
    is_one_model = len({row.record.name for row in of_models}) < 2
    has_two_classes = any(tr("TP") in row.cells for row in of_models)
    if has_two_classes or not (has_class_scores and is_one_model):
        headers = scores_first(of_models or rows, usual_headers(tr, of_models or rows))
        return Content(of_models or rows, headers, has_row_for_each_metric=bool(of_models))
    return _table_of_classes(tr, rows, of_classes)


def _table_of_classes(tr: Translator, rows: list[Row], of_classes: list[Row]) -> Content:
    """Give each class a row, and leave the numbers of the whole model for the note."""
    # A label's own matrix calls its recall the sensitivity. The last name is the table's.
    metrics = {header: cell.metric for row in of_classes for header, cell in row.cells.items()}
    header_of_metric = {metric.name: header for header, metric in metrics.items() if metric}
    scores = [header_of_metric[name] for name in _OF_CLASSES if name in header_of_metric]
    with_scores = [row for row in of_classes if not row.cells.keys().isdisjoint(scores)]

    overall: dict[str, Cell] = {}
    for row in rows:
        if row not in with_scores:
            overall |= {name: cell for name, cell in row.cells.items() if cell.estimate is not None}
    headers = [tr("Support"), *scores]
    return Content(with_scores, headers, overall=overall)
