"""The part of ranking that can be done while the tests still run."""

import time
from importlib import import_module

from faultlens.engine.collecting import Collector
from faultlens.program.dependence import local_dependences
from faultlens.program.model import Program, sorted_set
from faultlens.traces.startup import definitions_of

_LOADED_ON_FIRST_USE = ("networkx", "numpy.ma", "numpy.random")
_SECONDS_AT_A_TIME = 0.03
_SECONDS_TO_SETTLE = 0.1


class HeadStart:
    """Works out what a program remembers, above all the failing tests' dependences."""

    def __init__(self) -> None:
        self._program: Program | None = None
        self._not_before = 0.0
        self._seen: set[str] = set()
        self._pending: set[int] = set()

    def advance(self, collector: Collector) -> None:
        progress = collector.progress
        if progress.done == progress.total or not collector.catalog.is_ready:
            return
        for name in _LOADED_ON_FIRST_USE:  # The last test may be the first to fail.
            import_module(name)
        program, now = collector.catalog.program, time.monotonic()
        if program is not self._program:  # Another module has loaded, and more may follow.
            self._program, self._seen, self._not_before = program, set(), now + _SECONDS_TO_SETTLE
        if now < self._not_before:
            return
        definitions_of(program, collector.startup)
        for name in collector.failing.keys() - self._seen:
            if test := collector.test(name):
                self._seen.add(name)
                self._pending.update(sorted_set(program.function_of[test.trace.covered]).tolist())
        until = time.monotonic() + _SECONDS_AT_A_TIME
        while self._pending and time.monotonic() < until:
            local_dependences(program, self._pending.pop())
