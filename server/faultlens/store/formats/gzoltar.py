"""Reads GZoltar's text report: spectra.csv, matrix.txt and tests.csv in one folder."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from faultlens.program.model import Ints, Mask, ints
from faultlens.store.formats.batch import Batch, Outcome
from faultlens.store.formats.reading import MalformedError, line_number, read_lines
from faultlens.store.formats.table import FILE_NAMES
from faultlens.traces.model import Failure

FILES = FILE_NAMES["gzoltar"]

# As in org.shop$Cart$Line#add(int,int):12. A package holds no `$`, and may be empty.
_PROBE = re.compile(r"([^$#]*)\$([^#]+)#([^(]*)\(.*\):(-?\d+)")
# Nothing is quoted, and both the name and the stack trace may hold commas.
_VERDICT = re.compile(r",(PASS|FAIL),(-?\d{1,19})(?:,|$)")


def read(path: Path, batch: Batch) -> None:
    spectra, matrix, tests = (path.with_name(name) for name in FILES)
    probes = ints(_probes(spectra, batch))
    for test, row in zip_longest(_tests(tests), read_lines(matrix)):
        if row is None:
            raise MalformedError(tests, test[0], f"{matrix.name} has no row for this test.")
        if test is None:
            raise MalformedError(matrix, row[0], f"{tests.name} has no test for this row.")
        _, name, outcome = test
        try:
            ran = probes[_ran(row[1], probes, outcome)]
        except ValueError as error:
            raise MalformedError(matrix, row[0], error) from error
        observation = batch.test(name, tests)
        observation.pieces.covered.append(ran[ran >= 0])
        # A parametrized test may be listed once for each case.
        if not observation.outcome or observation.outcome.verdict != "failed":
            observation.outcome = outcome


def _rows(path: Path, header: str) -> Iterator[tuple[int, str]]:
    rows = ((number, line.strip()) for number, line in read_lines(path))
    return (row for row in rows if row[1].lower() != header)


def _probes(path: Path, batch: Batch) -> Iterator[int]:
    """The mention for each column of the matrix; -1 for generated code, which has no line."""
    for number, row in _rows(path, "name"):
        try:
            if not (found := _PROBE.fullmatch(row)):
                raise ValueError(f"Expected `PACKAGE$CLASS#METHOD():LINE`, not {row[:80]!r}.")
            package, class_name, method, place = found.groups()
            line = 0 if place.startswith("-") else line_number(place)
            yield _mention(package, class_name, method, line, path, batch) if line else -1
        except ValueError as error:
            raise MalformedError(path, number, error) from error


def _mention(package: str, class_: str, method: str, line: int, origin: Path, batch: Batch) -> int:
    outermost = class_[0] + class_[1:].partition("$")[0]
    file = batch.file("/".join([*package.split("."), f"{outermost}.java"]).lstrip("/"), origin)
    file.owners.setdefault(line, f"{class_.replace('$', '.')}.{method}")
    return file.lines[line]


def _tests(path: Path) -> Iterator[tuple[int, str, Outcome]]:
    for number, row in _rows(path, "name,outcome,runtime,stacktrace"):
        if not (found := _VERDICT.search(row)):
            problem = f"Expected `NAME,PASS or FAIL,RUNTIME,STACK`, not {row[:80]!r}."
            raise MalformedError(path, number, problem)
        outcome = Outcome("passed", max(int(found[2]), 0) / 1e9, stack=row[found.end() :])
        if found[1] == "FAIL":
            outcome.verdict, outcome.failure = "failed", _failure(outcome.stack)
        yield number, row[: found.start()], outcome


def _failure(stack: str) -> Failure:
    heading = re.split(r" at [\w$./<>]{1,500}\(", stack, maxsplit=1)[0]
    exception, _, message = heading.partition(": ")
    is_check = "Assertion" in exception or "ComparisonFailure" in exception
    return Failure("assertion" if is_check else "exception", exception.rpartition(".")[2], message)


def _ran(row: str, probes: Ints, outcome: Outcome) -> Mask:
    marks = row.encode().translate(None, b" \t\n")
    cells, sign = marks[:-1], marks[-1:]
    if sign not in (b"+", b"-") or cells.translate(None, b"01") or len(cells) != len(probes):
        raise ValueError(f"Expected {len(probes)} times 0 or 1, as in {FILES[0]}, and then + or -.")
    if (sign == b"-") != (outcome.verdict == "failed"):
        raise ValueError(f"The row's verdict is not the one in {FILES[2]}.")
    ran: Mask = np.frombuffer(cells, np.uint8) == ord("1")
    return ran
