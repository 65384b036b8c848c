"""Algorithm 1: while there is a cycle, cut the weakest edge of the shortest."""

from collections.abc import Callable, Iterable
from heapq import heapify, heappop, heappush
from itertools import pairwise

Edge = tuple[int, int]


def edges_to_cut(edges: Iterable[Edge], strength: Callable[[int, int], float]) -> list[Edge]:
    """The edges whose removal leaves no cycle, in the order in which they go."""
    import networkx as nx

    whole: nx.DiGraph[int] = nx.DiGraph(list(edges))
    component = {
        node: index
        for index, nodes in enumerate(nx.strongly_connected_components(whole))
        for node in nodes
    }
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_edges_from(sorted((u, v) for u, v in whole.edges if component[u] == component[v]))
    finished = {node: index for index, node in enumerate(nx.dfs_postorder_nodes(graph))}
    # Every cycle has a back edge. Cuts only lengthen the shortest cycle through one, so an old
    # length is a lower bound, and need only be renewed when it comes first.
    pending = [(1, u, v) for u, v in graph.edges if finished[u] <= finished[v]]
    heapify(pending)
    cut = []
    while pending:
        bound, tail, head = heappop(pending)
        if not graph.has_edge(tail, head):
            continue
        try:
            path = nx.bidirectional_shortest_path(graph, head, tail)
        except nx.NetworkXNoPath:
            continue
        if len(path) == bound:
            weakest = min(pairwise([tail, *path]), key=lambda edge: strength(*edge))
            graph.remove_edge(*weakest)
            cut.append(weakest)
        heappush(pending, (len(path), tail, head))
    return cut
