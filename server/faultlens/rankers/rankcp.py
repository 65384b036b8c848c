"""RankCP on the probabilistic program dependence graph (Baah, Podgurski and Harrold, 2010).

The PPDG has the BNPDG's nodes and states, but keeps its cycles, and asks only about neighbours.
"""

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.bnpdg.graphs import suspects_graph
from faultlens.rankers.bnpdg.nodes import StateGraph
from faultlens.rankers.bnpdg.states import Node, combinations
from faultlens.rankers.bnpdg.wording import describe_state
from faultlens.rankers.evidence import Evidence, Scores
from faultlens.rankers.sample import require_order, sample_of

_TIE = 1e-9  # Of equally improbable statements, the one that went astray first ranks higher.


def rankcp(evidence: Evidence) -> Scores:
    require_order(evidence, "rankcp")
    graph, sample = suspects_graph(evidence), sample_of(evidence)
    starts = sample.timeline.runs.searchsorted(np.arange(sample.failing + 1))
    values = []
    oddest: dict[int, tuple[float, Node, int]] = {}
    for statement in evidence.candidates.tolist():
        by_run = np.zeros(sample.failing)
        for index in graph.parts[statement]:
            node, probability = graph.nodes[index], conditional_probabilities(graph, index)
            runs = node.visits.runs[: len(probability)]
            lateness = np.ones(len(runs))
            if node.visits.is_ordered:
                since = graph.replay.times(statement)[: len(runs)] - starts[runs]
                lateness = since / np.diff(starts)[runs]
            np.maximum.at(by_run, runs, 1 - probability + _TIE * (1 - lateness))
            if len(runs) and probability.min() < oddest.get(statement, (np.inf,))[0]:
                oddest[statement] = probability.min(), node, node.states[probability.argmin()]
        values.append(by_run.mean())

    def reason(statement: int) -> str:
        if statement not in oddest:
            return "Run by a failing test whose order was left out"
        probability, node, state = oddest[statement]
        did = describe_state(evidence.program, node, state)
        return f"{did}, which has probability {probability:.2f} given the states it depends on"

    return Scores(np.array(values), reason, sample.notes)


def conditional_probabilities(graph: StateGraph, index: int) -> Floats:
    """p(x | Pa) at a node's failing occurrences (Yu et al., Eq. 9); 0 if no passing run had Pa."""
    node = graph.nodes[index]
    parents = [graph.parent_rows(index, parent) for parent in node.parents]
    _, context = combinations(parents or [np.zeros_like(node.rows)])
    joint = context * len(node.labels) + node.rows
    weights, failing = graph.passing_weights(index), node.visits.runs.searchsorted(graph.failing)
    seen = np.bincount(context, weights)[context[:failing]]
    probabilities: Floats = np.bincount(joint, weights)[joint[:failing]] / np.where(seen, seen, 1)
    return probabilities.round(8)
