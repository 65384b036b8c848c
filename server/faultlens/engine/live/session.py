"""One workspace folder while an editor has it open. Everything here runs on the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

from faultlens.engine.live import messages
from faultlens.engine.live.remote import Worker
from faultlens.engine.live.results import Results
from faultlens.engine.live.watching import Stamp, workspace_stamp
from faultlens.engine.report import Progress, Report
from faultlens.engine.settings import Settings, load_settings
from faultlens.errors import FaultlensError
from faultlens.store.dismissals import load_dismissals

Status: TypeAlias = Literal["empty", "running", "ranked", "stale", "green", "problem"]

_POLL_SECONDS = 0.25


class Session:
    def __init__(
        self,
        root: Path,
        buffers: Mapping[Path, str],
        changed: Callable[[], None],
        log: Callable[[str], None],
    ) -> None:
        self.root = root
        self.options: Mapping[str, Any] = {}  # The editor's settings.
        self.choices: dict[str, Any] = {}  # Made by commands, until the editor closes.
        self.settings = Settings()  # As of the latest job.
        self.trusted = True
        self.rankers: tuple[str, ...] = ()
        self.results = Results(root, buffers)
        self.activity: Progress | None = None
        self.problem: FaultlensError | None = None
        self._changed, self._log = changed, log
        self._worker = Worker(root, self._hear)
        self._turn = asyncio.Lock()
        self._jobs: set[asyncio.Event] = set()  # Those waiting or at work; set one to cancel it.
        self._stamp = Stamp()
        self._saved_since_run = False

    @property
    def status(self) -> Status:
        board = self.results.board
        if self.activity:
            return "running"
        if self.problem:
            return "problem"
        if board is None:
            return "empty"
        if board.is_outdated or self._saved_since_run:
            return "stale"
        return "ranked" if board.report.tests.failed else "green"

    def load_settings(self) -> Settings:
        return load_settings(self.root, {**self.options, **self.choices})

    def require_trust(self) -> None:
        if not self.trusted:
            message = "Running tests runs this project's code. Trust the workspace first."
            raise FaultlensError(message, "untrusted")

    async def run(self, *, reuse: bool = False) -> Report | None:
        """Run the tests, in place of any job that is under way. None if cancelled."""

        async def work(cancel: asyncio.Event) -> Report | None:
            self.settings = self.load_settings()
            saved, self._saved_since_run = self._saved_since_run, False
            report = None
            try:
                report = await self._perform(messages.RunTests(self.settings, reuse), cancel)
            finally:
                self._saved_since_run |= saved and report is None
            if report:
                self._stamp = await self._take_stamp()
                self.results.refine(report)
            return report

        self.require_trust()
        self.cancel()
        return await self._take_turn(Progress("collecting"), work)

    async def rerank(self, *, asked: bool = True) -> Report | None:
        """Rank what is stored, after any job that is under way. None if cancelled."""

        async def work(cancel: asyncio.Event) -> Report | None:
            try:
                self.settings = self.load_settings()
                await self._worker.start()  # It loads while the stamp is taken.
            finally:
                before, self._stamp = self._stamp, await self._take_stamp()
            self._saved_since_run &= before.run == self._stamp.run
            if report := await self._perform(messages.Rank(self.settings), cancel):
                (self.results.show if asked else self.results.refine)(report)
            return report

        if asked and self.results.refined:
            self.results.show(self.results.refined)
            self._changed()
        return await self._take_turn(Progress("ranking"), work)

    async def clear(self) -> None:
        from faultlens.engine import stored

        self.cancel()
        async with self._turn:
            await asyncio.to_thread(stored.clear, self.root)
            self._stamp = await self._take_stamp()
            await self._empty()
        self._changed()

    def cancel(self) -> None:
        for job in self._jobs:
            job.set()

    async def close(self) -> None:
        self.cancel()
        async with self._turn:
            await self._worker.stop()

    def note_save(self) -> None:
        self._saved_since_run = True
        self._changed()

    def follow_edits(self) -> None:
        if self.results.follow_edits():
            self._changed()

    def move_cursor(self, file: Path | None, line: int) -> None:
        if self.results.move_cursor(file, line):
            self._changed()

    def reload_dismissals(self) -> None:
        self.results.set_dismissals(load_dismissals(self.root))
        self._changed()

    async def wait_for_change(self) -> None:
        """Return when the store or the project's settings have changed, and nothing is at work."""
        seen = None
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            self.follow_edits()
            before, seen = seen, await self._take_stamp()
            # Waiting for it to settle skips most files that are still being written.
            if seen == before and seen != self._stamp and not self._jobs:
                return

    async def _take_turn(
        self, activity: Progress, work: Callable[[asyncio.Event], Awaitable[Report | None]]
    ) -> Report | None:
        cancel = asyncio.Event()
        self._jobs.add(cancel)
        async with self._turn:
            try:
                if cancel.is_set():
                    return None
                self.activity, self.problem = activity, None
                self._changed()
                return await work(cancel)
            except FaultlensError as error:
                if error.code == "no-run":
                    await self._empty()
                else:
                    self.problem = error
                raise
            finally:
                self._jobs.remove(cancel)
                self.activity = None
                self._changed()

    async def _perform(self, job: messages.Job, cancel: asyncio.Event) -> Report | None:
        self.reload_dismissals()
        ending = await self._worker.perform(job, cancel)
        if isinstance(ending, messages.Failed):
            raise FaultlensError(ending.message, ending.code)
        return ending.report if isinstance(ending, messages.Done) else None

    async def _empty(self) -> None:
        self.results.show(None)
        self.problem = None
        await self._worker.stop()

    async def _take_stamp(self) -> Stamp:
        return await asyncio.to_thread(workspace_stamp, self.root, self.settings)

    def _hear(self, news: messages.News) -> None:
        match news:
            case messages.Printed():
                self._log(news.text)
                return
            case messages.Ready():
                self.rankers = news.rankers
            case messages.Advanced():
                self.activity = news.progress
            case messages.Early():
                self.results.refine(news.report)
        self._changed()
