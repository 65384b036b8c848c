"""JSON files that carry a format version."""

from pathlib import Path
from typing import TypeVar

import msgspec

from faultlens.errors import FaultlensError

T = TypeVar("T")
UNREADABLE = (OSError, ValueError, RecursionError, msgspec.DecodeError)  # What reading may raise.


class _Header(msgspec.Struct):
    version: int = 1


def read_versioned(path: Path, record: type[T], newest: int) -> T:
    """The version is read first, since a later one may have another shape."""
    text = path.read_text(encoding="utf-8-sig")
    if msgspec.json.decode(text, type=_Header).version > newest:
        message = f"{path} was written by a newer Faultlens. Upgrade to read it."
        raise FaultlensError(message, "store-newer")
    return msgspec.json.decode(text, type=record)
