"""`faultlens import`."""

import argparse
from collections import Counter
from pathlib import Path

from faultlens.cli.terminal import tell

_FORMATS = ("coverage", "lcov", "gzoltar", "joern", "jsonl", "node-link", "auto")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "input_format",
        choices=_FORMATS,
        metavar="FORMAT",
        help=f"{', '.join(_FORMATS)} (which tells each file's format from its name)",
    )
    add("paths", nargs="+", type=Path, metavar="PATH", help="files, or folders to search")
    add(
        "--junit",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="JUnit XML with the verdicts, or a folder of such files; repeatable",
    )


def execute(args: argparse.Namespace) -> int:
    from faultlens.engine.importing import import_files

    run = import_files(args.root, args.input_format, args.paths, args.junit)
    if run is None:
        print(
            "Imported the dependence graph. It will be used with the traces that you import next."
        )
        return 0
    for note in run.notes:
        tell(f"Note: {note}")
    verdicts = Counter(test.verdict for test in run.tests)
    facts = {
        "tests": f"{len(run.tests):,} ({verdicts['failed']:,} failed)",
        "files": f"{len(run.program.files):,}",
        "statements": f"{len(run.program):,}",
        "steps": f"{sum(len(test.trace.steps) for test in run.tests):,}",
        "dependences": f"{len(run.program.dependences):,}",
    }
    print("Imported", ", ".join(f"{name}: {n}" for name, n in facts.items() if n != "0") + ".")
    if verdicts["failed"]:
        print("`faultlens rank` shows the suspects.")
    return 0
