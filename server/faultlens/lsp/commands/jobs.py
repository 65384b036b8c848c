"""Commands that run or rank. They apply to the folder at a URI, or to every folder."""

from collections.abc import Awaitable, Callable

from lsprotocol import types

from faultlens.engine.live.session import Session
from faultlens.engine.report import Report
from faultlens.errors import FaultlensError
from faultlens.lsp import wording
from faultlens.lsp.commands.targets import find_folders
from faultlens.lsp.folder import Folder
from faultlens.lsp.server import Server

# Beside a folder that gave results, these only mean that a folder is no Python project.
_NOT_A_PROJECT = ("no-run", "no-tests")


async def run(server: Server, uri: str = "") -> None:
    reports = await _each(server, find_folders(server, uri), Session.run)
    # A status bar says that all is well. Failures that got no marks need a word in any editor.
    for report in reports:
        if not report.suspects and (report.tests.failed or not server.has_views):
            why = report.notes or ("No line is suspected.",)
            server.tell(" ".join((f"{wording.verdicts(report.tests)}.", *why)))


async def rerank(server: Server, uri: str = "") -> None:
    await _each(server, find_folders(server, uri), Session.rerank)


async def cancel(server: Server, uri: str = "") -> None:
    for folder in find_folders(server, uri):
        folder.session.cancel()


async def clear(server: Server, uri: str = "") -> None:
    for folder in find_folders(server, uri):
        await folder.session.clear()


async def choose_ranker(server: Server, name: str = "") -> None:
    folders = find_folders(server, "")
    rankers = max((folder.session.rankers for folder in folders), key=len)
    if not name:
        items = [types.MessageActionItem(ranker) for ranker in rankers]
        question = types.ShowMessageRequestParams(types.MessageType.Info, "Rank with", items)
        if (answer := await server.window_show_message_request_async(question)) is None:
            return
        name = answer.title
    if rankers and name not in rankers:
        message = f"There is no ranker {name!r}. Choose from: {', '.join(rankers)}."
        raise FaultlensError(message, "missing-evidence")
    for folder in folders:
        folder.session.choices["ranker"] = name
    await rerank(server)


async def _each(
    server: Server, folders: list[Folder], job: Callable[[Session], Awaitable[Report | None]]
) -> list[Report]:
    """One folder after another, since their tests may want the same ports or databases."""
    reports, errors = [], []
    for folder in folders:
        await server.configure(folder)  # The Python extension's interpreter may have changed.
        try:
            if (report := await job(folder.session)) is None:
                break
            reports.append(report)
        except FaultlensError as error:
            errors.append((folder, error))
    for folder, failure in errors:
        if not (reports and failure.code in _NOT_A_PROJECT):
            server.complain(failure, folder)
    return reports
