"""Two situations that the benchmark's bugs lack: recent edits, and two faults at once.

edits: a bug's fix is undone, and five statements that the failing test runs are edited harmlessly
       (a value is put in brackets). Then the same five edits, with the fault left as old code.
pairs: two bugs of one release are present together.
"""

import argparse
import random
import re
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from faultlens.engine.edits import with_edits
from faultlens.engine.gathering import gather
from faultlens.engine.interpreter import find_interpreter
from faultlens.engine.observer import Observer
from faultlens.engine.ranking import rank_run
from faultlens.engine.refining import Refiner
from faultlens.engine.running import run_tests
from faultlens.engine.settings import Settings
from faultlens.program.matching import LineMatch
from faultlens.program.model import Program
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.fused.ranker import fused
from faultlens.store.baseline import Baseline, save_baseline
from faultlens.store.runs import load_run

sys.path.insert(0, str(Path(__file__).with_name("bugs")))
from checkout import _sdist, _splice, _unpack, checkout, load

VALUE = re.compile(r"(\s*(?:[\w.]+ = |return ))([^#]+)")


def sources(manifest, bug, splices):
    fixed, earlier = (
        _unpack(_sdist(bug[k], manifest["releases"][bug[k]]["sha256"]))
        for k in ("fixed", "earlier")
    )
    _splice(fixed, earlier, splices)
    return {
        s["path"]: fixed[s["path"]].data.decode().replace("\r\n", "\n")
        for s in bug["splices"] + splices
    }


def settings_for(manifest, bug, args, budget):
    model = str(args.models / f"{bug['id'].rpartition('-')[0]}.json")
    arguments = tuple(manifest["releases"][bug["fixed"]]["pytest_args"])
    return Settings(budget=budget, model=model, top=10, pytest_args=arguments)


def rank_of(spans, faults):
    """The place of the first faulty span, from 1."""
    hits = (any(p == path and a <= line <= b for p, a, b in faults) for path, line in spans)
    return next((place for place, hit in enumerate(hits, 1) if hit), np.inf)


def places(suspects):
    return [(suspect.span.path, suspect.span.line) for suspect in suspects]


def before(run, texts, harmless):
    """A passing run of other texts, in which the harmless statements were spelled otherwise."""
    files = []
    for index, file in enumerate(run.program.files):
        text = texts.get(file.path, file.text)
        lines, match = text.split("\n"), LineMatch(file.text, text)
        for statement in harmless:
            line = run.program.statements[statement].line
            if run.program.file_of[statement] == index and (old := match.follow(line, line)):
                lines[old - 1] = VALUE.sub(r"\1(\2)", lines[old - 1])
        files.append(structs.replace(file, text="\n".join(lines)))
    tests = tuple(structs.replace(test, verdict="passed") for test in run.tests)
    return replace(run, program=Program(tuple(files)), tests=tests)


def edits(manifest, args):
    ranks = defaultdict(list)
    for bug in manifest["bugs"][:: args.every]:
        faults = [(fault["path"], *fault["lines"]) for fault in bug["faults"]]
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(checkout(manifest, bug["id"], scratch)["root"])
            quick, full = (settings_for(manifest, bug, args, b) for b in (0, Settings().budget))
            ranks["No edits, budget 0"].append(
                rank_of(places(run_tests(root, quick).suspects), faults)
            )
            run = load_run(root)
            program = run.program

            def place(statement, program=program):
                return program.file(statement).path, program.statements[statement].line

            editable = [
                s
                for s in Evidence.of(run).failing[0].trace.covered.tolist()
                if VALUE.fullmatch(program.source(s))
                and "\n" not in program.source(s)
                and rank_of([place(s)], faults) > 1
            ]
            if len(editable) < 5:
                ranks["No edits, budget 0"].pop()
                continue
            harmless = random.Random(0).sample(editable, 5)
            for name, texts in (("among", sources(manifest, bug, [])), ("outside", {})):
                save_baseline(root, Baseline())  # Or the first story's edits would count again.
                edited = with_edits(root, before(run, texts, harmless), run)
                refiner = Refiner(find_interpreter(root, None), root, full)
                refined = refiner.refine(edited, Observer())
                refiner.close()
                for label, each in (("budget 0", edited), ("default budget", refined)):
                    found = places(rank_run(root, each, full).suspects)
                    ranks[f"Fault {name} the edits, {label}"].append(rank_of(found, faults))
                if texts:
                    diff = sorted({place(s) for s in edited.edited})
                    random.Random(0).shuffle(diff)
                    ranks["Fault among the edits, the diff alone"].append(rank_of(diff, faults))
    return ranks


def pairs(manifest, args):
    ranks, releases = defaultdict(list), defaultdict(list)
    for bug in manifest["bugs"]:
        releases[bug["fixed"], bug["earlier"]].append(bug)
    for pair in (bugs[i : i + 2] for bugs in releases.values() for i in range(0, len(bugs) - 1, 2)):
        one, two = (bug["splices"] for bug in pair)
        if any(
            a["path"] == b["path"]
            and a["replace"][0] <= b["replace"][1]
            and b["replace"][0] <= a["replace"][1]
            for a in one
            for b in two
        ):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(checkout(manifest, pair[0]["id"], scratch)["root"])
            both = sources(manifest, pair[0], one + two)
            for path, text in both.items():
                (root / path).write_text(text, encoding="utf-8")
            settings = settings_for(manifest, pair[0], args, 0)
            report = run_tests(root, settings)
            evidence = gather(root, load_run(root), settings)[0]
        program = evidence.program
        best = evidence.candidates[np.argsort(-fused(evidence).values, kind="stable")].tolist()
        together = list(
            dict.fromkeys((program.file(s).path, program.statements[s].line) for s in best)
        )
        for bug in pair:
            alone, faults = sources(manifest, bug, bug["splices"]), []
            for fault in bug["faults"]:
                first, last = fault["lines"]
                if line := LineMatch(alone[fault["path"]], both[fault["path"]]).follow(
                    first, first
                ):
                    faults.append((fault["path"], line, line + last - first))
            own = max(report.groups, key=lambda group: len(set(group.tests) & set(bug["failing"])))
            ranks["All failures as one"].append(rank_of(together, faults))
            ranks["Grouped, the merged list"].append(rank_of(places(report.suspects), faults))
            ranks["Grouped, its own group's list"].append(rank_of(places(own.suspects), faults))
    return ranks


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("scenario", choices=["edits", "pairs"])
    parser.add_argument("--models", type=Path, required=True, help="from train.py")
    parser.add_argument("--every", type=int, default=3, help="for edits: take every Nth bug")
    args = parser.parse_args()
    ranks = {"edits": edits, "pairs": pairs}[args.scenario](load(), args)
    print("| | Faults | Top 1 | Top 3 | Top 5 | Top 10 |\n|---|---|---|---|---|---|")
    for name, found in ranks.items():
        shares = (f"{100 * np.mean(np.array(found) <= k):.0f}" for k in (1, 3, 5, 10))
        print(f"| {name} | {len(found)} | " + " | ".join(shares) + " |")


if __name__ == "__main__":
    main()
