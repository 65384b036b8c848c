"""Algorithm 2, as the paper prints it."""


import numpy as np

from faultlens.program.model import Floats, Ints
from faultlens.rankers.bnpdg.graphs import functions_graph
from faultlens.rankers.bnpdg.inference import infer
from faultlens.rankers.bnpdg.mic import contingency, mic
from faultlens.rankers.bnpdg.nodes import StateGraph
from faultlens.rankers.bnpdg.outputs import output_findings
from faultlens.rankers.bnpdg.states import common_combinations
from faultlens.rankers.bnpdg.suspicion import Suspicion, candidate_nodes
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.sample import sample_of


def printed_suspicion(evidence: Evidence) -> Suspicion:
    graph = functions_graph(evidence)
    candidate, nodes = candidate_nodes(evidence, graph)
    cases = output_findings(graph, sample_of(evidence))
    found, notes = infer(graph, nodes.tolist(), cases, evidence.parameters)
    runs = np.arange(graph.failing)

    def probability(index: int) -> float:
        node = graph.nodes[index]
        posterior = found[index][runs, node.final[runs]]  # Eq. 10
        return float(np.mean(posterior * node.visits.covered[runs]))

    values = np.array([probability(node) for node in nodes.tolist()]).round(12)
    outputs = sorted({node for findings in cases for node in findings})
    return Suspicion(candidate, nodes, values, _relevance(graph, nodes, outputs), notes)


def _relevance(graph: StateGraph, nodes: Ints, outputs: list[int]) -> Floats:
    """The MIC of each node with SumO, the joint state of the outputs, over all runs."""
    if not outputs:
        return np.ones(len(nodes))
    is_failing = np.arange(graph.runs) < graph.failing
    _, sum_o = common_combinations([graph.nodes[output].final for output in outputs], is_failing)
    return np.array([mic(contingency(graph.nodes[node].final, sum_o)) for node in nodes.tolist()])
