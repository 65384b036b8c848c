"""Train the fused ranker, and measure it on projects that each model was not trained on.

The first folder holds the real bugs (record.py); any others are for training alone (inject.py).
This writes the shipped model, and for each project a model that was trained without it.
"""

import argparse
from pathlib import Path

import msgspec
import numpy as np

from faultlens.evaluation.cases import load_cases
from faultlens.evaluation.measures import Outcome
from faultlens.evaluation.training import LEVELS, example, train
from faultlens.rankers import fused

CUTOFFS = (1, 3, 5, 10)
ALL_GROUPS = LEVELS["With trials"]
EXTRA_WEIGHT = 0.5
# Their misses were never read while the signals were designed.
UNREAD = ("arrow", "marshmallow", "prettytable", "pycparser", "python-dotenv")


def left_out(real, extra, levels):
    """For each project, a model that was trained on the others."""
    projects = sorted({each.project for each in real})
    return {p: train([e for e in (*real, *extra) if e.project != p], levels) for p in projects}


def outcomes(real, models, level):
    found = []
    for each in real:
        weights = models[each.project].levels[level].signals
        scores = each.matrix(list(weights)) @ np.array(list(weights.values()))
        odds = np.exp(scores - scores.max())
        found.append(Outcome(each.truth, each.truth.unit_scores(odds / odds.sum())))
    return found


def row(name, found):
    shares = (100 * np.mean([outcome.success(k) for outcome in found]) for k in CUTOFFS)
    on_fault = (outcome.scores[outcome.truth.distance == 0].sum() for outcome in found)
    loss = np.mean([-np.log(probability) for probability in on_fault if probability])
    cells = [name, str(len(found)), *(f"{share:.0f}" for share in shares), f"{loss:.2f}"]
    print(f"| {' | '.join(cells)} |")


def save(path, model):
    path.write_bytes(msgspec.json.format(msgspec.json.encode(model), indent=2) + b"\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--models", type=Path, required=True, help="for those that leave one out")
    parser.add_argument(
        "--ablate", action="store_true", help="also leave out each group of signals"
    )
    args = parser.parse_args()
    real, *others = ([example(case) for case in load_cases(folder)] for folder in args.folders)
    extra = [each._replace(weight=EXTRA_WEIGHT) for examples in others for each in examples]
    save(Path(fused.__file__).with_name("model.json"), train([*real, *extra]))
    args.models.mkdir(parents=True, exist_ok=True)
    models = left_out(real, extra, ())
    for project, model in models.items():
        save(args.models / f"{project}.json", model)

    print("| Evidence | Bugs | Top 1 | Top 3 | Top 5 | Top 10 | Log loss |\n" + "|---" * 7 + "|")
    for level, name in enumerate(LEVELS):
        row(name, outcomes(real, models, level))
    best = outcomes(real, models, 0)
    row("Unread projects", [o for o, e in zip(best, real, strict=True) if e.project in UNREAD])
    if extra:
        row("The training-only faults", outcomes(extra, models, 0))
    if args.ablate:
        row("Trained on the real bugs alone", outcomes(real, left_out(real, [], [ALL_GROUPS]), 0))
    for level in ("With trials", "Budget 0") if args.ablate else ():
        for group in LEVELS[level]:
            rest = [other for other in LEVELS[level] if other != group]
            row(f"{level}, less {group}", outcomes(real, left_out(real, extra, [rest]), 0))

    print("\n| Top probability | Bugs | Mean | Right at 1 | Right at 5 |\n|---|---|---|---|---|")
    for low, high in ((0, 0.15), (0.15, 0.3), (0.3, 0.5), (0.5, 1)):
        band = [outcome for outcome in best if low < outcome.scores.max() <= high]
        means = np.mean([(o.scores.max(), o.success(1), o.success(5)) for o in band], axis=0)
        print(f"| {low} to {high} | {len(band)} | " + " | ".join(f"{m:.0%}" for m in means) + " |")


if __name__ == "__main__":
    main()
