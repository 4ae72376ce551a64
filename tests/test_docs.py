"""The code in the READMEs, the manual and the notebook runs."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest
from nbclient import NotebookClient

import evalplots as ep

ROOT = Path(__file__).resolve().parents[1]
PAGES = [
    *ROOT.glob("README*.md"),
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("docs/guide/*.md"),
    *ROOT.glob("docs/reference/*.md"),
]


def blocks(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", sorted(filter(blocks, PAGES)), ids=name_of)
def test_code_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = {}
    for block in blocks(page):
        plt.close("all")  # as a notebook does after each cell
        exec(compile(block, page.name, "exec"), variables)
    code = "\n".join(blocks(page))
    promised = set(re.findall(r'savefig\("(.+?)"', code))
    assert promised <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("page", sorted([*PAGES, *ROOT.glob("C*.md")]), ids=name_of)
def test_links_and_pictures_lead_to_files(page):
    text = re.sub(r"(?ms)^```.*?^```|`[^`]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_reference_lists_every_public_name():
    listed = set(re.findall(r"(?m)^   (\w+)$", (ROOT / "docs/api.md").read_text(encoding="utf-8")))
    assert listed == {*ep.__all__, *ep.metrics.__all__} - {"metrics"}


def test_the_notebook_runs_in_a_real_kernel(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", as_version=4)
    probe = 'import pydoc\nprint(pydoc.render_doc(ep.plot_roc), "plot_roc" in dir(ep))'
    report = "ep.report([0, 0, 1, 1] * 9, [0.1, 0.4, 0.35, 0.8] * 9)"  # which must show once
    notebook.cells += map(nbformat.v4.new_code_cell, [report, probe])
    NotebookClient(notebook, timeout=120).execute()
    *outputs, (help_text,) = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    shown = [
        [max(output.data, key=["text/plain", "text/html", "image/png"].index) for output in cell]
        for cell in outputs
    ]
    picture, table = ["image/png"], ["text/html"]
    assert shown == [[], picture, table, picture, table, picture, picture, picture]
    assert "Texture &amp; &lt;size&gt;" in outputs[2][0].data["text/html"]
    assert "band: 'bool' = False" in help_text.text
    assert help_text.text.split()[-1] == "True"
