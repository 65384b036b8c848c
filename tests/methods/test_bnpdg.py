from itertools import pairwise, product
from random import Random

import networkx as nx
import numpy as np
import pytest

from faultlens.program.model import EXIT, Function
from faultlens.rankers.bnpdg import junction, network
from faultlens.rankers.bnpdg.cycles import edges_to_cut
from faultlens.rankers.bnpdg.graphs import functions_graph, suspects_graph
from faultlens.rankers.bnpdg.improved import improved_terms
from faultlens.rankers.bnpdg.outputs import output_steps
from faultlens.rankers.bnpdg.ranker import bnpdg
from faultlens.rankers.bnpdg.reach import output_reach
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.parameters import TermWeights
from faultlens.rankers.sample import sample_of
from faultlens.traces.model import Failure, Place, Run, TestRun
from methods import handmade
from methods.handmade import (
    FINDMAX,
    by_statement,
    evidence,
    findmax,
    findmax_evidence,
    program,
    statement,
    trace,
)


def named_nodes(graph):
    """By the paper's names, such as D6 and 8′."""

    def name(node):
        is_split = node.role == "data" and len(graph.parts[node.statement]) == 2
        return (
            "D" * is_split + str(FINDMAX.statements[node.statement].line) + "′" * node.is_previous
        )

    return {name(node): index for index, node in enumerate(graph.nodes)}


def test_findmax_has_the_papers_nodes_states_and_cycles():
    graph = functions_graph(findmax_evidence())
    nodes = named_nodes(graph)
    entry = "11"
    assert set(nodes) == {
        entry,
        "1",
        "2",
        "3",
        "D4",
        "4",
        "4′",
        "5",
        "D6",
        "6",
        "7",
        "8",
        "8′",
        "10",
    }

    def states(name):
        return set(graph.nodes[nodes[name]].labels)

    assert states("6") == states("4") == states("4′") == {"T", "F", "⊥"}
    assert states("D6") == {(("max", 3), ("v", 5)), (("max", 7), ("v", 5)), "⊥"}
    assert states("8") == states("8′") == {(("i", 1),), (("i", 8),), "⊥"}
    assert states("10") == {(("max", 3),), (("max", 7),), "⊥"}

    names = {index: name for name, index in nodes.items()}
    edges = nx.DiGraph(
        (names[p], names[i]) for i, node in enumerate(graph.nodes) for p in node.parents
    )
    assert sorted(map(sorted, nx.simple_cycles(edges))) == [["4", "8", "D4"], ["6", "7", "D6"]]
    assert list(edges.predecessors("6")) == ["D6"]

    learned = network.learn(graph, nodes.values()).network
    kept = nx.DiGraph((p, child) for child, parents in learned.parents.items() for p in parents)
    assert nx.is_directed_acyclic_graph(kept)
    assert len(kept.edges) == len(edges.edges) - 2


def test_tables_weigh_each_passing_run_equally(monkeypatch):
    monkeypatch.setattr(network, "SMOOTHING", 1e-9)
    graph = functions_graph(findmax_evidence())
    nodes = named_nodes(graph)
    learned = network.learn(graph, [nodes["6"]], within={nodes["6"], nodes["D6"]}).network
    labels = graph.nodes[nodes["D6"]].labels
    first, later = (labels.index((("max", origin), ("v", 5))) for origin in (3, 7))
    # With max from 3: T weighs 1 + 1/3 + 1/2 + 1/2, F 1/2. From 7: T weighs 2/3, F 1/2.
    assert learned.tables[nodes["6"]][first] == pytest.approx([0, 14 / 17, 3 / 17], abs=1e-6)
    assert learned.tables[nodes["6"]][later] == pytest.approx([0, 4 / 7, 3 / 7], abs=1e-6)
    assert learned.tables[nodes["D6"]][first] == pytest.approx(17 / 24)


