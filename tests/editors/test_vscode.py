"""The main job in real VS Code, from a fresh install to a green suite."""

import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from editors.programs import copy_example
from editors.vscode import INSTALL_MILLISECONDS

pytestmark = pytest.mark.slow

FAULT = ("discounts.py", 13)
FIX = "if quantity >= minimum:"


def test_a_first_time_user_finds_and_fixes_the_bug(open_vscode, tmp_path):
    shop = copy_example("shop", tmp_path)
    (shop / ".venv").symlink_to(sys.prefix)
    (path := tmp_path / "bin").mkdir()
    vscode = open_vscode(shop, path=[path])

    vscode.command("Welcome: Open Walkthrough")
    vscode.pick("Find a bug with Faultlens")
    expect(vscode.page.locator(".getting-started-step")).to_have_count(3)
    vscode.screenshot("walkthrough")

    vscode.page.get_by_role("tab", name="Faultlens").first.click()
    vscode.button("Set Up and Find the Bug").click()
    vscode.expect_message("needs Python 3.11 or later")
    vscode.screenshot("no-python")
    (path / "python3").symlink_to(Path(sys.executable).resolve())
    vscode.button("Try Again").click()
    vscode.expect_message("Setting up Faultlens")
    vscode.screenshot("setting-up")
    run = vscode.page.locator(".sidebar").get_by_role("button", name="Find the Bug", exact=True)
    run.click(timeout=INSTALL_MILLISECONDS)
    vscode.wait_for_ranking()
    assert FAULT in vscode.suspects()
    expect(vscode.row("test_a_dozen_gets_ten_percent_off")).to_be_visible()

    vscode.row("discounts.py:13").click()
    vscode.expect_cursor(*FAULT)
    vscode.replace_line(FIX)
    vscode.command("Faultlens: Run Tests and Find the Bug")
    expect(vscode.status).to_contain_text("All green")
    expect(vscode.squiggles).to_have_count(0)
    expect(vscode.lenses).to_have_count(0)
    expect(vscode.row("No test fails")).to_be_visible()


def test_stepping_ranking_dismissing_and_editing(open_vscode, tmp_path):
    shop = copy_example("shop", tmp_path)
    vscode = open_vscode(shop)
    page = vscode.page
    vscode.command("Faultlens: Run Tests and Find the Bug")
    vscode.wait_for_ranking()
    suspects = vscode.suspects()
    assert len(suspects) == 5

    for place in suspects:
        page.keyboard.press("Alt+F9")
        vscode.expect_cursor(*place)
    page.keyboard.press("Shift+Alt+F9")
    vscode.expect_cursor(*suspects[-2])
    vscode.command("View: Focus Problems")
    problems = page.locator(".markers-panel .monaco-list-row").filter(has_text="Suspect")
    expect(problems.filter(has_text="Suspect 1")).to_contain_text("faultlens")
    vscode.screenshot("problems")
    vscode.command("View: Toggle Panel Visibility")

    vscode.choose_ranker("ochiai")
    by_ochiai = vscode.suspects()
    vscode.row(f"{by_ochiai[0][0]}:{by_ochiai[0][1]}").click()
    vscode.expect_cursor(*by_ochiai[0])
    expect(vscode.lens("Suspect 1: Run by the failing test")).to_be_visible()
    expect(vscode.squiggles.first).to_be_attached()
    vscode.command("Faultlens: Not This Line")
    vscode.until(lambda: vscode.suspects()[:4] == by_ochiai[1:] and len(vscode.suspects()) == 5)
    expect(vscode.row("Set aside")).to_be_visible()
    vscode.screenshot("dismissed")
    vscode.button("Undo").click()
    vscode.until(lambda: vscode.suspects() == by_ochiai)
    vscode.choose_ranker("fused")
    vscode.command("Faultlens: Re-rank")
    vscode.until(lambda: vscode.suspects() == suspects)

    vscode.go_to("discounts.py", 2)
    page.keyboard.press("Enter")
    vscode.until(lambda: ("discounts.py", 14) in vscode.suspects())
    expect(vscode.status).to_contain_text("Stale")
    vscode.screenshot("stale")
    vscode.go_to("discounts.py", 14)
    vscode.replace_line(FIX)
    vscode.until(lambda: ("discounts.py", 14) not in vscode.suspects())

    vscode.command("Faultlens: Toggle Run on Save")
    vscode.expect_message("Run on save is on")
    vscode.command("File: Save All Files")
    expect(vscode.status).to_contain_text("All green")
    expect(vscode.squiggles).to_have_count(0)
    vscode.command("Faultlens: Clear Results")
    expect(vscode.button("Find the Bug")).to_be_visible()
