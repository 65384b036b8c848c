"""When Python looks for garbage."""

from __future__ import annotations

import gc
from gc import collect, disable, enable, get_count, get_threshold, isenabled, set_threshold

from .announcing import Announced

_MOST_UNCOUNTED = 2000


class NoCollections:
    """For work that makes many objects and no garbage."""

    def __enter__(self) -> None:
        self._was_enabled = isenabled()
        disable()

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            enable()


class Sweeper:
    """Collects young garbage after each test, since recording shifts the collector's timing.

    A file that one test leaked must not be closed, with a warning, in the middle of a later test
    that counts warnings. Every ten such collections would bring on a costly full one, so the
    threshold for that rises with each, unless the project takes an interest in the thresholds.
    """

    def __init__(self) -> None:
        self._uncounted = 0
        self._is_adjusting = True
        gc.get_threshold = Announced(get_threshold, self._stand_down)
        gc.set_threshold = Announced(set_threshold, self._stand_down)

    def after_test(self) -> None:
        if not isenabled():
            return
        has_had_full_collection = get_count()[2] < self._uncounted
        collect(1)
        if self._is_adjusting:
            self._discount(1 if has_had_full_collection else self._uncounted + 1)

    def _stand_down(self) -> None:
        self._is_adjusting = False
        self._discount(0)

    def _discount(self, collections: int) -> None:
        if change := min(collections, _MOST_UNCOUNTED) - self._uncounted:
            young, middle, old = get_threshold()
            set_threshold(young, middle, max(old + change, 0))
            self._uncounted += change
