"""The engine's side of the lab: the pytest process that reruns tests."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

from faultlens.engine.observer import Observer
from faultlens.engine.processes import Pytest
from faultlens.engine.spools import Message, SpoolReader
from faultlens.engine.temporary import claim_prefix
from faultlens.recorder.lab import CLEAN_UP_SECONDS, GUARD_VARIABLE, SCRATCH_VARIABLE
from faultlens.recorder.wire import GATE_VARIABLE
from faultlens.store.folder import make_folder

_POLL_SECONDS = 0.003
_GRACE_SECONDS = 0.3


class Lab:
    def __init__(
        self, python: Path, root: Path, pytest_args: Sequence[str], guard: str = ""
    ) -> None:
        self.texts: dict[str, str] = {}  # Of each file that it has loaded.
        self._unfinished = 0  # A command that overran its deadline may still be answering.
        with ExitStack() as stack:
            spools = self._folder(stack, make_folder(root, "cache"), "run")
            # Outside the project, where tests expect their temporary files to be.
            scratch = self._folder(stack, Path(tempfile.gettempdir()), "faultlens-scratch")
            variables = {SCRATCH_VARIABLE: str(scratch), GUARD_VARIABLE: guard}
            variables[GATE_VARIABLE] = str(commands := spools / "commands")
            self._commands = stack.enter_context(commands.open("wb", buffering=0))
            arguments = ["-p", "faultlens_recorder.lab.plugin", "--capture=sys", *pytest_args]
            self._pytest = Pytest(python, root, spools, arguments, lambda _: None, variables)
            stack.callback(self._pytest.end)
            self._reader = SpoolReader(spools)
            self.close = stack.pop_all().close

    @staticmethod
    def _folder(stack: ExitStack, parent: Path, purpose: str) -> Path:
        prefix = claim_prefix(parent, purpose)
        # Unlike `rmtree`, this also removes what a test has made read-only.
        folder = tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)
        return Path(stack.enter_context(folder))

    @property
    def failure(self) -> str | None:
        """Why it ended by itself, if it did."""
        return None if self._pytest.status is None else self._pytest.last_output.rpartition("\n")[2]

    def tell(self, action: str, **fields: Any) -> None:
        """Queue a command whose answers are of no interest."""
        self._send({"do": action, "until": 0, "silent": True, **fields})

    def ask(
        self, action: str, deadline: float, observer: Observer, **fields: Any
    ) -> Iterator[dict[str, Any]]:
        """The answers to a command, as they come. `deadline` is on the monotonic clock."""
        if time.monotonic() >= deadline:
            return
        self._send({"do": action, "until": time.time() + deadline - time.monotonic(), **fields})
        self._unfinished += 1
        is_last_look = False
        while not is_last_look:
            observer.check_cancelled()
            is_late = time.monotonic() > deadline + _GRACE_SECONDS
            is_last_look = is_late or self._pytest.status is not None
            for message in self._reader.read():
                self._unfinished -= message.kind == "done"
                if not self._unfinished:
                    return
                yield from self._answers(message)
            time.sleep(_POLL_SECONDS)

    def finish(self, observer: Observer) -> None:
        """Let a rerun that was cut short, and then the project's conftests, clean up."""
        if self._commands.tell():  # They load with the first command.
            list(self.ask("finish", time.monotonic() + CLEAN_UP_SECONDS, observer))

    def _answers(self, message: Message) -> Iterator[dict[str, Any]]:
        if message.kind == "source":
            self.texts[message.fields["path"]] = message.payload.decode()
        elif message.kind == "answer" and self._unfinished == 1:
            yield msgspec.json.decode(message.payload)

    def _send(self, command: dict[str, Any]) -> None:
        self._commands.write(msgspec.json.encode(command) + b"\n")
