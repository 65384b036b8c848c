"""What was imported from other tools. It cannot be made again here, so it is the user's."""

import os
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Struct

from faultlens.errors import FaultlensError
from faultlens.store.codec import decode_run, encode_run
from faultlens.store.folder import inside, store_path, write_atomically
from faultlens.store.formats.batch import Graph
from faultlens.traces.model import Run

VERSION = 1

# By `faultlens import`, or from files that were found. Neither replaces the other.
Way: TypeAlias = Literal["imported", "dropped"]
WAYS: tuple[Way, ...] = ("imported", "dropped")
Fingerprint: TypeAlias = list[tuple[str, int, int]]  # Each file's path, size and time.


class _Versioned(Struct):
    version: int


class _Graphs(_Versioned):
    graphs: list[Graph]


class _Dropped(_Versioned):
    files: Fingerprint


_Document = TypeVar("_Document", bound=_Versioned)


def run_path(root: Path, way: Way) -> Path:
    """The file's time is that at which its data arrived."""
    return store_path(root, "user", f"{way}.bin")


def save_run(root: Path, way: Way, run: Run) -> None:
    write_atomically(root, "user", run_path(root, way).name, data=encode_run(run))


def load_run(root: Path, way: Way) -> Run | None:
    path = run_path(root, way)
    if (data := _read(path)) is None:
        return None
    run = decode_run(data, str(path))
    for file in run.program.files:
        inside(root, file.path)
    return run


def save_dropped(root: Path, run: Run, files: Fingerprint, arrived: int) -> None:
    save_run(root, "dropped", run)
    os.utime(run_path(root, "dropped"), ns=(arrived, arrived))
    _save(root, "dropped.json", _Dropped(VERSION, files))


def dropped_files(root: Path) -> Fingerprint | None:
    """The files from which the dropped run was made."""
    found = _load(root, "dropped.json", _Dropped)
    return found.files if found and run_path(root, "dropped").exists() else None


def save_graphs(root: Path, graphs: list[Graph]) -> None:
    _save(root, "graphs.json", _Graphs(VERSION, graphs))


def load_graphs(root: Path) -> list[Graph]:
    found = _load(root, "graphs.json", _Graphs)
    return found.graphs if found else []


def _save(root: Path, name: str, document: _Versioned) -> None:
    write_atomically(root, "user", name, data=msgspec.json.encode(document))


def _load(root: Path, name: str, type_: type[_Document]) -> _Document | None:
    path = store_path(root, "user", name)
    if (data := _read(path)) is None:
        return None
    try:
        if msgspec.json.decode(data, type=_Versioned).version > VERSION:
            message = f"{path} was written by a newer Faultlens. Upgrade to read it."
            raise FaultlensError(message, "store-newer")
        return msgspec.json.decode(data, type=type_)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        message = f"{path} is damaged: {error}. Delete it, and import again."
        raise FaultlensError(message, "store-damaged") from error


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FaultlensError(f"Cannot read {path}: {error.strerror}.", "store-damaged") from error
