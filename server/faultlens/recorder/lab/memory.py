"""Which step last wrote each variable, attribute and item."""

from __future__ import annotations

from itertools import islice
from types import ModuleType
from typing import Any, NamedTuple

from .accesses import ATTRIBUTE, NAMED_KEY, Path
from .summaries import MISSING, class_attribute, own_fields, peek

_CONTENTS = object()
_SCALARS = frozenset(map(id, (str, bytes, int, float, bool, type(None))))


class Startup(NamedTuple):
    """Something that was made before the test began. An empty module means any."""

    module: str
    owner: str
    name: str


class Found(NamedTuple):
    """How far a path could be followed."""

    label: str
    value: Any
    writers: list[int]
    startup: Startup | None


class Scope:
    """One frame's variables."""

    __slots__ = ("globals", "locals", "writers")

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.globals = namespace
        self.locals: Any = {}
        self.writers: dict[str, int] = {}


class Memory:
    def __init__(self) -> None:
        self._writers: dict[tuple[int, Any], int] = {}
        self._by_attribute: dict[str, int] = {}
        self._alive: list[object] = []  # So that no id is used twice.

    def bind(self, scope: Scope, name: str, step: int) -> Any:
        scope.writers[name] = step
        value = scope.locals.get(name, MISSING)
        if value is MISSING:
            self._write(scope.globals, name, step)
            return scope.globals.get(name, MISSING)
        self._write(value, ("variable", name), step)  # For closures, which see it in other frames.
        return value

    def store(self, scope: Scope, path: Path, step: int) -> Any:
        holder = self.read(scope, path._replace(hops=path.hops[:-1]), whole=True).value
        if holder is MISSING:
            return MISSING
        kind, key = path.hops[-1]
        if kind == ATTRIBUTE:
            self._by_attribute[key] = step
            self._write(holder, key, step)
            return peek(holder, key)[0]
        key = _key(scope, kind, key)
        self._write(holder, ("item", key), step)
        return _item(holder, key)

    def change(self, container: Any, step: int) -> None:
        if container is not MISSING and id(type(container)) not in _SCALARS:
            self._write(container, _CONTENTS, step)

    def returned(self, value: Any, step: int) -> None:
        if id(type(value)) not in _SCALARS:
            self._write(value, "returned", step)

    def returner(self, value: Any) -> int | None:
        return self._writers.get((id(value), "returned"))

    def last_to_set(self, attribute: str) -> int | None:
        return self._by_attribute.get(attribute)

    def read(self, scope: Scope, path: Path, whole: bool = False) -> Found:
        """Follow a path until it ends or would run code; with `whole`, only its end will do."""
        known, label, startup = self._writers, path.root, None
        value = scope.locals.get(label, MISSING)
        if value is MISSING:
            value = scope.globals.get(label, MISSING)
            writer = known.get((id(scope.globals), label))
            if writer is None and value is not MISSING:
                startup = Startup(scope.globals.get("__name__", ""), "", label)
        else:
            writer = scope.writers.get(label, known.get((id(value), ("variable", label))))
        writers = [] if writer is None else [writer]
        for kind, key in path.hops if value is not MISSING else ():
            if kind == ATTRIBUTE:
                inner, owner = peek(value, key)
                writer = known.get((id(value if owner is None else owner), key))
                if writer is None and inner is not MISSING:
                    startup = _made_before(value, owner, key)
                suffix = f".{key}"
            else:
                suffix = f"[{key}]" if kind == NAMED_KEY else f"[{key!r}]"
                key = _key(scope, kind, key)
                inner = _item(value, key)
                writer = known.get((id(value), ("item", key)), known.get((id(value), _CONTENTS)))
            if inner is MISSING:
                value = MISSING if whole else value
                break
            value, label = inner, label + suffix
            if writer is not None:
                writers.append(writer)
        if (writer := known.get((id(value), _CONTENTS))) is not None:
            writers.append(writer)
        return Found(label, value, writers, startup)

    def writers_within(self, value: Any) -> list[int]:
        """The steps that built an object's parts. A check may compare those in untraced code."""
        found, parts = [], [value]
        for part in islice(parts, 60):
            if id(type(part)) in _SCALARS or issubclass(type(part), (type, ModuleType)):
                continue
            fields = own_fields(part)
            found += [self._writers.get((id(part), key)) for key in (_CONTENTS, *fields)]
            parts += islice(fields.values(), 20)
            if issubclass(type(part), dict):
                parts += islice(dict.values(part), 20)
            elif type(part) is list or type(part) is tuple:
                parts += part[:20]
        return [step for step in found if step is not None]

    def _write(self, holder: object, key: Any, step: int) -> None:
        self._alive.append(holder)
        self._writers[id(holder), key] = step


def _made_before(holder: Any, owner: type | None, name: str) -> Startup:
    if owner is not None:
        qualified = type.__dict__["__qualname__"].__get__(owner)
        return Startup(str(class_attribute(owner, "__module__")), qualified, name)
    return Startup(holder.__name__ if type(holder) is ModuleType else "", "", name)


def _key(scope: Scope, kind: int, key: Any) -> Any:
    """An item's key, if hashing it runs no code."""
    key = scope.locals.get(key, MISSING) if kind == NAMED_KEY else key
    return key if id(type(key)) in _SCALARS else MISSING


def _item(container: Any, key: Any) -> Any:
    kind = type(container)
    if issubclass(kind, dict):
        return dict.get(container, key, MISSING)
    is_sequence = kind is list or kind is tuple or kind is str
    if is_sequence and type(key) is int and -len(container) <= key < len(container):
        return container[key]
    return MISSING
