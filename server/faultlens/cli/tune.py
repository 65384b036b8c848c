"""`faultlens tune`."""

import argparse

import msgspec

from faultlens.cli.evaluate import add_case_arguments, table
from faultlens.cli.options import settings_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_case_arguments(parser)


def execute(args: argparse.Namespace) -> int:
    from faultlens.cli.progress import RunDisplay
    from faultlens.engine.observer import Observer
    from faultlens.engine.tuning import tune

    with RunDisplay(quiet=False) as display:
        results = tune(args.root, settings_of(args), args.folder, Observer(display.progress))
    if args.format == "json":
        print(msgspec.json.encode({"rankers": results}).decode())
        return 0
    rows = [
        [
            result.ranker,
            str(result.revisions),
            f"{result.default:.3f}",
            f"{result.left_out:.3f}",
            "tuned" if result.kept else "defaults",
        ]
        for result in results
    ]
    print("Mean NDCG. Each revision is scored with parameters that were tuned without it.\n")
    print(table(["Ranker", "Revisions", "Defaults", "Tuned", "Now in use"], rows))
    return 0
