"""Splits failing tests into groups that seem to have different causes.

A statement explains the failures among the tests that run it. The more passing tests run it too,
the more that explanation leaves to chance. Failures are split while that saves more than the price
of a second fault.
"""

from dataclasses import replace
from math import lgamma

import numpy as np

from faultlens.program.model import Floats, Ints, Mask
from faultlens.rankers.evidence import Evidence

_PRICE_OF_A_FAULT = 3.0  # In nats.
_MOST_GROUPS = 5
_MOST_SPLITS_TRIED = 200


def grouped(evidence: Evidence) -> list[Evidence]:
    """The evidence for each group, the largest first. Tests that ran no suspect are left out."""
    if len(evidence.failing) == 1 or not len(evidence.candidates):
        return [evidence] if len(evidence.candidates) else []
    ran = np.array([np.isin(evidence.candidates, each) for each in evidence.failing_coverage])
    passed = evidence.passed_by[evidence.candidates]
    # Statements that the same tests run need only their best representative.
    best_first = np.argsort(passed, kind="stable")
    _, firsts = np.unique(np.packbits(ran[:, best_first], axis=0), axis=1, return_index=True)
    kept = best_first[np.sort(firsts)]
    ran, passed = ran[:, kept], passed[kept]

    groups: list[Mask] = [np.asarray(ran.any(axis=1))]
    done: list[Mask] = []
    while groups:
        members = groups.pop()
        has_room = len(done) + len(groups) + 1 < _MOST_GROUPS
        part = _best_split(ran, passed, members) if has_room else None
        if part is None:
            done.append(members)
        else:
            groups += [members & ~part, part]
    if len(done) == 1 and done[0].all():
        return [evidence]
    parts = [tuple(evidence.failing[i] for i in np.flatnonzero(members)) for members in done]
    parts.sort(key=lambda tests: (-len(tests), min(test.name for test in tests)))
    return [replace(evidence, failing=tests) for tests in parts]


def _best_split(ran: Mask, passed: Ints, members: Mask) -> Mask | None:
    counts = ran[members].sum(axis=0)
    proper = np.flatnonzero((counts > 0) & (counts < members.sum()))
    promising = proper[
        np.argsort(-(counts**2 / np.maximum(counts + passed, 1))[proper], kind="stable")
    ]
    whole = _surprise(ran, passed, members)
    parts = [ran[:, statement] & members for statement in promising[:_MOST_SPLITS_TRIED]]
    if not parts or whole == np.inf:
        return next(iter(parts), None)
    costs: Floats = np.array(
        [_surprise(ran, passed, part) + _surprise(ran, passed, members & ~part) for part in parts]
    )
    return parts[int(costs.argmin())] if costs.min() + _PRICE_OF_A_FAULT < whole else None


def _surprise(ran: Mask, passed: Ints, members: Mask) -> float:
    """The log of the ways in which these tests could be the ones to fail, at the best statement."""
    shared = passed[ran[members].all(axis=0)]
    if not len(shared):
        return np.inf
    failures, passes = int(members.sum()), int(shared.min())
    return lgamma(failures + passes + 1) - lgamma(failures + 1) - lgamma(passes + 1)
