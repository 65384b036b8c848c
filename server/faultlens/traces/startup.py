"""Code that ran while modules loaded counts for the tests that read what it defines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from faultlens.program.model import Ints, Program, ints
from faultlens.traces.model import Trace

_NOT_DATA = ("define", "import", "entry")


class StartupCredit:
    """Credits start-up statements to tests, for the names that the failing tests read."""

    def __init__(self, program: Program, startup: Trace, failing: Sequence[Trace]) -> None:
        self._program = program
        self._writers: dict[str, list[int]] = defaultdict(list)
        for statement in startup.covered.tolist():
            for name in program.statements[statement].writes:
                self._writers[name].append(statement)
        self._callees = _callees(program, startup)

        ran = np.unique(np.concatenate([ints(), *(trace.covered for trace in failing)]))
        wanted = self._makers(name for s in ran.tolist() for name in program.statements[s].reads)
        self._credit: dict[int, Ints] = {}
        self._has_credit = np.zeros(len(program), dtype=np.bool_)
        by_name: dict[str, set[int]] = {}
        for reader, described in enumerate(program.statements if wanted else ()):
            made: set[int] = set()
            for name in described.reads:
                if name in self._writers:
                    if name not in by_name:
                        by_name[name] = self._makers([name]) & wanted
                    made |= by_name[name]
            if made:
                self._credit[reader] = ints(made)
                self._has_credit[reader] = True

    def extend(self, covered: Ints) -> Ints:
        readers = covered[self._has_credit[covered]]
        if not len(readers):
            return covered
        ran = np.zeros(len(self._program), dtype=np.bool_)
        ran[np.concatenate([covered, *(self._credit[r] for r in readers.tolist())])] = True
        return np.flatnonzero(ran).astype(np.int32)

    def _makers(self, names: Iterable[str]) -> set[int]:
        """The start-up statements behind some names, through what those read and call in turn."""
        seen = set(names)
        pending = list(seen)
        made: set[int] = set()
        while pending:
            for writer in self._writers.get(pending.pop(), ()):
                statement = self._program.statements[writer]
                if statement.kind not in _NOT_DATA:
                    made.add(writer)
                    made |= self._callees.get(writer, set())
                if statement.kind != "define":
                    pending += [name for name in statement.reads if name not in seen]
                    seen.update(statement.reads)
        return made


def _callees(program: Program, startup: Trace) -> dict[int, set[int]]:
    """For each statement in a module's or class's body, what ran in the functions it called."""
    in_body = [function.kind != "function" for function in program.functions]
    is_top = np.array(in_body, dtype=np.bool_)[program.function_of[startup.steps]]
    own = np.arange(len(startup.steps))
    caller = startup.callers[startup.frames]
    top = np.where(is_top | (caller < 0), own, caller)
    while not np.array_equal(higher := top[top], top):
        top = higher
    called = is_top[top] & ~is_top
    pairs = startup.steps[top[called]].astype(np.int64) << 32 | startup.steps[called]
    callees: dict[int, set[int]] = defaultdict(set)
    for pair in np.unique(pairs).tolist():
        callees[pair >> 32].add(pair & 0xFFFFFFFF)
    return callees
