"""Which tests run a statement, and which way they take its branch."""

import numpy as np

from faultlens.program.model import EXIT, Floats, ints
from faultlens.rankers.fused.study import Signals, Study, averaged, log_rank
from faultlens.traces.model import TestRun


def spectrum(study: Study) -> Signals:
    evidence, ochiai = study.evidence, study.ochiai
    passed = evidence.passed_by[evidence.candidates]
    failed = evidence.failed_by[evidence.candidates] / len(evidence.failing)
    relative = ochiai / ochiai.max()
    _, block, sizes = np.unique(
        np.stack([study.function, passed, failed]), axis=1, return_inverse=True, return_counts=True
    )
    with_branches = np.maximum(ochiai, _branch_ochiai(study))
    return {
        "ochiai": relative,
        "ochiai rank": log_rank(ochiai),
        "few passing tests": -np.log1p(passed),
        "no passing test": passed == 0,
        "share of failing tests": failed,
        "all failing tests": failed == 1,
        "few statements run with it": -np.log(sizes[block]),
        "function's best ochiai": study.in_function(relative),
        "function's worst ochiai": -study.in_function(-relative),
        "branch ochiai": with_branches / with_branches.max(),
        "branch ochiai rank": log_rank(with_branches),
        "ochiai before": study.before(relative),
        "failing tests take every way on": study.each(lambda i: _takes_every_way(study, i)),
        **averaged(_near(study, index) for index in study.sample),
    }


def _near(study: Study, failing: int) -> Signals:
    neighbours = study.neighbours
    similarity = neighbours.similarity(failing)
    file = study.evidence.failing[failing].name.partition("::")[0] + "::"
    same_file = np.array([test.name.startswith(file) for test in study.evidence.passing], float)
    alike = (similarity / max(similarity.max(initial=0), 1e-9)) ** 4
    in_file = neighbours.weight_on(same_file)
    elsewhere = study.evidence.passed_by[study.evidence.candidates] - in_file
    return {
        "few similar passing tests": -neighbours.weight_on(alike) / max(alike.sum(), 1),
        "few passing tests in other files": -np.log1p(elsewhere),
    }


def _branch_ochiai(study: Study) -> Floats:
    def takers(tests: tuple[TestRun, ...]) -> Floats:
        taken = np.concatenate([ints(), *(test.trace.branches for test in tests)])
        counts = np.bincount(taken, minlength=2 * len(study.program)).reshape(-1, 2)
        return counts[study.evidence.candidates].astype(np.float64)

    failed, passed = takers(study.evidence.failing), takers(study.evidence.passing)
    scores = failed / np.sqrt(len(study.evidence.failing) * np.maximum(failed + passed, 1))
    return np.asarray(scores.max(axis=1))


def _takes_every_way(study: Study, index: int) -> bool:
    return all(
        s == EXIT or study.position[s] >= 0 for s in study.program.successors(study.ids[index])
    )
