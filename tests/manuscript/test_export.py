"""Exported files, read back by other libraries."""

import base64
import io
import re
import sys
from pathlib import Path

import docx
import lxml.html
import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pandas as pd
import pymupdf
import pytest
import samples
from PIL import Image

import evalplots as ep
from evalplots._plots._manuscript.caption import caption
from evalplots._plots._manuscript.methods import methods, references

Y, SCORE = samples.binary()
PARTS = ["0.875", "(0.801–0.923)", "[63/72]"]
ODD = ["[55, 70)", "=1+1", "#N/A", "a|b", "<b>", "&amp;", "5%", "a_b", "\\", "$x$", "*a*", "0.50"]


def roc(**options):
    _, ax = plt.subplots(figsize=(2.5, 2.5))
    return ep.plot_roc(Y, SCORE, ax=ax, **options)


def frame_of(rows, **attrs):
    """A table whose rows are given by name."""
    frame = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="Name"))
    frame.columns = [f"C{place}" for place in frame.columns]
    frame.attrs.update(attrs)
    return frame


def page_of(path):
    return lxml.html.fromstring(path.read_text("utf-8"))


def paragraphs_in(path):
    if path.suffix == ".docx":
        return [paragraph.text for paragraph in docx.Document(path).paragraphs if paragraph.text]
    return [node.text_content() for node in page_of(path).xpath("//figcaption|//caption|//h2|//p")]


def cells_in(path):
    """The text of the first table's header and rows, with a newline for each break."""
    if path.suffix == ".docx":
        return [[cell.text for cell in row.cells] for row in docx.Document(path).tables[0].rows]
    if path.suffix == ".xlsx":
        _, *rows = openpyxl.load_workbook(path).active.values
        return [[text or "" for text in row] for row in rows]
    rows = page_of(path).xpath("(//table)[1]//tr")
    return [["\n".join(cell.itertext()) for cell in row] for row in rows]


@pytest.mark.parametrize("suffix", [".docx", ".html"])
def test_items_are_numbered_in_order_before_methods_and_references(tmp_path, suffix):
    ax = roc()
    table = ep.table(ax)
    items = {"Patients": frame_of({"Age": ["61"]}), "ROC": ax, "Accuracy": table}
    items["Flow chart"] = plt.figure(figsize=(1, 1))
    path = ep.export(str(tmp_path / f"paper{suffix}"), items, subjects="women")
    note = [f"Note: {table.attrs['note']}"] if table.attrs["note"] else []
    assert paragraphs_in(path) == [
        "Table 1. Patients",
        "Figure 1. " + caption(ax.figure, title="ROC", subjects="women"),
        "Table 2. Accuracy",
        *note,
        "Figure 2. Flow chart",
        "Methods",
        methods(ax.figure, table),
        "References",
        *references(ax.figure, table),
    ]
    assert list(tmp_path.iterdir()) == [path]


def test_the_users_own_items_have_no_methods_and_need_no_titles(tmp_path):
    path = ep.export(tmp_path / "a.html", [frame_of({"Age": ["61"]}), plt.figure(figsize=(1, 1))])
    assert paragraphs_in(path) == ["Table 1", "Figure 1"]


def test_the_title_and_the_panels_letters_are_bold(tmp_path, monkeypatch):
    figure, (left, _) = plt.subplots(1, 2, figsize=(4, 2))
    ep.plot_roc(Y, SCORE, ax=left)
    legend = "Both (a). (a) Time (s). (a, b) Rest."
    monkeypatch.setattr(
        "evalplots._plots._manuscript.export.reading.legend_of", lambda *_, **__: legend
    )
    page = page_of(ep.export(tmp_path / "a.html", {"Both (a)": figure}))
    assert page.xpath("//figcaption/b/text()") == ["Figure 1. Both (a).", "(a)", "(a, b)"]


def test_the_language_is_the_figures_then_the_tables_then_the_configured_one(tmp_path):
    def first_label(items, **options):
        path = ep.export(tmp_path / "a.xlsx", items, **options)
        return openpyxl.load_workbook(path).sheetnames[0]

    korean = frame_of({"Age": ["61"]}, lang="ko")
    assert first_label([korean, roc(lang="zh")]) == "表 1"
    assert first_label([plt.figure(), korean]) == "표 1"
    assert first_label(korean, lang="en") == "Table 1"
    with ep.config_context(lang="ko"):
        assert first_label(frame_of({"Age": ["61"]})) == "표 1"


