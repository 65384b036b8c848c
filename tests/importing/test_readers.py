import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import samples
from commands import faultlens, ranked, refusal, scores
from faultlens.engine.settings import Settings
from faultlens.engine.stored import current_run
from projects import write
from samples import FAILURE, GZOLTAR, JOERN_EDGES, JUNIT, SCORES, SOURCE, joern, junit, lcov

IMPORT_LCOV = ("import", "lcov", "cov", "--junit", "junit.xml")
JAVA = "core/src/main/java/org/x/Clamp.java"


def edges_by_line(root):
    program = current_run(root, Settings()).program
    lines = [statement.line for statement in program.statements]
    return {(lines[e.source], lines[e.target], e.kind, e.variable) for e in program.dependences}


@pytest.mark.parametrize(
    "files",
    [
        {"cov/all.info": lcov()},
        {"cov/all.info": b"\xef\xbb\xbf" + lcov().replace("\n", " \r\n\r\n").encode()},
        {"cov/all.info": lcov(path=r"D:\a\repo\src\clamp.c")},
        {"cov/all.info": lcov(path="../../src/clamp.c")},
        {"cov/all.info": lcov().replace("FN:1,", "FN:1,8,").replace("DA:2,1", "DA:2,1.5e3,,2")},
        {"cov/all.info": "#lcov 2.2\n" + lcov().replace("FN:1,", "FNL:0,1,8\nMCDC:3\nFNA:0,1,")},
        {f"cov/{name}.info": lcov(name, prefix="") for name in samples.LINES},
        {f"cov/{name}/lcov.info": lcov(name, prefix="") for name in samples.LINES},
        {"cov/1.info": lcov("below", path="/a/src/clamp.c"), "cov/2.info": lcov("inside", "above")},
    ],
)
def test_lcov(root, files):
    faultlens(write(root, files | {"junit.xml": JUNIT}), *IMPORT_LCOV, status=0)
    assert scores(root) == SCORES
    assert ranked(root)["suspects"][0]["function"] == "clamp"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lcov().replace("DA:2,1", "DA:2", 1), "all.info:6: Expected `DA:LINE,COUNT`"),
        (lcov().replace("DA:2,", "DA:99999999999,", 1), "all.info:6: '99999999999' is not a line"),
        (lcov().replace("end_of_record\n", "", 1), "all.info:14: `end_of_record` is missing"),
        (lcov().removesuffix("end_of_record\n"), "all.info:41: The file ends before"),
        ("DA:1,1\n", "all.info:1: `DA:` comes before the `SF:`"),
        (lcov().encode("utf-16"), "all.info:1: This is not UTF-8 text"),
        (lcov().replace("DA:7,", "DA:70,"), "another version of src/clamp.c: there is no line 70"),
        (lcov().replace("DA:2,1", "DA:2,1,AAAA"), "src/clamp.c: line 2 has changed"),
    ],
)
def test_bad_lcov(root, text, message):
    assert message in refusal(write(root, {"cov/all.info": text, "junit.xml": JUNIT}), *IMPORT_LCOV)


def test_an_empty_shard_is_pointed_out(root):
    write(root, {"cov/a.info": lcov(), "cov/b.info": "", "junit.xml": JUNIT})
    assert "'b.info'" in faultlens(root, *IMPORT_LCOV, status=0).err


def test_junit_verdicts(root):
    cases = [
        ("ClampTest", "below", '<error type="a.b.Oops" message="m"/>'),
        ("ClampTest", "below", ""),
        ("ClampTest", "inside", "<flakyFailure/><system-out><failure/></system-out>"),
        ("ClampTest", "above", "<skipped/>"),
        ("ClampTest", 'off" status="notrun', ""),
    ]
    faultlens(write(root, {"cov/a.info": lcov(), "junit.xml": junit(*cases)}), *IMPORT_LCOV)
    assert ranked(root)["tests"] == {"failed": 1, "passed": 1, "skipped": 2}
    assert current_run(root, Settings()).tests[0].failure.exception == "Oops"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JUNIT.replace("</testcase>", "</test>", 1), "junit.xml:3: The XML is malformed"),
        ('<!DOCTYPE a [\n<!ENTITY b "bb">]><a>&b;</a>', "junit.xml:2: Declarations of entities"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "src/clamp.c">]><a>&b;</a>', "Declarations of entities"),
        ("<a>" * 101, "junit.xml:1: Elements are nested more than 100 deep"),
        (junit(("C", "x", FAILURE), ("C", "y", "")), "JUnit has 'C.x', and the coverage has 'Cl"),
    ],
)
def test_bad_junit(root, text, message):
    assert message in refusal(write(root, {"cov/a.info": lcov(), "junit.xml": text}), *IMPORT_LCOV)


def test_gzoltar(root):
    write(root, {JAVA: SOURCE} | {f"sfl/txt/{name}": text for name, text in GZOLTAR.items()})
    faultlens(root, "import", "gzoltar", "sfl", status=0)
    assert scores(root) == {k.replace("src/clamp.c", JAVA): v for k, v in SCORES.items()}
    assert ranked(root)["suspects"][0]["function"] == "Clamp.clamp"
    failing = current_run(root, Settings()).tests[0]
    assert failing.name == 'org.x.ClampTest#below[1, "a]'
    assert failing.failure.message == "got 9, not 0"
    assert [place.line for place in failing.failure.traceback] == [2, 7]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("matrix.txt", "1 0 1 +", "1 +", "matrix.txt:2: Expected 7 times 0 or 1"),
        ("matrix.txt", "-", "+", "matrix.txt:1: The row's verdict is not the one in tests.csv"),
        ("matrix.txt", "1 1 1 0 1 1 1 +\n", "", "tests.csv:4: matrix.txt has no row"),
        ("tests.csv", "inside,PASS", "inside,OK", "tests.csv:3: Expected"),
        ("spectra.csv", "):2", ")", "spectra.csv:3: Expected"),
    ],
)
def test_bad_gzoltar(root, name, old, new, message):
    write(root, {JAVA: SOURCE} | GZOLTAR | {name: GZOLTAR[name].replace(old, new)})
    assert message in refusal(root, "import", "gzoltar", ".")


