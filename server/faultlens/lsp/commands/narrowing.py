"""Commands that rule out lines, functions or tests. Each ranks again at once."""

from faultlens.engine import dismissals
from faultlens.engine.live.marks import short_key
from faultlens.lsp import wording
from faultlens.lsp.commands.targets import find_folders, find_mark, find_test, nothing_there
from faultlens.lsp.folder import Folder
from faultlens.lsp.offers import command
from faultlens.lsp.server import Server
from faultlens.store.dismissals import Dismissal, DismissedFunction, DismissedLine, MutedTest


async def dismiss_line(server: Server, key: str = "") -> None:
    folder, mark = find_mark(server, key)
    assert folder.board
    span = mark.suspect.span
    text = folder.board.report.sources[span.path]
    entry = DismissedLine(span.path, span.line, span.end_line, text)
    await _set_aside(server, folder, entry, f"{wording.place(mark.spot)} is no longer suspected.")


async def dismiss_function(server: Server, key: str = "") -> None:
    folder, mark = find_mark(server, key)
    entry = DismissedFunction(mark.suspect.span.path, mark.suspect.function)
    await _set_aside(server, folder, entry, f"{entry.name} is no longer suspected.")


async def mute_test(server: Server, target: str = "", name: str = "") -> None:
    folder, name = find_test(server, target, name)
    if name in folder.session.choices.get("focus", ()):
        del folder.session.choices["focus"]
    await _set_aside(server, folder, MutedTest(name), f"{wording.short_test_name(name)} is muted.")


async def restore(server: Server, uri: str = "", key: str = "") -> None:
    """Undo the dismissal with a key, or else the latest."""
    folders = sorted(find_folders(server, uri), key=lambda f: f is not server.last_dismissed_in)
    for folder in folders:
        for entry in reversed(folder.session.results.dismissals):
            if key in ("", short_key(entry)):
                dismissals.restore(folder.session.root, entry)
                await _rank_again(server, folder)
                return
    raise nothing_there("There is nothing to undo.")


async def focus_test(server: Server, target: str = "", name: str = "") -> None:
    folder, name = find_test(server, target, name)
    folder.session.choices["focus"] = [name]
    await _rank_again(server, folder)


async def unfocus(server: Server, uri: str = "") -> None:
    for folder in find_folders(server, uri):
        if folder.session.choices.pop("focus", None):
            await _rank_again(server, folder)


async def _set_aside(server: Server, folder: Folder, entry: Dismissal, message: str) -> None:
    dismissals.dismiss(folder.session.root, entry)
    server.last_dismissed_in = folder
    server.tell(message, actions=[command("Undo", "restore", folder.uri, short_key(entry))])
    await _rank_again(server, folder)


async def _rank_again(server: Server, folder: Folder) -> None:
    folder.session.reload_dismissals()
    await server.unasked(folder, folder.session.rerank())
