"""Where a fork is missing or unsafe, trials run in a process that is guarded from its start."""

from __future__ import annotations

import os
import sys
import tempfile

from .auditing import AuditGuard
from .confinement import Confinement, escapes


def guard_this_process(folder: str, spools: str, may_be_unconfined: bool) -> str:
    """Call it before any conftest loads. Returns the scratch folder, or raises `OSError`."""
    scratch = tempfile.tempdir = os.environ["TMPDIR"] = tempfile.mkdtemp(dir=folder)
    sys.dont_write_bytecode = True
    try:
        confinement = Confinement()
        confinement.check_memory()
        if len(os.listdir("/proc/self/task")) > 1:
            raise OSError("a pytest plugin starts a thread, which cannot be confined")
    except OSError:
        if not may_be_unconfined:
            raise
        AuditGuard().apply(scratch, -1, spools)
        return scratch
    confinement.apply(scratch, -1, spools)
    if escapes(scratch):
        raise OSError("confinement failed its self-test")
    return scratch
