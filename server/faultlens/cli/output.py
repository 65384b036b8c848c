"""Results on standard output or in a file, in the format that was asked for."""

import argparse
import os
import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from faultlens.cli.options import add_values_flag, settings_of
from faultlens.engine.report import Report
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError

if TYPE_CHECKING:
    from rich.text import Text

_HEATED = 200


def add_destination_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write here, not to standard output"
    )


def add_output_flags(parser: argparse.ArgumentParser) -> None:
    formats = ("text", "json", "sarif", "html")
    parser.add_argument("--format", choices=formats, default="text", help="(default: text)")
    add_destination_flag(parser)
    add_values_flag(parser)


def settings_for_output(args: argparse.Namespace) -> Settings:
    """The heat map needs more suspects than are listed."""
    settings = settings_of(args)
    return replace(settings, top=max(settings.top, _HEATED)) if args.format == "html" else settings


@cache
def prepare_output(format_: str) -> None:
    """Load what `show` needs, at a time when the tests are running and nobody waits for it."""
    import_module("faultlens.engine.present")
    if format_ == "text":
        import_module("faultlens.cli.text")
        import_module("rich.console")


def show(report: Report, args: argparse.Namespace) -> int:
    """Print the report, and give the exit status."""
    from faultlens.engine.present import Present

    report = Present(args.root, report).report()
    if args.format == "json":
        from faultlens.cli.json_report import as_json

        write([as_json(report, args.values)], args.output)
    elif args.format == "sarif":
        from faultlens.cli.sarif import as_sarif

        write([as_sarif(report, args.values)], args.output)
    elif args.format == "html":
        from faultlens.cli.html_report import as_html

        write([as_html(report, settings_of(args).top, args.values)], args.output)
    else:
        from faultlens.cli.text import report_text

        write_text(report_text(report, text_has_values(args)), args.output)
    return exit_status(report)


def text_has_values(args: argparse.Namespace) -> bool:
    """A person at a terminal sees them unasked. A file or a CI log does not get them."""
    return bool(args.values) or (args.output is None and sys.stdout.isatty())


def write_text(text: "Text", destination: Path | None) -> None:
    if destination:
        write([text.plain.encode()], destination)
    else:
        from rich.console import Console

        console = Console(soft_wrap=True)
        with console.capture() as styled:  # Rich itself would exit with 1 on a closed pipe.
            console.print(text, end="")
        sys.stdout.write(styled.get())


def exit_status(report: Report) -> int:
    return 1 if report.tests.failed else 0


def write(content: Iterable[bytes], destination: Path | None) -> None:
    """A file is replaced only once all of the new one is there."""
    if destination is None:
        sys.stdout.buffer.writelines(content)
        return
    target = destination.resolve()
    is_device = destination.exists() and not destination.is_file()
    partial = destination if is_device else target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with partial.open("wb" if is_device else "xb") as file:
            file.writelines(content)
        if not is_device:
            partial.replace(target)
    except OSError as error:
        raise FaultlensError(f"Cannot write {destination}: {error.strerror}.", "write") from error
    finally:
        if not is_device and partial.exists():
            partial.unlink()
