"""Run every example, and write its pictures and README.md. Any error or warning stops it.

python gallery/build.py [--out FOLDER] [--without PACKAGE]

They go into gallery/_build, which git ignores. `--out gallery` renews the committed ones.
"""

import argparse
import ast
import contextlib
import io
import logging
import runpy
import tempfile
import warnings
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt

HERE = Path(__file__).resolve().parent
INTRO = (
    "# Gallery\n\nEach figure is what its code draws. `python gallery/build.py` writes this page.\n"
)


class Raise(logging.Handler):
    """matplotlib logs its complaints about fonts."""

    def emit(self, record):
        raise RuntimeError(record.getMessage())


def run(script, folder):
    with warnings.catch_warnings(action="error"), mpl.rc_context():
        # An example may write files of its own.
        with (
            tempfile.TemporaryDirectory() as scratch,
            contextlib.chdir(scratch),
            contextlib.redirect_stdout(io.StringIO()) as printed,
        ):
            runpy.run_path(str(script))
        if printed.getvalue():
            (folder / f"{script.stem}.txt").write_text(printed.getvalue(), encoding="utf-8")
        for old in folder.glob(f"{script.stem}_*.png"):
            old.unlink()
        for number in plt.get_fignums():
            figure = plt.figure(number)
            dpi = 220 if figure.get_figwidth() < 4 else 180 if figure.get_figwidth() < 8 else 120
            figure.savefig(folder / f"{script.stem}_{number}.png", dpi=dpi)
    plt.close("all")


def output(script, folder):
    """What an example printed: a caption as a paragraph, and a table as it is laid out."""
    for path in folder.glob(f"{script.stem}.txt"):
        for block in path.read_text(encoding="utf-8").rstrip().split("\n\n"):
            yield f"```text\n{block}\n```" if "\n" in block else f"> {block}"


def section(script, folder):
    source = script.read_text(encoding="utf-8")
    module = ast.parse(source)
    title, _, *summary = ast.get_docstring(module).splitlines()
    code = "\n".join(source.splitlines()[module.body[0].end_lineno :]).strip()
    pictures = [f"![{title}](images/{p.name})" for p in sorted(folder.glob(f"{script.stem}_*.png"))]
    listing = f"<details><summary>{script.name}</summary>\n\n```python\n{code}\n```\n\n</details>\n"
    return "\n\n".join(
        [f"### {title}", "\n".join(summary).strip(), *pictures, *output(script, folder), listing]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=HERE / "_build")
    parser.add_argument("--without", help="skip the examples that use this package")
    arguments = parser.parse_args()
    folder = arguments.out / "images"
    folder.mkdir(parents=True, exist_ok=True)
    mpl.use("agg")
    logging.getLogger("matplotlib").addHandler(Raise(logging.WARNING))

    sections = [INTRO]
    for script in sorted(HERE.glob("*/plot_*.py")):
        task = script.with_name("GALLERY_HEADER.txt").read_text(encoding="utf-8").splitlines()[0]
        if (heading := f"## {task}\n") not in sections:
            sections.append(heading)
        source = script.read_text(encoding="utf-8")
        if arguments.without and arguments.without in source:
            print(f"{script.name}: skipped")
        else:
            run(script, folder)
            print(f"{script.name}: drawn")
        sections.append(section(script, folder))
    (arguments.out / "README.md").write_text("\n".join(sections), encoding="utf-8")
    print(f"The gallery is in {arguments.out / 'README.md'}")


if __name__ == "__main__":
    main()
