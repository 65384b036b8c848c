"""Which files are the project's own, and which of those are test code."""

from __future__ import annotations

import sys
from os import sep
from os.path import exists, join, realpath

_FOREIGN_FOLDERS = frozenset({"site-packages", "dist-packages", "node_modules", "__pypackages__"})
_TEST_FOLDERS = frozenset({"test", "tests", "unit_tests", "unittests", "integration_tests"})


class Scope:
    def __init__(self, root: str) -> None:
        self._root = join(realpath(root), "")
        self._paths: dict[str, str | None] = {}
        library = join(realpath(sys.base_prefix), "")
        self._library = None if self._root.startswith(library) else library

    def relative(self, filename: str) -> str | None:
        """The path of a project file from the root; None for any other file."""
        if filename not in self._paths:
            self._paths[filename] = self._locate(filename)
        return self._paths[filename]

    def _locate(self, filename: str) -> str | None:
        if not filename.endswith(".py") or f"{sep}site-packages{sep}" in filename:
            return None
        real = realpath(filename)
        if not real.startswith(self._root) or (self._library and real.startswith(self._library)):
            return None
        parts = real[len(self._root) :].split(sep)
        if any(part.startswith(".") or part in _FOREIGN_FOLDERS for part in parts):
            return None
        return "/".join(parts) if exists(real) else None


def is_test_code(path: str) -> bool:
    *folders, name = path.split("/")
    return (
        name in ("conftest.py", "tests.py")
        or name.startswith("test_")
        or name.endswith("_test.py")
        or folders[:1] == ["testing"]
        or not _TEST_FOLDERS.isdisjoint(folders)
    )
