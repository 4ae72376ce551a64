"""An Excel workbook, with a sheet for each table."""

import math
import re
from io import BytesIO
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter

from evalplots._plots._manuscript.export.document import Document, Row, Span, Table
from evalplots._plots._manuscript.export.fonts import (
    CJK,
    LATIN_FONT,
    east_asian_fonts,
    width_in_ems,
)
from evalplots._plots._manuscript.export.typesetting import holds_numbers, parts_of

_TYPE_SIZE = 10  # points
_LINE_HEIGHT = 13
_DIGITS_PER_EM = 2  # Excel measures a column in digits
_WIDEST_COLUMN = 20  # ems
_WIDEST_TABLE = 70  # ems; a wider one would be printed in very small type
_HEADER_ROW = 2  # below the title


def files(document: Document, name: str) -> dict[str, bytes]:
    """Return the workbook. It leaves out the figures, Methods and the references."""
    if not document.tables:
        raise ValueError(
            "An .xlsx file holds only tables, and items has none. Pass ep.table(figure), "
            "or write a .docx file."
        )
    workbook = Workbook()
    workbook.remove(workbook.active)
    cjk_font = east_asian_fonts(document).windows
    for table in document.tables:
        sheet = workbook.create_sheet(table.label)
        _fill(sheet, table, document.heading(table), cjk_font)
        _set_up_page(sheet)
    file = BytesIO()
    workbook.save(file)
    return {name: file.getvalue()}


def _fill(sheet: Any, table: Table, heading: str, cjk_font: str) -> None:
    """Write a table's title, its grid with three rules, and its note."""
    rows = [table.header, *table.rows]
    if sum(_column_widths(rows)) > _WIDEST_TABLE:
        rows = [_stacked(row) for row in rows]
    widths = _column_widths(rows)
    for place, ems in enumerate(widths):
        sheet.column_dimensions[get_column_letter(place + 1)].width = ems * _DIGITS_PER_EM
        side = "right" if holds_numbers(table, place) else "left"
        for number, row in enumerate(rows, _HEADER_ROW):
            indent = row.level if place == 0 else 0
            cell = _write(sheet.cell(number, place + 1), row.cells[place], cjk_font)
            cell.alignment = Alignment(side, "top", wrap_text=True, indent=indent)
    for number, row in enumerate(rows, _HEADER_ROW):
        sheet.row_dimensions[number].height = max(map(_height, row.cells, widths))

    last_row = _HEADER_ROW + len(table.rows)
    for cell in sheet[_HEADER_ROW]:
        cell.border = Border(top=Side("medium"), bottom=Side("thin"))
    for cell in sheet[last_row]:
        cell.border = Border(bottom=Side("medium"))
    _write_across(sheet, 1, Span(heading, is_bold=True), sum(widths), cjk_font)
    if table.note:
        _write_across(sheet, last_row + 1, Span(table.note), sum(widths), cjk_font)


def _column_widths(rows: list[Row]) -> list[float]:
    """Return each column's width in ems, with a gap before the next."""
    widths = [0.0] * len(rows[0].cells)
    for row in rows:
        for place, (text, is_bold) in enumerate(row.cells):
            indent = row.level if place == 0 else 0
            longest = max(width_in_ems(Span(line, is_bold)) for line in text.split("\n"))
            widths[place] = max(widths[place], indent + longest)
    return [min(width, _WIDEST_COLUMN) + 1 for width in widths]


def _stacked(row: Row) -> Row:
    """Return a row whose intervals and counts each have a line of their own."""
    name, *others = row.cells
    cells = [Span("\n".join(parts_of(text)), is_bold) for text, is_bold in others]
    return Row([name, *cells], row.level)


def _write(cell: Any, span: Span, cjk_font: str) -> Any:
    """Write a span into a cell as text, and return the cell."""
    if span.text:
        cell.value = span.text
        cell.data_type = "s"  # openpyxl takes "=1+1" for a formula, and "#N/A" for an error
        cell.quotePrefix = True  # and so would Excel, once the cell is edited
    family = cjk_font if re.search(f"[{CJK}]", span.text) else LATIN_FONT
    cell.font = Font(family, _TYPE_SIZE, bold=span.is_bold)
    return cell


def _write_across(sheet: Any, number: int, span: Span, ems: float, cjk_font: str) -> None:
    """Write a title or a note across a table that is `ems` wide."""
    cell = _write(sheet.cell(number, 1), span, cjk_font)
    cell.alignment = Alignment("left", "top", wrap_text=True)
    sheet.merge_cells(start_row=number, end_row=number, start_column=1, end_column=sheet.max_column)
    sheet.row_dimensions[number].height = _height(span, ems)


def _height(span: Span, ems: float) -> float:
    """Return the points that a cell needs in a width of `ems`, since not every program fits it."""
    n_lines = 0
    for line in span.text.split("\n"):
        share = width_in_ems(Span(line, span.is_bold)) / ems
        n_lines += 1 if share <= 1 else math.ceil(1.15 * share)  # wrapping wastes some room
    return n_lines * _LINE_HEIGHT + 3


def _set_up_page(sheet: Any) -> None:
    """Make a sheet print across one portrait A4 page, with its header on each page."""
    sheet.sheet_view.showGridLines = False
    sheet.page_setup.paperSize = sheet.PAPERSIZE_A4
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.fitToHeight = 0  # as many pages as it takes
    sheet.print_title_rows = f"{_HEADER_ROW}:{_HEADER_ROW}"
