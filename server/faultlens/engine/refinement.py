"""A run that is being refined, and the time that is left for that."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from faultlens.engine.gathering import gather
from faultlens.engine.lab import Lab
from faultlens.engine.observer import Observer
from faultlens.engine.ranking import rank_run
from faultlens.engine.report import Progress
from faultlens.engine.settings import Settings
from faultlens.errors import MissingEvidenceError
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.grouping import grouped
from faultlens.traces.model import Run

_SECONDS_BETWEEN_REPORTS = 1.5


@dataclass
class Refinement:
    root: Path
    settings: Settings
    run: Run
    lab: Lab
    observer: Observer
    spawn: Callable[[], Lab]  # Replaces the process for trials, where the lab cannot fork.
    reruns: dict[str, dict[str, Any]] = field(default_factory=dict)  # Of tests that failed again.
    _start: float = field(default_factory=time.monotonic)
    _next_report: float = 0

    @property
    def deadline(self) -> float:
        return self._start + self.settings.budget

    def after(self, share: float) -> float:
        """The moment when a share of the time that is left will have passed."""
        now = time.monotonic()
        return now + share * (self.deadline - now)

    def ask(
        self, lab: Lab, action: str, deadline: float, **fields: Any
    ) -> Iterator[dict[str, Any]]:
        for answer in lab.ask(action, deadline, self.observer, **fields):
            yield answer
            self.publish()

    def rerun(
        self, action: str, deadline: float, names: list[str], **fields: Any
    ) -> Iterator[dict[str, Any]]:
        """For unguarded reruns. A test that would have to be cut short is not started."""
        left = deadline - time.monotonic()
        slow = {test.name for test in self.run.tests if test.seconds > left}
        if tests := [name for name in names if name not in slow]:
            yield from self.ask(self.lab, action, deadline, tests=tests, **fields)

    def groups(self) -> list[Evidence]:
        return grouped(gather(self.root, self.run, self.settings)[0])

    def change_test(self, name: str, **fields: Any) -> None:
        tests = (structs.replace(t, **fields) if t.name == name else t for t in self.run.tests)
        self.run = replace(self.run, tests=tuple(tests))

    def note(self, text: str) -> None:
        self.run = replace(self.run, notes=tuple(dict.fromkeys((*self.run.notes, text))))

    def publish(self) -> None:
        """Show progress, and now and then the ranking so far."""
        began = time.monotonic()
        tenths = round(10 * (began - self._start)), round(10 * self.settings.budget)
        self.observer.progress(Progress("refining", min(tenths), tenths[1]))
        if self.observer.early and began >= self._next_report:
            with suppress(MissingEvidenceError):
                self.observer.early(
                    rank_run(self.root, replace(self.run, provisional=True), self.settings)
                )
            ended = time.monotonic()
            self._next_report = ended + max(_SECONDS_BETWEEN_REPORTS, 4 * (ended - began))
