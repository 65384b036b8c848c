"""However a file is damaged, it is refused with a message, or gives a run that can be ranked."""

import json
import os
import random
import re
import sqlite3
from contextlib import closing, suppress

import coverage
import pytest

import samples
from faultlens.engine.ranking import rank_run
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError, MissingEvidenceError
from faultlens.rankers.table import RANKERS
from faultlens.store.codec import decode_run, encode_run
from faultlens.store.formats.readers import read_all
from faultlens.store.formats.table import format_of
from faultlens.store.merging.assemble import Earlier, assemble
from projects import write

ROUNDS = int(os.environ.get("FAULTLENS_FUZZ_ROUNDS", "120"))
TOKENS = [
    *(b"-1", b"0", b"1", b"2", b"7", b"10", b"30", b"70", b"2147483647", b"9" * 30, b"1e999"),
    *(b"", b"null", b"[]", b"{}", b'""', b"\\ud800", b"\xff", b"\0", b"\n", b"\xc2\xb2", b".."),
    *(bytes([character]) for character in b'",:<>[]{}()$#&\\/'),
]
DEEP = {
    "steps": [10, 20],
    "frames": [0, 0],
    "callers": [-1],
    "readers": [1],
    "writers": [0],
    "startup_readers": [1],
    "startup_writers": [10],
    "values": [[1, "x", "int", "3"]],
    "failed_step": 1,
}
TRIAL = {"kind": "flip", "operator": "flip", "description": "flipped", "outcome": "passed"}
EVERYTHING = samples.jsonl(
    {"startup": True, "steps": [10, 20], "frames": [0, 1], "callers": [-1, 0]},
    {"test": "t", "steps": [10, 20, 30], "frames": [0, 0, 1], "callers": [-1, 1], "deep": DEEP},
    {"test": "t", "verdict": "failed", "branches": [[30, True]], "place": ["src/clamp.c", 2]},
    {"test": "u", "verdict": "failed", "covered": [70], "failure": {"traceback": [["a.c", 7]]}},
    {"trials": [{"test": "t", "statement": 30, **TRIAL}], "edited": [40]},
)
NODES = [{"id": n, "path": "src/clamp.c", "line": n, "function": "clamp"} for n in (2, 7)]
GRAPH = json.dumps({"nodes": NODES, "edges": [{"source": 2, "target": 7, "kind": "data"}]})
BY_ID = {"p.json": json.dumps(samples.PROGRAM), "t.jsonl": samples.traces(step=lambda n: 10 * n)}
LCOV = {"a.info": samples.lcov(), "junit.xml": samples.JUNIT}
# The file to damage, and the files that it is read with.
TARGETS = [
    ("t.jsonl", {"t.jsonl": samples.traces()}),
    ("p.json", BY_ID),
    ("all.jsonl", BY_ID | {"all.jsonl": EVERYTHING}),
    ("g.json", {"t.jsonl": samples.traces(), "g.json": GRAPH}),
    ("g.dot", {"t.jsonl": samples.traces(), "g.dot": samples.joern(2) + samples.joern(4)}),
    *((name, LCOV) for name in LCOV),
    *((name, samples.GZOLTAR) for name in samples.GZOLTAR),
]


def damaged(data, chance):
    parts = re.split(rb"(-?\w+)", data)
    for _ in range(chance.randint(1, 3)):
        numbers = [i for i, part in enumerate(parts) if part.lstrip(b"-").isdigit()]
        at = chance.choice(numbers if numbers and chance.random() < 0.5 else range(len(parts)))
        if chance.random() < 0.1:
            parts = parts[: at + 1] + parts[chance.randrange(len(parts) + 1) :]
        else:
            parts[at] = chance.choice(TOKENS if chance.random() < 0.7 else parts)
    return b"".join(parts)


def is_ranked(root, names, ranker):
    try:
        batch = read_all(root, ((format_of(root / name), root / name) for name in names))
        run = assemble(root, batch, Earlier())
    except FaultlensError:
        return False
    with suppress(MissingEvidenceError):
        rank_run(root, decode_run(encode_run(run), "run"), Settings(ranker=ranker))
    return True


@pytest.mark.parametrize(("target", "files"), TARGETS, ids=[name for name, _ in TARGETS])
def test_text_formats(root, target, files):
    write(root, files | {"org/x/Clamp.java": samples.SOURCE})
    assert is_ranked(root, files, "fused")
    chance = random.Random(target)
    outcomes = set()
    for _ in range(ROUNDS):
        (root / target).write_bytes(damaged(files[target].encode(), chance))
        outcomes.add(is_ranked(root, files, chance.choice(list(RANKERS))))
    assert outcomes == {True, False}


@pytest.mark.parametrize("has_arcs", [False, True])
def test_coverage_databases(root, has_arcs):
    data = coverage.CoverageData(str(root / ".coverage"))
    for name, lines in samples.LINES.items():
        data.set_context(f"ClampTest.{name}")
        if has_arcs:
            data.add_arcs({"src/clamp.c": [(-1, line) for line in lines]})
        else:
            data.add_lines({"src/clamp.c": lines})
    files = [".coverage", "junit.xml"]
    assert is_ranked(write(root, {"junit.xml": samples.JUNIT}), files, "fused")
    whole = (root / ".coverage").read_bytes()
    columns = {
        "file": ["path"],
        "context": ["context"],
        "line_bits": ["file_id", "context_id", "numbits"],
        "arc": ["file_id", "fromno", "tono"],
    }
    for table, column in ((name, each) for name in columns for each in columns[name]):
        for value in (None, -5, 2**62, 1.5, "x", b"\xff"):
            (root / ".coverage").write_bytes(whole)
            with closing(sqlite3.connect(root / ".coverage")) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = 1", (value,))
            is_ranked(root, files, "fused")
    for size in range(1, len(whole) - 4096, 4001):
        (root / ".coverage").write_bytes(whole[:size])
        assert not is_ranked(root, files, "fused")
