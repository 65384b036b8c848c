"""The numbering of a module's statements, which probes, descriptions and reruns all share."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from typing import Any, Union

Scope = Union[ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
WITHS = (ast.With, ast.AsyncWith)
# Some of these are newer than the oldest interpreter.
TRIES: tuple[Any, ...] = (ast.Try, getattr(ast, "TryStar", ast.Try))
MATCH: Any = getattr(ast, "Match", ())
CASE: Any = getattr(ast, "match_case", ())

_BLOCKS = ("body", "cases", "handlers", "orelse", "finalbody")
_blocks_of: dict[type, list[str]] = {}


def parse(text: str, filename: str = "<source>") -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # With cached bytecode, a plain run would give none.
        return ast.parse(text, filename)


class Outline:
    """A definition takes two numbers: for the statement that makes it, then for its entry."""

    def __init__(self, tree: ast.Module) -> None:
        self.nodes: list[Any] = [tree]
        self.scopes: list[Scope] = [tree]  # For each statement, the body that it runs in.
        self.number: dict[Any, int] = {}
        self._visit(executed(tree), tree)

    def entry(self, scope: Scope) -> int:
        return 0 if scope is self.nodes[0] else self.number[scope] + 1

    def is_entry(self, number: int) -> bool:
        return self.nodes[number] is self.scopes[number]

    def _visit(self, block: list[Any], scope: Scope) -> None:
        for node in block:
            self.number[node] = len(self.nodes)
            self.nodes.append(node)
            self.scopes.append(scope)
            if isinstance(node, DEFINITIONS):
                self.nodes.append(node)
                self.scopes.append(node)
                self._visit(executed(node), node)
                continue
            kind = type(node)
            if kind not in _blocks_of:
                _blocks_of[kind] = [name for name in _BLOCKS if name in kind._fields]
            for name in _blocks_of[kind]:
                self._visit(getattr(node, name), scope)


def executed(scope: Scope) -> list[ast.stmt]:
    """A body without its docstring and `__future__` imports, which must stay where they are."""
    body = scope.body
    start = 0 if ast.get_docstring(scope, clean=False) is None else 1
    while start < len(body) and getattr(body[start], "module", None) == "__future__":
        start += 1
    return body[start:]


def header_parts(node: Any) -> list[Any]:
    """The syntax that a statement evaluates itself: no nested statements, no annotations."""
    if isinstance(node, FUNCTIONS):
        defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        return [*node.decorator_list, *defaults]
    if isinstance(node, ast.AnnAssign):
        return [node.value, node.target] if node.value else []
    parts = []
    for name, value in ast.iter_fields(node):
        if name not in _BLOCKS:
            parts += value if isinstance(value, list) else [value]
    return [part for part in parts if isinstance(part, ast.AST)]


def header_nodes(node: Any) -> Iterator[Any]:
    """Every node of `header_parts`, parents first."""
    pending = header_parts(node)
    for part in pending:
        yield part
        if type(part) is ast.Name or type(part) is ast.Constant:
            continue
        for name in part._fields:
            value = getattr(part, name, None)
            if type(value) is list:
                pending += [item for item in value if isinstance(item, ast.AST)]
            elif isinstance(value, ast.AST) and value._fields:
                pending.append(value)


def header_span(node: Any) -> tuple[int, int, int, int]:
    """First line, column, last line and end column, with columns in UTF-8 bytes."""
    if isinstance(node, ast.Module):
        return 1, 0, 1, 0
    if "body" not in node._fields and "cases" not in node._fields:
        return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
    start = node.pattern if isinstance(node, CASE) else node
    parts = header_parts(node)
    if isinstance(node, FUNCTIONS):
        parts += [node.args, *filter(None, [node.returns])]
    ends = [
        (inner.end_lineno, inner.end_col_offset)
        for part in parts
        for inner in ([part] if hasattr(part, "lineno") else ast.iter_child_nodes(part))
        if hasattr(inner, "end_lineno") and hasattr(inner, "end_col_offset")
    ]
    return start.lineno, start.col_offset, *max([(start.lineno, start.col_offset), *ends])


def suspends(node: Any) -> bool:
    """Whether a statement can leave its frame and come back."""
    if isinstance(node, (ast.AsyncFor, ast.AsyncWith)):
        return True
    return any(isinstance(n, (ast.Yield, ast.YieldFrom, ast.Await)) for n in header_nodes(node))


def is_irrefutable(case: Any) -> bool:
    def always(pattern: Any) -> bool:
        kind = type(pattern).__name__
        if kind == "MatchOr":
            return always(pattern.patterns[-1])
        return kind == "MatchAs" and (pattern.pattern is None or always(pattern.pattern))

    return case.guard is None and always(case.pattern)
