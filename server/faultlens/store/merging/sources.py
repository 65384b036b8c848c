"""Builds the program from the files that a batch names, and maps mentions to its statements."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from faultlens.errors import FaultlensError
from faultlens.program.model import Function, Ints, SourceFile, Statement
from faultlens.store.folder import inside
from faultlens.store.formats.batch import Batch, DescribedFile, NamedFile
from faultlens.store.formats.reading import MalformedError, read_text
from faultlens.store.merging.continuations import spans_of
from faultlens.store.merging.paths import Workspace
from faultlens.traces.model import Place

_TEST_CODE = re.compile(
    r"(^|/)(tests?|__tests__|spec|testFixtures)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py|[^/]*([_.](test|spec|unittest)|Tests?)\.\w+)$"
)
_PLACE = re.compile(r'(?<![\w-])([\w-]++\.\w++)(?::|", line )(\d{1,8})')
_INNERMOST_FIRST = re.compile(r"\sat [^\s(]{1,500} ?\(")  # As on the JVM and in Node.
_OTHER_VERSION = "Check out the version that was tested, or run the tests again."


@dataclass
class Sources:
    root: Path
    workspace: Workspace
    texts: Mapping[str, str]
    ids: Ints  # For each mention, its statement; -1 if it has none.
    files: list[SourceFile] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)  # Paths that are not in the workspace.
    # Files that are there but cannot be used: why, and their mentions.
    refused: list[tuple[str, list[int]]] = field(default_factory=list)
    newer: list[str] = field(default_factory=list)  # Files saved after their report was written.
    _size: int = 0
    _paths: set[str] = field(default_factory=set)
    _by_name: dict[str, list[str]] = field(default_factory=dict)

    def text(self, path: str, origins: list[Path]) -> str:
        if path in self.texts:
            return self.texts[path]
        text = read_text(self.root / path)
        with suppress(OSError):  # A report may be replaced at any time.
            if (self.root / path).stat().st_mtime > min(o.stat().st_mtime for o in origins):
                self.newer.append(path)
        return text

    def place(self, place: Place) -> Place | None:
        """A place that a producer gave, such as a test's, unless it is outside the workspace."""
        found = [place.path] if place.path in self._paths else self.workspace.find(place.path)
        return Place(found[0], place.line) if len(found) == 1 and place.line > 0 else None

    def traceback(self, stack: str) -> tuple[Place, ...]:
        """The places in a printed stack trace whose file name is that of just one traced file."""
        named = ((self._by_name.get(name, []), int(line)) for name, line in _PLACE.findall(stack))
        places = [Place(paths[0], line) for paths, line in named if len(paths) == 1 and line]
        return tuple(reversed(places) if _INNERMOST_FIRST.search(stack) else places)

    def add(self, file: SourceFile) -> int:
        """Gives the id of the file's first statement."""
        self.files.append(file)
        self._paths.add(file.path)
        self._by_name.setdefault(file.path.rpartition("/")[2], []).append(file.path)
        self._size += len(file.statements)
        return self._size - len(file.statements)


def find_sources(root: Path, batch: Batch, texts: Mapping[str, str]) -> Sources:
    """`texts` has files as they were when these tests ran, where that is known."""
    workspace = Workspace(root, [*batch.described, *batch.named])
    sources = Sources(root, workspace, texts, np.full(batch.mentions, -1, dtype=np.int32))
    described: dict[str, tuple[SourceFile, int]] = {}
    for entry in batch.described.values():
        file = _described(entry, sources)
        if file.path not in described:
            described[file.path] = file, sources.add(file)
        known, offset = described[file.path]
        if known != file:
            raise MalformedError(entry.origin, None, f"{file.path} is described in two ways.")
        sources.ids[entry.mentions] = np.arange(len(entry.mentions)) + offset

    by_path = defaultdict(list)
    for named in batch.named.values():
        found = [named.path] if named.path in described else workspace.find(named.path)
        if len(found) == 1:
            by_path[found[0]].append(named)
        elif found:
            why = f"{named.path} in {named.origin.name} could be {found[0]} or {found[1]}."
            hint = "Put the report in the folder of the project that it is about."
            sources.refused.append((f"{why} {hint}", list(named.lines.values())))
        else:
            sources.absent.append(named.path)
    for path, names in sorted(by_path.items()):
        if placed := described.get(path) or _add_lines(path, names, sources):
            at_line = statements_by_line(placed[0])
            for named in names:
                found_ids = [at_line[n] + placed[1] if n in at_line else -1 for n in named.lines]
                sources.ids[list(named.lines.values())] = found_ids
    return sources


