#!/usr/bin/env python3
"""Repeat both papers' experiments on a folder of labelled faults, such as record.py makes.

Every ranker with parameters is tuned on some projects and scored on the others. The script prints
the tables of docs/benchmark-papers.md, and last the parameters that fit all projects, which are
the defaults in rankers/parameters.py.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median

import networkx  # noqa: F401  # Imported here so that it is not timed.
import numpy as np

from faultlens.cli.evaluate import comparison_text, table
from faultlens.evaluation import training
from faultlens.evaluation.cases import Case, Truth, load_cases
from faultlens.evaluation.comparison import compare, outcome_of
from faultlens.evaluation.curves import draw_curves
from faultlens.evaluation.measures import Outcome
from faultlens.evaluation.tuning import Revision, Tuner, mixture_tuner, threshold_tuner
from faultlens.program.model import Floats
from faultlens.rankers.bnpdg.improved import Terms, improved_terms
from faultlens.rankers.bnpdg.ranker import suspicion_of
from faultlens.rankers.bnpdg.suspicion import Suspicion
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.ngrams.counts import Fragments, count_fragments
from faultlens.rankers.ngrams.models import chosen_models, linear_graph
from faultlens.rankers.parameters import Mixture, Parameters, TermWeights
from faultlens.rankers.sample import sample_of
from faultlens.rankers.table import RANKERS

FOLDS = 5
UNTUNED = ("rankcp", "sober", "tarantula", "ochiai", "dstar")
# The improved forms were designed on the other projects.
HELD_OUT = ("arrow", "marshmallow", "prettytable", "pycparser", "python-dotenv")
BERNOULLI = (
    "bernoulli-graph",
    "bernoulli-graph, printed",
    "bernoulli-fragment",
    "multinomial",
    "unigram",
    "tarantula",
)
BNPDG = ("bnpdg", "bnpdg, printed", "rankcp", "sober", "tarantula", "ochiai")
CLAIMS = (
    *(("bernoulli-graph, printed", other) for other in BERNOULLI[2:]),
    ("bernoulli-graph", "tarantula"),
    ("bernoulli-fragment", "tarantula"),
    *(("bnpdg, printed", other) for other in ("rankcp", "tarantula", "sober")),
    *(("bnpdg", other) for other in ("rankcp", "tarantula", "sober", "ochiai")),
)


@dataclass
class Bug:
    project: str
    truth: Truth
    files: Floats  # For each unit.
    outcomes: dict[str, Outcome]
    fragments: list[Fragments]
    terms: Terms
    improved: Suspicion
    printed: Suspicion
    is_sampled: bool
    seconds: dict[str, float]

    def outcome(self, scores: Floats) -> Outcome:
        return Outcome(self.truth, self.truth.unit_scores(scores))


def study(case: Case) -> Bug:
    evidence, seconds = case.evidence, {}
    printed = Evidence.of(evidence.run, Parameters(bnpdg="printed"))
    RANKERS["ochiai"](evidence)
    for name in ("bernoulli-graph", "bnpdg"):  # In the order in which `fused` calls them.
        start = time.process_time()
        RANKERS[name](evidence)
        seconds[name] = time.process_time() - start
    return Bug(
        case.project,
        case.truth,
        case.truth.unit_scores(evidence.program.file_of[evidence.candidates].astype(float)),
        {name: outcome_of(case, RANKERS[name]) for name in UNTUNED},
        count_fragments(evidence),
        improved_terms(evidence),
        suspicion_of(evidence),
        suspicion_of(printed),
        bool(sample_of(evidence).notes),
        seconds,
    )


def fit_weights(revisions: list[Revision[Terms]], _start: TermWeights) -> TermWeights:
    names = TermWeights.__struct_fields__
    examples = [
        training.Example("", r.truth, {"terms": dict(zip(names, r.counts.table.T, strict=True))})
        for r in revisions
    ]
    return TermWeights(**training.fit(examples, ["terms"], free_precision=6).signals)


def tune(bugs: list[Bug]) -> dict[str, object]:
    """Add the tuned rankers' outcomes, and return the parameters that fit all bugs."""
    projects = sorted({bug.project for bug in bugs})
    folds = [projects.index(bug.project) % FOLDS for bug in bugs]
    fitted = {}

    def cross_validate(name, field, tuner, counts, start):
        revisions = [Revision(bug.truth, each) for bug, each in zip(bugs, counts, strict=True)]
        values = tuner.left_out(revisions, folds, start)
        for bug, each, value in zip(bugs, counts, values, strict=True):
            bug.outcomes[name] = bug.outcome(tuner.score(each, value))
        fitted[field] = tuner.fit(revisions, start)
        return values

    for model in (linear_graph, *chosen_models(Parameters())):
        flat = Mixture((1.0,), (1.0,), (1.0,)) if model.name == "unigram" else Mixture()
        counts = [bug.fragments for bug in bugs]
        name = f"{model.name}, printed" if model is linear_graph else model.name
        cross_validate(name, model.field, mixture_tuner(model), counts, flat)
        if model is linear_graph:
            for bug in bugs:
                bug.outcomes[f"{name}, untuned"] = bug.outcome(model.score(bug.fragments, flat))

    terms = [bug.terms for bug in bugs]
    weights = cross_validate("bnpdg", "term_weights", Tuner(Terms.scores, fit_weights), terms, None)
    improved = [
        replace(bug.improved, value=bug.terms.scores(each)[bug.improved.candidate])
        for bug, each in zip(bugs, weights, strict=True)
    ]
    cross_validate("bnpdg", "improved_threshold", threshold_tuner, improved, 0.0)
    printed = [bug.printed for bug in bugs]
    cross_validate("bnpdg, printed", "printed_threshold", threshold_tuner, printed, 0.0)
    return fitted


