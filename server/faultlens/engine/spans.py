"""Places in a run's source, for reports."""

from faultlens.engine.report import Span
from faultlens.program.model import Program


def span_of(program: Program, statement: int) -> Span:
    found, path = program.statements[statement], program.file(statement).path
    if found.end_column:
        return Span(path, found.line, found.column, found.end_line, found.end_column)
    lines = program.source(statement).split("\n")
    indent = len(lines[0]) - len(lines[0].lstrip())
    return Span(path, found.line, indent, found.end_line, len(lines[-1]))
