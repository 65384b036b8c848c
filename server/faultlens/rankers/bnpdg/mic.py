"""The maximal information coefficient (Eq. 5 to 7) of two variables with unordered states.

States have no order, so a grid's bins are any groups of states, not only runs of neighbours.
"""

from functools import cache

import numpy as np

from faultlens.program.model import Floats, Ints

# Up to this many states the search for the best grid is exact. Beyond, similar states merge first.
EXACT_STATES = 6


def contingency(first: Ints, second: Ints, weights: Floats | None = None) -> Floats:
    columns = int(second.max(initial=0)) + 1
    rows = int(first.max(initial=0)) + 1
    cells = np.bincount(first * columns + second, weights, rows * columns)
    return cells.reshape(rows, columns).astype(float)


def mic(counts: Floats) -> float:
    """The MIC of a contingency table, whose sum is the sample size n."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return 0.0
    size = float(counts.sum())
    most_cells = int(max(size**0.6, 4))  # B(n)
    joint = counts / size
    if min(joint.shape) == 2 and joint.size <= most_cells:
        return _bounded(_information(joint) / np.log(2))
    joint = _merge_rows(_merge_rows(joint).T).T if max(joint.shape) > EXACT_STATES else joint
    best = 0.0
    for table in (joint, joint.T):
        rows, columns = table.shape
        # Refining a grid never loses information, so the longer side is as fine as B allows.
        for x in range(2, min(rows, columns, int(most_cells**0.5)) + 1):
            y = min(columns, most_cells // x)
            grids = (_groupings(rows, x) @ table)[:, None] @ _groupings(columns, y).mT
            best = max(best, _information(grids).max() / np.log(x))  # Eq. 5 and 6
    return _bounded(best)  # Eq. 7


def _bounded(value: float | Floats) -> float:
    # Rounded, so that equal values compare equal however the states were numbered.
    return min(max(round(float(value), 12), 0.0), 1.0)


def _information(joint: Floats) -> Floats:
    """The mutual information of the last two axes (Eq. 3)."""
    entropies = _surprise(joint.sum(-1)).sum(-1) + _surprise(joint.sum(-2)).sum(-1)
    information: Floats = entropies - _surprise(joint).sum((-1, -2))
    return information


def _surprise(probability: Floats) -> Floats:
    return -probability * np.log(np.maximum(probability, 1e-300))


@cache
def _groupings(states: int, groups: int) -> Floats:
    """Every way to put the states into just so many groups, as matrices of 0 and 1."""
    ways = [[0]]
    for _ in range(states - 1):
        ways = [[*way, group] for way in ways for group in range(min(max(way) + 2, groups))]
    chosen = np.array([way for way in ways if max(way) == groups - 1])
    return (chosen[:, None, :] == np.arange(groups)[:, None]).astype(float)


def _merge_rows(joint: Floats) -> Floats:
    """Join the two rows that tell least apart, until an exact search is affordable."""
    joint = joint[np.lexsort((*np.sort(joint, axis=1).T, joint.sum(axis=1).round(12)))]
    while len(joint) > EXACT_STATES:
        pairs = joint[:, None] + joint
        spread = _surprise(pairs).sum(-1) - _surprise(pairs.sum(-1))
        loss = spread - (spread.diagonal()[:, None] + spread.diagonal()) / 2
        np.fill_diagonal(loss, np.inf)
        kept, merged = divmod(int(loss.round(12).argmin()), len(joint))
        joint[kept] += joint[merged]
        joint = np.delete(joint, merged, axis=0)
    return joint
