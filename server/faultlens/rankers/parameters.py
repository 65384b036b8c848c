"""Everything about the rankers that can be chosen or tuned."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

LONGEST = 5  # The n-gram models interpolate over n = 1 to this.

Entity: TypeAlias = Literal["function", "class", "file"]
PerLength: TypeAlias = Annotated[
    tuple[Annotated[float, Meta(gt=0)], ...], Meta(min_length=1, max_length=LONGEST)
]


class Mixture(Struct, frozen=True):
    """An interpolated n-gram model. Each field has one value for each n, from 1 up."""

    weights: PerLength = (1 / LONGEST,) * LONGEST  # λ
    alpha: PerLength = (1.0,) * LONGEST  # Of the Beta prior; in a multinomial model, α_φ.
    beta: PerLength = (1.0,) * LONGEST  # Of the Beta prior; in a multinomial model, α_γ.

    def __post_init__(self) -> None:
        if not len(self.weights) == len(self.alpha) == len(self.beta):
            raise ValueError("weights, alpha and beta must be equally long")


class TermWeights(Struct, frozen=True):
    """What each term adds to the logarithm of the improved BNPDG's score."""

    ran: float = 2.082  # How much running the statement goes with failure.
    failing_share: float = 0.614  # The share of the failing tests that ran it.
    state: float = 0.913  # How much more one of its states goes with failure.
    reach: float = 1.152  # The chance that an error in it reaches the output.
    lift: float = 0.102  # The posterior of its state against the prior.
    entry: float = -1.091  # It is a function's entry, which only receives values.


class Parameters(Struct, frozen=True, kw_only=True):
    """The defaults are tuned on the benchmark's bugs."""

    entity: Entity = "function"
    interpolation: Literal["geometric", "linear"] = "geometric"
    bnpdg: Literal["improved", "printed"] = "improved"
    inference: Literal["numpy", "pgmpy"] = "numpy"
    effort: float = 1.0  # The share of the usual limits on passing runs to learn order from.

    bernoulli_graph: Mixture = Mixture(
        weights=(0.88, 0.02, 0.03, 0.04, 0.03),
        alpha=(0.085, 0.73, 0.28, 0.016, 0.033),
        beta=(10.0, 4.9, 1.5, 7.9, 0.033),
    )
    linear_graph: Mixture = Mixture(
        weights=(0.87, 0.02, 0.07, 0.02, 0.02),
        alpha=(1.9, 0.11, 0.013, 0.11, 0.053),
        beta=(10.0, 10.0, 10.0, 10.0, 10.0),
    )
    bernoulli_fragment: Mixture = Mixture(
        weights=(0.1, 0.1, 0.39, 0.19, 0.22),
        alpha=(1.5, 0.73, 0.36, 1.2, 1.0),
        beta=(4.9, 1.5, 10.0, 1.0, 0.92),
    )
    multinomial: Mixture = Mixture(
        weights=(0.96, 0.01, 0.01, 0.01, 0.01),
        alpha=(0.019, 0.53, 1.6, 1.0, 1.0),
        beta=(7.0, 1.0, 1.0, 1.0, 1.0),
    )
    unigram: Mixture = Mixture(weights=(1.0,), alpha=(0.083,), beta=(4.2,))
    term_weights: TermWeights = TermWeights()
    # BNPDG's ξ, for each of its two forms.
    improved_threshold: float = 0.0
    printed_threshold: float = 0.2
