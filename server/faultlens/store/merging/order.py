"""From the pieces of a trace to a whole one, with what its producer left out worked out."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from faultlens.program.model import EXIT, Ints, Mask, Program, ints
from faultlens.store.formats.batch import Pieces
from faultlens.store.formats.open_reader import check_frames
from faultlens.traces.model import Trace, kept_steps

_CHUNK = 1 << 20


class TraceBuilder:
    def __init__(self, program: Program, ids: Ints) -> None:
        """`ids` has each mention's statement, or -1."""
        self._program, self._ids = program, ids

    def build(self, parts: Sequence[Pieces]) -> Trace:
        """What all of the parts covered, in the order of the first that has one.

        The parts are used up, so that a large import is not held twice.
        """
        covered = self._ids[_joined([piece for part in parts for piece in part.covered])]
        for piece in (piece for part in parts for piece in part.steps):
            covered = _distinct(_joined([covered, self._ids[piece]]))
        ordered = next((part for part in parts if part.steps or part.callers), Pieces())
        steps, frames, callers = self._order(ordered)
        given = _joined([piece for part in parts for piece in part.branches or ()])
        branches = 2 * self._ids[given >> 1] + (given & 1)
        if ordered.branches is None:
            branches = _joined([branches, self._branches(steps, frames)])
        for part in parts:
            part.covered, part.steps, part.frames, part.callers = [], [], [], []
        return Trace(_distinct(covered), _distinct(branches), steps, frames, callers)

    def _order(self, pieces: Pieces) -> tuple[Ints, Ints, Ints]:
        steps = _joined([self._ids[piece] for piece in pieces.steps])
        kept = steps >= 0
        if not pieces.frames:
            if len(steps):
                return steps[kept], *self._frames(steps[kept])
            return steps, ints(), ints(-1 for piece in pieces.callers for _ in piece)
        frames, callers = _joined(pieces.frames), _joined(pieces.callers)
        if not pieces.callers:
            frames, callers = _nested(frames)
        check_frames(len(steps), frames, callers)
        return kept_steps(steps, frames, callers, kept)

    def reframed(self, trace: Trace) -> Trace:
        """Split the frames that turn out to hold steps of several functions."""
        functions = self._program.function_of[trace.steps]
        of_frame = np.zeros(len(trace.callers), dtype=np.int32)
        of_frame[trace.frames] = functions
        if np.array_equal(of_frame[trace.frames], functions):
            return trace
        return Trace(trace.covered, trace.branches, trace.steps, *self._frames(trace.steps))

    def _frames(self, steps: Ints) -> tuple[Ints, Ints]:
        """Each step's frame and each frame's caller, for one thread.

        A function's entry opens a frame. Any other step belongs to the innermost open frame of its
        function, so recursion is only followed on its way down.
        """
        functions = self._program.function_of[steps]
        entering = self._is_entry[steps]
        starts = np.flatnonzero(entering | (np.diff(functions, prepend=-1) != 0))
        # For each open frame: its function, its number, and its latest step.
        stack: list[list[int]] = []
        open_frames = [0] * len(self._program.functions)
        callers: list[int] = []
        stretches = np.empty(len(starts), dtype=np.int32)
        for first in range(0, len(starts), _CHUNK):
            at = starts[first : first + _CHUNK]
            returned = self._leaves[steps[at - 1]]
            facts = (at.tolist(), functions[at].tolist(), entering[at].tolist(), returned.tolist())
            numbers = []
            for start, function, enters, after_return in zip(*facts, strict=True):
                if stack and after_return:
                    open_frames[stack.pop()[0]] -= 1
                elif stack:
                    stack[-1][2] = start - 1
                if enters or not open_frames[function]:
                    callers.append(stack[-1][2] if stack else -1)
                    stack.append([function, len(callers) - 1, start])
                    open_frames[function] += 1
                while stack[-1][0] != function:
                    open_frames[stack.pop()[0]] -= 1
                numbers.append(stack[-1][1])
            stretches[first : first + _CHUNK] = numbers
        return np.repeat(stretches, np.diff(starts, append=len(steps))), ints(callers)

    def _branches(self, steps: Ints, frames: Ints) -> Ints:
        """Each predicate's outcomes, told from the next step of its frame."""
        if not len(steps) or not self._is_predicate.any():
            return ints()
        by_frame = np.argsort(frames, kind="stable")
        steps, frames = steps[by_frame], frames[by_frame]
        following = np.append(np.where(frames[1:] == frames[:-1], steps[1:], EXIT), np.int32(EXIT))
        asked = self._is_predicate[steps]
        predicates, following = steps[asked], following[asked]
        taken = following == self._when_true[predicates]
        # A frame that ends at a predicate with no way out was cut short there.
        decided = (following != EXIT) | self._may_exit[predicates]
        return np.asarray((2 * predicates + taken)[decided], dtype=np.int32)

    @cached_property
    def _is_entry(self) -> Mask:
        return np.array([s.kind == "entry" for s in self._program.statements], dtype=np.bool_)

    @cached_property
    def _leaves(self) -> Mask:
        """Whether the next step is sure to be outside the statement's frame."""
        last = [s.kind == "return" or s.successors == (EXIT,) for s in self._program.statements]
        calling = [bool(s.calls) for s in self._program.statements]
        return np.array(last, dtype=np.bool_) & ~np.array(calling, dtype=np.bool_)

    @cached_property
    def _is_predicate(self) -> Mask:
        return np.array([s.is_predicate for s in self._program.statements], dtype=np.bool_)

    @cached_property
    def _may_exit(self) -> Mask:
        return np.array([EXIT in s.successors for s in self._program.statements], dtype=np.bool_)

    @cached_property
    def _when_true(self) -> Ints:
        return ints([*self._program.successors(s), EXIT][0] for s in range(len(self._program)))


def _joined(pieces: list[Ints]) -> Ints:
    return pieces[0] if len(pieces) == 1 else np.concatenate([ints(), *pieces])


def _distinct(values: Ints) -> Ints:
    """Sorted, without repeats or negatives."""
    values = values[values >= 0]
    if not len(values) or values.max() > 16 * len(values):
        return np.unique(values)
    present = np.zeros(values.max() + 1, dtype=np.bool_)
    present[values] = True
    return np.flatnonzero(present).astype(np.int32)


def _nested(labels: Ints) -> tuple[Ints, Ints]:
    """Number a producer's own labels for frames, each called by the step before its first."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    numbers = np.argsort(np.argsort(firsts)).astype(np.int32)
    return numbers[inverse], (np.sort(firsts) - 1).astype(np.int32)
