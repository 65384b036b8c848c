"""Real VS Code (code-server) in headless Chromium, driven as a user would drive it."""

import contextlib
import json
import os
import re
import subprocess
import time
from pathlib import Path
from urllib.parse import quote

import psutil
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect, sync_playwright

from editors.programs import SCRIPTS, find_program

SECONDS = 90
INSTALL_MILLISECONDS = 400_000
_SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.tips.enabled": False,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.autoIndent": "none",
    "editor.quickSuggestions": {"other": "off"},
    "files.autoSave": "off",
    "git.enabled": False,
    "extensions.ignoreRecommendations": True,
    "security.workspace.trust.startupPrompt": "never",
    "terminal.integrated.gpuAcceleration": "off",
}


class VSCode:
    def __init__(self, page, home):
        self.page, self._home = page, home
        self.status = page.locator('[id="faultlens.faultlens.faultlens"]')
        self.rows = page.locator(".sidebar .monaco-list-row")
        self.lenses = page.locator(".codelens-decoration a")
        self.squiggles = page.locator(".squiggly-warning, .squiggly-info")
        self.toasts = page.locator(".notification-toast")
        self.why = page.frame_locator("iframe.webview.ready").frame_locator("#active-frame")

    def command(self, title):
        def is_offered():
            # An open palette does not learn of commands that an extension adds meanwhile.
            self.page.keyboard.press("F1")
            self.page.locator(".quick-input-box input").fill(f">{title}")
            with contextlib.suppress(PlaywrightTimeoutError):
                self._choice(title).wait_for(timeout=2000)
                return True
            self.page.keyboard.press("Escape")
            return False

        self.until(is_offered)
        self._choice(title).click()

    def pick(self, typed, label=None):
        self.page.locator(".quick-input-box input").fill(typed)
        self._choice(label or typed).click()

    def _choice(self, label):
        return self.page.locator(".quick-input-list .monaco-list-row", has_text=label).first

    def go_to(self, name, line):
        self.page.keyboard.press("F1")
        self.pick(f"{name}:{line}", name)
        self.expect_cursor(name, line)

    def expect_cursor(self, name, line):
        expect(self.page.locator(".editor-group-container.active .tab.active")).to_contain_text(
            name
        )
        expect(self.page.locator('[id="status.editor.selection"]')).to_contain_text(f"Ln {line},")

    def expect_message(self, text):
        expect(self.toasts.filter(has_text=text).first).to_be_visible()

    def replace_line(self, text):
        for key in ("End", "Shift+Home"):
            self.page.keyboard.press(key)
        self.page.keyboard.insert_text(text)

    def row(self, text):
        return self.rows.filter(has_text=text).first

    def row_action(self, text, action):
        self.row(text).hover()
        self.row(text).get_by_role("button", name=action).click()

    def lens(self, text):
        return self.lenses.filter(has_text=text).first

    def lens_of(self, place, text):
        """One of the lenses above the suspect at a place such as "a.py:2"."""
        rank = self.row(place).text_content().split(".")[0]
        line = self.page.locator(".codelens-decoration", has_text=f"Suspect {rank}")
        return line.locator("a", has_text=re.compile(f"^{text}"))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).first

    def suspects(self):
        """The file and line of each suspect in the view, from the top."""
        # In one step, since the view may be redrawn between two.
        rows = self.page.evaluate(
            """[...document.querySelectorAll(".sidebar .monaco-list-row")]
                .filter(row => row.querySelector('[class*="codicon-circle"]'))
                .map(row => [+row.dataset.index, row.querySelector(".label-name").textContent])"""
        )
        found = (re.search(r"(\w+\.\w+):(\d+)", text) for _, text in sorted(rows))
        return [(match[1], int(match[2])) for match in found]

    def wait_for_ranking(self):
        """The view is redrawn a moment after the status bar, and may still hold early results."""
        expect(self.status).to_contain_text("suspects")
        expect(self.row("Ranked by")).to_be_visible()

    def choose_ranker(self, name):
        self.command("Faultlens: Choose Ranker")
        expect(self.page.locator(".quick-input-title")).to_have_text("Rank with")
        self.pick(name)
        expect(self.row(f"Ranked by {name}")).to_be_visible()

    def until(self, condition):
        deadline = time.monotonic() + SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline, "It never happened."
            self.page.wait_for_timeout(50)
        return result

    def screenshot(self, name):
        folder = Path(os.environ.get("FAULTLENS_SCREENSHOTS", self._home))
        self.page.screenshot(path=folder / f"{name}.png")


@contextlib.contextmanager
def launch(home, target, extensions, *, path=(SCRIPTS,), settings=None, ask_trust=False, scale=1):
    """Open a folder or a .code-workspace file. `path` replaces the PATH."""
    (home / "User").mkdir(parents=True, exist_ok=True)
    (home / "User/settings.json").write_text(json.dumps(_SETTINGS | (settings or {})))
    prefix = find_program("code-server").resolve().parents[1]
    command = [prefix / "bin/node", prefix / "share/code-server/out/node/entry.js"]
    command += ["--config", home / "config.yaml", "--user-data-dir", home]
    command += ["--extensions-dir", home / "extensions"]
    environment = os.environ | {
        "PATH": os.pathsep.join(map(str, path)),
        "EXTENSIONS_GALLERY": "{}",
        "UV_PYTHON_DOWNLOADS": "never",
        "VSCODE_CLI": "1",  # Or it would take the PATH from a login shell.
    }
    environment.pop("VIRTUAL_ENV", None)
    installs = [word for vsix in extensions for word in ("--install-extension", vsix)]
    subprocess.run([*command, *installs], env=environment, check=True)

    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry"]
    command += ["--disable-update-check", "--disable-proxy"]
    command += [] if ask_trust else ["--disable-workspace-trust"]
    with _serving(command, environment, home / "log.txt") as address, sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=find_program("chromium"),
            args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = browser.new_page(viewport={"width": 1400, "height": 800}, device_scale_factor=scale)
        page.set_default_timeout(SECONDS * 1000)
        expect.set_options(timeout=SECONDS * 1000)
        page.goto(f"{address}?{'folder' if target.is_dir() else 'workspace'}={quote(str(target))}")
        page.locator(".explorer-folders-view .monaco-list-row").first.wait_for()
        yield VSCode(page, home)
        browser.close()


@contextlib.contextmanager
def _serving(command, environment, log):
    with log.open("w") as output:
        server = psutil.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + SECONDS
        while not (address := re.search(r"http://127\.0\.0\.1:[1-9]\d*/", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield address[0]
    finally:
        for process in (*server.children(recursive=True), server):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()
