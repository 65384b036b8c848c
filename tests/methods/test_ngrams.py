from collections import Counter, defaultdict
from random import Random

import networkx as nx
import numpy as np
import pytest
from scipy.stats import rankdata

from faultlens.program.model import Function
from faultlens.rankers import sample, spectra
from faultlens.rankers.ngrams import models
from faultlens.rankers.ngrams.counts import count_fragments
from faultlens.rankers.parameters import Mixture
from methods import handmade
from methods.handmade import by_statement, evidence, program, statement, trace

FOUR = program([statement(line) for line in (1, 2, 3, 4)])
PASSING = [trace([0, 1, 3]), trace([0, 1, 1, 1, 3]), trace([0, 2, 3])]
FAILING = [trace([0, 1, 2, 3])]
BIGRAM = Mixture((1e-12, 1.0), (1.0, 1.0), (1.0, 2.0))


def test_graph_model_by_hand():
    # ε→0 is in 3 of 3 traces, 0→1 in 2 of 3, 1→2 in 0 of 2, and 2→3 in 1 of 1. α = 1, β = 2.
    scores = by_statement(
        evidence(FOUR, FAILING, PASSING, linear_graph=BIGRAM), models.linear_graph
    )
    assert scores == pytest.approx({0: 1 - 4 / 6, 1: 1 - 3 / 6, 2: 1 - 1 / 5, 3: 1 - 2 / 4})


def test_fragment_model_by_hand():
    given = evidence(FOUR, FAILING, PASSING, bernoulli_fragment=BIGRAM)
    expected = {0: 1 - 4 / 6, 1: 1 - 3 / 6, 2: 1 - 1 / 6, 3: 1 - 2 / 6}
    assert by_statement(given, models.bernoulli_fragment) == pytest.approx(expected)


def test_multinomial_models_by_hand():
    # Of 11 steps in f, 3 are statement 0, 4 are 1, 1 is 2 and 3 are 3. g has 2 steps.
    two = program(
        [*FOUR.statements, statement(5, function=1)], [Function("f", 0), Function("g", 4)]
    )
    unigram = Mixture((1.0,), (0.5,), (3.0,))
    given = evidence(two, FAILING, [*PASSING, trace([4, 4])], multinomial=BIGRAM, unigram=unigram)
    gamma = (11 + 2) / (13 + 2 * 2)
    phi = {0: (3 + 1) / (3 + 4), 1: (2 + 1) / (3 + 4), 2: (0 + 1) / (4 + 4), 3: (1 + 1) / (1 + 4)}
    assert by_statement(given, models.multinomial) == pytest.approx(
        {s: 1 - gamma * p for s, p in phi.items()}
    )
    expected = {s: 1 - (14 / 19) * (n + 0.5) / (11 + 2) for s, n in enumerate([3, 4, 1, 3])}
    assert by_statement(given, models.unigram) == pytest.approx(expected)


def test_interpolation_and_several_failing_traces():
    mixture = Mixture((0.25, 0.75), (1.0, 1.0), (1.0, 2.0))
    given = evidence(
        FOUR, [*FAILING, trace([0, 2, 3])], PASSING, bernoulli_graph=mixture, linear_graph=mixture
    )
    # Both run statement 2. Each of its bigrams is in half of them, and 1→2 is the stranger.
    expected = 0.25 * (1 - 2 / 5) + 0.75 * 0.5 * (1 - 1 / 5)
    assert by_statement(given, models.linear_graph)[2] == pytest.approx(expected)
    expected = 0.25 * np.log(5 / 2) + 0.75 * 0.5 * np.log(5)
    assert by_statement(given, models.bernoulli_graph)[2] == pytest.approx(expected)


def test_reason_names_the_strange_step():
    scores = models.bernoulli_graph(evidence(FOUR, FAILING, PASSING))
    assert (
        scores.reason(2) == "Ran next after line 2, as in only 0 of 2 passing tests that got there"
    )


def activations(given, test):
    """Each entity's sequences in one trace, found by walking it."""
    made, steps = given.program, test.trace
    entity_of = {
        "function": lambda s: made.function(s).name,
        "class": lambda s: made.function(s).owner,
        "file": lambda s: made.file(s).path,
    }[given.parameters.entity]
    sequences, home = defaultdict(list), {}
    for step, frame in zip(steps.steps.tolist(), steps.frames.tolist(), strict=True):
        caller = steps.callers[frame]
        joins = caller >= 0 and entity_of(steps.steps[caller]) == entity_of(step)
        if frame not in home:
            is_joined = joins and given.parameters.entity != "function"
            home[frame] = home[steps.frames[caller]] if is_joined else frame
        sequences[entity_of(step), home[frame]].append(step)
    return [(entity, sequence) for (entity, _), sequence in sequences.items()]


def control_flow_graph(given, test, n):
    """The paper's n-gram graph: vertices are fragments of n - 1 statements."""
    graph = nx.DiGraph()
    for entity, sequence in activations(given, test):
        padded = [f"ε of {entity}"] * (n - 1) + sequence
        nx.add_path(graph, [tuple(padded[i : i + n - 1]) for i in range(len(sequence) + 1)])
    return graph


@pytest.mark.parametrize("entity", ["function", "class", "file"])
@pytest.mark.parametrize("n", [2, 3, 5])
@pytest.mark.parametrize("seed", range(6))
def test_counting_fragments_equals_counting_graphs(seed, n, entity):
    """The duality of Eq. 1 and Eq. 2."""
    given = handmade.random_evidence(Random(seed), passing=70, entity=entity)
    graphs = [control_flow_graph(given, test, n) for test in given.passing]
    expected = Counter(
        (v[-1], (sum(g.has_edge(u, v) for g in graphs) + 0.5) / (sum(u in g for g in graphs) + 2.5))
        for u, v in control_flow_graph(given, given.failing[0], n).edges
    )
    fragments = count_fragments(given)[n - 1]
    psi = models.graph_likelihood(fragments, 0.5, 2.0)
    assert Counter(zip(given.candidates[fragments.candidate], psi, strict=True)) == expected


@pytest.mark.parametrize("seed", range(25))
def test_unigram_graph_model_ranks_as_tarantula(seed):
    random = Random(seed)
    unigram = Mixture((1.0,), (random.uniform(0.01, 10),), (random.uniform(0.01, 10),))
    each = (models.bernoulli_graph, models.linear_graph, models.bernoulli_fragment)
    given = handmade.random_evidence(random, **{model.field: unigram for model in each})
    expected = rankdata(spectra.tarantula(given).values)
    for model in each:
        assert np.array_equal(rankdata(model(given).values), expected)


def test_past_the_budget_the_rarest_runs_are_kept_and_the_result_says_so(monkeypatch):
    monkeypatch.setattr(sample, "PASSING_STEPS", 9)
    given = evidence(FOUR, FAILING, [trace([0, 1, 3])] * 20 + [trace([0, 2, 3])])
    assert [test.name for test in sample.sample_of(given).tests] == ["f0", "p0", "p1", "p20"]
    assert models.bernoulli_graph(given).notes == (
        "The order of statements was learned from 4 of the 22 tests.",
    )
    assert count_fragments(given)[1].traces.tolist() == [21, 20, 0, 7]
