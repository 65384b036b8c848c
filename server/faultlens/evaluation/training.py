"""Training the fused ranker on labelled faults."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from faultlens.evaluation.cases import Case, Truth
from faultlens.program.model import Floats
from faultlens.rankers.fused.groups import EITHER_WAY, GROUPS, measure
from faultlens.rankers.fused.model import Model, Weights
from faultlens.rankers.fused.study import Study

_COVERAGE = ("spectrum", "traceback", "text")
_TRACES = (*_COVERAGE, "order", "bernoulli-graph", "bnpdg")
_DEPTH = (*_TRACES, "syntax", "slices", "correctness", "values")
LEVELS = {
    "With trials": (*_DEPTH, "trials"),
    "Without trials": _DEPTH,
    "Budget 0": (*_TRACES, "syntax"),
    "Traces without syntax": _TRACES,
    "Coverage alone": _COVERAGE,
}
# The Gaussian prior. A signal that was designed to point one way is expected to count a little.
_ONE_WAY_MEAN, _ONE_WAY_PRECISION = 0.17, 30.0
_USUAL_SPREAD, _LEAST_SPREAD = 0.3, 0.05


class Example(NamedTuple):
    project: str
    truth: Truth
    signals: dict[str, dict[str, Floats]]  # By group.
    weight: float = 1.0

    def matrix(self, names: Sequence[str]) -> NDArray[np.float32]:
        found = {name: v for group in self.signals.values() for name, v in group.items()}
        absent = np.zeros(len(self.truth.unit))
        return np.stack([found.get(name, absent) for name in names], axis=1, dtype=np.float32)


def example(case: Case) -> Example:
    study = Study(case.evidence)
    return Example(case.project, case.truth, {group: measure(study, group) for group in GROUPS})


def train(examples: Sequence[Example], levels: Sequence[Sequence[str]] = ()) -> Model:
    return Model(1, tuple(fit(examples, groups) for groups in levels or LEVELS.values()))


def fit(
    examples: Sequence[Example], groups: Sequence[str], free_precision: float = 10.0
) -> Weights:
    """Maximize the probability that goes to faulty statements, under a Gaussian prior.

    The faults are few and the signals alike, so a signal may count only the way it was meant to.
    """
    group_of = {name: group for e in examples for group in groups for name in e.signals[group]}
    names = list(group_of)
    usable = [e for e in examples if (e.truth.distance == 0).any()]
    matrices = [m - m.mean(axis=0) for m in (e.matrix(names) for e in usable)]
    spread = np.sqrt(np.mean([(m * m).mean(axis=0) for m in matrices], axis=0))
    # Half-way to standard units, so that rare signals are not shrunk to nothing.
    scale = np.sqrt(np.maximum(spread, _LEAST_SPREAD) / _USUAL_SPREAD)
    signals = np.concatenate(matrices) / scale
    is_faulty = np.concatenate([(e.truth.distance == 0)[e.truth.unit] for e in usable])
    counts = np.array([e.weight for e in usable])
    sizes = [len(matrix) for matrix in matrices]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    is_one_way = np.array([group_of[name] in GROUPS.keys() - EITHER_WAY for name in names])
    mean = is_one_way * _ONE_WAY_MEAN
    precision = np.where(is_one_way, _ONE_WAY_PRECISION, free_precision)

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = (signals @ weights.astype(np.float32)).astype(np.float64)
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[owner])
        total, faulty = np.add.reduceat(odds, starts), np.add.reduceat(odds * is_faulty, starts)
        errors = odds * ((counts / total)[owner] - is_faulty * (counts / faulty)[owner])
        value = counts @ np.log(total / faulty) + precision @ (weights - mean) ** 2 / 2
        return float(value), errors.astype(np.float32) @ signals + precision * (weights - mean)

    bounds = [(0 if one_way else None, None) for one_way in is_one_way]
    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Weights(tuple(groups), dict(zip(names, (best / scale).round(3).tolist(), strict=True)))
