"""Fit a ranker's parameters to past revisions (the Bernoulli paper's Problem 1 and Eq. 5)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from math import lgamma, log
from statistics import fmean
from typing import Generic, TypeVar

import numpy as np
from msgspec import structs

from faultlens.evaluation.cases import Truth
from faultlens.evaluation.measures import ndcg, normalised_gains
from faultlens.program.model import Floats
from faultlens.rankers.bnpdg.suspicion import Suspicion
from faultlens.rankers.ngrams.counts import Fragments
from faultlens.rankers.ngrams.models import Model, multinomial_likelihood
from faultlens.rankers.parameters import Mixture

# The paper's regulariser and grids.
GAMMA_WEIGHT, GAMMA_SHAPE, GAMMA_SCALE = 0.0012, 1.1, 10.0  # C1, η_shape, η_scale
DIRICHLET_WEIGHT, CONCENTRATION = 0.03, 1.01  # C2, η_λ
UNITS = 100  # λ shares out this many, at least one to each n.
BETA_GRID, PHI_GRID, GAMMA_GRID = (
    [float(f"{value:.2g}") for value in np.geomspace(least, most, 30)]
    for least, most in ((0.01, 10), (0.0001, 5), (0.01, 20))
)
THRESHOLDS = (0.0, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5)
SWEEPS = 2

Counts = TypeVar("Counts")
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Revision(Generic[Counts]):
    """A case, cut down to the counts from which a ranker can score it under any parameters."""

    truth: Truth
    counts: Counts


@dataclass(frozen=True)
class Tuner(Generic[Counts, Value]):
    """How to score with a parameter's value, and how to find the best, given one to start from."""

    score: Callable[[Counts, Value], Floats]
    fit: Callable[[Sequence[Revision[Counts]], Value], Value]

    def quality(self, revision: Revision[Counts], value: Value) -> float:
        scores = revision.truth.unit_scores(self.score(revision.counts, value))
        return ndcg(scores, normalised_gains(revision.truth))

    def left_out(
        self, revisions: Sequence[Revision[Counts]], folds: Sequence[int], start: Value
    ) -> list[Value]:
        """For each revision, the value that fits the revisions of all other folds."""
        fitted = {
            fold: self.fit([r for r, f in zip(revisions, folds, strict=True) if f != fold], start)
            for fold in sorted(set(folds))
        }
        return [fitted[fold] for fold in folds]


def mixture_tuner(model: Model) -> Tuner[list[Fragments], Mixture]:
    return Tuner(model.score, lambda revisions, start: _fit_mixture(model, revisions, start))


def _fit_threshold(revisions: Sequence[Revision[Suspicion]], start: float) -> float:
    def quality(threshold: float) -> float:
        return fmean(threshold_tuner.quality(revision, threshold) for revision in revisions)

    return max((start, *THRESHOLDS), key=quality)


threshold_tuner: Tuner[Suspicion, float] = Tuner(Suspicion.scores, _fit_threshold)


def penalty(mixture: Mixture) -> float:
    """The first two terms of Eq. 5."""
    log_gamma = fmean(
        (GAMMA_SHAPE - 1) * log(value) - value / GAMMA_SCALE
        for value in (*mixture.alpha, *mixture.beta)
    ) - (lgamma(GAMMA_SHAPE) + GAMMA_SHAPE * log(GAMMA_SCALE))
    n = len(mixture.weights)
    log_dirichlet = (CONCENTRATION - 1) * sum(map(log, mixture.weights))
    log_dirichlet += lgamma(n * CONCENTRATION) - n * lgamma(CONCENTRATION)
    return -GAMMA_WEIGHT * log_gamma - DIRICHLET_WEIGHT * log_dirichlet


def _fit_mixture(
    model: Model, revisions: Sequence[Revision[list[Fragments]]], start: Mixture
) -> Mixture:
    """Minimise Eq. 5 on the paper's grid. It has 10^21 points, so go along one axis at a time."""
    joined = [_join([r.counts[n] for r in revisions]) for n in range(len(start.weights))]
    ends = np.cumsum([len(revision.truth.unit) for revision in revisions]).tolist()
    gains = [normalised_gains(revision.truth) for revision in revisions]

    @lru_cache(maxsize=2 * len(joined))
    def anomaly(n: int, alpha: float, beta: float) -> Floats:
        return model.anomaly(joined[n], alpha, beta)

    def loss(mixture: Mixture) -> float:
        parts = enumerate(zip(mixture.weights, mixture.alpha, mixture.beta, strict=True))
        scores = np.sum([weight * anomaly(n, *prior) for n, (weight, *prior) in parts], axis=0)
        return penalty(mixture) - fmean(
            ndcg(revision.truth.unit_scores(scores[end - len(revision.truth.unit) : end]), gain)
            for revision, end, gain in zip(revisions, ends, gains, strict=True)
        )

    is_multinomial = model.likelihood is multinomial_likelihood
    grids = {"alpha": BETA_GRID, "beta": BETA_GRID}
    if is_multinomial:
        grids = {"alpha": PHI_GRID, "beta": GAMMA_GRID}
    best = start
    for _ in range(SWEEPS):
        before = best
        for n in range(len(joined)):
            best = min((best, *_other_weights(best, n)), key=loss)
        for n in range(len(joined)):
            for name, grid in grids.items():
                best = min((best, *(_with(best, name, n, value) for value in grid)), key=loss)
        if best == before:
            break
    return best


def _with(mixture: Mixture, name: str, n: int, value: float) -> Mixture:
    values = getattr(mixture, name)
    return structs.replace(mixture, **{name: (*values[:n], value, *values[n + 1 :])})


def _other_weights(mixture: Mixture, n: int) -> Iterator[Mixture]:
    """Give one n more or fewer units, and share out the rest in their present proportions."""
    others = np.delete(mixture.weights, n)
    if not len(others):
        return
    for units in (1, 2, 4, 7, 10, 15, 20, 30, 40, 50, 60, 70, 80, 90, UNITS - len(others)):
        spare = UNITS - units - len(others)
        shares = 1 + np.diff(np.round(others.cumsum() / others.sum() * spare), prepend=0)
        weights = np.insert(shares, n, units) / UNITS
        yield structs.replace(mixture, weights=tuple(weights.tolist()))


def _join(parts: Sequence[Fragments]) -> Fragments:
    """The fragments of many revisions, as if they were of one."""
    columns = {
        field.name: np.concatenate([getattr(part, field.name) for part in parts])
        for field in fields(Fragments)
    }
    sizes = [int(part.candidate[-1]) + 1 for part in parts]
    offsets = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    columns["candidate"] += np.repeat(offsets, [len(part.candidate) for part in parts])
    return Fragments(**columns)
