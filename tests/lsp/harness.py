"""A real LSP client for a real server process."""

import ast
import asyncio
import contextlib
import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest_lsp
from lsprotocol import types
from pygls.protocol import JsonRPCNotification
from pygls.uris import to_fs_path


def capabilities(encoding):
    return types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        window=types.WindowClientCapabilities(
            work_done_progress=True, show_document=types.ShowDocumentClientCapabilities(True)
        ),
        workspace=types.WorkspaceClientCapabilities(configuration=True, workspace_folders=True),
        text_document=types.TextDocumentClientCapabilities(
            hover=types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown])
        ),
    )


async def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        await asyncio.sleep(0.01)
    return result


def _notification(message, _type):
    """pygls would define a class for every object in it, which takes longer than a reply does."""
    text = json.dumps(message["params"])
    params = json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))
    return JsonRPCNotification(message["method"], message["jsonrpc"], params)


class Editor:
    def __init__(self, root, settings):
        self.root = root
        self.client = pytest_lsp.make_test_lsp_client()
        self.client.protocol._converter.register_structure_hook(JsonRPCNotification, _notification)
        self.settings = {"python": sys.executable, "budget": 0, "ranker": "ochiai"} | settings
        self.client.set_configuration(self.settings, section="faultlens")
        self.states, self.told = [], []
        self._version = 0
        self.client.feature("faultlens/state")(lambda params: self.states.append(params.folders))
        self.client.feature("faultlens/message")(lambda params: self.told.append(params))

    @property
    def pid(self):
        return self.client._server.pid

    @property
    def state(self):
        return self.states[-1][0]

    def uri(self, name):
        return (self.root / name).as_uri()

    def diagnostics(self):
        found = [(uri, d) for uri, some in self.client.diagnostics.items() for d in some]
        return sorted(found, key=lambda pair: pair[1].data["rank"])

    def marks(self):
        """The file's name and the line of each diagnostic, best first."""
        return [
            (Path(to_fs_path(uri)).name, d.range.start.line + 1) for uri, d in self.diagnostics()
        ]

    async def command(self, name, *arguments):
        params = types.ExecuteCommandParams(f"faultlens.{name}", list(arguments) or None)
        return await self.client.workspace_execute_command_async(params)

    def configure(self, **settings):
        self.settings |= settings
        self.client.set_configuration(self.settings, section="faultlens")
        self.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))

    def open(self, name, text=None, uri=None):
        text = (self.root / name).read_bytes().decode() if text is None else text
        item = types.TextDocumentItem(uri or self.uri(name), "python", 0, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def edit(self, name, text):
        self._version += 1
        document = types.VersionedTextDocumentIdentifier(self._version, self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def save(self, name, text):
        self.edit(name, text)
        (self.root / name).write_text(text)
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self._document(name)))

    def close(self, name):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self._document(name)))

    async def hover(self, name, line):
        params = types.HoverParams(self._document(name), types.Position(line - 1, 8))
        return await self.client.text_document_hover_async(params)

    async def lenses(self, name):
        return await self.client.text_document_code_lens_async(
            types.CodeLensParams(self._document(name))
        )

    async def hints(self, name):
        everything = types.Range(types.Position(0, 0), types.Position(10**6, 0))
        params = types.InlayHintParams(self._document(name), everything)
        return await self.client.text_document_inlay_hint_async(params)

    async def actions(self, name, line):
        at = types.Position(line - 1, 0)
        context = types.CodeActionContext([])
        params = types.CodeActionParams(self._document(name), types.Range(at, at), context)
        return await self.client.text_document_code_action_async(params)

    async def act(self, name, line, title):
        """Choose the code action whose title starts so."""
        [chosen] = [a.command for a in await self.actions(name, line) if a.title.startswith(title)]
        command = ast.literal_eval(chosen)  # lsprotocol's client turns an action's into a string.
        await self.command(command["command"].removeprefix("faultlens."), *command["arguments"])

    def _document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))


@contextlib.asynccontextmanager
async def editing(root, *others, views=False, encoding="utf-16", **settings):
    editor = Editor(root, settings)
    client = editor.client
    await client.start_io(sys.executable, "-m", "faultlens", "serve", cwd=root)
    folders = [types.WorkspaceFolder(folder.as_uri(), folder.name) for folder in (root, *others)]
    try:
        await client.initialize_session(
            types.InitializeParams(
                capabilities(encoding),
                workspace_folders=folders,
                initialization_options={"views": views},
            )
        )
        yield editor
    finally:
        if client._server.returncode is None:
            await asyncio.wait_for(client.shutdown_session(), 30)
        await client.stop()
