"""The parsed source of the files that reruns look into."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from typing import Any

from .. import outline
from ..loading import Source, Sources


class File:
    def __init__(self, filename: str, source: Source) -> None:
        self.filename = filename
        self.source = source
        self.outline = outline.Outline(outline.parse(source.text))

    @cached_property
    def lines(self) -> list[bytes]:
        """Syntax trees count columns in bytes."""
        return self.source.text.encode().split(b"\n")

    def text_of(self, node: Any) -> str:
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        return b"\n".join(lines).decode()

    @cached_property
    def _first_lines(self) -> list[int]:
        return [getattr(getattr(n, "pattern", n), "lineno", 0) for n in self.outline.nodes]

    def statement_at(self, line: int) -> int:
        index = bisect_right(self._first_lines, line) - 1
        return index - 1 if index and self.outline.is_entry(index) else index


class Files:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._parsed: dict[str, File] = {}

    def named(self, filename: str) -> File | None:
        if filename not in self._parsed:
            source = self.sources.without_probes(filename)
            if source is None:
                return None
            self._parsed[filename] = File(filename, source)
        return self._parsed[filename]

    def at_path(self, path: str) -> File | None:
        known = self.sources.known.items()
        return next((self.named(name) for name, source in known if source.path == path), None)

    def holding(self, number: int) -> File | None:
        for filename, source in self.sources.known.items():
            if source.first <= number < source.first + source.count:
                return self.named(filename)
        return None
