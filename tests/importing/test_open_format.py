import json
import re
import subprocess
import sys

import jsonschema
import networkx as nx
import pytest

import samples
from commands import REPOSITORY, copy_example, faultlens, ranked, refusal, scores
from faultlens.engine.settings import Settings
from faultlens.engine.stored import current_run
from faultlens.store.codec import encode_run
from faultlens.store.formats import open_writer
from projects import write
from samples import PROGRAM, SCORES, jsonl, traces

BY_ID = traces(step=lambda line: 10 * line)
FAILING = {"test": "t", "verdict": "failed"}


def imported(root, files):
    faultlens(write(root, files), "import", "jsonl", *files, status=0)
    return current_run(root, Settings())


def changed_program(**changes):
    program = json.loads(json.dumps(PROGRAM))
    program["files"][0]["statements"][2] |= changes
    return program


@pytest.mark.parametrize(
    "files",
    [
        {"t.jsonl": traces()},
        {"t.jsonl": traces(), "p.json": json.dumps(PROGRAM)},
        {"t.jsonl": BY_ID, "p.json": json.dumps(PROGRAM, indent=2)},
        {"t.jsonl": jsonl(PROGRAM) + BY_ID},
        {"t.jsonl": traces().replace("steps", "covered")},
        {"t.jsonl": b"\xef\xbb\xbf" + traces().replace("\n", "\r\n\r\n").encode()},
        {"a.jsonl": traces("below"), "b.jsonl": traces("inside", "above")},
        {
            "t.jsonl": jsonl(
                *({"test": t, "lines": {"src/clamp.c": n}} for t, n in samples.LINES.items()),
                *({"test": t, "verdict": v} for t, v in samples.VERDICTS.items()),
            )
        },
    ],
)
def test_every_way_to_say_it_ranks_alike(root, files):
    imported(root, files)
    assert scores(root) == SCORES


def test_control_flow_gives_branch_outcomes_and_a_graph(root):
    run = imported(root, {"t.jsonl": jsonl(PROGRAM) + BY_ID})
    # Statements 2 and 4 are the predicates; an odd number is "true".
    assert [test.trace.branches.tolist() for test in run.tests] == [[5], [4, 8], [4, 9]]
    assert {s["line"] for s in ranked(root, ranker="bnpdg")["suspects"]} >= {2, 3, 4, 7}


def test_frames_are_worked_out_from_functions(root):
    statements = [
        {"id": 1, "line": 1, "kind": "entry"},
        {"id": 2, "line": 2},
        {"id": 3, "line": 3, "kind": "entry", "function": 1},
        {"id": 4, "line": 4, "kind": "return", "function": 1},
        {"id": 5, "line": 5},
    ]
    file = {"path": "src/clamp.c", "functions": [{"name": "f"}, {"name": "g"}]}
    program = {"files": [file | {"statements": statements}]}
    parts = ({"test": "t", "steps": [1, 2, 3]}, FAILING | {"steps": [4, 3, 4, 5]})
    trace = imported(root, {"t.jsonl": jsonl(program, *parts)}).tests[0].trace
    assert trace.frames.tolist() == [0, 0, 1, 1, 2, 2, 0]
    assert trace.callers.tolist() == [-1, 1, 1]


def test_own_frames_survive_the_loss_of_steps_outside_the_workspace(root):
    steps = ["/usr/include/x.h:1", "src/clamp.c:1", "src/clamp.c:2", "src/clamp.c:3"]
    record = FAILING | {"steps": steps, "frames": [70, 9, 800, 9]}
    trace = imported(root, {"t.jsonl": jsonl(record)}).tests[0].trace
    assert (trace.frames.tolist(), trace.callers.tolist()) == ([1, 2, 1], [-1, -1, 0])


