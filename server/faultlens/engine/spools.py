"""Reading the recorder's messages while they are being written."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from faultlens.recorder import wire
from faultlens.recorder.blackbox import has_ended


class Message(NamedTuple):
    process: str
    fields: dict[str, Any]
    payload: bytes

    @property
    def kind(self) -> str:
        return str(self.fields["type"])


class SpoolReader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read_to: dict[str, int] = {}

    def read(self) -> Iterator[Message]:
        """The whole messages that have arrived since the last call."""
        names = {name for name in os.listdir(self._folder) if name.endswith(wire.SUFFIX)}
        for process, part in sorted(
            (name.split(".")[0], int(name.split(".")[1])) for name in names
        ):
            path = f"{self._folder}/{process}.{part}{wire.SUFFIX}"
            is_whole = f"{process}.{part + 1}{wire.SUFFIX}" in names
            is_whole = is_whole or (sys.platform != "win32" and has_ended(process))
            if os.stat(path).st_size > self._read_to.get(path, 0):
                yield from self._read_part(process, path)
            if is_whole:
                with suppress(OSError):
                    os.remove(path)
                    self._read_to.pop(path, None)

    def _read_part(self, process: str, path: str) -> Iterator[Message]:
        with open(path, "rb") as file:
            size, position = os.fstat(file.fileno()).st_size, self._read_to.get(path, 0)
            file.seek(position)
            while position + wire.LENGTHS.size <= size:
                header, payload = wire.LENGTHS.unpack(file.read(wire.LENGTHS.size))
                position += wire.LENGTHS.size + header + payload
                if position > size:
                    break
                self._read_to[path] = position
                yield Message(process, msgspec.json.decode(file.read(header)), file.read(payload))
