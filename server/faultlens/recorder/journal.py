"""The events of the test that is running."""

from __future__ import annotations

from _thread import allocate_lock, get_ident
from bisect import bisect_right

# Tests patch builtins too.
from builtins import any, id, iter, len, list, map, next, property, range, set, sum, type  # noqa: UP029
from collections import Counter
from functools import partial
from itertools import chain, cycle, repeat
from operator import attrgetter
from sys import _getframe, exc_info
from types import FrameType
from typing import Callable, NoReturn

from .blackbox import BlackBox, frame_word
from .log import Log, Mark, Segment
from .probes import (
    ARMED,
    PLAIN,
    TAGGED,
    Bracket,
    Once,
    Plain,
    Probe,
    Tagged,
    Unit,
    make_probe,
    words,
)
from .wire import ENTER, KIND_BITS, KIND_MASK, MUTE

_TICKS_BETWEEN_CHECKS = 512
# Up to so many probes, a test's order is complete. The more its process has logged, the fewer.
_FREE_PROBES = (200_000, 5000, 1500)
_LOGGED_LEVELS = (500_000, 1_500_000)
_PROBES_PER_FUNCTION = 250  # Beyond the free ones, a function past this many is muted.
_SAMPLING = 7  # Counting every probe would cost more than muting saves.
_READY_PROBES = 2000
_KEPT_END = 100_000
_unit_of = attrgetter("unit")


