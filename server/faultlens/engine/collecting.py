"""Assembles a run from the recorder's messages."""

from collections import deque
from typing import Any

import msgspec
import numpy as np

from faultlens.engine.catalog import Catalog
from faultlens.engine.digest import Segment, digest
from faultlens.engine.report import Progress
from faultlens.engine.spools import Message
from faultlens.program.model import Ints, Program
from faultlens.recorder import wire
from faultlens.traces.model import Failure, Place, Run, TestRun, Trace

_PASSING_EVENTS_PER_FUNCTION = 512


class Collector:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.has_started = False
        self.status: int | None = None
        self.broken_collectors: list[str] = []
        self._total = self._done = self._failed = 0
        self._undigested: deque[Message] = deque()
        self._tests: dict[str, TestRun] = {}
        self._startup: list[Segment] = []
        self._fixtures: dict[tuple[str, str], Trace] = {}
        self._notes: dict[str, None] = {}

    @property
    def progress(self) -> Progress:
        stage: Any = "testing" if self._total else "collecting"
        return Progress(stage, self._done, self._total, self._failed)

    def accept(self, message: Message) -> None:
        fields = message.fields
        match message.kind:
            case "started":
                self.has_started = True
            case "source":
                self.catalog.announce(message)
            case "note":
                self._notes[fields["text"]] = None
            case "collected":
                self._total = self._total or fields["count"]
            case "finished":
                self.status = fields["status"]
            case "startup" | "fixture":
                self._undigested.append(message)
            case "test":
                self._undigested.append(message)
                self._done += not fields["is_collector"]
                self._failed += fields["verdict"] == "failed"
                if fields["is_collector"]:
                    self.broken_collectors.append(fields["name"])

    def digest_pending(self) -> None:
        while self._undigested:
            message = self._undigested.popleft()
            if message.kind == "startup":
                self._startup += self._segments(message)
            elif message.kind == "fixture":
                trace = digest(self._segments(message), 0, self.catalog.function_of, None)
                self._fixtures[message.process, message.fields["name"]] = trace
            else:
                self._tests[message.fields["name"]] = self._test(message)

    def run(self) -> Run:
        self.digest_pending()
        program = self.catalog.program
        startup = digest(self._startup, len(self._startup), program.function_of, None)
        tests = tuple(_with_text(test, program) for test in self._tests.values())
        return Run(program, tests, startup, notes=tuple(self._notes))

    def _test(self, message: Message) -> TestRun:
        fields = message.fields
        limit = None if fields["verdict"] == "failed" else _PASSING_EVENTS_PER_FUNCTION
        trace = digest(self._segments(message), fields["ordered"], self.catalog.function_of, limit)
        if shared := [self._fixtures[message.process, name] for name in fields["fixtures"]]:
            trace = msgspec.structs.replace(
                trace,
                covered=_union([part.covered for part in (trace, *shared)]),
                branches=_union([part.branches for part in (trace, *shared)]),
            )
        return TestRun(
            fields["name"],
            fields["verdict"],
            trace,
            fields["seconds"],
            Place(*fields["place"]) if fields["place"] else None,
            msgspec.convert(fields["failure"], Failure) if fields["failure"] else None,
        )

    def _segments(self, message: Message) -> list[Segment]:
        segments, position = [], 0
        for event_bytes, tag_bytes in message.fields["sizes"]:
            events = np.frombuffer(message.payload, np.int32, event_bytes // 4, position)
            tags = np.frombuffer(message.payload, np.uint64, tag_bytes // 8, position + event_bytes)
            segments.append(
                Segment(self.catalog.ids(message.process, events, wire.KIND_BITS), tags)
            )
            position += event_bytes + tag_bytes
        return segments


def _union(parts: list[Ints]) -> Ints:
    return np.unique(np.concatenate(parts))


def _with_text(test: TestRun, program: Program) -> TestRun:
    """Add the source of a failing test, and of its statement that failed."""
    if test.failure is None or test.place is None:
        return test
    on_traceback = (p for p in test.failure.traceback if p.path == test.place.path)
    failed_at = next(on_traceback, None)
    found = program.statements_at(failed_at.path, failed_at.line) if failed_at else []
    if not found:
        return test
    function = np.flatnonzero(program.function_of == program.function_of[found[-1]])
    first = program.statements[function[0]].line
    lines = program.file(found[-1]).text.split("\n")
    text = "\n".join(lines[first - 1 : program.statements[function[-1]].end_line])
    failure = msgspec.structs.replace(test.failure, check=program.source(found[-1]))
    return msgspec.structs.replace(test, text=text, failure=failure)
