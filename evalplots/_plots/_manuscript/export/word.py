"""A Word file."""

from io import BytesIO
from typing import Any

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT, WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt

from evalplots._plots._manuscript.export.document import (
    MARGIN,
    PAGE_HEIGHT,
    PAGE_WIDTH,
    Document,
    Picture,
    Section,
    Table,
)
from evalplots._plots._manuscript.export.fonts import LATIN_FONT, east_asian_fonts
from evalplots._plots._manuscript.export.typesetting import PADDING, Block, Cell, SetRow, typeset

_ALIGNMENTS = {"left": WD_ALIGN_PARAGRAPH.LEFT, "center": WD_ALIGN_PARAGRAPH.CENTER}
_OUTER_RULE = 1.0  # points
_INNER_RULE = 0.5


def files(document: Document, name: str) -> dict[str, bytes]:
    """Return the Word file, which holds its figures."""
    word = _blank_file()
    _set_styles(word, document)
    for item in document.items:
        if isinstance(item, Picture):
            _add_picture(word, item, document.heading(item))
        else:
            _add_table(word, item, document.heading(item))
    for section in document.sections:
        _add_section(word, section)
    file = BytesIO()
    word.save(file)
    return {name: file.getvalue()}


def _element(tag: str, **attributes: object) -> Any:
    """Return an element of Word's XML, for what python-docx has no property for."""
    return OxmlElement(f"w:{tag}", {qn(f"w:{key}"): str(text) for key, text in attributes.items()})


def _blank_file() -> WordFile:
    """Return a document of numbered A4 pages that does not name python-docx as its author."""
    word = docx.Document()
    word.core_properties.author = word.core_properties.comments = ""
    page = word.sections[0]
    page.page_width = Pt(PAGE_WIDTH)
    page.page_height = Pt(PAGE_HEIGHT)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Pt(MARGIN)
    page.footer_distance = Pt(MARGIN / 2)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(_element("fldSimple", instr="PAGE"))
    return word


def _set_styles(word: WordFile, document: Document) -> None:
    """Define a style for each kind of paragraph, so that an author can restyle all at once."""
    fonts = east_asian_fonts(document)
    # The template's theme has Japanese as its East Asian language.
    word.settings.element.find(qn("w:themeFontLang")).set(qn("w:eastAsia"), fonts.tag)

    def define(name: str, size: float, before: float = 0, after: float = 0) -> Any:
        if name not in word.styles:
            word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = word.styles["Normal"]
        style = word.styles[name]
        properties = style.element.get_or_add_rPr()
        properties.clear()  # of the theme's fonts and colours, which would win over ours
        style.font.name = LATIN_FONT
        style.font.size = Pt(size)
        properties.rFonts.set(qn("w:eastAsia"), fonts.windows)
        properties.append(_element("lang", eastAsia=fonts.tag))
        style.paragraph_format.space_before = Pt(before)
        style.paragraph_format.space_after = Pt(after)
        style.paragraph_format.line_spacing = 1
        return style

    define("Normal", 11, after=6).paragraph_format.line_spacing = 1.25
    define("Heading 1", 12, before=18, after=6).font.bold = True
    define("Caption", 10, before=6, after=18)
    define("Table Text", 9, before=1.5, after=1.5)
    define("Table Note", 8, before=4, after=18)

    title = define("Table Title", 10, before=12, after=4)
    title.font.bold = True
    title.paragraph_format.keep_with_next = True

    figure = define("Figure", 10, before=6).paragraph_format
    figure.alignment = WD_ALIGN_PARAGRAPH.CENTER
    figure.keep_with_next = True

    reference = define("Bibliography", 10, after=4).paragraph_format
    reference.left_indent = Pt(18)
    reference.first_line_indent = Pt(-18)


def _add_picture(word: WordFile, picture: Picture, heading: str) -> None:
    """Add a figure, and its legend below it."""
    run = word.add_paragraph(style="Figure").add_run()
    shape = run.add_picture(BytesIO(picture.saved_as("png")), width=Pt(picture.width))
    shape._inline.docPr.set("descr", heading)  # for screen readers
    shape._inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice adds a gap
    legend = word.add_paragraph(style="Caption")
    legend.add_run(heading).bold = True
    for span in picture.legend:
        legend.add_run(span.text).bold = span.is_bold


def _add_table(word: WordFile, table: Table, heading: str) -> None:
    """Add a table, with its title above it and its note below."""
    word.add_paragraph(heading, style="Table Title")
    for place, block in enumerate(typeset(table)):
        if place > 0:
            word.add_paragraph(table.continuation, style="Table Title")
        _add_block(word, block)
    word.add_paragraph(table.note, style="Table Note")


def _add_block(word: WordFile, block: Block) -> None:
    """Add a grid with three rules, whose header repeats on each page."""
    grid = word.add_table(rows=0, cols=len(block.widths))
    grid.alignment = WD_TABLE_ALIGNMENT.CENTER
    grid.autofit = False
    for column, width in zip(grid.columns, block.widths, strict=True):
        column.width = Pt(width)
    margins = _element("tblCellMar")
    for side in ("left", "right"):
        margins.append(_element(side, w=Pt(PADDING).twips, type="dxa"))
    grid._tbl.tblPr.insert_element_before(margins, "w:tblLook")

    style = word.styles["Table Text"]
    header, *body = (_add_row(grid, row, block.size, style) for row in (block.header, *block.rows))
    header._tr.trPr.append(_element("tblHeader"))
    _add_rules(header, top=_OUTER_RULE, bottom=_INNER_RULE)
    _add_rules(body[-1], bottom=_OUTER_RULE)
    for cell in header.cells:
        cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM


def _add_row(grid: Any, row: SetRow, size: float, style: Any) -> Any:
    """Add a row that no page break divides, and return it."""
    added = grid.add_row()
    added._tr.get_or_add_trPr().append(_element("cantSplit"))
    if len(row.cells) < len(added.cells):
        added.cells[0].merge(added.cells[-1])
    for target, cell in zip(added.cells, row.cells, strict=False):
        paragraph = target.paragraphs[0]
        paragraph._p.style = style.style_id  # `paragraph.style` searches all styles for each cell
        paragraph.paragraph_format.keep_with_next = row.keeps_with_next
        _fill(paragraph, cell, size)
    return added


def _fill(paragraph: Any, cell: Cell, size: float) -> None:
    """Write a cell's lines into its paragraph."""
    paragraph.alignment = _ALIGNMENTS[cell.align]
    paragraph.paragraph_format.left_indent = Pt(cell.indent)
    run = paragraph.add_run("\n".join(cell.lines))
    run.bold = cell.is_bold
    run.font.size = Pt(size)


def _add_rules(row: Any, **points_by_side: float) -> None:
    """Draw horizontal rules along a row."""
    for cell in row._tr.tc_lst:
        borders = _element("tcBorders")
        for side, points in points_by_side.items():
            borders.append(_element(side, val="single", sz=round(8 * points), color="000000"))
        cell.get_or_add_tcPr().append(borders)


def _add_section(word: WordFile, section: Section) -> None:
    """Add Methods or the references."""
    word.add_heading(section.heading)
    for text in section.paragraphs:
        word.add_paragraph(text, style="Bibliography" if section.is_list else "Normal")
