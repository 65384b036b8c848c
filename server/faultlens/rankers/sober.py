"""SOBER (Liu, Yan, Fei, Han and Midkiff, 2005): predicates whose bias differs in failing runs."""

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.bnpdg.graphs import suspects_graph
from faultlens.rankers.bnpdg.nodes import StateGraph
from faultlens.rankers.bnpdg.states import FALSE, TRUE, Node
from faultlens.rankers.bnpdg.wording import describe_place
from faultlens.rankers.evidence import Evidence, Scores
from faultlens.rankers.sample import require_order, sample_of

LEAST_DEVIATION = 1e-3  # Keeps the score finite where all passing runs agree.
_STEP = 1e-6  # A statement ranks just below the predicate that it stands next to.


def sober(evidence: Evidence) -> Scores:
    require_order(evidence, "sober")
    graph = suspects_graph(evidence)
    biases = {
        node.statement: evaluation_biases(node, graph.runs)
        for node in graph.nodes
        if node.role == "predicate" and not node.is_previous
    }
    own = {s: relevance(b[: graph.failing], b[graph.failing :]) for s, b in biases.items()}
    nearest = _nearest_predicates(graph, own)
    least = min(own.values(), default=1.0) - 1
    values = [
        own[nearest[s]] - _STEP * (nearest[s] != s) if s in nearest else least
        for s in evidence.candidates.tolist()
    ]

    def reason(statement: int) -> str:
        if statement not in nearest:
            return "No predicate depends on it or decides whether it runs"
        predicate = nearest[statement]
        failing, passing = np.split(biases[predicate], [graph.failing])
        place = describe_place(evidence.program, predicate, statement)
        subject = "Its bias" if predicate == statement else f"Next to {place}, whose bias"
        usual = f" and {passing.mean():.2f} in passing ones" if len(passing) else ""
        return f"{subject} towards true is {failing.mean():.2f} in failing tests{usual}"

    return Scores(np.array(values), reason, sample_of(evidence).notes)


def evaluation_biases(predicate: Node, runs: int) -> Floats:
    """π = n_t / (n_t + n_f) in each run; a half where the predicate was not evaluated."""
    true = np.bincount(predicate.visits.runs, predicate.states == TRUE, runs)
    evaluated = true + np.bincount(predicate.visits.runs, predicate.states == FALSE, runs)
    return np.where(evaluated > 0, true / np.maximum(evaluated, 1), 0.5)


def relevance(failing: Floats, passing: Floats) -> float:
    """s(P) = log(σ / (√m φ(Z))): how unlikely the failing mean is under the passing runs' model."""
    mean = passing.mean() if len(passing) else 0.5
    deviation = max(passing.std(ddof=1) if len(passing) > 1 else 0.0, LEAST_DEVIATION)
    error = deviation / np.sqrt(len(failing))
    z = (failing.mean() - mean) / error
    return round(float(np.log(error * np.sqrt(2 * np.pi)) + z**2 / 2), 9)


def _nearest_predicates(graph: StateGraph, scores: dict[int, float]) -> dict[int, int]:
    """For each statement, the best predicate one dependence away. A predicate stands for itself."""
    nearest: dict[int, int] = {}
    for edge in graph.followed:
        for statement, predicate in ((edge.source, edge.target), (edge.target, edge.source)):
            if (
                predicate in scores
                and scores[predicate] >= scores[nearest.get(statement, predicate)]
            ):
                nearest[statement] = predicate
    return nearest | {predicate: predicate for predicate in scores}
