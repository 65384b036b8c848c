"""What a ranker is given, and what it gives back."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from faultlens.program.model import Floats, Ints, Program
from faultlens.rankers.fused.model import Model, shipped_model
from faultlens.rankers.parameters import Parameters
from faultlens.traces.model import Run, TestRun
from faultlens.traces.startup import StartupCredit

_BLOCK_SIZE = 50_000  # Arrays that stay in the processor's cache are several times faster.


@dataclass(frozen=True, eq=False)
class Evidence:
    """A run, and the failing tests in it that are to be explained (at least one)."""

    run: Run
    failing: tuple[TestRun, ...]
    parameters: Parameters = field(default_factory=Parameters)
    model: Model = field(default_factory=shipped_model)

    @classmethod
    def of(cls, run: Run, parameters: Parameters | None = None) -> "Evidence":
        failing = tuple(t for t in run.tests if t.verdict == "failed" and not t.flaky)
        return cls(run, failing, parameters or Parameters())

    def with_parameters(self, parameters: Parameters) -> "Evidence":
        """Unlike `replace`, this keeps what has been worked out so far."""
        other = copy(self)
        object.__setattr__(other, "parameters", parameters)
        return other

    @property
    def program(self) -> Program:
        return self.run.program

    @cached_property
    def passing(self) -> tuple[TestRun, ...]:
        return tuple(test for test in self.run.tests if test.verdict == "passed")

    @cached_property
    def has_order(self) -> bool:
        return any(len(test.trace.steps) for test in self.failing)

    @cached_property
    def _startup(self) -> StartupCredit:
        return StartupCredit(self.program, self.run.startup, [t.trace for t in self.failing])

    @cached_property
    def failing_coverage(self) -> list[Ints]:
        """For each failing test, what it ran or read from start-up."""
        return [self._startup.extend(test.trace.covered) for test in self.failing]

    @cached_property
    def passing_coverage(self) -> list[Ints]:
        return [self._startup.extend(test.trace.covered) for test in self.passing]

    @cached_property
    def failed_by(self) -> Ints:
        """For each statement, how many of the failing tests ran it."""
        return self._count(self.failing_coverage)

    @cached_property
    def passed_by(self) -> Ints:
        """For each candidate statement, by id, how many passing tests ran it."""
        return self._count(self.passing_coverage)

    @cached_property
    def candidates(self) -> Ints:
        """The statements outside test code that a failing test ran, sorted."""
        return np.flatnonzero((self.failed_by > 0) & self.program.is_product).astype(np.int32)

    def _count(self, coverage: list[Ints]) -> Ints:
        counts = np.zeros(len(self.program), dtype=np.int32)
        for _, ran in in_blocks(coverage):
            np.add.at(counts, ran, np.int32(1))
        return counts


def in_blocks(coverage: list[Ints]) -> Iterator[tuple[slice, Ints]]:
    """A few tests at a time, with their coverage end to end."""
    start = size = 0
    for stop, covered in enumerate(coverage, 1):
        size += len(covered)
        if size >= _BLOCK_SIZE or stop == len(coverage):
            yield slice(start, stop), np.concatenate(coverage[start:stop])
            start, size = stop, 0


@dataclass(frozen=True, eq=False)
class Scores:
    values: Floats  # One finite score for each of the evidence's candidates; higher is worse.
    reason: Callable[[int], str]  # One line of plain text about a candidate, given its id.
    notes: tuple[str, ...] = ()  # For instance, that inference had to be approximate.
    are_probabilities: bool = False
    details: Callable[[int], tuple[str, ...]] = lambda _: ()  # Further reasons, like `reason`.


Ranker = Callable[[Evidence], Scores]
