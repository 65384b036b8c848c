"""One run from a batch."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from faultlens.errors import FaultlensError
from faultlens.program.model import Dependence, Ints, Program, ints
from faultlens.store.formats.batch import Batch, Graph, Observation
from faultlens.store.formats.reading import MalformedError
from faultlens.store.merging.graphs import with_graphs
from faultlens.store.merging.order import TraceBuilder
from faultlens.store.merging.sources import Sources, find_sources
from faultlens.store.merging.verdicts import Judged, judge, some
from faultlens.traces.model import Run, TestRun

_GRAPH_NOTE = "Graphs that fit no traced source file were left out"


@dataclasses.dataclass(frozen=True)
class Earlier:
    """What is left from earlier imports."""

    graphs: Sequence[Graph] = ()  # They are used where they still fit, unless the batch says more.
    run: Run | None = None
    unchanged: frozenset[Path] = frozenset()  # Inputs from which that run was made too.

    def texts(self, judged: list[Judged]) -> dict[str, str]:
        """While the failures are the same, their lines are those of the source as it was then."""
        failing = [test for test in judged if test.outcome.verdict == "failed"]
        origins = {seen.origin for test in failing for seen in test.observations}
        if self.run and origins and origins <= self.unchanged:
            return {file.path: file.text for file in self.run.program.files}
        return {}


def assemble(root: Path, batch: Batch, earlier: Earlier) -> Run:
    notes = list(batch.notes)
    judged = judge(batch, notes)
    sources = find_sources(root, batch, earlier.texts(judged))
    _account_for_files(sources, judged, notes)
    ids = sources.ids
    program = Program(tuple(sources.files), _dependences(batch, ids))
    if batch.graphs:
        program = _with_new_graphs(root, program, batch.graphs, notes)
    elif earlier.graphs and not batch.described:
        program, _ = with_graphs(root, program, earlier.graphs)

    builder = TraceBuilder(program, ids)
    tests = tuple(_test(test, builder, sources) for test in judged)
    _check_covered(program, tests, sources, notes)
    try:
        startup = builder.build(list(batch.startup.values()))
    except ValueError as error:
        raise MalformedError(next(iter(batch.startup)), None, f"In `startup`: {error}") from error
    trials = (replace(trial, statement=int(ids[trial.statement])) for trial in batch.trials)
    names = {test.name for test in tests}
    return Run(
        program,
        tests,
        startup,
        tuple(trial for trial in trials if trial.test in names),
        tuple(id_ for id_ in dict.fromkeys(ids[batch.edited].tolist()) if id_ >= 0),
        tuple(dict.fromkeys(notes)),
        batch.provisional,
    )


def add_graphs(root: Path, run: Run, graphs: Sequence[Graph]) -> Run:
    notes = [note for note in run.notes if not note.startswith(_GRAPH_NOTE)]
    program = _with_new_graphs(root, run.program, graphs, notes)
    builder = TraceBuilder(program, ints())
    tests = tuple(replace(test, trace=builder.reframed(test.trace)) for test in run.tests)
    return dataclasses.replace(run, program=program, tests=tests, notes=tuple(notes))


def _with_new_graphs(
    root: Path, program: Program, graphs: Sequence[Graph], notes: list[str]
) -> Program:
    program, unplaced = with_graphs(root, program, graphs)
    if unplaced:
        notes.append(f"{_GRAPH_NOTE}: {some(unplaced)}.")
    return program


def _dependences(batch: Batch, ids: Ints) -> tuple[Dependence, ...]:
    edges = (
        replace(edge, source=int(ids[edge.source]), target=int(ids[edge.target]))
        for edge in batch.dependences
    )
    return tuple(dict.fromkeys(edges))


def _account_for_files(sources: Sources, judged: list[Judged], notes: list[str]) -> None:
    """A ranking that lacks a file which a failing test ran would mislead."""
    failing_ran = np.zeros(len(sources.ids), dtype=np.bool_)
    for test in judged:
        for seen in test.observations if test.outcome.verdict == "failed" else ():
            for mentions in (*seen.pieces.covered, *seen.pieces.steps):
                failing_ran[mentions] = True
    for why, refused in sources.refused:
        if failing_ran[refused].any():
            raise FaultlensError(why, "source-mismatch")
    if sources.refused:
        notes.append(f"Files that no failing test ran were left out. {sources.refused[0][0]}")
    if absent := sorted(set(sources.absent)):
        notes.append(f"Files that are not in the workspace were left out: {some(absent)}.")
    if sources.newer:
        notes.append(f"Saved after the tests ran, so lines may be off: {some(sources.newer)}.")


def _test(test: Judged, builder: TraceBuilder, sources: Sources) -> TestRun:
    first = test.observations[0] if test.observations else Observation(test.name, Path())
    try:
        trace = builder.build([seen.pieces for seen in test.observations])
    except ValueError as error:
        raise MalformedError(first.origin, None, f"In {test.name!r}: {error}") from error
    outcome, deep, ids = test.outcome, first.deep, sources.ids
    failure = outcome.failure
    if failure:
        given = tuple(filter(None, map(sources.place, failure.traceback)))
        failure = replace(failure, traceback=given or sources.traceback(outcome.stack))
    if deep:
        deep = replace(deep, steps=ids[deep.steps], startup_writers=ids[deep.startup_writers])
    return TestRun(
        test.name,
        outcome.verdict,
        trace,
        outcome.seconds,
        first.place and sources.place(first.place),
        failure,
        first.text,
        first.flaky,
        deep,
    )


def _check_covered(
    program: Program, tests: Sequence[TestRun], sources: Sources, notes: list[str]
) -> None:
    """Never rank, or report success, on nothing."""
    failing = [test for test in tests if test.verdict == "failed"]
    empty = [t.name for t in failing or tests if not program.is_product[t.trace.covered].any()]
    if len(empty) == len(failing or tests):
        message = f"No {'failing ' if failing else ''}test ran any of this workspace's code."
        if sources.absent:
            message += f" These files were not found in it: {some(sorted(set(sources.absent)))}."
        else:
            message += f" Nothing outside test code is recorded for {some(empty)}."
        raise FaultlensError(message, "no-match")
    if failing and empty:
        notes.append(f"Nothing outside test code is recorded for the failing {some(empty)}.")
