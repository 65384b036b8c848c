"""The small changes that trials make to a statement, the most telling first."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from .. import outline
from ..describe.names import Mentions
from ..describe.syntax import is_given_a_pattern, looks_like_pattern
from .patterns import pattern_changes
from .syntax import File

NOW = "__faultlens_now__"  # A function that is true at the chosen occurrence alone.

_MOST_PATTERNS = 40
_MOST_ITEMS = 8
_NO_VALUES = {"self", "cls", "re", "os", "os.path", "math", "json"}  # Before the dot of a call.
_COMPARISONS: dict[type, tuple[str, ...]] = {
    ast.Lt: ("<=", ">"),
    ast.LtE: ("<", "=="),
    ast.Gt: (">=", "<"),
    ast.GtE: (">", "=="),
    ast.Eq: ("!=", ">=", "<=", "in"),
    ast.NotEq: ("==", ">"),
    ast.Is: ("is not", "=="),
    ast.IsNot: ("is",),
    ast.In: ("not in", "=="),
    ast.NotIn: ("in",),
}
_ARITHMETIC: dict[type, tuple[str, ...]] = {
    ast.Add: ("-",),
    ast.Sub: ("+",),
    ast.Mult: ("//",),
    ast.Div: ("//",),
    ast.FloorDiv: ("/", "%"),
    ast.BitOr: ("&",),
    ast.BitAnd: ("|",),
}
_RELATED_NAMES = [
    ("strip", "lstrip", "rstrip"),
    ("split", "rsplit"),
    ("partition", "rpartition"),
    ("find", "rfind"),
    ("index", "rindex"),
    ("match", "search", "fullmatch"),
    ("startswith", "endswith"),
    ("lower", "upper"),
    ("append", "extend"),
    ("min", "max"),
    ("any", "all"),
    ("int", "float", "round"),
    ("str", "repr"),
    ("list", "tuple", "sorted"),
    ("get", "pop"),
]
_CONVERSIONS = {
    "str": ("{}.strip()", "{}.lower()", "int({})", "{}.upper()", "[{}]"),
    "bytes": ("{}.decode()",),
    "int": ("({} + 1)", "({} - 1)", "abs({})", "str({})"),
    "float": ("int({})", "abs({})", "str({})"),
    "NoneType": ("({} or '')", "({} or 0)", "({} or [])", "({} or {{}})"),
    "bool": ("(not {})",),
    "list": ("list({})", "{}[::-1]", "{}[:-1]", "{}[1:]", "[_ for _ in {} if _]"),
    "tuple": ("list({})", "{}[:-1]"),
    "dict": ("dict({})",),
    "set": ("sorted({})",),
    "": ("str({})", "list({})"),
}
_ORDER = """undo force delete occurrence keyword pattern operand unwrap handler guard comparison
    number boolean string element arithmetic argument related exit value convert variable""".split()  # noqa: SIM905


class Stretch(NamedTuple):
    """Text that is no node, with a node's names for its place."""

    lineno: int
    col_offset: int
    end_lineno: int
    end_col_offset: int


class Edit(NamedTuple):
    kind: str
    operator: str
    description: str
    node: Any  # What is replaced.
    text: str
    occurrence: int = 0  # From 1, for text that calls `NOW`.
    variable: str = ""


class Hints(NamedTuple):
    """What deep recording saw at a statement."""

    times: int  # How often the failing test runs it.
    types: dict[str, str]  # Of the expressions that it reads.
    variables: dict[str, str]  # The types of its function's variables.
    passing: list[tuple[str, str]]  # Variables that it sets, and literals from passing runs.
    earlier: str | None  # Its lines before the user's latest edit, if that changed them.
    keywords: dict[str, list[str]]  # For each callee, its parameters that are variables here too.


def constant_name(node: Any) -> str:
    """The name that a plain assignment binds; empty for any other statement."""
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    return getattr(targets[0], "id", "") if len(targets) == 1 and hasattr(node, "value") else ""


