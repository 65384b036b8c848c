"""What a command's arguments refer to."""

from faultlens.engine.live.marks import Mark
from faultlens.errors import FaultlensError
from faultlens.lsp.documents import file_of
from faultlens.lsp.folder import Folder
from faultlens.lsp.offers import failing_test
from faultlens.lsp.server import Server


def nothing_there(message: str) -> FaultlensError:
    return FaultlensError(message, "nothing-there")


def find_folders(server: Server, uri: str) -> list[Folder]:
    """The folder at a URI, or all of them for none."""
    found = [f for root, f in server.folders.items() if not uri or root == file_of(uri)]
    if not found:
        raise FaultlensError("Open the project's folder first.", "no-folder")
    return found


def all_marks(server: Server) -> list[tuple[Folder, Mark]]:
    return [(folder, mark) for folder in server.folders.values() for mark in folder.marks]


def current_key(server: Server) -> str:
    """Of the suspect under the cursor, or else of the one that was last stepped to."""
    here = (mark.key for _, mark in all_marks(server) if mark.spot.holds(*server.cursor))
    return next(here, server.last_visited)


def find_mark(server: Server, key: str) -> tuple[Folder, Mark]:
    for folder, mark in all_marks(server):
        if mark.key == (key or current_key(server)):
            return folder, mark
    raise nothing_there("That suspect is no longer there." if key else "Go to a suspect first.")


def find_test(server: Server, target: str, name: str) -> tuple[Folder, str]:
    """A test is given by a folder's URI and its name, or by the key of a suspect that it runs."""
    if name:
        return find_folders(server, target)[0], name
    folder, mark = find_mark(server, target)
    if (test := failing_test(folder, mark)) is None:
        raise nothing_there("No failing test is known for this line.")
    return folder, test
