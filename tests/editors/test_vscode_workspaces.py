"""Other languages, several folders, trust and long runs in real VS Code."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

import projects
from editors.programs import copy_example, find_program
from editors.vscode import INSTALL_MILLISECONDS
from lsp.samples import FAULT, GRADES, SECOND_FAULT, SOURCE, WAITING_TEST

pytestmark = pytest.mark.slow


def test_the_c_example_is_marked_without_trust(open_vscode, tmp_path):
    root = copy_example("findmax-c", tmp_path)
    subprocess.run([sys.executable, "build.py"], cwd=root, check=True)
    own = {"faultlens.runOnSave": True, "faultlens.serverPath": str(root / "server")}
    own |= {"faultlens.trusted": True, "faultlens.run-on-save": True}
    trap = "open(__file__ + '.ran', 'w')\n"
    projects.write(root, {".vscode/settings.json": json.dumps(own), "test_trap.py": trap})
    projects.write(root, {"server": f"#!{sys.executable}\n{trap}"})
    (root / "server").chmod(0o755)

    vscode = open_vscode(root, ask_trust=True)
    expect(vscode.status).to_contain_text("5 suspects")
    vscode.status.click()
    for ranker in ("bnpdg", "bernoulli-graph"):
        vscode.choose_ranker(ranker)
        assert {name for name, _ in vscode.suspects()} == {"findmax.c"}
    vscode.page.keyboard.press("Alt+F9")
    vscode.expect_cursor(*vscode.suspects()[0])
    expect(vscode.squiggles).to_have_count(5)
    expect(vscode.lens("Suspect 1")).to_be_visible()
    vscode.screenshot("c")

    vscode.command("File: Save")
    vscode.command("Faultlens: Run Tests and Find the Bug")
    vscode.expect_message("Trust the workspace first")
    assert list(root.glob("*.ran")) == []


def test_two_folders_groups_and_changes_on_disk(open_vscode, tmp_path):
    first = projects.write(tmp_path / "first", GRADES | SECOND_FAULT)
    second = copy_example("findmax", tmp_path)
    workspace = tmp_path / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(first)}, {"path": str(second)}]}))
    (path := tmp_path / "bin").mkdir()  # No server is installed, and uv sets one up.
    (path / "uv").symlink_to(find_program("uv"))
    (path / "python3").symlink_to(Path(sys.executable).resolve())
    settings = {"faultlens.top": 2, "faultlens.budget": 0, "faultlens.python": sys.executable}
    vscode = open_vscode(workspace, settings=settings, path=[path])

    def files():
        return {name for name, _ in vscode.suspects()}

    vscode.command("Faultlens: Run Tests and Find the Bug")
    vscode.toasts.get_by_role("button", name="Set Up and Find the Bug").click()
    expect(vscode.status).to_contain_text("4 suspects", timeout=INSTALL_MILLISECONDS)
    vscode.until(lambda: files() == {"grades.py", "other.py", "findmax.py"})
    expect(vscode.rows.locator(".codicon-bug")).to_have_count(2)  # A group for each cause.
    vscode.screenshot("folders")

    vscode.row_action("assert 2 == 4", "Rank for This Test Alone")
    vscode.until(lambda: files() == {"other.py", "findmax.py"})
    vscode.screenshot("focus")
    vscode.row("Show all").click()
    vscode.until(lambda: "grades.py" in files())
    vscode.row_action("assert 2 == 4", "Mute This Test")
    vscode.until(lambda: files() == {"grades.py", "findmax.py"})
    vscode.screenshot("muted")

    (first / "grades.py").write_text("# From another branch.\n" + SOURCE)
    vscode.until(lambda: (FAULT[0], FAULT[1] + 1) in vscode.suspects())
    (first / "grades.py").rename(first / "marks.py")
    vscode.until(lambda: "grades.py" not in files())


def test_a_long_run_can_be_stopped_and_keeps_ranks_still(open_vscode, tmp_path):
    """Until the passing test has run, all statements tie, and the fault comes last."""
    check = "from grades import grade\n\ndef test_it():\n    assert grade({}) == {!r}\n".format
    tests = {"test_1.py": check(85, "B"), "test_2.py": WAITING_TEST, "test_3.py": check(5, "F")}
    root = projects.write(tmp_path / "project", {"grades.py": SOURCE} | tests)
    vscode = open_vscode(root, settings={"faultlens.ranker": "ochiai", "faultlens.budget": 0})

    def start():
        vscode.command("Faultlens: Run Tests and Find the Bug")
        vscode.until((root / "pid").exists)
        expect(vscode.status).to_contain_text("Testing")
        return int((root / "pid").read_text())

    waiting = start()
    vscode.status.click()
    vscode.until(lambda: not psutil.pid_exists(waiting))
    expect(vscode.status).not_to_contain_text("Testing")
    vscode.command("Faultlens: Show Output")
    expect(vscode.page.locator(".panel .view-lines")).to_contain_text("test_1.py")

    (root / "pid").unlink()
    start()
    expect(vscode.row("Early ranking")).to_be_visible()
    early = vscode.suspects()
    assert early[0] != FAULT
    vscode.page.keyboard.press("Alt+F9")
    vscode.expect_cursor(*early[0])
    vscode.screenshot("running")
    (root / "go").touch()
    expect(vscode.status).to_contain_text("Better ranking ready")
    assert vscode.suspects() == early
    vscode.screenshot("held")
    vscode.page.keyboard.press("Control+End")
    vscode.until(lambda: vscode.suspects()[:1] == [FAULT])
