"""A failing test's output nodes: the statements whose value or exception reached its check."""

import re
from collections.abc import Iterator

import numpy as np

from faultlens.program.model import Program
from faultlens.rankers.bnpdg.junction import Findings
from faultlens.rankers.bnpdg.nodes import StateGraph
from faultlens.rankers.sample import Sample
from faultlens.traces.model import Failure


def output_findings(graph: StateGraph, sample: Sample) -> list[Findings]:
    """For each failing run, the state of each of its output nodes."""
    return [dict(_output_states(graph, sample, run)) for run in range(sample.failing)]


def _output_states(graph: StateGraph, sample: Sample, run: int) -> Iterator[tuple[int, int]]:
    steps = output_steps(graph.program, sample, run)
    for step in steps:
        statement = int(sample.timeline.steps[step])
        if statement in graph.parts:
            # Of a predicate that raised, only the data node has a state.
            index = graph.parts[statement][0]
            occurrence = (graph.replay.times(statement) == step).argmax()
            yield index, int(graph.nodes[index].states[occurrence])
    if not steps:  # Without order, the traceback alone tells where the failure came out.
        for place in reversed((sample.tests[run].failure or Failure()).traceback):
            for statement in graph.program.statements_at(place.path, place.line):
                if statement in graph.parts:
                    index = graph.parts[statement][0]
                    yield index, int(graph.nodes[index].final[run])
                    return


def output_steps(program: Program, sample: Sample, run: int) -> list[int]:
    """The steps of a sample's timeline with which one failing run handed control back."""
    timeline = sample.timeline
    start, end = timeline.runs.searchsorted([run, run + 1]).tolist()
    steps, frames = timeline.steps[start:end], timeline.frames[start:end]
    is_product = program.is_product[steps]
    if not is_product.any():
        return []
    failure = sample.tests[run].failure or Failure()
    for place in reversed(failure.traceback):
        raised = np.flatnonzero(
            is_product & np.isin(steps, program.statements_at(place.path, place.line))
        )
        if len(raised):
            return [start + int(raised[-1])]

    callers = timeline.callers[frames]
    from_test = (callers < 0) | ~program.is_product[timeline.steps[callers]]
    outermost = np.flatnonzero(is_product & from_test)[::-1]
    _, last = np.unique(frames[outermost], return_index=True)
    # The last call, and those just before it that the failed check names.
    named = set(re.findall(r"\w+", failure.check))
    outputs: list[int] = []
    for step in outermost[np.sort(last)].tolist():
        name = program.function(int(steps[step])).name.rpartition(".")[2]
        if outputs and name not in named:
            break
        named.discard(name)
        outputs.append(start + step)
    return outputs
