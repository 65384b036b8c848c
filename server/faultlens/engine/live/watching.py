"""Noticing that something on disk has changed."""

from pathlib import Path
from typing import NamedTuple

from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.store.dismissals import dismissals_path


class Stamp(NamedTuple):
    """It changes whenever ranking again may give something new."""

    run: object = None
    project: object = None
    dismissals: object = None


def file_stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size


def workspace_stamp(root: Path, settings: Settings) -> Stamp:
    from faultlens.engine import stored  # It imports numpy, which `initialize` can do without.

    project = file_stamp(root / "pyproject.toml")
    try:
        return Stamp(stored.stamp(root, settings), project, file_stamp(dismissals_path(root)))
    except (FaultlensError, OSError) as error:
        return Stamp(str(error), project)  # Ranking will meet the same error, and report it.
