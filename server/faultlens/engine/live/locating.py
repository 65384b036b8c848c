"""Where a span of a run is now, in the editor's buffers or on disk."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path

from msgspec.structs import replace

from faultlens.engine.live.watching import file_stamp
from faultlens.engine.report import Span
from faultlens.errors import FaultlensError
from faultlens.program.matching import LineMatch
from faultlens.store.folder import inside
from faultlens.store.formats.reading import read_text


@dataclass(frozen=True)
class Spot:
    """A statement in the present text."""

    file: Path  # With links resolved.
    span: Span
    lines: tuple[str, ...]  # The whole lines that it spans.

    @property
    def code(self) -> str:
        return " ".join(" ".join(self.lines).split())

    def holds(self, file: Path | None, line: int) -> bool:
        return file == self.file and self.span.line <= line <= self.span.end_line


@dataclass(frozen=True)
class _Version:
    origin: object  # The buffer's text, or the file's stamp.
    text: str
    lines: list[str]
    matches: dict[str, LineMatch]  # By the older text.


class Locator:
    """It remembers the files that it was asked about, so that it can tell when they change."""

    def __init__(self, root: Path, buffers: Mapping[Path, str]) -> None:
        self._root, self._buffers = root, buffers
        self._versions: dict[Path, _Version] = {}
        self._files: dict[str, Path | None] = {}

    def file(self, path: str) -> Path | None:
        if path not in self._files:
            try:
                self._files[path] = inside(self._root, path).resolve()
            except (FaultlensError, RuntimeError):  # The latter is a loop of links.
                self._files[path] = None
        return self._files[path]

    def locate(self, span: Span, source: str | None) -> Spot | None:
        """Follow a span of `source`. None if its statement has changed, or its file is gone."""
        if source is None or (file := self.file(span.path)) is None:
            return None
        version = self._version(file)
        if source not in version.matches:
            version.matches[source] = LineMatch(source, version.text)
        line = version.matches[source].follow(span.line, span.end_line)
        if line is None or not version.text:
            return None
        moved = replace(span, line=line, end_line=span.end_line + line - span.line)
        return Spot(file, moved, tuple(version.lines[line - 1 : max(moved.end_line, line)]))

    def text(self, path: str) -> str:
        """A file's present text. One that is gone, or outside the workspace, is empty."""
        return self._version(file).text if (file := self.file(path)) else ""

    def differs_from(self, sources: Mapping[str, str]) -> bool:
        return any(self.text(path) != sources[path] for path in self._files.keys() & sources.keys())

    def forget_changed(self) -> bool:
        """Drop what is known of files that have changed, and say if there were any."""
        changed = [f for f, known in self._versions.items() if known.origin != self._origin(f)]
        for file in changed:
            del self._versions[file]
        return bool(changed)

    def _origin(self, file: Path) -> object:
        return self._buffers[file] if file in self._buffers else file_stamp(file)

    def _version(self, file: Path) -> _Version:
        if file not in self._versions:
            origin = self._origin(file)
            text = origin if isinstance(origin, str) else _read(file)
            self._versions[file] = _Version(origin, text, text.split("\n"), {})
        return self._versions[file]


def _read(file: Path) -> str:
    """As the recorder or an import would have read it."""
    try:
        if not file.is_file():
            return ""
        return decode_source(file.read_bytes()) if file.suffix == ".py" else read_text(file)
    except (OSError, SyntaxError, ValueError, FaultlensError):
        return ""
