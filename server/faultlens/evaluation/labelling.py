"""A fix labels the run before it: D_τ is the statements that had to change."""

from collections.abc import Iterator

from faultlens.program.matching import LineMatch
from faultlens.program.model import SourceFile, Statement
from faultlens.rankers.evidence import Evidence
from faultlens.store.labelled import Fault
from faultlens.traces.model import Run

MOST_FAULTS = 30  # More is a rewrite or a change of branch, which says little about the fault.


def faults_fixed(before: Run, after: Run) -> tuple[Fault, ...]:
    """The statements whose change turned a suite green; none if that is not what happened."""
    evidence = Evidence.of(before)
    verdicts = {test.name: test.verdict for test in after.tests}
    if (
        not evidence.failing
        or after.provisional
        or any(test.verdict == "failed" and not test.flaky for test in after.tests)
        or any(verdicts.get(test.name) != "passed" for test in evidence.failing)
    ):
        return ()
    program = before.program
    edited = {file.path: file for file in after.program.files}
    changed: set[int] = set()
    adjoining: set[int] = set()
    for old, offset in zip(program.files, program.offsets.tolist(), strict=False):
        new = edited.get(old.path)
        if new is not None and not old.is_test and new.text != old.text:
            touched = _changed(old, LineMatch(old.text, new.text))
            changed.update(offset + index for index in touched)
            adjoining.update(offset + index for index in _beside_insertions(old, new, touched))
    ran = set(evidence.candidates.tolist()) if changed or adjoining else set()
    faulty = changed | (adjoining & ran)
    if not faulty & ran or len(faulty) > MOST_FAULTS:
        return ()
    places = ((program.file(s).path, program.statements[s]) for s in sorted(faulty))
    return tuple(dict.fromkeys(Fault(path, (s.line, s.end_line)) for path, s in places))


def _changed(file: SourceFile, match: LineMatch) -> set[int]:
    """The statements with a changed line, or a new line inside them."""
    lines, insertions = match.changed_old_lines(), match.insertion_points()
    return {
        index
        for index, statement in enumerate(file.statements)
        if _is_written(file, statement)
        and not (
            lines.isdisjoint(range(statement.line, statement.end_line + 1))
            and insertions.isdisjoint(range(statement.line, statement.end_line))
        )
    }


def _is_written(file: SourceFile, statement: Statement) -> bool:
    """A module's entry has a line, but no text of its own."""
    return statement.kind != "entry" or file.functions[statement.function].kind != "module"


def _beside_insertions(old: SourceFile, new: SourceFile, changed: set[int]) -> Iterator[int]:
    """The old statements just before and after new ones that replace nothing."""
    backwards = LineMatch(new.text, old.text)
    added = _changed(new, backwards)
    by_line: dict[int | None, list[int]] = {}
    for index, statement in enumerate(old.statements):
        by_line.setdefault(statement.line, []).append(index)
    replaced = [old.statements[index].line for index in changed]

    for function in {new.statements[index].function for index in added}:
        members = [(s.line, i, s) for i, s in enumerate(new.statements) if s.function == function]
        previous, is_open = None, False
        for _, index, statement in sorted(members):
            if index in added:
                is_open = True
                continue
            line = backwards.follow(statement.line, statement.end_line)
            if is_open and line and not any((previous or 0) < r < line for r in replaced):
                yield from (*by_line.get(previous, ()), *by_line.get(line, ()))
            previous, is_open = line, False
        if is_open and previous:
            owners = {old.statements[index].function for index in by_line.get(previous, ())}
            later = (old.statements[index] for index in changed)
            if not any(s.function in owners and s.line > previous for s in later):
                yield from by_line.get(previous, ())
