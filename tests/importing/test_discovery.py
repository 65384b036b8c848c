import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from commands import faultlens, ranked, refusal, scores
from faultlens.engine.settings import Settings
from faultlens.engine.stored import clear, current_run, stamp
from projects import write
from samples import JUNIT, SCORES, SOURCE, joern, jsonl, lcov, traces

INBOX = ".faultlens/inbox/"


def drop(root, files):
    time.sleep(0.02)  # File systems take the time from a clock that ticks a few ms apart.
    return write(root, {INBOX + name: text for name, text in files.items()})


def names(root):
    run = current_run(root, Settings())
    return run and sorted(test.name for test in run.tests)


def test_shards_merge_as_they_come_and_go(root):
    empty = stamp(root, Settings())
    drop(root, {"linux/t.jsonl": traces("below"), "README.txt": "Not an input."})
    first = stamp(root, Settings())
    assert names(root) == ["below"]
    assert empty != first == stamp(root, Settings())
    drop(root, {"mac/t.jsonl": traces("inside", "above")})
    assert stamp(root, Settings()) != first
    assert scores(root) == SCORES
    (root / INBOX / "mac/t.jsonl").unlink()
    assert names(root) == ["below"]


@pytest.mark.parametrize("globs", ['["out/**/*.info", "*.xml"]', '["out", "junit.xml"]'])
def test_configured_globs(root, globs):
    settings = f"[tool.faultlens]\ntraces = {globs}\n"
    write(root, {"out/a/b.info": lcov(), "junit.xml": JUNIT, "pyproject.toml": settings})
    write(root, {"pom.xml": "<project/>"})
    assert scores(root) == SCORES


def test_nothing_outside_the_workspace_is_read(root):
    outside = write(root.parent, {"elsewhere/t.jsonl": traces()}) / "elsewhere"
    (root / INBOX).mkdir(parents=True)
    (root / INBOX / "t.jsonl").symlink_to(outside / "t.jsonl")
    (root / "out").symlink_to(outside)
    os.mkfifo(root / INBOX / "pipe.jsonl")
    assert "No run is stored" in refusal(root, "rank", "--traces", "*/*.jsonl")
    for glob in ("../elsewhere/*", "out/*", outside / "*"):
        assert "leads outside the workspace" in refusal(root, "rank", "--traces", glob)


def test_a_file_that_is_still_being_written(root):
    whole = traces()
    for size in range(len(traces("below")), len(whole) - 1, 23):
        write(root, {INBOX + "t.jsonl": whole[:size]})
        report = ranked(root)
        assert report["tests"]["passed"] == whole[:size].count("\n") - 1
        assert report["provisional"] == (not whole[:size].endswith("\n"))
    write(root, {INBOX + "t.jsonl": whole})
    assert scores(root) == SCORES
    assert not ranked(root)["provisional"]


def test_the_last_good_results_outlast_a_malformed_file(root):
    assert scores(drop(root, {"a.info": lcov(), "junit.xml": JUNIT})) == SCORES
    drop(root, {"a.info": lcov()[:60]})
    assert "a.info:4: " in current_run(root, Settings()).notes[0]
    result = faultlens(root, "rank", "--format", "json", "--ranker", "ochiai", status=2)
    assert "a.info:4: " in result.err
    assert result.json["suspects"][0]["line"] == 4
    drop(root, {"a.info": lcov("below", "inside")})
    assert scores(root)["src/clamp.c:1"] == 0.707


def test_marks_follow_the_source_as_it_was_when_the_files_came(root):
    assert scores(drop(root, {"t.jsonl": traces()})) == SCORES
    write(root, {"src/clamp.c": "/* New */\n" + SOURCE.replace("x < low", "x <= low")})
    assert list(scores(root)) == [f"src/clamp.c:{line}" for line in (5, 2, 3, 8)]
    assert "src/clamp.c changed since the tests ran" in ranked(root)["notes"][-1]
    drop(root, {"late.jsonl": jsonl({"test": "late", "verdict": "passed"})})
    assert list(scores(root)) == [f"src/clamp.c:{line}" for line in (5, 2, 3, 8)]


def test_a_dropped_graph_joins_the_imported_traces(root):
    faultlens(write(root, {"t.jsonl": traces()}), "import", "jsonl", "t.jsonl", status=0)
    assert ranked(drop(root, {"g.dot": joern(4)}), ranker="bnpdg")["suspects"]


def test_the_newest_run_wins_and_clearing_deletes_nothing_imported(root):
    write(root, {"t.jsonl": traces("below"), "test_it.py": "import it\ndef test_it(): it.f()"})
    write(root, {"it.py": "def f(): pass"})
    assert names(drop(root, {"t.jsonl": traces("inside")})) == ["inside"]
    faultlens(root, "run", "--python", sys.executable, status=0)
    assert names(root) == ["test_it.py::test_it"]
    time.sleep(0.02)
    faultlens(root, "import", "jsonl", "t.jsonl", status=0)
    assert names(root) == ["below"]
    assert names(drop(root, {"t.jsonl": traces("above")})) == ["above"]

    def users_files():
        return {path: path.read_bytes() for path in (root / ".faultlens/user").glob("*.*")}

    before = users_files()
    clear(root)
    assert names(root) is None
    assert users_files() == before
    assert names(drop(root, {"t.jsonl": traces("below")})) == ["below"]


def test_what_version_1_stored_still_opens(root):
    """Never make these files again: users have the like of them."""
    shutil.copytree(Path(__file__).with_name("stored_by_version_1"), root / ".faultlens/user")
    assert scores(root) == SCORES
    assert current_run(root, Settings()).tests[0].failure.message == "expected 0"
    faultlens(write(root, {"t.jsonl": traces()}), "import", "jsonl", "t.jsonl", status=0)
    assert len(current_run(root, Settings()).program.dependences) == 5
