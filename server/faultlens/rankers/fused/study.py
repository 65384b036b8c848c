"""What several signals and reasons need, worked out once."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from faultlens.program.model import Floats, Ints, Mask, ints
from faultlens.rankers import spectra
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.neighbours import neighbours_of
from faultlens.rankers.parameters import Parameters
from faultlens.traces.depth import DeepTrace
from faultlens.traces.model import TestRun
from faultlens.traces.slices import Slices

Signals: TypeAlias = dict[str, ArrayLike]

_MOST_TESTS = 4
_EFFORT = 0.1


class Study:
    """Arrays hold one value for each candidate, unless their name says otherwise."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.program = evidence.program
        self.ids: list[int] = evidence.candidates.tolist()
        self.size = len(self.ids)
        self.statements = [self.program.statements[statement] for statement in self.ids]
        self.neighbours = neighbours_of(evidence)
        self.position = self.neighbours.position
        _, self.function = np.unique(
            self.program.function_of[evidence.candidates], return_inverse=True
        )

    @cached_property
    def sample(self) -> list[int]:
        """The indexes of the failing tests that are looked at closely."""
        failing = self.evidence.failing
        order = sorted(range(len(failing)), key=lambda i: (not failing[i].deep, failing[i].name))
        return order[:_MOST_TESTS]

    @cached_property
    def tests(self) -> list[TestRun]:
        return [self.evidence.failing[index] for index in self.sample]

    @cached_property
    def slices(self) -> dict[str, Slices]:
        """For each of `tests` that has a deep trace."""
        return {
            test.name: Slices(self.program, test.deep)
            for test in self.tests
            if test.deep and test.deep.failed_step >= 0
        }

    @cached_property
    def for_papers(self) -> Evidence:
        """The user's choices do not reach the papers' models here, and a small sample will do."""
        return self.evidence.with_parameters(Parameters(effort=_EFFORT))

    @cached_property
    def ochiai(self) -> Floats:
        return spectra.ochiai(self.evidence).values

    @cached_property
    def sources(self) -> list[str]:
        return [self.program.source(statement) for statement in self.ids]

    @cached_property
    def is_outside_functions(self) -> Mask:
        return np.array([self.program.function(s).kind != "function" for s in self.ids])

    @cached_property
    def is_pattern(self) -> Mask:
        return np.array(["regex" in statement.traits for statement in self.statements])

    @cached_property
    def edges(self) -> tuple[Ints, Ints]:
        """Control flow between candidates: the positions of sources and of targets."""
        pairs = [
            (index, self.position[successor])
            for index, statement in enumerate(self.ids)
            for successor in self.program.successors(statement)
            if successor >= 0 and self.position[successor] >= 0
        ]
        return ints(source for source, _ in pairs), ints(target for _, target in pairs)

    def highest(self, statements: ArrayLike, values: ArrayLike = 1.0, floor: float = 0) -> Floats:
        """The highest of some values for each candidate, given the statement of each value."""
        best = np.full(self.size + 1, floor, dtype=np.float64)
        np.maximum.at(best, self.position[np.asarray(statements, dtype=np.intp)], values)
        return best[:-1]

    def at_steps(self, deep: DeepTrace, values: Floats) -> Floats:
        """The highest value among each candidate's steps, or those that read it from start-up."""
        statements = np.concatenate([deep.steps, deep.startup_writers])
        return self.highest(statements, np.concatenate([values, values[deep.startup_readers]]))

    def count(self, statements: Ints) -> Floats:
        positions = self.position[statements]
        return np.bincount(positions[positions >= 0], minlength=self.size).astype(np.float64)

    def in_function(self, values: ArrayLike) -> Floats:
        """The highest value among the candidates of the same function."""
        best = np.full(self.size, -np.inf)
        np.maximum.at(best, self.function, np.asarray(values, dtype=np.float64))
        return best[self.function]

    def before(self, values: Floats) -> Floats:
        """The highest value, or 0, among the statements that lead to each."""
        return self.highest(self.evidence.candidates[self.edges[1]], values[self.edges[0]])

    def after(self, values: Floats) -> Floats:
        return self.highest(self.evidence.candidates[self.edges[0]], values[self.edges[1]])

    def beside(self, values: Floats) -> Floats:
        return np.maximum(self.before(values), self.after(values))

    def feeding(self, values: Floats) -> Floats:
        """The highest value, or 0, among the statements that read what each one made."""
        readers, writers = self._flows
        return self.highest(writers, np.append(values, 0)[self.position[readers]])

    @cached_property
    def _flows(self) -> tuple[Ints, Ints]:
        readers, writers = [ints()], [ints()]
        for deep in (slices.deep for slices in self.slices.values()):
            readers += [deep.steps[deep.readers], deep.steps[deep.startup_readers]]
            writers += [deep.steps[deep.writers], deep.startup_writers]
        sources, targets = np.concatenate(writers), np.concatenate(readers)
        return targets[sources != targets], sources[sources != targets]

    def each(self, measure: Callable[[int], float]) -> Floats:
        return np.fromiter(map(measure, range(self.size)), np.float64, self.size)


def averaged(per_test: Iterable[Signals]) -> Signals:
    found = list(per_test)
    names = found[0] if found else ()
    return {n: np.mean([np.asarray(signals[n], float) for signals in found], axis=0) for n in names}


def log_rank(values: Floats) -> Floats:
    """Minus the logarithm of the rank, with ties at their middle. It has no scale of its own."""
    ordered = np.sort(values)
    above = len(values) - np.searchsorted(ordered, values, side="right")
    at_least = len(values) - np.searchsorted(ordered, values, side="left")
    return -np.log((above + at_least + 1) / 2)


def rank_within(values: Floats, chosen: ArrayLike) -> Floats:
    """1 for the best of the chosen, falling with the rank among them; 0 for the others."""
    is_chosen = np.asarray(chosen) > 0
    return np.where(is_chosen, np.exp(log_rank(np.where(is_chosen, values, -np.inf)) / 2), 0)


def shared_out(values: ArrayLike) -> Floats:
    """Evidence that points at many statements says less about each."""
    weights = np.asarray(values, dtype=np.float64)
    return weights / math.sqrt(max(float(weights.sum()), 1))
