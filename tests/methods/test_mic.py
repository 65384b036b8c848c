from itertools import product

import numpy as np
import pytest
from scipy.stats import entropy

from faultlens.rankers.bnpdg.mic import contingency, mic


def test_values_by_hand():
    assert mic(np.array([[50.0, 0], [0, 50]])) == 1
    assert mic(np.array([[10.0, 30], [15, 45]])) == 0
    assert mic(np.array([[7.0, 3]])) == 0
    # Skew caps it at the entropy: H(0.1) = 0.469 bits.
    assert mic(np.array([[90.0, 0], [0, 10]])) == pytest.approx(0.4690, abs=1e-4)
    # 1 - H(0.2)
    assert mic(np.array([[40.0, 10], [10, 40]])) == pytest.approx(0.2781, abs=1e-4)


def test_the_sample_size_bounds_the_grid():
    # With 6 points only 2 by 2 cells are allowed, which gives H(1/3). With 60, 3 by 3.
    assert mic(2 * np.eye(3)) == pytest.approx(0.9183, abs=1e-4)
    assert mic(20 * np.eye(3)) == 1


def test_contingency_weighs_rows():
    table = contingency(np.array([0, 1, 1]), np.array([2, 0, 0]), np.array([1, 0.5, 0.25]))
    assert table.tolist() == [[0, 0, 1], [0.75, 0, 0]]


@pytest.mark.parametrize("seed", range(12))
def test_it_is_the_best_of_all_grids(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(0, 2 + seed, (3, 4)).astype(float) + np.eye(3, 4)
    best = 0
    for rows, columns in product(product(range(3), repeat=3), product(range(4), repeat=4)):
        x, y = len(set(rows)), len(set(columns))
        is_first_numbering = rows[0] == columns[0] == 0 and (max(rows), max(columns)) == (
            x - 1,
            y - 1,
        )
        if is_first_numbering and min(x, y) > 1 and x * y <= max(counts.sum() ** 0.6, 4):
            grid = np.eye(3)[list(rows)].T @ counts @ np.eye(4)[list(columns)]
            information = entropy(grid.sum(0)) + entropy(grid.sum(1)) - entropy(grid.ravel())
            best = max(best, information / np.log(min(x, y)))
    assert mic(counts) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(40))
def test_the_numbering_of_states_makes_no_difference(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(2, 13, 2)
    counts = (random.integers(0, 9, shape) * (random.random(shape) < 0.5)).astype(float)
    shuffled = counts[random.permutation(shape[0])][:, random.permutation(shape[1])]
    assert mic(shuffled) == pytest.approx(mic(counts), abs=1e-9)
