"""The one way to follow statements across edits, which needs no parser."""

from rapidfuzz.distance import LCSseq


class LineMatch:
    """Where the lines of an old text are in a new one. Lines count from 1."""

    def __init__(self, old: str, new: str) -> None:
        self._blocks = LCSseq.opcodes(old.split("\n"), new.split("\n"))

    def follow(self, line: int, end_line: int) -> int | None:
        """The new first line of a span, or None if any of it was changed or removed."""
        for block in self._blocks:
            if block.tag == "equal" and block.src_start < line and end_line <= block.src_end:
                return line - block.src_start + block.dest_start
        return None

    def changed_old_lines(self) -> set[int]:
        """The old lines that were removed or replaced."""
        spans = ((b.src_start, b.src_end) for b in self._blocks if b.tag != "equal")
        return {line + 1 for start, end in spans for line in range(start, end)}

    def insertion_points(self) -> set[int]:
        """The old lines after which new ones were put; 0 for the start of the text."""
        return {block.src_start for block in self._blocks if block.tag == "insert"}
