"""Reruns of a failing test with one edit each, and of its neighbours when the edit matters."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from time import monotonic, process_time
from typing import Any, NamedTuple

from .. import outline
from .edits import Edit, Hints, edits_for
from .patching import InvalidEditError, Patcher, spliced
from .reruns import Ending, Reruns
from .syntax import File, Files
from .workers import Answer, Job, Workers, limit_processor_time

_CHECKS = {"passed": 24, "later": 24, "changed": 6}
_BREAKS_TO_STOP = {"passed": 3, "later": 3, "changed": 1}
_CHECK_SECONDS = {"passed": 0.3, "later": 0.3, "changed": 0.03}


class ControlError(Exception):
    """Without any edit, the test does not fail in its usual way under the guard."""


class _Target(NamedTuple):
    file: File
    index: int
    neighbours: list[str]  # Passing tests that run the statement, nearest first.


class Trials:
    def __init__(
        self, reruns: Reruns, workers: Workers, files: Files, plan: dict[str, Any]
    ) -> None:
        self._reruns, self._workers, self._files, self._plan = reruns, workers, files, plan
        self._test: str = plan["test"]
        self._patcher = Patcher()
        self._control = Ending()
        self._is_steady = True
        self._seconds: dict[str, float] = {}

    def run(self, deadline: float) -> Iterator[Answer]:
        self._run_controls(deadline)
        if not self._control.exception:
            return
        for job, answer in self._workers.run(self._jobs(), self._plan["width"], deadline):
            if "invalid" not in answer:
                yield {**_describe(*job.label), "test": self._test, "outcome": "broken", **answer}

    def verify(self, deadline: float) -> Iterator[Answer]:
        """Rerun every test that runs an edited statement."""
        (statement,) = self._plan["statements"]
        for target, edit in self._edits(statement):
            if edit.description == self._plan["description"]:
                work = partial(self._verify, target, edit)
                job = Job(work, deadline - monotonic(), is_guarded=True)
                yield from (answer for _, answer in self._workers.run([job], 1, deadline))
                return

    def _verify(self, target: _Target, edit: Edit, scratch: str) -> Iterator[Answer]:
        names = [self._test, *target.neighbours]
        if len(target.neighbours) == len(self._plan["statements"][0]["neighbours"]):
            with self._patcher.applied(target.file, target.index, edit):
                ended = (self._reruns.run(n, scratch, f) for n, f in zip(names, [*names[1:], None]))
                yield {"complete": not any(ending.exception for ending in ended)}

    def _run_controls(self, deadline: float) -> None:
        wanted = (name for each in self._plan["statements"] for name in each["neighbours"])
        others = [
            n for n in dict.fromkeys([*self._plan["failing"], *wanted]) if n in self._reruns.items
        ]
        left = deadline - monotonic()
        jobs = [
            Job(partial(self._unedited, [self._test]), left, True, "alone"),
            Job(partial(self._unedited, [self._test, *others]), left / 6, True, "with others"),
        ]
        answers = {job.label: answer for job, answer in self._workers.run(jobs, 2, deadline)}
        if "alone" not in answers:
            return
        endings = {
            name: _ending(ending) for name, (ending, _) in answers.get("with others", {}).items()
        }
        control, seconds = answers["alone"].get(self._test, (Ending("a crash"), 0))
        control, usual = _ending(control), _ending(self._plan["usual"])
        if control[:3] != usual[:3]:
            raise ControlError(f"it then ends with {control.exception or 'a pass'}")
        self._control = control
        self._is_steady = endings.get(self._test, control) == control
        self._seconds = {
            name: answers["with others"][name][1]
            for name, ending in endings.items()
            if bool(ending.exception) == (name in self._plan["failing"])
        }
        self._seconds[self._test] = seconds

    def _unedited(self, names: list[str], scratch: str) -> Iterator[Answer]:
        for name, following in zip(names, [*names[1:], None]):
            start = process_time()
            ending = self._reruns.run(name, scratch, following)
            yield {name: (ending, process_time() - start)}

    def _edits(self, statement: dict[str, Any]) -> list[tuple[_Target, Edit]]:
        file = self._files.at_path(statement["path"])
        if file is None or file.source.code is None:
            return []
        neighbours = [name for name in statement["neighbours"] if name in self._reruns.items]
        target = _Target(file, statement["index"], neighbours)
        return [
            (target, edit) for edit in edits_for(file, target.index, Hints(*statement["hints"]))
        ]

    def _jobs(self) -> Iterator[Job]:
        """The likelier a statement, the more of its edits come before another's first."""
        queue = [
            ((rank + 4) * (turn + 2), target, edit)
            for rank, statement in enumerate(self._plan["statements"])
            for turn, (target, edit) in enumerate(self._edits(statement))
        ]
        seconds = 10 * self._seconds[self._test] + 2
        for _, target, edit in sorted(queue, key=lambda entry: entry[0]):
            yield Job(partial(self._trial, target, edit), seconds, True, (target, edit))

    def _trial(self, target: _Target, edit: Edit, scratch: str) -> Iterator[Answer]:
        try:
            with self._patcher.applied(target.file, target.index, edit):
                ending = self._limited(self._test, scratch, None)
                outcome = self._outcome(ending)
                yield {
                    "outcome": outcome,
                    "compared": ending.compared if outcome == "changed" else (),
                }
                if outcome in _CHECKS and not edit.occurrence and edit.kind != "value":
                    yield from self._check(target, outcome, scratch)
        except InvalidEditError:
            yield {"invalid": True}

    def _check(self, target: _Target, outcome: str, scratch: str) -> Iterator[Answer]:
        failing = [n for n in self._plan["failing"] if n in self._seconds and n != self._test]
        for count, name in enumerate(failing[:4] if outcome == "passed" else (), 1):
            if self._limited(name, scratch, None).exception:
                yield {"still_failing": True}
                break
            yield {"also_mended": count}
        names = [name for name in target.neighbours if name in self._seconds][: _CHECKS[outcome]]
        broke, start = 0, process_time()
        for checked, (name, following) in enumerate(zip(names, [*names[1:], None]), 1):
            yield {"checked": checked, "broke": broke + 1}  # It stands if the test never ends.
            broke += bool(self._limited(name, scratch, following).exception)
            yield {"broke": broke}
            if (
                broke >= _BREAKS_TO_STOP[outcome]
                or process_time() - start > _CHECK_SECONDS[outcome]
            ):
                break

    def _limited(self, name: str, scratch: str, following: str | None) -> Ending:
        if self._workers.can_fork:
            limit_processor_time(3 * self._seconds[name] + 0.05)
        return self._reruns.run(name, scratch, following)

    def _outcome(self, ending: Ending) -> str:
        control = self._control
        if not ending.exception:
            return "passed"
        if ending[:3] == control[:3]:
            return "changed" if self._is_steady and ending != control else "same"
        is_check = ending.exception in ("AssertionError", "Failed")
        was_check = control.exception in ("AssertionError", "Failed")
        if ending.test_lines > control.test_lines and is_check:
            return "later"
        # Getting past an exception to a failed check of the result is progress too.
        at_same_line = ending.test_lines[:1] == control.test_lines[:1]
        return "changed" if at_same_line and is_check and not was_check else "broken"


def _ending(fields: Any) -> Ending:
    """JSON turns tuples into lists."""
    return Ending(*(tuple(field) if isinstance(field, list) else field for field in fields))


def _describe(target: _Target, edit: Edit) -> Answer:
    first, _, last, _ = outline.header_span(target.file.outline.nodes[target.index])
    is_within = edit.kind == "edit" and first <= edit.node.lineno and edit.node.end_lineno <= last
    return {
        "path": target.file.source.path,
        "index": target.index,
        "kind": edit.kind,
        "operator": edit.operator,
        "description": edit.description,
        "replacement": spliced(target.file, edit, first, last) if is_within else None,
    }
