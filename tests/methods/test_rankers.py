"""RankCP and SOBER, and what holds for all of the papers' rankers."""

import os
import subprocess
import sys
from math import log, pi, sqrt
from pathlib import Path
from random import Random

import numpy as np
import pytest

import projects
from commands import ranked
from faultlens.errors import MissingEvidenceError
from faultlens.program.model import Dependence, ints
from faultlens.rankers.table import RANKERS
from faultlens.store.runs import save_run
from faultlens.traces.model import Trace
from methods import handmade
from methods.handmade import (
    FINDMAX,
    by_statement,
    evidence,
    findmax,
    findmax_evidence,
    program,
    statement,
    trace,
)

NEED_ORDER = ["bernoulli-graph", "bernoulli-fragment", "multinomial", "unigram", "rankcp", "sober"]
NAMES = ["bnpdg", *NEED_ORDER]


def unordered(*traces):
    return [Trace(each.covered) for each in traces]


def test_rankcp_by_hand():
    scores = by_statement(findmax_evidence(), RANKERS["rankcp"])
    # As in the paper, it blames 6 and not 3: p(6 = F | max from 3) is 3/17.
    assert scores[6] == pytest.approx(1 - 3 / 17, abs=1e-6)
    assert scores[3] == pytest.approx(0, abs=1e-6)
    assert scores[9] == pytest.approx(1, abs=1e-6)  # No passing run printed max from 3.


def test_sober_by_hand():
    scores = by_statement(findmax_evidence(), RANKERS["sober"])
    # Statement 6's bias is 0 in the failing run, and 1, 1, 1/2 and 1/2 in the passing ones.
    deviation = sqrt(1 / 12)
    z = (0 - 0.75) / deviation
    assert scores[6] == pytest.approx(log(deviation * sqrt(2 * pi)) + z**2 / 2)
    assert max(scores, key=scores.get) == 6
    assert scores[6] > scores[3] > scores[4]


def check(given, name):
    scores = RANKERS[name](given)
    assert scores.values.shape == given.candidates.shape
    assert np.isfinite(scores.values).all()
    assert all(scores.reason(candidate) for candidate in given.candidates.tolist())


@pytest.mark.parametrize("form", ["improved", "printed"])
@pytest.mark.parametrize("seed", range(30))
def test_every_candidate_gets_a_score_and_a_reason(seed, form):
    random = Random(seed)
    made = handmade.random_program(random)

    def cut_short(whole):
        end = random.choice([0, 3, None])
        frames = whole.frames[:end]
        callers = whole.callers[: frames.max(initial=-1) + 1]
        return Trace(whole.covered, ints(), whole.steps[:end], frames, callers)

    failing = [*handmade.random_traces(random, made, 1), Trace(ints())][: 1 + seed % 2]
    failing += map(cut_short, handmade.random_traces(random, made, seed % 3))
    random.shuffle(failing)
    passing = [cut_short(each) for each in handmade.random_traces(random, made, seed % 5)]
    given = evidence(made, failing, passing, bnpdg=form, improved_threshold=0.01 * (seed % 2))
    for name in NAMES:
        check(given, name)


@pytest.mark.parametrize("name", NEED_ORDER)
def test_coverage_alone_is_refused(name):
    with pytest.raises(MissingEvidenceError, match=f"`{name}` needs the order"):
        RANKERS[name](evidence(FINDMAX, unordered(findmax(-1)), unordered(findmax(1))))


@pytest.mark.parametrize("form", ["improved", "printed"])
def test_bnpdg_needs_a_graph_but_no_order(form):
    lines = [statement(1, kind="branch"), statement(2), statement(3)]
    ordered = [trace([0, 1, 2])], [trace([0, 2])] * 3
    covered = [unordered(*traces) for traces in ordered]
    with pytest.raises(MissingEvidenceError, match="control flow or dependence graph"):
        RANKERS["bnpdg"](evidence(program(lines), *ordered, bnpdg=form))
    ready = program(lines, dependences=(Dependence(0, 1, "control"), Dependence(1, 2, "data", "x")))
    for runs in (ordered, covered):
        check(evidence(ready, *runs, bnpdg=form), "bnpdg")
    scores = by_statement(evidence(ready, *covered), RANKERS["bnpdg"])
    assert max(scores, key=scores.get) == 1


def test_a_fault_in_a_table_made_at_start_up_is_ranked(tmp_path):
    source = """
        SIZES = {"k": 1024}
        def size(text):
            if text[-1].isdigit():
                return int(text)
            return int(text[:-1]) * SIZES[text[-1]]
    """
    tests = """
        from mod import size
        def test_plain(): assert size("3") == 3
        def test_unit(): assert size("3k") == 3000
    """
    projects.write(tmp_path, {"mod.py": source, "test_mod.py": tests})
    for name in ("bnpdg", "bernoulli-graph"):
        assert 1 in [
            suspect.span.line for suspect in projects.run(tmp_path, ranker=name).suspects[:3]
        ]


def test_scores_do_not_depend_on_the_hash_seed():
    script = f"""
from random import Random
from methods.handmade import random_evidence
from faultlens.rankers.table import RANKERS
for seed in range(5):
    for form in ("improved", "printed"):
        given = random_evidence(Random(seed), failing=2, bnpdg=form)
        print([RANKERS[name](given).values.tolist() for name in {NAMES}])
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script],
            cwd=Path(__file__).parent.parent,
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    ("ranker", "flag", "value"),
    [("bnpdg", "--bnpdg", "printed"), ("bernoulli-graph", "--interpolation", "linear")],
)
def test_the_printed_forms_can_be_chosen(tmp_path, ranker, flag, value):
    given = findmax_evidence(**{flag.removeprefix("--"): value})
    save_run(tmp_path, given.run)
    default, chosen = (
        ranked(tmp_path, *flags, ranker=ranker)["suspects"][0]["score"]
        for flags in ((), (flag, value))
    )
    assert chosen == pytest.approx(RANKERS[ranker](given).values.max(), abs=1e-4)
    assert chosen != pytest.approx(default, abs=1e-2)