def outcomes_of(bugs: list[Bug], names) -> dict[str, list[Outcome]]:
    return {name: [bug.outcomes[name] for bug in bugs] for name in names}


def claims(bugs: list[Bug]) -> str:
    comparison = compare(outcomes_of(bugs, bugs[0].outcomes))
    summary = {each.ranker: each for each in comparison.rankers}
    contrasts = {(each.ranker, each.other): each for each in comparison.contrasts}
    rows = []
    for name, other in CLAIMS:
        contrast, first, second = contrasts[name, other], summary[name], summary[other]
        rows.append(
            [
                f"{name} against {other}",
                f"{100 * (first.ndcg / second.ndcg - 1):+.1f}%",
                f"{contrast.ndcg_p or 1:.2g}",
                f"{first.found_within_percent[1] / second.found_within_percent[1]:.2f}",
                f"{contrast.exam_d or 0:.2f}",
            ]
        )
    return table(["Pair", "NDCG", "p", "Hits in the first 1%, ratio", "d (exam)"], rows)


def by_project(bugs: list[Bug]) -> str:
    """Yu et al.'s Table 3: the faults that are found within 1% and 10% of each program."""
    names = ("bnpdg", "bnpdg, printed", "tarantula")
    rows = []
    for project in sorted({bug.project for bug in bugs}):
        own = [bug for bug in bugs if bug.project == project]
        shares = (
            " / ".join(f"{100 * fmean(o.found_within(p) for o in each):.0f}" for p in (1, 10))
            for each in outcomes_of(own, names).values()
        )
        rows.append([project, str(len(own)), str(max(bug.truth.total for bug in own)), *shares])
    return table(["Project", "Bugs", "Statements", *names], rows)


def facts(bugs: list[Bug]) -> str:
    """What explains the tables."""
    found = defaultdict(list)
    for bug in bugs:
        is_faulty = bug.truth.distance == 0
        tarantula = bug.outcomes["tarantula"].scores
        posterior = bug.truth.unit_scores(bug.printed.scores(0))
        found["NDCG of Tarantula with the faults moved first"].append(
            Outcome(bug.truth, tarantula + 2 * is_faulty).ndcg
        )
        best_in_file = np.array([tarantula[bug.files == file].max() for file in bug.files])
        by_file = Outcome(bug.truth, 4 * best_in_file + tarantula)
        found["NDCG of Tarantula, favouring its best files"].append(by_file.ndcg)
        found["Top 5 of Tarantula, favouring its best files"].append(by_file.success(5))
        found["NDCG of a shuffled ranking"].append(Outcome(bug.truth, 0 * tarantula).ndcg)
        found["Printed: statements with a posterior over 0.9"].append((posterior > 0.9).sum())
        if is_faulty.any():
            found["Printed: the fault's posterior"].append(posterior[is_faulty].max())
        if not bug.printed.notes:
            for name in ("bnpdg, printed", "tarantula"):
                found[f"Top 5 with exact inference, {name}"].append(bug.outcomes[name].success(5))
        for name, seconds in bug.seconds.items():
            found[f"Seconds for {name}"].append(seconds)
    rows = [[name, *(f"{f(v):.3f}" for f in (fmean, median, max))] for name, v in found.items()]
    gains = {
        k: np.array(
            [b.outcomes["bnpdg"].success(k) - b.outcomes["ochiai"].success(k) for b in bugs]
        )
        for k in (1, 5)
    }
    return "\n".join(
        [
            table(["Fact", "Mean", "Median", "Most"], rows),
            *(
                f"bnpdg less ochiai at top {k}: {100 * gain.mean():+.1f} "
                f"± {100 * gain.std(ddof=1) / len(gain) ** 0.5:.1f} points"
                for k, gain in gains.items()
            ),
            f"Order learned from only part of the tests: {sum(b.is_sampled for b in bugs)} bugs",
            f"Inference degraded, improved form: {sum(bool(b.improved.notes) for b in bugs)} bugs",
            f"Inference degraded, printed form: {sum(bool(b.printed.notes) for b in bugs)} bugs",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, metavar="DIR")
    parser.add_argument("--curves", type=Path, metavar="DIR", help="draw the curves there")
    args = parser.parse_args()

    bugs = [study(case) for case in load_cases(args.cases)]
    fitted = tune(bugs)
    print(comparison_text(compare(outcomes_of(bugs, sorted(bugs[0].outcomes)))), end="\n\n")
    print(claims(bugs), by_project(bugs), facts(bugs), sep="\n\n", end="\n\n")
    if held_out := [bug for bug in bugs if bug.project in HELD_OUT]:
        names = ("bnpdg", "bernoulli-graph", "ochiai", "tarantula")
        print("Held-out projects only.", comparison_text(compare(outcomes_of(held_out, names))))
    for field, value in fitted.items():
        print(f"{field} = {value}")
    if args.curves:
        args.curves.mkdir(parents=True, exist_ok=True)
        charts = draw_curves(outcomes_of(bugs, BERNOULLI))
        charts["exam.svg"] = draw_curves(outcomes_of(bugs, BNPDG))["exam.svg"]
        for name, svg in charts.items():
            (args.curves / name).write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
