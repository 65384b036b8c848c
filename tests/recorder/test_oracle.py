"""The recorded traces against those of `sys.settrace`, and against the described control flow."""

import json
import subprocess
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from every_statement import PROGRAMS
from projects import PYTHONS, Recorded, interpreter, write
from random_programs import random_program

ORACLE = Path(__file__).parent.parent / "settrace_oracle.py"
# Only a failing test's order is unbounded.
TESTS = """
    import importlib, pytest
    MODULES = {{name: importlib.import_module(name) for name in {names}}}

    @pytest.mark.parametrize("name", MODULES)
    def test(name):
        pytest.fail(repr(MODULES[name].main())[-2000:], pytrace=False)
"""


@pytest.fixture(scope="module", params=PYTHONS)
def records(request, tmp_path_factory):
    """For each program, the oracle's record and the recorder's."""
    python = interpreter(request.param)
    asked = subprocess.check_output([python, "-c", "import sys; print(*sys.version_info[:2])"])
    version = tuple(map(int, asked.split()))
    sources = {name: text for (name, since), text in PROGRAMS.items() if since <= version}
    sources |= {f"random_{n}": random_program(n, version >= (3, 10)) for n in range(60)}
    files = {f"{name}.py": text for name, text in sources.items()}
    files["test_all.py"] = TESTS.format(names=list(sources))
    root = write(tmp_path_factory.mktemp("oracle"), files)
    command = [python, "-B", "-W", "ignore", ORACLE, *sources]
    expected = json.loads(subprocess.check_output(command, cwd=root))
    recorded = Recorded(root, python=python)
    assert not recorded.notes
    return [Pair(name, expected[name], recorded, version) for name in sources]


class Pair:
    def __init__(self, name, expected, recorded, version):
        self.name, self.expected = name, expected
        self.program, self.test = recorded.program, recorded[f"[{name}]"]
        self.trace = self.test.trace
        # The compiler leaves no line event for these, or not every time.
        silent = ("global ", "nonlocal ", "while True")
        if version != (3, 11):
            silent += ("pass", "break", "continue")
        lines = self.program.file(int(self.trace.covered[0])).text.split("\n")
        self.texts = dict(enumerate((line.strip() for line in lines), 1))
        self.silent = {n for n, text in self.texts.items() if text.startswith(silent)}
        self.steps = [self.line(statement) for statement in self.trace.steps.tolist()]

    def line(self, statement):
        described = self.program.statements[statement]
        return -described.line if described.kind == "entry" else described.line

    def audible(self, steps, frames):
        return [step for step in zip(steps, frames, strict=True) if step[0] not in self.silent]


def test_results_are_unchanged(records):
    for pair in records:
        assert pair.test.failure.message.endswith(pair.expected["result"][-2000:]), pair.name


def test_steps_and_frames(records):
    for pair in records:
        expected = pair.audible(pair.expected["steps"], pair.expected["frames"])
        assert pair.audible(pair.steps, pair.trace.frames.tolist()) == expected, pair.name
    assert sum(len(pair.steps) for pair in records) > 10_000


def test_coverage(records):
    for pair in records:
        covered = set(map(pair.line, pair.trace.covered.tolist()))
        assert covered - pair.silent == set(pair.expected["steps"]) - pair.silent, pair.name


def test_callers(records):
    """They are exact, unless a generator or coroutine switched since the calling step."""
    compared = total = 0
    for pair in records:
        expected = pair.expected

        def ranks(steps, pair=pair):
            return [*np.cumsum([line not in pair.silent for line in steps]).tolist(), None]

        ours, theirs = ranks(pair.steps), ranks(expected["steps"])
        callers = zip(pair.trace.callers, expected["callers"], expected["unsure"], strict=True)
        for frame, (caller, true_caller, is_unsure) in enumerate(callers):
            is_unsure |= true_caller >= 0 and expected["steps"][true_caller] in pair.silent
            assert is_unsure or ours[caller] == theirs[true_caller], (pair.name, frame)
            compared, total = compared + (not is_unsure), total + 1
    assert compared > 0.9 * total


def test_branches(records):
    for pair in records:
        found = {(pair.line(b >> 1), bool(b & 1)) for b in pair.trace.branches.tolist()}
        expected = {(line, outcome) for line, outcome in pair.expected["branches"]}
        # The last `except` has no false outcome: the exception just goes on.
        for line, outcome in expected - found:
            is_handler = pair.texts[line].startswith("except") and not outcome
            assert is_handler or line in pair.silent or line + 1 in pair.silent, (pair.name, line)
        for line, _ in found - expected:
            assert line in pair.silent or line + 1 in pair.silent, (pair.name, line)


def test_every_transition_is_a_described_edge(records):
    for pair in records:
        program, trace = pair.program, pair.trace
        order = np.argsort(trace.frames, kind="stable")
        visits = zip(trace.frames[order].tolist(), trace.steps[order].tolist(), strict=True)
        for (frame, source), (next_frame, target) in set(pairwise(visits)):
            offset = int(program.offsets[program.file_of[source]])
            edges = program.statements[source].successors + program.statements[source].handlers
            where = pair.name, pair.line(source), pair.line(target)
            assert frame != next_frame or target - offset in edges, where
