"""The words and literals in code and in messages."""

import re
from functools import lru_cache
from itertools import pairwise

_IDENTIFIER = re.compile(r"\w+")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\x00-\x7f]+")
_ENDING = re.compile(r"(?<=...)(ing|ed|es|er|s|e)$")
_LITERAL = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'""")
_COMMON = frozenset(
    """a an and as assert assertion be def else elif equal error fals for from if in is it non not
    of on or py pytest rais return self test that the thi to tru with""".split()  # noqa: SIM905
)


def identifiers(text: str) -> list[str]:
    return _IDENTIFIER.findall(text)


def words(text: str) -> set[str]:
    return set().union(*map(words_of, identifiers(text)))


@lru_cache(maxsize=1 << 16)
def words_of(identifier: str) -> frozenset[str]:
    """The stems of its parts, and each pair of neighbours: `max_width` is more than both words."""
    stems = [_ENDING.sub("", word.lower()) for word in _WORD.findall(identifier)]
    stems = [stem for stem in stems if len(stem) > 1 and stem not in _COMMON]
    return frozenset([*stems, *map("".join, pairwise(stems))])


def literals(text: str) -> set[str]:
    """The quoted strings, as they are spelled."""
    return {double or single for double, single in _LITERAL.findall(text)} - {""}
