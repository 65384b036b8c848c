"""Puts probes into a module's syntax tree.

A probe is the expression `CONSTANT.hit`. The constant is a placeholder until `probes.link` swaps
in an object, so instrumented code needs no name in any namespace. Its value is true if it is off.
One probe serves a basic block, and a block ends at every statement that can call or raise.
"""

from __future__ import annotations

import ast
import re
import sys
import warnings
from bisect import bisect_left
from types import CodeType
from typing import Any, Callable, NamedTuple

from . import outline
from .jit import jitted
from .outline import Outline, Scope
from .probes import BRACKET, PLACEHOLDER, PLAIN, TAGGED, PackedSites, Site, pack
from .wire import ENTER, FALSE, KIND_BITS, LEAVE, STEP, TAG, TRUE

_LOAD = ast.Load()
_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)
_MOST_SHARING = 4  # Each probe that shares a run of statements holds all of their events.
_LAZY_IMPORT = re.compile(r"^[ \t]*(lazy\s+(import|from)\b|__lazy_modules__)", re.MULTILINE)
# The place of code that no tracer should see.
_NOWHERE: dict[str, Any] = dict.fromkeys(
    ("lineno", "end_lineno", "col_offset", "end_col_offset"),
    -1 if sys.version_info >= (3, 10) else 0,
)


class Instrumented(NamedTuple):
    code: CodeType
    sites: PackedSites
    statements: int
    left_out: list[str]  # The functions that must have no probes.


def instrument(
    tree: ast.Module, text: str, filename: str, rewrite: Callable[[ast.Module], None] | None = None
) -> Instrumented:
    """The tree is used up. `rewrite` may change it further, once its statements are numbered."""
    instrumenter = _Instrumenter(Outline(tree), text)
    instrumenter.scope(tree)
    if rewrite and "assert" in text:
        rewrite(tree)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code = compile(tree, filename, "exec", dont_inherit=True)
    left_out = sorted(node.name for node in instrumenter.jitted)
    return Instrumented(code, pack(instrumenter.sites), len(instrumenter.outline.nodes), left_out)


class _Ends(NamedTuple):
    """The ways in which control reaches a place."""

    probed: list[list[int]]  # The events of probes after which nothing can call or raise.
    bare: list[ast.stmt] | None  # A block whose end needs a probe first.


