"""The server's state: the workspace's folders, their settings, and messages to the user."""

import asyncio
import contextlib
from collections.abc import Awaitable, Coroutine, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import RPCMessage

from faultlens.engine.live.marks import Mark
from faultlens.engine.live.session import Session
from faultlens.errors import FaultlensError
from faultlens.lsp.capabilities import capability
from faultlens.lsp.documents import Documents, file_of, path_of
from faultlens.lsp.folder import Folder
from faultlens.lsp.options import is_trusted, read_options
from faultlens.lsp.remedies import remedies
from faultlens.lsp.screen import Screen

_T = TypeVar("_T")


class _Protocol(LanguageServerProtocol):
    def handle_message(self, message: RPCMessage) -> None:
        # pygls keeps a finished future for every edit and command, for as long as it runs.
        for key in [key for key, future in self._request_futures.items() if future.done()]:
            del self._request_futures[key]
        super().handle_message(message)


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, because pygls applies ranges wrongly after a form feed.
        sync = types.TextDocumentSyncKind.Full
        super().__init__("faultlens", version("faultlens"), sync, protocol_cls=_Protocol)
        self.documents = Documents()
        self.folders: dict[Path, Folder] = {}
        self.has_views = False  # The client understands the `faultlens/` notifications.
        self.given_settings: object = None  # For editors that cannot be asked for them.
        self.cursor: tuple[Path | None, int] = (None, 0)
        self.last_visited = ""  # The key of a mark.
        self.last_dismissed_in: Folder | None = None
        self._screen = Screen(self)
        self._update_is_due = False
        self._watchers: dict[Folder, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    def add_folder(self, uri: str, name: str) -> None:
        if (path := path_of(uri)) and (root := path.resolve()) not in self.folders:
            session = Session(root, self.documents.buffers, self.schedule_update, self.log)
            session.trusted = False  # Until its settings have come.
            folder = self.folders[root] = Folder(uri, name, path, session, self.documents)
            self._watchers[folder] = self.spawn(self._watch(folder))

    async def remove_folder(self, uri: str) -> None:
        if (root := file_of(uri)) and (folder := self.folders.pop(root, None)):
            self.schedule_update()
            await folder.session.close()
            self._watchers.pop(folder).cancel()

    async def configure(self, folder: Folder) -> bool:
        """Take the editor's settings for a folder. True if they have changed."""
        section = self.given_settings
        if capability(self, "workspace.configuration"):
            item = types.ConfigurationItem(scope_uri=folder.uri, section="faultlens")
            with contextlib.suppress(JsonRpcException):
                answer = await self.workspace_configuration_async(types.ConfigurationParams([item]))
                section = (answer and answer[0]) or section
        session = folder.session
        session.trusted = is_trusted(section)
        before, (session.options, complaints) = session.options, read_options(section)
        for complaint in complaints:
            self.tell(complaint, types.MessageType.Warning, remedies("bad-settings"))
        if before.get("ranker") != session.options.get("ranker"):
            session.choices.pop("ranker", None)
        return before != session.options

    def marks_in(self, uri: str) -> Iterator[tuple[Folder, Mark]]:
        file = self.documents.file_shown_as(uri)
        for folder in self.folders.values():
            yield from ((folder, mark) for mark in folder.marks if mark.spot.file == file)

    def schedule_update(self) -> None:
        if not self._update_is_due:
            self._update_is_due = True
            asyncio.get_running_loop().call_soon(self.update)

    def update(self) -> None:
        self._update_is_due = False
        self._screen.update(self.folders.values(), self.has_views)

    def spawn(self, work: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def unasked(
        self, folder: Folder, work: Awaitable[object], *, quiet: bool = False
    ) -> None:
        """Do what the user is not waiting for. An error interrupts them only when it is new."""
        known = str(folder.session.problem)
        try:
            await work
        except FaultlensError as error:
            if quiet:
                self.log(str(error))
            elif error.code != "no-run" and str(error) != known:
                self.complain(error, folder)

    def complain(self, error: FaultlensError, folder: Folder | None = None) -> None:
        where = f"{folder.name}: " if folder and len(self.folders) > 1 else ""
        is_mild = error.code in ("no-run", "nothing-there")
        kind = types.MessageType.Info if is_mild else types.MessageType.Error
        self.log(f"{where}{error}")
        self.tell(f"{where}{error}", kind, remedies(error.code))

    def tell(
        self,
        text: str,
        kind: types.MessageType = types.MessageType.Info,
        actions: Sequence[types.Command] = (),
    ) -> None:
        if self.has_views:
            message = {"text": text, "type": kind, "actions": list(actions)}
            self.protocol.notify("faultlens/message", message)
        else:
            self.window_show_message(types.ShowMessageParams(kind, f"Faultlens: {text}"))

    def log(self, text: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Log, text))

    async def _watch(self, folder: Folder) -> None:
        await self.configure(folder)
        while True:
            await self.unasked(folder, folder.session.rerank(asked=False))
            await folder.session.wait_for_change()
