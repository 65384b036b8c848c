"""Applies an edit to the running program, by swapping one function's code."""

from __future__ import annotations
import __future__

import ast
import builtins
import gc
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import count
from types import CodeType, FunctionType
from typing import Any

from .. import outline
from .edits import NOW, Edit
from .syntax import File


class InvalidEditError(Exception):
    """The edited function does not compile, or cannot take the old one's place."""


class Patcher:
    def __init__(self) -> None:
        self._functions: dict[int, set[FunctionType]] = defaultdict(set)
        self._find_functions()

    def load(self, modules: list[str]) -> None:
        """Only a function that exists can be edited. Call this under a guard."""
        for name in modules:
            with suppress(BaseException):  # A script may exit.
                import_module(name)
        if modules:
            self._find_functions()

    def _find_functions(self) -> None:
        for found in gc.get_objects():
            if type(found) is FunctionType:
                self._functions[id(found.__code__)].add(found)

    @contextmanager
    def applied(self, file: File, index: int, edit: Edit) -> Iterator[None]:
        function, owner = _outermost_function(file, index)
        first = min(node.lineno for node in (function, *function.decorator_list))
        old = _find(file.source.code, function.name, first)
        indented = "if 1:\n" if function.col_offset else "\n"
        header = f"class {owner.name}:\n" if owner else indented
        text = ("\n" * (first - 1))[1:] + header[: len(header) * (first > 1)]
        text += spliced(file, edit, first, function.end_lineno)
        swapped = []
        calls = count(1)
        setattr(builtins, NOW, lambda: next(calls) == edit.occurrence)
        try:
            try:
                new = _find(_compile(text, file.filename, old), function.name, first)
                for before, after in _counterparts(old, new):
                    for live in self._functions.get(id(before), ()):
                        if before.co_freevars != after.co_freevars:
                            raise InvalidEditError
                        live.__code__ = after
                        swapped.append((live, before))
            except SyntaxError as error:
                raise InvalidEditError from error
            if not swapped:
                raise InvalidEditError
            yield
        finally:
            delattr(builtins, NOW)
            for live, before in swapped:
                live.__code__ = before


def spliced(file: File, edit: Edit, first: int, last: int) -> str:
    """Whole lines of a file, with an edit made in them."""
    node = edit.node
    before = [
        *file.lines[first - 1 : node.lineno - 1],
        file.lines[node.lineno - 1][: node.col_offset],
    ]
    after = [
        file.lines[node.end_lineno - 1][node.end_col_offset :],
        *file.lines[node.end_lineno : last],
    ]
    return (b"\n".join(before) + edit.text.encode() + b"\n".join(after)).decode()


def _outermost_function(file: File, index: int) -> tuple[Any, ast.ClassDef | None]:
    """Closures are compiled with the function around them, and methods need their class's name."""
    numbering = file.outline
    scopes = [numbering.scopes[index]]
    while not isinstance(scopes[-1], ast.Module):
        scopes.append(numbering.scopes[numbering.number[scopes[-1]]])
    level = max(i for i, scope in enumerate(scopes) if isinstance(scope, outline.FUNCTIONS))
    around = scopes[level + 1]
    return scopes[level], around if isinstance(around, ast.ClassDef) else None


def _compile(text: str, filename: str, like: CodeType) -> CodeType:
    flags = like.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(text, filename, "exec", flags, dont_inherit=True)
        return code


def _inner(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if type(constant) is CodeType]


def _find(module: CodeType | None, name: str, line: int) -> CodeType:
    pending = _inner(module) if module else []
    for code in pending:
        if code.co_firstlineno == line and code.co_name == name:
            return code
        pending += _inner(code) if code.co_firstlineno <= line else []
    raise InvalidEditError


def _counterparts(old: CodeType, new: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    yield old, new
    named = [[code for code in _inner(each) if code.co_name[0] != "<"] for each in (old, new)]
    for before, after in zip(*named):
        if before.co_name == after.co_name:
            yield from _counterparts(before, after)
