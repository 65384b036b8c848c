"""Noticing threads and greenlets, each of which needs a log of its own."""

from __future__ import annotations

import _thread
import sys
import threading
from typing import Any

from .announcing import Announced
from .journal import Journal


class Concurrency:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._runner_threads = _thread._count()  # Such as the one that pytest-xdist talks through.
        self._follows_greenlets = False
        threading.setprofile(self._in_new_thread)
        _thread.start_new_thread = Announced(_thread.start_new_thread, self._notice)

    def before_test(self) -> None:
        if self._journal.is_threaded and _thread._count() <= self._runner_threads:
            self._journal.expect_threads(False)
        if not self._follows_greenlets and hasattr(sys.modules.get("greenlet"), "settrace"):
            self._follow(sys.modules["greenlet"])

    def _notice(self) -> None:
        if not self._journal.is_threaded:
            self._journal.expect_threads(True)

    def _in_new_thread(self, *_: object) -> None:
        sys.setprofile(None)
        self._notice()

    def _follow(self, greenlet: Any) -> None:
        self._follows_greenlets = True
        current = greenlet.getcurrent

        def on_switch(*event: object) -> None:
            self._notice()
            if earlier:
                earlier(*event)

        earlier = greenlet.settrace(on_switch)
        self._journal.tell_apart_by(lambda: id(current()))
