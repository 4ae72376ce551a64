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
    """Its file stays for as long as this object does."""

    path: Path
    characters: frozenset[str]
    content: bytes = b""

    def save(self) -> None:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.path.write_bytes(self.content)

    @property
    def is_own(self) -> bool:
        """False in a forked worker for its parent's files, which may go at any time."""
        return self.path.parent == _folder(os.getpid())

    def family(self, weight: int) -> str:
        return register(self.path, f"{self.path.stem}-{os.getpid()}", weight)


_alive: WeakValueDictionary[Path, FontFile] = WeakValueDictionary()
_users: WeakKeyDictionary[Any, set[FontFile]] = WeakKeyDictionary()
_registered: set[tuple[str, str, int]] = set()


@cache
def _folder(_process: int) -> Path:
    folder = tempfile.mkdtemp(prefix=PREFIX)
    # Unlike atexit, this also runs at the end of a worker process, and only for its own folder.
    Finalize(None, shutil.rmtree, (folder, True), exitpriority=0)
    return Path(folder)


def new_file(name: str, characters: frozenset[str]) -> FontFile:
    """A place for a font, after clearing away those that nothing uses any more."""
    with lock:
        folder = _folder(os.getpid())
        unused = {str(path) for path in folder.glob("*") if path not in _alive}
        fontManager.ttflist = [entry for entry in fontManager.ttflist if entry.fname not in unused]
        _registered.difference_update([entry for entry in _registered if entry[0] in unused])
        for stale in unused:
            with contextlib.suppress(PermissionError):  # on Windows, while matplotlib has it open
                Path(stale).unlink()
        path = folder / f"{name}.ttf"
        return _alive.setdefault(path, FontFile(path, characters))


def restore_files() -> None:
    """Systems clear out their temporary folder, also under a notebook that has run for days."""
    with lock:
        for file in list(_alive.values()):
            if file.is_own and not file.path.exists():
                file.save()


def keep_for(user: object, files: set[FontFile]) -> None:
    with lock:
        _users.setdefault(user, set()).update(files)


def keep_all_for(user: object) -> None:
    keep_for(user, set(_alive.values()))


def register(path: Path | str, family: str, weight: int) -> str:
    """Make a file answer to a family name. matplotlib logs a warning unless the weight matches."""
    with lock:
        if (str(path), family, weight) not in _registered:
            _registered.add((str(path), family, weight))
            entry = FontEntry(fname=str(path), name=family, weight=weight, size="scalable")
            fontManager.ttflist.append(entry)
    return family
