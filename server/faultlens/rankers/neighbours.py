"""How much each passing test resembles a failing one."""

import numpy as np

from faultlens.program.model import Floats, Ints, Mask, ints
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.sample import once_per_evidence


class Neighbours:
    """Which passing tests ran which candidates. Both are given by their indexes."""

    def __init__(self, evidence: Evidence) -> None:
        self._size, self._failing = len(evidence.candidates), evidence.failing_coverage
        self._passed_by = evidence.passed_by[evidence.candidates]
        self._names = [test.name for test in evidence.passing]
        self.position = np.full(len(evidence.program), -1, dtype=np.int32)
        self.position[evidence.candidates] = np.arange(len(evidence.candidates))
        coverage = evidence.passing_coverage
        self._sizes = ints(map(len, coverage))
        positions = self.position.take(np.concatenate([ints(), *coverage]))
        is_candidate = positions >= 0
        self._candidates = positions[is_candidate]
        self._counts = _sums(is_candidate, self._sizes).astype(np.int32)
        self._similarity: dict[int, Floats] = {}

    def runners(self, candidate: int) -> Ints:
        """The indexes of the passing tests that ran a candidate."""
        pairs = np.flatnonzero(self._candidates == candidate)
        return np.cumsum(self._counts).searchsorted(pairs, side="right").astype(np.int32)

    def ran(self, failing: int) -> Mask:
        """For each candidate, whether a failing test, given by its index, ran it."""
        ran = np.zeros(self._size + 1, dtype=np.bool_)
        ran[self.position[self._failing[failing]]] = True
        return ran[:-1]

    def similarity(self, failing: int) -> Floats:
        """For each passing test, a Jaccard index in which rarely run statements weigh more."""
        if failing not in self._similarity:
            total = len(self._sizes)
            rarity = np.log((total + 2) / (self._passed_by + 1))
            weights = rarity * self.ran(failing)
            of_pairs = weights.take(self._candidates)
            shared = _sums(of_pairs, self._counts)
            extra = self._sizes - _sums(of_pairs > 0, self._counts)
            self._similarity[failing] = shared / (weights.sum() + extra * rarity.mean() / 2 + 1e-9)
        return self._similarity[failing]

    def nearest(self, failing: int) -> Ints:
        """The passing tests' indexes, the most similar first; among equals, by name."""
        names = np.array(self._names, dtype=np.str_)
        return np.lexsort((names, -self.similarity(failing))).astype(np.int32)

    def weight_on(self, weights: Floats) -> Floats:
        """For each candidate, the sum of the weights of the passing tests that ran it."""
        of_pairs = np.repeat(weights, self._counts)
        return np.bincount(self._candidates, of_pairs, self._size).astype(np.float64)


def _sums(values: Floats | Mask, lengths: Ints) -> Floats:
    """The sum of each stretch of values."""
    sums = np.zeros(len(lengths))
    sums[lengths > 0] = np.add.reduceat(values, (np.cumsum(lengths) - lengths)[lengths > 0])
    return sums


neighbours_of = once_per_evidence(Neighbours)
