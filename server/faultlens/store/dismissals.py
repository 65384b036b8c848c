"""What the user has set aside: lines and functions that are not the fault, and muted tests."""

from pathlib import Path
from typing import TypeAlias

import msgspec
from msgspec import Struct

from faultlens.errors import FaultlensError
from faultlens.store.folder import store_path, write_atomically

VERSION = 1
_FILE = ("user", "dismissals.json")


class DismissedLine(Struct, frozen=True, tag="line"):
    path: str
    line: int
    end_line: int
    text: str  # The whole file at the time, from which the statement is followed.


class DismissedFunction(Struct, frozen=True, tag="function"):
    path: str
    name: str


class MutedTest(Struct, frozen=True, tag="test"):
    name: str


Dismissal: TypeAlias = DismissedLine | DismissedFunction | MutedTest


class _Header(Struct):
    version: int


class _Record(_Header):
    dismissals: tuple[Dismissal, ...]


def dismissals_path(root: Path) -> Path:
    return store_path(root, *_FILE)


def load_dismissals(root: Path) -> tuple[Dismissal, ...]:
    """Oldest first."""
    path = dismissals_path(root)
    try:
        text = path.read_text(encoding="utf-8-sig")
        if msgspec.json.decode(text, type=_Header).version > VERSION:
            message = f"{path} was written by a newer Faultlens. Upgrade to read it."
            raise FaultlensError(message, "store-newer")
        return msgspec.json.decode(text, type=_Record).dismissals
    except FileNotFoundError:
        return ()
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        message = f"Cannot read {path}: {error}. Mend the file, or delete it to start afresh."
        raise FaultlensError(message, "dismissals-damaged") from error


def save_dismissals(root: Path, dismissals: tuple[Dismissal, ...]) -> None:
    data = msgspec.json.format(msgspec.json.encode(_Record(VERSION, dismissals)))
    write_atomically(root, *_FILE, data=data + b"\n")
