"""Instrumented code, kept in a cache of our own and never in the project's."""

from __future__ import annotations

import ast
import marshal
import sys
from contextlib import suppress
from hashlib import blake2b
from importlib.util import MAGIC_NUMBER, decode_source, source_hash
from io import FileIO
from os import getpid, replace, sep
from typing import Callable

from . import outline
from .garbage import NoCollections
from .instrument import Instrumented, instrument

_FORMAT = b"7"  # Change it with the probes or the numbering of statements.
_KEY_BYTES = 8


class ProbeCache:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def compiled(
        self, path: str, text: str, rewrite: Callable[[ast.Module], None] | None = None
    ) -> Instrumented:
        """`rewrite` is pytest's change to assertions, for a file that would have had it."""
        variant = f"{path} {sys.flags.optimize} {rewrite and sys.modules['_pytest'].__version__}"
        name = blake2b(MAGIC_NUMBER + ascii(variant).encode(), digest_size=16).hexdigest()
        cached = f"{self._folder}{sep}{name}"
        with suppress(OSError), FileIO(cached) as file:
            key, data = file.read(_KEY_BYTES), file.readall()
            if key == _key(text, data):  # Damaged bytecode could do anything.
                return Instrumented(*marshal.loads(data))
        with NoCollections():
            compiled = instrument(outline.parse(text, path), text, path, rewrite)
        data = marshal.dumps((*compiled,))
        with suppress(OSError):
            with FileIO(partial := f"{cached}.{getpid()}", "x") as file:
                file.write(_key(text, data) + data)
            replace(partial, cached)
        return compiled


def read_source(filename: str) -> str:
    with FileIO(filename) as file:
        return decode_source(file.readall())


def _key(text: str, data: bytes) -> bytes:
    return source_hash(_FORMAT + text.encode() + data)
