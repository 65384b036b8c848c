"""Flags that several commands share, and the settings that they stand for."""

import argparse
from typing import Literal, get_args, get_origin

from msgspec.structs import fields

from faultlens.engine.settings import Settings, load_settings

_DEFAULTS = Settings()
_FIELDS = fields(Settings)
_METHODS = {
    "entity": "what the n-gram models count within",
    "bnpdg": "the form of the bnpdg ranker",
    "interpolation": "how bernoulli-graph mixes its orders",
    "inference": "the engine for exact inference",
}


def add_ranking_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--ranker", metavar="NAME", help=f"the method (default: {_DEFAULTS.ranker})")
    add("--top", type=int, metavar="K", help=f"how many suspects (default: {_DEFAULTS.top})")
    add("--focus", action="append", metavar="TEST", help="rank for this failing test; repeatable")
    add("--model", metavar="FILE", help="other weights for the fused ranker")
    add("--traces", action="append", metavar="GLOB", help="other tools' files to read; repeatable")
    add_method_flags(parser)


def add_method_flags(parser: argparse.ArgumentParser) -> None:
    """A flag for each setting that is a choice among names."""
    for field in _FIELDS:
        if get_origin(field.type) is Literal:
            meaning = f"{_METHODS.get(field.name, '')} (default: {field.default})"
            parser.add_argument(
                f"--{field.encode_name}", choices=get_args(field.type), help=meaning
            )


def settings_of(args: argparse.Namespace) -> Settings:
    """A flag sets the field of its own name, over `[tool.faultlens]`."""
    given = {field.encode_name: getattr(args, field.name, None) for field in _FIELDS}
    return load_settings(args.root, {name: flag for name, flag in given.items() if flag != []})


def add_values_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--values",
        action="store_true",
        help="include recorded values and failure messages, which may hold secrets",
    )
