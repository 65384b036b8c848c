"""The default form of BNPDG, which also takes the verdict as evidence.

As printed, the method ranks by p(state | output), which is highest for states that always occur.
Here a statement is suspect when its state makes failure probable, when an error in it can reach
the output, and when the output makes its state more probable than it was before.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import structs

from faultlens.program.model import Floats, Ints, sorted_set
from faultlens.rankers.bnpdg.graphs import suspects_graph
from faultlens.rankers.bnpdg.inference import infer
from faultlens.rankers.bnpdg.nodes import StateGraph
from faultlens.rankers.bnpdg.outputs import output_findings
from faultlens.rankers.bnpdg.reach import output_reach
from faultlens.rankers.bnpdg.states import Node
from faultlens.rankers.bnpdg.wording import describe_state
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.parameters import TermWeights
from faultlens.rankers.sample import once_per_evidence, sample_of
from faultlens.rankers.spectra import describe_spectrum

SLICE_STATEMENTS = 80  # The network is queried over so many of those nearest the output.


class Sign(NamedTuple):
    """A state that goes with failure, and how many tests show it."""

    strength: float  # log √(p(fail | state) · p(state | fail))
    state: int
    failed: float
    passed: float


@dataclass(frozen=True, eq=False)
class Terms:
    table: Floats  # A row for each candidate, and a column for each field of `TermWeights`.
    telling: dict[int, tuple[Node, Sign]]  # For a statement, a state that says more than coverage.
    notes: tuple[str, ...]

    def scores(self, weights: TermWeights) -> Floats:
        """A share of 1 for each candidate."""
        logarithms = (self.table * structs.astuple(weights)).sum(axis=1).round(9)
        odds = np.exp(logarithms - logarithms.max(initial=-np.inf))
        shares: Floats = odds / odds.sum()
        return shares


@once_per_evidence
def improved_terms(evidence: Evidence) -> Terms:
    graph, candidates = suspects_graph(evidence), evidence.candidates
    failed, passed = evidence.failed_by[candidates], evidence.passed_by[candidates]
    ran = _strength(failed, passed, len(evidence.failing))
    state = ran.copy()
    telling = {}
    for row, statement in enumerate(candidates.tolist()):
        for node in (graph.nodes[index] for index in graph.parts[statement]):
            if len(node.labels) > 2:
                sign = _best_sign(evidence, graph, node)
                if sign and sign.strength > state[row] + 1e-9:
                    state[row], telling[statement] = sign.strength, (node, sign)

    reach = output_reach(graph, sample_of(evidence))[candidates]
    lift, notes = _lift(evidence, graph, reach)
    kinds = [evidence.program.statements[statement].kind for statement in candidates.tolist()]
    columns: dict[str, Floats] = {
        "ran": ran,
        "failing_share": np.log(failed / len(evidence.failing)),
        "state": state - ran,
        "reach": reach,
        "lift": lift,
        "entry": np.array([kind == "entry" for kind in kinds], dtype=float),
    }
    table = np.column_stack([columns[name] for name in TermWeights.__struct_fields__])
    return Terms(table, telling, notes)


def improved_reason(evidence: Evidence, statement: int) -> str:
    terms = improved_terms(evidence)
    row = terms.table[evidence.candidates.searchsorted(statement)]
    is_near = dict(zip(TermWeights.__struct_fields__, row, strict=True))["reach"] >= 0.5
    ending = ", and feeds the wrong output" if is_near else ""
    if statement not in terms.telling:
        return describe_spectrum(evidence, statement) + ending
    node, sign = terms.telling[statement]
    total = len(evidence.failing)
    failing = "the failing test" if total == 1 else f"{sign.failed:.0f} of {total} failing tests"
    return (
        f"{describe_state(evidence.program, node, sign.state)} in {failing} and in "
        f"{sign.passed:.0f} of the {evidence.passed_by[statement]} passing tests that ran it"
        + ending
    )


def _strength(failed: Floats | Ints, passed: Floats | Ints, failing: int) -> Floats:
    strength: Floats = np.log(failed / np.sqrt(failing * (failed + passed)))
    return strength


def _best_sign(evidence: Evidence, graph: StateGraph, node: Node) -> Sign | None:
    """The state of a node that is most tied to failure."""
    runs, states = node.visits.runs, node.states
    boundary = int(runs.searchsorted(graph.failing))
    if not boundary or boundary == len(runs):
        return None
    shown = np.zeros((len(node.labels), graph.runs), dtype=np.bool_)
    shown[states, runs] = True
    in_failing = sorted_set(states[:boundary])
    shown = shown[in_failing]
    # The runs whose order is known stand for all that ran the statement.
    known = len(node.visits.ends) - node.visits.ends.searchsorted(boundary)
    passed = shown[:, graph.failing :].sum(axis=1) * (evidence.passed_by[node.statement] / known)
    failed = shown[:, : graph.failing].sum(axis=1) * (len(evidence.failing) / graph.failing)
    strengths = _strength(failed, passed, len(evidence.failing))
    best = strengths.argmax()
    return Sign(strengths[best], in_failing[best], failed[best], passed[best])


def _lift(evidence: Evidence, graph: StateGraph, reach: Floats) -> tuple[Floats, tuple[str, ...]]:
    """log p(state | output) - log p(state), in the network of the output's slice."""
    lift = np.zeros(len(reach))
    nearest = np.argsort(-reach, kind="stable")[: min(SLICE_STATEMENTS, np.count_nonzero(reach))]
    parts = {row: graph.parts[evidence.candidates[row]] for row in nearest.tolist()}
    if not parts:
        return lift, ()
    queried = [node for part in parts.values() for node in part]
    cases = output_findings(graph, sample_of(evidence))
    statements = {graph.nodes[node].statement for part in (queried, *cases) for node in part}
    within = {index for index, node in enumerate(graph.nodes) if node.statement in statements}
    found, notes = infer(graph, queried, [*cases, {}], evidence.parameters, within)
    for row, part in parts.items():
        runs = graph.nodes[part[0]].visits.covered[: graph.failing].nonzero()[0]
        ratios = []
        for node in part:
            states = [cases[run].get(node, graph.nodes[node].final[run]) for run in runs]
            ratios.append(np.log(found[node][runs, states] / found[node][-1, states]).mean())
        lift[row] = max(ratios)
    return lift, notes
