"""Writing messages for the engine."""

from __future__ import annotations

import os
from _thread import RLock

# Tests patch `open`, `os`, `json` and builtins, so all that writing needs is bound beforehand.
from builtins import len, memoryview
from io import FileIO
from json import JSONEncoder
from os import _exit, close, getpid, urandom
from os import open as open_descriptor
from typing import Any

from . import wire

_encode = JSONEncoder().encode
_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
_PART_BYTES = 8 << 20  # The engine deletes each part once it has read it.


class Spool:
    def __init__(self, folder: str) -> None:
        self.prefix = os.path.join(folder, "")
        self.restart()

    def restart(self, introduction: dict[str, Any] | None = None) -> None:
        """Become a new process. Its introduction is sent only if anything else is."""
        self.process = f"{getpid()}-{urandom(4).hex()}"
        # A guest is a test's subprocess: it may close any descriptor, and must outlive our errors.
        self.is_guest = True
        self._introduction = introduction
        self._file: FileIO | None = None
        self._part = self._size = 0
        self._lock = RLock()

    def introduce(self) -> None:
        if introduction := self._introduction:
            self._introduction = None
            self.send("forked", **introduction)

    def send(self, kind: str, payload: bytes = b"", /, **fields: Any) -> None:
        header = _encode({"type": kind, **fields}).encode()
        with self._lock:
            self.introduce()
            try:
                self._write(wire.LENGTHS.pack(len(header), len(payload)) + header + payload)
            except OSError:
                if not self.is_guest:
                    _exit(wire.CANNOT_WRITE)

    def _write(self, data: bytes) -> None:
        if self._file is None:
            name = f"{self.prefix}{self.process}.{self._part}{wire.SUFFIX}"
            # It may stay open to the last moment, and must raise no ResourceWarning then.
            self._file = FileIO(open_descriptor(name, _FLAGS, 0o600), "a", closefd=False)
        file, rest = self._file, memoryview(data)
        while rest:
            rest = rest[file.write(rest) :]
        self._size += len(data)
        if self.is_guest or self._size > _PART_BYTES:
            self._file = None
            close(file.fileno())
        if self._size > _PART_BYTES:
            self._part, self._size = self._part + 1, 0
