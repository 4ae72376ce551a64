"""Make the Chinese tutorial's notebook from its page in the user guide.

python docs/notebook.py
"""

import posixpath
import re
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

DOCS = Path(__file__).resolve().parent
PAGE = DOCS / "guide" / "tutorial-zh.md"
NOTEBOOK = DOCS / "tutorial-zh.ipynb"

CODE_BLOCK = re.compile(r"(?ms)^```python\n(.*?)^```")
PICTURE = re.compile(r"(?m)^!\[.*\]\(.*\)$")
RELATIVE_LINK = re.compile(r"\]\((?!\w+:|#)([^)]+)\)")
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def mend_link(link):
    """The notebook is one folder above the page."""
    target = posixpath.normpath(f"guide/{link[1]}")
    return f"]({target})"


def make_notebook(page_text):
    cells = []
    for position, part in enumerate(CODE_BLOCK.split(page_text)):  # prose and code take turns
        cell_id = f"cell-{position}"
        if position % 2:
            cells.append(new_code_cell(part.strip(), id=cell_id))
        elif prose := PICTURE.sub("", part).strip():
            cells.append(new_markdown_cell(RELATIVE_LINK.sub(mend_link, prose), id=cell_id))
    return new_notebook(cells=cells, metadata=METADATA)


if __name__ == "__main__":
    nbformat.write(make_notebook(PAGE.read_text(encoding="utf-8")), NOTEBOOK)
