"""Which lines belong together, so that a statement of ten lines is not ten suspects.

Coverage tools count lines. Only for Python do brackets and quotes alone settle the matter.
"""

import re

_STRINGS = "|".join(
    rf"{q * 3}(?:[^\\{q}]++|\\.|{q}(?!{q}{q}))*+(?:{q * 3}|\Z)|{q}(?:[^\\{q}\n]++|\\.)*+{q}?"
    for q in "\"'"
)
_TOKEN = re.compile(rf"#[^\n]*+|{_STRINGS}|\\\n|[][(){{}}\n]", re.DOTALL)
_DEPTH = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)


def spans_of(lines: list[int], path: str, text: str) -> list[tuple[int, int]]:
    """The first and last lines of the statements that some sorted lines are part of."""
    joined = _joined_lines(text) if path.endswith(".py") else {}
    return list(dict.fromkeys(joined.get(line, (line, line)) for line in lines))


def _joined_lines(text: str) -> dict[int, tuple[int, int]]:
    joined: dict[int, tuple[int, int]] = {}
    depth, first, line = 0, 1, 1
    for token in _TOKEN.findall(f"{text}\n"):
        depth += _DEPTH.get(token, 0)
        if depth < 0:
            return {}
        if token == "\n" and not depth:
            if line > first:
                joined.update(dict.fromkeys(range(first, line + 1), (first, line)))
            first = line + 1
        line += token.count("\n")
    return {} if depth else joined