class _Instrumenter:
    def __init__(self, numbering: Outline, text: str) -> None:
        self.outline = numbering
        self.sites: list[Site] = []
        self._entry = 0
        self._style = PLAIN
        self._continues: list[list[int]] = []  # The events of those in the current loop.
        self._has_clean_up = False  # Between here and that loop.
        self._is_continue_delayed = False
        self._generators = _generators(numbering, text)
        self.jitted = jitted(numbering, text)
        self._has_lazy_imports = "lazy" in text and _LAZY_IMPORT.search(text)

    def scope(self, node: Scope) -> None:
        if node in self.jitted:
            return
        outer = self._entry, self._style
        self._entry = self.outline.entry(node)
        self._style = TAGGED if node in self._generators else PLAIN
        body = outline.executed(node)
        kept = node.body[: len(node.body) - len(body)]
        is_bracket = isinstance(node, ast.Module) or node.name in ("__repr__", "__str__")
        style = BRACKET if is_bracket and self._style == PLAIN else self._style

        place = _place(body[0]) if body else _NOWHERE
        first, ends = self._probe(place, [self._entry << KIND_BITS | ENTER], style)
        inner, _ = self._block(body, ends, *_ticking(first, place))
        last, _ = self._probe(_NOWHERE, [self._entry << KIND_BITS | LEAVE], style)
        # Inside `try`, a class's annotations would become conditional, and no import can be lazy.
        if isinstance(node, ast.ClassDef) or (not self._entry and self._has_lazy_imports):
            node.body = [*kept, *inner, last]
        else:
            node.body = [*kept, ast.Try(inner, [], [], [last], **place)]
        self._entry, self._style = outer

    def _block(
        self, block: list[ast.stmt], ends: _Ends | None = None, *lead: ast.stmt
    ) -> tuple[list[ast.stmt], _Ends]:
        """Instrument statements, to stand after `lead`. `ends` are the ways into the first."""
        result = [*lead]
        ends = ends or _Ends([], result)
        for node in block:
            ends = self._extend(ends, node, _place(node) if ends.bare is result else _NOWHERE)
            result.append(node)
            if isinstance(node, ast.If):
                ends = self._choice(node, result)
            elif isinstance(node, _JUMPS):
                if isinstance(node, ast.Continue):
                    self._continues += ends.probed
                    self._is_continue_delayed |= self._has_clean_up
                ends = _Ends([], None)
            elif not _is_inert(node):
                if "body" in node._fields or "cases" in node._fields:
                    self._compound(node, ends)
                ends = _Ends([], result)
        return result, ends

    def _extend(self, ends: _Ends, node: ast.stmt, place: dict[str, Any]) -> _Ends:
        """Log a statement's step on each of the ways to it."""
        probed = ends.probed
        if ends.bare is not None:
            probe, added = self._probe(place, [])
            ends.bare.append(probe)
            probed = probed + added.probed
        for events in probed:
            events.append(self._event(node, STEP))
        return _Ends(probed, None)

    def _choice(self, node: ast.If, around: list[ast.stmt]) -> _Ends:
        """The probe of an empty arm serves the next statement too, if that takes no more probes."""
        node.body, taken = self._arm(node.body, [self._event(node, TRUE)])
        node.orelse, other = self._arm(node.orelse, [self._event(node, FALSE)])
        probed = taken.probed + other.probed
        bare = [ends.bare for ends in (taken, other) if ends.bare is not None]
        if len(bare) > 1 or not 0 < len(probed) <= _MOST_SHARING:
            return _Ends([], around)
        return _Ends(probed, bare[0] if bare else None)

    def _compound(self, node: Any, ends: _Ends) -> None:
        had_clean_up = self._has_clean_up
        self._has_clean_up |= isinstance(node, outline.WITHS) or bool(getattr(node, "finalbody", 0))
        if isinstance(node, outline.DEFINITIONS):
            self.scope(node)
        elif isinstance(node, outline.LOOPS):
            self._repeat(node)
        elif isinstance(node, outline.TRIES):
            self._try(node, ends)
        elif isinstance(node, outline.MATCH):
            self._match(node)
        else:
            node.body, _ = self._block(node.body)
        self._has_clean_up = had_clean_up

    def _repeat(self, node: Any) -> None:
        outer = self._continues, self._has_clean_up, self._is_continue_delayed
        self._continues, self._has_clean_up, self._is_continue_delayed = [], False, False
        place = _place(node.body[0])
        first, ends = self._probe(place, [self._event(node, TRUE)])
        node.body, ends = self._block(node.body, ends, *_ticking(first, place))
        if self._is_continue_delayed:
            node.body = _then(node.body, self._probe(_NOWHERE, [self._event(node, STEP)])[0])
        else:
            self._extend(_Ends(ends.probed + self._continues, ends.bare), node, _NOWHERE)
        self._continues, self._has_clean_up, self._is_continue_delayed = outer
        node.orelse, _ = self._arm(node.orelse, [self._event(node, FALSE)])

    def _try(self, node: Any, ends: _Ends) -> None:
        node.body, _ = self._block(node.body, ends)
        passed: list[int] = []
        for handler in node.handlers:
            reached = [*passed, self._event(handler, STEP)]
            if handler.type is not None:  # A clause that fails to match is a suspect too.
                place = _place(handler.type)
                probe, _ = self._probe(place, reached)
                handler.type = ast.BoolOp(ast.Or(), [_falsy(probe, place), handler.type], **place)
                reached = []
            handler.body, _ = self._arm(handler.body, [*reached, self._event(handler, TRUE)])
            # After an `except*`, the next one is tried whether it matched or not.
            passed = [self._event(handler, FALSE)] if type(node) is ast.Try else []
        node.orelse, _ = self._block(node.orelse)
        node.finalbody, _ = self._block(node.finalbody)

    def _match(self, node: Any) -> None:
        passed: list[int] = []
        cases, node.cases = node.cases, []
        for case in cases:
            passed.append(self._event(case, STEP))
            if sys.version_info >= (3, 10) and case.guard:  # It may call, or raise.
                place = _place(case.pattern)
                never = _falsy(self._probe(place, passed)[0], place)
                node.cases.append(ast.match_case(ast.MatchAs(**place), never, [ast.Pass(**place)]))
                passed = []
            node.cases.append(case)
            case.body, _ = self._arm(case.body, [*passed, self._event(case, TRUE)])
            passed.append(self._event(case, FALSE))
        if sys.version_info >= (3, 10) and not outline.is_irrefutable(node.cases[-1]):
            anything = ast.MatchAs(**_place(node.cases[-1].pattern))
            node.cases.append(ast.match_case(anything, None, self._arm([], passed)[0]))

    def _arm(self, block: list[ast.stmt], events: list[int]) -> tuple[list[ast.stmt], _Ends]:
        probe, ends = self._probe(_place(block[0]) if block else _NOWHERE, events)
        return self._block(block, ends, probe)

    def _probe(
        self, place: dict[str, Any], events: list[int], style: int | None = None
    ) -> tuple[ast.Expr, _Ends]:
        style = self._style if style is None else style
        if style == TAGGED:
            events = [self._entry << KIND_BITS | TAG, *events]
        constant = ast.Constant(f"{PLACEHOLDER}{len(self.sites)}", **place)
        self.sites.append((self._entry, style, events))
        probe = ast.Expr(ast.Attribute(constant, "hit", _LOAD, **place), **place)
        return probe, _Ends([events], None)

    def _event(self, node: Any, kind: int) -> int:
        return self.outline.number[node] << KIND_BITS | kind


