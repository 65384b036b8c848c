"""How the tests end under the guard with no edit at all. Trials are judged against that."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from time import monotonic, process_time
from typing import Any

from ..probes import Probe
from .reruns import Ending, Reruns
from .tracer import count_steps, on_probe
from .workers import Answer, Job, Workers

_SLOW_SECONDS = 0.25
_CHECKS = ("AssertionError", "Failed")


class ControlError(Exception):
    """Without any edit, the test does not fail in its usual way under the guard."""


class Controls:
    def __init__(self, reruns: Reruns, test: str, can_fork: bool) -> None:
        self.ending = Ending()
        self.seconds: dict[str, float] = {}  # For each test that ended as it had in the suite.
        self.is_repeatable = False  # It fails in the same way a second time in one process.
        self.once_only: set[int] = set()  # Statements that a cache spares the second time.
        self.steps_when_repeated: dict[str, set[int]] = {}  # Of other tests, where nothing forks.
        self._can_fork, self._clock = can_fork, process_time if can_fork else monotonic
        self._is_steady = False  # Even its message is the same.
        self._reruns, self._test = reruns, test

    def measure(self, workers: Workers, plan: dict[str, Any], deadline: float) -> None:
        """This leaves `ending` empty if time runs out."""
        wanted = (name for each in plan["statements"] for name in each["neighbours"])
        names = dict.fromkeys([*plan["failing"], *wanted])
        others = [name for name in names if name in self._reruns.items and name != self._test]
        left = deadline - monotonic()
        jobs = [
            Job(self._twice, left, True, "test"),
            Job(partial(self._timed, others), left / 6, True, "others"),
        ]
        answers = {job.label: answer for job, answer in workers.run(jobs, 2, deadline)}
        if "test" not in answers:
            return
        twice = answers["test"]
        first, second = (Ending.of(twice.get(turn, ["a crash"])) for turn in ("first", "second"))
        usual = Ending.of(plan["usual"])
        if not first.is_like(usual):
            raise ControlError(f"it then ends with {first.exception or 'a pass'}")
        self.ending, self.once_only = first, set(twice.get("once_only", ()))
        self._is_steady = first in (second, usual)
        self.is_repeatable = second == first if self._is_steady else second.is_like(first)
        self.seconds = {
            name: seconds
            for name, (has_failed, seconds) in answers.get("others", {}).items()
            if has_failed == (name in plan["failing"])
        }
        self.seconds[self._test] = twice["seconds"]

    def outcome(self, ending: Ending) -> str:
        control = self.ending
        if not ending.exception:
            return "passed"
        if ending.is_like(control):
            return "changed" if self._is_steady and ending != control else "same"
        if ending.exception in _CHECKS and ending.test_lines > control.test_lines:
            return "later"
        # Getting past an exception to a failed check of the result is progress too.
        is_progress = ending.exception in _CHECKS and control.exception not in _CHECKS
        at_same_line = ending.test_lines[:1] == control.test_lines[:1]
        return "changed" if is_progress and at_same_line else "broken"

    def _twice(self, scratch: str) -> Iterator[Answer]:
        counts: list[dict[int, int]] = []
        for turn in ("first", "second"):
            probes: list[Probe] = []
            on_probe(probes.append)
            start = self._clock()
            ending = self._reruns.run(self._test, scratch)
            on_probe(None)
            yield {turn: ending} if counts else {turn: ending, "seconds": self._clock() - start}
            counts.append(count_steps(probes))
            if self._can_fork and self._clock() - start > _SLOW_SECONDS:
                return  # Beside such a test a fork is cheap, and a second control is not.
        yield {"once_only": [n for n, times in counts[0].items() if counts[1].get(n) != times]}

    def _timed(self, names: list[str], scratch: str) -> Iterator[Answer]:
        for name, following in zip(names, [*names[1:], None]):
            start = self._clock()
            has_failed = bool(self._reruns.run(name, scratch, following).exception)
            seconds = self._clock() - start
            if not self._can_fork:
                probes: list[Probe] = []
                on_probe(probes.append)
                is_repeatable = bool(self._reruns.run(name, scratch).exception) == has_failed
                on_probe(None)
                if not is_repeatable:
                    continue
                self.steps_when_repeated[name] = set(count_steps(probes))
            yield {name: (has_failed, seconds)}
