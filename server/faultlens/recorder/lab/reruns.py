"""Collects tests on demand, reruns them, and tells how each ended."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any, Callable, NamedTuple

import pytest

from ..failures import failed_example, printable
from ..scope import Scope, is_test_code
from ..wire import STOP_SIGNAL
from .tracer import Tracer
from .workers import OvertimeError

_ADDRESS = re.compile(r"0x[0-9a-f]{6,}")
_MAX_TEXT = 3000
_SIDES = (("first", "second"), ("member", "container"))  # As unittest names them.
_UNITTEST_FIXTURES = ("_callSetUp", "_callTearDown", "doCleanups")


class Ending(NamedTuple):
    exception: str = ""  # Empty if the test passed.
    test_lines: tuple[int, ...] = ()  # The traceback's lines in test code, outermost first.
    raised_in: str = ""
    message: str = ""
    compared: tuple[str, ...] = ()  # The two sides of a failed comparison.

    @classmethod
    def of(cls, fields: list[Any]) -> Ending:
        """JSON has turned the tuples into lists."""
        return cls._make(
            [tuple(f) if isinstance(f, list) else f for f in [*fields, *cls()[len(fields) :]]]
        )

    def is_like(self, other: Ending) -> bool:
        """Whether the same kind of error came from the same place."""
        return self[:3] == other[:3]


class Reruns:
    """A pytest plugin."""

    def __init__(self, session: pytest.Session, scope: Scope) -> None:
        self.tracer: Tracer | None = None
        self.on_end: Callable[[], None] = lambda: None  # At the failure, and before clean-up.
        self.error: BaseException | None = None
        self.items: dict[str, pytest.Item] = {}
        self._session, self._scope = session, scope
        self._collected: set[str] = set()
        self._folders: dict[Path, Any] = {}
        self._has_failed = self._was_skipped = False
        self._compared: tuple[Any, ...] = ()
        self._scratch = ""
        self._doctest_globals: dict[str, dict[str, Any]] = {}
        self._is_stopped = False
        with suppress(AttributeError):  # On Windows.
            signal.signal(getattr(signal, STOP_SIGNAL), self._stop)

    def collect(self, names: Iterable[str]) -> None:
        paths = dict.fromkeys(name.partition("::")[0] for name in names)
        root = self._session.config.rootpath
        wanted = [p for p in paths if p not in self._collected and (root / p).is_file()]
        self._collected.update(wanted)
        if wanted:
            for item in self._session.perform_collect([str(root / path) for path in wanted]):
                item.repr_failure = lambda *_, **__: ""  # type: ignore[method-assign]
                self.items[item.nodeid] = item

    def run(self, name: str, scratch: str, following: str | None = None) -> Ending:
        """Run a test. The fixtures that it shares with the `following` one stay set up."""
        item = self.items[name]
        self.error, self._has_failed, self._was_skipped, self._compared = None, False, False, ()
        if scratch != self._scratch:
            self._scratch = scratch
            self._move_temporary_folders(scratch)
        if examples := getattr(item, "dtest", None):  # A doctest empties its globals as it ends.
            examples.globs = dict(self._doctest_globals.setdefault(name, examples.globs))
        item.ihook.pytest_runtest_protocol(item=item, nextitem=self.items.get(following or ""))
        if not self._has_failed:
            return Ending("Skipped" if self._was_skipped else "")
        if self.error is None:
            return Ending("Failed")
        if examples and (first := failed_example(self.error)):
            if hasattr(first, "got"):
                sides = self._text(first.got, str), self._text(first.example.want, str)
                return Ending("AssertionError", (first.example.lineno,), "", sides[0], sides)
            self.error = first.exc_info[1]
        return self._ending(self.error)

    def _ending(self, error: BaseException) -> Ending:
        frames = list(walk_tb(error.__traceback__))
        paths = [self._scope.relative(frame.f_code.co_filename) for frame, _ in frames]
        own = [(frame, line, path) for (frame, line), path in zip(frames, paths) if path]
        in_unittest = (f.f_locals for f, _ in frames if f.f_globals.get("__unittest"))
        sides = [(v[a], v[b]) for v in in_unittest for a, b in _SIDES if a in v and b in v]
        is_check = isinstance(error, AssertionError)
        return Ending(
            type(error).__name__,
            tuple(line for _, line, path in own if is_test_code(path)),
            own[-1][0].f_code.co_name if own else "",
            self._text(error, str),
            tuple(self._text(s, repr) for s in (sides or [self._compared])[0]) if is_check else (),
        )

    def _move_temporary_folders(self, scratch: str) -> None:
        factory = getattr(self._session.config, "_tmp_path_factory", None)
        if factory is not None:  # pytest offers no public way to move it after start-up.
            factory._basetemp = Path(scratch, "pytest")
            os.mkdir(factory._basetemp)

    def _text(self, value: object, form: Any) -> str:
        try:
            text = form(value)[:_MAX_TEXT]
        except Exception as error:
            text = type(error).__name__
        text = _ADDRESS.sub("0x", printable(text))
        return re.sub(rf"{os.path.basename(self._scratch)}(/pytest/\w+)?", "", text)

    def _stop(self, _signal: int, frame: FrameType | None) -> None:
        """Fail the test, but let its set-up and clean-up finish."""
        self._is_stopped = True
        running = {caller.f_code.co_name for caller, _ in walk_stack(frame)}
        if "runtest" in running and running.isdisjoint(_UNITTEST_FIXTURES):
            raise OvertimeError

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        if self._is_stopped:
            raise OvertimeError

    @pytest.hookimpl(hookwrapper=True, optionalhook=True)
    def pytest_collect_directory(self, path: Path) -> Generator[None, Any, None]:
        """A conftest's fixtures belong to its folder's first node, so each collection shares it."""
        outcome = yield
        outcome.force_result(self._folders.setdefault(path, outcome.get_result()))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_assertrepr_compare(self, left: Any, right: Any) -> Generator[None, Any, None]:
        if not self._has_failed:
            self._compared = left, right
        with self._untraced():
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        with self._untraced():
            report = (yield).get_result()
        self._was_skipped |= report.skipped
        if report.failed and not self._has_failed:
            self._has_failed = True
            self.error = call.excinfo.value if call.excinfo else None
            self.on_end()  # After a subtest fails, the test goes on.

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._has_failed |= report.failed  # A plugin may have run the test in another process.

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self) -> None:
        self.on_end()

    @contextmanager
    def _untraced(self) -> Iterator[None]:
        tracer = self.tracer
        if tracer:
            tracer.paused = True
        yield
        if tracer:
            tracer.paused = False
