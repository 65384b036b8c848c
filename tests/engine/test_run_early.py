"""Provisional results come early, and never change the final ones."""

import json
import random
import shutil
import sys

import pytest

from faultlens.engine import early
from faultlens.engine.observer import Observer
from faultlens.engine.running import run_tests
from faultlens.engine.settings import Settings
from faultlens.store.runs import load_final_run, load_run
from projects import only_the_plugins_asked_for, write  # noqa: F401

SETTINGS = Settings(python=sys.executable, budget=0, top=100)
FILES = {
    "lib.py": """
        TABLE = {}

        def half(x):
            return x // 2

        def other():
            return 1

        def fill():
            TABLE.update(key=1)
    """,
    "data.txt": "1",
    "pytest.ini": "[pytest]\n",
    ".site/tool.py": "ANSWER = 1",
    "conftest.py": """
        import sys, pytest, lib
        sys.path.append(".site")

        @pytest.fixture(autouse=True)
        def note(request):
            with open(".ran", "a") as log:
                print(request.node.name, file=log)

        @pytest.fixture
        def filled():
            return lib.TABLE or lib.fill() or lib.TABLE
    """,
    "test_a.py": """
        import pathlib, tool, lib
        def test_other(): assert lib.other() == 1
        def test_fills(filled): assert filled["key"] == 1
        def test_data(): assert pathlib.Path("data.txt").read_text() == "1"
        def test_tool(): assert tool.ANSWER == 1
    """,
    "test_z.py": """
        import lib
        def test_small(): assert lib.half(0) == 0
        def test_half(): assert lib.half(4) == 2
        def test_uses_the_table(filled): assert filled["key"] == 1
    """,
}
EDITS = [
    ("lib.py", "x // 2", "x // 3 + 0"),
    ("lib.py", "    return 1", "    unused = 0\n    return 2"),
    ("lib.py", "key=1", "key=22"),  # The test that suffers second never runs this line.
    ("lib.py", "TABLE = {}", "\n\nTABLE = {'key': 0}"),
    ("data.txt", "1", "22"),
    (".site/tool.py", "= 1", "= 22"),
    ("conftest.py", "return lib.TABLE or", "return {'key': 0} or"),
    ("pytest.ini", "[pytest]", "[pytest]\naddopts = -k 'not small'"),
    ("test_z.py", "def test_small", "def test_renamed"),
]


@pytest.fixture(autouse=True)
def every_suite_is_long(monkeypatch):
    monkeypatch.setattr(early, "_SHORT_SUITE_SECONDS", 0)
    monkeypatch.setattr(early, "_SHARE_FOR_AFFECTED", 2)


def toggle(root, path, old, new):
    text = (root / path).read_text()
    assert old in text or new in text
    (root / path).write_text(text.replace(new, old) if new in text else text.replace(old, new))


def watched(root, reuse):
    """The final report, and each early one with the tests that had started by then."""
    (root / ".ran").write_text("")
    seen = []

    def note(report):
        seen.append((report, (root / ".ran").read_text().split(), load_final_run(root)))

    return run_tests(root, SETTINGS, Observer(early=note), reuse=reuse), seen


def failing(report):
    return {test.name.partition("::")[2] for test in report.failing}


def test_a_test_that_pytest_knows_to_fail_is_ranked_first(tmp_path):
    known = {".pytest_cache/v/cache/lastfailed": json.dumps({"test_z.py::test_half": True})}
    toggle(write(tmp_path, FILES | known), *EDITS[0])
    final, [(first, started, stored), *_] = watched(tmp_path, reuse=False)
    assert first.provisional and failing(first) == {"test_half"} and stored is None
    assert started[0] == "test_half" and "test_other" not in started
    assert first.suspects[0].span.path == "lib.py"
    assert not final.provisional and (final.tests.passed, final.tests.failed) == (6, 1)
    assert not load_run(tmp_path).provisional


def test_an_edit_is_judged_first_by_the_tests_that_it_affects(tmp_path):
    run_tests(write(tmp_path, FILES), SETTINGS)
    toggle(tmp_path, *EDITS[0])
    final, seen = watched(tmp_path, reuse=True)
    report, started, _ = seen[-1]
    assert sorted(started) == ["test_half", "test_small"]
    assert (report.tests, failing(report)) == (final.tests, {"test_half"})
    assert report.suspects[0].span == final.suspects[0].span

    toggle(tmp_path, *EDITS[0])
    _, [(mended, started, _)] = watched(tmp_path, reuse=True)
    assert started[0] == "test_half" and not mended.failing


def test_a_failure_early_in_a_long_suite_is_stored_at_once(tmp_path):
    waiting = """
        import pathlib, time, pytest, lib
        def test_fails(): assert lib.other() == 2

        @pytest.mark.parametrize("n", range(200))
        def test_slow(n):
            time.sleep(0 if pathlib.Path(".faultlens/cache/early.bin").exists() else 0.1)

        def test_seen(): assert pathlib.Path(".faultlens/cache/early.bin").exists()
    """
    write(tmp_path, {"lib.py": FILES["lib.py"], "test_a.py": waiting})
    assert failing(run_tests(tmp_path, SETTINGS)) == {"test_fails"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_reuse_ends_as_a_cold_run_does(tmp_path, seed):
    warm, cold = write(tmp_path / "warm", FILES), tmp_path / "cold"
    run_tests(warm, SETTINGS)
    rng = random.Random(seed)
    for edit in rng.sample(EDITS[seed::2], len(EDITS[seed::2])) + rng.sample(EDITS, 2):
        toggle(warm, *edit)
        shutil.rmtree(cold, ignore_errors=True)
        shutil.copytree(warm, cold, ignore=shutil.ignore_patterns("probes", "programs", "pytest"))
        reused, _ = watched(warm, reuse=True)
        fresh = run_tests(cold, SETTINGS)
        assert (reused.tests, failing(reused)) == (fresh.tests, failing(fresh)), edit
        assert reused.suspects == fresh.suspects, edit


@pytest.mark.parametrize("plugin", ["database", "tests.database"])
def test_a_process_that_starts_early_loads_no_plugin_of_the_project(tmp_path, monkeypatch, plugin):
    monkeypatch.setattr(early, "_SHORT_SUITE_SECONDS", 0)
    logging = """
        import time
        def log(event):
            with open(".events", "a") as file:
                print(event, file=file)
        log("load")
        def pytest_unconfigure():
            time.sleep(0.7)
            log("end")
    """
    files = {
        f"{plugin.replace('.', '/')}.py": logging,
        "pytest.ini": f"[pytest]\naddopts = -p {plugin}",
        "lib.py": "def one():\n    return 2",
        "test_it.py": "import lib, time\ndef test_a(): assert lib.one() == 1\n"
        "def test_b(): time.sleep(0.7)",
    }
    run_tests(write(tmp_path, files), SETTINGS)
    run_tests(tmp_path, Settings(python=sys.executable, budget=2), reuse=True)
    # The first run, the preview, the suite, and the lab.
    assert (tmp_path / ".events").read_text().split() == ["load", "end"] * 3 + ["load"]
