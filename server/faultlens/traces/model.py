"""One run of a test suite. Statements are given by their ids in the run's program."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct
from msgspec import field as struct_field

from faultlens.program.model import Ints, Mask, Program, ints
from faultlens.traces.depth import DeepTrace, Trial

Verdict: TypeAlias = Literal["passed", "failed", "skipped"]


class Trace(Struct, frozen=True, eq=False):
    """What ran. `covered` and `branches` are complete; the order may be bounded, or missing.

    The order is a list of *steps*, oldest first. Each belongs to a *frame*: one activation of a
    function, in one thread. Frames are numbered from 0. Where the order is bounded, each function
    keeps its first steps, so a frame may end early but has no gaps.
    """

    covered: Ints  # Sorted, without repeats.
    branches: Ints = struct_field(default_factory=ints)  # Sorted: 2 * predicate + (1 if true).
    steps: Ints = struct_field(default_factory=ints)  # For each step, the statement.
    frames: Ints = struct_field(default_factory=ints)  # For each step, its frame.
    # For each frame, the index of the step that called it; -1 if that was not recorded.
    callers: Ints = struct_field(default_factory=ints)


def kept_steps(steps: Ints, frames: Ints, callers: Ints, kept: Mask) -> tuple[Ints, Ints, Ints]:
    """An order less some steps. A frame whose calling step goes has no known caller."""
    places = np.flatnonzero(kept)
    moved = np.full(len(steps) + 1, -1, dtype=np.int32)  # The spare cell maps -1 to itself.
    moved[places] = np.arange(len(places), dtype=np.int32)
    return steps[places], frames[places], moved[callers]


def outermost(above: Ints) -> Ints:
    """Follow each index's link upward, to an index that links to itself."""
    for _ in range(len(above).bit_length()):
        above, lower = above[above], above
        if np.array_equal(above, lower):
            break
    return above


class Place(Struct, frozen=True, array_like=True):
    path: str
    line: int


class Failure(Struct, frozen=True, omit_defaults=True):
    kind: Literal["assertion", "exception", "timeout", "crash"] = "assertion"
    exception: str = ""  # The name of its type.
    message: str = ""  # May hold recorded values.
    traceback: tuple[Place, ...] = ()  # Inside the workspace, outermost first.
    check: str = ""  # The source of the test's statement that failed.

    @property
    def was_raised(self) -> bool:
        """Whether the test ended by itself, and did not hang or crash."""
        return self.kind in ("assertion", "exception")


class TestRun(Struct, frozen=True, eq=False):
    __test__ = False  # Not a test class, whatever pytest makes of the name.

    name: str
    verdict: Verdict
    trace: Trace
    seconds: float = 0.0
    place: Place | None = None
    failure: Failure | None = None
    text: str = ""  # A failing test's source.
    flaky: bool = False  # It failed, then passed unchanged, so it does not steer the ranking.
    deep: DeepTrace | None = None


@dataclass(frozen=True, eq=False)
class Run:
    program: Program
    tests: tuple[TestRun, ...]
    # What ran while modules loaded. It counts for the tests that read what it defines.
    startup: Trace = field(default_factory=lambda: Trace(ints()))
    trials: tuple[Trial, ...] = ()
    edited: tuple[int, ...] = ()  # The statements that the user changed most recently.
    notes: tuple[str, ...] = ()  # What the user should know about how it was recorded.
    provisional: bool = False  # More evidence is on its way.
