"""Queries of the network, given each failing run's erroneous output."""

from collections.abc import Collection, Sequence

from faultlens.program.model import Floats
from faultlens.rankers.bnpdg import junction, pgmpy_engine
from faultlens.rankers.bnpdg.junction import Findings
from faultlens.rankers.bnpdg.network import learn
from faultlens.rankers.bnpdg.nodes import StateGraph
from faultlens.rankers.parameters import Parameters


def infer(
    graph: StateGraph,
    queried: Collection[int],
    cases: Sequence[Findings],
    parameters: Parameters,
    within: Collection[int] | None = None,
) -> tuple[dict[int, Floats], tuple[str, ...]]:
    """Each queried node's distribution in each case (Eq. 10), and notes on any approximation."""
    keys = [tuple(sorted(findings.items())) for findings in cases]
    distinct = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    asked = [dict(key) for key in distinct]
    learned = learn(
        graph, {*queried, *(node for case in asked for node in case)}, len(asked), within
    )
    if parameters.inference == "pgmpy":
        found = pgmpy_engine.posteriors(learned.network, queried, asked)
    else:
        found = junction.posteriors(learned.network, learned.cliques, asked)
    rows = [distinct[key] for key in keys]
    return {node: found[node][rows] for node in queried}, learned.notes
