"""How much each passing test resembles a failing one."""

import numpy as np

from faultlens.program.model import Floats, Ints, Mask, ints
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.sample import once_per_evidence


class Neighbours:
    """Which passing tests ran which candidates, as parallel arrays of their indexes."""

    def __init__(self, evidence: Evidence) -> None:
        self._size, self._failing = len(evidence.candidates), evidence.failing_coverage
        self._passed_by = evidence.passed_by[evidence.candidates]
        self._names = [test.name for test in evidence.passing]
        self.position = np.full(len(evidence.program), -1, dtype=np.int32)
        self.position[evidence.candidates] = np.arange(len(evidence.candidates))
        coverage = evidence.passing_coverage
        self._sizes = ints(map(len, coverage))
        positions = self.position[np.concatenate([ints(), *coverage])]
        self.tests = np.repeat(np.arange(len(coverage), dtype=np.int32), self._sizes)[
            positions >= 0
        ]
        self.candidates = positions[positions >= 0]
        self._similarity: dict[int, Floats] = {}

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
            shared = np.bincount(self.tests, weights[self.candidates], total)
            extra = self._sizes - np.bincount(self.tests, weights[self.candidates] > 0, total)
            self._similarity[failing] = shared / (weights.sum() + extra * rarity.mean() / 2 + 1e-9)
        return self._similarity[failing]

    def nearest(self, failing: int) -> Ints:
        """The passing tests' indexes, the most similar first; among equals, by name."""
        names = np.array(self._names, dtype=np.str_)
        return np.lexsort((names, -self.similarity(failing))).astype(np.int32)

    def weight_on(self, weights: Floats) -> Floats:
        """For each candidate, the sum of the weights of the passing tests that ran it."""
        return np.bincount(self.candidates, weights[self.tests], self._size).astype(np.float64)


neighbours_of = once_per_evidence(Neighbours)
