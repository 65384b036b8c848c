"""Where a fork is missing or unsafe, trials run in a process that is guarded from its start.

The unedited test runs after every edit. If its ending has changed, a new process takes over.
"""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from time import monotonic

from .auditing import AuditGuard
from .confinement import Confinement, escapes
from .controls import ControlError
from .trials import Trial, Trials
from .workers import Answer, Job, Workers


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


def in_turn(trials: Trials, workers: Workers, resume: int, deadline: float) -> Iterator[Answer]:
    """Before each trial, tell the engine where a new process should resume if this one dies."""
    planned = trials.planned(deadline)
    if planned and not trials.controls.is_repeatable:
        raise ControlError("it fails in another way the second time in one process")
    if any(map(trials.is_cached, planned)):
        yield {"refused": "No trials for code behind a cache, since the tests cannot be forked."}

    def attempt(trial: Trial, scratch: str) -> Iterator[Answer]:
        yield {"result": trials.attempt(trial, scratch)}
        yield {"is_clean": trials.has_left_no_trace(scratch)}

    for number, trial in enumerate(planned):
        if number < resume or trials.is_cached(trial):
            continue
        yield {"resume": number + 1}
        job = Job(partial(attempt, trial), deadline - monotonic(), is_guarded=True)
        answer = next((answer for _, answer in workers.run([job], 1, deadline)), {})
        if answer.get("result"):
            yield trials.told(trial, answer["result"])
        if not answer.get("is_clean"):
            return
    yield {"resume": None}
