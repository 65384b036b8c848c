"""Setting lines, functions and tests aside, and finding them again in a later run."""

from pathlib import Path
from typing import TYPE_CHECKING

from faultlens.program.matching import LineMatch
from faultlens.store.dismissals import (
    Dismissal,
    DismissedFunction,
    DismissedLine,
    MutedTest,
    load_dismissals,
    save_dismissals,
)

if TYPE_CHECKING:  # The language server starts without numpy.
    from faultlens.program.model import Program, SourceFile


def dismiss(root: Path, dismissal: Dismissal) -> None:
    save_dismissals(root, (*_all_but(root, dismissal), dismissal))


def restore(root: Path, dismissal: Dismissal) -> None:
    save_dismissals(root, _all_but(root, dismissal))


def muted_tests(root: Path) -> set[str]:
    return {entry.name for entry in load_dismissals(root) if isinstance(entry, MutedTest)}


def dismissed_statements(root: Path, program: "Program") -> set[int]:
    """The ids of the statements that are ruled out. A line that was edited since is not."""
    index_of = {file.path: index for index, file in enumerate(program.files)}
    found: set[int] = set()
    for entry in load_dismissals(root):
        if not isinstance(entry, MutedTest) and (index := index_of.get(entry.path)) is not None:
            offset = int(program.offsets[index])
            found.update(offset + within for within in _statements(entry, program.files[index]))
    return found


def _statements(entry: DismissedLine | DismissedFunction, file: "SourceFile") -> list[int]:
    numbered = enumerate(file.statements)
    if isinstance(entry, DismissedFunction):
        return [i for i, s in numbered if file.functions[s.function].name == entry.name]
    line = LineMatch(entry.text, file.text).follow(entry.line, entry.end_line)
    return [i for i, statement in numbered if statement.line == line]


def _all_but(root: Path, dismissal: Dismissal) -> tuple[Dismissal, ...]:
    return tuple(entry for entry in load_dismissals(root) if entry != dismissal)
