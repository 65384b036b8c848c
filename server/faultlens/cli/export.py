"""`faultlens export`."""

import argparse
from collections.abc import Iterable

from faultlens.cli.options import add_method_flags, add_values_flag, settings_of
from faultlens.cli.output import add_destination_flag, write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("jsonl", "node-link", "bif", "schema"),
        default="jsonl",
        help="the whole run in the open format (the default), its dependence graph, the Bayesian "
        "network that bnpdg learns from it, or the open format's JSON Schema",
    )
    add_destination_flag(parser)
    add_values_flag(parser)
    add_method_flags(parser)


def execute(args: argparse.Namespace) -> int:
    write(_content(args), args.output)
    return 0


def _content(args: argparse.Namespace) -> Iterable[bytes]:
    from faultlens.engine import exporting

    if args.format == "schema":
        return [exporting.json_schema()]
    settings = settings_of(args)
    if args.format == "bif":
        from faultlens.engine.networks import network_as_bif

        return [network_as_bif(args.root, settings).encode()]
    if args.format == "node-link":
        return [exporting.export_graph(args.root, settings)]
    return exporting.export_run(args.root, settings, args.values)
