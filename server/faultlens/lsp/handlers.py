"""The protocol's requests and notifications."""

import asyncio
from typing import Any

from lsprotocol import types

from faultlens.lsp import annotations, offers
from faultlens.lsp.capabilities import capability
from faultlens.lsp.commands import register_commands
from faultlens.lsp.documents import file_of
from faultlens.lsp.folder import Folder
from faultlens.lsp.server import Server
from faultlens.store.folder import FOLDER


def create_server() -> Server:
    server = Server()
    for method, handler in _HANDLERS.items():
        server.feature(method)(handler)
    kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(code_actions)
    register_commands(server)
    return server


def initialize(ls: Server, params: types.InitializeParams) -> None:
    ls.documents.codec = ls.workspace.position_codec
    given = params.initialization_options
    if isinstance(given, dict):
        ls.has_views = given.get("views") is True
        ls.given_settings = given.get("settings")


def initialized(ls: Server, _params: types.InitializedParams) -> None:
    for folder in ls.workspace.folders.values():
        ls.add_folder(folder.uri, folder.name)
    if not ls.workspace.folders and ls.workspace.root_uri:
        ls.add_folder(ls.workspace.root_uri, "the workspace")
    ls.schedule_update()


async def shutdown(ls: Server, _params: None) -> None:
    await asyncio.gather(*(ls.remove_folder(folder.uri) for folder in ls.folders.values()))


async def folders_changed(ls: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    for folder in params.event.removed:
        await ls.remove_folder(folder.uri)
    for folder in params.event.added:
        ls.add_folder(folder.uri, folder.name)


async def settings_changed(ls: Server, params: types.DidChangeConfigurationParams) -> None:
    if isinstance(params.settings, dict) and "faultlens" in params.settings:
        ls.given_settings = params.settings["faultlens"]
    for folder in list(ls.folders.values()):
        if await ls.configure(folder):
            ls.spawn(ls.unasked(folder, folder.session.rerank()))


def opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.documents.put(params.text_document.uri, params.text_document.text)
    _follow_edits(ls)
    ls.schedule_update()  # The file may have a new URI.


def edited(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    if params.content_changes:
        ls.documents.put(params.text_document.uri, params.content_changes[-1].text)
        _follow_edits(ls)


def closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.documents.remove(params.text_document.uri)
    _follow_edits(ls)
    ls.schedule_update()


def saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    file = file_of(params.text_document.uri)
    for root, folder in ls.folders.items():
        if file and file.is_relative_to(root) and not _is_ours(file.relative_to(root).parts[0]):
            folder.session.note_save()
            if folder.session.options.get("run-on-save") and folder.session.trusted:
                # Half-written code often fails to load, which the status shows without a pop-up.
                ls.spawn(ls.unasked(folder, folder.session.run(reuse=True), quiet=True))


def cursor_moved(ls: Server, params: Any) -> None:
    ls.cursor = (file_of(params.uri), params.line + 1)
    for folder in ls.folders.values():
        folder.session.move_cursor(*ls.cursor)


def hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    formats = capability(ls, "text_document.hover.content_format") or ()
    markdown = types.MarkupKind.Markdown
    kind = markdown if markdown in formats else types.MarkupKind.PlainText
    for folder, mark in ls.marks_in(params.text_document.uri):
        if mark.spot.holds(mark.spot.file, params.position.line + 1):
            return annotations.hover(folder, mark, kind)
    return None


def code_lenses(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    return [
        lens
        for folder, mark in ls.marks_in(params.text_document.uri)
        if mark.rank
        for lens in offers.lenses(folder, mark, ls.has_views)
    ]


def inlay_hints(ls: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    return [
        hint
        for folder, mark in ls.marks_in(params.text_document.uri)
        if params.range.start.line < mark.spot.span.line <= params.range.end.line + 1
        for hint in annotations.hints(folder, mark)
    ]


def code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    file = ls.documents.file_shown_as(params.text_document.uri)
    line = params.range.start.line + 1

    def commands(folder: Folder) -> list[types.Command]:
        if folder.board and (mark := folder.board.at(file, line)):
            return offers.actions(folder, mark, ls.has_views)
        return offers.restorations(folder, file, line)

    return [
        types.CodeAction(command.title, types.CodeActionKind.QuickFix, command=command)
        for folder in ls.folders.values()
        for command in commands(folder)
    ]


def _is_ours(name: str) -> bool:
    """Saving the store's files, the editor's settings or a commit message changes no verdict."""
    return name in (FOLDER, ".git", ".vscode")


def _follow_edits(ls: Server) -> None:
    for folder in ls.folders.values():
        folder.session.follow_edits()


_HANDLERS: dict[str, Any] = {
    types.INITIALIZE: initialize,
    types.INITIALIZED: initialized,
    types.SHUTDOWN: shutdown,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: folders_changed,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: settings_changed,
    types.TEXT_DOCUMENT_DID_OPEN: opened,
    types.TEXT_DOCUMENT_DID_CHANGE: edited,
    types.TEXT_DOCUMENT_DID_CLOSE: closed,
    types.TEXT_DOCUMENT_DID_SAVE: saved,
    types.TEXT_DOCUMENT_HOVER: hover,
    types.TEXT_DOCUMENT_CODE_LENS: code_lenses,
    types.TEXT_DOCUMENT_INLAY_HINT: inlay_hints,
    "faultlens/cursor": cursor_moved,
}
