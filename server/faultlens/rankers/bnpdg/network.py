"""From PDG″ to a Bayesian network that can be queried (Sections 3.2 and 3.3)."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache, partial
from math import prod

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.bnpdg.cycles import edges_to_cut
from faultlens.rankers.bnpdg.junction import BayesianNetwork, Cliques, triangulate
from faultlens.rankers.bnpdg.mic import contingency, mic
from faultlens.rankers.bnpdg.nodes import StateGraph

MOST_CELLS = 2_000_000  # In the junction tree, over all sets of evidence.
PARENT_LIMITS = (None, 4, 3, 2, 1)  # With one parent each the network is a forest, and always fits.
SMOOTHING = 0.1  # How many runs the prior of each row of a table is worth.


@dataclass(frozen=True, eq=False)
class Learned:
    network: BayesianNetwork
    cliques: Cliques
    notes: tuple[str, ...]


def learn(
    graph: StateGraph,
    needed: Collection[int],
    cases: int = 1,
    within: Collection[int] | None = None,
) -> Learned:
    """The network of the needed nodes and their ancestors, sized for so many sets of evidence.

    With `within`, the network is that of those nodes alone.
    """

    @cache
    def strength(parent: int, child: int) -> float:
        rows = graph.nodes[child].rows
        return mic(
            contingency(graph.parent_rows(child, parent), rows, graph.passing_weights(child))
        )

    members = range(len(graph.nodes)) if within is None else within
    acyclic = {n: [p for p in graph.nodes[n].parents if p in members] for n in sorted(members)}
    edges = [(parent, child) for child, parents in acyclic.items() for parent in parents]
    for parent, child in edges_to_cut(edges, strength):
        acyclic[child].remove(parent)

    def strongest(child: int, limit: int | None) -> list[int]:
        if limit is None or len(acyclic[child]) <= limit:
            return acyclic[child]
        return sorted(acyclic[child], key=lambda parent: -strength(parent, child))[:limit]

    sizes = {index: len(node.labels) for index, node in enumerate(graph.nodes)}
    for limit in PARENT_LIMITS:
        parents = _ancestry(needed, partial(strongest, limit=limit))
        cliques = triangulate(parents, sizes, MOST_CELLS / cases if limit != 1 else np.inf)
        if cliques is not None:
            break
    assert cliques is not None
    dropped = sum(len(acyclic[child]) - len(kept) for child, kept in parents.items())
    note = (
        f"Exact inference did not fit, so each node of the network kept its {limit} most "
        f"informative parents, which left out {dropped} of {sum(map(len, acyclic.values()))} edges."
    )
    tables = {child: _table(graph, child, kept) for child, kept in parents.items()}
    return Learned(BayesianNetwork(parents, tables), cliques, (note,) if dropped else ())


def _ancestry(nodes: Iterable[int], parents_of: Callable[[int], list[int]]) -> dict[int, list[int]]:
    """Some nodes and their ancestors, with the parents of each. No other node affects a query."""
    parents: dict[int, list[int]] = {}
    pending = sorted(nodes)
    while pending:
        if (node := pending.pop()) not in parents:
            parents[node] = parents_of(node)
            pending += parents[node]
    return parents


def _table(graph: StateGraph, child: int, parents: list[int]) -> Floats:
    """Eq. 8 and 9, with each row drawn a little towards the node's own distribution."""
    shape = [len(graph.nodes[member].labels) for member in (*parents, child)]
    columns = [*(graph.parent_rows(child, parent) for parent in parents), graph.nodes[child].rows]
    cells = np.ravel_multi_index(columns, shape)
    counts = np.bincount(cells, graph.passing_weights(child), prod(shape)).reshape(-1, shape[-1])
    own = counts.sum(axis=0) + SMOOTHING / shape[-1]
    smoothed = counts + SMOOTHING * own / own.sum() if parents else own[None]
    table: Floats = (smoothed / smoothed.sum(axis=1, keepdims=True)).reshape(shape)
    return table
