"""The project's files that a process has met. The engine hears of each."""

from __future__ import annotations

import ast
from _thread import RLock
from contextlib import suppress
from os.path import join
from types import CodeType
from typing import Any, Callable, NamedTuple

from .compiling import ProbeCache, read_source
from .garbage import NoCollections
from .probes import link
from .rewriting import share_rewriter
from .scope import Scope
from .spool import Spool


class Source(NamedTuple):
    path: str
    text: str
    first: int  # The number of its first statement in this process.
    count: int  # type: ignore[assignment]
    code: CodeType | None  # None for test code, which has no probes.


class Sources:
    def __init__(self, scope: Scope, spool: Spool, cache: str) -> None:
        self.scope = scope
        self.spool = spool
        self.known: dict[str, Source] = {}
        self.with_caches: set[str] = set()  # Files that may have cached functions.
        self.next_number = 0
        self._folder = cache
        self._cache = ProbeCache(join(cache, "probes"))
        self._lock = RLock()

    def join_rewriter(self, rewriter: Any) -> None:
        share_rewriter(rewriter, self.scope, self.probed, join(self._folder, "pytest"))

    def after_fork(self) -> None:
        self._lock = RLock()  # The thread that held it is gone.

    def without_probes(self, filename: str) -> Source | None:
        """Announce a file that the import hook did not see, such as a test module."""
        path = self.scope.relative(filename)
        if path and filename not in self.known:
            with suppress(OSError, SyntaxError, ValueError), self._lock:
                text = read_source(filename)
                # An upper bound that needs no parsing.
                self._announce(filename, path, text, 2 * len(text) + 1, is_test=True)
        return self.known.get(filename)

    def probed(
        self, filename: str, rewrite: Callable[[ast.Module], None] | None = None
    ) -> CodeType | None:
        """None leaves the file to Python's own loader, which gives the usual error, if any."""
        path = self.scope.relative(filename) or filename
        with self._lock:
            try:
                text = read_source(filename)
                known = self.known.get(filename)
                if known and known.code and known.text == text:
                    return known.code
                compiled = self._cache.compiled(path, text, rewrite)
            except Exception as error:  # A test may have replaced anything that compiling needs.
                self.leave_out(filename, str(error))
                return None
            source = self._announce(filename, path, text, compiled.statements, is_test=False)
            with NoCollections():
                code = link(compiled.code, compiled.sites, source.first, filename)
            self.known[filename] = source._replace(code=code)
        if "cache" in text:
            self.with_caches.add(filename)
        if compiled.left_out:
            names = ", ".join(compiled.left_out)
            self.spool.send("note", text=f"Not recorded in {path}, being JIT-compiled: {names}.")
        return code

    def leave_out(self, filename: str, reason: str) -> None:
        self.spool.send("note", text=f"{self.scope.relative(filename)} was not recorded: {reason}.")

    def _announce(self, filename: str, path: str, text: str, count: int, is_test: bool) -> Source:
        source = self.known[filename] = Source(path, text, self.next_number, count, None)
        self.next_number += count
        self.spool.send("source", text.encode(), path=path, first=source.first, is_test=is_test)
        return source
