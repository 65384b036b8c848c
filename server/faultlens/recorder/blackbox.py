"""Events that outlast their process, however it ends: they go straight into a mapped file."""

from __future__ import annotations

import sys
from contextlib import suppress
from io import FileIO
from mmap import mmap
from os import kill, listdir, mkdir, remove, sep
from struct import Struct
from typing import Callable

from .wire import ASIDE_BITS, BOX_SUFFIX, FRAME, LANE

_SIZE = 16 << 20
_CHUNK = 1 << 18
_VALUE_MASK = (1 << 31 - ASIDE_BITS) - 1
_word = Struct("=I").pack


def lane_word(lane: int) -> bytes:
    return _word(lane << ASIDE_BITS | LANE)


def frame_word(tag: int) -> bytes:
    return _word((tag >> 4 & _VALUE_MASK) << ASIDE_BITS | FRAME)


class BlackBox:
    """No word is zero, so the first zeros mark the end. The file is made on the first write."""

    def __init__(self, path: str, on_creation: Callable[[], None]) -> None:
        self._path = path + BOX_SUFFIX
        self._on_creation = on_creation
        self._map: mmap | None = None
        self._cut = 0

    def write(self, record: bytes) -> None:
        try:  # noqa: SIM105 (this runs for every probe)
            (self._map or self._create()).write(record)
        except ValueError:
            pass  # It is full.

    def clear(self) -> None:
        self._replace(b"")

    def cut(self, earlier: bytes) -> None:
        """Drop the order of all before the last cut, given the distinct events in it."""
        if self._map:
            self._replace(lane_word(0) + earlier + self._map[self._cut : self._map.tell()])

    def _replace(self, data: bytes) -> None:
        if self._map:
            end = self._map.tell()
            self._map[:end] = bytes(end)
            self._map.seek(0)
            self.write(data)
            self._cut = self._map.tell()

    def _create(self) -> mmap:
        with suppress(OSError):
            mkdir(self._path.rpartition(sep)[0])
        try:
            with FileIO(self._path, "a+") as file:
                file.truncate(_SIZE)
                created = mmap(file.fileno(), _SIZE)
        except OSError:
            created = mmap(-1, _SIZE)
        self._map = self._map or created
        self._on_creation()
        return self._map


def read_box(path: str, start: int = 0) -> bytes:
    """The words from an offset on."""
    data = b""
    with suppress(OSError), FileIO(path) as file:
        file.seek(start)
        while chunk := file.read(_CHUNK):
            data += chunk
            if (end := data.find(bytes(7))) >= 0:  # Two words hold at most six zeros in a row.
                return data[: end + -end % 4]
    return data


class Guests:
    """The boxes of the processes that the tests have started."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._read_to: dict[str, int] = {}

    def take(self) -> list[tuple[str, bytes]]:
        """What each process has done since the last call."""
        try:
            names = listdir(self._folder)
        except OSError:  # The first guest makes it, so that a suite without any pays less.
            return []
        taken = []
        for name in sorted(names):
            path, start = f"{self._folder}/{name}", self._read_to.get(name, 0)
            is_whole = sys.platform == "win32" or has_ended(name)  # There, no mapped file can go.
            if words := read_box(path, start):
                taken.append((name.removesuffix(BOX_SUFFIX), words))
            self._read_to[name] = start + len(words)
            if is_whole:
                with suppress(OSError):
                    remove(path)
        return taken


def has_ended(process: str) -> bool:
    """Not for Windows, where `kill` always kills."""
    try:
        kill(int(process.partition("-")[0]), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
