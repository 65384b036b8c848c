"""All that the evidence says about one statement, whichever ranker chose it."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from faultlens.engine.report import Edit, Link, Suspect, ValueNote
from faultlens.engine.spans import span_of
from faultlens.program.model import Floats, Ints
from faultlens.rankers.evidence import Evidence, Scores
from faultlens.rankers.fused.reasons import describe_trial
from faultlens.rankers.fused.study import Study
from faultlens.traces.depth import DeepTrace, Value
from faultlens.traces.model import TestRun, Trace
from faultlens.traces.slices import Slices

_MOST_VALUES = 6
_MOST_LINKS = 10
_MOST_TESTS = 50


class _Divergences(NamedTuple):
    """Where one failing test leaves the nearest passing one."""

    last_steps: Floats  # For each candidate; -1 if it has none.
    moments: Ints  # The steps of the branches that differ.
    steps: Ints
    outcomes: dict[int, bool]


class Explainer:
    def __init__(self, evidence: Evidence, scores: Scores) -> None:
        self._evidence, self._scores = evidence, scores
        self._program = evidence.program
        self._study = Study(evidence)
        self._values: dict[int, dict[int, list[Value]]] = {}

    def suspect(self, statement: int, score: float) -> Suspect:
        failing = zip(self._evidence.failing, self._evidence.failing_coverage, strict=True)
        slices = next(
            (s for s in self._study.slices.values() if _steps_at(s.deep, statement).size), None
        )
        return Suspect(
            span=span_of(self._program, statement),
            function=self._program.function(statement).name,
            score=score,
            probability=score if self._scores.are_probabilities else None,
            reason=self._scores.reason(statement),
            details=self._scores.details(statement),
            tests=tuple(test.name for test, ran in failing if statement in ran)[:_MOST_TESTS],
            values=self._value_notes(statement, slices) if slices else (),
            chain=self._chain(statement, slices) if slices else (),
            divergence=self._divergence(statement),
            edit=self._edit(statement),
        )

    def _value_notes(self, statement: int, slices: Slices) -> tuple[ValueNote, ...]:
        step = self._telling_step(statement, slices)
        possible: dict[str, list[Value]] = defaultdict(list)
        for value in self._values_at(slices.deep, statement):
            if value.first_step <= step <= value.step:
                possible[_label(value)].append(value)
        failing: dict[str, Value] = {}
        for label, values in possible.items():
            # Only a value's first and last steps are known, so those between may be in doubt.
            certain = [value for value in values if step in (value.first_step, value.step)]
            if certain or len(values) == 1:
                failing[label] = (certain or values)[0]
        others = (self._values_at(test.deep, statement) for test in self._nearest if test.deep)
        passing = {_label(value): value.text for value in next(filter(None, others), [])}
        shown = [(n, v) for n, v in failing.items() if v.name not in ("self", "cls")]
        return tuple(ValueNote(n, v.text, passing.get(n)) for n, v in shown[:_MOST_VALUES])

    def _telling_step(self, statement: int, slices: Slices) -> int:
        """The occurrence at which a flip mends the test, or else the one nearest to the check."""
        steps, name = np.flatnonzero(slices.deep.steps == statement), self._test_of(slices).name
        for trial in self._evidence.run.trials:
            mends = (trial.statement, trial.test, trial.outcome) == (statement, name, "passed")
            if mends and -len(steps) <= trial.occurrence < 0:  # A long test keeps only its end.
                return int(steps[trial.occurrence])
        return _closest(slices, statement)[0]

    def _test_of(self, slices: Slices) -> TestRun:
        return next(test for test in self._evidence.failing if test.deep is slices.deep)

    def _values_at(self, deep: DeepTrace, statement: int) -> list[Value]:
        if id(deep) not in self._values:
            found = self._values[id(deep)] = defaultdict(list)
            steps = deep.steps.tolist()
            for value in deep.values:
                found[steps[value.step]].append(value)
        return self._values[id(deep)].get(statement, [])

    def _chain(self, statement: int, slices: Slices) -> tuple[Link, ...]:
        steps = _closest(slices, statement)[1]
        if not steps:
            return ()
        statements = list(dict.fromkeys([statement, *slices.deep.steps[steps[:-1]].tolist()]))
        check = int(slices.deep.steps[steps[-1]])
        links = [self._link(s, "") for s in statements if s != check]
        if len(links) >= _MOST_LINKS:
            skipped = len(links) - _MOST_LINKS + 1
            resumed = Link(links[-3].span, f"({skipped} steps later) {links[-3].label}")
            links = [*links[: _MOST_LINKS - 4], resumed, *links[-2:]]
        failure = self._test_of(slices).failure
        # A doctest's check is not among the statements, so its chain ends with the result.
        return (*links, self._link(check, "Fails: " if failure and failure.traceback else ""))

    def _link(self, statement: int, prefix: str) -> Link:
        text = " ".join(self._program.source(statement)[:400].split())
        return Link(
            span_of(self._program, statement), prefix + (text[:79] + "…" * (len(text) > 79))
        )

    def _divergence(self, statement: int) -> Link | None:
        """The last branch before this statement that the nearest passing test took differently."""
        position = self._study.position[statement]
        found = next((each for each in self._divergences if each.last_steps[position] >= 0), None)
        if found is None or not len(found.moments):
            return None
        last_steps, moments, steps, differing = found
        before = int(moments.searchsorted(last_steps[position], side="right"))
        branch, other = int(steps[moments[max(before - 1, 0)]]), self._nearest[0]
        ours, theirs = ("true", "false") if differing[branch] else ("false", "true")
        label = f"This is {ours} in the failing test, and only {theirs} in {other.name}"
        return Link(span_of(self._program, branch), label)

    @cached_property
    def _divergences(self) -> list[_Divergences]:
        found = []
        for trace in (test.trace for test in self._study.tests) if self._nearest else ():
            outcomes = _taken_only_by(trace, self._nearest[0].trace)
            last = self._study.highest(trace.steps, np.arange(len(trace.steps)), floor=-1)
            moments = np.flatnonzero(np.isin(trace.steps, list(outcomes))).astype(np.int32)
            found.append(_Divergences(last, moments, trace.steps, outcomes))
        return found

    @cached_property
    def _nearest(self) -> list[TestRun]:
        order = self._study.neighbours.nearest(self._study.sample[0]).tolist()
        passing = self._evidence.passing
        return [passing[i] for place, i in enumerate(order) if not place or passing[i].deep]

    def _edit(self, statement: int) -> Edit | None:
        for trial in self._evidence.run.trials:
            if trial.complete and trial.statement == statement and trial.replacement is not None:
                return Edit(describe_trial(trial), trial.replacement)
        return None


def _label(value: Value) -> str:
    return f"{value.name} (after)" if value.is_result and value.name != "return" else value.name


def _steps_at(deep: DeepTrace, statement: int) -> "np.ndarray[tuple[int], np.dtype[np.intp]]":
    from_startup = deep.startup_readers[deep.startup_writers == statement]
    return np.concatenate([np.flatnonzero(deep.steps == statement), from_startup])


def _closest(slices: Slices, statement: int) -> tuple[int, list[int]]:
    """The statement's step that is nearest to the failed check, and the chain from there."""
    steps = _steps_at(slices.deep, statement)
    for found in (slices.data, slices.full):
        inside = steps[found.distance[steps] >= 0][::-1]
        if len(inside):
            step = int(inside[found.distance[inside].argmin()])
            return step, found.chain(step)
    return int(steps.max()), []


def _taken_only_by(failing: Trace, passing: Trace) -> dict[int, bool]:
    """The predicates that both ran, with an outcome that only the failing run had."""
    own = np.setdiff1d(failing.branches, passing.branches, assume_unique=True)
    both = own[np.isin(own ^ 1, passing.branches)]
    return {branch >> 1: bool(branch & 1) for branch in both.tolist()}
