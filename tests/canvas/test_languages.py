"""Every word that the library writes is translated."""

import ast
import re
import threading
from pathlib import Path

import catalogue
import pytest
import reading
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

import evalplots as ep
from evalplots._canvas.text import TextMeasurer
from evalplots._plots._shared import translations

LANGUAGES = ["zh", "zh-TW", "ja", "ko"]
LATIN_IN_CAPTIONS = {
    *("Altman", "Bland", "Bootstrap", "EER", "Lin", "LOWESS", "Nikolov"),
    *("COCO", "MOVER", "Meta", "ROC", "logit", "softmax", "Boyd", "Cochran", "Fisher", "Gaffke"),
    *("Greenwood", "Haenszel", "Harrell", "Hartung", "Hausdorff", "Jeffreys", "Kaplan", "Knapp"),
    *("Aalen", "Johansen", "Gray", "Log", "log", "rank", "Brookmeyer", "Crowley", "NR"),
    *("Mantel", "Meier", "Newcombe", "Wald", "Welch", "Wilson", "Youden", "Satterthwaite"),
    *(
        "Cox",
        "HC",
        "Poisson",
        "Jaccard",
        "Mann",
        "SD",
        "SE",
        "TIDE",
        "Whitney",
        "evalplots",
        "logistic",
    ),
}
LATIN_IN_CAPTIONS |= {"Nikolov"}


@pytest.mark.parametrize("lang", LANGUAGES)
def test_each_phrase_has_a_translation_with_the_same_fields(lang):
    for english, row in translations.translations().items():
        assert row[lang]
        assert row[lang].count("{") == english.count("{")
        latin = set(re.findall("[A-Za-z]{2,}", row[lang]))
        assert latin <= reading.LATIN_ON_FIGURES | LATIN_IN_CAPTIONS


def test_each_phrase_in_the_code_is_in_the_table():
    phrases = {
        node.args[0].value
        for path in Path(translations.__file__).parents[1].rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) in ("tr", "translator(state)")
        and isinstance(node.args[0], ast.Constant)
    }
    assert len(phrases) > 60
    assert phrases <= set(translations.translations())


def test_chinese_uses_the_fields_own_terms():
    ep.set_config(lang="zh")
    matrix = catalogue.draw("confusion")
    assert (matrix.get_title(), matrix.get_ylabel()) == ("混淆矩阵", "实际标签")
    assert matrix.get_xlabel() == "预测标签"
    curve = catalogue.draw("pr_curve")
    assert (curve.get_ylabel(), curve.get_xlabel()) == ("精确率", "召回率")
    assert catalogue.draw("roc").get_xlabel() == "假正例率"
    assert catalogue.draw("tradeoff").get_xlabel() == "阈值"
    assert catalogue.draw("class_iou").get_xlabel() == "交并比"
    assert catalogue.draw("gain", lang="en").get_xlabel() == "Proportion flagged"


def test_a_context_holds_for_its_own_thread_and_block_only():
    def title():
        return ep.plot_confusion_matrix([[1, 2], [3, 4]], ax=Figure().subplots()).get_title()

    elsewhere = []
    with ep.config_context(lang="ko"):
        thread = threading.Thread(target=lambda: elsewhere.append(title()))
        thread.start()
        thread.join()
        assert title() == "혼동 행렬"
    assert [*elsewhere, title()] == ["Confusion matrix"] * 2


def test_a_chinese_header_wraps_between_its_terms():
    measurer = TextMeasurer(FontProperties())
    assert measurer.narrowest("强化降压组（事件数/例数）", 10, 2) == "强化降压组\n（事件数/例数）"
    assert measurer.narrowest("事件数/例数", 10, 2) == "事件数/\n例数"
    assert measurer.narrowest("交互作用 P", 10, 2) == "交互作用 P"
