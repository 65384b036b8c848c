"""Finds the workspace's file for a path that was written elsewhere, as on a CI machine."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PureWindowsPath

from faultlens.errors import FaultlensError
from faultlens.store.folder import inside

_INSTALLED = re.compile(r".*/(?:site|dist)-packages/")
_FOREIGN = re.compile(r"^/usr/(local/)?(include|lib|lib64)/|(^|/)node_modules/")
_NOT_SOURCES = ("node_modules", "site-packages", "__pycache__")
_COPIES = {"build", "dist", "target", "out", ".tox"}
_MAX_PATH = 4096


class Workspace:
    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        """`paths` are all that will be asked for: together they show where the checkout was."""
        self._root = root.resolve()
        splits = (self._split(_plain(path)) for path in set(paths))
        self._votes = Counter(split[0] for split in splits if split)
        self._most_votes = max(self._votes.values(), default=0)

    def find(self, written: str, origin: Path) -> list[str]:
        """The files that a path in `origin` may mean, relative to the root."""
        path = _plain(written)
        if not path or (_FOREIGN.search(path) and not path.startswith(f"{self._root}/")):
            return []
        if installed := _INSTALLED.match(path):
            return self._ending_in(path[installed.end() :])
        if not PureWindowsPath(path).anchor:
            for base in self._bases(origin):
                if self._has(joined := posixpath.normpath(f"{base}/{path}")):
                    return [joined]
            if found := self._ending_in(re.sub(r"^(\.\./)+", "", path)):
                return found
        if split := self._split(path):
            prefix, rest = split
            # A bare name such as util.h says little, unless many paths agree on the prefix.
            if "/" in rest or 2 * self._votes[prefix] >= self._most_votes:
                return [rest]
        return []

    def _bases(self, origin: Path) -> list[str]:
        """The folders from a report's own up to the root."""
        folder = origin.absolute().parent.resolve()
        if not folder.is_relative_to(self._root):
            return ["."]
        relative = folder.relative_to(self._root)
        return [base.as_posix() for base in (relative, *relative.parents)]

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

    def _has(self, path: str) -> bool:
        try:
            return os.path.isfile(self._root / path) and bool(inside(self._root, path))
        except FaultlensError:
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
