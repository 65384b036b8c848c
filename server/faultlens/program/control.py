"""Control dependence, from post-dominators (Ferrante, Ottenstein and Warren, 1987)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from faultlens.program.model import EXIT

# A statement that decides whether another runs, and its outcome that leads there. The outcome is
# None for an entry, for a handler or a statement that raises into one, and where it is not known.
Decision: TypeAlias = tuple[int, bool | None]
Flow: TypeAlias = Mapping[int, Sequence[int]]


def derive_control(
    successors: Flow, handlers: Flow, entry: int | None
) -> dict[int, list[Decision]]:
    """What each statement of one function depends on.

    Nearly any statement can raise, so an edge to a handler counts towards post-dominance only
    where it is the sole way on. Otherwise all of a `try` would depend on its first statement.
    """
    flow = {s: list(onward or handlers[s] or [EXIT]) for s, onward in successors.items()}
    parent = _post_dominators(flow)
    decisions: dict[int, list[Decision]] = {statement: [] for statement in flow}

    def upwards(statement: int) -> Iterator[int]:
        while statement != EXIT:
            yield statement
            statement = parent[statement]

    def decide(decision: Decision, first: int, stop: set[int]) -> None:
        for statement in upwards(first):
            if statement in stop:
                break
            if decision not in decisions[statement]:
                decisions[statement].append(decision)

    if entry is not None:
        decide((entry, None), parent[entry], set())
    for statement, onward in successors.items():
        if len(onward) > 1:
            for index, first in enumerate(onward):
                decide((statement, index == 0), first, {parent[statement]})
    raisers: dict[int, list[int]] = {}
    for statement, catchers in handlers.items():
        for handler in catchers:
            if handler != EXIT:
                raisers.setdefault(handler, []).append(statement)
    for handler, raising in raisers.items():
        anyway = set(upwards(parent[raising[0]]))
        if handler not in anyway:
            decisions[handler] += [(statement, None) for statement in raising]
            decide((handler, None), parent[handler], anyway)
    return decisions


def _post_dominators(flow: Flow) -> dict[int, int]:
    """Each statement's immediate post-dominator."""
    if all(len(onward) == 1 and not 0 <= onward[0] <= s for s, onward in flow.items()):
        return {statement: onward[0] for statement, onward in flow.items()}
    import networkx as nx

    reverse: nx.DiGraph[int] = nx.DiGraph()
    reverse.add_node(EXIT)
    reverse.add_edges_from((after, s) for s, onward in flow.items() for after in onward)
    parent = nx.immediate_dominators(reverse, EXIT)
    while endless := flow.keys() - parent.keys():
        # A loop with no way out is taken to end at its last statement.
        reverse.add_edge(EXIT, max(endless))
        parent = nx.immediate_dominators(reverse, EXIT)
    return parent
