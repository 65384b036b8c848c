"""Applies an edit to a constant of a module or class, by computing its value again."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

from ..describe.names import last_name
from . import PURE_CALLS
from .edits import Edit, constant_name
from .patching import InvalidEditError, spliced
from .syntax import File, Files


@contextmanager
def rebound(files: Files, file: File, index: int, edit: Edit) -> Iterator[None]:
    """Later constants of the same body follow suit. Copies made elsewhere at import do not."""
    node = file.outline.nodes[index]
    modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
    edited = spliced(file, edit, node.lineno, node.end_lineno).lstrip()
    with ExitStack() as undo:
        try:
            module = next(m for m in modules if vars(m).get("__file__") == file.filename)
            holder = _holder(file, file.outline.scopes[index], module)

            def value_of(statement: Any) -> Any:
                code = compile(ast.Expression(statement.value), file.filename, "eval")
                return eval(code, {**vars(module), **vars(holder)})

            # One that was changed after it was made cannot be made again.
            chain = [
                each
                for each in _dependents(file, index)
                if _is_pure(each) and value_of(each) == vars(holder)[constant_name(each)]
            ]
            if node not in chain:
                raise InvalidEditError
            for statement in [*ast.parse(edited).body, *chain[1:]]:
                name = constant_name(statement)
                old, new = vars(holder)[name], value_of(statement)
                alike = (m for m in modules if holder is module and vars(m).get(name, undo) is old)
                for each in [holder, *(m for m in alike if _imports(files, m, name))]:
                    setattr(each, name, new)
                    undo.callback(setattr, each, name, old)
        except Exception as error:
            raise InvalidEditError from error
        yield


def _holder(file: File, scope: Any, module: ModuleType) -> Any:
    if isinstance(scope, ast.Module):
        return module
    outer = file.outline.scopes[file.outline.number[scope]]
    return vars(_holder(file, outer, module))[scope.name]


def _dependents(file: File, index: int) -> Iterator[ast.stmt]:
    """A constant, and the later ones that are made from it."""
    nodes, scopes = file.outline.nodes[index:], file.outline.scopes[index:]
    names: set[str] = set()
    for node, scope in zip(nodes, scopes):
        if scope is scopes[0] and constant_name(node):
            mentioned = (part.id for part in ast.walk(node.value) if isinstance(part, ast.Name))
            if not names or not names.isdisjoint(mentioned):
                names.add(constant_name(node))
                yield node


def _is_pure(statement: ast.stmt) -> bool:
    calls = (part for part in ast.walk(statement) if isinstance(part, ast.Call))
    return all(last_name(call.func) in PURE_CALLS for call in calls)


def _imports(files: Files, module: ModuleType, name: str) -> bool:
    """Equal small values are one object, so a module that has the same one may have its own."""
    file = files.named(str(vars(module).get("__file__")))
    nodes = file.outline.nodes if file else []
    imported = (alias.name for n in nodes if isinstance(n, ast.ImportFrom) for alias in n.names)
    return not {name, "*"}.isdisjoint(imported) and name not in map(constant_name, nodes)
