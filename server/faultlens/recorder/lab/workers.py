"""Runs jobs apart from the lab: each in a fork of it, or where there is none, one by one in it."""

from __future__ import annotations

import gc
import json
import os
import select
import shutil
import signal
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from types import FrameType
from typing import Any, Callable, NamedTuple

from ..wire import STOP_SIGNAL
from . import CLEAN_UP_SECONDS
from .auditing import AuditGuard
from .confinement import Confinement

Answer = dict[str, Any]
# macOS's system libraries do not survive a fork.
CAN_FORK = hasattr(os, "fork") and sys.platform != "darwin"
_MAX_ANSWER_BYTES = 64 << 20
_END = b"\n\n"  # A process that a test leaves behind may hold the pipe open.
_TEST_PHASES = ("runtest", "pytest_fixture_setup", "finish")


class Job(NamedTuple):
    """`work` gets a scratch folder and yields parts of its answer, which outlast a time-out."""

    work: Callable[[str], Iterable[Answer]]
    seconds: float
    is_guarded: bool = False
    label: Any = None


class _Child(NamedTuple):
    job: Job
    pid: int
    scratch: str
    deadline: float
    output: bytearray


class Workers:
    def __init__(self, folder: str, is_guarded: bool) -> None:
        self.is_guarded = is_guarded  # The whole process is, and it never forks.
        self.guard: Confinement | AuditGuard | None = None
        self.warm_up: Callable[[], None] = lambda: None  # In each guarded fork, under the guard.
        self.can_fork = CAN_FORK and not is_guarded
        self._folder = folder

    def run(self, jobs: Iterable[Job], width: int, deadline: float) -> Iterator[tuple[Job, Answer]]:
        """Yield the answers as they come. A job that the deadline cuts short gives none."""
        if not self.can_fork:
            for job in jobs:
                if monotonic() < deadline:
                    yield job, self._run_here(job)
            return
        waiting = iter(jobs)
        running: dict[int, _Child] = {}
        gc.freeze()  # A collection in a fork would copy every page.
        try:
            while monotonic() < deadline:
                while len(running) < width and (following := next(waiting, None)):
                    pipe, child = self._fork(following)
                    running[pipe] = child
                if not running:
                    break
                soonest = min(deadline, *(child.deadline for child in running.values()))
                ready = select.select(list(running), [], [], max(soonest - monotonic(), 0))[0]
                for pipe, child in list(running.items()):
                    chunk = os.read(pipe, 1 << 20) if pipe in ready else None
                    child.output.extend(chunk or b"")
                    is_over = monotonic() > child.deadline or len(child.output) > _MAX_ANSWER_BYTES
                    is_done = chunk == b"" or child.output.endswith(_END)
                    if is_done or is_over:
                        yield child.job, self._end(pipe, running.pop(pipe), is_done)
        finally:
            for pipe, child in running.items():
                self._end(pipe, child, False)
            gc.unfreeze()

    def _fork(self, job: Job) -> tuple[int, _Child]:
        scratch = tempfile.mkdtemp(dir=self._folder)
        reading, writing = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pid = os.fork()
        if pid == 0:
            write, encode, leave = os.write, json.JSONEncoder().encode, os._exit
            try:
                self._prepare(job, scratch, writing)
                for part in job.work(scratch):
                    data = memoryview(f"{encode(part)}\n".encode())
                    while data:
                        data = data[write(writing, data) :]
                write(writing, _END)  # The lab need not wait for this process's memory to be freed.
            finally:
                leave(0)
        os.close(writing)
        return reading, _Child(job, pid, scratch, monotonic() + job.seconds, bytearray())

    def _prepare(self, job: Job, scratch: str, keep: int) -> None:
        if not job.is_guarded:
            return
        if self.guard is None:
            raise PermissionError("edited code never runs unguarded")
        sys.dont_write_bytecode = True
        tempfile.tempdir = os.environ["TMPDIR"] = scratch
        self.guard.apply(scratch, keep)
        self.warm_up()

    def _end(self, pipe: int, child: _Child, is_done: bool) -> Answer:
        if not is_done and not child.job.is_guarded:
            _let_clean_up(pipe, child.pid)
        os.kill(child.pid, signal.SIGKILL)
        os.waitpid(child.pid, 0)
        os.close(pipe)
        shutil.rmtree(child.scratch, ignore_errors=True)
        answer: Answer = {}
        for line in filter(None, child.output.split(b"\n")[:-1]):
            try:
                answer.update(json.loads(line))
            except (ValueError, TypeError):
                return {}  # Edited code wrote to the pipe.
        return answer

    def _run_here(self, job: Job) -> Answer:
        if job.is_guarded and not self.is_guarded:
            raise PermissionError("edited code never runs unguarded")
        scratch = tempfile.mkdtemp(dir=self._folder)
        answer, until = {}, monotonic() + job.seconds
        try:
            for part in job.work(scratch):
                answer.update(part)
                if monotonic() > until:
                    break
            return answer
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _let_clean_up(pipe: int, pid: int) -> None:
    """An unguarded test has real effects, which its fixtures must get the chance to undo."""
    os.kill(pid, getattr(signal, STOP_SIGNAL))
    until = monotonic() + CLEAN_UP_SECONDS
    while (left := until - monotonic()) > 0 and select.select([pipe], [], [], left)[0]:
        if os.read(pipe, 1 << 20)[-2:] in (b"", _END):
            break


class OvertimeError(BaseException):
    """Raised inside a test that an edit has sent into a loop, or that outlasts the budget."""


@contextmanager
def time_limit(usual_seconds: float, by_clock: bool) -> Iterator[None]:
    """Processor time is fair on a busy machine, but only the clock ends a wait for a thread.

    Windows has only the engine's deadline.
    """
    if sys.platform == "win32":
        yield
        return

    def interrupt(_signal: int, frame: FrameType | None) -> None:
        while frame and frame.f_code.co_name not in _TEST_PHASES:
            frame = frame.f_back
        if frame:  # Elsewhere it would upset pytest itself.
            raise OvertimeError

    timer = signal.ITIMER_REAL if by_clock else signal.ITIMER_PROF
    signal.signal(signal.SIGALRM if by_clock else signal.SIGPROF, interrupt)
    signal.setitimer(timer, 2 * usual_seconds + (0.1 if by_clock else 0.03), 0.02)
    try:
        yield
    finally:
        signal.setitimer(timer, 0)
