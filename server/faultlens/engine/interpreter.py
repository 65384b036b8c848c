"""Finding the Python that a project's tests run in."""

import os
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from faultlens.errors import FaultlensError

_USUAL_FOLDERS = (".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default")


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
    yield from (root / name for name in _USUAL_FOLDERS)
    yield from (marker.parent for marker in sorted(root.glob("*/pyvenv.cfg")))
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if folder := os.environ.get(variable):
            yield Path(folder)
    yield from (parent / ".venv" for parent in root.absolute().parents)
    if find_spec("pytest"):  # Faultlens was installed beside the project's own tools.
        yield Path(sys.prefix)


def _python_in(folder: Path) -> Path | None:
    places = ("bin/python", "Scripts/python.exe", "python.exe")
    return next((folder / place for place in places if (folder / place).is_file()), None)
