"""The run that a workspace stands at: the newest of the recorded, imported and dropped ones."""

import dataclasses
import os
from pathlib import Path

from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.store import imports, inbox, runs
from faultlens.store.folder import store_path, write_atomically
from faultlens.traces.model import Run

_CLEARED = ("cache", "cleared")  # Whatever is no newer than this file is withdrawn.


def current_run(root: Path, settings: Settings) -> Run | None:
    """Where dropped files cannot be read, the last good run with a note that says why."""
    try:
        ingest_dropped(root, settings)
    except FaultlensError as error:
        if not (run := _newest_run(root)):
            raise
        return dataclasses.replace(run, notes=(f"{error} These results are older.", *run.notes))
    return _newest_run(root)


def ingest_dropped(root: Path, settings: Settings) -> None:
    """Read the inbox and the configured globs, if they have changed and are the latest news."""
    dropped = inbox.find_dropped(root, settings.traces)
    if not dropped:
        return
    times = _times(root)
    arrived = max(times.pop("dropped"), *(file.arrived for file in dropped))
    is_latest = arrived > times.pop("cleared") and arrived >= max(times.values())
    if is_latest and inbox.fingerprint(root, dropped) != imports.dropped_files(root):
        from faultlens.engine.importing import ingest  # Most workspaces never need the readers.

        ingest(root, dropped, arrived)


def stamp(root: Path, settings: Settings) -> object:
    """A cheap value that changes whenever `current_run` may."""
    try:
        times = _times(root)
        dropped = inbox.fingerprint(root, inbox.find_dropped(root, settings.traces))
    except FaultlensError as error:
        return runs.run_stamp(root), str(error)
    return runs.run_stamp(root), times["imported"], times["cleared"], tuple(dropped)


def clear(root: Path) -> None:
    """Withdraw the results. What belongs to the user stays."""
    if newest := max(_times(root).values()):
        # Not "now": a file system's clock ticks so slowly that what comes next could tie with it.
        write_atomically(root, *_CLEARED, data=b"")
        os.utime(store_path(root, *_CLEARED), ns=(newest, newest))
    runs.clear_run(root)


def _newest_run(root: Path) -> Run | None:
    times = _times(root)
    way = max(imports.WAYS, key=times.__getitem__)
    if times[way] > max(times["recorded"], times["cleared"]):
        return imports.load_run(root, way)
    return runs.load_run(root)


def _times(root: Path) -> dict[str, int]:
    paths = {
        "recorded": max(runs.run_paths(root), key=_time),
        "cleared": store_path(root, *_CLEARED),
    }
    paths.update((way, imports.run_path(root, way)) for way in imports.WAYS)
    return {name: _time(path) for name, path in paths.items()}


def _time(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0
