"""`faultlens run`."""

import argparse
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from faultlens.cli.options import add_ranking_flags
from faultlens.cli.output import add_output_flags, prepare_output, settings_for_output, show
from faultlens.cli.progress import RunDisplay
from faultlens.engine.observer import Observer
from faultlens.engine.report import Progress
from faultlens.engine.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    defaults = Settings()
    parser.usage = "%(prog)s [OPTIONS] [-- PYTEST_ARGS]"
    add = parser.add_argument
    add("pytest_args", nargs="*", metavar="PYTEST_ARGS", help="passed on to pytest")
    add("--python", metavar="EXE", help="the project's interpreter (default: found, as in .venv)")
    add_ranking_flags(parser)
    add_output_flags(parser)
    add(
        "--budget",
        type=float,
        metavar="SECONDS",
        help=f"time for reruns and trials; 0 for none (default: {defaults.budget:g})",
    )
    add(
        "--test-timeout",
        type=float,
        metavar="SECONDS",
        help=f"when a test counts as hung (default: {defaults.test_timeout:g})",
    )
    add(
        "--reuse",
        action="store_true",
        help="first give an open editor results from the tests that edits affect",
    )
    add(
        "--unconfined-trials",
        action="store_true",
        default=None,
        help="try small edits even where the operating system cannot confine them",
    )
    add("-q", "--quiet", action="store_true", help="hide pytest's output and the progress bar")


def execute(args: argparse.Namespace) -> int:
    from faultlens.engine.running import run_tests

    settings = settings_for_output(args)
    with _cancel_on_signals() as cancel, RunDisplay(args.quiet) as display:

        def progress(state: Progress) -> None:
            display.progress(state)
            if state.stage == "testing":
                prepare_output(args.format)

        observer = Observer(progress=progress, output=display.output, cancel=cancel)
        report = run_tests(args.root, settings, observer, reuse=args.reuse)
    return show(report, args)


@contextmanager
def _cancel_on_signals() -> Iterator[threading.Event]:
    """Let the engine end the test processes before this one goes."""
    cancel = threading.Event()
    names = [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [signal.Signals[name] for name in names]
    # One that is ignored, as under nohup, stays so.
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, lambda *_: cancel.set()) for number in heeded}
    try:
        yield cancel
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
