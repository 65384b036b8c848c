"""The program of a run, growing as the recorder's processes announce their files."""

from collections import defaultdict
from concurrent.futures import Future

import numpy as np

from faultlens.engine.describing import Describer
from faultlens.engine.spools import Message
from faultlens.program.model import Ints, Program, SourceFile, ints

_GONE = np.iinfo(np.int32).min >> 3  # As a shift, it makes every number negative.


class Catalog:
    """Each process numbers statements in its own way. This turns those numbers into ids."""

    def __init__(self, describer: Describer) -> None:
        self.changed: set[str] = set()  # Files met with a second text. Only the first counts.
        self._describer = describer
        self._texts: dict[str, str] = {}
        self._waiting: dict[str, Future[SourceFile]] = {}
        self._files: list[SourceFile] = []
        self._offsets: dict[str | None, int] = {}
        self._loaded: dict[str, list[tuple[int, str | None]]] = defaultdict(list)
        self._parents: dict[str, tuple[str, int]] = {}
        self._tables: dict[str, tuple[Ints, Ints]] = {}
        self._function_of = ints()
        self._function_count = 0
        self._program = Program(())

    def announce(self, message: Message) -> None:
        path, text = message.fields["path"], message.payload.decode()
        if path not in self._texts:
            self._texts[path] = text
            self._waiting[path] = self._describer.describe(path, text, message.fields["is_test"])
        if text != self._texts[path]:
            self.changed.add(path)
            path = None
        self._loaded[message.process].append((message.fields["first"], path))
        self._tables.pop(message.process, None)

    def fork(self, message: Message) -> None:
        self._parents[message.process] = message.fields["parent"], message.fields["below"]

    @property
    def is_ready(self) -> bool:
        """Whether the other methods would return without waiting for a description."""
        return all(described.done() for described in self._waiting.values())

    @property
    def program(self) -> Program:
        self._settle()
        if len(self._program.files) != len(self._files):
            self._program = Program(tuple(self._files))
        return self._program

    @property
    def function_of(self) -> Ints:
        self._settle()
        return self._function_of

    def ids(self, process: str, numbers: Ints, bits: int = 0) -> Ints:
        """Translate numbers, which may carry some low `bits`. Negative: in a changed file."""
        firsts, shifts = self._table(process)
        if not shifts[0] and (len(shifts) == 1 or numbers.max(initial=0) >> bits < firsts[1]):
            return numbers
        files = firsts.searchsorted(numbers >> bits, side="right") - 1
        moved: Ints = numbers + (shifts[files] << bits)
        return moved

    def _table(self, process: str) -> tuple[Ints, Ints]:
        """From each of some numbers on, what must be added."""
        if process not in self._tables:
            self._settle()
            loaded = self._loaded_by(process) or [(0, None)]
            firsts = ints(first for first, _ in loaded)
            shifts = ints(self._offsets[p] - first if p else _GONE for first, p in loaded)
            differs = np.diff(shifts, prepend=1 - _GONE) != 0
            self._tables[process] = firsts[differs], shifts[differs]
        return self._tables[process]

    def _loaded_by(self, process: str) -> list[tuple[int, str | None]]:
        if process not in self._parents:
            return self._loaded[process]
        parent, below = self._parents[process]
        return [file for file in self._loaded_by(parent) if file[0] < below] + self._loaded[process]

    def _settle(self) -> None:
        if not self._waiting:
            return
        parts, size = [self._function_of], len(self._function_of)
        for path, described in self._waiting.items():
            file = described.result()
            self._offsets[path] = size
            self._files.append(file)
            parts.append(ints(s.function for s in file.statements) + self._function_count)
            self._function_count += len(file.functions)
            size += len(file.statements)
        self._function_of = np.concatenate(parts)
        self._waiting.clear()
