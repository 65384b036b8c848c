"""Formulas over how many failing and passing tests ran a statement."""

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.evidence import Evidence, Scores


def tarantula(evidence: Evidence) -> Scores:
    failed, passed = _counts(evidence)
    failed_share = failed / len(evidence.failing)
    passed_share = passed / max(len(evidence.passing), 1)
    return _scores(evidence, failed_share / (passed_share + failed_share))  # Yu et al., Eq. 12


def ochiai(evidence: Evidence) -> Scores:
    failed, passed = _counts(evidence)
    return _scores(evidence, failed / np.sqrt(len(evidence.failing) * (failed + passed)))


def dstar(evidence: Evidence) -> Scores:
    failed, passed = _counts(evidence)
    against = passed + len(evidence.failing) - failed
    # With nothing against it a statement scores infinity; a half keeps it first, and finite.
    return _scores(evidence, failed**2 / np.maximum(against, 0.5))


def describe_spectrum(evidence: Evidence, statement: int) -> str:
    failed, passed = int(evidence.failed_by[statement]), int(evidence.passed_by[statement])
    total = len(evidence.failing)
    failing = "the failing test" if total == 1 else f"{failed} of {total} failing tests"
    passing = f"{passed} of {len(evidence.passing)} passing tests" if passed else "no passing test"
    return f"Run by {failing} and {passing}"


def _counts(evidence: Evidence) -> tuple[Floats, Floats]:
    failed, passed = evidence.failed_by, evidence.passed_by
    return failed[evidence.candidates].astype(float), passed[evidence.candidates].astype(float)


def _scores(evidence: Evidence, values: Floats) -> Scores:
    return Scores(values, lambda statement: describe_spectrum(evidence, statement))
