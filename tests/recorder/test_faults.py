"""Tests that hang or take their process down, and runs that are cut short."""

import subprocess
import sys
import time

import psutil
import pytest

from faultlens.errors import FaultlensError
from faultlens.store.runs import load_run
from projects import PYTHONS, Recorded, interpreter, run, write

LIBRARY = """
    import ctypes, os, signal, time

    def fine():
        return 1

    def spin():
        n = 1
        while n:
            n += 1

    def stubborn():
        while True:
            try:
                time.sleep(60)
            except BaseException:
                pass

    def deaf():
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        time.sleep(60)

    def read(address):
        return ctypes.string_at(address)

    def crash(rounds):
        for address in range(rounds, -1, -1):
            if not address:
                read(address)

    def leave():
        os._exit(0)

    def total(n):
        result = 0
        for i in range(n):
            result += i
        return result - 1
"""


def project(root, *calls, extra=""):
    tests = [f"def test_{n}():\n    lib.{call}\n" for n, call in enumerate(calls)]
    return write(root, {"lib.py": LIBRARY, "test_it.py": "\n".join(["import lib", *tests, extra])})


def kinds(recorded):
    return {t.name.partition("::")[2]: t.failure and t.failure.kind for t in recorded.run.tests}


@pytest.mark.parametrize("python", PYTHONS)
def test_crashes_and_a_hang_are_ranked_and_the_others_run(tmp_path, python):
    project(tmp_path, "fine()", "crash(200_000)", "spin()", "leave()", "fine()")
    recorded = Recorded(tmp_path, python=interpreter(python), test_timeout=3)
    expected = [None, "crash", "timeout", "crash", None]
    assert kinds(recorded) == {f"test_{n}": kind for n, kind in enumerate(expected)}
    assert recorded.order("test_1")[-3:] == [
        "read(address)",
        "def read(address):",
        "return ctypes.string_at(address)",
    ]
    assert "Segmentation fault" in recorded["test_1"].failure.message
    assert recorded["test_1"].place.line == 5
    assert recorded["test_2"].failure.traceback[-1].line in (8, 9)
    assert "status 0" in recorded["test_3"].failure.message
    assert {"n += 1", "os._exit(0)", "read(address)"} <= set(recorded.suspects)


@pytest.mark.slow
def test_hangs_that_resist_are_killed(tmp_path):
    recorded = Recorded(project(tmp_path, "stubborn()", "deaf()", "fine()"), test_timeout=1)
    assert kinds(recorded) == {"test_0": "timeout", "test_1": "timeout", "test_2": None}
    assert recorded.order("test_0")[-1] == recorded.order("test_1")[-1] == "time.sleep(60)"


@pytest.mark.slow
def test_a_worker_that_crashes_or_hangs(tmp_path):
    project(tmp_path, "fine()", "crash(1)", "spin()", "fine()")
    recorded = Recorded(tmp_path, "-p", "xdist", "-n", "2", test_timeout=2)
    assert kinds(recorded) == {
        "test_0": None,
        "test_1": "crash",
        "test_2": "timeout",
        "test_3": None,
    }
    assert recorded.order("test_1")[-1] == "return ctypes.string_at(address)"


@pytest.mark.slow
def test_a_crash_that_is_reported_late_is_no_timeout(tmp_path):
    late = "import time\ndef pytest_testnodedown(error):\n    time.sleep(4 if error else 0)\n"
    write(project(tmp_path, "fine()", "crash(1)"), {"conftest.py": late})
    recorded = Recorded(tmp_path, "-p", "xdist", "-n", "2", test_timeout=2)
    assert kinds(recorded) == {"test_0": None, "test_1": "crash"}


@pytest.mark.slow
@pytest.mark.parametrize(("call", "kind"), [("leave()", "crash"), ("spin()", "timeout")])
def test_a_file_that_does_not_survive_its_import(tmp_path, call, kind):
    write(project(tmp_path, "fine()"), {"test_bad.py": f"import lib\nlib.{call}\n"})
    recorded = Recorded(tmp_path, test_timeout=2)
    assert recorded.verdicts == {"test_bad.py": "failed", "test_it.py::test_0": "passed"}
    assert recorded["test_bad.py"].failure.kind == kind
    assert f"def {call}:" in recorded.covered("test_bad.py")


