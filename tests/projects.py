"""Small projects for tests, written inline and run through the real engine."""

import sys
import textwrap

from faultlens.engine.running import run_tests
from faultlens.engine.settings import Settings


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
