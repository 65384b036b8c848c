"""Reads verdicts from JUnit XML."""

import math
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from faultlens.store.formats.batch import Batch, Case, Outcome
from faultlens.store.formats.reading import MAX_DEPTH, MAX_DOCUMENT, MalformedError, check_size
from faultlens.traces.model import Failure

_MAX_TEXT = 20_000  # Characters kept of a message, and of a stack trace.
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed"}


def read(path: Path, batch: Batch) -> None:
    check_size(path, MAX_DOCUMENT)
    parser = expat.ParserCreate()
    report = _Report(batch.cases)
    parser.buffer_text = True
    parser.StartElementHandler = report.start
    parser.EndElementHandler = report.end
    parser.CharacterDataHandler = report.text
    # Both can make a small file expand into a huge one.
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
    try:
        parser.Parse(path.read_bytes(), True)
    except expat.ExpatError as error:
        problem = f"The XML is malformed: {expat.ErrorString(error.code)}."
        raise MalformedError(path, error.lineno, problem) from error
    except (ValueError, LookupError, OSError) as error:
        raise MalformedError(path, parser.CurrentLineNumber, error) from error


def _refuse_declaration(*_: object) -> NoReturn:
    raise ValueError("Declarations of entities and attributes are not allowed.")


class _Report:
    def __init__(self, cases: list[Case]) -> None:
        self._cases = cases
        self._open: list[tuple[str, str]] = []  # Each element's tag and name.
        self._in_failure = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) == MAX_DEPTH:
            raise ValueError(f"Elements are nested more than {MAX_DEPTH} deep.")
        parent, parent_name = self._open[-1] if self._open else ("", "")
        self._open.append((tag, attributes.get("name", "")))
        if tag == "testcase":
            self._cases.append(_case(attributes, parent_name))
        elif parent == "testcase" and (outcome := self._cases[-1].outcome).verdict != "failed":
            if tag == "skipped":
                outcome.verdict = "skipped"
            elif tag in ("failure", "error"):
                outcome.verdict = "failed"
                outcome.failure = Failure(
                    kind="assertion" if tag == "failure" else "exception",
                    exception=attributes.get("type", "").rpartition(".")[2],
                    message=attributes.get("message", "")[:_MAX_TEXT],
                )
                self._in_failure = True

    def end(self, _tag: str) -> None:
        self._open.pop()
        self._in_failure = False

    def text(self, text: str) -> None:
        if self._in_failure:
            outcome = self._cases[-1].outcome
            outcome.stack += text[: _MAX_TEXT - len(outcome.stack)]


def _case(attributes: dict[str, str], suite: str) -> Case:
    if "name" not in attributes:
        raise ValueError("This <testcase> has no name.")
    not_run = not _NOT_RUN.isdisjoint((attributes.get("status"), attributes.get("result")))
    outcome = Outcome("skipped" if not_run else "passed", _seconds(attributes.get("time", "")))
    return Case(attributes.get("classname", suite), attributes["name"], outcome)


def _seconds(text: str) -> float:
    """Some writers follow the locale here. No ranking rests on it, so then it is left unknown."""
    try:
        seconds = float(text)
    except ValueError:
        return 0.0
    return seconds if 0 <= seconds < math.inf else 0.0