@pytest.mark.parametrize(
    ("lang", "name", "font"),
    [
        ("zh", "Age", "SimSun"),
        ("zh-TW", "Age", "PMingLiU"),
        ("ja", "Age", "MS Mincho"),
        ("ko", "Age", "Batang"),
        ("en", "がん", "MS Mincho"),
    ],
)
def test_word_has_the_languages_east_asian_font(tmp_path, lang, name, font):
    word = docx.Document(ep.export(tmp_path / "a.docx", frame_of({name: ["61"]}), lang=lang))
    for style in ("Normal", "Caption", "Heading 1", "Table Text"):
        element = word.styles[style].element
        assert element.xpath(".//w:rFonts/@w:eastAsia") == [font]
        assert not element.xpath(".//@w:eastAsiaTheme")


@pytest.mark.parametrize(
    ("inches", "mm"),
    [((2, 1), (50.8, 25.4)), ((20, 1), (170, 8.5)), ((1, 20), (12.1, 242))],
    ids=["small", "wide", "tall"],
)
def test_a_figure_has_its_true_size_or_fits_the_page(tmp_path, inches, mm):
    figure = plt.figure(figsize=inches)
    figure.text(0.5, 0.5, "x")
    with mpl.rc_context({"savefig.bbox": "tight", "savefig.dpi": 50}):
        word = docx.Document(ep.export(tmp_path / "a.docx", figure))
        (image,) = page_of(ep.export(tmp_path / "a.html", figure)).xpath("//img")
    (shape,) = word.inline_shapes
    assert (shape.width.mm, shape.height.mm) == pytest.approx(mm, rel=0.01)
    page = word.sections[0]
    assert (page.page_width.mm, page.page_height.mm) == pytest.approx((210, 297), abs=0.1)

    points = float(re.search(r"([\d.]+)pt", image.get("style"))[1])
    assert points / 72 * 25.4 == pytest.approx(mm[0], rel=0.01)
    pixels = Image.open(io.BytesIO(base64.b64decode(image.get("src").partition(",")[2])))
    assert pixels.width / shape.width.inches > 590


def test_latex_has_pdf_figures_with_truetype_fonts_and_the_figure_stays_as_it_was(tmp_path):
    ax = roc()
    before = (ax.figure.dpi, *ax.figure.get_size_inches(), mpl.rcParams["pdf.fonttype"])
    source = ep.export(tmp_path / "my 100%.tex", ax).read_text("utf-8")
    (picture,) = tmp_path.glob("my_100_-*-figure1.pdf")
    assert rf"\includegraphics[width=180.00bp]{{{picture.name}}}" in source
    with pymupdf.open(picture) as pdf:
        assert {font[1] for font in pdf[0].get_fonts()} == {"ttf"}
    assert (ax.figure.dpi, *ax.figure.get_size_inches(), mpl.rcParams["pdf.fonttype"]) == before
    assert plt.get_fignums() == [ax.figure.number]


@pytest.mark.parametrize("suffix", [".docx", ".html", ".xlsx"])
def test_text_stays_text(tmp_path, suffix):
    frame = frame_of({text: [text] for text in [*ODD, "a\x00\x1bb\nc"]})
    path = ep.export(tmp_path / f"a{suffix}", frame)
    assert cells_in(path)[1:] == [[text, text] for text in [*ODD, "ab c"]]


def test_excel_has_a_sheet_for_each_table_and_no_formulas(tmp_path):
    items = {"=A1": frame_of({"=1+1": ["#N/A"]}, note="=2"), "Next": frame_of({"a": ["1"]})}
    first, second = openpyxl.load_workbook(ep.export(tmp_path / "a.xlsx", items))
    assert [cell.value for cell in first["A"]] == ["Table 1. =A1", "Name", "=1+1", "Note: =2"]
    assert [cell.data_type for cell in first[3]] == ["s", "s"]
    assert second["A1"].value == "Table 2. Next"


