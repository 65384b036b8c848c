"""The generative models, and their interpolation. Equation numbers are the paper's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from faultlens.program.model import Floats
from faultlens.rankers.evidence import Evidence, Scores
from faultlens.rankers.ngrams.counts import EPSILON, Fragments, count_fragments
from faultlens.rankers.parameters import Mixture, Parameters
from faultlens.rankers.sample import require_order, sample_of
from faultlens.rankers.spectra import describe_spectrum


def graph_likelihood(f: Fragments, alpha: float, beta: float) -> Floats:
    return (f.traces + alpha) / (f.context_traces + alpha + beta)  # ψ, Eq. 2


def fragment_likelihood(f: Fragments, alpha: float, beta: float) -> Floats:
    return (f.traces + alpha) / (f.all_traces + alpha + beta)  # ζ, Section 3.3


def multinomial_likelihood(f: Fragments, alpha_phi: float, alpha_gamma: float) -> Floats:
    gamma = (f.entity_steps + alpha_gamma) / (f.all_steps + alpha_gamma * f.entities)
    phi = (f.occurrences + alpha_phi) / (f.context_occurrences + alpha_phi * f.entity_size)
    return gamma * phi  # Section 3.2


@dataclass(frozen=True)
class Model:
    """A ranker, given the likelihood of a statement after a fragment."""

    name: str
    likelihood: Callable[[Fragments, float, float], Floats]
    field: str  # Where `Parameters` holds its mixture.
    # Mix logarithms. In a linear mixture, 0 or 3 of 1,000 passing tests are almost the same.
    is_geometric: bool = False

    def anomaly(self, fragments: Fragments, alpha: float, beta: float) -> Floats:
        """Eq. 3 for each candidate. A fragment counts by the share of failing traces with it."""
        likelihood = self.likelihood(fragments, alpha, beta)
        deviation = -np.log(likelihood) if self.is_geometric else 1 - likelihood
        starts = np.flatnonzero(np.diff(fragments.candidate, prepend=-1))
        return np.maximum.reduceat(fragments.failing_share * deviation, starts)

    def score(self, counts: Sequence[Fragments], mixture: Mixture) -> Floats:
        parts = zip(counts, mixture.weights, mixture.alpha, mixture.beta, strict=False)
        # The weights sum to 1, so a linear mixture is Section 4's 1 - Σ λ min θ.
        terms = [weight * self.anomaly(part, alpha, beta) for part, weight, alpha, beta in parts]
        scores: Floats = np.sum(terms, axis=0)
        return scores

    def __call__(self, evidence: Evidence) -> Scores:
        require_order(evidence, self.name)
        mixture: Mixture = getattr(evidence.parameters, self.field)
        counts = count_fragments(evidence)[: len(mixture.weights)]
        return Scores(
            self.score(counts, mixture),
            lambda statement: _reason(evidence, counts, statement),
            sample_of(evidence).notes,
        )


bernoulli_graph = Model("bernoulli-graph", graph_likelihood, "bernoulli_graph", is_geometric=True)
linear_graph = Model("bernoulli-graph", graph_likelihood, "linear_graph")
bernoulli_fragment = Model("bernoulli-fragment", fragment_likelihood, "bernoulli_fragment")
multinomial = Model("multinomial", multinomial_likelihood, "multinomial")
unigram = Model("unigram", multinomial_likelihood, "unigram")


def chosen_models(parameters: Parameters) -> tuple[Model, ...]:
    graph = bernoulli_graph if parameters.interpolation == "geometric" else linear_graph
    return graph, bernoulli_fragment, multinomial, unigram


def chosen_graph_model(evidence: Evidence) -> Scores:
    return chosen_models(evidence.parameters)[0](evidence)


def _reason(evidence: Evidence, counts: Sequence[Fragments], statement: int) -> str:
    """The shortest way into a statement that most passing tests which came so far did not take."""
    candidate = np.searchsorted(evidence.candidates, statement)
    for n, fragments in enumerate(counts[1:], start=2):
        rows = np.flatnonzero((fragments.candidate == candidate) & (fragments.previous != EPSILON))
        share = fragments.traces[rows] / np.maximum(fragments.context_traces[rows], 1)
        unusual = (fragments.context_traces[rows] > 0) & (share < 0.5)
        if unusual.any():
            row = rows[unusual][share[unusual].argmin()]
            line = evidence.program.statements[fragments.previous[row]].line
            origin = f"line {line}" if n == 2 else f"the {n - 1} statements up to line {line}"
            took, came = round(fragments.traces[row]), round(fragments.context_traces[row])
            return (
                f"Ran next after {origin}, as in only {took} of {came} passing tests that got there"
            )
    return describe_spectrum(evidence, statement)
