"""A folder of labelled faults: each `<name>.bin` is a run, and `<name>.json` its label."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from faultlens.errors import FaultlensError
from faultlens.store.codec import decode_run
from faultlens.store.versioned import UNREADABLE, read_versioned
from faultlens.traces.model import Run

VERSION = 1
Line = Annotated[int, Meta(ge=1)]


class Fault(Struct, frozen=True):
    path: str
    lines: tuple[Line, Line]  # The first and the last, in the text that the run holds.

    def __post_init__(self) -> None:
        if self.lines[0] > self.lines[1]:
            raise ValueError("the first line comes after the last")


class Label(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    project: str = ""
    faults: Annotated[tuple[Fault, ...], Meta(min_length=1)]


def label_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json"))


def read_label(path: Path) -> Label:
    try:
        return read_versioned(path, Label, VERSION)
    except UNREADABLE as error:
        raise FaultlensError(f"Cannot read the label {path}: {error}", "bad-label") from error


def read_labelled_run(label: Path) -> Run:
    path = label.with_suffix(".bin")
    try:
        return decode_run(path.read_bytes(), str(path))
    except FaultlensError as error:
        if error.code != "store-damaged":
            raise
        message = f"{path} is damaged. Delete it and {label.name}."
        raise FaultlensError(message, "bad-label") from error
    except OSError as error:
        message = f"Cannot read {path}, the run that {label.name} labels: {error.strerror}."
        raise FaultlensError(message, "bad-label") from error
