"""Recording a suite to its end, through crashes and hangs."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from msgspec.structs import astuple

from faultlens.engine.collecting import Collector
from faultlens.engine.passes import Pass, Plan
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.recorder import wire
from faultlens.recorder.blackbox import read_box
from faultlens.traces.model import Failure, Run

_MOST_RESTARTS = 50
_FINISHED = (0, 1, 5)  # Pytest's statuses when it has run all that there was to run.
_SLOWDOWN_KEEPING_END = 4


def follow(current: Pass, collector: Collector, on_news: Callable[[], None]) -> None:
    for messages in current.follow():
        collector.accept(messages)
        if collector.catalog.is_ready:
            collector.digest_pending()
        on_news()


class Recording:
    def __init__(
        self, python: Path, settings: Settings, collector: Collector, launch: Callable[[], Pass]
    ) -> None:
        self._python, self._settings = python, settings
        self._collector, self._launch = collector, launch
        self._retaken: set[str] = set()

    def record(self, current: Pass, on_news: Callable[[], None]) -> tuple[Run, Pass]:
        """The run, and the last pass, whose process may still be writing its reports."""
        collector = self._collector
        for restarts in range(_MOST_RESTARTS + 1):
            before = len(collector.verdicts)
            follow(current, collector, on_news)
            lost = self._account_for_lost(current)
            if not (lost or (current.status is None and len(collector.verdicts) > before)):
                self._check_ending(current)
                break
            if restarts == _MOST_RESTARTS:
                collector.notes[f"After {restarts} crashes, the other tests were not run."] = None
                break
            current.wait()
            again = (lost & collector.lacks_end) - self._retaken
            self._retaken |= again
            done = tuple(collector.verdicts.keys() - again)
            current = self._launch().begin(Plan(done=done, keep_end=tuple(again), has_box=True))
        collector.digest_pending()
        if again := self._worth_a_second_take():
            names, waiting = tuple(sorted(again)), self._launch()
            current.wait()
            current = waiting.begin(Plan(only=names, keep_end=names))
            follow(current, collector, on_news)
        return self._checked(collector.run()), current

    def _account_for_lost(self, current: Pass) -> set[str]:
        """Fail the tests that their process did not outlive, and return their names."""
        if current.pytest.status == wire.CANNOT_WRITE:
            message = f"Cannot write the recording in {current.folder.parent}. Is the disk full?"
            raise FaultlensError(message, "store-write")
        if current.status is not None and current.status not in _FINISHED:
            return set()
        for process, test in current.running.items():
            if not test.is_reported:
                is_hung = test.stopped_at is not None
                crash = Failure("crash", message=current.death())
                path = current.folder / f"{process}{wire.BOX_SUFFIX}"
                self._collector.lose(
                    test.begin,
                    self._collector.timeout if is_hung else crash,
                    time.monotonic() - test.since if is_hung else 0,
                    read_box(str(path)) if current.plan.has_box else None,
                )
        return {test.begin.fields["name"] for test in current.running.values()}

    def _worth_a_second_take(self) -> set[str]:
        """The failing tests so hot that their last steps are missing, as far as the budget goes."""
        chosen, seconds = set(), 0.0
        wanted = self._collector.lacks_end - self._retaken - self._collector.collectors
        tests = filter(None, map(self._collector.test, sorted(wanted)))
        for test in sorted(tests, key=lambda test: test.seconds):
            seconds += _SLOWDOWN_KEEPING_END * test.seconds
            if seconds < self._settings.budget / 2:
                chosen.add(test.name)
        return chosen

    def _check_ending(self, current: Pass) -> None:
        if current.status in _FINISHED:
            return
        current.wait()
        output = current.pytest.last_output
        if self._collector.failing and (current.plan.done or current.status == 2):
            self._collector.notes["pytest stopped early, so some tests were not run."] = None
        elif current.is_stalled:
            message = (
                f"pytest ran past the test timeout outside any test, and was stopped:\n{output}"
            )
            raise FaultlensError(message, "pytest-error")
        elif not current.has_started and "No module named pytest" in output:
            advice = "Install it there, or choose another Python."
            message = f"pytest is not installed in {self._python}. {advice}"
            raise FaultlensError(message, "no-pytest")
        elif not current.has_started or current.status in (3, 4):
            code = "collection-error" if "conftest" in output else "pytest-error"
            raise FaultlensError(f"pytest could not run the tests:\n{output}", code)
        else:
            raise FaultlensError(f"pytest stopped before the last test:\n{output}", "pytest-error")

    def _checked(self, run: Run) -> Run:
        """Refuse a recording that would pass for a success, or give a ranking of nothing."""
        failing = [test for test in run.tests if test.verdict == "failed"]
        has_suspects = any(len(test.trace.covered) for test in failing)
        unloaded = [test.name for test in failing if test.name in self._collector.collectors]
        if (
            unloaded
            and not has_suspects
            and self._collector.collectors >= {*self._collector.verdicts}
        ):
            failure = failing[0].failure or Failure()
            places = "".join(f"  {path}:{line}\n" for path, line in map(astuple, failure.traceback))
            message = f"pytest could not collect {failing[0].name}:\n{places}{failure.message}"
            raise FaultlensError(message, "collection-error")
        if not run.tests:
            raise FaultlensError("pytest found no tests to run.", "no-tests")
        if all(test.verdict == "skipped" for test in run.tests):
            raise FaultlensError("Every test was skipped, so nothing was recorded.", "no-tests")
        notes = list(run.notes)
        if unloaded:
            more = f" and {len(unloaded) - 1} more" if unloaded[1:] else ""
            notes.append(f"pytest could not collect {unloaded[0]}{more}. Any other tests were run.")
        if not run.program.is_product.any():
            notes.append("The tests loaded no code from this folder, other than test code.")
        return replace(run, notes=tuple(notes))
