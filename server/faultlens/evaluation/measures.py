"""How good a ranking is. Every measure is its mean over all orders of tied statements."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from faultlens.evaluation.cases import Truth
from faultlens.program.model import Floats

RANK_BASE = 1.5  # a
DISTANCE_BASE = 10  # b
DEPTH = 100  # K

# The sum of the discounts of the first 0, 1, ... K ranks. Ranks start at 0.
_DISCOUNTS = np.cumsum([0, *(np.log(RANK_BASE) / np.log(np.arange(DEPTH) + RANK_BASE))])


@dataclass(frozen=True)
class Standing:
    """Where the best-ranked of some wanted units stands."""

    above: int
    tied: int  # Itself included.
    wanted: int  # Of the tied ones. 0 if the ranking holds none.

    def chance_within(self, rank: int) -> float:
        draws = min(max(rank - self.above, 0), self.tied)
        if draws > self.tied - self.wanted:
            return 1.0
        # The chance that all of the wanted ones fall after the draws.
        return 1 - comb(self.tied - draws, self.wanted) / comb(self.tied, self.wanted)

    @property
    def examined(self) -> float:
        return self.above + (self.tied + 1) / (self.wanted + 1) if self.wanted else self.tied


@dataclass(frozen=True, eq=False)
class Outcome:
    """One ranking of one case."""

    truth: Truth
    scores: Floats  # For each unit; -inf where the ranker gave no answer.

    @property
    def is_answer(self) -> bool:
        return bool((self.scores > -np.inf).any())

    def standing(self, distance: float = 0) -> Standing:
        found = self.scores[(self.truth.distance <= distance) & (self.scores > -np.inf)]
        if not len(found):
            return Standing(0, 0, 0)
        best = found.max()
        counts = (self.scores > best, self.scores == best, found == best)
        return Standing(*(int(mask.sum()) for mask in counts))

    def success(self, rank: int, distance: float = 0) -> float:
        """The chance that one of the first `rank` units is within `distance` lines of a fault."""
        return self.standing(distance).chance_within(rank)

    def search(self) -> Standing:
        """The fault's standing if what the ranking leaves out is examined last, in any order."""
        if (standing := self.standing()).wanted:
            return standing
        ranked = int((self.scores > -np.inf).sum())
        faulty = self.truth.unreached + int((self.truth.distance == 0).sum())
        rest = self.truth.total - ranked
        return Standing(ranked, rest, faulty) if faulty else Standing(0, self.truth.total, 0)

    @property
    def exam(self) -> float:
        """The percentage of the program that is examined to find a fault (Yu et al., Eq. 11)."""
        return 100 * self.search().examined / max(self.truth.total, 1)

    def found_within(self, percent: float) -> float:
        """The chance that the exam score is at most `percent`."""
        return self.search().chance_within(int(self.truth.total * percent / 100))

    @property
    def ndcg(self) -> float:
        return ndcg(self.scores, normalised_gains(self.truth)) if self.is_answer else 0.0


def normalised_gains(truth: Truth) -> Floats:
    """Each unit's gain, 1 / log_b(dist + b), over the DCG* of the best order of the units."""
    gains = np.log(DISTANCE_BASE) / np.log(truth.distance + DISTANCE_BASE)
    best = np.sort(gains)[::-1][:DEPTH]
    ideal = best @ np.diff(_DISCOUNTS)[: len(best)]
    normalised: Floats = gains / (ideal or 1)
    return normalised


def ndcg(scores: Floats, gains: Floats) -> float:
    """Eq. 4 of the Bernoulli graph paper, from `normalised_gains`."""
    ordered = np.sort(scores)
    useful = gains.nonzero()[0]
    above = len(scores) - ordered.searchsorted(scores[useful], side="right")
    through = len(scores) - ordered.searchsorted(scores[useful])
    discounts = _DISCOUNTS.take(through, mode="clip") - _DISCOUNTS.take(above, mode="clip")
    return float(gains[useful] @ (discounts / (through - above)))


def paired_t_test(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The one-sided p-value for `first` being the greater; None if the pairs cannot tell."""
    from scipy.stats import ttest_rel

    if len(first) < 2 or np.ptp(np.subtract(first, second)) < 1e-12:
        return None
    return float(ttest_rel(first, second, alternative="greater").pvalue)


def cohens_d(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The difference of the means over the pooled deviation (Yu et al., Eq. 13 and 14)."""
    if len(first) + len(second) < 3:
        return None
    squares = len(first) * np.var(first) + len(second) * np.var(second)
    pooled = np.sqrt(squares / (len(first) + len(second) - 2))
    return float((np.mean(first) - np.mean(second)) / pooled) if pooled > 1e-12 else None
