"""Reruns of a failing test with one edit each, and of its neighbours when the edit matters.

A fork costs more than a small test, so one fork tries a batch of edits in turn. It then runs the
test unedited. If that has changed, an edit left something behind, and each is tried again alone.
Without forks, every edit is followed by that control, and a new process takes over when it fails.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from time import monotonic, process_time
from typing import Any, NamedTuple

from .. import outline
from .controls import ControlError, Controls
from .edits import Edit, Hints, edits_for
from .patching import InvalidEditError, Patcher, spliced
from .rebinding import rebound
from .reruns import Ending, Reruns
from .syntax import File, Files
from .workers import Answer, Job, Workers, time_limit

_WIDTH = min(os.cpu_count() or 1, 8)
_LARGEST_BATCH = 24
_BATCH_SECONDS = 0.15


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


class _Trial(NamedTuple):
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
        self._test: str = plan["test"]
        self._patcher = Patcher()
        workers.warm_up = partial(self._patcher.load, late)
        if workers.is_guarded:
            workers.warm_up()
        self._broken: set[str] = set()  # The tests that this fork's hopeful edits seem to break.
        self._controls = Controls(reruns, self._test, workers.can_fork)
        self._waiting: deque[_Trial] = deque()
        self._alone: deque[_Trial] = deque()

    def run(self, deadline: float) -> Iterator[Answer]:
        self._controls.measure(self._workers, self._plan, deadline)
        if not self._controls.ending.exception:
            return
        # The likelier a statement, the more of its edits come before another's first.
        ranked = [
            (0 if trial.edit.operator == self._plan["first"] else (rank + 4) * (turn + 2), trial)
            for rank, statement in enumerate(self._plan["statements"])
            for turn, trial in enumerate(self._trials(statement))
        ]
        ranked.sort(key=lambda pair: pair[0])
        self._waiting.extend(trial for _, trial in ranked[: self._plan["most"]])
        if not self._workers.can_fork:
            yield from self._in_turn(deadline)
            return
        while (self._waiting or self._alone) and monotonic() < deadline:
            for job, answer in self._workers.run(self._jobs(), _WIDTH, deadline):
                yield from self._results(job.label, answer)

    def _in_turn(self, deadline: float) -> Iterator[Answer]:
        """Before each trial, tell the engine where a new process should resume if this one dies."""
        if not self._controls.is_repeatable:
            raise ControlError("it fails in another way the second time in one process")
        if any(map(self._is_cached, self._waiting)):
            yield {
                "refused": "No trials for code behind a cache, since the tests cannot be forked."
            }
        for number, trial in enumerate(self._waiting):
            if number < self._plan["resume"] or self._is_cached(trial):
                continue
            yield {"resume": number + 1}
            job = Job(partial(self._batch, [trial]), deadline - monotonic(), is_guarded=True)
            answer = next((a for _, a in self._workers.run([job], 1, deadline)), {})
            yield from self._results([trial], answer) if answer else ()
            if not answer.get("is_clean"):
                return
        yield {"resume": None}

    def _is_cached(self, trial: _Trial) -> bool:
        return trial.number in self._controls.once_only

    def verify(self, deadline: float) -> Iterator[Answer]:
        """Rerun every test that runs an edited statement."""
        (statement,) = self._plan["statements"]
        for trial in self._trials(statement):
            is_whole = trial.neighbours == statement["neighbours"]
            if is_whole and _describe(trial)["replacement"] == self._plan["replacement"]:
                job = Job(partial(self._verify, trial), deadline - monotonic(), is_guarded=True)
                yield from (answer for _, answer in self._workers.run([job], 1, deadline))
                return

    def _verify(self, trial: _Trial, scratch: str) -> Iterator[Answer]:
        names = [self._test, *trial.neighbours]
        with self._applied(trial):
            ended = (self._reruns.run(n, scratch, f) for n, f in zip(names, [*names[1:], None]))
            yield {"complete": not any(ending.exception for ending in ended)}

    def _applied(self, trial: _Trial) -> AbstractContextManager[None]:
        apply = self._patcher.applied if trial.is_in_function else partial(rebound, self._files)
        return apply(trial.file, trial.statement, trial.edit)

    def _trials(self, statement: dict[str, Any]) -> list[_Trial]:
        file, index = self._files.at_path(statement["path"]), statement["index"]
        if file is None or file.source.code is None:
            return []
        neighbours = [name for name in statement["neighbours"] if name in self._reruns.items]
        hints = Hints(*statement["hints"])
        edits = edits_for(file, index, hints)
        return [_Trial(file, index, neighbours, edit, hints.times) for edit in edits]

    def _jobs(self) -> Iterator[Job]:
        seconds = self._controls.seconds[self._test]
        size = min(max(round(_BATCH_SECONDS / max(seconds, 1e-3)), 4), _LARGEST_BATCH)
        while self._waiting or self._alone:
            batch = [self._alone.popleft()] if self._alone else []
            if not batch:
                taken = [self._waiting.popleft() for _ in range(min(size, len(self._waiting)))]
                for trial in taken:
                    can_share = self._controls.is_repeatable and not self._is_cached(trial)
                    (batch if can_share else self._alone).append(trial)
                batch = batch or [self._alone.popleft()]
            yield Job(partial(self._batch, batch), 10 * seconds * len(batch) + 2, True, batch)

    def _results(self, batch: list[_Trial], answer: Answer) -> Iterator[Answer]:
        tried = answer.get("tried", len(batch))
        self._waiting.extendleft(reversed(batch[tried:]))
        if len(batch) > 1 and not answer.get("is_clean"):
            self._alone.extend(batch[:tried])
            return
        for number, trial in enumerate(batch[:tried]):
            result = answer.get(str(number), {"outcome": "broken"})
            if result is not None:
                yield {**_describe(trial), "test": self._test, **result}

    def _batch(self, batch: list[_Trial], scratch: str) -> Iterator[Answer]:
        start, tried, self._broken = process_time(), 0, set()
        for tried, trial in enumerate(batch, 1):
            yield {str(tried - 1): self._trial(trial, scratch)}
            if tried >= 4 and process_time() - start > 2 * _BATCH_SECONDS:
                break
        if len(batch) > 1 or not self._workers.can_fork:
            control = self._controls.outcome(self._limited(self._test, scratch))
            # Some tests cannot pass twice in one process, whatever the edit.
            broken = (self._limited(name, scratch).exception for name in sorted(self._broken))
            yield {"tried": tried, "is_clean": control == "same" and not any(broken)}

    def _trial(self, trial: _Trial, scratch: str) -> Answer | None:
        try:
            with self._applied(trial):
                ending = self._limited(self._test, scratch)
                result: Answer = {"outcome": (outcome := self._controls.outcome(ending))}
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

    def _check(self, trial: _Trial, outcome: str, scratch: str) -> Answer:
        usable, effort = self._controls.seconds, _EFFORTS[outcome]
        failing = [name for name in self._plan["failing"] if name in usable and name != self._test]
        others = failing[:4] if outcome == "passed" else []
        still_failing = any(self._limited(name, scratch).exception for name in others)
        checked, broke, start = 0, 0, process_time()
        for name in [name for name in trial.neighbours if self._can_tell(name, trial)][
            : effort.tests
        ]:
            checked += 1
            if self._limited(name, scratch).exception:
                broke += 1
                if outcome == "passed":
                    self._broken.add(name)
            if broke >= effort.breaks or process_time() - start > effort.seconds:
                break
        return {"checked": checked, "broke": broke, "still_failing": still_failing}

    def _can_tell(self, name: str, trial: _Trial) -> bool:
        """Not if a cache, which the control filled, spares the test the edited statement."""
        steps = self._controls.steps_when_repeated.get(name)
        is_spared = steps is not None and trial.is_in_function and trial.number not in steps
        return name in self._controls.seconds and not is_spared

    def _limited(self, name: str, scratch: str) -> Ending:
        with time_limit(self._controls.seconds[name], by_clock=not self._workers.can_fork):
            return self._reruns.run(name, scratch)


def _describe(trial: _Trial) -> Answer:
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
