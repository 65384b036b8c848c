"""Reading the recorder's messages while they are being written."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from faultlens.recorder import wire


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
        self._read_to: dict[Path, int] = {}

    def read(self) -> Iterator[Message]:
        """The whole messages that have arrived since the last call."""
        for path in sorted(self._folder.glob(f"*{wire.SUFFIX}")):
            size, position = path.stat().st_size, self._read_to.get(path, 0)
            if size == position:
                continue
            with path.open("rb") as file:
                file.seek(position)
                while position + wire.LENGTHS.size <= size:
                    header, payload = wire.LENGTHS.unpack(file.read(wire.LENGTHS.size))
                    position += wire.LENGTHS.size + header + payload
                    if position > size:
                        break
                    self._read_to[path] = position
                    fields = msgspec.json.decode(file.read(header))
                    yield Message(path.name, fields, file.read(payload))
