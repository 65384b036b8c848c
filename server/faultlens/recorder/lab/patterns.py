"""Small changes to a regular expression."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import zip_longest

_TOKEN = re.compile(
    r"\(\?<?[=!][^()]*\)"  # A simple lookaround.
    r"|\(\?(?:P?<\w+>|[a-zA-Z-]*:?)"  # The start of a group, whose `?` repeats nothing.
    r"|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(?:[*+?]|\{\d*,?\d*\})\??|[\^$]"
)
_MEMBER = re.compile(r"(?:\\.|.)(?:-(?:\\.|.))?", re.DOTALL)
_MOST_MEMBERS = 12
_CONTEXT = 3


def pattern_changes(pattern: str) -> Iterator[tuple[str, str, str]]:
    """A part in its context, what that becomes, and the new pattern. The parts take turns."""
    per_part = [[(m, other) for other in _instead(m[0])] for m in _TOKEN.finditer(pattern)]
    for turn in zip_longest(*per_part):
        for found, other in filter(None, turn):
            before, after = pattern[: found.start()], pattern[found.end() :]
            left, right = before[-_CONTEXT:], after[:_CONTEXT]
            yield left + found[0] + right, left + other + right, before + other + after


def _instead(part: str) -> list[str]:
    if part[0] in "*+?{":
        laziness = part[:-1] if part[1:].endswith("?") else part + "?"
        return ["+" if part[0] == "*" else "*", laziness]
    if part in ("^", "$", r"\b", r"\A", r"\Z") or (part[0] == "(" and part[-1] == ")"):
        return [""]
    if part[0] == "[":
        start = "[^" if part[1] == "^" else "["
        members = _MEMBER.findall(part[len(start) : -1])
        dropped = range(len(members)) if 1 < len(members) <= _MOST_MEMBERS else ()
        return [".", *(f"{start}{''.join(members[:i] + members[i + 1 :])}]" for i in dropped)]
    return ["."] if part in (r"\d", r"\w", r"\s", r"\S") else []