def test_the_short_cycle_goes_first_and_may_take_the_long_one_along():
    """The paper's Figure 4."""
    edges = [(1, 2), (2, 3), (3, 1), (2, 4), (4, 5), (5, 1)]
    strength = dict.fromkeys(edges, 0.9) | {(1, 2): 0.2, (4, 5): 0.1}
    assert edges_to_cut(edges, lambda *edge: strength[edge]) == [(1, 2)]
    strength[2, 3] = 0.15
    assert edges_to_cut(edges, lambda *edge: strength[edge]) == [(2, 3), (4, 5)]


@pytest.mark.parametrize("seed", range(30))
def test_each_cut_is_the_weakest_edge_of_a_shortest_cycle(seed):
    graph = nx.gnm_random_graph(8, 16, seed, directed=True)
    random = Random(seed)
    strength = {edge: random.random() for edge in graph.edges}
    for cut in edges_to_cut(list(graph.edges), lambda *edge: strength[edge]):
        cycles = list(nx.simple_cycles(graph))
        shortest = [cycle for cycle in cycles if len(cycle) == min(map(len, cycles))]
        assert cut in [min(pairwise([*c, c[0]]), key=strength.get) for c in shortest]
        graph.remove_edge(*cut)
    assert nx.is_directed_acyclic_graph(graph)


@pytest.mark.parametrize("seed", range(25))
def test_junction_tree_equals_summing_the_joint_distribution(seed):
    random, numbers = Random(seed), np.random.default_rng(seed)
    sizes = {v: random.randint(2, 3) for v in range(7)}
    parents = {v: random.sample(range(v), min(v, random.randint(0, 3))) for v in sizes}
    tables = {v: numbers.dirichlet([1] * sizes[v], [sizes[p] for p in parents[v]]) for v in sizes}
    joint = np.zeros(list(sizes.values()))
    for cell in product(*map(range, sizes.values())):
        joint[cell] = np.prod([tables[v][*(cell[p] for p in parents[v]), cell[v]] for v in sizes])
    cases = [{}, *({v: random.randrange(2) for v in random.sample(range(7), 2)} for _ in range(2))]

    cliques = junction.triangulate(parents, sizes, np.inf)
    found = junction.posteriors(junction.BayesianNetwork(parents, tables), cliques, cases)
    cells = np.indices(joint.shape)
    for row, findings in enumerate(cases):
        given = joint * np.prod([cells[v] == state for v, state in findings.items()], axis=0)
        for v in sizes:
            assert found[v][row] == pytest.approx(
                np.bincount(cells[v].ravel(), given.ravel()) / given.sum()
            )


def test_a_hub_with_thousands_of_observations_does_not_underflow():
    parents = {0: [], **{child: [0] for child in range(1, 2002)}}
    tables = {0: np.array([0.5, 0.5])} | dict.fromkeys(
        range(1, 2002), np.array([[0.9, 0.1], [0.1, 0.9]])
    )
    cliques = junction.triangulate(parents, dict.fromkeys(parents, 2), np.inf)
    findings = {child: int(child > 1000) for child in range(1, 2002)}
    found = junction.posteriors(junction.BayesianNetwork(parents, tables), cliques, [findings])
    assert found[0][0] == pytest.approx([0.1, 0.9])


def test_past_the_budget_inference_drops_weak_parents_and_says_so(monkeypatch):
    assert bnpdg(findmax_evidence(bnpdg="printed")).notes == ()
    monkeypatch.setattr(network, "MOST_CELLS", 10)
    (note,) = bnpdg(findmax_evidence(bnpdg="printed")).notes
    assert note.startswith("Exact inference did not fit")


# x comes from statement 2 or 3, and statement 4 returns it.
DIAMOND = program(
    [
        statement(1, [1], kind="entry"),
        statement(2, [2, 3]),
        statement(3, [4], "x"),
        statement(4, [4], "x"),
        statement(5, [EXIT], uses="x", kind="return"),
    ]
)
LEFT, RIGHT = trace([0, 1, 2, 4]), trace([0, 1, 3, 4])


