"""Inference over "this value is correct", on the dynamic dependence graph.

A wrong input makes a wrong result, unless the operation loses information, as a comparison does.
With one fault, a statement is likely if an error there would reach the failed check, and would not
have reached the checks that passed. Each step is judged by its likeliest path to a check.
"""

import numpy as np

from faultlens.program.model import Floats, Ints
from faultlens.rankers.fused.study import Signals, Study
from faultlens.traces.slices import Slices

_UNSEEN_PATH = 0.05  # Errors also travel through what was not traced, and through missing code.
_NOTICED = 0.3  # How much one passing check clears what reaches it.


def correctness(study: Study) -> Signals:
    if not study.slices:
        return {}
    failing = study.slices.values()
    reach = np.mean([_reach(study, s, np.array([s.deep.failed_step])) for s in failing], axis=0)
    earlier = sum((_reach(study, s, s.passed_checks) for s in failing), np.zeros(study.size))
    passing = (Slices(study.program, test.deep) for test in study.evidence.passing if test.deep)
    cleared = sum((_reach(study, s, s.passed_checks) for s in passing), earlier)
    return {
        "an error would reach the check": reach,
        "an error would miss the test's earlier checks": -np.log1p(earlier),
        "an error would explain all checks": np.log(reach + _UNSEEN_PATH) - _NOTICED * cleared,
    }


def _reach(study: Study, slices: Slices, checks: Ints) -> Floats:
    return study.at_steps(slices.deep, slices.chance_to_reach(checks))
