"""A report on standard output, in the format that was asked for."""

import argparse
import sys

from faultlens.engine.report import Report


def add_output_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=("text", "json"), default="text", help="(default: text)")
    add(
        "--values",
        action="store_true",
        help="put recorded values and failure messages, which may hold secrets, in any format",
    )


def show(report: Report, args: argparse.Namespace) -> int:
    """Print the report, and give the exit status."""
    from faultlens.cli.json_report import as_json

    sys.stdout.buffer.write(as_json(report, args.values))
    return 1 if report.tests.failed else 0