def edits_for(file: File, index: int, hints: Hints) -> list[Edit]:
    """Each operator gets a turn before any gets a second."""
    node, scope = file.outline.nodes[index], file.outline.scopes[index]
    in_function = isinstance(scope, outline.FUNCTIONS)
    if not in_function and not constant_name(node):
        return []
    editor = _Editor(file, hints)
    found = list(editor.values(node, scope)) if in_function else []
    if node is not scope:
        found += [*editor.undo(node), *(editor.statement(node) if in_function else ())]
        patterns = isinstance(node, (ast.ExceptHandler, ast.Raise, outline.CASE))
        parts = [] if patterns else Mentions(node, False).nodes[:80]
        quoted = {
            n for p in parts if isinstance(p, ast.JoinedStr) for n in ast.walk(p) if n is not p
        }
        found += [edit for part in parts if part not in quoted for edit in editor.expression(part)]
    turns: dict[str, int] = {}
    keyed = {}
    for edit in found:
        turn = turns[edit.operator] = turns.get(edit.operator, 0) + 1
        keyed[edit.node, edit.text, edit.occurrence] = (
            (turn * 5 + _ORDER.index(edit.operator)),
            edit,
        )
    return [edit for _, edit in sorted(keyed.values(), key=lambda pair: pair[0])]


