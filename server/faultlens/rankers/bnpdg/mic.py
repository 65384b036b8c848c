"""The maximal information coefficient (Eq. 5 to 7) of two variables with unordered states.

States have no order, so a grid's bins are any groups of states, not only runs of neighbours.
"""

from functools import cache

import numpy as np

from faultlens.program.model import Floats, Ints

MOST_GRIDS = 1_000  # Of one shape. Up to this, which covers 5 by 5 states, every grid is tried.
STARTS, ROUNDS = 16, 3  # Of the search beyond.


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
    joint = _in_fixed_order(_in_fixed_order(joint).T)
    best, whole = 0.0, _information(joint)
    for x in range(2, min(*joint.shape, int(most_cells**0.5)) + 1):
        for table in (joint, joint.T):
            # Refining a grid never loses information. So the longer side is as fine as B allows,
            # and no grid tells more than the whole table.
            if best >= min(whole / np.log(x), 1) - 1e-13:
                return _bounded(best)
            rows, columns = table.shape
            y = min(columns, most_cells // x)
            if _ways(rows, x) * _ways(columns, y) <= MOST_GRIDS:
                grids = (_groupings(rows, x) @ table)[:, None] @ _groupings(columns, y).mT
            else:
                grids = _good_grids(table, x, y)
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
    logarithm: Floats = np.log(np.maximum(probability, 1e-300))
    return -probability * logarithm


@cache
def _ways(states: int, groups: int) -> int:
    """The Stirling number of the second kind."""
    if groups in (1, states):
        return 1
    return groups * _ways(states - 1, groups) + _ways(states - 1, groups - 1)


@cache
def _groupings(states: int, groups: int) -> Floats:
    """Every way to put the states into just so many groups, as matrices of 0 and 1."""
    ways = [[0]]
    for left in reversed(range(states - 1)):
        ways = [[*way, group] for way in ways for group in range(min(max(way) + 2, groups))]
        ways = [way for way in ways if max(way) + 1 + left >= groups]
    return np.eye(groups)[ways].mT


def _in_fixed_order(joint: Floats) -> Floats:
    """Order the rows by their content, so that a search does not depend on their numbering."""
    keys = (joint @ joint.sum(axis=0), *np.sort(joint, axis=1).T)
    return joint[np.lexsort(np.round(keys, 12))]


def _good_grids(joint: Floats, x: int, y: int) -> Floats:
    """From many starts, move each state in turn to the group where it gives most information."""
    random = np.random.default_rng(0)
    rows, columns = (
        np.eye(groups)[random.permuted(np.tile(np.arange(states) % groups, (STARTS, 1)), axis=1)]
        for states, groups in zip(joint.shape, (x, y), strict=True)
    )
    for _ in range(ROUNDS):
        if not _regroup(rows, joint @ columns) | _regroup(columns, joint.T @ rows):
            break
    grids: Floats = rows.mT @ joint @ columns
    return grids


def _regroup(membership: Floats, joint: Floats) -> bool:
    """One pass over the states, for all starts at once. Whether any state moved."""
    _, states, groups = membership.shape
    if states == groups:
        return False
    before, grids, choices = membership.copy(), membership.mT @ joint, np.eye(groups)
    for state in range(states):
        own = joint[:, state, None]
        grids -= membership[:, state, :, None] * own
        loss = _disorder(grids + own) - _disorder(grids)
        membership[:, state] = choices[loss.round(12).argmin(axis=1)]
        grids += membership[:, state, :, None] * own
    return bool((membership != before).any())


def _disorder(grids: Floats) -> Floats:
    """Each row's part in the conditional entropy of the columns."""
    disorder: Floats = _surprise(grids).sum(-1) - _surprise(grids.sum(-1))
    return disorder
