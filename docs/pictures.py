"""Run the code of the user guide, and draw its pictures. Any error or warning stops it.

python docs/pictures.py [PAGE ...]

A page's code blocks share their variables. An image that is linked after a block is the last
figure that the block left open.
"""

import argparse
import contextlib
import io
import re
import tempfile
import warnings
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt

GUIDE = Path(__file__).resolve().parent / "guide"
BLOCK_OR_IMAGE = re.compile(r"(?ms)^```python\n(.*?)^```|^!\[[^\]]*\]\((images/[^)]+)\)")
DPI = 110


def draw(page):
    variables = {}
    for code, image in BLOCK_OR_IMAGE.findall(page.read_text(encoding="utf-8")):
        if code:
            plt.close("all")  # as a notebook does after each cell
            exec(compile(code, page.name, "exec"), variables)
        else:
            last_figure = plt.figure(plt.get_fignums()[-1])
            last_figure.savefig(page.parent / image, dpi=DPI)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, default=sorted(GUIDE.glob("*.md")))
    pages = [page.resolve() for page in parser.parse_args().pages]
    mpl.use("agg")
    warnings.simplefilter("error")
    for page in pages:
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.chdir(folder),
            contextlib.redirect_stdout(io.StringIO()),
            mpl.rc_context(),
        ):
            draw(page)
        print(f"{page.name}: drawn")


if __name__ == "__main__":
    main()
