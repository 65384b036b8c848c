"""The query of Algorithm 2, as the paper prints it."""

import numpy as np

from faultlens.program.model import Floats, Ints
from faultlens.rankers.bnpdg.graphs import functions_graph
from faultlens.rankers.bnpdg.inference import infer
from faultlens.rankers.bnpdg.outputs import output_findings
from faultlens.rankers.bnpdg.wording import describe_state
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.sample import sample_of


def posterior_probabilities(evidence: Evidence, nodes: Ints) -> tuple[Floats, tuple[str, ...]]:
    """p(L = l | O = o) for each node, as a mean over the failing runs. Missing a node counts 0."""
    graph = functions_graph(evidence)
    cases = output_findings(graph, sample_of(evidence))
    found, notes = infer(graph, nodes.tolist(), cases, evidence.parameters)

    def probability(index: int) -> float:
        node = graph.nodes[index]
        runs = node.visits.covered[: graph.failing].nonzero()[0]
        states = [cases[run].get(index, node.final[run]) for run in runs]
        return float(found[index][runs, states].sum() / graph.failing)  # Eq. 10

    return np.array([probability(node) for node in nodes.tolist()]).round(10), notes


def printed_reason(evidence: Evidence, index: int, probability: float) -> str:
    node = functions_graph(evidence).nodes[index]
    did = describe_state(evidence.program, node, int(node.final[node.visits.covered.argmax()]))
    return f"{did}, which has probability {probability:.2f} given the wrong output"
