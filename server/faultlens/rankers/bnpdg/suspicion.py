"""The scores of the candidates' nodes, and the SumO filter over them."""

from dataclasses import dataclass

import numpy as np

from faultlens.program.model import Floats, Ints, ints
from faultlens.rankers.bnpdg.mic import contingency, mic
from faultlens.rankers.bnpdg.nodes import StateGraph
from faultlens.rankers.bnpdg.outputs import output_findings
from faultlens.rankers.bnpdg.states import common_combinations
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.sample import Sample


@dataclass(frozen=True, eq=False)
class Suspicion:
    """What is known of the candidates' nodes before ξ is applied. Rows are sorted by candidate."""

    candidate: Ints
    node: Ints
    value: Floats  # From 0 to 1.
    relevance: Floats  # MIC(L, SumO)
    notes: tuple[str, ...]

    def node_scores(self, threshold: float) -> Floats:
        """Nodes below ξ rank last, where the paper removes them: the fault may be among them."""
        return self.value - 2.0 * (self.relevance < threshold)

    def scores(self, threshold: float) -> Floats:
        starts = np.flatnonzero(np.diff(self.candidate, prepend=-1))
        return np.maximum.reduceat(self.node_scores(threshold), starts)


def candidate_nodes(evidence: Evidence, graph: StateGraph) -> tuple[Ints, Ints]:
    """The nodes of the candidates, each beside its candidate's index."""
    parts = [graph.parts[statement] for statement in evidence.candidates.tolist()]
    owners = ints(index for index, part in enumerate(parts) for _ in part)
    return owners, ints(node for part in parts for node in part)


def sum_o_relevance(graph: StateGraph, sample: Sample, nodes: Ints, with_verdict: bool) -> Floats:
    """The MIC of each node with SumO, the joint state of the outputs, over all runs."""
    outputs = sorted({node for findings in output_findings(graph, sample) for node in findings})
    is_failing = np.arange(graph.runs) < graph.failing
    columns = [graph.nodes[output].final for output in outputs]
    if with_verdict or not outputs:
        columns.append(is_failing.astype(np.int32))
    _, sum_o = common_combinations(columns, is_failing)
    return np.array([mic(contingency(graph.nodes[node].final, sum_o)) for node in nodes.tolist()])
