"""The part of ranking that can be done while the tests still run."""

import time

import numpy as np

from faultlens.engine.collecting import Collector
from faultlens.program.dependence import local_dependences
from faultlens.program.model import Program

_SECONDS_AT_A_TIME = 0.03


class HeadStart:
    """Works out what a program remembers, above all the failing tests' dependences."""

    def __init__(self) -> None:
        self._program: Program | None = None
        self._seen: set[str] = set()
        self._pending: set[int] = set()

    def advance(self, collector: Collector) -> None:
        if not collector.catalog.is_ready:
            return
        program = collector.catalog.program
        if program is not self._program:
            self._program, self._seen = program, set()
            _ = program.readers, program.is_product
        for name in collector.failing.keys() - self._seen:
            if test := collector.test(name):
                self._seen.add(name)
                self._pending.update(np.unique(program.function_of[test.trace.covered]).tolist())
        until = time.monotonic() + _SECONDS_AT_A_TIME
        while self._pending and time.monotonic() < until:
            local_dependences(program, self._pending.pop())
