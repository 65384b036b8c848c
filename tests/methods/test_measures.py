import json
from itertools import permutations
from math import log
from random import Random
from statistics import fmean
from xml.etree import ElementTree

import numpy as np
import pytest

from commands import faultlens
from faultlens.evaluation.cases import Case, Truth
from faultlens.evaluation.measures import Outcome, cohens_d, paired_t_test
from faultlens.store.codec import encode_run
from faultlens.store.labelled import Fault
from faultlens.traces.model import Trace
from methods import handmade
from methods.handmade import FINDMAX, findmax, program, statement, trace


def outcome(scores, distances, total=None, unreached=0):
    units = np.arange(len(scores))
    truth = Truth(units, np.array(distances, dtype=float), total or len(scores), unreached)
    return Outcome(truth, np.array(scores, dtype=float))


def test_ndcg_by_hand():
    # The gains are 0, 1/2 and 1, and the ranks 0, 1 and 2.
    first, second, third = (1 / log(rank + 1.5, 1.5) for rank in range(3))
    expected = (second / 2 + third) / (first + second / 2)
    assert outcome([3, 2, 1], [np.inf, 90, 0]).ndcg == pytest.approx(expected)
    assert outcome([1, 2, 3], [np.inf, 90, 0]).ndcg == pytest.approx(1)


def test_ndcg_stops_at_rank_100():
    def with_fault_at(rank):
        return outcome(-np.arange(200), np.where(np.arange(200) == rank, 0, np.inf)).ndcg

    assert with_fault_at(99) == pytest.approx(1 / log(100.5, 1.5))
    assert with_fault_at(100) == 0


def test_success_and_exam_by_hand():
    ranked = outcome([4, 3, 2, 1], [50, 7, 0, 0], total=200)
    assert [ranked.success(k) for k in (1, 2, 3)] == [0, 0, 1]
    assert [ranked.success(2, distance) for distance in (6, 7)] == [0, 1]
    assert ranked.exam == 1.5
    assert [ranked.found_within(percent) for percent in (1, 2)] == [0, 1]


def test_a_fault_that_no_failing_test_ran_is_looked_for_in_the_rest():
    ranked = outcome([2, 1], [5, 9], total=10, unreached=1)
    assert ranked.success(10) == 0
    assert ranked.exam == 100 * (2 + 4.5) / 10
    assert outcome([2, 1], [5, 9], total=10).exam == 100


@pytest.mark.parametrize("seed", range(15))
def test_ties_count_as_the_mean_over_every_order(seed):
    random = Random(seed)
    scores = np.array([random.randint(0, 2) for _ in range(5)])
    distances = [0, *(random.choice([0, 3, 40, np.inf]) for _ in range(4))]

    def measures(each):
        return [each.ndcg, each.exam, each.success(1), each.success(3), each.success(2, 5)]

    untied = [
        measures(outcome(scores + np.array(o) / 10, distances)) for o in permutations(range(5))
    ]
    assert measures(outcome(scores, distances)) == pytest.approx(
        list(map(fmean, zip(*untied, strict=True)))
    )


def test_statistics_by_hand():
    # The differences 1, 2 and 3 give t = 2√3. With 2 degrees of freedom, p = (1 - t/√(t² + 2))/2.
    assert paired_t_test([2, 4, 6], [1, 2, 3]) == pytest.approx((1 - (12 / 14) ** 0.5) / 2)
    assert cohens_d([2, 4, 6], [1, 2, 3]) == pytest.approx(2 / 2.5**0.5)
    assert paired_t_test([1, 2], [1, 2]) is cohens_d([1, 1], [1, 1]) is None


def test_statements_on_one_line_count_once():
    made = program([statement(1), statement(1), statement(4), statement(9)])
    given = handmade.evidence(made, [trace([0, 1, 2])], [])
    truth = Case("", "", (Fault("a.c", (4, 4)), Fault("a.c", (9, 9))), given).truth
    assert (truth.distance.tolist(), truth.total, truth.unreached) == ([3, 0], 3, 1)
    assert Outcome(truth, truth.unit_scores(np.array([5.0, 6.0, 1.0]))).success(2) == 1


@pytest.fixture
def cases(tmp_path):
    ordered = handmade.findmax_evidence().run
    covered = handmade.run(FINDMAX, [Trace(findmax(1).covered)], [Trace(findmax(-1).covered)])
    for name, run, line in (("ordered", ordered, 3), ("covered", covered, 7)):
        (tmp_path / f"{name}.bin").write_bytes(encode_run(run))
        label = json.dumps({"faults": [{"path": "a.c", "lines": [line, line]}]}, indent=1)
        (tmp_path / f"{name}.json").write_text(label, encoding="utf-8-sig", newline="\r\n")
    return tmp_path


def test_evaluate(cases):
    words = "evaluate", ".", "--ranker", "ochiai", "--ranker", "sober"
    result = faultlens(cases, *words, "--format", "json", "--curves", "out", status=0).json
    ochiai, sober = result["rankers"]
    # Ochiai finds line 7, and ties line 3 with the eight other statements.
    assert ochiai["top"]["1"] == pytest.approx((1 + 1 / 9) / 2)
    assert (ochiai["unanswered"], sober["unanswered"], result["cases"]) == (0, 1, 2)
    assert result["contrasts"][0]["ndcg_d"] > 0
    for name in ("rank", "rank-nearby", "distance", "exam"):
        assert len(ElementTree.parse(cases / f"out/{name}.svg").findall("{*}polyline")) == 2
    assert "|  55.6 |" in faultlens(cases, *words, status=0).out


def test_evaluate_takes_every_ranker_by_default(cases):
    rankers = faultlens(cases, "evaluate", ".", "--format", "json", status=0).json["rankers"]
    assert {"fused", "bnpdg", "dstar"} <= {each["ranker"] for each in rankers}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ordered.json", '{"faults": []}', "Cannot read the label"),
        (
            "ordered.json",
            '{"faults": [{"path": "a.c", "lines": [4, 3]}]}',
            "first line comes after",
        ),
        ("ordered.json", '{"faults": [{"path": "b.c", "lines": [3, 3]}]}', "b.c"),
        ("ordered.json", '{"version": 2, "faults": "another form"}', "newer Faultlens"),
        ("ordered.bin", "nonsense", "damaged"),
        ("alone.json", '{"faults": [{"path": "a.c", "lines": [3, 3]}]}', "alone.bin"),
    ],
)
def test_evaluate_names_what_is_wrong(cases, name, content, message):
    (cases / name).write_text(content)
    assert message in faultlens(cases, "evaluate", ".", "--ranker", "ochiai", status=2).err


def test_evaluate_without_cases(tmp_path):
    assert "no history yet" in faultlens(tmp_path, "evaluate", status=2).err
    assert "holds no labelled faults" in faultlens(tmp_path, "evaluate", "none", status=2).err
    assert "no ranker 'x'" in faultlens(tmp_path, "evaluate", "--ranker", "x", status=2).err
