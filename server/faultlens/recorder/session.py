"""The recorder's state in one process.

A process that runs tests is an *owner*. Those that its tests start are *guests*: each writes a
black box in its owner's folder, and what appears there during a test counts for that test.
"""

from __future__ import annotations

import os
from types import FrameType
from typing import Any

from .blackbox import BlackBox, Guests
from .journal import Journal
from .loading import Sources
from .log import Segment
from .scope import Scope
from .spool import Spool
from .variables import OWNER_VARIABLE

_REPORTERS = ("_pytest._io", "_pytest.assertion", "_pytest._code", "unittest.util")


class Session:
    def __init__(self, scope: Scope, folder: str, owner: str | None) -> None:
        self.scope = scope
        self.cache = os.path.dirname(folder)
        self.spool = Spool(folder)
        self.journal = Journal(self.is_reporting, lambda loaded: self.send("startup", [loaded]))
        self.sources = Sources(scope, self.spool, self.cache)
        self._owner = owner or ""
        self._guests = Guests("")
        if owner:
            self._become_guest()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self.spool.introduce, after_in_child=self._after_fork)

    @property
    def is_lab(self) -> bool:
        """Without an owner, the processes that this one starts are left alone."""
        return not self._owner

    @is_lab.setter
    def is_lab(self, value: bool) -> None:
        if value:
            self._owner = os.environ[OWNER_VARIABLE] = ""

    def become_owner(self, has_box: bool) -> None:
        self._owner = os.environ[OWNER_VARIABLE] = self.spool.process
        self.spool.is_guest = False
        folder = self.spool.prefix + self._owner
        self._guests = Guests(folder)
        if earlier := self.journal.take():
            self.send("startup", earlier)
        self.journal.restart(BlackBox(folder, self.spool.introduce) if has_box else None, False)

    def take(self) -> list[Segment]:
        guests = [Segment(words, guest=name) for name, words in self._guests.take()]
        return guests + self.journal.take()

    def send(self, kind: str, segments: list[Segment], /, **fields: Any) -> None:
        parts = [(s.events.__len__(), s.tags.__len__(), s.is_ordered, s.guest) for s in segments]
        payload = b"".join([data for segment in segments for data in segment[:2]])
        self.spool.send(kind, payload, parts=parts, **fields)

    def is_reporting(self, frame: FrameType) -> bool:
        """Whether the test framework made this call in order to describe a failure."""
        caller = frame.f_back
        while caller and not self.scope.relative(caller.f_code.co_filename):
            module, function = str(caller.f_globals.get("__name__")), caller.f_code.co_name
            if module == "unittest.case" and function.endswith("Equal"):
                return True
            if module.startswith(_REPORTERS) and function != "exec_module":
                return True
            caller = caller.f_back
        return False

    def _after_fork(self) -> None:
        if self._owner:
            self.spool.restart({"parent": self.spool.process, "below": self.sources.next_number})
            self.sources.after_fork()
            self._guests = Guests("")
            self._become_guest()

    def _become_guest(self) -> None:
        path = f"{self.spool.prefix}{self._owner}{os.sep}{self.spool.process}"
        self.journal.keeps_end = False
        self.journal.restart(BlackBox(path, self.spool.introduce), is_guest=True)


current: Session


def start(scope: Scope, folder: str, owner: str | None) -> Session:
    global current
    current = Session(scope, folder, owner)
    return current
