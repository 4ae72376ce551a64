"""The user's figures and frames, read into a document."""

from __future__ import annotations

import re
from collections.abc import Mapping
from string import ascii_lowercase
from typing import TYPE_CHECKING, TypeAlias, cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from evalplots._canvas.state import AxesState, states_in
from evalplots._canvas.text import MIN_SIZE
from evalplots._config import LANGUAGES, settings
from evalplots._plots._manuscript.caption import legend_of
from evalplots._plots._manuscript.cases import Subjects
from evalplots._plots._manuscript.export.document import (
    Document,
    Picture,
    Section,
    Span,
    Table,
    plain,
)
from evalplots._plots._manuscript.export.frames import read_table
from evalplots._plots._manuscript.methods import has_methods, methods, references
from evalplots._plots._manuscript.surroundings import Surroundings, surroundings_of
from evalplots._plots._manuscript.table_rows import check_drawn_apart
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Lang
from evalplots._validation import check_choice, listing, warn

if TYPE_CHECKING:
    from pandas import DataFrame

Item: TypeAlias = "FigureBase | Axes | DataFrame"
Source: TypeAlias = "Figure | DataFrame"


def read_document(
    items: object, subjects: Subjects | Mapping[str, Subjects], lang: Lang | None
) -> Document:
    """Check the arguments of `export`, and number and describe its figures and tables."""
    titled = [(title, _source_of(item, title)) for title, item in _with_titles(items)]
    if not titled:
        raise ValueError("items is empty, so there is nothing to export.")
    check_drawn_apart((title, source) for title, source in titled if title)
    sources = [source for _, source in titled]
    subjects_of = _subjects_by_title(subjects, [title for title, _ in titled])
    lang = lang or _language_of(sources)
    tr = Translator(settings()["number_format"], lang)

    figures = [source for source in sources if isinstance(source, Figure)]
    around = surroundings_of(tr, [_plots_in(figure) for figure in figures])
    numbered: list[Picture | Table] = []
    n_figures = n_tables = 0
    for title, source in titled:
        if isinstance(source, Figure):
            n_figures += 1
            heading, legend = _legend_of(source, title, subjects_of.get(title), lang, around)
            picture = Picture(n_figures, tr("Figure {}", n_figures), heading, legend, source)
            _warn_of_small_type(picture)
            numbered.append(picture)
        else:
            n_tables += 1
            numbered.append(read_table(tr, source, n_tables, title, around.choices))

    # The Methods are of all items, so they use a name only if every figure has the same one.
    names = [subjects_of.get(title) for title, source in titled if isinstance(source, Figure)]
    names = names or list(subjects_of.values())
    shared = names[0] if names and names.count(names[0]) == len(names) else None
    return Document(numbered, _sections(tr, sources, shared, lang), tr)


def _subjects_by_title(
    subjects: Subjects | Mapping[str, Subjects], titles: list[str]
) -> dict[str, Subjects]:
    """Return what each item counts, by its title."""
    if not isinstance(subjects, Mapping):
        return dict.fromkeys(titles, subjects)
    by_title = {plain(str(title)).strip(): names for title, names in subjects.items()}
    if unknown := [title for title in by_title if title not in titles]:
        raise ValueError(
            f"The keys of subjects must be titles in items, and these are not: {listing(unknown)}."
        )
    return by_title


def _with_titles(items: object) -> list[tuple[str, object]]:
    """Return each item after its title, which is "" if it has none."""
    if isinstance(items, list | tuple):
        return [("", item) for item in items]
    if not isinstance(items, Mapping):
        return [("", items)]
    for title in items:
        if not isinstance(title, str):
            raise TypeError(
                f"The keys of items are titles, and must be text; got {type(title).__name__}."
            )
    return [(plain(title).strip(), item) for title, item in items.items()]


def _source_of(item: object, title: str) -> Source:
    """Return the whole figure or the frame that an item stands for."""
    from pandas import DataFrame

    if isinstance(item, Axes | FigureBase):
        return item.get_figure(root=True)
    if isinstance(item, DataFrame):
        return item
    which = f"The item {title!r}" if title else "Each item"
    raise TypeError(
        f"{which} must be a matplotlib Figure or Axes, or a pandas DataFrame; "
        f"got {type(item).__name__}. ep.table(result) makes a table of a result."
    )


def _plots_in(figure: Figure) -> list[AxesState]:
    """Return the states of the figure's Axes that show one of our plots."""
    return [state for state in states_in(figure) if state.is_shown]


def _language_of(sources: list[Source]) -> Lang:
    """Return the language of our first figure, else of our first table, else the configured one."""
    figures = [source for source in sources if isinstance(source, Figure)]
    frames = [source for source in sources if not isinstance(source, Figure)]
    languages = [state.lang for figure in figures for state in _plots_in(figure)]
    languages += [frame.attrs["lang"] for frame in frames if "lang" in frame.attrs]
    languages.append(settings()["lang"])
    check_choice('attrs["lang"]', languages[0], LANGUAGES)
    return cast(Lang, languages[0])


def _legend_of(
    figure: Figure, title: str, subjects: Subjects, lang: Lang, around: Surroundings
) -> tuple[str, list[Span]]:
    """Return a figure's title with its full stop, and the rest of its legend."""
    if not _plots_in(figure):
        return title, []
    legend = plain(legend_of(figure, title or None, subjects, lang, around))
    if title and legend.startswith((f"{title}.", f"{title}。")):
        title = legend[: len(title) + 1]
    return title, _with_bold_letters(legend.removeprefix(title), len(figure.axes))


def _with_bold_letters(legend: str, n_axes: int) -> list[Span]:
    """Split a legend so that its panels' labels, such as "(a)" and "(a–c)", are bold."""
    if n_axes < 2:
        return [Span(legend)]
    letter = f"[{ascii_lowercase[:n_axes]}]"  # so not a unit such as "(s)"
    label = rf"([(（]{letter}(?:(?:, |[–、～]){letter})*[)）])"
    texts = re.split(label, legend, flags=re.IGNORECASE)
    return [Span(text, is_bold=place % 2 == 1) for place, text in enumerate(texts) if text]


def _sections(
    tr: Translator, sources: list[Source], subjects: Subjects, lang: Lang
) -> list[Section]:
    """Return Methods and the references for the sources that are ours, if they have any."""
    ours = [source for source in sources if has_methods(source)]
    if not ours:
        return []
    sections = []
    if paragraph := plain(methods(*ours, subjects=subjects, lang=lang)):
        sections.append(Section(tr("Methods"), [paragraph], is_list=False))
    if works := [plain(work) for work in references(*ours)]:
        sections.append(Section(tr("References"), works, is_list=True))
    return sections


def _warn_of_small_type(picture: Picture) -> None:
    """Warn if a figure is scaled so far down to fit the page that its type cannot be read."""
    sizes = [state.style.legend_size for state in states_in(picture.figure)]
    if sizes and min(sizes) * picture.scale < MIN_SIZE:
        warn(
            f"Figure {picture.number} is scaled to {picture.scale:.0%} to fit the page, so its "
            f"type is under {MIN_SIZE:g} pt. Draw it within 170 × 242 mm, with fewer panels or "
            'under plt.style.context("evalplots.paper").'
        )
