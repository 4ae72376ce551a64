"""Choosing a table's columns, and adding those that its figure does not show."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

from evalplots._plots._manuscript.table_rows import Cell, Part, Row, cell_of, unify_headers
from evalplots._plots._shared.estimates import Worded
from evalplots._plots._shared.method_names import AGAINST_CHANCE
from evalplots._plots._shared.prose import continued
from evalplots._plots._shared.records import Cells
from evalplots._plots._shared.translations import Translator
from evalplots._validation import listing
from evalplots.metrics import (
    Comparison,
    Confusion,
    Difference,
    Estimate,
    OperatingPoint,
    Roc,
    Subgroups,
)
from evalplots.metrics._classification.against_chance import auc_variance
from evalplots.metrics._comparison.declarations import built_in, declared, main_name
from evalplots.metrics._comparison.kinds.base import ModelMetric
from evalplots.metrics._comparison.kinds.derived import Rescaled
from evalplots.metrics._comparison.kinds.of_labels import LabelMetric

Columns = dict[str, str | None]  # the keys of `columns=`, each with the user's header or None
# The columns that are no metrics, with their English headers.
_HEADERS = {
    "events": "Events",
    "horizon": "Horizon",
    "model": "Model",
    "threshold": "Threshold",
    "support": "Support",
    "tp": "TP",
    "fp": "FP",
    "fn": "FN",
    "tn": "TN",
}
_WORD = re.compile(r"[A-Za-z0-9]+|.")
_SMALL_ERROR = 0.01  # under which three decimals would leave a standard error one digit
_COUNTS = ("tp", "fp", "fn", "tn")
# Each proportion's numerator, and what its denominator has beyond that.
_FRACTIONS = {
    "recall": (("tp",), ("fn",)),
    "specificity": (("tn",), ("fp",)),
    "precision": (("tp",), ("fp",)),
    "npv": (("tn",), ("fn",)),
    "accuracy": (("tp", "tn"), ("fp", "fn")),
}


def read_columns(columns: Any) -> Columns:
    """Return the keys of `columns=`, in order, each with the user's header for it or None."""
    if isinstance(columns, str):
        columns = [columns]
    headers = dict(columns) if isinstance(columns, Mapping) else dict.fromkeys(columns)
    if not headers or not all(isinstance(key, str) for key in headers):
        raise ValueError(f'columns must name some, as in ["auc", "threshold"]; got {columns!r}.')
    return headers


def metrics_behind(keys: Collection[str]) -> list[str]:
    """Return the keys, with a metric of labels if a threshold or its counts are among them."""
    needs_labels = not {"threshold", *_COUNTS}.isdisjoint(keys)
    return [*keys, "accuracy"] if needs_labels else list(keys)


def choose_columns(tr: Translator, rows: list[Row], columns: Mapping[str, str | None]) -> list[str]:
    """Leave each row only the cells of these columns, and return their headers in order."""
    available = list(dict.fromkeys(header for row in rows for header in row.cells))
    kept: list[dict[str, Cell]] = [{} for _ in rows]
    headers: list[str] = []
    models = {header: model for row in rows for header, model in row.record.models.items()}
    metrics = {metric.name for key in columns if (metric := declared(key)) is not None}
    for key, users_header in columns.items():
        meant = _headers_meant(tr, rows, key, metrics)
        found = [replace(row, cells=_cells_of(tr, row, key, meant)) for row in rows]
        unify_headers(found)
        usual = list(dict.fromkeys(header for row in found for header in row.cells))
        if not usual:
            raise ValueError(_no_such_column(key, available, rows))
        names = _renamed(tr, usual, users_header)
        if key in ("p", "difference") and users_header is None:
            names = _under_users_names(tr, found, names, columns)
        headers += names.values()
        models |= {new: models[header] for header, new in names.items() if header in models}
        for cells, row in zip(kept, found, strict=True):
            cells |= {names[header]: cell for header, cell in row.cells.items()}
    if len(set(headers)) < len(headers):
        raise ValueError(f"columns gives one header twice: {listing(headers, 20)}.")
    for row, cells in zip(rows, kept, strict=True):
        row.cells = cells
    return _by_model(headers, models)


