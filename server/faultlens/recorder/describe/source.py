"""A source file in the form of the server's `SourceFile`."""

from __future__ import annotations

import ast
from typing import Any

from .. import outline
from ..outline import Outline, Scope
from .flow import Flow
from .names import Names
from .syntax import kind_of, traits_of


def describe(path: str, text: str) -> dict[str, Any]:
    numbering = Outline(outline.parse(text))
    flow, names, lines = Flow(numbering), Names(numbering, path), text.split("\n")
    functions: list[dict[str, Any]] = []
    index_of: dict[Scope, int] = {}
    statements = []
    for number, (node, scope) in enumerate(zip(numbering.nodes, numbering.scopes)):
        if is_entry := numbering.is_entry(number):
            index_of[scope] = len(functions)
            outer = functions[index_of[numbering.scopes[number - 1]]] if number else None
            functions.append(_function(node, number, outer))
        traits = traits_of(node, names.mentions[number])
        statement = {
            **_span(node, lines),
            "function": index_of[scope],
            "kind": "entry" if is_entry else kind_of(node, traits),
            "successors": flow.successors[number],
            "handlers": flow.handlers[number],
            "traits": traits,
            **names.of(number),
        }
        statements.append({key: value for key, value in statement.items() if value})
    return {"path": path, "text": "", "statements": statements, "functions": functions}


def _function(node: Any, entry: int, outer: dict[str, Any] | None) -> dict[str, Any]:
    if outer is None:
        return {"name": "<module>", "entry": entry, "kind": "module", "owner": ""}
    name = node.name if outer["kind"] == "module" else f"{outer['name']}.{node.name}"
    if isinstance(node, ast.ClassDef):
        return {"name": name, "entry": entry, "kind": "class", "owner": name}
    return {"name": name, "entry": entry, "kind": "function", "owner": outer["owner"]}


def _span(node: Any, lines: list[str]) -> dict[str, int]:
    line, column, end_line, end_column = outline.header_span(node)
    last = lines[end_line - 1]
    end_column = _code_points(last, end_column)
    if hasattr(node, "body") or hasattr(node, "cases"):
        colon = last.find(":", end_column)
        end_column = colon + 1 if colon >= 0 else len(last.rstrip())
    column = _code_points(lines[line - 1], column)
    return {"line": line, "column": column, "end_line": end_line, "end_column": end_column}


def _code_points(line: str, offset: int) -> int:
    return offset if line.isascii() else len(line.encode()[:offset].decode())
