"""What the readers found, still in the producers' own names for files and tests.

Readers cannot know statement ids, which depend on every file of an import. So each line or
statement that they meet gets a number, its *mention*, and traces hold those until they are merged.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from faultlens.program.model import Dependence, DependenceKind, Ints, Kind, SourceFile, ints
from faultlens.store.formats.reading import MAX_STATEMENTS, LineNumber
from faultlens.traces.depth import DeepTrace, Trial
from faultlens.traces.model import Failure, Place, Verdict


@dataclass(eq=False)
class NamedFile:
    """A source file that is known by its lines alone."""

    path: str
    origin: Path  # The first input that named it.
    lines: defaultdict[int, int]  # The mention of each line, made when it is first asked for.
    # Each function's first line, to its name and its last line if that is known.
    functions: dict[int, tuple[str, int | None]] = field(default_factory=dict)
    owners: dict[int, str] = field(default_factory=dict)  # The function of each line, if given.
    checksums: dict[int, str] = field(default_factory=dict)
    seen: dict[str, int] = field(default_factory=dict)  # For a reader: rows that it has parsed.
    only_code: bool = False  # Its producer never names a blank line.

    def mentions(self, lines: Iterable[int]) -> Ints:
        return ints(map(self.lines.__getitem__, lines))


@dataclass(eq=False)
class DescribedFile:
    """A source file whose statements a producer listed."""

    file: SourceFile
    origin: Path
    has_text: bool
    mentions: list[int]  # Of each statement.


@dataclass(eq=False)
class Pieces:
    """A trace, in the order that its parts were read."""

    covered: list[Ints] = field(default_factory=list)
    steps: list[Ints] = field(default_factory=list)
    frames: list[Ints] = field(default_factory=list)
    callers: list[Ints] = field(default_factory=list)
    branches: list[Ints] | None = None  # None: work them out from the steps.


@dataclass(eq=False)
class Outcome:
    verdict: Verdict
    seconds: float = 0.0
    failure: Failure | None = None
    stack: str = ""  # A stack trace as the test framework printed it.


@dataclass(eq=False)
class Observation:
    """What one input says of one test."""

    name: str
    origin: Path
    pieces: Pieces = field(default_factory=Pieces)
    outcome: Outcome | None = None
    place: Place | None = None
    text: str = ""
    flaky: bool = False
    deep: DeepTrace | None = None


@dataclass(eq=False)
class Case:
    """A test in a JUnit file."""

    suite: str
    name: str
    outcome: Outcome


class Node(Struct, frozen=True, omit_defaults=True):
    line: LineNumber
    column: int = 0
    path: str = ""  # Empty if the producer does not say, and `code` must tell.
    code: str = ""  # Text that its line holds.
    function: str = ""
    kind: Kind = "other"


class Graph(Struct, frozen=True):
    """Dependences between lines. An edge's ends are indexes in `nodes`."""

    name: str
    nodes: list[Node]
    edges: list[tuple[int, int, DependenceKind, str]]

    def __post_init__(self) -> None:
        if not all(0 <= end < len(self.nodes) for edge in self.edges for end in edge[:2]):
            raise ValueError("An edge ends at a node that is not there")


class Batch:
    def __init__(self, beside: Callable[[str, Path], str], growing: bool) -> None:
        """`beside` reads a relative path from the place of the report that holds it."""
        self._beside = beside
        self.growing = growing  # Its files may still be being written.
        self.named: dict[str, NamedFile] = {}
        self.described: dict[str, DescribedFile] = {}
        self.programs: list[tuple[Path, dict[int, int]]] = []  # Mentions by a producer's ids.
        self.dependences: list[Dependence] = []
        self.graphs: list[Graph] = []
        self.observations: dict[tuple[Path, str], Observation] = {}
        self.cases: list[Case] = []
        self.startup: dict[Path, Pieces] = defaultdict(Pieces)
        self.trials: list[Trial] = []
        self.edited: list[int] = []
        self.notes: list[str] = []
        self.provisional = False
        self.mentions = 0

    def new_mention(self) -> int:
        if self.mentions == MAX_STATEMENTS:
            raise ValueError(f"The import is over the limit of {MAX_STATEMENTS:,} source lines.")
        self.mentions += 1
        return self.mentions - 1

    def file(self, path: str, origin: Path) -> NamedFile:
        if path not in self.described:
            path = self._beside(path, origin)
        if path not in self.named:
            self.named[path] = NamedFile(path, origin, defaultdict(self.new_mention))
        return self.named[path]

    def test(self, name: str, origin: Path) -> Observation:
        if (origin, name) not in self.observations:
            self.observations[origin, name] = Observation(name, origin)
        return self.observations[origin, name]
