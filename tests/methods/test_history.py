import json
import shutil
from pathlib import Path
from random import Random

import pytest
from scipy import stats

import projects
from commands import faultlens
from faultlens.engine import stored
from faultlens.engine.history import parameters_for
from faultlens.engine.settings import Settings
from faultlens.evaluation.cases import load_cases
from faultlens.evaluation.tuning import penalty
from faultlens.rankers.parameters import Mixture, Parameters
from faultlens.store import history
from faultlens.store.codec import encode_run
from faultlens.store.labelled import Fault, Label, label_files, read_label
from methods import handmade
from methods.handmade import program, statement, trace

BUGGY = """\
def price(count, unit):
    total = count * unit
    if count > 10:
        total -= unit
    return total


def unused():
    return 1
"""
TESTS = """\
from shop import price
def test_few(): assert price(2, 5) == 10
def test_ten(): assert price(10, 5) == 45, "hunter" + "2"
"""
FIXED = BUGGY.replace(">", ">=")


@pytest.fixture(scope="module")
def failed_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    projects.run(projects.write(root, {"shop.py": BUGGY, "test_shop.py": TESTS}), ranker="ochiai")
    return root


@pytest.fixture
def root(failed_once, tmp_path):
    return shutil.copytree(failed_once, tmp_path / "shop", ignore=shutil.ignore_patterns("*.pyc"))


def labelled_lines(root):
    labels = map(read_label, label_files(history.history_folder(root)))
    return [[fault.lines[0] for fault in label.faults] for label in labels]


@pytest.mark.parametrize(
    ("files", "lines"),
    [
        ({"shop.py": FIXED}, [[3]]),
        (
            {
                "shop.py": "# A shop.\n\n"
                + FIXED.replace("    return t", "    # Done.\n    return t")
            },
            [[3]],
        ),
        ({"shop.py": BUGGY.replace("    if", "    count += 1\n    if")}, [[2, 3]]),
        ({"shop.py": FIXED + "\n\ndef more():\n    return 2\n"}, [[3]]),
        (
            {"shop.py": FIXED.replace("    return t", "    total = int(total)\n    return t")},
            [[3, 5]],
        ),
        ({"test_shop.py": TESTS.replace("45", "50")}, []),
        ({"test_shop.py": TESTS.replace("45", "50"), "shop.py": BUGGY.replace("n 1", "n 2")}, []),
        ({"test_shop.py": TESTS.replace("test_ten", "ten"), "shop.py": FIXED}, []),
        ({"shop.py": BUGGY.replace("> 10", "> 1")}, []),
    ],
    ids=[
        "changed",
        "comments",
        "added",
        "new function",
        "both",
        "tests",
        "not run",
        "gone",
        "still red",
    ],
)
def test_what_a_fix_labels(root, files, lines):
    projects.run(projects.write(root, files), ranker="ochiai")
    assert labelled_lines(root) == lines


def test_history_has_no_values_or_repeats_and_outlives_a_clear(root):
    for source in (FIXED, BUGGY, FIXED):
        projects.run(projects.write(root, {"shop.py": source}), ranker="ochiai")
    stored.clear(root)
    (case,) = load_cases(history.history_folder(root))
    assert case.evidence.failing[0].failure.message == ""
    result = faultlens(root, "evaluate", "--ranker", "bnpdg", "--format", "json", status=0).json
    assert result["rankers"][0]["top"]["3"] == 1
    assert "there is 1." in faultlens(root, "tune", status=2).err


def add(root, key, run, line):
    history.add_revision(root, key, run, Label(faults=(Fault("a.c", (line, line)),)))


def test_history_is_bounded_and_keeps_the_newest(tmp_path, monkeypatch):
    run = handmade.findmax_evidence().run
    monkeypatch.setattr(history, "MOST_REVISIONS", 3)
    for line in range(1, 6):
        add(tmp_path, str(line), run, line)
    assert labelled_lines(tmp_path) == [[3], [4], [5]]
    monkeypatch.setattr(history, "MOST_BYTES", 2 * len(encode_run(run)))
    add(tmp_path, "6", run, 6)
    assert labelled_lines(tmp_path) == [[5], [6]]
    assert len(list(history.history_folder(tmp_path).iterdir())) == 4


