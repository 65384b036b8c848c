"""Folders that last for one run. A later run removes those that a kill left behind."""

import os
import shutil
from pathlib import Path


def claim_prefix(parent: Path, purpose: str) -> str:
    """How this process begins the names of such folders. Those of dead processes are removed."""
    for stale in parent.glob(f"{purpose}-*-*"):
        import psutil

        owner = stale.name.removeprefix(f"{purpose}-").partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(stale, ignore_errors=True)
    return f"{purpose}-{os.getpid()}-"
