"""Opening untrusted files within limits, and errors that name the place."""

import json
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Annotated, TypeAlias

import msgspec

from faultlens.errors import FaultlensError

MAX_FILE = 16 << 30  # Of a file that is read piece by piece.
MAX_DOCUMENT = 512 << 20  # Of a file that is read whole, and of one line.
MAX_STATEMENTS = 10_000_000
MAX_DEPTH = 100
MAX_LINE_NUMBER = 10_000_000

LineNumber: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=MAX_LINE_NUMBER)]

_AT_BYTE = re.compile(r"\(byte (\d+)\)$")
_AT_PATH = re.compile(r" - at `\$([^`]*)`$")
_PATH_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


class MalformedError(FaultlensError):
    def __init__(self, path: Path, line: int | None, problem: object) -> None:
        place = f"{path}:{line}" if line else path
        super().__init__(f"{place}: {str(problem)[:500]}", "malformed")


def check_size(path: Path, limit: int) -> None:
    try:
        status = path.stat()
    except OSError as error:
        raise MalformedError(path, None, error.strerror) from error
    if not stat.S_ISREG(status.st_mode):
        raise MalformedError(path, None, "This is not a regular file.")
    if status.st_size > limit:
        raise MalformedError(path, None, f"The file is over the limit of {limit >> 20:,} MiB.")


@contextmanager
def _opened(path: Path, limit: int) -> Iterator[IO[str]]:
    check_size(path, limit)
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            yield file
    except OSError as error:
        raise MalformedError(path, None, error.strerror) from error


def read_text(path: Path) -> str:
    with _opened(path, MAX_DOCUMENT) as file:
        return file.read()


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with its number and its line end."""
    with _opened(path, MAX_FILE) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_DOCUMENT), ""), 1):
            if len(line) == MAX_DOCUMENT:
                problem = f"The line is over the limit of {MAX_DOCUMENT >> 20} MiB."
                raise MalformedError(path, number, problem)
            if "\0" in line:
                raise MalformedError(path, number, "This is not UTF-8 text.")
            if not line.isspace():
                yield number, line


def line_number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text) <= MAX_LINE_NUMBER):
        raise ValueError(f"{text[:40]!r} is not a line number from 0 to {MAX_LINE_NUMBER:,}.")
    return int(text)


@contextmanager
def json_errors(path: Path, text: str, first_line: int = 1) -> Iterator[None]:
    """Report a `ValueError` at the line that its byte offset or JSON path points to."""
    try:
        yield
    except RecursionError as error:
        raise MalformedError(path, first_line, "The JSON is nested too deeply.") from error
    except (ValueError, msgspec.DecodeError) as error:
        problem, text = str(error), text.rstrip()
        if "\n" not in text:
            before = 0
        elif at_byte := _AT_BYTE.search(problem):
            before = text.encode().count(b"\n", 0, int(at_byte[1]))
        elif at_path := _AT_PATH.search(problem):
            before = text.count("\n", 0, _offset_of(at_path[1], text))
        else:
            before = text.count("\n") if "truncated" in problem else 0
        raise MalformedError(path, first_line + before, problem) from error


def _offset_of(json_path: str, text: str) -> int:
    """Where the value at a path such as `.files[2].line` starts, or else the nearest around it."""
    decoder = json.JSONDecoder()

    def skip(offset: int) -> int:
        gap = _BETWEEN_VALUES.match(text, offset)
        return gap.end() if gap else offset

    found = skip(0)
    try:
        for key, index in _PATH_STEP.findall(json_path.partition("[...]")[0]):
            offset = skip(found + 1)
            for _ in range(int(index or 0)):
                offset = skip(decoder.raw_decode(text, offset)[1])
            while key:
                name, end = decoder.raw_decode(text, offset)
                offset = skip(end)
                if name == key:
                    break
                offset = skip(decoder.raw_decode(text, offset)[1])
            found = offset
    except (ValueError, RecursionError):
        pass
    return found
