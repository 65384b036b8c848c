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

    ran: float = 2.089  # How much running the statement goes with failure.
    failing_share: float = 0.623  # The share of the failing tests that ran it.
    state: float = 0.916  # How much more one of its states goes with failure.
    reach: float = 1.143  # The chance that an error in it reaches the output.
    lift: float = 0.104  # The posterior of its state against the prior.
    entry: float = -1.075  # It is a function's entry, which only receives values.


class Parameters(Struct, frozen=True, kw_only=True):
    """The defaults are tuned on the benchmark's bugs."""

    entity: Entity = "function"
    interpolation: Literal["geometric", "linear"] = "geometric"
    bnpdg: Literal["improved", "printed"] = "improved"
    inference: Literal["numpy", "pgmpy"] = "numpy"

    bernoulli_graph: Mixture = Mixture(
        weights=(0.88, 0.02, 0.03, 0.04, 0.03),
        alpha=(0.085, 0.73, 0.28, 0.016, 0.033),
        beta=(10.0, 4.9, 1.0, 10.0, 0.033),
    )
    linear_graph: Mixture = Mixture(
        weights=(0.8, 0.01, 0.02, 0.15, 0.02),
        alpha=(3.9, 0.28, 0.053, 0.02, 0.22),
        beta=(10.0, 7.9, 6.2, 10.0, 10.0),
    )
    bernoulli_fragment: Mixture = Mixture(
        weights=(0.1, 0.1, 0.39, 0.19, 0.22),
        alpha=(1.5, 0.73, 0.92, 1.2, 1.0),
        beta=(4.9, 1.5, 10.0, 1.0, 0.92),
    )
    multinomial: Mixture = Mixture(
        weights=(0.96, 0.01, 0.01, 0.01, 0.01),
        alpha=(0.0088, 3.4, 0.25, 1.1, 1.1),
        beta=(7.0, 5.4, 4.2, 4.2, 9.1),
    )
    unigram: Mixture = Mixture(weights=(1.0,), alpha=(0.019,), beta=(1.0,))
    term_weights: TermWeights = TermWeights()
    # BNPDG's ξ, for each of its two forms.
    improved_threshold: float = 0.0
    printed_threshold: float = 0.3
