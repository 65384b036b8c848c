"""Reruns of a failing test with one edit each, and of its neighbours when the edit matters."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from time import monotonic, process_time
from typing import Any, NamedTuple

from .. import outline
from .controls import Controls
from .edits import Edit, Hints, edits_for
from .patching import InvalidEditError, Patcher, spliced
from .rebinding import rebound
from .reruns import Ending, Reruns
from .syntax import File, Files
from .workers import Answer, Job, Workers, time_limit


class _Effort(NamedTuple):
    """How far to check an edit against passing tests."""

    tests: int
    breaks: int
    seconds: float


_EFFORTS = {
    "passed": _Effort(24, 2, 0.15),
    "later": _Effort(8, 1, 0.03),
    "changed": _Effort(6, 1, 0.02),
    "broken": _Effort(6, 1, 0.01),  # Even so, it may show that only this test minds the statement.
}


class Trial(NamedTuple):
    file: File
    statement: int  # Its index in the file.
    neighbours: list[str]  # Passing tests that run the statement, nearest first.
    edit: Edit
    times: int  # How often the failing test runs the statement.

    @property
    def number(self) -> int:
        return self.file.source.first + self.statement

    @property
    def is_in_function(self) -> bool:
        return isinstance(self.file.outline.scopes[self.statement], outline.FUNCTIONS)


class Trials:
    def __init__(
        self, reruns: Reruns, workers: Workers, files: Files, plan: dict[str, Any], late: list[str]
    ) -> None:
        """`late` names the modules that the test imports as it runs."""
        self._reruns, self._workers, self._files, self._plan = reruns, workers, files, plan
        self.test: str = plan["test"]
        self._patcher = Patcher()
        workers.warm_up = partial(self._patcher.load, late)
        if workers.is_guarded:
            workers.warm_up()
        self._broken: set[str] = set()  # The tests that hopeful edits seem to break.
        self.controls = Controls(reruns, self.test, workers.can_fork)

    def planned(self, deadline: float) -> list[Trial]:
        """Run the controls, and list the trials, best first."""
        self.controls.measure(self._workers, self._plan, deadline)
        if not self.controls.ending.exception:
            return []
        # The likelier a statement, the more of its edits come before another's first.
        ranked = [
            (0 if trial.edit.operator == self._plan["first"] else (rank + 4) * (turn + 2), trial)
            for rank, statement in enumerate(self._plan["statements"])
            for turn, trial in enumerate(self._trials(statement))
        ]
        ranked.sort(key=lambda pair: pair[0])
        return [trial for _, trial in ranked[: self._plan["most"]]]

    def is_cached(self, trial: Trial) -> bool:
        return trial.number in self.controls.once_only

    def has_left_no_trace(self, scratch: str) -> bool:
        """Whether, after some trials in this process, the unedited tests end as they did before."""
        suspected, self._broken = sorted(self._broken), set()
        if self.controls.outcome(self._limited(self.test, scratch)) != "same":
            return False
        # Some tests cannot pass twice in one process, whatever the edit.
        return not any(self._limited(name, scratch).exception for name in suspected)

    def told(self, trial: Trial, result: Answer) -> Answer:
        return {**_describe(trial), "test": self.test, **result}

    def verify(self, deadline: float) -> Iterator[Answer]:
        """Rerun every test that runs an edited statement."""
        (statement,) = self._plan["statements"]
        for trial in self._trials(statement):
            is_whole = trial.neighbours == statement["neighbours"]
            if is_whole and _describe(trial)["replacement"] == self._plan["replacement"]:
                job = Job(partial(self._verify, trial), deadline - monotonic(), is_guarded=True)
                yield from (answer for _, answer in self._workers.run([job], 1, deadline))
                return

    def _verify(self, trial: Trial, scratch: str) -> Iterator[Answer]:
        names = [self.test, *trial.neighbours]
        with self._applied(trial):
            ended = (self._reruns.run(n, scratch, f) for n, f in zip(names, [*names[1:], None]))
            yield {"complete": not any(ending.exception for ending in ended)}

    def _applied(self, trial: Trial) -> AbstractContextManager[None]:
        apply = self._patcher.applied if trial.is_in_function else partial(rebound, self._files)
        return apply(trial.file, trial.statement, trial.edit)

    def _trials(self, statement: dict[str, Any]) -> list[Trial]:
        file, index = self._files.at_path(statement["path"]), statement["index"]
        if file is None or file.source.code is None:
            return []
        neighbours = [name for name in statement["neighbours"] if name in self._reruns.items]
        hints = Hints(*statement["hints"])
        edits = edits_for(file, index, hints)
        return [Trial(file, index, neighbours, edit, hints.times) for edit in edits]

    def attempt(self, trial: Trial, scratch: str) -> Answer | None:
        """None if it says nothing."""
        try:
            with self._applied(trial):
                ending = self._limited(self.test, scratch)
                result: Answer = {"outcome": (outcome := self.controls.outcome(ending))}
                if outcome == "same" and not trial.is_in_function:
                    return None  # The test may be reading a copy of the old value.
                if outcome == "changed":
                    result["compared"] = ending.compared
                is_lasting = not trial.edit.occurrence and trial.edit.kind != "value"
                is_telling = outcome != "broken" or trial.edit.operator in ("force", "delete")
                if outcome in _EFFORTS and is_lasting and is_telling:
                    result.update(self._check(trial, outcome, scratch))
                return result
        except InvalidEditError:
            return None

    def _check(self, trial: Trial, outcome: str, scratch: str) -> Answer:
        usable, effort = self.controls.seconds, _EFFORTS[outcome]
        failing = [name for name in self._plan["failing"] if name in usable and name != self.test]
        others = failing[:4] if outcome == "passed" else []
        still_failing = any(self._limited(name, scratch).exception for name in others)
        checked, broke, start = 0, 0, process_time()
        telling = [name for name in trial.neighbours if self._can_tell(name, trial)]
        for name in telling[: effort.tests]:
            checked += 1
            if self._limited(name, scratch).exception:
                broke += 1
                if outcome == "passed":
                    self._broken.add(name)
            if broke >= effort.breaks or process_time() - start > effort.seconds:
                break
        return {"checked": checked, "broke": broke, "still_failing": still_failing}

    def _can_tell(self, name: str, trial: Trial) -> bool:
        """Not if a cache, which the control filled, spares the test the edited statement."""
        steps = self.controls.steps_when_repeated.get(name)
        is_spared = steps is not None and trial.is_in_function and trial.number not in steps
        return name in self.controls.seconds and not is_spared

    def _limited(self, name: str, scratch: str) -> Ending:
        with time_limit(self.controls.seconds[name], by_clock=not self._workers.can_fork):
            return self._reruns.run(name, scratch)


def _describe(trial: Trial) -> Answer:
    edit = trial.edit
    first, _, last, _ = outline.header_span(trial.file.outline.nodes[trial.statement])
    is_within = edit.kind == "edit" and first <= edit.node.lineno and edit.node.end_lineno <= last
    is_within &= trial.is_in_function  # Only a new import could check a constant's edit in full.
    return {
        "path": trial.file.source.path,
        "index": trial.statement,
        "kind": edit.kind,
        "operator": edit.operator,
        "description": edit.description,
        "variable": edit.variable,
        "occurrence": edit.occurrence and edit.occurrence - trial.times - 1,
        "replacement": spliced(trial.file, edit, first, last) if is_within else None,
    }
