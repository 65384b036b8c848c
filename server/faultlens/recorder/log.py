"""One thread's events."""

from __future__ import annotations

from array import array

# Tests patch builtins too.
from builtins import len, min  # noqa: UP029
from types import FrameType
from typing import NamedTuple

from .blackbox import lane_word
from .probes import Probe


class Segment(NamedTuple):
    """A stretch of one thread's events, or of the black box of another process."""

    events: bytes
    tags: bytes = b""
    is_ordered: bool = True
    guest: str = ""


class Mark(NamedTuple):
    probes: int
    tags: int


START = Mark(0, 0)


class Log:
    def __init__(self, lane: int) -> None:
        self.probes: list[Probe] = []
        self.tags: list[int] = []
        self.lane = lane_word(lane)
        self.counted = 0
        self.brackets: list[tuple[FrameType, Mark, object]] = []
        self._head: list[Segment] = []
        self._cut = START

    def mark(self) -> Mark:
        return Mark(len(self.probes), len(self.tags))

    def since(self, mark: Mark) -> Segment:
        return _segment(self.probes[mark.probes :], self.tags[mark.tags :])

    def rewind(self, mark: Mark) -> None:
        del self.probes[mark.probes :], self.tags[mark.tags :]
        self.counted = min(self.counted, mark.probes)

    def take(self) -> list[Segment]:
        taken = self._head
        if self.probes:
            taken.append(_segment(self.probes, self.tags))
            self.probes.clear()
            self.tags.clear()
        self._head, self._cut, self.counted = [], START, 0
        self.brackets.clear()
        return taken

    def cut(self) -> list[Probe]:
        """Remove and return what came before the last cut. The very first stretch is kept."""
        probes, tags = self.probes[: self._cut.probes], self.tags[: self._cut.tags]
        if probes:
            self._head = self._head or [_segment(probes, tags)]
            del self.probes[: len(probes)], self.tags[: len(tags)]
            self.brackets.clear()
        self._cut = self.mark()
        self.counted = self._cut.probes
        return probes


def _segment(probes: list[Probe], tags: list[int]) -> Segment:
    return Segment(b"".join(probes), array("Q", tags).tobytes() if tags else b"")
