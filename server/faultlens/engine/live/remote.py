"""A session's end of its worker process."""

import asyncio
import contextlib
import sys
from asyncio.subprocess import PIPE, Process, create_subprocess_exec
from collections.abc import Callable
from pathlib import Path

import msgspec

from faultlens.engine.live import messages
from faultlens.errors import FaultlensError

# The worker is isolated and given the server's own path, so nothing is imported from a workspace.
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; from faultlens.engine.live.worker import main; main()"
)
# How long a cancelled job has to end by itself, which keeps the worker warm for the next.
_GRACE_SECONDS = {messages.RunTests: 2.0, messages.Rank: 0.3}
_DECODER = msgspec.msgpack.Decoder(messages.News | messages.Ending)


class Worker:
    """It does one job at a time, and is started again when it has been stopped or has died."""

    def __init__(self, root: Path, listen: Callable[[messages.News], None]) -> None:
        self._root, self._listen = root, listen
        self._process: Process | None = None

    async def start(self) -> Process:
        if self._process is None or self._process.returncode is not None:
            command = (sys.executable, "-I", "-c", _START, str(self._root), *sys.path)
            try:
                self._process = await create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
            except OSError as error:
                message = f"Cannot start {sys.executable}: {error.strerror}. Restart the server."
                raise FaultlensError(message, "internal") from error
        return self._process

    async def perform(self, job: messages.Job, cancel: asyncio.Event) -> messages.Ending:
        process = await self.start()
        assert process.stdin and process.stdout
        process.stdin.write(messages.frame(job))
        ending = asyncio.create_task(self._read_to_ending(process.stdout))
        cancelled = asyncio.create_task(cancel.wait())
        try:
            await asyncio.wait((ending, cancelled), return_when=asyncio.FIRST_COMPLETED)
            if not ending.done():
                process.stdin.write(messages.frame(messages.Cancel()))
            return await asyncio.wait_for(ending, _GRACE_SECONDS[type(job)])
        except TimeoutError:
            await self.stop()
            return messages.Cancelled()
        except asyncio.IncompleteReadError:
            await self.stop()
            message = f"Faultlens's worker process ended unexpectedly ({process.returncode})."
            return messages.Failed(message, "internal")
        finally:
            ending.cancel()
            cancelled.cancel()

    async def stop(self) -> None:
        """End the process and all that it started."""
        import psutil

        process, self._process = self._process, None
        if process is None:
            return
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.returncode is None:
                worker = psutil.Process(process.pid)
                for member in (worker, *worker.children(recursive=True)):
                    with contextlib.suppress(psutil.Error):
                        member.kill()
        await process.communicate(b"")

    async def _read_to_ending(self, stream: asyncio.StreamReader) -> messages.Ending:
        while True:
            header = await stream.readexactly(messages.LENGTH.size)
            body = await stream.readexactly(*messages.LENGTH.unpack(header))
            message: messages.News | messages.Ending = _DECODER.decode(body)
            if isinstance(message, messages.Ending):
                return message
            self._listen(message)
