"""Data dependence through local variables, from reaching definitions."""

from collections import defaultdict
from collections.abc import Mapping
from heapq import heappop, heappush

from faultlens.program.control import Flow
from faultlens.program.model import EXIT, Dependence, Statement


def derive_data(
    statements: Mapping[int, Statement], successors: Flow, handlers: Flow
) -> list[Dependence]:
    """An edge from each definition in one function to each use that it reaches."""
    # A set of definitions is an integer, with one bit for each.
    definers: list[int] = []
    of_variable: dict[str, int] = defaultdict(int)
    made = dict.fromkeys(statements, 0)
    for index, statement in statements.items():
        for variable in statement.defines:
            made[index] |= 1 << len(definers)
            of_variable[variable] |= 1 << len(definers)
            definers.append(index)

    reaching = dict.fromkeys(statements, 0)
    pending = sorted(statements)
    queued = set(pending)
    while pending:
        index = heappop(pending)
        queued.remove(index)
        after = before = reaching[index]
        for variable in statements[index].defines:
            after &= ~of_variable[variable]
        after |= made[index]
        # A statement that raises may or may not have made its definitions.
        for targets, live in ((successors[index], after), (handlers[index], before | after)):
            for target in targets:
                if target != EXIT and live & ~reaching[target]:
                    reaching[target] |= live
                    if target not in queued:
                        queued.add(target)
                        heappush(pending, target)

    edges = []
    for index, statement in statements.items():
        for variable in statement.uses:
            live = reaching[index] & of_variable[variable]
            while live:
                lowest = live & -live
                edges.append(Dependence(definers[lowest.bit_length() - 1], index, "data", variable))
                live ^= lowest
    return edges
