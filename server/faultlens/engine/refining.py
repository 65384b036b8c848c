"""Spends the budget on reruns of the failing tests: first in depth, then with small changes."""

import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs
from rapidfuzz.distance import Indel

from faultlens.engine.deepening import deep_trace, paths_in
from faultlens.engine.describing import Describer
from faultlens.engine.gathering import gather
from faultlens.engine.lab import Lab
from faultlens.engine.observer import Observer
from faultlens.engine.planning import Plan
from faultlens.engine.ranking import rank_run
from faultlens.engine.report import Progress
from faultlens.engine.settings import Settings
from faultlens.program.model import Program
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.fused.ranker import promise
from faultlens.rankers.grouping import grouped
from faultlens.traces.depth import Trial
from faultlens.traces.model import Run, TestRun

_MOST_RERUNS = 24
_MOST_DEEP = 3
_MOST_GROUPS = 3
_MOST_VERIFIED = 2
_FAILING_STEPS = 20_000  # The last ones.
_PASSING_STEPS = 6_000  # The first ones.
_SECONDS_BETWEEN_REPORTS = 1.5


class Refiner:
    def __init__(
        self, python: Path, root: Path, settings: Settings, catalog: object = None
    ) -> None:
        self._python, self._root, self._settings = python, root, settings
        self._lab: Lab | None = None

    def expect_failure(self) -> None:
        """Get ready while the suite still runs. No test is rerun before `refine`."""
        if self._lab is None and self._settings.budget:
            self._lab = Lab(self._python, self._root, self._settings.pytest_args)

    def refine(self, run: Run, observer: Observer) -> Run:
        if not self._settings.budget or not any(map(_can_rerun, run.tests)):
            return run
        self.expect_failure()
        assert self._lab is not None
        with closing(Describer(self._python, self._root)) as describer:
            work = _Refinement(self._root, self._settings, run, self._lab, describer, observer)
            return work.finish()

    def close(self) -> None:
        if self._lab:
            self._lab.close()