@pytest.mark.parametrize("version", [2, 4])
@pytest.mark.parametrize("graph_first", [False, True])
def test_joern_finds_its_file_by_the_code(root, version, graph_first):
    other = {"test": "other", "verdict": "passed", "lines": {"src/other.c": [1, 2, 3, 4, 7]}}
    stub = 'digraph "printf" {\n"1" [label = <METHOD<BR/>printf> ]\n}\n'
    write(root, {"src/other.c": "int clamp;\n" * 8, "pdg/0.dot": stub, "pdg/1.dot": joern(version)})
    write(root, {"t.jsonl": samples.traces() + samples.jsonl(other)})
    imports = [("jsonl", "t.jsonl"), ("joern", "pdg")]
    for words in reversed(imports) if graph_first else imports:
        faultlens(root, "import", *words, status=0)
    assert edges_by_line(root) == JOERN_EDGES
    best = ranked(root, ranker="bnpdg")["suspects"][0]
    assert (best["path"], best["function"]) == ("src/clamp.c", "clamp")


def test_a_graph_of_other_code_is_left_out(root):
    write(
        root, {"src/clamp.c": "// New\n" + SOURCE, "t.jsonl": samples.traces(), "g.dot": joern(4)}
    )
    result = faultlens(root, "import", "auto", "t.jsonl", "g.dot", status=0)
    assert "fit no traced source file were left out: 'clamp'" in result.err
    assert edges_by_line(root) == set()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (joern(4).removesuffix("}\n"), "g.dot:18: The file ends before"),
        (joern(4).replace('"4" ->', '"4" =>'), "g.dot:14: Expected DOT"),
        (joern(4).replace('[ label = "CDG: "]', ""), "g.dot:14: This edge has no type"),
        ('digraph f {\n"1" [label = "(METHOD,f)" ]\n}', "g.dot:2: This label has no line number"),
    ],
)
def test_bad_joern(root, text, message):
    assert message in refusal(write(root, {"g.dot": text}), "import", "joern", "g.dot")


PYTHON = {
    "src/clamp.py": """
        def clamp(x, low, high):
            if x < low:
                return max(  # It's one suspect :)
                    high,
                    len("("),
                )
            return min(x, high)
    """,
    "tests/test_clamp.py": """
        import pytest
        from clamp import clamp

        class TestClamp:
            def test_below(self):
                assert clamp(-1, 0, 9) == 0

        @pytest.mark.parametrize("x", [3, 4], ids=["a|b", "c.d::e"])
        def test_inside(x):
            assert clamp(x, 0, 9) == x
    """,
    "pytest.ini": "[pytest]\npythonpath = src\n",
}
PYTEST_COV = ("pytest", "--cov=.", "--cov-context=test")


def measure(root, *command):
    arguments = ["--junitxml=junit.xml", "-p", "no:cacheprovider", "-p", "pytest_cov.plugin"]
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = subprocess.run([sys.executable, "-m", *command, *arguments], cwd=root, env=environment)
    assert run.returncode == 1


@pytest.mark.parametrize(
    ("command", "settings", "passed"),
    [
        (PYTEST_COV, "", 2),
        (PYTEST_COV, "branch = true\ncontext = linux", 2),
        (("coverage", "run", "-m", "pytest"), "dynamic_context = test_function", 1),
    ],
)
def test_real_coverage_from_another_checkout(tmp_path, command, settings, passed):
    ci = write(tmp_path / "ci", PYTHON | {".coveragerc": f"[run]\n{settings}\n"})
    root = write(tmp_path / "here", PYTHON)
    measure(ci, *command)
    words = ("import", "coverage", ci / ".coverage", "--junit", ci / "junit.xml")
    faultlens(root, *words, status=0)
    assert scores(root) == {"src/clamp.py:3": 1.0, "src/clamp.py:2": round((1 + passed) ** -0.5, 3)}
    assert ranked(root)["tests"] == {"failed": 1, "passed": passed, "skipped": 0}

    (root / "src/clamp.py").write_text("# New\n\n" + (root / "src/clamp.py").read_text())
    assert "another version of src/clamp.py: line 2 holds no code" in refusal(root, *words)


def test_coverage_that_is_of_no_use(tmp_path):
    root = write(tmp_path, PYTHON | {"text": json.dumps([1] * 500)})
    measure(root, "pytest", "--cov=.")
    words = ("import", "coverage", ".coverage", "--junit", "junit.xml")
    assert "--cov-context=test" in refusal(root, *words)
    assert "text: Cannot read it as coverage.py's" in refusal(root, "import", "coverage", "text")
    with closing(sqlite3.connect(root / ".coverage")) as database:
        endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT x, x, x, x"
        database.executescript(f"DROP TABLE arc; CREATE VIEW arc AS {endless} FROM n")
    assert "it has no table `arc`" in refusal(root, *words)
