"""Work done behind a cache counts for the later tests that use it.

Which earlier call filled an entry is not known. So a failing test is credited with all that the
misses ran, which keeps the fault a suspect, and a passing one only with what every miss ran.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce

import numpy as np
from msgspec.structs import replace

from faultlens.program.dependence import entry_of
from faultlens.program.model import Ints, Program, ints, sorted_set
from faultlens.traces.model import TestRun, Trace

_MISSES_STUDIED = 32
_common = partial(np.intersect1d, assume_unique=True)
# A module's global, or a field or captured variable that is named as a cache.
_LASTING = re.compile(r".*:\w+$|.*\.\w*(cache|memo(?!ry))\w*$", re.IGNORECASE)
_CACHED_PROPERTY = re.compile(r".*[.:]((cached?|lazy|memoized)_?property|reify)$")


@dataclass
class _Cache:
    # Where it is filled and looked up. For a `functools` cache, the entry and nothing.
    fill: int
    lookups: Sequence[int] = ()
    # For a cached property: how test code reads it, and where the objects that have it are made.
    attribute: str = ""
    constructors: Sequence[int] = ()
    misses: list[Trace] = field(default_factory=list)
    _work: dict[int, Ints] = field(default_factory=dict)

    def may_answer(self, trace: Trace, ran: set[int]) -> bool:
        """A property does only for an object that an earlier test used."""
        if not self.misses or not self.attribute:
            return bool(self.misses)
        return self.fill not in ran and not any(s in trace.steps for s in self.constructors)

    def credit(self, is_failing: bool) -> Ints:
        count = len(self.misses)
        studied = range(max(count - _MISSES_STUDIED, 0), count) if is_failing else range(count)
        chosen = studied[:_MISSES_STUDIED]
        for index in chosen:
            if index not in self._work:
                self._work[index] = _beneath(self.misses[index], self.fill)
        key = -len(chosen)  # What the first so many have in common.
        if is_failing:
            return sorted_set(np.concatenate([ints(), *(self._work[index] for index in chosen)]))
        if key and key not in self._work:
            self._work[key] = reduce(_common, (self._work[index] for index in chosen))
        return self._work[key] if key else ints()


def with_cached_work(
    program: Program, startup: Trace, tests: list[TestRun], hits: Mapping[str, Sequence[int]]
) -> list[TestRun]:
    """`hits` has, for each test, the entries of the functions whose `functools` cache answered."""
    caches = {entry: _Cache(entry) for entries in hits.values() for entry in entries if entry >= 0}
    caches.update((cache.fill, cache) for cache in _hand_made(program))
    properties = _cached_properties(program)
    caches.update((cache.fill, cache) for cache in properties)
    if not caches:
        return tests
    looked_up_at: dict[int, list[_Cache]] = defaultdict(list)
    for cache in caches.values():
        for lookup in cache.lookups:
            looked_up_at[lookup].append(cache)
    is_telling = np.zeros(len(program), dtype=np.bool_)
    is_telling[[*caches, *looked_up_at]] = True

    credited = []
    for test in (TestRun("", "skipped", startup), *tests):
        covered, is_failing = test.trace.covered, test.verdict == "failed"
        ran = set(covered[is_telling[covered]].tolist())
        used = [caches[entry] for entry in hits.get(test.name, ()) if entry >= 0]
        used += [cache for statement in ran for cache in looked_up_at.get(statement, ())]
        if test.text:
            read = set(re.findall(r"\.\w+", test.text))
            used += [cache for cache in properties if cache.attribute in read]
        used = [c for c in {c.fill: c for c in used}.values() if c.may_answer(test.trace, ran)]
        work = [c.credit(is_failing) for c in used if is_failing or c.fill not in ran]
        for statement in ran & caches.keys():
            caches[statement].misses.append(test.trace)
        if work:
            covered = sorted_set(np.concatenate([covered, *work]))
            test = replace(test, trace=replace(test.trace, covered=covered))
        credited.append(test)
    return credited[1:]


def _hand_made(program: Program) -> list[_Cache]:
    """Functions that read something lasting, and later assign to it."""
    caches = []
    for fill, statement in enumerate(program.statements):
        if not statement.writes or statement.kind != "assign" or "update" in statement.traits:
            continue
        function = program.function(fill)
        if function.kind != "function" or function.entry is None:
            continue
        names = {name for name in statement.writes if _LASTING.match(name)}
        entry = int(program.offsets[program.file_of[fill]]) + function.entry
        for lookup in range(entry, fill) if names else ():
            earlier = program.statements[lookup]
            if earlier.function == statement.function and not names.isdisjoint(earlier.reads):
                caches.append(_Cache(fill, [lookup]))
                break
    return caches


def _cached_properties(program: Program) -> list[_Cache]:
    decorators = filter(_CACHED_PROPERTY.match, program.readers)
    readers = (reader for name in decorators for reader in program.readers[name])
    entries = [s + 1 for s in readers if program.statements[s].kind == "define"]
    constructors = defaultdict(list)
    for number, function in enumerate(program.functions if entries else ()):
        if function.name.endswith(".__init__") and (entry := entry_of(program, number)):
            constructors[function.owner].append(entry)
    caches = []
    for entry in entries:
        function = program.function(entry)
        attribute = "." + function.name.rpartition(".")[2]
        lookups = program.readers.get(attribute, ())
        caches.append(_Cache(entry, lookups, attribute, constructors[function.owner]))
    return caches


def _beneath(trace: Trace, statement: int) -> Ints:
    """What ran in the frames that ran a statement, and in all that they called."""
    is_inside = np.zeros(len(trace.callers) + 1, dtype=np.bool_)
    is_inside[trace.frames[trace.steps == statement]] = True
    if not is_inside.any():  # The order is bounded, and ended before it.
        return trace.covered
    above = np.append(np.where(trace.callers < 0, -1, trace.frames[trace.callers]), -1)
    while above.max() >= 0:
        is_inside |= is_inside[above]
        above = above[above]
    return sorted_set(trace.steps[is_inside[trace.frames]])
