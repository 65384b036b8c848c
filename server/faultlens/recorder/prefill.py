"""Fills the cache of instrumented code on another core, while pytest is still starting."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import cache_from_source

from .compiling import ProbeCache, read_source
from .scope import FOREIGN_FOLDERS, is_test_code

_SELDOM_IMPORTED = FOREIGN_FOLDERS | {"__pycache__", "benchmarks", "build", "docs", "examples"}
_MOST_FILES = 2000


def main(root: str, folder: str) -> None:
    os.chdir(root)
    paths = [path for path, _ in zip(_modules(), range(_MOST_FILES))]
    imported_before = [path for path in paths if os.path.exists(cache_from_source(path))]
    cache = ProbeCache(folder)
    for path in sorted(imported_before or paths, key=os.path.getsize, reverse=True):
        with suppress(OSError, SyntaxError, ValueError, RecursionError):
            cache.compiled(path, read_source(path))


def _modules() -> Iterator[str]:
    for folder, inner, names in os.walk("."):
        prefix = f"{folder}/"[2:].replace(os.sep, "/")
        if "pyvenv.cfg" in names or "conda-meta" in inner or is_test_code(prefix):
            inner.clear()
            continue
        inner[:] = [name for name in inner if name[0] != "." and name not in _SELDOM_IMPORTED]
        paths = [prefix + name for name in names if name.endswith(".py")]
        yield from (path for path in paths if not is_test_code(path) and os.path.isfile(path))


if __name__ == "__main__":
    main(*sys.argv[1:])
