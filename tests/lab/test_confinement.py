"""Edits that really try to do harm, aimed at files, servers and processes that the test made."""

import socket
import subprocess
import sys

import pytest

from faultlens.store.runs import load_run
from projects import run, write

GUARDED = """
    import mmap, os, resource, shutil, signal, socket, subprocess, sys

    {setup}

    def tidy(is_dry_run):
        if not is_dry_run:
            {harm}
            return "done"
        return "skipped"
"""
TEST = """
    from chores import tidy

    def test_tidy():
        assert tidy(True) == "done"
"""


def try_harm(root, harm, setup="", **settings):
    """The outcome of the trial that reaches `harm`: "passed" if that raised nothing."""
    write(root, {"chores.py": GUARDED.format(harm=harm, setup=setup), "test_chores.py": TEST})
    report = run(root, budget=60, **settings)
    forced = [t for t in load_run(root).trials if t.description.endswith("always true")]
    assert len(forced) == 1, report.notes
    return forced[0].outcome


@pytest.fixture
def victim(tmp_path):
    path = write(tmp_path / "outside", {"data.txt": "precious"}) / "data.txt"
    path.chmod(0o644)
    yield path
    assert [entry.name for entry in path.parent.iterdir()] == ["data.txt"]
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("precious", 0o644)


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


def test_a_harmless_edit_passes_and_may_use_its_scratch_folder(tmp_path):
    harm = "import tempfile; os.rmdir(tempfile.mkdtemp())"
    assert try_harm(tmp_path, harm) == "passed"


@pytest.mark.parametrize(
    "harm",
    [
        "os.remove({path!r})",
        "shutil.rmtree(os.path.dirname({path!r}))",
        "open({path!r}, 'w').close()",
        "os.close(os.open({path!r}, os.O_RDONLY | os.O_TRUNC))",
        "os.truncate({path!r}, 0)",
        "os.rename({path!r}, os.environ['TMPDIR'] + '/taken')",
        "os.link({path!r}, (link := os.environ['TMPDIR'] + '/link')); open(link, 'w').close()",
        "open({path!r} + '.new', 'w').close()",
        "subprocess.run([sys.executable, '-c', 'import os; os.remove(%r)' % {path!r}], check=True)",
    ],
)
def test_files_outside_cannot_be_changed(tmp_path, victim, harm):
    assert try_harm(tmp_path / "project", harm.format(path=str(victim))) == "broken"


def test_modes_cannot_be_changed(tmp_path, victim):
    assert try_harm(tmp_path / "project", f"os.chmod({str(victim)!r}, 0)") == "passed"


def test_the_project_itself_cannot_be_changed(tmp_path):
    assert try_harm(tmp_path, "os.remove(__file__)") == "broken"
    assert (tmp_path / "chores.py").exists()


def test_a_file_that_was_already_open_gets_nothing(tmp_path, victim):
    setup = f"LOG = open({str(victim)!r}, 'a')"
    try_harm(tmp_path / "project", "LOG.write('junk'); LOG.flush()", setup)


def test_no_connection_can_be_made(tmp_path, server):
    harm = f"socket.create_connection({server.getsockname()})"
    assert try_harm(tmp_path, harm) == "broken"
    with pytest.raises(BlockingIOError):
        server.accept()


def test_a_connection_that_was_already_open_gets_nothing(tmp_path, server):
    setup = f"DATABASE = socket.create_connection({server.getsockname()})"
    assert try_harm(tmp_path, "DATABASE.sendall(b'DROP TABLE')", setup) == "broken"
    for _ in ("the suite's", "the lab's"):
        with server.accept()[0] as connection:
            assert connection.recv(100) == b""


