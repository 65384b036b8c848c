"""The variables, attributes and items that a statement reads and writes, as paths."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from ..describe.names import MUTATORS, Mentions

ATTRIBUTE, CONSTANT_KEY, NAMED_KEY = range(3)


class Path(NamedTuple):
    """As in `self.rows[index].name`."""

    label: str
    root: str
    hops: tuple[tuple[int, Any], ...] = ()


class Accesses:
    def __init__(self, node: Any, is_entry: bool) -> None:
        mentions = Mentions(node, is_entry)
        self.is_entry = is_entry
        self.is_handler = isinstance(node, ast.ExceptHandler)
        self.binds = list(dict.fromkeys(mentions.binds))
        value = getattr(node, "value", None) if isinstance(node, ast.Assign) else None
        self.constants = (
            dict.fromkeys(self.binds, value.value) if type(value) is ast.Constant else {}
        )
        self.reads: list[Path] = []
        self.stores: list[Path] = []
        self.changes: list[Path] = []  # Containers that it changes in place.
        self.loose_attributes: list[str] = []  # Of objects that no path reaches.
        self._visible = set(mentions.loads)
        inner: set[Any] = set()
        for part in mentions.nodes:
            if part not in inner:
                self._note(part, inner)
        if isinstance(node, ast.AugAssign) and (target := self._path(node.target)):
            self.reads.append(target)
        self.reads = list(dict.fromkeys(self.reads))

    def _note(self, part: Any, inner: set[Any]) -> None:
        if isinstance(part, ast.Call) and isinstance(part.func, ast.Attribute):
            if part.func.attr in MUTATORS and (receiver := self._path(part.func.value)):
                self.changes.append(receiver)
        elif isinstance(part, (ast.Name, ast.Attribute, ast.Subscript)):
            path = self._path(part)
            if isinstance(part.ctx, ast.Load):
                if path:
                    self.reads.append(path)
                    while not isinstance(part, ast.Name):
                        inner.add(part := part.value)
                elif isinstance(part, ast.Attribute):
                    self.loose_attributes.append(part.attr)
            elif not isinstance(part, ast.Name):
                self.stores += [path] if path else []
                if isinstance(part, ast.Subscript) and (container := self._path(part.value)):
                    self.changes.append(container)

    def _path(self, node: Any) -> Path | None:
        if isinstance(node, ast.Name):
            return Path(node.id, node.id) if node.id in self._visible else None
        base = self._path(node.value) if isinstance(node, (ast.Attribute, ast.Subscript)) else None
        if base is None:
            return None
        hop: tuple[int, Any]
        if isinstance(node, ast.Attribute):
            hop, label = (ATTRIBUTE, node.attr), f".{node.attr}"
        elif isinstance(node.slice, ast.Constant):
            hop, label = (CONSTANT_KEY, node.slice.value), f"[{node.slice.value!r}]"
        elif isinstance(node.slice, ast.Name):
            hop, label = (NAMED_KEY, node.slice.id), f"[{node.slice.id}]"
        else:
            return None
        return Path(base.label + label, base.root, (*base.hops, hop))