def test_shards_number_their_statements_as_they_like(root):
    other = re.sub(r"\b([1-7])0\b", r"\g<1>5", jsonl(PROGRAM))
    shards = {
        "a.jsonl": jsonl(PROGRAM) + traces("below", step=lambda line: 10 * line),
        "b.jsonl": other + traces("inside", "above", step=lambda line: 10 * line + 5),
    }
    imported(root, shards)
    assert scores(root) == SCORES


def test_a_test_that_fails_on_one_shard_counts_as_it_ran_there(root):
    elsewhere = jsonl({"test": "below", "verdict": "passed", "steps": ["src/clamp.c:6"]})
    imported(root, {"a.jsonl": elsewhere, "b.jsonl": traces()})
    assert scores(root) == SCORES


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ('{"test": "t", \n', "t.jsonl:5: Input data was truncated"),
        (jsonl({"test": "t", "verdict": "red"}), "t.jsonl:5: Invalid enum value 'red'"),
        (jsonl({"test": "t", "stpes": []}), "t.jsonl:5: Object contains unknown field `stpes`"),
        (jsonl(FAILING | {"steps": [11]}), "t.jsonl:5: No statement has the id 11"),
        (jsonl(FAILING | {"steps": ["clamp.c"]}), "t.jsonl:5: 'clamp.c' is not of the form"),
        (jsonl(FAILING | {"steps": [10], "frames": [0, 0]}), "t.jsonl:5: `frames` needs one"),
        (jsonl(FAILING | {"steps": [10], "frames": [0], "callers": [0]}), "an earlier step"),
        (jsonl({"test": "below", "verdict": "passed"}), "t.jsonl:5: A second verdict"),
        (jsonl({"verdict": "passed"}), "t.jsonl:5: The record needs `test`"),
        (jsonl({"new": 1, "faultlens": 2}), "t.jsonl:5: This is version 2"),
        (jsonl(changed_program(line=4)), "describes another version of src/clamp.c"),
        ('{"x":' + "[" * 100_000 + "\n", "t.jsonl:5: "),
    ],
)
def test_a_malformed_file_is_named_with_its_line_and_the_results_stay(root, bad, message):
    imported(root, {"t.jsonl": traces()})
    write(root, {"t.jsonl": jsonl(PROGRAM) + BY_ID + bad})
    assert message in refusal(root, "import", "jsonl", "t.jsonl")
    assert scores(root) == SCORES


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"successors": [99]}, "p.json:6: No statement of this function has the id 99"),
        ({"line": 0}, "p.json:6: Expected `int` >= 1"),
        ({"end_line": 2}, "p.json:6: The statement ends before it starts"),
        ({"line": 60}, "p.json: src/clamp.c has no line 60"),
    ],
)
def test_a_mistake_in_a_program_is_found_on_its_line(root, changes, message):
    text = json.dumps(changed_program(**changes)).replace('{"', '\n{"').lstrip()
    write(root, {"p.json": text, "t.jsonl": BY_ID})
    assert message in refusal(root, "import", "jsonl", "p.json", "t.jsonl")


@pytest.mark.parametrize("path", ["../secret.c", "{outside}", "link.c", "C:\\secret.c"])
@pytest.mark.parametrize("text", [{}, {"text": "int x;"}])
def test_no_path_leads_outside_the_workspace(root, path, text):
    outside = write(root.parent, {"secret.c": "int password;\n"}) / "secret.c"
    (root / "link.c").symlink_to(outside)
    path = path.format(outside=outside)
    program = {"files": [{"path": path, "statements": [{"id": 0, "line": 1}], **text}]}
    write(root, {"a.jsonl": jsonl(program, FAILING | {"steps": [0]})})
    write(root, {"b.jsonl": jsonl(FAILING | {"steps": [f"{path}:1"]})})
    assert "leads outside the workspace" in refusal(root, "import", "jsonl", "a.jsonl")
    assert "were not found" in refusal(root, "import", "jsonl", "b.jsonl")


