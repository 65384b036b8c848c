"""The objects that instrumented code touches.

A probe is the bytes of its events. What touching it does is decided by its class, so it can be
changed while the code runs. In the usual case it is `list.append`, with no Python frame between.
"""

from __future__ import annotations

from array import array

# Tests patch builtins too.
from builtins import bytes, enumerate, int, len, set, str, tuple, type, zip  # noqa: UP029
from collections.abc import Iterable
from itertools import accumulate, chain
from sys import byteorder
from types import CodeType
from typing import Any

from .garbage import hider
from .wire import KIND_BITS

PLACEHOLDER = "\0faultlens "
PLAIN, TAGGED, BRACKET = range(3)

Site = tuple[int, int, list[int]]  # The function's entry statement, a style, and the events.
PackedSites = tuple[bytes, bytes, bytes, bytes]
_WORD = 4


class Probe(bytearray):
    """Does nothing: reading a slot is the cheapest thing that CPython can do."""

    __slots__ = ("hit", "style", "unit")
    hit: Any
    tick: Any = None
    style: int
    unit: Unit

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Code that is pickled by value must load where there is no recorder."""
        return type, ("Probe", (), {"hit": True, "tick": None})


class Plain(Probe):
    __slots__ = ()


class Tagged(Probe):
    """In a generator or coroutine."""

    __slots__ = ()


class Bracket(Probe):
    """At either end of code that may not be the running test's own work."""

    __slots__ = ()


class Once(Probe):
    """In a muted function, and not yet reached."""

    __slots__ = ()


ARMED: dict[int, type[Probe]] = {PLAIN: Plain, TAGGED: Tagged, BRACKET: Bracket}


class Unit:
    """The probes of one function."""

    __slots__ = ("entry", "probes")

    def __init__(self, entry: int) -> None:
        self.entry = entry
        self.probes: list[Probe] = []


def make_probe(unit: Unit, style: int, events: bytes) -> Probe:
    probe = Probe(events)
    probe.hit = True
    probe.style, probe.unit = style, unit
    probe.__class__ = ARMED[style]
    return probe


def words(values: Iterable[int]) -> bytes:
    return array("I", values).tobytes()


def pack(sites: list[Site]) -> PackedSites:
    """In a form that loads quickly: a big project has some hundred thousand."""
    entries, styles, events = zip(*sites)
    ends = accumulate(_WORD * len(own) for own in events)
    return words(entries), bytes(styles), words(ends), words(chain.from_iterable(events))


def link(code: CodeType, sites: PackedSites, first: int, filename: str) -> CodeType:
    """Swap the placeholders for probes. The module's statements are numbered from `first`."""
    entries, styles, ends, events = sites
    # No word overflows, so one long sum renumbers them all.
    shifts = words([first << KIND_BITS]) * (len(events) // _WORD)
    total = int.from_bytes(events, byteorder) + int.from_bytes(shifts, byteorder)
    events = total.to_bytes(len(events), byteorder)
    units = {entry: Unit(first + entry) for entry in set(array("I", entries))}
    probes, start = {}, 0
    for index, (entry, style, end) in enumerate(zip(array("I", entries), styles, array("I", ends))):
        unit = units[entry]
        probe = probes[f"{PLACEHOLDER}{index}"] = make_probe(unit, style, events[start:end])
        unit.probes.append(probe)
        start = end
    hider.hide([*probes.values(), *units.values(), *[unit.probes for unit in units.values()]])
    return _with_constants(code, probes, filename)


def _with_constants(code: CodeType, probes: dict[str, Probe], filename: str) -> CodeType:
    constants = [
        probes.get(value, value)
        if type(value) is str
        else (_with_constants(value, probes, filename) if type(value) is CodeType else value)
        for value in code.co_consts
    ]
    code = code.replace(co_consts=tuple(constants), co_filename=filename)
    hider.hide([code.co_consts])
    return code
