"""From a run to a report."""

from collections import Counter
from pathlib import Path

from faultlens.engine.report import Counts, FailingTest, Group, Report, Span, Suspect
from faultlens.engine.settings import Settings
from faultlens.engine.stored import current_run
from faultlens.errors import FaultlensError
from faultlens.program.model import Program
from faultlens.rankers.evidence import Evidence
from faultlens.rankers.table import RANKERS
from faultlens.traces.model import Failure, Run, TestRun


def rank_stored(root: Path, settings: Settings) -> Report:
    """Rank what the workspace holds. This runs no project code."""
    run = current_run(root, settings)
    if run is None:
        raise FaultlensError("No run is stored here yet. Run the tests first.", "no-run")
    return rank_run(root, run, settings)


def rank_run(root: Path, run: Run, settings: Settings) -> Report:
    if settings.ranker not in RANKERS:
        message = f"There is no ranker {settings.ranker!r}. Choose from: {', '.join(RANKERS)}."
        raise FaultlensError(message, "bad-settings")
    evidence = Evidence.of(run)
    suspects: list[Suspect] = []
    notes = run.notes
    if evidence.failing and len(evidence.candidates):
        scores = RANKERS[settings.ranker](evidence)
        notes += scores.notes
        spans = [span_of(run.program, s) for s in evidence.candidates.tolist()]
        order = sorted(
            range(len(spans)), key=lambda i: (-scores.values[i], spans[i].path, spans[i].line)
        )
        seen = set()
        for index in order:
            statement, span = int(evidence.candidates[index]), spans[index]
            if len(suspects) < settings.top and (span.path, span.line) not in seen:
                seen.add((span.path, span.line))
                suspects.append(
                    Suspect(
                        span=span,
                        function=run.program.function(statement).name,
                        score=float(scores.values[index]),
                        reason=scores.reason(statement),
                    )
                )
    names = tuple(test.name for test in evidence.failing)
    return Report(
        ranker=settings.ranker,
        tests=Counts(**Counter(test.verdict for test in run.tests)),
        suspects=tuple(suspects),
        groups=(Group(names, tuple(suspects)),) if names else (),
        failing=tuple(_failing(test) for test in run.tests if test.verdict == "failed"),
        notes=notes,
        provisional=run.provisional,
        sources={file.path: file.text for file in run.program.files},
    )


def span_of(program: Program, statement: int) -> Span:
    found, path = program.statements[statement], program.file(statement).path
    if found.end_column:
        return Span(path, found.line, found.column, found.end_line, found.end_column)
    lines = program.source(statement).split("\n")
    indent = len(lines[0]) - len(lines[0].lstrip())
    return Span(path, found.line, indent, found.end_line, len(lines[-1]))


def _failing(test: TestRun) -> FailingTest:
    failure, place = test.failure or Failure(), test.place
    return FailingTest(
        name=test.name,
        span=Span(place.path, place.line, 0, place.line, 0) if place else None,
        kind=failure.kind,
        message=failure.message,
        flaky=test.flaky,
    )
