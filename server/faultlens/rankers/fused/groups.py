"""The groups of signals."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from faultlens.errors import MissingEvidenceError
from faultlens.program.model import Floats
from faultlens.rankers.fused.signals import papers
from faultlens.rankers.fused.signals.correctness import correctness
from faultlens.rankers.fused.signals.dependence import dependence
from faultlens.rankers.fused.signals.experiments import experiments
from faultlens.rankers.fused.signals.order import order
from faultlens.rankers.fused.signals.spectrum import spectrum
from faultlens.rankers.fused.signals.stack import stack
from faultlens.rankers.fused.signals.syntax import syntax
from faultlens.rankers.fused.signals.text import text
from faultlens.rankers.fused.signals.values import values
from faultlens.rankers.fused.study import Signals, Study

GROUPS: dict[str, Callable[[Study], Signals]] = {
    "spectrum": spectrum,
    "syntax": syntax,
    "traceback": stack,
    "text": text,
    "order": order,
    "bernoulli-graph": papers.graph_model,
    "bnpdg": papers.network,
    "slices": dependence,
    "correctness": correctness,
    "values": values,
    "trials": experiments,
}
# In the other groups, a higher value is never less suspicious.
EITHER_WAY = frozenset({"syntax"})


def measure(study: Study, group: str) -> dict[str, Floats]:
    """A group's signals; none if its evidence is missing."""
    with suppress(MissingEvidenceError):
        return {name: np.asarray(found, np.float64) for name, found in GROUPS[group](study).items()}
    return {}
