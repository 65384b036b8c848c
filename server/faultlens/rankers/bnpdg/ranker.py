"""The `bnpdg` ranker."""

import numpy as np

from faultlens.rankers.bnpdg.graphs import functions_graph
from faultlens.rankers.bnpdg.printed import printed_suspicion
from faultlens.rankers.bnpdg.suspicion import Suspicion
from faultlens.rankers.bnpdg.wording import describe_state
from faultlens.rankers.evidence import Evidence, Scores
from faultlens.rankers.sample import sample_of


def suspicion_of(evidence: Evidence) -> Suspicion:
    return printed_suspicion(evidence)


def bnpdg(evidence: Evidence) -> Scores:
    suspicion = printed_suspicion(evidence)
    threshold = evidence.parameters.printed_threshold

    def reason(statement: int) -> str:
        rows = np.flatnonzero(evidence.candidates[suspicion.candidate] == statement)
        row = rows[suspicion.node_scores(threshold)[rows].argmax()]
        node = functions_graph(evidence).nodes[suspicion.node[row]]
        did = describe_state(evidence.program, node, int(node.final[node.visits.covered.argmax()]))
        if suspicion.relevance[row] < threshold:
            return f"{did}, but its state says little about the output"
        return f"{did}, which has probability {suspicion.value[row]:.2f} given the wrong output"

    return Scores(suspicion.scores(threshold), reason, sample_of(evidence).notes + suspicion.notes)
