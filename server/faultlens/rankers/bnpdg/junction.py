"""Exact inference by junction tree propagation, for several sets of evidence at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from math import prod

import numpy as np

from faultlens.program.model import Floats

Findings = Mapping[int, int]  # The observed state of some variables.


@dataclass(frozen=True, eq=False)
class BayesianNetwork:
    """Variables are numbers. A table's axes are the parents, in order, and then the variable."""

    parents: Mapping[int, Sequence[int]]
    tables: Mapping[int, Floats]  # No cell is 0.


Cliques = dict[int, list[int]]  # In elimination order: each variable, and its neighbours then.


def triangulate(
    parents: Mapping[int, Sequence[int]], sizes: Mapping[int, int], most_cells: float
) -> Cliques | None:
    """The tree's cliques, smallest first; None as soon as they are seen to need too many cells."""
    neighbours: dict[int, set[int]] = {variable: set() for variable in parents}
    for child, its_parents in parents.items():
        for member in (child, *its_parents):
            neighbours[member].update(its_parents, (child,))

    def cells(variable: int) -> int:
        around = neighbours[variable]
        return prod([sizes[v] for v in around]) if len(around) < 64 else 1 << 64

    current = {variable: cells(variable) for variable in neighbours}
    pending = [(size, variable) for variable, size in current.items()]
    heapify(pending)
    eliminated: dict[int, set[int]] = {}
    while pending:
        size, variable = heappop(pending)
        if variable in eliminated or size != current[variable]:
            continue
        if (most_cells := most_cells - size) < 0:
            return None
        eliminated[variable] = around = neighbours[variable] - {variable}
        for other in around:
            neighbours[other] |= around
            neighbours[other].discard(variable)
            current[other] = cells(other)
            heappush(pending, (current[other], other))
    turn = {variable: index for index, variable in enumerate(eliminated)}
    return {v: sorted(around, key=turn.__getitem__) for v, around in eliminated.items()}


def posteriors(
    network: BayesianNetwork, cliques: Cliques, cases: Sequence[Findings]
) -> dict[int, Floats]:
    """For each variable, its distribution in each case, one case to a row."""
    sizes = {variable: table.shape[-1] for variable, table in network.tables.items()}
    turn = {variable: index for index, variable in enumerate(cliques)}
    # A potential's axes are the cases, then its clique in elimination order. They are logarithms,
    # since a hub multiplies hundreds of messages.
    potentials: dict[int, Floats] = dict.fromkeys(cliques, np.zeros(1))

    def absorb(members: list[int], logarithms: Floats) -> None:
        home = members[0]
        shape = [sizes[v] if v in members else 1 for v in (home, *cliques[home])]
        potentials[home] = potentials[home] + logarithms.reshape(-1, *shape)

    for variable, table in network.tables.items():
        family = [*network.parents[variable], variable]
        axes = sorted(range(len(family)), key=lambda axis: turn[family[axis]])
        absorb([family[axis] for axis in axes], np.log(table).transpose(axes))
    for variable in sorted({variable for findings in cases for variable in findings}):
        allowed = np.zeros((len(cases), sizes[variable]))
        for row, findings in zip(allowed, cases, strict=True):
            if variable in findings:
                row[np.arange(len(row)) != findings[variable]] = -np.inf
        absorb([variable], allowed)

    for variable, separator in cliques.items():  # Collect.
        peak = potentials[variable].max(axis=1, keepdims=True)
        potential = np.exp(potentials[variable] - peak)
        total = potential.sum(axis=1, keepdims=True)
        potentials[variable] = potential / total
        if separator:
            absorb(separator, np.log(total) + peak)

    marginals = {}
    for variable, separator in reversed(cliques.items()):  # Distribute.
        belief = potentials[variable]
        if separator:
            above = (separator[0], *cliques[separator[0]])
            others = tuple(axis for axis, v in enumerate(above, start=1) if v not in separator)
            belief = belief * potentials[separator[0]].sum(axis=others)[:, None]
        potentials[variable] = belief
        marginal = belief.reshape(len(belief), sizes[variable], -1).sum(axis=2)
        marginals[variable] = marginal.repeat(len(cases) // len(marginal), axis=0)
    return marginals
