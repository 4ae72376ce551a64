"""CJK text draws with no set-up, in every format."""

import gc
import io
import logging
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import catalogue
import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pymupdf
import pytest
import reading
import samples
from fontTools.ttLib import TTFont
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.font_manager import FontEntry, fontManager
from noto_cjk_sans_otc import FONT_PATH

import evalplots as ep

# A missing glyph is a warning, and the tests make every warning an error.
SERIF = Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSerif.ttf")


@pytest.fixture(autouse=True)
def nothing_logged(caplog):
    yield
    assert [r.message for r in caplog.get_records("call") if r.levelno >= logging.WARNING] == []


def roc(**options):
    return ep.plot_roc(samples.TRUTH, samples.SCORES, ax=plt.subplots()[1], **options)


def saved(figure, kind, **options):
    figure.savefig(file := io.BytesIO(), format=kind, **options)
    return file.getvalue()


def title_ink(ax):
    """The rendered PDF's dark pixels above the Axes."""
    with pymupdf.open(stream=saved(ax.figure, "pdf")) as document:
        page = document[0].get_pixmap(dpi=150, colorspace="gray")
        text = document[0].get_text()
    grey = np.frombuffer(page.samples, np.uint8).reshape(page.height, page.width)
    return grey[: int(0.11 * page.height)] < 128, text


@pytest.mark.parametrize("fonttype", [3, 42])
@pytest.mark.parametrize("font", [None, FONT_PATH])
def test_a_rendered_pdf_shows_the_characters_themselves(fonttype, font):
    plt.rcParams["pdf.fonttype"] = fonttype
    inks = {}
    for title in ("一一一", "鬱鬱鬱", "한국어", "かな字"):
        ax = roc(font=font)
        ax.set_title(title)
        inks[title], text = title_ink(ax)
        assert fonttype == 3 or title in text
    # Blanks, or boxes in place of glyphs, would all have the same ink.
    assert 0 < 3 * inks["一一一"].sum() < inks["鬱鬱鬱"].sum()
    assert reading.all_differ([ink.sum() for ink in inks.values()])


@pytest.mark.parametrize("fonttype", [3, 42])
def test_eps_holds_the_glyphs(fonttype):
    plt.rcParams["ps.fonttype"] = fonttype
    assert b"uni6DF7" in saved(roc(title="混淆", lang="zh").figure, "eps")


@pytest.mark.parametrize(
    "name", ["roc_band", "roc_folds", "roc_partial", "calibration", "iou_pair", "mask"]
)
def test_eps_needs_no_transparency_and_leaves_the_figure_as_it_was(name):
    figure, ax = plt.subplots()
    catalogue.draw(name, ax=ax)
    before = reading.pixels(figure)
    assert saved(figure, "eps")  # the backend logs any transparency, which fails the test
    np.testing.assert_array_equal(reading.pixels(figure), before)


def test_svg_holds_outlines_or_text():
    figure = roc(title="混淆").figure
    assert saved(figure, "svg").count(b'<path id="evalplots-') == 2
    plt.rcParams["svg.fonttype"] = "none"
    assert "混淆" in saved(figure, "svg").decode()


def test_a_pdf_of_many_pages_keeps_each_pages_characters():
    plt.rcParams["pdf.fonttype"] = 42
    with PdfPages(file := io.BytesIO()) as pages:
        for title in ("第一页", "另外的内容", "鼎"):
            pages.savefig(roc(title=title).figure)
            plt.close("all")
            gc.collect()  # which frees every font that the document has no hold on
    with pymupdf.open(stream=file.getvalue()) as document:
        assert ["第一页" in page.get_text() for page in document] == [True, False, False]
        assert "另外的内容" in document[1].get_text()


def test_text_added_later_gets_the_font():
    ax = roc()
    ax.figure.draw_without_rendering()
    ax.set_title("外部验证", fontweight="bold")
    ax.set_ylabel("感度")
    ax.legend(["模型甲"], title="모델")
    ax.annotate("注释", (0.5, 0.3))
    ax.set_xticks([0, 1], ["低", "高"])
    ax.twinx().set_ylabel("右轴")
    ax.figure.suptitle("总标题")
    wanted = {"外部验证", "感度", "모델", "注释", "低", "右轴", "总标题"}
    reading.pixels(ax.figure)
    assert wanted <= set(reading.strings(ax))
    assert "模型甲" in reading.text(ax)


@pytest.mark.parametrize("title", ["准确率 $F_1$", r"$\mathrm{召回率}_1$", r"$x_{\text{阈值}}$ −1"])
def test_cjk_mixes_with_mathtext(title):
    plt.rcParams["pdf.fonttype"] = 42
    ink, text = title_ink(roc(title=title))
    assert ink.any()
    assert {character for character in title if character >= "一"} <= set(text)
    assert "$" not in text


def test_each_region_has_its_own_glyph_forms():
    inks = [
        title_ink(roc(title="骨直海", lang=lang))[0].tobytes() for lang in ("zh", "zh-TW", "ja")
    ]
    assert reading.all_differ(inks)


def test_latin_text_keeps_its_font_beside_cjk():
    ax = roc(title="AUC 曲线")
    ax.figure.draw_without_rendering()
    assert ax.title.get_fontfamily()[0] == "sans-serif"
    assert ax.xaxis.label.get_fontfamily() == ["sans-serif"]


