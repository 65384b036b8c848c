"""Applies an edit to a constant of a module or class, by computing its value again."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

from .edits import Edit, constant_name
from .patching import InvalidEditError, spliced
from .syntax import File


@contextmanager
def rebound(file: File, index: int, edit: Edit) -> Iterator[None]:
    """Later constants of the same body follow suit. Copies made elsewhere at import do not."""
    node, scope = file.outline.nodes[index], file.outline.scopes[index]
    modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
    edited = spliced(file, edit, node.lineno, node.end_lineno).lstrip()
    with ExitStack() as undo:
        try:
            module = next(m for m in modules if vars(m).get("__file__") == file.filename)
            holder = module if isinstance(scope, ast.Module) else vars(module)[scope.name]

            def value_of(statement: Any) -> Any:
                code = compile(ast.Expression(statement.value), file.filename, "eval")
                return eval(code, {**vars(module), **vars(holder)})

            # One that was changed after it was made cannot be made again.
            chain = [
                each
                for each in _dependents(node, scope.body)
                if value_of(each) == vars(holder)[constant_name(each)]
            ]
            if node not in chain:
                raise InvalidEditError
            for statement in [*ast.parse(edited).body, *chain[1:]]:
                name = constant_name(statement)
                old, new = vars(holder)[name], value_of(statement)
                for each in modules if holder is module else [holder]:
                    if vars(each).get(name, undo) is old:
                        setattr(each, name, new)
                        undo.callback(setattr, each, name, old)
        except Exception as error:
            raise InvalidEditError from error
        yield


def _dependents(node: ast.stmt, body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A constant, and the later ones that are made from it."""
    names: set[str] = set()
    for statement in filter(constant_name, body[body.index(node) :]):
        mentioned = (part.id for part in ast.walk(statement) if isinstance(part, ast.Name))
        if statement is node or not names.isdisjoint(mentioned):
            names.add(constant_name(statement))
            yield statement