def test_what_version_1_stored_still_opens(tmp_path):
    shutil.copytree(Path(__file__).with_name("stored-1"), tmp_path / ".faultlens/user")
    (case,) = load_cases(history.history_folder(tmp_path))
    assert case.faults == (Fault("a.c", (3, 3)),)
    assert case.evidence.failing[0].trace.steps.tolist() == [0, 1, 2, 3, 4, 5, 6, 8, 4, 9]
    tuned = parameters_for(tmp_path, Settings())
    assert (tuned.unigram, tuned.improved_threshold) == (Mixture((1,), (0.5,), (2,)), 0.01)


def test_penalty_is_the_log_density_of_the_priors():
    mixture = Mixture((0.2, 0.3, 0.5), (0.1, 1.0, 4.0), (2.0, 3.0, 9.0))
    gamma = stats.gamma.logpdf(mixture.alpha + mixture.beta, 1.1, scale=10).mean()
    dirichlet = stats.dirichlet.logpdf(mixture.weights, [1.01] * 3)
    assert penalty(mixture) == pytest.approx(-0.0012 * gamma - 0.03 * dirichlet)


def add_faults_of_order(root):
    """The fault runs in every test, but out of turn. An innocent statement is a little rarer."""
    made = program([statement(100 * n + 1) for n in range(6)])
    for revision in range(3):
        passing = [trace([0, 1, 2, 3], [4])] * (9 + revision) + [trace([0, 1, 2, 3], [5])] * 3
        add(root, str(revision), handmade.run(made, [trace([0, 1, 2, 3, 1], [5])], passing), 101)


def test_tune_keeps_what_does_better_on_revisions_left_out(tmp_path):
    add_faults_of_order(tmp_path)
    results = faultlens(tmp_path, "tune", "--format", "json", status=0).json["rankers"]
    by_name = {result["ranker"]: result for result in results}
    assert by_name["multinomial"]["left_out"] > by_name["multinomial"]["default"]
    tuned = parameters_for(tmp_path, Settings())
    for name, result in by_name.items():
        field = name.replace("-", "_")
        assert result["kept"] == (getattr(tuned, field) != getattr(Parameters(), field))
    assert sum(tuned.multinomial.weights) == pytest.approx(1)
    after = faultlens(tmp_path, "evaluate", "--ranker", "multinomial", "--format", "json").json
    assert after["rankers"][0]["ndcg"] > by_name["multinomial"]["default"]
    assert parameters_for(tmp_path, Settings(entity="file")) == Parameters(entity="file")


def test_tune_does_not_keep_what_only_fits_noise(tmp_path):
    for seed in range(3):
        given = handmade.random_evidence(Random(seed))
        add(tmp_path, str(seed), given.run, Random(seed).choice(given.candidates.tolist()) + 1)
    results = faultlens(tmp_path, "tune", "--format", "json", status=0).json["rankers"]
    worse = [result for result in results if result["left_out"] <= result["default"]]
    assert worse and not any(result["kept"] for result in worse)


@pytest.mark.parametrize("content", ["{", '{"values": {"unigram": {"alpha": [-1]}}}'])
def test_damaged_tuning_is_named_and_tune_replaces_it(tmp_path, content):
    add_faults_of_order(tmp_path)
    (tmp_path / ".faultlens/user/tuning.json").write_text(content)
    assert "tuning.json" in faultlens(tmp_path, "evaluate", status=2).err
    assert "Now in use" in faultlens(tmp_path, "tune", status=0).out
    assert parameters_for(tmp_path, Settings()) != Parameters()


def test_tune_leaves_a_newer_file_alone(tmp_path):
    add_faults_of_order(tmp_path)
    path = tmp_path / ".faultlens/user/tuning.json"
    path.write_text('{"version": 2, "values": []}')
    assert "newer Faultlens" in faultlens(tmp_path, "tune", status=2).err
    assert json.loads(path.read_text())["version"] == 2
