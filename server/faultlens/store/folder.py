"""The `.faultlens/` folder, and safe access to the files in it."""

import os
import tempfile
import time
from pathlib import Path, PurePosixPath, PureWindowsPath

from faultlens.errors import FaultlensError

FOLDER = ".faultlens"
_RETRY_SECONDS = (0.01, 0.05, 0.2, 0.5)


def inside(root: Path, path: str) -> Path:
    """Join a path from a data file to the workspace, refusing one that leads outside it."""
    joined = root / path
    plain = not ("\0" in path or PureWindowsPath(path).anchor or ".." in PurePosixPath(path).parts)
    if not plain or not joined.resolve().is_relative_to(root.resolve()):
        raise FaultlensError(f"The path {path!r} leads outside the workspace.", "unsafe-path")
    return joined


def store_path(root: Path, *parts: str) -> Path:
    """A path in the store. `cache/` holds what a run can make again; `user/` is kept."""
    return inside(root, "/".join((FOLDER, *parts)))


def make_folder(root: Path, *parts: str) -> Path:
    """Create a folder in the store, which only its owner can read and git ignores."""
    folder = store_path(root, *parts)
    try:
        store_path(root).mkdir(mode=0o700, exist_ok=True)
        store_path(root).chmod(0o700)
        if not (ignore := store_path(root, ".gitignore")).exists():
            ignore.write_text("*\n", encoding="utf-8")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise FaultlensError(f"Cannot create {folder}: {error.strerror}.", "store-write") from error
    return folder


def write_atomically(root: Path, *parts: str, data: bytes) -> None:
    """Replace a file in the store, so that readers see all of the old one or all of the new."""
    target = make_folder(root, *parts[:-1]) / parts[-1]
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".writing-") as scratch:
            partial = Path(scratch, target.name)
            partial.write_bytes(data)
            partial.chmod(0o600)
            _replace(partial, target)
    except OSError as error:
        raise FaultlensError(f"Cannot write {target}: {error.strerror}.", "store-write") from error


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while another process is reading the target."""
    for pause in _RETRY_SECONDS:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)
