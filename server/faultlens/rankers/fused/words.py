"""The words and literals in code and in messages."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\x00-\x7f]+")
_ENDING = re.compile(r"(?<=...)(ing|ed|es|er|s|e)$")
_LITERAL = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'""")
_COMMON = frozenset(
    """a an and as assert be def else elif equal error false for from if in is it none not of on or
    py pytest rais return self test that the thi to tru with""".split()  # noqa: SIM905
)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return _ENDING.sub("", word.lower())


def words(text: str) -> set[str]:
    return {_stem(word) for word in _WORD.findall(text) if len(word) > 1} - _COMMON


def literals(text: str) -> set[str]:
    """The quoted strings, as they are spelled."""
    return {double or single for double, single in _LITERAL.findall(text)} - {""}
