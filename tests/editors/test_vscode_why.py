"""Reasons, values, the Why panel, edits and debugging in real VS Code."""

import re
import sys
import venv

import pytest
from playwright.sync_api import expect

import projects
from editors.standins import debugger_extension, python_extension

pytestmark = pytest.mark.slow

MARKUP = "<img src=x> **[a](command:faultlens.clear)** $(zap)"
PROJECT = {
    "prices.py": """
        def discount(name, quantity):
            if "😀" != name and quantity > 12:
                return 10
            return 0


        def price(name, quantity):
            percent = discount(name, quantity)
            return quantity * (100 - percent)
    """,
    "test_prices.py": f"""
        import pytest
        from prices import price

        @pytest.mark.parametrize("quantity", [13, 20])
        def test_others(quantity):
            assert price("tea", quantity) == quantity * 90

        @pytest.mark.parametrize("name", [{MARKUP!r}])
        def test_a_dozen(name):
            assert price(name, 12) == 1080
    """,
}


def run_and_go_to_the_fault(vscode):
    vscode.command("Faultlens: Run Tests and Find the Bug")
    vscode.wait_for_ranking()
    vscode.row("prices.py:2").click()
    vscode.expect_cursor("prices.py", 2)


def test_the_reasons_lead_to_a_fix(open_vscode, tmp_path):
    root = projects.write(tmp_path / "my prójèct", PROJECT)
    vscode = open_vscode(root)
    page = vscode.page
    run_and_go_to_the_fault(vscode)

    hinted = page.locator(".view-line", has_text=re.compile(r"12:.*quantity\s=\s12"))
    expect(hinted).to_be_visible()
    vscode.command("Show or Focus Hover")
    hover = page.locator(".monaco-hover").filter(has_text="in the failing run")
    expect(hover).to_contain_text("test_prices.py(10")  # The chain, as related information.
    expect(hover.locator("code", has_text="<img src=x>").first).to_be_attached()
    expect(hover.locator("img, a[data-href*='faultlens.clear']")).to_have_count(0)
    vscode.screenshot("hover")
    page.keyboard.press("Escape")

    vscode.lens_of("prices.py:2", "Suspect").click()
    nodes = vscode.why.locator("button.node")
    expect(nodes.first).to_contain_text("quantity > 12")
    expect(vscode.why.locator(".divergence")).to_be_visible()
    expect(vscode.why.locator("main")).to_contain_text("<img src=x>")
    expect(vscode.why.locator("img")).to_have_count(0)
    policy = vscode.why.locator("meta[http-equiv='Content-Security-Policy']")
    expect(policy).to_have_attribute("content", re.compile("^default-src 'none'"))
    for theme in ("Light Modern", "Dark High Contrast", "Dark Modern"):
        vscode.command("Preferences: Color Theme")
        vscode.pick(theme)
        vscode.until(lambda: edge_widths(page))
        page.wait_for_timeout(500)
        vscode.screenshot(theme.lower().replace(" ", "-"))
    vscode.why.locator(".check").click()
    vscode.expect_cursor("test_prices.py", 10)
    vscode.command("View: Close All Editors")

    vscode.row("prices.py:2").click()
    vscode.lens_of("prices.py:2", "Debug").click()  # With no debugger extension, this is pdb.
    terminal = page.locator(".xterm-rows")
    expect(terminal).to_contain_text("(2)discount()")
    page.keyboard.type("p quantity * 1001\n")
    expect(terminal).to_contain_text("12012")
    vscode.screenshot("pdb")
    vscode.command("Terminal: Kill All Terminals")

    vscode.lens_of("prices.py:2", "Test").click()
    expect(page.locator(".tab.active")).to_contain_text("test_prices.py")

    vscode.row("prices.py:2").click()
    vscode.lens_of("prices.py:2", "Try an edit").click()
    expect(page.locator(".monaco-diff-editor .line-insert").first).to_be_attached()
    vscode.expect_message("does not prove the edit right")
    vscode.screenshot("preview")
    vscode.button("Apply This Edit").click()
    vscode.until(lambda: ("prices.py", 2) not in vscode.suspects())
    expect(page.locator(".monaco-diff-editor")).to_have_count(0)
    vscode.command("Faultlens: Run Tests and Find the Bug")
    expect(vscode.status).to_contain_text("All green")


def edge_widths(page):
    """Of the highlights whose edge can be seen in the present theme."""
    edges = page.locator(".view-overlays .cdr[class*='TextEditorDecorationType']").evaluate_all(
        "all => all.map(getComputedStyle).map(s => [s.borderLeftWidth, s.borderLeftColor])"
    )
    return {width for width, color in edges if width != "0px" and not color.endswith(", 0)")}


def test_with_the_python_extensions(open_vscode, tmp_path):
    venv.create(bare := tmp_path / "bare")
    extensions = [
        python_extension(tmp_path, [bare / "bin/python", sys.executable]),
        debugger_extension(tmp_path),
    ]
    vscode = open_vscode(projects.write(tmp_path / "project", PROJECT), extensions)
    vscode.command("Faultlens: Run Tests and Find the Bug")
    vscode.expect_message(str(bare))
    vscode.screenshot("no-pytest")
    vscode.button("Choose Interpreter").click()
    vscode.expect_message("Interpreter selected")

    run_and_go_to_the_fault(vscode)
    vscode.lens_of("prices.py:2", "Debug").click()
    variables = vscode.page.locator(".debug-variables")
    expect(variables).to_contain_text(re.compile(r"quantity\s*=\s*12"))
    vscode.expect_cursor("prices.py", 2)
    vscode.screenshot("debugging")
    vscode.command("Debug: Stop")
    breakpoints = vscode.page.locator(".glyph-margin-widgets [class*='debug-breakpoint']")
    expect(breakpoints).to_have_count(0)
