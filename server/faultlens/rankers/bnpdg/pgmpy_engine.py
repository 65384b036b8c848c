"""A learned network as a pgmpy model. pgmpy is an extra, and is imported only when it is used."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from faultlens.errors import FaultlensError
from faultlens.program.model import Floats
from faultlens.rankers.bnpdg.junction import BayesianNetwork, Findings


def to_pgmpy(
    network: BayesianNetwork,
    names: Mapping[int, str] | None = None,
    states: Mapping[int, Sequence[str]] | None = None,
) -> Any:
    """A `DiscreteBayesianNetwork`. Variables and states that are not given names keep numbers."""
    if find_spec("pgmpy") is None:
        message = "This needs pgmpy. Install Faultlens with its `pgmpy` extra."
        raise FaultlensError(message, "no-pgmpy")
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    name: Mapping[int, object] = names or {variable: variable for variable in network.tables}
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(name[variable] for variable in sorted(network.tables))
    for variable, table in sorted(network.tables.items()):
        parents = network.parents[variable]
        model.add_edges_from([(name[parent], name[variable]) for parent in parents])
        model.add_cpds(
            TabularCPD(
                name[variable],
                table.shape[-1],
                table.reshape(-1, table.shape[-1]).T,
                evidence=[name[parent] for parent in parents],
                evidence_card=table.shape[:-1],
                state_names={name[v]: list(states[v]) for v in (variable, *parents) if states},
            )
        )
    return model


def posteriors(
    network: BayesianNetwork, queried: Collection[int], cases: Sequence[Findings]
) -> dict[int, Floats]:
    """What `junction.posteriors` gives, by pgmpy's exact variable elimination."""
    model = to_pgmpy(network)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # About its own imports.
        from pgmpy.inference import VariableElimination

    engine = VariableElimination(model)

    def query(variable: int, findings: Findings) -> Any:
        if variable in findings:
            return np.eye(network.tables[variable].shape[-1])[findings[variable]]
        return engine.query([variable], dict(findings), show_progress=False).values

    return {variable: np.array([query(variable, case) for case in cases]) for variable in queried}
