from random import Random

import networkx as nx
import numpy as np
import pytest

import projects
from faultlens.program.dependence import control_dependences, dependences
from faultlens.program.model import EXIT, Dependence, Function
from faultlens.store.runs import load_run
from faultlens.traces.replay import NONE, Replay
from faultlens.traces.timeline import Timeline
from methods import handmade
from methods.handmade import FINDMAX, program, statement


def edges(made, kind):
    found = dependences(made, range(len(made.functions)))
    return {(edge.source, edge.target, edge.variable) for edge in found if edge.kind == kind}


def test_findmax_control():
    entry, loop = [(0, None)], [(4, True)]
    assert control_dependences(FINDMAX, 0) == {
        0: [],
        1: entry,
        2: entry,
        3: entry,
        4: entry + loop,
        9: entry,
        5: loop,
        6: loop,
        8: loop,
        7: [(6, True)],
    }


def test_findmax_data():
    assert edges(FINDMAX, "data") == {
        *(
            (1, 4, "i"),
            (8, 4, "i"),
            (1, 8, "i"),
            (8, 8, "i"),
            (2, 4, "n"),
            (5, 6, "v"),
            (5, 7, "v"),
        ),
        *((3, 6, "max"), (7, 6, "max"), (3, 9, "max"), (7, 9, "max")),
    }


def test_a_loop_with_no_way_out_still_has_dependences():
    endless = program(
        [statement(1, [1]), statement(2, [2, 3]), statement(3, [3]), statement(4, [1])]
    )
    assert control_dependences(endless, 0)[2] == [(1, True)]


def test_calls_returns_and_shared_names():
    made = program(
        [
            statement(1, [1], kind="entry"),
            statement(2, [EXIT], calls=("g",), reads=("count",)),
            statement(3, [3], kind="entry", function=1),
            statement(4, [4], function=1, writes=("count",)),
            statement(5, [EXIT], kind="return", function=1),
        ],
        [Function("f", 0), Function("C.g", 2)],
    )
    assert edges(made, "call") == {(1, 2, "")}
    assert edges(made, "return") == {(4, 1, "C.g")}
    assert edges(made, "data") == {(3, 1, "count")}
    assert dependences(made, [0]) == [Dependence(0, 1, "control")]
    assert not [edge for edge in dependences(made, [0, 1], calls=[]) if edge.kind == "call"]


def test_a_ready_graph_is_taken_as_it_is():
    given = (Dependence(0, 1, "control"), Dependence(1, 2, "data", "x"))
    made = program([statement(line) for line in (1, 2, 3)], dependences=given)
    assert control_dependences(made, 0) == {0: [], 1: [(0, None)], 2: []}
    assert tuple(dependences(made, [0])) == given


def test_handlers_in_recorded_python(tmp_path):
    source = """
        def parse(text):
            result = None
            try:
                number = int(text)
                result = number + 1
            except ValueError:
                print(result)
            return result
    """
    test = "from mod import parse\ndef test_it():\n    assert parse('x') == 1\n"
    projects.run(projects.write(tmp_path, {"mod.py": source, "test_mod.py": test}))
    made = load_run(tmp_path).program
    (function,) = [index for index, found in enumerate(made.functions) if found.name == "parse"]
    lines = {
        (made.statements[edge.source].line, made.statements[edge.target].line, edge.kind)
        for edge in dependences(made, [function])
    }
    assert {
        (4, 6, "control"),
        (6, 7, "control"),
        (2, 7, "data"),
        (2, 8, "data"),
        (5, 8, "data"),
    } <= lines
    assert (4, 5, "control") not in lines


@pytest.mark.parametrize("seed", range(40))
def test_dependences_match_their_definitions(seed):
    made = handmade.random_program(Random(seed), functions=1)
    ids = range(len(made))
    flow = nx.DiGraph((s, after) for s in ids for after in made.successors(s))

    def reaches(start, end, avoiding):
        return start not in avoiding and nx.has_path(
            nx.restricted_view(flow, avoiding, []), start, end
        )

    def post_dominates(late, early):
        return not reaches(early, EXIT, {late})

    control = {
        (p, s, index == 0)
        for p in ids
        for index, after in enumerate(made.successors(p))
        for s in ids
        if post_dominates(s, after) and (s == p or not post_dominates(s, p))
    }
    found = control_dependences(made, 0)
    assert {
        (p, s, outcome) for s in ids for p, outcome in found[s] if outcome is not None
    } == control

    data = {
        (d, u, name)
        for name in "xyz"
        for definers in [{s for s in ids if name in made.statements[s].defines}]
        for d in definers
        for u in ids
        if name in made.statements[u].uses
        and any(reaches(after, u, definers - {u}) for after in made.successors(d))
    }
    assert {edge for edge in edges(made, "data") if edge[2] != "g"} == data


@pytest.mark.parametrize("seed", range(20))
def test_replay_matches_a_search_step_by_step(seed):
    random = Random(seed)
    made = handmade.random_program(random)
    line = Timeline.of(handmade.random_traces(random, made, 4), np.ones(len(made), dtype=bool))
    replay = Replay(made, line)

    def feeds(edge, source, target):
        if edge.kind == "call":
            return line.callers[line.frames[target]] == source
        if edge.kind == "return":
            return line.callers[line.frames[source]] == target
        scope = line.runs if edge.variable == "g" else line.frames
        return source < target and scope[source] == scope[target]

    for edge in dependences(made, range(3), replay.calls()):
        sources = np.flatnonzero(line.steps == edge.source)
        expected = [
            max((s for s in sources if feeds(edge, s, target)), default=NONE)
            for target in replay.times(edge.target)
        ]
        times = np.append(replay.times(edge.source), NONE)
        assert times[replay.latest(edge)].tolist() == expected, edge
