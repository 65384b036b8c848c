"""The functions that a JIT compiler reads as bytecode, in which it would not accept a probe."""

from __future__ import annotations

import ast
from typing import Any

from . import outline
from .outline import Outline

_ALWAYS = frozenset({"jit", "njit", "jitclass", "register_jitable"})
_IN_NUMBA = _ALWAYS | {
    "cfunc",
    "guvectorize",
    "overload",
    "overload_method",
    "stencil",
    "vectorize",
}


def jitted(numbering: Outline, text: str) -> set[Any]:
    """Those under such a decorator, or passed to it by name in the same module."""
    if "jit" not in text and "numba" not in text:
        return set()
    compilers = _IN_NUMBA if "numba" in text else _ALWAYS

    def is_compiler(node: Any) -> bool:
        while isinstance(node, ast.Call):
            node = node.func
        if getattr(getattr(node, "value", None), "id", "") in ("jax", "np", "numpy", "typing"):
            return False  # These run the function as it is.
        return (getattr(node, "id", None) or getattr(node, "attr", None)) in compilers

    passed = {
        getattr(node.args[0], "id", None)
        for node in ast.walk(numbering.nodes[0])
        if isinstance(node, ast.Call) and node.args and is_compiler(node)
    }
    return {
        node
        for node in numbering.number
        if isinstance(node, outline.DEFINITIONS)
        and (node.name in passed or any(map(is_compiler, node.decorator_list)))
    }
