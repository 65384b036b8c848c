"""The one way to follow statements across edits, which needs no parser.

A plain diff pairs the `return None` of a deleted function with that of its neighbour. So the texts
are read as outlines, by indentation. A line is paired only within the counterpart of the block
that holds it, and only if no other pairing explains the edit equally well.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from rapidfuzz.distance import LCSseq

_Pair: TypeAlias = tuple[int, int]

# Blank lines, comments and closing brackets neither start nor end a block, however indented.
_FILLER = re.compile(r"\s*(?:[#)\]]|//|\}\W*$|\{?\s*$)")
_DECLARATION = re.compile(r"\s*(?:\w+ [ *]*)+\w+\(")  # As in `def parse(` and `static int *find(`.
_MOST_PAIRINGS = 2_500  # For one repeated line. It keeps a table of equal rows from taking minutes.
_SAME_BODY = 2 / 3


class _Block(NamedTuple):
    """A line, and those that are indented under it."""

    start: int
    lines: tuple[str, ...]


class LineMatch:
    """Where the lines of an old text are in a new one. Lines count from 1."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = tuple(old.split("\n")), tuple(new.split("\n"))
        self._certain = _pair_lines(self._old, self._new)

    def follow(self, line: int, end_line: int) -> int | None:
        """The new first line of a span, or None if any of it was changed or is in doubt."""
        start = self._certain.get(line - 1)
        if start is None:
            return None
        lines = self._old[line - 1 : end_line]
        return start + 1 if self._new[start : start + len(lines)] == lines else None

    def changed_old_lines(self) -> set[int]:
        """The old lines that were removed or replaced, or cannot be told from such a line."""
        return {index + 1 for old, _ in self._changes for index in old}

    def insertion_points(self) -> set[int]:
        """The old lines after which new ones were put; 0 for the start of the text."""
        return {old.start for old, new in self._changes if new}

    @cached_property
    def _changes(self) -> list[tuple[range, range]]:
        # It makes no difference which of two blank lines went, so filler needs no certainty.
        sizes = len(self._old), len(self._new)
        pairs = sorted(self._certain.items())
        for old, new in list(_gaps(pairs, *sizes)):
            before = [i for i in old if _FILLER.match(self._old[i])]
            after = [j for j in new if _FILLER.match(self._new[j])]
            edits = LCSseq.editops([self._old[i] for i in before], [self._new[j] for j in after])
            for run in edits.as_matching_blocks():
                pairs += [(before[run.a + k], after[run.b + k]) for k in range(run.size)]
        return list(_gaps(sorted(pairs), *sizes))


def _pair_lines(old: tuple[str, ...], new: tuple[str, ...]) -> dict[int, int]:
    """The indexes of the unchanged lines whose counterparts are certain."""
    pairs: dict[int, int] = {}
    pending = [(_Block(-1, ("", *old)), _Block(-1, ("", *new)))]
    while pending:
        before, after = pending.pop()
        if before.lines == after.lines:
            pairs.update((before.start + k, after.start + k) for k in range(len(before.lines)))
            continue
        if before.lines[0] == after.lines[0]:
            pairs[before.start] = after.start
        pending += _pair_blocks(_children(before), _children(after))
    del pairs[-1]
    for was, now in list(_gaps(sorted(pairs.items()), len(old), len(new))):
        lines = old[was.start : was.stop]
        if lines == new[now.start : now.stop] and all(map(_FILLER.match, lines)):
            pairs.update(zip(was, now, strict=True))
    return pairs


def _children(block: _Block) -> list[_Block]:
    starts: list[int] = []
    depth = 0
    for index, line in enumerate(block.lines[1:], 1):
        indent = len(line) - len(line.lstrip())
        if (not starts or indent <= depth) and not _FILLER.match(line):
            starts.append(index)
            depth = indent
    bounds = pairwise([*starts, len(block.lines)])
    return [_Block(block.start + start, block.lines[start:end]) for start, end in bounds]


def _pair_blocks(old: list[_Block], new: list[_Block]) -> list[tuple[_Block, _Block]]:
    """Pair siblings by their first line, then by all their code, then as edited headers."""
    in_both = set(map(_header, old)) & set(map(_header, new))

    def declared_name(block: _Block) -> Hashable:
        # A header that lives on elsewhere was not edited into another.
        found = _DECLARATION.match(block.lines[0])
        return found[0] if found and block.lines[0] not in in_both else object()

    keys: tuple[Callable[[_Block], Hashable], ...] = (_header, _code, declared_name)
    pairs: list[_Pair] = []
    for key in keys:
        for was, now in list(_gaps(pairs, len(old), len(new))):
            found = _forced_pairs([key(old[i]) for i in was], [key(new[j]) for j in now])
            pairs += [(was[i], now[j]) for i, j in found]
        pairs.sort()
    for was, now in list(_gaps(pairs, len(old), len(new))):
        gone, come = _with_bodies(old, was), _with_bodies(new, now)
        if len(gone) == len(come):
            pairs += [
                (i, j)
                for i, j in zip(gone, come, strict=True)
                if in_both.isdisjoint((old[i].lines[0], new[j].lines[0]))
                and LCSseq.normalized_similarity(_code(old[i])[1:], _code(new[j])[1:]) >= _SAME_BODY
            ]
    return [(old[i], new[j]) for i, j in pairs]


def _header(block: _Block) -> str:
    return block.lines[0]


def _code(block: _Block) -> tuple[str, ...]:
    return tuple(line for line in block.lines if not _FILLER.match(line))


def _with_bodies(blocks: list[_Block], indexes: range) -> list[int]:
    return [index for index in indexes if len(_code(blocks[index])) > 1]


def _gaps(pairs: list[_Pair], old_size: int, new_size: int) -> Iterator[tuple[range, range]]:
    """What lies between sorted pairs, on each side."""
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *pairs, (old_size, new_size)]):
        if next_i > i + 1 or next_j > j + 1:
            yield range(i + 1, next_i), range(j + 1, next_j)


def _forced_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[_Pair]:
    """The pairs of equal items that every longest common subsequence holds."""
    if old == new:
        return [(i, i) for i in range(len(old))]
    places: dict[Hashable, list[int]] = defaultdict(list)
    for j, item in enumerate(new):
        places[item].append(j)
    repeats = Counter(old)
    equal = [
        (i, j)
        for i, item in enumerate(old)
        if repeats[item] * len(places[item]) <= _MOST_PAIRINGS
        for j in reversed(places[item])
    ]
    ahead = _chain_lengths([j for _, j in equal])
    behind = _chain_lengths([-j for _, j in reversed(equal)])[::-1]
    longest = max(ahead, default=0)
    choices: dict[int, list[_Pair]] = defaultdict(list)
    for pair, before, after in zip(equal, ahead, behind, strict=True):
        if before + after == longest:
            choices[before].append(pair)
    return [pairs[0] for pairs in choices.values() if len(pairs) == 1]


def _chain_lengths(values: list[int]) -> list[int]:
    """For each value, how many come before it in the longest rising chain that it ends."""
    ends: list[int] = []
    lengths = []
    for value in values:
        length = bisect_left(ends, value)
        ends[length : length + 1] = [value]
        lengths.append(length)
    return lengths
