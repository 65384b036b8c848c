"""The counting that all n-gram models share.

Only the fragments in failing traces are ever scored, so only theirs are kept. In the paper's terms
a row is a fragment f∘s: a context f of n - 1 statements, padded with ε, and then a statement s.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faultlens.program.model import Floats, Ints, Program, ints
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.parameters import LONGEST, Entity
from faultlens.rankers.sample import Sample, once_per_evidence, sample_of
from faultlens.traces.timeline import Activations

EPSILON = -1
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Fragments:
    """The failing traces' fragments of one length, sorted by s. Counts are of passing traces."""

    candidate: Ints  # The index of s among the candidates, each of which has at least one row.
    previous: Ints  # The last statement of f, or ε.
    failing_share: Floats  # The share of failing traces that hold f∘s.
    traces: Floats  # #{t | f∘s ∈ t}
    context_traces: Floats  # #{t | f ∈ t}
    all_traces: Floats  # #{t}
    occurrences: Floats  # Σ_t #{f∘s ∈ t}
    context_occurrences: Floats  # Σ_t #{f ∈ t}
    entity_steps: Floats  # Σ_t n_te
    all_steps: Floats  # Σ_t n_t
    entity_size: Floats  # #S_e
    entities: Floats  # #E


@once_per_evidence
def count_fragments(evidence: Evidence) -> list[Fragments]:
    """The fragments of each length from 1 up."""
    counter = _Counter(evidence)
    return [counter.fragments(n) for n in range(1, LONGEST + 1)]


class _Windows:
    """The distinct runs of `LONGEST` statements in a sample. All fragments are their suffixes."""

    def __init__(self, sample: Sample, activations: Activations) -> None:
        steps = sample.timeline.steps.take(activations.order)
        depth = np.arange(len(steps), dtype=np.int32) - activations.first
        starts = np.flatnonzero(depth == 0)
        digest = own = (steps.astype(np.uint64) + np.uint64(1)) * _MIXER
        own ^= own >> np.uint64(32)
        for _ in range(LONGEST - 1):
            digest = np.roll(digest, 1) * _MIXER
            digest[starts] = 0
            digest += own
        examples, window = _distinct(digest * _MIXER)
        back = np.arange(LONGEST)
        reaches = depth[examples, None] >= back
        # For each window, its statements from the last to the first.
        self.statements = np.where(reaches, steps[(examples[:, None] - back) * reaches], EPSILON)

        runs = sample.timeline.runs.take(activations.order)
        passing_from = int(np.searchsorted(runs, sample.failing))
        self.occurrences = np.bincount(window[passing_from:], minlength=len(examples))
        self.failing = _holders(window[:passing_from], runs[:passing_from], len(examples))
        self.passing = _holders(window[passing_from:], runs[passing_from:], len(examples))