class _Refinement:
    def __init__(
        self,
        root: Path,
        settings: Settings,
        run: Run,
        lab: Lab,
        describer: Describer,
        observer: Observer,
    ) -> None:
        self._root, self._settings, self._lab = root, settings, lab
        self._describer, self._observer = describer, observer
        self._recorded = self._run = run
        self._start = self._reported = time.monotonic()
        self._deadline = self._start + settings.budget
        self._reruns: dict[str, dict[str, Any]] = {}

    def finish(self) -> Run:
        self._publish()
        self._rerun_failures()
        groups = self._groups()
        for evidence in groups:
            self._deepen(evidence, 0.25 / len(groups))
        for number, evidence in enumerate(groups := self._groups()):
            self._try_changes(evidence, 1 / (len(groups) - number))
        texts = self._lab.texts
        if any(texts.get(file.path, file.text) != file.text for file in self._run.program.files):
            self._run = self._recorded
            self._note("A file changed during the run, so the reruns were not used.")
        elif self._lab.failure is not None:
            self._note(f"The failing tests could not be rerun: {self._lab.failure}")
        elif not self._reruns:
            self._note("No failing test could be rerun within the budget.")
        return self._run

    def _all_groups(self) -> list[Evidence]:
        return grouped(gather(self._root, self._run, self._settings)[0])

    def _groups(self) -> list[Evidence]:
        """The groups of failures, each narrowed to the tests that failed again."""
        groups = []
        for evidence in self._all_groups():
            if tests := tuple(
                t for t in evidence.failing if t.name in self._reruns and not t.flaky
            ):
                groups.append(replace(evidence, failing=tests))
        return groups[:_MOST_GROUPS]

    def _rerun_failures(self) -> None:
        groups = [g.failing for g in self._all_groups()]
        turns = [
            (n, t) for g in groups for n, t in enumerate(sorted(filter(_can_rerun, g), key=_cost))
        ]
        names = [test.name for _, test in sorted(turns, key=lambda turn: turn[0])][:_MOST_RERUNS]
        start = None
        for name in names:
            # The first gets the whole budget, since nothing can be done without it.
            for answer in self._lab.ask("rerun", self._deadline, self._observer, tests=[name]):
                if answer["ending"][0] and answer["ending"][0] != "Skipped":
                    self._reruns[name] = answer
                elif not answer["ending"][0]:
                    self._change(name, flaky=True)
            start = start or time.monotonic()
            if self._reruns and time.monotonic() - start > 0.1 * self._settings.budget:
                break

    def _deepen(self, evidence: Evidence, share: float) -> None:
        deadline = min(time.monotonic() + share * self._settings.budget, self._deadline)
        program = evidence.program
        paths = sorted(
            {program.files[f].path for f in program.file_of[evidence.candidates].tolist()}
        )
        failing = [test.name for test in sorted(evidence.failing, key=_cost)[:_MOST_DEEP]]
        self._lab.tell("load", 0, tests=failing, paths=paths)
        passing = [test.name for test in Plan(evidence, promise(evidence)).comparisons()]
        skip = {name: max(self._reruns[name]["probes"] - _FAILING_STEPS, 0) for name in failing}
        for names, limit, until in (
            (failing[:1], 2 * _FAILING_STEPS, self._deadline),
            (failing[1:], 2 * _FAILING_STEPS, (time.monotonic() + deadline) / 2),
            (passing, _PASSING_STEPS, deadline),
        ):
            fields = {"tests": names, "limit": limit, "skip": skip}
            for answer in self._lab.ask("trace", until, self._observer, **fields):
                if answer["steps"] and bool(answer["ending"][0]) == (answer["test"] in failing):
                    self._add_depth(answer)
        self._publish()

    def _add_depth(self, answer: dict[str, Any]) -> None:
        program = self._run.program
        missing = sorted(paths_in(answer) - {file.path for file in program.files})
        described = [self._describer.describe(p, self._lab.texts[p], True) for p in missing]
        if described:
            program = Program((*program.files, *(future.result() for future in described)))
            self._run = replace(self._run, program=program)
        self._change(answer["test"], deep=deep_trace(answer, program, self._run.startup))

    def _try_changes(self, evidence: Evidence, share: float) -> None:
        plan = Plan(evidence, promise(evidence))
        rerun = self._reruns[plan.test.name]
        statements = plan.statements({(path, index): n for path, index, n in rerun["times"]}, {})
        command = {
            "test": plan.test.name,
            "usual": rerun["ending"],
            "failing": [test.name for test in evidence.failing],
            "width": 2,
            "unconfined": self._settings.unconfined_trials,
        }
        tests = sorted({name for statement in statements for name in statement["neighbours"]})
        deadline = time.monotonic() + share * (self._deadline - time.monotonic())
        reserve = min(0.5, 0.1 * (deadline - time.monotonic()))
        program = self._run.program
        offsets = {f.path: int(o) for f, o in zip(program.files, program.offsets, strict=False)}
        answers = self._lab.ask(
            "trials",
            deadline - reserve,
            self._observer,
            statements=statements,
            tests=tests,
            **command,
        )
        for answer in answers:
            if "refused" in answer:
                self._note(answer["refused"])
                continue
            statement = offsets[answer["path"]] + answer["index"]
            trial = _trial(answer, statement, rerun["ending"][-1])
            self._run = replace(self._run, trials=(*self._run.trials, trial))
            if time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
                self._publish()
        by_id = {offsets[each["path"]] + each["index"]: each for each in statements}
        self._verify(evidence, command, by_id, deadline)

    def _verify(
        self, evidence: Evidence, command: dict[str, Any], planned: dict[int, Any], deadline: float
    ) -> None:
        """Before an edit is offered, every test that runs its statement must pass with it."""
        hopeful: dict[int, Trial] = {}
        for trial in self._run.trials:
            is_clean = trial.outcome == "passed" and not trial.broke and not trial.still_failing
            if is_clean and trial.replacement and trial.test == command["test"]:
                hopeful.setdefault(trial.statement, trial)
        for statement in [s for s in planned if s in hopeful][:_MOST_VERIFIED]:
            trial = hopeful[statement]
            runners = [t for t in self._run.tests if statement in t.trace.covered]
            runners = [t for t in runners if t.verdict != "skipped" and t.name != trial.test]
            if sum(test.seconds + 0.001 for test in runners) > deadline - time.monotonic():
                continue
            names = [test.name for test in runners]
            fields = {"statements": [planned[statement] | {"neighbours": names}], "tests": names}
            fields |= {"replacement": trial.replacement, **command}
            for answer in self._lab.ask("verify", deadline, self._observer, **fields):
                if answer.get("complete"):
                    done = structs.replace(trial, complete=True, checked=len(names))
                    trials = tuple(done if each is trial else each for each in self._run.trials)
                    self._run = replace(self._run, trials=trials)

    def _change(self, name: str, **fields: Any) -> None:
        tests = (structs.replace(t, **fields) if t.name == name else t for t in self._run.tests)
        self._run = replace(self._run, tests=tuple(tests))

    def _note(self, text: str) -> None:
        self._run = replace(self._run, notes=tuple(dict.fromkeys((*self._run.notes, text))))

    def _publish(self) -> None:
        spent = round(10 * (time.monotonic() - self._start))
        self._observer.progress(Progress("refining", spent, round(10 * self._settings.budget)))
        if self._observer.early:
            early = replace(self._run, provisional=True)
            self._observer.early(rank_run(self._root, early, self._settings))
        self._reported = time.monotonic()


def _can_rerun(test: TestRun) -> bool:
    return test.failure is not None and test.failure.kind in ("assertion", "exception")


def _cost(test: TestRun) -> tuple[int, str]:
    return len(test.trace.steps), test.name


def _trial(answer: dict[str, Any], statement: int, before: list[str]) -> Trial:
    after, closer = answer.get("compared", ()), 0.0
    if len(before) == len(after) == 2:
        closer = Indel.normalized_similarity(*after) - Indel.normalized_similarity(*before)
    told = {name: answer[name] for name in Trial.__struct_fields__ if name in answer}
    return Trial(statement=statement, closer=closer, **told)
