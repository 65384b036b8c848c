"""Reads coverage.py's SQLite database, in line or branch mode."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

import msgspec
import numpy as np

from faultlens.store.formats.batch import Batch
from faultlens.store.formats.reading import MAX_FILE, MAX_LINE_NUMBER, MalformedError, check_size

_SCHEMA = 7  # Since coverage.py 5.0.
_TABLES = {"coverage_schema", "file", "context", "line_bits", "arc"}
_PHASE = re.compile(r"\|(setup|run|teardown)$")  # Added by pytest-cov.
_STATIC = re.compile(r"^[^|\[:]*\|")  # `--context=NAME` puts "NAME|" before the test's name.


def read(path: Path, batch: Batch) -> None:
    check_size(path, MAX_FILE)
    try:
        uri = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as database:
            _check(database)
            _read(database, path, batch)
    except (sqlite3.Error, ValueError, msgspec.ValidationError) as error:
        raise MalformedError(
            path, None, f"Cannot read it as coverage.py's data: {error}"
        ) from error


def _check(database: sqlite3.Connection) -> None:
    # A view or a computed column would run the file's own SQL, which may never end.
    database.execute("PRAGMA trusted_schema = OFF")
    plain = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
    if missing := _TABLES - {name for (name,) in database.execute(plain)}:
        raise ValueError(f"it has no table `{min(missing)}`.")
    for table in _TABLES:
        if any(column[-1] for column in database.execute(f"PRAGMA table_xinfo({table})")):
            raise ValueError(f"its table `{table}` has a computed column.")
    if database.execute("SELECT version FROM coverage_schema").fetchone() != (_SCHEMA,):
        raise ValueError(f"its schema is not version {_SCHEMA}.")


def _read(database: sqlite3.Connection, path: Path, batch: Batch) -> None:
    sources = _names(database, "SELECT id, path FROM file")
    tests = {
        id_: _STATIC.sub("", _PHASE.sub("", context))
        for id_, context in _names(database, "SELECT id, context FROM context").items()
    }
    ran = defaultdict(list)
    for file_id, context_id, lines in _rows(database):
        if file_id not in sources or context_id not in tests:
            raise ValueError("a row refers to a file or a context that is not there.")
        if max(lines, default=0) > MAX_LINE_NUMBER:
            raise ValueError(f"a line number is over the limit of {MAX_LINE_NUMBER:,}.")
        file = batch.file(sources[file_id], path)
        file.only_code = file.path.endswith(".py")
        ran[tests[context_id]].append(file.mentions(line for line in lines if line > 0))
    batch.startup[path].covered += ran.pop("", [])
    for name, covered in ran.items():
        batch.test(name, path).pieces.covered += covered


def _names(database: sqlite3.Connection, query: str) -> dict[int, str]:
    return msgspec.convert(dict(database.execute(query)), dict[int, str])


def _rows(database: sqlite3.Connection) -> Iterator[tuple[int, int, list[int]]]:
    """The lines that ran in each file and context. Negative ones mark entries and exits."""
    for file, context, bits in database.execute(
        "SELECT file_id, context_id, numbits FROM line_bits"
    ):
        if not isinstance(bits, bytes) or len(bits) > MAX_LINE_NUMBER // 8:
            raise ValueError("a set of lines is damaged.")
        lines = np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little"))
        yield file, context, lines.tolist()
    arcs = database.execute("SELECT file_id, context_id, fromno, tono FROM arc")
    for (file, context), rows in groupby(arcs, key=lambda row: row[:2]):
        ends = {line for row in rows for line in row[2:]}
        yield file, context, msgspec.convert(ends, list[int])
