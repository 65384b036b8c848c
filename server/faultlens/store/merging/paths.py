"""Finds the workspace's file for a path that was written elsewhere, as on a CI machine."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path, PureWindowsPath

from faultlens.errors import FaultlensError
from faultlens.store.folder import inside

_INSTALLED = re.compile(r".*/(?:site|dist)-packages/")
_FOREIGN = re.compile(r"^/usr/(local/)?(include|lib|lib64)/|(^|/)node_modules/")
_NOT_SOURCES = ("node_modules", "site-packages", "__pycache__")
_COPIES = {"build", "dist", "target", "out", ".tox"}
_MAX_PATH = 4096


class Workspace:
    def __init__(self, root: Path, paths: Iterable[str] = ()) -> None:
        """`paths` are all that will be asked for: together they show where the checkout was."""
        self._root = root.resolve()
        self._has, self._bases = cache(self._is_file), cache(self._folders_above)
        self.beside = lru_cache(4096)(self._beside)
        splits = (self._split(_plain(path)) for path in set(paths))
        self._votes = Counter(split[0] for split in splits if split)
        self._most_votes = max(self._votes.values(), default=0)

    def find(self, written: str) -> list[str]:
        """The files that a path may mean, relative to the root."""
        path = _plain(written)
        if not path or (_FOREIGN.search(path) and not path.startswith(f"{self._root}/")):
            return []
        if installed := _INSTALLED.match(path):
            return self._ending_in(path[installed.end() :])
        if not PureWindowsPath(path).anchor:
            if self._has(path):
                return [path]
            if found := self._ending_in(re.sub(r"^(\.\./)+", "", path)):
                return found
        if split := self._split(path):
            prefix, rest = split
            # A bare name such as util.h says little, unless many paths agree on the prefix.
            if "/" in rest or 2 * self._votes[prefix] >= self._most_votes:
                return [rest]
        return []

    def _beside(self, written: str, report: Path) -> str:
        """Two projects in one workspace may each mean their own file by src/main.c."""
        path = _plain(written)
        if PureWindowsPath(path).anchor:
            return written
        joined = (posixpath.normpath(f"{base}/{path}") for base in self._bases(report))
        return next(filter(self._has, joined), written)

    def _folders_above(self, report: Path) -> list[str]:
        """From its own up to the root, but those of build products last."""
        folder = report.absolute().parent.resolve()
        if not folder.is_relative_to(self._root):
            return ["."]
        relative = folder.relative_to(self._root)
        bases = sorted((relative, *relative.parents), key=lambda b: not _COPIES.isdisjoint(b.parts))
        return [base.as_posix() for base in bases]

    def _split(self, path: str) -> tuple[str, str] | None:
        """A path as some prefix, and the longest rest that names a file in the workspace."""
        if path.startswith(own := f"{self._root.as_posix()}/"):
            return (own, path[len(own) :]) if self._has(path[len(own) :]) else None
        if _FOREIGN.search(path) or _INSTALLED.match(path):
            return None
        starts = (slash.end() for slash in re.finditer("/", path))
        return next(((path[:at], path[at:]) for at in starts if self._has(path[at:])), None)

    def _ending_in(self, path: str) -> list[str]:
        same_name = self._by_name.get(posixpath.basename(path), ())
        found = sorted(f for f in same_name if f"/{f}".endswith(f"/{path}") and self._has(f))
        return [f for f in found if _COPIES.isdisjoint(f[: -len(path)].split("/"))] or found

    def _is_file(self, path: str) -> bool:
        try:
            return os.path.isfile(inside(self._root, path))
        except (FaultlensError, OSError, RuntimeError, ValueError):
            return False

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for parent, folders, names in os.walk(self._root):
            folders[:] = [f for f in folders if f not in _NOT_SOURCES and not f.startswith(".")]
            relative = Path(parent).relative_to(self._root)
            for name in names:
                found[name].append((relative / name).as_posix())
        return found


def _plain(path: str) -> str:
    if len(path) > _MAX_PATH or "\0" in path:
        return ""
    return posixpath.normpath(path.replace("\\", "/").removeprefix("file://"))
