"""Everything about the rankers that can be chosen or tuned."""

from msgspec import Struct


class Parameters(Struct, frozen=True, kw_only=True):
    """The defaults are tuned on the benchmark's bugs."""
