"""A file for XeLaTeX, and a PDF file for each figure."""

import re
import unicodedata
from collections.abc import Iterator

from evalplots._plots._manuscript.export.document import (
    MARGIN,
    Document,
    Picture,
    Section,
    Span,
    Table,
)
from evalplots._plots._manuscript.export.fonts import CJK, east_asian_fonts
from evalplots._plots._manuscript.export.typesetting import PADDING, Block, Cell, SetRow, typeset

# TeX's unit "bp" is the point of PDF and Word. Its own "pt" is a little smaller.
_PREAMBLE = rf"""% !TeX program = xelatex
\documentclass[11pt]{{article}}
\usepackage[a4paper, margin={MARGIN:.2f}bp, footskip=25bp]{{geometry}}
\usepackage{{array, booktabs, caption, graphicx, longtable, unicode-math}}
\setlength{{\tabcolsep}}{{{PADDING}bp}}
"""
_SETTINGS = r"""\tracinglostchars=3 % a character that the font lacks is an error, and not a gap
\defaultfontfeatures[\rmfamily]{} % so that -- and quotation marks stay as they were typed
\IfFontExistsTF{texgyretermes-regular.otf}
  {\setmainfont{texgyretermes}[Extension=.otf, UprightFont=*-regular, BoldFont=*-bold,
    ItalicFont=*-italic, BoldItalicFont=*-bolditalic]}
  {\setmainfont{lmroman10}[Extension=.otf, UprightFont=*-regular, BoldFont=*-bold,
    ItalicFont=*-italic, BoldItalicFont=*-bolditalic, Scale=0.88]}
\setlength{\parindent}{0pt}
\setlength{\emergencystretch}{3em}
\setlength{\LTpre}{12bp}
\setlength{\LTpost}{4bp}
\setlength{\LTcapwidth}{\textwidth}
\setlength{\extrarowheight}{2.5bp}
\renewcommand{\arraystretch}{1.1}
\captionsetup{font=small, labelfont=bf, singlelinecheck=false, skip=4bp}"""

# Symbols that only East Asian fonts have: Roman numerals, circled digits, shapes and stars.
_EAST_ASIAN_SYMBOLS = "\u2160-\u217f\u2460-\u24ff\u25a0-\u25ce\u2605\u2606"
_EAST_ASIAN_SETTINGS = r"""\xeCJKDeclareCharClass{CJK}{"2160->"217F, "2460->"24FF, "25A0->"25CE}
\xeCJKDeclareCharClass{CJK}{"2605, "2606}
\xeCJKDeclareCharClass{Default}{"B7, "2013} % a decimal mark, and the dash of a range"""
_LATIN_PUNCTUATION = r"""\xeCJKDeclareCharClass{Default}{"2014, "2018, "2019, "201C, "201D, "2026}
\xeCJKsetup{CJKspace=true}"""

_COMMANDS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "\N{NO-BREAK SPACE}": "~",
    "\N{THIN SPACE}": r"\,",
    "\N{NARROW NO-BREAK SPACE}": r"\,",
    "\N{ZERO WIDTH SPACE}": r"\hspace{0pt}",
    "\N{HYPHEN}": "-",
    "\N{NON-BREAKING HYPHEN}": r"\mbox{-}",
    "′": r"\ensuremath{'}",
    "●": r"\ensuremath{\mdlgblkcircle}",
    "✓": r"\ensuremath{\checkmark}",
    "✗": r"\ensuremath{\times}",
}
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def files(document: Document, name: str) -> dict[str, bytes]:
    """Return the figures' files and the source."""
    images = {}
    lines = [*_preamble(document), "", r"\begin{document}"]
    for item in document.items:
        lines.append("")
        if isinstance(item, Picture):
            image_name = item.file_name(name, "pdf")
            images[image_name] = item.saved_as("pdf")
            lines += _picture(item, image_name)
        else:
            lines += _table(item)
    for section in document.sections:
        lines += _section(section)
    lines += ["", r"\end{document}", ""]
    return {**images, name: "\n".join(lines).encode()}


def _preamble(document: Document) -> Iterator[str]:
    """Yield the packages, the fonts and the labels of the document's language."""
    tr = document.tr
    yield _PREAMBLE + _SETTINGS
    yield rf"\DeclareCaptionLabelFormat{{figure}}{{{tr('Figure {}', '#2')}}}"
    yield rf"\DeclareCaptionLabelFormat{{table}}{{{tr('Table {}', '#2')}}}"
    yield rf"\DeclareCaptionLabelSeparator{{title}}{{{document.separator}}}"
    yield r"\captionsetup[figure]{labelformat=figure, labelsep=title}"
    yield r"\captionsetup[table]{labelformat=table, labelsep=title, textfont=bf}"
    if not re.search(f"[{CJK}{_EAST_ASIAN_SYMBOLS}]", document.text):
        return
    fonts = east_asian_fonts(document)
    yield r"\usepackage{xeCJK}"
    yield rf"\IfFontExistsTF{{{fonts.noto}}}"
    yield rf"  {{\setCJKmainfont{{{fonts.noto}}}}}"
    yield rf"  {{\setCJKmainfont{{{fonts.tex_live}}}[AutoFakeBold]}}"
    yield _EAST_ASIAN_SETTINGS
    if tr.lang in ("en", "ko"):
        yield _LATIN_PUNCTUATION


def _escaped(text: str) -> str:
    """Return LaTeX that prints this text."""
    return "".join(map(_command_for, unicodedata.normalize("NFC", text)))


