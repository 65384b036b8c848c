"""The latest run of a workspace."""

from pathlib import Path

from faultlens.errors import FaultlensError
from faultlens.store.codec import decode_run, encode_run
from faultlens.store.folder import inside, store_path, write_atomically
from faultlens.traces.model import Run

_RUN = ("cache", "run.bin")


def save_run(root: Path, run: Run) -> None:
    write_atomically(root, *_RUN, data=encode_run(run))


def load_run(root: Path) -> Run | None:
    path = store_path(root, *_RUN)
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
    store_path(root, *_RUN).unlink(missing_ok=True)


def run_stamp(root: Path) -> object:
    """A value that changes whenever the stored run does."""
    try:
        status = store_path(root, *_RUN).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
