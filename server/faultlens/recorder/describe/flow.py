"""Control flow between the statements of a module."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from .. import outline
from ..outline import Outline

EXIT = -1


class _Exits(NamedTuple):
    """Where control goes when it does not fall through."""

    returns: int = EXIT
    raises: tuple[int, ...] = ()
    breaks: int = EXIT
    continues: int = EXIT


class Flow:
    def __init__(self, numbering: Outline) -> None:
        self._number = numbering.number
        self.successors: list[list[int]] = [[] for _ in numbering.nodes]
        self.handlers: list[tuple[int, ...]] = [() for _ in numbering.nodes]
        for number, node in enumerate(numbering.nodes):
            if numbering.is_entry(number):
                self.successors[number] = [self._block(outline.executed(node), EXIT, _Exits())]

    def _block(self, block: list[Any], after: int, exits: _Exits) -> int:
        """Link some statements, and return where control enters them."""
        for node in reversed(block):
            number = self._number[node]
            self.handlers[number] = exits.raises
            self.successors[number] = self._statement(node, after, exits)
            after = number
        return after

    def _statement(self, node: Any, after: int, exits: _Exits) -> list[int]:
        if isinstance(node, ast.If):
            return [self._block(node.body, after, exits), self._block(node.orelse, after, exits)]
        if isinstance(node, outline.LOOPS):
            head = self._number[node]
            body = self._block(node.body, head, exits._replace(breaks=after, continues=head))
            done = self._block(node.orelse, after, exits)
            test = getattr(node, "test", None)
            return [body] if isinstance(test, ast.Constant) and test.value else [body, done]
        if isinstance(node, outline.WITHS):  # The manager may swallow an exception.
            return [self._block(node.body, after, exits._replace(raises=(*exits.raises, after)))]
        if isinstance(node, outline.TRIES):
            return [self._try(node, after, exits)]
        if isinstance(node, outline.MATCH):
            return [self._clauses(node.cases, after, after, exits)]
        if isinstance(node, ast.Return):
            return [exits.returns]
        if isinstance(node, ast.Break):
            return [exits.breaks]
        if isinstance(node, ast.Continue):
            return [exits.continues]
        return [_raised_to(exits) if isinstance(node, ast.Raise) else after]

    def _try(self, node: Any, after: int, exits: _Exits) -> int:
        if node.finalbody:
            # One copy serves every way in; the unusual ways on are edges like an exception's.
            jumps = (exits.returns, exits.breaks, exits.continues)
            unusual = tuple(dict.fromkeys((*exits.raises, *(to for to in jumps if to != after))))
            after = self._block(node.finalbody, after, exits._replace(raises=unusual))
            exits = _Exits(after, (after,), after, after)
        done = self._block(node.orelse, after, exits)
        if node.handlers:
            if type(node) is ast.Try:
                first = self._clauses(node.handlers, after, _raised_to(exits), exits)
            else:
                first = self._group_clauses(node.handlers, after, exits)
            exits = exits._replace(raises=(first,))
        return self._block(node.body, done, exits)

    def _clauses(self, clauses: list[Any], after: int, unmatched: int, exits: _Exits) -> int:
        for clause in reversed(clauses):
            number = self._number[clause]
            is_handler = isinstance(clause, ast.ExceptHandler)
            always = clause.type is None if is_handler else outline.is_irrefutable(clause)
            body = self._block(clause.body, after, exits)
            self.successors[number] = [body] if always else [body, unmatched]
            self.handlers[number] = exits.raises
            unmatched = number
        return unmatched

    def _group_clauses(self, clauses: list[Any], after: int, exits: _Exits) -> int:
        """Each `except*` is tried in turn, and what is left of the group is raised at the end."""
        for clause in reversed(clauses):
            number = self._number[clause]
            inner = exits if clause is clauses[-1] else exits._replace(raises=(after,))
            self.successors[number] = [self._block(clause.body, after, inner), after]
            self.handlers[number] = exits.raises
            after = number
        return after


def _raised_to(exits: _Exits) -> int:
    return exits.raises[0] if exits.raises else EXIT
