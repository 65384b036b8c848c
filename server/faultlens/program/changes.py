"""The statements of a file that differ from an earlier text of it."""

from itertools import pairwise

from faultlens.program.matching import LineMatch
from faultlens.program.model import SourceFile


def changed_statements(earlier: str, file: SourceFile) -> list[int]:
    """The new and altered statements, and those on both sides of a place where code was removed."""
    match, old = LineMatch(file.text, earlier), earlier.split("\n")
    was = _earlier_places(match, file)
    changed = {index for index, line in was.items() if line is None}
    for before, after in pairwise(was):
        if (start := was[before]) and (end := was[after]):
            first, second = file.statements[before], file.statements[after]
            gone = _code_lines(old[start + first.end_line - first.line : end - 1])
            if gone > _code_lines(
                file.text.split("\n")[first.end_line : second.line - 1] if gone else []
            ):
                changed.update((before, after))
    return sorted(changed)


def earlier_lines(earlier: str, file: SourceFile) -> dict[int, str]:
    """For a changed statement between two unchanged ones, the text that it took the place of."""
    old, new = earlier.split("\n"), file.text.split("\n")
    match = LineMatch(file.text, earlier)
    found = {}
    for index, line in _earlier_places(match, file).items():
        statement = file.statements[index]
        above = next((n for n in range(statement.line - 1, 0, -1) if _is_code(new[n - 1])), 0)
        below = next(
            (n for n in range(statement.end_line + 1, len(new) + 1) if _is_code(new[n - 1])), 0
        )
        start = match.follow(above, above) if above else 0
        end = match.follow(below, below) if below else len(old) + 1
        if line is None and start is not None and end and start < end:
            lines = old[start : end - 1]
            code = [number for number, text in enumerate(lines) if _is_code(text)]
            found[index] = "\n".join(lines[code[0] : code[-1] + 1]) if code else ""
    return found


def _earlier_places(match: LineMatch, file: SourceFile) -> dict[int, int | None]:
    """For each statement that has text of its own, in order, the line where it was."""
    return {
        index: match.follow(statement.line, statement.end_line)
        for index, statement in sorted(enumerate(file.statements), key=lambda pair: pair[1].line)
        if statement.kind != "entry" or file.functions[statement.function].kind != "module"
    }


def _code_lines(lines: list[str]) -> int:
    return sum(map(_is_code, lines))


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("#", "//"))
