import contextlib
import os
import subprocess
import sys

import pytest

from editors.programs import REPOSITORY, find_program
from editors.vscode import launch


@pytest.fixture(scope="session")
def vsix(tmp_path_factory):
    path = tmp_path_factory.mktemp("vsix") / "faultlens.vsix"
    subprocess.run(
        [find_program("node"), "build.mjs", path],
        cwd=REPOSITORY / "client-vscode",
        env=os.environ | {"PYTHON": sys.executable},
        check=True,
    )
    return path


@pytest.fixture
def open_vscode(vsix, tmp_path, request):
    """Opens a folder in a VS Code that has never been used, and has the extension installed."""
    with contextlib.ExitStack() as stack:

        def open_folder(folder, extensions=(), **options):
            home = tmp_path / "vscode"
            editor = stack.enter_context(launch(home, folder, [vsix, *extensions], **options))
            stack.callback(editor.screenshot, f"{request.node.name}-end")
            return editor

        yield open_folder
