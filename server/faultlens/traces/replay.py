"""Replay of traces along dependences: which run of a statement fed which run of another."""

from functools import cached_property

import numpy as np

from faultlens.program.model import EXIT, Dependence, Ints, Program, sorted_set
from faultlens.traces.timeline import Timeline, stable_order

NONE = -1


class Replay:
    """A statement's *occurrences* are its steps, ordered by trace, then frame, then time.

    A *position* indexes all steps in that same order.
    """

    def __init__(self, program: Program, timeline: Timeline) -> None:
        self.program = program
        self._timeline = timeline
        self._time, self._first = timeline.by_frame.order, timeline.by_frame.first
        self._statement = timeline.steps.take(self._time)
        self._positions = stable_order(self._statement)
        self._times = self._time.take(self._positions)
        self._runs = timeline.runs.take(self._times)
        self._frame_starts = self._first.take(self._positions)
        self.counts = np.bincount(self._statement, minlength=len(program))
        self._bounds: list[int] = [0, *np.cumsum(self.counts).tolist()]

    def runs(self, statement: int) -> Ints:
        """For each occurrence, its trace."""
        return self._runs[self._slice(statement)]

    def times(self, statement: int) -> Ints:
        """For each occurrence, its step in the timeline."""
        return self._times[self._slice(statement)]

    def following(self, statement: int) -> Ints:
        """For each occurrence, the next statement in its frame, or `EXIT`."""
        return self._following.take(self._positions[self._slice(statement)])

    def calls(self) -> list[tuple[int, int]]:
        """Each statement that was seen to call, with the function that it called."""
        timeline = self._timeline
        openings = self._time[self._first == np.arange(len(timeline))]
        callers = timeline.callers[timeline.frames[openings]]
        callees = self.program.function_of[timeline.steps[openings[callers >= 0]]]
        pairs = timeline.steps[callers[callers >= 0]].astype(np.int64) << 32 | callees
        return [divmod(pair, 1 << 32) for pair in sorted_set(pairs).tolist()]

    def is_local(self, edge: Dependence) -> bool:
        """Whether a dependence stays within one frame."""
        return (
            edge.kind in ("control", "data")
            and edge.variable not in self.program.statements[edge.target].reads
            and self.program.function_of[edge.source] == self.program.function_of[edge.target]
        )

    def latest(self, edge: Dependence) -> Ints:
        """For each occurrence of the target, the source's latest that can feed it, or `NONE`."""
        source, target = self._slice(edge.source), self._slice(edge.target)
        if source.start == source.stop:
            return np.full(target.stop - target.start, NONE, dtype=np.int32)
        if edge.kind == "call":
            return self._calling(edge.source, target)
        if edge.kind == "return":
            callers = self._calling(edge.target, source)
            found = np.full(target.stop - target.start + 1, NONE, dtype=np.int32)
            found[callers] = np.arange(len(callers))
            return found[:-1]
        if self.is_local(edge):
            before = self._positions[source].searchsorted(self._positions[target]) - 1
            before[self._positions[source].take(before) < self._frame_starts[target]] = NONE
        else:
            in_time = self._times[source].argsort(kind="stable")
            before = self._times[source].take(in_time).searchsorted(self._times[target]) - 1
            elsewhere = (before < 0) | (self._runs[source].take(before) != self._runs[target])
            before = in_time.take(before)
            before[elsewhere] = NONE
        return before.astype(np.int32)

    def _slice(self, statement: int) -> slice:
        return slice(self._bounds[statement], self._bounds[statement + 1])

    def _calling(self, caller: int, occurrences: slice) -> Ints:
        """For some occurrences, the occurrence of `caller` that made their frame, or `NONE`."""
        index = self._caller_indexes[occurrences] - self._bounds[caller]
        index[(index < 0) | (index >= self.counts[caller])] = NONE
        return index

    @cached_property
    def _caller_indexes(self) -> Ints:
        index_of_step = np.full(len(self._times) + 1, NONE, dtype=np.int32)
        index_of_step[self._times] = np.arange(len(self._times), dtype=np.int32)
        return index_of_step[self._timeline.callers].take(self._timeline.frames.take(self._times))

    @cached_property
    def _following(self) -> Ints:
        following = np.roll(self._statement, -1)
        following[np.roll(self._first == np.arange(len(following)), -1)] = EXIT
        return following
