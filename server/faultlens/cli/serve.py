"""`faultlens serve`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Language clients pass this by convention.
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)


def execute(_args: argparse.Namespace) -> int:
    from faultlens.lsp.main import serve

    serve()
    return 0
