"""Reads the open format."""

from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from faultlens.program.model import Ints, ints
from faultlens.store.formats import node_link
from faultlens.store.formats.batch import Batch, Observation, Outcome, Pieces
from faultlens.store.formats.open_program import add_program
from faultlens.store.formats.open_records import DECODER, VERSION, Record, Reference
from faultlens.store.formats.reading import json_errors, line_number, read_lines, read_text
from faultlens.traces.depth import DeepTrace


class _Heading(msgspec.Struct):
    faultlens: int = VERSION
    nodes: msgspec.Raw = msgspec.Raw()


def read_json(path: Path, batch: Batch) -> None:
    """One record, as a rule a program for the traces beside it; or a node-link graph."""
    text = read_text(path)
    with json_errors(path, text):
        if len(msgspec.json.decode(text, type=_Heading).nodes):
            batch.graphs.append(node_link.decode(text, path.name))
            return
        reader = _Reader(path, batch)
        reader.add(_decode(text))
        if reader.own:
            batch.programs.append((path, reader.own))


def read_jsonl(path: Path, batch: Batch) -> None:
    reader = _Reader(path, batch)
    for number, line in read_lines(path):
        if batch.growing and not line.endswith("\n") and not _is_json(line):
            batch.provisional = True
            batch.notes.append(f"{path.name} is still being written: line {number} is unfinished.")
            return
        with json_errors(path, line, number):
            reader.add(_decode(line))


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _decode(text: str) -> Record:
    try:
        record = DECODER.decode(text)
    except msgspec.ValidationError:
        _check_version(msgspec.json.decode(text, type=_Heading).faultlens)
        raise
    _check_version(record.faultlens or VERSION)
    return record


def _check_version(version: int) -> None:
    if version > VERSION:
        raise ValueError(f"This is version {version} of the format. Upgrade Faultlens to read it.")


class _Reader(dict[Reference, int]):
    """Reads one file's records. As a mapping, it gives the mention that a reference stands for."""

    def __init__(self, path: Path, batch: Batch) -> None:
        self._path, self._batch = path, batch
        self.own: dict[int, int] = {}
        beside = [ids for origin, ids in batch.programs if origin.parent == path.parent]
        self._programs = beside or [ids for _, ids in batch.programs]

    def __missing__(self, reference: Reference) -> int:
        if isinstance(reference, str):
            path, _, line = reference.rpartition(":")
            if not path or not line_number(line):
                raise ValueError(f'{reference[:80]!r} is not of the form "PATH:LINE".')
            found = {self._batch.file(path, self._path).lines[int(line)]}
        else:
            found = {ids[reference] for ids in self._programs if reference in ids}
        if not found:
            hint = "" if self._programs else " Import the program's .json file with the traces."
            raise ValueError(f"No statement has the id {reference}.{hint}")
        if len(found) > 1:
            raise ValueError(f"Several programs have a statement with the id {reference}.")
        mention = self[reference] = found.pop()
        return mention

    def add(self, record: Record) -> None:
        batch = self._batch
        if record.files is not None:
            self.own = add_program(record.files, record.dependences, self._path, batch)
            self._programs = [self.own]
            self.clear()
        elif record.dependences:
            raise ValueError("`dependences` belong in the record that has `files`.")
        if record.test is not None:
            self._add_test(record, batch.test(record.test, self._path))
        elif record.startup:
            self._add_trace(record, batch.startup[self._path])
        elif record.verdict or record.steps or record.covered or record.lines:
            raise ValueError("The record needs `test`, the name of its test.")
        batch.trials += [replace(trial, statement=self[trial.statement]) for trial in record.trials]
        batch.edited += [self[reference] for reference in record.edited]
        batch.notes += record.notes
        batch.provisional |= record.provisional

    def _add_test(self, record: Record, test: Observation) -> None:
        if record.verdict:
            if test.outcome:
                raise ValueError(
                    f"A second verdict for {test.name!r}. Give each test its own name."
                )
            test.outcome = Outcome(record.verdict, record.seconds, record.failure)
        test.place = record.place or test.place
        test.text = record.text or test.text
        test.flaky |= record.flaky
        if deep := record.deep:
            _check_deep(deep)
            steps, writers = deep.steps.tolist(), deep.startup_writers.tolist()
            test.deep = replace(deep, steps=self._all(steps), startup_writers=self._all(writers))
        self._add_trace(record, test.pieces)

    def _add_trace(self, record: Record, pieces: Pieces) -> None:
        for path, lines in record.lines.items():
            pieces.covered.append(self._batch.file(path, self._path).mentions(lines))
        if record.covered:
            pieces.covered.append(self._all(record.covered))
        if record.branches is not None:
            pieces.branches = pieces.branches or []
            pieces.branches.append(ints(2 * self[at] + taken for at, taken in record.branches))
        if record.callers:
            pieces.callers.append(ints(record.callers))
        if record.steps or record.frames:
            framed = bool(pieces.frames if pieces.steps else record.frames)
            if len(record.frames) != len(record.steps) * framed:
                raise ValueError("`frames` needs one number for each step of the test, or none.")
            pieces.steps.append(self._all(record.steps))
            if framed:
                pieces.frames.append(ints(record.frames))

    def _all(self, references: list[Reference]) -> Ints:
        return np.fromiter(map(self.__getitem__, references), np.int32, len(references))


def check_frames(steps: int, frames: Ints, callers: Ints) -> None:
    """Whatever walks from a frame to its caller must come to an end."""
    if len(frames) != steps or not _within(frames, len(callers)):
        raise ValueError("Each step needs a frame, and each frame an entry in `callers`.")
    if not _within(callers + 1, steps + 1) or (callers[frames] >= np.arange(steps)).any():
        raise ValueError("A frame's caller must be an earlier step, or -1.")


def _check_deep(deep: DeepTrace) -> None:
    size = len(deep.steps)
    check_frames(size, deep.frames, deep.callers)
    indexes = (deep.readers, deep.writers, deep.startup_readers)
    if not (
        all(_within(steps, size) for steps in indexes)
        and all(0 <= value.first_step <= value.step < size for value in deep.values)
        and -1 <= deep.failed_step < size
        and len(deep.readers) == len(deep.writers)
        and len(deep.startup_readers) == len(deep.startup_writers)
    ):
        raise ValueError("`deep` refers to steps that it does not have.")


def _within(indexes: Ints, size: int) -> bool:
    return not len(indexes) or bool(indexes.min() >= 0 and indexes.max() < size)
