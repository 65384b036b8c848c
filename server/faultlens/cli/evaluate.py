"""`faultlens evaluate`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from faultlens.cli.options import add_method_flags, settings_of
from faultlens.errors import FaultlensError

if TYPE_CHECKING:
    from faultlens.evaluation.comparison import Comparison


def add_case_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, metavar="CASES", help="labelled faults (default: history)")
    add_method_flags(parser)
    add("--format", choices=("text", "json"), default="text", help="(default: text)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_case_arguments(parser)
    add = parser.add_argument
    add("--ranker", dest="rankers", action="append", default=[], metavar="NAME", help="repeatable")
    add("--rank", type=_count, default=5, metavar="K", help="for success (default: 5)")
    add("--distance", type=_count, default=10, metavar="LINES", help="for success (default: 10)")
    add("--curves", type=Path, metavar="FOLDER", help="draw the curves there, as SVG")


def execute(args: argparse.Namespace) -> int:
    from faultlens.cli.progress import RunDisplay
    from faultlens.engine.evaluating import evaluate
    from faultlens.engine.observer import Observer
    from faultlens.evaluation.comparison import compare
    from faultlens.evaluation.curves import draw_curves

    with RunDisplay(quiet=False) as display:
        observer = Observer(display.progress)
        outcomes = evaluate(args.root, settings_of(args), args.folder, args.rankers, observer)
    comparison = compare(outcomes, args.rank, args.distance)
    is_json = args.format == "json"
    print(msgspec.json.encode(comparison).decode() if is_json else comparison_text(comparison))
    if args.curves:
        try:
            args.curves.mkdir(parents=True, exist_ok=True)
            for name, svg in draw_curves(outcomes, args.rank, args.distance).items():
                (args.curves / name).write_text(svg, encoding="utf-8")
        except OSError as error:
            raise FaultlensError(f"Cannot write to {args.curves}: {error.strerror}.") from error
    return 0


def comparison_text(comparison: "Comparison") -> str:
    summaries = comparison.rankers
    ranks = [
        [
            summary.ranker,
            f"{summary.ndcg:.3f} ± {summary.ndcg_error:.3f}",
            *(f"{100 * share:.1f}" for share in (*summary.top.values(), summary.success)),
            str(summary.unanswered),
        ]
        for summary in summaries
    ]
    exams = [
        [
            summary.ranker,
            f"{summary.exam:.2f}",
            f"{summary.median_exam:.2f}",
            *(f"{100 * share:.1f}" for share in summary.found_within_percent.values()),
        ]
        for summary in summaries
    ]
    tops = [f"Top {k}" for k in summaries[0].top]
    percents = [f"≤ {percent}%" for percent in summaries[0].found_within_percent]
    parts = [
        f"Faults: {comparison.cases}. Shares are in percent, and ties count as if shuffled. Success"
        f"\nis a statement in the top {comparison.rank} within {comparison.distance} lines "
        "of a fault.",
        table(["Ranker", "NDCG", *tops, "Success", "Unanswered"], ranks),
        "The exam score is the share of the program that is examined to find the fault.",
        table(["Ranker", "Mean exam", "Median", *percents], exams),
    ]
    if len(summaries) > 1:
        best = max(summaries, key=lambda summary: summary.ndcg).ranker
        contrasts = [
            [c.other, _number(c.ndcg_p, ".2g"), _number(c.ndcg_d), _number(c.exam_d)]
            for c in comparison.contrasts
            if c.ranker == best
        ]
        parts += [
            f"{best} has the best NDCG. The paired one-sided t-test, and Cohen's d:",
            table(["Against", "p (NDCG)", "d (NDCG)", "d (exam)"], contrasts),
        ]
    return "\n\n".join(parts)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns that are also a Markdown table."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = (
        [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        for row in (header, rule, *rows)
    )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _number(value: float | None, form: str = ".2f") -> str:
    return "-" if value is None else format(value, form)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)
