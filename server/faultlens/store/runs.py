"""The latest run of a workspace."""

from contextlib import suppress
from pathlib import Path

from faultlens.errors import FaultlensError
from faultlens.store.codec import decode_run, encode_run
from faultlens.store.folder import inside, store_path, write_atomically
from faultlens.traces.model import Run

_RUN = ("cache", "run.bin")
_EARLY = ("cache", "early.bin")  # Kept apart, so that a run that is cut short replaces nothing.


def save_run(root: Path, run: Run) -> None:
    write_atomically(root, *_RUN, data=encode_run(run))
    clear_early_run(root)


def save_early_run(root: Path, run: Run) -> None:
    write_atomically(root, *_EARLY, data=encode_run(run))


def load_run(root: Path) -> Run | None:
    """The provisional results of a run that is under way, or else the last final ones."""
    return _load(root, _EARLY) or load_final_run(root)


def load_final_run(root: Path) -> Run | None:
    return _load(root, _RUN)


def _load(root: Path, parts: tuple[str, ...]) -> Run | None:
    path = store_path(root, *parts)
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FaultlensError(f"Cannot read {path}: {error.strerror}.", "store-damaged") from error
    run = decode_run(data, str(path))
    for file in run.program.files:
        inside(root, file.path)
    return run


def clear_run(root: Path) -> None:
    clear_early_run(root)
    store_path(root, *_RUN).unlink(missing_ok=True)


def clear_early_run(root: Path) -> None:
    with suppress(OSError):
        store_path(root, *_EARLY).unlink()


def run_paths(root: Path) -> list[Path]:
    return [store_path(root, *parts) for parts in (_RUN, _EARLY)]


def run_stamp(root: Path) -> object:
    """A value that changes whenever the stored run does."""
    for parts in (_EARLY, _RUN):
        with suppress(OSError):
            status = store_path(root, *parts).stat()
            return status.st_ino, status.st_mtime_ns, status.st_size
    return None
