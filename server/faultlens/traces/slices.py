"""Backward slices of a deep trace, from the failed check."""

import re
from bisect import bisect_left
from collections import defaultdict, deque
from functools import cached_property
from heapq import heappop, heappush

import numpy as np

from faultlens.program.dependence import control_dependences
from faultlens.program.model import Floats, Ints, Mask, Program, sorted_set
from faultlens.traces.depth import DeepTrace
from faultlens.traces.model import outermost

_CHECK = re.compile(r"\s*(\w+\.)?assert")
# Minus the log of the chance that an error passes along a dependence.
_LOSSLESS_COST, _LOSSY_COST, _CONTROL_COST, _NEGLIGIBLE_COST = 0.01, 0.7, 0.3, 5.0


class Slice:
    """The steps that the failed check depends on, and how."""

    def __init__(self, size: int) -> None:
        self.distance = np.full(size, -1, dtype=np.int32)  # -1 outside the slice.
        self.toward = np.full(size, -1, dtype=np.int32)  # The next step on the way to the check.

    def chain(self, step: int) -> list[int]:
        steps = [step]
        while self.toward[steps[-1]] >= 0:
            steps.append(int(self.toward[steps[-1]]))
        return steps


class Slices:
    def __init__(self, program: Program, deep: DeepTrace) -> None:
        self.deep = deep
        self._program = program
        self._steps: list[int] = deep.steps.tolist()
        self._frames: list[int] = deep.frames.tolist()
        self._writers: dict[int, list[int]] = defaultdict(list)
        for reader, writer in zip(deep.readers.tolist(), deep.writers.tolist(), strict=True):
            self._writers[reader].append(writer)

    @cached_property
    def data(self) -> Slice:
        """Through values and exceptions alone."""
        return self._walk(with_control=False)

    @cached_property
    def full(self) -> Slice:
        """Also through the branches and calls that led to each step."""
        return self._walk(with_control=True)

    @cached_property
    def roots(self) -> Ints:
        """For each step, the outermost step that was under way: as a rule, one of the test's."""
        callers = self.deep.callers[self.deep.frames]
        return outermost(np.where(callers < 0, np.arange(len(callers), dtype=np.int32), callers))

    @cached_property
    def feeds_check(self) -> Mask:
        """For each step, whether it ran under a statement of the test that the check may rest on.

        Effects also travel through files and untraced code, so all since the last check counts.
        """
        feeds = np.zeros(len(self._steps), dtype=np.bool_)
        feeds[self.roots[self.data.distance >= 0]] = True
        failed = int(self.roots[self.deep.failed_step])
        feeds[self.passed_checks.max(initial=-1) + 1 : failed] = True
        return feeds[self.roots]

    @cached_property
    def passed_checks(self) -> Ints:
        """The steps at which test code asserted something that held."""
        if self.deep.failed_step < 0:
            return self._checks
        return self._checks[: self._checks.searchsorted(self.roots[self.deep.failed_step])]

    def chance_to_reach(self, checks: Ints) -> Floats:
        """For each step, the chance that an error there survives its best path to some check."""
        costs = dict.fromkeys(checks.tolist(), 0.0)
        queue = [(0.0, step) for step in costs]
        while queue:
            cost, step = heappop(queue)
            if cost > costs[step]:
                continue
            reader = self._program.statements[self._steps[step]]
            is_lossy = reader.is_predicate or "comparison" in reader.traits
            through_data = cost + (_LOSSY_COST if is_lossy else _LOSSLESS_COST)
            sources = [(through_data, writer) for writer in self._writers.get(step, ())]
            for total, source in (*sources, (cost + _CONTROL_COST, self._decider(step))):
                if source >= 0 and total < costs.get(source, _NEGLIGIBLE_COST):
                    costs[source] = total
                    heappush(queue, (total, source))
        chances = np.zeros(len(self._steps))
        chances[list(costs)] = np.exp(-np.array(list(costs.values())))
        return chances

    @cached_property
    def _checks(self) -> Ints:
        program, steps = self._program, self.deep.steps
        in_tests = sorted_set(steps[~program.is_product[steps]]).tolist()
        asserting = [statement for statement in in_tests if _CHECK.match(program.source(statement))]
        return np.flatnonzero(np.isin(steps, asserting)).astype(np.int32)

    def _walk(self, with_control: bool) -> Slice:
        start = self.deep.failed_step
        reached = {start: (0, -1)}
        queue = deque([start])
        while queue:
            step = queue.popleft()
            sources = self._writers.get(step, [])
            for source in [*sources, self._decider(step)] if with_control else sources:
                if source >= 0 and source not in reached:
                    reached[source] = reached[step][0] + 1, step
                    queue.append(source)
        found = Slice(len(self._steps))
        found.distance[list(reached)], found.toward[list(reached)] = np.array([*reached.values()]).T
        return found

    def _decider(self, step: int) -> int:
        statement, frame = self._steps[step], self._frames[step]
        function = int(self._program.function_of[statement])
        latest = int(self.deep.callers[frame])
        for decider, _ in control_dependences(self._program, function).get(statement, ()):
            times = self._occurrences.get((frame, decider), [])
            if before := bisect_left(times, step):
                latest = max(latest, times[before - 1])
        return latest

    @cached_property
    def _occurrences(self) -> dict[tuple[int, int], list[int]]:
        occurrences = defaultdict(list)
        for step, key in enumerate(zip(self._frames, self._steps, strict=True)):
            occurrences[key].append(step)
        return occurrences
