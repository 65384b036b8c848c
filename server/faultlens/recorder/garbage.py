"""When Python looks for garbage."""

from __future__ import annotations

from gc import collect, disable, enable, get_count, get_threshold, isenabled, set_threshold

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
    that counts warnings. Every ten such collections would bring on a costly full one, so they are
    kept out of that count.
    """

    def __init__(self) -> None:
        self._usual = get_threshold()[2]
        self._uncounted = 0

    def after_test(self) -> None:
        if not isenabled():
            return
        if get_count()[2] < self._uncounted:  # There has been a full collection.
            self._uncounted = 0
        collect(1)
        self._uncounted += self._uncounted < _MOST_UNCOUNTED
        set_threshold(*get_threshold()[:2], self._usual + self._uncounted)
