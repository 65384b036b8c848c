"""Writing messages for the engine."""

from __future__ import annotations

import os
from io import FileIO
from json import JSONEncoder
from typing import Any

from . import wire

_encode = JSONEncoder().encode


class Spool:
    """Tests patch `open`, `os` and `json`, so all that writing needs is bound beforehand."""

    def __init__(self, folder: str) -> None:
        name = f"{os.getpid()}-{os.urandom(4).hex()}{wire.SUFFIX}"
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        # It stays open to the last moment, and must raise no ResourceWarning then.
        self._file = FileIO(os.open(os.path.join(folder, name), flags, 0o600), "a", closefd=False)

    def send(self, kind: str, payload: bytes = b"", /, **fields: Any) -> None:
        header = _encode({"type": kind, **fields}).encode()
        rest = memoryview(wire.LENGTHS.pack(header.__len__(), payload.__len__()) + header + payload)
        while rest:
            rest = rest[self._file.write(rest) :]
