"""The import hook: the project's modules are loaded with probes, from a cache of our own."""

from __future__ import annotations

import gc
import marshal
import os
import sys
from _thread import RLock
from contextlib import suppress
from hashlib import blake2b
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, decode_source
from io import FileIO
from types import CodeType
from typing import Any, NamedTuple

from . import outline
from .instrument import instrument
from .probes import Site, link
from .scope import Scope, is_test_code
from .spool import Spool

_FORMAT = b"1"  # Change it with the probes or the numbering of statements.


class Source(NamedTuple):
    path: str
    text: str
    first: int  # The number of its first statement in this process.
    count: int
    code: CodeType | None  # None for test code, which has no probes.


class Sources:
    """The project's files that this process has met. The engine hears of each."""

    def __init__(self, scope: Scope, spool: Spool, cache: str) -> None:
        self.scope = scope
        self.spool = spool
        self.known: dict[str, Source] = {}
        self._cache = cache
        self._next = 0
        self._lock = RLock()

    def install(self) -> None:
        # Finders differ with every build backend, but all of them end at this loader.
        plain_code = SourceFileLoader.get_code

        def get_code(loader: Any, fullname: str) -> CodeType | None:
            filename = loader.get_filename(fullname)
            path = self.scope.relative(filename)
            code = self._probed(filename, path) if path and not is_test_code(path) else None
            return code or plain_code(loader, fullname)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def without_probes(self, filename: str) -> Source | None:
        """Announce a file that the import hook did not see, such as a test module."""
        path = self.scope.relative(filename)
        if path and filename not in self.known:
            with suppress(OSError, SyntaxError, ValueError):
                text = _read(filename)
                # An upper bound that needs no parsing.
                self._announce(filename, path, text, 2 * len(text) + 1, is_test=True)
        return self.known.get(filename)

    def _probed(self, filename: str, path: str) -> CodeType | None:
        with self._lock:
            try:
                text = _read(filename)
                known = self.known.get(filename)
                if known and known.code and known.text == text:
                    return known.code
                code, sites, count = self._compile(text, filename)
            except (OSError, SyntaxError, ValueError, RecursionError) as error:
                self.spool.send("note", text=f"{path} was not recorded: {error}")
                return None  # Python's own loader gives the project's usual error, if any.
            source = self._announce(filename, path, text, count, is_test=False)
            self.known[filename] = source._replace(code=link(code, sites, source.first))
            return self.known[filename].code

    def _announce(self, filename: str, path: str, text: str, count: int, is_test: bool) -> Source:
        with self._lock:
            source = self.known[filename] = Source(path, text, self._next, count, None)
            self._next += count
        self.spool.send("source", text.encode(), path=path, first=source.first, is_test=is_test)
        return source

    def _compile(self, text: str, filename: str) -> tuple[CodeType, list[Site], int]:
        key = blake2b(_FORMAT + MAGIC_NUMBER + text.encode(), digest_size=16).digest()
        name = blake2b(os.fsencode(f"{filename} {sys.flags.optimize}"), digest_size=16).hexdigest()
        cached = os.path.join(self._cache, name)
        compiled: tuple[CodeType, list[Site], int]
        with suppress(OSError, EOFError, ValueError), FileIO(cached) as file:
            if file.read(len(key)) == key:
                compiled = marshal.loads(file.readall())
                return compiled
        collecting = gc.isenabled()
        gc.disable()  # A syntax tree is many objects and no garbage.
        try:
            compiled = instrument(outline.parse(text, filename), text, filename)
        finally:
            if collecting:
                gc.enable()
        with suppress(OSError):
            partial = f"{cached}.{os.getpid()}"
            with FileIO(partial, "w") as file:
                file.write(key + marshal.dumps(compiled))
            os.replace(partial, cached)
        return compiled


def _read(filename: str) -> str:
    with FileIO(filename) as file:
        return decode_source(file.readall())
