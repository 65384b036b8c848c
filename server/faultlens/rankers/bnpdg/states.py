"""A node of the BNPDG, and its state at each of its occurrences (Section 3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from faultlens.program.model import Floats, Ints, Mask
from faultlens.traces.replay import NONE

TRUE, FALSE = 1, 2  # State 0 of every node is ⊥.
MOST_STATES = 12  # The rarest states of a node with more are joined into one.

# For each variable, the statement that it came from. A call is the variable "".
Origins: TypeAlias = tuple[tuple[str, int], ...]
Label: TypeAlias = Literal["⊥", "T", "F", "other"] | Origins
# For each parent, by index, and each edge from it: the parent's occurrence that feeds each of the
# child's, or None if the order of either is not known.
Parents: TypeAlias = dict[int, list[Ints | None]]


@dataclass(eq=False)
class Visits:
    """When a statement ran. Its *rows* are its occurrences, then each run that missed it."""

    runs: Ints  # For each occurrence, its run. The failing runs come first.
    covered: Mask  # For each run.
    is_ordered: bool  # If not, a run that covers the statement counts as one occurrence.

    @property
    def own(self) -> Ints:
        """Each occurrence, as what feeds another node of the same statement."""
        return np.arange(len(self.runs), dtype=np.int32)

    @cached_property
    def missed(self) -> Ints:
        return np.flatnonzero(~self.covered).astype(np.int32)

    @cached_property
    def row_runs(self) -> Ints:
        return np.concatenate([self.runs, self.missed])

    @cached_property
    def weights(self) -> Floats:
        """For each row, its share of its run, so that a hot loop weighs no more than one pass."""
        return 1 / np.bincount(self.row_runs).take(self.row_runs)

    @cached_property
    def ends(self) -> Ints:
        """The last occurrence in each run that has one."""
        is_last = np.ones(len(self.runs), dtype=np.bool_)
        is_last[:-1] = self.runs[1:] != self.runs[:-1]
        return is_last.nonzero()[0].astype(np.int32)


@dataclass(eq=False)
class Node:
    statement: int
    role: Literal["data", "predicate"]
    labels: Sequence[Label]  # For each state.
    visits: Visits
    states: Ints  # For each occurrence.
    is_previous: bool = False  # It stands in for a self-loop, with the state of the time before.
    parents: Parents = field(default_factory=dict)

    def states_at(self, occurrences: Ints) -> Ints:
        states: Ints = self.states.take(occurrences) * (occurrences != NONE)
        return states

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate([self.states, np.zeros(len(self.visits.missed), dtype=np.int32)])

    @cached_property
    def final(self) -> Ints:
        """The last state in each run; the usual one where the run's order was cut short."""
        visits = self.visits
        usual = np.bincount(self.states, minlength=1).argmax()
        final = visits.covered * np.int32(usual)
        final[visits.runs.take(visits.ends)] = self.states.take(visits.ends)
        return final


def data_states(origins: dict[str, Ints], is_failing: Mask) -> tuple[list[Label], Ints]:
    """The combinations of origins that occur, and the one at each occurrence."""

    def label(occurrence: int) -> Origins:
        found = ((name, int(sources[occurrence])) for name, sources in origins.items())
        return tuple((name, source) for name, source in found if source != NONE)

    varying = [sources for sources in origins.values() if np.count_nonzero(sources != sources[0])]
    if not varying:
        return ["⊥", label(0)], np.ones(len(is_failing), dtype=np.int32)
    examples, states = common_combinations(varying, is_failing)
    labels: list[Label] = ["⊥", *map(label, examples.tolist()), "other"]
    return labels[: states.max() + 2], states + 1


def common_combinations(columns: Sequence[Ints], is_failing: Mask) -> tuple[Ints, Ints]:
    """Like `combinations`, but the rarest share a last number. Failing ones are kept first."""
    examples, numbers = combinations(columns)
    if len(examples) < MOST_STATES:
        return examples, numbers
    order = np.lexsort((-np.bincount(numbers), np.bincount(numbers, is_failing) == 0))
    kept = order[: MOST_STATES - 2]
    renumbered = np.full(len(examples), len(kept), dtype=np.int32)
    renumbered[kept] = np.arange(len(kept))
    return examples[kept], renumbered.take(numbers)


def combinations(columns: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Number the distinct rows of some columns: an example of each, and each row's number."""
    numbers = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        keys = numbers << 32 | (column - NONE)
        ordered = np.sort(keys)
        numbers = ordered[1:][ordered[1:] != ordered[:-1]].searchsorted(keys, side="right")
    examples = np.zeros(numbers.max(initial=-1) + 1, dtype=np.int32)
    examples[numbers] = np.arange(len(numbers))
    return examples, numbers.astype(np.int32)
