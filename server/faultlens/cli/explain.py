"""`faultlens explain`."""

import argparse
from pathlib import Path

from faultlens.cli import output
from faultlens.cli.options import add_ranking_flags, add_values_flag, settings_of
from faultlens.errors import FaultlensError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("place", type=_place, metavar="PATH:LINE")
    add_ranking_flags(parser)
    parser.add_argument(
        "--format", choices=("text", "json"), default="text", help="(default: text)"
    )
    output.add_destination_flag(parser)
    add_values_flag(parser)


def execute(args: argparse.Namespace) -> int:
    from faultlens.engine.present import Present, line_as_tested
    from faultlens.engine.ranking import explain

    settings = settings_of(args)
    path = _in_workspace(args.root, args.place[0])
    line = line_as_tested(args.root, settings, path, args.place[1])
    rank, found, report = explain(args.root, settings, path, line)
    present = Present(args.root, report)
    if not (suspect := present.suspect(found)):
        message = f"The statement at {path}:{args.place[1]} has changed since the tests ran."
        raise FaultlensError(message, "no-statement")
    if args.format == "json":
        from faultlens.cli.json_report import explanation_as_json

        output.write([explanation_as_json(rank, suspect, args.values)], args.output)
    else:
        from faultlens.cli.text import explanation_text

        text = explanation_text(rank, suspect, present.report(), output.text_has_values(args))
        output.write_text(text, args.output)
    return output.exit_status(report)


def _place(text: str) -> tuple[Path, int]:
    path, _, line = text.rpartition(":")
    if not path or not line.isdecimal() or not int(line):
        raise argparse.ArgumentTypeError(f"{text!r} is not a place such as src/cart.py:12")
    return Path(path), int(line)


def _in_workspace(root: Path, path: Path) -> str:
    """A path is relative to the root, as reports print it, or else to the current folder."""
    file = (root / path if (root / path).exists() or not path.exists() else path).resolve()
    if not file.is_relative_to(root):
        raise FaultlensError(f"{path} is outside the workspace, {root}.", "no-statement")
    return file.relative_to(root).as_posix()
