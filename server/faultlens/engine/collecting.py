"""Assembles a run from the recorder's messages."""

from collections import deque
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from faultlens.engine.caching import with_cached_work
from faultlens.engine.catalog import Catalog
from faultlens.engine.digest import Segment, digest, is_cut_short, merged, with_order_of
from faultlens.engine.failing import stack_at_end, with_text
from faultlens.engine.report import Progress
from faultlens.engine.segments import box_segments, segments_of
from faultlens.engine.spools import Message
from faultlens.program.model import ints
from faultlens.traces.model import Failure, Place, Run, TestRun, Trace

_PASSING_EVENTS_PER_FUNCTION = 256
_REMEMBERED_TRACES = 256


class Collector:
    def __init__(self, catalog: Catalog, test_timeout: float) -> None:
        self.catalog = catalog
        self.verdicts: dict[str, str] = {}
        self.failing: dict[str, None] = {}
        self.collectors: set[str] = set()  # Files that failed or were skipped, as if tests.
        self.lacks_end: set[str] = set()  # Failing tests whose last steps were not recorded.
        self.notes: dict[str, None] = {}
        self.timeout = Failure("timeout", message=f"It ran for more than {test_timeout:g} s.")
        self._total = 0
        self._arrived: list[Message] = []
        self._undigested: deque[Message] = deque()
        self._tests: dict[str, TestRun] = {}
        self._loads: dict[bytes, Segment] = {}
        self._startup: Trace | None = None
        self._fixtures: dict[tuple[str, str], Trace] = {}
        self._cache_hits: dict[str, list[int]] = {}
        self._recent: dict[object, Trace] = {}

    @property
    def progress(self) -> Progress:
        stage: Any = "testing" if self._total else "collecting"
        done = min(len(self.verdicts) - len(self.collectors), self._total)
        return Progress(stage, done, self._total, len(self.failing))

    @property
    def has_failures_ready(self) -> bool:
        """Whether `run` would hold a failure, and return without waiting."""
        return self.catalog.is_ready and any(name in self._tests for name in self.failing)

    @property
    def startup(self) -> Trace:
        if self._startup is None:
            self._startup = digest(list(self._loads.values()), self.catalog.function_of, None)
        return self._startup

    def accept(self, messages: list[Message]) -> None:
        """Take one reading of all spools.

        Events wait for the next, which is sure to hold the sources of the subprocesses in them.
        """
        self._undigested += self._arrived
        self._arrived = []
        for message in messages:
            match message.kind:
                case "source":
                    self.catalog.announce(message)
                case "forked":
                    self.catalog.fork(message)
                case "note":
                    self.notes[message.fields["text"]] = None
                case "collected":
                    self._total = self._total or message.fields["count"]
                case "startup" | "fixture":
                    self._arrived.append(message)
                case "test":
                    self._arrived.append(message)
                    self._count(message.fields, message.fields["verdict"])

    def lose(self, begin: Message, failure: Failure, seconds: float, box: bytes | None) -> None:
        """Record a test that its process did not outlive."""
        self.digest_pending()
        name, place = begin.fields["name"], begin.fields.get("place")
        segments = box_segments(
            np.frombuffer(box or b"", np.int32), begin.process, self.catalog, True
        )
        trace = digest(segments, self.catalog.function_of, None)
        failure = replace(failure, traceback=stack_at_end(trace, self.catalog.program))
        self._count(begin.fields, "failed")
        self._store(TestRun(name, "failed", trace, seconds, place and Place(*place), failure))
        if box is None:
            self.lacks_end.add(name)

    def digest_pending(self) -> None:
        while self._undigested:
            message = self._undigested.popleft()
            if message.kind == "startup":  # Workers and subprocesses repeat each other here.
                for segment in segments_of(message, self.catalog):
                    if self._loads.setdefault(segment.events.tobytes(), segment) is segment:
                        self._startup = None
            elif message.kind == "fixture":
                parts = [s._replace(is_ordered=False) for s in segments_of(message, self.catalog)]
                trace = digest(parts, self.catalog.function_of, None)
                self._fixtures[message.process, message.fields["name"]] = trace
            else:
                self._add_test(message)

    def run(self) -> Run:
        self.digest_pending()
        program, startup = self.catalog.program, self.startup
        tests = [with_text(test, program) for test in self._tests.values()]
        tests = with_cached_work(program, startup, tests, self._cache_hits)
        changed = [
            f"{path} changed during the run. What ran after that was not recorded."
            for path in sorted(self.catalog.changed)
        ]
        return Run(program, tuple(tests), startup, notes=(*self.notes, *changed))

    def test(self, name: str) -> TestRun | None:
        """None until it has been digested."""
        return self._tests.get(name)

    def _count(self, fields: dict[str, Any], verdict: str) -> None:
        name = fields["name"]
        if name not in self.failing:
            self.verdicts[name] = verdict
        if verdict == "failed":
            self.failing[name] = None
        if fields["is_collector"]:
            self.collectors.add(name)

    def _add_test(self, message: Message) -> None:
        fields = message.fields
        name, failure = fields["name"], fields["failure"]
        trace = self._trace(message)
        keys = [(message.process, fixture) for fixture in fields["fixtures"]]
        trace = merged(trace, [self._fixtures[key] for key in keys if key in self._fixtures])
        if fields["caches"] and not self._is_whole(name):
            hits = self.catalog.ids(message.process, ints(fields["caches"]))
            self._cache_hits[name] = hits.tolist()
        if failure:
            failure = msgspec.convert(failure, Failure)
            if failure.kind == "timeout":
                failure = replace(self.timeout, traceback=failure.traceback)
                self.lacks_end.discard(name)  # The same wait again would show nothing new.
        place = Place(*fields["place"]) if "place" in fields else None
        self._store(TestRun(name, fields["verdict"], trace, fields["seconds"], place, failure))

    def _trace(self, message: Message) -> Trace:
        if message.fields["verdict"] == "failed":
            segments = segments_of(message, self.catalog)
            if is_cut_short(segments):
                self.lacks_end.add(message.fields["name"])
            return digest(segments, self.catalog.function_of, None)
        # The cases of a parametrized test often take the very same path.
        key = message.process, repr(message.fields["parts"]), message.payload
        trace = self._recent.get(key)
        if trace is None:
            segments = segments_of(message, self.catalog)
            trace = digest(segments, self.catalog.function_of, _PASSING_EVENTS_PER_FUNCTION)
            if len(self._recent) == _REMEMBERED_TRACES:
                self._recent.clear()
            if len(message.payload) < 1 << 16:
                self._recent[key] = trace
        return trace

    def _is_whole(self, name: str) -> bool:
        """Whether a test has already failed by itself, and so with all of its coverage."""
        first = self._tests.get(name)
        return bool(first and first.failure and first.failure.was_raised)

    def _store(self, test: TestRun) -> None:
        """A failure stands as it first happened. A second take can only improve its trace."""
        first = self._tests.get(test.name)
        if first and first.failure:
            if not self._is_whole(test.name):
                trace = merged(test.trace, [first.trace])
            elif test.failure and _site(test.failure) == _site(first.failure):
                # Alone, it also does the lazy set-up that an earlier test had done.
                trace = with_order_of(test.trace, first.trace)
            else:
                return
            traceback = first.failure.traceback or (test.failure or first.failure).traceback
            test = replace(
                first,
                trace=trace,
                place=first.place or test.place,
                failure=replace(first.failure, traceback=traceback),
            )
        self._tests[test.name] = test


def _site(failure: Failure) -> tuple[str, tuple[Place, ...]]:
    return failure.exception, failure.traceback
