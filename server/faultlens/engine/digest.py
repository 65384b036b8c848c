"""From the recorder's events to traces."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from faultlens.program.model import Ints, Mask, ints, run_starts, sorted_set
from faultlens.recorder import wire
from faultlens.traces.model import Trace, kept_steps

Indices = NDArray[np.intp]


class Segment(NamedTuple):
    """A stretch of one thread's events, with statements given by id."""

    events: Ints
    tags: NDArray[np.uint64]
    is_ordered: bool = True  # Otherwise it counts only as coverage.


def digest(segments: Sequence[Segment], function_of: Ints, per_function: int | None) -> Trace:
    """The order holds at most so many events of each function."""
    events = np.concatenate([ints(), *(segment.events for segment in segments)])
    distinct = _distinct(events, len(function_of) << wire.KIND_BITS)
    statements, kinds = distinct >> wire.KIND_BITS, distinct & wire.KIND_MASK
    is_outcome = (kinds == wire.TRUE) | (kinds == wire.FALSE)
    branches = np.sort(2 * statements[is_outcome] + (kinds[is_outcome] == wire.TRUE))
    ordered = [segment for segment in segments if segment.is_ordered and len(segment.events)]
    orders = [_order(segment, function_of, per_function) for segment in ordered]
    return Trace(statements[kinds <= wire.ENTER], branches, *_joined(orders))


def merged(trace: Trace, others: Sequence[Trace]) -> Trace:
    """A trace that also covers what some others do."""
    if not others:
        return trace
    covered = sorted_set(np.concatenate([part.covered for part in (trace, *others)]))
    branches = sorted_set(np.concatenate([part.branches for part in (trace, *others)]))
    return Trace(covered, branches, trace.steps, trace.frames, trace.callers)


def with_order_of(other: Trace, trace: Trace) -> Trace:
    """The order of another run of the same test, less the statements that only that one ran."""
    order = kept_steps(
        other.steps, other.frames, other.callers, np.isin(other.steps, trace.covered)
    )
    return Trace(trace.covered, trace.branches, *order)


def is_cut_short(segments: Sequence[Segment]) -> bool:
    """Whether the recorder muted a function before the order ended."""
    return any(s.is_ordered and (s.events & wire.KIND_MASK == wire.MUTE).any() for s in segments)


def _distinct(values: Ints, limit: int) -> Ints:
    if len(values) * 16 < limit:
        return sorted_set(values)
    seen = np.zeros(limit, dtype=np.bool_)
    seen[values] = True
    return np.flatnonzero(seen).astype(np.int32)


def _joined(orders: list[tuple[Ints, Ints, Ints]]) -> tuple[Ints, Ints, Ints]:
    if len(orders) == 1:
        return orders[0]
    steps, frames, callers = [ints()], [ints()], [ints()]
    step_count = frame_count = 0
    for more_steps, more_frames, more_callers in orders:
        steps.append(more_steps)
        frames.append(more_frames + frame_count)
        callers.append(np.where(more_callers < 0, -1, more_callers + step_count))
        step_count += len(more_steps)
        frame_count += len(more_callers)
    return np.concatenate(steps), np.concatenate(frames), np.concatenate(callers)


def _order(segment: Segment, function_of: Ints, limit: int | None) -> tuple[Ints, Ints, Ints]:
    kinds = segment.events & wire.KIND_MASK
    events = segment.events[(kinds <= wire.LEAVE) | (kinds >= wire.TAG)]
    functions = function_of[events >> wire.KIND_BITS]
    if functions.max(initial=0) < 1 << 15:
        functions = functions.astype(np.int16)  # Sorted by radix.
    by_function = _bounded(np.argsort(functions, kind="stable"), functions, events, limit)

    # From here on, events stand in order of function first, and of time second.
    kinds = events[by_function] & wire.KIND_MASK
    groups = np.cumsum(run_starts(functions[by_function]), dtype=np.intp)
    if len(segment.tags):
        by_function, kinds, groups = _split_by_tag(segment, events, by_function, kinds, groups)
    depths = np.cumsum(kinds == wire.ENTER) - np.cumsum(kinds == wire.LEAVE) + (kinds == wire.LEAVE)
    by_frame = np.lexsort((depths, groups))
    opens = (
        (kinds[by_frame] == wire.ENTER)
        | run_starts(groups[by_frame])
        | run_starts(depths[by_frame])
    )
    times = by_function[by_frame]
    opened_at = np.empty(len(events), dtype=np.intp)
    opened_at[times] = times[opens][np.cumsum(opens) - 1]

    kept = np.zeros(len(events), dtype=np.bool_)
    kept[times] = True
    return _link(events, kept, opened_at)


def _bounded(by_function: Indices, functions: Ints, events: Ints, limit: int | None) -> Indices:
    """Drop each function's events past the limit, and from where the recorder muted it."""
    mutes = np.flatnonzero(events & wire.KIND_MASK == wire.MUTE)
    if len(mutes):
        muted_at = np.full(int(functions.max()) + 1, len(events))
        np.minimum.at(muted_at, functions[mutes], mutes)
        by_function = by_function[by_function < muted_at[functions[by_function]]]
    if limit is None or len(by_function) <= limit:
        return by_function
    ordered = functions[by_function]
    is_early = np.ones(len(ordered), dtype=np.bool_)
    is_early[limit:] = ordered[limit:] != ordered[:-limit]
    return by_function[is_early]


def _split_by_tag(
    segment: Segment, events: Ints, by_function: Indices, kinds: Ints, groups: Indices
) -> tuple[Indices, Ints, Indices]:
    """Give each generator's frame a group of its own, and drop the events that held the tags."""
    is_tag = events & wire.KIND_MASK == wire.TAG
    latest = np.clip(np.cumsum(is_tag)[by_function] - 1, 0, len(segment.tags) - 1)
    is_tagged = np.zeros(len(groups) + 1, dtype=np.bool_)
    is_tagged[groups[kinds == wire.TAG]] = True
    tags = np.where(is_tagged[groups], segment.tags[latest], 0)
    order = np.lexsort((tags, groups))
    order = order[kinds[order] != wire.TAG]
    return (
        by_function[order],
        kinds[order],
        np.cumsum(run_starts(groups[order]) | run_starts(tags[order])),
    )


def _link(events: Ints, kept: Mask, opened_at: Indices) -> tuple[Ints, Ints, Ints]:
    """Number the frames, and find the step that called each."""
    kinds = events & wire.KIND_MASK
    is_step = kept & (kinds <= wire.ENTER)
    openings = opened_at[is_step]
    opens_frame = np.zeros(len(events), dtype=np.bool_)
    opens_frame[openings] = True
    frame_at = np.cumsum(opens_frame, dtype=np.int32) - 1
    starts = np.flatnonzero(opens_frame)

    # The event before an entry is the calling step, or the end of an earlier call from that step.
    before = starts - 1
    before -= kinds[before] == wire.TAG
    is_known = (before >= 0) & kept[before] & (kinds[starts] == wire.ENTER)
    callers = np.where(is_known & is_step[before], np.cumsum(is_step)[before] - 1, -1)
    same_as = np.arange(len(starts))
    follows = np.flatnonzero(is_known & (kinds[before] == wire.LEAVE))
    earlier = opened_at[before[follows]]
    same_as[follows] = np.where(opens_frame[earlier], frame_at[earlier], follows)
    while not np.array_equal(further := same_as[same_as], same_as):
        same_as = further
    steps = events[is_step] >> wire.KIND_BITS
    return steps, frame_at[openings], callers[same_as].astype(np.int32)
