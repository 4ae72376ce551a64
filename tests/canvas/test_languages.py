"""Every word that the library writes is translated."""

import ast
import re
import threading
from pathlib import Path

import catalogue
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import evalplots as ep
from evalplots._plots._shared import translations

LANGUAGES = ["zh", "zh-TW", "ja", "ko"]
# Abbreviations and people's names, which papers in these languages print in Latin letters.
KEPT = "AUC AP CI ECE ICI KS OR IoU GIoU mIoU Brier DeLong Dice Holm McNemar Woolf TP FP FN TN"
IN_CAPTIONS = "Boyd Fisher Jeffreys MOVER Newcombe ROC Wald Wilson Youden logit softmax"
IN_CAPTIONS += (
    " COCO Hausdorff Greenwood Harrell Kaplan Meier Cochran Haenszel Hartung Knapp Mantel"
)
IN_CAPTIONS += " Gaffke"
KEPT += " AR ASSD HD"
FROM_THE_CATALOGUE = "Favours drug placebo age bmi"


@pytest.mark.parametrize("lang", LANGUAGES)
def test_each_phrase_has_a_translation_with_the_same_fields(lang):
    for english, row in translations.translations().items():
        assert row[lang]
        assert row[lang].count("{") == english.count("{")
        assert set(re.findall("[A-Za-z]{2,}", row[lang])) <= {*KEPT.split(), *IN_CAPTIONS.split()}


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


@pytest.mark.parametrize("name", catalogue.PLOTS)
def test_no_english_is_left_on_a_figure(name):
    ax = catalogue.draw(name, ["甲", "乙", "丙"], lang="ja", ax=Figure((9, 7)).subplots())
    found = re.findall("[A-Za-z]{2,}", " ".join(text.get_text() for text in ax.findobj(Text)))
    assert set(found) <= {*KEPT.split(), *FROM_THE_CATALOGUE.split()}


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