@pytest.mark.parametrize("font", ["DejaVu Serif", SERIF, str(SERIF)])
def test_font_takes_a_family_or_a_file(font):
    plt.rcParams["pdf.fonttype"] = 42
    with pymupdf.open(stream=saved(roc(title="ROC 曲线", font=font).figure, "pdf")) as document:
        names = [entry[3] for entry in document[0].get_fonts()]
        assert "曲线" in document[0].get_text()
    assert any("DejaVuSerif" in name for name in names)
    assert not any("DejaVuSans" in name for name in names)


def test_a_bad_font_gets_a_clear_error(tmp_path):
    (tmp_path / "broken.ttf").write_text("not a font")
    for font, message in [
        ("DejaVu Sanz", "try 'DejaVu Sans'"),
        ("missing.otf", "no such file"),
        (tmp_path / "broken.ttf", "is not a .ttf"),
    ]:
        with pytest.raises(ValueError, match=message):
            roc(font=font)


def test_an_unpickled_figure_draws_in_a_new_process():
    figure = catalogue.draw("confusion", ["猫", "狗"], lang="zh").figure
    expected = reading.pixels(figure)
    program = (
        "import matplotlib; matplotlib.rcParams['text.hinting'] = 'default';"
        "import pickle, sys; figure = pickle.load(sys.stdin.buffer);"
        "figure.savefig(sys.stdout.buffer, format='raw')"
    )
    command = [sys.executable, "-W", "error:Glyph", "-c", program]
    run = subprocess.run(command, input=pickle.dumps(figure), capture_output=True, check=True)
    assert run.stderr == b""
    assert run.stdout == expected.tobytes()


@pytest.mark.parametrize("family", ["No Such Face", ["No Such Face", "Nor This"]])
@pytest.mark.parametrize("title", ["ROC", "ROC 曲线"])
def test_a_style_whose_font_is_not_installed(family, title, caplog):
    expected = reading.pixels(roc(title=title).figure)
    plt.rcParams["font.family"] = family
    np.testing.assert_array_equal(reading.pixels(roc(title=title).figure), expected)
    caplog.clear()  # matplotlib says that it fell back


def test_the_temporary_folder_may_be_cleaned():
    plt.rcParams["pdf.fonttype"] = 42
    ax = roc(title="清理")
    ax.figure.draw_without_rendering()
    ours = [
        entry.fname
        for entry in fontManager.ttflist
        if Path(entry.fname).parent.name.startswith("evalplots-")
    ]
    for later in (lambda: ax, lambda: roc(title="清理"), lambda: roc(title="清理之后")):
        shutil.rmtree(Path(ours[-1]).parent)
        assert "清理" in title_ink(later())[1]


@pytest.mark.parametrize(
    ("lang", "families"),
    [
        ("zh", ["Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei"]),
        ("ja", ["Noto Sans CJK JP", "Yu Gothic"]),
    ],
)
def test_an_svg_names_fonts_that_its_viewer_may_have(lang, families):
    ax = roc(title="混淆", lang=lang)
    before = reading.pixels(ax.figure)
    plt.rcParams["svg.fonttype"] = "none"
    (line,) = [line for line in saved(ax.figure, "svg").decode().splitlines() if "混淆<" in line]
    assert all(f"'{family}'" in line for family in families)
    np.testing.assert_array_equal(reading.pixels(ax.figure), before)


def test_bold_cjk_is_bold():
    inks = []
    for weight in ("normal", "bold"):
        ax = roc()
        ax.set_title("外部验证队列", fontweight=weight, fontsize=20)
        inks.append(title_ink(ax)[0].sum())
    assert 1.25 < inks[1] / inks[0] < 1.9


@pytest.mark.parametrize("is_installed", [False, True])
def test_a_serif_style_takes_an_installed_song_face(is_installed, tmp_path):
    font = TTFont(SERIF)  # a stand-in for SimSun, in which 一 is a B
    for table in font["cmap"].tables:
        table.cmap |= {ord("一"): "B"} if table.isUnicode() else {}
    font.save(tmp_path / "song.ttf")
    song = FontEntry(fname=str(tmp_path / "song.ttf"), name="SimSun", weight=400)

    def rows_of_ink(style):
        with plt.style.context(["default", style]):
            ax = roc(title="一")
            page = reading.pixels(ax.figure)[::-1, :, 0]
            (left, bottom), (right, top) = ax.title.get_window_extent().get_points().astype(int)
        return (page[bottom:top, left:right] < 200).any(axis=1).sum()

    fontManager.ttflist += [song] * is_installed
    try:
        assert 0 < rows_of_ink("default") < 4
        assert (rows_of_ink("evalplots.thesis") > 8) == is_installed
    finally:
        fontManager.ttflist = [entry for entry in fontManager.ttflist if entry is not song]


def test_a_figure_keeps_its_styles_face_after_the_context():
    with plt.style.context({"font.sans-serif": ["STIXGeneral"]}):
        within, after = roc().figure, roc().figure
        expected = reading.pixels(within)
    np.testing.assert_array_equal(reading.pixels(after), expected)