def _by_model(headers: list[str], models: Mapping[str, str]) -> list[str]:
    """Return the headers with each model's side by side, where the first of any model's stood."""
    of_models = [header for header in headers if header in models]
    if not of_models:
        return headers
    order = list(dict.fromkeys(models[header] for header in of_models))
    grouped = sorted(of_models, key=lambda header: order.index(models[header]))
    start = headers.index(of_models[0])
    later = [header for header in headers[start:] if header not in models]
    return [*headers[:start], *grouped, *later]


def _renamed(tr: Translator, headers: list[str], users_header: str | None) -> dict[str, str]:
    """Return the new name of each of one key's headers. Several keep what tells them apart."""
    if users_header is None:
        return {header: header for header in headers}
    if len(headers) == 1:
        return {headers[0]: users_header}
    words = [_WORD.findall(header) for header in headers]
    start = _shared_start(words)
    end = _shared_start([each[start:][::-1] for each in words])
    distinct = ["".join(each[start : len(each) - end]) for each in words]
    return {
        header: tr("{}, {}", users_header, part) if part else users_header
        for header, part in zip(headers, distinct, strict=True)
    }


def _under_users_names(
    tr: Translator, rows: list[Row], names: dict[str, str], keys: Collection[str]
) -> dict[str, str]:
    """Return the headers of tests with each metric as `keys` call it, such as "sensitivity"."""
    renamed = dict(names)
    for row in rows:
        for header, cell in row.cells.items():
            for key in keys:
                if cell.metric is not None and cell.metric.name == main_name(key):
                    renamed[header], _ = _under_name(tr, header, cell, key)
    return renamed


def _shared_start(lists: list[list[str]]) -> int:
    """Return how many items all the lists start with."""
    at_each_place = zip(*lists, strict=False)
    return len(list(takewhile(lambda items: len(set(items)) == 1, at_each_place)))


def _no_such_column(key: str, available: list[str], rows: list[Row]) -> str:
    """Return the message for a key of `columns=` that no row has."""
    metric = declared(key)
    is_of_labels = isinstance(metric, LabelMetric | Rescaled) or key in ("threshold", *_COUNTS)
    has_labels = any(
        part.layer.points() or isinstance(part.series.result, Confusion)
        for row in rows
        for part in row.parts
    )
    hint = ""
    if is_of_labels and not has_labels:
        hint = " It needs a threshold: pass threshold= to the plot."
    elif isinstance(metric, ModelMetric) and metric.is_of_risks:
        hint = " It needs predicted probabilities, in plot_calibration or compare_models."
    elif key in ("c_index", "uno_c"):
        hint = " It needs a censored outcome, in compare_models or ep.metrics.compare."
    elif key in ("p", "difference"):
        hint = (
            " For tests, pass reference= to compare_models, or reference_level= to plot_subgroups."
            ' For the AUC against 0.5, use "p_auc".'
        )
    elif metric is None and key not in (*_HEADERS, "n") and rows[0].record.subject == "Model":
        hint = ' Metrics go by their names in compare_models, such as "npv" and "lr_positive".'
    return f"columns has {key!r}, which no row has.{hint} The table has {listing(available, 30)}."


def _headers_meant(tr: Translator, rows: list[Row], key: str, metrics: set[str]) -> set[str]:
    """Return the headers that a key means. Tests are only those of the chosen `metrics`, if any."""
    cells = [
        (header, cell)
        for row in rows
        for header, cell in row.cells.items()
        if _is_meant(tr, row, header, key)
    ]
    if key in ("p", "difference") and metrics:
        return {header for header, cell in cells if not cell.metric or cell.metric.name in metrics}
    return {header for header, _ in cells}


