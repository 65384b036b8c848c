"""The trials for one group of failures."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from msgspec import structs
from rapidfuzz.distance import Indel

from faultlens.engine.edits import before_edits
from faultlens.engine.planning import Plan
from faultlens.engine.refinement import Refinement
from faultlens.rankers.evidence import Evidence
from faultlens.traces.depth import Trial

# Of the budget. Quick tests could take more, but later trials hardly change the ranking.
_TRIALS_PER_SECOND = 60
_MOST_VERIFIED = 2
_SHARE_FOR_VERIFYING = 0.1


def try_changes(work: Refinement, evidence: Evidence, deadline: float) -> None:
    plan = Plan(evidence)
    rerun = work.reruns[plan.test.name]
    times = {(path, index): count for path, index, count in rerun["times"]}
    statements = plan.statements(times, before_edits(work.root, work.run))
    ids = {(each["path"], each["index"]): statement for statement, each in statements.items()}
    command: dict[str, Any] = {
        "test": plan.test.name,
        "usual": rerun["ending"],
        "failing": [test.name for test in evidence.failing],
        "first": "value" if work.settings.ranker == "cause-transitions" else "undo",
        "most": round(_TRIALS_PER_SECOND * work.settings.budget),
        "unconfined": work.settings.unconfined_trials,
    }
    tests = {name for each in statements.values() for name in each["neighbours"]}
    listed = {"statements": [*statements.values()], "tests": sorted({*command["failing"], *tests})}
    until = deadline - _SHARE_FOR_VERIFYING * (deadline - time.monotonic())
    runner = _Runner(work, command, until)
    for answer in runner.trials(listed):
        trial = _trial(answer, ids[answer["path"], answer["index"]], rerun["ending"][-1])
        work.run = replace(work.run, trials=(*work.run.trials, trial))

    hopeful: dict[int, Trial] = {}
    for trial in work.run.trials:
        is_clean = trial.outcome == "passed" and not trial.broke and not trial.still_failing
        if is_clean and trial.replacement is not None and trial.test == plan.test.name:
            hopeful.setdefault(trial.statement, trial)
    for statement in [s for s in statements if s in hopeful][:_MOST_VERIFIED]:
        _verify(work, runner, hopeful[statement], statements[statement], deadline)


class _Runner:
    """Has trials run in forks of the lab, or else in spawned processes, one after another."""

    def __init__(self, work: Refinement, command: dict[str, Any], deadline: float) -> None:
        self._work, self._command, self._deadline = work, command, deadline
        self._lab = work.lab

    def trials(self, fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
        while True:
            resume, is_silent = None, True
            for answer in self._ask("trials", self._deadline, fields):
                is_silent = False
                if "refused" in answer:
                    self._work.note(answer["refused"])
                elif "resume" in answer:
                    resume = answer
                else:
                    yield answer
            if is_silent and self._lab is not self._work.lab and self._lab.failure is not None:
                self._work.note("No trials: the tests cannot be loaded confined.")
            if not resume or resume["resume"] is None or time.monotonic() >= self._deadline:
                return
            self._command |= resume
            self._lab = self._work.spawn()

    def verify(self, deadline: float, fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """In a process where no test has run, and so filled no cache."""
        if self._lab is not self._work.lab:
            self._lab = self._work.spawn()
        return self._ask("verify", deadline, fields)

    def _ask(
        self, action: str, deadline: float, fields: dict[str, Any]
    ) -> Iterator[dict[str, Any]]:
        return self._work.ask(self._lab, action, deadline, **fields, **self._command)


def _verify(
    work: Refinement, runner: _Runner, trial: Trial, planned: dict[str, Any], deadline: float
) -> None:
    """Before an edit is offered, every test that runs its statement must pass with it."""
    runners = [
        test
        for test in work.run.tests
        if test.verdict != "skipped"
        and test.name != trial.test
        and trial.statement in test.trace.covered
    ]
    if sum(test.seconds + 0.001 for test in runners) > deadline - time.monotonic():
        return
    names = [test.name for test in runners]
    fields = {"statements": [planned | {"neighbours": names}], "replacement": trial.replacement}
    for answer in runner.verify(deadline, {"tests": [trial.test, *names], **fields}):
        if answer.get("complete"):
            verified = structs.replace(trial, complete=True, checked=len(names))
            trials = tuple(verified if each is trial else each for each in work.run.trials)
            work.run = replace(work.run, trials=trials)


def _trial(answer: dict[str, Any], statement: int, before: list[str]) -> Trial:
    after, closer = answer.get("compared", ()), 0.0
    if len(before) == len(after) == 2:
        closer = Indel.normalized_similarity(*after) - Indel.normalized_similarity(*before)
    told = {name: answer[name] for name in Trial.__struct_fields__ if name in answer}
    return Trial(statement=statement, closer=closer, **told)