def _command_for(character: str) -> str:
    """Return LaTeX that prints a character, also one that the text's font lacks."""
    if character in _COMMANDS:
        return _COMMANDS[character]
    form, _, _ = unicodedata.decomposition(character).partition(" ")
    if form in _SCRIPTS:
        return f"{_SCRIPTS[form]}{{{_escaped(unicodedata.normalize('NFKC', character))}}}"
    if re.match("[Α-ω]", character):
        return rf"\ensuremath{{\symup{{{character}}}}}"
    if re.match("(?![−√])[←-⋿⩽⩾]", character):  # the arrows and operators that it lacks
        return rf"\ensuremath{{{{{character}}}}}"  # the inner braces take away an operator's space
    return character


def _marked_up(span: Span) -> str:
    """Return a span as LaTeX."""
    text = _escaped(span.text)
    if not (span.is_bold and text):
        return text
    with_bold_greek = text.replace(r"\symup", r"\symbfup")
    return rf"\textbf{{{with_bold_greek}}}"


def _picture(picture: Picture, image_name: str) -> Iterator[str]:
    """Yield a figure and its legend.

    It is not a float, which would change the order, and cut off a legend that overran the page.
    """
    legend = "".join(map(_marked_up, [Span(picture.title, is_bold=True), *picture.legend]))
    yield r"\begin{center}"
    yield r"\captionsetup{type=figure}"
    yield rf"\includegraphics[width={picture.width:.2f}bp]{{{image_name}}}\par\nopagebreak"
    yield rf"\caption[]{{{legend}}}\label{{figure{picture.number}}}"
    yield r"\end{center}"


def _table(table: Table) -> Iterator[str]:
    """Yield a table, with its title above it and its note below."""
    caption = rf"\caption[]{{{_escaped(table.title)}}}\label{{table{table.number}}}\\"
    continuation = rf"\caption*{{\textbf{{{_escaped(table.continuation)}}}}}\\"
    blocks = typeset(table)
    for block in blocks:
        is_first = block is blocks[0]
        is_last = block is blocks[-1]
        if not is_first:
            yield r"\addtocounter{table}{-1} % the same table goes on"
        yield from _block(
            block, caption if is_first else continuation, table.note if is_last else ""
        )
    yield r"\medskip"


def _block(block: Block, caption: str, note: str) -> Iterator[str]:
    """Yield a grid with three rules, whose header repeats on each page."""
    # Rounded down, so that the columns together are never wider than the page.
    widths = [width - 2 * PADDING - 0.05 for width in block.widths]
    columns = "".join(f"p{{{width:.1f}bp}}" for width in widths)
    header = rf"\toprule {_header(block.header, widths)} \midrule"
    yield rf"{{\fontsize{{{block.size}bp}}{{{1.2 * block.size:.1f}bp}}\selectfont"
    yield r"\exhyphenpenalty=10000 % no line ends at the dash of a range"
    yield rf"\begin{{longtable}}{{{columns}}}"
    yield rf"{caption}{header} \endfirsthead"
    yield rf"{header} \endhead"
    yield r"\bottomrule \endfoot"
    yield r"\endlastfoot"  # the last rule and the note are rows, so that they stay with the body
    for row in block.rows:
        yield _row(row, widths)
    yield r"\bottomrule"
    if note:
        text = rf"\fontsize{{8bp}}{{10bp}}\selectfont {_escaped(note)}"
        yield rf"\noalign{{\nobreak}}{_across(text, widths)} \tabularnewline"
    yield r"\end{longtable}}"


def _across(content: str, widths: list[float]) -> str:
    """Return a cell that spans all the columns."""
    width = sum(widths) + 2 * PADDING * (len(widths) - 1) - 1
    return rf"\multicolumn{{{len(widths)}}}{{p{{{width:.1f}bp}}}}{{{content}}}"


def _header(row: SetRow, widths: list[float]) -> str:
    """Return the header, whose cells stand on its rule."""
    cells = [
        rf"\multicolumn{{1}}{{b{{{width:.1f}bp}}}}{{{_cell(cell)}}}"
        for cell, width in zip(row.cells, widths, strict=True)
    ]
    return " & ".join(cells) + r" \tabularnewline"


def _row(row: SetRow, widths: list[float]) -> str:
    """Return a row of the body."""
    cells = " & ".join(map(_cell, row.cells))
    if len(row.cells) < len(widths):
        cells = _across(cells, widths)
    return cells + (r" \tabularnewline*" if row.keeps_with_next else r" \tabularnewline")


def _cell(cell: Cell) -> str:
    """Return a cell. It starts with a command, so a "[" or "*" is no option of the row before."""
    # With the braces, a line that starts with "[" is not an option of the break either.
    text = r"\\{}".join(_marked_up(Span(line, cell.is_bold)) for line in cell.lines)
    if cell.align == "center":
        return rf"\centering {text}"
    indent = rf"\leftskip={cell.indent:.1f}bp\relax" if cell.indent else ""
    return rf"\raggedright{indent} {text}"


def _section(section: Section) -> Iterator[str]:
    """Yield Methods or the references."""
    yield ""
    yield rf"\subsection*{{{section.heading}}}"
    for text in section.paragraphs:
        if section.is_list:
            yield rf"{{\small\hangindent=18bp {_escaped(text)}\par}}\smallskip"
        else:
            yield _escaped(text) + r"\par"
