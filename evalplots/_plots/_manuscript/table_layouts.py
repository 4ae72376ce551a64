"""How a table's rows are laid out: one for each model, or one for each metric."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from evalplots._plots._manuscript.table_rows import Cell, Row, row_names
from evalplots._plots._shared.method_names import AGAINST_CHANCE
from evalplots._plots._shared.names import split_unit
from evalplots._plots._shared.prose import are_cohorts, continued, is_cohort
from evalplots._plots._shared.records import joined_names
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Difference

_INDENT = "  "
# In a report, the metrics of the scores come before the threshold and what follows from it.
_OF_SCORES = (
    "auc",
    "average_precision",
    "c_index",
    "uno_c",
    "brier",
    "scaled_brier",
    "slope",
    "intercept",
    "observed_expected",
)


class Content(NamedTuple):
    """What a table shows, before it is laid out."""

    rows: list[Row]
    headers: list[str]
    has_row_for_each_metric: bool = False
    overall: Mapping[str, Cell] = {}  # by header: numbers of the whole model, which go in the note
    names_header: str | None = None  # the user's own, for the column of the rows' names


class Grid(NamedTuple):
    """A table's text, ready to become a data frame."""

    corner: str  # the header of the names
    headers: list[str]
    names: list[str]
    cells: list[dict[str, Cell]]  # for each name, by header
    are_names_metrics: bool = False

    @property
    def all_cells(self) -> list[Cell]:
        """The cells of every row, also those under a header that is not shown."""
        return [cell for by_header in self.cells for cell in by_header.values()]

    @property
    def titles_of_numbers(self) -> list[str]:
        """The headers or the names, whichever say what the cells hold."""
        return self.names if self.are_names_metrics else self.headers


def usual_headers(tr: Translator, rows: list[Row]) -> list[str]:
    """Return the rows' headers: the horizon and the counts, and then the rest as they occur."""
    headers = dict.fromkeys(header for row in rows for header in row.cells)
    first = [header for header in (tr("Horizon"), "n", tr("Events")) if header in headers]
    return [
        header for header in dict.fromkeys([*first, *headers]) if not _is_twin(tr, rows, header)
    ]


def _is_twin(tr: Translator, rows: list[Row], header: str) -> bool:
    """Whether a column of recall or precision only repeats that of sensitivity or PPV."""
    for twin, kept in (("recall", "sensitivity"), ("precision", "ppv")):
        if header.partition(" (")[0] == tr.metric(twin):
            other = header.replace(tr.metric(twin), tr.metric(kept))
            filled = [row.cells for row in rows if header in row.cells]
            return all(
                other in cells and cells[other].text == cells[header].text for cells in filled
            )
    return False


def scores_first(rows: list[Row], headers: list[str]) -> list[str]:
    """Return the headers with the counts first, then the metrics of scores, and then the rest."""
    metrics = {
        header: cell.metric for row in rows for header, cell in row.cells.items() if cell.metric
    }
    of_scores = [
        header
        for name in _OF_SCORES
        for header in headers
        if header in metrics and metrics[header].name == name
    ]
    first_metric = next((place for place, header in enumerate(headers) if header in metrics), 0)
    return list(dict.fromkeys([*headers[:first_metric], *of_scores, *headers]))


def grid_of(tr: Translator, content: Content) -> Grid:
    """Lay a table out."""
    if content.has_row_for_each_metric:
        return _grid_of_metrics(tr, content.rows, content.headers)
    return _grid_of_models(tr, content.rows, content.headers)


def _grid_of_models(tr: Translator, rows: list[Row], headers: list[str]) -> Grid:
    """Lay a table out with a row for each model, class or variable."""
    return Grid(_corner(tr, rows), headers, row_names(tr, rows), [row.cells for row in rows])


def _corner(tr: Translator, rows: list[Row]) -> str:
    """Return the header of the rows' names: what kind of thing they are."""
    subjects = dict.fromkeys(row.record.subject for row in rows)
    variables = {row.part.layer.by for row in rows}
    levels = [row.record.level for row in rows]
    are_by_cohort = all(by is not None and are_cohorts(by, levels) for by in variables)
    if not are_by_cohort and list(subjects) != ["Model"]:
        return " / ".join(map(tr, subjects))
    models = [_model_of(row) for row in rows]
    if any(split_unit(model)[1] for model in models):  # which only a measurement has
        return tr("Marker")
    if (are_by_cohort and not any(models)) or all(map(is_cohort, row_names(tr, rows))):
        return tr("Cohort")
    return tr("Model")


