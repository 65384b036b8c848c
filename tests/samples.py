"""One small C program and its three tests, in each format that can be imported."""

import json

SOURCE = """\
int clamp(int x, int low, int high) {
    int result = x;
    if (x < low)
        result = high;
    else if (x > high)
        result = high;
    return result;
}
"""
LINES = {"below": [1, 2, 3, 4, 7], "inside": [1, 2, 3, 5, 7], "above": [1, 2, 3, 5, 6, 7]}
VERDICTS = {"below": "failed", "inside": "passed", "above": "passed"}
# Ochiai: line 4 is run by the failing test alone, the others by all three: 1 / sqrt(3).
SCORES = {"src/clamp.c:4": 1.0} | {f"src/clamp.c:{line}": 0.577 for line in (1, 2, 3, 7)}


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def traces(*names, step=lambda line: f"src/clamp.c:{line}"):
    return jsonl(
        *(
            {"test": name, "verdict": VERDICTS[name], "steps": [step(n) for n in LINES[name]]}
            for name in names or LINES
        )
    )


def lcov(*names, path="/ci/build/src/clamp.c", prefix="ClampTest_"):
    rows = []
    for name in names or LINES:
        rows += [f"TN:{prefix and prefix + name}", f"SF:{path}", "FN:1,clamp", "FNDA:1,clamp"]
        rows += [f"DA:{line},{int(line in LINES[name])}" for line in range(1, 8)]
        rows += ["BRDA:3,0,0,-", "LF:7", "end_of_record"]
    return "\n".join(rows) + "\n"


def junit(*cases):
    """Each case is a class, a name and what the element holds."""
    rows = [f'<testcase classname="{c}" name="{n}" time="0.5">{x}</testcase>' for c, n, x in cases]
    return "\n".join(['<?xml version="1.0"?>', "<testsuite>", *rows, "</testsuite>", ""])


FAILURE = '<failure message="expected 0">src/clamp.c:7: wrong</failure>'
JUNIT = junit(*(("ClampTest", name, FAILURE * (name == "below")) for name in LINES))

# Its ids are ten times the line.
PROGRAM = {
    "faultlens": 1,
    "files": [
        {
            "path": "src/clamp.c",
            "functions": [{"name": "clamp", "entry": 10}],
            "statements": [
                {"id": 10, "line": 1, "kind": "entry", "successors": [20], "defines": ["x"]},
                {"id": 20, "line": 2, "successors": [30], "defines": ["result"], "uses": ["x"]},
                {"id": 30, "line": 3, "kind": "branch", "successors": [40, 50], "uses": ["x"]},
                {"id": 40, "line": 4, "successors": [70], "defines": ["result"]},
                {"id": 50, "line": 5, "kind": "branch", "successors": [60, 70], "uses": ["x"]},
                {"id": 60, "line": 6, "successors": [70], "defines": ["result"]},
                {"id": 70, "line": 7, "kind": "return", "successors": [-1], "uses": ["result"]},
            ],
        }
    ],
}

_NODES = [
    ("METHOD", 1, "clamp"),
    ("METHOD_RETURN", 1, "int"),
    ("PARAM", 1, "int x"),
    ("&lt;operator&gt;.assignment", 2, "result = x"),
    ("&lt;operator&gt;.lessThan", 3, "x &lt; low"),
    ("&lt;operator&gt;.assignment", 4, "result = high"),
    ("RETURN", 7, "return result;"),
    ("IDENTIFIER", 7, "result"),
]
_EDGES = """\
  "0" -> "2"  [ label = "DDG: "]
  "2" -> "3"  [ label = "DDG: x"]
  "2" -> "4"  [ label = "DDG: x"]
  "4" -> "5"  [ label = "CDG: "]
  "3" -> "7"  [ label = "DDG: result"]
  "5" -> "7"  [ label = "DDG: result"]
  "7" -> "6"  [ label = "DDG: result"]
  "6" -> "1"  [ label = "DDG: &lt;RET&gt;"]
""".replace("]\n", "] \n")
# By line: source, target, kind and variable.
JOERN_EDGES = {
    (1, 2, "data", "x"),
    (1, 3, "data", "x"),
    (3, 4, "control", ""),
    (2, 7, "data", "result"),
    (4, 7, "data", "result"),
}


def joern(version):
    label = "{0}, {1}<BR/>{2}" if version == 4 else "({0},{2})<SUB>{1}</SUB>"
    nodes = "".join(f'"{i}" [label = <{label.format(*n)}> ]\n' for i, n in enumerate(_NODES))
    shape = 'node [shape="rect"];  \n' if version == 4 else ""
    return f'digraph "clamp" {{  \n{shape}{nodes}{_EDGES}}}\n'


# The same lines, taken for Java.
GZOLTAR = {
    "spectra.csv": "name\n" + "".join(f"org.x$Clamp#clamp(int,int):{n}\n" for n in range(1, 8)),
    "matrix.txt": "1 1 1 1 0 0 1 -\n1 1 1 0 1 0 1 +\n1 1 1 0 1 1 1 +\n",
    "tests.csv": (
        "name,outcome,runtime,stacktrace\n"
        'org.x.ClampTest#below[1, "a],FAIL,2000000,java.lang.AssertionError: got 9, not 0'
        " at org.junit.Assert.fail(Assert.java:88) at org.x.Clamp.clamp(Clamp.java:7)"
        " at org.x.Clamp.run(Clamp.java:2)\n"
        "org.x.ClampTest#inside,PASS,1000,\n"
        "org.x.ClampTest#above,PASS,1000,\n"
    ),
}
