#!/usr/bin/env python3
"""Build and query the whole BNPDG of one labelled fault, as printed, and report time and memory."""

import argparse
import resource
import time
from pathlib import Path

from faultlens.evaluation.cases import load_case
from faultlens.evaluation.measures import Outcome
from faultlens.rankers.bnpdg.graphs import functions_graph
from faultlens.rankers.bnpdg.ranker import bnpdg
from faultlens.rankers.parameters import Parameters
from faultlens.rankers.rankcp import rankcp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("label", type=Path, metavar="CASE.json")
    case = load_case(parser.parse_args().label, Parameters(bnpdg="printed"))
    evidence = case.evidence
    start = time.process_time()
    scores = bnpdg(evidence)
    seconds = time.process_time() - start
    nodes = functions_graph(evidence).nodes
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KiB.
    print(f"{len(nodes)} nodes, {sum(len(node.parents) for node in nodes)} edges")
    print(f"{seconds:.1f} s of CPU; {megabytes:.0f} MiB at the peak, with the run loaded")
    print(*scores.notes, sep="\n")
    for name, each in (("printed", scores), ("RankCP", rankcp(evidence))):
        search = Outcome(case.truth, case.truth.unit_scores(each.values)).search()
        print(f"Statements examined, {name}: {search.examined:.0f}")


if __name__ == "__main__":
    main()