def _cells_of(tr: Translator, row: Row, key: str, meant: set[str]) -> dict[str, Cell]:
    """Return a row's cells for one key: those under the headers `meant`, or else computed ones."""
    cells = {header: cell for header, cell in row.cells.items() if header in meant}
    metric = declared(key)
    if len(cells) > 1 and metric is not None:  # it may stand under two of its names
        cells = {h: cell for h, cell in cells.items() if h.startswith(tr.metric(metric))} or cells
    if cells:
        return dict(_under_name(tr, header, cell, key) for header, cell in cells.items())
    for part in row.parts:
        if computed := _computed(part, row, key):
            return {
                header: cell_of(words, part, part.decimals) for header, words in computed.items()
            }
    return {}


def _under_name(tr: Translator, header: str, cell: Cell, key: str) -> tuple[str, Cell]:
    """Return a header and its cell, with the metric under the name that the user asked for."""
    metric = declared(key)
    if metric is None or cell.metric is None or cell.metric.is_users:
        return header, cell
    if "averages" in cell.metric.label:  # whose header is that of the classes above it
        return header.replace(tr.metric(built_in(metric.name)), tr.metric(metric)), cell
    if cell.metric.label not in (built_in(metric.name).label, *dict(metric.synonyms).values()):
        return header, cell
    old, new = tr.metric(cell.metric), tr.metric(metric)
    if old not in header:  # as in "Difference in recall"
        old, new = continued(old), continued(new)
    return header.replace(old, new), cell._replace(metric=metric)


def _is_meant(tr: Translator, row: Row, header: str, key: str) -> bool:
    """Whether a key of `columns=` means the row's cell under this header."""
    cell = row.cells[header]
    if key == "p" and cell.is_p_value:
        return True
    if key in (header, header.partition(" (")[0], row.record.keys.get(header)):
        return True
    if key in _HEADERS:
        return header == tr(_HEADERS[key])
    if cell.metric is None or cell.is_p_value:
        return False
    if isinstance(cell.estimate, Difference):
        return key == "difference"
    return cell.metric.name == main_name(key.removeprefix("neg_")) or (
        key == "ratio" and "ratio" in cell.metric.name
    )


def _computed(part: Part, row: Row, key: str) -> Cells:
    """Return the cell of a key that the figure does not show, if the row's result can give it."""
    if row.record.subject not in ("Model", "Subgroup") or row.record.is_over_all_time:
        return {}
    table = part.writer
    result = part.series.result
    metric = declared(key)
    if key == "p_auc":
        return _p_against_chance(part, row)
    if key == "se":
        return _standard_error_of_auc(part, row)
    if key in _COUNTS:
        counts = counts_of(part, row)
        return {table.tr(_HEADERS[key]): table.amount(counts[key])} if key in counts else {}
    if key == "threshold":
        return {} if part.series.is_reader else table.threshold_cells(_point_of(part, row))
    if not isinstance(metric, ModelMetric):
        return {}

    name = metric.name
    if isinstance(result, Comparison | Subgroups):  # which have added all that they can
        return {}
    source = result if isinstance(result, Confusion) else _point_of(part, row)
    if source is not None and isinstance(metric, LabelMetric | Rescaled):
        return table.cell(key, _of_labels(source, name))
    if part.series.is_reader or getattr(result, "folds", None):
        return {}
    value = getattr(result, name, None)
    return table.cell(key, value) if isinstance(value, Estimate) else {}


def _at_horizon_of(result: Comparison, row: Row) -> Comparison:
    """Return the part of a comparison that a row is about."""
    horizon = row.record.sample.horizon if row.record.sample else None
    return result.by_horizon[horizon.time] if horizon and horizon.time else result


def _point_of(part: Part, row: Row) -> OperatingPoint | None:
    """Return the threshold at which a row's model is shown, if there is one."""
    result = part.series.result
    if isinstance(result, Comparison):
        return dict(part.layer.points()).get(row.record.name)
    point = result if isinstance(result, OperatingPoint) else getattr(result, "point", None)
    return point if isinstance(point, OperatingPoint) else None


def _of_labels(source: Confusion | OperatingPoint, name: str) -> Estimate:
    """Return a metric of a 2×2 matrix, or of the labels at a threshold."""
    if isinstance(source, OperatingPoint) and name == "flagged":
        return source.flagged
    estimate = source._metric if isinstance(source, Confusion) else source._estimate
    metric = built_in(name)
    if isinstance(metric, Rescaled):
        return metric.of_base(estimate(metric.base.name))
    return estimate(name)


