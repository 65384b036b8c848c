"""Commands that take the user somewhere: to a suspect, its reasons, its test or a debugger."""

import asyncio

from lsprotocol import types

from faultlens.engine.live.debugging import pytest_args_for, stopping_place
from faultlens.lsp import wording
from faultlens.lsp.commands.targets import current_key, find_mark, find_test, nothing_there
from faultlens.lsp.server import Server


async def next_suspect(server: Server) -> None:
    await _step(server, 1)


async def previous_suspect(server: Server) -> None:
    await _step(server, -1)


async def open_test(server: Server, target: str = "", name: str = "") -> None:
    folder, name = find_test(server, target, name)
    if not (found := folder.board.find_test(name) if folder.board else None):
        raise nothing_there(f"It is not known where {name} is.")
    file, spot = found
    await _show(server, folder.file_uri(file), folder.documents.head(spot).start if spot else None)


async def explain(server: Server, key: str = "") -> None:
    _, mark = find_mark(server, key)
    if server.has_views:
        server.protocol.notify("faultlens/explain", {"key": mark.key})
    else:
        server.tell("\n".join((wording.headline(mark), *mark.suspect.details)))


async def debug_test(server: Server, key: str = "") -> None:
    from faultlens.engine.interpreter import find_interpreter

    folder, mark = find_mark(server, key)
    _, test = find_test(server, mark.key, "")
    if not server.has_views:
        raise nothing_there("This editor cannot start a debugger for Faultlens.")
    session = folder.session
    await server.configure(folder)
    session.require_trust()
    settings = session.load_settings()
    python = await asyncio.to_thread(find_interpreter, session.root, settings.python)
    launch = {
        "folder": folder.uri,
        "name": wording.short_test_name(test),
        "python": str(python),
        "args": pytest_args_for(session.root, settings, test),
        "breakpoint": folder.location(stopping_place(mark)),
    }
    server.protocol.notify("faultlens/debug", launch)


async def _step(server: Server, direction: int) -> None:
    stops = [(folder, mark) for folder in server.folders.values() for mark in folder.ranked]
    if not stops:
        raise nothing_there("There are no suspects.")
    keys, current = [mark.key for _, mark in stops], current_key(server)
    index = keys.index(current) + direction if current in keys else min(direction, 0)
    folder, mark = stops[index % len(stops)]
    server.last_visited = mark.key
    server.cursor = (mark.spot.file, mark.spot.span.line)
    location = folder.location(mark.spot)
    await _show(server, location.uri, location.range.start)


async def _show(server: Server, uri: str, at: types.Position | None) -> None:
    selection = types.Range(at, at) if at else None
    await server.window_show_document_async(
        types.ShowDocumentParams(uri, take_focus=True, selection=selection)
    )
