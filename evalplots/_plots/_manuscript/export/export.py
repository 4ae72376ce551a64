"""Writing figures and tables to a manuscript's file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from evalplots._config import LANGUAGES
from evalplots._plots._manuscript.cases import Subjects
from evalplots._plots._manuscript.export.reading import Item, read_document
from evalplots._typing import File, Lang
from evalplots._validation import check_choice, listing

# Each module has `files(document, name)`, which returns the content of each file by its name.
_MODULES = {".docx": "word", ".html": "web", ".tex": "latex", ".xlsx": "excel", ".md": "markdown"}


def export(
    path: File,
    items: Item | Sequence[Item] | Mapping[str, Any],
    *,
    subjects: Subjects | Mapping[str, Subjects] = None,
    lang: Lang | None = None,
) -> Path:
    """Write numbered figures with their legends, tables with their notes, Methods and references.

    The pages are A4. A figure has its true size, unless it must be scaled down to fit the page.
    If the export fails, any existing file stays as it was.

    Parameters
    ----------
    path : str or path
        The suffix picks the format: ".docx"; ".html", which is one self-contained file; ".tex"
        for XeLaTeX, with PDF figures beside it; ".md", with PNG figures beside it; or ".xlsx",
        which holds only the tables. Word and Excel need ``pip install "evalplots[export]"``.
    items : mapping, list, Figure, Axes or DataFrame
        A mapping of titles to figures and tables, in the order of the document. A list, or one
        item alone, has no titles. An Axes stands for its whole figure. A table is a frame from
        `table`, or your own.
    subjects : str, pair of str or mapping, optional
        What the legends call the people or things that were counted, such as "patients"; see
        `caption`. Where the figures differ in this, map their titles to such names.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the legends, the labels and Methods. The default is that of the first
        figure, or else of the first table.

    Returns
    -------
    pathlib.Path
        The file that was written.

    See Also
    --------
    caption, table, methods, references : The parts of the document, one at a time.

    Examples
    --------
    >>> import tempfile
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_roc(y, score)
    >>> items = {"Discrimination of the model": ax, "Performance": ep.table(ax)}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ep.export(f"{folder}/paper.tex", items, subjects="patients").name
    'paper.tex'
    """
    check_choice("lang", lang, (None, *LANGUAGES))
    path = Path(path).expanduser()
    writer = _writer_for(path)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {str(path.parent)!r} to write {path.name} in.")
    document = read_document(items, subjects, lang)
    _write_all(path.parent, writer.files(document, path.name))
    return path


def _writer_for(path: Path) -> ModuleType:
    """Import the module that writes the format of this path."""
    suffix = path.suffix.lower()
    if suffix not in _MODULES:
        raise ValueError(f"path must end in one of {listing(_MODULES)}; got {path.name!r}.")
    try:
        return import_module(f"{__package__}.{_MODULES[suffix]}")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"Writing a {suffix} file needs a library that is not installed ({error}). "
            'Run: pip install "evalplots[export]"',
            name=error.name,
        ) from error


def _write_all(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write all the files into the folder, or else leave it as it was."""
    with TemporaryDirectory(dir=folder, prefix=".evalplots-") as staging, ExitStack() as undo:
        for number, (name, content) in enumerate(files.items()):
            target = (folder / name).resolve()  # a link stays a link
            if target.is_dir():
                raise IsADirectoryError(f"{str(target)!r} is a folder, so it cannot be written.")
            draft = Path(staging, f"new{number}")
            draft.write_bytes(content)
            if target.exists():
                backup = target.replace(Path(staging, f"old{number}"))
                undo.callback(backup.replace, target)
                draft.chmod(backup.stat().st_mode)
            draft.replace(target)
            undo.callback(target.unlink)
        undo.pop_all()
