"""The pytest plugin that records every test. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from collections.abc import Generator
from threading import active_count
from typing import Any

import pytest

from . import session
from .failures import describe_failure, printable
from .journal import Segment

Wrapper = Generator[None, Any, None]


def pytest_configure(config: pytest.Config) -> None:
    config.option.maxfail = 0  # A ranking needs the passing tests.
    config.option.continue_on_collection_errors = True
    config.pluginmanager.register(Recorder(session.current), "faultlens-recorder")


class _Outcome:
    def __init__(self) -> None:
        self.verdict = "passed"
        self.seconds = 0.0
        self.failure: dict[str, Any] | None = None
        self.until_failure: list[Segment] = []


class Recorder:
    def __init__(self, state: session.Session) -> None:
        self._session = state
        self._journal = state.journal
        self._outcome = _Outcome()
        self._shared_fixtures: set[str] = set()
        state.spool.send("started")

    def pytest_collectstart(self) -> None:
        self._send_startup()

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if isinstance(report, pytest.CollectReport):
            self._outcome = _Outcome()
            self._note_failure(call, report)
            self._send_test(node, (str(node.path), 0), is_collector=True)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._send_startup()
        self._session.spool.send("collected", count=len(session.items))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        if self._journal.is_threaded and active_count() == 1:
            self._journal.expect_threads(False)
        self._outcome = _Outcome()
        result = yield
        if result.excinfo is None:
            self._send_test(item, item.reportinfo()[:2] if self._outcome.failure else None)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        mark = self._journal.main.mark()
        yield
        if fixturedef.scope != "function":
            self._shared_fixtures.add(fixturedef.argname)
            self._session.send("fixture", [self._journal.main.since(mark)], name=fixturedef.argname)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_assertrepr_compare(self) -> Wrapper:
        mark = self._journal.main.mark()
        yield
        self._journal.main.rewind(mark)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        mark = self._journal.main.mark()
        result = yield
        self._journal.main.rewind(mark)
        if result.excinfo is not None:
            return
        report, outcome = result.get_result(), self._outcome
        outcome.seconds += max(report.duration, 0)
        if report.failed and outcome.failure is None:
            self._note_failure(call, report)
        elif report.skipped and outcome.failure is None:
            outcome.verdict = "skipped"

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        self._session.send("finished", [], status=int(exitstatus))

    def _note_failure(self, call: Any, report: Any) -> None:
        error = call.excinfo.value if call.excinfo else None
        self._outcome.verdict = "failed"
        self._outcome.failure = describe_failure(error, report, self._session.sources)
        self._outcome.until_failure = self._journal.take()

    def _send_startup(self) -> None:
        if segments := self._journal.take():
            self._session.send("startup", segments)

    def _send_test(self, node: Any, location: Any, is_collector: bool = False) -> None:
        outcome, rest = self._outcome, self._journal.take()
        source = location and self._session.sources.without_probes(str(location[0]))
        self._session.send(
            "test",
            outcome.until_failure + rest,
            # Clean-up after a failure counts as coverage, but the order ends at the failure.
            ordered=len(outcome.until_failure if outcome.failure else rest),
            name=printable(node.nodeid),
            verdict=outcome.verdict,
            seconds=outcome.seconds,
            place=(source.path, (location[1] or 0) + 1) if source else None,
            failure=outcome.failure,
            fixtures=[n for n in getattr(node, "fixturenames", ()) if n in self._shared_fixtures],
            is_collector=is_collector,
        )
