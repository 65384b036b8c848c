"""Whether the failed check depends on a statement, in the deep trace."""

import numpy as np

from faultlens.program.model import Floats, sorted_set
from faultlens.rankers.fused.study import Signals, Study, averaged, rank_within
from faultlens.traces.slices import Slice, Slices


def dependence(study: Study) -> Signals:
    return averaged(_dependence(study, slices) for slices in study.slices.values())


def _dependence(study: Study, slices: Slices) -> Signals:
    deep, steps = slices.deep, slices.deep.steps
    data, full = _closeness(study, slices, slices.data), _closeness(study, slices, slices.full)
    feeds = slices.feeds_check
    during = np.concatenate([steps[feeds], deep.startup_writers[feeds[deep.startup_readers]]])
    fed = study.highest(during)
    in_check = slices.roots == slices.roots[deep.failed_step]
    earlier = sorted_set(steps[~feeds].astype(np.int64) << 32 | slices.roots[~feeds]) >> 32
    earlier_calls = study.count(earlier.astype(np.int32))
    # A branch that was not taken could have changed any value that its frame handed on.
    in_frame = np.isin(deep.frames, deep.frames[slices.data.distance >= 0])
    is_predicate = np.array([statement.is_predicate for statement in study.statements])
    is_read = np.zeros(len(steps), dtype=np.bool_)
    is_read[deep.writers] = True
    makes_value = np.array([bool(s.defines or s.writes) for s in study.statements])
    raised = study.highest(steps[[deep.failed_step]])
    near_error = np.maximum(study.after(raised), study.after(study.after(raised)))
    return {
        "in the data slice": data > 0,
        "near in the data slice": data,
        "in the slice": full > 0,
        "near in the slice": full,
        "next to the data slice": study.beside(data) > 0,
        "branch beside the data slice": study.highest(steps[in_frame]) * is_predicate,
        "ran for the check": fed,
        "ochiai among those that ran for it": rank_within(study.ochiai, fed),
        "ochiai among those in the slice": rank_within(study.ochiai, full),
        "ran in the failed statement": study.highest(steps[in_check]),
        "ran only for the check": fed * (earlier_calls == 0) * bool((~feeds).any()),
        "few earlier statements of the test ran it": -np.log1p(earlier_calls),
        "pattern read just before the error": study.is_pattern * study.feeding(near_error),
        "read from start-up": study.highest(deep.startup_writers),
        "its result may be read": -study.highest(steps)
        * makes_value
        * (1 - study.highest(steps[is_read])),
    }


def _closeness(study: Study, slices: Slices, found: Slice) -> Floats:
    closeness = np.where(found.distance >= 0, 1 / np.log2(np.abs(found.distance) + 2), 0)
    return study.at_steps(slices.deep, closeness)