def test_printed_form_ranks_by_the_posterior_and_filters_by_sum_o(monkeypatch):
    monkeypatch.setattr(network, "SMOOTHING", 1e-9)
    runs = DIAMOND, [LEFT], [LEFT, RIGHT, RIGHT, RIGHT]
    unfiltered = by_statement(evidence(*runs, bnpdg="printed", printed_threshold=0), bnpdg)
    # The branch is true one time in four, but always when x comes from statement 2.
    assert unfiltered == pytest.approx({0: 1, 1: 1, 2: 1, 4: 1}, abs=1e-6)
    filtered = by_statement(evidence(*runs, bnpdg="printed", printed_threshold=0.5), bnpdg)
    assert filtered[0] < min(filtered[1], filtered[2], filtered[4]) - 1


def test_improved_terms_by_hand(monkeypatch):
    monkeypatch.setattr(network, "SMOOTHING", 1e-9)
    table = improved_terms(evidence(DIAMOND, [LEFT], [LEFT, RIGHT, RIGHT, RIGHT])).table
    terms = dict(zip(TermWeights.__struct_fields__, table.T, strict=True))
    all_five, two = np.log(5**-0.5), np.log(2**-0.5)
    assert terms["ran"] == pytest.approx([all_five, all_five, two, all_five])
    assert terms["state"] == pytest.approx([0, two - all_five, 0, two - all_five])
    assert terms["reach"] == pytest.approx([0.5, 0.9 * 0.5, 0.9, 1])
    assert terms["lift"] == pytest.approx([0, *[np.log(4)] * 3], abs=1e-6)
    assert terms["entry"].tolist() == [1, 0, 0, 0]


def test_improved_form_sees_a_state_that_coverage_cannot():
    given = findmax_evidence()
    scores = bnpdg(given)
    assert given.candidates[scores.values.argmax()] == 9
    assert scores.reason(9) == (
        "Ran with `max` from line 3 in the failing test and in 0 of the 4 passing tests that ran "
        "it, and feeds the wrong output"
    )
    values = by_statement(given, bnpdg)
    assert values[3] > max(values[1], values[2], values[5], values[8])


def test_reach_follows_the_definition_that_was_used():
    given = evidence(FINDMAX, [findmax(5)], [])
    reach = output_reach(suspects_graph(given), sample_of(given))
    assert reach[[9, 7, 5, 6, 3]] == pytest.approx([1, 0.9, 0.81, 0.45, 0.405])


THREE = program(
    [statement(1 + s, [s + 1] if s % 2 == 0 else [EXIT], function=s // 2) for s in range(6)],
    [Function("f", 0), Function("g", 2), Function("h", 4)],
)


@pytest.mark.parametrize(
    ("failure", "outputs"),
    [
        (Failure(check="assert result == 1"), [5]),
        (Failure(check="assert h(g(1)) == 1"), [5, 3]),
        (Failure("exception", traceback=(Place("a.c", 6), Place("a.c", 2))), [7]),
    ],
)
def test_outputs(failure, outputs):
    steps = trace([0, 1], [2, 3], [4, 5, [0, 1]])
    # Steps: 0 and 1 in f, 2 and 3 in g, 4 and 5 in h, which then calls f again.
    given = Evidence.of(Run(THREE, (TestRun("t", "failed", steps, failure=failure),)))
    assert output_steps(THREE, sample_of(given), 0) == outputs


@pytest.mark.parametrize("seed", range(10))
def test_every_table_is_a_distribution_without_zeros(seed):
    graph = functions_graph(handmade.random_evidence(Random(seed), failing=2, passing=seed))
    for table in network.learn(graph, range(len(graph.nodes))).network.tables.values():
        assert table.min() > 0
        assert table.sum(axis=-1) == pytest.approx(1)
