"""The names that each statement defines and uses.

Shared names are `path:name` for a module's globals, `path:function.name` for variables that
closures capture, and `.name` for an attribute of any object, class or module.
"""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from typing import Any

from .. import outline
from ..outline import Outline, Scope

MUTATORS = frozenset(
    """add append appendleft clear difference_update discard extend extendleft insert
    intersection_update move_to_end pop popitem popleft put remove reverse rotate setdefault sort
    truncate update write writelines""".split()  # noqa: SIM905
)


class Mentions:
    """What one statement's syntax mentions, before scopes are considered."""

    def __init__(self, node: Any, is_entry: bool) -> None:
        self.nodes: list[Any] = []
        self.loads: list[str] = []
        self.binds: list[str] = []
        self.changes: list[str] = []  # In place.
        self.attribute_loads: list[str] = []
        self.attribute_stores: list[str] = []
        self.calls: list[str] = []
        if is_entry:
            if isinstance(node, outline.FUNCTIONS):
                self.binds = [parameter.arg for parameter in parameters(node.args)]
            return
        self.nodes = list(outline.header_nodes(node))
        if isinstance(node, (*outline.DEFINITIONS, ast.ExceptHandler)) and node.name:
            self.binds.append(node.name)
        if isinstance(node, ast.AugAssign):
            self._change(node.target)
        if isinstance(node, ast.ImportFrom):
            self.attribute_loads += [alias.name for alias in node.names]
        self._scan()

    def _scan(self) -> None:
        private: set[Any] = set()  # Nodes that name a comprehension's or a lambda's own variables.
        for node in self.nodes:
            kind = type(node)
            if kind is ast.Name:
                if node not in private:
                    (self.loads if type(node.ctx) is ast.Load else self.binds).append(node.id)
            elif kind is ast.Attribute:
                is_load = type(node.ctx) is ast.Load
                (self.attribute_loads if is_load else self.attribute_stores).append(node.attr)
            elif kind is ast.Call:
                if name := last_name(node.func):
                    self.calls.append(name)
                if name in MUTATORS and type(node.func) is ast.Attribute:
                    self._change(node.func.value)
            elif kind is ast.Subscript and type(node.ctx) is not ast.Load:
                self._change(node.value)
            elif kind is ast.alias and node.name != "*":
                self.binds.append(node.asname or node.name.partition(".")[0])
            elif kind is ast.Lambda or "generators" in kind._fields:
                private.update(_own_variables(node))
            elif kind.__name__ in ("MatchAs", "MatchStar", "MatchMapping"):
                self.binds += filter(None, [getattr(node, "name", ""), getattr(node, "rest", "")])

    def _change(self, target: Any) -> None:
        while type(target) is ast.Subscript:
            target = target.value
        if type(target) is ast.Name:
            self.loads.append(target.id)
            self.changes.append(target.id)
        elif type(target) is ast.Attribute:
            self.attribute_loads.append(target.attr)
            self.attribute_stores.append(target.attr)


class Names:
    def __init__(self, numbering: Outline, path: str) -> None:
        self._outline = numbering
        self._path = path
        self.mentions = [Mentions(n, numbering.is_entry(i)) for i, n in enumerate(numbering.nodes)]
        self._bound: dict[Scope, set[str]] = defaultdict(set)
        self._declared: dict[tuple[Scope, str], type] = {}
        for node, scope in zip(numbering.nodes, numbering.scopes):
            if isinstance(node, (ast.Global, ast.Nonlocal)):
                self._declared.update({(scope, name): type(node) for name in node.names})
        for mentions, scope in zip(self.mentions, numbering.scopes):
            for name in mentions.binds:
                if (scope, name) not in self._declared:
                    self._bound[scope].add(name)
                elif self._declared[scope, name] is ast.Global:
                    self._bound[numbering.nodes[0]].add(name)
        self._captured = {
            (self.owner(scope, name), name)
            for mentions, scope in zip(self.mentions, numbering.scopes)
            for name in (*mentions.loads, *mentions.binds)
            if name not in self._bound[scope]
        }

    def owner(self, scope: Scope, name: str) -> Scope:
        """The body whose variable a name is, when used in `scope`."""
        start, module = scope, self._outline.nodes[0]
        while scope is not module and self._declared.get((scope, name)) is not ast.Global:
            is_visible = scope is start or not isinstance(scope, ast.ClassDef)
            if is_visible and name in self._bound[scope]:
                return scope
            scope = self._outline.scopes[self._outline.number[scope]]
        return self._outline.scopes[0]

    def of(self, number: int) -> dict[str, list[str]]:
        mentions, scope = self.mentions[number], self._outline.scopes[number]
        defines, uses = [], []
        writes = [f".{name}" for name in mentions.attribute_stores]
        reads = [f".{name}" for name in mentions.attribute_loads]
        for name in (*mentions.binds, *mentions.changes):
            owner = self.owner(scope, name)
            if owner is scope:
                defines.append(name)
            if isinstance(owner, ast.Module) or (owner, name) in self._captured:
                writes.append(self._shared(owner, name))
            if not isinstance(owner, outline.FUNCTIONS):
                writes.append(f".{name}")
        for name in mentions.loads:
            owner = self.owner(scope, name)
            if name not in self._bound[owner]:
                if not hasattr(builtins, name):
                    reads.append(f".{name}")  # From `import *`.
                continue
            if owner is scope:
                uses.append(name)
            if isinstance(owner, ast.ClassDef):
                reads.append(f".{name}")
            elif isinstance(owner, ast.Module) or (owner, name) in self._captured:
                reads.append(self._shared(owner, name))
        found = {"defines": defines, "uses": uses, "writes": writes, "reads": reads}
        found["calls"] = mentions.calls
        return {key: list(dict.fromkeys(names)) for key, names in found.items()}

    def _shared(self, owner: Scope, name: str) -> str:
        return f"{self._path}:{'' if isinstance(owner, ast.Module) else owner.name + '.'}{name}"


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    rest = filter(None, [arguments.vararg, arguments.kwarg])
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *rest]


def last_name(node: Any) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _own_variables(node: Any) -> list[ast.Name]:
    if isinstance(node, ast.Lambda):
        own = {parameter.arg for parameter in parameters(node.args)}
        outside: list[Any] = [node.args]
    else:
        own = {n.id for part in node.generators for n in _names(part.target)}
        outside = [node.generators[0].iter]
    evaluated_outside = {name for part in outside for name in _names(part)}
    return [name for name in _names(node) if name.id in own and name not in evaluated_outside]


def _names(node: Any) -> list[ast.Name]:
    return [inner for inner in ast.walk(node) if isinstance(inner, ast.Name)]
