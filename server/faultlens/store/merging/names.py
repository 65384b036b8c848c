"""Matches the name under which a test's coverage was recorded with its name in a JUnit file.

pytest-cov says tests/test_cart.py::TestCart::test_add[1], coverage.py test_cart.TestCart.test_add,
LCOV TestCart_test_add_1_, and JUnit the class tests.test_cart.TestCart with the name test_add[1].
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeAlias

Key: TypeAlias = tuple[str, str]  # A JUnit case's class, and its name.

_SEPARATOR = re.compile(r"(?:\.py)?::|[./\\#$]")
_PARAMETERS = re.compile(r"[\[(]")
_MAX_PARTS = 32  # Of a qualified name. Any further ones on the left are not compared.


def _endings(name: str) -> list[str]:
    """A name, and then what is left as its qualifiers are taken off one by one."""
    bracket = _PARAMETERS.search(name)
    cut = bracket.start() if bracket else len(name)
    parts = [part for part in _SEPARATOR.split(name[:cut]) if part][-_MAX_PARTS:] or [""]
    parameters = name[cut:].removeprefix("()")
    return [".".join(parts[start:]) + parameters for start in range(len(parts))]


def _as_lcov_writes(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _words(name: str) -> str:
    return "_".join(word for word in re.split(r"[\W_]+", name.casefold()) if word not in ("", "py"))


def _function(name: str) -> str:
    return _PARAMETERS.split(name, maxsplit=1)[0]


# Ways to spell a name, from the strictest on.
_SPELLINGS: tuple[Callable[[str], str], ...] = (str, _as_lcov_writes, _words)


class CaseIndex:
    def __init__(self, keys: Iterable[Key]) -> None:
        self._endings = {key: _endings(full_name(key)) for key in keys}
        self._indexes: dict[object, tuple[dict[str, list[Key]], dict[str, list[Key]]]] = {}

    def matches(self, name: str) -> list[Key]:
        """The cases that a name may stand for: all of a function's, if it has no parameters."""
        endings = _endings(name)
        for spell in (*_SPELLINGS, _function) if _function(name) == name else _SPELLINGS:
            whole, partial = self._index(spell)
            spelled = [spell(ending) for ending in endings]
            # One of the two names must be all there in the other.
            found = whole.get(spelled[0]) or partial.get(spelled[0])
            if found := found or next((whole[s] for s in spelled if s in whole), None):
                return found
        return []

    def _index(
        self, spell: Callable[[str], str]
    ) -> tuple[dict[str, list[Key]], dict[str, list[Key]]]:
        if spell not in self._indexes:
            whole, partial = self._indexes[spell] = defaultdict(list), defaultdict(list)
            for key, endings in self._endings.items():
                whole[spell(endings[0])].append(key)
                for ending in dict.fromkeys(map(spell, endings[1:])):
                    partial[ending].append(key)
        return self._indexes[spell]


def full_name(key: Key) -> str:
    suite, name = key
    return f"{suite}.{name}" if suite and suite != name else name


def are_cases_of(name: str, keys: list[Key]) -> bool:
    """Whether a name without parameters matched the cases of one parametrized test."""
    functions = {_function(full_name(key)) for key in keys}
    return len(functions) == 1 and _endings(name)[-1] == _endings(functions.pop())[-1]
