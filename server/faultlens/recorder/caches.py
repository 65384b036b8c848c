"""Finding out which of the project's `functools` caches answered during a test."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import lru_cache
from types import FunctionType, ModuleType
from typing import Any

from .probes import Probe

_CACHE = type(lru_cache(len))


class Caches:
    def __init__(self, files: set[str]) -> None:
        self._unsearched = files
        self._entries: dict[Any, int] = {}
        self._hits: dict[Any, int] = {}

    def answered(self) -> list[int]:
        """The entry statements of the functions that had a hit since the last call."""
        if self._unsearched:
            self._search()
        found = []
        for cache, entry in self._entries.items():
            hits = cache.cache_info().hits
            if hits and hits != self._hits.get(cache):
                found.append(entry)
            self._hits[cache] = hits
        return found

    def _search(self) -> None:
        for module in list(sys.modules.values()):
            if type(module) is ModuleType and vars(module).get("__file__") in self._unsearched:
                for cache in _caches_in(module, depth=2):
                    if (entry := _entry(cache.__wrapped__)) is not None:
                        self._entries[cache] = entry
        self._unsearched.clear()


def _caches_in(namespace: Any, depth: int) -> Iterator[Any]:
    # Only exact types are asked for: a proxy would answer `isinstance` with the project's code.
    for value in list(getattr(namespace, "__dict__", {}).values()):
        if type(value) in (staticmethod, classmethod, property):
            value = value.fget if type(value) is property else value.__func__
        if type(value) is _CACHE:
            yield value
        elif depth and issubclass(type(value), type):
            yield from _caches_in(value, depth - 1)


def _entry(function: Any) -> int | None:
    while type(function) is FunctionType and hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    constants = function.__code__.co_consts if type(function) is FunctionType else ()
    return next((probe.unit.entry for probe in constants if isinstance(probe, Probe)), None)
