"""The recorder's state in one process."""

from __future__ import annotations

import os
import sys
import threading
from types import FrameType
from typing import Any

from . import wire
from .journal import Journal, Segment
from .loading import Sources
from .scope import Scope
from .spool import Spool

_REPORTERS = ("_pytest._io", "_pytest.assertion", "_pytest._code", "unittest.util")


class Session:
    def __init__(self, root: str, folder: str) -> None:
        self.scope = Scope(root)
        self.spool = Spool(folder)
        self.journal = Journal(self.is_reporting)
        self.sources = Sources(self.scope, self.spool, os.path.join(folder, os.pardir, "probes"))

    def send(self, kind: str, segments: list[Segment], /, **fields: Any) -> None:
        """Send events, after those of any modules that loaded meanwhile."""
        if self.journal.startup:
            loaded, self.journal.startup = self.journal.startup, []
            self.send("startup", loaded)
        sizes = [(len(segment.events), len(segment.tags)) for segment in segments]
        payload = b"".join([part for segment in segments for part in segment])
        self.spool.send(kind, payload, sizes=sizes, **fields)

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

    def notice_thread(self, *_: object) -> None:
        sys.setprofile(None)
        self.journal.expect_threads(True)


current: Session


def start() -> None:
    global current
    current = Session(os.environ[wire.ROOT_VARIABLE], os.environ[wire.SPOOL_VARIABLE])
    current.sources.install()
    threading.setprofile(current.notice_thread)
