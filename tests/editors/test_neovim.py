"""The set-up in docs/neovim.md, in real Neovim."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import projects
from editors.programs import REPOSITORY, SCRIPTS, find_program
from lsp.samples import GRADES

pytestmark = pytest.mark.slow


def test_the_documented_set_up(tmp_path):
    [set_up] = re.findall(r"```lua\n(.*?)```", (REPOSITORY / "docs/neovim.md").read_text(), re.S)
    assert len(set_up.splitlines()) <= 10
    (tmp_path / "init.lua").write_text(set_up)
    root = projects.write(tmp_path / "my prójèct", GRADES | {"pyproject.toml": ""})
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    script = Path(__file__).with_name("neovim_session.lua")
    done = subprocess.run(
        [find_program("nvim"), "--headless", "-u", tmp_path / "init.lua", "-l", script],
        cwd=root,
        env=os.environ | homes | {"PATH": SCRIPTS},
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["encoding"] == "utf-8"
    assert seen["underlined"] == 'return "C😀é"'
    assert seen["lens"].startswith("Suspect")
    assert "test_b" in seen["hover"]
    assert seen["visited"] == seen["ranked"]
    assert "Not this line" in seen["actions"]
    assert seen["line_after_insertion"] == 6
