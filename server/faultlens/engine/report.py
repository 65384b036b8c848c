"""What the engine tells every front end. All strings are plain text."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field


class Span(Struct, frozen=True):
    """A statement's place in the text that `Report.sources` holds for its file.

    Lines count from 1. Columns count code points from 0, and the end is exclusive.
    """

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


class Link(Struct, frozen=True):
    span: Span
    label: str


class ValueNote(Struct, frozen=True):
    """What an expression held. These may be secrets."""

    name: str
    failing: str
    passing: str | None = None


class Edit(Struct, frozen=True):
    """A change after which every test that runs the statement passed."""

    description: str
    replacement: str  # For the suspect's whole lines, without the last line end.


class Suspect(Struct, frozen=True, kw_only=True):
    span: Span
    function: str
    score: float
    probability: float | None = None  # Only the fused ranker is calibrated.
    reason: str  # One line. Like `details`, it never holds a recorded value.
    details: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()  # The failing tests that run it.
    values: tuple[ValueNote, ...] = ()
    chain: tuple[Link, ...] = ()  # From this statement to the failed check.
    divergence: Link | None = None  # Where the nearest passing run went another way.
    edit: Edit | None = None


class FailingTest(Struct, frozen=True, kw_only=True):
    name: str
    span: Span | None
    kind: Literal["assertion", "exception", "timeout", "crash"]
    message: str  # May hold recorded values.
    flaky: bool = False
    muted: bool = False


class Group(Struct, frozen=True):
    """Failing tests that seem to share a cause, and the suspects for them alone."""

    tests: tuple[str, ...]
    suspects: tuple[Suspect, ...]


class Counts(Struct, frozen=True):
    passed: int = 0
    failed: int = 0
    skipped: int = 0


class Report(Struct, frozen=True, kw_only=True):
    ranker: str
    tests: Counts
    suspects: tuple[Suspect, ...] = ()  # The best `top`, over all groups.
    groups: tuple[Group, ...] = ()
    failing: tuple[FailingTest, ...] = ()
    notes: tuple[str, ...] = ()
    provisional: bool = False
    sources: Mapping[str, str] = field(default_factory=dict)  # Of each file in a span, as it ran.


class Progress(Struct, frozen=True):
    stage: Literal["collecting", "testing", "refining", "ranking"]
    done: int = 0
    total: int = 0  # 0 when unknown.
    failed: int = 0
