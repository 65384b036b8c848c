"""How much each passing test resembles a failing one."""

from typing import NamedTuple

import numpy as np

from faultlens.program.model import Floats, Ints, Mask, ints
from faultlens.rankers.evidence import Evidence, in_blocks
from faultlens.rankers.sample import once_per_evidence


class _Block(NamedTuple):
    tests: slice
    pairs: Ints  # The candidates that each test ran, test after test.
    counts: Ints


class Neighbours:
    """Which passing tests ran which candidates. Both are given by their indexes."""

    def __init__(self, evidence: Evidence) -> None:
        self._size, self._failing = len(evidence.candidates), evidence.failing_coverage
        self._passed_by = evidence.passed_by[evidence.candidates]
        self._names = [test.name for test in evidence.passing]
        self.position = np.full(len(evidence.program), -1, dtype=np.int32)
        self.position[evidence.candidates] = np.arange(len(evidence.candidates))
        self._sizes = ints(map(len, evidence.passing_coverage))
        self._blocks = [self._block(*block) for block in in_blocks(evidence.passing_coverage)]
        self._similarity: dict[int, Floats] = {}

    def among(self, covered: Ints) -> Mask:
        """For each candidate, whether it is one of some statements."""
        ran = np.zeros(self._size + 1, dtype=np.bool_)
        ran[self.position[covered]] = True
        return ran[:-1]

    def similarity(self, failing: int) -> Floats:
        """For each passing test, a Jaccard index in which rarely run statements weigh more."""
        if failing not in self._similarity:
            total = len(self._sizes)
            rarity = np.log((total + 2) / (self._passed_by + 1))
            weights = rarity * self.among(self._failing[failing])
            shared, extra = np.zeros(total), self._sizes.astype(np.float64)
            for tests, pairs, counts in self._blocks:
                of_pairs = weights.take(pairs)
                shared[tests] = _sums(of_pairs, counts)
                extra[tests] -= _sums(of_pairs > 0, counts)
            self._similarity[failing] = shared / (weights.sum() + extra * rarity.mean() / 2 + 1e-9)
        return self._similarity[failing]

    def nearest(self, failing: int) -> Ints:
        """The passing tests' indexes, the most similar first; among equals, by name."""
        names = np.array(self._names, dtype=np.str_)
        return np.lexsort((names, -self.similarity(failing))).astype(np.int32)

    def weight_on(self, weights: Floats) -> Floats:
        """For each candidate, the sum of the weights of the passing tests that ran it."""
        sums = np.zeros(self._size)
        for tests, pairs, counts in self._blocks:
            if weights[tests].any():
                sums += np.bincount(pairs, np.repeat(weights[tests], counts), self._size)
        return sums

    def _block(self, tests: slice, statements: Ints) -> _Block:
        positions = self.position.take(statements)
        is_candidate = positions >= 0
        counts = _sums(is_candidate, self._sizes[tests]).astype(np.int32)
        return _Block(tests, positions[is_candidate], counts)


def _sums(values: Floats | Mask, lengths: Ints) -> Floats:
    """The sum of each stretch of values."""
    sums = np.zeros(len(lengths))
    sums[lengths > 0] = np.add.reduceat(values, (np.cumsum(lengths) - lengths)[lengths > 0])
    return sums


neighbours_of = once_per_evidence(Neighbours)
