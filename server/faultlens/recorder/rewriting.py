"""Sharing modules with pytest's own loader, which rewrites assertions.

It loads more than tests: a project that is a pytest plugin, and files named on the command line.
It has no hooks, so two of its functions are wrapped. Where they are missing, nothing changes.
"""

from __future__ import annotations

import ast
from fnmatch import fnmatch
from hashlib import blake2b
from types import CodeType
from typing import Any, Callable

from . import gate
from .scope import Scope, is_test_code


def share_rewriter(
    rewriter: Any, scope: Scope, probed: Callable[..., CodeType | None], cache: str
) -> None:
    try:
        hook = rewriter.AssertionRewritingHook
        plain_init, plain_read = hook.__init__, rewriter._read_pyc
    except AttributeError:
        return
    plain_folder = rewriter.get_cache_dir
    patterns: list[str] = []

    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        plain_init(self, *args, **kwargs)
        # With `python_files = *.py`, tests stand beside the code that they test.
        patterns.extend(p for p in getattr(self, "fnpats", ()) if not fnmatch("module.py", p))

    def get_cache_dir(source: Any) -> Any:
        if not scope.relative(str(source)):
            return plain_folder(source)
        return type(source)(cache, blake2b(bytes(source.parent), digest_size=8).hexdigest())

    def read_pyc(source: Any, pyc: Any, *args: Any, **kwargs: Any) -> Any:
        def rewrite(tree: ast.Module) -> None:
            rewriter.rewrite_asserts(tree, source.read_bytes(), str(source))

        path = scope.relative(str(source))
        if path is None:
            return plain_read(source, pyc, *args, **kwargs)
        gate.wait()
        is_test = is_test_code(path) or any(map(source.match, patterns))
        return (
            (not is_test and probed(str(source), rewrite))
            or plain_read(source, plain_folder(source) / pyc.name, *args, **kwargs)
            or plain_read(source, pyc, *args, **kwargs)
        )

    hook.__init__, rewriter.get_cache_dir, rewriter._read_pyc = init, get_cache_dir, read_pyc