def _grid_of_metrics(tr: Translator, rows: list[Row], headers: list[str]) -> Grid:
    """Lay a table out with a column for each model, and metrics under each cohort and horizon."""
    if any(row.record.subject == "Variable" for row in rows):
        raise ValueError(
            "rows=\"metrics\" is for models' performance, and not for a model's ratios."
        )
    entries = list(_entries(tr, rows, headers, with_place=False))
    if len({entry[:3] for entry in entries}) < len(entries):  # one model, in several panels
        entries = list(_entries(tr, rows, headers, with_place=True))
    if len({entry[:3] for entry in entries}) < len(entries):
        raise ValueError(
            'rows="metrics" needs one column for each model, and a name stands for several. Give '
            "each model its own label=, or each panel its own title=."
        )

    sections: dict[str, dict[str, dict[str, Cell]]] = {}
    for section, name, model, cell in entries:
        sections.setdefault(section, {}).setdefault(name, {})[model] = cell
    names = []
    cells: list[dict[str, Cell]] = []
    for section, lines in sections.items():
        if section:
            names.append(section)
            cells.append({})
        names += [_INDENT + name if section else name for name in lines]
        cells += lines.values()
    models = list(dict.fromkeys(entry.model for entry in entries))
    return Grid(tr("Metric"), models, names, cells, are_names_metrics=True)


class _Entry(NamedTuple):
    """A cell, with its place in a table that has a column for each model."""

    section: str
    name: str
    model: str
    cell: Cell


def _entries(
    tr: Translator, rows: list[Row], headers: list[str], with_place: bool
) -> Iterator[_Entry]:
    """Yield each cell with its place. `with_place` adds a row's panel to its section's name."""
    has_models = any(_model_of(row) for row in rows)
    # A cell such as "Ref." has no metric, and goes with the others under its header.
    metrics = {
        header: cell.metric for row in rows for header, cell in row.cells.items() if cell.metric
    }
    for row in rows:
        record = row.record
        # A mapping's keys name the models, unless those have names of their own.
        model = _model_of(row) if has_models else row.part.key
        key = row.part.key if has_models else ""
        cohort = joined_names(key, row.part.place if with_place else "", record.level)
        for header in headers:
            if header not in row.cells or header in (tr("Horizon"), tr("Model")):
                continue
            metric = metrics.get(header)
            is_over_all_time = row.horizon and metric and not metric.is_at_horizon
            span = tr("All follow-up") if is_over_all_time else row.horizon
            section = joined_names(cohort, continued(span)) if cohort else span
            if record.item:
                place = joined_names(section, header), record.item
            else:
                place = section, header
            yield _Entry(*place, model or tr("Model"), row.cells[header])


def _model_of(row: Row) -> str:
    """Return the name of a row's model, or of whatever else the row is about."""
    return row.record.name if row.record.model is None else row.record.model


def best_cells(rows: list[Row]) -> list[Cell]:
    """Return each metric's best cells, among the models of one cohort and horizon.

    Cells that print the same value are equally good.
    """
    rivals: dict[tuple[str, ...], list[Cell]] = {}
    for row in rows:
        sample = row.record.sample
        cohort = (row.record.level, row.record.item, row.horizon, str(sample and sample.truth))
        for header, cell in row.cells.items():
            if _has_better_side(cell) and (
                row.record.item or row.record.subject in ("Model", "Subgroup")
            ):
                rivals.setdefault((*cohort, header), []).append(cell)

    best = []
    for cells in rivals.values():
        if len(cells) > 1:
            winner = max(cells, key=_merit)
            best += [cell for cell in cells if cell.text.split()[0] == winner.text.split()[0]]
    if not best:
        raise ValueError(
            "best=True needs two models of one cohort, and a metric of which more or less is "
            "known to be better."
        )
    return best


def _has_better_side(cell: Cell) -> bool:
    """Whether a cell holds a metric's value, of which more, or less, is better."""
    if cell.metric is None or cell.estimate is None or isinstance(cell.estimate, Difference):
        return False
    is_p_value = str(cell.estimate.method).startswith(AGAINST_CHANCE)
    return cell.metric.better is not None and not (is_p_value or math.isnan(cell.estimate))


def _merit(cell: Cell) -> float:
    """Return a cell's value, with the sign that makes higher better."""
    assert cell.metric is not None
    assert cell.estimate is not None
    return -cell.estimate if cell.metric.better == "lower" else cell.estimate
