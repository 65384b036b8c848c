"""Reads LCOV tracefiles, as geninfo(1) of LCOV 1 and 2 describes them."""

import re
from pathlib import Path

from faultlens.program.model import ints
from faultlens.store.formats.batch import Batch, NamedFile
from faultlens.store.formats.reading import MalformedError, line_number, read_lines

_TAG = re.compile(r"[A-Z]+")
_COUNT = re.compile(r"-?\d+(\.\d*)?([eE][-+]?\d+)?")
_SAYS_NOTHING = ("lcov", "coverage")  # As a file's name. Its folder then names the test.


def read(path: Path, batch: Batch) -> None:
    unnamed = path.absolute().parent.name if path.stem.lower() in _SAYS_NOTHING else path.stem
    test = unnamed
    section: _Section | None = None
    number = 0
    try:
        for number, line in read_lines(path):  # noqa: B007 (an error names the line)
            if section and line in section.seen:
                section.ran.append(section.seen[line])
                continue
            tag, colon, rest = line.strip().partition(":")
            if section and tag == "DA":
                section.add_line(line, rest)
            elif section and tag == "end_of_record":
                ran = ints(section.ran)
                batch.test(test, path).pieces.covered.append(ran[ran >= 0])
                section = None
            elif section and tag in ("SF", "TN"):
                raise ValueError(f"`end_of_record` is missing before this `{tag}:`.")
            elif tag == "TN":
                test = rest.strip().removesuffix(",diff") or unnamed
            elif tag == "SF":
                section = _Section(batch.file(rest.strip(), path))
            elif tag.startswith("#") or tag == "end_of_record":
                continue
            elif not colon or not _TAG.fullmatch(tag):
                raise ValueError(f"Expected an LCOV line such as `DA:3,1`, not {line[:60]!r}.")
            elif not section:
                raise ValueError(f"`{tag}:` comes before the `SF:` that names its source file.")
            elif tag in ("FN", "FNL", "FNA"):
                section.add_function(tag, rest)
        if section:
            raise ValueError("The file ends before `end_of_record`.")
    except ValueError as error:
        raise MalformedError(path, number, error) from error


class _Section:
    """What one test did in one source file."""

    def __init__(self, file: NamedFile) -> None:
        self._file = file
        self._leaders: dict[str, tuple[str, str]] = {}
        self.ran: list[int] = []  # Mentions, and -1 for each line that did not run.
        self.seen = file.seen

    def add_line(self, row: str, fields: str) -> None:
        """`DA:line,count[,checksum]`"""
        place, count, checksum, *_ = *fields.split(","), "", ""
        if not (count.isdecimal() or _COUNT.fullmatch(count)):
            raise ValueError(f"Expected `DA:LINE,COUNT`, not {'DA:' + fields[:60]!r}.")
        if line := line_number(place):
            mention = self._file.lines[line]
            self.ran.append(mention if float(count) > 0 else -1)
            if len(count) == 1:
                self.seen[row] = self.ran[-1]
            if checksum:
                self._file.checksums[line] = checksum

    def add_function(self, tag: str, fields: str) -> None:
        """`FN:start[,end],name`, or `FNL:index,start[,end]` and then `FNA:index,count,name`."""
        first, _, rest = fields.partition(",")
        second, _, third = rest.partition(",")
        if tag == "FNL":
            self._leaders[first] = second, third
            return
        if tag == "FNA":
            if first not in self._leaders:
                raise ValueError("This `FNA:` has no `FNL:` before it.")
            (start, end), name = self._leaders[first], third
        elif second.isdecimal() and third:
            start, end, name = first, second, third
        else:
            start, end, name = first, "", rest
        last = line_number(end) if end else None
        self._file.functions.setdefault(line_number(start), (name, last))
