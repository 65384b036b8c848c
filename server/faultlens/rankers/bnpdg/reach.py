"""How likely a wrong state is to reach the erroneous output, along what the failing runs did."""

import numpy as np

from faultlens.program.model import Floats, Ints, ints, sorted_set
from faultlens.rankers.bnpdg.nodes import StateGraph
from faultlens.rankers.bnpdg.outputs import output_steps
from faultlens.rankers.sample import Sample

# The chance that an error passes along one dependence. A branch often hides it.
THROUGH_DATA, THROUGH_CONTROL = 0.9, 0.5
LEAST = 0.01  # Below this, a chain is not followed further.


def output_reach(graph: StateGraph, sample: Sample) -> Floats:
    """For each statement, by id, the chance along its best chain, as a mean over failing runs."""
    timeline = sample.timeline
    steps = int(timeline.runs.searchsorted(sample.failing))
    failing_steps = np.bincount(timeline.steps[:steps], minlength=len(graph.program)).tolist()
    sources, targets, passes = [ints()], [ints()], [np.zeros(0)]
    unordered = []
    for edge, latest in graph.followed.items():
        chance = THROUGH_CONTROL if edge.kind == "control" else THROUGH_DATA
        if latest is None:
            unordered.append((edge.source, edge.target))
            continue
        fed = (latest[: failing_steps[edge.target]] >= 0).nonzero()
        if not len(fed[0]):
            continue
        sources.append(graph.replay.times(edge.source)[latest[fed]])
        targets.append(graph.replay.times(edge.target)[fed])
        passes.append(np.full(len(fed[0]), chance))

    by_step = np.zeros(steps)
    for run in range(sample.failing):
        by_step[output_steps(graph.program, sample, run)] = 1
    _spread(by_step, np.concatenate(sources), np.concatenate(targets), np.concatenate(passes))

    reach = np.zeros(len(graph.program))
    source, target = np.array(unordered, dtype=np.int32).reshape(-1, 2).T
    starts = timeline.runs.searchsorted(np.arange(sample.failing + 1))
    for run in range(sample.failing):
        own, by_statement = slice(*starts[run : run + 2]), np.zeros(len(reach))
        np.maximum.at(by_statement, timeline.steps[own], by_step[own])
        ran = np.isin(source, sample.coverage[run])
        _spread(by_statement, source[ran], target[ran], np.full(ran.sum(), THROUGH_DATA))
        reach += by_statement / sample.failing
    return reach


def _spread(chances: Floats, sources: Ints, targets: Ints, passes: Floats) -> None:
    """Raise each source's chance to that of its best edge, until none changes."""
    order = targets.argsort()
    bounds = np.concatenate([[0], np.bincount(targets, minlength=len(chances)).cumsum()])
    changed = chances.nonzero()[0]
    while len(changed):
        counts = bounds[changed + 1] - bounds[changed]
        edges = order[
            np.repeat(bounds[changed + 1] - counts.cumsum(), counts) + np.arange(counts.sum())
        ]
        offered = chances[targets[edges]] * passes[edges]
        better = offered > np.maximum(chances[sources[edges]] + 1e-12, LEAST)
        np.maximum.at(chances, sources[edges][better], offered[better])
        changed = sorted_set(sources[edges][better])
