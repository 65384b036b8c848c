"""The pytest plugin that records every test. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import signal
import tracemalloc
from collections.abc import Generator
from contextlib import suppress
from io import FileIO
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from . import session, wire
from .announcing import Announced
from .caches import Caches
from .concurrency import Concurrency
from .failures import describe_failure, describe_timeout, printable
from .garbage import Sweeper, hider
from .log import Segment
from .plan import Plan, is_file
from .subprocesses import follow_subprocesses

Wrapper = Generator[None, Any, None]

# Before any conftest, which may start threads and processes.
_plan = Plan()
session.current.become_owner(_plan.has_box)
_concurrency = Concurrency(session.current.journal)
_sweeper = Sweeper()
hider.enable()
follow_subprocesses()
tracemalloc.start = Announced(tracemalloc.start, session.current.journal.spare_memory)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    _plan.adjust(config.option)
    # A ranking needs the passing tests.
    config.option.maxfail = 0
    config.option.stepwise = config.option.stepwise_skip = config.option.stepwise_reset = False
    config.option.continue_on_collection_errors = True
    config.option.usepdb = False  # Nobody could answer it.


def pytest_configure(config: pytest.Config) -> None:
    if cache := getattr(config, "cache", None):  # It has been read by now; we write elsewhere.
        cache._cachedir = Path(session.current.cache, "pytest", "cache")
    config.pluginmanager.register(Recorder(session.current, config), "faultlens-recorder")
    if not _plan.is_plain:
        config.pluginmanager.register(_plan, "faultlens-plan")


class _Outcome:
    def __init__(self, node: Any = None) -> None:
        self.node = node
        self.verdict = "passed"
        self.seconds = 0.0
        self.failure: dict[str, Any] | None = None
        self.until_failure: list[Segment] = []
        self.errors: dict[str, BaseException] = {}  # By phase.
        self.fixtures: list[str] = []
        self.caches: list[int] = []


class Recorder:
    def __init__(self, state: session.Session, config: pytest.Config) -> None:
        self._session = state
        self._journal = state.journal
        self._is_worker = hasattr(config, "workerinput")
        self._outcome = _Outcome()
        self._shared_fixtures: set[str] = set()
        self._caches = Caches(state.sources.with_caches)
        with suppress(AttributeError, ValueError):  # On Windows, or outside the main thread.
            signal.signal(getattr(signal, wire.STOP_SIGNAL), self._stop_hung_test)
        state.spool.send("started", pid=os.getpid())

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._send_startup()
        if is_file(collector):
            self._begin(collector)
        elif not any(map(is_file, collector.listchain())):
            self._idle()

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if isinstance(report, pytest.CollectReport):
            if self._outcome.node is not node:
                self._outcome = _Outcome(node)
            self._note_failure(call.excinfo.value, report)
            self._send_test()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped and getattr(self._outcome.node, "nodeid", None) == report.nodeid:
            self._send_startup()
            self._outcome.verdict = "skipped"
            self._send_test()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self) -> None:
        self._idle()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._send_startup()
        self._caches.answered()
        self._session.spool.send("collected", count=len(session.items))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        self._begin(item)
        result = yield
        _sweeper.after_test()
        if result.excinfo is None:
            self._send_test()
            self._outcome = _Outcome()
        else:
            self._idle()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Wrapper:
        if fixturedef.scope == "function":
            yield
            return
        self._journal.unmute()
        mark, name = self._journal.main.mark(), fixturedef.argname
        yield
        if self._journal.main.mark() != mark:
            self._shared_fixtures.add(name)
            request.addfinalizer(lambda: self._shared_fixtures.discard(name))
            self._session.send("fixture", [self._journal.main.since(mark)], name=name)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_assertrepr_compare(self) -> Wrapper:
        mark = self._journal.main.mark()
        yield
        self._journal.forget_since(mark)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Wrapper:
        if self._shared_fixtures and call.when != "teardown":
            # Only the request knows of fixtures that were asked for while the test ran.
            names = getattr(getattr(item, "_request", item), "fixturenames", ())
            self._outcome.fixtures = [name for name in names if name in self._shared_fixtures]
        mark = self._journal.main.mark()
        yield
        self._journal.forget_since(mark)
        if call.excinfo:
            self._outcome.errors[call.when] = call.excinfo.value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        """Verdicts are taken here, after plugins that retry or fork have had their say."""
        outcome = self._outcome
        if outcome.node is None:  # The report is from a worker, which records for itself.
            if report.when == "???":
                self._session.spool.send("died", name=printable(report.nodeid))
            return
        outcome.seconds += max(report.duration, 0)
        error = outcome.errors.pop(report.when, None)
        if report.failed:
            self._note_failure(error, report)
        elif report.skipped and outcome.failure is None and not hasattr(report, "context"):
            outcome.verdict = "skipped"  # With a context, only a subtest was.

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        for path in self._session.scope.outdated[:1]:
            text = f"The tests run an installed copy that differs from {path}, so it is not ranked."
            self._session.spool.send("note", text=f"{text} Install the project as editable.")
        if not self._is_worker:
            self._session.spool.send("finished", status=int(exitstatus))

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        if not self._is_worker:
            self._session.spool.send("closed")

    def _begin(self, node: Any) -> None:
        _concurrency.before_test()
        self._outcome = _Outcome(node)
        fields = self._identity(node, with_place=_plan.has_box)
        self._journal.keeps_end = fields["name"] in _plan.keep_end
        if self._journal.box:
            self._journal.box.clear()
        self._session.spool.send("begin", **fields)

    def _idle(self) -> None:
        self._outcome = _Outcome()
        self._session.spool.send("idle")

    def _stop_hung_test(self, _: int, frame: FrameType | None) -> None:
        __tracebackhide__ = True
        spool, node, hung = self._session.spool, self._outcome.node, None
        with suppress(OSError), FileIO(f"{spool.prefix}{spool.process}{wire.STOP_SUFFIX}") as file:
            hung = file.readall().decode()
        if node is None or hung != self._identity(node, with_place=False)["name"]:
            return  # It has just ended, or a socket raised the signal.
        if self._outcome.failure is None:
            self._fail(describe_timeout(frame, self._session.sources))
        self._send_test(is_last=False)  # The test may swallow the error, and have to be killed.
        pytest.fail("Faultlens stopped this test, which ran past the time limit.")

    def _note_failure(self, error: BaseException | None, report: Any) -> None:
        if self._outcome.failure is None:
            self._fail(describe_failure(error, report, self._session.sources))

    def _fail(self, failure: dict[str, Any]) -> None:
        self._outcome.verdict, self._outcome.failure = "failed", failure
        self._outcome.until_failure = self._session.take()

    def _send_startup(self) -> None:
        if segments := self._session.take():
            self._session.send("startup", segments)

    def _send_test(self, is_last: bool = True) -> None:
        outcome = self._outcome
        segments = self._session.take() if is_last else []
        if outcome.failure:  # Clean-up counts as coverage, but the order ends at the failure.
            segments = outcome.until_failure + [s._replace(is_ordered=False) for s in segments]
        outcome.caches += self._caches.answered()
        self._session.send(
            "test",
            segments,
            **self._identity(outcome.node, with_place=outcome.failure is not None),
            verdict=outcome.verdict,
            seconds=outcome.seconds,
            failure=outcome.failure,
            fixtures=outcome.fixtures,
            caches=outcome.caches,
            is_last=is_last,
        )

    def _identity(self, node: Any, with_place: bool) -> dict[str, Any]:
        is_test = isinstance(node, pytest.Item)
        name = _plan.former_names.get(node.nodeid) or printable(node.nodeid)
        fields = {"name": name, "is_collector": not is_test}
        if with_place:
            filename, line = node.reportinfo()[:2] if is_test else (node.path, 0)
            if source := self._session.sources.without_probes(str(filename)):
                fields["place"] = source.path, max(line or 0, 0) + 1
        return fields