class _Editor:
    def __init__(self, file: File, hints: Hints) -> None:
        self._text, self._lines = file.text_of, file.lines
        self._hints = hints
        self._patterns: set[ast.expr] = set()  # A call is met before its arguments.

    def values(self, node: Any, scope: Any) -> Iterator[Edit]:
        for name, literal in self._hints.passing:
            description = f"with `{name}` as in a passing run"
            if node is scope and (body := outline.executed(scope)):
                text = f"{name} = {literal}\n{self._indent(body[0])}{self._text(body[0])}"
                yield Edit("value", "value", description, body[0], text, variable=name)
            elif "body" not in node._fields:
                text = f"{self._text(node)}; {name} = {literal}"
                yield Edit("value", "value", description, node, text, variable=name)

    def undo(self, node: Any) -> Iterator[Edit]:
        if self._hints.earlier is not None:
            first, _, last, _ = outline.header_span(node)
            lines = Stretch(first, 0, last, len(self._lines[last - 1]))
            text = self._hints.earlier or self._indent(node) + "pass"
            yield Edit("edit", "undo", "with the latest change to it undone", lines, text)

    def statement(self, node: Any) -> Iterator[Edit]:
        if isinstance(node, (ast.If, ast.While)):
            yield from self._condition(node.test, can_hold=isinstance(node, ast.If))
            test = self._text(node.test)
            yield from self._once(
                node.test, f"((not ({test})) if {NOW}() else ({test}))", "flipped"
            )
        elif isinstance(node, ast.ExceptHandler) and node.type:
            yield self._swap("handler", node.type, "Exception")
            yield self._swap("handler", node.type, "()")
        elif isinstance(node, ast.For):
            for form in (
                "list({})",
                "list({})[:-1]",
                "list({})[1:]",
                "list({})[::-1]",
                "list({})[:0]",
            ):
                yield self._swap("convert", node.iter, form.format(self._text(node.iter)))
        elif "body" not in node._fields and "cases" not in node._fields:
            yield from self._simple(node)

    def _simple(self, node: Any) -> Iterator[Edit]:
        text, indent = self._text(node), self._indent(node)
        if isinstance(node, (ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom, ast.Pass)):
            return
        yield Edit("edit", "delete", "without this statement", node, "pass")
        yield from self._once(node, f"if not {NOW}(): {text}", "skipped")
        if isinstance(node, (ast.Break, ast.Continue)):
            yield self._swap("exit", node, "break" if text == "continue" else "continue")
        elif not isinstance(node, (ast.Return, ast.Raise)):
            for jump in ("return", "continue", "break"):
                yield Edit(
                    "edit", "exit", f"with `{jump}` after it", node, f"{text}\n{indent}{jump}"
                )
        guarded = f"try: {text}\n{indent}except Exception: pass"
        yield Edit("flip", "guard", "with its exceptions ignored", node, guarded)
        if isinstance(node, ast.AugAssign):
            yield self._swap(
                "arithmetic", node, f"{self._text(node.target)} = {self._text(node.value)}"
            )
        value = getattr(node, "value", None)
        if value is not None and (kind := self._hints.types.get("=")):
            for form in _CONVERSIONS.get(kind, _CONVERSIONS[""]):
                yield self._swap("convert", value, form.format(self._operand(value)))

    def _once(self, node: Any, text: str, verb: str) -> Iterator[Edit]:
        times = self._hints.times
        chosen = dict.fromkeys([times, 1, times - 1, 2, times - 2, times - 3, 3, times - 4])
        for occurrence in chosen if times > 1 else ():
            if 1 <= occurrence <= times:
                description = f"with it {verb} at occurrence {occurrence} of {times}"
                yield Edit("flip", "occurrence", description, node, text, occurrence)

    def _condition(self, test: Any, can_hold: bool = True) -> Iterator[Edit]:
        for outcome in ("True", "False") if can_hold else ("False",):
            description = f"with `{_short(self._text(test))}` always {outcome.lower()}"
            yield Edit("flip", "force", description, test, f"(({self._text(test)}), {outcome})[1]")
        if isinstance(test, (ast.Name, ast.Attribute)):
            yield self._swap("comparison", test, f"{self._text(test)} is not None")
        elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            yield self._swap("comparison", test, f"{self._operand(test.operand)} is None")

    def expression(self, node: Any) -> Iterator[Edit]:
        if isinstance(node, ast.IfExp):
            yield from self._condition(node.test)
        elif isinstance(node, ast.comprehension):
            yield from (edit for test in node.ifs for edit in self._condition(test))
        elif isinstance(node, ast.BoolOp):
            word, other = (" and ", " or ") if isinstance(node.op, ast.And) else (" or ", " and ")
            parts = [self._operand(value, ast.Compare, ast.UnaryOp) for value in node.values]
            for dropped in range(len(parts)):
                yield self._swap("operand", node, word.join(parts[:dropped] + parts[dropped + 1 :]))
            yield self._swap("operand", node, other.join(parts))
        elif isinstance(node, ast.Compare) and len(node.ops) == 1:
            left, right = self._operand(node.left), self._operand(node.comparators[0])
            for symbol in _COMPARISONS[type(node.ops[0])]:
                yield self._swap("comparison", node, f"{left} {symbol} {right}")
            if right == "None":
                negation = "not " if isinstance(node.ops[0], (ast.Is, ast.Eq)) else ""
                yield self._swap("comparison", node, f"{negation}{left}")
        elif isinstance(node, ast.BinOp):
            left, right = self._operand(node.left), self._operand(node.right)
            yield from (self._swap("unwrap", node, side) for side in (left, right))
            for symbol in _ARITHMETIC.get(type(node.op), ()):
                yield self._swap("arithmetic", node, f"{left} {symbol} {right}")
        elif isinstance(node, ast.Constant):
            yield from self._constant(node)
        elif isinstance(node, ast.Call):
            yield from self._call(node)
        elif isinstance(node, (ast.Tuple, ast.List, ast.Set)):
            yield from self._display(node)
        elif isinstance(getattr(node, "ctx", None), ast.Load):
            yield from self._load(node)

    def _constant(self, node: ast.Constant) -> Iterator[Edit]:
        value = node.value
        if isinstance(value, bool):
            yield self._swap("boolean", node, repr(not value))
        elif isinstance(value, int):
            yield from (self._swap("number", node, repr(value + change)) for change in (1, -1))
        elif isinstance(value, str) and (node in self._patterns or looks_like_pattern(value)):
            source = self._text(node)
            for old, new, pattern in islice(pattern_changes(value), _MOST_PATTERNS):
                is_raw = source[0] in "rR" and source.count(value) == 1
                text = source.replace(value, pattern) if is_raw else repr(pattern)
                description = f"with `{_short(old)}` as `{_short(new)}` in the pattern"
                yield Edit("edit", "pattern", description, node, text)
        elif isinstance(value, str):
            variants = [
                "",
                value.strip(),
                value.replace("+", "*"),
                value + " ",
                value[:-1],
                value[1:],
            ]
            for variant in dict.fromkeys(variants):
                if variant != value:
                    yield self._swap("string", node, repr(variant))

    def _display(self, node: Any) -> Iterator[Edit]:
        items = [self._text(item) for item in node.elts]
        if isinstance(getattr(node, "ctx", ast.Load()), ast.Load) and len(items) <= _MOST_ITEMS:
            form = {ast.Tuple: "({},)", ast.List: "[{}]", ast.Set: "{{{}}}"}[type(node)]
            for number, item in enumerate(items if len(items) > 1 else ()):
                text = form.format(", ".join(items[:number] + items[number + 1 :]))
                yield Edit("edit", "element", f"without the item `{_short(item)}`", node, text)
            if len(items) == 1:
                yield self._swap("unwrap", node, self._operand(node.elts[0]))

    def _call(self, node: ast.Call) -> Iterator[Edit]:
        if is_given_a_pattern(node):
            self._patterns.add(node.args[0])
        function = self._text(node.func)
        arguments = [self._text(argument) for argument in (*node.args, *node.keywords)]
        if isinstance(node.func, ast.Attribute) and function.rpartition(".")[0] not in _NO_VALUES:
            yield self._swap("unwrap", node, self._operand(node.func.value))
        for argument in node.args[:2]:
            if not isinstance(getattr(argument, "value", None), (int, float)):  # Or `0.real`.
                yield self._swap("unwrap", node, self._operand(argument))
        variants = [
            arguments[:i] + arguments[i + 1 :] for i in range(len(node.args), len(arguments))
        ]
        if len(node.args) > 1:
            variants += [[arguments[1], arguments[0], *arguments[2:]], arguments[:-1]]
        stem, dot, name = function.rpartition(".")
        if name in ("split", "rsplit", "replace"):
            variants.append([*arguments, "1"])
        for variant in variants:
            yield self._swap("argument", node, f"{function}({', '.join(variant)})")
        for keyword in self._hints.keywords.get(name, ()):
            if not any(argument.partition("=")[0].strip() == keyword for argument in arguments):
                text = f"{function}({', '.join([*arguments, f'{keyword}={keyword}'])})"
                description = f"with `{keyword}={keyword}` passed to `{name}`"
                yield Edit("edit", "keyword", description, node, text)
        for other in next((names for names in _RELATED_NAMES if name in names), ()):
            if other != name:
                yield self._swap("related", node.func, f"{stem}{dot}{other}")

    def _load(self, node: Any) -> Iterator[Edit]:
        text = self._text(node)
        if isinstance(node, ast.Subscript):
            holder = self._operand(node.value)
            if isinstance(node.slice, ast.Slice):
                yield self._swap("unwrap", node, holder)
            elif self._hints.types.get(holder, "dict") not in ("list", "tuple", "str"):
                yield self._swap("related", node, f"{holder}.get({self._text(node.slice)})")
        kind = self._hints.types.get(text)
        if kind is None or text in ("self", "cls"):
            return
        for form in _CONVERSIONS.get(kind, _CONVERSIONS[""]):
            yield self._swap("convert", node, form.format(text))
        alike = [n for n, other in self._hints.variables.items() if other == kind and n != text]
        yield from (self._swap("variable", node, name) for name in alike[:4])

    def _indent(self, node: Any) -> str:
        before = self._lines[node.lineno - 1][: node.col_offset] if hasattr(node, "lineno") else b""
        return re.sub(rb"[^\t]", b" ", before).decode()

    def _operand(self, node: Any, *also_tight: type) -> str:
        tight = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.Constant, *also_tight)
        text = self._text(node)
        return text if isinstance(node, tight) else f"({text})"

    def _swap(self, operator: str, node: Any, text: str) -> Edit:
        description = f"with `{_short(self._text(node))}` as `{_short(text)}`"
        return Edit("edit", operator, description, node, text)


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 48 else f"{text[:30]}…{text[-16:]}"
