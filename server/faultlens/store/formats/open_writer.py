"""Writes a run in the open format."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from faultlens.program.model import EXIT, Program, SourceFile
from faultlens.store.formats.open_records import (
    ENCODER,
    VERSION,
    DependenceEntry,
    FileEntry,
    FunctionEntry,
    Record,
    StatementEntry,
    recast,
)
from faultlens.traces.depth import DeepTrace
from faultlens.traces.model import Failure, Run, TestRun, Trace

_STEPS_A_LINE = 1_000_000


def run_as_jsonl(run: Run, values: bool) -> Iterator[bytes]:
    for record in _records(run, values):
        yield ENCODER.encode(record) + b"\n"


def _records(run: Run, values: bool) -> Iterator[Record]:
    yield _program(run.program)
    yield from _with_trace(Record(startup=True), run.startup)
    for test in run.tests:
        yield from _with_trace(_test(test if values else _without_values(test)), test.trace)
    yield Record(
        trials=[
            trial if values or trial.kind != "value" else replace(trial, description="")
            for trial in run.trials
        ],
        edited=list(run.edited),
        notes=list(run.notes),
        provisional=run.provisional,
    )


def _program(program: Program) -> Record:
    offsets = program.offsets.tolist()
    return Record(
        faultlens=VERSION,
        files=[_file(file, offset) for file, offset in zip(program.files, offsets, strict=False)],
        dependences=[recast(edge, DependenceEntry) for edge in program.dependences],
    )


def _file(file: SourceFile, offset: int) -> FileEntry:
    def ids(indexes: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(EXIT if index == EXIT else index + offset for index in indexes)

    statements = [
        recast(s, StatementEntry, id=id_, successors=ids(s.successors), handlers=ids(s.handlers))
        for id_, s in enumerate(file.statements, offset)
    ]
    functions = [
        recast(f, FunctionEntry, entry=None if f.entry is None else f.entry + offset)
        for f in file.functions
    ]
    return recast(file, FileEntry, statements=statements, functions=functions)


def _without_values(test: TestRun) -> TestRun:
    """It lists what is kept, so that a new field stays private until it is named here."""
    if failure := test.failure:
        kept = {
            name: getattr(failure, name) for name in ("kind", "exception", "traceback", "check")
        }
        test = replace(test, failure=Failure(**kept))
    if deep := test.deep:
        numbers: dict[str, Any] = {
            name: v for name, v in asdict(deep).items() if isinstance(v, int | np.ndarray)
        }
        test = replace(test, deep=DeepTrace(**numbers, values=()))
    return test


def _test(test: TestRun) -> Record:
    fields = asdict(test)
    del fields["trace"]
    return Record(test=fields.pop("name"), **fields)


def _with_trace(record: Record, trace: Trace) -> Iterator[Record]:
    """The record, and as many more for the same test as its order takes."""
    record.covered = trace.covered.tolist()
    record.branches = [(branch >> 1, bool(branch & 1)) for branch in trace.branches.tolist()]
    for start in range(0, max(len(trace.steps), len(trace.callers), 1), _STEPS_A_LINE):
        part = slice(start, start + _STEPS_A_LINE)
        record.steps = trace.steps[part].tolist()
        record.frames = trace.frames[part].tolist()
        record.callers = trace.callers[part].tolist()
        yield record
        record = Record(test=record.test, startup=record.startup)
