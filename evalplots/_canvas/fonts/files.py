"""The font files that we make: where they are, how matplotlib finds them, and when they go."""

import contextlib
import os
import shutil
import tempfile
import threading
from dataclasses import dataclass
from functools import cache
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from matplotlib.font_manager import FontEntry, fontManager

PREFIX = "evalplots-"
lock = threading.RLock()


@dataclass(eq=False)
class FontFile:
    """A font that we made, in a temporary file that stays for as long as this object does."""

    path: Path
    characters: frozenset[str]
    content: bytes = b""

    def save(self) -> None:
        """Write the file, and make its folder again if that has been removed."""
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.path.write_bytes(self.content)

    @property
    def is_own(self) -> bool:
        """Whether this process made it. In a forked worker, the parent's may go at any time."""
        return self.path.parent == _folder(os.getpid())

    def family(self, weight: int) -> str:
        """Register the file with matplotlib at this weight, and return its family name."""
        return register(self.path, f"{self.path.stem}-{os.getpid()}", weight)


_alive: WeakValueDictionary[Path, FontFile] = WeakValueDictionary()
_users: WeakKeyDictionary[Any, set[FontFile]] = WeakKeyDictionary()
_registered: set[tuple[str, str, int]] = set()


@cache
def _folder(_process: int) -> Path:
    """The temporary folder for a process's fonts. The process id only keys the cache."""
    folder = tempfile.mkdtemp(prefix=PREFIX)
    # Unlike atexit, this also runs at the end of a worker process, and only for its own folder.
    Finalize(None, shutil.rmtree, (folder, True), exitpriority=0)
    return Path(folder)


def new_file(name: str, characters: frozenset[str]) -> FontFile:
    """The font file of this name: the one in use, or else a new one with no content yet."""
    with lock:
        folder = _folder(os.getpid())
        _delete_unused(folder)
        path = folder / f"{name}.ttf"
        return _alive.setdefault(path, FontFile(path, characters))


def _delete_unused(folder: Path) -> None:
    """Delete the fonts that nothing uses any more, and make matplotlib forget them."""
    unused = {str(path) for path in folder.glob("*") if path not in _alive}
    fontManager.ttflist = [entry for entry in fontManager.ttflist if entry.fname not in unused]
    _registered.difference_update(
        [(path, family, weight) for path, family, weight in _registered if path in unused]
    )
    for path in unused:
        with contextlib.suppress(PermissionError):  # on Windows, while matplotlib has it open
            Path(path).unlink()


def restore_files() -> None:
    """Write again any font file in use that has gone missing.

    Systems clear out their temporary folder, also under a notebook that has run for days.
    """
    with lock:
        for file in list(_alive.values()):
            if file.is_own and not file.path.exists():
                file.save()


def keep_for(user: object, files: set[FontFile]) -> None:
    """Keep these files for as long as `user`, such as a text, is alive."""
    with lock:
        _users.setdefault(user, set()).update(files)


def keep_all_for(user: object) -> None:
    """Keep all the present font files for as long as `user` is alive."""
    keep_for(user, set(_alive.values()))


def register(path: Path | str, family: str, weight: int) -> str:
    """Make matplotlib find a font file under this family name, and return the name.

    matplotlib logs a warning unless the weight matches a text's, so each weight gets an entry.
    """
    with lock:
        if (str(path), family, weight) not in _registered:
            _registered.add((str(path), family, weight))
            entry = FontEntry(fname=str(path), name=family, weight=weight, size="scalable")
            fontManager.ttflist.append(entry)
    return family
