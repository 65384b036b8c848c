"""Cause transitions (Cleve and Zeller), from the trials that swap in a passing run's value.

A variable is a *cause* at a statement if the test passes when it takes the passing value there.
Where one variable stops being the cause and another starts, the failure was handed on.
"""

import numpy as np

from faultlens.errors import MissingEvidenceError
from faultlens.rankers.evidence import Evidence, Scores
from faultlens.rankers.fused.signals.experiments import trials_of
from faultlens.rankers.fused.study import Study
from faultlens.traces.depth import Trial


def cause_transitions(evidence: Evidence) -> Scores:
    study = Study(evidence)
    swaps = [trial for trial in trials_of(study) if trial.kind == "value"]
    if not swaps:
        raise MissingEvidenceError(
            "cause-transitions needs trials with values from a passing test, and this run has "
            "none. Run the tests with this ranker and a budget above 0."
        )
    causes = [t for t in swaps if t.outcome in ("passed", "later") or t.closer > 0]
    if not causes:
        raise MissingEvidenceError(
            f"cause-transitions found no cause: none of {len(swaps)} values from passing tests "
            "brought the failing test nearer to passing. Choose another ranker."
        )
    steps = next(t.trace.steps for t in evidence.failing if t.name == causes[0].test)
    time = np.arange(len(steps))
    last = study.highest(steps, time, floor=-np.inf)
    causes.sort(key=lambda trial: (last[study.position[trial.statement]], trial.description))

    transitions: dict[int, str] = {}
    for before, cause in zip([None, *causes], causes, strict=False):
        if before is None:
            transitions[cause.statement] = f"{_variable(cause)} first causes the failure here"
        elif _variable(before) != _variable(cause):
            passing = f"The cause passes from {_variable(before)} to {_variable(cause)} here"
            transitions.setdefault(cause.statement, passing)
    moments = last[study.position[list(transitions)]]
    # The others follow by how near in time they ran to a transition; earlier transitions first.
    gaps = np.min(
        [np.abs(np.where(np.isfinite(last), last, -len(steps)) - m) for m in moments], axis=0
    )
    values = 1 / (2 + gaps)
    values[study.position[list(transitions)]] = 1 + 1 / np.arange(1, len(transitions) + 1)
    return Scores(
        values, lambda s: transitions.get(s, "Ranked by its nearness to a cause transition")
    )


def _variable(trial: Trial) -> str:
    return f"`{trial.variable}`"
