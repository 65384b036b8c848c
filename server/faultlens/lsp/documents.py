"""URIs and positions, and the text of what the editor has open."""

import re
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from faultlens.engine.live.locating import Spot


def path_of(uri: str) -> Path | None:
    """None for what is not a file, such as an unsaved buffer or a version in git."""
    path = to_fs_path(uri)
    return Path(path) if path else None


def file_of(uri: str) -> Path | None:
    """One name for a file, however the editor spells its escapes, drive letter or links."""
    path = path_of(uri)
    return path and path.resolve()


class Documents:
    def __init__(self) -> None:
        self.buffers: dict[Path, str] = {}  # With "\n" for every line end, as in a run's sources.
        self.codec = PositionCodec()
        self._uris: dict[Path, str] = {}

    def put(self, uri: str, text: str) -> None:
        if file := file_of(uri):
            self.buffers[file] = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
            self._uris[file] = uri

    def remove(self, uri: str) -> None:
        if (file := file_of(uri)) and self._uris.get(file) == uri:
            del self.buffers[file], self._uris[file]

    def file_shown_as(self, uri: str) -> Path | None:
        """None if the file is also open under another name, whose text the marks follow."""
        file = file_of(uri)
        return file if file and path_of(self._uris.get(file, uri)) == path_of(uri) else None

    def uri(self, file: Path, root: Path, opened_as: Path) -> str:
        """The name that the editor knows a file by, which may lead through a link to `root`."""
        return self._uris.get(file) or (opened_as / file.relative_to(root)).as_uri()

    def position(self, spot: Spot, offset: int, column: int | None = None) -> types.Position:
        """On a line of a statement, counted from its first; by default at the line's end."""
        units = self.codec.client_num_units(spot.lines[offset][:column])
        return types.Position(spot.span.line - 1 + offset, units)

    def head(self, spot: Spot) -> types.Range:
        """The statement as far as its first line goes, so that a long one is not all underlined."""
        end = spot.span.end_column if len(spot.lines) == 1 else None
        return types.Range(self.position(spot, 0, spot.span.column), self.position(spot, 0, end))

    def whole_lines(self, spot: Spot) -> types.Range:
        return types.Range(self.position(spot, 0, 0), self.position(spot, len(spot.lines) - 1))
