"""What a manuscript holds, in no particular format. All lengths are in points."""

import re
from dataclasses import dataclass
from io import BytesIO
from pathlib import PurePath
from typing import NamedTuple
from zlib import crc32

import matplotlib as mpl
from matplotlib.figure import Figure

from evalplots._plots._shared.translations import Translator

POINTS_PER_INCH = 72
_MM = POINTS_PER_INCH / 25.4

PAGE_WIDTH = 210 * _MM
PAGE_HEIGHT = 297 * _MM
MARGIN = 20 * _MM
TEXT_WIDTH = PAGE_WIDTH - 2 * MARGIN
_TALLEST_FIGURE = PAGE_HEIGHT - 2 * MARGIN - 15 * _MM  # leaves room for its legend's first lines
_DPI = 600  # what journals ask for line art


class Span(NamedTuple):
    """A stretch of plain text in one weight."""

    text: str
    is_bold: bool = False


@dataclass(frozen=True)
class Picture:
    """A numbered figure with its legend."""

    number: int
    label: str  # such as "Figure 1"
    title: str  # with the full stop that the legend gives it
    legend: list[Span]  # what follows the title
    figure: Figure

    @property
    def scale(self) -> float:
        """The factor by which the figure fits the page; 1 if it does at its true size."""
        width, height = self.figure.get_size_inches() * POINTS_PER_INCH
        return float(min(1, TEXT_WIDTH / width, _TALLEST_FIGURE / height))

    @property
    def width(self) -> float:
        """The figure's width on the page."""
        return self.figure.get_figwidth() * POINTS_PER_INCH * self.scale

    def file_name(self, document_name: str, suffix: str) -> str:
        """Return the name of the figure's own file, with no character that TeX or a link reads."""
        given = PurePath(document_name).stem
        stem = re.sub(r"[^\w-]", "_", given)
        if stem != given:  # then another document's name may have become the same
            stem += f"-{crc32(given.encode()):08x}"
        return f"{stem}-figure{self.number}.{suffix}"

    def saved_as(self, suffix: str) -> bytes:
        """Return the whole figure as a "png" or "pdf" file."""
        file = BytesIO()
        # A tight box would change the size. Font type 42 is embedded TrueType.
        with mpl.rc_context({"savefig.bbox": "standard", "pdf.fonttype": 42}):
            self.figure.savefig(file, format=suffix, dpi=round(_DPI * self.scale))
        return file.getvalue()


@dataclass(frozen=True)
class Row:
    """A row of a table. Its first cell is its name."""

    cells: list[Span]
    level: int = 0  # of the name's indent

    @property
    def is_heading(self) -> bool:
        """Whether the row has only a name, with empty cells beside it."""
        name, *others = (cell.text for cell in self.cells)
        return bool(name and others) and not any(others)


@dataclass(frozen=True)
class Table:
    """A numbered table with its note."""

    number: int
    label: str  # such as "Table 1"
    title: str
    header: Row
    rows: list[Row]
    note: str
    continuation: str  # such as "Table 1 (continued)", over each later block of a wide table


class Section(NamedTuple):
    """Methods or the references."""

    heading: str
    paragraphs: list[str]
    is_list: bool  # whether the paragraphs are the entries of a bibliography


@dataclass(frozen=True)
class Document:
    """Figures and tables in the user's order, and the sections that follow them."""

    items: list[Picture | Table]
    sections: list[Section]
    tr: Translator

    @property
    def pictures(self) -> list[Picture]:
        """The items that are figures."""
        return [item for item in self.items if isinstance(item, Picture)]

    @property
    def tables(self) -> list[Table]:
        """The items that are tables."""
        return [item for item in self.items if isinstance(item, Table)]

    @property
    def separator(self) -> str:
        """What stands between a label and its title."""
        return ". " if self.tr.lang in ("en", "ko") else "\N{IDEOGRAPHIC SPACE}"

    def heading(self, item: Picture | Table) -> str:
        """Return an item's label and title, such as "Table 1. Patients"."""
        has_legend = isinstance(item, Picture) and bool(item.legend)
        if item.title or has_legend:
            return item.label + self.separator + item.title
        return item.label

    @property
    def text(self) -> str:
        """All the document's text, to tell which fonts it needs."""
        texts = [self.heading(item) for item in self.items]
        for picture in self.pictures:
            texts += [span.text for span in picture.legend]
        for table in self.tables:
            texts += [cell.text for row in (table.header, *table.rows) for cell in row.cells]
            texts.append(table.note)
        for section in self.sections:
            texts += section.paragraphs
        return " ".join(texts)


def plain(text: str) -> str:
    """Return text on one line, and without the control characters that no format can hold."""
    on_one_line = re.sub(r"[\t-\r\x85\u2028\u2029]+", " ", text)
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]", "", on_one_line)
