"""Provisional results, while the suite is still running.

Stored traces only ever feed these. A test can depend on code that it never ran, through a table
that an earlier test filled or a file that it reads, so no final verdict is taken from the store.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from faultlens.engine.carrying import affected_tests, carried_tests
from faultlens.engine.collecting import Collector
from faultlens.engine.edits import with_edits
from faultlens.engine.observer import Observer
from faultlens.engine.passes import Plan
from faultlens.engine.ranking import rank_run
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.store.baseline import load_baseline, save_baseline
from faultlens.store.runs import save_early_run
from faultlens.traces.model import Run

_SHORT_SUITE_SECONDS = 2.0  # Its own results come about as soon as a preview's would.
_SECONDS_PER_TEST = 0.001  # What pytest itself takes.
_SHARE_FOR_AFFECTED = 0.1
_SECONDS_FOR_NEIGHBOURS = 0.3
_WORTH_SHOWING_SECONDS = 1.5


def preview_plan(root: Path, previous: Run | None, reuse: bool) -> Plan | None:
    """The tests to run ahead of the suite: those known to fail, then those that edits affect."""
    if previous is None:
        failing = _failing_in_pytest_cache(root)
        return Plan(only=failing, spare_seconds=_SECONDS_FOR_NEIGHBOURS) if failing else None
    cost = {test.name: test.seconds + _SECONDS_PER_TEST for test in previous.tests}
    allowed = _SHARE_FOR_AFFECTED * (total := sum(cost.values()))
    if total < _SHORT_SUITE_SECONDS:
        return None
    names = [test.name for test in previous.tests if test.failure and test.failure.was_raised]
    affected = affected_tests(root, previous) if reuse else []
    chosen: list[str] = []
    for name in (*sorted(names, key=cost.__getitem__), *sorted(affected, key=cost.__getitem__)):
        allowed -= cost[name]
        if allowed > 0 or (names and not chosen):
            chosen.append(name)
    return Plan(only=tuple(dict.fromkeys(chosen))) if chosen else None


def _failing_in_pytest_cache(root: Path) -> tuple[str, ...]:
    with suppress(OSError, ValueError, TypeError):
        names = json.loads((root / ".pytest_cache/v/cache/lastfailed").read_bytes())
        return tuple(name for name in names if isinstance(name, str) and "::" in name)
    return ()


class EarlyResults:
    def __init__(
        self,
        root: Path,
        settings: Settings,
        observer: Observer,
        previous: Callable[[], Run | None],
    ) -> None:
        self._root, self._settings, self._observer = root, settings, observer
        self._previous = previous
        self._preview: Run | None = None
        self._shown: set[str] = set()
        self._since: float | None = None
        self._not_before = 0.0

    def during_preview(self, collector: Collector) -> None:
        """The first failure is worth showing at once."""
        if collector.failing and not self._shown and collector.has_failures_ready:
            self._publish(collector.run())

    def after_preview(self, collector: Collector) -> None:
        if collector.verdicts:
            self._publish(run := collector.run())
            self._preview = run

    def during_suite(self, collector: Collector) -> None:
        progress, now = collector.progress, time.monotonic()
        if not progress.done:
            return
        self._since = self._since or now
        if now < self._not_before or collector.failing.keys() <= self._shown:
            return
        remaining = (now - self._since) * (progress.total - progress.done) / progress.done
        if remaining > _WORTH_SHOWING_SECONDS and collector.has_failures_ready:
            self._publish(collector.run())

    def _publish(self, run: Run) -> None:
        start = time.monotonic()
        if self._preview:
            run = replace(run, tests=(*run.tests, *carried_tests(self._preview, run, "failed")))
        for older in filter(None, (self._preview, self._previous())):
            run = replace(run, tests=(*run.tests, *carried_tests(older, run, "passed")))
        self._shown |= {test.name for test in run.tests if test.verdict == "failed"}
        with suppress(FaultlensError):  # The final run will say what is wrong.
            baseline = load_baseline(self._root)
            run = replace(with_edits(self._root, self._previous(), run), provisional=True)
            save_baseline(self._root, baseline)  # Only a whole run may move it.
            if self._observer.early:
                self._observer.early(rank_run(self._root, run, self._settings))
            save_early_run(self._root, run)
        self._not_before = time.monotonic() + 1 + 5 * (time.monotonic() - start)