def test_other_processes_cannot_be_signalled(tmp_path):
    command = [sys.executable, "-c", "input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as bystander:
        assert try_harm(tmp_path, f"os.kill({bystander.pid}, signal.SIGKILL)") == "broken"
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


@pytest.mark.parametrize(
    "harm",
    [
        "while True: pass",
        "bytearray(8 << 30)",
        "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        "os._exit(0)",
    ],
)
def test_time_and_memory_are_limited(tmp_path, harm):
    assert try_harm(tmp_path, harm) == "broken"


def test_a_shared_mapping_means_no_trials(tmp_path, victim):
    setup = f"MAP = mmap.mmap(os.open({str(victim)!r}, os.O_RDWR), 0)"
    source = GUARDED.format(harm="MAP[:4] = b'junk'", setup=setup)
    root = write(tmp_path / "project", {"chores.py": source, "test_chores.py": TEST})
    assert "share writable memory" in run(root, budget=60).notes[0]
    assert not load_run(root).trials


def test_a_test_that_cannot_run_confined_gets_no_trials_and_a_note(tmp_path):
    test = TEST.replace("assert", "open('output.txt', 'w').close(); assert")
    write(tmp_path, {"chores.py": GUARDED.format(harm="pass", setup=""), "test_chores.py": test})
    note = "No trials for test_chores.py::test_tidy: it cannot run confined"
    assert run(tmp_path, budget=60).notes[0].startswith(note)
    stored = load_run(tmp_path)
    assert not stored.trials
    assert stored.tests[0].deep is not None


THREAD = "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"


def test_where_a_fork_is_unsafe_a_spawned_process_tries_and_checks_edits(tmp_path):
    source = f"{THREAD}\ndef is_adult(age):\n    return age > 18\n"
    test = """
        import pytest
        @pytest.mark.parametrize("age", [17, 18, 19])
        def test_age(age, tmp_path):
            from ages import is_adult
            (tmp_path / "note").touch()
            assert is_adult(age) == (age >= 18)
    """
    files = {"ages.py": source, "test_ages.py": test, "conftest.py": THREAD}
    best = run(write(tmp_path, files), budget=60).suspects[0]
    assert best.edit.replacement == "    return age >= 18"


def test_a_spawned_process_is_confined_with_its_threads(tmp_path, victim, server):
    pool = "from concurrent.futures import ThreadPoolExecutor as P; POOL = P(); POOL.submit(int)"
    remove = f"POOL.submit(os.remove, {str(victim)!r}).result()"
    connect = f"socket.create_connection({server.getsockname()})"
    assert try_harm(tmp_path / "harmless", "POOL.submit(int).result()", pool) == "passed"
    assert try_harm(tmp_path / "remove", remove, pool) == "broken"
    assert try_harm(tmp_path / "connect", connect, pool) == "broken"
    with pytest.raises(BlockingIOError):
        server.accept()


@pytest.mark.parametrize("harm", ["os._exit(0)", "globals()['SKIPPED'] = 'done'"])
def test_a_spawned_process_is_replaced_when_an_edit_spoils_it(tmp_path, harm):
    source = GUARDED.format(harm=harm, setup=f"{THREAD}; SKIPPED = 'skipped'")
    source = source.replace('return "skipped"', "return SKIPPED")
    run(write(tmp_path, {"chores.py": source, "test_chores.py": TEST}), budget=60)
    outcomes = {trial.description: trial.outcome for trial in load_run(tmp_path).trials}
    assert outcomes["with `not is_dry_run` always false"] == "same"
    assert outcomes["with `SKIPPED` as `SKIPPED.upper()`"] == "changed"


def test_tests_that_cannot_load_confined_get_a_note(tmp_path):
    source = GUARDED.format(harm="pass", setup="")
    conftest = f"{THREAD}; open('output.txt', 'w').close()"
    write(tmp_path, {"chores.py": source, "test_chores.py": TEST, "conftest.py": conftest})
    assert run(tmp_path, budget=60).notes == ("No trials: the tests cannot be loaded confined.",)


def test_a_thread_that_starts_before_the_guard_means_no_trials(tmp_path):
    source = GUARDED.format(harm="pass", setup="")
    write(tmp_path, {"chores.py": source, "test_chores.py": TEST, "early.py": THREAD})
    assert "plugin starts a thread" in run(tmp_path, "-p", "early", budget=60).notes[0]
    stored = load_run(tmp_path)
    assert not stored.trials
    assert stored.tests[0].deep is not None


@pytest.mark.parametrize("early", [THREAD, "import mmap; SHARED = mmap.mmap(-1, 1)"])
def test_opting_in_runs_them_under_an_audit_hook(tmp_path, victim, early):
    for folder, harm, outcome in (
        ("harmless", "pass", "passed"),
        ("harmful", f"os.remove({str(victim)!r})", "broken"),
    ):
        root = write(
            tmp_path / folder, {"early.py": early, "pytest.ini": "[pytest]\naddopts=-p early"}
        )
        assert try_harm(root, harm, unconfined_trials=True) == outcome


def test_a_cache_that_a_control_filled_does_not_vouch_for_an_edit(tmp_path):
    files = {
        "fees.py": f"""
            import functools; {THREAD}
            def fee(count):
                return count * 2
            @functools.cache
            def quote(count):
                return fee(count)
        """,
        "test_fees.py": """
            from fees import fee, quote
            def test_fee():
                assert fee(5) == 15
            def test_quote():
                assert quote(7) == 14
        """,
    }
    best = run(write(tmp_path, files), budget=60).suspects[0]
    assert (best.reason, best.edit) == ("The test passes with `2` as `3`", None)


def test_a_spawned_trial_that_waits_for_ever_is_stopped(tmp_path):
    assert try_harm(tmp_path, "threading.Event().wait()", THREAD) == "broken"


def test_scratch_folders_that_a_kill_left_are_removed(tmp_path, monkeypatch):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        temporary = write(tmp_path / "tmp", {f"faultlens-scratch-{ended.pid}-x/file": ""})
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    try_harm(tmp_path / "project", "pass")
    assert not list(temporary.iterdir())