class Journal:
    def __init__(
        self, is_reporting: Callable[[FrameType], bool], on_load: Callable[[Segment], None]
    ) -> None:
        self._is_reporting = is_reporting
        self._on_load = on_load
        self._loaded: set[Unit] = set()
        self._muted: dict[Unit, Probe] = {}
        self._counts: Counter[Unit] = Counter()
        self.keeps_end = False  # Slower: nothing is muted, and the middle of a long run is dropped.
        self.restart(None, is_guest=False)
        Once.hit = property(self._once)
        Bracket.hit = property(self._bracket)
        # All in C, except for one call of `_check` every so many ticks.
        stretches = cycle([(None,) * _TICKS_BETWEEN_CHECKS, map(self._check, repeat(None))])
        tick = property(partial(next, chain.from_iterable(stretches)))
        for kind in ARMED.values():
            kind.tick = tick

    def restart(self, box: BlackBox | None, is_guest: bool) -> None:
        """Start empty, in this thread. Nobody takes a guest's log: its box is what counts."""
        self.main = Log(1)
        self.box = box
        self._is_guest = is_guest
        self._others: dict[int, Log] = {}
        self._dropped: set[Probe] = set()
        self._touched: list[Probe] | None = None
        self._ready: list[Probe | None] = []
        self._logged = _LOGGED_LEVELS[0] if is_guest else 0
        self._checking = allocate_lock()
        self.unmute()
        self.tell_apart_by(get_ident)
        self.expect_threads(is_guest)

    def tell_apart_by(self, lane: Callable[[], int]) -> None:
        """Name the function that identifies a call stack. The current one is the main one."""
        self._lane, self._main_lane = lane, lane()

    def expect_threads(self, threaded: bool) -> None:
        """Keeping threads apart is slower, so it is done only while there are several."""
        self.is_threaded = threaded
        if self._touched is not None:
            return
        append, append_tag = self.main.probes.append, self.main.tags.append
        log_of, put = self._log, self._put

        def tagged(probe: Probe) -> None:
            append_tag(id(_getframe(1)))
            append(probe)

        if self.box:
            Plain.hit = property(put)
        else:
            Plain.hit = property((lambda p: log_of().probes.append(p)) if threaded else append)
        is_slow = threaded or self.box
        Tagged.hit = property((lambda p: put(p, id(_getframe(1)))) if is_slow else tagged)

    def spare_memory(self) -> None:
        """The test measures what is allocated. Fill a ready list, then note only coverage."""
        if self._touched is not None or self._is_guest:
            return
        touched = self._touched = []
        ordered: list[Probe | None] = [None] * _READY_PROBES
        self._ready = ordered
        slots = iter(range(_READY_PROBES))

        def touch(probe: Probe) -> None:
            is_simple = not touched and probe.style == PLAIN and not self.is_threaded
            if is_simple and (slot := next(slots, None)) is not None:
                ordered[slot] = probe
            else:
                touched.append(probe)
                probe.__class__ = Probe

        Plain.hit = Tagged.hit = property(touch)

    def take(self) -> list[Segment]:
        """Hand over all that was logged, the main thread last, and start afresh."""
        segments = []
        if self._touched is not None:
            self.main.probes += [probe for probe in self._ready if probe]
            self._dropped.update(self._touched)
            for probe in self._touched:
                probe.__class__ = ARMED[probe.style]
            self._touched = None
            self.expect_threads(self.is_threaded)
        if self._dropped:
            segments.append(Segment(b"".join(self._dropped), is_ordered=False))
            self._dropped = set()
        if self._others:
            others, self._others = self._others, {}
            segments += [segment for log in list(others.values()) for segment in log.take()]
        self._logged += len(self.main.probes)
        segments += self.main.take()
        if self._counts:
            self.unmute()
        return segments

    def forget_since(self, mark: Mark, log: Log | None = None) -> None:
        log = log or self.main
        if len(log.probes) > mark.probes:
            if self._muted and any(p.unit in self._muted for p in log.probes[mark.probes :]):
                self.unmute()  # Or what they covered here would not be logged again.
            log.rewind(mark)

    def unmute(self) -> None:
        muted, self._muted = self._muted, {}
        self._counts.clear()
        for unit in list(muted):
            for probe in unit.probes:
                probe.__class__ = ARMED[probe.style]

    def _log(self) -> Log:
        lane = self._lane()
        if lane == self._main_lane or not self.is_threaded:
            return self.main
        log = self._others.get(lane)
        if log is None:
            log = self._others[lane] = Log(len(self._others) + 2)
            for marker in list(self._muted.values()):
                self._put(marker, log=log)
        return log

    def _put(self, probe: Probe, tag: int | None = None, log: Log | None = None) -> None:
        log = log or self._log()
        if tag is not None:
            log.tags.append(tag)
        log.probes.append(probe)
        if self.box and not (self._is_guest and log.brackets):
            self.box.write(log.lane + (probe if tag is None else frame_word(tag) + probe))

    def _check(self, _: None) -> NoReturn:
        if self._checking.acquire(False):
            try:
                self._bound([self.main, *self._others.values()])
            except RecursionError:
                pass  # The project must meet that error in its own code.
            finally:
                self._checking.release()
        raise StopIteration  # On to the next stretch of ticks. Unlike a generator, `map` lives on.

    def _bound(self, logs: list[Log]) -> None:
        if self.keeps_end:
            if sum([len(log.probes) - log.counted for log in logs]) > _KEPT_END:
                for log in logs:
                    self._dropped.update(log.cut())
                if self.box:
                    self.box.cut(b"".join(self._dropped))
            return
        free = _FREE_PROBES[bisect_right(_LOGGED_LEVELS, self._logged)]
        if sum([len(log.probes) for log in logs]) > free:
            fresh: Counter[Unit] = Counter()
            for log in logs:
                probes = log.probes[log.counted :: _SAMPLING]
                log.counted += len(probes) * _SAMPLING
                fresh.update(map(_unit_of, probes))
            self._counts.update(fresh)
            for unit in fresh:
                if (
                    self._counts[unit] * _SAMPLING > _PROBES_PER_FUNCTION
                    and unit not in self._muted
                ):
                    self._mute(unit, logs)

    def _mute(self, unit: Unit, logs: list[Log]) -> None:
        event = words([unit.entry << KIND_BITS | MUTE])
        marker = self._muted[unit] = make_probe(unit, PLAIN, event)
        for log in logs:
            self._put(marker, log=log)
        for probe in unit.probes:
            if type(probe) is not Bracket:
                probe.__class__ = Once

    def _once(self, probe: Probe) -> None:
        self._put(probe, 0 if probe.style == TAGGED else None)
        if probe.unit in self._muted:
            probe.__class__ = Probe

    def _bracket(self, probe: Probe) -> None:
        """Set aside a module's first loading, and drop a `repr` made for a failure report."""
        log, frame = self._log(), _getframe(1)
        is_module = frame.f_code.co_name == "<module>"
        if probe[0] & KIND_MASK == ENTER:
            if self._is_first_load(probe, frame) if is_module else self._is_reporting(frame):
                log.brackets.append((frame, log.mark(), exc_info()[1]))
            self._put(probe, log=log)
            return
        self._put(probe, log=log)
        if log.brackets and log.brackets[-1][0] is frame:
            _, mark, handling = log.brackets.pop()
            if is_module:
                self._on_load(log.since(mark))
            if not is_module or exc_info()[1] is handling:
                self.forget_since(mark, log)
            else:
                self._keep_failed_load(probe.unit, log, mark)

    def _keep_failed_load(self, unit: Unit, log: Log, mark: Mark) -> None:
        """A module that fails to load may be why the test fails."""
        self._loaded.discard(unit)
        if self._is_guest:  # Its box was held back meanwhile.
            probes, tags = log.probes[mark.probes :], log.tags[mark.tags :][::-1]
            log.rewind(mark)
            for probe in probes:
                self._put(probe, tags.pop() if probe.style == TAGGED else None, log)

    def _is_first_load(self, probe: Probe, frame: FrameType) -> bool:
        if probe.unit in self._loaded or frame.f_globals.get("__name__") == "__main__":
            return False
        self._loaded.add(probe.unit)
        return True
