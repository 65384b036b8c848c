"""Our MIC against minepy, which `.ci/oracles` installs, and our inference against pgmpy."""

import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest

import projects
from commands import copy_example, faultlens
from faultlens.engine.networks import network_as_bif
from faultlens.engine.settings import Settings
from faultlens.errors import FaultlensError
from faultlens.rankers.bnpdg import junction, pgmpy_engine
from faultlens.rankers.bnpdg.graphs import functions_graph
from faultlens.rankers.bnpdg.mic import mic
from faultlens.rankers.bnpdg.network import learn
from faultlens.rankers.bnpdg.ranker import bnpdg
from faultlens.store.runs import save_run
from methods import handmade

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
ORACLES = Path(os.environ.get("FAULTLENS_ORACLES") or CACHE / "faultlens-oracles")
MINEPY = """
import json, sys
import numpy as np
from minepy import MINE
for table in map(np.array, json.load(sys.stdin)):
    x, y = (axis.ravel().repeat(table.ravel()).astype(float) for axis in np.indices(table.shape))
    mine = MINE(alpha=0.6, c=15)
    mine.compute_score(x, y)
    print(mine.mic())
"""


def against_minepy(shapes):
    random = np.random.default_rng(0)
    tables = [
        random.multinomial(
            random.choice([8, 30, 100, 1000]), random.dirichlet([0.4] * (r * c))
        ).reshape(r, c)
        for r, c in shapes
    ]
    python = ORACLES / "minepy/bin/python"
    assert python.exists(), "Run .ci/oracles first."
    given = json.dumps([table.tolist() for table in tables])
    theirs = subprocess.check_output([python, "-c", MINEPY], input=given, text=True).split()
    return np.array([mic(table.astype(float)) for table in tables]) - np.array(theirs, dtype=float)


@pytest.mark.slow
def test_mic_equals_minepy_on_two_by_two_tables():
    assert against_minepy([(2, 2)] * 300) == pytest.approx(0, abs=1e-9)


@pytest.mark.slow
def test_mic_is_never_below_minepy_on_larger_tables():
    sizes = range(2, 13)
    excess = against_minepy([(r, c) for r in sizes for c in sizes] * 8)
    assert excess.min() > -1e-9
    assert excess.max() > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_posteriors_equal_pgmpys(seed):
    graph = functions_graph(handmade.random_evidence(Random(seed)))
    nodes = range(len(graph.nodes))
    learned = learn(graph, nodes)
    cases = [{}, {node: int(graph.nodes[node].final[0]) for node in Random(seed).sample(nodes, 2)}]
    ours = junction.posteriors(learned.network, learned.cliques, cases)
    theirs = pgmpy_engine.posteriors(learned.network, nodes, cases)
    for node in nodes:
        assert ours[node] == pytest.approx(theirs[node], abs=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["improved", "printed"])
def test_pgmpy_as_the_engine_gives_the_same_scores(form, monkeypatch):
    ours = bnpdg(handmade.findmax_evidence(bnpdg=form)).values
    monkeypatch.delattr(junction, "posteriors")
    theirs = bnpdg(handmade.findmax_evidence(bnpdg=form, inference="pgmpy")).values
    assert theirs == pytest.approx(ours)


@pytest.mark.slow
def test_the_exported_network_reads_back(tmp_path):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    root = copy_example("findmax", tmp_path)
    projects.run(root)
    model = BIFReader(string=faultlens(root, "export", "--format", "bif", status=0).out).get_model()
    assert model.check_model()
    assert ("data_findmax_py_11", "predicate_findmax_py_11") in model.edges
    output = VariableElimination(model).query(["data_findmax_py_14"], show_progress=False)
    assert set(output.state_names["data_findmax_py_14"]) == {
        "not_run",
        "ran_greatest_8",
        "ran_greatest_12",
    }
    assert output.get_value(data_findmax_py_14="ran_greatest_12") > 0.9


def test_without_pgmpy_the_error_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pgmpy", None)
    save_run(tmp_path, handmade.findmax_evidence().run)
    with pytest.raises(FaultlensError, match="`pgmpy` extra"):
        network_as_bif(tmp_path, Settings())
