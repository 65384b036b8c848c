"""The run that a workspace stands at."""

from pathlib import Path

from faultlens.engine.settings import Settings
from faultlens.store import runs
from faultlens.traces.model import Run


def current_run(root: Path, settings: Settings) -> Run | None:
    return runs.load_run(root)


def stamp(root: Path, settings: Settings) -> object:
    """A cheap value that changes whenever `current_run` may."""
    return runs.run_stamp(root)


def clear(root: Path) -> None:
    """Withdraw the results. What belongs to the user stays."""
    runs.clear_run(root)