def test_a_file_past_the_limit_is_refused_unread(root):
    with (root / "p.json").open("wb") as file:
        file.truncate(600 << 20)
    assert "over the limit of 512 MiB" in refusal(root, "import", "jsonl", "p.json")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = copy_example("shop", tmp_path_factory.mktemp("recorded"))
    faultlens(root, "run", "--python", sys.executable, "--budget", "2", status=1)
    return root


def test_export_then_import_loses_nothing(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(open_writer, "_STEPS_A_LINE", 7)
    faultlens(shop, "export", "--values", "-o", tmp_path / "run.jsonl", status=0)
    faultlens(tmp_path, "import", "jsonl", "run.jsonl", status=0)
    before, after = (current_run(root, Settings()) for root in (shop, tmp_path))
    assert encode_run(after) == encode_run(before)
    assert scores(tmp_path) == scores(shop)


def test_the_published_schema_is_current_and_describes_real_files(shop):
    schema = faultlens(shop, "export", "--format", "schema", status=0).json
    assert schema == json.loads((REPOSITORY / "docs/open-format.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    example = (REPOSITORY / "examples/findmax-c/program.json").read_text()
    for record in [example, *faultlens(shop, "export", "--values").out.splitlines()]:
        validator.validate(json.loads(record))
    assert not validator.is_valid({"test": "t", "verdict": "red"})


@pytest.mark.parametrize("key", ["edges", "links"])
def test_a_graph_goes_through_networkx_and_back(root, key):
    imported(root, {"t.jsonl": jsonl(PROGRAM) + BY_ID})
    exported = faultlens(root, "export", "--format", "node-link", status=0).json
    graph = nx.node_link_graph(exported, edges="edges")
    assert {"kind": "data", "variable": "result"} in graph[3][6].values()

    write(root, {"graph.json": json.dumps(nx.node_link_data(graph, edges=key))})
    imported(root, {"t.jsonl": traces()})
    faultlens(root, "import", "node-link", "graph.json", status=0)
    again = faultlens(root, "export", "--format", "node-link").json
    assert again["nodes"] == exported["nodes"]
    assert sorted(again["edges"], key=str) == sorted(exported["edges"], key=str)


def test_the_script_in_the_guide_gives_a_ranking(tmp_path):
    guide = (REPOSITORY / "docs/open-format.md").read_text()
    script, program = (re.search(f"```{n}\n(.*?)```", guide, re.S)[1] for n in ("python", "sh"))
    assert len(script.splitlines()) <= 30
    write(tmp_path, {"trace.py": script, "sign.sh": program})
    subprocess.run([sys.executable, "trace.py"], cwd=tmp_path, check=True)
    assert next(iter(scores(tmp_path))) == "sign.sh:4"


def test_places_are_matched_like_any_path(root):
    failure = {"traceback": [["/etc/hosts", 1], ["/ci/src/clamp.c", 4], ["src/clamp.c", -1]]}
    record = FAILING | {"steps": ["src/clamp.c:4"], "place": ["../t.c", 1], "failure": failure}
    test = imported(root, {"t.jsonl": jsonl(record)}).tests[0]
    assert test.place is None
    assert [(place.path, place.line) for place in test.failure.traceback] == [("src/clamp.c", 4)]


@pytest.mark.parametrize(
    ("given", "expected"), [({}, [0, 1, 0]), ({"frames": [0, 1, 2]}, [0, 1, 2])]
)
def test_a_graph_splits_only_frames_that_were_guessed(root, given, expected):
    steps = [f"src/clamp.c:{line}" for line in (1, 2, 1)]
    imported(root, {"t.jsonl": jsonl(FAILING | {"steps": steps} | given)})
    nodes = [{"id": n, "path": "src/clamp.c", "line": n, "function": f"f{n}"} for n in (1, 2)]
    graph = {"nodes": nodes, "edges": [{"source": 1, "target": 2, "kind": "call"}]}
    assert imported(root, {"g.json": json.dumps(graph)}).tests[0].trace.frames.tolist() == expected
