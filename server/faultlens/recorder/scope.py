"""Which files are the project's own, and which of those are test code."""

from __future__ import annotations

import sys
from io import FileIO
from os import listdir, scandir, sep
from os.path import isdir, isfile, join, normcase, realpath

FOREIGN_FOLDERS = frozenset({"site-packages", "dist-packages", "node_modules", "__pypackages__"})
_TEST_FOLDERS = frozenset({"test", "tests", "unit_tests", "unittests", "integration_tests"})
_PROJECT_FILES = frozenset({"pyproject.toml", "setup.py", "setup.cfg"})
_INSTALLED = f"{sep}site-packages{sep}"


class Scope:
    def __init__(self, root: str) -> None:
        self._root = join(realpath(root), "")
        self._paths: dict[str, str | None] = {}
        library = join(realpath(sys.base_prefix), "")
        self._library = None if self._root.startswith(library) else library
        self._importable: dict[str, list[str]] | None = None
        self.outdated: list[str] = []  # Files whose installed copy ran, and differs from them.

    def relative(self, filename: str) -> str | None:
        """The path of a project file from the root; None for any other file."""
        if filename not in self._paths:
            try:
                self._paths[filename] = self._locate(filename)
            except Exception:  # The test may have replaced parts of `os`.
                return None
        return self._paths[filename]

    def _locate(self, filename: str) -> str | None:
        if not filename.endswith(".py"):
            return None
        if _INSTALLED in filename and _INSTALLED not in self._root:
            return self._original(filename)
        real = realpath(filename)
        is_library = self._library and real.startswith(self._library)
        if is_library or not normcase(real).startswith(normcase(self._root)):
            return None
        parts = real[len(self._root) :].split(sep)
        if any(part.startswith(".") or part in FOREIGN_FOLDERS for part in parts):
            return None
        try:
            FileIO(real).close()
        except OSError:
            return None
        return "/".join(parts)

    def _original(self, installed: str) -> str | None:
        """The project's file that an installed one is an exact copy of."""
        if self._importable is None:
            self._importable = {}
            for folder in _source_folders(self._root, depth=2):
                for name in listdir(folder):
                    self._importable.setdefault(name, []).append(folder)
        inner = installed.rpartition(_INSTALLED)[2]
        for folder in self._importable.get(inner.partition(sep)[0], ()):
            original = join(folder, inner)
            if isfile(original) and (path := self._locate(original)):
                with FileIO(original) as ours, FileIO(installed) as theirs:
                    if ours.readall() == theirs.readall():
                        return path
                self.outdated.append(path)
        return None


def _source_folders(folder: str, depth: int, is_root: bool = True) -> list[str]:
    """Where the projects in a workspace keep their packages."""
    try:
        with scandir(folder) as entries:
            names = {entry.name: entry.is_dir() for entry in entries}
    except OSError:
        return []
    found = []
    if is_root or not _PROJECT_FILES.isdisjoint(names):
        found = list(filter(isdir, [folder, join(folder, "src"), join(folder, "lib")]))
    if depth and "__init__.py" not in names and "pyvenv.cfg" not in names:
        for name in sorted(filter(names.get, names)):
            if not name.startswith(".") and name not in FOREIGN_FOLDERS:
                found += _source_folders(join(folder, name), depth - 1, is_root=False)
    return found


def is_test_code(path: str) -> bool:
    *folders, name = path.split("/")
    return (
        name in ("conftest.py", "tests.py")
        or name.startswith("test_")
        or name.endswith("_test.py")
        or folders[:1] == ["testing"]
        or not _TEST_FOLDERS.isdisjoint(folders)
    )
