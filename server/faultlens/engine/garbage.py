"""How a process that runs and ranks looks for garbage."""

import atexit
import gc


def collect_seldom() -> None:
    gc.set_threshold(50_000)  # A run is many lasting objects and little garbage.
    atexit.register(gc.freeze)  # Python's last collection would take a tenth of a second.
