"""Which reruns and trials are most worth their time."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from faultlens.program.model import Function
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.fused.ranker import promise
from faultlens.rankers.fused.study import Study
from faultlens.recorder.lab import PURE_CALLS
from faultlens.traces.model import TestRun

_MOST_SUSPECTS = 80
_MOST_NEIGHBOURS = 24
_MOST_COMPARISONS = 12
_MOST_FILES = 4
_LITERAL_TYPES = ("str", "bytes", "int", "bool", "NoneType")
_LITERAL = re.compile(r"None|True|False|-?\d+|b?['\"].{0,200}")


class Plan:
    """For the first failing test of some evidence."""

    def __init__(self, evidence: Evidence) -> None:
        self._study = study = Study(evidence)
        self._evidence = evidence
        self._failing = study.sample[0]
        self.test = evidence.failing[self._failing]
        neighbours = study.neighbours
        ran = neighbours.among(evidence.failing_coverage[self._failing])
        self._suspects = [i for i in np.argsort(-promise(study), kind="stable").tolist() if ran[i]]

        # Collecting a test file takes time, so only those of the nearest tests are used.
        nearest = neighbours.nearest(self._failing).tolist()
        files = dict.fromkeys(
            _file(t) for t in (self.test, *(evidence.passing[i] for i in nearest))
        )
        allowed = list(files)[:_MOST_FILES]
        slow = 3 * self.test.seconds + 0.02
        self._nearest = [i for i in nearest if _file(evidence.passing[i]) in allowed]
        self._nearest.sort(key=lambda i: evidence.passing[i].seconds > slow)
        self._ran = np.zeros((len(self._nearest), study.size), dtype=np.bool_)
        for row, index in zip(self._ran, self._nearest, strict=True):
            row[:] = neighbours.among(evidence.passing_coverage[index])

    def comparisons(self) -> list[TestRun]:
        """Passing tests to record in depth: the nearest, and enough to run each likely suspect."""
        chosen = dict.fromkeys(self._nearest[:3])
        for turn in range(3):
            for suspect in self._suspects[:30]:
                runners = self._runners(suspect)
                if sum(index in chosen for index in runners) <= turn:
                    chosen.update(dict.fromkeys([i for i in runners if i not in chosen][:1]))
        chosen.update(dict.fromkeys(self._nearest[:_MOST_COMPARISONS]))
        return [self._evidence.passing[index] for index in list(chosen)[:_MOST_COMPARISONS]]

    def statements(
        self, times: dict[tuple[str, int], int], earlier: dict[int, str]
    ) -> dict[int, dict[str, Any]]:
        """What the lab needs to edit the likeliest suspects, by id, best first.

        `times` counts the test's steps, and `earlier` holds the lines that the user replaced.
        """
        program = self._study.program
        planned: dict[int, dict[str, Any]] = {}
        types, variables, passing = self._hints()
        constants = set(self.test.deep.startup_writers.tolist()) if self.test.deep else set()
        constants = {s for s in constants if program.function(s).kind != "function"}
        for suspect in self._suspects:
            statement = self._study.ids[suspect]
            index = statement - int(program.offsets[program.file_of[statement]])
            count = times.get((program.file(statement).path, index), int(statement in constants))
            if count and (len(planned) < _MOST_SUSPECTS or statement in earlier):
                local = variables[int(program.function_of[statement])]
                hints = count, types[statement], local, passing[statement], earlier.get(statement)
                is_copied = statement in constants and self._is_copied(statement)
                runners = [] if is_copied else self._runners(suspect)[:_MOST_NEIGHBOURS]
                planned[statement] = {
                    "path": program.file(statement).path,
                    "index": index,
                    "hints": (*hints, self._keywords(statement)),
                    "neighbours": [self._evidence.passing[runner].name for runner in runners],
                }
        return planned

    def _is_copied(self, constant: int) -> bool:
        """Then other tests may see its old value in a trial, and their passing says nothing."""
        program, pending = self._study.program, [constant]
        for statement in pending:
            names = program.statements[statement].writes
            readers = {reader for name in names for reader in program.readers.get(name, ())}
            for reader in readers.intersection(self._at_startup) - {*pending}:
                other = program.statements[reader]
                is_beside = program.function_of[reader] == program.function_of[constant]
                if other.kind == "assign" and is_beside and PURE_CALLS.issuperset(other.calls):
                    pending.append(reader)
                elif other.kind != "import":
                    return True
        return False

    @cached_property
    def _at_startup(self) -> set[int]:
        return set(self._evidence.run.startup.covered.tolist())

    def _keywords(self, statement: int) -> dict[str, list[str]]:
        """The caller's parameters that a callee has too, and so may have been meant to get."""
        program = self._study.program
        own = self._parameters.get(_called_as(program.function(statement)), set())
        calls = program.statements[statement].calls
        return {name: sorted(own & self._parameters.get(name, set())) for name in calls}

    @cached_property
    def _parameters(self) -> dict[str, set[str]]:
        """Of the functions that ran, by the name that calls them."""
        found: dict[str, set[str]] = defaultdict(set)
        for number, statement in zip(self._study.ids, self._study.statements, strict=True):
            if statement.kind == "entry":
                name = _called_as(self._study.program.function(number))
                found[name] |= set(statement.defines) - {"self", "cls"}
        return found

    def _runners(self, suspect: int) -> list[int]:
        return [self._nearest[row] for row in np.flatnonzero(self._ran[:, suspect]).tolist()]

    def _hints(self) -> tuple[Any, Any, Any]:
        types: dict[int, dict[str, str]] = defaultdict(dict)
        variables: dict[int, dict[str, str]] = defaultdict(dict)
        passing: dict[int, list[tuple[str, str]]] = defaultdict(list)
        failing: dict[tuple[int, str], str] = {}
        program, deep = self._study.program, self.test.deep
        for value in sorted(deep.values, key=lambda value: value.step) if deep else ():
            assert deep is not None
            statement = int(deep.steps[value.step])
            types[statement]["=" if value.is_result else value.name] = value.type
            if value.name.isidentifier() and value.name not in ("return", "self", "cls"):
                variables[int(program.function_of[statement])][value.name] = value.type
                if value.is_result or program.statements[statement].kind == "entry":
                    failing[statement, value.name] = value.text
        for index in self._nearest:
            if other := self._evidence.passing[index].deep:
                for value in reversed(other.values):
                    key = int(other.steps[value.step]), value.name
                    is_literal = value.type in _LITERAL_TYPES and _LITERAL.fullmatch(value.text)
                    if is_literal and failing.get(key, value.text) != value.text:
                        passing[key[0]].append((value.name, value.text))
                        del failing[key]
        return types, variables, passing


def _called_as(function: Function) -> str:
    return function.name.removesuffix(".__init__").rpartition(".")[2]


def _file(test: TestRun) -> str:
    return test.name.partition("::")[0]
