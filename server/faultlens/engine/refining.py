"""Spends the budget on reruns of the failing tests: first in depth, then with small changes."""

import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from faultlens.engine.deepening import deep_trace, paths_in
from faultlens.engine.describing import Describer
from faultlens.engine.lab import Lab
from faultlens.engine.observer import Observer
from faultlens.engine.planning import Plan
from faultlens.engine.refinement import Refinement
from faultlens.engine.settings import Settings
from faultlens.engine.trying import try_changes
from faultlens.program.model import Program
from faultlens.rankers.evidence import Evidence
from faultlens.recorder.scope import is_test_code
from faultlens.traces.model import Failure, Run, TestRun

_MOST_RERUNS = 24
_MOST_DEEP = 3
_MOST_GROUPS = 3
_FAILING_STEPS = 20_000  # The last ones.
_PASSING_STEPS = 6_000  # The first ones.
_SHARE_FOR_RERUNS = 0.1
_SHARE_FOR_DEPTH = 0.25


class Refiner:
    def __init__(self, python: Path, root: Path, settings: Settings) -> None:
        self._python, self._root, self._settings = python, root, settings
        self._lab: Lab | None = None
        self._spawned: Lab | None = None

    def expect_failure(self) -> None:
        """Get ready while the suite still runs. No test is rerun before `refine`."""
        if self._lab is None and self._settings.budget:
            self._lab = Lab(self._python, self._root, self._settings.pytest_args)

    def refine(self, run: Run, observer: Observer) -> Run:
        if not self._settings.budget or not any(map(_can_rerun, run.tests)):
            return run
        self.expect_failure()
        assert self._lab is not None
        work = Refinement(self._root, self._settings, run, self._lab, observer, self._spawn)
        work.publish()
        wanted = _rerun_failures(work)
        with closing(Describer(self._python, self._root)) as describer:
            for evidence in (groups := _confirmed_groups(work)):
                _deepen(work, evidence, describer, work.after(_SHARE_FOR_DEPTH / len(groups)))
        for number, evidence in enumerate(groups := _confirmed_groups(work)):
            try_changes(work, evidence, work.after(1 / (len(groups) - number)))
        failure = self._lab.failure
        self._lab.finish(observer)

        if any(self._lab.texts.get(f.path, f.text) != f.text for f in work.run.program.files):
            work.run = run
            work.note("A file changed during the run, so the reruns were not used.")
        elif failure is not None:
            work.note(f"The failing tests could not be rerun: {failure}")
        elif wanted and not work.reruns and not any(test.flaky for test in work.run.tests):
            work.note("No failing test could be rerun on its own within the budget.")
        return work.run

    def close(self) -> None:
        for lab in filter(None, (self._spawned, self._lab)):
            lab.close()

    def _spawn(self) -> Lab:
        assert self._lab is not None
        if self._spawned:
            self._spawned.close()
        guard = "any" if self._settings.unconfined_trials else "system"
        self._spawned = Lab(self._python, self._root, self._settings.pytest_args, guard)
        self._spawned.texts = self._lab.texts
        return self._spawned


def _rerun_failures(work: Refinement) -> list[str]:
    """See which tests fail again, taking the groups in turn. Return those that were wanted."""
    groups = [sorted(filter(_can_rerun, group.failing), key=_cost) for group in work.groups()]
    turns = sorted((turn, test.name) for tests in groups for turn, test in enumerate(tests))
    enough = None
    failures = {test.name: test.failure for tests in groups for test in tests if test.failure}
    for turn, name in turns[:_MOST_RERUNS]:
        if turn and work.reruns and enough and time.monotonic() > enough:
            break
        for answer in work.rerun("rerun", work.deadline, [name]):
            if not answer["ending"][0]:
                work.change_test(name, flaky=True)
            elif _is_like(answer["ending"], failures[name]):
                work.reruns[name] = answer
        enough = enough or work.after(_SHARE_FOR_RERUNS)
    return [name for _, name in turns]


def _confirmed_groups(work: Refinement) -> list[Evidence]:
    confirmed = (
        (group, tuple(test for test in group.failing if test.name in work.reruns))
        for group in work.groups()
    )
    return [replace(group, failing=tests) for group, tests in confirmed if tests][:_MOST_GROUPS]


def _deepen(work: Refinement, evidence: Evidence, describer: Describer, deadline: float) -> None:
    program = evidence.program
    paths = sorted({program.files[f].path for f in program.file_of[evidence.candidates].tolist()})
    failing = [test.name for test in sorted(evidence.failing, key=_cost)[:_MOST_DEEP]]
    work.lab.tell("load", tests=failing, paths=paths)
    passing = [test.name for test in Plan(evidence).comparisons()]
    skip = {name: max(work.reruns[name]["probes"] - _FAILING_STEPS, 0) for name in failing}
    for names, limit, until in (
        (failing[:1], 2 * _FAILING_STEPS, work.after(0.6)),
        (failing[1:], 2 * _FAILING_STEPS, (time.monotonic() + deadline) / 2),
        (passing, _PASSING_STEPS, deadline),
    ):
        for answer in work.rerun("trace", until, names, limit=limit, skip=skip):
            # Tracing can change how a test ends, and then the trace tells of another run.
            if answer["steps"] and bool(answer["ending"][0]) == (answer["test"] in failing):
                _add_depth(work, answer, describer)


def _add_depth(work: Refinement, answer: dict[str, Any], describer: Describer) -> None:
    program = work.run.program
    missing = sorted(paths_in(answer) - {file.path for file in program.files})
    if described := [describer.describe(path, work.lab.texts[path], True) for path in missing]:
        program = Program((*program.files, *(future.result() for future in described)))
        work.run = replace(work.run, program=program)
    work.change_test(answer["test"], deep=deep_trace(answer, program, work.run.startup))


def _can_rerun(test: TestRun) -> bool:
    is_test = "::" in test.name  # Not a file that failed to load.
    return is_test and test.failure is not None and test.failure.was_raised


def _is_like(ending: list[Any], failure: Failure) -> bool:
    """Alone, a test may fail for want of another, which says nothing about its usual failure."""
    exception, lines = ending[:2]
    usual = [place.line for place in failure.traceback if is_test_code(place.path)]
    is_elsewhere = lines and usual and lines[0] != usual[0]
    return exception != "Skipped" and failure.exception in ("", exception) and not is_elsewhere


def _cost(test: TestRun) -> tuple[int, str]:
    return len(test.trace.steps), test.name
