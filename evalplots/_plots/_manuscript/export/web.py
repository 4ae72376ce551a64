"""One HTML file that holds its figures, and loads nothing else."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from pathlib import PurePath

from evalplots._plots._manuscript.export.document import (
    MARGIN,
    TEXT_WIDTH,
    Document,
    Picture,
    Section,
    Span,
    Table,
)
from evalplots._plots._manuscript.export.fonts import LATIN_FONT, east_asian_fonts
from evalplots._plots._manuscript.export.typesetting import PADDING, Block, SetRow, typeset

_STYLE = f"""\
@page {{ size: A4; margin: {MARGIN:.1f}pt; }}
body {{ width: {TEXT_WIDTH:.1f}pt; margin: 0 auto; font-size: 11pt; line-height: 1.4; }}
body {{ color: black; background: white; overflow-wrap: break-word; }}
@media screen {{ body {{ padding: 24pt; }} }}
h2 {{ font-size: 12pt; margin: 18pt 0 6pt; break-after: avoid; }}
figure {{ margin: 0 0 24pt; break-inside: avoid; }}
img {{ display: block; margin: 0 auto 6pt; }}
figcaption, caption {{ font-size: 10pt; text-align: left; }}
caption {{ font-weight: bold; padding-bottom: 4pt; }}
section.table {{ margin-bottom: 24pt; }}
section.table, table, tr {{ break-inside: avoid; }}
table {{ width: 100%; table-layout: fixed; border-collapse: collapse; line-height: 1.2; }}
table {{ border-top: 1pt solid; border-bottom: 1pt solid; }}
table + table {{ margin-top: 12pt; }}
tr:has([colspan]) {{ break-after: avoid; }}
th, td {{ padding: 2pt {PADDING}pt; vertical-align: top; }}
th {{ border-bottom: 0.5pt solid; vertical-align: bottom; }}
p.note {{ font-size: 8pt; margin: 4pt 0 0; break-before: avoid; }}
p.reference {{ font-size: 10pt; margin: 0 0 4pt 18pt; text-indent: -18pt; }}"""


def files(document: Document, name: str) -> dict[str, bytes]:
    """Return the page."""
    lines = list(_head(document, PurePath(name).stem))
    lines.append("<body>")
    for item in document.items:
        if isinstance(item, Picture):
            lines += _picture(item, document.heading(item))
        else:
            lines += _table(item, document.heading(item))
    for section in document.sections:
        lines += _section(section)
    lines += ["</body>", "</html>", ""]
    return {name: "\n".join(lines).encode()}


def _head(document: Document, title: str) -> Iterator[str]:
    """Yield the lines before the body."""
    fonts = east_asian_fonts(document)
    families = (LATIN_FONT, "Liberation Serif", fonts.windows, fonts.macos, fonts.noto)
    quoted = ", ".join(f'"{family}"' for family in families)
    yield "<!DOCTYPE html>"
    yield f'<html lang="{document.tr.lang}">'
    yield '<head><meta charset="utf-8">'
    yield f"<title>{escape(title)}</title>"
    yield f"<style>\n{_STYLE}\nbody {{ font-family: {quoted}, serif; }}\n</style></head>"


def _marked_up(span: Span) -> str:
    """Return a span as HTML."""
    return f"<b>{escape(span.text)}</b>" if span.is_bold else escape(span.text)


def _picture(picture: Picture, heading: str) -> Iterator[str]:
    """Yield a figure, and its legend below it."""
    source = "data:image/png;base64," + b64encode(picture.saved_as("png")).decode()
    legend = "".join(map(_marked_up, [Span(heading, is_bold=True), *picture.legend]))
    yield "<figure>"
    yield f'<img alt="{escape(heading)}" style="width: {picture.width:.2f}pt" src="{source}">'
    yield f"<figcaption>{legend}</figcaption>"
    yield "</figure>"


def _table(table: Table, heading: str) -> Iterator[str]:
    """Yield a table, with its title above it and its note below."""
    yield '<section class="table">'
    for place, block in enumerate(typeset(table)):
        yield f'<table style="font-size: {block.size}pt">'
        yield f"<caption>{escape(table.continuation if place else heading)}</caption>"
        yield from _grid(block)
        yield "</table>"
    if table.note:
        yield f'<p class="note">{escape(table.note)}</p>'
    yield "</section>"


def _grid(block: Block) -> Iterator[str]:
    """Yield a block's columns, header and rows."""
    n_columns = len(block.widths)
    for width in block.widths:
        yield f'<col style="width: {width / TEXT_WIDTH:.2%}">'
    yield f"<thead>{_row(block.header, 'th', n_columns)}</thead>"
    yield "<tbody>"
    for row in block.rows:
        yield _row(row, "td", n_columns)
    yield "</tbody>"


def _row(row: SetRow, tag: str, n_columns: int) -> str:
    """Return a row of "th" or "td" cells."""
    span = f' colspan="{n_columns}"' if len(row.cells) < n_columns else ""
    cells = []
    for cell in row.cells:
        style = f"text-align: {cell.align}"
        if cell.indent:
            style += f"; padding-left: {PADDING + cell.indent:.1f}pt"
        text = "<br>".join(_marked_up(Span(line, cell.is_bold)) for line in cell.lines)
        cells.append(f'<{tag}{span} style="{style}">{text}</{tag}>')
    return f"<tr>{''.join(cells)}</tr>"


def _section(section: Section) -> Iterator[str]:
    """Yield Methods or the references."""
    yield f"<h2>{escape(section.heading)}</h2>"
    opening = '<p class="reference">' if section.is_list else "<p>"
    for text in section.paragraphs:
        yield f"{opening}{escape(text)}</p>"
