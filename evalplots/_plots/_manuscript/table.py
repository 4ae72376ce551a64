"""The manuscript's table."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.state import states_in
from evalplots._config import LANGUAGES, settings
from evalplots._plots._manuscript.panels import as_typed, names_by_checksum, panels_of
from evalplots._plots._manuscript.records import Record, View, records
from evalplots._plots._shared.estimates import Printed
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Lang
from evalplots._validation import check_choice

if TYPE_CHECKING:
    from pandas import DataFrame


def table(source: Any, *, lang: Lang | None = None) -> "DataFrame":
    """Return a manuscript's table of formatted text, with each number as its figure prints it.

    A model has one row across all panels: by its name or, if it has none, by its scores.

    Parameters
    ----------
    source : Figure, Axes, result, list or mapping
        A figure, one of its Axes, or a result of `evalplots.metrics`; a list of these; or a
        mapping of names to results.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the text. The default is the plot's own.

    Returns
    -------
    pandas.DataFrame
        A row for each model, class or variable, which the index names. ``to_latex(escape=True)``,
        ``to_markdown()``, ``to_excel()`` and ``to_html()`` take it on.

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ep.table(ep.plot_roc(y, score, label="Forest", ci=None)).loc["Forest"].to_dict()
    {'n': '8', 'Events': '4', 'AUC': '0.938'}
    """
    from pandas import DataFrame, Index

    check_choice("lang", lang, (None, *LANGUAGES))
    found = [row for part in _parts(source, lang) for row in _as_text(*part)]
    if not found:
        raise ValueError("source has nothing to tabulate.")
    tr, rows = found[0][0], list[Record]()
    for _, record in found:
        earlier = next((row for row in rows if _joins(row, record)), None)
        if earlier is None:
            rows.append(record)
        else:
            earlier.cells |= record.cells
    headers = dict.fromkeys(header for row in rows for header in row.cells)
    first = [header for header in ("n", tr("Events")) if header in headers]
    frame = DataFrame(
        [{header: row.cells.get(header, "") for header in (*first, *headers)} for row in rows],
        Index([row.name or tr("Model") for row in rows]),
    )
    subjects = dict.fromkeys(tr(row.subject) for row in rows)
    return _without_twins(frame, tr).rename_axis(" / ".join(subjects))


def _parts(
    source: Any, lang: str | None, name: str = ""
) -> Iterator[tuple[Translator, list[Record], Mapping[str, int]]]:
    """Each result's rows, and the decimals that its figure gives to each metric."""
    if isinstance(source, Mapping):
        for key, each in source.items():
            yield from _parts(each, lang, str(key))
    elif isinstance(source, list | tuple) or getattr(source, "dtype", None) == "O":
        for each in getattr(source, "flat", source):
            yield from _parts(each, lang, name)
    elif isinstance(source, Axes | FigureBase):
        states, decimals = panels_of(source), dict[str, int]()
        names = names_by_checksum(states)
        for state in states_in(source.figure):
            decimals |= {k: max(n, decimals.get(k, 0)) for k, n in state.decimals.items()}
        for state in states:
            tr = Translator(state.number_format, lang or state.lang)
            shown = dict.fromkeys(metric for metric, _ in state.estimates)
            view = View(tr, "", state.spec.kind, state.terms, shown, dict(state.points))
            title = state.overrides.original(state.ax.title, "text") * (len(states) > 1)
            for own, result in zip(state.names, state.results, strict=True):
                rows = list(records(result, replace(view, name=own)))
                for row in (row for row in rows if not row.name):
                    row.name = names.get(row.sample and row.sample.checksum, name or title)
                yield tr, rows, decimals
    else:
        tr = Translator(settings()["number_format"], lang or settings()["lang"])
        yield tr, list(records(source, View(tr, name))), {}


def _as_text(
    tr: Translator, rows: list[Record], figure: Mapping[str, int]
) -> Iterator[tuple[Translator, Record]]:
    decimals: dict[str, int] = {}
    for own in (w for row in rows for w in row.cells.values() if isinstance(w, Printed)):
        decimals[own.key] = max(decimals.get(own.key, 0), own.decimals)
    # A row with no interval belongs under the same header as those that have one.
    headers = dict.fromkeys(header for row in rows for header in row.cells)
    whole = {header.rpartition(" (")[0]: header for header in headers if "CI)" in header}
    for row in rows:
        cases, events = (row.sample.cases, row.sample.events) if row.sample else (None, None)
        counts = {"n": cases, tr("Events"): events}
        cells: dict[str, Any] = {h: tr.count(n) for h, n in counts.items() if n is not None}
        for header, words in row.cells.items():
            text = words if isinstance(words, str) else words({**decimals, **figure})
            cells[as_typed(whole.get(header, header))] = as_typed(text)
        yield tr, replace(row, name=as_typed(row.name), cells=cells)


def _joins(row: Record, other: Record) -> bool:
    """Whether they are about the same thing, and agree in every column that both have."""
    if (row.name, row.subject) != (other.name, other.subject) or row.subject == "Variable":
        return False
    one, two = (own.sample and own.sample.checksum for own in (row, other))
    is_known = one is not None and two is not None
    if row.subject == "Model" and (one != two if is_known else not row.name):
        return False
    return all(row.cells.get(header, text) == text for header, text in other.cells.items())


def _without_twins(frame: "DataFrame", tr: Translator) -> "DataFrame":
    """Recall is sensitivity, and precision is PPV, so one column of each pair will do."""
    for twin, kept in (("recall", "sensitivity"), ("precision", "ppv")):
        for header in [h for h in frame if h.partition(" (")[0] == tr.metric(twin)]:
            other = header.replace(tr.metric(twin), tr.metric(kept))
            if other in frame and ((frame[header] == frame[other]) | (frame[header] == "")).all():
                frame = frame.drop(columns=header)
    return frame
