import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from msgspec.structs import fields

from commands import copy_example, faultlens, ranked, refusal
from faultlens.engine.settings import Settings
from projects import write

RUN = ("run", "--python", sys.executable)
COMMAND = (sys.executable, "-m", "faultlens")
LOGIN = {
    "login.py": """
        def check(password):
            shown = password.upper()
            return shown
    """,
    "test_login.py": """
        from login import check

        def test_secret():
            assert check("hun" + "ter2" * len("x")) == ""

        def test_empty():
            print("\\x1b]0;title\\x07")
            assert check("") == ""
    """,
}


@pytest.fixture(autouse=True)
def plain_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def login(tmp_path):
    return write(tmp_path, LOGIN)


@pytest.mark.parametrize(
    ("name", "passed", "fault"),
    [("findmax", 7, ("findmax.py", 8)), ("shop", 15, ("src/shop/discounts.py", 13))],
)
def test_the_examples(tmp_path, name, passed, fault):
    root = copy_example(name, tmp_path)
    words = (*RUN, "--root", root, "--format", "json", "--top", "10")
    report = faultlens(tmp_path, *words, status=1).json
    assert report["tests"] == {"failed": 1, "passed": passed, "skipped": 0}
    assert fault in [(suspect["path"], suspect["line"]) for suspect in report["suspects"]]
    ordered = [suspect["score"] for suspect in report["suspects"]]
    assert ordered == sorted(ordered, reverse=True)
    assert faultlens(root, "rank", "--format", "json", "--top", "10", status=1).json == report


def test_exit_statuses_and_streams(login):
    green = faultlens(login, *RUN, "test_login.py", "--top", "1", "--", "-sk", "empty", status=0)
    assert green.out.startswith("1 passed\n")
    assert "1 passed, 1 deselected" in green.err
    assert "\\x1b]0;title\\x07" in green.err
    assert faultlens(login, *RUN, "-q", "--budget", "0", status=1).err == ""
    assert "no Python interpreter" in refusal(login, "run", "--python", "missing")
    assert "no ranker 'best'" in refusal(login, "rank", "--ranker", "best")
    assert "top" in refusal(login, "rank", "--top", "0")
    assert "not a folder" in refusal(login, "rank", "--root", "missing")
    assert "Cannot write" in refusal(login, "rank", "-o", "missing/report.txt")


def test_values_leave_the_store_only_when_asked(login):
    faultlens(login, *RUN, status=1)
    commands = [("rank", "--format", name) for name in ("text", "json", "sarif", "html")]
    for words in (*commands, ("export",), ("explain", "login.py:3")):
        assert "hunter2" not in faultlens(login, *words).out.lower()
        assert "hunter2" in faultlens(login, *words, "--values").out.lower()


def test_explain_takes_the_line_as_it_is_now(login):
    faultlens(login, *RUN, "--budget", "0", status=1)
    rank = next(s["rank"] for s in ranked(login, ranker="fused")["suspects"] if s["line"] == 3)
    (login / "login.py").write_text("# New\n" + (login / "login.py").read_text())
    text = faultlens(login, "explain", f"{login}/login.py:4", status=1).out
    assert text.startswith(f"{rank}. login.py:4 in check")
    assert "> 4 |     return shown" in text
    assert faultlens(login, "explain", "login.py:4", "--format", "json").json["rank"] == rank
    assert "has changed since" in refusal(login, "explain", "login.py:1")
    assert "other.py" in refusal(login, "explain", "other.py:1")
    assert "not a place" in refusal(login, "explain", "login.py")


def test_mute_and_unmute(login):
    faultlens(login, *RUN, "--budget", "0", status=1)
    assert "no test 'test_typo'" in refusal(login, "mute", "test_typo")
    faultlens(login, "mute", "test_secret", status=0)
    assert faultlens(login, "mute").out == "test_login.py::test_secret\n"
    report = ranked(login)
    assert (report["suspects"], report["failing"][0]["muted"]) == ([], True)
    faultlens(login, "unmute", "test_secret", status=0)
    assert ranked(login)["suspects"]


def test_a_module_in_the_workspace_is_not_taken_for_pythons(tmp_path):
    write(tmp_path, {"argparse.py": "raise SystemExit(9)"})
    assert subprocess.check_output([*COMMAND, "--version"], cwd=tmp_path).startswith(b"faultlens ")


def test_every_setting_has_a_flag(tmp_path):
    usage = faultlens(tmp_path, "run", "--help", status=0).out
    missing = {f.encode_name for f in fields(Settings) if f"--{f.encode_name}" not in usage}
    assert missing == {"pytest-args", "run-on-save"}


def test_flags_override_the_project_settings(login):
    settings = '[tool.faultlens]\nranker = "dstar"\ntop = 1\npytest-args = ["-k", "secret"]\n'
    report = faultlens(write(login, {"pyproject.toml": settings}), *RUN, "--format", "json").json
    assert (report["ranker"], len(report["suspects"]), report["tests"]["passed"]) == ("dstar", 1, 0)
    assert len(faultlens(login, "rank", "--format", "json", "--top", "2").json["suspects"]) == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_tests_too(tmp_path, number):
    test = """
        import os, pathlib, time
        def test_slow():
            pathlib.Path("started").write_text(str(os.getpid()))
            os.rename("started", "pid")
            time.sleep(60)
    """
    process = subprocess.Popen(
        [*COMMAND, *RUN],
        cwd=write(tmp_path, {"test_slow.py": test}),
        stderr=subprocess.PIPE,
        text=True,
        # A shell has its background jobs ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (tmp_path / "pid").exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(number)
    assert process.communicate(timeout=20)[1].endswith("faultlens: Cancelled.\n")
    assert process.returncode == 2
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_a_terminal_gets_a_progress_bar_colours_and_values(login):
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm"}
    process = subprocess.Popen(
        [*COMMAND, *RUN, "--", "--tb=no", "-rN"],
        cwd=login,
        stdout=theirs,
        stderr=theirs,
        env=environment,
    )
    os.close(theirs)
    screen = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while piece := terminal.read(65536):
            screen += piece
    assert process.wait() == 1
    assert b"Ranking" in screen
    assert b"\x1b[1;36mlogin.py:" in screen
    assert b"HUNTER2" in screen


def test_nothing_heavy_is_imported_before_pytest_starts(login):
    script = """if True:
        import json, sys
        from faultlens.cli.main import main

        def heavy():
            return sorted({"networkx", "numpy", "pygls", "rich", "scipy"} & set(sys.modules))

        seen = []
        sys.addaudithook(lambda event, _: event == "subprocess.Popen" and seen.append(heavy()))
        main(sys.argv[1:])
        print(json.dumps([seen[0], heavy()]))
    """
    command = [sys.executable, "-c", script, *RUN, "--format", "json", "-o", os.devnull]
    at_start, at_end = json.loads(subprocess.check_output(command, cwd=login))
    assert at_start == []
    assert "numpy" in at_end
    assert "rich" not in at_end
