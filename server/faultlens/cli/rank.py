"""`faultlens rank`."""

import argparse

from faultlens.cli.options import add_ranking_flags
from faultlens.cli.output import add_output_flags, settings_for_output, show
from faultlens.errors import FaultlensError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_ranking_flags(parser)
    add_output_flags(parser)


def execute(args: argparse.Namespace) -> int:
    from faultlens.engine.ranking import rank_stored
    from faultlens.engine.stored import ingest_dropped

    settings = settings_for_output(args)
    try:
        ingest_dropped(args.root, settings)
    except FaultlensError:
        # The last good results are shown, but a script must not take them for the new ones.
        show(rank_stored(args.root, settings), args)
        raise
    return show(rank_stored(args.root, settings), args)
