"""Short descriptions of values, made without running any of the project's code."""

from __future__ import annotations

from itertools import islice
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

MAX_TEXT = 240
MISSING: Any = object()
_MAX_ITEMS = 8
_PLAIN = (bool, float, complex, type(None), range)
_SAFE_MODULES = ("datetime", "decimal", "fractions", "pathlib", "pathlib._local", "re", "uuid")
_BRACKETS: dict[Any, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}"}
_class_namespace = type.__dict__["__dict__"].__get__
_class_name = type.__dict__["__name__"].__get__
mro = type.__dict__["__mro__"].__get__


def type_name(value: object) -> str:
    return str(_class_name(type(value)))


def summarize(value: Any, depth: int = 2) -> str:
    kind = type(value)
    if kind is str or kind is bytes:
        return repr(value[:MAX_TEXT])
    if kind is int:
        return repr(value) if value.bit_length() < 256 else "<a huge int>"
    if id(kind) in _PLAIN_IDS:
        return repr(value)
    if issubclass(kind, type):
        return str(_class_name(value))
    if kind is FunctionType or kind is ModuleType:
        return str(value.__name__)
    return _compound(value, kind, depth)[:MAX_TEXT]


_PLAIN_IDS = frozenset(map(id, _PLAIN))  # Hashing a class could call its metaclass.


def _compound(value: Any, kind: type, depth: int) -> str:
    if issubclass(kind, str):
        return repr(str.__getitem__(value, slice(MAX_TEXT)))
    if issubclass(kind, dict):
        pairs = islice(dict.items(value), _MAX_ITEMS if depth else 0)
        items = [f"{summarize(k, 0)}: {summarize(v, depth - 1)}" for k, v in pairs]
        return _listed(items, dict.__len__(value), "{}")
    for base, brackets in _BRACKETS.items():
        if issubclass(kind, base):
            first = islice(base.__iter__(value), _MAX_ITEMS if depth else 0)
            return _listed([summarize(v, depth - 1) for v in first], base.__len__(value), brackets)
    if class_attribute(kind, "__module__") in _SAFE_MODULES:
        return _library_value(value)
    fields = islice(own_fields(value).items(), 4) if depth > 1 else ()
    shown = "".join([f" {name}={summarize(field, 0)[:40]}" for name, field in fields])
    return f"<{type_name(value)}{shown}>"


def _library_value(value: Any) -> str:
    zone = getattr(value, "tzinfo", None)  # Its `repr` may be the project's.
    return (
        f"{value.replace(tzinfo=None)!r} in {type_name(zone)}" if zone is not None else repr(value)
    )


def _listed(items: list[str], size: int, brackets: str) -> str:
    more = ["…"] if size > len(items) else []
    return f"{brackets[0]}{', '.join(items + more)}{brackets[1]}"


def class_attribute(kind: type, name: str) -> Any:
    if name == "__module__":
        return type.__dict__[name].__get__(kind)
    owner = class_owning(kind, name)
    return MISSING if owner is None else _class_namespace(owner)[name]


def class_owning(kind: type, name: str) -> type | None:
    for base in mro(kind):
        if name in _class_namespace(base):
            owner: type = base
            return owner
    return None


_descriptors: dict[int, tuple[type, Any]] = {}  # Holding the class keeps its id its own.


def own_fields(value: object) -> dict[str, Any]:
    kind = type(value)
    if id(kind) not in _descriptors:
        found = class_attribute(kind, "__dict__")
        is_plain = type(found) is GetSetDescriptorType or type(found) is MemberDescriptorType
        _descriptors[id(kind)] = kind, found.__get__ if is_plain else lambda _: None
    fields = _descriptors[id(kind)][1](value)
    return fields if type(fields) is dict else {}


def peek(value: Any, name: str) -> tuple[Any, type | None]:
    """An attribute's stored value, and the class that holds it if the object itself does not."""
    is_class = issubclass(type(value), type)
    if not is_class and name in (fields := own_fields(value)):
        return fields[name], None
    owner = class_owning(value if is_class else type(value), name)
    if owner is None:
        return MISSING, None
    found = _class_namespace(owner)[name]
    if type(found) is MemberDescriptorType and not is_class:
        try:
            return found.__get__(value), None
        except AttributeError:
            return MISSING, None
    is_computed = class_owning(type(found), "__get__") is not None
    return (MISSING, None) if is_computed else (found, owner)
