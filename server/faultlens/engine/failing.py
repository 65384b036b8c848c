"""Completing the record of a failing test."""

from msgspec.structs import replace

from faultlens.program.model import Program
from faultlens.traces.model import Place, TestRun, Trace

_MAX_FRAMES = 200


def with_text(test: TestRun, program: Program) -> TestRun:
    """Add the source of a failing test, and of its statement that failed."""
    if test.failure is None or test.place is None:
        return test
    on_traceback = (p for p in test.failure.traceback if p.path == test.place.path)
    failed_at = next(on_traceback, None)
    found = program.statements_at(failed_at.path, failed_at.line) if failed_at else []
    if not found:
        return test
    file, function = program.file(found[-1]), program.statements[found[-1]].function
    own = [statement for statement in file.statements if statement.function == function]
    text = "\n".join(file.text.split("\n")[own[0].line - 1 : own[-1].end_line])
    return replace(test, text=text, failure=replace(test.failure, check=program.source(found[-1])))


def stack_at_end(trace: Trace, program: Program) -> tuple[Place, ...]:
    """The last step and the steps that called it, for a test that left no traceback."""
    places: list[Place] = []
    step = len(trace.steps) - 1
    while step >= 0 and len(places) < _MAX_FRAMES:
        statement = int(trace.steps[step])
        places.append(Place(program.file(statement).path, program.statements[statement].line))
        step = int(trace.callers[trace.frames[step]])
    return tuple(reversed(places))
