"""The learned BNPDG, for other tools."""

import re
from pathlib import Path

from faultlens.engine.history import parameters_for
from faultlens.engine.settings import Settings
from faultlens.engine.stored import current_run
from faultlens.errors import FaultlensError
from faultlens.program.model import Program
from faultlens.rankers.bnpdg.graphs import functions_graph
from faultlens.rankers.bnpdg.network import learn
from faultlens.rankers.bnpdg.pgmpy_engine import to_pgmpy
from faultlens.rankers.bnpdg.states import Label, Node
from faultlens.rankers.evidence import Evidence


def network_as_bif(root: Path, settings: Settings) -> str:
    """The network of the functions that the failing tests ran, with tables from passing runs."""
    run = current_run(root, settings)
    if run is None:
        raise FaultlensError("No run is stored here yet. Run the tests first.", "no-run")
    evidence = Evidence.of(run, parameters_for(root, settings))
    if not evidence.failing or not len(evidence.candidates):
        message = "The network covers the code that failing tests ran, and there is none."
        raise FaultlensError(message, "no-failures")
    graph = functions_graph(evidence)
    network = learn(graph, range(len(graph.nodes))).network
    names = _distinct([_node_name(run.program, node) for node in graph.nodes])
    states = [
        _distinct([_state_name(run.program, label) for label in node.labels])
        for node in graph.nodes
    ]
    model = to_pgmpy(network, dict(enumerate(names)), dict(enumerate(states)))
    model.name = "bnpdg"
    from pgmpy.readwrite import BIFWriter

    return str(BIFWriter(model))


def _node_name(program: Program, node: Node) -> str:
    place = f"{program.file(node.statement).path}_{program.statements[node.statement].line}"
    return f"{node.role}_{place}{'_previous' if node.is_previous else ''}"


def _state_name(program: Program, label: Label) -> str:
    if isinstance(label, str):
        return {"⊥": "not_run", "T": "true", "F": "false"}.get(label, label)
    origins = (f"{name or 'call'}_{program.statements[source].line}" for name, source in label)
    return "_".join(("ran", *origins))


def _distinct(names: list[str]) -> list[str]:
    """BIF's names are ASCII words, and may not repeat."""
    taken: dict[str, None] = {}
    for index, name in enumerate(names):
        word = re.sub(r"\W", "_", name, flags=re.ASCII)
        while word in taken:
            word += f"_{index}"
        taken[word] = None
    return list(taken)
