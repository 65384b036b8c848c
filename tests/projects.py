"""Small projects for tests, written inline and run through the real engine."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

from faultlens.engine.running import run_tests
from faultlens.engine.settings import Settings
from faultlens.store.runs import load_run

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
_INTERPRETERS = Path(os.environ.get("FAULTLENS_INTERPRETERS") or _CACHE / "faultlens-interpreters")
_PLUGIN = Path(__file__).parent.parent / "benchmarks" / "plugin"
# This interpreter for the quick tests, and the others for the slow ones.
PYTHONS = [
    "current",
    *(
        pytest.param(name, marks=pytest.mark.slow)
        for name in ("py3.9-pytest7", "py3.11-pytest8", "py3.13-pytest9", "py3.15-pytest9")
    ),
]


@pytest.fixture(scope="module", autouse=True)
def only_the_plugins_asked_for():
    """Those that this project's own tests use would double the time of every run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        path.write_bytes(textwrap.dedent(content).lstrip("\n").encode() if is_text else content)
    return root


def run(root, *pytest_args, **settings):
    """Run the project's tests in this interpreter, by default with no refining."""
    chosen = {"python": sys.executable, "budget": 0, "top": 1000} | settings
    return run_tests(root, Settings(pytest_args=pytest_args, **chosen))


def interpreter(name):
    python = sys.executable if name == "current" else _INTERPRETERS / name / "bin" / "python"
    assert Path(python).exists(), f"{python} is missing: run .ci/interpreters"
    return str(python)


class Recorded:
    """A project's run as it was stored, looked up by test name and source text."""

    def __init__(self, root, *pytest_args, **settings):
        self.report = run(root, *pytest_args, **{"ranker": "ochiai"} | settings)
        self.run = load_run(root)
        self.program = self.run.program
        self.verdicts = {test.name: test.verdict for test in self.run.tests}
        self.notes = "\n".join(self.run.notes)

    def __getitem__(self, ending):
        [test] = [test for test in self.run.tests if test.name.endswith(ending)]
        return test

    def texts(self, statements):
        return [self.program.source(statement).strip() for statement in statements.tolist()]

    def covered(self, ending):
        return set(self.texts(self[ending].trace.covered))

    def order(self, ending):
        return self.texts(self[ending].trace.steps)

    @property
    def suspects(self):
        lines = {path: text.split("\n") for path, text in self.report.sources.items()}
        return [lines[s.span.path][s.span.line - 1].strip() for s in self.report.suspects]


def plain_verdicts(root, *pytest_args, python=sys.executable):
    """What pytest says without Faultlens. It leaves nothing in the project."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "verdicts.json")
        variables = {"PLAIN_VERDICTS": str(file), "PYTHONPATH": str(_PLUGIN)}
        options = ["-p", "plain_verdicts", "-o", f"cache_dir={scratch}", *pytest_args]
        done = subprocess.run(
            [python, "-m", "pytest", *options],
            cwd=root,
            env=os.environ | variables | {"PYTHONDONTWRITEBYTECODE": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert file.exists(), done.stdout + done.stderr
        return json.loads(file.read_text(encoding="utf-8"))