def test_latex_escapes_text_and_spells_out_symbols(tmp_path):
    frame = frame_of({"[55, 70)": [r"& % _ \ $ # { } ~ ^"], "*": ["τ² ≥ −1"]})
    source = ep.export(tmp_path / "a.tex", {"5% off": frame}).read_text("utf-8")
    assert r"\& \% \_ \textbackslash{} \$ \# \{ \} \textasciitilde{} \textasciicircum{}" in source
    assert r"\ensuremath{\symup{τ}}\textsuperscript{2} \ensuremath{{≥}} −1" in source
    assert r"{5\% off}" in source
    assert not re.search(r"(\\\\|\\tabularnewline\*?)\s+[\[*]", source)  # read as the row's option
    assert "xeCJK" not in source
    chinese = ep.export(tmp_path / "a.tex", frame, lang="zh").read_text("utf-8")
    assert r"\usepackage{xeCJK}" in chinese


def test_markdown_has_png_figures_and_escaped_tables(tmp_path):
    frame = frame_of({"  a|b": ["0.50"], "*<b>_": ["$1"]}, bold=[["  a|b", "C0", "0.50"]])
    path = ep.export(tmp_path / "a.md", {"Flow": plt.figure(figsize=(1, 1)), "Costs": frame})
    assert path.read_text("utf-8").split("\n\n") == [
        "![Figure 1](a-figure1.png)",
        "**Figure 1. Flow**",
        "**Table 1. Costs**",
        "| Name | C0 |\n| :--- | ---: |\n| &emsp; a\\|b | **0.50** |\n| \\*\\<b\\>\\_ | \\$1 |\n",
    ]
    with Image.open(tmp_path / "a-figure1.png") as image:
        assert image.size == (600, 600)


def test_a_word_table_has_three_rules_indents_and_aligned_points(tmp_path):
    rows = {"Cohort": [""], "  a": ["1.5"], "    b": ["100.25"]}
    path = ep.export(tmp_path / "a.docx", frame_of(rows, bold=[["  a", "C0", "1.5"]]))
    (table,) = docx.Document(path).tables
    rules = [row._tr.xpath("w:tc[1]//w:tcBorders/*") for row in table.rows]
    sides = [[rule.tag.partition("}")[2] for rule in row] for row in rules]
    assert sides == [["top", "bottom"], [], [], ["bottom"]]
    assert [bool(row._tr.xpath(".//w:tblHeader")) for row in table.rows] == [True] + [False] * 3

    names, values = ([cell.paragraphs[0] for cell in column.cells[1:]] for column in table.columns)
    assert [name.paragraph_format.left_indent.pt for name in names] == [0, 9, 18]
    assert [name.runs[0].bold for name in names] == [True, False, False]
    assert [value.runs[0].bold for value in values[1:]] == [True, False]
    short, long = (value.paragraph_format.left_indent.pt for value in values[1:])
    assert short - long == pytest.approx(9, abs=0.3)  # two digits of Times make an em


@pytest.mark.parametrize("suffix", [".docx", ".html", ".xlsx"])
@pytest.mark.parametrize(("n_columns", "separator"), [(2, " "), (9, "\n")])
def test_only_a_wide_table_wraps_and_between_parts(tmp_path, suffix, n_columns, separator):
    frame = frame_of({"Logistic regression": [" ".join(PARTS)] * n_columns})
    _, row = cells_in(ep.export(tmp_path / f"a{suffix}", frame))
    assert row[1:] == [separator.join(PARTS)] * n_columns


def test_too_many_columns_go_on_below_and_each_holds_its_range(tmp_path):
    frame = frame_of({"Forest": [" ".join(PARTS)] * 20})
    tables = docx.Document(ep.export(tmp_path / "a.docx", frame)).tables
    headers = [cell.text for table in tables for cell in table.rows[0].cells[1:]]
    assert headers == list(frame.columns)
    for table in tables:
        name, *cells = table.rows[1].cells
        assert name.text == "Forest"
        assert sum(cell.width.mm for cell in (name, *cells)) == pytest.approx(170, abs=0.2)
        size = cells[0].paragraphs[0].runs[0].font.size.pt
        range_width = pymupdf.Font("Times-Roman").text_length(PARTS[1], size)
        assert all(cell.width.pt - 5 > range_width for cell in cells)


def test_a_users_frame_keeps_its_values_and_loses_a_counting_index(tmp_path):
    frame = pd.DataFrame(
        {
            "Site": ["A", None],
            "n": pd.array([1234567, None], "Int64"),
            "Mean": [0.1 + 0.2, 12.0],
            "P": np.array([0.1, 1e-9], "float32"),
        }
    )
    assert cells_in(ep.export(tmp_path / "a.html", frame)) == [
        ["Site", "n", "Mean", "P"],
        ["A", "1234567", "0.3", "0.1"],
        ["", "", "12", "1e-09"],
    ]


