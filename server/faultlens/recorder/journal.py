"""The events of the test that is running."""

from __future__ import annotations

from _thread import get_ident
from array import array

# Tests patch builtins too.
from builtins import id, len
from collections import Counter
from functools import partial
from itertools import chain, repeat
from operator import attrgetter
from sys import _getframe, exc_info
from types import FrameType
from typing import Any, Callable, NamedTuple

from .probes import ARMED, PLAIN, Bracket, Once, Plain, Probe, Tagged, Unit, make_probe
from .wire import ENTER, KIND_BITS, MUTE

_TICKS_BETWEEN_CHECKS = 8192
_FREE_PROBES = 200_000  # Up to here, a test's order is complete.
_PROBES_PER_FUNCTION = 2000  # After that, a function past this many is muted.
_KIND_MASK = (1 << KIND_BITS) - 1


class Segment(NamedTuple):
    """A stretch of one thread's events."""

    events: bytes
    tags: bytes


class Mark(NamedTuple):
    probes: int
    tags: int


class _Log:
    def __init__(self) -> None:
        self.probes: list[Probe] = []
        self.tags: list[int] = []
        self.counted = 0
        self.brackets: list[tuple[FrameType, Mark, object]] = []

    def mark(self) -> Mark:
        return Mark(len(self.probes), len(self.tags))

    def since(self, mark: Mark) -> Segment:
        tags = array("Q", self.tags[mark.tags :])
        return Segment(b"".join(self.probes[mark.probes :]), tags.tobytes())

    def rewind(self, mark: Mark) -> None:
        del self.probes[mark.probes :], self.tags[mark.tags :]
        self.counted = min(self.counted, mark.probes)


_START = Mark(0, 0)


class Journal:
    def __init__(self, is_reporting: Callable[[FrameType], bool]) -> None:
        self.main = _Log()
        self.startup: list[Segment] = []
        self._is_reporting = is_reporting
        self._main_thread = get_ident()
        self._others: dict[int, _Log] = {}
        self._counts: Counter[Unit] = Counter()
        self._muted: set[Unit] = set()
        self._loaded: set[Unit] = set()
        self._threaded = False
        Once.hit = property(self._once)
        Bracket.hit = property(self._bracket)
        self.expect_threads(False)
        self._restart_ticks()

    def expect_threads(self, threaded: bool) -> None:
        """Keeping threads apart is slower, so it is done only while there are several."""
        self._threaded = threaded
        append, append_tag = self.main.probes.append, self.main.tags.append

        def tagged(probe: Probe) -> None:
            append_tag(id(_getframe(1)))
            append(probe)

        def tagged_in_thread(probe: Probe) -> None:
            log = self._log()
            log.tags.append(id(_getframe(1)))
            log.probes.append(probe)

        def plain_in_thread(probe: Probe) -> None:
            self._log().probes.append(probe)

        Plain.hit = property(plain_in_thread if threaded else append)
        Tagged.hit = property(tagged_in_thread if threaded else tagged)

    @property
    def is_threaded(self) -> bool:
        return self._threaded

    def take(self) -> list[Segment]:
        """Hand over all that was logged, the main thread last, and start afresh."""
        others, self._others = self._others, {}
        segments = [log.since(_START) for log in (*others.values(), self.main) if log.probes]
        self.main.rewind(_START)
        self.main.brackets.clear()
        if segments:
            self._unmute()
            self._restart_ticks()
        return segments

    def _log(self) -> _Log:
        thread = get_ident()
        if thread == self._main_thread or not self._threaded:
            return self.main
        return self._others.get(thread) or self._others.setdefault(thread, _Log())

    def _restart_ticks(self) -> None:
        # All in C, except for one call of `_check` every so many ticks.
        ticks = chain(
            repeat(None, _TICKS_BETWEEN_CHECKS), chain.from_iterable(iter(self._check, 0))
        )
        tick = property(partial(next, ticks))
        for kind in ARMED.values():
            kind.tick = tick

    def _check(self) -> Any:
        logs = [self.main, *self._others.values()]
        if sum(len(log.probes) for log in logs) > _FREE_PROBES:
            for log in logs:
                fresh = log.probes[log.counted :]
                log.counted += len(fresh)
                self._counts.update(map(attrgetter("unit"), fresh))
            for unit, count in list(self._counts.items()):
                if count > _PROBES_PER_FUNCTION and unit not in self._muted:
                    self._mute(unit, logs)
        return repeat(None, _TICKS_BETWEEN_CHECKS)

    def _mute(self, unit: Unit, logs: list[_Log]) -> None:
        self._muted.add(unit)
        marker = make_probe(unit, PLAIN, [unit.entry << KIND_BITS | MUTE])
        for log in logs:
            log.probes.append(marker)
        for probe in unit.probes:
            if type(probe) is not Bracket:
                probe.__class__ = Once

    def _unmute(self) -> None:
        muted, self._muted = self._muted, set()
        self._counts.clear()
        for unit in muted:
            for probe in unit.probes:
                probe.__class__ = ARMED[probe.style]

    def _once(self, probe: Probe) -> None:
        log = self._log()
        if probe.style != PLAIN:
            log.tags.append(0)
        log.probes.append(probe)
        probe.__class__ = Probe

    def _bracket(self, probe: Probe) -> None:
        """Set aside a module's first loading, and drop a `repr` made for a failure report."""
        log, frame = self._log(), _getframe(1)
        is_module = frame.f_code.co_name == "<module>"
        if probe[0] & _KIND_MASK == ENTER:
            if self._is_first_load(probe, frame) if is_module else self._is_reporting(frame):
                log.brackets.append((frame, log.mark(), exc_info()[1]))
            log.probes.append(probe)
            return
        log.probes.append(probe)
        if log.brackets and log.brackets[-1][0] is frame:
            _, mark, handling = log.brackets.pop()
            if is_module:
                self.startup.append(log.since(mark))
            # A module that fails to load may be why the test fails.
            if not is_module or exc_info()[1] is handling:
                if self._muted and any(p.unit in self._muted for p in log.probes[mark.probes :]):
                    self._unmute()  # Or what they covered here would not be logged again.
                log.rewind(mark)
            else:
                self._loaded.discard(probe.unit)

    def _is_first_load(self, probe: Probe, frame: FrameType) -> bool:
        if probe.unit in self._loaded or frame.f_globals.get("__name__") == "__main__":
            return False
        self._loaded.add(probe.unit)
        return True
