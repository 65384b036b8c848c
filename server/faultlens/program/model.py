"""A program as its producer describes it.

Inside a `SourceFile`, statements and functions are known by their index in that file. Everywhere
else a statement is known by its *id*: its index in `Program.statements`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int32]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
_Integer = TypeVar("_Integer", np.int32, np.int64)

EXIT = -1  # As a successor: control leaves the function.

Kind: TypeAlias = Literal[
    "entry",  # The start of a function, which defines its parameters.
    "branch",
    "loop",
    "handler",  # A clause that catches exceptions.
    "assign",
    "call",
    "return",
    "yield",
    "raise",
    "jump",
    "define",  # Of a function or a class.
    "import",
    "other",
]
DependenceKind: TypeAlias = Literal["control", "data", "call", "return"]


class Statement(Struct, frozen=True, omit_defaults=True, gc=False):
    """A statement; of a compound one, the header alone.

    Lines count from 1. Columns count code points from 0, and the end is exclusive. An
    `end_column` of 0 means that only lines are known.
    """

    line: int
    end_line: int
    column: int = 0
    end_column: int = 0
    function: int = 0
    kind: Kind = "other"
    # With two or more, the statement is a predicate, and the first is taken when it is true.
    successors: tuple[int, ...] = ()
    handlers: tuple[int, ...] = ()  # Where control goes if the statement raises.
    defines: tuple[str, ...] = ()  # Local variables. One that is changed in place is also used.
    uses: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()  # Names that outlive a call: globals and fields.
    reads: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()  # The last part of each callee's name.
    traits: tuple[str, ...] = ()  # What the syntax holds, such as "comparison" or "regex".

    @property
    def is_predicate(self) -> bool:
        return len(self.successors) > 1


class Function(Struct, frozen=True, omit_defaults=True, gc=False):
    """A unit of control flow. The bodies of modules and classes are units too."""

    name: str  # Qualified with dots, as in "Parser.parse".
    entry: int | None = None  # The statement of kind "entry", if control flow is known.
    kind: Literal["function", "module", "class"] = "function"
    owner: str = ""  # The class that it belongs to.


class SourceFile(Struct, frozen=True, omit_defaults=True):
    path: str  # Relative to the workspace, with forward slashes.
    text: str  # As it was when the tests ran, with "\n" for every line end.
    statements: tuple[Statement, ...]
    functions: tuple[Function, ...]
    is_test: bool = False  # Test code is followed, but is never a suspect.


class Dependence(Struct, frozen=True, array_like=True, gc=False):
    """Statement `target` depends on statement `source`, both given by id."""

    source: int
    target: int
    kind: DependenceKind
    variable: str = ""


def ints(values: Iterable[int] = ()) -> Ints:
    return np.fromiter(values, np.int32)


def sorted_set(values: NDArray[_Integer]) -> NDArray[_Integer]:
    """Like `np.unique`, which hashes and is several times slower."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def run_starts(values: NDArray[np.generic]) -> Mask:
    """Where a run of equal values begins."""
    is_first = np.ones(len(values), dtype=np.bool_)
    is_first[1:] = values[1:] != values[:-1]
    return is_first


@dataclass(frozen=True, eq=False)
class Program:
    files: tuple[SourceFile, ...]
    # A producer's ready graph. Without one, dependences are derived from control flow.
    dependences: tuple[Dependence, ...] = ()

    def __len__(self) -> int:
        return len(self.statements)

    @cached_property
    def statements(self) -> list[Statement]:
        return [statement for file in self.files for statement in file.statements]

    @cached_property
    def functions(self) -> list[Function]:
        return [function for file in self.files for function in file.functions]

    @cached_property
    def offsets(self) -> Ints:
        """The id of each file's first statement, and last the number of statements."""
        return np.cumsum([0, *(len(file.statements) for file in self.files)], dtype=np.int32)

    @cached_property
    def file_of(self) -> Ints:
        """For each statement, its index in `files`."""
        return np.repeat(np.arange(len(self.files), dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def function_of(self) -> Ints:
        """For each statement, its index in `functions`."""
        first = np.cumsum([0, *(len(file.functions) for file in self.files)], dtype=np.int32)
        within = ints(statement.function for statement in self.statements)
        return np.add(first[self.file_of], within, dtype=np.int32)

    @cached_property
    def is_product(self) -> Mask:
        """For each statement, whether it lies outside test code."""
        return np.array([not file.is_test for file in self.files], dtype=np.bool_)[self.file_of]

    @cached_property
    def readers(self) -> dict[str, list[int]]:
        """For each name that outlives a call, the statements that read it."""
        found: dict[str, list[int]] = {}
        for number, statement in enumerate(self.statements):
            for name in statement.reads:
                found.setdefault(name, []).append(number)
        return found

    @cached_property
    def _lines(self) -> dict[int, list[str]]:
        return {}

    def file(self, statement: int) -> SourceFile:
        return self.files[int(self.file_of[statement])]

    def function(self, statement: int) -> Function:
        return self.functions[int(self.function_of[statement])]

    def successors(self, statement: int) -> list[int]:
        """Where control may go next, as ids or `EXIT`."""
        offset = int(self.offsets[self.file_of[statement]])
        return [s if s == EXIT else s + offset for s in self.statements[statement].successors]

    def source(self, statement: int) -> str:
        """The whole lines that a statement spans."""
        span = self.statements[statement]
        return "\n".join(self._lines_of(statement)[span.line - 1 : span.end_line])

    def text_above(self, statement: int) -> str:
        """The lines between a statement and the one before it: comments and documentation."""
        is_first = statement == self.offsets[self.file_of[statement]]
        start = 0 if is_first else self.statements[statement - 1].end_line
        return "\n".join(self._lines_of(statement)[start : self.statements[statement].line - 1])

    def _lines_of(self, statement: int) -> list[str]:
        index = int(self.file_of[statement])
        if index not in self._lines:
            self._lines[index] = self.files[index].text.split("\n")
        return self._lines[index]

    def statements_at(self, path: str, line: int) -> list[int]:
        """The statements that span a line."""
        return [
            int(offset) + index
            for file, offset in zip(self.files, self.offsets, strict=False)
            if file.path == path
            for index, statement in enumerate(file.statements)
            if statement.line <= line <= statement.end_line
        ]
