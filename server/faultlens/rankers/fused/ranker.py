"""The fused ranker: every signal, weighed into a probability for each statement."""

from collections.abc import Iterable

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.evidence import Evidence, Scores
from faultlens.rankers.fused.edits import with_edit_prior
from faultlens.rankers.fused.groups import GROUPS, measure
from faultlens.rankers.fused.reasons import Reasons
from faultlens.rankers.fused.study import Study

_LOW_CONFIDENCE = 0.3  # For the five best together.
_SLOW_GROUPS = ("bnpdg", "bernoulli-graph")


def fused(evidence: Evidence) -> Scores:
    study = Study(evidence)
    signals = _signals(study, GROUPS)
    probabilities = _probabilities(study, signals, signals)
    notes = []
    if np.sort(probabilities)[-5:].sum() < _LOW_CONFIDENCE:
        notes.append("Confidence is low: the evidence does not single out a few statements.")
    reasons = Reasons(study, {n: v for group in signals.values() for n, v in group.items()})
    return Scores(probabilities, reasons.headline, tuple(notes), True, reasons.details)


def promise(study: Study) -> Floats:
    """A quicker estimate of the same probabilities, for deciding where to look next."""
    signals = _signals(study, (group for group in GROUPS if group not in _SLOW_GROUPS))
    return _probabilities(study, signals, [*signals, *_SLOW_GROUPS])


def _signals(study: Study, groups: Iterable[str]) -> dict[str, dict[str, Floats]]:
    return {group: found for group in groups if (found := measure(study, group))}


def _probabilities(
    study: Study, signals: dict[str, dict[str, Floats]], groups: Iterable[str]
) -> Floats:
    weights = study.evidence.model.weights_for(set(groups)).signals
    total = np.zeros(study.size)
    for group in signals.values():
        for name, values in group.items():
            total += weights.get(name, 0) * values
    odds = np.exp(total - total.max())
    return with_edit_prior(study, odds / odds.sum())
