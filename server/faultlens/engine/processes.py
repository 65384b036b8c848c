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


def recorder_environment() -> dict[str, str]:
    """The environment in which `faultlens_recorder` can be imported."""
    ours = (wire.SPOOL_VARIABLE, wire.ROOT_VARIABLE)
    environment = {name: value for name, value in os.environ.items() if name not in ours}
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
                env={**recorder_environment(), **places, **(variables or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            message = f"Cannot start {python}: {error.strerror}."
            raise FaultlensError(message, "no-interpreter") from error
        self._recent: deque[str] = deque(maxlen=200)
        self._pump = threading.Thread(target=self._forward, args=(output,), daemon=True)
        self._pump.start()

    @property
    def status(self) -> int | None:
        return self._process.poll()

    @property
    def last_output(self) -> str:
        return "\n".join("".join(self._recent).strip().splitlines()[-20:])

    def end(self) -> None:
        if sys.platform == "win32":
            command = ["taskkill", "/F", "/T", "/PID", str(self._process.pid)]
            subprocess.run(command, capture_output=True, check=False)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._pump.join(timeout=1)  # A process that left the group may still hold the pipe.

    def _forward(self, output: Callable[[str], None]) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                self._recent.append(text := decoder.decode(chunk))
                output(text)
