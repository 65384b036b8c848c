"""Files that the real tools make. `.ci/producers` installs them."""

import subprocess
import sys

import pytest

import samples
from commands import copy_example, faultlens, ranked, refusal, scores
from faultlens.engine.settings import Settings
from faultlens.engine.stored import current_run
from projects import write

pytestmark = pytest.mark.slow

CASES = {"below": "-1 0", "inside": "3 3", "above": "12 9"}
MAIN = """
    #include <stdlib.h>
    int clamp(int x, int low, int high);
    int main(int count, char **words) { return clamp(atoi(words[1]), 0, 9) != atoi(words[2]); }
"""


def shell(folder, command, status=0):
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done


def test_gcc_lcov_and_ctest(root, tmp_path):
    tests = "".join(f"add_test(clamp.{name} ./check {case})\n" for name, case in CASES.items())
    files = {"src/clamp.c": samples.SOURCE, "tests/main.c": MAIN, "CTestTestfile.cmake": tests}
    ci = write(tmp_path / "ci", files)
    shell(ci, "gcc --coverage -O0 src/clamp.c tests/main.c -o check")
    shell(ci, "ctest --output-junit junit.xml", status=8)
    for name, case in CASES.items():
        capture = f"lcov -c -d . --checksum -t clamp.{name} -o {name}.info"
        shell(ci, f"lcov -z -d .; ./check {case}; {capture}")
    shell(ci, "lcov --checksum -a below.info -a inside.info -a above.info -o merged.lcov")

    write(root, {"tests/main.c": MAIN})
    for paths in ([ci / f"{name}.info" for name in CASES], [ci / "merged.lcov"]):
        words = ("import", "lcov", *paths, "--junit", ci / "junit.xml")
        faultlens(root, *words, status=0)
        assert scores(root) == samples.SCORES
    write(root, {"src/clamp.c": samples.SOURCE.replace("result = x", "result = 0")})
    assert "line 2 has changed" in refusal(root, *words)


def test_the_test_runner_of_node(tmp_path):
    calls = {name: case.split() for name, case in CASES.items()}
    source = """
        exports.clamp = (x, low, high) => {
          if (x < low) {
            return high;
          }
          return Math.min(x, high);
        };
    """
    test = "require('node:test')('{}', () => require('assert').equal(require('../clamp').clamp({}"
    root = write(tmp_path, {"clamp.js": source, "out/.keep": ""})
    for name, (given, expected) in calls.items():
        write(root, {f"test/{name}.js": test.format(name, f"{given}, 0, 9), {expected}));")})
        reporters = (
            f"--test-reporter={kind} --test-reporter-destination=out/{name}.{suffix}"
            for kind, suffix in (("lcov", "info"), ("junit", "xml"))
        )
        command = f"node --test --experimental-test-coverage {' '.join(reporters)} test/{name}.js"
        shell(root, command, status=int(name == "below"))
    assert next(iter(scores(root, "--traces", "out").items())) == ("clamp.js:3", 1.0)


def test_findmax_in_c(tmp_path):
    root = copy_example("findmax-c", tmp_path)
    subprocess.run([sys.executable, "build.py"], cwd=root, check=True)
    run = current_run(root, Settings())
    lines = {t.name: [run.program.statements[s].line for s in t.trace.steps] for t in run.tests}
    assert lines["negative"] == [6, 7, 8, 9, 10, 11, 12, 14, 10, 16]
    assert lines["equal"] == [6, 7, 8, 9, 10, 11, 12, 13, 14, 10, 11, 12, 14, 10, 16]
    for ranker in ("bnpdg", "bernoulli-graph", "fused"):
        report = ranked(root, ranker=ranker)
        assert report["tests"] == {"failed": 1, "passed": 7, "skipped": 0}
        assert 9 in [suspect["line"] for suspect in report["suspects"]]
        assert len({suspect["score"] for suspect in report["suspects"]}) > 1
