"""Code that ran while modules loaded counts for the tests that read what it defines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from faultlens.program.model import Ints, Mask, Program, ints, sorted_set
from faultlens.traces.model import Trace, outermost

_NOT_DATA = ("define", "import", "entry")
_MOST_LINKS = 4  # In a chain of names that are defined by each other.


class StartupCredit:
    """Credits start-up statements to tests. Only those behind the failing tests are followed."""

    def __init__(self, program: Program, startup: Trace, failing: Sequence[Trace]) -> None:
        definitions = definitions_of(program, startup)
        ran = np.concatenate([ints(), *(trace.covered for trace in failing)])
        self._wanted = definitions.behind(set(ran.tolist()))
        # Sets of wanted statements are integers, with one bit for each.
        readers: dict[int, int] = defaultdict(int)
        for name, bits in definitions.names_made_by(self._wanted).items():
            for reader in program.readers.get(name, ()):
                readers[reader] |= bits
        rows: dict[int, int] = {}
        self._row = np.full(len(program), -1, dtype=np.int32)
        self._row[list(readers)] = [rows.setdefault(bits, len(rows)) for bits in readers.values()]
        width = (len(self._wanted) + 63) // 64
        packed = b"".join(bits.to_bytes(8 * width, "little") for bits in rows)
        self._credit = np.frombuffer(packed, dtype=np.uint64).reshape(len(rows), width)

    def extend(self, covered: Ints) -> Ints:
        rows = self._row.take(covered)
        rows = rows[rows >= 0]
        if not len(rows):
            return covered
        bits = np.bitwise_or.reduce(self._credit.take(rows, axis=0), axis=0).view(np.uint8)
        is_credited = np.unpackbits(bits, count=len(self._wanted), bitorder="little").view(np.bool_)
        return sorted_set(np.concatenate([covered, self._wanted[is_credited]]))


class _Pairs(NamedTuple):
    """Start-up statements that write a name, each beside a statement that had a part in it."""

    writers: Ints
    parts: Ints


class Definitions:
    """How the names that start-up wrote were made."""

    def __init__(self, program: Program, startup: Trace) -> None:
        self.startup = startup
        self._statements, self._readers = program.statements, program.readers
        self._writers: dict[str, list[int]] = defaultdict(list)
        is_writer, is_data = np.zeros((2, len(program)), dtype=np.bool_)
        for number in startup.covered.tolist():
            statement = program.statements[number]
            if statement.writes and statement.kind != "define":
                is_writer[number], is_data[number] = True, statement.kind not in _NOT_DATA
                for name in statement.writes:
                    self._writers[name].append(number)
        own, (callees, callers) = _Pairs(startup.covered, startup.covered), _calls(program, startup)
        self._suppliers = _joined([own, callers], is_writer)  # What they read goes into the name.
        self._makers = _joined([own, callers, callees], is_data)

    def behind(self, readers: Iterable[int]) -> Ints:
        """The start-up statements behind what some statements read, sorted."""
        is_reached = np.zeros(len(self._statements), dtype=np.bool_)
        seen: set[str] = set()
        for _ in range(_MOST_LINKS + 1):
            names = {name for s in readers for name in self._statements[s].reads} - seen
            seen |= names
            is_reached[[writer for name in names for writer in self._writers.get(name, ())]] = True
            readers = set(self._suppliers.parts[is_reached[self._suppliers.writers]].tolist())
        return sorted_set(self._makers.parts[is_reached[self._makers.writers]])

    def names_made_by(self, wanted: Ints) -> dict[str, int]:
        """For each name, a bit for each of the wanted statements that is behind it."""
        supplied: dict[int, list[int]] = defaultdict(list)
        for writer, part in zip(*(side.tolist() for side in self._suppliers), strict=True):
            supplied[part].append(writer)
        writers: dict[int, int] = defaultdict(int)
        chosen = np.isin(self._makers.parts, wanted)
        positions = wanted.searchsorted(self._makers.parts[chosen]).tolist()
        for writer, position in zip(self._makers.writers[chosen].tolist(), positions, strict=True):
            writers[writer] |= 1 << position
        made: dict[str, int] = defaultdict(int)
        for _ in range(_MOST_LINKS + 1):
            grown = set()
            for writer, bits in writers.items():
                for name in self._statements[writer].writes:
                    if bits & ~made[name]:
                        made[name] |= bits
                        grown.add(name)
            writers = defaultdict(int)
            for name in grown:
                for reader in self._readers.get(name, ()):
                    for writer in supplied.get(reader, ()):
                        writers[writer] |= made[name]
        return made


_KNOWN: WeakKeyDictionary[Program, Definitions] = WeakKeyDictionary()


def definitions_of(program: Program, startup: Trace) -> Definitions:
    """They are kept as long as the program is, so they must not refer to it."""
    if program not in _KNOWN or _KNOWN[program].startup is not startup:
        _KNOWN[program] = Definitions(program, startup)
    return _KNOWN[program]


def _calls(program: Program, startup: Trace) -> tuple[_Pairs, _Pairs]:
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
    return _Pairs(startup.steps[top[under]], startup.steps[under]), _Pairs(called, calling)


def _joined(several: list[_Pairs], is_kept: Mask) -> _Pairs:
    writers, parts = map(np.concatenate, zip(*several, strict=True))
    kept = is_kept[writers]
    keys = sorted_set(writers[kept].astype(np.int64) << 32 | parts[kept])
    return _Pairs((keys >> 32).astype(np.int32), keys.astype(np.int32))
