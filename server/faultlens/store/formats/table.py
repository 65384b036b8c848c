"""Every format by its public name, and the files that go by it."""

import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

# In the order of reading, which puts programs before the traces that refer to them.
FILE_NAMES = {
    "json": ("*.json",),
    "jsonl": ("*.jsonl", "*.ndjson"),
    "lcov": ("*.info", "*.lcov", "coverage.dat"),
    "junit": ("*.xml",),
    "joern": ("*.dot",),
    "gzoltar": ("spectra.csv", "matrix.txt", "tests.csv"),
    "coverage": ("*.coverage", ".coverage.*", ".coverage-*"),
}


def format_of(path: Path) -> str | None:
    name = path.name.lower()
    if name.startswith("._") or name.endswith(("-journal", ".tmp")):
        return None  # What macOS, SQLite and atomic writers leave beside a file.
    matching = (f for f, names in FILE_NAMES.items() if any(fnmatchcase(name, n) for n in names))
    return next(matching, None)


def files_under(folder: Path, formats: Iterable[str] = FILE_NAMES) -> Iterator[tuple[str, Path]]:
    """Each file of some formats, with its format. Links to folders are not followed."""
    wanted = set(formats)
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if (found := format_of(path)) and found in wanted:
                yield found, path
