"""The package works away from the checkout, with only what it declares."""

import json
import os
import subprocess
import sys

import pytest

from commands import REPOSITORY, copy_example

pytestmark = pytest.mark.slow


def call(*command, cwd, status=0):
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done.stdout


def install(folder, requirement):
    call("uv", "venv", "--quiet", "--python", sys.executable, folder, cwd=folder.parent)
    call("uv", "pip", "install", "--quiet", "--python", folder, requirement, cwd=folder.parent)
    return folder / "bin"


def wheel(folder):
    # This makes the wheel from the source distribution, which checks that one too.
    call("uv", "build", "--quiet", "--out-dir", folder, REPOSITORY, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(_folder):
    return f"git+{REPOSITORY.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_main_job(tmp_path, source):
    tools = install(tmp_path / "tool", source(tmp_path))
    root = copy_example("shop", tmp_path)
    install(root / ".venv", "pytest")

    output = call(tools / "faultlens", "run", "--format", "json", cwd=root, status=1)
    report = json.loads(output)
    assert report["tests"] == {"failed": 1, "passed": 15, "skipped": 0}
    assert "src/shop/discounts.py" in [suspect["path"] for suspect in report["suspects"]]
    module = (tools / "python", "-m", "faultlens")
    assert "<style>:root" in call(*module, "rank", "--format", "html", cwd=root, status=1)
    assert "discounts.py" in call(*module, "rank", "--ranker", "bnpdg", cwd=root, status=1)
