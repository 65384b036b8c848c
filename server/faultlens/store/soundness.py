"""Checking that every id in a stored run leads somewhere, so that no reader has to."""

from collections.abc import Iterable, Sequence

import numpy as np

from faultlens.program.model import EXIT, Ints, Program, SourceFile, ints
from faultlens.traces.depth import DeepTrace
from faultlens.traces.model import Run, Trace

_TRACES_AT_ONCE = 512


def check_run(run: Run) -> None:
    """Raise ValueError, saying what is out of place."""
    program = run.program
    for file in program.files:
        _check_file(file)
    named = [*run.edited, *(trial.statement for trial in run.trials)]
    named += [end for edge in program.dependences for end in (edge.source, edge.target)]
    _require(_all_below(named, len(program)), "a statement that does not exist")
    traces = [run.startup, *(test.trace for test in run.tests)]
    for start in range(0, len(traces), _TRACES_AT_ONCE):
        some = traces[start : start + _TRACES_AT_ONCE]
        _require(_within(np.concatenate([t.covered for t in some]), len(program)), "coverage")
        _require(_within(np.concatenate([t.branches for t in some]), 2 * len(program)), "branches")
        _check_orders(some, program)
    for test in run.tests:
        if test.deep:
            _check_deep(test.deep, program)


def _check_file(file: SourceFile) -> None:
    count, lines = len(file.statements), file.text.count("\n") + 1
    targets = [s for each in file.statements for s in each.successors + each.handlers if s != EXIT]
    targets += [function.entry for function in file.functions if function.entry is not None]
    _require(_all_below(targets, count), "control flow")
    _require(_all_below([s.function for s in file.statements], len(file.functions)), "functions")
    _require(all(1 <= s.line <= s.end_line <= lines for s in file.statements), "lines")


def _check_orders(traces: Sequence[Trace | DeepTrace], program: Program) -> None:
    step_counts = ints(len(trace.steps) for trace in traces)
    frame_counts = ints(len(trace.callers) for trace in traces)
    _require(step_counts.tolist() == [len(trace.frames) for trace in traces], "frames")
    _require(_within(np.concatenate([trace.steps for trace in traces]), len(program)), "steps")
    frames = np.concatenate([trace.frames for trace in traces])
    callers = np.concatenate([trace.callers for trace in traces])
    starts = (np.cumsum(step_counts) - step_counts)[step_counts > 0]
    if len(frames):
        highest = np.maximum.reduceat(frames, starts)
        _require(frames.min() >= 0 and (highest < frame_counts[step_counts > 0]).all(), "frames")
    is_known = (callers >= -1) & (callers < np.repeat(step_counts, frame_counts))
    _require(is_known.all(), "callers")

    # Readers follow callers upwards, which must come to an end.
    first_steps = np.repeat(np.cumsum(step_counts) - step_counts, frame_counts)
    first_frames = np.repeat(np.cumsum(frame_counts) - frame_counts, frame_counts)
    called = np.flatnonzero(callers >= 0)
    parents = frames[callers[called] + first_steps[called]] + first_frames[called]
    if (parents >= called).any():  # Frames need not be numbered in the order of their calls.
        above = np.full(len(callers) + 1, -1)
        above[called] = parents
        for _ in range(len(above).bit_length()):
            above = above[above]
        _require(above.max() < 0, "calls that go round in a circle")


def _check_deep(deep: DeepTrace, program: Program) -> None:
    _check_orders([deep], program)
    count = len(deep.steps)
    steps = np.concatenate([deep.readers, deep.writers, deep.startup_readers])
    is_paired = len(deep.readers) == len(deep.writers)
    is_paired &= len(deep.startup_readers) == len(deep.startup_writers)
    is_known = _within(steps, count) and _within(deep.startup_writers, len(program))
    _require(is_paired and is_known and -1 <= deep.failed_step < count, "dependences")
    _require(_all_below([s for v in deep.values for s in (v.step, v.first_step)], count), "values")


def _within(values: Ints, limit: int) -> bool:
    return not len(values) or int(values.view(np.uint32).max()) < limit


def _all_below(values: Iterable[int], limit: int) -> bool:
    return all(0 <= value < limit for value in values)


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(what)
