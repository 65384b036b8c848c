"""The entry point. Commands import what is heavy only once they execute."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from faultlens.cli import evaluate, explain, export, import_, mute, rank, run, serve, tune, unmute
from faultlens.cli.terminal import tell
from faultlens.engine.runtime import collect_seldom
from faultlens.errors import CancelledError, FaultlensError

COULD_NOT_WORK = 2


class _Implementation(Protocol):
    @property
    def add_arguments(self) -> Callable[[argparse.ArgumentParser], None]: ...
    @property
    def execute(self) -> Callable[[argparse.Namespace], int]: ...


class _Command(NamedTuple):
    name: str
    implementation: _Implementation
    summary: str


_COMMANDS = (
    _Command("run", run, "run the tests, and rank the lines that may have made them fail"),
    _Command("rank", rank, "rank what is stored, without running any project code"),
    _Command("explain", explain, "say why a line is suspected"),
    _Command("mute", mute, "keep a failing test from steering the ranking"),
    _Command("unmute", unmute, "let a muted test count again"),
    _Command("import", import_, "read other tools' coverage, traces or dependence graphs"),
    _Command("export", export, "write what is stored in a form that other tools read"),
    _Command("evaluate", evaluate, "measure rankers on faults whose place is known"),
    _Command("tune", tune, "fit the rankers to this project's past faults"),
    _Command("serve", serve, "start the language server on standard input and output"),
)


def main(argv: Sequence[str] | None = None) -> int:
    collect_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        args = _parse(list(sys.argv[1:] if argv is None else argv))
        status: int = args.execute(args)
        sys.stdout.flush()
    except FaultlensError as error:
        tell(f"faultlens: {error}")
    except (CancelledError, KeyboardInterrupt):
        tell("faultlens: Cancelled.")
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        # Python's own status for a crash is 1, which would read as "tests fail and were ranked".
        sys.excepthook(type(error), error, error.__traceback__)
    else:
        return status
    return COULD_NOT_WORK


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="faultlens",
        description="Shows the lines most likely to have made a test fail, and why.",
        epilog="Exit status: 0 no test fails; 1 tests fail and were ranked; 2 it could not work.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, implementation, summary in _COMMANDS:
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description)
        implementation.add_arguments(command)
        command.add_argument(
            "--root",
            type=_folder,
            default=".",
            metavar="FOLDER",
            help="the workspace (default: the current folder)",
        )
        command.set_defaults(execute=implementation.execute)
    if words[:1] != ["run"] or "--" not in words:
        return parser.parse_args(words)
    # Argparse's own handling of `--` differs between Python versions.
    cut = words.index("--")
    args = parser.parse_args(words[:cut])
    args.pytest_args = [*args.pytest_args, *words[cut + 1 :]]
    return args


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return Path(text).resolve()


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"faultlens {version('faultlens')}")
        parser.exit()
