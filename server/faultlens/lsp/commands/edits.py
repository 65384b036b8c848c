"""Commands that preview and apply an edit after which the tests passed."""

from lsprotocol import types

from faultlens.lsp import wording
from faultlens.lsp.commands.targets import find_mark, nothing_there
from faultlens.lsp.server import Server


async def try_edit(server: Server, key: str = "") -> None:
    key, place, replacement, text = _find_edit(server, key)
    if server.has_views:
        preview = {"key": key, "location": place, "replacement": replacement, "text": text}
        server.protocol.notify("faultlens/preview", preview)
    else:
        choices = [types.MessageActionItem("Apply")]
        question = types.ShowMessageRequestParams(types.MessageType.Info, text, choices)
        if await server.window_show_message_request_async(question):
            await apply_edit(server, key)


async def apply_edit(server: Server, key: str = "") -> None:
    """The statement is looked up anew, since it may have moved or changed during the preview."""
    _, place, replacement, _ = _find_edit(server, key)
    change = types.WorkspaceEdit(changes={place.uri: [types.TextEdit(place.range, replacement)]})
    await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(change, "Try an edit"))


def _find_edit(server: Server, key: str) -> tuple[str, types.Location, str, str]:
    folder, mark = find_mark(server, key)
    if (edit := mark.suspect.edit) is None:
        raise nothing_there("No edit of this line made the tests pass.")
    lines = folder.documents.whole_lines(mark.spot)
    place = types.Location(folder.file_uri(mark.spot.file), lines)
    text = f"{wording.one_line(edit.description)}. That does not prove the edit right."
    return mark.key, place, edit.replacement, text
