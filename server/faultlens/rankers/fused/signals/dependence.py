"""Whether the failed check depends on a statement, in the deep trace."""

import numpy as np

from faultlens.program.model import Floats, Mask
from faultlens.rankers.fused.signals.stack import origin
from faultlens.rankers.fused.study import Signals, Study, averaged, rank_within, shared_out
from faultlens.traces.model import TestRun
from faultlens.traces.slices import Slice, Slices


def dependence(study: Study) -> Signals:
    return averaged(
        _dependence(study, t, study.slices[t.name]) for t in study.tests if t.name in study.slices
    )


def _dependence(study: Study, test: TestRun, slices: Slices) -> Signals:
    deep, steps = slices.deep, slices.deep.steps
    data, full = _closeness(study, slices, slices.data), _closeness(study, slices, slices.full)
    feeds = slices.feeds_check
    during = np.concatenate([steps[feeds], deep.startup_writers[feeds[deep.startup_readers]]])
    fed = study.highest(during)
    in_check = slices.roots == slices.roots[deep.failed_step]
    earlier = np.unique(steps[~feeds].astype(np.int64) << 32 | slices.roots[~feeds]) >> 32
    earlier_calls = study.count(earlier.astype(np.int32))
    # A branch that was not taken could have changed any value that its frame handed on.
    in_frame = np.isin(deep.frames, deep.frames[slices.data.distance >= 0])
    is_predicate = np.array([statement.is_predicate for statement in study.statements])
    is_read = np.zeros(len(steps), dtype=np.bool_)
    is_read[deep.writers] = True
    makes_value = np.array([bool(s.defines or s.writes) for s in study.statements])
    raised = study.highest(origin(study, test))
    return {
        "in the data slice": data > 0,
        "in the data slice, shared": shared_out(data > 0),
        "near in the data slice": data,
        "in the slice": full > 0,
        "near in the slice": full,
        "next to the data slice": np.maximum(study.before(data), study.after(data)) > 0,
        "branch beside the data slice": study.highest(steps[in_frame]) * is_predicate,
        "skips a write to what the slice reads": _potential(study, data > 0) * fed,
        "ran for the check": fed,
        "ochiai among those that ran for it": rank_within(study.ochiai, fed),
        "ochiai among those in the slice": rank_within(study.ochiai, full),
        "feeds the exception": study.feeding(raised),
        "feeds what feeds the exception": study.feeding(study.feeding(raised)),
        "ran in the failed statement": study.highest(steps[in_check]),
        "ran only for the check": fed * (earlier_calls == 0) * bool((~feeds).any()),
        "earlier statements of the test that ran it": np.log1p(earlier_calls),
        "read from start-up": study.highest(deep.startup_writers),
        "result never read": study.highest(steps)
        * makes_value
        * (1 - study.highest(steps[is_read])),
    }


def _potential(study: Study, in_slice: Mask) -> Floats:
    """Branches whose other way would have set something that the slice reads."""
    read: set[tuple[int, str]] = set()
    for index in np.flatnonzero(in_slice).tolist():
        read.update((int(study.function[index]), name) for name in study.statements[index].uses)
        read.update((-1, name) for name in study.statements[index].reads)

    def would_set(index: int) -> bool:
        skipped = [study.program.statements[each] for each in study.skipped.get(index, ())]
        local = {(int(study.function[index]), name) for each in skipped for name in each.defines}
        return not read.isdisjoint(local | {(-1, name) for each in skipped for name in each.writes})

    return study.each(would_set)


def _closeness(study: Study, slices: Slices, found: Slice) -> Floats:
    deep = slices.deep
    closeness = np.where(found.distance >= 0, 1 / np.log2(np.abs(found.distance) + 2), 0)
    statements = np.concatenate([deep.steps, deep.startup_writers])
    return study.highest(statements, np.concatenate([closeness, closeness[deep.startup_readers]]))
