"""Bringing an earlier run's traces over to the program as it is now."""

from importlib.util import decode_source
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from faultlens.program.matching import LineMatch
from faultlens.program.model import Ints, Program
from faultlens.store.folder import inside
from faultlens.traces.model import Run, TestRun, Trace, Verdict


def affected_tests(root: Path, run: Run) -> list[str]:
    """The passing tests that ran a function which has been edited since, or whose file has been."""
    program, edited_files = run.program, set()
    is_edited = np.zeros(len(program.functions), dtype=np.bool_)
    for file, offset in zip(program.files, program.offsets.tolist(), strict=False):
        try:
            text = decode_source(inside(root, file.path).read_bytes())
        except (OSError, SyntaxError, ValueError):
            text = ""
        if text != file.text:
            edited_files.add(file.path)
            match = LineMatch(file.text, text)
            lines = match.changed_old_lines() | match.insertion_points()
            for index, statement in enumerate(file.statements, offset):
                if not lines.isdisjoint(range(statement.line, statement.end_line + 1)):
                    is_edited[program.function_of[index]] = True
    is_touched = is_edited[program.function_of]
    return [
        test.name
        for test in run.tests
        if test.verdict == "passed"
        and (test.name.partition("::")[0] in edited_files or is_touched[test.trace.covered].any())
    ]


def carried_tests(old: Run, new: Run, verdict: Verdict) -> list[TestRun]:
    """The old tests with a verdict that the new run has not reached, in the new program's ids."""
    reached = {test.name for test in new.tests}
    tests = [test for test in old.tests if test.verdict == verdict and test.name not in reached]
    moved = _moves(old.program, new.program) if tests else np.zeros(0, dtype=np.int32)
    return [replace(test, trace=_moved(test.trace, moved), deep=None) for test in tests]


def _moves(old: Program, new: Program) -> Ints:
    """For each old statement, its new id; -1 if it was edited or is not loaded."""
    moved = np.full(len(old), -1, dtype=np.int32)
    now = {file.path: (file, int(o)) for file, o in zip(new.files, new.offsets, strict=False)}
    for file, offset in zip(old.files, old.offsets.tolist(), strict=False):
        if file.path not in now:
            continue
        current, first = now[file.path]
        if current.text == file.text and len(current.statements) == len(file.statements):
            moved[offset : offset + len(file.statements)] = np.arange(len(file.statements)) + first
            continue
        match = LineMatch(file.text, current.text)
        ids = {(s.line, s.column, s.kind): i for i, s in enumerate(current.statements, first)}
        for index, s in enumerate(file.statements, offset):
            moved[index] = ids.get((match.follow(s.line, s.end_line) or 0, s.column, s.kind), -1)
    return moved


def _moved(trace: Trace, moved: Ints) -> Trace:
    covered, branches = moved[trace.covered], moved[trace.branches >> 1] << 1 | trace.branches & 1
    kept = Trace(np.sort(covered[covered >= 0]), np.sort(branches[branches >= 0]))
    if len(kept.covered) < len(covered):
        return kept
    return replace(kept, steps=moved[trace.steps], frames=trace.frames, callers=trace.callers)
