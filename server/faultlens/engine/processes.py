"""Starting and ending processes in the project's interpreter."""

import codecs
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from faultlens import recorder
from faultlens.errors import FaultlensError
from faultlens.recorder import wire

_BOOT = Path(recorder.__file__).with_name("boot")
_OURS = (wire.SPOOL_VARIABLE, wire.ROOT_VARIABLE, wire.OWNER_VARIABLE, wire.PLAN_VARIABLE)


def recorder_environment() -> dict[str, str]:
    """The environment in which `faultlens_recorder` can be imported."""
    environment = {name: value for name, value in os.environ.items() if name not in _OURS}
    paths = filter(None, [str(_BOOT), os.environ.get("PYTHONPATH")])
    return environment | {"PYTHONPATH": os.pathsep.join(paths)}


class Pytest:
    """A pytest process with the recorder in it, and all the processes that it starts."""

    def __init__(
        self,
        python: Path,
        root: Path,
        spools: Path,
        arguments: Sequence[str],
        output: Callable[[str], None],
        variables: Mapping[str, str] | None = None,
    ) -> None:
        places = {wire.ROOT_VARIABLE: str(root), wire.SPOOL_VARIABLE: str(spools)}
        try:
            self._process = subprocess.Popen(
                [python, "-m", "pytest", *arguments],
                cwd=root,
                env={**recorder_environment(), **_activated(python), **places, **(variables or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            message = f"Cannot start {python}: {error.strerror}."
            raise FaultlensError(message, "no-interpreter") from error
        self._guard = _start_guard(self._process.pid)
        self._has_ended = False
        self._recent: deque[str] = deque(maxlen=200)
        self._pump = threading.Thread(target=self._forward, args=(output,), daemon=True)
        self._pump.start()

    @property
    def status(self) -> int | None:
        return self._process.poll()

    @property
    def last_output(self) -> str:
        return "\n".join("".join(self._recent).strip().splitlines()[-20:])

    def signal(self, pid: int, name: str) -> bool:
        """Send a signal to this process or one of its workers, if that can be done."""
        if sys.platform == "win32":
            return False
        with suppress(OSError):
            if os.getpgid(pid) == self._process.pid:  # Not a stranger with a dead worker's id.
                os.kill(pid, signal.Signals[name])
                return True
        return False

    def end(self) -> None:
        if self._has_ended:
            return
        self._has_ended = True
        if sys.platform == "win32":
            if self.status is None:
                command = ["taskkill", "/F", "/T", "/PID", str(self._process.pid)]
                subprocess.run(command, capture_output=True, check=False)
        else:
            if self.status is None:
                _kill_descendants(self._process.pid)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        if self._guard:
            self._guard.kill()
            self._guard.communicate()
        self._process.wait()
        self._pump.join(timeout=1)  # A process that left the group may still hold the pipe.

    def _forward(self, output: Callable[[str], None]) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                self._recent.append(text := decoder.decode(chunk))
                output(text)


def is_alive(pid: int) -> bool:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def _activated(python: Path) -> dict[str, str]:
    """Tests run the project's own scripts by name, as they can in an activated environment."""
    if not (python.parent.parent / "pyvenv.cfg").exists():
        return {}
    return {"PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()])}


def _start_guard(group: int) -> subprocess.Popen[bytes] | None:
    """A shell that ends the tests once its input closes, as it does if Faultlens is killed."""
    if sys.platform == "win32":
        return None
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _kill_descendants(pid: int) -> None:
    """Those that have left the process group too."""
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
