"""Keeps the editor's diagnostics, lenses, hints, progress and views equal to the sessions."""

import asyncio
import contextlib
import uuid
from collections import defaultdict
from collections.abc import Collection

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from faultlens.engine.report import Progress
from faultlens.lsp import annotations, wording
from faultlens.lsp.capabilities import capability
from faultlens.lsp.folder import Folder
from faultlens.lsp.state import Json, folder_state


class Screen:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._diagnostics: dict[str, list[types.Diagnostic]] = {}
        self._marks: object = []
        self._state: list[Json] | None = None
        self._bars: dict[Folder, _Bar] = {}

    def update(self, folders: Collection[Folder], has_views: bool) -> None:
        """Send what differs from the last time."""
        self._publish_diagnostics(folders)
        self._refresh_annotations(folders)
        self._show_progress(folders)
        if has_views and (state := [folder_state(folder) for folder in folders]) != self._state:
            self._state = state
            self._server.protocol.notify("faultlens/state", {"folders": state})

    def _publish_diagnostics(self, folders: Collection[Folder]) -> None:
        wanted = defaultdict(list)
        for folder in folders:
            for mark in folder.ranked:
                wanted[folder.file_uri(mark.spot.file)].append(annotations.diagnostic(folder, mark))
        # Withdrawals go first: an old URI may be another spelling of a new one.
        for uri in (*(self._diagnostics.keys() - wanted.keys()), *wanted):
            if wanted.get(uri) != self._diagnostics.get(uri):
                params = types.PublishDiagnosticsParams(uri, wanted.get(uri, []))
                self._server.text_document_publish_diagnostics(params)
        self._diagnostics = dict(wanted)

    def _refresh_annotations(self, folders: Collection[Folder]) -> None:
        marks = [mark for folder in folders for mark in folder.marks]
        if marks != self._marks:
            self._marks = marks
            if capability(self._server, "workspace.code_lens.refresh_support"):
                self._server.workspace_code_lens_refresh(None)
            if capability(self._server, "workspace.inlay_hint.refresh_support"):
                self._server.workspace_inlay_hint_refresh(None)

    def _show_progress(self, folders: Collection[Folder]) -> None:
        if not capability(self._server, "window.work_done_progress"):
            return
        busy = [folder for folder in folders if folder.session.activity]
        for folder in self._bars.keys() - busy:
            self._bars.pop(folder).end()
        for folder in busy:
            if folder not in self._bars:
                self._bars[folder] = _Bar(self._server, folder)
            self._bars[folder].report()


class _Bar:
    """One job's progress. The editor must accept its token before anything is reported."""

    def __init__(self, server: LanguageServer, folder: Folder) -> None:
        self._session = folder.session
        self._token = f"faultlens-{uuid.uuid4()}"
        self._progress = server.work_done_progress
        self._shown: Progress | None = None
        self._has_begun = False
        self._opening = asyncio.create_task(self._begin())

    async def _begin(self) -> None:
        with contextlib.suppress(JsonRpcException):
            await self._progress.create_async(self._token)
            self._progress.tokens[self._token].add_done_callback(lambda _: self._session.cancel())
            begin = types.WorkDoneProgressBegin("Faultlens", cancellable=True, percentage=0)
            self._progress.begin(self._token, begin)
            self._has_begun = True
            self.report()

    def report(self) -> None:
        activity = self._session.activity
        if self._has_begun and activity and activity != self._shown:
            self._shown = activity
            share = min(100 * activity.done // activity.total, 100) if activity.total else None
            report = types.WorkDoneProgressReport(
                cancellable=True, message=wording.activity(activity), percentage=share
            )
            self._progress.report(self._token, report)

    def end(self) -> None:
        def finish(_: object) -> None:
            if self._has_begun:
                self._progress.end(self._token, types.WorkDoneProgressEnd())

        self._opening.add_done_callback(finish)