def _roc_of(part: Part, row: Row) -> Roc | None:
    """Return a row's ROC curve, if it has one. A reader has only a point."""
    curve = part.series.result
    if isinstance(curve, Comparison) and not curve.splits:
        comparison = _at_horizon_of(curve, row)
        if comparison._evaluations[row.record.name].terms:
            curve = comparison.roc(row.record.name)
    return curve if isinstance(curve, Roc) and not part.series.is_reader else None


def _standard_error_of_auc(part: Part, row: Row) -> Cells:
    """Return the standard error of a row's AUC, unless that is a mean over folds."""
    curve = _roc_of(part, row)
    if curve is None or curve.folds:
        return {}
    error = math.sqrt(auc_variance(curve._ranking))
    decimals = 3 if error >= _SMALL_ERROR else 4
    # A perfect AUC has no spread to measure, and its interval comes from another method.
    return {part.tr("SE of AUC"): part.tr.fixed(error or math.nan, decimals)}


def _p_against_chance(part: Part, row: Row) -> Cells:
    """Return the P value of a row's AUC against 0.5, if the row has a ROC curve."""
    curve = _roc_of(part, row)
    if curve is None:
        return {}
    method = f"{AGAINST_CHANCE}{curve._p_method}"
    test = Estimate(curve.p_value, method=method)
    return {part.tr("P (AUC = 0.5)"): Worded(part.tr.p_value(test), built_in("auc"), test)}


def counts_of(part: Part, row: Row) -> dict[str, float]:
    """Return a row's true and false positives and negatives; nothing if it has no such table."""
    source: Any = part.series.result
    if isinstance(source, Comparison):
        comparison = _at_horizon_of(source, row)
        if comparison.splits or not _has_two_by_two(comparison):
            return {}
        source = comparison.confusion(row.record.name)
    if isinstance(source, Subgroups):
        if not _has_two_by_two(source._whole):
            return {}
        source = row.record.evaluation.confusion
    if isinstance(source, Confusion) and len(source.classes) == 2 and source._positive is not None:
        yes = source._positive
        no = 1 - yes
        cells = (source.counts[place] for place in ((yes, yes), (no, yes), (yes, no), (no, no)))
        return dict(zip(_COUNTS, cells, strict=True))
    point = _point_of(part, row)
    counts = {} if point is None else {name: getattr(point, name) for name in _COUNTS}
    return {name: count for name, count in counts.items() if not math.isnan(count)}


def _has_two_by_two(comparison: Comparison) -> bool:
    """Whether a comparison has a positive class, and labels that the user asked for."""
    return comparison._data.positive is not None and bool(comparison._of_labels)


def add_fractions(rows: list[Row]) -> None:
    """Write n/N after each proportion that is a plain fraction of the row's counts."""
    fractions = [(row, header, text) for row in rows for header, text in _fractions_in(row)]
    if not fractions:
        raise ValueError(
            "fractions=True needs a sensitivity, specificity, PPV, NPV or accuracy of two classes, "
            "with no weights, censoring or folds."
        )
    for row, header, text in fractions:
        cell = row.cells[header]
        row.cells[header] = cell._replace(text=f"{cell.text} [{text}]")


def _fractions_in(row: Row) -> Iterator[tuple[str, str]]:
    """Yield the header and the n/N of each of a row's proportions."""
    sample = row.record.sample
    if sample is None or sample.weighted or sample.horizon or row.record.subject == "Class":
        return
    for header, cell in row.cells.items():
        if cell.metric is None or cell.metric.name not in _FRACTIONS:
            continue
        if isinstance(cell.estimate, Difference):
            continue
        counts = counts_of(cell.part, row)
        if len(counts) < len(_COUNTS):
            continue
        hits, misses = (sum(counts[name] for name in side) for side in _FRACTIONS[cell.metric.name])
        count = cell.part.tr.count
        yield header, f"{count(hits)}/{count(hits + misses)}"
