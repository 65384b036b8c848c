"""Rankers side by side on the same cases, as both papers' tables set them out."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import permutations
from statistics import fmean, median, stdev

import numpy as np
from msgspec import Struct

from faultlens.errors import MissingEvidenceError
from faultlens.evaluation.cases import Case
from faultlens.evaluation.measures import Outcome, cohens_d, paired_t_test
from faultlens.rankers.evidence import Ranker

CUTOFFS = (1, 3, 5, 10)
PERCENTS = (1, 10, 20, 30, 50)

Outcomes = Mapping[str, Sequence[Outcome]]  # For each ranker, one for each case.


class Summary(Struct, frozen=True, kw_only=True):
    """Means over the cases. Shares go from 0 to 1."""

    ranker: str
    unanswered: int  # The cases that lack what it needs. They count as misses.
    ndcg: float
    ndcg_error: float  # The standard error of the mean.
    top: dict[int, float]
    success: float  # Within the chosen rank and distance.
    exam: float  # In percent.
    median_exam: float
    found_within_percent: dict[int, float]


class Contrast(Struct, frozen=True, kw_only=True):
    ranker: str
    other: str
    ndcg_p: float | None  # Of the paired one-sided t-test that `ranker` is the better.
    ndcg_d: float | None
    exam_d: float | None  # Positive if `ranker` has less to examine.


class Comparison(Struct, frozen=True, kw_only=True):
    cases: int
    rank: int
    distance: int
    rankers: list[Summary]
    contrasts: list[Contrast]


def outcome_of(case: Case, ranker: Ranker) -> Outcome:
    scores = np.full(len(case.evidence.candidates), -np.inf)
    if len(scores):
        with suppress(MissingEvidenceError):
            scores = ranker(case.evidence).values
    return Outcome(case.truth, case.truth.unit_scores(scores))


def rank_cases(cases: Iterable[Case], rankers: Mapping[str, Ranker]) -> Outcomes:
    outcomes: dict[str, list[Outcome]] = {name: [] for name in rankers}
    for case in cases:
        for name, ranker in rankers.items():
            outcomes[name].append(outcome_of(case, ranker))
    return outcomes


def compare(outcomes: Outcomes, rank: int = 5, distance: int = 10) -> Comparison:
    ndcgs = {name: [outcome.ndcg for outcome in each] for name, each in outcomes.items()}
    exams = {name: [outcome.exam for outcome in each] for name, each in outcomes.items()}
    summaries = [
        Summary(
            ranker=name,
            unanswered=sum(not outcome.is_answer for outcome in each),
            ndcg=fmean(ndcgs[name]),
            ndcg_error=stdev(ndcgs[name]) / len(each) ** 0.5 if len(each) > 1 else 0.0,
            top={k: fmean(outcome.success(k) for outcome in each) for k in CUTOFFS},
            success=fmean(outcome.success(rank, distance) for outcome in each),
            exam=fmean(exams[name]),
            median_exam=median(exams[name]),
            found_within_percent={p: fmean(o.found_within(p) for o in each) for p in PERCENTS},
        )
        for name, each in outcomes.items()
    ]
    contrasts = [
        Contrast(
            ranker=name,
            other=other,
            ndcg_p=paired_t_test(ndcgs[name], ndcgs[other]),
            ndcg_d=cohens_d(ndcgs[name], ndcgs[other]),
            exam_d=cohens_d(exams[other], exams[name]),
        )
        for name, other in permutations(outcomes, 2)
    ]
    cases = len(next(iter(outcomes.values())))
    return Comparison(
        cases=cases, rank=rank, distance=distance, rankers=summaries, contrasts=contrasts
    )