def test_a_multiindex_gives_headings_and_joined_headers(tmp_path):
    index = pd.MultiIndex.from_tuples([("Age", ""), ("Sex", "F"), ("Sex", "M")])
    frame = pd.DataFrame([61, 40, 32], index, pd.MultiIndex.from_tuples([("Ill", "n")]))
    assert cells_in(ep.export(tmp_path / "a.html", frame)) == [
        ["", "Ill, n"],
        ["Age", "61"],
        ["Sex"],
        ["F", "40"],
        ["M", "32"],
    ]


@pytest.mark.parametrize(
    ("name", "items", "error", "message"),
    [
        ("a.pdf", frame_of({"a": ["1"]}), ValueError, "path must end in one of '.docx'"),
        ("no/a.md", frame_of({"a": ["1"]}), FileNotFoundError, "There is no folder"),
        ("a.md", {}, ValueError, "nothing to export"),
        ("a.md", {"Odd": "text"}, TypeError, "The item 'Odd' must be .* got str"),
        ("a.md", {1: frame_of({"a": ["1"]})}, TypeError, "are titles"),
        ("a.md", {"Odd": pd.DataFrame()}, ValueError, "'Odd' is empty"),
        ("a.xlsx", mpl.figure.Figure(), ValueError, "holds only tables"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, name, items, error, message):
    with pytest.raises(error, match=message):
        ep.export(tmp_path / name, items)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("library", "module", "suffix"), [("docx", "word", ".docx"), ("openpyxl", "excel", ".xlsx")]
)
def test_a_missing_library_names_the_extra(tmp_path, monkeypatch, library, module, suffix):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"evalplots._plots._manuscript.export.{module}", raising=False)
    with pytest.raises(ImportError, match=r"evalplots\[export\]"):
        ep.export(tmp_path / f"a{suffix}", frame_of({"a": ["1"]}))


def test_a_failure_leaves_the_existing_files_as_they_were(tmp_path, monkeypatch):
    figures = [plt.figure(figsize=(1, 1)) for _ in range(2)]
    old = {"a.md": b"old text", "a-figure1.png": b"old figure"}
    for name, content in old.items():
        (tmp_path / name).write_bytes(content)

    broken = plt.figure(figsize=(1, 1))
    broken.text(0, 0, r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        ep.export(tmp_path / "a.md", [*figures, broken])

    def replace_unless_open(source, target, replace=Path.replace):
        if source.name == "a.md":
            raise PermissionError("It is open in another program.")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_unless_open)
        with pytest.raises(PermissionError):
            ep.export(tmp_path / "a.md", figures)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == old

    assert ep.export(tmp_path / "a.md", figures).read_bytes() != old["a.md"]


def test_documents_with_like_names_keep_their_own_pictures(tmp_path):
    for name in ("my paper.md", "my.paper.md", "my_paper.md"):
        ep.export(tmp_path / name, roc())
    assert len(list(tmp_path.glob("*.png"))) == 3


def test_a_figure_that_shrinks_past_reading_gives_a_warning(tmp_path):
    ax = roc()
    ax.figure.set_size_inches(24, 3)
    with pytest.warns(ep.EvalplotsWarning, match="Figure 1 is scaled to 28%"):
        ep.export(tmp_path / "paper.tex", ax)


def test_each_figure_can_count_its_own_subjects(tmp_path):
    y, score = samples.binary()
    items = {"First": ep.plot_roc(y, score), "Second": ep.plot_pr_curve(y, score)}
    subjects = {"First": "eyes", "Second": "slides"}
    text = ep.export(tmp_path / "paper.md", items, subjects=subjects).read_text("utf-8")
    assert text.index("300 eyes") < text.index("Second") < text.index("300 slides")
    with pytest.raises(ValueError, match="these are not: 'Frist'"):
        ep.export(tmp_path / "paper.md", items, subjects={"Frist": "eyes"})


@pytest.mark.parametrize("suffix", [".html", ".tex"])
def test_a_split_table_is_titled_as_continued(tmp_path, suffix):
    wide = pd.DataFrame({f"Column {n}": ["0.875 (0.801–0.923)"] for n in range(12)}, index=["A"])
    text = ep.export(tmp_path / f"paper{suffix}", {"Wide": wide}).read_text("utf-8")
    assert text.count("Table 1 (continued)") == 1