def statements_by_line(file: SourceFile) -> dict[int, int]:
    """The first statement that starts on each line, or else the last that spans it."""
    found = {}
    covered_to = 0
    indexed = sorted(enumerate(file.statements), key=lambda pair: pair[1].line)
    for index, statement in indexed:
        lines = range(max(statement.line, covered_to) + 1, statement.end_line + 1)
        found.update(dict.fromkeys(lines, index))
        covered_to = max(covered_to, statement.end_line)
    return found | {statement.line: index for index, statement in reversed(indexed)}


def _described(entry: DescribedFile, sources: Sources) -> SourceFile:
    file = entry.file
    found = sources.workspace.find(file.path)
    try:
        if len(found) > 1:
            raise FaultlensError(f"{file.path} could be {found[0]} or {found[1]}.")
        if not found:
            inside(sources.root, file.path)
            if not entry.has_text:
                raise FaultlensError(f"{file.path} is not in the workspace.")
    except FaultlensError as error:
        raise MalformedError(entry.origin, None, error) from error
    path = found[0] if found else file.path
    text = file.text if entry.has_text else sources.text(path, [entry.origin])
    file = replace(file, path=path, text=text)
    last = max((statement.end_line for statement in file.statements), default=0)
    if last > file.text.count("\n") + 1:
        raise MalformedError(entry.origin, None, f"{path} has no line {last}. {_OTHER_VERSION}")
    return file


def _add_lines(
    path: str, names: list[NamedFile], sources: Sources
) -> tuple[SourceFile, int] | None:
    """Make statements of the lines that were named."""
    text = sources.text(path, [named.origin for named in names])
    if not text.strip():
        return None  # Python runs line 1 of an empty __init__.py.
    rows = text.removesuffix("\n").split("\n")
    for named in names:
        if mismatch := _mismatch(named, rows):
            why = f"{named.origin.name} is about another version of {path}: {mismatch}."
            mentions = [mention for each in names for mention in each.lines.values()]
            sources.refused.append((f"{why} {_OTHER_VERSION}", mentions))
            return None
    spans = spans_of(sorted({line for named in names for line in named.lines}), path, text)
    owners = _owners([first for first, _ in spans], names)
    functions = {name: index for index, name in enumerate(dict.fromkeys(owners))}
    file = SourceFile(
        path,
        text,
        tuple(Statement(*s, function=functions[f]) for s, f in zip(spans, owners, strict=True)),
        tuple(Function(name) for name in functions),
        is_test=bool(_TEST_CODE.search(path)),
    )
    return file, sources.add(file)


def _mismatch(named: NamedFile, rows: list[str]) -> str | None:
    if (last := max(named.lines, default=0)) > len(rows):
        return f"there is no line {last}"
    for line in named.lines if named.only_code else ():
        if rows[line - 1].strip()[:1] in ("", "#") and line > 1:
            return f"line {line} holds no code"
    for line, checksum in named.checksums.items():
        row = rows[line - 1]
        # The line is hashed as bytes, which only ASCII text is sure to give back.
        if row.isascii() and checksum.rstrip("=") not in (_md5(row), _md5(f"{row}\r")):
            return f"line {line} has changed"
    return None


def _md5(row: str) -> str:
    digest = hashlib.md5(row.encode(), usedforsecurity=False).digest()
    return base64.b64encode(digest).decode().rstrip("=")


def _owners(lines: list[int], names: list[NamedFile]) -> list[str]:
    """The function that each of some sorted lines is in; "" if none is known."""
    given = {line: owner for named in names for line, owner in named.owners.items()}
    waiting = sorted({k: v for named in names for k, v in named.functions.items()}.items())[::-1]
    entered: list[tuple[str, int | None]] = []
    owners = []
    for line in lines:
        while waiting and waiting[-1][0] <= line:
            entered.append(waiting.pop()[1])
        while entered and (entered[-1][1] or line) < line:
            entered.pop()
        owners.append(given.get(line) or (entered[-1][0] if entered else ""))
    return owners
