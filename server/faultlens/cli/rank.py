"""`faultlens rank`."""

import argparse

from faultlens.cli.options import add_ranking_flags, settings_of
from faultlens.cli.output import add_output_flags, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_ranking_flags(parser)
    add_output_flags(parser)


def execute(args: argparse.Namespace) -> int:
    from faultlens.engine.ranking import rank_stored

    return show(rank_stored(args.root, settings_of(args)), args)
