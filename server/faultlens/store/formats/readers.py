"""From files to a batch."""

from collections.abc import Iterable
from pathlib import Path

from faultlens.store.formats import coverage_db, gzoltar, joern, junit, lcov, open_reader
from faultlens.store.formats.batch import Batch
from faultlens.store.formats.table import FILE_NAMES
from faultlens.store.merging.paths import Workspace

_READERS = {
    "json": open_reader.read_json,
    "jsonl": open_reader.read_jsonl,
    "lcov": lcov.read,
    "junit": junit.read,
    "joern": joern.read,
    "gzoltar": gzoltar.read,
    "coverage": coverage_db.read,
}


def read_all(root: Path, inputs: Iterable[tuple[str, Path]], growing: bool = False) -> Batch:
    """Read files, each given with its format. The order in which they come does not matter."""
    # GZoltar's three files are read together.
    distinct = {(f, p.with_name(gzoltar.FILES[0]) if f == "gzoltar" else p) for f, p in inputs}
    batch = Batch(Workspace(root).beside, growing)
    for name in FILE_NAMES:
        for path in sorted(path for format_, path in distinct if format_ == name):
            _READERS[name](path, batch)
    return batch