def test_unstable_ids_run_once_around_a_crash(tmp_path):
    unstable = """
import os, pytest
@pytest.mark.parametrize("n", range(3), ids=lambda n: f"{n}-{os.getpid()}")
def test_unstable(n):
    lib.leave() if n == 1 else lib.fine()
"""
    recorded = Recorded(project(tmp_path, extra=unstable))
    assert [test.verdict for test in recorded.run.tests] == ["passed", "failed", "passed"]
    assert recorded.suspects[-1] == "os._exit(0)"


@pytest.mark.slow
def test_the_end_of_a_hot_failing_test_is_kept(tmp_path):
    project(tmp_path, "fine()", extra="def test_hot():\n    assert lib.total(300_000) == 0\n")
    cheap = Recorded(tmp_path)
    assert "return result - 1" in cheap.covered("test_hot")
    order = Recorded(tmp_path, budget=1.5).order("test_hot")
    assert (order[0], order[-1]) == ("def total(n):", "return result - 1")
    assert len(order) < 600_000


def test_a_thread_left_running_does_not_hold_up_the_result(tmp_path):
    extra = "import threading\ndef test_leak():\n    threading.Thread(target=lib.deaf).start()\n"
    assert run(project(tmp_path, extra=extra), test_timeout=1).tests.passed == 1


def test_a_kill_leaves_the_last_results_and_no_process(tmp_path):
    run(project(tmp_path, "fine()"))
    daemon = "import subprocess\ndef test_wait():\n    subprocess.run(['sleep', '60'])\n"
    project(tmp_path, extra=daemon)
    words = [sys.executable, "-m", "faultlens", "run", "-q", "--python", sys.executable]
    with psutil.Popen(words, cwd=tmp_path) as engine:
        while "sleep" not in [child.name() for child in engine.children(recursive=True)]:
            assert engine.poll() is None
            time.sleep(0.05)
        family = engine.children(recursive=True)
        engine.kill()
    _, left = psutil.wait_procs(family, timeout=3)
    assert [p for p in left if p.status() != psutil.STATUS_ZOMBIE] == []
    assert [test.name for test in load_run(tmp_path).tests] == ["test_it.py::test_0"]
    run(project(tmp_path, "fine()"))
    assert not list(tmp_path.glob(".faultlens/cache/run-*"))


@pytest.mark.slow
def test_two_runs_at_once(tmp_path):
    project(tmp_path, "fine()", "total(None)")
    words = [sys.executable, "-m", "faultlens", "run", "-q", "--python", sys.executable]
    runs = [subprocess.Popen([*words, "--budget", "0"], cwd=tmp_path) for _ in range(2)]
    assert [each.wait() for each in runs] == [1, 1]
    assert [test.verdict for test in load_run(tmp_path).tests] == ["passed", "failed"]


@pytest.mark.slow
def test_a_full_disk_leaves_the_last_results(tmp_path):
    """The store is on a small file system that only this test's processes see."""
    project(tmp_path, "total(None)", extra="def test_long():\n    lib.total(20_000)\n")
    faultlens = f"'{sys.executable}' -m faultlens"
    script = f"""
        mkdir .faultlens && mount -t tmpfs -o size=2m none .faultlens || exit 9
        {faultlens} run -q --budget 0 --python '{sys.executable}' > /dev/null
        head -c 2m /dev/zero > .faultlens/filler; truncate -s -40k .faultlens/filler
        {faultlens} run -q --budget 0 --python '{sys.executable}'; echo "run $?"
        {faultlens} rank; echo "rank $?"
    """
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "run 2" in done.stdout and "rank 1" in done.stdout
    assert "Is the disk full?" in done.stderr


def test_a_deliberate_exit_is_no_success(tmp_path):
    project(tmp_path, "fine()", extra="import pytest\ndef test_exit():\n    pytest.exit('no')\n")
    with pytest.raises(FaultlensError, match="stopped before the last test"):
        run(tmp_path)
