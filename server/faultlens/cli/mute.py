"""`faultlens mute`."""

import argparse

from faultlens.cli.options import settings_of
from faultlens.cli.terminal import printable
from faultlens.errors import FaultlensError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tests", nargs="*", metavar="TEST", help="none: list the muted tests")


def execute(args: argparse.Namespace) -> int:
    from faultlens.engine.dismissals import dismiss, muted_tests
    from faultlens.engine.stored import current_run
    from faultlens.store.dismissals import MutedTest

    if not args.tests:
        for name in sorted(muted_tests(args.root)):
            print(printable(name))
        return 0
    if not (run := current_run(args.root, settings_of(args))):
        raise FaultlensError("No run is stored here yet. Run the tests first.", "no-run")
    for name in chosen_tests(args.tests, {test.name for test in run.tests}, "test"):
        dismiss(args.root, MutedTest(name))
        print(f"Muted {printable(name)}")
    return 0


def chosen_tests(given: list[str], known: set[str], what: str) -> list[str]:
    """Each is a whole name, or the end of just one after a `::`."""
    chosen = []
    for name in given:
        found = [name] if name in known else sorted(k for k in known if k.endswith(f"::{name}"))
        if not found:
            raise FaultlensError(f"There is no {what} {name!r}.", "no-test")
        if len(found) > 1:
            raise FaultlensError(f"{name!r} could be {found[0]!r} or {found[1]!r}.", "no-test")
        chosen += found
    return chosen
