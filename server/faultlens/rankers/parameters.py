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

    ran: float = 2.5  # How much running the statement goes with failure.
    failing_share: float = 1.3  # The share of the failing tests that ran it.
    state: float = 1.4  # How much more one of its states goes with failure.
    reach: float = 1.25  # The chance that an error in it reaches the output.
    lift: float = 0.07  # The posterior of its state against the prior.
    entry: float = -1.9  # It is a function's entry, which only receives values.


class Parameters(Struct, frozen=True, kw_only=True):
    """The defaults are tuned on the benchmark's bugs."""

    entity: Entity = "function"
    interpolation: Literal["geometric", "linear"] = "geometric"
    bnpdg: Literal["improved", "printed"] = "improved"
    inference: Literal["numpy", "pgmpy"] = "numpy"

    bernoulli_graph: Mixture = Mixture()
    linear_graph: Mixture = Mixture()
    bernoulli_fragment: Mixture = Mixture()
    multinomial: Mixture = Mixture()
    unigram: Mixture = Mixture((1.0,), (1.0,), (1.0,))
    term_weights: TermWeights = TermWeights()
    # BNPDG's ξ, for each of its two forms.
    improved_threshold: float = 0.0
    printed_threshold: float = 0.01
