"""How the actual result differs from the expected one, at the failed check."""

from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from faultlens.rankers.fused.words import literals
from faultlens.traces.depth import DeepTrace

_SHORTEST, _LONGEST, _MOST = 3, 24, 4


class Difference(NamedTuple):
    actual: str = ""
    wrong: tuple[str, ...] = ()  # Short stretches of the actual text that the expected one lacks.
    missing: tuple[str, ...] = ()  # And the reverse.
    pieces: tuple[str, ...] = ()  # The differing characters alone, from both.


def difference(deep: DeepTrace, check: str) -> Difference:
    sides = deep.compared if len(deep.compared) == 2 else _guessed(deep, check)
    if len(sides) != 2:
        return Difference()
    # Tests write the two in either order.
    returned = {value.text[:200] for value in deep.values if value.name == "return"}
    actual, expected = sides
    is_written = _inner(actual) in check and _inner(expected) not in check
    if actual[:200] not in returned and (expected[:200] in returned or is_written):
        actual, expected = expected, actual
    ours, theirs = _inner(actual), _inner(expected)
    if " in " in check or "In(" in check:
        if len(ours) < len(theirs):
            actual, ours, theirs = expected, theirs, ours
        if theirs in ours:
            return Difference(actual, (theirs[:_LONGEST],), (), (theirs[:_LONGEST],))
        if found := fuzz.partial_ratio_alignment(theirs, ours):
            ours = ours[found.dest_start : found.dest_end]
    (wrong, extra), (missing, lacking) = _distinct(ours, theirs), _distinct(theirs, ours)
    return Difference(actual, wrong, missing, extra + lacking)


def _guessed(deep: DeepTrace, check: str) -> tuple[str, ...]:
    """For a check that names no two sides, the strings that it reads or spells."""
    read = [
        v.text for v in deep.values if v.step == deep.failed_step and v.type in ("str", "bytes")
    ]
    return (
        tuple([*read, *map("'{}'".format, sorted(literals(check), key=lambda q: (-len(q), q)))][:2])
        if read
        else ()
    )


def _inner(text: str) -> str:
    text = text.removeprefix("b") if text[1:2] in ("'", '"') else text
    return text[1:-1] if text[:1] in ("'", '"') else text


def _distinct(one: str, other: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    spans: list[tuple[int, int]] = []
    for block in Indel.opcodes(one, other):
        if block.tag != "equal":
            is_near = bool(spans) and block.src_start - spans[-1][1] < _SHORTEST
            spans.append((spans.pop()[0] if is_near else block.src_start, block.src_end))
    stretches, pieces = [], []
    for start, end in spans[:_MOST]:
        end = min(end, start + _LONGEST)
        pieces.append(one[start:end])
        while (end - start < _SHORTEST or one[start:end] in other) and end - start < min(
            len(one), _LONGEST
        ):
            start, end = max(start - 1, 0), min(end + 1, len(one))
        if one[start:end] not in other:
            stretches.append(one[start:end])
    return tuple(stretches), tuple(filter(None, pieces))
