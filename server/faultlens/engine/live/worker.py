"""The process that runs and ranks for a session, so that no reply to an editor waits for it."""

import gc
import os
import queue
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import BinaryIO

import msgspec

from faultlens.engine.live import messages
from faultlens.engine.live.streams import take_standard_streams
from faultlens.engine.observer import Observer
from faultlens.engine.ranking import rank_stored
from faultlens.engine.report import Progress, Report
from faultlens.engine.runtime import collect_seldom
from faultlens.errors import CancelledError, FaultlensError
from faultlens.rankers.table import RANKERS

_PROGRESS_SECONDS = 0.1
_PARTING_SECONDS = 3.0

_Task = tuple[messages.Job, threading.Event]


class _Sender:
    """Passes on what a job reports from any thread, in portions that an editor can digest."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._lock = threading.RLock()
        self._unsent = ""
        self._stage, self._stage_told = "", 0.0

    def send(self, message: messages.News | messages.Ending) -> None:
        with self._lock:
            try:
                self._stream.write(messages.frame(message))
                self._stream.flush()
            except OSError:
                pass  # The server is gone, and `_listen` is about to cancel the job.

    def progress(self, progress: Progress) -> None:
        now = time.monotonic()
        if progress.stage != self._stage or now - self._stage_told >= _PROGRESS_SECONDS:
            self._stage, self._stage_told = progress.stage, now
            self.send(messages.Advanced(progress))

    def output(self, text: str) -> None:
        with self._lock:
            lines, end, self._unsent = (self._unsent + text).rpartition("\n")
            if end:
                self.send(messages.Printed(lines))

    def finish(self, ending: messages.Ending) -> None:
        if self._unsent:
            self.output("\n")
        self._stage = ""
        self.send(ending)


def main() -> None:
    collect_seldom()
    root = Path(sys.argv[1])
    requests, replies = take_standard_streams()
    sender = _Sender(replies)
    tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks), daemon=True).start()
    sender.send(messages.Ready(tuple(RANKERS)))
    while task := tasks.get():
        try:
            sender.finish(messages.Done(_perform(root, *task, sender)))
        except CancelledError:
            sender.finish(messages.Cancelled())
        except FaultlensError as error:
            sender.finish(messages.Failed(str(error), error.code))
        except Exception as error:
            sender.output(traceback.format_exc())
            sender.finish(messages.Failed(f"Faultlens itself failed: {error!r}.", "internal"))
        gc.collect()  # Left to itself it is so seldom that garbage would outlast hundreds of runs.


def _listen(requests: BinaryIO, tasks: "queue.SimpleQueue[_Task | None]") -> None:
    cancel = threading.Event()
    while len(header := requests.read(messages.LENGTH.size)) == messages.LENGTH.size:
        body = requests.read(*messages.LENGTH.unpack(header))
        request = msgspec.msgpack.decode(body, type=messages.Request)
        if isinstance(request, messages.Cancel):
            cancel.set()
        else:
            cancel = threading.Event()
            tasks.put((request, cancel))
    # The server has ended, perhaps killed. A run stops its tests; a ranking is cut short.
    cancel.set()
    tasks.put(None)
    time.sleep(_PARTING_SECONDS)
    os._exit(1)


def _perform(root: Path, job: messages.Job, cancel: threading.Event, sender: _Sender) -> Report:
    if isinstance(job, messages.Rank):
        return rank_stored(root, job.settings)

    from faultlens.engine.running import run_tests  # Opening a workspace need not wait for it.

    observer = Observer(
        progress=sender.progress,
        output=sender.output,
        early=lambda report: sender.send(messages.Early(report)),
        cancel=cancel,
    )
    return run_tests(root, job.settings, observer, reuse=job.reuse)
