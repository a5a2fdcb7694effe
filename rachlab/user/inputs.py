"""The files behind a run, and whether they are still as they were."""

import hashlib
import importlib
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from rachlab.files import located

#: The digest of each file or folder by its path, or None for one that was looked for in vain.
Digests = dict[str, str | None]

_DEVICES = ("/proc/", "/sys/", "/dev/")
_READS = {"open", "os.listdir", "os.scandir", "sqlite3.connect", "ctypes.dlopen"}
_SCRATCH = {"tempfile.mkdtemp", "tempfile.mkstemp"}
_known: dict[str, tuple[tuple[int, ...], str]] = {}
_imported: Digests = {}
_watchers: list[Watcher] = []


def digest(path: str | Path) -> str | None:
    """Of a file's bytes, or of a folder's names."""
    file = located(Path(path))
    try:
        if file.is_dir():
            return hashlib.sha256(repr(sorted(x.name for x in file.iterdir())).encode()).hexdigest()
        if not file.is_file():
            return None
        status = file.stat()
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if _known.get(str(path), ((), ""))[0] != stamp:
            with file.open("rb") as content:
                _known[str(path)] = stamp, hashlib.file_digest(content, "sha256").hexdigest()
        return _known[str(path)][1]
    except OSError, ValueError:
        return None


def digests(paths: Iterable[str | Path]) -> Digests:
    return {_name(path): digest(path) for path in paths}


def changed(recorded: Mapping[str, str | None]) -> list[str]:
    return [path for path, before in recorded.items() if digest(path) != before]


def named_files(text: str, folder: Path) -> list[Path]:
    """What quoted words such as "weights.h5" could mean. Readers in C open files unwatched."""
    names = re.findall(r"""["']([^"'\n\\]{1,200}\.[A-Za-z]\w{0,10})["']""", text)
    places = (base / os.path.expanduser(name) for name in names for base in (folder, Path()))  # noqa: PTH111
    return list(dict.fromkeys(places))


def is_users(file: str) -> bool:
    """Whether a source file is neither ours nor an installed library's."""
    return not file.startswith(_libraries()) and not file.startswith(_ours())


def imported_modules() -> Digests:
    """The user's modules in this process, as each was when it was first seen here."""
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and name != "__main__" and is_users(file):
            _imported.setdefault(file, digest(file))
    return {_name(file): before for file, before in _imported.items()}


def forget_changed_modules() -> None:
    """So that a notebook imports them afresh."""
    stale = set(changed(_imported))
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") in stale:
            del sys.modules[name]
    for file in stale:
        del _imported[file]


class Watcher:
    """What the user's code reads. What it writes is its output, and is left out."""

    def __init__(self, known: Mapping[str, str | None], ignored: Iterable[Path]) -> None:
        self._read = dict(known)
        self._outputs = {_name(path) for path in ignored}
        #: Files that were opened after they had changed.
        self.mixed: list[str] = []

    @property
    def inputs(self) -> Digests:
        return {name: x for name, x in sorted(self._read.items()) if not self._is_output(name)}

    def recall(self, earlier: Mapping[str, str | None]) -> None:
        self._read = {**earlier, **self._read}

    def note(self, path: str, written: bool) -> None:
        name = _name(path)
        if written:
            self._outputs.add(name)
        elif not self._is_output(name):
            now = digest(path)
            if self._read.setdefault(name, now) != now and Path(path).is_file():
                self.mixed.append(name)

    def _is_output(self, name: str) -> bool:
        return any(str(part) in self._outputs for part in (Path(name), *Path(name).parents[:-1]))


@contextmanager
def watching(
    known: Mapping[str, str | None], ignored: Iterable[Path] = (), needed: bool = True
) -> Iterator[Watcher]:
    """Python cannot take an audit hook out again, so it gets one only once that is `needed`."""
    if needed:
        _install()
    _watchers.append(Watcher(known, ignored))
    try:
        yield _watchers[-1]
    finally:
        _watchers.pop()


@cache
def _install() -> None:
    _libraries(), _ours()
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watchers or not (event in _READS or event in _SCRATCH):
        return
    with suppress(TypeError, ValueError):  # a descriptor, or not a path at all
        path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
        if is_users(path) and not path.startswith(_DEVICES) and _called_by_user(sys._getframe(1)):
            written = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_CREAT))
            for watcher in _watchers:
                watcher.note(path, written or event in _SCRATCH)


def _called_by_user(frame: FrameType | None) -> bool:
    """Imports are left to `imported_modules`, and rachlab's own reading is no input."""
    core = str(Path(__file__).parents[1]) + os.sep
    while frame:
        file = frame.f_code.co_filename
        if file.startswith(("<frozen importlib", core)):
            return False
        if is_users(file):
            return True
        frame = frame.f_back
    return False


def _name(path: str | Path) -> str:
    """Relative where it can be, so that a copy of a project looks at its own files."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100
    return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole)


@cache
def _libraries() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return ("<frozen ", *(folder + os.sep for folder in folders))


@cache
def _ours() -> tuple[str, ...]:
    packages = map(importlib.import_module, ("rachlab", "rachlab_agents", "ns3bridge"))
    return tuple(folder + os.sep for package in packages for folder in package.__path__)
