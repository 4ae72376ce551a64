"""Data flows one way, and the public names are whole."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import catalogue
import pytest

import evalplots as ep

PACKAGE = Path(ep.__file__).parent
# The other layers that each layer may import, and the other subjects that each subject may.
MAY_IMPORT = {
    "_inputs": [],
    "_stats": ["_inputs"],
    "metrics": ["_inputs", "_stats"],
    "metrics._estimates": [],
    "metrics._classification": ["metrics._estimates"],
    "metrics._comparison": ["metrics._estimates", "metrics._classification"],
    "metrics._effects": [],
    "metrics._survival": ["metrics._estimates"],
    "metrics._vision": ["metrics._classification", "metrics._comparison"],
    "metrics._detection": ["metrics._classification", "metrics._comparison", "metrics._vision"],
    "_canvas": [],
    "_plots": ["_inputs", "_stats", "metrics", "_canvas"],
    "_plots._shared": [],
    "_plots._classification": ["_plots._shared"],
    "_plots._comparison": ["_plots._shared", "_plots._classification"],
    "_plots._effects": ["_plots._shared"],
    "_plots._survival": ["_plots._shared"],
    "_plots._vision": ["_plots._shared"],
    "_plots._manuscript": [
        "_plots._shared",
        "_plots._classification",
        "_plots._comparison",
        "_plots._effects",
        "_plots._survival",
        "_plots._vision",
    ],
}
# The parameters that mean several things, and how many.
MEANINGS = {
    "**style": 8,
    "ax": 2,
    "band": 2,
    "bins": 2,
    "box_format": 2,
    "by": 2,
    "ci": 4,
    "ci_method": 6,
    "classes": 4,
    "cmap": 2,
    "colorbar": 2,
    "data": 3,
    "direction": 2,
    "fig": 2,
    "fit": 2,
    "folds": 2,
    "font": 2,
    "groups": 2,
    "ignore_index": 2,
    "iou_threshold": 2,
    "kind": 4,
    "lang": 2,
    "log": 5,
    "measure": 5,
    "metric": 2,
    "metrics": 5,
    "models": 2,
    "order": 4,
    "pos_label": 3,
    "reference": 3,
    "result": 2,
    "styles": 21,
    "summary": 2,
    "threshold": 5,
    "title": 2,
    "top": 3,
    "true, pred": 6,
    "values": 2,
    "y_pred": 2,
    "y_score": 5,
    "y_true": 14,
}
SOURCES = sorted(PACKAGE.rglob("*.py"))
PUBLIC = [getattr(module, name) for module in (ep, ep.metrics) for name in module.__all__]
FUNCTIONS = [item for item in PUBLIC if inspect.isfunction(item)]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def folders_of(module):
    """Its layer, then its subject."""
    return [folder for folder in MAY_IMPORT if f"{module}.".startswith(f"evalplots.{folder}.")]


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_layers_and_subjects_import_only_what_comes_before_them(folder):
    paths = PACKAGE.joinpath(*folder.split(".")).rglob("*.py")
    modules = {module for path in paths for module in imports(path)}
    used = {name for module in modules for name in folders_of(module)}
    layer, _, subject = folder.partition(".")
    peers = {n for n in used if (n.startswith(f"{layer}.") if subject else "." not in n)}
    assert peers
    assert peers <= {folder, *MAY_IMPORT[folder]}
    assert not {module.split(".")[0] for module in modules} & {"statsmodels", "lifelines", "torch"}


def test_every_folder_has_its_directions():
    folders = {path.parent.relative_to(PACKAGE).parts[:2] for path in SOURCES}
    assert {".".join(f[:1] if f[0] == "_canvas" else f) for f in folders if f} == set(MAY_IMPORT)


def test_slow_libraries_load_only_when_needed():
    program = """
import sys, evalplots as ep
y, score = [0, 0, 1, 1] * 100, [0.1, 0.4, 0.35, 0.8] * 100  # thin data needs SciPy
ep.metrics.roc(y, score)
assert "matplotlib" not in sys.modules
from matplotlib.figure import Figure
figure = Figure()
ep.plot_roc(y, score, ax=figure.add_subplot(121))
ep.plot_confusion_matrix(y, y, ax=figure.add_subplot(122))
figure.draw_without_rendering()
print(*{"matplotlib.pyplot", "seaborn", "sklearn", "scipy", "pandas"} & set(sys.modules))
"""
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == []


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_functions_document_each_parameter_and_have_an_example(function):
    doc = inspect.getdoc(function)
    section = re.split(r"\n\n\w+\n-{5,}", doc.partition("Parameters\n----------\n")[2])[0]
    headings = [line.partition(" : ")[0] for line in section.splitlines() if line[:1].strip()]
    documented = sorted(name.strip("* ") for line in headings for name in line.split(","))
    assert documented == sorted(inspect.signature(function).parameters)
    assert ">>> " in doc


def test_a_parameter_is_described_in_the_same_words_everywhere():
    texts = {}
    for function in FUNCTIONS:
        doc = inspect.getdoc(function).partition("Parameters\n----------\n")[2]
        for text in re.split(r"\n(?=\S)", doc.partition("\n\n")[0]):
            texts.setdefault(re.match(r"[\w*, ]+", text)[0].strip(), set()).add(text)
    assert {name: len(found) for name, found in texts.items() if len(found) > 1} == MEANINGS


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_every_parameter_is_read(function):
    (tree,) = ast.parse(inspect.getsource(function)).body
    read = {node.id for line in tree.body for node in ast.walk(line) if isinstance(node, ast.Name)}
    read |= {"data"} if tree.decorator_list else set()  # which looks the columns up
    assert set(inspect.signature(function).parameters) <= read


def test_plots_read_no_private_member_of_a_result():
    private = {
        ast.unparse(node)
        for path in (PACKAGE / "_plots").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and re.fullmatch(r"_(?!_|replace)\w+", node.attr)
    }
    assert private
    assert {name.partition(".")[0] for name in private} == {"self", "super()"}


def test_no_two_classes_share_a_name():
    names = [n for p in SOURCES for n in re.findall(r"(?m)^class (\w+)", p.read_text("utf-8"))]
    assert len(names) == len(set(names)) > 0


def test_an_option_has_one_default_everywhere():
    defaults = {}
    for function in FUNCTIONS:
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind is parameter.KEYWORD_ONLY:
                defaults.setdefault(name, set()).add(repr(parameter.default))
    varying = {name for name, values in defaults.items() if len(values) > 1}
    # Each plot has its own kinds and measures; a report's intervals are on request; and
    # set_config must tell "no font" from "no change"; and files have their own box formats.
    assert varying == {"kind", "measure", "ci", "font", "box_format"}


def test_the_catalogue_holds_every_plot():
    listed = {catalogue.call(name)[0] for name in catalogue.PLOTS}
    assert listed == {f for f in FUNCTIONS if "ax" in inspect.signature(f).parameters} - {
        ep.results
    }
