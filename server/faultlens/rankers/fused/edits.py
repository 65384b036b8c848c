"""Most failures in an editor follow an edit."""

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.fused.signals.experiments import trials_of
from faultlens.rankers.fused.study import Study

_ODDS = 4.0  # That the fault is in the edited code, before any other evidence.
_MOST = 0.7  # The edits take no more than this, so that a fault elsewhere stays in view.
_MOST_IF_UNDOING_MENDS = 0.9


def with_edit_prior(study: Study, probabilities: Floats) -> Floats:
    edited = study.highest(study.evidence.run.edited) > 0
    undone = [trial for trial in trials_of(study) if trial.operator == "undo"]
    mends = study.highest([t.statement for t in undone if t.outcome == "passed"]) > 0
    cleared = study.highest([t.statement for t in undone if t.outcome == "same"]) > 0
    suspected = mends if mends.any() else edited & ~cleared
    # Trials cannot change every constant, and then it is the readers that they point at.
    untried = suspected & study.is_outside_functions
    if untried.any():
        probabilities = np.maximum(probabilities, untried * study.feeding(probabilities))
        probabilities /= probabilities.sum()
    share = float(probabilities[suspected].sum())
    if not 0 < share < 1 or suspected.all():
        return probabilities
    boosted = share * _ODDS * study.size / suspected.sum()
    wanted = _MOST_IF_UNDOING_MENDS if mends.any() else min(boosted / (boosted + 1 - share), _MOST)
    wanted = max(wanted, share)
    return probabilities * np.where(suspected, wanted / share, (1 - wanted) / (1 - share))
