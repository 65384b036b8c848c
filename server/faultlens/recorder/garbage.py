"""When Python looks for garbage."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable
from contextlib import suppress
from gc import collect, disable, enable, get_count, get_threshold, isenabled, set_threshold
from typing import Callable

from .announcing import Announced

_MOST_UNCOUNTED = 2000
# Before 3.13, Python made full collections three times as often as it does now.
_SLACK = 20 if sys.version_info < (3, 13) else 0


class _Hider:
    """Takes lasting objects from the collector: a big project's probes triple a full collection."""

    _untrack: Callable[[object], None] | None = None

    def enable(self) -> None:
        """Only for pytest's own processes. A test may check what is imported, so that is undone."""
        loaded = set(sys.modules)
        with suppress(Exception):  # Python can be built without it.
            from ctypes import PYFUNCTYPE, py_object, pythonapi

            self._untrack = PYFUNCTYPE(None, py_object)(("PyObject_GC_UnTrack", pythonapi))
        for name in set(sys.modules) - loaded:
            if "ctypes" in name:
                del sys.modules[name]
        sys.addaudithook = Announced(sys.addaudithook, self._stand_down)  # It would see the calls.

    def hide(self, containers: Iterable[object]) -> None:
        if untrack := self._untrack:
            with suppress(Exception):  # An earlier audit hook may refuse.
                for container in containers:
                    untrack(container)

    def _stand_down(self) -> None:
        self._untrack = None


hider = _Hider()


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
        self._uncounted = self._raised = 0
        self._is_adjusting = True
        self._raise_threshold(_SLACK)
        gc.get_threshold = Announced(get_threshold, self._stand_down)
        gc.set_threshold = Announced(set_threshold, self._stand_down)

    def after_test(self) -> None:
        if not isenabled():
            return
        if get_count()[2] < self._uncounted:  # There has been a full collection.
            self._uncounted = 0
        collect(1)
        self._uncounted += self._uncounted < _MOST_UNCOUNTED
        if self._is_adjusting:
            self._raise_threshold(_SLACK + self._uncounted)

    def _stand_down(self) -> None:
        self._is_adjusting = False
        self._raise_threshold(0)

    def _raise_threshold(self, above_usual: int) -> None:
        if change := above_usual - self._raised:
            young, middle, old = get_threshold()
            set_threshold(young, middle, max(old + change, 0))
            self._raised = above_usual
