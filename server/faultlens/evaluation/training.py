"""Training the fused ranker on labelled faults."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from faultlens.evaluation.cases import Case, Truth
from faultlens.program.model import Floats
from faultlens.rankers.fused.groups import GROUPS, measure
from faultlens.rankers.fused.model import Model, Weights
from faultlens.rankers.fused.study import Study

_COVERAGE = ("spectrum", "syntax", "traceback", "text")
_TRACES = (*_COVERAGE, "order", "bernoulli-graph", "bnpdg")
LEVELS = (
    (*_TRACES, "slices", "values", "trials"),
    (*_TRACES, "slices", "values"),
    _TRACES,
    _COVERAGE,
)
_SHRINKAGE = 6.0


class Example(NamedTuple):
    project: str
    truth: Truth
    signals: dict[str, dict[str, Floats]]  # By group.

    def matrix(self, names: Sequence[str]) -> NDArray[np.float32]:
        found = {name: v for group in self.signals.values() for name, v in group.items()}
        absent = np.zeros(len(self.truth.unit))
        return np.stack([found.get(name, absent) for name in names], axis=1, dtype=np.float32)


def example(case: Case) -> Example:
    study = Study(case.evidence)
    return Example(case.project, case.truth, {group: measure(study, group) for group in GROUPS})


def train(examples: Sequence[Example]) -> Model:
    return Model(1, tuple(fit(examples, groups) for groups in LEVELS))


def fit(examples: Sequence[Example], groups: Sequence[str]) -> Weights:
    """Maximize the probability that goes to faulty statements, with a Gaussian prior."""
    names = list(dict.fromkeys(n for e in examples for g in groups for n in e.signals[g]))
    usable = [e for e in examples if (e.truth.distance == 0).any()]
    matrices = [m - m.mean(axis=0) for m in (e.matrix(names) for e in usable)]
    spread = np.sqrt(np.mean([(m * m).mean(axis=0) for m in matrices], axis=0))
    scale = np.sqrt(np.maximum(spread, 0.05) / 0.3)
    signals = np.concatenate(matrices) / scale
    is_faulty = np.concatenate([(e.truth.distance == 0)[e.truth.unit] for e in usable])
    sizes = [len(matrix) for matrix in matrices]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = (signals @ weights.astype(np.float32)).astype(np.float64)
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[owner])
        total, faulty = np.add.reduceat(odds, starts), np.add.reduceat(odds * is_faulty, starts)
        errors = odds / total[owner] - odds * is_faulty / faulty[owner]
        value = np.log(total / faulty).sum() + _SHRINKAGE * weights @ weights / 2
        return float(value), errors.astype(np.float32) @ signals + _SHRINKAGE * weights

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x / scale
    return Weights(tuple(groups), dict(zip(names, best.round(3).tolist(), strict=True)))
