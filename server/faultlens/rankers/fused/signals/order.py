"""When a statement ran, on the way to the failure."""

import numpy as np

from faultlens.program.model import Ints, sorted_set
from faultlens.rankers.fused.study import Signals, Study, averaged
from faultlens.traces.model import TestRun, Trace, outermost


def order(study: Study) -> Signals:
    return averaged(_order(study, test) for test in study.tests if len(test.trace.steps))


def _order(study: Study, test: TestRun) -> Signals:
    trace = test.trace
    steps, time = trace.steps, np.arange(len(trace.steps))
    root = _roots(trace)
    # The calls that the test made itself, counted back from its last.
    _, call = np.unique(root[trace.frames], return_inverse=True)
    calls_back = call.max() - call
    ran = study.count(steps) > 0
    last = study.highest(steps, time, floor=0).astype(np.intp)
    first = (-study.highest(steps, -time, floor=1 - len(steps))).astype(np.intp)
    pairs = sorted_set(steps.astype(np.int64) << 32 | call)
    # Small calls, such as reading a property, say little about where the work was done.
    sizes = np.bincount(call)
    last_large = np.flatnonzero(sizes * 8 >= sizes.max())[-1]
    is_new = ran & (call[first] >= last_large)
    newcomers = np.sort(first[ran])
    is_leaf = np.ones(len(steps) + 1, dtype=np.bool_)
    is_leaf[trace.callers] = False
    return {
        "ran in the test": ran,
        "few steps before the failure": -np.log1p(len(steps) - 1 - last) * ran,
        "position of last run": last / len(steps) * ran,
        "few new statements after it": -np.log(len(newcomers) - newcomers.searchsorted(first) + 1)
        * ran,
        "few calls before the failure": -np.log1p(calls_back[last]) * ran,
        "ran in the last call": (calls_back[last] == 0) & ran,
        "ran in the last large call": (call[last] >= last_large) & ran,
        "first ran in the last large call": is_new,
        "few calls ran it": -np.log1p(study.count((pairs >> 32).astype(np.int32))),
        "calls no project code": 1 - study.highest(steps[~is_leaf[:-1]]),
    }


def _roots(trace: Trace) -> Ints:
    """For each frame, the outermost frame above it."""
    own = np.arange(len(trace.callers), dtype=np.int32)
    return outermost(np.where(trace.callers < 0, own, trace.frames[trace.callers]))
