"""From a run to a report."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from faultlens.engine.dismissals import dismissed_statements, muted_tests
from faultlens.engine.explaining import Explainer
from faultlens.engine.gathering import gather
from faultlens.engine.report import Counts, FailingTest, Group, Report, Span, Suspect
from faultlens.engine.settings import Settings
from faultlens.engine.stored import current_run
from faultlens.errors import FaultlensError
from faultlens.program.model import Program
from faultlens.rankers.evidence import Evidence, Ranker
from faultlens.rankers.grouping import grouped
from faultlens.rankers.table import RANKERS
from faultlens.traces.model import Failure, Run, TestRun


def rank_stored(root: Path, settings: Settings) -> Report:
    """Rank what the workspace holds. This runs no project code."""
    return rank_run(root, _stored(root, settings), settings)


def rank_run(root: Path, run: Run, settings: Settings) -> Report:
    return _Ranking(root, run, settings).report()


def explain(root: Path, settings: Settings, path: str, line: int) -> tuple[int, Suspect, Report]:
    """The rank of the statement on a line, from 1, and all that is known about it."""
    run = _stored(root, settings)
    ranking = _Ranking(root, run, settings)
    wanted = {run.program.statements[s].line for s in run.program.statements_at(path, line)}
    if not wanted:
        raise FaultlensError(f"The last run knows no statement at {path}:{line}.", "no-statement")
    for rank, statement in enumerate(ranking.best_first(ranking.scores), 1):
        if (
            run.program.file(statement).path == path
            and run.program.statements[statement].line in wanted
        ):
            return rank, ranking.suspect(statement), ranking.report()
    reason = "it is test code, was dismissed, or no failing test ran it"
    raise FaultlensError(f"{path}:{line} is not a suspect: {reason}.", "no-statement")


def chosen_ranker(settings: Settings) -> Ranker:
    if settings.ranker not in RANKERS:
        message = f"There is no ranker {settings.ranker!r}. Choose from: {', '.join(RANKERS)}."
        raise FaultlensError(message, "bad-settings")
    return RANKERS[settings.ranker]


def _stored(root: Path, settings: Settings) -> Run:
    run = current_run(root, settings)
    if run is None:
        raise FaultlensError("No run is stored here yet. Run the tests first.", "no-run")
    return run


class _RankedGroup:
    def __init__(self, evidence: Evidence, ranker: Ranker, dismissed: set[int]) -> None:
        scores = ranker(evidence)
        pairs = zip(evidence.candidates.tolist(), scores.values.tolist(), strict=True)
        self.scores = {statement: score for statement, score in pairs if statement not in dismissed}
        if scores.are_probabilities and (total := sum(self.scores.values())):
            self.scores = {statement: score / total for statement, score in self.scores.items()}
        self.tests = tuple(test.name for test in evidence.failing)
        self.notes = scores.notes
        self.explainer = Explainer(evidence, scores)


class _Ranking:
    def __init__(self, root: Path, run: Run, settings: Settings) -> None:
        self._root, self._run, self._settings = root, run, settings
        ranker = chosen_ranker(settings)
        evidence, self._notes = gather(root, run, settings)
        parts = [evidence] if evidence.failing and len(evidence.candidates) else []
        if evidence.failing and not parts:
            self._notes.append(
                "The failing tests ran no recorded product code, so there is nothing to rank."
            )
        # The published methods are run as published: on all failures at once.
        if parts and settings.ranker == "fused":
            parts = grouped(evidence)
        dismissed = dismissed_statements(root, run.program) if parts else set()
        self._groups = [_RankedGroup(part, ranker, dismissed) for part in parts]
        self.scores = dict(self._groups[0].scores) if parts else {}
        for group in self._groups[1:]:  # The chance of being the fault of any group.
            for statement, chance in group.scores.items():
                self.scores[statement] = chance + (1 - chance) * self.scores.get(statement, 0)

    def best_first(self, scores: dict[int, float]) -> Iterator[int]:
        """One statement for each line. Ties stand in the order of the source."""
        program, seen = self._run.program, set()
        places = {statement: _place(program, statement) for statement in scores}
        for statement in sorted(scores, key=lambda s: (-scores[s], places[s], s)):
            if places[statement] not in seen:
                seen.add(places[statement])
                yield statement

    def suspect(self, statement: int) -> Suspect:
        holding = (group for group in self._groups if statement in group.scores)
        group = max(holding, key=lambda group: group.scores[statement])
        return group.explainer.suspect(statement, self.scores[statement])

    def report(self) -> Report:
        run, top = self._run, self._settings.top
        suspects = tuple(map(self.suspect, islice(self.best_first(self.scores), top)))
        groups = [
            Group(group.tests, self._best_of(group) if self._groups[1:] else suspects)
            for group in self._groups
        ]
        failing = [test for test in run.tests if test.verdict == "failed"]
        muted = muted_tests(self._root) if failing else set()
        shown = [*suspects, *(suspect for group in groups for suspect in group.suspects)]
        paths = {test.place.path for test in failing if test.place} | {s.span.path for s in shown}
        paths |= {link.span.path for s in shown for link in (*s.chain, s.divergence) if link}
        verdicts = Counter(test.verdict for test in run.tests)
        notes = [*run.notes, *self._notes, *(n for group in self._groups for n in group.notes)]
        return Report(
            ranker=self._settings.ranker,
            tests=Counts(verdicts["passed"], verdicts["failed"], verdicts["skipped"]),
            suspects=suspects,
            groups=tuple(groups),
            failing=tuple(_failing(test, test.name in muted) for test in failing),
            notes=tuple(dict.fromkeys(notes)),
            provisional=run.provisional,
            sources={file.path: file.text for file in run.program.files if file.path in paths},
        )

    def _best_of(self, group: _RankedGroup) -> tuple[Suspect, ...]:
        best = islice(self.best_first(group.scores), self._settings.top)
        return tuple(group.explainer.suspect(s, group.scores[s]) for s in best)


def _place(program: Program, statement: int) -> tuple[str, int]:
    return program.file(statement).path, program.statements[statement].line


def _failing(test: TestRun, is_muted: bool) -> FailingTest:
    failure, place = test.failure or Failure(), test.place
    return FailingTest(
        name=test.name,
        span=Span(place.path, place.line, 0, place.line, 0) if place else None,
        kind=failure.kind,
        message=failure.message,
        flaky=test.flaky,
        muted=is_muted,
    )
