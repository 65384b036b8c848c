"""Runs that cannot give a ranking end in a plain message or a sensible result."""

import sys
import threading
import venv

import pytest

from faultlens.engine.interpreter import find_interpreter
from faultlens.engine.observer import Observer
from faultlens.engine.running import run_tests
from faultlens.engine.settings import Settings
from faultlens.errors import CancelledError, FaultlensError
from faultlens.store.runs import load_run
from projects import Recorded, only_the_plugins_asked_for, run, write  # noqa: F401

LIBRARY = {"lib.py": "def one():\n    return 1\n"}


def refusal(root, *arguments, **settings):
    with pytest.raises(FaultlensError) as caught:
        run(root, *arguments, **settings)
    assert load_run(root) is None
    return caught.value.code, str(caught.value)


def test_no_interpreter(tmp_path):
    expected = "no-interpreter", "There is no Python interpreter at missing/python."
    assert refusal(tmp_path, python="missing/python") == expected


def test_an_interpreter_that_cannot_start(tmp_path):
    write(tmp_path, {".venv/bin/python": "not a program"})
    assert refusal(tmp_path, python=None)[0] == "no-interpreter"


def test_no_pytest(tmp_path):
    venv.create(tmp_path / ".venv")
    code, message = refusal(tmp_path, python=None)
    assert code == "no-pytest" and str(tmp_path / ".venv") in message


@pytest.mark.parametrize(
    ("files", "arguments", "code", "words"),
    [
        ({}, [], "no-tests", "no tests"),
        ({"test_a.py": "import pytest\ndef test(): pytest.skip()"}, [], "no-tests", "skipped"),
        (
            {"test_a.py": "import absent"},
            [],
            "collection-error",
            ":\n  test_a.py:1\nModuleNotFoundError",
        ),
        ({"test_a.py": "def test(:"}, [], "collection-error", 'test_a.py:\n  File "'),
        ({"conftest.py": "1 / 0"}, [], "collection-error", "ZeroDivisionError"),
        ({}, ["--unheard-of"], "pytest-error", "--unheard-of"),
        ({"test_a.py": "def test(): pass"}, ["--collect-only"], "no-tests", "no tests"),
        ({"conftest.py": "import os; os._exit(0)"}, [], "pytest-error", "could not run"),
    ],
)
def test_nothing_to_rank(tmp_path, files, arguments, code, words):
    found, message = refusal(write(tmp_path, LIBRARY | files), *arguments)
    assert found == code and words in message


def test_a_file_that_cannot_be_collected_does_not_stop_the_others(tmp_path):
    files = {"test_a.py": "import absent", "test_b.py": "import lib\ndef test(): lib.one()"}
    report = run(write(tmp_path, LIBRARY | files))
    assert (report.tests.passed, report.tests.failed) == (1, 1)
    assert report.notes[0].startswith("pytest could not collect test_a.py.")


def test_no_failing_test(tmp_path):
    report = run(write(tmp_path, LIBRARY | {"test_a.py": "import lib\ndef test(): lib.one()"}))
    assert (report.tests.passed, report.tests.failed, report.suspects) == (1, 0, ())


def test_no_passing_test(tmp_path):
    files = LIBRARY | {"test_a.py": "import lib\ndef test(): assert lib.one() == 2"}
    assert "return 1" in Recorded(write(tmp_path, files), ranker="fused").suspects


def test_tests_that_load_no_project_code(tmp_path):
    report = run(write(tmp_path, {"test_a.py": "def test(): assert False"}))
    assert report.tests.failed == 1 and not report.suspects
    assert "no code from this folder" in " ".join(report.notes)


def test_cancelling_keeps_the_last_results(tmp_path):
    write(tmp_path, {"test_a.py": "import time\ndef test(): time.sleep(60)"})
    cancel = threading.Event()
    observer = Observer(lambda now: now.stage == "testing" and cancel.set(), cancel=cancel)
    with pytest.raises(CancelledError):
        run_tests(tmp_path, Settings(python=sys.executable), observer)
    assert load_run(tmp_path) is None and not list(tmp_path.glob(".faultlens/cache/run-*"))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"project/.venv/bin/python": ""}, "project/.venv/bin/python"),
        ({"project/venv/Scripts/python.exe": ""}, "project/venv/Scripts/python.exe"),
        ({"project/odd/pyvenv.cfg": "", "project/odd/bin/python": ""}, "project/odd/bin/python"),
        ({".venv/bin/python": ""}, ".venv/bin/python"),
        (
            {"project/poetry.lock": "", "bin/poetry": "#!/bin/sh\necho HOME/p", "p/bin/python": ""},
            "p/bin/python",
        ),
        (
            {
                "project/environment.yml": "name: lab\n",
                ".conda/environments.txt": "HOME/envs/other\nHOME/envs/lab\n",
                "envs/lab/bin/python": "",
                "envs/other/bin/python": "",
            },
            "envs/lab/bin/python",
        ),
        (
            {
                "project/.python-version": "3.12.1\n",
                ".pyenv/versions/3.12.1/bin/python": "",
                ".pyenv/versions/3.12.1/lib/python3.12/site-packages/pytest/__init__.py": "",
            },
            ".pyenv/versions/3.12.1/bin/python",
        ),
    ],
)
def test_finding_the_interpreter(tmp_path, monkeypatch, files, expected):
    write(tmp_path, {name: text.replace("HOME", str(tmp_path)) for name, text in files.items()})
    for name in files:
        (tmp_path / name).chmod(0o755)
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "UV_PROJECT_ENVIRONMENT"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert find_interpreter(tmp_path / "project", None) == tmp_path / expected
