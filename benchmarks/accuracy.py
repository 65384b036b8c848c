"""Tabulate the result files of bugs/score.py, with 95% confidence intervals.

Each argument is LABEL=FILE. The intervals come from resampling whole projects, since the bugs of
one project are alike.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from train import UNREAD

RESAMPLES = 10_000


def project_of(row):
    return row["id"].rpartition("-")[0]


def intervals(rows):
    projects = sorted(set(map(project_of, rows)))
    owner = np.array([projects.index(project_of(row)) for row in rows])
    chance = np.full(len(projects), 1 / len(projects))
    weights = np.random.default_rng(0).multinomial(len(projects), chance, RESAMPLES)[:, owner]
    hits = 100 * np.array([row["statement"] for row in rows])
    low, high = np.percentile(weights @ hits / weights.sum(axis=1)[:, None], [2.5, 97.5], axis=0)
    return [f"{m:.1f} ({a:.0f}–{b:.0f})" for m, a, b in zip(hits.mean(0), low, high, strict=True)]


def times(rows):
    added = np.median([row["seconds"] - row["pytest_seconds"] for row in rows])
    ratio = np.median([row["seconds"] / row["pytest_seconds"] for row in rows])
    return f"+{added:.1f} s, {ratio:.1f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", metavar="LABEL=FILE")
    parser.add_argument("--unread", action="store_true", help="only the five unread projects")
    parser.add_argument("--shared", action="store_true", help="only the bugs that all files have")
    args = parser.parse_args()
    tools = {
        label: [json.loads(line) for line in Path(file).read_text(encoding="utf-8").splitlines()]
        for label, _, file in (each.rpartition("=") for each in args.results)
    }
    shared = set.intersection(*({row["id"] for row in rows} for rows in tools.values()))
    print("| Tool | Bugs | Unanswered | Top 1 | Top 3 | Top 5 | Top 10 | Over plain pytest |")
    print("|---" * 8 + "|")
    for label, rows in tools.items():
        rows = [row for row in rows if row["id"] in shared or not args.shared]
        rows = [row for row in rows if project_of(row) in UNREAD or not args.unread]
        silent = sum(not row["answered"] for row in rows)
        cells = [label, len(rows), silent, *intervals(rows), times(rows)]
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
