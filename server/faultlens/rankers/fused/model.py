"""The fused ranker's weights."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec
from msgspec import Struct


class Weights(Struct, frozen=True):
    groups: tuple[str, ...]  # The groups of signals that these were trained with.
    signals: dict[str, float]


class Model(Struct, frozen=True):
    """A softmax over the candidates, trained once for each amount of evidence, richest first."""

    version: Literal[1]
    levels: tuple[Weights, ...]

    def weights_for(self, groups: Collection[str]) -> Weights:
        fitting = (level for level in self.levels if set(level.groups) <= set(groups))
        return next(fitting, self.levels[-1])


@cache
def shipped_model() -> Model:
    return msgspec.json.decode(files(__package__).joinpath("model.json").read_bytes(), type=Model)
