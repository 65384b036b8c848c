"""The projects that the speed benchmark runs on. Each has a fault, so that there is a ranking."""

import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("bugs")))
from checkout import checkout, load

BUGS = ("icalendar-7", "werkzeug-9", "werkzeug-14", "sqlglot-1")
_ALGORITHMS = ("centrality", "community", "connectivity", "flow", "shortest_paths", "tree")
# Releases that ship their tests: the tests to run, what they need, and a fault to put in.
LARGE = {
    "networkx==3.6.1": (
        ["networkx/classes", *(f"networkx/algorithms/{part}" for part in _ALGORITHMS)],
        [],
        ("networkx/algorithms/centrality/degree_alg.py", "(len(G) - 1.0)", "len(G)"),
    ),
    "sympy==1.14.0": (
        [
            "sympy/logic",
            "sympy/ntheory/tests/test_digits.py",
            "sympy/sets/tests/test_sets.py",
            "-mnot slow",
        ],
        ["mpmath==1.3.0", "hypothesis"],
        (
            "sympy/ntheory/digits.py",
            "_palindromic(digits(n, b), 1)",
            "_palindromic(digits(n, b), 0)",
        ),
    ),
    "mpmath==1.3.0": (
        ["mpmath/tests"],
        [],
        ("mpmath/ctx_mp_python.py", "return p % q == 0", "return p % q != 0"),
    ),
    "xarray==2026.9.0": (
        [f"xarray/tests/test_{part}.py" for part in ("dataarray", "dataset", "variable")],
        ["numpy", "packaging", "pandas", "pytest-asyncio", "pytz"],
        ("xarray/core/common.py", "axis = [axis]", "axis = [0]"),
    ),
}
PEERS = ["pytest-cov", "fauxpy==0.7.0"]
STATEMENTS_PER_ROUND = 8  # The loop, its body's four, and the three in the functions that it calls.
_HOT = """\
def mix(value):
    value = value * 31 + 7
    return value % 1009

def low(value):
    return value & 7

def churn(rounds):
    value = total = 0
    for step in range(rounds):
        value = mix(value + step)
        bits = low(value)
        if bits >= 0:
            total += bits
    return total
"""


def bug(name, root):
    return checkout(load(), name, root, extra=PEERS)


def large(release, root):
    tests, needs, (path, right, wrong) = LARGE[release]
    project = _project(root, [release.partition("==")[0]], tests, needs)
    _uv("pip", "install", "--python", project["python"], "--no-deps", "--target", root, release)
    text = (root / path).read_text(encoding="utf-8")
    assert right in text, f"{path} has changed"
    (root / path).unlink()  # It is a link into uv's cache.
    (root / path).write_text(text.replace(right, wrong, 1), encoding="utf-8")
    return project


def hot(root, statements, tests=100):
    """Nothing but small functions and a tight loop: the worst case for probes."""
    project = _project(root, ["hot.py"], ["test_hot.py"])
    (root / "hot.py").write_text(_HOT, encoding="utf-8")
    (root / "test_hot.py").write_text(
        f"import pytest, hot\n@pytest.mark.parametrize('n', range({tests}))\ndef test(n):\n"
        f"    assert hot.churn({statements // tests // STATEMENTS_PER_ROUND}) and n\n",
        encoding="utf-8",
    )
    return project


def wide(root, modules):
    """Modules of 1,000 lines with 100 tests each. A test runs up to ten functions."""
    project = _project(root, ["wide"], ["tests"])
    for folder in ("wide", "tests"):
        (root / folder).mkdir()
    (root / "wide/__init__.py").write_text("def shared(x):\n    return x + 1\n", encoding="utf-8")
    function = (
        "def f{n}(x):\n    total = shared(x)\n    for step in range(3):\n        if step > x:\n"
        "            total += step\n        else:\n            total -= 1\n"
        "    return total + {rest}\n\n\n"
    )
    for module in range(modules):
        rests = [f"f{n + 1}(x)" if n % 10 != 9 else "0" for n in range(100)]
        body = "".join(function.format(n=n, rest=rest) for n, rest in enumerate(rests))
        (root / f"wide/m{module}.py").write_text(f"from . import shared\n{body}", encoding="utf-8")
        tests = "".join(
            f"def test_{n}():\n    assert m.f{n}({n % 3}) {'<' if module == n == 0 else '>'} -99\n"
            for n in range(100)
        )
        text = f"import wide.m{module} as m\n{tests}"
        (root / f"tests/test_m{module}.py").write_text(text, encoding="utf-8")
    return project


def _project(root, source, tests, needs=()):
    python = root / ".venv/bin/python"
    _uv("venv", "--no-project", "--python", sys.executable, root / ".venv")
    _uv("pip", "install", "--python", python, "pytest", *PEERS, *needs)
    arguments = [*tests, "-p", "no:cacheprovider"]
    return {"root": str(root), "python": str(python), "pytest_args": arguments, "source": source}


def _uv(*words):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *words], check=True)
