"""What sort of statement something is, in terms that any language could use."""

from __future__ import annotations

import ast
import re
from typing import Any

from .. import outline
from .names import Mentions

_KINDS: list[tuple[Any, str]] = [
    ((ast.If, outline.CASE), "branch"),
    (outline.LOOPS, "loop"),
    (ast.ExceptHandler, "handler"),
    (ast.Return, "return"),
    (ast.Raise, "raise"),
    ((ast.Break, ast.Continue), "jump"),
    (outline.DEFINITIONS, "define"),
    ((ast.Import, ast.ImportFrom), "import"),
    ((ast.Assign, ast.AugAssign, ast.AnnAssign), "assign"),
]
_TRAITS = {
    ast.Compare: "comparison",
    ast.BoolOp: "logic",
    ast.BinOp: "arithmetic",
    ast.Subscript: "index",
    ast.Slice: "slice",
    ast.IfExp: "conditional",
    ast.JoinedStr: "format",
    ast.Lambda: "lambda",
    ast.comprehension: "comprehension",
    ast.keyword: "keyword",
    ast.Dict: "collection",
    ast.List: "collection",
    ast.Set: "collection",
    ast.Yield: "yield",
    ast.YieldFrom: "yield",
}
_CONSTANTS = {str: "string", bytes: "string", int: "number", float: "number", bool: "boolean"}
_PATTERN = re.compile(r"\(\?[:P!=<a-z]|\\[dswbSDW]|\[\^|[\])][*+?]|\.[*+]|^\^.")


def kind_of(node: Any, traits: list[str]) -> str:
    for types, kind in _KINDS:
        if isinstance(node, types):
            return kind
    if isinstance(node, ast.Expr):
        return "yield" if "yield" in traits else "call"
    return "other"


def traits_of(node: Any, mentions: Mentions) -> list[str]:
    traits = {"update"} if isinstance(node, ast.AugAssign) else set()
    for part in mentions.nodes:
        kind = type(part)
        if kind in _TRAITS:
            traits.add(_TRAITS[kind])
        elif kind is ast.Constant:
            traits.add(_CONSTANTS.get(type(part.value), "null"))
            if isinstance(part.value, str) and looks_like_pattern(part.value):
                traits.add("regex")
        elif kind is ast.Call and is_given_a_pattern(part):
            traits.add("regex")
        elif kind is ast.UnaryOp and type(part.op) is ast.Not:
            traits.add("negation")
    if "isinstance" in mentions.calls:
        traits.add("type-test")
    return sorted(traits)


def is_given_a_pattern(call: ast.Call) -> bool:
    """Whether it is a function of `re`, with a string for its first argument."""
    owner, first = getattr(call.func, "value", None), next(iter(call.args), None)
    is_string = isinstance(first, ast.Constant) and isinstance(first.value, str)
    return is_string and getattr(owner, "id", "") == "re"


def looks_like_pattern(text: str) -> bool:
    return _PATTERN.search(text) is not None
