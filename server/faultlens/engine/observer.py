"""How a front end follows a run, and stops it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from faultlens.engine.report import Progress, Report
from faultlens.errors import CancelledError


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Observer:
    """The callbacks may be called from any thread."""

    progress: Callable[[Progress], None] = _ignore
    output: Callable[[str], None] = _ignore  # What pytest prints, in pieces.
    early: Callable[[Report], None] | None = None  # Provisional rankings, if they are wanted.
    cancel: threading.Event = field(default_factory=threading.Event)

    def check_cancelled(self) -> None:
        if self.cancel.is_set():
            raise CancelledError
