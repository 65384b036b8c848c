"""One pytest process, from its start to its end. A run takes more than one only in rare cases."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from faultlens.engine.observer import Observer
from faultlens.engine.processes import Pytest, is_alive, recorder_environment
from faultlens.engine.settings import Settings
from faultlens.engine.spools import Message, SpoolReader
from faultlens.engine.temporary import claim_prefix
from faultlens.errors import FaultlensError
from faultlens.recorder import wire
from faultlens.store.folder import make_folder

_POLL_SECONDS = 0.01
_GRACE_SECONDS = 10  # For a stopped test to clean up, and for Python to exit.


class Plan(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a pass differs from a plain run of the suite."""

    done: tuple[str, ...] = ()  # Tests and files to leave out.
    only: tuple[str, ...] = ()  # Run these tests alone, in this order.
    spare_seconds: float = 0  # After them, the others in their files for so long.
    keep_end: tuple[str, ...] = ()  # Record the last steps of these, whatever it costs.
    has_box: bool = False  # Keep events where they outlast a crash.


@dataclass
class Running:
    begin: Message
    since: float
    is_reported: bool = False  # It was stopped, and has said where.
    stopped_at: float | None = None
    is_dead: bool = False


class Pass:
    """Its process loads pytest, and then waits for `begin` before it runs any project code."""

    def __init__(self, python: Path, root: Path, settings: Settings, observer: Observer) -> None:
        self.plan = Plan()
        self.has_started = False
        self.status: int | None = None  # Pytest's own, once it has run the last test.
        self.running: dict[str, Running] = {}
        self.is_stalled = False
        self._observer = observer
        self._limit = settings.test_timeout
        self._pids: dict[str, int] = {}
        self._news = time.monotonic()
        self._is_closed = False
        cache = make_folder(root, "cache")
        with _writing_in(cache):
            self.folder = Path(tempfile.mkdtemp(prefix=claim_prefix(cache, "run"), dir=cache))
            (self.folder / "plan").touch()
        self._reader = SpoolReader(self.folder)
        variables = dict.fromkeys(
            (wire.PLAN_VARIABLE, wire.GATE_VARIABLE), str(self.folder / "plan")
        )
        arguments = ["-p", "faultlens_recorder.plugin", *settings.pytest_args]
        try:
            self.pytest = Pytest(python, root, self.folder, arguments, self._output, variables)
        except FaultlensError:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise
        self._prefill = _start_prefill(python, root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end_prefill()
        self.pytest.end()
        shutil.rmtree(self.folder, ignore_errors=True)

    def begin(self, plan: Plan) -> Self:
        self.plan, self._news = plan, time.monotonic()
        with _writing_in(self.folder.parent):
            (partial := self.folder / "plan.partial").write_bytes(msgspec.json.encode(plan))
            partial.replace(self.folder / "plan")
        return self

    def yield_to_prefill(self) -> None:
        if self._prefill and self._are_cores_taken:
            with suppress(subprocess.TimeoutExpired):
                self._prefill.wait(timeout=0.8)

    def follow(self) -> Iterator[list[Message]]:
        """Each reading of the spools, until the last test has run or the process has died."""
        messages: list[Message] = []
        while self.status is None:
            has_ended = self.pytest.status is not None
            messages += self._read()
            if not self._are_cores_taken:
                yield messages
                messages = []
            if has_ended:
                self.pytest.end()
                break
            self._watch()
            time.sleep(_POLL_SECONDS if self.status is None else 0)
        self._end_prefill()
        yield messages + self._read()
        yield []

    def wait(self) -> None:
        """Let pytest write its reports. A thread that a test left behind gets no such time."""
        while self.pytest.status is None:
            self._read()
            limit = min(_GRACE_SECONDS, self._limit) if self._is_closed else self._limit
            if time.monotonic() - self._news > limit:
                break
            time.sleep(_POLL_SECONDS / 4)
        self.pytest.end()

    def death(self) -> str:
        status = self.pytest.status if len(self._pids) == 1 else None
        if status is None:
            return "The process that ran it died."
        if status < 0:
            return f"The process that ran it was killed: {signal.strsignal(-status)}."
        return f"The process that ran it exited with status {status}."

    @property
    def _are_cores_taken(self) -> bool:
        """Then any work of the engine's would slow down the start of the tests."""
        return bool(self._prefill and self._prefill.poll() is None and (os.cpu_count() or 1) <= 2)

    def _output(self, text: str) -> None:
        if not self.plan.only:
            self._observer.output(text)

    def _read(self) -> list[Message]:
        self._observer.check_cancelled()
        messages, now = list(self._reader.read()), time.monotonic()
        for message in messages:
            process, fields = message.process, message.fields
            match message.kind:
                case "begin":
                    self.running[process] = Running(message, now)
                case "test" if not fields["is_last"]:
                    self.running[process].is_reported = True
                case "test" | "idle":
                    self.running.pop(process, None)
                case "died":
                    for test in self.running.values():
                        test.is_dead |= test.begin.fields["name"] == fields["name"]
                case "started":
                    self.has_started, self._pids[process] = True, fields["pid"]
                case "collected":
                    self._end_prefill()
                case "finished":
                    self.status = fields["status"]
                case "closed":
                    self._is_closed = True
            self._news = now
        return messages

    def _watch(self) -> None:
        """Ask a test that is past its time to fail, and kill it if it does not."""
        now = time.monotonic()
        alive = [(process, test) for process, test in self.running.items() if not test.is_dead]
        for process, test in alive:
            pid = self._pids[process]
            if test.stopped_at is None and now - test.since > self._limit:
                if not is_alive(pid):  # A busy pytest-xdist can be slow to report a crash.
                    test.is_dead, self._news = True, now
                    continue
                with suppress(OSError):
                    name = test.begin.fields["name"].encode()
                    (self.folder / f"{process}{wire.STOP_SUFFIX}").write_bytes(name)
                test.stopped_at = now
                self.pytest.signal(pid, wire.STOP_SIGNAL)
            elif test.stopped_at and now - test.stopped_at > min(_GRACE_SECONDS, self._limit):
                test.is_dead, self._news = True, now
                if not self.pytest.signal(pid, "SIGKILL"):
                    self.pytest.end()
        if not alive and now - self._news > max(self._limit, 3 * _GRACE_SECONDS):
            self.is_stalled = True
            self.pytest.end()

    def _end_prefill(self) -> None:
        if self._prefill:
            self._prefill.kill()
            self._prefill.wait()
            self._prefill = None


@contextmanager
def _writing_in(cache: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"Cannot write in {cache}: {error.strerror}."
        raise FaultlensError(message, "store-write") from error


def _start_prefill(python: Path, root: Path) -> subprocess.Popen[bytes] | None:
    probes = make_folder(root, "cache", "probes")
    if os.listdir(probes) or os.cpu_count() == 1:
        return None
    return subprocess.Popen(
        [python, "-m", "faultlens_recorder.prefill", root, probes],
        cwd=probes,  # Not the project's folder, whose modules could hide Python's own.
        env=recorder_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
