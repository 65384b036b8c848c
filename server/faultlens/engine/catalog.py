"""The program of a run, growing as the recorder's processes announce their files."""

from collections import defaultdict
from concurrent.futures import Future

import numpy as np

from faultlens.engine.describing import Describer
from faultlens.engine.spools import Message
from faultlens.program.model import Ints, Program, SourceFile, ints


class Catalog:
    """Each process numbers statements in its own way. This turns those numbers into ids."""

    def __init__(self, describer: Describer) -> None:
        self._describer = describer
        self._described: dict[tuple[str, str], Future[SourceFile]] = {}
        self._waiting: list[tuple[str, int, tuple[str, str]]] = []
        self._files: list[SourceFile] = []
        self._offsets: dict[tuple[str, str], int] = {}
        self._firsts: dict[str, list[int]] = defaultdict(list)
        self._shifts: dict[str, list[int]] = defaultdict(list)
        self._function_of = ints()
        self._function_count = 0
        self._program = Program(())

    def announce(self, message: Message) -> None:
        key = path, text = message.fields["path"], message.payload.decode()
        if key not in self._described:
            self._described[key] = self._describer.describe(path, text, message.fields["is_test"])
        self._waiting.append((message.process, message.fields["first"], key))

    @property
    def is_ready(self) -> bool:
        """Whether the other methods would return without waiting for a description."""
        return all(self._described[key].done() for _, _, key in self._waiting)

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
        """Translate numbers, which may carry some low `bits` of other data."""
        self._settle()
        shifts = self._shifts[process]
        if not any(shifts):
            return numbers
        files = np.searchsorted(self._firsts[process], numbers >> bits, side="right") - 1
        return np.add(numbers, ints(shifts)[files] << bits, dtype=np.int32)

    def number(self, process: str, statement: int) -> int | None:
        """The reverse of `ids`; None if the process has not loaded the statement's file."""
        offset = self.program.offsets[self.program.file_of[statement]]
        pairs = zip(self._firsts[process], self._shifts[process], strict=True)
        return next((statement - shift for first, shift in pairs if first + shift == offset), None)

    def _settle(self) -> None:
        if not self._waiting:
            return
        parts, size = [self._function_of], len(self._function_of)
        for process, first, key in self._waiting:
            if key not in self._offsets:
                file = self._described[key].result()
                self._offsets[key] = size
                self._files.append(file)
                parts.append(ints(s.function for s in file.statements) + self._function_count)
                self._function_count += len(file.functions)
                size += len(file.statements)
            self._firsts[process].append(first)
            self._shifts[process].append(self._offsets[key] - first)
        self._function_of = np.concatenate(parts)
        self._waiting.clear()
