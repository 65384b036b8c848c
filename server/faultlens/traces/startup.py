"""Code that ran while modules loaded counts for the tests that read what it defines."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from faultlens.program.model import Ints, Program, ints
from faultlens.traces.model import Trace, outermost

_NOT_DATA = ("define", "import", "entry")
_MOST_LINKS = 4  # In a chain of names that are defined by each other.


class StartupCredit:
    """Credits start-up statements to tests. Only those behind the failing tests are followed."""

    def __init__(self, program: Program, startup: Trace, failing: Sequence[Trace]) -> None:
        self._size = len(program)
        self._startup = startup.covered
        makers = _makers(program, startup)
        # Sets of start-up statements are integers, with one bit for each.
        readers = {
            reader: bits
            for reader, statement in enumerate(program.statements if makers else ())
            if (bits := reduce(or_, [makers.get(name, 0) for name in statement.reads], 0))
        }
        ran = np.unique(np.concatenate([ints(), *(trace.covered for trace in failing)]))
        wanted = reduce(or_, (readers.get(reader, 0) for reader in ran.tolist()), 0)
        rows: dict[int, int] = {}
        self._row = np.full(self._size, -1, dtype=np.int32)
        for reader, bits in readers.items():
            if bits & wanted:
                self._row[reader] = rows.setdefault(bits & wanted, len(rows))
        width = (len(self._startup) + 63) // 64
        packed = b"".join(bits.to_bytes(8 * width, "little") for bits in rows)
        self._credit = np.frombuffer(packed, dtype=np.uint64).reshape(len(rows), width)

    def extend(self, covered: Ints) -> Ints:
        rows = self._row[covered]
        rows = rows[rows >= 0]
        if not len(rows):
            return covered
        bits = np.bitwise_or.reduce(self._credit[rows], axis=0).view(np.uint8)
        credited = self._startup[np.unpackbits(bits, bitorder="little").nonzero()[0]]
        both = np.concatenate([covered, credited])
        both.sort(kind="stable")
        extended: Ints = both[np.diff(both, prepend=-1) > 0]
        return extended


def _makers(program: Program, startup: Trace) -> dict[str, int]:
    """For each name, the start-up statements behind it, through what those read and call."""
    bit = {statement: 1 << index for index, statement in enumerate(startup.covered.tolist())}
    callees, callers = _calls(program, startup)
    makers: dict[str, int] = defaultdict(int)
    sources: dict[str, set[str]] = defaultdict(set)
    for writer in bit:
        statement = program.statements[writer]
        if not statement.writes or statement.kind == "define":
            continue
        involved = [writer, *callers.get(writer, ())]
        bits = reduce(or_, (bit[s] for s in (*involved, *callees.get(writer, ()))))
        for name in statement.writes:
            makers[name] |= 0 if statement.kind in _NOT_DATA else bits
            sources[name].update(read for s in involved for read in program.statements[s].reads)
    for _ in range(_MOST_LINKS):
        makers = {
            name: reduce(or_, [makers.get(source, 0) for source in sources[name]], bits)
            for name, bits in makers.items()
        }
    return makers


def _calls(program: Program, startup: Trace) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """What ran under each statement outside functions, and what called each one inside them."""
    in_body = [function.kind != "function" for function in program.functions]
    is_top = np.array(in_body, dtype=np.bool_)[program.function_of[startup.steps]]
    caller = startup.callers[startup.frames]
    is_called = ~is_top & (caller >= 0)
    top = outermost(np.where(is_called, caller, np.arange(len(caller), dtype=np.int32)))
    under = is_top[top] & ~is_top
    # Arguments often pass through one function on the way to the one that stores them.
    second = is_called & is_called[caller]
    called = np.concatenate([startup.steps[is_called], startup.steps[second]])
    calling = startup.steps[np.concatenate([caller[is_called], caller[caller[second]]])]
    return _grouped(startup.steps[top[under]], startup.steps[under]), _grouped(called, calling)


def _grouped(keys: Ints, values: Ints) -> dict[int, list[int]]:
    groups = defaultdict(list)
    for pair in np.unique(keys.astype(np.int64) << 32 | values).tolist():
        groups[pair >> 32].append(pair & 0xFFFFFFFF)
    return groups
