"""The `bnpdg` ranker, in its printed or its improved form."""

import numpy as np

from faultlens.rankers.bnpdg.graphs import functions_graph, suspects_graph
from faultlens.rankers.bnpdg.improved import improved_reason, improved_terms
from faultlens.rankers.bnpdg.printed import posterior_probabilities, printed_reason
from faultlens.rankers.bnpdg.suspicion import Suspicion, candidate_nodes, sum_o_relevance
from faultlens.rankers.evidence import Evidence, Scores
from faultlens.rankers.sample import sample_of


def bnpdg(evidence: Evidence) -> Scores:
    parameters = evidence.parameters
    is_printed = parameters.bnpdg == "printed"
    threshold = parameters.printed_threshold if is_printed else parameters.improved_threshold
    suspicion = suspicion_of(evidence, is_filtered=threshold > 0)

    def reason(statement: int) -> str:
        rows = np.flatnonzero(evidence.candidates[suspicion.candidate] == statement)
        row = rows[suspicion.node_scores(threshold)[rows].argmax()]
        if suspicion.relevance[row] < threshold:
            return "Its state says little about the wrong output"
        if is_printed:
            return printed_reason(evidence, suspicion.node[row], suspicion.value[row])
        return improved_reason(evidence, statement)

    return Scores(suspicion.scores(threshold), reason, sample_of(evidence).notes + suspicion.notes)


def suspicion_of(evidence: Evidence, is_filtered: bool = True) -> Suspicion:
    is_printed = evidence.parameters.bnpdg == "printed"
    graph = functions_graph(evidence) if is_printed else suspects_graph(evidence)
    candidate, nodes = candidate_nodes(evidence, graph)
    if is_printed:
        values, notes = posterior_probabilities(evidence, nodes)
    else:
        terms = improved_terms(evidence)
        values, notes = terms.scores(evidence.parameters.term_weights)[candidate], terms.notes
    relevance = np.ones(len(nodes))
    if is_filtered:
        relevance = sum_o_relevance(graph, sample_of(evidence), nodes, with_verdict=not is_printed)
    return Suspicion(candidate, nodes, values, relevance, notes)
