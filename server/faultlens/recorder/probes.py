"""The objects that instrumented code touches.

A probe is the bytes of its events. What touching it does is decided by its class, so it can be
changed while the code runs. In the usual case it is `list.append`, with no Python frame between.
"""

from __future__ import annotations

from array import array

# Tests patch builtins too.
from builtins import enumerate, map, tuple, type  # noqa: UP029
from types import CodeType
from typing import Any

from .wire import KIND_BITS

PLACEHOLDER = "\0faultlens "
PLAIN, TAGGED, BRACKET = range(3)

Site = tuple[int, int, list[int]]  # The function's entry statement, a style, and the events.


class Probe(bytearray):
    """Does nothing: reading a slot is the cheapest thing that CPython can do."""

    __slots__ = ("hit", "style", "tick", "unit")
    hit: Any
    tick: Any
    style: int
    unit: Unit

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Code that is pickled by value must load where there is no recorder."""
        return type, ("Probe", (), {"hit": None, "tick": None})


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


def make_probe(unit: Unit, style: int, events: list[int]) -> Probe:
    probe = Probe(array("I", events))
    probe.hit = probe.tick = None
    probe.style, probe.unit = style, unit
    probe.__class__ = ARMED[style]
    return probe


def link(code: CodeType, sites: list[Site], first: int, filename: str = "") -> CodeType:
    """Swap the placeholders for probes. The module's statements are numbered from `first`."""
    units: dict[int, Unit] = {}
    probes = {}
    shift = first << KIND_BITS
    for index, (entry, style, events) in enumerate(sites):
        unit = units.get(entry) or units.setdefault(entry, Unit(first + entry))
        probe = make_probe(unit, style, [event + shift for event in events])
        unit.probes.append(probe)
        probes[f"{PLACEHOLDER}{index}"] = probe

    def swap(value: Any) -> Any:
        if type(value) is CodeType:
            constants = tuple(map(swap, value.co_consts))
            return value.replace(co_consts=constants, co_filename=filename or value.co_filename)
        return probes.get(value, value) if type(value) is str else value

    linked: CodeType = swap(code)
    return linked
