"""The Chinese tutorial's notebook follows its page, and its sums agree with its code."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest

import evalplots as ep

DOCS = Path(__file__).resolve().parents[1] / "docs"
PAGE = (DOCS / "guide/tutorial-zh.md").read_text(encoding="utf-8")
make_notebook = runpy.run_path(str(DOCS / "notebook.py"))["make_notebook"]


def worked_by_hand(name):
    """The number that ends the page's line "name = ... = number"."""
    (number,) = re.findall(rf"(?m)^{name} = .* [=≈] ([\d.]+)$", PAGE)
    return float(number)


def test_the_committed_notebook_is_what_the_script_makes():
    committed = nbformat.read(DOCS / "tutorial-zh.ipynb", as_version=4)
    assert committed == make_notebook(PAGE), "run python docs/notebook.py"


def test_pictures_are_dropped_and_relative_links_are_mended():
    page = "![a](images/a.png)\n\n[b](roc.md#b) [c](../../README.md) [d](https://d.org) [e](#e)"
    (cell,) = make_notebook(page).cells
    assert cell.source == "[b](guide/roc.md#b) [c](../README.md) [d](https://d.org) [e](#e)"


def test_the_numbers_worked_by_hand_are_what_the_code_computes():
    variables = {}
    for cell in make_notebook(PAGE).cells:
        if cell.cell_type == "code":
            plt.close("all")  # as a notebook does after each cell
            exec(cell.source, variables)
    (matrix,) = ep.results(variables["ax_matrix"])
    (roc,) = ep.results(variables["ax_roc"])
    (odds,) = ep.results(variables["ax_odds"])
    (boxes,) = ep.results(variables["ax_iou"])
    computed = {
        "灵敏度": matrix.recall,
        "特异度": matrix.specificity,
        "阳性预测值": matrix.precision,
        "阴性预测值": matrix.npv,
        "准确率": matrix.accuracy,
        "F1": matrix.f1,
        "AUC": roc.auc,
        "比值比": odds.ratio,
        "交并比": boxes.mean_iou,
    }
    for name, value in computed.items():
        assert worked_by_hand(name) == pytest.approx(float(value), abs=0.0005), name
