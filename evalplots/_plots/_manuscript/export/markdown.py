"""A Markdown file with GitHub's tables, and a PNG file for each figure."""

import re

from evalplots._plots._manuscript.export.document import Document, Picture, Row, Span, Table
from evalplots._plots._manuscript.export.typesetting import holds_numbers


def files(document: Document, name: str) -> dict[str, bytes]:
    """Return the figures' files and the text."""
    images = {}
    paragraphs = []
    for item in document.items:
        heading = _marked_up(Span(document.heading(item).strip(), is_bold=True))
        if isinstance(item, Picture):
            image_name = item.file_name(name, "png")
            images[image_name] = item.saved_as("png")
            paragraphs += [f"![{item.label}]({image_name})", _legend(item, heading)]
        else:
            paragraphs += [heading, _grid(item), _escaped(item.note)]
    for section in document.sections:
        paragraphs += [f"## {section.heading}", *map(_escaped, section.paragraphs)]
    text = "\n\n".join(filter(None, paragraphs)) + "\n"
    return {**images, name: text.encode()}


def _escaped(text: str) -> str:
    """Return text with a backslash before each character that Markdown could read as markup."""
    return re.sub(r"[\\`*_\[\]<>&|$~^#]", r"\\\g<0>", text)


def _marked_up(span: Span) -> str:
    """Return a span as Markdown."""
    text = _escaped(span.text)
    return f"**{text}**" if span.is_bold and text else text


def _legend(picture: Picture, heading: str) -> str:
    """Return a legend after its heading.

    Asterisks between a bracket and a Chinese character do not make bold, so the panels' letters
    stay plain, and a space always follows the heading.
    """
    legend = "".join(span.text for span in picture.legend)
    return f"{heading} {_escaped(legend.strip())}".strip()


def _grid(table: Table) -> str:
    """Return a table's header and rows, with its numbers aligned to the right."""
    places = range(len(table.header.cells))
    alignments = ["---:" if holds_numbers(table, place) else ":---" for place in places]
    headers = [_escaped(cell.text) for cell in table.header.cells]
    lines = [headers, alignments, *map(_cells, table.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cells(row: Row) -> list[str]:
    """Return a row's cells, with its name indented."""
    name, *others = map(_marked_up, row.cells)
    indent = "&emsp;" * row.level
    return [f"{indent} {name}".strip(), *others]
