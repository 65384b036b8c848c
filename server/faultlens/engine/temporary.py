"""Folders that last for one run. A later run removes those that a kill left behind."""

import os
import shutil
import tempfile
from pathlib import Path


def temporary_folder(parent: Path, purpose: str) -> Path:
    for stale in parent.glob(f"{purpose}-*-*"):
        import psutil

        owner = stale.name.removeprefix(f"{purpose}-").partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(stale, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=f"{purpose}-{os.getpid()}-", dir=parent))