class _Counter:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.sample = sample = sample_of(evidence)
        self.entity_of = _entities(evidence.program, evidence.parameters.entity)
        is_function = evidence.parameters.entity == "function"
        timeline = sample.timeline
        activations = timeline.by_frame if is_function else timeline.by_entity(self.entity_of)
        self.windows = windows = _Windows(sample, activations)

        size = len(evidence.program)
        self.last = windows.statements[:, 0]
        self.candidate_of = np.full(size, -1, dtype=np.int32)
        self.candidate_of[evidence.candidates] = np.arange(len(evidence.candidates))
        self.ordered_by = _count_holders(windows.passing, self.last, size)
        # A statement whose steps were not kept, such as one run at start-up, has only its coverage.
        self.is_ordered = _count_holders(windows.failing, self.last, size) > 0
        self.is_ordered &= (self.ordered_by > 0) | (evidence.passed_by == 0)
        stepped = np.bincount(self.last, windows.occurrences, size)
        self.occurrences = np.where(self.ordered_by > 0, stepped, evidence.passed_by)
        self.entity_steps = np.bincount(self.entity_of, self.occurrences)
        self.entity_sizes = np.bincount(self.entity_of)
        passing = sample.tests[sample.failing :]
        self.all_steps = max(sum(len(t.trace.steps) for t in passing), self.entity_steps.sum())

    def fragments(self, n: int) -> Fragments:
        evidence = self.evidence
        if n == 1:
            table = self._rows_from_coverage(evidence.candidates, n)
        else:
            unordered = evidence.candidates[~self.is_ordered[evidence.candidates]]
            table = np.vstack([self._rows_from_coverage(unordered, n), self._rows_from_order(n)])
        columns = table[table[:, 0].argsort(kind="stable")].T.copy()
        statement, previous = columns[:2].astype(np.int32)
        share, traces, context_traces, occurrences, context_occurrences = columns[2:]
        entity = self.entity_of[statement]
        return Fragments(
            candidate=self.candidate_of[statement],
            previous=previous,
            failing_share=share,
            traces=traces,
            context_traces=context_traces,
            all_traces=np.full(len(table), float(len(evidence.passing))),
            occurrences=occurrences,
            context_occurrences=context_occurrences,
            entity_steps=self.entity_steps[entity].astype(float),
            all_steps=np.full(len(table), float(self.all_steps)),
            entity_size=self.entity_sizes[entity].astype(float),
            entities=np.full(len(table), float(np.count_nonzero(self.entity_sizes))),
        )

    def _rows_from_coverage(self, statements: Ints, n: int) -> Floats:
        """Unigrams. For a greater n, the statement is taken to follow its context every time."""
        evidence = self.evidence
        passed, occurrences = evidence.passed_by[statements], self.occurrences[statements]
        return np.column_stack(
            [
                statements,
                np.full(len(statements), EPSILON),
                evidence.failed_by[statements] / len(evidence.failing),
                passed,
                passed if n > 1 else np.full(len(statements), len(evidence.passing)),
                occurrences,
                occurrences if n > 1 else self.entity_steps[self.entity_of[statements]],
            ]
        )

    def _rows_from_order(self, n: int) -> Floats:
        windows, last = self.windows, self.last
        examples, fragment = _distinct_rows(windows.statements[:, :n])
        failed = _count_holders(windows.failing, fragment, len(examples))
        scored = self.is_ordered[last[examples]] & (self.candidate_of[last[examples]] >= 0)
        rows = np.flatnonzero(scored & (failed > 0))
        statement, previous = windows.statements[examples[rows], :2].T

        # A context is a fragment one shorter. The empty one is seen whenever its entity starts.
        opening = np.flatnonzero(windows.statements[:, 1] == EPSILON)
        wanted = windows.statements[examples[rows], 1:n]
        listed = np.concatenate([windows.statements[:, : n - 1], wanted])
        kinds, context = _distinct_rows(listed)
        empty = len(kinds) + self.entity_of
        held = np.concatenate([context[: len(last)], empty[last[opening]]])
        holding = np.concatenate([np.arange(len(last)), opening])
        context = np.where(previous == EPSILON, empty[statement], context[len(last) :])
        size = len(kinds) + len(self.entity_sizes)

        # Where only some traces have their order, they stand for all that cover the statement.
        weight = self.evidence.passed_by / np.maximum(self.ordered_by, 1)
        traces = _count_holders(windows.passing, fragment, len(examples))[rows] * weight[statement]
        context_traces = _count_holders(windows.passing[holding], held, size)[context]
        context_weight = np.maximum(weight[np.where(previous == EPSILON, statement, previous)], 1)
        return np.column_stack(
            [
                statement,
                previous,
                failed[rows] / self.sample.failing,
                traces,
                np.maximum(context_traces * context_weight, traces),
                np.bincount(fragment, windows.occurrences)[rows],
                np.bincount(held, windows.occurrences[holding], size)[context],
            ]
        )


def _entities(program: Program, entity: Entity) -> Ints:
    """For each statement, a number that stands for its entity."""
    if entity != "class":
        return program.function_of if entity == "function" else program.file_of
    numbers: dict[tuple[str, str | int], int] = {}
    keys = (
        (file.path, function.owner or index)  # A function outside any class is its own entity.
        for file in program.files
        for index, function in enumerate(file.functions)
    )
    return ints(numbers.setdefault(key, len(numbers)) for key in keys)[program.function_of]


def _distinct(digests: NDArray[np.uint64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """An example of each distinct digest, and each digest's number: `np.unique`, without a sort."""
    slots = (digests >> np.uint64(44)).view(np.int64)
    table = np.empty(1 << 20, dtype=np.intp)
    table[slots] = np.arange(len(digests))
    example = table.take(slots)
    clashes = np.flatnonzero(digests.take(example) != digests)
    _, first, inverse = np.unique(digests[clashes], return_index=True, return_inverse=True)
    example[clashes] = clashes[first][inverse]
    examples = np.flatnonzero(example == np.arange(len(digests)))
    numbers = np.empty(len(digests), dtype=np.intp)
    numbers[examples] = np.arange(len(examples))
    return examples, numbers.take(example)


def _distinct_rows(table: Ints) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    first = numbers = np.zeros(len(table), dtype=np.intp)
    for column in table.T:
        keys = numbers << 32 | (column - EPSILON)
        _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return first, numbers


def _holders(item: NDArray[np.intp], run: Ints, items: int) -> NDArray[np.uint64]:
    """For each item, the runs that hold it, as a row of bits."""
    words = int(run.max(initial=0)) // 64 + 1
    bits = np.zeros(items * words, dtype=np.uint64)
    np.bitwise_or.at(bits, item * words + (run >> 6), np.uint64(1) << (run & 63).astype(np.uint64))
    return bits.reshape(items, words)


def _count_holders(bits: NDArray[np.uint64], group: NDArray[np.integer], groups: int) -> Floats:
    """For each group of items, how many runs hold any of them."""
    counts = np.zeros(groups)
    if len(group):
        order = np.argsort(group)
        present, starts = np.unique(group[order], return_index=True)
        counts[present] = np.bitwise_count(np.bitwise_or.reduceat(bits[order], starts)).sum(axis=1)
    return counts
