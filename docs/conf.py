"""Settings of the site: sphinx-build -W docs docs/_build"""

import doctest
import textwrap

import evalplots

project = "evalplots"
release = evalplots.__version__
extensions = [
    "matplotlib.sphinxext.plot_directive",
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates", "gallery/*.ipynb", "gallery/*.md"]
templates_path = ["_templates"]
default_role = "py:obj"
myst_heading_anchors = 3
autodoc_typehints = "none"
# Roc and roc must not share a file where letter case does not count.
autosummary_filename_map = {
    f"evalplots.metrics.{name}": f"evalplots.result.{name}"
    for name in evalplots.metrics.__all__
    if name[0].isupper()
}
numpydoc_show_class_members = False

html_theme = "pydata_sphinx_theme"
html_title = "evalplots"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_show_copyright = html_show_sourcelink = False
html_sidebars = {"index": []}

plot_formats = [("png", 100)]
plot_html_show_formats = plot_html_show_source_link = False
plot_pre_code = "import evalplots as ep"

sphinx_gallery_conf = {
    "examples_dirs": "../gallery",
    "gallery_dirs": "gallery",
    "ignore_pattern": r"build\.py",
    "within_subsection_order": "FileNameSortKey",
    "backreferences_dir": "api/uses",
    "doc_module": ("evalplots",),
    "capture_repr": (),
    "download_all_examples": False,
    "show_signature": False,
    "write_computation_times": False,
    "image_srcset": ["2x"],
    "thumbnail_size": (480, 336),
}


def add_picture(app, what, name, function, options, lines):
    """Draw a plot's own example under it."""
    if name.startswith(
        ("evalplots.plot_", "evalplots.draw_", "evalplots.compare", "evalplots.report")
    ):
        examples = doctest.DocTestParser().get_examples(function.__doc__)
        code = "".join(example.source for example in examples)
        lines += ["", ".. plot::", "", *textwrap.indent(code, "   ").splitlines(), ""]


def setup(app):
    app.connect("autodoc-process-docstring", add_picture, priority=900)