def _generators(numbering: Outline, text: str) -> set[Scope]:
    """The functions that can be suspended. Searching the text spares a walk of every expression."""
    found: set[Scope] = set()
    lines = [n for n, line in enumerate(text.split("\n"), 1) if "yield" in line]
    for node, scope in zip(numbering.nodes, numbering.scopes):
        if isinstance(scope, ast.AsyncFunctionDef):
            found.add(scope)
        elif lines and scope not in found and hasattr(node, "lineno") and node is not scope:
            after = bisect_left(lines, node.lineno)
            if after < len(lines) and lines[after] <= node.end_lineno and outline.suspends(node):
                found.add(scope)
    return found


def _ticking(probe: Any, place: dict[str, Any]) -> list[ast.stmt]:
    """A probe that also counts calls or iterations while it is on, so that hot code is noticed."""
    tick = ast.Expr(ast.Attribute(probe.value.value, "tick", _LOAD, **place), **place)
    if sys.version_info >= (3, 12):  # `sys.monitoring` would show a branch to coverage tools.
        return [probe, tick]
    return [ast.If(ast.UnaryOp(ast.Not(), probe.value, **place), [tick], [], **place)]


def _falsy(probe: ast.Expr, place: dict[str, Any]) -> ast.expr:
    return ast.Compare(probe.value, [ast.Is()], [ast.Constant(False, **place)], **place)


def _then(body: list[ast.stmt], probe: ast.stmt) -> list[ast.stmt]:
    """A loop's body, with a probe that a `continue` reaches only after its `finally` and `with`.

    It is `for () in ((),): BODY`, with `else: PROBE; continue`, and then `break`.
    """
    place = _NOWHERE
    target = ast.Tuple([], ast.Store(), **place)
    once = ast.Tuple([ast.Tuple([], _LOAD, **place)], _LOAD, **place)
    return [
        ast.For(target, once, body, [probe, ast.Continue(**place)], **place),
        ast.Break(**place),
    ]


def _is_inert(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return type(node.value) is ast.Constant and all(type(t) is ast.Name for t in node.targets)
    return isinstance(node, (ast.Pass, ast.Global, ast.Nonlocal))


def _place(node: Any) -> dict[str, Any]:
    """A probe takes the line of the code that follows it, so tracers see no extra lines."""
    decorators = getattr(node, "decorator_list", None)
    line = decorators[0].lineno if decorators else node.lineno
    return {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}
