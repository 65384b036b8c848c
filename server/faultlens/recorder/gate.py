"""Holds back project code in a process that was started early, while another still runs tests."""

from __future__ import annotations

import os
from time import sleep

from .variables import GATE_VARIABLE

_POLL_SECONDS = 0.002
_closed = [os.environ.pop(GATE_VARIABLE)] if GATE_VARIABLE in os.environ else []


def wait() -> None:
    """Until the engine has written something in the file that it named."""
    while _closed and not os.path.getsize(_closed[0]):
        sleep(_POLL_SECONDS)
    _closed.clear()
