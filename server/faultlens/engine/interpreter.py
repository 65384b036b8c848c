"""Finding the Python that a project's tests run in."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from faultlens.errors import FaultlensError

_USUAL_FOLDERS = (".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default")
# Tools that keep an environment outside the project: their file, and how to ask them where.
_MANAGERS = (
    ("poetry.lock", ("poetry", "env", "info", "--path")),
    ("Pipfile", ("pipenv", "--venv")),
)
_CONDA_NAME = re.compile(r"""^name:\s*["']?([\w.-]+)""", re.MULTILINE)


def find_interpreter(root: Path, configured: str | None) -> Path:
    if configured:
        named = Path(configured).expanduser()
        found = _python_in(root / named) or shutil.which(root / named) or shutil.which(named)
        if found is None:
            raise FaultlensError(
                f"There is no Python interpreter at {configured}.", "no-interpreter"
            )
        return Path(found).absolute()
    for folder in _environments(root):
        if python := _python_in(folder):
            return python.absolute()
    on_path = shutil.which("python") or shutil.which("python3")
    if on_path is None:
        raise FaultlensError(
            "No Python interpreter was found for this project. "
            "Create a .venv in it, or name one with --python.",
            "no-interpreter",
        )
    return Path(on_path).absolute()


def _environments(root: Path) -> Iterator[Path]:
    """From the most to the least particular to this project."""
    if folder := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield root / folder
    yield from (root / name for name in _USUAL_FOLDERS)
    yield from (marker.parent for marker in sorted(root.glob("*/pyvenv.cfg")))
    if folder := os.environ.get("VIRTUAL_ENV"):
        yield Path(folder)
    yield from _managed(root)
    yield from _named_in_conda(root)
    yield from (parent / ".venv" for parent in root.absolute().parents)
    yield from _chosen_in_pyenv(root)
    if folder := os.environ.get("CONDA_PREFIX"):
        yield Path(folder)
    if find_spec("pytest"):  # Faultlens was installed beside the project's own tools.
        yield Path(sys.prefix)


def _managed(root: Path) -> Iterator[Path]:
    for marker, (tool, *words) in _MANAGERS:
        if (root / marker).exists() and (program := shutil.which(tool)):
            with suppress(OSError, subprocess.SubprocessError):
                answer = subprocess.check_output(
                    [program, *words],
                    cwd=root,
                    stdin=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    timeout=20,
                )
                yield Path(os.fsdecode(answer.strip()))


def _named_in_conda(root: Path) -> Iterator[Path]:
    for name in _CONDA_NAME.findall(_text(root / "environment.yml")):
        known = map(Path, _text(Path.home() / ".conda/environments.txt").splitlines())
        yield from (folder for folder in known if folder.name == name)


def _chosen_in_pyenv(root: Path) -> Iterator[Path]:
    versions = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv", "versions")
    for name in _text(root / ".python-version").split()[:1]:
        # uv reads the same file, and there it names no environment.
        folder = versions / Path(name).name
        if any(folder.glob("lib/*/site-packages/pytest")):
            yield folder


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _python_in(folder: Path) -> Path | None:
    places = ("bin/python", "Scripts/python.exe", "python.exe")
    return next((folder / place for place in places if (folder / place).is_file()), None)
