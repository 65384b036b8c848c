"""What reruns add to a trace: values, exact dependences, and the effects of small changes."""

from typing import Literal

from msgspec import Struct

from faultlens.program.model import Ints


class Value(Struct, frozen=True, array_like=True, gc=False):
    """One of the values that an expression had at a statement."""

    step: int  # The last at which it had this value.
    name: str  # The expression, or "return".
    type: str
    text: str  # Bounded. May be a secret.
    first_step: int = 0
    is_result: bool = False  # The statement made it, rather than read it.


class DeepTrace(Struct, frozen=True, eq=False):
    """The end of a test's rerun, test code included. The fields named as in `Trace` match it."""

    steps: Ints
    frames: Ints
    callers: Ints
    # Step `readers[i]` read something that step `writers[i]` made.
    readers: Ints
    writers: Ints
    # Step `startup_readers[i]` read something that statement `startup_writers[i]` made at import.
    startup_readers: Ints
    startup_writers: Ints
    values: tuple[Value, ...]
    failed_step: int  # Where the failure was raised; -1 if the test passed.
    compared: tuple[str, ...] = ()  # The two sides of a failed comparison. May be secrets.


class Trial(Struct, frozen=True, omit_defaults=True):
    """A rerun of a failing test with one change in memory."""

    test: str
    statement: int
    kind: Literal["edit", "flip", "value"]
    operator: str  # The family of the change, such as "comparison".
    description: str  # As in "with `<` as `<=`".
    # "same" and "changed": it fails at the same check, with the same or another message.
    # "later": it gets past that check and fails at another. "broken": it fails in a new way.
    outcome: Literal["passed", "later", "changed", "same", "broken"]
    variable: str = ""  # Whose value was swapped.
    occurrence: int = 0  # At which one alone the change was made: -1 is the last. 0: at all.
    closer: float = 0.0  # How much nearer the two sides of the failed check came, from -1 to 1.
    checked: int = 0  # How many other tests were rerun with the change.
    broke: int = 0  # How many of those had passed, and now failed.
    still_failing: bool = False  # Another failing test that runs the statement was not mended.
    complete: bool = False  # Every test that runs the statement was rerun, and passed.
    replacement: str | None = None  # For an edit, new text for the statement's whole lines.
