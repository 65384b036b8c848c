"""The state graphs of one body of evidence, which the rankers over dependences share."""

import numpy as np

from faultlens.errors import MissingEvidenceError
from faultlens.rankers.bnpdg.nodes import StateGraph
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.sample import once_per_evidence, sample_of


@once_per_evidence
def suspects_graph(evidence: Evidence) -> StateGraph:
    """The graph of the statements that the failing tests ran."""
    _require_dependences(evidence)
    return StateGraph(evidence.program, sample_of(evidence), evidence.candidates)


@once_per_evidence
def functions_graph(evidence: Evidence) -> StateGraph:
    """The graph of all that any test ran in the functions that the failing tests ran."""
    _require_dependences(evidence)
    function_of = evidence.program.function_of
    inside = np.isin(function_of, function_of[evidence.candidates])
    statements = np.flatnonzero(inside & (evidence.failed_by + evidence.passed_by > 0))
    return StateGraph(evidence.program, sample_of(evidence), statements.astype(np.int32))


def has_dependences(evidence: Evidence) -> bool:
    program = evidence.program
    return bool(program.dependences) or any(
        program.statements[statement].successors for statement in evidence.candidates.tolist()
    )


def _require_dependences(evidence: Evidence) -> None:
    if not has_dependences(evidence):
        raise MissingEvidenceError(
            "This ranker needs the program's control flow or dependence graph, and only coverage "
            "is stored. Import a graph, or choose a ranker such as `ochiai`."
        )
