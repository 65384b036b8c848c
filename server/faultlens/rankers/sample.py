"""The ordered runs that the sequence and dependence models learn from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from faultlens.errors import MissingEvidenceError
from faultlens.program.model import Ints, Mask
from faultlens.rankers.evidence import Evidence
from faultlens.traces.model import TestRun
from faultlens.traces.timeline import Timeline

# Past these, more runs cost time and change little. Coverage always counts in full.
PASSING_STEPS = 1_000_000
FAILING_STEPS = 1_000_000
MOST_TESTS = 2_500  # Of each verdict.

T = TypeVar("T")


def once_per_evidence(compute: Callable[[Evidence], T]) -> Callable[[Evidence], T]:
    """Share work between rankers. The result must not refer to the evidence."""
    results: WeakKeyDictionary[Evidence, T] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(evidence: Evidence) -> T:
        if evidence not in results:
            results[evidence] = compute(evidence)
        return results[evidence]

    return remembered


@dataclass(frozen=True, eq=False)
class Sample:
    """Failing tests, then passing ones, with their steps in the functions that the former ran."""

    tests: tuple[TestRun, ...]
    failing: int  # How many of them failed.
    coverage: list[Ints]
    timeline: Timeline
    notes: tuple[str, ...]

    @property
    def passing(self) -> int:
        return len(self.tests) - self.failing


@once_per_evidence
def sample_of(evidence: Evidence) -> Sample:
    program = evidence.program
    # The fragments of a class or a file also pass through functions that no failing test ran.
    scope = program.function_of if evidence.parameters.entity == "function" else program.file_of
    wanted = np.isin(scope, scope[evidence.candidates])
    failing = _within(FAILING_STEPS, MOST_TESTS, evidence, evidence.failing, wanted)
    steps, most = (round(n * evidence.parameters.effort) for n in (PASSING_STEPS, MOST_TESTS))
    passing = _within(steps, most, evidence, evidence.passing, wanted)
    tests = (*(evidence.failing[i] for i in failing), *(evidence.passing[i] for i in passing))
    coverage = [evidence.failing_coverage[i] for i in failing]
    coverage += [evidence.passing_coverage[i] for i in passing]
    timeline = Timeline.of([test.trace for test in tests], wanted)
    total = len(evidence.failing) + len(evidence.passing)
    note = f"The order of statements was learned from {len(tests)} of the {total} tests."
    return Sample(tests, len(failing), coverage, timeline, (note,) if len(tests) < total else ())


def require_order(evidence: Evidence, ranker: str) -> None:
    if not evidence.has_order:
        raise MissingEvidenceError(
            f"`{ranker}` needs the order in which statements ran, and the failing tests' traces "
            "hold only coverage. Choose a ranker such as `ochiai`."
        )


def _within(
    budget: int, most: int, evidence: Evidence, tests: tuple[TestRun, ...], wanted: Mask
) -> list[int]:
    """The tests whose steps fit, those first that run what few others do."""
    if len(tests) <= most and sum(len(test.trace.steps) for test in tests) <= budget:
        return list(range(len(tests)))
    rarity = np.zeros(len(evidence.program))
    rarity[evidence.candidates] = 1 / (1 + evidence.passed_by[evidence.candidates])
    worth = np.array([rarity.take(test.trace.covered).sum() for test in tests])
    chosen = []
    for index in np.argsort(-worth, kind="stable")[:most].tolist():
        if budget <= 0:
            break
        budget -= int(np.count_nonzero(wanted.take(tests[index].trace.steps)))
        chosen.append(index)
    return sorted(chosen)
