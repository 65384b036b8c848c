"""`faultlens unmute`."""

import argparse

from faultlens.cli.mute import chosen_tests
from faultlens.cli.terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tests", nargs="+", metavar="TEST")


def execute(args: argparse.Namespace) -> int:
    from faultlens.engine.dismissals import muted_tests, restore
    from faultlens.store.dismissals import MutedTest

    for name in chosen_tests(args.tests, muted_tests(args.root), "muted test"):
        restore(args.root, MutedTest(name))
        print(f"Unmuted {printable(name)}")
    return 0
