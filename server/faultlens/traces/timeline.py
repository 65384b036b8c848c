"""Many traces end to end, so that counting over all of them takes a few array operations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faultlens.program.model import Ints, Mask, ints
from faultlens.traces.model import Trace, kept_steps


@dataclass(frozen=True, eq=False)
class Timeline:
    """The fields that `Trace` has mean the same here, with frames numbered across all traces."""

    steps: Ints
    frames: Ints
    callers: Ints
    runs: Ints  # For each step, the index of its trace.

    @classmethod
    def of(cls, traces: Sequence[Trace], wanted: Mask) -> "Timeline":
        """Join traces, keeping the steps of the wanted statements."""
        step_counts = ints(len(trace.steps) for trace in traces)
        frame_counts = ints(len(trace.callers) for trace in traces)
        steps = np.concatenate([ints(), *(trace.steps for trace in traces)])
        frames = np.concatenate([ints(), *(trace.frames for trace in traces)])
        callers = np.concatenate([ints(), *(trace.callers for trace in traces)])
        frames += np.repeat(_offsets(frame_counts), step_counts)
        callers += np.where(callers < 0, 0, np.repeat(_offsets(step_counts), frame_counts))
        runs = np.repeat(np.arange(len(traces), dtype=np.int32), step_counts)

        kept = wanted.take(steps)
        return cls(*kept_steps(steps, frames, callers, kept), runs[kept])

    def __len__(self) -> int:
        return len(self.steps)

    @cached_property
    def by_frame(self) -> "Activations":
        return Activations.of(self.frames)

    def by_entity(self, entity_of: Ints) -> "Activations":
        """Activations that last while control stays in one entity, such as a class."""
        own = np.arange(len(self.callers), dtype=np.int32)
        entity = np.full(len(own), -1, dtype=np.int32)
        entity[self.frames] = entity_of[self.steps]
        calling = self.frames[self.callers] if len(self) else own
        outermost = np.where((self.callers >= 0) & (entity[calling] == entity), calling, own)
        for _ in range(len(own).bit_length()):
            outermost = outermost[outermost]
        return Activations.of(outermost[self.frames])


@dataclass(frozen=True, eq=False)
class Activations:
    """A timeline's steps, regrouped so that each activation's steps are together."""

    order: Ints  # For each position, the index of its step.
    first: Ints  # For each position, the position at which its activation starts.

    @classmethod
    def of(cls, activation_of: Ints) -> "Activations":
        order = stable_order(activation_of)
        starts = np.flatnonzero(np.diff(activation_of.take(order), prepend=-1)).astype(np.int32)
        return cls(order, np.repeat(starts, np.diff(starts, append=len(order))))


def stable_order(keys: Ints) -> Ints:
    """Like a stable `argsort`, but several times faster, since numpy vectorises a plain sort."""
    packed = keys.astype(np.int64) << 32 | np.arange(len(keys))
    packed.sort()
    return packed.astype(np.int32)


def _offsets(counts: Ints) -> Ints:
    return np.cumsum(counts, dtype=np.int32) - counts
